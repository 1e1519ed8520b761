"""An expression for all x ≥ R, as a short sum of terms c xᵖ exp(q x² + m x) in which each c lies in an interval.

Plain intervals see x·exp(-x) on [R, ∞) as ∞·0. These sums keep rational coefficients exact, so leading terms cancel,
and they give limits, growth and bounds that hold on the whole half-line.
"""

from functools import reduce
from typing import Any

import sympy as sp

from widelimit.theory.catalogue import x
from widelimit.theory.enclosures import IMAGES, Interval, Undetermined, enclose, hull, iv, rational, sign_of

Order = tuple[Any, Any, Any]  # (q, m, p), which compare as the terms grow
Terms = dict[Order, Any]  # each coefficient is a SymPy number, or an interval

BOUNDED: Order = (0, 0, 0)
_MOST_TERMS = 12
_UNIT = iv.mpf([0, 1])


def _interval(coefficient: Any) -> Interval:
    return enclose(coefficient) if isinstance(coefficient, sp.Expr) else coefficient


def _alike(u: Any, v: Any) -> tuple[Any, Any]:
    return (u, v) if isinstance(u, sp.Expr) and isinstance(v, sp.Expr) else (_interval(u), _interval(v))


def _shift(order: Order, other: Order, times: Any = 1) -> Order:
    return order[0] + times * other[0], order[1] + times * other[1], order[2] + times * other[2]


def _add(*sums: Terms) -> Terms:
    total: Terms = {}
    for terms in sums:
        for order, coefficient in terms.items():
            u, v = _alike(total.get(order, sp.S.Zero), coefficient)
            total[order] = u + v
    return {order: coefficient for order, coefficient in total.items() if coefficient != 0}


def _scale(terms: Terms, factor: Any, order: Order = BOUNDED) -> Terms:
    pairs = {_shift(own, order): _alike(coefficient, factor) for own, coefficient in terms.items()}
    return {own: u * v for own, (u, v) in pairs.items()}


