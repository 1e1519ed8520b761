"""SymPy expressions in ball arithmetic: real balls give values, and complex ones bound an analytic function."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sympy as sp
from flint import acb, arb, ctx, fmpq

from widelimit.theory.activations import x

Ball = Any
Function = Callable[[Ball], Ball]

_lock = threading.RLock()  # Arb's precision belongs to the process
_INVERSE = (sp.asin, sp.acos, sp.atan, sp.asinh, sp.acosh, sp.atanh)
_METHODS = (sp.exp, sp.sin, sp.cos, sp.tan, sp.sinh, sp.cosh, sp.tanh, sp.erf, sp.erfc, sp.erfi, *_INVERSE)


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work to this many bits inside the block."""
    with _lock:
        saved, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = saved


def constant(expr: sp.Expr) -> Ball:
    """A ball that holds the real number `expr`."""
    return as_function(expr)(acb(0)).real if expr.has(sp.I) else as_function(expr)(arb(0))


def bounding_function(expr: sp.Expr) -> Function:
    """`expr` for complex balls. The result is not finite unless `expr` is analytic on the whole ball."""
    return as_function(expr.replace(lambda node: isinstance(node, _INVERSE) and node.has(x), _by_logarithms))


def _by_logarithms(call: sp.Expr) -> sp.Expr:
    return call.rewrite(sp.log, deep=False)


def as_function(expr: sp.Expr) -> Function:
    """`expr`, which has no kink, as a function of x. Its constants are fixed at the present precision."""
    if expr == x:
        return lambda t: t
    function = _build(expr)
    if expr.has(x):
        return function
    value = function(arb(0))
    return lambda t: value


def _build(expr: sp.Expr) -> Function:
    if expr.is_Rational:
        return lambda t: arb(fmpq(expr.p, expr.q))
    if expr is sp.I:
        return lambda t: acb(0, 1)
    if (expr.is_Pow and expr.exp.is_negative) or isinstance(expr, sp.log):
        offset, growth = expr.args[0].as_independent(x, as_Add=True)
        if offset.is_positive and isinstance(growth, sp.exp):
            return _logistic(expr, offset, growth.exp)
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, (*_METHODS, sp.log, sp.hermite_prob))):
        digits = ctx.dps + 10  # π, or an isolated root
        return lambda t: arb(str(expr.evalf(digits))) * arb(1, arb(10) ** (2 - digits))
    u, *others = map(as_function, expr.args)
    if expr.is_Add or expr.is_Mul:
        for v in others:
            u = _sum(u, v) if expr.is_Add else _product(u, v)
        return u
    if expr.is_Pow and expr.exp.is_Integer:
        whole = int(expr.exp)
        return lambda t: _whole_power(u(t), whole)
    if expr.is_Pow:
        return lambda t: (_log(u(t)) * others[0](t)).exp()
    if isinstance(expr, sp.hermite_prob):
        return lambda t: (others[0](t) / arb(2).sqrt()).hermite_h(u(t)) / arb(2).sqrt() ** u(t)
    if isinstance(expr, sp.log):
        return lambda t: _log(u(t))
    name = expr.func.__name__
    return lambda t: getattr(u(t), name)()


def _sum(u: Function, v: Function) -> Function:
    return lambda t: u(t) + v(t)


def _product(u: Function, v: Function) -> Function:
    return lambda t: u(t) * v(t)


def _whole_power(base: Ball, exponent: int) -> Ball:
    """By squaring, since a real ball that holds 0 has no general power."""
    if exponent < 0:
        return _whole_power(1 / base, -exponent)
    if exponent == 1:
        return base
    half = _whole_power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half


def _log(value: Ball) -> Ball:
    return value.log(analytic=True) if isinstance(value, acb) else value.log()


def _logistic(expr: sp.Expr, offset: sp.Expr, exponent: sp.Expr) -> Function:
    """log(k + eᵘ) or (k + eᵘ)⁻ᵖ, with the larger term taken out, which keeps a wide ball away from the poles."""
    k, u = constant(offset), as_function(exponent)
    power = constant(expr.exp) if expr.is_Pow else None

    def value(t: Ball) -> Ball:
        at = u(t)
        logarithm = at + _log(1 + k * (-at).exp()) if at.real.mid() > 0 else _log(k + at.exp())
        return logarithm if power is None else (power * logarithm).exp()

    return value
