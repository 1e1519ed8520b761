"""Kernel values for pairs of inputs, from Σ⁰: the choice of scheme, and the control of its error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from widelimit.errors import ConvergenceError, InputError, LimitError, require_choice, require_number
from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.maps import CovarianceMap
from widelimit.numerics.pool import serial_blas
from widelimit.numerics.solvers.collocation import Collocation
from widelimit.numerics.solvers.grids import GradedLine, Grid, Square, Triangles, grid
from widelimit.numerics.solvers.recursion import Overflow, SharedRecursion, UnsharedRecursion
from widelimit.numerics.solvers.scheme import Equation, Scheme, involved, points_that_fit, tiles
from widelimit.numerics.times import last_time
from widelimit.theory.activations import x
from widelimit.theory.models import Model, ResNet, require_model

KINDS = ("nngp", "hidden", "ntk")
LEAST_TOL = 1e-14
MOST_LAYERS = {True: 20_000, False: 100_000_000}  # shared or not: seconds for a single pair

_LINES = 6, 9, 14, 20, 30, 45, 68, 100, 150, 225
_SQUARES = 5, 7, 9, 12, 16, 21, 28
_TRIANGLES = 9, 12, 16, 22, 30, 40, 52, 66


@dataclass(frozen=True)
class Problem:
    """Which kernel, and how accurately. Readouts are pairs of layers or times; without any, the end is read."""

    model: Model
    kind: str
    tol: float
    readouts: tuple[tuple[float, float], ...] | None = None
    diffusion: bool = False  # the unshared limit at β = √(T/L), in place of β = T/L

    def __post_init__(self) -> None:
        require_model(self.model)
        require_choice("kind", self.kind, KINDS)
        vars(self)["tol"] = require_number("tol", self.tol, positive=True)
        model, phi = self.model, self.model.activation
        phi.require_numeric()
        if self.tol < LEAST_TOL:
            raise ConvergenceError(
                f"float64 reaches about {LEAST_TOL:g}, and tol is {self.tol:g}; raise tol, or use precise_kernel."
            )
        if isinstance(model, ResNet) and model.depth > MOST_LAYERS[model.shared]:
            raise LimitError(
                f"depth is {model.depth:,}, past the limit of {MOST_LAYERS[model.shared]:,}; NeuralODE has none."
            )
        if self.kind == "ntk" and phi.kinks != ():
            polynomial = phi.pieces is not None and all(piece[2].is_polynomial(x) for piece in phi.pieces)
            if not (phi.is_continuous and (polynomial or (phi.lipschitz is not None and phi.lipschitz.is_finite))):
                raise InputError(
                    f"The tangent kernel diverges unless φ is Lipschitz at its kinks, and {phi.name!r} is not known to "
                    "be; choose a Lipschitz activation, or kind='nngp'."
                )

    @cached_property
    def scale_free(self) -> bool:
        """Whether k(ax, by) = ab k(x, y) for a, b ≥ 0, so that only the angle matters."""
        return bool(self.model.sigma_b == 0 and self.model.activation.homogeneity == 1)

    def reduce(self, variances: Array) -> tuple[Array, Array]:
        """The variances to solve at, and each one's factor in the kernel."""
        return (np.sign(variances), np.sqrt(variances)) if self.scale_free else (variances, np.ones_like(variances))

    @cached_property
    def is_odd(self) -> bool:
        """Whether k(x, -y) = -k(x, y)."""
        return bool(self.model.sigma_b == 0 and self.model.activation.is_odd)

    @cached_property
    def has_cusp(self) -> bool:
        """Whether the kernel moves in proportion to the angle between near-duplicates, and not to its square."""
        phi = self.model.activation
        return phi.kinks != () and (self.kind == "ntk" or not phi.is_continuous)


