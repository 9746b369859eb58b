"""Cells and counts as messages show them."""


def quoted(text: object) -> str:
    """A cell as a message shows it: short, and with nothing that a terminal would act on."""
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(text)[:81])
    return f'"{shown}"' if len(shown) <= 80 else f'"{shown[:77]}..."'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
