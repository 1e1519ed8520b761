"""The family in which Gaussian expectations close: sums of xᵏ exp(-g x² + s x), times 1, an erf or a sign.

It holds polynomials, exponentials, sines (s is imaginary), Gaussians and erf, and, since a sign can start a piece
anywhere, piecewise definitions made of these.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from widelimit.theory.activations import Activation, x

_MOST_TERMS = 80
_WAVES = (sp.sin, sp.cos, sp.sinh, sp.cosh)


class Switch(NamedTuple):
    """erf(rate (x - at)), which is sign(x - at) when the rate is infinite."""

    rate: sp.Expr
    at: sp.Expr


class Term(NamedTuple):
    """xᵏ exp(-g x² + s x), times the switch if there is one."""

    k: int = 0
    g: sp.Expr = sp.S.Zero
    s: sp.Expr = sp.S.Zero
    switch: Switch | None = None


Sum = dict[Term, sp.Expr]


class NoClosedForm(Exception):
    """The function, or the expectation asked of it, is outside the family."""


@lru_cache(maxsize=256)
def decompose(phi: Activation) -> Sum:
    """φ as a sum of terms, each with its coefficient."""
    if phi.pieces is None:
        raise NoClosedForm
    pieces = [_expand(piece.expr) for piece in phi.pieces]
    half = sp.S.Half
    total = _add(_multiply(pieces[0], {Term(): half}), _multiply(pieces[-1], {Term(): half}))
    for (left, right), piece in zip(pairwise(pieces), phi.pieces[1:], strict=True):
        jump = _add(right, _multiply(left, {Term(): -sp.S.One}))
        total = _add(total, _multiply(jump, {Term(switch=Switch(sp.oo, piece.lo)): half}))
    return total


def real_form(expr: sp.Expr) -> sp.Expr:
    """`expr` with each exp(u + iv) as exp(u)(cos v + i sin v), so that conjugate terms cancel on expansion."""

    def euler(exponent: sp.Expr) -> sp.Expr:
        angle = sp.expand(exponent).coeff(sp.I)
        return sp.exp(sp.expand(exponent - sp.I * angle)) * (sp.cos(angle) + sp.I * sp.sin(angle))

    return expr.replace(sp.exp, euler) if expr.has(sp.I) else expr


def _add(*sums: Sum) -> Sum:
    total: Sum = defaultdict(lambda: sp.S.Zero)
    for terms in sums:
        for term, coefficient in terms.items():
            total[term] += coefficient
    if len(total) > _MOST_TERMS:
        raise NoClosedForm
    return {term: value for term, coefficient in total.items() if (value := sp.expand(coefficient)) != 0}


def _multiply(left: Sum, right: Sum) -> Sum:
    if any(u.switch for u in left) and any(v.switch for v in right):
        raise NoClosedForm
    return _add(
        *(
            {Term(u.k + v.k, u.g + v.g, u.s + v.s, u.switch or v.switch): p * q}
            for u, p in left.items()
            for v, q in right.items()
        )
    )


def _coefficients(expr: sp.Expr, degree: int) -> list[sp.Expr]:
    """The coefficients of a polynomial of at most this degree, from the constant up."""
    terms = _expand(expr)
    if any(term != Term(term.k) or term.k > degree for term in terms):
        raise NoClosedForm
    return [terms.get(Term(k), sp.S.Zero) for k in range(degree + 1)]


def _expand(expr: sp.Expr) -> Sum:
    if not expr.has(x):
        return _add({Term(): expr})
    if expr == x:
        return {Term(1): sp.S.One}
    if expr.is_Add:
        return _add(*map(_expand, expr.args))
    if expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0):
        product = {Term(): sp.S.One}
        for factor in map(_expand, expr.args) if expr.is_Mul else [_expand(expr.base)] * int(expr.exp):
            product = _multiply(product, factor)
        return product
    if isinstance(expr, _WAVES):
        _coefficients(expr.args[0], 1)
        return _expand(expr.rewrite(sp.exp, deep=False))
    if isinstance(expr, sp.exp):
        constant, linear, square = _coefficients(expr.exp, 2)
        if square.is_positive:
            raise NoClosedForm
        return {Term(0, -square, linear): real_form(sp.exp(constant))}
    if isinstance(expr, sp.erfc):
        return _expand(1 - sp.erf(expr.args[0]))
    if isinstance(expr, sp.erf):
        constant, rate = _coefficients(expr.args[0], 1)
        sign = -sp.S.One if rate.could_extract_minus_sign() else sp.S.One
        return {Term(switch=Switch(sign * rate, -constant / rate)): sign}
    raise NoClosedForm
