"""A progress bar on standard error."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

Report = Callable[[Mapping[str, float]], None]
"""Takes an epoch's row of the training history."""

_QUIET_SECONDS = 0.3


@contextmanager
def progress_bar(epochs: int, wanted: bool | None) -> Iterator[Report]:
    """Left to itself, the bar shows only on a terminal, and only once training has taken a moment."""
    if wanted is False or (wanted is None and not (sys.stderr and sys.stderr.isatty())):
        yield lambda row: None
        return
    due = time.monotonic() + (0 if wanted else _QUIET_SECONDS)
    shown: list[Report] = []
    with ExitStack() as stack:

        def report(row: Mapping[str, float]) -> None:
            if not shown and time.monotonic() >= due:
                shown.append(stack.enter_context(_bar(epochs, transient=not wanted)))
            if shown:
                shown[0](row)

        yield report


@contextmanager
def _bar(epochs: int, transient: bool) -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        "Training",
        BarColumn(20),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}"),
    )
    with Progress(*columns, console=Console(stderr=True), transient=transient, redirect_stdout=False) as bar:
        task = bar.add_task("", total=epochs)

        def report(row: Mapping[str, float]) -> None:
            figures = (
                f"{name.replace('_', ' ')} {value:.4f}" for name, value in row.items() if name != "epoch"
            )
            bar.update(task, completed=row["epoch"], description="  ".join(figures))

        yield report
