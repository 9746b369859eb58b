"""The command that brings a model up to date."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import penchant as pc
from penchant.cli.options import ModelFile, Threads, grouped
from penchant.cli.output import say
from penchant.cli.reading import read_and_tell, reading_options
from penchant.cli.training import check_model_destination
from penchant.data.options import ReadOptions


@grouped(options=reading_options("feedback"))
def update(
    model_file: ModelFile,
    rows: Annotated[str | None, typer.Argument(metavar="[FILE]", help="New rows, or - for a pipe.")] = None,
    *,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The new model's file.  [default: in place of MODEL]"),
    ] = None,
    remove_user: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Take this user out. Repeatable.")
    ] = None,
    remove_item: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Take this item out. Repeatable.")
    ] = None,
    remove_users: Annotated[
        str | None, typer.Option(metavar="FILE", help="Take out the users in this file.")
    ] = None,
    remove_items: Annotated[
        str | None, typer.Option(metavar="FILE", help="Take out the items in this file.")
    ] = None,
    threads: Threads = None,
    options: ReadOptions,
) -> None:
    """Take in new rows, or remove users and items, without training again."""
    if not (rows or remove_user or remove_item or remove_users or remove_items):
        raise pc.PenchantError(
            "Name a file of new rows, or what to take out with --remove-user or --remove-item."
        )
    model, output = pc.load(model_file), output or model_file
    check_model_destination(output)
    updated = model.update(
        None if rows is None else read_and_tell(rows, replace(options, feedback=model.data.feedback)),
        remove_users=_ids(remove_user, remove_users, "user"),
        remove_items=_ids(remove_item, remove_items, "item"),
        threads=threads,
    )
    updated.save(output)
    say(f"Saved {output}. It had {repr(model.data)[1:-1]}; now {repr(updated.data)[1:-1]}.")


def _ids(named: list[str] | None, path: str | None, role: str) -> list[int | str] | None:
    from penchant.data.readers.queries import read_ids

    return None if not (named or path) else [*(named or ()), *(read_ids(path, role) if path else ())]
