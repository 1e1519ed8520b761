"""V in ball arithmetic, for variances that are themselves balls: from theory's closed form, or from Mehler's series.

A map turns each variance into a `side` once, and then gives V for two sides and a covariance.
"""

import math
import operator
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, arb_poly, ctx

from widelimit.numerics.precise_balls import Ball, constant
from widelimit.numerics.quadrature import coefficients
from widelimit.theory.activations import Activation
from widelimit.theory.duals import closed_covariance_map
from widelimit.theory.hermite import closed_coefficient

FEW_TERMS = 48
_a, _b, _c = sp.Dummy(positive=True), sp.Dummy(positive=True), sp.Dummy(real=True)


def around_zero(radius: Ball) -> Ball:
    """The ball of the numbers no larger in size than `radius`."""
    return arb(0, radius.abs_upper())


def root(value: Ball) -> Ball:
    """√value, where the true value is known not to be negative."""
    return value.nonnegative_part().sqrt() if value.is_finite() else arb.nan()


def arcsine(value: Ball) -> Ball:
    """asin(value), where the true value is known to lie in [-1, 1]."""
    if abs(value) < 1 or not value.is_finite():
        return value.asin()
    low, high = (max(arb(-1), min(arb(1), end)) for end in (value.lower(), value.upper()))
    return low.asin().union(high.asin())


@lru_cache(maxsize=64)
def _formulas(phi: Activation) -> list[Any] | None:
    """V(a, c, b), V(a, a, a) and V(a, 0, 0), each with its common parts named. The last two are edges of the first."""
    general = closed_covariance_map(phi, _a, _c, _b)
    mean = None if general is None else closed_coefficient(phi, 0, sp.sqrt(_a))
    if mean is None or mean.has(sp.I):
        return None
    return [sp.cse(formula) for formula in (general, closed_covariance_map(phi, _a, _a, _a), phi(0) * mean)]


def is_closed(phi: Activation) -> bool:
    """Whether `ClosedMap` serves φ."""
    return _formulas(phi) is not None


def _function(parts: list[tuple[sp.Symbol, sp.Expr]], results: list[sp.Expr]) -> Callable[..., Ball]:
    """The formula as a function of (a, c, b): a list of steps, each of which appends one ball to those before it."""
    places: dict[sp.Expr, int] = {_a: 0, _c: 1, _b: 2}
    steps: list[Callable[[list[Ball]], Ball]] = []

    def place(node: sp.Expr) -> int:
        if node not in places:
            step = _step(node, [place(u) for u in node.args] if node.free_symbols else [])
            places[node] = 3 + len(steps)
            steps.append(step)
        return places[node]

    for symbol, part in parts:
        places[symbol] = place(part)
    last = place(results[0])

    def evaluate(*arguments: Ball) -> Ball:
        values = list(arguments)
        for step in steps:
            values.append(step(values))
        return values[last]

    return evaluate


def _step(node: sp.Expr, places: list[int]) -> Callable[[list[Ball]], Ball]:
    if not places:
        value = constant(node)
        return lambda values: value
    pick = operator.itemgetter(*places)
    if node.is_Add or node.is_Mul:
        combine = operator.add if node.is_Add else operator.mul
        return lambda values: reduce(combine, pick(values))
    if node.is_Pow and node.exp.is_Rational and node.exp.q <= 2:
        times, halved, inverted = abs(node.exp.p), node.exp.q == 2, node.exp.p < 0

        def power(values: list[Ball]) -> Ball:
            product = reduce(operator.mul, [root(values[places[0]]) if halved else values[places[0]]] * times)
            return 1 / product if inverted else product

        return power
    if node.is_Pow:
        return lambda values: operator.pow(*pick(values))
    function = arcsine if isinstance(node, sp.asin) else getattr(arb, node.func.__name__)
    return lambda values: function(pick(values))


