"""The covariance map V(a, c, b) = E φ(X) φ(Y) in float64, for any activation."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from widelimit.errors import LimitError
from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.jit.codegen import compile_activation
from widelimit.numerics.kernels.maps.closed import derived
from widelimit.numerics.kernels.maps.evaluate import CompiledMap, evaluate, tabulate
from widelimit.numerics.kernels.maps.history import extrapolated
from widelimit.numerics.kernels.maps.integrals import entry_points
from widelimit.numerics.kernels.maps.mesh import mesh
from widelimit.numerics.kernels.maps.polylines import polyline
from widelimit.numerics.kernels.maps.series import DOUBT, FIRST_END, ROW
from widelimit.numerics.parallel.pool import abandoned, interruptibly, run_blocks, spans
from widelimit.theory.activations import Activation, ActivationLike, activation


class Cancels(Exception):
    """The closed form loses too many digits at the variances `args[0]`. A map made for those would do without it."""


class CovarianceMap:
    """V for one activation, to `accuracy` relative to √(V(a,a,a) V(b,b,b)), at variances from the given ones up.

    A closed form that cancels at those variances gives way to the integrals, as does any unless `closed_allowed`.
    The errors of `repeats` values in a row may add up.
    """

    def __init__(
        self, phi: Activation, variances: Array, tol: float, *, closed_allowed: bool = True, repeats: int = 1
    ) -> None:
        self.phi, self.tol, self.accuracy = phi, tol, min(max(tol / 1000 / repeats, 1e-15), 1e-11)
        self._most_doubt = max(tol / 10, 3e-15)  # a recursion adds up several such errors
        self._form = form = (derived(phi) or polyline(phi)) if closed_allowed else None
        self.variances = variances
        self.closed = (
            form is not None
            and (bool(variances.all()) or form.serves_zero)
            and self.rounding_error(variances) <= self._most_doubt
        )
        if form is not None and self.closed:
            self.row, self._compiled = 0, form.compiled
        else:
            describe, integrate, function = (code.address for code in (*entry_points(), compile_activation(phi)))
            panels, survey = mesh(phi)
            self.row = ROW
            self._compiled = CompiledMap(
                closed=0,
                describe=describe,
                integrate=integrate,
                phi=function,
                panels=panels,
                survey=survey,
                accuracy=self.accuracy,
                most_doubt=self._most_doubt,
                parity=int(bool(phi.is_odd or phi.is_even)),
            )

    @property
    def compiled(self) -> CompiledMap:
        """What compiled code needs to evaluate V, on this thread."""
        return self._compiled._replace(abandoned=abandoned())

    @property
    def is_quick(self) -> bool:
        """Whether a value takes a few nanoseconds. A polyline's closed form takes hundreds."""
        return self.closed and not len(self._compiled.hinges)

    @property
    def largest_variance(self) -> float:
        """The variance past which φ is not known well enough."""
        return math.inf if self.closed else float(np.abs(self._compiled.panels[0, [0, -1]]).min() / FIRST_END) ** 2

    def rounding_error(self, variances: Array) -> float:
        """Of the closed form."""
        positive = variances[(variances > 0) & (variances < np.inf)]
        return self._form.rounding_error(positive.min(), positive.max()) if self._form and len(positive) else 0.0

    def require_accuracy(self, variances: Array) -> float:
        """The relative error that float64 gives the formula at these variances, refused if `tol` does not allow it."""
        variances = variances[np.isfinite(variances)]
        if self.closed:
            if not (error := self.rounding_error(variances)) <= self._most_doubt:
                raise Cancels(variances)
            return error
        error = float(np.fmax.reduce(self.table(np.sqrt(variances))[:, DOUBT], initial=0))
        if not error <= self._most_doubt:
            raise LimitError(
                f"In float64, {self.phi.name!r} is only good to {10 * error:.1e} at variances from "
                f"{variances.min():.3g} to {variances.max():.3g}, and tol is {self.tol:g}; rescale X, rewrite the "
                "formula, or raise tol."
            )
        return error

    def table(self, scales: Array, threads: int | None = 1) -> Array:
        """One row for each standard deviation: its Hermite coefficients, or nothing where V has a closed form."""
        table = np.empty((len(scales), self.row))
        if not self.closed:
            parts = spans(len(scales), 128)
            list(run_blocks(lambda part: tabulate(self.compiled, scales[part], table[part]), parts, threads=threads))
        return table

    def values(self, table: Array, i: Indices, j: Indices, s: Array, t: Array, covariances: Array) -> Array:
        """V at the deviations s and t, which rows i and j of the table describe. All five have one shape."""
        out = np.empty(covariances.size)
        evaluate(self.compiled, table, i.ravel(), j.ravel(), s.ravel(), t.ravel(), covariances.ravel(), out)
        return np.asarray(out.reshape(covariances.shape))

    def at_deviations(self, table: Array, i: Indices, j: Indices, s: Array, t: Array) -> Callable[[Array], Array]:
        """`values` as a function of the covariances alone, for a caller who will ask for many."""
        if self.closed and not self.is_quick:  # it reads no table
            return extrapolated(partial(self.values, table, i[:0], j[:0]), s, t, self.accuracy)
        return partial(self.values, table, i, j, s, t)

    def between(self, variances: Array, i: Indices, j: Indices, covariances: Array) -> Array:
        """V(variances[i], covariances, variances[j])."""
        scales = np.sqrt(variances)
        return self.values(self.table(scales), i, j, scales[i], scales[j], covariances)


def covariance_map(phi: ActivationLike, a: ArrayLike, c: ArrayLike, b: ArrayLike, tol: float = 1e-12) -> Array:
    """V(a, c, b), elementwise."""
    first, covariances, second = np.array(np.broadcast_arrays(a, c, b), dtype=np.float64)
    variances, where = np.unique([first, second], return_inverse=True)
    i, j = where.reshape(2, -1)
    V = CovarianceMap(activation(phi), variances, tol)
    values = interruptibly(V.between, variances, i, j, np.ravel(covariances)).reshape(np.shape(covariances))
    if not np.isfinite(values).all():
        V.require_accuracy(variances)
        raise LimitError(f"V for {V.phi.name!r} is out of reach at a variance of {variances.max():.3g}; lower it.")
    return values
