"""Ids and titles, made fit to show."""

import re
from typing import Any

from rich.cells import cell_len, set_cell_size

from penchant.model.model import Model
from penchant.model.tables import printable

_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def shortened(text: Any, width: int = 70) -> str:
    """On one line of at most `width` letters, a Chinese character counting as two."""
    line = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", printable(str(text)[: 4 * width]))
    return line if cell_len(line) <= width else set_cell_size(line, width - 1).rstrip() + "…"


def item_name(model: Model, position: int, width: int = 70) -> str:
    """The item's title if it has one, or else its id. A bare number would not read as a name."""
    titles, label = model.data.titles, model.items[position]
    name = label if isinstance(label, str) and not label.isdigit() else f"Item {label}"
    return shortened((titles is not None and titles[position]) or name, width)
