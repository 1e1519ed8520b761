"""Polynomial interpolation on the cube [-1, 1]³, at only those nodes of a grid that matter.

Each axis has a sequence of Leja points, and the basis function k is the polynomial of degree k that is 1 at point k
and 0 at those before. So a node's coefficient, its surplus, depends only on the nodes before it, and no value is wasted
when more are added. Surpluses fall with the total degree, so most of the grid is never needed. For the method, see
Chkifa, Cohen and Schwab, "High-Dimensional Adaptive Sparse Polynomial Interpolation and Applications to Parametric
PDEs".
"""

import math
import sys
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev

from widelimit.numerics.inputs import Array, Mask
from widelimit.numerics.jit.compiler import jit

_FIRST_NODES = 5  # along each axis, which is enough to see how fast its surpluses fall
_LONGEST_LEAP = 7  # along an axis, past which a forecast is worth little
_MOST_PAST_THE_GRID = 0.8  # of the goal. The less that this leaves for the rest, the more nodes they need
_DECAYS = 0.01, 0.6  # the range of the ratio of one surplus to the one before


@cache
def leja(count: int) -> Array:
    """1, -1, 0, and so on: each point is where the product of the distances to those before is largest."""
    candidates, points = np.cos(np.linspace(0, np.pi, 4001)), []
    product = np.ones(len(candidates))
    for _ in range(count):
        points.append(candidates[product.argmax()])
        product *= np.abs(candidates - points[-1])
    return np.array(points)


@cache
def _transforms(count: int) -> tuple[Array, Array]:
    """Two triangular matrices: from values to surpluses, and from surpluses to Chebyshev coefficients."""
    points, to_chebyshev = leja(count), np.zeros((count, count))
    for k in range(count):
        vanishing = chebyshev.chebfromroots(points[:k])
        to_chebyshev[: k + 1, k] = vanishing / np.prod(points[k] - points[:k])
    basis_at_points = np.tril(chebyshev.chebvander(points, count - 1) @ to_chebyshev)
    return np.tril(np.linalg.inv(basis_at_points)), to_chebyshev


def _along_each_axis(which: int, array: Array) -> Array:
    for count in array.shape:  # each product moves its axis to the end
        array = (array.reshape(count, -1).T @ _transforms(count)[which].T).reshape(*array.shape[1:], count)
    return array


def _decay(surpluses: list[float], goal: float) -> float:
    """The slower of the average fall and the latest, until the terms are far below the goal, where they may be noise.

    Terms are taken two at a time, since one may vanish by chance.
    """
    if len(surpluses) < 4:
        return 0.0
    twos = [max(two) + sys.float_info.min for two in pairwise(surpluses)]
    last_large = max((k for k, two in enumerate(twos) if two > goal / 30), default=0)
    twos = twos[: max(3, 2 + last_large)]
    average, latest = (twos[-1] / twos[0]) ** (1 / (len(twos) - 1)), (twos[-1] / twos[-3]) ** 0.5
    return min(max(average, latest, _DECAYS[0]), _DECAYS[1])


@jit
def _carry_on(sizes: Array, known: Mask, decay: float) -> float:
    """Along the middle axis, raise each unknown size to what the two before it would decay to.

    Return the sum of the sizes that are carried off the end, from the known nodes there.
    """
    carried_off = 0.0
    for before in range(sizes.shape[0]):
        for after in range(sizes.shape[2]):
            carried = sizes[before, 0, after]
            for k in range(1, sizes.shape[1]):
                if not known[before, k, after]:
                    sizes[before, k, after] = max(sizes[before, k, after], decay * carried)
                carried = max(sizes[before, k, after], decay * sizes[before, k - 1, after])
            carried_off += carried if known[before, -1, after] else 0.0
    return carried_off


class SparseGrid:
    """Values at the `known` nodes of a grid. With any node, all those before it along each axis are known."""

    def __init__(self, shape: tuple[int, int, int]) -> None:
        self.values, self.known = np.zeros(shape), np.zeros(shape, dtype=bool)

    def first_nodes(self) -> Mask:
        """A few nodes along the first two axes, and all along the last."""
        nodes = np.zeros_like(self.known)
        nodes[:_FIRST_NODES, 0, 0] = nodes[0, :_FIRST_NODES, 0] = nodes[0, 0, :] = True
        return nodes

    def learn(self, nodes: Mask, values: Array) -> None:
        self.values[nodes], self.known[nodes] = values, True

    def _surpluses(self) -> Array:
        """On the least box that holds the known nodes."""
        box = slice(self.known[:, 0, 0].sum()), slice(self.known[0, :, 0].sum())
        return np.asarray(_along_each_axis(0, self.values[box]) * self.known[box])

    def coefficients(self) -> Array:
        """The interpolant, in Chebyshev polynomials."""
        return _along_each_axis(1, self._surpluses())

    def _forecast(self, goal: float) -> tuple[Array, float]:
        """The size of each unknown surplus within a leap of the known nodes, if they fall as they do along the axes.

        Also the sum of those that lie past the end of the grid, where the known nodes reach it.
        """
        found = np.abs(self._surpluses())
        if not np.isfinite(found).all():
            return found, math.inf
        known = self.known[: found.shape[0] + _LONGEST_LEAP, : found.shape[1] + _LONGEST_LEAP].copy()
        sizes, past_the_grid = np.zeros(known.shape), 0.0
        sizes[: found.shape[0], : found.shape[1]] = found
        for axis, on_axis in enumerate((found[:, 0, 0], found[0, :, 0], found[0, 0, :])):
            decay, in_the_middle = (
                _decay(on_axis.tolist(), goal),
                (math.prod(known.shape[:axis]), known.shape[axis], -1),
            )
            carried_off = _carry_on(sizes.reshape(in_the_middle), known.reshape(in_the_middle), decay)
            past_the_grid += carried_off * decay / (1 - decay)
        return np.where(known, 0.0, sizes), past_the_grid

    def wanted(self, goal: float) -> Mask | None:
        """The nodes to add so that what is left out should sum to less than `goal`. None if the grid is too small."""
        sizes, past_the_grid = self._forecast(goal)
        if not past_the_grid <= _MOST_PAST_THE_GRID * goal:
            return None
        nodes = np.zeros_like(self.known)
        if sizes.sum() + past_the_grid <= goal:
            return nodes
        ascending = np.sort(sizes, axis=None)
        spare = (goal - past_the_grid) / 2  # the forecast is more often low than high
        large = sizes >= ascending[np.searchsorted(np.cumsum(ascending), spare, side="right")]
        backwards = large[::-1, ::-1, ::-1]
        for axis in range(3):  # a node needs all those before it
            backwards = np.logical_or.accumulate(backwards, axis)
        nodes[: len(sizes), : sizes.shape[1]] = backwards[::-1, ::-1, ::-1]
        return np.asarray(nodes & ~self.known)
