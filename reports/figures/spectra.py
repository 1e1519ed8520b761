"""Figure 7 and the Hermite spectra: what makes a kernel positive definite."""

from matplotlib.axes import Axes

from widelimit.reports.figures.canvas import Data, Drawing, finish, line, points


def eigenvalues(data: Data) -> Drawing:
    def least(ax: Axes) -> None:
        line(ax, 0, data["times"], data["computed"], "computed")
        points(ax, 1, data["times"], data["simulated"]["mean"], data["simulated"]["error"], "simulated")
        is_layered = isinstance(data["times"][-1], int)
        finish(ax, "The hidden covariance", "layer l" if is_layered else "time t", "least eigenvalue")

    caption = (
        "The line is computed at infinite width. The points are the least eigenvalue of the ensemble's mean "
        "covariance. With more inputs than dimensions, and no bias, it starts at 0."
    )
    return Drawing("Figure 7. The least eigenvalue over time", caption, [least])


def spectra(data: Data) -> Drawing:
    raise NotImplementedError
