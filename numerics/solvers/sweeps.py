"""The finite-depth recursions, compiled, with pairs in the innermost loop.

Channel 0 is the hidden covariance K, driven by F = σw² V + σb². Channel 1, if there is one, is the hidden tangent
kernel Θ, driven by F + σw² V' Θ. `gain` and `bias` are β² σw² and β² σb². A readout is a pair of layers (l, k).
"""

import math

import numpy as np

from widelimit.numerics.compiler import inline, jit
from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.maps.evaluate import CompiledMap, correlation, evaluate, reciprocal, tabulate

Maps = tuple[CompiledMap, CompiledMap]  # V and V'
Tables = tuple[Array, Array]
_CELLS = 512  # evaluated at once: they stay in the first-level cache


@inline
def forcing(V: float, slope: float, tangent: float, gain: float, bias: float) -> float:
    """F + σw² V' Θ, which is F where Θ = 0."""
    return gain * (V + slope * tangent) + bias


@jit
def _shared_row(
    maps: Maps, tables: Tables, gain: float, bias: float, K: Array, columns: int,
    i: Indices, s: Array, j: Indices, t: Array, inverse_t: Array, total: Array,
) -> None:  # fmt: skip
    """Turn K^{l,k} into K^{l+1,k} = K^{l,k} + β² Σ_{m<k} F^{l,m} for k < `columns`; `total` gets the whole sum.

    K is (channels, layers × pairs). i and s, one for each pair, give layer l; j and t give every layer.
    """
    pairs = len(s)
    group = max(1, min(_CELLS // pairs, columns))
    work, rows = np.zeros((5, group * pairs)), np.empty(group * pairs, np.intp)
    scales, inverse, rho, V, slope = work[0], work[1], work[2], work[3], work[4]
    for p in range(pairs):
        for cell in range(p, group * pairs, pairs):
            rows[cell], scales[cell], inverse[cell] = i[p], s[p], reciprocal(s[p])
    total[:] = 0.0
    for first in range(0, columns * pairs, group * pairs):
        count = min(group * pairs, columns * pairs - first)
        part = slice(first, first + count)
        covariance, other = K[0, part], inverse_t[part]
        for cell in range(count):
            rho[cell] = correlation(covariance[cell] * inverse[cell] * other[cell])
        evaluate(maps[0], tables[0], rows, j[part], scales, t[part], rho, V[:count])
        if len(K) == 2:
            evaluate(maps[1], tables[1], rows, j[part], scales, t[part], rho, slope[:count])
        for start in range(0, count, pairs):
            values, cells, sums = V[start:], K[0, first + start :], total[0]
            for p in range(pairs):
                cells[p] += sums[p]
                sums[p] += forcing(values[p], 0.0, 0.0, gain, bias)
            if len(K) == 2:
                slopes, cells, sums = slope[start:], K[1, first + start :], total[1]
                for p in range(pairs):
                    step = forcing(values[p], slopes[p], cells[p], gain, bias)
                    cells[p] += sums[p]
                    sums[p] += step


@jit
def shared_rows(
    maps: Maps, tables: Tables, gain: float, bias: float, own: bool, K: Array, start: int, stop: int,
    i: Indices, j: Indices, scales: Array, t: Array, inverse_t: Array, readouts: Indices, out: Array,
) -> None:  # fmt: skip
    """Take K from row `start` to row `stop`, in place, and copy the readouts passed into `out`.

    `scales` has the deviation of each row of the tables, which (layers, pairs) arrays i and j pick; t = scales[j].
    With `own`, each pair is a point with itself. Its table of K is symmetric, so only k ≤ l is computed, and the
    diagonal fills in `scales`, t and the tables as it goes.
    """
    pairs, flat = i.shape[1], j.reshape(-1)
    total, s = np.empty((len(K), pairs)), np.empty(pairs)
    for l in range(start, stop):
        columns = l + 1 if own else len(i) - 1
        for p in range(pairs):
            if own:
                row = i[l, p]
                scales[row] = t[l * pairs + p] = math.sqrt(K[0, l * pairs + p])
                inverse_t[l * pairs + p] = reciprocal(scales[row])
                for channel in range(len(K)):
                    tabulate(maps[channel], scales[row : row + 1], tables[channel][row : row + 1])
            s[p] = scales[i[l, p]]
        _shared_row(maps, tables, gain, bias, K, columns, i[l], s, flat, t, inverse_t, total)
        for channel in range(len(K)):
            last = K[channel, columns * pairs :]
            for p in range(pairs):
                last[p] = total[channel, p] + (K[channel, l * pairs + p] if own else last[p])
            for r in range(len(readouts)):
                if readouts[r, 0] == l + 1:
                    for p in range(pairs):
                        out[channel, r, p] = K[channel, readouts[r, 1] * pairs + p]


@jit
def unshared_layers(
    maps: Maps, tables: Tables, gain: float, bias: float, K: Array, lost: Array, layers: int,
    points: int, i: Indices, j: Indices,
) -> int:  # fmt: skip
    """Take K^l to K^{l+1} = K^l + β² F^l in place, so many times, or until a variance is not finite; count the steps.

    K is (channels, pairs), and its first pairs are each of the points with itself. `lost` is Kahan's compensation.
    """
    scales, work = np.empty(points), np.zeros((5, _CELLS))
    s, t, rho, V, slope = work[0], work[1], work[2], work[3], work[4]
    for layer in range(layers):
        for point in range(points):
            scales[point] = math.sqrt(K[0, point])
            if not scales[point] < math.inf:
                return layer
        for channel in range(len(K)):
            tabulate(maps[channel], scales, tables[channel])
        for first in range(0, len(i), _CELLS):
            count = min(_CELLS, len(i) - first)
            rows, columns, covariance = i[first:], j[first:], K[0, first:]
            for p in range(count):
                s[p], t[p] = scales[np.uintp(rows[p])], scales[np.uintp(columns[p])]
            for p in range(count):
                rho[p] = correlation(covariance[p] * reciprocal(s[p] * t[p]))
            for channel in range(len(K)):
                evaluate(maps[channel], tables[channel], rows, columns, s, t, rho, (slope if channel else V)[:count])
                cells, errors = K[channel, first:], lost[channel, first:]
                for p in range(count):
                    step = forcing(V[p], slope[p] if channel else 0.0, cells[p], gain, bias) - errors[p]
                    after = cells[p] + step
                    errors[p], cells[p] = (after - cells[p]) - step, after
    return layers
