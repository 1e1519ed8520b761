"""Rules for ∫ · dγ, with γ the standard normal law, made of 16-point Gauss panels that respect a `mesh`."""

import math

import numpy as np

from widelimit.numerics.inputs import Array
from widelimit.numerics.jit.compiler import jit
from widelimit.numerics.jit.vecmath import DENSITY, exp
from widelimit.numerics.kernels.gauss import gauss

_NODES, _WEIGHTS = gauss(16)


@jit
def fill_rule(low: float, high: float, width: float, marks: Array, sizes: Array, z: Array, weights: Array) -> int:
    """Fill in a rule for ∫ · dγ on [low, high] whose panels respect `width` and the sorted marks; count its nodes.

    A panel that would straddle a mark is cut back to the mark's size, or to the mark itself if that is farther.
    """
    count, next_mark = 0, 0
    while low < high:
        end = low + (high - low) / math.ceil((high - low) / width)
        while next_mark < len(marks) and marks[next_mark] <= low + 1e-14 * abs(low):
            next_mark += 1
        for k in range(next_mark, len(marks)):
            if marks[k] >= end:
                break
            end = min(end, max(marks[k], low + sizes[k]))
        for k in range(16):
            z[count + k] = low + (end - low) * _NODES[k]
            weights[count + k] = (end - low) * DENSITY * _WEIGHTS[k]
        low, count = end + (high - end if high - end < 1e-12 else 0.0), count + 16
    nodes, scaled = z[:count], weights[:count]
    for k in range(count):
        scaled[k] *= exp(-0.5 * nodes[k] * nodes[k])
    return count


@jit
def widest_panel(reach: float) -> float:
    """The normal density falls faster far out, so a rule that must reach there needs narrower panels."""
    return float(4.4 * min(1.0, 8.8 / reach) ** 1.5)


@jit
def most_nodes(span: float, width: float, marks: int) -> int:
    """The most nodes that `fill_rule` can write: a mark ends at most two panels."""
    return 16 * (math.ceil(span / width) + 3 * marks + 2)


@jit
def marks_within(panels: Array, scale: float, reach: float) -> tuple[Array, Array]:
    """The marks and sizes of φ(scale · z) for |z| < reach."""
    marks, sizes, count = np.empty(panels.shape[1]), np.empty(panels.shape[1]), 0
    for step in range(panels.shape[1]):
        k = step if scale > 0 else panels.shape[1] - 1 - step
        if abs(panels[0, k]) < abs(scale) * reach:
            marks[count], sizes[count], count = panels[0, k] / scale, panels[1, k] / abs(scale), count + 1
    return marks[:count], sizes[:count]


@jit
def sort_marks(sizes: Array, keys: Array, out: Array) -> None:
    """Insertion sort into the rows of `out`: quick on the nearly sorted marks met here, and quick to compile."""
    for k in range(len(keys)):
        at, key, size = k, keys[k], sizes[k]
        while at > 0 and out[0, at - 1] > key:
            out[0, at], out[1, at] = out[0, at - 1], out[1, at - 1]
            at -= 1
        out[0, at], out[1, at] = key, size
