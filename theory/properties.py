"""Properties of an expression in x. Each is proved, or `Undetermined` is raised."""

import heapq
import itertools
import math
from contextlib import suppress

import sympy as sp

from widelimit.theory.algebra import normal_form
from widelimit.theory.catalogue import x
from widelimit.theory.enclosures import LINE, Interval, Undetermined, enclose, iv, rational, sign_of, span
from widelimit.theory.pieces import JUMPS, PROBES, Piece, Undefined, slope, split, vanishes
from widelimit.theory.tails import Tail
from widelimit.theory.zeros import sign_at, tail, zeros

WINDOW = sp.S(32)  # where to look at a function that has kinks without end
_FAR = sp.S(10**9)
_SHARPNESS = 1e-7
_MOST_BOXES = 600


def some_pieces(expr: sp.Expr) -> tuple[Piece, ...]:
    """The pieces on the whole line or, failing that, near the origin."""
    try:
        return split(expr)
    except Undetermined:
        return split(expr, -WINDOW, WINDOW)


def check_domain(expr: sp.Expr) -> None:
    """Raise `Undefined` at a point where `expr` is found not to be real and finite."""
    with suppress(Undetermined):
        split(expr, -sp.S.One, sp.S.One)  # within reach even where the kinks are too dense to follow further
    with suppress(Undetermined):
        if some_pieces(expr)[-1].hi is not sp.oo:
            for far in (-_FAR, _FAR):
                if enclose(expr, enclose(far)) == LINE:
                    raise Undefined(far)


def outgrows_gaussians(expr: sp.Expr) -> bool:
    """Whether `expr` is found to grow as fast as some exp(qx²), and so to have no mean under a wide Gaussian."""
    for side in (-1, 1) if expr.has(sp.exp, sp.sinh, sp.cosh) else ():
        far = iv.mpf(2) ** 100
        if abs(enclose(expr, side * far)).a > iv.exp(far**1.75):
            return True
        with suppress(Undetermined):
            if (growth := tail(expr, side)).order[0] > 0 and growth.has_definite_lead:
                return True
    return False


def is_zero(expr: sp.Expr) -> bool:
    """Whether `expr` is zero, isolated points aside."""
    if expr == 0:
        return True
    if expr.free_symbols <= {x} and any(sign_of(enclose(expr, probe)) for probe in PROBES):
        return False
    try:
        pieces = split(expr)
    except Undetermined:
        return vanishes(expr)
    if len(pieces) > 1 and expr.free_symbols <= {x}:
        return False
    return all(vanishes(piece.expr) for piece in pieces)


def exceeds_degree(expr: sp.Expr, degree: int) -> bool:
    """True if a finite difference shows that `expr` is no polynomial of at most this degree."""
    if expr.free_symbols - {x}:
        return False
    for start, step in itertools.pairwise(PROBES[:4]):
        values = (enclose(expr, start + k * step) for k in range(degree + 2))
        if sign_of(sum((-1) ** k * math.comb(degree + 1, k) * value for k, value in enumerate(values))):
            return True
    return False


def as_polynomial(expr: sp.Expr) -> sp.Expr | None:
    """The polynomial that `expr` equals, or None if there is none."""
    if expr.is_polynomial(x):
        return sp.expand(expr)
    pieces = some_pieces(expr)
    if len(pieces) > 1:
        if expr.free_symbols - {x}:  # some value of a parameter may close the kinks
            raise Undetermined
        return None
    whole = pieces[0].expr if pieces[0].hi is sp.oo else expr
    if whole.is_polynomial(x):
        return sp.expand(whole)
    for side in (-1, 1):
        with suppress(Undetermined):
            far = tail(whole, side)
            if far.order[:2] > (0, 0) and far.sign:
                return None
            if far.order[:2] <= (0, 0) and exceeds_degree(whole, max(0, int(far.order[2]))):
                return None
    if abs(enclose(whole)).b < iv.inf and exceeds_degree(whole, 0):
        return None
    if not (simple := normal_form(whole)).is_polynomial(x):
        raise Undetermined
    return simple


def is_continuous(expr: sp.Expr) -> bool:
    """Whether `expr` has no jump."""
    if not any(node.has(x) for node in expr.atoms(*JUMPS)):
        return True
    pieces = some_pieces(expr)
    if any(sign_at(left.expr - right.expr, right.lo) for left, right in itertools.pairwise(pieces)):
        return False
    if pieces[-1].hi is not sp.oo and not _period(expr):
        raise Undetermined
    return True


def _period(expr: sp.Expr) -> sp.Expr | None:
    """A period of `expr`, if it is a function of waves that share one no longer than the window."""
    rates = {wave: wave.args[0].diff(x) for wave in expr.atoms(sp.sin, sp.cos) if not wave.args[0].diff(x).free_symbols}
    if expr.xreplace({wave: sp.Dummy(real=True) for wave in rates}).has(x):
        return None
    first, *others = [rate for rate in rates.values() if rate != 0] or [sp.oo]
    if not all((rate / first).is_Rational for rate in others):
        return None
    period = 2 * sp.pi / abs(first) * math.lcm(*((rate / first).q for rate in others))
    return period if period < 2 * WINDOW else None


