"""What one drawn network and an ensemble have in common: multipliers, recorded times, and the refusal of overflow."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from widelimit.errors import InputError, LimitError
from widelimit.numerics.inputs import Array
from widelimit.theory.models import Model, ResNet


class Multipliers(NamedTuple):
    """What turns standard normal parameters into weights."""

    u: float
    w: float
    v: float
    b: float


def multipliers(model: Model, width: int, dimension: int) -> Multipliers:
    """σu/√d, σw/√n, σv/√n and σb."""
    root = math.sqrt(width)
    return Multipliers(model.sigma_u / math.sqrt(dimension), model.sigma_w / root, model.sigma_v / root, model.sigma_b)


def last_time(model: Model) -> float:
    """Where the output is read: the last layer of a ResNet, or the end time of a Neural ODE."""
    return model.depth if isinstance(model, ResNet) else model.T


def as_times(model: Model, times: ArrayLike) -> NDArray[Any]:
    """`times` as a vector: whole layers for a ResNet, and times in [0, T] for a Neural ODE."""
    layers, end = isinstance(model, ResNet), last_time(model)
    remedy = f"pass a list of {'whole layers' if layers else 'times'} from 0 to {end}"
    try:
        given = np.array(times, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise InputError(f"times is not a list of numbers ({error}); {remedy}.") from error
    if given.ndim != 1 or not given.size:
        raise InputError(f"times has shape {given.shape}; {remedy}.")
    wrong = ~((given >= 0) & (given <= end)) | (layers & (given != np.round(given)))
    if wrong.any():
        raise InputError(f"times holds {given[wrong][0]}; {remedy}.")
    return given.astype(np.intp) if layers else given


def gram(rows: Array, scale: float) -> Array:
    """⟨scale · rowᵢ, scale · rowⱼ⟩, over the last two axes."""
    scaled = scale * rows
    return scaled @ scaled.swapaxes(-1, -2)


def require_finite(values: Array, what: str) -> Array:
    """Return `values`, or refuse them if they have overflowed."""
    if not np.isfinite(values).all():
        raise LimitError(
            f"Overflow: {what} passed the range of float64 (1.8e308); reduce the depth, step, T, sigma_w or inputs."
        )
    return values
