"""Lengths of time as people write them: `10m`, `1d`, `6mo`."""

import re
from datetime import timedelta
from typing import Any

from penchant.errors import PenchantError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "mo": 30 * 86_400, "y": 365 * 86_400}
_LONGEST = 1000 * _SECONDS["y"]


def microseconds(duration: Any, setting: str) -> int:
    """Of a `timedelta`, or of text. `setting` is the name to blame."""
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else 0.0
    if match := re.fullmatch(rf" *(\d+\.?\d*) *({'|'.join(_SECONDS)}) *", str(duration)):
        seconds = float(match[1]) * _SECONDS[match[2]]
    if not 1 <= seconds <= _LONGEST:
        raise PenchantError(
            f"{setting} must be a length of time from a second up, such as 30s, 10m (minutes), 2h, 1d, 4w, "
            f"6mo or 1y, not {duration!r}."
        )
    return round(seconds * 1_000_000)
