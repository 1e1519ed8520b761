"""What every discretisation of depth provides, and the tiling of pairs that they share."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.kernels.maps import CovarianceMap
from widelimit.numerics.parallel.pool import run_blocks, spans

_TABLE_BYTES = 2**27

Point = tuple[Array, Array]  # its deviation at each time, and its values with itself


@dataclass(frozen=True)
class Equation:
    """K = Σ⁰ + (a sum or an integral of gain · V + bias), to be read at some pairs of layers or times.

    Where `skip` is 0, each term takes the place of all before it.
    """

    maps: tuple[CovarianceMap, ...]  # V, and V' if the tangent kernel is wanted: one channel for each
    gain: float
    bias: float
    stops: Array  # one row for each pair of layers or times
    tol: float
    threads: int | None
    nudge: float = 0.0  # see `rounding`
    skip: float = 1.0
    steps: Array | None = None  # each block's β, where they differ. A common β is part of the gain and the bias

    def steps_of(self, blocks: slice) -> Array:
        """The factor of each of these blocks that the gain and the bias leave out."""
        return np.ones(blocks.stop - blocks.start) if self.steps is None else self.steps[blocks]

    def drive(self, of_points: bool) -> tuple[float, float]:
        """The gain and the bias, for a point with itself or else for a pair."""
        factor = 1 + self.nudge * of_points
        return factor * self.gain, factor * self.bias


def tiles(i: Indices, j: Indices, most_points: int) -> Iterator[tuple[Indices, Indices, Indices, Indices]]:
    """Split pairs into groups that involve few points. Yield each one's pairs, points, and i and j among those."""
    edge = max(1, most_points // 2)  # a group is a square tile of the Gram matrix
    tiles_across = j.max(initial=0) // edge + 1
    keys = i // edge * tiles_across + j // edge
    order = np.argsort(keys, kind="stable")
    for pairs in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(i) else ():
        points, first, second = involved(i[pairs], j[pairs])
        yield pairs, points, first, second


def involved(i: Indices, j: Indices) -> tuple[Indices, Indices, Indices]:
    """The points that occur in some pair, and i and j as positions among them."""
    used = np.zeros(max(i.max(), j.max()) + 1, dtype=bool)
    used[i] = used[j] = True
    position = np.cumsum(used) - 1
    return np.flatnonzero(used), position[i], position[j]


def points_that_fit(equation: Equation, rows_per_point: int) -> int:
    """How many points' tables of Hermite coefficients to hold at once."""
    return max(1, _TABLE_BYTES // (8 * rows_per_point * (1 + sum(V.row for V in equation.maps))))


@dataclass
class Scheme(ABC):
    """One discretisation of an equation."""

    equation: Equation

    @abstractmethod
    def propagate(self, variances: Array, i: Indices, j: Indices, covariances: Array) -> tuple[Array, Array]:
        """From Σ⁰, the values of each point with itself and of each pair, as two arrays of (channels, rows, count).

        There is a row for each stop, and then one for each of the scheme's `checks`.
        """

    @property
    def checks(self) -> int:
        """How many rows follow the stops. The last is an error that the scheme saw, and the others are moments."""
        return 0


@dataclass
class TwoStageScheme(Scheme):
    """A scheme that first finds, and remembers, each point's standard deviation at all of its times."""

    _known: dict[float, Point] = field(default_factory=dict, init=False)

    @property
    @abstractmethod
    def sizes(self) -> tuple[int, int, int]:
        """The number of times, and how many points and how many pairs to solve together."""

    @abstractmethod
    def solve_points(self, variances: Array) -> tuple[Array, Array]:
        """The deviations, (points, times), and the values of each point with itself."""

    @abstractmethod
    def solve_pairs(
        self, variances: Array, scales: Array, tables: list[Array], i: Indices, j: Indices, covariances: Array
    ) -> Array:
        """The values of pairs, given the points' deviations and one row of each table for each of those."""

    def tables_of(self, variances: Array, scales: Array) -> list[Array]:
        """Each map's table for the points that start at these variances, with a row for each of their deviations."""
        return [V.table(scales.ravel(), self.equation.threads) for V in self.equation.maps]

    def propagate(self, variances: Array, i: Indices, j: Indices, covariances: Array) -> tuple[Array, Array]:
        equation, (times, _, pair_batch) = self.equation, self.sizes
        deviations, of_points = zip(*self.points(variances), strict=True)

        of_pairs = np.empty((len(equation.maps), len(equation.stops) + self.checks, len(i)))
        for pairs, points, first, second in tiles(i, j, points_that_fit(equation, times)):
            scales = np.array([deviations[point] for point in points])
            solve = partial(self.solve_pairs, variances[points], scales, self.tables_of(variances[points], scales))
            parts = spans(len(pairs), pair_batch)
            work = [partial(solve, first[part], second[part], covariances[pairs[part]]) for part in parts]
            results = run_blocks(operator.call, work, threads=equation.threads)
            of_pairs[..., pairs] = np.concatenate(list(results), axis=-1)
        return np.stack(of_points, axis=-1), of_pairs

    def points(self, variances: Array) -> list[Point]:
        """The points that start at these variances. Only those that are new are solved."""
        times, point_batch, _ = self.sizes
        batch_size = min(point_batch, points_that_fit(self.equation, times))
        new = np.array([variance for variance in variances.tolist() if variance not in self._known])
        batches = [new[part] for part in spans(len(new), batch_size)]
        solved = run_blocks(self.solve_points, batches, threads=self.equation.threads)
        for batch, (deviations, values) in zip(batches, solved, strict=True):
            for k, variance in enumerate(batch.tolist()):
                self._known[variance] = deviations[k], values[..., k]
        return [self._known[variance] for variance in variances.tolist()]
