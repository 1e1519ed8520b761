"""Every closed form against quadrature, which shares no derivation with it, at 40 digits."""

import pytest
import sympy as sp

import widelimit as wl
from widelimit import numerics, theory
from widelimit.theory.duals import closed_covariance_map

R = sp.Rational
NINE = ["relu", "leaky_relu", "abs", "step", "erf", "sin", "cos", "gaussian", "gelu"]
CLOSED = [*NINE, "identity", "x^5 - 2*x^2 + 1", "relu(x)^2", "x + sin(x)^2", "sin(2*x + 1)", "exp(x)*cos(x)"]
CLOSED += ["x*erf(3*x) + abs(x)", "x*exp(-x^2 + x)", "step(x) + cos(x)", "sign(x)*gaussian(x)"]
COEFFICIENTS_ONLY = [
    "hardtanh",
    "relu(x - 0.7)^3",
    "abs(x^2 - 2)",
    "0.3 < x < 0.31",
    "x^2*erf(2*x + 1)",
    "x^10 + relu(x)",
]
n = sp.Symbol("n")
a, c, b, rho = sp.symbols("a c b rho")


def assert_close(exact, value):
    assert not exact.has(sp.Integral)
    assert abs(exact.evalf(60, maxn=300) - sp.Float(value, 60)) <= 1e-40 * abs(value) + 1e-100


@pytest.mark.parametrize("spec", [*CLOSED, *COEFFICIENTS_ONLY, "elu"])
def test_coefficients(spec):
    scale, sigma = R(3, 2), sp.Symbol("sigma")
    general = theory.hermite_coefficient(spec, n, scale=sigma)
    assert general.has(sp.Integral) is (spec in ("elu", "sign(x)*gaussian(x)"))
    for order in (0, 1, 2, 3, 4, 5, 10, 11):
        value = numerics.hermite_coefficient(spec, order, 40, scale=scale, method="quadrature")
        assert_close(theory.hermite_coefficient(spec, order, scale=scale), value)
        if not general.has(sp.Integral):
            assert_close(general.subs(n, order).subs(sigma, scale), value)


@pytest.mark.parametrize("spec", CLOSED)
def test_covariance_maps_of_the_function_and_its_derivative(spec):
    phi = wl.activation(spec)
    for function in (phi, phi.derivative):
        formula = theory.covariance_map(function, a, c, b)
        for point in [(R(7, 10), R(-1, 2), R(9, 4)), (R(9, 4), R(1, 3), R(7, 10)), (1, -2, 4)]:
            value = numerics.covariance_map(function, *point, 40, method="quadrature")
            assert_close(formula.subs(dict(zip((a, c, b), point, strict=True))), value)


@pytest.mark.parametrize("spec", NINE)
def test_duals_near_one(spec):
    value = numerics.dual(spec, 0.999, 40, method="quadrature")
    assert_close(theory.dual(spec, rho).subs(rho, R(999, 1000)), value)


@pytest.mark.parametrize("spec", NINE)
def test_the_compiled_path_gets_elementary_formulas(spec):
    phi = wl.activation(spec)
    for function in (phi, phi.derivative):
        calls = closed_covariance_map(function, a, c, b).atoms(sp.Function)
        assert {call.func for call in calls} <= {sp.asin, sp.exp, sp.sinh, sp.cosh}


@pytest.mark.parametrize("template", ["leaky_relu(x, {})", "max(x, {}*x)", "sin({}*x)", "x*erf({}*x)"])
@pytest.mark.parametrize("value", [R(1, 5), R(-3, 2), R(2)])
def test_symbolic_parameters(template, value):
    phi, fixed = wl.activation(template.format("alpha")), template.format(f"({value})")
    (alpha,) = phi.parameters
    assert_close(theory.dual(phi, R(1, 3)).subs(alpha, value), numerics.dual(fixed, R(1, 3), 40, method="quadrature"))
    for order in (1, 2):
        expected = numerics.hermite_coefficient(fixed, order, 40, method="quadrature")
        assert_close(theory.hermite_coefficient(phi, n).subs(n, order).subs(alpha, value), expected)


