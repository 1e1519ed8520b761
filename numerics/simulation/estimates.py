"""Means over independent networks, with their standard errors."""

from typing import NamedTuple

import numpy as np

from widelimit.numerics.inputs import Array


class Estimate(NamedTuple):
    """A mean over independent networks and its standard error, which is infinite for a single network."""

    mean: Array
    error: Array


def estimate(samples: Array) -> Estimate:
    """The mean along the first axis, and s/√count."""
    unit = np.maximum(np.abs(samples).max(axis=0), np.finfo(float).tiny)  # squares of huge kernels would overflow
    scaled, count = samples / unit, len(samples)
    spread = scaled.std(axis=0, ddof=1) if count > 1 else np.inf
    return Estimate(unit * scaled.mean(axis=0), unit * spread / np.sqrt(count))
