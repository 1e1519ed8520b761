"""Fitting the polynomial of each of the `patches`, wherever that saves work.

A patch's corners are solved first, each to the tolerance. They show which of the solver's grids is fine enough for its
nodes.

A patch is kept when the terms that it leaves out are small, and it matches its corners and checks between its nodes.
Those are solved on the solver's own rungs, with points of their own. An error in the nodes that is not smooth fails the
first test, and one that is smooth fails the second. Otherwise the patch is split, for as long as that is cheaper than
solving its entries one by one.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.polynomial import chebyshev

from widelimit.errors import LimitError
from widelimit.numerics.inputs import Array, Indices, Mask
from widelimit.numerics.jit.lanes import LANES
from widelimit.numerics.kernels.gram.patches import Patch, first_patches
from widelimit.numerics.kernels.gram.sparse import SparseGrid, leja
from widelimit.numerics.kernels.gram.trend import Trend
from widelimit.numerics.kernels.solvers.readings import TINY
from widelimit.numerics.kernels.solvers.solver import Level, Solver

_MOST_NODES = 49  # in a variance. In the angle there are always `LANES`
_USUAL_DEGREE = 10  # in a variance, and a quarter of such a grid is then needed
_GOALS = 1 / 2, 1 / 16  # shares of the tolerance for the terms left out: at first, and after a check has missed
_SKETCHED_SHARE = 0.3  # of the cost of the nodes on a rung, what is usually left on a sketch
_SLOW_NANOSECONDS = 5000
_LINES_SHARE = 2  # the whole patch leaves out about this many times as much in the angle as one line does
_GRID_SHARE = 1 / 12  # of the tolerance, for the error of the nodes' grid wherever it is measured


class _Request(NamedTuple):
    """Pairs to solve, a row (u, v, w) of the patch's cube for each: on one level or, with none, to the tolerance."""

    places: Array
    level: Level | None


class _Answer(NamedTuple):
    """Sizes are relative to the `Trend`."""

    places: Array
    values: Array  # NaN where the solver saw an error past the tolerance
    scales: Array
    rungs: Indices

    @property
    def size(self) -> float:
        return max(float(np.fmin.reduce(self.scales)), TINY)

    def joined(self, other: "_Answer") -> "_Answer":
        return _Answer._make(map(np.concatenate, zip(self, other, strict=True)))


Result = TypeVar("Result")
_Asking = Generator[_Request, _Answer, Result]  # work that asks for pairs until it can return its result


def _corners(shape: tuple[int, int, int]) -> Array:
    """Where the solver's work is hardest."""
    return np.array(list(product(*(leja(min(count, 2)) for count in shape))))


def _between_nodes(shape: tuple[int, int, int]) -> Array:
    """Places that are far from the nodes, and meet every gap in the angle."""
    nodes = np.sort(leja(LANES))
    gaps = (nodes[1:] + nodes[:-1]) / 2
    inside = list(product(*(gaps[[0, 5, 9, -1]] if count > 1 else [-1.0] for count in shape[:2])))
    count = max(len(gaps), 2 * len(inside))
    return np.column_stack([np.resize(inside, (count, 2)), np.resize(gaps, count)])


def _is_resolved(on_line: Array, goal: float) -> bool:
    """Whether the nodes of a line in the angle are enough to follow these values."""
    line = SparseGrid((1, 1, LANES))
    line.learn(line.first_nodes(), on_line)
    return bool(np.isfinite(on_line).all()) and line.wanted(goal) is not None


def _trimmed(coefficients: Array, allowed: float) -> Array:
    """Without the last degrees in each variance, which cost time at every entry, as far as `allowed` permits."""
    sizes = np.abs(coefficients).sum(axis=2)
    tails = (np.cumsum(sizes.sum(axis=other)[::-1]) for other in (1, 0))
    rows, columns = (max(1, np.count_nonzero(tail > allowed / 2)) for tail in tails)
    return coefficients[:rows, :columns]


