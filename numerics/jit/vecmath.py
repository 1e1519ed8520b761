"""Elementary functions that LLVM can vectorise: polynomials and selections, with no call into the C library.

Each is good to a few units in the last place.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
from flint import arb, arb_poly
from llvmlite import ir

from widelimit.numerics.jit.compiler import inline, primitive
from widelimit.theory.analysis.balls import precision


def _fit(function: Callable[[arb], arb], low: float, high: float, terms: int) -> tuple[float, ...]:
    """Ascending coefficients of the polynomial that interpolates `function` at Chebyshev points."""
    with precision(200):
        nodes = [arb(low + (high - low) * math.sin(math.pi * (k + 0.5) / (2 * terms)) ** 2) for k in range(terms)]
        return tuple(float(c) for c in arb_poly.interpolate(nodes, [function(node) for node in nodes]).coeffs())


def _mills_in_balls(x: arb) -> arb:
    return (x / arb(2).sqrt()).erfc() * (x * x / 2).exp() * (arb.pi() / 2).sqrt()


DENSITY = 1 / math.sqrt(2 * math.pi)  # of the standard normal law, at 0

_EXPM1 = tuple(1 / math.factorial(k) for k in range(2, 14))  # (eʳ - 1 - r)/r²
_ATANH = tuple(2 / k for k in range(3, 23, 2))  # (2 atanh f - 2f)/f³, in powers of f²
_ASIN = _fit(lambda z: (z.sqrt().asin() / z.sqrt() - 1) / z, 0, 0.25, 12)
_BEND = _fit(lambda w: ((w * (2 - w)).sqrt() - (1 - w) * (1 - w).acos()) / w**1.5, 0, 1, 16)
_ERF = _fit(lambda z: z.sqrt().erf() / z.sqrt(), 0, 1, 12)
_ERFC = _fit(lambda t: (x := 3 * (1 + t) / (1 - t)).erfc() * (x * x).exp(), -0.5, 1 / 3, 16)
_MILLS = _fit(lambda t: _mills_in_balls(x := 4 * (1 + t) / (1 - t)) * (x + 4), -1, 0.82, 24)
_LN2_HIGH = round(math.log(2) * 2**32) / 2**32  # its multiples are exact
with precision(200):
    _LN2_LOW = float(arb.const_log2() - _LN2_HIGH)
_ROUNDING = 7e-16  # of a correlation, in a quotient of three rounded numbers
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits


@primitive
def polynomial(_: Any, x: Any, coefficients: Any) -> Any:
    """Σ coefficients[k] xᵏ for a tuple, by Estrin's scheme, whose chains of dependent steps are short."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        power, terms = values[0], [builder.extract_value(values[1], k) for k in range(len(coefficients))]
        while len(terms) > 1:
            odd = [builder.fmul(power, term, flags=["contract"]) for term in terms[1::2]]
            sums = [builder.fadd(a, b, flags=["contract"]) for a, b in zip(terms[::2], odd, strict=False)]
            power, terms = builder.fmul(power, power), sums + terms[2 * len(odd) :]
        return terms[0]

    return numba.float64(numba.float64, coefficients), emit


@primitive
def bits(_: Any, x: Any) -> Any:
    """The 64 bits of a float, as an integer."""
    return numba.int64(numba.float64), lambda _, builder, __, values: builder.bitcast(values[0], ir.IntType(64))


@primitive
def _from_bits(_: Any, n: Any) -> Any:
    return numba.float64(numba.int64), lambda _, builder, __, values: builder.bitcast(values[0], ir.DoubleType())


@inline
def larger(bound: float, x: float) -> float:
    """max, except that a NaN `x` stays NaN."""
    return bound if x < bound else x


@inline
def smaller(bound: float, x: float) -> float:
    """min, except that a NaN `x` stays NaN."""
    return bound if x > bound else x


@inline
def clip(x: float, low: float, high: float) -> float:
    return smaller(high, larger(low, x))


@inline
def _power_of_two(k: float) -> float:
    """2ᵏ for a whole k, by writing k and its bias of 1023 into a float's exponent."""
    return float(_from_bits((bits(k + _ROUNDER) + 1023) << 52))


@inline
def _reduce(x: float) -> tuple[float, float]:
    """(k, p) with eˣ = 2ᵏ (1 + p), from x = k log 2 + r. log 2 is in two parts, so that r keeps its digits."""
    k = (x * (1 / math.log(2)) + _ROUNDER) - _ROUNDER
    r = (x - k * _LN2_HIGH) - k * _LN2_LOW
    return k, r + r * r * polynomial(r, _EXPM1)


