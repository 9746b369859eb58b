"""Finding an item by its id or by its title, as a person would type it."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from penchant.data.ids import UNKNOWN, Ids, spelling
from penchant.kernels.arrays import Array

_ARTICLES = "the|a|an|le|la|les|el|il|der|die|das"
_TRAILING_ARTICLE = re.compile(rf", (?:{_ARTICLES}|l')(?= *(?:\(|$))")
_LEADING_ARTICLE = re.compile(rf"^(?:(?:{_ARTICLES}) |l')")
_BRACKETS = re.compile(r"(?<=.)\([^()]*\)")
_ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f'\u2019]")
_PUNCTUATION = re.compile(r"[\W_]+")
_MOST_CANDIDATES = 300
_LONGEST_SEARCH = 200


class Titles:
    """The items, with a title for each if `labels` is given. Indexes are built when first needed."""

    def __init__(self, items: Ids, labels: Array | None) -> None:
        self.items, self.labels = items, labels
        self._key_hashes: Array | None = None

    def index(self) -> None:
        """Do the work now that makes each later search quick. It pays only over hundreds of them."""
        self._key_hashes = np.fromiter((hash(_key(name)) for name in self._names), np.int64)
        _ = self._exact, self._folded

    def position(self, name: Any, loosely: bool = True) -> int:
        """The item with this id, else the only one with this title, else `UNKNOWN`."""
        position = self.items.position(name)
        if position != UNKNOWN or not isinstance(name, str) or not name.strip():
            return position
        if name in self._exact or not loosely:
            return self.titled(name)
        found = self.namesakes(name)
        for narrow in (_words, _with_brackets):  # "The Heat" is not "Heat" if both are there
            found = [n for n in found if narrow(self._names[n]) == narrow(name)] or found
        years = re.findall(r"\(\d{4}\)", name)
        found = [n for n in found if not years or years[-1] in self._names[n] or "(" not in self._names[n]]
        return found[0] if len(found) == 1 else UNKNOWN

    def titled(self, title: str) -> int:
        """The item with exactly this title, or `UNKNOWN`."""
        return self._exact.get(title, UNKNOWN)

    def namesakes(self, name: str) -> list[int]:
        """The items with this title, but for case, accents, punctuation, article and year."""
        if not (key := _key(name)):
            return []
        if self._key_hashes is None:
            word = re.escape(min(key.split(), key=self._folded[0].count))
            holders = self._matching(rf"{word}(?<![^\W_]{word})(?![^\W_])")
        else:
            holders = iter(np.flatnonzero(self._key_hashes == hash(key)).tolist())
        return [n for n in holders if _key(self._names[n]) == key]

    def near(self, name: Any, n: int = 3) -> list[str]:
        """The titles, or failing those the text ids, that are most like `name`."""
        key = _key(spelling(name)[:_LONGEST_SEARCH])
        votes: Counter[int] = Counter()
        pieces = [key, *key.split(), *(key[at : at + 4] for at in range(0, len(key) - 2, len(key) // 12 + 1))]
        for piece in dict.fromkeys([*pieces[:24], key[:2]]):
            found = list(islice(self._matching(re.escape(piece)), 20 * _MOST_CANDIDATES if piece else 0))
            votes.update(dict.fromkeys(found, 1 + 10_000 // (len(found) + 1)))  # a rare piece says more
        scores = {self._names[at]: 0.0 for at, _ in votes.most_common(_MOST_CANDIDATES)}
        for title in scores:
            other = _key(title)
            scores[title] = SequenceMatcher(None, key, other).ratio() + 0.5 * (f" {key}" in f" {other}")
        return sorted((title for title in scores if scores[title] >= 0.6), key=lambda t: (-scores[t], t))[:n]

    def _matching(self, pattern: str) -> Iterator[int]:
        """The items whose folded names hold a pattern. Searching one long string needs no index."""
        text, starts = self._folded
        search, position = re.compile(pattern).search, -1
        while match := search(text, starts[position + 1]):
            position = bisect_right(starts, match.start()) - 1
            yield position

    @cached_property
    def _names(self) -> list[str]:
        labels = self.items.labels if self.labels is None and self.items.are_text else self.labels
        return [] if labels is None else labels.tolist()

    @cached_property
    def _exact(self) -> dict[str, int]:
        """A title that two items share means the first: nothing that a caller could type tells them apart."""
        return dict(zip(reversed(self._names), reversed(range(len(self._names))), strict=True))

    @cached_property
    def _folded(self) -> tuple[str, list[int]]:
        text = "\0".join(name.replace("\0", " ") for name in self._names)
        text = _ACCENTS_AND_APOSTROPHES.sub("", _lowered(text))
        return text, [0, *np.cumsum([len(name) + 1 for name in text.split("\0")]).tolist()]


class Search:
    """Finds items as a person types: by the starts of a title's words, in any order, the popular first."""

    def __init__(self, titles: Titles, popularity: Array) -> None:
        titles.index()
        self._titles, self._by_popularity = titles, np.argsort(-popularity, kind="stable")
        self.popularity = popularity
        ids, labels = titles.items, titles.labels
        names = ((labels is not None and labels[n]) or str(ids[n]) for n in self._by_popularity.tolist())
        self._text = np.frombuffer(
            "".join(f"\n{_with_brackets(name)}" for name in names).encode() + b"\n", "u1"
        )
        # Scripts that are written without spaces take three bytes a letter. Each letter may start a word.
        self._words = 1 + np.flatnonzero((self._text[:-1] <= ord(" ")) | (self._text[1:] >= 0xE0))
        self._initials = self._text[self._words]
        self._ranks = np.searchsorted(np.flatnonzero(self._text == ord("\n")), self._words) - 1

    def find(self, text: str, n: int) -> list[int]:
        """The item with this id, those with this very title, then those with its words. Else near misses."""
        titles, words = self._titles, _with_brackets(text[:_LONGEST_SEARCH]).split()
        matches = np.full(len(self._by_popularity), bool(words) or not text.strip())
        for word in set(words):
            matches &= self._holding(word.encode())
        namesakes = sorted(titles.namesakes(text), key=lambda at: -self.popularity[at])
        exact = [titles.position(text)] if text else []
        found = [*exact, *namesakes, *self._by_popularity[matches][:n].tolist()]
        found = [position for position in dict.fromkeys(found) if position != UNKNOWN]
        return found[:n] or [titles.titled(title) for title in titles.near(text, n)]

    def _holding(self, start: bytes) -> Array:
        """By rank, whether a title has a word that starts so. The last newline ends every comparison."""
        words = np.flatnonzero(self._initials == start[0])
        for offset, byte in enumerate(start[1:], 1):
            words = words[self._text[self._words[words] + offset] == byte]
        holds = np.zeros(len(self._by_popularity), bool)
        holds[self._ranks[words]] = True
        return holds


def _lowered(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold()


def _with_brackets(title: str) -> str:
    return _PUNCTUATION.sub(" ", _ACCENTS_AND_APOSTROPHES.sub("", _lowered(title))).strip()


def _words(title: str) -> str:
    """A title without its year, and with "Matrix, The" turned round."""
    bare = _BRACKETS.sub("", _lowered(title)).strip()
    if article := _TRAILING_ARTICLE.search(bare):
        bare = f"{article[0][2:]} {bare[: article.start()]}".replace("' ", "'")
    return _with_brackets(bare)


def _key(title: str) -> str:
    """A title without its case, accents, punctuation, article and year."""
    bare = _TRAILING_ARTICLE.sub("", _BRACKETS.sub("", _lowered(title)).strip())
    return _with_brackets(_LEADING_ARTICLE.sub("", bare))
