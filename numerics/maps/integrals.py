"""V where there is no closed form: Mehler's series Σ aₙ bₙ ρⁿ when its tail is small enough, quadrature when not.

Both integrate with 16-point Gauss panels. A mesh (see `mesh`) is a 2 × E array: sorted marks on φ's axis, and the
widest panel that may straddle each, which is 0 at a kink. Past its first and last marks, results are NaN.

What the series needs of one standard deviation is computed once, into a `ROW` of a table.
"""

import math
from functools import cache
from typing import Any

import numba
import numpy as np

from widelimit.numerics.compiler import addressable, apply, inline, jit
from widelimit.numerics.gauss import gauss
from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.lanes import LANES, fold, load, muladd, zeros
from widelimit.numerics.vecmath import correlation, exp

_TERMS = 512
_BLOCKS = _TERMS // LANES
_TAILS = _TERMS  # a row holds the coefficients, then the relative norm left after each block of them,
_REACH = _TAILS + _BLOCKS  # and then the |z| that holds all but 1e-16 of E φ(sz)²
ROW = _REACH + LANES

_NODES, _WEIGHTS = gauss(16)
_ROOTS = np.sqrt(np.arange(_TERMS + 1.0))
_DENSITY = 1 / math.sqrt(2 * math.pi)
_LAST_Z = 38.0  # the Gaussian density underflows here


@jit
def _rule(low: float, high: float, width: float, marks: Array, sizes: Array, z: Array, weights: Array) -> int:
    """Fill in a rule for ∫ · dγ on [low, high] whose panels respect `width` and the sorted marks; count its nodes."""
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
            weights[count + k] = (end - low) * _DENSITY * _WEIGHTS[k]
        low, count = end + (high - end if high - end < 1e-12 else 0.0), count + 16
    nodes, scaled = z[:count], weights[:count]
    for k in range(count):
        scaled[k] *= exp(-0.5 * nodes[k] * nodes[k])
    return count


@jit
def _room(span: float, width: float, marks: int) -> int:
    """The most nodes that `_rule` can write: a mark ends at most two panels."""
    return 16 * (math.ceil(span / width) + 3 * marks + 2)


@jit
def _within(mesh: Array, scale: float, reach: float) -> tuple[Array, Array]:
    """The marks and sizes of φ(scale · z) for |z| < reach."""
    marks, sizes, count = np.empty(mesh.shape[1]), np.empty(mesh.shape[1]), 0
    for step in range(mesh.shape[1]):
        k = step if scale > 0 else mesh.shape[1] - 1 - step
        if abs(mesh[0, k]) < abs(scale) * reach:
            marks[count], sizes[count], count = mesh[0, k] / scale, mesh[1, k] / abs(scale), count + 1
    return marks[:count], sizes[:count]


@jit
def _sort(sizes: Array, keys: Array, out: Array) -> None:
    """Insertion sort into the rows of `out`: quick on the nearly sorted marks met here, and quick to compile."""
    for k in range(len(keys)):
        at, key, size = k, keys[k], sizes[k]
        while at > 0 and out[0, at - 1] > key:
            out[0, at], out[1, at] = out[0, at - 1], out[1, at - 1]
            at -= 1
        out[0, at], out[1, at] = key, size


@jit(fastmath={"reassoc", "contract"})
def _project(first: int, z: Array, current: Array, previous: Array, even: Array, odd: Array, row: Array) -> None:
    """Sum hₙ against `even` or `odd` for a block of n. The recurrence takes four steps a pass, then normalises."""
    for n in range(first, first + LANES, 4):
        s0 = s1 = s2 = s3 = 0.0
        r1, r2, r3, r4 = _ROOTS[n + 1], _ROOTS[n + 2], _ROOTS[n + 3], _ROOTS[n + 4]
        shrink = 1 / (r1 * r2 * r3 * r4)
        for k in range(len(z)):
            h0 = current[k]
            h1 = z[k] * h0 - n * previous[k]
            h2 = z[k] * h1 - (n + 1) * h0
            h3 = z[k] * h2 - (n + 2) * h1
            current[k], previous[k] = (z[k] * h3 - (n + 3) * h2) * shrink, h3 * shrink
            s0, s1, s2, s3 = s0 + h0 * even[k], s1 + h1 * odd[k], s2 + h2 * even[k], s3 + h3 * odd[k]
        row[n], row[n + 1], row[n + 2], row[n + 3] = s0, s1 / r1, s2 / (r1 * r2), s3 / (r1 * r2 * r3)


