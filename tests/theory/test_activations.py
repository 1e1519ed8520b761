import pickle

import pytest
import sympy as sp

import widelimit as wl
from widelimit.theory import BUILT_INS, x

oo, half = sp.oo, sp.S.Half
MISH = "x*tanh(softplus(x))"

# activation: kinks, Lipschitz constant, odd, even, even part constant, odd part linear, homogeneity
PROPERTIES = {
    "identity": ((), 1, True, False, True, True, 1),
    "relu": ((0,), 1, False, False, False, True, 1),
    "leaky_relu": ((0,), 1, False, False, False, True, 1),
    "abs": ((0,), 1, False, True, False, True, 1),
    "step": ((0,), oo, False, False, True, False, 0),
    "erf": ((), 2 / sp.sqrt(sp.pi), True, False, True, False, None),
    "sin": ((), 1, True, False, True, False, None),
    "cos": ((), 1, False, True, False, True, None),
    "gaussian": ((), sp.exp(-half), False, True, False, True, None),
    "gelu": ((), half + sp.erf(1) / 2 + sp.exp(-1) / sp.sqrt(sp.pi), False, False, False, True, None),
    "tanh": ((), 1, True, False, True, False, None),
    "sigmoid": ((), half / 2, False, False, True, False, None),
    "softplus": ((), 1, False, False, False, True, None),
    "silu": ((), sp.Rational("1.09984"), False, False, False, True, None),
    "elu": ((0,), 1, False, False, False, False, None),
    "hardtanh": ((-1, 1), 1, True, False, True, False, None),
    "x/(1+abs(x))": ((0,), 1, True, False, True, False, None),
    MISH: ((), sp.Rational("1.088499"), False, False, False, False, None),
    "abs(sin(x))": (None, 1, False, True, False, True, None),
    "sigmoid(x)-1/2": ((), half / 2, True, False, True, False, None),
    "softplus(x)-x/2": ((), half, False, True, False, True, None),
    "max(x, x/10)": ((0,), 1, False, False, False, True, 1),
    "max(x, tanh(x))": ((0,), 1, False, False, False, False, None),
    "x^2": ((), oo, False, True, False, True, 2),
    "sqrt(abs(x))": ((0,), oo, False, True, False, True, half),
    "abs(x^2-2)": ((-sp.sqrt(2), sp.sqrt(2)), oo, False, True, False, True, None),
    "relu(x)-relu(-x)": ((), 1, True, False, True, True, 1),
    "exp(x)": ((), oo, False, False, False, False, None),
}


@pytest.mark.parametrize("spec", PROPERTIES)
def test_properties(spec):
    phi = wl.activation(spec)
    parts = phi.even_part.is_constant, phi.odd_part.is_affine
    assert (phi.kinks, phi.lipschitz, phi.is_odd, phi.is_even, *parts, phi.homogeneity) == PROPERTIES[spec]
    assert phi.is_polynomial is (spec in ("identity", "x^2", "relu(x)-relu(-x)"))
    assert phi.is_continuous is (spec != "step")


@pytest.mark.parametrize("spec", [*BUILT_INS, MISH, "abs(sin(x))", "x/(1+abs(x))", "x + sin(x)^2"])
def test_the_derivative_and_its_bound_agree_with_differences(spec):
    phi, h = wl.activation(spec), sp.Rational(1, 10**12)
    for point in (sp.Rational(k, 7) + sp.Rational(1, 100) for k in range(-20, 21, 3)):
        difference = ((phi(point + h) - phi(point - h)) / (2 * h)).evalf(20)
        assert abs(difference - phi.derivative(point).evalf(20)) < 1e-15
        assert abs(difference) <= phi.lipschitz + 1e-15


@pytest.mark.parametrize("spec", ["tanh(x) + relu(x-1000)", "tanh(x) + 1e-60*x^2", "tanh(x) + gaussian(1e4*(x-50))"])
def test_a_feature_that_samples_miss_is_never_proved_away(spec):
    assert wl.activation(spec).is_odd is not True


def test_a_far_narrow_slope_counts_in_the_lipschitz_constant():
    bound = wl.activation("tanh(x) + gaussian(1e4*(x-50))").lipschitz
    assert bound is None or bound > 6065


@pytest.mark.parametrize(("spec", "polynomial"), [("sin(x)^2 + cos(x)^2", 1), ("softplus(x) - softplus(-x)", x)])
def test_a_polynomial_in_disguise(spec, polynomial):
    assert wl.activation(spec).polynomial == polynomial


