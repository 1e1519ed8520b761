"""Products of a few vectors with many long rows.

These are bound by memory traffic. BLAS copies its operands before it multiplies, which pays only for many vectors;
for a few, the loops here read each row from memory once.
"""

import numpy as np

from widelimit.numerics.compiler import jit
from widelimit.numerics.inputs import Array

_MANY = 8  # vectors from which BLAS is faster
_TILE = 2048  # columns at a time, so that the vectors stay in cache while the rows stream past


@jit(fastmath=True)
def inner(x: Array, y: Array) -> float:
    """⟨x, y⟩."""
    total = 0.0
    for i in range(x.size):
        total += x[i] * y[i]
    return total


@jit(fastmath=True)
def add_multiple(factor: float, x: Array, y: Array) -> None:
    """y += factor · x."""
    for i in range(x.size):
        y[i] += factor * x[i]


@jit(fastmath=True)
def _four_inners(x: Array, p: Array, q: Array, r: Array, s: Array, out: Array) -> None:
    a = b = c = d = 0.0
    for i in range(x.size):
        a += x[i] * p[i]
        b += x[i] * q[i]
        c += x[i] * r[i]
        d += x[i] * s[i]
    out[0] += a
    out[1] += b
    out[2] += c
    out[3] += d


@jit(fastmath=True)
def _add_four(y: Array, p: Array, q: Array, r: Array, s: Array, factors: Array) -> None:
    a, b, c, d = factors[0], factors[1], factors[2], factors[3]
    for i in range(y.size):
        y[i] += a * p[i] + b * q[i] + c * r[i] + d * s[i]


@jit
def coordinates(vectors: Array, rows: Array) -> Array:
    """vectors @ rowsᵀ."""
    if len(vectors) >= _MANY:
        return np.dot(vectors, rows.T)  # type: ignore[no-any-return]
    out = np.zeros((len(vectors), len(rows)))
    fours = len(rows) // 4 * 4
    for a in range(0, rows.shape[1], _TILE):
        b = a + _TILE
        for j in range(0, fours, 4):
            p, q, r, s = rows[j, a:b], rows[j + 1, a:b], rows[j + 2, a:b], rows[j + 3, a:b]
            for i in range(len(vectors)):
                _four_inners(vectors[i, a:b], p, q, r, s, out[i, j:])
        for j in range(fours, len(rows)):
            for i in range(len(vectors)):
                out[i, j] += inner(vectors[i, a:b], rows[j, a:b])
    return out


@jit
def add_combinations(factors: Array, rows: Array, vectors: Array) -> None:
    """vectors += factors @ rows."""
    if len(vectors) >= _MANY:
        add_multiple(1.0, np.dot(factors, rows).ravel(), vectors.ravel())
        return
    fours = len(rows) // 4 * 4
    for a in range(0, rows.shape[1], _TILE):
        b = a + _TILE
        for j in range(0, fours, 4):
            p, q, r, s = rows[j, a:b], rows[j + 1, a:b], rows[j + 2, a:b], rows[j + 3, a:b]
            for i in range(len(vectors)):
                _add_four(vectors[i, a:b], p, q, r, s, factors[i, j:])
        for j in range(fours, len(rows)):
            for i in range(len(vectors)):
                add_multiple(factors[i, j], rows[j, a:b], vectors[i, a:b])
