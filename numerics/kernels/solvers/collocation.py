"""Continuous depth: K = Σ⁰ + ∬ F on one grid, by Picard's iteration.

After m sweeps the error is at most (λ σw T)²ᵐ/m!² times the first move. So the moves can grow for a while before they
fall, and a small one proves nothing. Each is measured against the deviations at its own node, since an early error
grows with the kernel, and the sweeps go on until only rounding is left.

The method is collocation at Gauss points: Brunner, "Collocation Methods for Volterra Integral and Related Functional
Differential Equations".
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.jit.compiler import jit
from widelimit.numerics.jit.vecmath import larger
from widelimit.numerics.kernels.solvers.grids import Grid
from widelimit.numerics.kernels.solvers.readings import TINY
from widelimit.numerics.kernels.solvers.rounding import ROUNDING
from widelimit.numerics.kernels.solvers.scheme import TwoStageScheme
from widelimit.numerics.kernels.solvers.sweeps import forcing
from widelimit.numerics.parallel.pool import stop_if_abandoned

_MOST_SWEEPS = 200
_ROUNDING = 1e-15  # a move that is not worth another sweep
_NOISE = 1e-13  # moves this small may stop falling, as may those under an eighth of the tolerance
_SLOWEST = 100  # the error of an iteration that never settles, in units of its last move
_START_SHARE = 0.1  # of an error in F at the origin, the most that reaches the end
_WEIGHT_ROUNDING = 1e-16
_SEEN = 2  # a grid sees the start if the variances at its first time are within this factor of Σ⁰'s


@dataclass
class Collocation(TwoStageScheme):
    """The equation on the unit square, at the nodes of `grid`.

    Three checks follow the stops. Two are moments of F. The last is the sum of the errors that other grids could
    share: from sweeps that did not settle, from a start that was not seen, and from the rounding of the weights and
    of a point's correlation with itself at another time.
    """

    grid: Grid

    @property
    def sizes(self) -> tuple[int, int, int]:
        nodes, has_tables = len(self.grid.first), any(V.row for V in self.equation.maps)
        least = 4 if has_tables else 16 if self.grid.panels == 1 else 32  # a product of matrices needs many columns
        pairs = max(2**15 // nodes, least)
        return len(self.grid.times), 4 if has_tables else pairs, pairs

    @property
    def checks(self) -> int:
        return 3

    @cached_property
    def _weights(self) -> dict[Grid, Array]:
        """For the grid and its symmetric half, the weights of the nodes at each stop and then in each moment."""

        def weights(grid: Grid) -> Array:
            s, t, whole = grid.times[grid.first], grid.times[grid.second], grid.weights(1, 1)
            at_stops = [grid.weights(*stop) for stop in self.equation.stops]
            return np.array([*at_stops, whole * (1 - (s + t) / 2), whole * s * t])

        return {grid: weights(grid) for grid in {self.grid, self.grid.symmetric}}

    def solve_points(self, variances: Array) -> tuple[Array, Array]:
        scales, _, rows = self.trace_points(variances)
        return scales, rows

    def trace_points(self, variances: Array) -> tuple[Array, Array, Array]:
        """What `solve_points` gives and, between the two, F at the nodes of the grid's symmetric half."""
        scales, points = np.tile(np.sqrt(variances)[:, None], len(self.grid.times)), np.arange(len(variances))
        return scales, *self._solve(variances, scales, None, points, points, variances)

    def solve_pairs(
        self, variances: Array, scales: Array, tables: list[Array], i: Indices, j: Indices, covariances: Array
    ) -> Array:
        return self._solve(variances, scales, tables, i, j, covariances)[1]

    def _solve(
        self, variances: Array, scales: Array, tables: list[Array] | None, i: Indices, j: Indices, start: Array
    ) -> tuple[Array, Array]:
        """F, and the rows. Without `tables`, each pair is a point with itself, and `scales` is solved for in place."""
        grid = self.grid.symmetric if (i == j).all() else self.grid
        with np.errstate(all="ignore"):
            F, error = self._iterate(grid, scales, tables, i, j, start)
            found = self._weights[grid] @ F + start
            doubt = np.zeros_like(found[:, :1])
            share = error + (_rounding(grid, F[0], variances, scales) if tables is None else 0)
            doubt[0, 0] = share * scales.max(axis=1)[i] * scales.max(axis=1)[j]
            unseen = (scales[:, grid.times.argmin()] ** 2 > _SEEN * variances) & (variances > 0)
            if (blind := unseen[i] | unseen[j]).any():
                V = self.equation.maps[0].between(variances, i[blind], j[blind], start[blind])
                doubt[0, 0, blind] += self._missed_start(grid, F[0][:, blind], V, of_points=tables is None)
        return F[0], np.concatenate([found, doubt], axis=1)

    def _missed_start(self, grid: Grid, F: Array, first_V: Array, of_points: bool) -> Array:
        """F extrapolated to the origin, against its known value there.

        A variance can be so small that it is outgrown before the first node of every grid, and all of them would then
        agree on a solution that has forgotten Σ⁰.
        """
        gain, bias = self.equation.drive(of_points)
        return np.asarray(_START_SHARE * np.abs(grid.at_origin @ F - (gain * first_V + bias)))

    def _iterate(
        self, grid: Grid, scales: Array, known: list[Array] | None, i: Indices, j: Indices, start: Array
    ) -> tuple[Array, Array]:
        """F in each channel, at each node and for each pair; and the relative error that each pair is left with."""
        gain, bias = self.equation.drive(of_points=known is None)
        first, second = i * len(grid.times) + grid.first[:, None], j * len(grid.times) + grid.second[:, None]

        def at_scales(channel: int) -> tuple[Array, Callable[[Array], Array]]:
            """The product of the two deviations at each node, and the channel's map as a function of K there."""
            s, t, V = scales.ravel()[first], scales.ravel()[second], self.equation.maps[channel]
            table = V.table(scales.ravel()) if known is None else known[channel]
            return s * t, V.at_deviations(table, first, second, s, t)

        sizes, V_of = at_scales(0)

        def covariance_forcing(K: Array) -> Array:
            nonlocal V_of
            F = _driven(V_of(K), gain, bias)
            if known is None:
                scales[:] = np.sqrt(np.maximum(start + grid.diagonal(F), 0.0)).T
                sizes[:], V_of = at_scales(0)
            return F

        K, F, unsettled = self._settle(grid, covariance_forcing, np.tile(start, (len(first), 1)), start, sizes)
        if len(self.equation.maps) == 1:
            return F[None], _SLOWEST * unsettled
        # Once K is known, the tangent kernel's equation is linear, and V' does not change from sweep to sweep.
        del V_of  # what it remembers of the charts is most of a batch's memory
        slope_of = at_scales(1)[1]
        coupling = gain * slope_of(K)
        tangent, tangent_F, also_unsettled = self._settle(grid, partial(_tangent_forcing, F, coupling), K, start, sizes)
        error = _SLOWEST * np.maximum(unsettled, also_unsettled)
        if known is None:  # a point that hardly moves is nearly parallel to itself at other times, where V' is steep
            parted = K * (1 - ROUNDING * (grid.first != grid.second))[:, None]
            at_end = self._weights[grid][len(self.equation.stops) - 1]
            moved = at_end @ ((coupling - gain * slope_of(parted)) * tangent)
            error += np.abs(moved) / (at_end @ tangent_F + start + TINY)
        return np.array([F, tangent_F]), error

    def _settle(
        self, grid: Grid, forcing_of: Callable[[Array], Array], K: Array, start: Array, sizes: Array
    ) -> tuple[Array, Array, Array]:
        """Repeat K ← Σ⁰ + ∬ F(K). Return K, F, and each pair's last move over its `sizes`, or 0 if it has settled."""
        noise = max(_NOISE, self.equation.tol / 8)
        move, settled = np.full(len(start), np.inf), np.zeros(len(start), dtype=bool)
        for _ in range(_MOST_SWEEPS):
            stop_if_abandoned()
            F = forcing_of(K)
            before, K = K, grid.integrate(F)
            last_move, move = move, _advance(before, K, start, sizes)
            next_move = move * np.minimum(1, 2 * move / last_move)  # once moves fall, they fall ever faster
            is_final = (next_move <= _ROUNDING) & np.isfinite(last_move)
            has_stalled = move >= last_move
            settled |= (move == 0) | ((move <= noise) & (is_final | has_stalled))
            if (settled | np.isnan(move)).all():
                break
        return K, F, np.where(settled & (move <= 2 * noise), 0.0, move)


