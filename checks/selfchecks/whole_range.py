"""Searches of our evaluators over their whole range. Each must give the accuracy asked for, or refuse.

The oracles are exact solutions, high precision, and relations that need no oracle. Each evaluator's claim runs a slice
of its searches, and `make search` runs them all for longer.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Literal, NamedTuple

import mpmath
import numpy as np
from flint import arb, arb_mat
from hypothesis import strategies as st

from widelimit.checks.conditions import ANY
from widelimit.checks.engine.claims import claim
from widelimit.checks.engine.comparisons import Comparison, at_most, equal, every
from widelimit.checks.engine.probes import Probe, Probes
from widelimit.checks.engine.runs import Run
from widelimit.checks.instruments.finite_width import other_layered
from widelimit.checks.instruments.oracles import depth_limit, linear_kernel, natural_scale
from widelimit.checks.selfchecks import large_jobs as large
from widelimit.checks.selfchecks.ranges import (
    Case,
    Draw,
    Kind,
    OtherNetworks,
    cut_into_blocks,
    is_hard,
    solve_kernel,
    stands_for_diffusion,
    within_allowance,
)
from widelimit.errors import ConvergenceError, LimitError
from widelimit.numerics.certificates.certificate import certify
from widelimit.numerics.certificates.maps import ball_map, is_closed
from widelimit.numerics.certificates.recursion import enclose_kernels, exact_start
from widelimit.numerics.inputs import Array
from widelimit.numerics.kernels.functions import kernel, kernel_path
from widelimit.numerics.precise.recursion import precise_kernel
from widelimit.numerics.precise.values import covariance_map, from_mpf
from widelimit.theory.activations import Activation, activation
from widelimit.theory.analysis.balls import precision
from widelimit.theory.models import Model, ResNet

probe = Probes("x8_ranges", largest=1_000, X=1e52, entries=60, depth=300, digits=60)

_PROMISED = {"z": 8, "tol": 1e-12}  # for the identity, a refusal within these is a fault


@probe.up_to(depth=10**6)
def linear_network(model: Model, X: Array, kind: Kind, tol: float) -> Comparison:
    """The identity has an exact kernel in every architecture."""
    try:
        found = solve_kernel(model, X, kind, tol)
    except (ConvergenceError, LimitError) as refusal:
        z = model.sigma_w * (model.end if model.shared else np.sqrt(model.end))
        if not model.is_continuous or z > _PROMISED["z"] or tol < _PROMISED["tol"] or "Σ⁰" in str(refusal):
            raise
        return Comparison(False, "sampled", f"the identity's {kind} kernel is promised here, but: {refusal}")
    return within_allowance("its exact series", model, X, kind, found, linear_kernel(model, X, kind), tol)


@probe
def against_high_precision(model: Model, X: Array, kind: Kind, tol: float) -> Comparison:
    found = kernel(model, X, kind=kind, tol=tol)
    digits = round(-np.log10(tol)) + 2
    precise = np.array(precise_kernel(model, X, kind, digits).tolist(), dtype=float)
    return within_allowance("high precision", model, X, kind, found, precise, tol)


@probe
def against_deep_resnets(model: Model, X: Array, kind: Kind, tol: float) -> Comparison:
    """The extrapolation's own estimate of its error is trusted only where it is small, and then with a margin."""
    found = solve_kernel(model, X, kind, tol)
    scale = natural_scale(found) + 1e-300

    def finite(depth: int) -> Array:
        return kernel(cut_into_blocks(model, depth), X, kind=kind, tol=1e-11) / scale

    limit, error = depth_limit(finite, 1024, 5)
    if error > 1e-6:
        return Comparison(None, "sampled", "ResNets of depth 1,024 are too far from their limit")
    return within_allowance("deep ResNets", model, X, kind, found, limit * scale, tol + 100 * error + 1e-10)


