"""How much of a kernel is rounding error.

Every grid starts from the same rounded Σ⁰, and a finite depth has no second grid, so agreement says nothing of it. A
network that drives nearby inputs apart multiplies it without limit. So a pair that could be at risk is solved again,
with a known error put into every step: Σ⁰(x,x), and all that is added to it, are made larger by a share, the nudge,
while the covariance of the two points is not. How far the kernel then moves shows how far rounding has moved it.

With shared weights, one point at two layers is such a pair too, and V' between them drives its tangent kernel. So that
kernel is solved again with the covariance between its layers made smaller by the nudge. A flow's grid has all of V' at
hand, and measures the same effect by itself.
"""

from dataclasses import replace

import numpy as np

from widelimit.numerics.inputs import Array, Mask
from widelimit.numerics.kernels.solvers.problem import Problem
from widelimit.numerics.kernels.solvers.readings import Pairs

ROUNDING = 2.0**-50  # the relative error of one step, which takes a few operations
STEP = 16  # the least nudge is this many times that, so that it is not rounded away itself
_MOST_STEEPNESS = 1000  # d log V / d log variance, which is z²/2 where φ only acts z < 38 deviations out
_LEAST_ANGLE = 4e-8  # rows that are closer count as parallel
_ALIKE = 1e-4  # parallel rows whose variances differ by a smaller share may part by less than float64 can show


def cusp_allowance(problem: Problem, rho: Array) -> Array:
    """The error that is allowed beyond `tol`. Σ⁰ holds an angle θ only to about 1e-16/θ, and at a cusp so does k."""
    angles = np.sqrt(np.maximum(1 - rho * rho, _LEAST_ANGLE**2))
    return np.asarray(problem.has_cusp * 4e-15 / angles)


def at_risk(problem: Problem, pairs: Pairs, growth: Array, step_error: float) -> Mask:
    """Which pairs rounding might take past half of `tol`, given the factor by which their variances grew.

    Each step errs in proportion to what it adds, so the errors come to `step_error` · log(growth). An error in the
    gap 1 - |correlation| is multiplied by no more than the gap itself is, since V is convex in the correlation. And
    the gap never falls below its first value over the growth. Where φ is homogeneous of degree 1, it never widens at
    all. Where V is steep there are no charts, so there the error of a step is `ROUNDING`.

    The gap between a point's own layers l and k, of L, is about (growth - 1) (l - k)² / (2 growth² L²) or more. The
    mean of its reciprocal over l ≠ k is what multiplies rounding in that point's tangent kernel.

    Without a skip, each layer errs in proportion to the whole, and nothing keeps a gap from closing and opening again.
    """
    model = problem.model
    can_part = problem.has_cusp or model.activation.homogeneity != 1
    if not model.skip and model.active_blocks:
        return np.full(len(pairs), can_part or 4 * (1 + model.layers) * step_error > problem.tol / 2)
    with np.errstate(divide="ignore", over="ignore"):
        widening = growth / (1 - np.abs(pairs.rho))
        widened = step_error * np.where(can_part & ~pairs.twins(problem, least=1), widening, 0)
        if problem.kind == "ntk" and model.is_coupled and model.layers:
            between_layers = 8 * model.layers * growth / (1 - 1 / growth)
            widened += ROUNDING * np.where(pairs.twins(problem), between_layers, 0)
        return np.asarray((1 + np.log(growth)) * (widened + ROUNDING * _MOST_STEEPNESS) > problem.tol / 2)


def nudged(problem: Problem, pairs: Pairs, nudge: float) -> Pairs:
    """The pairs with larger variances.

    Parallel rows stay so at a cusp, since V reads a ρ this near ±1 as ±1. The exception is rows of nearly one length
    at a jump, which takes the root of their unseen gap at every step.
    """
    are_alike = np.isclose(pairs.variances[pairs.i], pairs.variances[pairs.j], rtol=_ALIKE, atol=0)
    may_part_unseen = are_alike & (not problem.model.activation.is_continuous)
    stays = pairs.twins(problem, least=1) | (problem.has_cusp & (np.abs(pairs.rho) == 1) & ~may_part_unseen)
    return replace(pairs, variances=pairs.variances * (1 + nudge), rho=pairs.rho / np.where(stays, 1, 1 + nudge))