def test_kinks_without_end_and_without_a_closed_form():
    assert wl.activation("abs(sin(x))").kinks_between(-4, 7) == (-sp.pi, 0, sp.pi, 2 * sp.pi)
    (kink,) = wl.activation("max(x, sigmoid(x))").kinks
    at = kink.evalf(60)
    assert abs(at - 1 / (1 + sp.exp(-at))) < 1e-58
    with pytest.raises(wl.LimitError, match="Cannot locate"):
        wl.activation("abs(sin(x))").kinks_between(-1e9, 1e9)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("ReLU", "relu"),
        (" Tanh ", "tanh"),
        ("swish", "silu"),
        ("Leaky ReLU", "leaky_relu(x, 0.01)"),
        ("x^2", "x**2"),
        ("x²", "x*x"),
        ("-x^2/2 + 2^3", "8 - x*x/2"),
        ("max(x-0.7, 0)", "relu(x - 7/10)"),
        ("1e-3*X", "x/1000"),
        ("x if x > 0 else exp(x) - 1", "elu"),
        ("0.3 < x < 0.31", "Piecewise((1, (x>0.3) & (x<0.31)), (0, True))"),
    ],
)
def test_spellings(text, same):
    assert wl.activation(text) == wl.activation(same)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x(1+x)", "'x*(1+x)'"),
        ("2x", "'2*x'"),
        ("|x|", "'abs(x)'"),
        ("tanh(y)", "'tanh(x)'"),
        ("rleu", "'relu'"),
        ("log(x, 2)", "does not take 2 arguments"),
        ("x > 0 & x < 1", "(x > 0) & (x < 1)"),
        ("Piecewise((x, x > 0))", "(value, True)"),
        ("x # and more", "comment"),
        ("", "not well formed"),
        ("print(7)", "'print' is unknown"),
        ("x.__class__", "not allowed"),
        ("__import__('os')", "unknown"),
        ("9**9**9**9", "exponent"),
        ("((x^60)^60)^60", "degree"),
        ("exp(exp(exp(exp(9))))", "digits"),
        ("1e999999999*x", "digits"),
        ("x+" * 600 + "x", "characters"),
        ("tanh(" * 20 + "x" + ")" * 20, "within functions"),
        ("exp(x^2)", "square-integrable"),
        ("exp(exp(x))", "square-integrable"),
        ("1/x", "at x = 0"),
        ("1/(x-100)", "at x = 100"),
        ("log(x)", "square-integrable"),
        ("sqrt(x)", "square-integrable"),
        ("1/abs(sin(60*x))", "square-integrable"),
        ("max(" + ",".join(f"sin({k}*x)" for k in range(9)) + ")", "more than 8 arguments"),
        ("tan(x)", "square-integrable"),
        ("sqrt(-1)*x", "not real"),
        (None, "pass a name"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals_show_the_fix(text, message, capsys):
    with pytest.raises(wl.InputError) as refusal:
        wl.activation(text)
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("spec", [*BUILT_INS, MISH, "0.3 < x < 0.31", "2^x", "max(x, a*x)"])
def test_names_expressions_and_pickles_read_back(spec):
    phi = wl.activation(spec)
    again = wl.activation(phi.expr)
    assert again == wl.activation(again.name) == pickle.loads(pickle.dumps(phi)) == phi
    assert wl.activation(phi.derivative.name) == phi.derivative
    assert hash(again) == hash(phi)


def test_a_sympy_expression_may_use_any_variable_and_floats():
    t = sp.Symbol("t")
    assert wl.activation(sp.Max(t - 0.7, 0)) == wl.activation("relu(x - 7/10)")
    assert wl.activation(sp.tanh(t)).name == "tanh"
    with pytest.raises(wl.InputError, match="'gamma' is unknown"):
        wl.activation(sp.gamma(t))


def test_a_property_that_hangs_on_a_parameter_is_unknown():
    phi = wl.activation("leaky_relu(x, alpha)")
    assert (phi.is_odd, phi.is_affine, phi.homogeneity) == (None, None, 1)
    with pytest.raises(wl.InputError, match="free parameter alpha"):
        wl.numerics.dual(phi, 0.5)


def test_printing():
    model = wl.ResNet("ReLU", 3, step=0.7, shared=False)
    assert repr(model) == "ResNet('relu', depth=3, step=0.7, shared=False)"
    assert repr(wl.NeuralODE("x^2", sigma_w=2)) == "NeuralODE('x^2', sigma_w=2.0)"
    assert r"W^l \varphi" in model._repr_latex_()
    assert r"\beta = \frac{7}{10}" in model._repr_latex_()
    assert r"\frac{dh}{dt} = W \varphi(h)" in wl.NeuralODE("tanh")._repr_latex_()
    assert r"\max\left(0, x\right)" in model.activation._repr_latex_()
