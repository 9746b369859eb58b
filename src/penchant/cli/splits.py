"""The options of every command that holds rows out and measures on them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from penchant.cli.options import Group
from penchant.cli.reading import read_and_tell
from penchant.data.options import ReadOptions

if TYPE_CHECKING:
    from penchant.data.interactions import Interactions
    from penchant.data.splitting import Split

Relevant = Annotated[
    float | None, typer.Option(help="The least rating that a list should find.  [default: the training mean]")
]
CountRepeats = Annotated[
    bool, typer.Option("--count-repeats", help="Admit test rows whose pair was trained on, in lists too.")
]

WAYS_TO_SPLIT = {
    "test": Annotated[
        str | None,
        typer.Option(metavar="SHARE|FILE", help="Hold out a share such as 0.2, or measure on a file."),
    ],
    "by_time": Annotated[
        bool, typer.Option("--by-time", help="Hold out the latest share, not a random one.")
    ],
    "since": Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Hold out the rows from this time on, such as 2024-06-01."),
    ],
    "last": Annotated[int | None, typer.Option(metavar="N", help="Hold out each user's last N rows.")],
    "folds": Annotated[
        int | None, typer.Option(metavar="K", help="Hold out each of K random folds in turn.")
    ],
}


def _split(test: str | None = None, **ways: Any) -> Split:
    from penchant.data.splitting import Split

    return Split(share_or_name(test), **ways)


SPLIT = Group(WAYS_TO_SPLIT, _split)


def with_file_read(split: Split, options: ReadOptions) -> Split:
    return replace(split, test=read_and_tell(split.test, options)) if split.is_other_data else split


def share_or_data(given: str | None, options: ReadOptions) -> float | Interactions | None:
    wanted = share_or_name(given)
    return read_and_tell(wanted, options) if isinstance(wanted, str) else wanted


def share_or_name(given: str | None) -> float | str | None:
    with suppress(ValueError):
        return None if given is None else float(given)
    return given
