"""Slow, plain computations that share no derivation with the evaluators that they check."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from widelimit.numerics.codegen import compile_activation
from widelimit.numerics.inputs import Array
from widelimit.theory.activations import Activation
from widelimit.theory.models import Model

_REACH = 10  # standard deviations: the Gaussian's weight beyond is 1e-23


def first_covariance(model: Model, X: ArrayLike) -> Array:
    """Σ⁰ = σu² XXᵀ/d + σb²."""
    points = np.asarray(X, dtype=float)
    return np.asarray(model.sigma_u**2 * points @ points.T / points.shape[1] + model.sigma_b**2)


def natural_scale(K: Array) -> Array:
    """√(k(x,x) k(y,y)), to which tolerances are relative."""
    return np.sqrt(np.outer(K.diagonal(), K.diagonal()))


def depth_limit(at_depth: Callable[[int], Array], depth: int) -> tuple[Array, float]:
    """The limit of a sequence with errors of order 1/L, from L/4, L/2 and L by Richardson's rule, and its error.

    The error is the change from the same rule one level down, which is three times what remains.
    """
    coarse, middle, fine = (at_depth(depth // k) for k in (4, 2, 1))
    limit = 2 * fine - middle
    return limit, float(np.abs(limit - (2 * middle - coarse)).max())


@cache
def _legendre(count: int) -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(count)


def gauss_rule(edges: Array, count: int) -> tuple[Array, Array]:
    """Nodes and weights of Gauss and Legendre's rule, `count` to each panel between the `edges` on the last axis."""
    nodes, weights = _legendre(count)
    half, shape = np.diff(edges)[..., None] / 2, (*edges.shape[:-1], -1)
    return (edges[..., :-1, None] + half * (1 + nodes)).reshape(shape), (half * weights).reshape(shape)


def covariance_by_quadrature(phi: Activation, s: float, t: float, rho: float, count: int) -> float:
    """E φ(sZ) φ(t(ρZ + √(1 - ρ²) Z')) for |ρ| < 1, by two nested rules whose panels end at the kinks."""
    reach, rest = 2 * _REACH * max(s, t), np.sqrt(1 - rho**2)
    kinks, function = np.array(phi.kinks_between(-reach, reach), dtype=float), compile_activation(phi)

    def gaussian(breaks: Array) -> tuple[Array, Array]:
        grid = np.broadcast_to(np.linspace(-_REACH, _REACH, 21), (*breaks.shape[:-1], 21))
        z, weights = gauss_rule(np.sort(np.concatenate([grid, breaks.clip(-_REACH, _REACH)], axis=-1)), count)
        return z, weights * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)

    blurred = (kinks[:, None] / t + rest * np.array([-4, 0, 4])) / (rho or 1)  # the inner mean bends sharply there
    z, outer = gaussian(np.append(kinks / s, blurred))
    other, inner = gaussian((kinks / t - rho * z[:, None]) / rest)
    return float((outer * function(s * z)) @ (inner * function(t * (rho * z[:, None] + rest * other))).sum(axis=1))
