"""What a caller asks of the solver, and the symmetries that follow from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from widelimit.errors import ConvergenceError, InputError, LimitError, require_choice, require_number
from widelimit.numerics.inputs import Array
from widelimit.theory.activations import x
from widelimit.theory.models import Model, require_model
from widelimit.theory.recursion import KINDS

LEAST_TOL = 1e-14
MOST_LAYERS = {True: 20_000, False: 100_000_000}  # coupled or not: seconds for a single pair


@dataclass(frozen=True)
class Problem:
    """Which kernel, and how accurately. `stops` are the pairs of layers or times to read it at; by default, the end."""

    model: Model
    kind: str
    tol: float
    stops: tuple[tuple[float, float], ...] | None = None
    charted: bool = False  # whether the job is large enough to repay the fitting of charts, where V is slow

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
        if model.layers > (most := MOST_LAYERS[model.is_coupled]):
            remedy = "NeuralODE has none" if model.follows_flow else "use fewer layers"
            raise LimitError(f"depth is {model.layers:,}, past the limit of {most:,}; {remedy}.")
        if self.kind == "ntk" and phi.kinks != ():
            polynomial = phi.pieces is not None and all(piece.expr.is_polynomial(x) for piece in phi.pieces)
            if not (phi.is_continuous and (polynomial or (phi.lipschitz is not None and phi.lipschitz.is_finite))):
                raise InputError(
                    f"The tangent kernel diverges unless φ is Lipschitz at its kinks, and {phi.name!r} is not known to "
                    "be; choose a Lipschitz activation, or kind='nngp'."
                )

    @cached_property
    def scale_free(self) -> bool:
        """Whether k scales with each deviation in Σ⁰, so that only the correlation matters. b⁰ is part of Σ⁰."""
        return bool(self.model.sigma_b == 0 and self.model.activation.homogeneity == 1)

    def reduce(self, variances: Array) -> tuple[Array, Array]:
        """The variances to solve at, and each one's factor in the kernel."""
        return (np.sign(variances), np.sqrt(variances)) if self.scale_free else (variances, np.ones_like(variances))

    @cached_property
    def is_odd(self) -> bool:
        """Whether k is odd in the correlation in Σ⁰. Without an input bias, that is k(x, -y) = -k(x, y)."""
        return bool(self.model.sigma_b == 0 and self.model.activation.is_odd)

    @cached_property
    def has_cusp(self) -> bool:
        """Whether the kernel moves in proportion to the angle between near-duplicates, and not to its square."""
        phi = self.model.activation
        return phi.kinks != () and not (phi.is_continuous and (self.kind != "ntk" or phi.derivative.is_continuous))
