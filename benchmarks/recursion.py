"""The shared ReLU recursion at L = 100, pair by pair: compiled, against the same O(L²) recursion in NumPy."""

from functools import partial

import numpy as np
from timing import heading, race, row

import widelimit as wl
from widelimit.numerics.inputs import Array
from widelimit.numerics.lookup import numpy_kernel


def relu_map(a: Array, c: Array, b: Array) -> Array:
    scale = np.sqrt(a * b)
    rho = np.clip(c / scale, -1, 1)
    return scale / (2 * np.pi) * (np.sqrt(1 - rho * rho) + rho * np.arccos(-rho))


def main() -> None:
    generator = np.random.default_rng(0)
    X = generator.standard_normal((200, 10)) * generator.uniform(0.5, 2, (200, 1))
    heading("N = 200, L = 100", "NumPy, s", "one thread, s", "times faster", "two threads", "difference")
    # Without a bias, ReLU's table of K is symmetric and we compute half of it. With one, both sides do the same cells.
    for name, sigma_b in ("ReLU", 0), ("ReLU with a bias", 0.2):
        model = wl.ResNet("relu", 100, sigma_u=1.3, sigma_w=1.1, sigma_v=0.7, sigma_b=sigma_b)
        compiled, baseline = partial(wl.kernel, model, X, method="direct"), partial(numpy_kernel, relu_map, model, X)
        difference = np.abs(compiled() - baseline()).max()
        plain, one, two = race(baseline, partial(compiled, threads=1), partial(compiled, threads=2))
        row(name, f"{plain:.2f}", f"{one:.3f}", f"{plain / one:.1f}", f"{one / two:.2f} × one", f"{difference:.0e}")


if __name__ == "__main__":
    main()
