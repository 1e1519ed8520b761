"""The compiled passes over a block of a Gram matrix.

Correlations are sorted into bins, which narrow towards ρ = ±1, where kernels are least smooth. An octave is a halving
of 1 - |ρ|, and has four bins. The bins of ρ ≥ 0 come first, from 0 outwards, and then those of ρ < 0.

An index is cast to `np.uintp` where that spares Numba its test for a negative index.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.jit.compiler import inline, jit
from widelimit.numerics.jit.lanes import LANES, fold, load, muladd, store, zeros
from widelimit.numerics.jit.vecmath import bits, clip
from widelimit.numerics.kernels.bands import Bands

BINS_PER_OCTAVE = 4
BINS_PER_SIGN = 40 * BINS_PER_OCTAVE  # the last takes all of 1 - |ρ| < 2⁻⁴⁰ or so
_BITS_OF_ONE = 0x3FF << 52  # the float 1.0, read as an integer
_NEARLY_ONE = 1 - 1e-8
_PARALLEL_GAP = 1e-28  # of 1 - |ρ|, which is as much as rounding can put between rows that are parallel
_STRIP = 128  # rows


def bin_start(index: int) -> float:
    """The ρ at which a bin starts, which is its end nearer to 0. The last bin of each sign ends at ±1."""
    is_negative, rank = divmod(index, BINS_PER_SIGN)
    octave, quarter = divmod(rank, BINS_PER_OCTAVE)
    gap = (1 - quarter / 8) * 0.5**octave  # 1 - |ρ|
    return (-1 if is_negative else 1) * (1 - gap)


@inline
def bin_of(rho: float) -> int:
    """Without its last 50 bits, a float is its exponent and two more bits. So it counts quarters of octaves."""
    rank = (_BITS_OF_ONE - 1 - bits(1 - abs(rho))) >> 50
    return int(clip(rank, 0, BINS_PER_SIGN - 1)) + (BINS_PER_SIGN if rho < 0 else 0)


@jit
def squared_norms(X: Array) -> Array:
    """Summed in one fixed order, so that equal rows have equal norms."""
    count, width = X.shape
    in_lanes = width // LANES * LANES  # these columns are taken sixteen at a time, and the rest singly
    out = np.empty(count)
    for i in range(count):
        total = zeros()
        for start in range(i * width, i * width + in_lanes, LANES):
            total = muladd(load(X, start), load(X, start), total)
        out[i] = fold(total, 1.0)
        for k in range(in_lanes, width):
            out[i] += X[i, k] ** 2
    return out


@jit
def correlate(products: Array, X: Array, Y: Array, weight: float, bias: float, p: Array, q: Array) -> None:
    """Turn X Yᵀ into the correlations ρᵢⱼ = Σ⁰ᵢⱼ pᵢ qⱼ of Σ⁰ = weight · X Yᵀ + bias, in place.

    p and q are 1/√Σ⁰(x,x) for the rows of X and of Y. Near ±1 the product has lost the angle to rounding, so it is
    taken again from the normalised rows, as 1 - |ρ| = (weight ‖p x ∓ q y‖² + bias (p ∓ q)²)/2.
    """
    for i in range(len(p)):
        row, near_one = products[i], 0
        for j in range(len(q)):
            row[j] = (weight * row[j] + bias) * p[i] * q[j]
            near_one += abs(row[j]) > _NEARLY_ONE
        if not near_one:
            continue
        for j in range(len(q)):
            if abs(row[j]) > _NEARLY_ONE:
                sign, squared_distance, rows_differ = math.copysign(1.0, row[j]), 0.0, False
                for k in range(X.shape[1]):
                    squared_distance += (X[i, k] * p[i] - sign * Y[j, k] * q[j]) ** 2
                    rows_differ |= X[i, k] != sign * Y[j, k]
                gap = (weight * squared_distance + bias * (p[i] - sign * q[j]) ** 2) / 2
                if gap > _PARALLEL_GAP or (rows_differ and weight > 0 and p[i] == q[j]):
                    gap = max(gap, 2.0**-53)  # at ρ = ±1 they would pass for parallel rows, or for duplicates
                row[j] = sign * (1 - gap)


class Placement(NamedTuple):
    """Where the rows of a block, or its columns, lie among the bands."""

    variances: Array
    bands: Indices
    bases: Array  # Chebyshev polynomials at each variance's coordinate in its band
    factors: Array  # by which entries are scaled

    @classmethod
    def of(cls, bands: Bands, variances: Array, factors: Array, terms: int) -> "Placement":
        """With this many Chebyshev polynomials at each variance."""
        located, coordinates = bands.locate(variances)
        return cls(variances, located, np.ascontiguousarray(chebyshev.chebvander(coordinates, terms - 1)), factors)


class PatchTable(NamedTuple):
    """Polynomial patches, in flat arrays. Patch p is Σ c[a, b, k] Tₐ(u) T_b(v) wᵏ, with sixteen values of k.

    u and v are the coordinates of the row's and the column's variance in their bands, and w is that of the angle
    √(1 - |ρ|) in the patch.
    """

    patch_at: Indices  # [row's band, column's band, bin], or -1 where there is no patch
    layout: Indices  # [p] is where its c starts in `coefficients`, and its numbers of values of a and of b
    frames: Array  # [p] is (centre, stretch), for w = (angle - centre) · stretch
    coefficients: Array


@jit
def count_bins(rho: Array, first: Placement, rows: Indices, second: Placement, columns: Indices, counts: Array) -> None:
    """Add 1 to counts[band, band, bin], the lower band first, for these rows and columns, duplicates aside."""
    for i in range(len(rows)):
        for j in range(len(columns)):
            a, b = first.bands[rows[i]], second.bands[columns[j]]
            is_duplicate = rho[i, j] == 1 and first.variances[rows[i]] == second.variances[columns[j]]
            counts[min(a, b), max(a, b), bin_of(rho[i, j])] += 0 if is_duplicate else 1


@jit
def interpolate(
    rho: Array, rows: Placement, columns: Placement, table: PatchTable, missed: Indices, upper: bool
) -> int:
    """Replace each ρ of a block, or of its `upper` triangle, by the value of its patch.

    Entries with no patch are left as they are, and so are duplicates, which will copy the diagonal. Their flat indices
    are written to `missed`, and their number is returned.
    """
    patch_at, layout, frames, coefficients = table
    row_variances, row_bands, row_bases, row_factors = rows
    column_variances, column_bands, column_bases, column_factors = columns
    most_terms = row_bases.shape[1]
    row_sums = np.empty(len(layout) * most_terms * LANES)  # [p, b, k] is Σₐ c[a, b, k] Tₐ(u), times the row's factor
    summed_for_row = np.full(len(layout), -1)
    patches, angles = np.empty(rho.shape[1], np.intp), np.empty(rho.shape[1])
    missed_count = 0
    for i in range(len(rho)):
        line, variance = rho[i], row_variances[i]

        # Find each entry's place in the table and its angle, in a loop of its own that can be vectorised.
        patch_at_place = patch_at[row_bands[i]].reshape(-1)
        for j in range(len(line)):
            patches[j] = column_bands[j] * 2 * BINS_PER_SIGN + bin_of(line[j])
            angles[j] = math.sqrt(1 - abs(line[j]))

        # Look up each patch. The whole row shares u, so the sum over a is taken once for each patch that it meets.
        for j in range(len(line)):
            is_duplicate = line[j] == 1 and column_variances[j] == variance
            patches[j] = p = -1 if is_duplicate else patch_at_place[np.uintp(patches[j])]
            if p >= 0 and summed_for_row[np.uintp(p)] != i:
                summed_for_row[p] = i
                start, row_terms, column_terms = layout[p, 0], layout[p, 1], layout[p, 2]
                for b in range(column_terms):
                    total = zeros()
                    for a in range(row_terms):
                        source = load(coefficients, start + (a * column_terms + b) * LANES)
                        total = muladd(source, row_bases[i, a] * row_factors[i], total)
                    store(row_sums, (p * most_terms + b) * LANES, total)

        # Sum over b for all sixteen k at once, and then evaluate the polynomial in w.
        for j in range(np.uintp(i if upper else 0), np.uintp(len(line))):
            if patches[j] < 0:
                missed[missed_count] = i * len(line) + np.intp(j)
                missed_count += 1
                continue
            patch, start = np.uintp(patches[j]), patches[j] * most_terms * LANES
            total = load(row_sums, start)  # T₀ = 1
            for b in range(1, layout[patch, 2]):
                total = muladd(load(row_sums, start + b * LANES), column_bases[j, np.uintp(b)], total)
            w = (angles[j] - frames[patch, 0]) * frames[patch, 1]
            line[j] = fold(total, w) * column_factors[j]
    return missed_count


@jit
def transpose_into(block: Array, out: Array, lower_only: bool) -> None:
    """out = blockᵀ, or just its part below the diagonal, in strips that fit the cache."""
    for start in range(0, len(block), _STRIP):
        for j in range(block.shape[1]):
            stop = min(start + _STRIP, j if lower_only else len(block))
            for i in range(np.uintp(start), np.uintp(stop)):
                out[j, i] = block[i, j]
