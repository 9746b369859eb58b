"""What Penchant raises and warns with."""

import inspect
import warnings


class PenchantError(ValueError):
    """A mistake in the data, a setting or a model file. The message says what to do about it."""


class NoRowsError(PenchantError):
    """A source was understood, and has nothing in it."""


class PenchantWarning(UserWarning):
    """A call worked, but probably not as the caller meant it."""


def warn(message: str) -> None:
    """Warn, pointing at the line outside Penchant that led here."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("penchant."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PenchantWarning, stacklevel=level)
