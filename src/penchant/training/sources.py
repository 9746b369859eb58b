"""Where the data is while it is trained on: in this process, or on a cluster's workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

from penchant.backends.backend import Backend
from penchant.data.interactions import Interactions
from penchant.data.options import Feedback
from penchant.data.readers.reading import read
from penchant.errors import PenchantError
from penchant.solvers import SOLVERS
from penchant.solvers.solver import Solver


@contextmanager
def opened_data(
    source: Any, cluster: Any, threads: int, feedback: Feedback | None
) -> Iterator[tuple[Interactions, Backend | None]]:
    """The data, and the workers if they hold it."""
    if cluster is None and not is_sharded(source):
        yield read(source, feedback=feedback), None
        return
    from penchant import cluster as dask

    with dask.connected(source.workers.client if is_sharded(source) else cluster, threads) as client:
        sharded = source if is_sharded(source) else dask.read(source, client, feedback=feedback)
        yield sharded.data, sharded.workers


def is_sharded(source: Any) -> bool:
    """Told without importing Dask."""
    return type(source).__module__.startswith("penchant.cluster")


def check_for_cluster(solver: Solver | None, validation: Any, half_life: Any) -> None:
    if solver and not solver.runs_on_backend:
        able = ", ".join(name for name, kind in SOLVERS.items() if kind.runs_on_backend)
        raise PenchantError(f"The {solver.name} solver cannot run on a cluster. These can: {able}.")
    if half_life is not None or getattr(solver, "time_windows", None):
        raise PenchantError(
            "A cluster keeps no times. Leave the half-life and time windows out, or train on one machine."
        )
    if isinstance(validation, Real):
        raise PenchantError(
            "A cluster holds out no share of its data. Give the validation rows as a file of their own."
        )