@probe
def same_by_another_route(
    model: Model, X: Array, kind: Kind, tol: float, route: Literal["tol", "rows", "time", "path"]
) -> Comparison:
    """A tighter tolerance, more rows, time in other units, or a longer network read part of the way along."""
    found, tighter = solve_kernel(model, X, kind, tol), max(tol / 1000, min(tol, 1e-12))
    if route == "rows":
        more = np.vstack([X[::-1], X[:1] * 1.7, -X[:1] / 30, np.ones_like(X[:1]) / model.sigma_u])
        other = solve_kernel(model, more, kind, tighter)[1::-1, 1::-1]
    elif route == "time" and model.is_continuous and not model.sigma_b:
        other = solve_kernel(
            replace(model, T=model.T * 9, sigma_w=model.sigma_w / (9 if model.shared else 3)), X, kind, tighter
        )
    elif route == "path" and not stands_for_diffusion(model):
        longer = _longer(model)
        other = kernel_path(longer, X, [model.end, longer.end], kind, tighter)[0]
    else:
        other = solve_kernel(model, X, kind, tighter)
    return within_allowance(f"the route by {route}", model, X, kind, found, other, tol + tighter)


def _longer(model: Model) -> Model:
    """A network that starts as this one does. A ResNet's steps are listed, so equal steps are solved in both ways."""
    if model.is_continuous:
        return replace(model, T=1.2 * model.T)
    if not model.skip:
        return model.with_layers(model.layers + 1)
    steps = [model.step_in(float, block) for block in range(model.layers)]
    return replace(model, depth=model.layers + 1, step=[*steps, max(steps, default=0) / 2])


@probe
def certified_bound(model: Model, X: Array) -> Comparison:
    """At finite depth the least eigenvalue comes from high precision, and otherwise from a tight solve."""
    found, what = certify(model, X), f"{model.activation}, the certified bound and the least eigenvalue"
    if found.lower_bound is None:
        return Comparison(None, "sampled", found.reason)
    if not model.is_continuous:
        with mpmath.workdps(60):
            K = precise_kernel(model, X, digits=50)
            least, slack = min(mpmath.eigsy(K, eigvals_only=True)), 1e-49 * sum(K[i, i] for i in range(len(X)))
            if found.status == "singular":
                return equal(what, mpmath.mpf(0), least, tolerance=slack)
            return at_most(what, mpmath.mpf(found.lower_bound), least, slack=slack)
    gram = kernel(model, X, tol=1e-11, method="direct")
    return at_most(what, found.lower_bound, np.linalg.eigvalsh(gram)[0], slack=2e-11 * gram.trace())


@probe
def precise_against_balls(model: Model, X: Array, digits: int) -> Comparison:
    """The certificates' recursion shares no sum with `precise_kernel`, and its error is proved."""
    found = precise_kernel(model, X, digits=digits)
    with precision(8192):
        balls = enclose_kernels(model, exact_start(model, X), ball_map(model.activation)).output
        precise = arb_mat([[from_mpf(value) for value in row] for row in found.tolist()])
        return every(
            *(
                equal(
                    f"{model.activation}, {digits} digits against balls",
                    precise[i, j],
                    balls[i, j],
                    tolerance=(precise[i, i] * precise[j, j]).sqrt().upper() / 10**digits + arb(2) ** -4000,
                )
                for i, j in ((0, 0), (0, 1), (1, 1))
            )
        )


@probe
def quadrature_against_closed_form(phi: Activation, s: float, t: float, rho: float, digits: int) -> Comparison:
    a, c, b = Fraction(s) ** 2, Fraction(s) * Fraction(t) * Fraction(rho), Fraction(t) ** 2
    closed, integrated = (covariance_map(phi, a, c, b, digits, method=method) for method in ("auto", "quadrature"))
    return equal(f"{phi}, V to {digits} digits by quadrature", integrated, closed, tolerance=abs(closed) / 10**digits)


def _kernel_case(draw: Draw, model: Model, X: Array | None = None) -> Case:
    return {
        "model": model,
        "X": draw.pair() if X is None else X,
        "kind": draw.kind(model.activation),
        "tol": draw.tol(),
    }


def _one_layer(draw: Draw, phi: Activation) -> Case:
    """Ball quadrature is quick in one dimension, so the rows are mostly parallel or orthogonal."""
    is_any_angle = is_closed(phi) or (draw.effort == 2 and draw.chance(0.3))
    X = draw.pair(None if is_any_angle else draw.choice([0, np.pi / 2, np.pi]))
    case = _kernel_case(draw, ResNet(phi, 0), X)
    return case | {"kind": "nngp"} if case["kind"] == "hidden" else case  # which would need no V


def _named(draw: Draw) -> Case:
    return _one_layer(draw, draw.activation())


