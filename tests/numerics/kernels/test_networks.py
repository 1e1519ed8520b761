"""The MLP, a step for each block, the diffusion and the input's own bias, against values that are found another way."""

from dataclasses import replace
from functools import cache
from itertools import product

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy.integrate import solve_ivp

import widelimit as wl
from widelimit import numerics, theory
from widelimit.numerics.kernels.gram import plan

X = np.array([[1, 0.5, -0.25], [-1.5, 0.75, 1], [-1, -0.5, 0.25]])  # the first and the last are antipodal
SIGMAS = {"sigma_u": 1.3, "sigma_w": 1.1, "sigma_v": 0.7, "sigma_b": 0.3, "sigma_b0": 0.6}
NETWORKS = {
    "mlp": lambda phi: wl.MLP(phi, 3, **SIGMAS),
    "tied-mlp": lambda phi: wl.MLP(phi, 3, shared=True, **SIGMAS),
    "shared-steps": lambda phi: wl.ResNet(phi, step=[0.9, 0, 0.2, 0.5], **SIGMAS),
    "unshared-steps": lambda phi: wl.ResNet(phi, step=[0.9, 0, 0.2, 0.5], shared=False, **SIGMAS),
}
KINDS = ["hidden", "nngp", "ntk"]
mp = mpmath.MPContext()
mp.dps = 120


def relu_maps(a, c, b):
    """V and V', by Cho and Saul's "Kernel Methods for Deep Learning"."""
    angle = mp.acos(max(-1, min(1, c / mp.sqrt(a * b)))) if a * b else mp.pi
    return (mp.sqrt(a * b) * mp.sin(angle) + (mp.pi - angle) * c) / (2 * mp.pi), (mp.pi - angle) / (2 * mp.pi)


def erf_maps(a, c, b):
    """By Williams's "Computing with Infinite Networks"."""
    size = (1 + 2 * a) * (1 + 2 * b)
    return 2 / mp.pi * mp.asin(2 * c / mp.sqrt(size)), 4 / mp.pi / mp.sqrt(size - 4 * c * c)


def tanh_maps(a, c, b):
    """By the trapezoidal rule, which converges geometrically."""
    z, rho = np.arange(-72, 73) / 8, float(max(-1, min(1, c / mp.sqrt(a * b))))
    weights = np.exp(-z * z / 2) / np.exp(-z * z / 2).sum()
    u, v = np.tanh(float(a) ** 0.5 * z), np.tanh(float(b) ** 0.5 * (rho * z[:, None] + (1 - rho * rho) ** 0.5 * z))
    return mp.mpf((weights * u) @ v @ weights), mp.mpf((weights * (1 - u * u)) @ (1 - v * v) @ weights)


def sine_maps(a, c, b):
    return mp.exp(-(a + b) / 2) * mp.sinh(c), mp.exp(-(a + b) / 2) * mp.cosh(c)


MAPS = {"relu": relu_maps, "erf": erf_maps, "tanh": tanh_maps, "sin": sine_maps}


