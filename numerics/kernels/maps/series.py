"""V by Mehler's series Σ aₙ bₙ ρⁿ, where aₙ and bₙ are the Hermite coefficients of φ(sz) and φ(tz).

What the series needs of one standard deviation is computed once, into a row of a table. A row holds the coefficients,
then the relative norm that is left after each block of them, then `REACH` and `DOUBT`. It is NaN if the deviation is
beyond the mesh, or if V would be in more doubt than the tolerance allows.
"""

import math
from typing import NamedTuple

import numpy as np

from widelimit.numerics.inputs import Array
from widelimit.numerics.jit.compiler import apply, inline, jit
from widelimit.numerics.jit.lanes import LANES, fold, load, muladd, zeros
from widelimit.numerics.jit.vecmath import DENSITY
from widelimit.numerics.kernels.maps.mesh import FAR, LOG_LARGEST, NEAR, NOISE, RELATIVE_NOISE, UNSEEN
from widelimit.numerics.kernels.maps.rules import fill_rule, marks_within, most_nodes, sort_marks

_TERMS = 512
_BLOCKS = _TERMS // LANES
_TAILS = _TERMS
REACH = _TAILS + _BLOCKS  # the radius of a disc in the plane that holds all but 1e-16 of E φ(sz)²
DOUBT = REACH + 1  # the relative error of V from float64's rounding of φ, and from what the mesh does not resolve
ROW = REACH + LANES

FIRST_END = 12.5  # how far out in z the rule first goes, which is enough unless φ grows fast
_LAST_Z = 38.0  # the Gaussian density underflows here
_LEAST_RADIUS = 8.0
_NEGLIGIBLE = 1e-18  # as a share of E φ²
_LEAST_ENERGY = 1e-290  # a smaller E φ² is as good as 0
_PARSEVAL_ROUNDING = 1e-14
_ROOTS = np.sqrt(np.arange(_TERMS + 1.0))
_WIDTH = 14 / _ROOTS[_TERMS]  # of a panel, in which the last Hermite function turns through 14 radians


class _Samples(NamedTuple):
    """A rule for the standard normal law on z > 0, and φ at plus (`right`) and minus (`left`) a scale times z."""

    z: Array
    weights: Array
    right: Array
    left: Array


@jit
def describe(
    phi: int, panels: Array, survey: Array, accuracy: float, most_doubt: float, scale: float, row: Array
) -> None:
    """Fill `row` for φ(scale · z). The half-line suffices, as hₙ meets only φ's even part or only its odd part.

    The rule is extended until it ends well past the last node that matters, and past all that the survey leaves open.
    """
    row[:] = math.nan
    end = FIRST_END
    while True:
        if not scale * end < min(-panels[0, 0], panels[0, -1]):
            return
        samples = _sample(phi, panels, scale, end)
        energy, reach = _energy(samples)
        needed = min(math.sqrt(reach**2 + 72) if energy != 0 or scale == 0 else _LAST_Z, _LAST_Z)
        needed = max(needed, _reach_by_bounds(survey, scale, energy))
        if not (energy < math.inf and needed <= _LAST_Z):
            return
        if needed <= end:
            break
        end = needed + 0.5
    if energy > _LEAST_ENERGY and reach >= _LAST_Z - 1:
        return
    doubt = _doubt(survey, scale, samples, energy)
    if doubt <= most_doubt:
        row[:] = 0.0
        row[REACH] = min(_disc_radius(samples, energy), end)
        _expand(samples, energy, reach, accuracy, row)
    row[DOUBT] = doubt


@jit
def _sample(phi: int, panels: Array, scale: float, end: float) -> _Samples:
    """Samples on [0, end], by a rule that respects the marks on both sides of 0."""
    marks, sizes = marks_within(panels, scale, end)
    for k in range(len(marks)):
        marks[k] = abs(marks[k])
    folded = np.empty((2, len(marks)))
    sort_marks(sizes, marks, folded)
    work = np.empty((5, most_nodes(end, _WIDTH, len(marks))))
    count = fill_rule(0.0, end, _WIDTH, folded[0], folded[1], work[0], work[1])
    z, weights = work[0, :count], work[1, :count]
    right, left, argument = work[2, :count], work[3, :count], work[4, :count]
    for signed_scale, values in (scale, right), (-scale, left):
        for k in range(count):
            argument[k] = signed_scale * z[k]
        apply(phi, argument, values)
    return _Samples(z, weights, right, left)


@jit
def _energy(samples: _Samples) -> tuple[float, float]:
    """E φ², and the last node that adds to it."""
    z, weights, right, left = samples
    energy, reach = 0.0, 0.0
    for k in range(len(z)):
        energy += weights[k] * (right[k] ** 2 + left[k] ** 2)
    for k in range(len(z)):
        reach = z[k] if weights[k] * (right[k] ** 2 + left[k] ** 2) > _NEGLIGIBLE * energy else reach
    return energy, reach


@jit
def _disc_radius(samples: _Samples, energy: float) -> float:
    """How far a double integral must go. A node's share of E φ² is spread along a second normal w, at right angles.

    So a node needs room for every w at which share · e^(-w²/2) still counts. If φ ends abruptly, that is far past it.
    """
    z, weights, right, left = samples
    radius_squared = _LEAST_RADIUS**2
    for k in range(len(z)):
        part = weights[k] * (right[k] ** 2 + left[k] ** 2)
        if part > _NEGLIGIBLE * energy:
            radius_squared = max(radius_squared, z[k] ** 2 + 2 * math.log(part / energy / _NEGLIGIBLE))
    return math.sqrt(radius_squared)