def _formula(draw: Draw) -> Case:
    return _one_layer(draw, draw.formula())


def _finite(draw: Draw) -> Case:
    phi = draw.activation(closed=not (draw.effort == 2 and draw.chance(0.02)))
    depths = ((3, 20), (8, 100), (12, 250))[draw.effort] if is_closed(phi) else (draw.effort // 2, draw.effort)
    return _kernel_case(draw, draw.layered(phi, *depths))


def _linear(draw: Draw, continuous: bool) -> Case:
    phi, depths = activation("identity"), ((100, 10**3), (1000, 10**5), (10_000, 10**6))[draw.effort]
    return _kernel_case(draw, draw.flow(phi) if continuous else draw.layered(phi, *depths))


def _affordable_flow(draw: Draw, phi: Activation, X: Array) -> Model:
    """Fine grids take seconds, and double integrals on them take minutes. So those come with effort, and seldom."""
    most = (3, 8, 16)[draw.effort] if is_closed(phi) else (1, 2, 8 if draw.chance(0.05) else 3)[draw.effort]
    model = draw.flow(phi, most)
    if is_hard(model, X) and not (draw.effort == 2 and draw.chance(0.1)):
        X *= min(1, 1 / (model.sigma_u * np.abs(X).max()))
        return draw.flow(phi, 1) if phi.kinks != () else model
    return model


def _flow(draw: Draw, closed: bool | None = None) -> Case:
    closed = closed or draw.chance(0.8 if draw.effort == 2 else 1)
    phi, X = draw.activation(closed, jumps=draw.effort > 0), draw.pair()  # a jump needs the finest grids
    case = _kernel_case(draw, _affordable_flow(draw, phi, X), X)
    return case if draw.effort == 2 or phi.homogeneity == 1 else _eased(case)


def _eased(case: Case) -> Case:
    """A flow that is solved in seconds. At a large variance, or near rounding, a closed V gives way to integrals."""
    model, X = case["model"], case["X"]
    deviation = model.sigma_u * np.abs(X).max()
    is_easy = is_closed(model.activation) and model.activation.is_continuous
    return case | {"X": X * min(1, 5 / deviation), "tol": max(case["tol"], 1e-8 if is_easy else 1e-4)}


def _routes(draw: Draw) -> Case:
    return _flow(draw) | {"route": draw.choice(["tol", "rows", "time", "path"])}


def _deep_routes(draw: Draw) -> Case:
    """Without a closed V there is no oracle for a deep network, and so two routes must agree."""
    phi = draw.formula() if draw.effort == 2 and draw.chance(0.2) else draw.activation()
    case = _kernel_case(draw, draw.layered(phi, 4 + 8 * draw.effort, 40))
    return case | {"route": draw.choice(["tol", "rows", "path"])}


def _certificate(draw: Draw) -> Case:
    phi = draw.activation(closed=True)
    X = np.vstack([draw.pair(), draw.pair()[1:] if draw.chance(0.5) else np.empty((0, 2))])
    if draw.effort and draw.chance(0.15):
        flow = draw.flow(phi)
        return {"model": replace(flow, shared=True) if stands_for_diffusion(flow) else flow, "X": X}
    return {"model": draw.layered(phi, 4, 8), "X": X}


def _many_digits(draw: Draw) -> Case:
    model = draw.layered(draw.activation(closed=True), 3 + 2 * draw.effort, 10 + 40 * draw.effort)
    return {"model": model, "X": draw.pair(), "digits": int(draw.rng.integers(5, 50))}


def _quadrature(draw: Draw) -> Case:
    s = draw.decades(-8, 1)
    rho = draw.choice([1, -1, 0, round(draw.rng.uniform(-0.9, 0.9), 2)])
    case = {"phi": draw.activation(closed=True), "s": s, "t": s * draw.decades(-2, 0), "rho": rho}
    return case | {"digits": int(draw.rng.integers(5, 30))}


class Search(NamedTuple):
    """A probe of this claim's evaluator, its cases, and how many to try in each profile."""

    claim: str
    probe: Probe
    case: Callable[[Draw], Case]
    examples: tuple[int, int, int]
    serves: Callable[[Activation], bool] = lambda phi: True  # whether it is any use for a user's activation


def _is_identity(phi: Activation) -> bool:
    return phi == activation("identity")


SEARCHES = {
    "named V": Search("X.covariance-map", against_high_precision, _named, (10, 60, 100)),
    "formulas": Search("X.covariance-map", against_high_precision, _formula, (0, 0, 8)),
    "linear ResNets": Search("X.recursion", linear_network, lambda d: _linear(d, False), (10, 60, 120), _is_identity),
    "ResNets": Search("X.recursion", against_high_precision, _finite, (10, 80, 160), is_closed),
    "ResNet routes": Search("X.recursion", same_by_another_route, _deep_routes, (0, 20, 40)),
    "linear flows": Search("X.solver", linear_network, lambda d: _linear(d, True), (12, 80, 160), _is_identity),
    "flow routes": Search("X.solver", same_by_another_route, _routes, (6, 20, 40)),
    "flow limits": Search("X.solver", against_deep_resnets, lambda d: _flow(d, True), (0, 15, 30), is_closed),
    "clouds": Search("X.interpolation", large.interpolated_cloud, large.cloud, (0, 10, 20), is_closed),
    "flow clouds": Search("X.interpolation", large.interpolated_cloud, large.flow_cloud, (0, 2, 4), is_closed),
    "charted flows": Search("X.interpolation", large.interpolated_cloud, large.charted_flow, (0, 0, 2)),
    "charts": Search("X.interpolation", large.charted_against_integrals, large.chart, (0, 10, 20)),
    "certificates": Search("X.certificates", certified_bound, _certificate, (6, 30, 60), is_closed),
    "digits": Search("X.high-precision", precise_against_balls, _many_digits, (8, 40, 80), is_closed),
    "quadrature": Search("X.high-precision", quadrature_against_closed_form, _quadrature, (6, 30, 60), is_closed),
}


def _of_other_networks(search: Search, quick: int) -> Search:
    """The same search of MLPs, listed steps, diffusions and the input's own bias. `quick` is its fewest cases."""
    standard = search.examples[1]
    return search._replace(
        case=lambda draw: search.case(OtherNetworks(draw.seed, draw.effort, draw.phi)),
        examples=(quick, standard // 2, standard),
    )


_QUICK_CASES = {
    "linear ResNets": 8, "ResNets": 6, "ResNet routes": 0, "linear flows": 6, "flow routes": 0, "flow limits": 0,
    "clouds": 0, "flow clouds": 0, "certificates": 0, "digits": 0,
}  # fmt: skip
SEARCHES |= {f"{name} (others)": _of_other_networks(SEARCHES[name], quick) for name, quick in _QUICK_CASES.items()}


def search_range(run: Run, id: str) -> None:
    """Run this claim's searches. Much of the range is rightly refused, so most cases may be out of reach."""

    def draws(seed: int) -> st.SearchStrategy[Draw]:
        return st.integers(0, 10**9).map(lambda number: Draw([seed, number], run.size(0, 0, 1), run.activation))

    for search in SEARCHES.values():
        examples = run.size(*search.examples)
        if search.claim == id and examples and (run.activation is None or search.serves(run.activation)):
            run.search(search.probe, draws(run.seed()).map(search.case), examples=examples, out_of_reach=0.95)


@claim(
    "X.high-precision",
    title="Our high-precision values have all their digits",
    kind="step",
    statement=r"Ball quadrature gives the closed form of $V$, and the recursion in arbitrary precision lies in the "
    r"recursion's enclosure, at any scale and to the digits asked for.",
    hypotheses=(ANY,),
    evaluators=("X.enclosures", "X.covariance-map", "X.certificates"),
)
def high_precision(run: Run) -> None:
    for phi in run.activations("cos(x) - 1"):  # at this scale its closed form cancels to 0 in any fixed precision
        if is_closed(phi):
            run.case(precise_against_balls, model=ResNet(phi, 1), X=[[1e-20, 0.0], [1e-8, 1e-8]], digits=15)
        else:
            run.case(against_high_precision, model=ResNet(phi, 0), X=[[1.0, 0.0], [0.3, 0.5]], kind="nngp", tol=1e-10)
    if run.activation is None:
        for model in other_layered(activation("erf")):
            run.case(precise_against_balls, model=model, X=[[1.0, 0.5], [-0.4, 1.6]], digits=15)
    search_range(run, "X.high-precision")