class Unrolled:
    """Each layer as a sum of independent or equal blocks W φ(h) + b, and the tangent kernel by backpropagation."""

    def __init__(self, model, rows):
        self.model, self.rows, self.depth, self.alpha = model, np.asarray(rows).tolist(), model.depth, model.skip
        self.u, self.w, self.v, self.b = (mp.mpf(getattr(model, f"sigma_{name}")) ** 2 for name in "uwvb")
        self.steps = [model.step_in(mp.mpf, block) for block in range(self.depth)]
        self.K, self.maps, self.back = cache(self.K), cache(self.maps), cache(self.back)

    def blocks(self, first, second):
        return [(i, j) for i, j in product(first, second) if self.model.shared or i == j]

    def K(self, x, y, l, k):
        start = self.u * mp.fdot(self.rows[x], self.rows[y]) / len(self.rows[x]) + mp.mpf(self.model.input_bias) ** 2
        blocks = [(i, j) for i, j in self.blocks(range(l), range(k)) if self.alpha ** (l + k - i - j - 2)]
        return self.alpha ** (l + k) * start + sum(self.block(x, y, i, j) for i, j in blocks)

    def maps(self, x, y, l, k):
        return MAPS[self.model.activation.name](self.K(x, x, l, l), self.K(x, y, l, k), self.K(y, y, k, k))

    def block(self, x, y, i, j):
        return self.steps[i] * self.steps[j] * (self.w * self.maps(x, y, i, j)[0] + self.b)

    def back(self, x, y, l, k):
        """The covariance of the output's gradients in hˡ(x) and hᵏ(y)."""
        L = self.depth
        blocks = [(i, j) for i, j in self.blocks(range(l, L), range(k, L)) if self.alpha ** (i - l + j - k)]
        return self.alpha ** (2 * L - l - k) * self.v * self.maps(x, y, L, L)[1] + self.w * sum(
            self.steps[i] * self.steps[j] * self.maps(x, y, i, j)[1] * self.back(x, y, i + 1, j + 1) for i, j in blocks
        )

    def entry(self, x, y, kind):
        L = self.depth
        if kind != "ntk":
            return self.K(x, y, L, L) if kind == "hidden" else self.v * self.maps(x, y, L, L)[0]
        blocks = reversed(self.blocks(range(L), range(L)))
        inner = sum(self.back(x, y, i + 1, j + 1) * self.block(x, y, i, j) for i, j in blocks)
        return self.entry(x, y, "nngp") + inner + self.K(x, y, 0, 0) * self.back(x, y, 0, 0)

    def gram(self, kind):
        every = range(len(self.rows))
        for x, y, l in product(every, every, range(self.depth)):  # in order, to keep the stack shallow
            self.K(x, y, l, l)
        return np.array([[self.entry(x, y, kind) for y in every] for x in every], dtype=float)


def assert_within(found, exact, tol):
    size = np.sqrt(np.diagonal(exact))
    np.testing.assert_array_less(np.abs(found - exact), tol * np.outer(size, size) + 1e-300)


@pytest.mark.parametrize("phi", MAPS)
@pytest.mark.parametrize("network", NETWORKS)
def test_every_kind_of_kernel(network, phi):
    model = NETWORKS[network](phi)
    unrolled = Unrolled(model, X)
    for kind in KINDS:
        exact = unrolled.gram(kind)
        assert_within(wl.kernel(model, X, kind=kind, tol=1e-12), exact, 1e-12)
        np.testing.assert_allclose(numerics.kernel_diagonal(model, X, kind), exact.diagonal(), rtol=1e-10)


@pytest.mark.parametrize("phi", ["relu", "erf"])
@pytest.mark.parametrize("sigma_b", [0, 0.3])
@pytest.mark.parametrize("network", NETWORKS)
def test_across_depths(network, sigma_b, phi):
    model = replace(NETWORKS[network](phi), sigma_b=sigma_b)
    unrolled, layers = Unrolled(model, X), np.arange(model.depth + 1)
    found = numerics.two_time_kernel(model, X, layers[:, None], layers, tol=1e-12)
    exact = [unrolled.K(x, y, l, k) for l, k, x, y in np.ndindex(found.shape)]
    np.testing.assert_allclose(found.ravel(), np.array(exact, dtype=float), rtol=0, atol=1e-12)
    for depth, gram in enumerate(numerics.kernel_path(model, X, kind="ntk", tol=1e-12)):
        assert_within(gram, Unrolled(model.with_layers(depth), X).gram("ntk"), 1e-12)


def test_a_tied_mlp_across_depths_against_dense_networks():
    model, width, generator = NETWORKS["tied-mlp"]("relu"), 400, np.random.default_rng(0)
    draws = []
    for _ in range(60):
        h = [1.3 * X @ generator.standard_normal((3, width)) / 3**0.5 + 0.6 * generator.standard_normal(width)]
        W, b = 1.1 * generator.standard_normal((width, width)) / width**0.5, 0.3 * generator.standard_normal(width)
        for _ in range(3):
            h.append(np.maximum(h[-1], 0) @ W + b)
        draws.append(np.einsum("lxn,kyn->lkxy", h, h) / width)
    found = numerics.two_time_kernel(model, X, np.arange(4)[:, None], np.arange(4))
    np.testing.assert_array_less(np.abs(found - np.mean(draws, axis=0)), 4.5 * np.std(draws, axis=0) / 60**0.5)
    assert found[3, 1].min() > 0.15  # untied, it is 0


