"""The `penchant` command. Each command imports the library only when it runs, which keeps `--help` quick."""

import gc
import io
import os
import sys
import warnings
from typing import Annotated

import typer

import penchant
from penchant.cli import (
    asking,
    comparing,
    completing,
    demo,
    evaluating,
    inspecting,
    reporting,
    serving,
    splitting,
    training,
    tuning,
    updating,
)
from penchant.cli.output import say

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    demo.demo,
    training.train,
    updating.update,
    asking.recommend,
    asking.predict,
    asking.similar,
    asking.explain,
    completing.complete,
    evaluating.evaluate,
    splitting.split,
    comparing.compare,
    tuning.tune,
    reporting.report,
    inspecting.info,
    inspecting.export,
    serving.serve,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"penchant {penchant.__version__}")
        raise typer.Exit


@app.callback()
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
