"""Charts of V, and the kernels that are computed from them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import widelimit as wl
from widelimit.numerics.kernels.gram import plan
from widelimit.numerics.kernels.gram.planning import unprepared
from widelimit.numerics.kernels.maps import CovarianceMap, charts
from widelimit.numerics.kernels.maps.atlas import Atlas, ChartedMap
from widelimit.numerics.kernels.maps.lookups import Memo
from widelimit.numerics.kernels.solvers.problem import Problem
from widelimit.theory.activations import activation

TANH = activation("tanh")


def scattered(count, scale, seed=0):
    """Deviations that are equal, close or apart, at angles from 0 to π."""
    rng = np.random.default_rng(seed)
    s = scale * rng.uniform(1, 1.3, count)
    t = s * np.exp(-rng.choice([0, 1e-3, 1], count) * rng.random(count))
    return s, t, s * t * np.cos(np.pi * rng.choice([0, 1e-3, 0.03, 1], count) * rng.random(count))


def read(atlas, s, t, c):
    return atlas.values(s, t, c, Memo.of(len(s)))


def assert_agrees_with_the_integrals(atlas, name, scale):
    s, t, c = scattered(200, scale)
    found, missed = read(atlas, s, t, c)
    V, i = CovarianceMap(activation(name), s * s, 1e-12, closed_allowed=False), np.arange(200)
    integrals = partial(V.between, np.append(s, t) ** 2)
    size = np.sqrt(integrals(i, i, s * s) * integrals(200 + i, 200 + i, t * t))
    assert not len(missed)
    np.testing.assert_array_less(np.abs(found - integrals(i, 200 + i, c)), 2 * charts.ERROR * size)


@pytest.mark.parametrize(("name", "scale"), [("tanh", 1e-5), ("tanh", 1), ("softplus", 8), ("elu", 3), ("hardtanh", 1)])
def test_charts_agree_with_the_integrals(name, scale):
    assert_agrees_with_the_integrals(Atlas(activation(name)), name, scale)


@pytest.mark.parametrize(("name", "scale"), [("hardtanh", 0.01), ("hardtanh", 0.2), ("hardtanh", 3), ("relu6", 6)])
def test_charts_of_a_closed_form_agree_with_the_integrals(name, scale):
    assert_agrees_with_the_integrals(Atlas(activation(name), closed=True), name, scale)


def test_a_closed_form_is_not_charted_where_it_cancels():
    """No box is even halved there, and a job at such variances keeps the closed form."""
    atlas = Atlas(activation("hardtanh"), closed=True)
    boxes = len(atlas.tree.kinds)
    assert len(read(atlas, *scattered(20, 30))[1]) == 20 and len(atlas.tree.kinds) == boxes
    X = np.random.default_rng(0).standard_normal((60, 20))
    reads = [
        unprepared(Problem(wl.NeuralODE("hardtanh"), "nngp", 1e-10, charted=True), k * X, None, 1) for k in (1, 20)
    ]
    assert [job.solver.reads_charts for job in reads] == [True, False]


def test_a_value_does_not_depend_on_what_was_asked_before():
    s, t, c = scattered(50, 1)
    atlas, memo = Atlas(TANH), Memo.of(50)
    other_atlas = Atlas(TANH)
    for share in (1, 0.9, 0.6, 0.2, -1, 0.3, 1, -0.5) * 2:  # enough to fill the memo, which then starts afresh
        backwards = read(other_atlas, *(each[::-1].copy() for each in (s, t, share * c)))[0]
        assert (atlas.values(s, t, share * c, memo)[0] == backwards[::-1]).all()


def test_charts_are_kept_on_disk_and_a_damaged_one_is_fitted_again(tmp_path, monkeypatch):
    point, fits, fit = scattered(1, 1), [], charts.fit
    first = read(Atlas(TANH), *point)[0]
    monkeypatch.setenv("WIDELIMIT_CACHE", str(tmp_path))
    monkeypatch.setattr(charts, "fit", lambda V, box: fits.append(box) or fit(V, box))
    assert read(Atlas(TANH), *point)[0] == first and (count := len(fits))
    assert read(Atlas(TANH), *point)[0] == first and len(fits) == count
    for path in tmp_path.rglob("*.chart"):
        path.write_bytes(path.read_bytes()[:-8] + b"damaged!")
    assert read(Atlas(TANH), *point)[0] == first and len(fits) == 2 * count


@pytest.mark.parametrize("name", ["tanh", "hardtanh"])
def test_where_there_is_no_chart_the_map_itself_is_used(name):
    variances, i, j = np.array([0, 1e-20, 1.0]), np.array([0, 1, 1, 2]), np.array([2, 1, 2, 2])
    exact, covariances = CovarianceMap(activation(name), variances, 1e-12), 0.5 * np.sqrt(variances[i] * variances[j])
    found = ChartedMap(exact).between(variances, i, j, covariances)
    np.testing.assert_allclose(found, exact.between(variances, i, j, covariances), rtol=1e-12)


def test_narrow_features_are_not_charted():
    """The two bumps make a ridge at a ratio of 3, far thinner than the gaps between a chart's nodes."""
    phi = activation("tanh(x) + exp(-(1000*(x - 1))^2) + exp(-(1000*(x - 3))^2)")
    assert len(read(Atlas(phi), np.array([3.0]), np.array([1.0]), np.array([3.0]))[1]) == 1


@pytest.mark.parametrize("network", [wl.NeuralODE, partial(wl.ResNet, depth=7, shared=False)])
@pytest.mark.parametrize(("name", "kind"), [("elu", "nngp"), ("tanh", "ntk")])
def test_a_large_job_reads_charts_and_agrees_with_direct_solves(network, name, kind):
    model, X = network(name, sigma_b=0.3), np.random.default_rng(0).standard_normal((100, 20))
    assert plan(model, X, kind=kind).solver.reads_charts
    assert not plan(model, X, kind=kind, method="direct").solver.reads_charts
    exact = wl.kernel(model, X[:3], kind=kind, tol=1e-11, method="direct")
    np.testing.assert_allclose(
        wl.kernel(model, X, kind=kind)[:3, :3], exact, rtol=0, atol=1e-10 * exact.diagonal().min()
    )


def test_a_pair_that_magnifies_the_charts_error_is_solved_without_them(monkeypatch):
    """The error is overstated here, so that an ordinary network will do."""
    model, X = wl.NeuralODE("tanh"), np.random.default_rng(0).standard_normal((60, 20))
    planned = replace(plan(model, X), interpolant=None)
    monkeypatch.setattr(planned.solver, "_step_error", 1e-8)
    assert not planned.solver.attempt(np.ones(1), np.array([0]), np.array([0]), np.array([0.5])).meets(1e-10).any()
    found = planned.block(slice(0, 2), slice(2, 4))
    np.testing.assert_allclose(found, wl.kernel(model, X[:2], X[2:4], method="direct"), rtol=0, atol=1e-11)
