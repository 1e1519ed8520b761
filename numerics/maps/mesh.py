"""Panels on φ's axis, on each of which a 16-point Gauss rule integrates φ to rounding error."""

from functools import cache

import numpy as np
import sympy as sp
from numpy.polynomial import chebyshev

from widelimit.errors import LimitError
from widelimit.numerics.codegen import Elementwise, compile_activation
from widelimit.numerics.inputs import Array
from widelimit.theory.activations import Activation, x

_FARTHEST = 2.0**30
_MOST_PANELS = 200  # on each side: quadrature costs up to their cube
_DEGREE = 27  # the rule is exact to degree 31, which leaves room for the other factors
_NODES = chebyshev.chebpts1(48)
_NEAR_ENDS = 1 - 0.25 ** np.arange(5, 20)  # a narrow feature sits at a landmark, which is the end of a panel
_SAMPLES = np.concatenate([_NODES, _NEAR_ENDS, -_NEAR_ENDS])


@cache
def _residual(degree: int) -> Array:
    """The matrix that takes values at the samples to what the best polynomial of this degree misses."""
    basis = np.linalg.qr(chebyshev.chebvander(_SAMPLES, degree))[0]
    return np.asarray(np.eye(len(_SAMPLES)) - basis @ basis.T)


def _centres(expr: sp.Expr) -> set[float]:
    """Where the argument of a function, or the base of a power, is zero or stationary: narrow features lie there."""
    found: set[float] = set()
    for node in expr.atoms(sp.Function, sp.Pow):
        argument = node.args[0]
        if isinstance(argument, sp.Expr) and argument.has(x):
            argument = argument.replace(sp.Abs, lambda u: u)
            if argument.is_polynomial(x) and argument.has(x):
                polynomial = np.polynomial.Polynomial([float(c) for c in sp.Poly(argument, x).all_coeffs()[::-1]])
                found.update(np.concatenate([polynomial.roots(), polynomial.deriv().roots()]).real)
    return found


def _resolved(function: Elementwise, start: float, end: float, size: float, degree: int = _DEGREE) -> float | None:
    """The largest |φ| so far, if φ is a polynomial of this degree from `start` to `end`, up to rounding."""
    points = (start + end) / 2 + (end - start) / 2 * _SAMPLES
    values = function(points)
    size = max(size, float(np.abs(values).max()))
    slope = np.median(np.abs(np.diff(values[: len(_NODES)]) / np.diff(points[: len(_NODES)])))
    noise = 1e-14 * size + 2e-15 * abs(end) * slope  # the second term is the rounding of x itself
    if degree == _DEGREE and size > 0:  # the integrand is a product of two φ's, which oscillates twice as fast
        values = np.column_stack([values, values / size * values / 2])
    return size if np.abs(_residual(degree) @ values).max() <= noise else None


def _kinks(phi: Activation) -> tuple[list[float], float]:
    """The kinks, and the |x| up to which the list is complete."""
    if phi.kinks is not None:
        return [float(kink) for kink in phi.kinks], _FARTHEST
    reach = 15
    kinks = phi.kinks_between(-reach, reach)
    while len(kinks) < _MOST_PANELS / 3 and reach < 1000:
        try:
            kinks, reach = phi.kinks_between(-4 * reach - 3, 4 * reach + 3), 4 * reach + 3
        except LimitError:
            break
    return [float(kink) for kink in kinks], reach


def _walk(function: Elementwise, stops: list[float], size: float) -> list[float]:
    """Edges from 0 through each stop in turn, with panels as wide as will do. It ends early where φ overflows."""
    edges, width = [0.0], 2.0
    for stop in stops:
        while edges[-1] != stop and len(edges) <= _MOST_PANELS:
            start = edges[-1]
            width = min(max(8 * width, 1.0), max(3 * abs(start), 4.0))
            while True:
                end = stop if width >= abs(stop - start) else start + np.copysign(width, stop)
                reached = _resolved(function, start, end, size)
                if reached is not None or width < 1e-13 * max(abs(start), 1e-3):
                    break
                width = 0.75 * min(width, abs(stop - start))
            size = reached or size
            if not np.abs(function([(start + end) / 2])) < 1e150 or size > 1e150:
                return edges
            edges.append(end)
    return edges


@cache
def mesh(phi: Activation) -> Array:
    """Sorted marks, and the widest panel that may straddle each: 0 at a kink. The outer two bound where φ is known."""
    function = compile_activation(phi)
    kinks, reach = _kinks(phi)
    landmarks = list(kinks)
    for centre in sorted(_centres(phi.expr)):
        if all(abs(centre - known) > 1e-7 * (1 + abs(known)) for known in [0.0, *landmarks]):
            landmarks.append(centre)
    with np.errstate(all="ignore"):
        size = float(np.nan_to_num(np.abs(function(np.linspace(-1, 1, 32)))).max())
        sides = [
            _walk(function, [*sorted((p for p in landmarks if 0 < side * p < reach), key=abs), side * reach], size)
            for side in (-1, 1)
        ]
    marks = np.array(sides[0][:0:-1] + sides[1])
    with np.errstate(all="ignore"):  # where φ is one cubic on both sides of a mark, no panel need end there
        plain = [_resolved(function, a, b, size, 3) is not None for a, b in zip(marks, marks[2:], strict=False)]
    needed = ~np.array([False, *plain, False]) | np.isin(marks, landmarks)
    widths = np.diff(marks, prepend=-np.inf, append=np.inf)
    return np.array([marks, np.where(np.isin(marks, kinks), 0.0, np.minimum(widths[:-1], widths[1:]))])[
        :, needed
    ].copy()
