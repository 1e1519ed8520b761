"""A chart gives V as one polynomial on a box of deviations and correlations. It depends on the activation alone.

The coordinates are the logarithm of the larger deviation, the logarithm of its ratio to the smaller, and √(1 - |ρ|).
The last is analytic in the angle, so a kink at 0 leaves V smooth up to ρ = ±1. Other kinks make V singular along a line
of equal ratio at ρ = ±1, and the boxes close in on that by halving.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from widelimit.numerics.inputs import Array
from widelimit.numerics.jit.lanes import LANES
from widelimit.numerics.kernels.chebyshev import check_points, lobatto, to_chebyshev
from widelimit.numerics.kernels.maps import CovarianceMap
from widelimit.numerics.kernels.maps.fans import on_grid
from widelimit.numerics.kernels.maps.mesh import mesh
from widelimit.numerics.kernels.maps.series import FIRST_END
from widelimit.theory.activations import Activation

ERROR = 3e-14  # the most that a chart may miss by, relative to √(V(a,a,a) V(b,b,b))
_LAST_TERMS = ERROR / 5
_NEGLIGIBLE_TERM = ERROR / 20
_MOST_GROWTH = 100  # of V's size within a chart. Rounding follows the largest value, and a steep V magnifies errors
_MOST_ROUNDING = 4 * ERROR  # a closed form's own bound, which is some times its real error
_NARROWEST = 2.0**-24
_FINEST_PANEL = 1 / 32  # of φ's mesh, over its distance from 0


class Box(NamedTuple):
    sign: int  # of ρ
    low: tuple[float, ...]
    high: tuple[float, ...]

    def halves(self, axis: int) -> tuple["Box", "Box"]:
        def cut(corner: tuple[float, ...]) -> tuple[float, ...]:
            return (*corner[:axis], (self.low[axis] + self.high[axis]) / 2, *corner[axis + 1 :])

        return self._replace(high=cut(self.high)), self._replace(low=cut(self.low))


def largest_deviation(phi: Activation) -> float:
    """The deviation up to which charts are safe.

    Features of φ that are narrow for their distance from 0 make ridges in V, which could pass between a chart's nodes.
    """
    marks = mesh(phi).panels[0]
    distances = np.minimum(np.abs(marks[1:]), np.abs(marks[:-1]))
    return float(distances[np.diff(marks) < _FINEST_PANEL * distances].min(initial=math.inf) / FIRST_END)


def is_exact_enough(V: CovarianceMap, variances: Array) -> bool:
    """Whether V's values can be charted at these variances. A closed form may lose too many digits for that."""
    return not V.closed or V.rounding_error(variances) <= _MOST_ROUNDING


class _Sample(NamedTuple):
    """V on a grid of a box, and the error that is allowed there in units of `ERROR`."""

    values: Array
    allowed: Array

    def terms(self, axis: int) -> Array:
        """The largest term of each degree along an axis, in the same units."""
        sizes = np.abs(np.moveaxis(to_chebyshev(self.values), axis, 0))
        return np.asarray(sizes.reshape(len(sizes), -1).max(axis=1) / self.allowed.min())


def _sample(V: CovarianceMap, box: Box, *axes: Array, in_fans: bool = False) -> _Sample:
    """`axes` run from -1 to 1. At a jump, V moves with the angle, which a rounded ρ holds only to 1e-16 over itself.

    Without a closed form, fans serve a chart's nodes, and its checks take the other way to V.
    """
    level, ratio, angle = (a + (b - a) * (nodes + 1) / 2 for a, b, nodes in zip(box.low, box.high, axes, strict=True))
    scales, rho = np.append(np.exp(level), np.exp(level[:, None] - ratio)), box.sign * (1 - angle**2)
    table, every = V.table(scales), np.arange(len(scales))
    norms = np.sqrt(V.values(table, every, every, scales, scales, scales * scales))
    i, k, m = np.indices((len(level), len(ratio), len(angle)))
    j = len(level) + i * len(ratio) + k
    if in_fans and not V.closed:
        values = on_grid(V.compiled, table, scales, np.ascontiguousarray(j[..., 0]), rho)
    else:
        values = V.values(table, i, j, scales[i], scales[j], rho[m] * (scales[i] * scales[j]))
    rounding = 0.0 if V.phi.is_continuous else 2e-15 / np.maximum(angle[m], 1e-8)
    return _Sample(values, norms[i] * norms[j] * (1 + rounding / ERROR))


def fit(V: CovarianceMap, box: Box) -> Array | int | None:
    """The box's Chebyshev coefficients; or else the axis along which to halve it; or None if V cannot be charted here.

    A line along each axis comes first, near the corner where V is least smooth, and shows most halvings cheaply.
    """
    if not is_exact_enough(V, np.exp([box.low[0] - box.high[1], box.high[0]]) ** 2):
        return None
    near_corner = np.array([0.9]), np.array([-0.9]), np.array([-0.9])
    lines = [_sample(V, box, *near_corner[:k], lobatto(LANES), *near_corner[k + 1 :]) for k in range(3)]
    if not all(map(_is_tame, lines)):
        return None
    terms = [line.terms(axis) for axis, line in enumerate(lines)]
    if max(each[-2:].max() for each in terms) <= _LAST_TERMS:
        guess = [min(LANES, 5 + np.flatnonzero(each > _LAST_TERMS).max(initial=0)) for each in terms]
        for counts in dict.fromkeys([tuple(guess), (LANES,) * 3]):
            nodes = _sample(V, box, *map(lobatto, counts), in_fans=True)
            if not _is_tame(nodes):
                return None
            terms = [nodes.terms(axis) for axis in range(3)]
            if max(each[-2:].max() for each in terms) <= _LAST_TERMS and (found := _checked(V, box, nodes)) is not None:
                return found
    axis = int(np.argmax([each[-2:].max() for each in terms]))
    is_rounding = terms[axis][-2:].max() <= _LAST_TERMS / 4 or _has_levelled_off(terms[axis])
    return None if is_rounding or box.high[axis] - box.low[axis] <= _NARROWEST else axis


def _is_tame(sample: _Sample) -> bool:
    sizes = sample.allowed[..., -1]
    return bool(np.isfinite(sample.values).all() and 1e-200 < sizes.max() / _MOST_GROWTH <= sizes.min())


def _has_levelled_off(terms: Array) -> bool:
    """Whether the later terms are only the noise of V's own values, which no halving would lower."""
    return bool(terms[-3:].max() < 30 * ERROR and terms[-8:-3].max() < 1.5 * terms[-3:].max())


def _checked(V: CovarianceMap, box: Box, nodes: _Sample) -> Array | None:
    """The coefficients, less the negligible ones, if they match V in the first, middle and last gap of each axis."""
    coefficients = to_chebyshev(nodes.values)
    coefficients[np.abs(coefficients).max(axis=2) < _NEGLIGIBLE_TERM * nodes.allowed.min()] = 0
    u, v, w = (check_points(count) for count in coefficients.shape)
    checks = _sample(V, box, u, v, w)
    misses = np.abs(chebyshev.chebgrid3d(u, v, w, coefficients) - checks.values)
    return coefficients if (misses <= ERROR * checks.allowed).all() else None