@inline
def exp(x: float) -> float:
    """2ᵏ is taken as 2 · 2ᵏ⁻¹, since it can overflow where eˣ does not."""
    k, p = _reduce(clip(x, -708.0, 710.0))
    return 0.0 if x < -708 else (2 + 2 * p) * _power_of_two(k - 1)


@inline
def expm1(x: float) -> float:
    k, p = _reduce(clip(x, -40.0, 710.0))
    half = _power_of_two(k - 1)
    return 2 * (half * p + (half - 0.5))


@inline
def log(x: float) -> float:
    """k log 2 + 2 atanh f, where x = 2ᵏ m for an m within a factor √2 of 1, and f = (m - 1)/(m + 1)."""
    tiny = x < 1e-300  # perhaps subnormal, and then its bits do not give k
    normal = x * 2.0**100 if tiny else x
    k = (bits(normal) - bits(math.sqrt(0.5))) >> 52
    m = _from_bits(bits(normal) - (k << 52))
    exponent = _from_bits(bits(_ROUNDER) + k) - _ROUNDER - (100.0 if tiny else 0.0)
    f = (m - 1) / (m + 1)
    value = exponent * _LN2_HIGH + (2 * f + (f * f * f * polynomial(f * f, _ATANH) + exponent * _LN2_LOW))
    special = -math.inf if x == 0 else (x if x > 0 else math.nan)
    return value if (x > 0) & (x < math.inf) else special


@inline
def log1p(x: float) -> float:
    """log u for the rounded u = 1 + x, corrected to first order for what that rounding lost."""
    u = 1 + x
    return log(u) + ((x - (u - 1)) / u if (u > 0) & (u < 2) else 0.0)


@inline
def softplus(x: float) -> float:
    return larger(0.0, x) + log1p(exp(-abs(x)))


@inline
def tanh(x: float) -> float:
    e = expm1(-2 * abs(x))
    return math.copysign(e / (2 + e), x)


@inline
def erf(x: float) -> float:
    """A polynomial for |x| < 1. Beyond, exp(x²) erfc |x| is one in (|x| - 3)/(|x| + 3). From 6 on, erf rounds to 1."""
    a = clip(abs(x), 0.0, 6.0)
    far = 1 - exp(-a * a) * polynomial((a - 3) / (a + 3), _ERFC)
    return math.copysign(a * polynomial(a * a, _ERF) if a < 1 else far, x)


@inline
def normal_density(x: float) -> float:
    return exp(-x * x / 2) * DENSITY


@inline
def mills_ratio(x: float) -> float:
    """The normal law's mass above x, over its density there, for 0 ≤ x ≤ 40."""
    reciprocal = 1 / (x + 4)
    return float(reciprocal * polynomial((x - 4) * reciprocal, _MILLS))


@inline
def _arc(x: float) -> float:
    """asin |x| for |x| ≤ 1/2, and beyond that acos(|x|)/2. Rounding just past 1 counts as 1."""
    a = clip(abs(x), 0.0, 1.0)
    z = a * a if a <= 0.5 else 0.5 - 0.5 * a
    root = math.sqrt(z)
    s = a if a <= 0.5 else root
    return float(s + s * z * polynomial(z, _ASIN))


@inline
def asin(x: float) -> float:
    arc = _arc(x)
    return math.copysign(arc if abs(x) <= 0.5 else math.pi / 2 - 2 * arc, x)


@inline
def acos(x: float) -> float:
    arc = math.copysign(_arc(x), x)
    return math.pi / 2 - arc if abs(x) <= 0.5 else 2 * arc + (math.pi if x < 0 else 0.0)


@inline
def bend(gap: float) -> float:
    """√(1 - a²) - a acos a at a = 1 - gap, at half the cost of its terms. It is all that is not linear in ReLU's V."""
    return float(gap * math.sqrt(gap) * polynomial(gap, _BEND))


@inline
def gap(covariance: float, scale: float) -> float:
    """1 - |correlation|."""
    rest = 1 - abs(covariance) / (scale + 1e-300)
    return 0.0 if rest < _ROUNDING else rest


@inline
def correlation(covariance: float, scale: float) -> float:
    """covariance/scale, which is ±1 when within rounding of that. A constant, of scale 0, is uncorrelated."""
    rho = covariance / (scale + 1e-300)
    return math.copysign(1.0, rho) if abs(rho) > 1 - _ROUNDING else rho
