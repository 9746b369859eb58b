"""What every command that trains is given: the data, and perhaps attributes and a half-life."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from penchant.cli.options import Group
from penchant.cli.output import say
from penchant.data.options import ReadOptions

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions

Source = Annotated[
    str, typer.Argument(metavar="DATA", help="A file, a folder, a named set, or - for a pipe.")
]

INFORMED = Group(
    {
        "user_features": Annotated[
            str | None, typer.Option(metavar="FILE", help="A table of the users' attributes, keyed by id.")
        ],
        "item_features": Annotated[
            str | None,
            typer.Option(metavar="FILE", help="The same for items. New items in it can be recommended."),
        ],
        "half_life": Annotated[
            str | None,
            typer.Option(metavar="TIME", help="Rows count half when this much older, such as 180d."),
        ],
    },
    dict,
)
"""Options of `fit`, as far as they were given."""


def with_attributes_read(informed: Mapping[str, Any], options: ReadOptions) -> dict[str, Any]:
    from penchant.data.readers.attributes import read_attributes

    read = dict(informed)
    for role in ("user", "item"):
        if (name := f"{role}_features") in read:
            read[name] = read_attributes(read[name], role, options.encoding)
            say(read[name].note)
    return read


def for_other_files(options: ReadOptions, data: Interactions) -> ReadOptions:
    """How to read a file of test or validation rows."""
    return replace(options, feedback=data.feedback, items=None, weight_column=None)
