"""The corrected bounds. Each takes numbers or symbols, and needs only that φ be Lipschitz.

λ is φ's Lipschitz constant, κ = λ‖W‖ for the realised W, β = T/L, G = 1 + κβ and φ₀ = φ(h⁰).
"""

from typing import Any

import sympy as sp


def _gain(kappa: Any, beta: Any, layers: Any) -> sp.Expr:
    return (1 + sp.S(kappa) * beta) ** layers


def euler_method(curvature: Any, lipschitz: Any, step: Any, time: Any) -> sp.Expr:
    """(hM / 2Λ)(e^{Λt} - 1) bounds the error of Euler's method with step h, if ‖x''‖ ≤ M and f is Λ-Lipschitz."""
    return step * curvature * (sp.exp(lipschitz * time) - 1) / (2 * lipschitz)


def flow_displacement(start: Any, lam: Any, kappa: Any, time: Any) -> sp.Expr:
    """‖h(t) - h⁰‖ ≤ (‖φ₀‖/λ)(e^{κt} - 1), where `start` is ‖φ₀‖."""
    return start * (sp.exp(kappa * time) - 1) / lam


def euler_error(speed: Any, kappa: Any, T: Any, depth: Any) -> sp.Expr:
    """‖hᴸ - h(T)‖ ≤ (‖Wφ₀‖/κ)(e^{κT} - Gᴸ), where `speed` is ‖Wφ₀‖."""
    return speed * (sp.exp(kappa * T) - _gain(kappa, sp.S(T) / depth, depth)) / kappa


def activity_norm(start: Any, kappa: Any, beta: Any, layer: Any) -> sp.Expr:
    """‖φ(hˡ)‖ ≤ ‖φ₀‖Gˡ."""
    return start * _gain(kappa, beta, layer)


def increment(start: Any, lam: Any, kappa: Any, beta: Any, first: Any, last: Any) -> sp.Expr:
    """‖hᵏ - hˡ‖ ≤ (‖φ₀‖/λ)(Gᵏ - Gˡ) for l = `first` ≤ k = `last`."""
    return start * (_gain(kappa, beta, last) - _gain(kappa, beta, first)) / lam


def kernel_error(starts: Any, kappa: Any, T: Any, depth: Any) -> sp.Expr:
    """|A_{n,L} - A_{n,∞}| ≤ (‖φ₀‖‖φ₀'‖/n)(e^{2κT} - G²ᴸ) for shared weights, where `starts` is the first factor.

    At infinite width it holds with κ = λσw, and bounds the distance from the recursion to the ODE's kernel.
    """
    return starts * (sp.exp(2 * kappa * T) - _gain(kappa, sp.S(T) / depth, 2 * depth))


def unshared_displacement(start_squared: Any, lam: Any, b: Any, depth: Any) -> sp.Expr:
    """E‖hᴸ - h⁰‖² ≤ (‖φ₀‖²/λ²)((1 + 2bλ²)ᴸ - 1) for unshared weights, where b = σw²β²."""
    return start_squared * ((1 + 2 * sp.S(b) * lam**2) ** depth - 1) / lam**2


def unshared_kernel_error(starts: Any, lam: Any, b: Any, depth: Any) -> sp.Expr:
    """E|A_{n,L} - A_{n,0}| ≤ (‖φ₀‖‖φ₀'‖/n)(2√q + q) for unshared weights, where q = (1 + 2bλ²)ᴸ - 1."""
    q = unshared_displacement(lam**2, lam, b, depth)
    return starts * (2 * sp.sqrt(q) + q)
