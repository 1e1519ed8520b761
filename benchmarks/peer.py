"""The neural-tangents side of `unshared.py`, which runs it in that library's own environment.

Arguments: the activation, the depth, a .npy file of rows, and a .npy file for the kernel. It prints the best time.
"""

import sys
import time

import jax
import numpy as np
from neural_tangents import stax

jax.config.update("jax_enable_x64", True)
name, depth, X = sys.argv[1], int(sys.argv[2]), np.load(sys.argv[3])

phi = stax.Relu() if name == "relu" else stax.ElementwiseNumerical(jax.numpy.tanh, deg=25)
branch = stax.serial(phi, stax.Dense(1, W_std=1 / depth))
block = stax.serial(stax.FanOut(2), stax.parallel(stax.Identity(), branch), stax.FanInSum())
network = stax.serial(stax.Dense(1), stax.repeat(block, depth), phi, stax.Dense(1))
kernel = jax.jit(lambda rows: network[2](rows, None, "nngp"))

times = []
for _ in range(3):  # the first compiles
    start = time.perf_counter()
    K = kernel(X).block_until_ready()
    times.append(time.perf_counter() - start)
np.save(sys.argv[4], K)
print(min(times))
