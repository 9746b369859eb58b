"""A progress bar on standard error."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

Report = Callable[[Mapping[str, float]], None]
"""Takes an epoch's row of the training history."""

_QUIET_SECONDS = 0.3


class ProgressBar:
    """Drawn from the first report that comes after `due`."""

    def __init__(self, due: float, transient: bool, closing: ExitStack) -> None:
        self._due, self._transient, self._closing = due, transient, closing

    def stage(self, name: str, steps: int | None) -> Report:
        """The function to call after each of a stage's steps."""
        done = count(1)

        def report(row: Mapping[str, float]) -> None:
            completed = next(done)
            if time.monotonic() >= self._due:
                figures = (
                    f"{key.replace('_', ' ')} {value:.4f}" for key, value in row.items() if key != "epoch"
                )
                task = self._display.task_ids[0]
                self._display.update(
                    task, description=name, total=steps, completed=completed, figures="  ".join(figures)
                )

        return report

    @cached_property
    def _display(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        columns = (
            "{task.description}",
            BarColumn(20),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            "{task.fields[figures]}",
        )
        display = Progress(
            *columns, console=Console(stderr=True), transient=self._transient, redirect_stdout=False
        )
        display.add_task("", total=None, figures="")
        return self._closing.enter_context(display)


@contextmanager
def progress_bar(wanted: bool | None) -> Iterator[ProgressBar]:
    """Left to itself, the bar shows only on a terminal, and only once training has taken a moment."""
    if wanted is None:
        wait = _QUIET_SECONDS if sys.stderr and sys.stderr.isatty() else math.inf
    else:
        wait = 0 if wanted else math.inf
    with ExitStack() as closing:
        yield ProgressBar(time.monotonic() + wait, not wanted, closing)
