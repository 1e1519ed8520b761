"""The two networks: h⁰ = Ux + b⁰, then residual blocks or a flow, then f = vᵀφ(h)."""

from dataclasses import dataclass
from typing import Any

from widelimit.errors import InputError, require_integer, require_number
from widelimit.theory.activations import Activation, ActivationLike
from widelimit.theory.activations import activation as as_activation


def _settle(model: object, phi: ActivationLike, shared: bool, **scales: float) -> None:
    """Check the fields that both models have, and store them on the frozen instance."""
    if shared not in (True, False):
        raise InputError(f"shared is {shared!r}; pass True or False.")
    checked = {name: require_number(name, value) for name, value in scales.items()}
    vars(model).update(activation=as_activation(phi), shared=bool(shared), **checked)


@dataclass(frozen=True, init=False)
class ResNet:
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


@dataclass(frozen=True, init=False)
class NeuralODE:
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
