"""Rungs that interpolate their own points, for the entries that no patch serves."""

import numpy as np
import pytest

import widelimit as wl
from widelimit.numerics.kernels.gram import plan
from widelimit.numerics.kernels.solvers import guided
from widelimit.numerics.kernels.solvers.collocation import Collocation
from widelimit.numerics.kernels.solvers.problem import Problem
from widelimit.numerics.kernels.solvers.solver import Solver

VARIANCES = np.append(np.geomspace(0.3, 2, 120), 0)  # the last has a band of its own
FIRST = np.arange(len(VARIANCES))
PAIRS = VARIANCES, FIRST, np.roll(FIRST, 1), 1 - np.geomspace(1, 1e-4, len(VARIANCES))


def solvers(name, kind):
    problem = Problem(wl.NeuralODE(name, sigma_w=1.5, sigma_b=0.4), kind, 1e-10, charted=True)
    return Solver(problem, VARIANCES, 1), Solver(problem, VARIANCES, 1, many_pairs=True)


@pytest.mark.parametrize(("name", "kind"), [("tanh", "ntk"), ("hardtanh", "nngp")])
def test_a_rung_that_guides_itself_gives_the_same_pairs_from_fewer_points(name, kind, monkeypatch):
    counts, trace = [], Collocation.trace_points
    monkeypatch.setattr(Collocation, "trace_points", lambda self, v: counts.append(len(v)) or trace(self, v))
    plain, guiding = solvers(name, kind)
    solved, plain_points = plain.attempt(*PAIRS), sum(counts)
    found = guiding.attempt(*PAIRS)
    assert sum(counts) - plain_points < plain_points / 2
    assert solved.meets(1e-10).all() and found.meets(1e-10).all() and solved.rounding_error.any()
    np.testing.assert_array_less(np.abs(found.values - solved.values), 1e-11 * solved.scales)
    np.testing.assert_allclose(found.rounding_error, solved.rounding_error, rtol=0.2, atol=1e-12)


def test_a_rung_solves_the_points_that_it_cannot_interpolate(monkeypatch):
    monkeypatch.setattr(guided, "_NODE_COUNTS", (5,))
    solved, found = (solver.attempt(*PAIRS) for solver in solvers("tanh", "nngp"))
    np.testing.assert_array_less(np.abs(found.values - solved.values), 1e-13 * solved.scales)


def test_the_nearly_parallel_rows_of_a_table_agree_with_direct_solves():
    model, X = wl.NeuralODE("hardtanh"), np.random.default_rng(0).standard_normal((150, 2))
    job = plan(model, X)
    assert job.solver._guides_itself
    found = job.block(slice(0, 150), slice(0, 150))
    by_direction = np.argsort(np.arctan2(*X.T))[:8]
    exact = wl.kernel(model, X[by_direction], tol=2e-11, method="direct")
    sizes = np.sqrt(np.outer(exact.diagonal(), exact.diagonal()))
    np.testing.assert_array_less(np.abs(found[np.ix_(by_direction, by_direction)] - exact), 1e-10 * sizes)
