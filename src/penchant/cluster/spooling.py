"""The histories that a model needs, brought from the workers without ever being in memory at once."""

import mmap
import tempfile
from collections.abc import Sequence
from typing import IO

import numpy as np
from distributed import Client, Future

from penchant.cluster.connection import results
from penchant.data.rows import Rows
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array


def spooled(client: Client, shards: Sequence[Future]) -> Rows:
    """A shard at a time, into files that have no names and go when their arrays do."""
    counts = []
    with tempfile.TemporaryFile() as index, tempfile.TemporaryFile() as values:
        for future in shards:
            [shard] = results(client, [future])
            counts.append(shard.counts())
            index.write(shard.index.data)
            values.write(shard.values.data)
        if not index.tell():
            raise PenchantError("The data has no count above 0. For ratings, pass --feedback ratings.")
        offsets = np.append(0, np.cumsum(np.concatenate(counts)))
        return Rows(offsets, _mapped(index, np.int32), _mapped(values, np.float32), shard.columns)


def _mapped(file: IO[bytes], dtype: type) -> Array:
    file.flush()
    return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), dtype)