def test_a_symbolic_breakpoint():
    phi = wl.activation("relu(x - b)")
    value = numerics.hermite_coefficient("relu(x + 0.6)", 3, 40, method="quadrature")
    assert_close(theory.hermite_coefficient(phi, 3).subs(phi.parameters[0], R(-3, 5)), value)


def test_known_values():
    assert [theory.hermite_coefficient("x^2", k) for k in range(4)] == [1, 0, sp.sqrt(2), 0]
    assert theory.covariance_map("step", 1, 0.5, 1) == R(1, 3)
    assert theory.dual("relu", -1) == 0
    assert theory.covariance_map("cos", 0, 0, 2) == sp.exp(-1)
    assert theory.hermite_coefficient("softplus", 1) == R(1, 2)
    assert theory.hermite_coefficient("tanh", 2) == theory.dual("tanh", 0) == 0
    assert_close(theory.dual("hardtanh", 1), numerics.dual("hardtanh", 1, 40, method="quadrature"))


def test_what_does_not_close_is_an_integral_with_the_right_value():
    integral = theory.hermite_coefficient("tanh", 3)
    assert integral.has(sp.Integral)
    assert abs(integral.evalf(8) - numerics.hermite_coefficient("tanh", 3)) < 1e-7
    (double,) = theory.covariance_map("tanh", 2, R(1, 2), 1).atoms(sp.Integral)
    density, grid = sp.lambdify(double.variables, double.function, "math"), [k / 5 for k in range(-40, 41)]
    total = sum(density(u, v) for u in grid for v in grid) / 25  # the trapezoid rule, whose error here is about 1e-14
    assert abs(total - numerics.covariance_map("tanh", 2, 0.5, 1)) < 1e-10


@pytest.mark.parametrize("kind", ["hidden", "nngp", "ntk"])
@pytest.mark.parametrize("shared", [True, False])
def test_the_recursion_as_a_formula(kind, shared):
    model = wl.ResNet("erf", 2, T=1.5, shared=shared, sigma_w=1.25, sigma_v=0.5, sigma_b=0.5)
    formula = theory.kernel_formula(model, a, c, b, kind)
    value = sp.lambdify((a, c, b), formula, "math", cse=True)(1.25, -1.75, 4.25)
    assert value == pytest.approx(wl.kernel(model, [[1], [-2]], kind=kind, tol=1e-13)[0, 1], rel=1e-11)


def test_the_recursion_names_a_map_that_does_not_close():
    formula = theory.kernel_formula(wl.ResNet("tanh", 1, T=0.5), a, c, b, "hidden")
    assert str(formula) == "c + V(a, c, b)/4"


def test_the_linear_recursion_is_a_binomial_sum_with_exact_constants():
    formula = theory.kernel_formula(wl.ResNet("identity", 5, step=0.7), a, c, b, "hidden")
    assert formula == c * sum(sp.binomial(5, j) ** 2 * R(7, 10) ** (2 * j) for j in range(6))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.dual("relu", 1.5), "between -1 and 1"),
        (lambda: theory.dual("relu", "rho"), "finite real number"),
        (lambda: theory.dual("relu", float("nan")), "finite real number"),
        (lambda: theory.covariance_map("relu", 1, 2, 1), "no covariance"),
        (lambda: theory.covariance_map("relu", -1, 0, 1), "no covariance"),
        (lambda: theory.hermite_coefficient("relu", -1), "whole number"),
        (lambda: theory.hermite_coefficient("relu", 10**9), "at most 2,000"),
        (lambda: theory.hermite_coefficient("relu", 1, scale=-1), "standard deviation"),
        (lambda: theory.kernel_formula(wl.ResNet("gelu", 10), a, c, b), "too long"),
        (lambda: theory.kernel_formula(wl.NeuralODE("relu"), a, c, b), "pass a ResNet"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(wl.WidelimitError, match=message):
        call()
