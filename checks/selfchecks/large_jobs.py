"""Probes of the patches and charts that only a large job uses, and the cases to try them on."""

from dataclasses import replace

import numpy as np

from widelimit.checks.engine.comparisons import Comparison, equal, every
from widelimit.checks.engine.probes import Probes
from widelimit.checks.selfchecks.ranges import (
    Case,
    Draw,
    Kind,
    is_hard,
    solve_kernel,
    stands_for_diffusion,
    within_allowance,
)
from widelimit.numerics.certificates.maps import is_closed
from widelimit.numerics.kernels.functions import kernel_diagonal
from widelimit.numerics.kernels.maps import CovarianceMap, charts, covariance_map
from widelimit.numerics.kernels.maps.atlas import ChartedMap
from widelimit.numerics.kernels.maps.polylines import polyline
from widelimit.theory.activations import Activation
from widelimit.theory.models import Model

probe = Probes("x9_large_jobs", largest=1_000, count=1_000, s=1e6, t=1e6)


@probe
def interpolated_cloud(model: Model, kind: Kind, tol: float, count: int, seed: int) -> Comparison:
    """Some rows are solved directly: the first, the longest and shortest, and the pairs that are closest."""
    X = Draw([seed], 0).cloud(count)
    found, norms = solve_kernel(model, X, kind, tol), np.linalg.norm(X, axis=1)
    distances = np.linalg.norm(X[:, None] - X, axis=2)[4:, 4:] / norms[4:] + np.tri(count - 4) * 1e9
    closest = 4 + np.ravel(np.unravel_index(np.argsort(distances, axis=None)[:4], distances.shape))
    is_cheap = not model.is_continuous and is_closed(model.activation)
    first = count if is_cheap else 0 if model.is_continuous and is_hard(model, X) else 16
    rows = np.unique([*range(first), norms.argmin(), norms.argmax(), *closest])
    tighter = max(tol / 100, min(tol, 1e-12))
    solved = solve_kernel(model, X[rows], kind, tighter, "direct")
    found_rows = [
        within_allowance("direct solves", model, X[rows], kind, found[np.ix_(rows, rows)], solved, tol + tighter)
    ]
    if not stands_for_diffusion(model):
        alone, diagonal = kernel_diagonal(model, X, kind, tol)[rows], solved.diagonal()
        what = f"{model.activation}, the {kind} kernel's diagonal alone"
        found_rows.append(equal(what, alone, diagonal, tolerance=(tol + tighter) * diagonal + 1e-290))
    return every(*found_rows)


@probe
def charted_against_integrals(phi: Activation, s: float, t: float, rho: float, closed: bool = False) -> Comparison:
    """V at the deviations s and t, from charts of the integrals or, if `closed`, of the closed form.

    At a jump, V moves with the angle, which a rounded ρ holds only roughly.
    """
    variances, covariance = np.array([s * s, t * t]), np.array([s * t * rho])
    V, first, second = covariance_map(phi, [s * s, s * s, t * t], [covariance[0], s * s, t * t], [t * t, s * s, t * t])
    charted = ChartedMap(CovarianceMap(phi, variances, 1e-12, closed_allowed=closed))
    found = charted.between(variances, np.array([0]), np.array([1]), covariance)[0]
    if np.isnan(found):
        return Comparison(None, "sampled", "the integrals do not reach these deviations")
    rounding = 0 if phi.is_continuous else 4e-15 / max(np.sqrt(1 - abs(rho)), 1e-8)
    allowed = (3 * charts.ERROR + rounding) * np.sqrt(first) * np.sqrt(second) + 1e-200
    return equal(f"{phi}, V from a chart against V itself", found, V, tolerance=allowed)


def cloud(draw: Draw) -> Case:
    phi = draw.activation(closed=draw.chance(0.85 if draw.effort == 2 else 1))
    model = draw.layered(phi, *((12, 60) if is_closed(phi) else (2, 4)))
    count = 300 if is_closed(phi) else 120
    case = {"model": model, "kind": draw.kind(phi), "tol": max(draw.tol(), 1e-12 if is_closed(phi) else 1e-8)}
    return case | {"count": count, "seed": int(draw.rng.integers(2**32))}


def flow_cloud(draw: Draw) -> Case:
    """Enough rows to repay patches in all three coordinates. Without effort, the flow is short and its V closed."""
    phi = draw.activation(closed=draw.chance(0.7 if draw.effort == 2 else 1), jumps=False)
    tol = max(draw.tol(), 1e-11 if is_closed(phi) else 1e-10, 0 if draw.effort == 2 else 1e-7)
    case = {"model": draw.flow(phi, 4 if draw.effort == 2 else 1), "kind": draw.kind(phi), "tol": tol}
    return case | {"count": 400, "seed": int(draw.rng.integers(2**32))}


def charted_flow(draw: Draw) -> Case:
    """A shared flow that reads charts. With so few rows, patches leave many entries to be solved."""
    phi = draw.activation(closed=False, jumps=False)
    model = replace(draw.flow(phi, 3), shared=True)
    case = {"model": model, "kind": draw.kind(phi), "tol": max(draw.tol(), 1e-10)}
    return case | {"count": 100, "seed": int(draw.rng.integers(2**32))}


def chart(draw: Draw) -> Case:
    phi = draw.formula() if draw.effort == 2 and draw.chance(0.5) else draw.activation(closed=draw.chance(0.1))
    s = draw.decades(*draw.choice([(-1, 1.5), (-7, 5 if draw.effort else 1)], [3, 1]))
    t = s * draw.choice([1, 1 - draw.decades(-12, -1), draw.decades(-1, 0), draw.decades(-6, 0)])
    case = {"phi": phi, "s": s, "t": t, "rho": float(np.cos(draw.angle()))}
    return case | {"closed": polyline(phi) is not None and bool(draw.chance(0.7))}