@jit
def _describe(phi: int, mesh: Array, accuracy: float, scale: float, row: Array) -> None:
    """Fill `row` for φ(scale · z). The half-line suffices, as hₙ meets only φ's even part or only its odd part."""
    end, energy, reach = 12.5, 0.0, 0.0
    while True:
        if not scale * end < min(-mesh[0, 0], mesh[0, -1]):
            row[:] = math.nan
            return
        marks, sizes = _within(mesh, scale, end)
        folded = np.empty((2, len(marks)))
        for k in range(len(marks)):
            marks[k] = abs(marks[k])
        _sort(sizes, marks, folded)
        width = 14 / _ROOTS[_TERMS]  # the last Hermite function turns through 14 radians in a panel
        work = np.empty((7, _room(end, width, len(marks))))
        n = _rule(0.0, end, width, folded[0], folded[1], work[0], work[1])
        z, weights, right, left, argument = work[0, :n], work[1, :n], work[2, :n], work[3, :n], work[4, :n]
        for side, values in (scale, right), (-scale, left):
            for k in range(n):
                argument[k] = side * z[k]
            apply(phi, argument, values)
        energy, reach = 0.0, 0.0
        for k in range(n):
            argument[k] = weights[k] * (right[k] ** 2 + left[k] ** 2)
            energy += argument[k]
        for k in range(n):
            reach = z[k] if argument[k] > 1e-18 * energy else reach
        needed = min(math.sqrt(reach**2 + 72) if energy != 0 or scale == 0 else _LAST_Z, _LAST_Z)
        if needed <= end:
            break
        end = needed + 0.5
    if not (energy < math.inf and reach < _LAST_Z - 1):
        row[:] = math.nan
        return
    even, odd, current, previous = right, left, work[5, :n], work[6, :n]
    for k in range(n):
        even[k], odd[k] = weights[k] * (right[k] + left[k]), weights[k] * (right[k] - left[k])
        current[k], previous[k] = 1.0, 0.0

    row[:] = 0.0
    row[_REACH] = max(reach, 8.0)
    blocks, missing, last = 0, energy, energy
    while blocks < _BLOCKS and (missing > 1e-14 * energy or last > accuracy**2 * energy):
        _project(LANES * blocks, z, current, previous, even, odd, row)
        last = 0.0
        for k in range(LANES * blocks, LANES * (blocks + 1)):
            last += row[k] ** 2
        blocks, missing = blocks + 1, missing - last
    # Parseval's identity gives the norm not yet found. Once that is down to rounding, the last block stands for it.
    tail = missing if missing > 1e-14 * energy else min(last * blocks, 1e-14 * energy)
    for block in range(_BLOCKS - 1, -1, -1):
        row[_TAILS + block] = math.sqrt(tail / energy) if energy > 0 else 0.0
        for k in range(LANES * block, LANES * (block + 1)):
            tail += row[k] ** 2


