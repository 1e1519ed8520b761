"""The shared ODE's kernel on 2,000 rows, over a grid of activations, gains, biases, kinds and data.

The unit is the best time of `X @ X.T` at 5,000 × 784, measured before each activation. A call that adds to the
cache has compiled the activation or fitted its charts, so it is made again, and the second is the one that counts.
Empty the cache to see what that first work costs. A case's error is measured against solving each pair, on six
rows: the two that are closest, the shortest, the longest and the first two.

Each activation has a process of its own. Its memory is how far that process had grown at its peak, with the result.
"""

import argparse
import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
import psutil
from gram import points
from timing import alone, heading, peak_bytes, race, row, seconds

import widelimit as wl
from widelimit.numerics.inputs import Array
from widelimit.numerics.jit.cache import cache_folder
from widelimit.numerics.kernels.gram.planning import unprepared
from widelimit.numerics.kernels.solvers.problem import Problem

ROWS = 2000
ACTIVATIONS = "relu", "gelu", "tanh", "softplus", "silu", "elu", "x*tanh(log(1+exp(x)))", "hardtanh"
DATA = {"784 correlated": points(ROWS), "4 normal": np.random.default_rng(0).standard_normal((ROWS, 4))}


class Case(NamedTuple):
    activation: str
    sigma_w: float
    sigma_b: float
    kind: str
    data: str


HEADLINE = Case("relu", 2, 0.5, "nngp", "4 normal")


def cases(whole: bool) -> Iterator[Case]:
    """The slice has the headline, and one case for each activation. Together they meet every value of every setting."""
    settings = list(product((1, 2, 4), (0, 0.5), ("nngp", "ntk"), DATA))
    if not whole:
        yield HEADLINE
    for number, activation in enumerate(ACTIVATIONS):
        for setting in settings if whole else [settings[11 * number % len(settings)]]:
            yield Case(activation, *setting)


def error(case: Case, model: wl.NeuralODE, found: Array) -> float:
    size = np.sqrt(np.diag(found))
    closest = np.unravel_index(np.triu(found / size / size[:, None], 1).argmax(), found.shape)
    rows = np.unique([*closest, size.argmin(), size.argmax(), 0, 1])
    pair_by_pair = unprepared(Problem(model, case.kind, 2e-11, charted=True), DATA[case.data][rows], None, None)
    exact = pair_by_pair.block(slice(0, len(rows)), slice(0, len(rows)))
    return float(np.abs((found[np.ix_(rows, rows)] - exact) / np.outer(size[rows], size[rows])).max())


def cached_files() -> int:
    return sum(len(files) for _, _, files in os.walk(cache_folder()))


def unit_seconds() -> float:
    wide = points(5000)
    return race(lambda: wide @ wide.T, rounds=5)[0]


def spread(units: Iterable[float]) -> list[str]:
    return [f"{value:.1f}" for value in np.percentile(list(units), [0, 50, 100])]


class Measured(NamedTuple):
    units: dict[Case, float]
    first_work: list[float]  # seconds, in each case
    megabytes: float


def measure(group: list[Case], unit: float) -> Measured:
    """Print a row for each of one activation's cases."""
    wl.kernel(wl.NeuralODE("relu"), DATA["4 normal"][:500])  # loads the code that all cases share
    memory_before, out = psutil.Process().memory_info().rss, np.empty((ROWS, ROWS))
    units, first_work = {}, []
    for case in group:
        model = wl.NeuralODE(case.activation, sigma_w=case.sigma_w, sigma_b=case.sigma_b)
        job, files = partial(wl.kernel, model, DATA[case.data], kind=case.kind, out=out), cached_files()
        first = seconds(job)
        ours = first if first_work and cached_files() == files else seconds(job)
        units[case] = ours / unit
        first_work.append(first - ours)
        row(*case, f"{first:.2f}", f"{ours:.2f}", f"{units[case]:.1f}", f"{error(case, model, out):.0e}")
    return Measured(units, first_work, (peak_bytes() - memory_before) / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", action="store_true", help="run all 192 cases, and not a slice of them")
    chosen, measured = cases(parser.parse_args().whole), {}
    heading("φ", "σw·T", "σb", "kind", "features", "first call, s", "seconds", "units", "error")
    for name, group in groupby(chosen, key=lambda case: case.activation):
        unit = alone(unit_seconds)
        measured[name] = alone(measure, list(group), unit)

    print()
    heading("φ", "best", "median", "worst", "first work, s: the most in a call", "in all", "memory, MB")
    for name, (units, first_work, megabytes) in measured.items():
        row(name, *spread(units.values()), f"{max(first_work):.1f}", f"{sum(first_work):.1f}", f"{megabytes:.0f}")
    row("all", *spread(value for each in measured.values() for value in each.units.values()), "", "", "")
    print(f"\nThe headline takes {measured['relu'].units[HEADLINE]:.1f} units. The last unit was {unit:.2f} s.")


if __name__ == "__main__":
    main()
