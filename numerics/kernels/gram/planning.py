"""A Gram matrix, ready to be computed a block at a time, here or in another process."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import convolve1d

from widelimit.errors import ConvergenceError, InputError, require_choice
from widelimit.numerics.inputs import Array, Indices, column_names
from widelimit.numerics.kernels.bands import Bands
from widelimit.numerics.kernels.gram.entries import BINS_PER_SIGN, Placement, count_bins, transpose_into
from widelimit.numerics.kernels.gram.interpolant import Interpolant, diagonal
from widelimit.numerics.kernels.gram.points import Points
from widelimit.numerics.kernels.maps import atlas
from widelimit.numerics.kernels.solvers.problem import LEAST_TOL, Problem
from widelimit.numerics.kernels.solvers.solver import Solver
from widelimit.numerics.parallel.pool import serial_blas
from widelimit.numerics.precise.recursion import is_quick, precise_kernel
from widelimit.theory.models import Model

METHODS = ("auto", "direct")
_GROUP = 48  # in the survey, each row meets about this many others
_WORTH_NANOSECONDS = 5e6  # a smaller job is over before an interpolant could be fitted
_WORTH_CHARTS = 2_500  # entries
_WORTH_GUIDES = 300  # entries that no patch serves, by the survey's generous count
_NEIGHBOURS = np.array([1, 2, 4, 8, 0, 8, 4, 2, 1]) / 16  # the entries that a bin in use suggests for those around it


class _Diagonal(NamedTuple):
    """Every variance of the job in order, and k(x,x) for each."""

    variances: Array
    values: Array

    def at(self, variances: Array) -> Array:
        return self.values[np.searchsorted(self.variances, variances)]


@dataclass
class Plan:
    """k(rows, columns). Without an interpolant, and wherever it has no patch, each pair is solved."""

    problem: Problem
    rows: Points
    columns: Points
    threads: int | None = None
    interpolant: Interpolant | None = None
    _diagonal: _Diagonal | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "solver"}  # it holds addresses

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def symmetric(self) -> bool:
        return self.rows is self.columns

    @property
    def variances(self) -> Array:
        return np.append(self.rows.variances, self.columns.variances)

    @property
    def _entries_to_compute(self) -> float:
        return math.prod(self.shape) / (2 if self.symmetric else 1)

    @cached_property
    def solver(self) -> Solver:
        unpatched = 0.0 if self.interpolant is None else (1 - self.interpolant.coverage) * self._entries_to_compute
        return Solver(self.problem, self.variances, self.threads, many_pairs=unpatched >= _WORTH_GUIDES)

    def block(self, rows: slice, columns: slice) -> Array:
        """The entries in these rows and columns. A block on the diagonal is exactly symmetric."""
        first, second = self.rows[rows], self.columns[columns]
        upper = self.symmetric and rows == columns  # only its upper triangle is computed
        block = first.correlations(second)  # each is replaced by its entry, in one of three ways
        if self.interpolant is None:
            missed = np.arange(block.size)
        else:
            missed = self.interpolant.fill(block, first.variances, second.variances, upper)
        i, j = np.divmod(missed, len(second))
        if upper:
            i, j = i[i <= j], j[i <= j]
        i, j = self._copy_duplicates(first, second, block, i, j)
        if len(i):
            self._solve(first, second, block, i, j)
        if upper:
            transpose_into(block, block, True)
        return block

    def _copy_duplicates(
        self, first: Points, second: Points, block: Array, i: Indices, j: Indices
    ) -> tuple[Indices, Indices]:
        """Give the duplicates among (i, j) their entries from the diagonal, if it is known. Return the other places.

        If the kernel is free of scale, parallel rows count too, and have k(x,y) = √(k(x,x) k(y,y)).
        """
        if self._diagonal is None:
            return i, j
        same = (block[i, j] == 1) & ((first.variances[i] == second.variances[j]) | self.problem.scale_free)
        a, b = self._diagonal.at(first.variances[i[same]]), self._diagonal.at(second.variances[j[same]])
        block[i[same], j[same]] = np.where(a == b, a, np.sqrt(a) * np.sqrt(b))
        return i[~same], j[~same]

    def _solve(self, first: Points, second: Points, block: Array, i: Indices, j: Indices) -> None:
        """Turn the correlations at (i, j) into entries, by solving each pair."""
        rho = block[i, j]
        found = self.solver.attempt(np.append(first.variances, second.variances), i, j + len(first), rho)
        block[i, j] = found.values[0]
        model, kind, tol = self.problem.model, self.problem.kind, self.problem.tol
        unmet = np.flatnonzero(~found.meets(tol))
        if len(unmet) and self.solver.reads_charts:  # the network may have magnified their error
            uncharted = replace(self, problem=replace(self.problem, charted=False))
            i, j = i[unmet], j[unmet]
            block[i, j] = rho[unmet]
            uncharted._solve(first, second, block, i, j)
        elif len(unmet) and not model.is_continuous and is_quick(model, len(unmet)):
            # These few are lost in float64's rounding, so they start again from the rows, with more digits.
            for row, column in zip(i[unmet], j[unmet], strict=True):
                block[row, column] = precise_kernel(model, [first.X[row], second.X[column]], kind, digits=17)[0, 1]
        else:
            found.require(tol)

    def _survey(self, bands: Bands) -> Array:
        """About how many entries fall in each pair of bands and each bin, from a sample in which every row takes part.

        The rows are dealt at random into small groups, and so are the columns. Each group of rows meets one of columns.
        """
        generator, groups = np.random.default_rng(0), math.ceil(max(self.shape) / _GROUP)

        def dealt(count: int) -> Indices:
            repeated = np.resize(np.arange(count), groups * min(count, _GROUP))
            return generator.permutation(repeated).reshape(groups, -1)

        row_groups, column_groups = map(dealt, self.shape)
        first, second = (
            Placement.of(bands, *self.problem.reduce(each.variances), 1) for each in (self.rows, self.columns)
        )
        counts = np.zeros((len(bands), len(bands), 2 * BINS_PER_SIGN))
        for i, j in zip(row_groups, row_groups if self.symmetric else column_groups, strict=True):
            rows = self.rows[i]
            columns = rows if self.symmetric else self.columns[j]
            count_bins(rows.correlations(columns), first, i, second, j, counts)

        by_sign = counts.reshape(-1, BINS_PER_SIGN)  # a view. What the sample missed lies near what it met
        by_sign += convolve1d((by_sign > 0).astype(float), _NEIGHBOURS, mode="constant")
        entries_sampled = row_groups.size * column_groups.size / groups
        return np.asarray(self._entries_to_compute / entries_sampled * counts)

    def prepare(self, method: str) -> "Plan":
        """Fit the interpolant, if the method allows it and the job is large enough."""
        require_choice("method", method, METHODS)
        entries = self.shape[0] * self.shape[1]
        nanoseconds = self.solver.cost * (entries + self.solver.point_cost * sum(self.shape))
        is_large = nanoseconds >= _WORTH_NANOSECONDS and entries >= 256
        if method == "auto" and entries >= _WORTH_CHARTS and self.problem.tol >= atlas.LEAST_TOL:
            self.problem = replace(self.problem, charted=True)
            del self.solver
        if method == "auto" and is_large and self.problem.tol >= 4 * LEAST_TOL:
            with serial_blas():  # its threads would go on spinning while the blocks need the cores
                self._fit(self.problem.tol)
        return self

    def _fit(self, tol: float) -> None:
        """The nodes get a quarter of the tolerance."""
        solver = Solver(replace(self.problem, tol=tol / 4), self.variances, self.threads)
        variances = np.unique(self.variances)
        try:
            self.interpolant = Interpolant(solver, self._survey(solver.bands), tol)
            self._diagonal = _Diagonal(variances, diagonal(solver, variances, tol))
        except ConvergenceError:  # a node may be harder than any entry, and the entries have more tolerance
            self.interpolant = None
        vars(self).pop("solver", None)  # what is left for it to solve has changed


def plan(
    model: Model,
    X: ArrayLike,
    Y: ArrayLike | None = None,
    kind: str = "nngp",
    tol: float = 1e-10,
    method: str = "auto",
    threads: int | None = None,
) -> Plan:
    """Check the arguments of `kernel`, and do all that its blocks have in common."""
    return unprepared(Problem(model, kind, tol), X, Y, threads).prepare(method)


def unprepared(problem: Problem, X: ArrayLike, Y: ArrayLike | None, threads: int | None) -> Plan:
    """A plan that solves each pair, for which nothing costly has been done yet."""
    rows = Points.of(problem.model, X)
    columns = rows if Y is None or Y is X else Points.of(problem.model, Y, "Y", column_names(X))
    if rows.X.shape[1] != columns.X.shape[1]:
        raise InputError(
            f"X has {rows.X.shape[1]} columns and Y has {columns.X.shape[1]}; give both the same features."
        )
    return Plan(problem, rows, columns, threads)