@pytest.mark.parametrize("network", NETWORKS)
def test_high_precision(network):
    model = NETWORKS[network]("erf")
    unrolled = Unrolled(model, X)
    for kind in KINDS:
        precise = numerics.precise_kernel(model, X[:2], kind, digits=40)[0, 1]
        assert abs(mp.mpf(precise) - unrolled.entry(0, 1, kind)) < 1e-39


def test_high_precision_is_not_misled_by_a_chaotic_mlp():
    """With too few digits a nudge parts these rows. In truth they never part."""
    gram = numerics.precise_kernel(wl.MLP("erf", 200, sigma_w=3), [[1, 0], [1, 1e-60]], digits=5)
    assert float(gram[0, 1] / gram[0, 0]) == pytest.approx(1, abs=2e-5)


@pytest.mark.parametrize(("x", "gap", "depth"), [(1.3, 2**-51, 24), (1.5, 2**-49, 21), (0.5, 2**-47, 23)])
def test_high_precision_is_not_misled_by_two_runs_that_part_early(x, gap, depth):
    """With too few digits, rounding parts these rows, and two such runs agree at the end."""
    model, rows = wl.MLP("sin", depth, sigma_w=5), [[1, x], [1, x + gap]]
    found = np.array(numerics.precise_kernel(model, rows, digits=3).tolist(), dtype=float)
    assert_within(found, Unrolled(model, rows).gram("nngp"), 1e-3)


def test_high_precision_keeps_the_distance_that_a_huge_bias_hides():
    """At a huge variance, V for the sine is exp(-D/2)/2, where D is the mean square of h(x) - h(y)."""
    distance = 9 * (1 - np.exp(-1 / 2))  # after one block, from D = 1
    model = wl.MLP("sin", 1, sigma_w=3, sigma_b=1e20, sigma_b0=10)
    found = numerics.precise_kernel(model, [[0], [1]], digits=5)[0, 1]
    assert float(found) == pytest.approx(np.exp(-distance / 2) / 2, abs=1e-5)


@pytest.mark.parametrize("network", NETWORKS)
def test_formulas(network):
    model, symbols = NETWORKS[network]("erf").with_layers(2), sp.symbols("a c b", positive=True)
    model = model if model.has_one_step else replace(model, step=[0.9, 0.2])
    unrolled = Unrolled(model, X)
    start = [float(unrolled.K(x, y, 0, 0)) for x, y in ((0, 0), (0, 1), (1, 1))]
    for kind in "hidden", "ntk":
        formula = sp.lambdify(symbols, theory.kernel_formula(model, *symbols, kind), "math", cse=True)
        assert formula(*start) == pytest.approx(float(unrolled.entry(0, 1, kind)), rel=1e-13)


@pytest.mark.parametrize("kind", KINDS)
def test_the_diffusion_solves_its_equation(kind):
    def slopes(_, state):
        K, tangent = state.reshape(2, 3)
        V, slope = np.array([erf_maps(K[i], K[k], K[j]) for i, k, j in ((0, 0, 0), (0, 1, 2), (2, 2, 2))], float).T
        return V, slope * tangent

    def forcing(t, state):
        V, carried = slopes(t, state)
        return 1.1**2 * np.append(V, V + carried) + 0.3**2

    start = (1.3**2 * X[:2] @ X[:2].T / 3 + 0.6**2)[np.triu_indices(2)]
    end = solve_ivp(forcing, (0, 1.7), np.tile(start, 2), method="DOP853", rtol=1e-13, atol=1e-13).y[:, -1]
    V, carried = slopes(1.7, end)
    exact = {"hidden": end[:3], "nngp": 0.7**2 * V, "ntk": 0.7**2 * (V + carried)}[kind]
    model = wl.NeuralSDE("erf", T=1.7, **SIGMAS)
    found = wl.kernel(model, X[:2], kind=kind)
    np.testing.assert_allclose(found[np.triu_indices(2)], exact, rtol=0, atol=1e-10)
    assert np.array_equal(numerics.diffusion_kernel(wl.NeuralODE("erf", 1.7, False, **SIGMAS), X[:2], kind=kind), found)
    earlier = wl.kernel(replace(model, T=0.4), X[:2], kind="hidden")  # later increments are independent of it
    assert_within(numerics.two_time_kernel(model, X[:2], 1.5, 0.4), earlier, 2e-10)


