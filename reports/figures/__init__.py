"""Figures from stored data. A record is an experiment's `name`, `keywords`, `sizes`, `seed` and `data`."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from matplotlib.axes import Axes

from widelimit.errors import require_choice
from widelimit.reports.figures import depth, laws, learning, spectra
from widelimit.reports.figures.canvas import Data, Drawing, finish, line, points

DRAWINGS: dict[str, Callable[[Data], Drawing]] = {
    "euler": depth.euler,
    "outputs": laws.outputs,
    "covariances": laws.covariances,
    "eigenvalues": spectra.eigenvalues,
    "collapse": depth.collapse,
    "explosion": laws.explosion,
    "grid": depth.grid,
    "spectra": spectra.spectra,
    "mnist": learning.mnist,
}
_SYMBOLS = {"activation": "φ", "depth": "L", "step": "β"} | {f"sigma_{name}": f"σ{name}" for name in "uwvb"}


def from_experiment(record: Data) -> Drawing:
    """An experiment's figure, with its model and sizes at the end of the caption."""
    require_choice("The experiment to draw", record["name"], DRAWINGS)
    drawing, sizes = DRAWINGS[record["name"]](record["data"]), record["sizes"]
    setting = [
        ("shared weights" if value else "unshared weights")
        if name == "shared"
        else f"{_SYMBOLS.get(name, name)} = {value if isinstance(value, str) else f'{value:g}'}"
        for name, value in record["keywords"].items()
    ]
    setting += [f"width {sizes['width']:,}"] if "width" in sizes else []
    setting += [f"{sizes['networks']:,} networks"] if "networks" in sizes else []
    bars = " Bars are two standard errors either way." if "networks" in sizes else ""
    return replace(drawing, caption=f"{drawing.caption}{bars} Setting: {'; '.join(setting)}.")


def from_plot(plot: Data) -> Drawing:
    """The plot that a check attached to a finding."""

    def panel(ax: Axes) -> None:
        for series, (label, y) in enumerate(plot["points"].items()):
            name = "measured" if label == plot["y_label"] else label
            error = plot["errors"].get(label)
            points(ax, series, plot["x"], y, error, name + " ± 2 s.e." * (error is not None))
        for series, (label, y) in enumerate(plot["lines"].items(), len(plot["points"])):
            line(ax, series, plot["x"], y, label)
        finish(ax, "", plot["x_label"], plot["y_label"], log=plot["log"])

    return Drawing(f"{plot['y_label']} against {plot['x_label']}", "", [panel])


def command(record: Data, profile: str) -> str:
    """The command that computes a record again, if its sizes are the profile's."""
    words = ["widelimit", "experiment", record["name"]]
    for name, value in record["keywords"].items():
        flag = f"--{name.replace('_', '-')}"
        words += ["--shared" if value else "--unshared"] if name == "shared" else [flag, str(value)]
    return shlex.join([*words, "--profile", profile, "--seed", str(record["seed"])])