def _rounding(grid: Grid, F: Array, variances: Array, scales: Array) -> Array:
    """The relative error from the weights' rounding, which passes a panel's largest values on to its least."""
    growth = np.fmin(np.abs(F).max(axis=0) / np.abs(F).min(axis=0), scales.max(axis=1) ** 2 / variances)
    return np.asarray(_WEIGHT_ROUNDING * grid.panels * np.fmax(growth, 1) ** (1 / grid.panels))


@jit
def _driven(V: Array, gain: float, bias: float) -> Array:
    """Turn V into F, in place."""
    values = V.reshape(-1)
    for k in range(len(values)):
        values[k] = forcing(values[k], 0.0, 0.0, gain, bias)
    return V


@jit
def _tangent_forcing(F: Array, coupling: Array, tangent: Array) -> Array:
    """F + σw² V' Θ, where `coupling` is σw² V'."""
    return (F.reshape(-1) + coupling.reshape(-1) * tangent.reshape(-1)).reshape(F.shape)


@jit
def _advance(old: Array, new: Array, start: Array, sizes: Array) -> Array:
    """Add Σ⁰ to the `new` integrals. Return each pair's largest change at a node, relative to its size. NaN is kept."""
    nodes, pairs = new.shape
    largest, total = np.zeros(pairs), np.zeros(pairs)
    for node in range(nodes):
        before, after, size = old[node], new[node], sizes[node]
        for p in range(pairs):
            after[p] += start[p]
            move = abs(after[p] - before[p]) / (larger(size[p], abs(after[p])) + 1e-300)
            largest[p], total[p] = larger(largest[p], move), total[p] + move
    return largest + 0 * total
