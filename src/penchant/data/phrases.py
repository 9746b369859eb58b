"""Cells and counts as messages show them."""

from collections.abc import Sequence


def quoted(text: object) -> str:
    """A cell as a message shows it: short, and with nothing that a terminal would act on."""
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(text)[:81])
    return f'"{shown}"' if len(shown) <= 80 else f'"{shown[:77]}..."'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