@pytest.mark.parametrize("phi", ["relu", "erf"])
@pytest.mark.parametrize("make", [wl.NeuralODE, wl.NeuralSDE, lambda phi, **scales: wl.MLP(phi, 5, **scales)])
def test_an_input_bias_is_one_more_feature(make, phi):
    """So k is neither odd in x nor free of its scale, although with σb = 0 it is so in Σ⁰."""
    rows = np.vstack([X, 2 * X[0], np.zeros(3)])
    longer = np.column_stack([rows * (4 / 3) ** 0.5, np.full(len(rows), 2 * 0.6)])
    assert_within(wl.kernel(make(phi, sigma_b0=0.6), rows), wl.kernel(make(phi), longer), 2e-10)


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (wl.MLP("relu", 20, sigma_w=2**0.5), "ntk"),
        (wl.MLP("relu", 20, sigma_w=1.2, sigma_b=0.5), "nngp"),
        (wl.MLP("relu", 6, sigma_b0=0.7), "nngp"),
        (wl.MLP("erf", 6, sigma_w=1.2, sigma_b0=0.7), "ntk"),
        (wl.MLP("erf", 6, sigma_w=1.2, sigma_b=0.4, sigma_b0=0), "nngp"),
        *((NETWORKS[network]("tanh"), "ntk") for network in ("mlp", "shared-steps", "unshared-steps")),
    ],
    ids=str,
)
def test_through_the_interpolant(model, kind):
    rows = np.random.default_rng(1).standard_normal((400, 30))
    job = plan(model, rows, kind=kind)
    assert job.interpolant.coverage > 0.9
    assert_within(job.block(slice(0, 3), slice(0, 3)), Unrolled(model, rows[:3]).gram(kind), 1e-10)


def test_the_lookup_table_takes_steps_and_refuses_an_mlp():
    table, model = numerics.LookupTable("erf", largest=6), NETWORKS["shared-steps"]("erf")
    assert_within(table.kernel(model, X), Unrolled(model, X).gram("nngp"), 2e-3)
    for other in NETWORKS["tied-mlp"]("erf"), wl.NeuralSDE("erf"), wl.NeuralODE("erf"):
        with pytest.raises(wl.InputError, match="pass a ResNet with shared weights"):
            table.kernel(other, X)


@pytest.mark.parametrize(
    ("model", "kind", "rows"),
    [
        (wl.MLP("erf", 60, sigma_w=3), "nngp", [[1, 0.5], [1, 0.5 + 1e-9]]),  # chaos parts them
        (wl.MLP("erf", 150, sigma_w=3), "ntk", [[1, 0.5], [1, 0.5 + 1e-9]]),
        (wl.MLP("erf", 45, sigma_w=3, sigma_b0=1e-9), "nngp", [[1, 0.5], [-1, -0.5]]),  # antipodal but for b⁰
        (wl.MLP("erf", 130, sigma_w=3, sigma_b0=1e-15), "nngp", [[1, 0.5], [-1, -0.5]]),  # and here ρ is -1
        (wl.MLP("relu", 60, sigma_b=0.5), "ntk", [[1, 0.5], [-1, 2]]),  # order draws them together, at a cusp
    ],
    ids=str,
)
def test_rounding_that_an_mlp_magnifies_is_mended_or_refused(model, kind, rows):
    assert_within(wl.kernel(model, rows, kind=kind), Unrolled(model, rows).gram(kind), 1e-10)
    with pytest.raises(wl.ConvergenceError, match="magnifies float64's rounding"):
        numerics.kernel_path(model, rows, [model.depth], kind)  # it does not start again with more digits


