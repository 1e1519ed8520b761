"""Interpolation on a sparse grid."""

import numpy as np
import pytest
from numpy.polynomial import chebyshev

from widelimit.numerics.kernels.gram.sparse import SparseGrid, leja


def grown(function, goal):
    grid = SparseGrid((33, 33, 16))
    nodes = grid.first_nodes()
    while nodes is not None and nodes.any():
        grid.learn(nodes, function(*leja(33)[np.argwhere(nodes)].T))
        nodes = grid.wanted(goal)
    return None if nodes is None else grid


@pytest.mark.parametrize("goal", [1e-4, 1e-8, 1e-11])
@pytest.mark.parametrize(
    "function",
    [
        lambda u, v, w: np.exp(u + v / 2 + w / 3),
        lambda u, v, w: 1 / (8 + u - v + w),
        lambda u, v, w: np.sqrt(9 + (u - v) ** 2 + w),
    ],
)
def test_it_meets_its_goal_with_a_part_of_the_grid(function, goal):
    grid, places = grown(function, goal), np.random.default_rng(0).uniform(-1, 1, (3, 2000))
    coefficients = grid.coefficients()
    assert np.abs(chebyshev.chebval3d(*places, coefficients) - function(*places)).max() < goal
    assert grid.known.sum() < 0.6 * coefficients.size


@pytest.mark.parametrize(
    "function", [lambda u, v, w: np.sqrt(1 - w), lambda u, v, w: np.abs(u - 0.1), lambda u, v, w: np.log(u + 0.9) + w]
)
def test_it_gives_up_on_a_singular_function(function):
    with np.errstate(invalid="ignore"):
        assert grown(function, 1e-8) is None


def test_it_gives_up_where_the_last_axis_leaves_almost_nothing_of_the_goal():
    """The other axes would need nodes without end, to fit in what is left."""
    grid = grown(lambda u, v, w: np.exp(u + v / 2) / (2 - w), 1e-6)
    _, past_the_grid = grid._forecast(1e-8)
    assert grid.wanted(1.05 * past_the_grid) is None
    assert grid.wanted(1.5 * past_the_grid).any()
