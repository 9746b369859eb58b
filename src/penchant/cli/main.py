"""The `penchant` command. Each command imports the library only when it runs, which keeps `--help` quick."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

import penchant
from penchant.cli.output import say

COMMANDS = {
    "demo": "demo",
    "train": "training",
    "update": "updating",
    **dict.fromkeys(["recommend", "predict", "similar", "explain"], "asking"),
    "complete": "completing",
    "evaluate": "evaluating",
    "split": "splitting",
    "compare": "comparing",
    "tune": "tuning",
    "report": "reporting",
    **dict.fromkeys(["info", "export"], "inspecting"),
    "serve": "serving",
}
"""Each with its module, in the order of the help."""


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_penchant)
    for name in names:
        app.command()(getattr(import_module(f"penchant.cli.{COMMANDS[name]}"), name))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"penchant {penchant.__version__}")
        raise typer.Exit


def _penchant(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Predicted ratings and recommendations from a table of who rated, bought or played what.

    New here? Run `penchant demo`.
    """


def main() -> None:
    """The program itself."""
    gc.disable()  # collecting while the libraries load, and again at exit, takes a tenth of a second
    if isinstance(sys.stdout, io.TextIOWrapper):  # a title that the terminal cannot show is no reason to stop
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run(sys.argv[1:])
    finally:
        gc.freeze()


def run(arguments: list[str]) -> None:
    """Run a command and exit. A user's mistake gives one plain message."""
    app = application(COMMANDS.keys() & arguments[:1] or COMMANDS)  # a command that is named needs no other
    with warnings.catch_warnings():
        warnings.simplefilter("always", penchant.PenchantWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        try:
            app(arguments, prog_name="penchant")
        except penchant.PenchantError as error:
            _fail(str(error))
        except OSError as error:
            _fail(
                ": ".join(
                    os.fsdecode(part) for part in (error.filename, error.strerror or str(error)) if part
                )
            )
        except MemoryError:
            _fail("There is not enough memory for this. Try fewer factors, or less data at a time.")


def _fail(message: str) -> None:
    say(f"Error: {message}")
    sys.exit(1)
