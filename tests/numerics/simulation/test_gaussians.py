import numpy as np
from scipy import stats

from widelimit.numerics.simulation.gaussians import BLOCKS, draw, open_streams


def test_a_stream_gives_numpys_numbers_in_the_wedges_and_tails_too():
    streams = open_streams(5, range(1))
    bits = np.random.SFC64()
    bits.state = bits.state | {"state": {"state": streams[0, BLOCKS].copy()}}
    expected = np.random.Generator(bits).standard_normal(400_000)
    found = np.concatenate([draw(streams, BLOCKS, count)[0] for count in (1, 99_999, 300_000)])
    assert (abs(expected) > 3.7).sum() > 20
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-13)


def test_a_networks_streams_do_not_depend_on_its_batch():
    together = open_streams(3, range(10))
    assert np.array_equal(together[7:9], open_streams(3, range(7, 9)))
    assert len(np.unique([together, open_streams(4, range(10))])) == 2 * together.size


def test_first_numbers_are_normal_and_independent_across_networks_and_purposes():
    streams = open_streams(0, range(50_000))
    first = np.hstack([draw(streams, purpose, 2) for purpose in range(4)])
    assert stats.kstest(first.ravel(), "norm").pvalue > 1e-3
    correlations = np.corrcoef(np.hstack([first[::2], first[1::2]]).T) - np.eye(16)
    assert abs(correlations).max() < 4.5 / np.sqrt(25_000)