class _Fit:
    """The fit of one patch, which would serve about this many `entries`."""

    def __init__(self, solver: Solver, patch: Patch, entries: float, tol: float) -> None:
        self._solver, self._patch, self._tol = solver, patch, tol
        bands = solver.bands
        first, second = (1 if bands.is_one_variance(band) else _MOST_NODES for band in patch.bands)
        self._shape = first, second, LANES
        self._solved: dict[Level, dict[int, float]] = defaultdict(dict)  # the value at each node

        # Along a ridge each node has variances of its own, and the polynomial is long. Only a slow solver repays that.
        repays_ridge = solver.cost >= _SLOW_NANOSECONDS and solver.point_cost == 1
        self._ridge = patch.ridge(bands) if repays_ridge else None
        self._is_symmetric = patch.bands[0] == patch.bands[1] and self._ridge is None

        # The cost of solving those entries instead, where a pair costs 1.
        variances_served = 0 if solver.can_guide_itself else np.minimum(bands.members[list(patch.bands)], entries).sum()
        scattered = 10 * min(entries, 10)  # a few entries in each block miss the solver's economy of scale
        self._saving = float(entries + scattered + solver.point_cost * variances_served)
        self._spent = 0.0  # on nodes, in the same units

    def run(self) -> _Asking[Array | list[Patch]]:
        """The patch's Chebyshev coefficients, or else the patches to try in its place."""
        solver, corners, between = self._solver, _corners(self._shape), _between_nodes(self._shape)
        degrees = np.minimum(self._shape[:2], _USUAL_DEGREE)
        usual_nodes = LANES * degrees.prod() / 4 * solver.rung_cost * (_SKETCHED_SHARE if solver.sketches else 1)
        if len(corners) + len(between) + 4 * usual_nodes + solver.point_cost * (degrees.sum() + 8) > self._saving:
            return []

        known = yield _Request(corners, None)
        if (level := (yield from self._level(known))) is None:
            return self._patch.halves()
        finer = solver.finer(int(known.rungs.max()))
        checks = known.joined((yield _Request(between, None if finer is None else Level(finer))))
        found = yield from self._polynomial(level, checks, _GOALS[0])
        if found is not None and not self._matches(found, checks):
            # Try once more, with checks that find their own rungs and have a say in the level.
            checks = known.joined((yield _Request(between, None)))
            level = yield from self._level(checks)
            found = None if level is None else (yield from self._polynomial(level, checks, _GOALS[1]))
        if found is not None and self._matches(found, checks):
            return found
        return self._patch.halves() if self._spent < self._saving / 2 else []  # each half would cost nearly as much

    def _level(self, known: _Answer) -> _Asking[Level | None]:
        """The level to fit on, or None if the patch must be split.

        A line in the angle, at each corner of the variances, shows most splits cheaply.
        """
        if np.isnan(known.values).any():
            return None
        rung = int(known.rungs.max())
        level = (yield from self._sketch(known, self._solver.finer(rung) or rung)) or Level(rung)
        lines = np.zeros(self._shape, dtype=bool)
        lines[:2, :2] = True
        on_lines, goal = (yield from self._values(lines, level)), _GOALS[0] * self._tol * known.size / _LINES_SHARE
        return level if all(_is_resolved(on_line, goal) for on_line in on_lines.reshape(-1, LANES)) else None

    def _sketch(self, known: _Answer, guide: int) -> _Asking[Level | None]:
        """The cheapest sketch that is fine enough at the `known` places, if there is one."""
        for sketch in range(len(self._solver.sketches)):
            tried = yield _Request(known.places, Level(guide, sketch))
            if (np.abs(tried.values - known.values) <= _GRID_SHARE * self._tol * known.scales).all():
                return Level(guide, sketch)
        return None

    def _matches(self, coefficients: Array, solved: _Answer) -> bool:
        u, v, w = solved.places.T
        misses = np.abs(chebyshev.chebval3d(u, v, w, coefficients) - solved.values)
        return bool((misses <= self._tol / 3 * solved.scales).all())

    def _polynomial(self, level: Level, checks: _Answer, share: float) -> _Asking[Array | None]:
        """Add nodes until the terms left out are below this share of the tolerance.

        None if that cannot be done, or would cost more than solving the entries.
        """
        grid, goal = SparseGrid(self._shape), share * self._tol * checks.size
        node_cost = self._solver.level_cost(level) / (2 if self._is_symmetric else 1)
        wanted: Mask | None = grid.first_nodes()
        while wanted is not None and wanted.any():
            wanted = wanted | wanted.swapaxes(0, 1) if self._is_symmetric else wanted
            if self._spent + 2.5 * wanted.sum() * node_cost > self._saving:  # more requests are likely to follow
                self._spent = self._saving
                return None
            grid.learn(wanted, (yield from self._values(wanted, level)))
            wanted = grid.wanted(goal)
        if wanted is None:
            return None
        found = grid.coefficients() if self._ridge is None else self._ridge.straightened(grid.coefficients(), goal / 4)
        return None if found is None else _trimmed(found, goal / 8)

    def _values(self, nodes: Mask, level: Level) -> _Asking[Array]:
        """The values at these nodes. None is solved twice, nor is k(y,x) where k(x,y) is known."""
        indices, solved = np.argwhere(nodes), self._solved[level]
        if self._is_symmetric:
            indices[:, :2].sort()
        numbers = np.asarray(np.ravel_multi_index(tuple(indices.T), self._shape)).tolist()
        if new := sorted(set(numbers) - solved.keys()):
            places = leja(_MOST_NODES)[np.transpose(np.unravel_index(new, self._shape))]
            answer = yield _Request(places if self._ridge is None else self._ridge.places(places), level)
            solved.update(zip(new, answer.values.tolist(), strict=True))
            self._spent += len(new) * self._solver.level_cost(level)
        return np.array([solved[number] for number in numbers])


