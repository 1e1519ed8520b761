"""The kernel recursion in mpmath, summed as it is printed. It is the compiled solvers' oracle."""

from collections.abc import Callable
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

import mpmath
import sympy as sp
from numpy.typing import ArrayLike

from widelimit.errors import ConvergenceError, InputError, LimitError, require_choice
from widelimit.numerics import quadrature
from widelimit.numerics.inputs import as_points
from widelimit.numerics.precise import as_mpf, bits_for
from widelimit.theory.activations import Activation
from widelimit.theory.duals import closed_covariance_map
from widelimit.theory.models import ResNet
from widelimit.theory.recursion import KINDS, Recursion

MOST_CELLS = {True: 200_000, False: 5_000}  # evaluations of V, by whether it has a closed form
MOST_TERMS = 20_000_000
_a, _c, _b = sp.symbols("a c b")


def precise_kernel(model: ResNet, X: ArrayLike, kind: str = "nngp", digits: int = 30) -> mpmath.matrix:
    """The Gram matrix of a `ResNet`, with |error| ≤ 10^-digits √(k(x,x) k(y,y)).

    Floats stand for their exact binary values, as in `kernel`, and β is exactly T/depth.

    >>> mpmath.nstr(precise_kernel(ResNet("relu", depth=2), [[1, 0], [0, 1]])[0, 1], 20)
    '0.14290242483428816531'
    """
    if not isinstance(model, ResNet):
        raise InputError(f"model is {model!r}; pass a ResNet, since only a finite recursion can be summed exactly.")
    require_choice("kind", kind, KINDS)
    model.activation.require_numeric()
    points, bits = as_points(X).tolist(), bits_for(digits)
    closed = closed_covariance_map(model.activation, _a, _c, _b) is not None
    pairs, cells = len(points) * (len(points) + 1) // 2, (model.depth + 1) ** (2 if model.shared else 1)
    if pairs * cells > MOST_CELLS[closed] or pairs * cells**2 > MOST_TERMS:
        raise LimitError(
            f"The sums have {pairs * cells:,} cells and {pairs * cells**2:,} terms, and the caps are "
            f"{MOST_CELLS[closed]:,} and {MOST_TERMS:,}; use fewer points or layers, or call kernel."
        )
    # Two precisions must agree. At equal inputs a kink's arcsine, or its derivative's kernel, halves the digits.
    working = bits * (2 if (closed or kind == "ntk") and model.activation.kinks != () else 1)
    previous = _gram(model, points, kind, working)
    for extra in (16, 64, 256):
        gram = _gram(model, points, kind, working + extra)
        if all(abs(gram[i, j] - previous[i, j]) ** 2 <= gram[i, i] * gram[j, j] / 100**digits for i, j in gram):
            result = mpmath.matrix(len(points))
            for (i, j), value in gram.items():
                result[i, j] = result[j, i] = mpmath.mp.make_mpf(value._mpf_)
            return result
        previous = gram
    raise ConvergenceError(f"{digits} digits were not reached with the cap of 256 extra bits; use fewer layers.")


def _gram(model: ResNet, points: list[list[float]], kind: str, bits: int) -> dict[tuple[int, int], Any]:
    mp = mpmath.MPContext()
    mp.prec = bits + 16
    recursion = Recursion(model, mp.mpf, cache(lambda phi: _covariance_map(phi, mp, bits)))

    def start(i: int, j: int) -> Any:
        return mp.mpf(model.sigma_u) ** 2 * mp.fdot(points[i], points[j]) / len(points[i]) + mp.mpf(model.sigma_b) ** 2

    pairs = combinations_with_replacement(range(len(points)), 2)
    return {(i, j): recursion.kernel(start(i, i), start(i, j), start(j, j), kind) for i, j in pairs}


def _covariance_map(phi: Activation, mp: Any, bits: int) -> Callable[[Any, Any, Any], Any]:
    closed = closed_covariance_map(phi, _a, _c, _b)
    functions = {name: getattr(mp, name) for name in dir(mpmath) if hasattr(mp, name)}  # at this precision
    formula = None if closed is None else sp.lambdify((_a, _c, _b), closed, [functions, "mpmath"], cse=True)

    @cache
    def covariance_map(a: Any, c: Any, b: Any) -> Any:
        if formula is not None and a and b:  # rounding may leave |ρ| just above 1, and a root just imaginary
            return mp.re(formula(a, c, b))
        p, q, r = (sp.Rational(*mpmath.libmp.to_rational(value._mpf_)) for value in (a, c, b))
        q = q if q**2 < p * r * (1 - sp.S(2) ** -bits) else sp.sign(q) * sp.sqrt(p * r)
        return mp.mpf(as_mpf(quadrature.expectation(phi, p, q, r, bits)))

    return covariance_map
