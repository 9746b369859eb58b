"""The base of the records that training fills and a model file stores."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, get_args, get_origin, get_type_hints

import numpy as np

from penchant.kernels.arrays import frozen


@dataclass(frozen=True, eq=False)
class Learned:
    """A record whose arrays are read-only and single precision.

    Each is annotated with names for its dimensions, by which a model file is checked.
    """

    def __post_init__(self) -> None:
        for name in shapes_of(type(self)):
            object.__setattr__(self, name, frozen(getattr(self, name), np.float32))


def shapes_of(record: type) -> dict[str, tuple[str, ...]]:
    """The array fields, with the names of their dimensions."""
    return _shapes_of(record)


@cache
def _shapes_of(record: type) -> dict[str, tuple[str, ...]]:
    hints = get_type_hints(record, include_extras=True)
    return {name: get_args(hint)[1:] for name, hint in hints.items() if get_origin(hint) is Annotated}