@jit
def _reach_by_bounds(survey: Array, scale: float, energy: float) -> float:
    """The |z| past which the survey's bounds on |φ| prove that the rest of E φ² is negligible."""
    log_allowed, reach = math.log(_NEGLIGIBLE * max(energy, _LEAST_ENERGY)), 0.0
    for cell in range(len(survey) if scale > 0 else 0):
        needed_squared = 2 * (2 * survey[cell, LOG_LARGEST] - log_allowed)  # where φ² e^(-z²/2) is small enough
        if not needed_squared * scale**2 <= survey[cell, NEAR] ** 2:
            reach = max(reach, min(math.sqrt(max(needed_squared, 0.0)), survey[cell, FAR] / scale))
    return reach


@jit
def _doubt(survey: Array, scale: float, samples: _Samples, energy: float) -> float:
    """Rounding counts in mean square, as in Cauchy and Schwarz's inequality, and what is unseen by its probability."""
    if scale == 0:
        return 0.0
    z, weights, right, left = samples
    energy = max(energy, _LEAST_ENERGY)
    noise_squared, unseen, values, node = 0.0, 0.0, left, 0
    for cell in range(len(survey)):
        near, far = survey[cell, NEAR] / scale, survey[cell, FAR] / scale
        if cell > 0 and near == 0:  # the positive half-axis starts here
            values, node = right, 0
        while node < len(z) and z[node] < far:
            noise = min(survey[cell, NOISE], survey[cell, RELATIVE_NOISE] * abs(values[node]))
            noise_squared, node = noise_squared + weights[node] * noise**2, node + 1
        if survey[cell, UNSEEN] > 0 and near < _LAST_Z:
            probability = min(DENSITY * (far - near), 0.5) * math.exp(-near * near / 2)
            partner = math.sqrt(energy) + math.exp(survey[cell, LOG_LARGEST])  # the other factor: usual, or alike
            unseen += probability * survey[cell, UNSEEN] * partner
    return math.sqrt(noise_squared / energy) + unseen / energy


@jit
def _expand(samples: _Samples, energy: float, reach: float, accuracy: float, row: Array) -> None:
    """Fill in blocks of coefficients until they are negligible, and then the norm that is left after each block.

    Parseval's identity gives the norm not yet found. Once that is down to rounding, the last block stands for it,
    provided that its Hermite functions stretch as far as φ matters: hₙ lives on |z| < 2√n.
    """
    z, weights, right, left = samples
    even, odd = np.empty(len(z)), np.empty(len(z))
    current, previous = np.ones(len(z)), np.zeros(len(z))  # the state of the recurrence in `_project`
    for k in range(len(z)):
        even[k], odd[k] = weights[k] * (right[k] + left[k]), weights[k] * (right[k] - left[k])
    blocks, missing, last = 0, energy, energy
    while blocks < _BLOCKS and (
        missing > _PARSEVAL_ROUNDING * energy or last > accuracy**2 * energy or 4 * LANES * blocks < reach**2
    ):
        _project(LANES * blocks, z, current, previous, even, odd, row)
        last = _block_energy(row, blocks)
        blocks, missing = blocks + 1, missing - last
    tail = missing if missing > _PARSEVAL_ROUNDING * energy else min(last * blocks, _PARSEVAL_ROUNDING * energy)
    for block in range(_BLOCKS - 1, -1, -1):
        row[_TAILS + block] = math.sqrt(tail / energy) if energy > 0 else 0.0
        tail += _block_energy(row, block)


@inline
def _block_energy(row: Array, block: int) -> float:
    total = 0.0
    for n in range(LANES * block, LANES * (block + 1)):
        total += row[n] ** 2
    return total


@jit(fastmath={"reassoc", "contract"})
def _project(first: int, z: Array, current: Array, previous: Array, even: Array, odd: Array, row: Array) -> None:
    """Sum hₙ against `even` or `odd` for a block of n. The recurrence takes four steps a pass, then normalises.

    It is Heₙ₊₁ = z Heₙ - n Heₙ₋₁. At the start of a pass, `current` and `previous` are Heₙ and Heₙ₋₁, both over √n!.
    """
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


@inline
def mehler(table: Array, i: int, j: int, rho: float, accuracy: float) -> float:
    """The series for rows i and j, cut where Cauchy and Schwarz bound the rest; NaN if they never do.

    A network can magnify an error by as much as it widens the gap 1 - |ρ|, so a narrow gap gets more terms.
    """
    allowed = max(accuracy * min(1.0, 30 * (1 - abs(rho))), 5e-16)
    step = bound = rho**LANES
    blocks = 1
    while bound * table[i, _TAILS + blocks - 1] * table[j, _TAILS + blocks - 1] > allowed:
        if blocks == _BLOCKS:
            return math.nan
        blocks, bound = blocks + 1, bound * step
    total = zeros()
    for start in range(LANES * (blocks - 1), -1, -LANES):
        total = muladd(total, step, muladd(load(table, i * ROW + start), load(table, j * ROW + start), zeros()))
    return float(fold(total, rho))
