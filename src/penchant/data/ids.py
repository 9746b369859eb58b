"""The caller's own ids, and their positions in the arrays.

Nothing here uses Polars: a loaded model must answer after a fork, which Polars' threads do not survive.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Positions

Id = int | str
UNKNOWN = -1

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")


def is_single(value: Any) -> bool:
    """Whether `value` is one id, not a collection of them."""
    return isinstance(value, str | bytes) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0


def as_array(ids: Iterable[Any]) -> Array:
    """Any collection of ids as an array, with no id changed by the type of its neighbours."""
    if hasattr(ids, "__array__"):
        array = np.asarray(ids)
    else:
        listed = list(ids)
        array = np.fromiter(listed, object, len(listed))
    if array.ndim != 1:
        raise PenchantError(f"Ids must be a flat sequence, not an array of shape {array.shape}.")
    return array


def spelling(value: Any) -> str:
    """The text that identifies an id: `7`, `7.0` and `"7"` share one, and `"007"` has another."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


class Ids:
    """Distinct ids in a fixed order: 64-bit integers, or an object array of `str`."""

    def __init__(self, labels: Array) -> None:
        self.labels = labels.view()
        self.labels.flags.writeable = False

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[Id]:
        yield from self.labels.tolist()

    def __getitem__(self, position: int) -> Id:
        label: Id = self.labels.item(position)
        return label

    def __contains__(self, value: object) -> bool:
        return self.position(value) != UNKNOWN

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.labels, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Ids({np.array2string(self.labels, threshold=8, separator=', ')})"

    @property
    def are_text(self) -> bool:
        return self.labels.dtype.kind == "O"

    def position(self, value: Any) -> int:
        """Where an id stands, or `UNKNOWN`."""
        return self._by_label.get(self.label_of(value), UNKNOWN)

    def positions(self, values: Iterable[Any]) -> Positions:
        """Where each id stands, or `UNKNOWN`."""
        array = as_array(values)
        if array.dtype.kind in "iu" and not self.are_text and np.can_cast(array.dtype, self.labels.dtype):
            return self._integer_positions(array.astype(self.labels.dtype, copy=False))
        listed = array.tolist()
        positions = np.fromiter(map(self._by_label.get, listed, repeat(UNKNOWN)), np.int32, len(listed))
        missed = np.flatnonzero(positions == UNKNOWN).tolist()  # perhaps only spelled another way
        respelled = {value: self.position(value) for value in {listed[n] for n in missed}}
        positions[missed] = [respelled[listed[n]] for n in missed]
        return positions

    def extended(self, values: Array) -> "Ids":
        """With any of these ids that are new added at the end. One that is no integer makes all text."""
        new = list(dict.fromkeys(map(self.label_of, values[self.positions(values) == UNKNOWN].tolist())))
        labels = self.able_to_hold(self.labels, new)
        return Ids(
            np.append(labels, np.array(new if labels.dtype != object else list(map(str, new)), labels.dtype))
        )

    def able_to_hold(self, labels: Array, others: list[Id]) -> Array:
        """Some of these labels as they are, or as text if `others` are not all integers of their type."""
        if self.are_text:
            return labels
        fitting = range(np.iinfo(labels.dtype).min, np.iinfo(labels.dtype).max + 1)
        fit = all(isinstance(label, int) and label in fitting for label in others)
        return labels if fit else as_array(map(str, labels.tolist()))

    def label_of(self, value: Any) -> Id:
        """An id as it would be held here: an integer among integers if it spells one, else text."""
        text = spelling(value)
        return int(text) if not self.are_text and _PLAIN_INTEGER.fullmatch(text) else text

    def _integer_positions(self, wanted: Array) -> Positions:
        if self._table is not None:  # seen as unsigned, negative ids are past the table's end too
            return self._table[np.minimum(wanted.view(np.uint64), len(self._table) - 1).view(np.int64)]
        found = self._order[np.searchsorted(self.labels, wanted, sorter=self._order) % len(self)]
        return np.where(self.labels[found] == wanted, found, np.int32(UNKNOWN))

    @cached_property
    def _by_label(self) -> dict[Id, int]:
        return dict(zip(self.labels.tolist(), range(len(self)), strict=True))

    @cached_property
    def _order(self) -> Positions:
        return np.argsort(self.labels, kind="stable").astype(np.int32)

    @cached_property
    def _table(self) -> Positions | None:
        """Each integer's position, ending with `UNKNOWN`, where the ids are small enough for that."""
        if self.labels.min(initial=0) < 0 or self.labels.max(initial=0) > 32 * len(self):
            return None
        table = np.full(int(self.labels.max(initial=0)) + 2, UNKNOWN, np.int32)
        table[self.labels] = np.arange(len(self))
        return table