def _answers(solver: Solver, trend: Trend, requests: dict[Patch, _Request]) -> Iterator[tuple[Patch, _Answer]]:
    """Solve what all the patches ask for, with one call of the solver for each level."""
    for level in dict.fromkeys(request.level for request in requests.values()):
        asking = {patch: request.places for patch, request in requests.items() if request.level == level}
        first, second, rho = np.hstack([patch.pairs(solver.bands, places) for patch, places in asking.items()])
        *sizes, rungs = _solved(solver, first, second, rho, level)
        values, scales = sizes / (trend(first) * trend(second))
        ends = np.cumsum([len(places) for places in asking.values()])
        for (patch, places), part in zip(asking.items(), np.split(np.arange(len(rho)), ends[:-1]), strict=True):
            yield patch, _Answer(places, values[part], scales[part], rungs[part])


def _solved(
    solver: Solver, first: Array, second: Array, rho: Array, level: Level | None
) -> tuple[Array, Array, Indices]:
    """The values, scales and rungs of these pairs."""
    i = np.arange(len(rho))
    try:
        found = solver.attempt(np.append(first, second), i, i + len(rho), rho, level)
    except LimitError:
        if level is None:
            raise
        unknown = np.full(len(rho), np.nan)  # a coarse grid can blow up where the kernel does not
        return unknown, unknown, np.full(len(rho), level.rung)
    return np.where(found.meets(solver.problem.tol), found.values[0], np.nan), found.scales[0], found.rungs


def fit_patches(solver: Solver, trend: Trend, entries: Array, tol: float) -> dict[Patch, Array]:
    """The Chebyshev coefficients of each patch worth having, given the expected entries[band, band, bin].

    All the fits advance together, a request at a time.
    """
    fitted: dict[Patch, Array] = {}
    fits: dict[Patch, _Asking[Array | list[Patch]]] = {}
    requests: dict[Patch, _Request] = {}

    def advance(patch: Patch, answer: _Answer | None = None) -> None:
        try:
            if answer is None:
                fits[patch] = _Fit(solver, patch, entries[(*patch.bands, patch.bins)].sum(), tol).run()
            requests[patch] = next(fits[patch]) if answer is None else fits[patch].send(answer)
        except StopIteration as end:
            requests.pop(patch, None)
            if isinstance(end.value, list):
                for half in end.value:
                    advance(half)
            else:
                fitted[patch] = end.value

    for patch in first_patches(entries, has_kinks=solver.problem.model.activation.kinks != ()):
        advance(patch)
    while requests:
        for patch, answer in list(_answers(solver, trend, requests)):
            advance(patch, answer)
    return fitted
