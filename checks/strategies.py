"""Hypothesis strategies for models and points. Numbers are short decimals, so that a witness is easy to read.

Slips hide on the sphere, under ReLU and at σ = T = 1. So scales differ from one another and norms are unequal, and
both shrink toward the plain case.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st

from widelimit.numerics.inputs import Array
from widelimit.theory.activations import Activation, ActivationLike, activation
from widelimit.theory.models import NeuralODE, ResNet

__all__ = ["activations", "arrays", "decimals", "neural_odes", "points", "resnets", "scales"]

_USUAL = ("relu", "erf", "identity", "tanh", "gelu", "softplus", "abs", "sin")


def activations(choices: Sequence[ActivationLike] = _USUAL) -> st.SearchStrategy[Activation]:
    """One of `choices`. The default has smooth, kinked, odd, even and bounded ones, all Lipschitz."""
    return st.sampled_from(list(choices)).map(activation)


def decimals(low: float, high: float, *, simplest: float = 0) -> st.SearchStrategy[float]:
    """Multiples of 0.01 from `low` to `high`, which shrink toward `simplest`."""
    centre = round(100 * simplest)
    return st.integers(round(100 * low) - centre, round(100 * high) - centre).map(lambda k: (centre + k) / 100)


def scales(low: float = 0.4, high: float = 1.6) -> st.SearchStrategy[float]:
    """A σ or an end time, which shrinks toward 1."""
    return decimals(low, high, simplest=1)


def arrays(*shape: int, limit: float = 2) -> st.SearchStrategy[Array]:
    """An array of this shape, with entries of at most `limit` in size."""
    size = int(np.prod(shape))
    return st.lists(decimals(-limit, limit), min_size=size, max_size=size).map(lambda flat: np.reshape(flat, shape))


def _fields(choices: Sequence[ActivationLike], given: dict[str, Any], **own: Any) -> dict[str, st.SearchStrategy[Any]]:
    usual = {name: scales() for name in ("T", "sigma_u", "sigma_w", "sigma_v")}
    fields = {"activation": activations(choices), "shared": st.sampled_from([True, False])} | usual | own | given
    return {name: s if isinstance(s, st.SearchStrategy) else st.just(s) for name, s in fields.items()}


def resnets(activations: Sequence[ActivationLike] = _USUAL, **fields: Any) -> st.SearchStrategy[ResNet]:
    """A `ResNet` of depth 0 to 8 with no bias. A keyword replaces a field by a value or a strategy."""
    return st.builds(ResNet, **_fields(activations, fields, depth=st.integers(0, 8)))


def neural_odes(activations: Sequence[ActivationLike] = _USUAL, **fields: Any) -> st.SearchStrategy[NeuralODE]:
    """A `NeuralODE` with no bias. A keyword replaces a field by a value or a strategy."""
    return st.builds(NeuralODE, **_fields(activations, fields))


@st.composite
def points(
    draw: st.DrawFn,
    *,
    count: tuple[int, int] = (2, 4),
    dimension: tuple[int, int] = (2, 3),
    sphere: bool = False,
    antipodal: bool = True,
    near: bool = True,
) -> Array:
    """Distinct nonzero rows, whose number and length lie in the given ranges.

    A row is often the negative of an earlier one, or very near one, unless `antipodal` or `near` forbids it. With
    `sphere`, rows have norm 1 up to rounding, and a negative is exact.
    """
    d = draw(st.integers(*dimension))
    ways = ["fresh", "fresh"] + ["antipodal"] * antipodal + ["near"] * near
    rows: list[Array] = []

    def placed(row: Array) -> Array:
        return row / np.linalg.norm(row) if sphere else row

    def is_new(row: Array) -> bool:
        others = rows if antipodal else rows + [-other for other in rows]
        return all(np.abs(row - other).max() > 1e-9 for other in others)

    for i in range(draw(st.integers(*count))):
        way = draw(st.sampled_from(ways)) if rows else "fresh"
        if way != "fresh":
            row = -draw(st.sampled_from(rows))
            if way == "near":
                row = placed(-row + 10.0 ** -draw(st.integers(2, 6)) * np.eye(d)[draw(st.integers(0, d - 1))])
        if way == "fresh" or not (row.any() and is_new(row)):
            centre = np.cos(i * (1 + np.arange(d))).round(1)  # differs by row, so that the simplest draw is valid
            row = draw(
                arrays(d).map(centre.__add__).map(lambda r: r.round(2)).filter(np.any).map(placed).filter(is_new)
            )
        rows.append(row)
    return np.array(rows) + 0.0
