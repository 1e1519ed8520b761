"""The schemes that can solve a problem, from the coarsest to the finest. A finite depth has one, which is exact."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from widelimit.numerics.inputs import Array
from widelimit.numerics.kernels.maps import CovarianceMap
from widelimit.numerics.kernels.maps.atlas import ChartedMap
from widelimit.numerics.kernels.maps.charts import is_exact_enough
from widelimit.numerics.kernels.solvers import orders
from widelimit.numerics.kernels.solvers.collocation import Collocation
from widelimit.numerics.kernels.solvers.grids import Grid
from widelimit.numerics.kernels.solvers.perceptron import Perceptron
from widelimit.numerics.kernels.solvers.problem import Problem
from widelimit.numerics.kernels.solvers.recursion import ChartedRecursion, SharedRecursion, UnsharedRecursion
from widelimit.numerics.kernels.solvers.scheme import Equation, Scheme

Rung = Callable[[Equation], Scheme]

_MOST_CHARTED_LAYERS = 1000  # past these, a sum needs the compiled recursion's care for rounding


class Ladder(NamedTuple):
    """A pair climbs the rungs. The sketches are for the nodes of patches, which are checked in another way."""

    rungs: list[Rung]
    works: Sequence[float] = (1.0,)  # of each rung, in the units of a recipe's
    sketches: Sequence[orders.Recipe] = ()


def ladder(
    problem: Problem, maps: tuple[CovarianceMap, ...], stops: Array, threads: int | None
) -> tuple[Equation, Ladder]:
    """The problem's equation, to be read at these stops, and the schemes to try in turn."""
    model = problem.model

    def equation(step_squared: float, stops: Array) -> Equation:
        gain, bias = (step_squared * sigma * sigma for sigma in (model.sigma_w, model.sigma_b))
        return Equation(maps, gain, bias, stops, problem.tol, threads)

    end = float(stops.max())
    if not model.is_continuous:
        recursion: Rung = SharedRecursion if model.is_coupled and end else UnsharedRecursion
        needs_integrals = not all(V.closed for V in maps)
        if problem.charted and needs_integrals and not model.is_coupled and end <= _MOST_CHARTED_LAYERS:
            maps, recursion = _charted(maps), ChartedRecursion
        if not model.skip:
            recursion = partial(Perceptron, recursion=recursion, is_tied=model.shared)
        step = model.step_in(float) if model.has_one_step else 1.0
        steps = None if model.has_one_step else np.array([model.step_in(float, block) for block in range(int(end))])
        return replace(equation(step * step, stops), skip=float(model.skip), steps=steps), Ladder([recursion])
    if not end or not model.moves:  # the hidden covariance is Σ⁰
        return equation(0.0, np.zeros_like(stops)), Ladder([UnsharedRecursion])
    if problem.charted:
        maps = _charted(maps)
    in_unit_time = equation(end if model.is_diffusion else end * end, stops / end)
    sketches: list[orders.Recipe]
    if model.is_diffusion:
        grids, sketches = orders.lines(in_unit_time.gain), []
    else:
        grids, sketches = orders.planes(math.sqrt(in_unit_time.gain), smooth=model.activation.kinks == ())
    rungs: list[Rung] = [partial(_collocation, each.make) for each in grids]
    return in_unit_time, Ladder(rungs, [each.work for each in grids], sketches)


def _charted(maps: tuple[CovarianceMap, ...]) -> tuple[CovarianceMap, ...]:
    return tuple(V if V.is_quick or not is_exact_enough(V, V.variances) else ChartedMap(V) for V in maps)


def _collocation(make_grid: Callable[[], Grid], equation: Equation) -> Scheme:
    return Collocation(equation, make_grid())
