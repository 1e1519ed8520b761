"""Pairs of inputs, and the kernel values that one scheme gives them."""

from dataclasses import dataclass

import numpy as np

from widelimit.numerics.inputs import Array, Indices, Mask
from widelimit.numerics.kernels.solvers.problem import Problem
from widelimit.numerics.kernels.solvers.scheme import Equation, Scheme, involved, points_that_fit, tiles

TINY = float(np.finfo(float).tiny)
NEARLY_ONE = 1 - 2.0**-53  # the correlation of two rows that differ by less than float64 can show


@dataclass(frozen=True)
class Pairs:
    """Pair k is made of the points i[k] and j[k], which have these variances in Σ⁰, and the correlation rho[k]."""

    variances: Array
    i: Indices
    j: Indices
    rho: Array

    def __len__(self) -> int:
        return len(self.rho)

    def __getitem__(self, chosen: Indices) -> "Pairs":
        """These pairs, with only the points that they need."""
        points, i, j = involved(self.i[chosen], self.j[chosen])
        return Pairs(self.variances[points], i, j, self.rho[chosen])

    @property
    def is_at_origin(self) -> Mask:
        """Which pairs have h⁰ = 0 at both points. They are duplicates, whatever ρ says, and a bias moves them on."""
        return np.asarray((self.i == self.j) & (self.variances[self.i] == 0))

    def twins(self, problem: Problem, least: float = NEARLY_ONE) -> Mask:
        """Which pairs are duplicates, or antipodes under an odd φ. Their entries are ±k(x,x)."""
        has_antipodes = problem.is_odd and not problem.model.input_bias  # with b⁰, a ρ of -1 has been rounded to that
        is_parallel = (np.abs(self.rho) if has_antipodes else self.rho) >= least
        return np.asarray(((self.i == self.j) & is_parallel) | self.is_at_origin)


@dataclass(frozen=True)
class Stops:
    """Every pair of layers or times (s, t) that must be read. K(s,t) is measured against K(s,s) and K(t,t)."""

    every: Array  # in order, so that the last is the latest
    asked: Indices  # where each (s, t) is among them,
    at_s: Indices  # and each (s, s),
    at_t: Indices  # and each (t, t)

    @classmethod
    def of(cls, asked: Array) -> "Stops":
        s, t = asked.T
        every, places = np.unique(np.block([[s, s, t], [t, s, t]]).T, axis=0, return_inverse=True)
        return cls(every, *places.reshape(3, -1))


@dataclass(frozen=True)
class Reading:
    """One scheme's answer. The last axis of every array runs over the pairs."""

    kernels: Array  # k(x,y), k(x,x) and k(y,y), at each stop that was asked for
    scales: Array  # the size that the error of each is measured against
    moments: Array  # further integrals of the solution, relative to its size, on which two grids must agree
    doubt: Array  # a relative error that the scheme saw by itself
    growth: Array  # the factor by which the hidden variances grew

    def __getitem__(self, chosen: Indices) -> "Reading":
        return Reading(*(part[..., chosen] for part in vars(self).values()))

    def distance(self, other: "Reading", *, with_points: bool = True) -> Array:
        """For each pair, the largest relative difference between the two readings. It is infinite if either failed.

        Without the points, k(x,x) and k(y,y) count only if they failed.
        """
        weights = np.array([1, with_points, with_points])[:, None, None]
        with np.errstate(all="ignore"):
            in_kernels = (weights * np.abs(self.kernels - other.kernels) / (self.scales + TINY)).max(axis=(0, 1))
            in_moments = np.abs(self.moments - other.moments).max(axis=0, initial=0)
        return np.asarray(np.nan_to_num(np.maximum(in_kernels, in_moments), nan=np.inf))


def read(problem: Problem, stops: Stops, scheme: Scheme, pairs: Pairs, twins: Mask) -> Reading:
    """Run the scheme from Σ⁰ to every stop, and apply the output layer. The `twins` copy k(x,x)."""
    i, j, deviations = pairs.i[~twins], pairs.j[~twins], np.sqrt(pairs.variances)
    of_points, of_pairs = scheme.propagate(pairs.variances, i, j, pairs.rho[~twins] * deviations[i] * deviations[j])
    signs = np.where(pairs.is_at_origin, 1.0, np.sign(pairs.rho))

    def three_ways(points: Array, others: Array) -> Array:
        """The values for (x, y), (x, x) and (y, y), along a new first axis."""
        between = points[..., pairs.i] * signs
        between[..., ~twins] = others
        return np.array([between, points[..., pairs.i], points[..., pairs.j]])

    count = len(stops.every)  # the rows after these are the scheme's checks
    hidden_variances = of_points[0, :count]
    with np.errstate(all="ignore"):
        kernels = three_ways(*_of_kind(problem, scheme.equation, of_points[:, :count], of_pairs[:, :count], i, j))
        x, y = np.sqrt(kernels[1:])
        scales = np.array([first[stops.at_s] * second[stops.at_t] for first, second in ((x, y), (x, x), (y, y))])

        last_deviations = np.sqrt(of_points[:, [count - 1]])
        x, y = last_deviations[..., pairs.i], last_deviations[..., pairs.j]
        checks = three_ways(of_points[:, count:], of_pairs[:, count:]) / (np.array([x * y, x * x, y * y]) + TINY)
        moments, doubt = checks[:, :, :-1], np.abs(checks[:, :, -1:]).max(axis=(0, 1, 2), initial=0)

        growth = np.fmax(hidden_variances.max(axis=0) / pairs.variances, 1)
    for V in scheme.equation.maps:
        if V.closed == np.isfinite(kernels).all():  # a closed form errs in silence, and the integrals give NaN
            V.require_accuracy(np.append(pairs.variances, hidden_variances))
    growths = np.maximum(growth[pairs.i], growth[pairs.j])
    if problem.kind == "ntk":  # a pair does not depend on its points' tangent kernels, which converge more slowly
        moments[1:, 1] = 0.0
    asked = np.where(scales == 0, 0.0, kernels[:, stops.asked])  # a formula may leave rounding where a variance is 0
    return Reading(asked, scales, moments.reshape(-1, len(pairs)), doubt, growths)


def _of_kind(
    problem: Problem, equation: Equation, of_points: Array, of_pairs: Array, i: Indices, j: Indices
) -> list[Array]:
    """The kernel of each point and of each pair, at each stop, from the hidden channels."""
    if problem.kind == "hidden":
        return [of_points[0], of_pairs[0]]
    points = np.arange(of_points.shape[-1])
    i, j, hidden = np.append(points, i), np.append(points, j), np.concatenate([of_points, of_pairs], axis=-1)
    out = np.empty(hidden.shape[1:])
    for chosen, used, first, second in tiles(i, j, points_that_fit(equation, 1)):
        for stop, (covariance, *tangent) in enumerate(hidden[..., chosen].swapaxes(0, 1)):
            V, *slope = (V.between(of_points[0, stop, used], first, second, covariance) for V in equation.maps)
            out[stop, chosen] = V + slope[0] * tangent[0] if tangent else V  # σv² (V + V' Θ)
    return np.split(np.square(problem.model.sigma_v) * out, [len(points)], axis=-1)
