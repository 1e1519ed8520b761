"""Collocation whose points are not solved one by one, but interpolated from a few that a finer grid has solved.

A patch's nodes have thousands of variances, and a point costs more than a pair, since its deviations move with every
sweep. A coarse grid also solves a point roughly, as it lets correlations near s = t pass 1, and no polynomial follows
that. `Guided` does not bound the error of the interpolation, since a patch's checks solve their own points.
`SelfGuided` is for entries, which nothing else checks.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from widelimit.numerics.inputs import Array
from widelimit.numerics.kernels.bands import Bands
from widelimit.numerics.kernels.chebyshev import check_points, from_values, lobatto, truncation_error
from widelimit.numerics.kernels.maps import charts
from widelimit.numerics.kernels.solvers.collocation import Collocation
from widelimit.numerics.kernels.solvers.scheme import Point
from widelimit.numerics.parallel.pool import run_blocks, spans

_NODE_COUNTS = 9, 17, 33  # in a band. Each has the nodes of the one before, and one in each gap
_LAST_TERMS = 1e-3  # of the tolerance
_TANGENT_SHARE = 0.05  # of the tolerance, for a point's tangent kernel, on which only its duplicates depend
_BATCH = 8  # points


class _Series(NamedTuple):
    """The solution of the points in a band, as Chebyshev series along the last axis."""

    forcing: Array  # F at each node
    rows: Array  # see `Scheme.propagate`


class Guide:
    """The solution of any point in the bands, on one scheme."""

    def __init__(self, scheme: Collocation, bands: Bands) -> None:
        self.grid, self.bands, self._scheme = scheme.grid.symmetric, bands, scheme
        self._series: dict[int, _Series] = {}

    def series(self, band: int) -> _Series:
        if band not in self._series:
            self._series[band] = self._fit(band)
        return self._series[band]

    def _fit(self, band: int) -> _Series:
        solved: dict[float, tuple[Array, Array]] = {}  # F and the rows, by node
        for count in (1,) if self.bands.is_one_variance(band) else _NODE_COUNTS:
            nodes = lobatto(count).tolist()
            new = [node for node in nodes if node not in solved]
            solved.update(zip(new, self._solve(self.bands.variances(band, np.array(new))), strict=True))
            forcing = np.stack([solved[node][0] for node in nodes], axis=-1)
            rows = np.stack([solved[node][1] for node in nodes], axis=-1)
            found = _Series(forcing @ from_values(count).T, rows @ from_values(count).T)
            least_variance, hidden_series = rows[0, 0].min(), found.rows[0, :-1]
            if max(map(truncation_error, hidden_series)) <= _LAST_TERMS * self._scheme.equation.tol * least_variance:
                break
        found.rows[:, -1] = 0
        found.rows[:, -1, 0] = rows[:, -1].max(axis=1)  # the doubt is not smooth, so every point gets the largest
        return found

    def _solve(self, variances: Array) -> list[tuple[Array, Array]]:
        batches = [variances[part] for part in spans(len(variances), _BATCH)]
        solved = run_blocks(self._scheme.trace_points, batches, threads=self._scheme.equation.threads)
        return [(F[:, k], rows[..., k]) for _, F, rows in solved for k in range(F.shape[1])]


@dataclass
class Guided(Collocation):
    """Its points are not remembered, since they are many and are quickly interpolated again."""

    guide: Guide
    _rises: dict[int, Array] = field(default_factory=dict, init=False)  # K(t,t) - Σ⁰ at the grid's times, by band

    def points(self, variances: Array) -> list[Point]:
        bands, coordinates = self.guide.bands.locate(variances)
        found: dict[int, Point] = {}
        for band in set(bands.tolist()):
            members = np.flatnonzero(bands == band)
            scales, rows = self._in_band(band, variances[members], coordinates[members])
            found.update((member, (scales[k], rows[..., k])) for k, member in enumerate(members.tolist()))
        return [found[k] for k in range(len(variances))]

    def _in_band(self, band: int, variances: Array, coordinates: Array) -> tuple[Array, Array]:
        """What `solve_points` would give for these points of one band."""
        series = self.guide.series(band)
        if band not in self._rises:
            self._rises[band] = self.guide.grid.diagonal(series.forcing, self.grid.times)
        basis = chebyshev.chebvander(coordinates, series.rows.shape[-1] - 1)
        scales = basis @ self._rises[band].T
        scales += variances[:, None]
        return np.sqrt(np.maximum(scales, 0.0, out=scales), out=scales), series.rows @ basis.T


@dataclass
class SelfGuided(Guided):
    """A rung that is its own guide, in each band where that proves as accurate as a chart. Elsewhere it solves points.

    So `rounding`, which allows for the error of charts at every step, allows for this error too.
    """

    _is_faithful: dict[int, bool] = field(default_factory=dict, init=False)

    def points(self, variances: Array) -> list[Point]:
        bands = self.guide.bands.locate(variances)[0].tolist()
        for band in set(bands) - self._is_faithful.keys():
            self._is_faithful[band] = self.guide.bands.members[band] > _NODE_COUNTS[-1] and self._matches(band)
        is_guided = np.array([self._is_faithful[band] for band in bands])
        guided = iter(super().points(variances[is_guided]))
        solved = iter(Collocation.points(self, variances[~is_guided]))
        return [next(guided if each else solved) for each in is_guided]

    def _matches(self, band: int) -> bool:
        """Whether the interpolation matches points that are solved between its nodes."""
        between = check_points(self.guide.series(band).rows.shape[-1])
        variances = self.guide.bands.variances(band, between)
        guessed, guessed_rows = self._in_band(band, variances, self.guide.bands.locate(variances)[1])
        solved, rows = self.solve_points(variances)
        stops = slice(len(self.equation.stops))
        with np.errstate(all="ignore"):
            along_the_way = np.abs((guessed / solved) ** 2 - 1).max()
            hidden, *tangent = np.abs(guessed_rows[:, stops] / rows[:, stops] - 1).max(axis=(1, 2))
        is_close = along_the_way <= charts.ERROR and hidden <= charts.ERROR
        return bool(is_close and all(miss <= _TANGENT_SHARE * self.equation.tol for miss in tangent))
