"""A kernel's rough size at each variance. Patches fit the kernel over this, and so need fewer digits and nodes."""

from typing import NamedTuple

import numpy as np

from widelimit.numerics.inputs import Array
from widelimit.numerics.kernels.solvers.solver import Level, Solver


def _logarithm(variances: Array) -> Array:
    return np.log(np.maximum(variances, 1e-300))


class Trend(NamedTuple):
    """In each band, the power of the variance that is about √k(x,x) at both ends. Any other would be as accurate."""

    log_variances: Array
    log_sizes: Array

    @classmethod
    def of(cls, solver: Solver) -> "Trend":
        ends = np.unique([solver.bands.low, solver.bands.high])
        points = np.arange(len(ends))
        squares = solver.attempt(ends, points, points, np.ones(len(ends)), Level(0)).values[0]
        is_usable = (squares > 0) & (squares < np.inf)
        if not is_usable[ends > 0].all():
            return cls(_logarithm(ends), np.zeros(len(ends)))  # a flat trend
        return cls(_logarithm(ends), np.log(np.where(is_usable, squares, 1.0)) / 2)

    def __call__(self, variances: Array) -> Array:
        return np.asarray(np.exp(np.interp(_logarithm(variances), self.log_variances, self.log_sizes)))
