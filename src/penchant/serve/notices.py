"""Passing the library's warnings to the caller whose request caused them.

`warnings.catch_warnings` changes the whole process, so two threads cannot each use it. One hook is set for
good instead, and it asks a context variable whose warning this is.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from penchant.errors import PenchantWarning

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def divert_warnings() -> None:
    show = warnings.showwarning

    def collect_or_show(message: Warning | str, category: type[Warning], *rest: Any, **named: Any) -> None:
        if (notices := _collected.get()) is not None and issubclass(category, PenchantWarning):
            notices.append(str(message))
        else:
            show(message, category, *rest, **named)

    warnings.simplefilter("always", PenchantWarning)
    warnings.showwarning = collect_or_show


@contextmanager
def collecting() -> Iterator[list[str]]:
    """The warnings of this thread alone."""
    notices: list[str] = []
    earlier = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(earlier)
