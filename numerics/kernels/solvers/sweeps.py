"""The finite-depth recursions, compiled, with pairs in the innermost loop.

Channel 0 is the hidden covariance K, driven by F = σw² V + σb². Channel 1, if there is one, is the hidden tangent
kernel Θ, driven by F + σw² V' Θ. `gain` and `bias` are β² σw² and β² σb². Where each block has its own β, they are
σw² and σb², and `steps` holds the β's in place of ones. A stop is a pair of layers (l, k).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.jit.compiler import inline, jit
from widelimit.numerics.kernels.maps.evaluate import CompiledMap, evaluate, tabulate

Maps = tuple[CompiledMap, CompiledMap]  # V and V'
Tables = tuple[Array, Array]
Drive = tuple[float, float]  # gain and bias
_CELLS = 256  # evaluated at once: they stay in the first-level cache
_PADDING = 24  # rows of scratch space that lie a power of two apart slow each other down
GAPS, LEAST, MOST = -3, -2, -1  # the rows of a trail: the sum of a pair's gaps, and the range of a point's variances


class SharedSweep(NamedTuple):
    """A batch of pairs (x, x') on their way through the rows l of K^{l,k}."""

    maps: Maps
    tables: Tables  # a row of Hermite coefficients for each point at each layer
    drive: Drive
    steps: Array
    of_points: bool  # each pair is a point with itself, and its diagonal fills in the scales and tables as it goes
    is_symmetric: bool  # each pair has equal variances, so only k ≤ l is computed
    parting: float  # the share by which a point's covariance between two layers is lowered; see `rounding`
    K: Array  # the current row, as (channels, layers × pairs)
    scales: Array  # the standard deviation that each row of the tables describes
    left_rows: Indices  # (layers, pairs): the row of the tables for x,
    right_rows: Indices  # and for x'
    right_scales: Array  # scales[right_rows], flat, to run alongside K
    stops: Indices
    out: Array  # (channels, stops, pairs), filled in as each stop is passed


class UnsharedSweep(NamedTuple):
    """A batch of pairs (i, j) on their way through the layers. The first pairs are each of the points with itself."""

    maps: Maps
    tables: Tables  # a row of Hermite coefficients for each point
    point_drive: Drive
    pair_drive: Drive
    skip: float
    points: int
    i: Indices
    j: Indices
    K: Array  # (channels, pairs)
    rounded_off: Array  # what each sum has lost so far, as in Kahan's compensated summation
    trail: Array  # (3, pairs), which is kept only where `skip` is 0


@inline
def forcing(V: Any, slope: Any, tangent: Any, gain: Any, bias: Any) -> Any:
    """F + σw² V' Θ, which is F where Θ = 0. It takes numbers or arrays."""
    return gain * (V + slope * tangent) + bias


@inline
def gap_between(s: Any, t: Any, covariance: Any) -> Any:
    """1 - |correlation|, at the deviations s and t. It takes numbers or arrays."""
    return 1 - np.abs(covariance) / (s * t + 1e-300)


@jit
def lay_out(
    scales: Array, i: Indices, j: Indices, start: Array, channels: int
) -> tuple[Array, Indices, Indices, Array]:
    """A `SharedSweep`'s K at row 0, its left and right rows, and its right scales.

    Numba aligns its arrays for vector loads, and NumPy does not.
    """
    layers, pairs = scales.shape[1], len(i)
    K, right_scales = np.empty((channels, layers * pairs)), np.empty(layers * pairs)
    left_rows, right_rows = np.empty((layers, pairs), np.intp), np.empty((layers, pairs), np.intp)
    for l in range(layers):
        for p in range(pairs):
            left_rows[l, p] = i[p] * layers + l
            right_rows[l, p] = j[p] * layers + l
            right_scales[l * pairs + p] = scales[j[p], l]
        for channel in range(channels):
            for p in range(pairs):
                K[channel, l * pairs + p] = start[p]
    return K, left_rows, right_rows, right_scales


@jit(_nrt=False)  # it allocates nothing, so its many slices need no reference counts
def _shared_row(sweep: SharedSweep, l: int, columns: int, left_rows: Indices, work: Array, total: Array) -> None:
    """Turn K^{l,k} into K^{l+1,k} = K^{l,k} + β_l Σ_{m<k} β_m F^{l,m} for k < `columns`; `total` gets the sum.

    `left_rows` and the first row of `work` hold each x's table row and deviation at layer l, repeated for as many
    columns as are evaluated at once. The other rows of `work` receive V and V'.
    """
    K, steps, pairs, m = sweep.K, sweep.steps, total.shape[1], 0
    row_gain, row_bias = steps[l] * sweep.drive[0], steps[l] * sweep.drive[1]
    right_rows, right_scales = sweep.right_rows.reshape(-1), sweep.right_scales
    left_scales, V, slope = work[0], work[1], work[2]
    total[:] = 0.0
    for first in range(0, columns * pairs, len(left_rows)):
        count = min(len(left_rows), columns * pairs - first)
        for channel in range(len(K)):
            evaluate(
                sweep.maps[channel],
                sweep.tables[channel],
                left_rows,
                right_rows[first:],
                left_scales,
                right_scales[first:],
                K[0, first:],
                work[1 + channel, :count],
            )
        for column in range(0, count, pairs):
            gain, bias, m = steps[m] * row_gain, steps[m] * row_bias, m + 1
            values, cells, sums = V[column:], K[0, first + column :], total[0]
            for p in range(pairs):
                so_far = sums[p]
                sums[p], cells[p] = so_far + forcing(values[p], 0.0, 0.0, gain, bias), cells[p] + so_far
            if len(K) == 2:
                slopes, cells, sums = slope[column:], K[1, first + column :], total[1]
                for p in range(pairs):
                    so_far = sums[p]
                    sums[p], cells[p] = so_far + forcing(values[p], slopes[p], cells[p], gain, bias), cells[p] + so_far


@jit
def _describe_layer(sweep: SharedSweep, l: int) -> None:
    """Fill in each point's deviation at layer l, which is √K^{l,l}, and its row of each table."""
    pairs = sweep.left_rows.shape[1]
    for p in range(pairs):
        row = sweep.left_rows[l, p]
        sweep.scales[row] = sweep.right_scales[l * pairs + p] = math.sqrt(sweep.K[0, l * pairs + p])
        for channel in range(len(sweep.K)):
            tabulate(sweep.maps[channel], sweep.scales[row : row + 1], sweep.tables[channel][row : row + 1])


@jit
def shared_rows(sweep: SharedSweep, first_row: int, last_row: int) -> None:
    """Take K from `first_row` to `last_row`, in place."""
    K, stops, out, (layers, pairs) = sweep.K, sweep.stops, sweep.out, sweep.left_rows.shape
    cells = max(1, _CELLS // pairs) * pairs
    total, left_rows, work = np.empty((len(K), pairs)), np.empty(cells, np.intp), np.zeros((3, cells + _PADDING))
    for l in range(first_row, last_row):
        if sweep.of_points:
            _describe_layer(sweep, l)
        for p in range(pairs):
            row = sweep.left_rows[l, p]
            for cell in range(p, cells, pairs):
                left_rows[cell], work[0, cell] = row, sweep.scales[row]
        columns = l + 1 if sweep.is_symmetric else layers - 1
        _shared_row(sweep, l, columns, left_rows, work, total)
        for channel in range(len(K)):
            last_column = K[channel, columns * pairs :]
            above = K[channel, l * pairs :] if sweep.is_symmetric else last_column  # K^{l,l+1} = K^{l+1,l}
            for p in range(pairs):
                last_column[p] = total[channel, p] + above[p]
            for stop in range(len(stops)):
                if stops[stop, 0] == l + 1:
                    for p in range(pairs):
                        out[channel, stop, p] = K[channel, stops[stop, 1] * pairs + p]
        for p in range(pairs if sweep.parting else 0):
            K[0, l * pairs + p] *= 1 - sweep.parting  # K^{l+1,l}, which the later rows of its column add to


@jit
def unshared_layers(sweep: UnsharedSweep, steps: Array) -> int:
    """Take K^l to α K^l + β² F^l in place, for each step or until a variance is out of range, and count the steps."""
    maps, tables, K, points, pairs = sweep.maps, sweep.tables, sweep.K, sweep.points, len(sweep.i)
    scales, work = np.empty(points), np.zeros((4, _CELLS + _PADDING))
    s, t, V, slope = work[0], work[1], work[2], work[3]
    skip, trail = sweep.skip, sweep.trail
    for layer in range(len(steps)):
        for point in range(points):
            scales[point] = math.sqrt(K[0, point])
            if not scales[point] < math.inf:
                return layer
        for channel in range(len(K)):
            tabulate(maps[channel], scales, tables[channel])
        first = 0
        while first < pairs:
            (gain, bias), end = (sweep.point_drive, points) if first < points else (sweep.pair_drive, pairs)
            count, square = min(_CELLS, end - first), steps[layer] * steps[layer]
            gain, bias = square * gain, square * bias
            i, j, covariance = sweep.i[first:], sweep.j[first:], K[0, first:]
            for p in range(count):
                s[p], t[p] = scales[np.uintp(i[p])], scales[np.uintp(j[p])]
            if not skip:
                gaps = trail[GAPS, first:]
                for p in range(count):
                    gaps[p] += gap_between(s[p], t[p], covariance[p])
            for channel in range(len(K)):
                evaluate(maps[channel], tables[channel], i, j, s, t, covariance, work[2 + channel, :count])
            for channel in range(len(K)):
                cells, errors = K[channel, first:], sweep.rounded_off[channel, first:]
                for p in range(count):
                    step = forcing(V[p], slope[p] if channel else 0.0, cells[p], gain, bias) - errors[p]
                    kept = skip * cells[p]
                    after = kept + step
                    errors[p], cells[p] = (after - kept) - step, after
            first += count
        for point in range(0 if skip else points):
            trail[LEAST, point] = min(trail[LEAST, point], K[0, point])
            trail[MOST, point] = max(trail[MOST, point], K[0, point])
    return len(steps)
