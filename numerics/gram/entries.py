"""The compiled passes over a block of a Gram matrix.

Correlations are sorted into slots: on each side of 0, four to every halving of 1 - |ρ|, where kernels are least smooth.
"""

import math

import numpy as np

from widelimit.numerics.compiler import inline, jit
from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.lanes import LANES, fold, load, muladd, zeros
from widelimit.numerics.vecmath import bits, clip

SIDE = 160  # slots on each side: the last takes all of 1 - |ρ| < 2⁻⁴⁰ or so
_ONE = 0x3FF << 52


def slot_edge(slot: int) -> float:
    """The ρ at which a slot starts. The last slot of each side ends at ±1."""
    side, k = divmod(slot, SIDE)
    return (1 - 2 * side) * (1 - (1 - k % 4 / 8) * 0.5 ** (k // 4))


@inline
def slot_of(rho: float) -> int:
    return int(clip((_ONE - 1 - bits(1 - abs(rho))) >> 50, 0, SIDE - 1)) + (SIDE if rho < 0 else 0)


@jit
def squared_norms(X: Array) -> Array:
    """Summed in one fixed order, so that equal rows have equal norms."""
    out = np.empty(len(X))
    for i in range(len(X)):
        total, whole = zeros(), X.shape[1] // LANES * LANES
        for k in range(i * X.shape[1], i * X.shape[1] + whole, LANES):
            total = muladd(load(X, k), load(X, k), total)
        out[i] = fold(total, 1.0)
        for k in range(whole, X.shape[1]):
            out[i] += X[i, k] ** 2
    return out


@jit
def correlate(products: Array, X: Array, Y: Array, weight: float, bias: float, p: Array, q: Array) -> None:
    """Turn X Yᵀ into the correlations of Σ⁰ = weight · X Yᵀ + bias, in place; p and q are 1/√Σ⁰ on the diagonal.

    Near ±1 the product has lost the angle to rounding, so it is taken again from the difference of the rows.
    """
    for i in range(len(p)):
        row, near = products[i], 0
        for j in range(len(q)):
            row[j] = (weight * row[j] + bias) * p[i] * q[j]
            near += abs(row[j]) > 1 - 1e-8
        for j in range(len(q) if near else 0):
            if abs(row[j]) > 1 - 1e-8:
                sign, distance = math.copysign(1.0, row[j]), 0.0
                for k in range(X.shape[1]):
                    distance += (X[i, k] * p[i] - sign * Y[j, k] * q[j]) ** 2
                row[j] = sign * (1 - (weight * distance + bias * (p[i] - sign * q[j]) ** 2) / 2)


@jit
def count_slots(rho: Array, first: Indices, second: Indices, counts: Array) -> None:
    """Add 1 to counts[band, band, slot] for each entry, the lower band first."""
    for i in range(len(first)):
        for j in range(len(second)):
            counts[min(first[i], second[j]), max(first[i], second[j]), slot_of(rho[i, j])] += 1


@jit
def interpolate(
    rho: Array, upper: bool, patch_at: Indices, layout: Indices, frames: Array, coefficients: Array,
    row_bands: Indices, row_bases: Array, row_factors: Array,
    column_bands: Indices, column_bases: Array, column_factors: Array, out: Array,
) -> int:  # fmt: skip
    """Evaluate the patches on a block, or on its upper triangle. Count the entries left as NaN for want of one.

    Patch p has Chebyshev coefficients in each variance and sixteen monomial ones in (ρ - frames[p,0]) · frames[p,1];
    layout[p] is where they start, and how many there are in each variance. A row sums over its own variance once.
    """
    missing, most = 0, row_bases.shape[1]
    summed, summed_for = np.empty((len(layout), most * LANES)), np.full(len(layout), -1)
    slots = np.empty(rho.shape[1], np.intp)
    for i in range(len(rho)):
        line, target, patches = rho[i], out[i], patch_at[row_bands[i]]
        for j in range(len(line)):
            slots[j] = slot_of(line[j])
        for j in range(i if upper else 0, len(line)):
            p = patches[np.uintp(column_bands[j]), np.uintp(slots[j])]
            if p < 0 or line[j] == 1:  # duplicates are left to copy the diagonal
                target[j], missing = math.nan, missing + 1
                continue
            terms = layout[p, 2]
            if summed_for[p] != i:
                summed_for[p], size = i, terms * LANES
                row = summed[p]
                row[:size] = 0.0
                for a in range(layout[p, 1]):
                    basis, source = row_bases[i, a] * row_factors[i], coefficients[layout[p, 0] + a * size :]
                    for k in range(size):
                        row[k] += basis * source[k]
            total = load(summed, p * most * LANES)
            for b in range(1, terms):
                total = muladd(load(summed, (p * most + b) * LANES), column_bases[j, b], total)
            target[j] = fold(total, (line[j] - frames[p, 0]) * frames[p, 1]) * column_factors[j]
    return missing


@jit
def transpose_into(block: Array, out: Array, lower_only: bool) -> None:
    """out = blockᵀ, or just its part below the diagonal, in strips that fit the cache."""
    for start in range(0, len(block), 64):
        for j in range(block.shape[1]):
            for i in range(start, min(start + 64, j if lower_only else len(block))):
                out[j, i] = block[i, j]
