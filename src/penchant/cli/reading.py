"""The options of every command that reads a table."""

from __future__ import annotations

from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer

import penchant as pc
from penchant.cli.options import Group
from penchant.cli.output import say
from penchant.data.options import ReadOptions

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions


def reading_options(*without: str) -> Group:
    """An option for each field of `ReadOptions`: a choice where the field has choices, else text."""
    options: dict[str, Any] = {}
    for field in fields(ReadOptions):
        kind = next((each for each in get_args(field.type) if get_origin(each) is Literal), str)
        if field.name not in without:
            options[field.name] = Annotated[kind | None, typer.Option(help=field.metadata["help"])]
    return Group(options, ReadOptions)


def read_and_tell(source: str, options: ReadOptions) -> Interactions:
    data = pc.read(source, **vars(options))
    say(data.summary())
    return data