def homogeneity(expr: sp.Expr) -> sp.Expr | None:
    """The k for which `expr` is a multiple of |x|ᵏ on each half-line."""
    pieces = split(expr)
    if [piece.lo for piece in pieces[1:]] not in ([], [0]):
        return None
    t, degrees = sp.Dummy(positive=True), set()
    for half in (pieces[0].expr.xreplace({x: -t}), pieces[-1].expr.xreplace({x: t})):
        factor, degree = sp.factor_terms(sp.expand(half) if half.is_polynomial(t) else half).as_coeff_exponent(t)
        if factor.has(t):
            return None
        if factor != 0:
            degrees.add(degree)
    return None if len(degrees) > 1 else next(iter(degrees), sp.S.One)


def lipschitz(expr: sp.Expr) -> sp.Expr:
    """sup |φ'|, exactly where the turning points of φ' can be found, and otherwise a proved upper bound."""
    if not is_continuous(expr):
        return sp.oo
    period = expr.has(sp.sin, sp.cos) and _period(slope(expr))
    pieces = split(expr, sp.S.Zero, period) if period else some_pieces(expr)
    slopes = [piece._replace(expr=piece.expr.diff(x)) for piece in pieces]
    if expr.free_symbols - {x}:
        if pieces[-1].hi is not sp.oo or any(piece.expr.has(x) for piece in slopes):
            raise Undetermined
        return sp.Max(*(abs(piece.expr) for piece in slopes))
    peaks, hard = [sp.S.Zero], []
    for piece in slopes:
        try:
            peaks += _ends(piece)
            if sp.oo not in peaks:
                peaks += [abs(piece.expr.xreplace({x: turn})) for turn in _turns(piece)]
        except Undetermined:
            hard.append(piece)
    if sp.oo in peaks:
        return sp.oo
    best = max(peaks, key=lambda peak: enclose(peak).b)
    bounds = [bound for piece in hard for bound in _bounds(piece, enclose(best).b)]
    bounds += [enclose(peak).b for peak in set(peaks) if sp.expand(peak - best) != 0]  # in case of a near tie
    if pieces[-1].hi is not sp.oo and not period:
        bounds += [abs(Tail(slope(expr).xreplace({x: side * x}), int(WINDOW)).range).b for side in (-1, 1)]
    bound = max(bounds, default=0)
    if bound <= enclose(best).a:
        return best
    if not 1e-300 < bound < 1e300:
        raise Undetermined
    unit = sp.S(10) ** (math.floor(math.log10(float(bound))) - 6)
    return sp.ceiling(rational(bound) / unit) * unit


def _ends(piece: Piece) -> list[sp.Expr]:
    """|f| at the two ends of the piece."""
    ends = [
        abs(tail(piece.expr, side).limit if end.is_infinite else piece.expr.xreplace({x: end}))
        for side, end in ((-1, piece.lo), (1, piece.hi))
    ]
    if sp.nan in ends:
        raise Undetermined
    return ends


def _turns(piece: Piece) -> tuple[sp.Expr, ...]:
    return zeros(piece.expr.diff(x), piece.lo, piece.hi, False)


def _bounds(piece: Piece, reached: Interval) -> list[Interval]:
    """Upper bounds that together cover |f| on the piece."""
    bounds, (lo, hi, f) = [], piece
    for side, end, other in ((-1, piece.lo, piece.hi), (1, piece.hi, piece.lo)):
        if end.is_infinite:
            far = tail(f, side, other)
            bounds.append(abs(far.range).b)
            lo, hi = (sp.S(-far.start), hi) if side < 0 else (lo, sp.S(far.start))
    return [*bounds, _supremum(f, span(lo, hi), max([reached, *bounds]))]


def _supremum(f: sp.Expr, whole: Interval, reached: Interval) -> Interval:
    """An upper bound on |f|, by branch and bound, which stops once it is sharp or below `reached`."""
    derivative, order = f.diff(x), itertools.count()
    boxes: list[tuple[float, int, Interval, Interval]] = []
    halves = [whole]
    for _ in range(_MOST_BOXES):
        for box in halves:
            centre = enclose(f, box.mid)
            reached = max(reached, abs(centre).a)
            bound = abs(enclose(f, box)).b
            if bound > reached:
                bound = min(bound, abs(centre + enclose(derivative, box) * (box - box.mid)).b)
            heapq.heappush(boxes, (-float(min(bound, iv.mpf(1e300))), next(order), bound, box))
        _, _, bound, box = boxes[0]
        if bound <= reached * (1 + _SHARPNESS):
            break
        heapq.heappop(boxes)
        halves = [iv.mpf([box.a, box.mid]), iv.mpf([box.mid, box.b])]
    else:
        raise Undetermined
    return max(entry[2] for entry in boxes)
