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
_MANY = 50_000

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")


def marked_integer(mark: str) -> str:
    """The pattern of an integer with a mark for thousands, as in 1,234,567 or India's 12,34,567."""
    return rf"-?[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{2,3}})*{mark}[0-9]{{3}}"


SPREADSHEET_MARK = "[,'\u2019\u00a0\u202f]"
"""Among a file's integers, these can mean nothing else. A point or a plain space could be part of a code."""
_ANY_MARK = re.compile(f"[. {SPREADSHEET_MARK[1:]}")
MARKED_INTEGER = re.compile(marked_integer(_ANY_MARK.pattern))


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
        positions = self._exact_positions(array)
        missed = positions == UNKNOWN  # perhaps only spelled another way
        others = array[missed].tolist()
        respelled = {value: self.position(value) for value in dict.fromkeys(others)}
        positions[missed] = [respelled[value] for value in others]
        self._refuse_twins([spelling(value) for value in respelled if respelled[value] == UNKNOWN], positions)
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

    def _exact_positions(self, wanted: Array) -> Positions:
        """Many ids among many are found by their hashes, since a dictionary waits for memory at each one."""
        if not self.are_text or wanted.dtype.kind != "O" or min(len(self), len(wanted)) < _MANY:
            return np.fromiter(
                map(self._by_label.get, wanted.tolist(), repeat(UNKNOWN)), np.int32, len(wanted)
            )
        found = self._hashes._integer_positions(np.fromiter(map(hash, wanted), np.int64, len(wanted)))
        is_same = np.equal(self.labels[found], wanted, out=np.zeros(len(found), bool), where=found != UNKNOWN)
        return np.where(is_same, found, np.int32(UNKNOWN))

    def _refuse_twins(self, strangers: list[str], positions: Positions) -> None:
        """Refuse ids that mark thousands otherwise: only those from 1,000 up would be missed, and seem new.

        Where as many long ids were found, both sides are spelled alike, and "1.234" is not "1234".
        """
        twins = [(each, twin) for each in strangers if (twin := self._twin(each))]
        if not twins:
            return
        found = self.labels[np.unique(positions[positions != UNKNOWN])].tolist()
        if len(twins) > sum(len(str(label)) > 3 for label in found):
            stranger, twin = twins[0]
            raise PenchantError(
                f'The ids "{stranger}" and "{twin}" differ only by a mark for thousands. '
                "Save all ids as plain digits."
            )

    def _twin(self, stranger: str) -> str | None:
        if stranger.isdigit():
            return self._marked.get(stranger)
        is_twin = MARKED_INTEGER.fullmatch(stranger) and (digits := _ANY_MARK.sub("", stranger)) in self
        return digits if is_twin else None

    def _integer_positions(self, wanted: Array) -> Positions:
        if self._table is not None:  # seen as unsigned, negative ids are past the table's end too
            return self._table[np.minimum(wanted.view(np.uint64), len(self._table) - 1).view(np.int64)]
        found, rising = np.empty(len(wanted), np.int32), wanted.argsort()  # a search in order stays in cache
        found[rising] = self._order[
            np.searchsorted(self.labels, wanted[rising], sorter=self._order) % len(self)
        ]
        return np.where(self.labels[found] == wanted, found, np.int32(UNKNOWN))

    @cached_property
    def _by_label(self) -> dict[Id, int]:
        return dict(zip(self.labels.tolist(), range(len(self)), strict=True))

    @cached_property
    def _hashes(self) -> "Ids":
        return Ids(np.fromiter(map(hash, self.labels), np.int64, len(self)))

    @cached_property
    def _marked(self) -> dict[str, str]:
        """The labels with marks for thousands, by their digits."""
        marked = filter(MARKED_INTEGER.fullmatch, self.labels.tolist() if self.are_text else ())
        return {_ANY_MARK.sub("", label): label for label in marked}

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
