"""30-digit duals at ρ = 1/2, against two-dimensional `mpmath.quad`.

The baseline is written with care: it splits at the kink, stops where the density is below the digits asked for,
uses Gauss-Legendre nodes (quicker here than the default tanh-sinh), and evaluates φ once for each node.
Our side starts from empty caches every time.
"""

import gc
from functools import _lru_cache_wrapper, cache

import mpmath
from timing import heading, race, row

from widelimit import numerics

DIGITS = 30
FUNCTIONS = {"tanh": mpmath.tanh, "elu": lambda x: x if x > 0 else mpmath.expm1(x)}


def baseline(name: str, method: str) -> mpmath.mpf:
    phi, line = cache(FUNCTIONS[name]), [-13, 0, 13]
    with mpmath.workdps(DIGITS):
        decay = mpmath.mpf(-2) / 3
        total = mpmath.quad(
            lambda x, y: phi(x) * phi(y) * mpmath.exp(decay * (x * (x - y) + y * y)), line, line, method=method
        )
        return total / (mpmath.pi * mpmath.sqrt(3))


def main() -> None:
    numerics.dual("erf", 0.5, method="quadrature")  # imports
    caches = [
        each
        for each in gc.get_objects()
        if isinstance(each, _lru_cache_wrapper) and str(getattr(each, "__module__", "")).startswith("widelimit")
    ]
    heading("Activation", "Rule of `mpmath.quad`", "`mpmath.quad`, s", "`numerics.dual`, s", "Ratio", "Difference")
    for name in FUNCTIONS:
        for method in ("tanh-sinh", "gauss-legendre"):
            values = {}

            def theirs(name: str = name, method: str = method, values: dict = values) -> None:
                values["theirs"] = baseline(name, method)

            def ours(name: str = name, values: dict = values) -> None:
                for each in caches:
                    each.cache_clear()
                values["ours"] = numerics.dual(name, 0.5, DIGITS)

            slow, *fast = race(theirs, ours, ours, ours, rounds=2)
            difference = mpmath.nstr(abs(values["theirs"] - values["ours"]), 2)
            row(name, method, f"{slow:.2f}", f"{min(fast):.3f}", f"{slow / min(fast):.0f}", difference)


if __name__ == "__main__":
    main()