@pytest.mark.parametrize(
    "model",
    [
        wl.MLP("erf", 50, sigma_w=4, sigma_b=0.4, sigma_b0=0),
        wl.ResNet("relu", 3, sigma_b=0.4, sigma_b0=0),
        wl.NeuralSDE("relu", sigma_b=0.4, sigma_b0=0),
        wl.NeuralODE("erf", sigma_b=0.4, sigma_b0=0),
    ],
    ids=str,
)
def test_rows_of_zeros_are_duplicates_even_without_an_input_bias(model):
    (gram,) = numerics.kernel_path(model, np.zeros((2, 3)), [model.end], "ntk")
    assert len(set(gram.flat)) == 1 and gram[0, 0] > 0
    if model.layers:
        assert_within(gram, Unrolled(model, np.zeros((2, 3))).gram("ntk"), 1e-10)
    else:  # Euler's error falls as 1/L
        coarse, fine = (numerics.kernel_diagonal(model.with_layers(L), [[0]], "ntk")[0] for L in (200, 400))
        assert gram[0, 0] == pytest.approx(2 * fine - coarse, rel=1e-4)


def test_a_chaotic_mlp_is_refused_for_rows_that_float64_takes_for_duplicates():
    with pytest.raises(wl.ConvergenceError, match="magnifies float64's rounding"):
        numerics.kernel_path(wl.MLP("erf", 300, sigma_w=3), [[1, 0], [1, 1e-90]], [300])


@pytest.mark.parametrize("x", np.arange(1, 20) / 10)
def test_a_chaotic_mlp_is_refused_even_if_a_nudge_leaves_no_mark_on_its_last_layer(x):
    """For some x, rounding parts these rows, nudged or not, and all rows that have parted end alike."""
    model, rows = wl.MLP("sin", 19, sigma_w=5), [[1, x], [1, x + 2**-35]]
    exact = Unrolled(model, rows).gram("nngp")
    assert exact[0, 1] > 0.5 * exact[0, 0]  # in truth they have hardly parted
    with pytest.raises(wl.ConvergenceError, match="magnifies float64's rounding"):
        numerics.kernel_path(model, rows, [model.depth])


@pytest.mark.parametrize(("phi", "square", "opposite"), [("step", 0.5, None), ("sign(x)", 1, -1)])
def test_an_mlp_with_a_jump_keeps_multiples_of_a_row_together(phi, square, opposite):
    gram = wl.kernel(wl.MLP(phi, 8, sigma_w=1.3), [[1, 3], [5, 15], [-3, -9], [-1, -3]])
    assert [gram[0, 1], gram[2, 3], gram[0, 2]] == pytest.approx([square, square, opposite or gram[1, 3]], abs=1e-10)
    assert gram[0, 2] < 0.9 * square


def test_the_depths_that_the_manual_gives_for_an_ordered_tangent_kernel():
    model, rows = wl.MLP("relu", 30, sigma_b=0.5), np.random.default_rng(0).standard_normal((60, 50))
    for depth, tol in (30, 1e-10), (100, 1e-6):
        deep = model.with_layers(depth)
        assert_within(wl.kernel(deep, rows, kind="ntk", tol=tol)[:2, :2], Unrolled(deep, rows[:2]).gram("ntk"), tol)
    with pytest.raises(wl.ConvergenceError, match="draws them together at a cusp"):
        wl.kernel(model.with_layers(40), rows, kind="ntk")


def test_a_variance_that_leaves_float64_is_refused():
    halving = wl.MLP("relu", 600)
    assert wl.kernel(halving, [[1]], kind="hidden")[0, 0] == pytest.approx(2.0**-600, rel=1e-12, abs=0)
    for depth in 700, 2000:
        with pytest.raises(wl.LimitError, match="variance underflows"):
            wl.kernel(halving.with_layers(depth), X)
    with pytest.raises(wl.LimitError, match="variance overflows"):
        wl.kernel(wl.MLP("relu", 2000, sigma_w=2), X)
    with pytest.raises(wl.ConvergenceError, match=r"variance passes 2\^±16,384"):
        numerics.precise_kernel(wl.MLP("exp(x)", 8), X, digits=5)


@pytest.mark.parametrize("phi", ["relu", "erf"])
@pytest.mark.parametrize("changes", [{"sigma_w": 0}, {"sigma_w": 0, "sigma_b": 0}, {"sigma_u": 0}, {"depth": 0}])
def test_an_mlp_with_a_part_missing(phi, changes):
    model = replace(NETWORKS["mlp"](phi), **changes)
    for kind in KINDS:
        assert_within(wl.kernel(model, X, kind=kind), Unrolled(model, X).gram(kind), 1e-10)
