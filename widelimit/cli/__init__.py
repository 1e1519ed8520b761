"""The command line. Commands import their work when they run, so that `--help` is quick."""

import io
import sys

import typer

from widelimit.cli import claims, data, derive, reports
from widelimit.errors import WidelimitError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

app.command()(claims.verify)
app.command()(claims.claims)
app.command()(claims.explain)
app.command()(data.kernel)
app.command()(data.certify)
app.command()(data.gp)
app.command()(derive.derive)
app.command()(reports.experiment)
app.command()(reports.render)


@app.callback()
def _root() -> None:
    """Check, and use, the theory of infinitely wide ResNets and Neural ODEs."""


def main() -> None:
    """Run the command. A refusal is one line on standard error, and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe that has no Greek must not end a finished run
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="widelimit")
    except WidelimitError as error:
        print(f"widelimit: {error}", file=sys.stderr)
        sys.exit(2)
