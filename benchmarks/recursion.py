"""The shared ReLU recursion at L = 100, pair by pair: compiled, against the same O(L²) recursion in NumPy."""

from functools import partial

import numpy as np
from timing import heading, race, row, seconds

import widelimit as wl
from widelimit.numerics.inputs import Array
from widelimit.numerics.lookup import numpy_kernel


def relu_map(a: Array, c: Array, b: Array) -> Array:
    scale = np.sqrt(a * b)
    rho = np.clip(c / scale, -1, 1)
    return scale / (2 * np.pi) * (np.sqrt(1 - rho * rho) + rho * np.arccos(-rho))


def main() -> None:
    model = wl.ResNet("relu", 100, sigma_u=1.3, sigma_w=1.1, sigma_v=0.7)
    generator = np.random.default_rng(0)
    X = generator.standard_normal((160, 10)) * generator.uniform(0.5, 2, (160, 1))
    compiled = partial(wl.kernel, model, X, method="direct")
    baseline = partial(numpy_kernel, relu_map, model, X)
    first = seconds(lambda: wl.kernel(model, X[:2]))
    plain, one, two = race(baseline, partial(compiled, threads=1), partial(compiled, threads=2), rounds=3)
    cells = len(X) * (len(X) - 1) / 2 * model.depth**2
    heading("N = 160, L = 100", "seconds", "ns a cell", "ratio")
    row("NumPy", f"{plain:.3f}", f"{plain / cells * 1e9:.2f}", "")
    row("compiled, one thread", f"{one:.3f}", f"{one / cells * 1e9:.2f}", f"{plain / one:.1f} × NumPy")
    row("compiled, two threads", f"{two:.3f}", f"{two / cells * 1e9:.2f}", f"{one / two:.2f} × one thread")
    print(f"\nLargest difference {np.abs(compiled() - baseline()).max():.1e}. First call {first:.1f} s, not counted.")


if __name__ == "__main__":
    main()
