"""Continuous depth: K = Σ⁰ + ∬ F on one grid, by Picard iteration, whose error after m sweeps is (σw T)²ᵐ/m!²."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.pool import stop_if_abandoned
from widelimit.numerics.solvers.grids import Grid
from widelimit.numerics.solvers.scheme import TwoStageScheme

_MOST_SWEEPS = 150
_NOISE = 1e-9  # sweeps that stall closer than this are stopped, and the comparison of grids judges the result


@dataclass
class Collocation(TwoStageScheme):
    """The equation on the unit square, at the nodes of `grid`. What does not converge comes back as NaN."""

    grid: Grid

    @property
    def sizes(self) -> tuple[int, int, int]:
        pairs = max(2**15 // len(self.grid.first), 32 if self.equation.maps[0].closed else 4)
        return len(self.grid.times), pairs if self.equation.maps[0].closed else 4, pairs

    @cached_property
    def _readers(self) -> dict[Grid, Array]:
        readouts = self.equation.readouts
        return {grid: np.array([grid.weights(s, t) for s, t in readouts]) for grid in {self.grid, self.grid.symmetric}}

    def own(self, variances: Array) -> tuple[Array, Array]:
        scales, points = np.tile(np.sqrt(variances)[:, None], len(self.grid.times)), np.arange(len(variances))
        return scales, self._iterate(scales, None, points, points, variances)

    def cross(self, scales: Array, tables: list[Array], i: Indices, j: Indices, covariances: Array) -> Array:
        return self._iterate(scales, tables, i, j, covariances)

    def _iterate(self, scales: Array, known: list[Array] | None, i: Indices, j: Indices, start: Array) -> Array:
        """Without `known` tables, each pair is a point with itself, and `scales` is solved for too, in place."""
        maps, gain, bias = self.equation.maps, self.equation.gain, self.equation.bias
        grid = self.grid.symmetric if (i == j).all() else self.grid
        first, second = i * len(grid.times) + grid.first[:, None], j * len(grid.times) + grid.second[:, None]
        s, t = scales.ravel()[first], scales.ravel()[second]
        K = [np.tile(start, (len(first), 1)) for _ in maps]
        change = np.ones(len(i))
        with np.errstate(all="ignore"):
            for _ in range(_MOST_SWEEPS):
                stop_if_abandoned()
                tables = known or [V.table(scales.ravel()) for V in maps]
                values = [V.values(table, first, second, s, t, K[0]) for V, table in zip(maps, tables, strict=True)]
                F = [gain * values[0] + bias]
                if len(maps) == 2:
                    F.append(F[0] + gain * values[1] * K[1])
                before, K = K, [grid.integrate(f) + start for f in F]
                if known is None:
                    scales[:] = np.sqrt(np.maximum(start + grid.diagonal(F[0]), 0.0)).T
                    s, t = scales.ravel()[first], scales.ravel()[second]
                size = scales.max(axis=1)[i] * scales.max(axis=1)[j] + np.finfo(float).tiny
                moves = [
                    np.abs(new - old).max(axis=0) / np.maximum(size, np.abs(new[-1]))
                    for new, old in zip(K, before, strict=True)
                ]
                previous, change = change, np.max(moves, axis=0)
                coming = change * np.minimum(1, 2 * change / previous)  # convergence only speeds up
                settled = (
                    ((change <= _NOISE) & (coming <= maps[0].accuracy))
                    | (change == 0)
                    | ((change <= _NOISE) & (change >= previous / 2))
                )
                change[settled] = 0.0
                if (settled | np.isnan(change)).all():
                    break
            return np.where(settled, self._readers[grid] @ np.array(F) + start, np.nan)
