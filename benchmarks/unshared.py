"""Unshared ResNets at L = 100, against neural-tangents' `stax.repeat`, compiled, in float64.

Pass the Python of an environment that has

    neural-tangents==0.6.5 jax==0.4.30 jaxlib==0.4.30 tensorflow==2.17.1 tf2jax==0.3.6 "numpy<2"
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from gram import error, points
from timing import heading, race, row

import widelimit as wl


def main(python: str) -> None:
    heading("L = 100", "seconds", "neural-tangents", "times faster", "our error", "its error")
    for name, count in ("relu", 1000), ("tanh", 200):
        model, X = wl.ResNet(name, 100, shared=False), points(count)
        with tempfile.TemporaryDirectory() as folder:
            rows, result = Path(folder, "X.npy"), Path(folder, "K.npy")
            np.save(rows, X)
            command = [python, Path(__file__).with_name("peer.py"), name, "100", rows, result]
            theirs, K = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout), np.load(result)
        (ours,) = race(partial(wl.kernel, model, X))
        exact = wl.kernel(model, X[:60], tol=1e-13, method="direct")
        errors = error(wl.kernel(model, X), exact), error(K, exact)
        row(f"{name}, N = {count:,}", f"{ours:.3f}", f"{theirs:.2f}", f"{theirs / ours:.0f}", *errors)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 2 else sys.exit(__doc__)
