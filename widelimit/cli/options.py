"""The model options that several commands share, spelt as the constructors' keywords are."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

_OPTIONS: dict[str, tuple[type, str, str]] = {
    "activation": (str, "--activation", "A built-in name, or a formula in x."),
    "depth": (int, "--depth", "Residual blocks. Without it, the model is the Neural ODE."),
    "T": (float, "--T", "The end time."),
    "step": (float, "--step", "The step β, in place of T/depth."),
    "shared": (bool, "--shared/--unshared", "Whether one weight matrix serves every block."),
    "sigma_u": (float, "--sigma-u", "Scale of the input weights."),
    "sigma_w": (float, "--sigma-w", "Scale of the blocks' weights."),
    "sigma_v": (float, "--sigma-v", "Scale of the output weights."),
    "sigma_b": (float, "--sigma-b", "Scale of the biases."),
}


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `keywords` parameter into the model options. It receives those that the user gave."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in _OPTIONS}
        command(keywords={name: value for name, value in values.items() if value is not None}, **arguments)

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "keywords"]
    for name, (kind, flag, text) in _OPTIONS.items():
        option = typer.Option(flag, help=text, rich_help_panel="Model", show_default=False)
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
