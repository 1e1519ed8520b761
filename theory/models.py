"""The two networks: h⁰ = Ux + b⁰, then residual blocks or a flow, then f = vᵀφ(h)."""

import inspect
from dataclasses import dataclass
from typing import Any

import sympy as sp

from widelimit.errors import InputError, require_integer, require_number
from widelimit.theory.activations import Activation, ActivationLike
from widelimit.theory.activations import activation as as_activation
from widelimit.theory.exact import exact


def _settle(model: object, phi: ActivationLike, shared: bool, **scales: float) -> None:
    """Check the fields that both models have, and store them on the frozen instance."""
    if shared not in (True, False):
        raise InputError(f"shared is {shared!r}; pass True or False.")
    checked = {name: require_number(name, value) for name, value in scales.items()}
    vars(model).update(activation=as_activation(phi), shared=bool(shared), **checked)


class _Printed:
    """A model prints as the call that makes it, and typesets as its equations."""

    def __repr__(self) -> str:
        _, *parameters = inspect.signature(type(self)).parameters.values()
        values = vars(self)
        given = [f"{p.name}={values[p.name]!r}" for p in parameters if values[p.name] != p.default]
        return f"{type(self).__name__}({', '.join([repr(values['activation'].name), *given])})"

    def _typeset(self, dynamics: str, **constants: str) -> str:
        values = vars(self)
        constants |= {name: "\\" + name for name in ("sigma_u", "sigma_w", "sigma_v", "sigma_b")}
        settings = [f"{symbol} = {sp.latex(exact(name, values[name]))}" for name, symbol in constants.items()]
        lines = [rf"{dynamics}, \quad \varphi(x) = {sp.latex(values['activation'].expr)}", r", \quad ".join(settings)]
        return r"$\displaystyle \begin{aligned} & " + r" \\ & ".join(lines) + r" \end{aligned}$"


@dataclass(frozen=True, init=False, repr=False)
class ResNet(_Printed):
    """hˡ = hˡ⁻¹ + β (Wˡ φ(hˡ⁻¹) + bˡ) for l = 1..depth, where β is `step`, or T/depth without one."""

    activation: Activation
    depth: int
    T: float
    step: float | None
    shared: bool
    sigma_u: float
    sigma_w: float
    sigma_v: float
    sigma_b: float

    def __init__(
        self,
        activation: ActivationLike,
        depth: int,
        T: float = 1,
        step: float | None = None,
        shared: bool = True,
        sigma_u: float = 1,
        sigma_w: float = 1,
        sigma_v: float = 1,
        sigma_b: float = 0,
    ) -> None:
        vars(self).update(
            depth=require_integer("depth", depth, 0), step=None if step is None else require_number("step", step)
        )
        _settle(self, activation, shared, T=T, sigma_u=sigma_u, sigma_w=sigma_w, sigma_v=sigma_v, sigma_b=sigma_b)

    @property
    def beta(self) -> float:
        """The step β."""
        return self.T / max(self.depth, 1) if self.step is None else self.step

    def _repr_latex_(self) -> str:
        layer = "" if self.shared else "^l"
        step, constants = (r"\frac{T}{L}", {"T": "T"}) if self.step is None else (r"\beta", {"step": r"\beta"})
        dynamics = rf"h^l = h^{{l-1}} + {step} \left(W{layer} \varphi(h^{{l-1}}) + b{layer}\right)"
        return self._typeset(dynamics, depth="L", **constants)


@dataclass(frozen=True, init=False, repr=False)
class NeuralODE(_Printed):
    """dh/dt = W φ(h) + b on [0, T]: the limit of `ResNet` as depth → ∞ at β = T/depth."""

    activation: Activation
    T: float
    shared: bool
    sigma_u: float
    sigma_w: float
    sigma_v: float
    sigma_b: float

    def __init__(
        self,
        activation: ActivationLike,
        T: float = 1,
        shared: bool = True,
        sigma_u: float = 1,
        sigma_w: float = 1,
        sigma_v: float = 1,
        sigma_b: float = 0,
    ) -> None:
        _settle(self, activation, shared, T=T, sigma_u=sigma_u, sigma_w=sigma_w, sigma_v=sigma_v, sigma_b=sigma_b)

    def _repr_latex_(self) -> str:
        time = "" if self.shared else "(t)"
        return self._typeset(rf"\frac{{dh}}{{dt}} = W{time} \varphi(h) + b{time}", T="T")


Model = ResNet | NeuralODE


def from_keywords(**keywords: Any) -> Model:
    """The model with these constructor keywords: a `NeuralODE` unless there is a depth."""
    if "depth" in keywords:
        return ResNet(**keywords)
    if "step" in keywords:
        raise InputError("A step belongs to a ResNet, and there is no depth; give a depth too, or drop the step.")
    return NeuralODE(**keywords)


def require_model(model: object) -> None:
    """Refuse anything but a model."""
    if not isinstance(model, Model):
        raise InputError(f"model is {model!r}; pass a ResNet or a NeuralODE, such as NeuralODE('relu').")
