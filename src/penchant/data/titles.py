"""Finding an item by its id or by its title, as a person would type it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from penchant.data.ids import UNKNOWN, Ids, spelling
from penchant.data.title_text import as_spoken, keys, lowered, words
from penchant.kernels.arrays import Array

LONGEST_SEARCH = 200
_MOST_CANDIDATES = 300


class Titles:
    """The items, with a title for each if `labels` is given. Indexes are built when first needed."""

    def __init__(self, items: Ids, labels: Array | None) -> None:
        self.items, self.labels = items, labels

    def position(self, name: Any, loosely: bool = True) -> int:
        """The item with this id, else the only one with this title, else `UNKNOWN`."""
        position = self.items.position(name)
        if position != UNKNOWN or not isinstance(name, str) or not name.strip():
            return position
        if name in self._exact or not loosely:
            return self.titled(name)
        found = self.namesakes(name)
        for form in (as_spoken, words):  # "The Heat" is not "Heat" if both are there
            found = [n for n in found if form(lowered([self.names[n]])) == form(lowered([name]))] or found
        years = re.findall(r"\(\d{4}\)", name)
        found = [n for n in found if not years or years[-1] in self.names[n] or "(" not in self.names[n]]
        return found[0] if len(found) == 1 else UNKNOWN

    def titled(self, title: str) -> int:
        """The item with exactly this title, or `UNKNOWN`."""
        return self._exact.get(title, UNKNOWN)

    def namesakes(self, name: str) -> list[int]:
        """The items with this title, but for case, accents, punctuation, article and year."""
        [key] = keys(lowered([name]))
        found: list[int] = np.flatnonzero(self._key_hashes == hash(key)).tolist() if key else []
        return found

    def near(self, name: Any, n: int = 3) -> list[str]:
        """The titles, or failing those the text ids, that are most like `name`."""
        key = keys(lowered([spelling(name)[:LONGEST_SEARCH]]))[0].decode()
        votes: Counter[int] = Counter()
        pieces = [key, *key.split(), *(key[at : at + 4] for at in range(0, len(key) - 2, len(key) // 12 + 1))]
        for piece in dict.fromkeys([*pieces[:24], key[:2]]):
            found = list(islice(self._holding(piece.encode()), 20 * _MOST_CANDIDATES if piece else 0))
            votes.update(dict.fromkeys(found, 1 + 10_000 // (len(found) + 1)))  # a rare piece says more
        titles = [self.names[at] for at, _ in votes.most_common(_MOST_CANDIDATES)]
        scores = {
            title: SequenceMatcher(None, key, other).ratio() + 0.5 * (f" {key}" in f" {other}")
            for title, other in zip(titles, map(bytes.decode, keys(lowered(titles))), strict=True)
        }
        return sorted((title for title in scores if scores[title] >= 0.6), key=lambda t: (-scores[t], t))[:n]

    def index(self) -> None:
        """Build now what the first search would."""
        _ = self._exact, self._key_hashes, self._newlines

    @cached_property
    def names(self) -> list[str]:
        """The titles, or failing those the text ids."""
        labels = self.items.labels if self.labels is None and self.items.are_text else self.labels
        return [] if labels is None else labels.tolist()

    @cached_property
    def words(self) -> bytes:
        return words(self._lowered)

    def _holding(self, piece: bytes) -> Iterator[int]:
        """The items whose words hold a piece of text."""
        line = 0
        while (at := self.words.find(piece, self._newlines[line])) >= 0:
            line = bisect_left(self._newlines, at, line)
            yield line - 1

    @cached_property
    def _exact(self) -> dict[str, int]:
        """A title that two items share means the first: nothing that a caller could type tells them apart."""
        return dict(zip(reversed(self.names), reversed(range(len(self.names))), strict=True))

    @cached_property
    def _lowered(self) -> bytes:
        return lowered(self.names)

    @cached_property
    def _key_hashes(self) -> Array:
        return np.fromiter(map(hash, keys(self._lowered)), np.int64)

    @cached_property
    def _newlines(self) -> memoryview:
        return np.flatnonzero(np.frombuffer(self.words, np.uint8) == ord("\n")).data
