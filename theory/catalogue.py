"""The built-in activations. One line here adds one: everything else is derived from its definition."""

from typing import Any

import sympy as sp

x = sp.Symbol("x", real=True)

# Each takes its argument, then optional constants: a formula may say leaky_relu(x, 0.2).
DEFINITIONS: dict[str, Any] = {
    "identity": lambda u: u,
    "relu": lambda u: sp.Max(u, 0),
    "leaky_relu": lambda u, slope=sp.S.One / 100: sp.Piecewise((u, u > 0), (slope * u, True)),
    "abs": lambda u: sp.Abs(u),
    "step": lambda u: sp.Heaviside(u),
    "erf": lambda u: sp.erf(u),
    "sin": lambda u: sp.sin(u),
    "cos": lambda u: sp.cos(u),
    "gaussian": lambda u: sp.exp(-(u**2) / 2),
    "gelu": lambda u: u * (1 + sp.erf(u / sp.sqrt(2))) / 2,
    "tanh": lambda u: sp.tanh(u),
    "sigmoid": lambda u: 1 / (1 + sp.exp(-u)),
    "softplus": lambda u: sp.log(1 + sp.exp(u)),
    "silu": lambda u: u / (1 + sp.exp(-u)),
    "elu": lambda u, scale=sp.S.One: sp.Piecewise((u, u > 0), (scale * (sp.exp(u) - 1), True)),
    "hardtanh": lambda u: sp.Max(-1, sp.Min(1, u)),
}
ALIASES = {"swish": "silu", "linear": "identity", "logistic": "sigmoid", "leakyrelu": "leaky_relu"}