@jit
def _quadrature(phi: int, mesh: Array, first: float, second: float, rho: float, reach: float, parity: int) -> float:
    """E φ(first·(αz + βw)) φ(second·(αz - βw)) with α² - β² = ρ. Near ρ = 1, β is small and w is the easy direction."""
    if rho < 0:
        second, rho = -second, -rho
    alpha, beta = math.sqrt((1 + rho) / 2), math.sqrt((1 - rho) / 2)
    width = 4.4 * min(1.0, 8.8 / reach) ** 1.5
    (xs, x_sizes), (ys, y_sizes) = _within(mesh, first, reach), _within(mesh, second, reach)

    # The integral over z changes quickly in w where a mark of one factor passes a mark of the other.
    outer = np.empty((2, len(xs) * len(ys)))
    count = 0
    for i in range(len(xs)):
        for j in range(len(ys) - 1, -1, -1):
            if abs(xs[i] - ys[j]) < 2 * beta * reach and max(x_sizes[i], y_sizes[j]) < 2 * beta * width:
                outer[0, count], outer[1, count] = (
                    (xs[i] - ys[j]) / (2 * beta),
                    max(x_sizes[i], y_sizes[j]) / (2 * beta),
                )
                count += 1
    _sort(outer[1, :count], outer[0, :count], outer)
    w = np.empty((2, _room(2 * reach, width, count)))
    count = _rule(0.0 if parity else -reach, reach, width, outer[0, :count], outer[1, :count], w[0], w[1])
    copies = 2.0 if parity else 1.0  # if φ is odd or even, w and -w give the same
    if beta == 0:
        count, w[0, 0], w[1, 0], copies = 1, 0.0, 1.0, 1.0

    marks, sizes = np.empty(len(xs) + len(ys)), np.empty(len(xs) + len(ys))
    for k in range(len(sizes)):
        sizes[k] = (x_sizes[k] if k < len(xs) else y_sizes[k - len(xs)]) / alpha
    inner, work = np.empty((2, len(marks))), np.empty((6, _room(2 * reach, width, len(marks))))
    total = 0.0
    for m in range(count):
        shift, end = beta * w[0, m], math.sqrt(reach**2 - w[0, m] ** 2)
        for k in range(len(marks)):
            marks[k] = (xs[k] - shift if k < len(xs) else ys[k - len(xs)] + shift) / alpha
        _sort(sizes, marks, inner)
        n = _rule(-end, end, width, inner[0], inner[1], work[0], work[1])
        z, weights, x, y, phi_x, phi_y = work[0, :n], work[1, :n], work[2, :n], work[3, :n], work[4, :n], work[5, :n]
        for k in range(n):
            x[k], y[k] = first * (alpha * z[k] + shift), second * (alpha * z[k] - shift)
        apply(phi, x, phi_x)
        apply(phi, y, phi_y)
        total += copies * w[1, m] * _triple_sum(weights, phi_x, phi_y)
    return total


@jit(fastmath={"reassoc", "contract"})
def _triple_sum(a: Array, b: Array, c: Array) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k] * c[k]
    return total


@inline
def _series(table: Array, i: int, j: int, rho: float, accuracy: float) -> float:
    """Mehler's series for rows i and j, cut where Cauchy-Schwarz bounds the rest; NaN if it never does."""
    step = bound = rho**LANES
    blocks = 1
    while bound * table[i, _TAILS + blocks - 1] * table[j, _TAILS + blocks - 1] > accuracy:
        if blocks == _BLOCKS:
            return math.nan
        blocks, bound = blocks + 1, bound * step
    total = zeros()
    for start in range(LANES * (blocks - 1), -1, -LANES):
        total = muladd(total, step, muladd(load(table, i * ROW + start), load(table, j * ROW + start), zeros()))
    return float(fold(total, rho))


def _describe_all(phi: int, mesh: Array, marks: int, accuracy: float, table: Array, scales: Array, count: int) -> None:
    rows = numba.carray(table, (count, ROW))
    for k in range(count):
        _describe(phi, numba.carray(mesh, (2, marks)), accuracy, scales[k], rows[k])


def _integrate_all(
    phi: int, mesh: Array, marks: int, accuracy: float, parity: int, table: Array, rows: int,
    i: Indices, j: Indices, s: Array, t: Array, c: Array, out: Array, count: int,
) -> None:  # fmt: skip
    known = numba.carray(table, (rows, ROW))
    for k in range(count):
        out[k] = _series(known, i[k], j[k], correlation(c[k], s[k] * t[k]), accuracy)
    for k in range(count):
        if math.isnan(out[k]) and not math.isnan(known[i[k], _REACH] + known[j[k], _REACH] + c[k]):
            rho, reach = correlation(c[k], s[k] * t[k]), max(known[i[k], _REACH], known[j[k], _REACH])
            out[k] = _quadrature(phi, numba.carray(mesh, (2, marks)), s[k], t[k], rho, reach, parity)


@cache
def entry_points() -> tuple[Any, Any]:
    """The C functions that fill a table and that evaluate V. They are compiled only if some activation needs them."""
    return addressable("iFifFF")(_describe_all), addressable("iFifiFiIIFFFF")(_integrate_all)
