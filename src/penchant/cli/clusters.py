"""A cluster, for as long as a command needs it."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from penchant.cli.output import say
from penchant.data.options import ReadOptions

if TYPE_CHECKING:
    from penchant.cluster import Sharded


@contextmanager
def clustered(address: str, threads: int | None) -> Iterator[Any]:
    """Dask's own log is kept quiet, so that a failure gives one message."""
    from penchant.cluster import connected

    gc.enable()  # Dask's tasks leave cycles behind
    log = logging.getLogger("distributed")
    log.handlers, log.propagate = [logging.NullHandler()], False
    with connected(address, threads) as client:
        yield client


def read_on(client: Any, source: str, options: ReadOptions) -> "Sharded":
    from penchant.cluster import read

    sharded = read(source, client, **vars(options))
    say(sharded.data.summary())
    return sharded
