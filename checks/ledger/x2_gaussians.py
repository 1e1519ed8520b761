"""Our normal numbers. A bias too small for any simulation to show would still move every simulated figure."""

import numpy as np
from scipy.special import ndtr

from widelimit.checks.claims import claim
from widelimit.checks.comparisons import Comparison
from widelimit.checks.estimates import within_errors
from widelimit.checks.probes import probe
from widelimit.checks.runs import Run
from widelimit.numerics.simulation.gaussians import BLOCKS, draw, open_streams

_EDGES = np.array([-np.inf, -3.7, -3, -2, -1, -0.3, 0, 0.3, 1, 2, 3, 3.7, np.inf])  # past 3.7 the method changes


@probe
def frequencies(millions: int, seed: int, alpha: float) -> Comparison:
    """Each million is another network's stream. Counts are in the hundreds at least, so they are nearly normal."""
    streams = (open_streams(seed, range(k, k + 1)) for k in range(millions))
    counts = sum(np.histogram(draw(stream, BLOCKS, 10**6), _EDGES)[0] for stream in streams)
    chances = np.diff(ndtr(_EDGES))
    expected = 10**6 * millions * chances
    error = np.sqrt((1 - chances) / expected)
    return within_errors("an interval's frequency over its probability", counts / expected, error, 1, alpha)


@claim(
    "X.gaussians",
    title="Our simulated weights are standard normal",
    kind="step",
    statement=r"The numbers from which networks are drawn fall in each of twelve intervals, far tails included, with "
    r"the normal law's probability.",
)
def gaussians(run: Run) -> None:
    run.test(frequencies, millions=run.size(12, 100, 1000), seed=run.seed())
