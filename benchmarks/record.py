"""Each row's latest figures, which the chart is drawn from."""

import json
from typing import NamedTuple

from benchmarks.environment import WORK

_FILE = WORK / "figures.json"


class Figures(NamedTuple):
    label: str
    is_peer: bool
    seconds: float
    quality: str
    """A metric's name and its value, or nothing."""
    peak_bytes: int


def kept() -> dict[str, list[Figures]]:
    rows = json.loads(_FILE.read_text()) if _FILE.exists() else {}
    return {name: [Figures(*each) for each in figures] for name, figures in rows.items()}


def keep(row: str, figures: list[Figures]) -> None:
    _FILE.write_text(json.dumps(kept() | {row: figures}))
