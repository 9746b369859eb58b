"""Finding items as a person types: by the starts of a title's words, in any order, the popular first."""

import numpy as np

from penchant.data.ids import UNKNOWN
from penchant.data.title_text import lowered, words
from penchant.data.titles import LONGEST_SEARCH, Titles
from penchant.kernels.arrays import Array, Mask


class Search:
    def __init__(self, titles: Titles, popularity: Array) -> None:
        titles.index()
        self._titles, self._by_popularity = titles, np.argsort(-popularity, kind="stable")
        self.popularity = popularity
        named = np.arange(len(titles.names))
        unnamed = np.arange(len(named), len(popularity))  # these are found by their ids
        if titles.labels is not None:
            unnamed = np.flatnonzero(titles.labels == "")
        ids = words(lowered(map(str, titles.items.labels[unnamed].tolist())))
        self._text = np.frombuffer(titles.words + ids[1:], np.uint8)
        # Scripts that are written without spaces take three bytes a letter. Each letter may start a word.
        self._starts = 1 + np.flatnonzero((self._text[:-1] <= ord(" ")) | (self._text[1:] >= 0xE0))
        self._initials = self._text[self._starts]
        self._items = np.append(named, unnamed)[np.cumsum(self._text[self._starts - 1] == ord("\n")) - 1]

    def find(self, text: str, n: int) -> list[int]:
        """The item with this id, those with this very title, then those with its words. Else near misses."""
        titles, typed = self._titles, words(lowered([text[:LONGEST_SEARCH]])).split()
        matches = np.full(len(self.popularity), bool(typed) or not text.strip())
        for word in set(typed):
            matches &= self._holding(word)
        namesakes = sorted(titles.namesakes(text), key=lambda at: -self.popularity[at])
        exact = [titles.position(text)] if text else []
        found = [*exact, *namesakes, *self._by_popularity[matches[self._by_popularity]][:n].tolist()]
        found = [position for position in dict.fromkeys(found) if position != UNKNOWN]
        return found[:n] or [titles.titled(title) for title in titles.near(text, n)]

    def _holding(self, start: bytes) -> Mask:
        """Whether each item has a word that starts so. The last newline ends every comparison."""
        found = np.flatnonzero(self._initials == start[0])
        for offset, byte in enumerate(start[1:], 1):
            found = found[self._text[self._starts[found] + offset] == byte]
        holds = np.zeros(len(self.popularity), bool)
        holds[self._items[found]] = True
        return holds
