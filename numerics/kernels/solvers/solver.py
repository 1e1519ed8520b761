"""Kernel values for pairs of inputs, from Σ⁰, each with an error within the tolerance.

Half of the tolerance is for the discretisation of depth (see `refinement`), and half for `rounding`. Each pair is
judged by itself, so its value does not depend, beyond the tolerance, on the others in the call.
"""

import math
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from widelimit.errors import ConvergenceError, LimitError
from widelimit.numerics.inputs import Array, Indices, Mask
from widelimit.numerics.kernels.bands import Bands
from widelimit.numerics.kernels.maps import Cancels, CovarianceMap, charts
from widelimit.numerics.kernels.maps.atlas import ChartedMap
from widelimit.numerics.kernels.solvers import rounding
from widelimit.numerics.kernels.solvers.collocation import Collocation
from widelimit.numerics.kernels.solvers.guided import Guide, Guided, SelfGuided
from widelimit.numerics.kernels.solvers.ladder import ladder
from widelimit.numerics.kernels.solvers.problem import Problem
from widelimit.numerics.kernels.solvers.readings import Pairs, Reading, Stops, read
from widelimit.numerics.kernels.solvers.recursion import Overflow
from widelimit.numerics.kernels.solvers.refinement import estimated_error
from widelimit.numerics.kernels.solvers.scheme import Scheme
from widelimit.numerics.parallel.pool import interruptibly, serial_blas

_MOST_FAILURES = 3  # grids in a row on which a variance is not finite, before the solution is taken to blow up


class Solution(NamedTuple):
    """For each stop and pair, k(x,y) and √(k(x,x) k(y,y)); and for each pair, two estimates of relative error.

    `rungs` has, for each pair, the coarsest scheme from which on its values were within the tolerance.
    """

    values: Array
    scales: Array
    grid_error: Array
    rounding_error: Array
    rungs: Indices

    def meets(self, tol: float) -> Mask:
        """Which pairs are within the tolerance."""
        return np.asarray(np.maximum(self.grid_error, self.rounding_error) <= tol / 2)

    def require(self, tol: float) -> None:
        """Refuse unless every pair is within the tolerance."""
        if (error := 2 * self.rounding_error.max()) > tol:
            raise ConvergenceError(
                f"This network magnifies float64's rounding to an error of {error:.1e}, as it drives nearby inputs "
                f"apart, draws them together at a cusp, or grows fast, and tol is {tol:g}; raise tol, lower sigma_w or "
                "the depth, or use precise_kernel."
            )
        if (error := 2 * self.grid_error.max()) > tol:
            raise ConvergenceError(
                f"The depth limit reached an error of {error:.1e} on its finest grid, and tol is {tol:g}; raise tol, "
                "lower sigma_w·T, or use a ResNet of finite depth."
            )


class Level(NamedTuple):
    """One rung of the ladder. With a `sketch`, that grid solves the pairs, and the rung only guides their points."""

    rung: int
    sketch: int | None = None


