"""The integrals that grids take, and the points that one grid lends to another."""

import numpy as np
import pytest

import widelimit as wl
from widelimit.numerics.kernels.solvers.grids import GradedLine, Square, Triangle, Triangles
from widelimit.numerics.kernels.solvers.problem import Problem
from widelimit.numerics.kernels.solvers.solver import Level, Solver


@pytest.mark.parametrize("grid", [Square(16), Square(12, 3), Triangles(22), Triangles(66), Triangles(30, 2)], ids=type)
def test_the_double_integral_at_every_node_and_along_the_diagonal(grid):
    s, t, others = grid.times[grid.first], grid.times[grid.second], np.array([0, 1e-6, 0.3, 0.77, 1])
    F = np.exp(s - 2 * t)[:, None]

    def exact(s, t):
        return -np.expm1(s) * np.expm1(-2 * t) / 2

    np.testing.assert_allclose(grid.integrate(F)[:, 0], exact(s, t), rtol=0, atol=1e-13)
    np.testing.assert_allclose(grid.diagonal(F)[:, 0], exact(grid.times, grid.times), rtol=0, atol=1e-13)
    np.testing.assert_allclose(grid.diagonal(F, others)[:, 0], exact(others, others), rtol=0, atol=1e-13)


def test_a_triangle_integrates_a_kink_on_the_diagonal():
    grid = Triangle(16)
    s, t = grid.times[grid.first], grid.times[grid.second]
    np.testing.assert_allclose(grid.integrate((s - t)[:, None])[:, 0], s * t * (s - t) / 2 + t**3 / 3, atol=1e-14)


def test_half_a_square_integrates_a_symmetric_function():
    grid = Square(12).symmetric
    s, t = grid.times[grid.first], grid.times[grid.second]
    F = np.exp(s + t)[:, None]
    np.testing.assert_allclose(grid.integrate(F)[:, 0], np.expm1(s) * np.expm1(t), rtol=0, atol=1e-13)
    assert grid.weights(0.3, 1) @ F == pytest.approx(np.expm1(0.3) * np.expm1(1), rel=1e-13)
    assert grid.at_origin @ F == pytest.approx(1, rel=1e-12)


def test_a_line_integrates_up_to_any_time():
    grid, times = GradedLine(9, 2), np.array([0, 0.2, 0.5, 1])
    np.testing.assert_allclose(grid.diagonal(grid.times[:, None], times)[:, 0], times**2 / 2, atol=1e-15)


@pytest.mark.parametrize(("name", "kind"), [("relu", "ntk"), ("gelu", "nngp"), ("hardtanh", "hidden")])
def test_interpolated_points_give_the_same_pairs_as_solved_ones(name, kind):
    variances = np.append(np.geomspace(0.05, 10, 12), [] if name == "hardtanh" else 0)
    solver = Solver(Problem(wl.NeuralODE(name, sigma_w=1.5, sigma_b=0.4), kind, 1e-10), variances)
    i = np.arange(len(variances))
    pairs = variances, i, np.roll(i, 5), np.linspace(-0.9, 0.9, len(i))
    solved, guided, coarse = (solver.attempt(*pairs, level) for level in (Level(4), Level(4, 11), Level(4, 3)))
    np.testing.assert_array_less(np.abs(guided.values - solved.values), 1e-12 * solved.scales)
    np.testing.assert_array_less(np.abs(coarse.values - solved.values), 1e-5 * solved.scales)
    assert (coarse.values != guided.values).any()
