"""The compiled pass that reads V from a tree of `charts`."""

import math
from typing import Any, NamedTuple

import numpy as np

from widelimit.numerics.inputs import Array, Indices, Mask
from widelimit.numerics.jit.compiler import inline, jit
from widelimit.numerics.jit.lanes import LANES, aligned, fold, load, muladd, store, zeros
from widelimit.numerics.jit.vecmath import correlation, larger, log, smaller

ROOT_WIDTH = 0.75  # in the logarithm of a deviation
LEAST_LEVEL, ROOTS = -15.0, 36  # so the larger deviation runs from 3e-7 to 1.6e5, and is at most 5e11 times the other
CHARTED, UNKNOWN, REFUSED = 3, 4, 5  # the kinds of box that are not halved along axis 0, 1 or 2
_POLYNOMIALS_A_PLACE = 2


class Tree(NamedTuple):
    """Boxes, in flat arrays. The first are the roots, by sign of ρ, then level, then ratio."""

    kinds: Indices
    links: Indices  # a halved box's first half, which the second follows; or where a chart starts in `coefficients`
    centres: Array  # [box, axis]
    scales: Array  # 2 over the width
    lengths: Indices  # [box, a] is how many values of b have a term Tₐ(level) T_b(ratio)
    coefficients: Array  # for each such term, sixteen coefficients of the powers of the last coordinate


class Memo(NamedTuple):
    """For each place, the polynomial in the last coordinate from the last chart that served it.

    It holds for as long as the deviations stay the same, as they do while an iteration solves for the covariances.
    """

    slopes: Array  # that coordinate is slope · angle + offset, where the angle carries the sign of ρ. NaN if unserved
    offsets: Array
    sources: Indices  # where the polynomial starts in `polynomials`. Neighbours with equal deviations share one
    polynomials: Array
    used: Indices  # its one entry is how many numbers of `polynomials` are taken

    @classmethod
    def of(cls, places: int) -> "Memo":
        """Room for a few polynomials at each place, as its angle may pass through several charts."""
        polynomials = aligned(_POLYNOMIALS_A_PLACE * places * LANES)
        slopes, offsets = np.full((2, places), np.nan)
        return cls(slopes, offsets, np.zeros(places, np.intp), polynomials, np.zeros(1, np.intp))


class _Queues(NamedTuple):
    """Places that need a new polynomial, with their first two coordinates, in a linked list for each box."""

    places: Indices
    levels: Array
    ratios: Array
    following: Indices  # the next in the same list, or -1
    heads: Indices  # by box


@jit
def look_up(tree: Tree, s: Array, t: Array, c: Array, memo: Memo, out: Array, wanted: Mask) -> int:
    """V at deviations s and t and covariance c, or NaN where there is no chart. Return how many those are.

    A box that is met and is still unknown is marked in `wanted`. New polynomials are made a chart at a time, so that
    its coefficients stay in the fastest cache.
    """
    slopes, offsets, sources, polynomials, used = memo
    angles, missed = np.empty(len(out)), 0
    for k in range(len(out)):
        rho = correlation(c[k], s[k] * t[k])
        angles[k] = math.copysign(math.sqrt(1 - abs(rho)), rho)
    stale = _unserved(slopes, offsets, angles)
    if used[0] + len(stale) * LANES > len(polynomials):  # it is full, so it starts afresh
        stale, used[0] = np.arange(len(out)), 0
    if len(stale):
        queues = _empty_queues(stale, s[stale], t[stale], len(tree.kinds))
        missed = _enqueue(tree, queues, angles, memo, wanted)
        _serve(tree, queues, memo, np.empty(LANES))
    for k in range(len(out)):
        out[k] = fold(load(polynomials, sources[k]), slopes[k] * angles[k] + offsets[k])
    return missed


@jit
def _unserved(slopes: Array, offsets: Array, angles: Array) -> Indices:
    """The places whose angles lie outside their last charts."""
    places, count = np.empty(len(angles), np.intp), 0
    for k in range(len(angles)):
        places[np.uintp(count)] = k
        count += not abs(slopes[k] * angles[k] + offsets[k]) < 1
    return places[:count]


