"""A closed form that cancels at the variances that a network reaches must not pass for an overflow or an underflow."""

import numpy as np
import pytest

import widelimit as wl
from widelimit import numerics

X = [[0.886, 0.0], [0.3, 0.495]]


@pytest.mark.parametrize(("shared", "layer"), [(False, 16), (True, 14)])
@pytest.mark.parametrize("depth", [20, 31, 36, 400])
def test_a_variance_that_cancels_as_it_grows_is_refused_where_it_passes_the_limit(shared, layer, depth):
    """GELU's closed form turns the variance negative after about 30 of these blocks."""
    model = wl.ResNet(
        "gelu", depth, step=0.195, shared=shared, sigma_u=0.186, sigma_w=26.651254979109996, sigma_b=0.613
    )
    with pytest.raises(wl.LimitError, match=rf"limit of 7.4e\+15, at layer {layer}\b"):
        wl.kernel(model, X, kind="hidden")


@pytest.mark.parametrize("depth", [40, 200])
def test_a_variance_that_cancels_to_zero_is_followed_by_the_integrals(depth):
    model = wl.MLP("exp(x) - 1", depth, sigma_w=0.5)
    precise = np.array(numerics.precise_kernel(model, X, "hidden", 12).tolist(), dtype=float)
    assert 0 < precise.max() < 1e-23
    np.testing.assert_allclose(wl.kernel(model, X, kind="hidden"), precise, rtol=1e-10)


@pytest.mark.parametrize("phi", ["sin(x) - x", "cos(x) - 1"])
@pytest.mark.parametrize("depth", [4, 40])
def test_a_formula_that_cancels_too_is_named_as_the_cause(phi, depth):
    with pytest.raises(wl.LimitError, match="is only good to"):
        wl.kernel(wl.MLP(phi, depth, sigma_w=0.5), X, kind="hidden")
