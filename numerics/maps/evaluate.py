"""V in compiled code, whichever way it is computed."""

import math
from typing import NamedTuple

from widelimit.numerics.compiler import apply, inline, jit
from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.maps.integrals import describe, integrate


class CompiledMap(NamedTuple):
    """The address of V(σ, σ', ρ) in closed form; or else 0, and what `integrals` needs."""

    closed: int
    phi: int
    mesh: Array
    accuracy: float


@inline
def correlation(cosine: float) -> float:
    """A quotient of covariance and deviations as a correlation. Within rounding of ±1 it is ±1."""
    return math.copysign(1.0, cosine) if abs(cosine) > 1 - 7e-16 else cosine


@inline
def reciprocal(scale: float) -> float:
    """1/scale, and 0 for 0: a constant is uncorrelated with everything."""
    return 0.0 if scale == 0 else 1 / scale


@jit
def tabulate(V: CompiledMap, scales: Array, table: Array) -> None:
    """Fill one row of the table for each standard deviation."""
    if not V.closed:
        for k in range(len(scales)):
            describe(V.phi, V.mesh, V.accuracy, scales[k], table[k])


@inline
def evaluate(V: CompiledMap, table: Array, i: Indices, j: Indices, s: Array, t: Array, rho: Array, out: Array) -> None:
    """V at standard deviations s and t, which rows i and j of the table describe, and correlation ρ."""
    if V.closed:
        apply(V.closed, s, t, rho, out)
    else:
        integrate(V.phi, V.mesh, V.accuracy, table, i, j, s, t, rho, out)


@jit
def correlations(covariances: Array, s: Array, t: Array, out: Array) -> None:
    for k in range(len(out)):
        out[k] = correlation(covariances[k] * reciprocal(s[k] * t[k]))
