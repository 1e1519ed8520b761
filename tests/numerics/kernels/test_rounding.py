"""Kernels that rounding spoils, although each value of V and V' is as good as float64 can give."""

import mpmath
import numpy as np
import pytest

import widelimit as wl
from widelimit import numerics


def precise(model, X, kind="ntk"):
    return np.array(numerics.precise_kernel(model, X, kind, 18).tolist(), dtype=float)


@pytest.mark.parametrize(("length", "tol"), [(333, 4.32e-14), (1e4, 1e-12), (1e6, 1e-10), (1e7, 1e-10), (2e7, 1e-10)])
def test_a_long_row_is_nearly_parallel_to_itself_at_other_layers(length, tol):
    model = wl.ResNet("erf", 10, step=0.248, sigma_u=4.09, sigma_w=2.6545519227586123, sigma_b=0.25201612903225806)
    X = [[length, 0.0]]
    np.testing.assert_allclose(wl.kernel(model, X, kind="ntk", tol=tol), precise(model, X), rtol=tol)


def erf_flow(length):
    """At a large variance a, V is 1 and K(s,t) = a + st. To first order in 1/√a, Θ(1,1) is then a (1 + ∬ V')."""
    a = mpmath.mpf(length) ** 2
    slopes = 2 * mpmath.quad(lambda lag: (1 - lag) * 4 / mpmath.pi / mpmath.sqrt(4 * a * (1 + lag**2)), [0, 1])
    return float(
        4 / mpmath.pi / mpmath.sqrt(4 * a + 5) * (a + 1 + a * slopes) + 2 / mpmath.pi * mpmath.asin(1 - 1 / (2 * a))
    )


@pytest.mark.parametrize("length", [1e6, 1e7])
def test_and_at_other_times(length):
    model = wl.NeuralODE("erf")
    assert wl.kernel(model, [[length]], kind="ntk", tol=1e-7)[0, 0] == pytest.approx(erf_flow(length), rel=1e-9)
    with pytest.raises(wl.ConvergenceError):
        wl.kernel(model, [[length]], kind="ntk", tol=1e-10)


def test_the_rounding_of_the_gain_adds_up_over_the_layers_of_a_pair():
    model = wl.MLP("identity", 201, sigma_u=7.23, sigma_w=0.535, sigma_v=0.377, sigma_b0=1.5)
    X = [[1.61, 0.0], [-0.8049999993688156, -3.18779999915958e-05]]
    truth = precise(model, X)
    sizes = np.sqrt(np.diag(truth))
    assert (np.abs(wl.kernel(model, X, kind="ntk", tol=1.38e-14) - truth) <= 1.38e-14 * np.outer(sizes, sizes)).all()


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("sigma_w", [0.003, 0.1, 3])
@pytest.mark.parametrize(("longer", "aside"), [(1e-11, 0), (1e-7, 0), (1e-11, 1e-13), (1e-5, 3e-9), (3e-4, 1e-8)])
def test_a_jump_parts_rows_whose_correlation_rounds_to_one(shared, sigma_w, longer, aside):
    model, X = wl.ResNet("sign(x)", 5, sigma_w=sigma_w, shared=shared), [[1.3, 0.0], [1.3 * (1 + longer), aside]]
    np.testing.assert_allclose(wl.kernel(model, X), precise(model, X, "nngp"), rtol=2e-7)
