"""Time `wl.simulate` against dense NumPy with BLAS on the same cores: ReLU, one input, L = 100.

Run `python benchmarks/simulation.py`, or add `--short` to leave out the full ensembles and the large widths.
"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from threadpoolctl import threadpool_limits

import widelimit as wl
from widelimit.numerics.pool import thread_count

WIDTH, DEPTH, NETWORKS, CORES = 1000, 100, 10_000, thread_count(None)
X = np.ones((1, 10))


def numpy_networks(shared: bool, count: int, seed: int) -> list[float]:
    """The baseline: NumPy's fastest generator, one reused matrix, and the scale applied to vectors, not to W."""
    generator, W, outputs = np.random.Generator(np.random.SFC64(seed)), np.empty((WIDTH, WIDTH)), []
    for _ in range(count):
        h = generator.standard_normal((WIDTH, X.size)) @ X[0] / np.sqrt(X.size)
        for layer in range(DEPTH):
            if layer == 0 or not shared:
                generator.standard_normal(out=W)
            h += W @ np.maximum(h, 0) / (DEPTH * np.sqrt(WIDTH))
        outputs.append(generator.standard_normal(WIDTH) @ np.maximum(h, 0) / np.sqrt(WIDTH))
    return outputs


def numpy_on_threads(shared: bool, count: int) -> None:
    with threadpool_limits(1), ThreadPoolExecutor(CORES) as pool:
        list(pool.map(partial(numpy_networks, shared, count // CORES), range(CORES)))


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of a few timings."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def simulation(shared: bool, method: str, networks: int, width: int = WIDTH) -> Callable[[], object]:
    return partial(wl.simulate, wl.ResNet("relu", DEPTH, shared=shared), X, width, networks, method=method)


def wide(width: int) -> tuple[float, float]:
    """Seconds for one shared network, and the peak memory of this whole process in GB."""
    simulation(True, "matrix-free", 1, 10)()
    elapsed = seconds(simulation(True, "auto", 1, width), 2)
    return elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main() -> None:
    print(f"First call, which compiles or loads: {seconds(simulation(True, 'auto', 1, 10), 1):.1f} s")
    print(f"n = {WIDTH:,}, L = {DEPTH}, {CORES} cores. Each side times a subset, whose size is in brackets.")
    print(f"{'weights':9}{'sampler':13}{'ms a network':>20}{'NumPy':>18}{'ratio':>9}{'target':>8}")
    for shared, subset, ours, target in ((True, 20, 200, 6), (False, 1, 1000, 500)):
        count = subset * CORES
        layouts = partial(numpy_on_threads, shared, count), partial(numpy_networks, shared, count, 0)
        baseline = min(map(seconds, layouts)) / count  # networks on threads, or BLAS on threads: the faster counts
        for method, networks, goal in (("matrix-free", ours * CORES, target), ("dense", count, 1)):
            each = seconds(simulation(shared, method, networks)) / networks
            cells = f"{1e3 * each:.3f} ({networks})", f"{1e3 * baseline:.1f} ({count})"
            name = "shared" if shared else "unshared"
            print(f"{name:9}{method:13}{cells[0]:>20}{cells[1]:>18}{baseline / each:9.1f}{goal:8}")
    if "--short" in sys.argv:
        return

    for shared in (True, False):
        print(f"All {NETWORKS:,} networks, shared={shared}: {seconds(simulation(shared, 'auto', NETWORKS), 1):.1f} s")
    print(f"{'width':>10}{'seconds':>10}{'µs a neuron':>13}{'peak GB':>10}   (one shared network; target 2.5 GB)")
    for width in (125_000, 250_000, 500_000, 1_000_000):
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as fresh:
            elapsed, peak = fresh.submit(wide, width).result()
        print(f"{width:10,}{elapsed:10.2f}{1e6 * elapsed / width:13.2f}{peak:10.2f}")


if __name__ == "__main__":
    main()
