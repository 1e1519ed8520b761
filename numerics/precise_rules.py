"""Gauss-Legendre rules with a proved error, for a function of a standard normal.

A panel's order comes from a bound on the integrand in a Bernstein ellipse around it, never from samples, so a narrow
feature cannot slip between the nodes: it makes the bound large, and the panel is halved.
"""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import acb, arb, ctx

from widelimit.errors import ConvergenceError, LimitError
from widelimit.numerics.precise_balls import Ball, Function, as_function, bounding_function, constant
from widelimit.theory.activations import Activation
from widelimit.theory.enclosures import supremum
from widelimit.theory.pieces import Piece

Bound = Callable[[Ball, Ball, Ball], Ball]  # of |f|, within a real and an imaginary distance of a real centre

MOST_PANELS = 40_000
_REAL, _IMAGINARY = 2.125, 1.875  # the semi-axes of the ellipse in which each node gains 4 bits
_INFINITE = arb.pos_inf()


class Integrand:
    """f(z) = φ(σz), in analytic pieces. Outside |z| ≤ `reach` its norm is below `tolerance`."""

    def __init__(self, phi: Activation, variance: sp.Expr, bits: int, reach: int = 0) -> None:
        self.name, self.sigma = phi.name, constant(variance).sqrt() if variance != 0 else arb(0)
        self.reach = max(reach, math.ceil(math.sqrt(4 * math.log(2) * (bits + 8))))
        deviation = float(self.sigma)
        if variance != 0 and not 1e-100 < deviation < 1e100:
            raise LimitError(f"A variance is {(self.sigma**2).str(3, radius=False)}; keep it between 1e-200 and 1e200.")

        def largest(distance: int) -> Ball:
            return _supremum(phi, math.ceil(math.log2(max(deviation * distance, 1e-300))))

        self.size = largest(1) if largest(1) > 0 else arb(1)  # a guess at the norm, which only sets the tolerance
        self.tolerance = self.size * arb(2) ** -bits

        def is_negligible(shells: list[int]) -> bool:
            """The norm there is at most the sum over shells of sup |f| times the root of the shell's probability."""
            near, *far = (arb(-r * r / 4).exp() for r in shells)
            rough = largest(2 * shells[0]) * near + largest(2 * shells[-1]) * sum(far)  # needs fewer suprema
            terms = (largest(2 * r) * root for r, root in zip(shells, [near, *far], strict=True))
            return bool(rough < self.tolerance or sum(terms) < self.tolerance)

        while not is_negligible(_shells(self.reach)):
            self.reach += self.reach // 4
            if self.reach > 5000:
                raise ConvergenceError(f"Cannot bound the growth of {phi.name!r} at this variance; lower the variance.")
        self.largest = largest(2 * self.reach)
        pieces = phi.pieces_within(2 * deviation * self.reach) if variance != 0 else [Piece(0, 0, phi(0))]
        self.kinks = [constant(piece.lo) / self.sigma for piece in pieces[1:]]
        self._marks = [kink.mid() for kink in self.kinks]
        functions = {expr: (as_function(expr), bounding_function(expr)) for expr in {piece.expr for piece in pieces}}
        self._functions = [functions[piece.expr] for piece in pieces]

    def piece_at(self, z: Ball) -> int:
        """The index of the piece that holds z."""
        return bisect.bisect(self._marks, z.mid())

    def kinks_near(self, centre: Ball, radius: Ball) -> list[Ball]:
        """The kinks within `radius` of `centre`."""
        return self.kinks[self.piece_at(centre - radius) : self.piece_at(centre + radius)]

    def function(self, z: Ball) -> Function:
        """The analytic function that f equals around z."""
        function, sigma = self._functions[self.piece_at(z)][0], self.sigma
        return lambda t: function(sigma * t)

    def bound(self, centre: Ball, real: Ball, imaginary: Ball) -> Ball:
        """A `Bound` for the piece that holds the centre."""
        box = acb(centre + arb(0, real), arb(0, imaginary)) * self.sigma
        value = self._functions[self.piece_at(centre)][1](box)
        return value.abs_upper() if value.is_finite() else _INFINITE