class ClosedMap:
    """V from its closed form, at the present precision. A side is the variance itself."""

    def __init__(self, phi: Activation) -> None:
        self._general, self._square, self._at_zero = (_function(*formula) for formula in _formulas(phi) or ())
        self._origin = constant(phi(0) ** 2)

    def side(self, variance: Ball) -> Ball:
        return variance

    def square(self, a: Ball) -> Ball:
        return self._origin if a.is_zero() else self._square(a, a, a)

    def __call__(self, a: Ball, c: Ball, b: Ball) -> Ball:
        if a.is_zero() or b.is_zero():
            return self._origin if (a + b).is_zero() else self._at_zero(a + b, c, b)
        return self._general(a, c, b)


class Spectrum(NamedTuple):
    """φ(`scale`·z) is within `drift` of a function with these Hermite `terms`, this `norm`, and this `rest` after them.

    All three are norms in mean square.
    """

    scale: Ball
    terms: list[Ball]
    norm: Ball
    rest: Ball
    drift: Ball


class SeriesMap:
    """V = Σ aₙ bₙ ρⁿ for a Lipschitz φ, from `count` enclosed coefficients. Parseval's identity bounds the rest."""

    def __init__(self, phi: Activation, count: int, bits: int) -> None:
        self._phi, self._count, self._bits, self._lipschitz = phi, count, bits, constant(phi.lipschitz)

    def side(self, variance: Ball) -> Spectrum:
        if not variance > 0:
            origin, scale = constant(self._phi(0)), root(variance)
            return Spectrum(scale, [origin], abs(origin), arb(0), self._lipschitz * scale.abs_upper())
        with ctx.workprec(self._bits):  # rounded, so that norms which are equal up to rounding share one quadrature
            centre = (+variance.mid()).mid()
        mantissa, exponent = centre.man_exp()
        terms, square = coefficients(self._phi, int(mantissa) * sp.S(2) ** int(exponent), self._count, self._bits)
        drift = self._lipschitz * (variance.sqrt() - centre.sqrt()).abs_upper()
        return Spectrum(variance.sqrt(), terms, root(square), root(square - sum(a * a for a in terms)), drift)

    def square(self, a: Spectrum) -> Ball:
        norm = a.norm + around_zero(a.drift)
        return norm * norm

    def __call__(self, a: Spectrum, c: Ball, b: Spectrum) -> Ball:
        rho = c / (a.scale * b.scale)
        rho = rho.intersection(arb(0, 1)) if rho.is_finite() else arb(0, 1)
        series = arb_poly(list(map(operator.mul, a.terms, b.terms)))(rho)
        rest = a.rest * b.rest * min(arb(1), rho.abs_upper()) ** self._count
        return series + around_zero(rest + a.drift * b.norm + b.drift * a.norm + a.drift * b.drift)


Map = ClosedMap | SeriesMap


def ball_map(phi: Activation, count: int = FEW_TERMS) -> Map:
    """V from its closed form if there is one, and otherwise from `count` Hermite coefficients."""
    return ClosedMap(phi) if is_closed(phi) else SeriesMap(phi, count, 48 if count <= FEW_TERMS else 100)


def coefficients_near(phi: Activation, variance: sp.Expr, spread: Ball, count: int) -> list[Ball]:
    """Balls that hold the first `count` Hermite coefficients at every variance t·`variance` with |t - 1| ≤ `spread`.

    The heat equation gives aₙ(t) = t^{n/2} Σⱼ aₙ₊₂ⱼ(1) cⱼ, where cⱼ = √((n+2j)!/n!) ((t-1)/2)ʲ / j!. No coefficient
    exceeds the norm, and the ratios cⱼ₊₁/cⱼ have a falling bound, so the terms left out are under a geometric series.
    """
    terms, square = coefficients(phi, variance, 2 * count, 48)
    found = []
    for n in range(count):
        change, weight, used = arb(0), arb(1), (2 * count - 1 - n) // 2
        for j in range(1, used + 1):
            weight *= arb((n + 2 * j - 1) * (n + 2 * j)).sqrt() * spread / (2 * j)
            change += abs(terms[n + 2 * j]) * weight
        ratio = spread * (n + 2 * used + 2) / (2 * used + 2)
        change += root(square) * weight * ratio / (1 - ratio) if ratio < 1 else math.inf
        stretch = ((1 - spread).sqrt() ** n).union((1 + spread).sqrt() ** n)
        found.append((terms[n] + around_zero(change)) * stretch)
    return found
