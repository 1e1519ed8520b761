"""Interval arithmetic on expressions in x. Signs, ranges and inequalities are proved with it, not sampled."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, reduce
from typing import Any

import mpmath
import sympy as sp
from mpmath.ctx_iv import MPIntervalContext

from widelimit.theory.catalogue import x

Interval = Any

iv = MPIntervalContext()
iv.prec = 160
_mp = mpmath.MPContext()
_mp.prec = iv.prec + 40
_ROUNDING = 1 + iv.mpf([-1, 1]) * iv.mpf(2) ** -iv.prec
LINE = iv.mpf([-iv.inf, iv.inf])
_MOST_HALVINGS = 200
_HUGE = iv.mpf(2) ** 210  # past this, exp and sin would need more digits than they are worth


class Undetermined(Exception):
    """The question could not be settled."""


class Root(sp.Expr):  # type: ignore[misc]
    """Root(f, lo, hi): the one zero of f between two rationals. It evaluates to any precision."""

    is_real = is_number = is_commutative = is_comparable = True
    free_symbols: frozenset[sp.Symbol] = frozenset()

    def _eval_evalf(self, prec: int) -> sp.Float:
        return sp.Float(_solve(self, prec), precision=prec)


@lru_cache(maxsize=256)
def _solve(root: Root, prec: int) -> Any:
    mp = mpmath.MPContext()
    mp.prec = 2 * prec + 60
    function, lo, hi = root.args

    def value(at: Any) -> Any:
        return mp.mpf(
            function.expr.evalf(mp.dps, subs={function.variables[0]: sp.Float(at, mp.dps)})._to_mpmath(mp.prec)
        )

    return mp.findroot(value, (mp.mpf(lo.p) / lo.q, mp.mpf(hi.p) / hi.q), solver="anderson", maxsteps=200)


def hull(*intervals: Interval) -> Interval:
    """The least interval that holds them all."""
    return iv.mpf([min(each.a for each in intervals), max(each.b for each in intervals)])


def rational(end: Interval) -> sp.Rational:
    """A finite end of an interval, exactly."""
    return sp.Rational(*mpmath.libmp.to_rational(end._mpi_[0]))


def _monotone(name: str, least: Any = -iv.inf, most: Any = iv.inf) -> Callable[[Interval], Interval]:
    def image(u: Interval) -> Interval:
        if u.b < least or u.a > most:
            return LINE
        ends = (min(max(end, iv.mpf(least)), iv.mpf(most)) for end in (u.a, u.b))
        return hull(*(iv.mpf(getattr(_mp, name)(_mp.mpf(end._mpi_[0]))) * _ROUNDING for end in ends))

    return image


def _exp(u: Interval) -> Interval:
    lower = 0 if u.a < -_HUGE else iv.exp(min(u.a, _HUGE)).a
    return iv.mpf([lower, iv.inf if u.b > _HUGE else iv.exp(max(u.b, -_HUGE)).b])


def _saturating(name: str) -> Callable[[Interval], Interval]:
    def image(u: Interval) -> Interval:
        value = _monotone(name)(iv.mpf([min(max(end, iv.mpf(-999)), iv.mpf(999)) for end in (u.a, u.b)]))
        return iv.mpf([max(value.a, -1), min(value.b, 1)])

    return image


def _wave(function: Callable[[Interval], Interval]) -> Callable[[Interval], Interval]:
    return lambda u: iv.mpf([-1, 1]) if abs(u).b > _HUGE else function(u)


def _power(base: Interval, exponent: Interval) -> Interval:
    return LINE if base.b < 0 else _exp(exponent * iv.log(iv.mpf([max(base.a, 0), base.b])))


def _sign(u: Interval) -> Interval:
    return iv.mpf([(end > 0) - (end < 0) for end in (u.a, u.b)])


IMAGES: dict[type, Callable[..., Interval]] = {
    sp.Add: lambda *terms: reduce(lambda u, v: u + v, terms),
    sp.Mul: lambda *factors: reduce(lambda u, v: u * v, factors),
    sp.Pow: _power,
    sp.exp: _exp,
    sp.log: _monotone("log", 0),
    sp.sin: _wave(iv.sin),
    sp.cos: _wave(iv.cos),
    sp.tan: lambda u: _wave(iv.sin)(u) / _wave(iv.cos)(u),
    sp.sinh: lambda u: (_exp(u) - _exp(-u)) / 2,
    sp.cosh: lambda u: hull(*((_exp(end) + _exp(-end)) / 2 for end in (abs(u).a, abs(u).b))),
    sp.tanh: _saturating("tanh"),
    sp.erf: _saturating("erf"),
    sp.erfc: lambda u: 1 - _saturating("erf")(u),
    sp.atan: _monotone("atan"),
    sp.asinh: _monotone("asinh"),
    sp.acosh: _monotone("acosh", 1),
    **{function: _monotone(function.__name__, -1, 1) for function in (sp.asin, sp.acos, sp.atanh)},
    sp.Abs: abs,
    sp.sign: _sign,
    sp.Heaviside: lambda u, at_zero: hull(at_zero, iv.mpf([0, 1])) if 0 in u else (1 + _sign(u)) / 2,
    sp.Max: lambda *us: iv.mpf([max(u.a for u in us), max(u.b for u in us)]),
    sp.Min: lambda *us: iv.mpf([min(u.a for u in us), min(u.b for u in us)]),
}


_allowance: ContextVar[float] = ContextVar("allowance", default=math.inf)


@contextmanager
def allowing(enclosures: float) -> Iterator[None]:
    """Give up, with `Undetermined`, once the block has asked for this many enclosures."""
    token = _allowance.set(enclosures)
    try:
        yield
    finally:
        _allowance.reset(token)


def enclose(expr: sp.Expr, box: Interval = LINE) -> Interval:
    """An interval that holds every value of `expr` for x in `box`."""
    if _allowance.get() <= 0:
        raise Undetermined
    _allowance.set(_allowance.get() - (1 if expr.has(x) else 0.25))
    seen: dict[sp.Expr, Interval] = {x: box}

    def visit(node: sp.Expr) -> Interval:
        if node not in seen:
            seen[node] = _image(node, visit) if x in _symbols(node) else _constant(node)
        return seen[node]

    return visit(expr)


@lru_cache(maxsize=4096)
def _symbols(node: sp.Expr) -> Any:
    return node.free_symbols


@lru_cache(maxsize=4096)
def _constant(node: sp.Expr) -> Interval:
    if node.is_Rational:
        return iv.mpf(node.p) / node.q
    if node in (sp.oo, -sp.oo):
        return iv.inf if node > 0 else -iv.inf
    if isinstance(node, Root | sp.NumberSymbol):
        return iv.mpf(_mp.mpf(node._to_mpmath(_mp.prec))) * _ROUNDING
    return _image(node, _constant)


def _image(node: sp.Expr, visit: Callable[[sp.Expr], Interval]) -> Interval:
    if node.is_Pow and node.exp.is_Integer:
        power = visit(node.base) ** abs(int(node.exp))
        return power if node.exp > 0 else 1 / power
    if isinstance(node, sp.Piecewise):
        branches = []
        for value, condition in node.args:
            gap = visit(condition.gts - condition.lts) if condition.is_Relational else LINE
            if not gap.b < 0:
                branches.append(visit(value))
            if gap.a > 0:
                break
        return hull(*branches)
    if node.func not in IMAGES:
        raise Undetermined
    return IMAGES[node.func](*map(visit, node.args))


def span(lo: sp.Expr, hi: sp.Expr) -> Interval:
    """An interval that holds [lo, hi]."""
    return hull(enclose(lo), enclose(hi))


def sign_of(interval: Interval) -> int:
    """1 or -1 if the whole interval has that sign, and otherwise 0."""
    return int(interval.a > 0) - int(interval.b < 0)


def supremum(expr: sp.Expr, distance: float) -> Interval:
    """An upper bound on |expr| for |x| ≤ `distance`. A box is halved while its bound is far above the values seen."""
    boxes, seen, settled = [iv.mpf([-distance, distance])], iv.mpf(0), iv.mpf(0)
    for _ in range(_MOST_HALVINGS):
        if not boxes:
            break
        box = boxes.pop(0)
        bound = abs(enclose(expr, box)).b
        for point in (box.b, box.mid, box.a):
            if bound > 2**10 * seen:
                seen = max(seen, abs(enclose(expr, point)).a)
        if bound <= 2**10 * seen or (seen == 0 and bound < iv.inf):
            settled = max(settled, bound)
        else:
            boxes += [iv.mpf([box.a, box.mid]), iv.mpf([box.mid, box.b])]
    return max([settled, *(abs(enclose(expr, box)).b for box in boxes)])