def _shells(reach: int) -> list[int]:
    """Where each shell starts. An activation grows more slowly than exp(x²), so later ones add nothing."""
    return [reach << doubling for doubling in range(4)]


@lru_cache(maxsize=1024)
def _supremum(phi: Activation, doublings: int) -> Ball:
    """A bound on |φ(x)| for |x| ≤ 2^doublings."""
    _, mantissa, exponent, _ = supremum(phi.expr, 2.0**doublings)._mpi_[1]
    return _INFINITE if mantissa == 0 and exponent != 0 else (arb(int(mantissa)) * arb(2) ** int(exponent)).abs_upper()


@lru_cache(maxsize=512)
def _legendre(order: int, bits: int) -> list[tuple[Ball, Ball]]:
    """The order is even, and the rule symmetric."""
    half = [arb.legendre_p_root(order, k, weight=True) for k in range(order // 2)]
    return half + [(-node, weight) for node, weight in half]


class Rule:
    """Nodes for E f(z) over |z| ≤ reach, where f is analytic between the `cuts`. The error is at most `error`.

    `real_bound` bounds |f| on the real line. With `degree`, the rule serves f times any orthonormal Hermite polynomial
    up to that degree, as those stay below 1.09 exp(x²/4 + √degree |y|) at x + iy.
    """

    def __init__(
        self, bound: Bound, real_bound: Ball, cuts: Sequence[Ball], reach: int, tolerance: Ball, degree: int = 0
    ) -> None:
        self.panels: list[tuple[Ball, Ball, int]] = []
        self.error = arb(0)
        decay, growth = 4 if degree else 2, math.sqrt(degree)
        inner = sorted((cut for cut in cuts if abs(cut.mid()) < reach), key=lambda cut: cut.mid())
        todo = list(pairwise([arb(-reach), *inner, arb(reach)]))
        for _ in range(MOST_PANELS):
            if not todo:
                return
            lo, hi = todo.pop()
            centre, half = (lo + hi) / 2, (hi - lo) / 2
            c, h = abs(float(centre)), abs(float(half))
            error = real_bound * half.abs_upper() * arb(-(max(c - h, 0) ** 2) / decay).exp()
            if not error < tolerance:
                exponent = (_IMAGINARY * h) ** 2 / 2 + growth * _IMAGINARY * h - max(c - _REAL * h, 0) ** 2 / decay
                error = bound(centre, _REAL * half, _IMAGINARY * half) * half.abs_upper() * 3 * arb(exponent).exp()
                order = _order(error, tolerance)
                if order > _order(real_bound * arb(-(max(c - h, 0) ** 2) / decay).exp(), tolerance) * 1.5 + 16:
                    todo += [(lo, centre), (centre, hi)]
                    continue
                self.panels.append((centre, half, int(order)))
                error *= arb(16) ** -int(order)
            self.error += error
        raise ConvergenceError(
            f"The integral needs over {MOST_PANELS:,} panels; ask for fewer digits or a lower variance."
        )

    def __len__(self) -> int:
        return sum(order for _, _, order in self.panels)

    def nodes(self, function_at: Callable[[Ball], Function]) -> Iterator[tuple[Ball, Ball, Ball]]:
        """Each node, its weight with the normal density, and the value there of the function for its panel."""
        density = 1 / (2 * arb.pi()).sqrt()
        for centre, half, order in self.panels:
            function, width = function_at(centre), half * density
            for node, weight in _legendre(order, ctx.prec):
                z = centre + half * node
                yield z, weight * width * (z * z / -2).exp(), function(z)


def _order(error: Ball, tolerance: Ball) -> Any:
    """The nodes that bring `error` down to `tolerance`, as a multiple of 4 so that rules are shared."""
    if not error.is_finite():
        return math.inf
    return 4 * math.ceil(min(float((error / tolerance).log()), 1e9) / math.log(16) / 4) if error > tolerance else 4