@jit
def _empty_queues(places: Indices, s: Array, t: Array, boxes: int) -> _Queues:
    levels, ratios = np.empty(len(s)), np.empty(len(s))
    for n in range(len(s)):
        levels[n] = log(larger(s[n], t[n]))
    for n in range(len(s)):
        ratios[n] = log(larger(s[n], t[n]) / smaller(s[n], t[n]))
    return _Queues(places, levels, ratios, np.empty_like(places), np.full(boxes, -1))


@jit(_nrt=False)  # it allocates nothing, so its arrays need no reference counts
def _enqueue(tree: Tree, queues: _Queues, angles: Array, memo: Memo, wanted: Mask) -> int:
    """Find each place's chart, and put the place in its list. Return how many have no chart."""
    missed = 0
    for n in range(len(queues.places)):
        k = queues.places[n]
        box = _descend(tree, queues.levels[n], queues.ratios[n], angles[k])
        if box >= 0 and tree.kinds[box] == CHARTED:
            queues.following[n], queues.heads[box] = queues.heads[box], n
            centre, scale = tree.centres[box, 2], tree.scales[box, 2]
            memo.slopes[k], memo.offsets[k] = math.copysign(scale, angles[k]), -centre * scale
        else:
            memo.slopes[k], missed = math.nan, missed + 1
            if box >= 0 and tree.kinds[box] == UNKNOWN:
                wanted[box] = True
    return missed


@jit(_nrt=False)
def _serve(tree: Tree, queues: _Queues, memo: Memo, bases: Array) -> None:
    """Give each place in the lists its polynomial."""
    for box in range(len(queues.heads)):
        n, level, ratio = queues.heads[box], math.nan, math.nan
        while n >= 0:
            if queues.levels[n] != level or queues.ratios[n] != ratio:
                level, ratio = queues.levels[n], queues.ratios[n]
                store(memo.polynomials, memo.used[0], _sum_over_deviations(tree, box, level, ratio, bases))
                memo.used[0] += LANES
            memo.sources[queues.places[n]], n = memo.used[0] - LANES, queues.following[n]


@inline
def _descend(tree: Tree, level: float, ratio: float, angle: float) -> int:
    """The smallest box that holds these coordinates, or -1. The angle carries the sign of ρ."""
    row, column = (level - LEAST_LEVEL) / ROOT_WIDTH, ratio / ROOT_WIDTH
    if not (0 <= row < ROOTS and 0 <= column < ROOTS and abs(angle) <= 1):
        return -1
    box = np.uintp((np.intp(math.copysign(1.0, angle) < 0) * ROOTS + int(row)) * ROOTS + int(column))
    while tree.kinds[box] < CHARTED:
        axis = np.uintp(tree.kinds[box])
        coordinate = (axis == 0) * level + (axis == 1) * ratio + (axis == 2) * abs(angle)  # faster than a branch
        box = np.uintp(tree.links[box] + np.intp(coordinate >= tree.centres[box, axis]))
    return int(np.intp(box))


@inline
def _sum_over_deviations(tree: Tree, box: int, level: float, ratio: float, bases: Array) -> Any:
    """The polynomial in the last coordinate that a chart has at these deviations. `bases` is room for T_b(ratio)."""
    u, v = (level - tree.centres[box, 0]) * tree.scales[box, 0], (ratio - tree.centres[box, 1]) * tree.scales[box, 1]
    before, basis = v, 1.0  # T₋₁ = T₁
    for b in range(LANES):
        bases[b], before, basis = basis, basis, 2 * v * basis - before
    total, start, before, basis = zeros(), tree.links[box], u, 1.0
    for a in range(LANES):
        row = zeros()
        for b in range(tree.lengths[np.uintp(box), a]):
            row = muladd(load(tree.coefficients, start), bases[np.uintp(b)], row)
            start += LANES
        total, before, basis = muladd(row, basis, total), basis, 2 * u * basis - before
    return total
