"""The command that brings a model up to date."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import penchant as pc
from penchant.atomic import turn_at
from penchant.cli.options import ModelFile, Threads, grouped
from penchant.cli.output import say
from penchant.cli.reading import read_and_tell, reading_options
from penchant.cli.saving import check_model_destination, column_options
from penchant.data.options import ReadOptions
from penchant.data.phrases import counted
from penchant.errors import NoRowsError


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
    output = output or model_file
    check_model_destination(output)
    removed = _ids(remove_user, remove_users, "user"), _ids(remove_item, remove_items, "item")
    with turn_at(output):
        model = pc.load(model_file)
        more = None if rows is None else _new_rows(rows, options, model)
        if more is None and removed == (None, None) and output == model_file:
            return
        if more is not None and more.refunds:
            say(f"Taking the refunds of {counted(len(more.refunds), 'pair')} off the histories.")
        updated = model
        if more is not None or removed != (None, None):
            updated = model.update(more, remove_users=removed[0], remove_items=removed[1], threads=threads)
        updated.save(output)
    say(f"Saved {output}. It had {repr(model.data)[1:-1]}; now {repr(updated.data)[1:-1]}.")


def _new_rows(source: str, options: ReadOptions, model: "pc.Model") -> "pc.Interactions | None":
    """A day without any is no mistake."""
    from penchant.data.readers.merging import NoCountsError

    if (earlier := model.settings.get("read_with")) and not column_options(options):
        raise pc.PenchantError(
            f"The model's data was read with {earlier}, so a guess at {source} could be wrong. "
            "Give the same options, or name its columns."
        )
    try:
        return read_and_tell(source, replace(options, feedback=model.data.feedback))
    except NoRowsError as error:
        say(f"Nothing to add: {error}")
        return None
    except NoCountsError as error:
        return error.rows


def _ids(named: list[str] | None, path: str | None, role: str) -> list[int | str] | None:
    from penchant.data.readers.queries import read_ids

    return None if not (named or path) else [*(named or ()), *(read_ids(path, role) if path else ())]