class Tail:
    """`expr` on [start, ∞). Raises `Undetermined` where it cannot be expanded."""

    def __init__(self, expr: sp.Expr, start: int) -> None:
        self.start = start
        self.terms = self._expand(expr)
        self.order, self.coefficient = self._leading(self.terms)

    @property
    def sign(self) -> int:
        """The sign that holds on the whole half-line, or 0."""
        return sign_of(self.coefficient)

    @property
    def has_definite_lead(self) -> bool:
        """Whether the leading term alone has a sign, so that a later start would give the sum one."""
        return bool(self.terms and sign_of(_interval(self.terms[self.order])))

    @property
    def range(self) -> Interval:
        """An interval that holds every value, if they are bounded."""
        return self._relative(self.terms, BOUNDED)

    @property
    def limit(self) -> sp.Expr:
        """The exact limit as x → ∞."""
        if self.order > BOUNDED and self.has_definite_lead:
            return sign_of(_interval(self.terms[self.order])) * sp.oo
        limit = self.terms.get(BOUNDED, sp.S.Zero)
        if self.order > BOUNDED or not isinstance(limit, sp.Expr):
            raise Undetermined
        return limit

    def _relative(self, terms: Terms, order: Order) -> Interval:
        """The range of the sum divided by a term of this order, which must outgrow the others from the start."""
        total = iv.mpf(0)
        for own, coefficient in terms.items():
            q, m, p = gap = _shift(own, order, -1)
            if gap > BOUNDED or 2 * q * self.start + m + sp.S(max(p, 0)) / self.start > 0:
                raise Undetermined
            ratio = enclose(sp.exp(q * x**2 + m * x) * x**p, iv.mpf(self.start))
            total += _interval(coefficient) * (1 if gap == BOUNDED else _UNIT * ratio)
        return total

    def _leading(self, terms: Terms) -> tuple[Order, Interval]:
        order = max(terms, default=BOUNDED)
        return order, self._relative(terms, order)

    def _multiply(self, u: Terms, v: Terms) -> Terms:
        product = _add(*(_scale(u, coefficient, order) for order, coefficient in v.items()))
        orders = sorted(product, reverse=True)
        if len(orders) <= _MOST_TERMS:
            return product
        order, rest = self._leading({order: product[order] for order in orders[_MOST_TERMS:]})
        return {**{kept: product[kept] for kept in orders[:_MOST_TERMS]}, order: rest}

    def _expand(self, expr: sp.Expr) -> Terms:
        if not expr.has(x):
            if expr.free_symbols:
                raise Undetermined
            return _add({BOUNDED: expr})
        if expr == x:
            return {(0, 0, 1): sp.S.One}
        if expr.is_Add:
            return _add(*map(self._expand, expr.args))
        if expr.is_Mul:
            return reduce(self._multiply, map(self._expand, expr.args))
        if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
            return reduce(self._multiply, [self._expand(expr.base)] * int(expr.exp))
        if expr.is_Pow and expr.exp.is_Rational:
            order, lead, ratio = self._factor(self._expand(expr.base))
            size = lead**expr.exp if isinstance(lead, sp.Expr) else enclose(x**expr.exp, lead)
            return _scale(self._near(x**expr.exp, ratio), size, _shift(BOUNDED, order, expr.exp))
        if isinstance(expr, sp.Piecewise | sp.Max | sp.Min):
            branches = [pair.expr for pair in expr.args] if isinstance(expr, sp.Piecewise) else expr.args
            return _add(*(_scale(self._expand(branch), _UNIT) for branch in branches))
        if expr.is_Pow or expr.func not in IMAGES:
            raise Undetermined
        return self._apply(expr.func, self._expand(expr.args[0]))

    def _factor(self, terms: Terms) -> tuple[Order, Any, Terms]:
        """The sum as its leading term, which must not vanish, times a sum that tends to 1."""
        order, size = self._leading(terms)
        if not sign_of(size):
            raise Undetermined
        rest = {own: coefficient for own, coefficient in terms.items() if own != order}
        ratio = _scale(rest, 1 / terms[order], _shift(BOUNDED, order, -1))
        return order, terms[order], {**ratio, BOUNDED: sp.S.One}

    def _near(self, function: sp.Expr, terms: Terms) -> Terms:
        """f(c + ε) = f(c) + f'(ξ) ε, for a bounded sum."""
        centre = terms.get(BOUNDED, sp.S.Zero)
        slope = enclose(function.diff(x), hull(_interval(centre), self._relative(terms, BOUNDED)))
        if abs(slope).b == iv.inf:
            raise Undetermined
        value = function.subs(x, centre) if isinstance(centre, sp.Expr) else enclose(function, centre)
        return _add({BOUNDED: value}, _scale({own: c for own, c in terms.items() if own != BOUNDED}, slope))

    def _apply(self, function: Any, u: Terms) -> Terms:
        order, size = self._leading(u)
        sign, one = sp.S(sign_of(size)), {BOUNDED: sp.S.One}
        if function is sp.Abs:
            return _scale(u, sign) if sign else {order: abs(size)}
        if function in (sp.sign, sp.Heaviside):
            return _add({BOUNDED: function(sign) if sign else enclose(function(x))})
        if function is sp.log:
            (q, m, p), lead, ratio = self._factor(u)
            constant = sp.log(lead) if isinstance(lead, sp.Expr) else enclose(sp.log(x), lead)
            growth = {(0, 0, 2): sp.S(q), (0, 0, 1): sp.S(m), (0, 0, sp.S.Half): enclose(sp.S(p)) * _UNIT}
            return _add(growth, {BOUNDED: constant}, self._near(sp.log(x), ratio))  # 0 < log x < √x
        if order <= BOUNDED:
            return self._near(function(x), u)
        if function is sp.exp:
            return self._exp(u)
        if function in (sp.sinh, sp.cosh):
            other = _scale(self._exp(_scale(u, -sp.S.One)), sp.S.One if function is sp.cosh else -sp.S.One)
            return _scale(_add(self._exp(u), other), sp.S.Half)
        if sign and function in (sp.tanh, sp.erf):  # 0 < 1 - tanh u < 2 exp(-2u), and 0 < 1 - erf u < exp(-u²)
            decay = _scale(u, -2 * sign) if function is sp.tanh else _scale(self._multiply(u, u), -sp.S.One)
            return _scale(_add(one, _scale(self._exp(decay), -2 * _UNIT)), sign)
        if function is sp.asinh:
            return _scale(u, _UNIT)
        if function in (sp.sin, sp.cos, sp.tanh, sp.erf, sp.erfc, sp.atan):
            return {BOUNDED: enclose(function(x))}
        raise Undetermined

    def _exp(self, u: Terms) -> Terms:
        growing = {order: coefficient for order, coefficient in u.items() if order > BOUNDED}
        q, m = growing.get((0, 0, 2), sp.S.Zero), growing.get((0, 0, 1), sp.S.Zero)
        if set(growing) <= {(0, 0, 1), (0, 0, 2)} and isinstance(q, sp.Expr) and isinstance(m, sp.Expr):
            rest = {order: coefficient for order, coefficient in u.items() if order <= BOUNDED}
            return _scale(self._near(sp.exp(x), rest), sp.S.One, (q, m, 0))
        order, size = self._leading(u)
        if order[:2] != (0, 0) or not (order[2] == 1 or (order[2] > 1 and size.b < 0)) or abs(size).b == iv.inf:
            raise Undetermined
        return {(0, rational(size.b) * sp.S(self.start) ** sp.floor(order[2] - 1), 0): _UNIT}  # xᵖ ≥ startᵖ⁻¹ x
