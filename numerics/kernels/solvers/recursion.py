"""Finite depth, where the recursion is exact: O(L²) time and O(L) memory a pair if shared, O(L) and O(1) if not."""

from dataclasses import dataclass, field

import numpy as np

from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.kernels.solvers.scheme import Equation, Scheme, TwoStageScheme, involved, points_that_fit, tiles
from widelimit.numerics.kernels.solvers.sweeps import (
    GAPS,
    LEAST,
    MOST,
    Maps,
    SharedSweep,
    UnsharedSweep,
    forcing,
    gap_between,
    lay_out,
    shared_rows,
    unshared_layers,
)
from widelimit.numerics.parallel.pool import run_blocks, spans, stop_if_abandoned


class Overflow(Exception):
    """A variance left the range from 0 to the largest float. It can be negative only if a closed form has cancelled.

    The arguments are the layer, log₁₀ of the final variance at that rate of growth, and the last variances in range.
    """


def _in_range(variances: Array) -> bool:
    return bool(((variances >= 0) & (variances < np.inf)).all())


def _maps(equation: Equation) -> Maps:
    return equation.maps[0].compiled, equation.maps[-1].compiled


def _stride(equation: Equation, cells: int) -> int:
    """How many layers of so many cells to compute between looks at Ctrl-C. Their steps are held in memory."""
    return max(1, min((2**24 if all(V.is_quick for V in equation.maps) else 2**14) // cells, 2**11))


def _overflow(layer: int, depth: int, before: Array, after: Array, steps: int) -> Overflow:
    point = np.argmax(after)
    with np.errstate(all="ignore"):
        earlier, later = np.log10(before[point]), np.log10(after[point])
        return Overflow(layer, later + (later - earlier) / steps * (depth - layer + 1), after)


@dataclass
class SharedRecursion(TwoStageScheme):
    """K^{l,k} = Σ⁰ + Σ_{i<l} Σ_{j<k} β_i β_j F^{i,j}, row by row with running sums.

    A point's Hermite coefficients cost as much as a hundred pairs, and the fit of an interpolant comes back to the same
    points many times. So the tables that were filled in while the first points were solved are kept.
    """

    _tables: dict[float, tuple[Array, ...]] = field(default_factory=dict, init=False)

    @property
    def sizes(self) -> tuple[int, int, int]:
        return int(self.equation.stops.max()) + 1, 64 if self.equation.maps[0].closed else 4, 256

    def solve_points(self, variances: Array) -> tuple[Array, Array]:
        scales, points = np.zeros((len(variances), self.sizes[0])), np.arange(len(variances))
        tables = [np.empty((scales.size, V.row)) for V in self.equation.maps]
        found = self._sweep(scales, tables, points, points, variances, of_points=True)
        if not np.isfinite(scales).all():
            layer = int(np.isfinite(scales).all(axis=0).argmin())
            before, after = scales[:, max(layer - 2, 0)], scales[:, layer - 1]
            raise _overflow(layer, scales.shape[1] - 1, before**2, after**2, 1)
        room = points_that_fit(self.equation, self.sizes[0]) // 4 - len(self._tables)
        if room >= len(variances) and any(V.row for V in self.equation.maps):
            by_point = (np.split(table, len(variances)) for table in tables)
            self._tables.update(zip(variances.tolist(), zip(*by_point, strict=True), strict=True))
        if self.equation.nudge and len(tables) == 2:  # only Θ is kept, so that the pairs' own nudge is not undone
            scratch = np.zeros_like(scales), [np.empty_like(table) for table in tables]
            found[1] = self._sweep(*scratch, points, points, variances, of_points=True, parting=self.equation.nudge)[1]
        return scales, found

    def tables_of(self, variances: Array, scales: Array) -> list[Array]:
        if not all(variance in self._tables for variance in variances.tolist()):
            return super().tables_of(variances, scales)
        by_point = (self._tables[variance] for variance in variances.tolist())
        return [np.concatenate(rows) for rows in zip(*by_point, strict=True)]

    def solve_pairs(
        self, variances: Array, scales: Array, tables: list[Array], i: Indices, j: Indices, covariances: Array
    ) -> Array:
        return self._sweep(scales, tables, i, j, covariances, of_points=False)

    def _sweep(
        self,
        scales: Array,
        tables: list[Array],
        i: Indices,
        j: Indices,
        start: Array,
        *,
        of_points: bool,
        parting: float = 0.0,
    ) -> Array:
        equation, is_symmetric = self.equation, bool((i == j).all())
        stops = (np.sort(equation.stops)[:, ::-1] if is_symmetric else equation.stops).astype(np.intp, order="C")
        K, left_rows, right_rows, right_scales = lay_out(scales, i, j, start, len(tables))
        sweep = SharedSweep(
            maps=_maps(equation),
            tables=(tables[0], tables[-1]),
            drive=equation.drive(of_points),
            steps=equation.steps_of(slice(0, scales.shape[1] - 1)),
            of_points=of_points,
            is_symmetric=is_symmetric,
            parting=parting,
            K=K,
            scales=scales.ravel(),
            left_rows=left_rows,
            right_rows=right_rows,
            right_scales=right_scales,
            stops=stops,
            out=np.tile(start, (len(tables), len(stops), 1)),
        )
        for layers in spans(int(stops[:, 0].max()), _stride(equation, right_scales.size)):
            stop_if_abandoned()
            shared_rows(sweep, layers.start, layers.stop)
        return sweep.out


@dataclass
class UnsharedRecursion(Scheme):
    """K^{l+1} = α K^l + β_l² F^l. Later blocks are independent of earlier ones, so K^{l,k} = K^{min(l,k)} if α = 1.

    If α = 0, the three rows of the sweep's trail follow the stops, for the `Perceptron` that runs this.
    """

    def propagate(self, variances: Array, i: Indices, j: Indices, covariances: Array) -> tuple[Array, Array]:
        equation, count = self.equation, len(variances)
        # A point that is in no pair must still be solved.
        alone = np.setdiff1d(np.arange(count), involved(i, j)[0] if len(i) else [])
        i, j, covariances = np.append(i, alone), np.append(j, alone), np.append(covariances, variances[alone])
        size = 2**13 if equation.maps[0].closed else 2**16  # each batch tabulates its points again
        groups = tiles(i, j, points_that_fit(equation, 1))
        batches = [pairs[part] for pairs, *_ in groups for part in spans(len(pairs), size)]

        def solve(pairs: Indices) -> tuple[Indices, Array]:
            points, first, second = involved(i[pairs], j[pairs])
            return points, self._layers(variances[points], first, second, covariances[pairs])

        rows = len(equation.stops) + (0 if equation.skip else 3)
        of_points, of_pairs = (np.empty((len(equation.maps), rows, n)) for n in (count, len(i)))
        for pairs, (points, found) in zip(batches, run_blocks(solve, batches, threads=equation.threads), strict=True):
            of_points[..., points], of_pairs[..., pairs] = found[..., : len(points)], found[..., len(points) :]
        return of_points, of_pairs[..., : len(i) - len(alone)]

    def _layers(self, variances: Array, i: Indices, j: Indices, covariances: Array) -> Array:
        """The values at each stop, of the points and then of the pairs."""
        equation, points = self.equation, len(variances)
        K = np.tile(np.append(variances, covariances), (len(equation.maps), 1))
        tables = [np.empty((points, V.row)) for V in equation.maps]
        sweep = UnsharedSweep(
            maps=_maps(equation),
            tables=(tables[0], tables[-1]),
            point_drive=equation.drive(of_points=True),
            pair_drive=equation.drive(of_points=False),
            skip=equation.skip,
            points=points,
            i=np.append(np.arange(points), i),
            j=np.append(np.arange(points), j),
            K=K,
            rounded_off=np.zeros_like(K),
            trail=np.repeat([[0.0], [np.inf], [0.0]], 0 if equation.skip else K.shape[1], axis=1),
        )
        stops, stride = equation.stops.min(axis=1).astype(int), _stride(equation, len(sweep.i) + 64)
        out, layer = np.empty((len(K), len(stops), len(sweep.i))), 0
        for stop in np.argsort(stops):
            while layer < stops[stop]:
                stop_if_abandoned()
                earlier = sweep._replace(K=K.copy(), rounded_off=sweep.rounded_off.copy())
                ahead = equation.steps_of(slice(layer, min(stops[stop], layer + stride)))
                steps = self._take(sweep, ahead)
                layer += steps
                if not _in_range(K[0, :points]):  # go again, as far as the last layer in range
                    before = earlier.K[0, :points].copy()
                    self._take(earlier, ahead[: steps - 1])
                    raise _overflow(layer, stops.max(), before, earlier.K[0, :points], steps - 1)
            out[:, stop] = K
        return out if equation.skip else np.concatenate([out, np.tile(sweep.trail, (len(K), 1, 1))], axis=1)

    def _take(self, sweep: UnsharedSweep, steps: Array) -> int:
        """Take these steps, or as many as leave the variances in range and one more, and count them."""
        return unshared_layers(sweep, steps)


@dataclass
class ChartedRecursion(UnsharedRecursion):
    """The same, a layer at a time, since a chart that is missing must be fitted between two compiled calls."""

    def _take(self, sweep: UnsharedSweep, steps: Array) -> int:
        K, i, j, points, trail = sweep.K, sweep.i, sweep.j, sweep.points, sweep.trail
        drive = np.repeat([sweep.point_drive, sweep.pair_drive], [points, len(i) - points], axis=0).T
        for layer, step in enumerate(steps):
            stop_if_abandoned()
            variances, (gain, bias) = K[0, :points], step * step * drive
            if not _in_range(variances):
                return layer
            if not sweep.skip:
                trail[GAPS] += gap_between(np.sqrt(variances[i]), np.sqrt(variances[j]), K[0])
            V, *slope = (V.between(variances, i, j, K[0]) for V in self.equation.maps)
            if slope:
                K[1] = sweep.skip * K[1] + forcing(V, slope[0], K[1], gain, bias)
            K[0] = sweep.skip * K[0] + forcing(V, 0.0, 0.0, gain, bias)
            if not sweep.skip:
                trail[LEAST], trail[MOST] = np.minimum(trail[LEAST], K[0]), np.maximum(trail[MOST], K[0])
        return len(steps)