class Solver:
    """Solves a problem for inputs whose variances Σ⁰(x,x) lie in the range of those given.

    If it has `many_pairs` to solve and reads charts, it interpolates their points too. See `guided`.
    """

    def __init__(
        self, problem: Problem, variances: Array, threads: int | None = None, *, many_pairs: bool = False
    ) -> None:
        self.problem, self._variances, phi = problem, variances, problem.model.activation
        functions = [phi, phi.derivative] if problem.kind == "ntk" else [phi]
        met, repeats = problem.reduce(variances)[0], 1
        if not problem.model.skip:  # each layer is a whole value of V, and is 0 if it has neither weights nor a bias
            met = met if problem.model.sigma_w or problem.model.sigma_b else np.append(met, 0.0)
            repeats += problem.model.layers
        self._maps = tuple(CovarianceMap(f, met, problem.tol, repeats=repeats) for f in functions)
        self._stops = Stops.of(np.array(problem.stops or [(problem.model.end,) * 2], dtype=np.float64))
        self._equation, schemes = ladder(problem, self._maps, self._stops.every, threads)
        self._ladder, self._works, self.sketches = schemes
        self._schemes: dict[tuple[Level, float], Scheme] = {}
        self._guides: dict[int, Guide] = {}
        self.reads_charts = any(isinstance(V, ChartedMap) for V in self._equation.maps)
        self._step_error = charts.ERROR if self.reads_charts else rounding.ROUNDING
        self.can_guide_itself = self.reads_charts and bool(self.sketches)
        self._guides_itself = many_pairs and self.can_guide_itself

    @cached_property
    def bands(self) -> Bands:
        return Bands.of(self.problem.reduce(self._variances)[0])

    @property
    def cost(self) -> float:
        """Roughly, the nanoseconds that one pair takes."""
        layers = float(self._equation.stops.max())
        cells = 3000.0 if len(self._ladder) > 1 else layers**2 if self.problem.model.is_coupled else layers
        return 100 + (cells + 1) * sum(3 if V.is_quick else 30 for V in self._maps)

    @property
    def point_cost(self) -> float:
        """Roughly, how many pairs cost as much as one new variance, whose Hermite coefficients may be needed."""
        return 150.0 if any(V.row for V in self._equation.maps) else 1.0

    @property
    def rung_cost(self) -> float:
        """Roughly, the share of a pair's cost that is left if its rung is known, and others have the same points."""
        return 0.25 if len(self._ladder) > 1 else 0.4 if self.reads_charts else 1.0

    def level_cost(self, level: Level) -> float:
        """The same share, on this level."""
        cheaper = 1.0 if level.sketch is None else self.sketches[level.sketch].work / self._works[level.rung]
        return self.rung_cost * cheaper

    def finer(self, rung: int) -> int | None:
        """The next rung, if there is one."""
        return rung + 1 if rung + 1 < len(self._ladder) else None

    def solve(self, variances: Array, i: Indices, j: Indices, rho: Array) -> Array:
        """k(x,y) for each stop and pair, where Σ⁰ has correlation ρ. It raises unless all are within the tolerance."""
        found = self.attempt(variances, i, j, rho)
        found.require(self.problem.tol)
        return found.values

    def attempt(self, variances: Array, i: Indices, j: Indices, rho: Array, level: Level | None = None) -> Solution:
        """The same, with estimates of the error in place of a refusal.

        With a `level`, only that scheme is used. The estimates then hold only what it saw by itself, and the caller
        must check the values in another way.
        """
        try:
            return self._attempt(variances, i, j, rho, level)
        except Cancels as error:  # only at the variances that the network has grown to
            wider = np.append(self._variances, error.args[0])
            return Solver(self.problem, wider, self._equation.threads).attempt(variances, i, j, rho, level)

    def _attempt(self, variances: Array, i: Indices, j: Indices, rho: Array, level: Level | None) -> Solution:
        solve = self._climb if level is None else partial(self._on_level, level)
        variances, factors = self.problem.reduce(variances)
        factor = factors[i] * factors[j]
        distinct, position = np.unique(variances, return_inverse=True)
        pairs, may_integrate = Pairs(distinct, position[i], position[j], rho), not all(V.closed for V in self._maps)
        try:
            with serial_blas(), np.errstate(over="ignore"):
                found = interruptibly(solve, pairs) if may_integrate else solve(pairs)
                found = found._replace(values=factor * found.values, scales=factor * found.scales)
        except Overflow as error:
            layer, exponent, last_variances = error.args
            for V in self._maps:  # the fault may be V's, and not the network's
                V.require_accuracy(last_variances)
            raise self._out_of_range(f" at layer {layer:,}{_heading(exponent + math.log10(factor.max()))}") from None
        if not np.isfinite([found.values, found.scales])[..., found.meets(self.problem.tol)].all():
            raise self._out_of_range("")
        return found

    def _out_of_range(self, where: str) -> LimitError:
        limit = min(V.largest_variance for V in self._maps)
        event = (
            "overflows float64"
            if limit == math.inf
            else f"overflows, or passes this activation's limit of {limit:.2g},"
        )
        return LimitError(f"The variance {event}{where}; lower the step, depth, T or sigma_w, or rescale X.")

    def _scheme(self, level: Level, nudge: float = 0.0) -> Scheme:
        if (level, nudge) not in self._schemes:
            self._schemes[level, nudge] = self._new_scheme(level, nudge)
        return self._schemes[level, nudge]

    def _new_scheme(self, level: Level, nudge: float) -> Scheme:
        rung = self._ladder[level.rung](replace(self._equation, nudge=nudge))
        if level.sketch is None and not self._guides_itself:
            return rung
        assert isinstance(rung, Collocation)
        if level.sketch is None:
            return SelfGuided(rung.equation, rung.grid, Guide(rung, self.bands.scaled(1 + nudge)))
        guide = self._guides.setdefault(level.rung, Guide(rung, self.bands))
        return Guided(rung.equation, self.sketches[level.sketch].make(), guide)

    def _read(self, level: Level, pairs: Pairs, nudge: float = 0.0) -> Reading:
        return read(self.problem, self._stops, self._scheme(level, nudge), pairs, pairs.twins(self.problem))

    def _on_level(self, level: Level, pairs: Pairs) -> Solution:
        reading, count = self._read(level, pairs), len(pairs)
        doubt = np.where(np.isfinite(reading.kernels).all(axis=(0, 1)), reading.doubt, np.inf)
        return Solution(reading.kernels[0], reading.scales[0], doubt, np.zeros(count), np.full(count, level.rung))

    def _climb(self, pairs: Pairs) -> Solution:
        """Solve on finer and finer schemes, and let each pair leave at the first that is fine enough for it."""
        count, shape = len(pairs), (len(self._stops.asked), len(pairs))
        errors = np.full(count, np.inf), np.zeros(count)
        found = Solution(np.empty(shape), np.empty(shape), *errors, np.zeros(count, np.intp))
        waiting, earlier_change = np.arange(count), np.full(count, np.inf)
        earlier, failures, history = None, 0, []
        for rung in range(len(self._ladder)):
            remaining = pairs[waiting]
            reading = self._read(Level(rung), remaining)
            found.values[:, waiting], found.scales[:, waiting] = reading.kernels[0], reading.scales[0]
            history.append(found.values.copy())
            if len(self._ladder) == 1:
                found.grid_error[:] = 0
            elif earlier is not None:
                change = reading.distance(earlier, with_points=self.problem.kind != "ntk")  # as for the moments
                is_last = rung + 1 == len(self._ladder)
                error = estimated_error(self.problem, remaining.rho, change, earlier_change[waiting], is_last)
                found.grid_error[waiting] = np.minimum(found.grid_error[waiting], np.fmax(error, reading.doubt))
                earlier_change[waiting] = change

            done = found.grid_error[waiting] <= self.problem.tol / 2
            risky = np.flatnonzero(done & rounding.at_risk(self.problem, remaining, reading.growth, self._step_error))
            if len(risky) and np.isfinite(reading.kernels[..., risky]).all():
                # The rung before agrees with this one, so it responds to rounding in the same way, and costs less.
                cheaper, its_reading = (rung, reading) if earlier is None else (rung - 1, earlier)
                error = self._rounding_error(cheaper, remaining[risky], its_reading[risky])
                found.rounding_error[waiting[risky]] = error
            if done.all():
                break
            failures = 0 if np.isfinite(reading.kernels[1:]).all() else failures + 1
            if failures == _MOST_FAILURES:
                raise self._out_of_range(" before time T, or grows too fast to follow")
            waiting, earlier = waiting[~done], reading[np.flatnonzero(~done)]
        with np.errstate(all="ignore"):
            for next_rung, values in enumerate(history[:-1], 1):
                is_close = (np.abs(values - found.values) <= self.problem.tol / 2 * found.scales).all(axis=0)
                found.rungs[~is_close] = next_rung
        return found

    def _rounding_error(self, rung: int, pairs: Pairs, reading: Reading) -> Array:
        """The response to a nudge, scaled down to the size of rounding where that decides the matter.

        The response may grow more slowly than the nudge, as a root does. So a larger nudge measures the scaling.
        """

        def response(chosen: Indices, nudge: float) -> Array:
            nudged = self._read(Level(rung), rounding.nudged(self.problem, pairs[chosen], nudge), nudge)
            return reading[chosen].distance(nudged)

        allowance = rounding.cusp_allowance(self.problem, pairs.rho)
        step_error = max(self._step_error, 0.0 if self.problem.model.skip else float(reading.doubt.max()))
        error = response(np.arange(len(pairs)), rounding.STEP * step_error)
        if len(large := np.flatnonzero(np.isfinite(error) & (error > self.problem.tol / 2 + allowance))):
            larger = response(large, rounding.STEP**2 * step_error)
            error[large] /= np.clip(larger / error[large], 1, rounding.STEP)
        return np.asarray(error - allowance)


def _heading(exponent: float) -> str:
    """The size that a variance is heading for, given its logarithm to base 10."""
    return f", heading for about {10 ** (exponent % 1):.1f}e{exponent // 1:.0f}" if 308 < exponent < math.inf else ""
