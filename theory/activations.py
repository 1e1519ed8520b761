"""Activations."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

x = sp.Symbol("x", real=True)


@dataclass(frozen=True)
class Activation:
    name: str
    expr: sp.Expr


ActivationLike = Any


def activation(spec: ActivationLike) -> Activation:
    if isinstance(spec, Activation):
        return spec
    known = {
        "identity": x,
        "relu": sp.Max(x, 0),
        "erf": sp.erf(x),
        "tanh": sp.tanh(x),
        "softplus": sp.log(1 + sp.exp(x)),
    }
    return Activation(spec, known[spec])
