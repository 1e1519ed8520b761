import pytest
from latex2mathml.converter import convert


@pytest.fixture
def derive(widelimit):
    def run(*arguments):
        status, out, _ = widelimit("derive", *arguments)
        assert status == 0
        return " ".join(out.split())

    return run


def test_a_closed_form_is_shown_with_its_digits(derive):
    text = derive("ReLU")
    assert "Lipschitz constant 1 odd no" in text
    assert "a2 1/(2*sqrt(pi)) ≈ 0.282094791773878" in text
    assert "for even n" in text
    assert "asin(rho)" in text


def test_digits_stand_in_for_a_missing_closed_form(derive):
    text = derive("tanh", "--digits", "30", "--terms", "2")
    assert "a0 0 a1 0.605705509602158825583540227556 Dual" in text
    assert "dual(1/2) 0.186324413203448086106782889972" in text


def test_parameters_and_periodic_kinks(derive):
    assert "odd not determined" in derive("leaky_relu(x, alpha)")
    assert "-pi, 0, pi" in derive("abs(sin(x))", "--terms", "1")


@pytest.mark.parametrize("spec", ["leaky_relu", "hardtanh", "max(x, sigmoid(x))"])
def test_latex(derive, spec):
    text = derive(spec, "--latex", "--terms", "2")
    assert text.count(r"\begin{align*}") == text.count(r"\end{align*}") == 3
    assert spec not in text
    assert "<mtable" in convert(text[text.index(r"\begin{align*}") : text.index(r"\end{align*}")] + r"\end{align*}")


def test_a_bad_formula_is_one_line(widelimit):
    status, out, errors = widelimit("derive", "2x")
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert "'2*x'" in errors
