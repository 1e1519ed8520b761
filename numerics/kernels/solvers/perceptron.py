"""Networks whose blocks replace the hidden state, so that Kˡ = F(Kˡ⁻¹).

A sum of blocks keeps all that went before, so its variance only grows, and its last layer shows what happened on the
way. Here a variance can fall to nothing or swing about, and two inputs can meet and part again. So the way is watched.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from widelimit.errors import LimitError
from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.kernels.solvers.scheme import Equation, Scheme
from widelimit.numerics.kernels.solvers.sweeps import GAPS, LEAST, MOST

LEAST_VARIANCE = 1e-200  # so that it stays within float64 when a kernel that is free of scale is scaled back
_LINEAR = 1e-3  # a nudge that moves the gaps by less than this in all has an effect in proportion to its size


@dataclass
class Perceptron(Scheme):
    """Runs an unshared `recursion`, and reads the covariance between two different layers from it too.

    That is 0, unless the weights are tied. Then K^{l+1,k+1} = F(K^{l,k}), and K^{l,0} = 0 since h⁰ owes nothing to W.
    So it is the same recursion, for two points that are uncorrelated at first, one of which is some layers ahead.
    """

    recursion: Callable[[Equation], Scheme]
    is_tied: bool

    @property
    def checks(self) -> int:
        """The sum over the layers of the gap 1 - |correlation|, and the relative error of one value of V.

        In a chaotic network all inputs end equally far apart, so a nudge may leave no mark on the last layer, although
        rounding chose the layer at which two of them parted. It does move that sum.
        """
        return 2

    def propagate(self, variances: Array, i: Indices, j: Indices, covariances: Array) -> tuple[Array, Array]:
        count, stops = len(variances), self.equation.stops.astype(np.intp)
        lags, earlier = stops[:, 0] - stops[:, 1], stops.min(axis=1)
        layers = np.unique([earlier, np.abs(lags)])
        level = self._run(layers, variances, i, j, covariances)  # both points of each pair at the same layer
        values = np.where(lags[:, None] == 0, level[:, np.searchsorted(layers, earlier)], 0.0)
        gaps, error = level[0, GAPS], self._map_error(variances, level[0, LEAST, :count], level[0, MOST, :count])

        i, j = np.append(np.arange(count), i), np.append(np.arange(count), j)  # each point with itself comes first
        for lag in np.unique(lags[lags != 0]) if self.is_tied else ():
            ahead = level[0, np.searchsorted(layers, abs(lag)), :count]
            left_and_right = np.append(ahead, variances) if lag > 0 else np.append(variances, ahead)
            lagged = self._run(earlier[lags == lag], left_and_right, i, j + count, np.zeros(len(i)))[..., 2 * count :]
            values[:, lags == lag], gaps = lagged[:, :GAPS], gaps + lagged[0, GAPS]

        weight = min(self.equation.tol / _LINEAR, 1)  # at which a move of `_LINEAR` in the gaps counts as `tol`
        checks = np.array([weight * gaps, np.full(len(i), error)])
        with np.errstate(all="ignore"):
            deviations = np.sqrt(values[:, -1:, :count])  # checks are read relative to these
            rows = np.concatenate([values, checks * deviations[..., i] * deviations[..., j]], axis=1)
        return rows[..., :count], rows[..., count:]

    def _run(self, layers: Indices, variances: Array, i: Indices, j: Indices, covariances: Array) -> Array:
        """The points and then the pairs, with a row for each of these layers and three for their trail."""
        recursion = self.recursion(replace(self.equation, stops=np.column_stack([layers, layers])))
        return np.concatenate(recursion.propagate(variances, i, j, covariances), axis=-1)

    def _map_error(self, start: Array, least: Array, most: Array) -> float:
        """The error of V at any variance that was met. One at which float64 cannot serve is refused."""
        equation = self.equation
        is_fed = equation.gain > 0 and equation.maps[0].phi.expr != 0
        if ((least < LEAST_VARIANCE) & ((least > 0) | (is_fed & (start > 0)))).any():
            for V in equation.maps:
                if V.closed:  # it may only have cancelled to 0
                    V.require_accuracy(np.append(start, LEAST_VARIANCE))
            raise LimitError(
                f"The variance underflows within {int(equation.stops.max()):,} layers, as it falls by more than "
                "float64 can follow; raise sigma_w, add a bias, lower the depth, or use precise_kernel."
            )
        met = np.concatenate([start, least, most])
        met = met[(met > 0) & (met < math.inf)]
        if not len(met):
            return 0.0
        low, high = met.min(), met.max()
        samples = np.geomspace(low, high, 2 + int(math.log(high, 16) - math.log(low, 16)))
        return max(V.require_accuracy(samples) for V in equation.maps)
