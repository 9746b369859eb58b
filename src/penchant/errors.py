"""What Penchant raises and warns with."""

import inspect
import re
import warnings

_OPTION = r""" --([a-z][a-z-]+)(?: '?(none|long|wide|ratings|\?))?|"[^"]*"|`[^`]*`"""
"""One of the command line's, and any value. Quotations are matched only to be passed over."""


class PenchantError(ValueError):
    """A mistake in the data, a setting or a model file. The message says what to do about it.

    It names options as the command line does. A note, which only a traceback shows, spells them for Python.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        if options := [(name, value) for name, value in re.findall(_OPTION, message) if name]:
            spelt = (name.replace("-", "_") + (f'="{value}"' if value else "=...") for name, value in options)
            self.add_note(f"In Python: {', '.join(dict.fromkeys(spelt))}")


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
