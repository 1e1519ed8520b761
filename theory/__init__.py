"""Exact results: activations, Hermite expansions, duals, models and bounds."""

from typing import TYPE_CHECKING

from widelimit.lazy import exports

if TYPE_CHECKING:
    from widelimit.theory.activations import BUILT_INS, x
    from widelimit.theory.duals import covariance_map, dual
    from widelimit.theory.hermite import hermite_coefficient
    from widelimit.theory.recursion import kernel_formula

__all__ = ["BUILT_INS", "covariance_map", "dual", "hermite_coefficient", "kernel_formula", "x"]
__getattr__, __dir__ = exports(
    __name__,
    {
        "BUILT_INS": "widelimit.theory.activations",
        "x": "widelimit.theory.activations",
        "covariance_map": "widelimit.theory.duals",
        "dual": "widelimit.theory.duals",
        "hermite_coefficient": "widelimit.theory.hermite",
        "kernel_formula": "widelimit.theory.recursion",
    },
)
