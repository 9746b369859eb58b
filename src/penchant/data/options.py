"""What a caller can say about a table, to override what the reader would guess."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from penchant.errors import PenchantError

Layout = Literal["long", "wide"]
Feedback = Literal["ratings", "implicit"]


@dataclass(frozen=True)
class ReadOptions:
    """Every field left as `None` is worked out from the data."""

    user_column: str | int | None = field(
        default=None, metadata={"help": "The column of users: its name, or its position from 1."}
    )
    item_column: str | int | None = field(
        default=None, metadata={"help": "The column of items: its name, or its position from 1."}
    )
    value_column: str | int | None = field(
        default=None, metadata={"help": "The column of ratings or counts, or 'none'."}
    )
    time_column: str | int | None = field(default=None, metadata={"help": "The column of times, or 'none'."})
    weight_column: str | int | None = field(
        default=None, metadata={"help": "A column that says how much each row counts in training."}
    )
    layout: Layout | None = field(
        default=None, metadata={"help": "long: a row for each rating. wide: users down, items across."}
    )
    missing: str | float | None = field(
        default=None, metadata={"help": "A value that means unrated, such as 99."}
    )
    feedback: Feedback | None = field(
        default=None, metadata={"help": "ratings, or implicit for clicks, plays and purchases."}
    )
    encoding: str | None = field(
        default=None, metadata={"help": "The text's encoding, such as cp1251 or shift_jis."}
    )
    items: Any = field(default=None, metadata={"help": "A table of item ids and their titles."})

    def __post_init__(self) -> None:
        for name, choices in (("layout", get_args(Layout)), ("feedback", get_args(Feedback))):
            if (choice := getattr(self, name)) not in (None, *choices):
                raise PenchantError(f"{name} must be {' or '.join(choices)}, not {choice!r}.")
