"""The base of the records that training fills and a model file stores."""

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Annotated, Self, get_args, get_origin, get_type_hints

import numpy as np

from penchant.kernels.arrays import Offsets, Positions, frozen

Shape = tuple[type[np.generic], list[str]]


@dataclass(frozen=True, eq=False)
class Learned:
    """A record whose arrays are read-only, and single precision unless they are `Offsets`.

    Each is annotated with names for its dimensions, by which a model file is checked.
    """

    def __post_init__(self) -> None:
        for name, (dtype, _) in shapes_of(type(self)).items():
            object.__setattr__(self, name, frozen(getattr(self, name), dtype))

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """So that the arrays are read-only again after pickling."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    def taken(self, **chosen: Positions | slice) -> Self:
        """With only the chosen rows of the arrays that run along those dimensions. Row -1 is zeros."""
        arrays = {}
        for name, (_, dimensions) in shapes_of(type(self)).items():
            if (which := chosen.get(dimensions[0])) is not None:
                arrays[name] = getattr(self, name)[which]
                if not isinstance(which, slice):
                    arrays[name][which < 0] = 0
        return replace(self, **arrays)


def shapes_of(record: type) -> dict[str, Shape]:
    """The array fields, with their types and the names of their dimensions."""
    return _shapes_of(record)


@cache
def _shapes_of(record: type) -> dict[str, Shape]:
    hints = get_type_hints(record, include_extras=True)
    arrays = {name: get_args(hint) for name, hint in hints.items() if get_origin(hint) is Annotated}
    return {
        name: (np.int64 if kind == Offsets else np.float32, names) for name, (kind, *names) in arrays.items()
    }