class Solver:
    """Solves a problem for inputs whose variances Σ⁰(x,x) lie in the range of those given."""

    def __init__(self, problem: Problem, variances: Array, threads: int | None = None) -> None:
        self.problem, model = problem, problem.model
        phi = model.activation
        variances, _ = problem.reduce(variances)
        functions = [phi, phi.derivative] if problem.kind == "ntk" else [phi]
        self._maps = maps = tuple(CovarianceMap(function, variances, problem.tol) for function in functions)
        s, t = np.array(problem.readouts or [(last_time(model),) * 2], dtype=np.float64).T
        # K(s,t) is measured against K(s,s) and K(t,t), so those are read too.
        readouts, places = np.unique(np.block([[s, s, t], [t, s, t]]).T, axis=0, return_inverse=True)
        self._asked, self._at_s, self._at_t = places.reshape(3, -1)

        def equation(scale: float, readouts: Array) -> Equation:
            gain, bias = (scale * sigma * sigma for sigma in (model.sigma_w, model.sigma_b))
            return Equation(maps, gain, bias, readouts, threads)

        self._ladder: list[Callable[[], Scheme]]
        self._schemes: dict[int, Scheme] = {}
        if isinstance(model, ResNet):
            self._equation = equation(model.beta * model.beta, readouts)
            recursion = SharedRecursion if model.shared and readouts.any() else UnsharedRecursion
            self._ladder = [partial(recursion, self._equation)]
        elif not readouts.any() or not (model.shared or problem.diffusion):
            self._equation = equation(0.0, 0 * readouts)
            self._ladder = [partial(UnsharedRecursion, self._equation)]
        else:
            self._equation = equation(model.T * (1 if problem.diffusion else model.T), readouts / model.T)
            self._ladder = [partial(self._collocation, make_grid) for make_grid in self._grids()]

    def _grids(self) -> Sequence[Callable[[], Grid]]:
        """Finer and finer grids, leaving out those too coarse for the growth that the weights allow."""
        if self.problem.diffusion:
            return [partial(grid, GradedLine, order) for order in _LINES]
        growth = min(math.sqrt(self._equation.gain), 15)
        smooth = self.problem.model.activation.kinks == ()
        squares = [partial(grid, Square, order) for order in _SQUARES if smooth and order >= 3 + growth]
        return squares + [partial(grid, Triangles, p) for p in _TRIANGLES if p >= max(6 + 2 * growth, 22 * smooth)]

    def _collocation(self, make_grid: Callable[[], Grid]) -> Scheme:
        return Collocation(self._equation, make_grid())

    @property
    def cost(self) -> float:
        """Roughly, the nanoseconds that one pair takes."""
        model, equation = self.problem.model, self._equation
        layers = float(equation.readouts.max())
        cells = 3000.0 if len(self._ladder) > 1 else layers**2 if model.shared else layers
        return 100 + (cells + 1) * sum(3 if V.closed else 30 for V in self._maps)

    @property
    def point_cost(self) -> float:
        """Roughly, how many pairs cost as much as one new variance, whose Hermite coefficients may be needed."""
        return 1.0 if all(V.closed for V in self._maps) else 150.0

    def solve(self, variances: Array, i: Indices, j: Indices, rho: Array) -> tuple[Array, Array]:
        """For each readout and pair, the kernel k(x,y) and √(k(x,x) k(y,y)), where Σ⁰ has correlation ρ."""
        variances, factors = self.problem.reduce(variances)
        factor = factors[i] * factors[j]
        distinct, position = np.unique(variances, return_inverse=True)
        points, i, j = involved(position[i], position[j])
        try:
            with serial_blas(), np.errstate(over="ignore"):
                values, scales = (factor * found for found in self._climb(distinct[points], i, j, rho))
        except Overflow as error:
            layer, exponent = error.args
            exponent += math.log10(factor.max())
            size = (
                f", heading for about {10 ** (exponent % 1):.1f}e{exponent // 1:.0f}"
                if 308 < exponent < math.inf
                else ""
            )
            raise self._out_of_range(f" at layer {layer:,}{size}") from None
        if not (np.isfinite(values).all() and np.isfinite(scales).all()):
            raise self._out_of_range("")
        return values, scales

    def _out_of_range(self, where: str) -> LimitError:
        numeric = [V for V in self._maps if not V.closed]
        limit = min(((np.abs(V.compiled.mesh[0, [0, -1]]).min() / 12.5) ** 2 for V in numeric), default=None)
        event = (
            "overflows float64" if limit is None else f"overflows, or passes this activation's limit of {limit:.2g},"
        )
        return LimitError(f"The variance {event}{where}; lower the step, depth, T or sigma_w, or rescale X.")

    def _climb(self, variances: Array, i: Indices, j: Indices, rho: Array) -> tuple[Array, Array]:
        """Solve on finer and finer schemes. A pair is done when it and both of its points agree on two in a row."""
        tol = self.problem.tol
        # Σ⁰ holds an angle θ only to about 1e-16/θ, and at a cusp so does the kernel.
        blur = (
            4e-15 / np.sqrt(np.maximum(1 - rho * rho, 1e-16)) * (np.abs(rho) < 1) if self.problem.has_cusp else 0 * rho
        )
        # Until a grid resolves the layer near a cusp its error is erratic, and two may agree by chance. So three must.
        wary, before = self.problem.has_cusp & (np.abs(rho) > 0.98) & (np.abs(rho) < 1), np.full(len(i), np.inf)
        result = np.full((3, len(self._asked), len(i)), np.nan)
        scales = np.empty_like(result[0])
        active, reached, lost = np.arange(len(i)), np.full(len(i), np.inf), 0
        for rung, build in enumerate(self._ladder):
            if rung not in self._schemes:
                self._schemes[rung] = build()
            points, first, second = involved(i[active], j[active])
            found = self._read(self._schemes[rung], variances[points], first, second, rho[active])
            with np.errstate(all="ignore"):
                roots = np.sqrt(found[1:])
                sizes = roots[[0, 0, 1]][:, self._at_s] * roots[[1, 0, 1]][:, self._at_t]
                found, scales[:, active] = found[:, self._asked], sizes[0]
                gaps = np.abs(found - result[..., active]) / (sizes + np.finfo(float).tiny)
                change = np.nan_to_num(gaps, nan=np.inf).max(axis=(0, 1))
            result[..., active], reached[active] = found, np.minimum(reached[active], change)
            done = (change <= tol / 2 + blur[active]) & (~wary[active] | (before[active] <= tol + blur[active]))
            before[active] = change if rung + 2 < len(self._ladder) else 0
            active = active[~done]
            lost = 0 if np.isfinite(found[1:]).all() else lost + 1
            if not len(active) or len(self._ladder) == 1:
                return result[0], scales
            if lost == 3:
                raise self._out_of_range(" before time T, or grows too fast to follow")
        raise ConvergenceError(
            f"The depth limit reached an error of {2 * reached[active].max():.1e} on its finest grid, and tol is "
            f"{tol:g}; raise tol, lower sigma_w·T, or use a ResNet of finite depth."
        )

    def _read(self, scheme: Scheme, variances: Array, i: Indices, j: Indices, rho: Array) -> Array:
        """k(x,y), k(x,x) and k(y,y) on one scheme. Duplicates, and antipodes under an odd φ, copy k(x,x)."""
        twin = (i == j) & ((np.abs(rho) if self.problem.is_odd else rho) == 1)
        first, second, scales = i[~twin], j[~twin], np.sqrt(variances)
        own, cross = scheme.propagate(variances, first, second, rho[~twin] * scales[first] * scales[second])
        if self.problem.kind == "hidden":
            diagonal, pairs = own[0], cross[0]
        else:
            diagonal, pairs = (
                np.array(part)
                for part in zip(
                    *(self._output(own[:, r], cross[:, r], first, second) for r in range(own.shape[1])), strict=True
                )
            )
        values = diagonal[:, i] * rho
        values[:, ~twin] = pairs
        for V in self._maps if np.isfinite(own).all() else ():
            V.require_accuracy(own[0])
        return np.array([values, diagonal[:, i], diagonal[:, j]])

    def _output(self, own: Array, cross: Array, i: Indices, j: Indices) -> tuple[Array, Array]:
        """σv² V at the hidden covariance, plus σv² V' Θ for the tangent kernel."""
        count = own.shape[1]
        i, j, hidden = np.append(np.arange(count), i), np.append(np.arange(count), j), np.append(own, cross, axis=1)
        out = np.empty(len(i))
        with np.errstate(all="ignore"):
            for pairs, points, first, second in tiles(i, j, points_that_fit(self._equation, 1)):
                V, *slope = (V.between(own[0, points], first, second, hidden[0, pairs]) for V in self._maps)
                out[pairs] = np.square(self.problem.model.sigma_v) * (V + slope[0] * hidden[1, pairs] if slope else V)
        return out[:count], out[count:]
