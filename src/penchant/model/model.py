"""The model that every solver yields, and the questions it answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from penchant.atomic import FilePath
from penchant.data.ids import Ids, is_single
from penchant.data.interactions import Interactions
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array, Doubles, Positions
from penchant.kernels.pool import spans, thread_count
from penchant.model import file
from penchant.model.lists import Askers, Catalogue
from penchant.model.parts import Parts, Preferences, Ranking, Ratings
from penchant.model.results import Lists
from penchant.model.side import Side
from penchant.model.tables import Labelled, Table

MAX_CELLS = 250_000_000
"""The most numbers that one call returns at once: the cells of a matrix, or the entries of all lists."""

_ENTRIES_IN_A_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model. It never changes, and any number of threads may use it at once."""

    data: Interactions
    """The ids, the titles and every user's history."""
    parts: Parts
    settings: Mapping[str, Any]
    """The solver's name, its fields as they were used, and the seed."""
    history: Table
    """A row for each epoch of training."""
    _catalogues: dict[tuple[str, Ranking], Catalogue] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"<Model: {self.settings['solver']} on {repr(self.data)[1:]}"

    @property
    def users(self) -> Ids:
        return self.data.users

    @property
    def items(self) -> Ids:
        return self.data.items

    @property
    def user_factors(self) -> Labelled:
        return Labelled("user", "factor", self.users, self.parts.main.user_factors)

    @property
    def item_factors(self) -> Labelled:
        return Labelled("item", "factor", self.items, self.parts.main.item_factors)

    @property
    def user_preferences(self) -> Labelled:
        return Labelled("user", "preference", self.users, self._preferences.user_factors)

    @property
    def item_preferences(self) -> Labelled:
        return Labelled("item", "preference", self.items, self._preferences.item_factors)

    @property
    def user_biases(self) -> Labelled:
        return Labelled("user", "bias", self.users, self._ratings.user_biases)

    @property
    def item_biases(self) -> Labelled:
        return Labelled("item", "bias", self.items, self._ratings.item_biases)

    @property
    def mean(self) -> float:
        return self._ratings.mean

    def summary(self) -> str:
        """The solver and the settings that it ran with, in a line."""
        numbers = {name: value for name, value in self.settings.items() if type(value) in (int, float)}
        shown = (f"{name.replace('_', ' ')} {value:g}" for name, value in numbers.items() if name != "seed")
        return f"{self.settings['solver']} with {', '.join(shown)}"

    def seen(self, user: Any) -> Table:
        """What a user had rated, bought or played when the model was trained."""
        position, rows, titles = self.users.position(user), self.data.by_user, self.data.titles
        span = rows.span(position) if position >= 0 else slice(0)
        columns = {"item": self.items.labels[rows.index[span]], "value": rows.values[span]}
        return Table(columns if titles is None else {**columns, "title": titles[rows.index[span]]})

    @overload
    def predict(self, users: Any, items: Any, *, clip: bool = ..., details: Literal[False] = ...) -> Any: ...
    @overload
    def predict(self, users: Any, items: Any, *, clip: bool = ..., details: Literal[True]) -> Table: ...
    def predict(self, users: Any, items: Any, *, clip: bool = True, details: bool = False) -> Any:
        """The rating that a user would give an item: a float for one pair, an array for many.

        One id is paired with each of a sequence. An unknown id falls back on the mean and whichever
        bias is known; `details=True` gives a table that marks those rows.
        """
        (user_labels, user), (item_labels, item) = map(Side.located, self._sides, (users, items))
        single_user, single_item = is_single(users), is_single(items)
        if len(user) != len(item):
            if not (single_user or single_item):
                raise PenchantError(
                    f"There are {len(user):,} users but {len(item):,} items. Give them in pairs."
                )
            user_labels, user, item_labels, item = map(
                np.array, np.broadcast_arrays(user_labels, user, item_labels, item)
            )
        predictions = self._predicted(user, item, clip)
        if details:
            known = self._users.known(user) & (item >= 0) & (self._catalogue("item").counts[item] > 0)
            return Table(
                {"user": user_labels, "item": item_labels, "prediction": predictions, "fallback": ~known}
            )
        return float(predictions[0]) if single_user and single_item else predictions

    def complete(self, *, keep_known: bool = False, clip: bool = True) -> Doubles:
        """The whole predicted matrix, in the order of `users` and `items`."""
        rows, columns = len(self.users), len(self.items)
        if rows * columns > MAX_CELLS:
            raise PenchantError(
                f"The matrix would have {rows:,} by {columns:,} cells, and the limit is {MAX_CELLS:,}. "
                "Ask for the pairs you need with predict, or for each user's best items with recommend."
            )
        matrix = np.empty((rows, columns))
        for span in spans(rows, _ENTRIES_IN_A_BLOCK // columns + 1):
            user, item = np.indices(matrix[span].shape, np.int32).reshape(2, -1)
            matrix[span] = self._predicted(user + np.int32(span.start), item, clip).reshape(-1, columns)
        if keep_known:
            known = self.data.by_user
            matrix[known.row_of_each(), known.index] = known.values
        return matrix

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        *,
        by: Ranking = "blend",
        allow: Iterable[Any] | None = None,
        deny: Iterable[Any] | None = None,
        include_seen: bool = False,
        threads: int | None = None,
    ) -> Lists:
        """The `n` best items that each user has not seen: for one user, a sequence, or by default all.

        Only items in `allow` and not in `deny` are listed. An unknown user gets the popular, well-liked
        items, marked as a fallback.
        """
        labels, positions = self._sides[0].located(self.users if users is None else users)
        return self._lister("item", n, by, allow, deny, include_seen, threads)(labels, positions)

    def recommend_in_blocks(
        self,
        users: Any = None,
        n: int = 10,
        *,
        by: Ranking = "blend",
        allow: Iterable[Any] | None = None,
        deny: Iterable[Any] | None = None,
        include_seen: bool = False,
        threads: int | None = None,
    ) -> Iterator[Lists]:
        """The same lists as `recommend`, a block of users at a time, in bounded memory."""
        labels, positions = self._sides[0].located(self.users if users is None else users)
        lister = self._lister("item", n, by, allow, deny, include_seen, threads)
        block = _ENTRIES_IN_A_BLOCK // max(min(n, len(self.items)), 1) + 1
        return (lister(labels[span], positions[span]) for span in spans(max(len(labels), 1), block))

    def best_users(
        self,
        items: Any,
        n: int = 10,
        *,
        by: Ranking = "blend",
        allow: Iterable[Any] | None = None,
        deny: Iterable[Any] | None = None,
        include_seen: bool = False,
        threads: int | None = None,
    ) -> Lists:
        """The `n` users who would most like each item, among those who have not seen it."""
        labels, positions = self._sides[1].located(items, by_title=True)
        return self._lister("user", n, by, allow, deny, include_seen, threads)(labels, positions)

    def similar_items(
        self,
        items: Any,
        n: int = 10,
        *,
        allow: Iterable[Any] | None = None,
        deny: Iterable[Any] | None = None,
    ) -> Lists:
        """The `n` items most like each of these, by the cosine between their vectors."""
        return self._similar(self._sides[1], items, n, allow, deny)

    def similar_users(
        self,
        users: Any,
        n: int = 10,
        *,
        allow: Iterable[Any] | None = None,
        deny: Iterable[Any] | None = None,
    ) -> Lists:
        """The `n` users most like each of these, by the cosine between their vectors."""
        return self._similar(self._sides[0], users, n, allow, deny)

    def save(self, path: FilePath) -> None:
        """Write one file that holds everything. An earlier file stays whole until the new one is."""
        file.write(path, file.Contents(self.data, self.parts, self.settings, self.history))

    @property
    def _ratings(self) -> Ratings:
        if self.parts.ratings is None:
            raise PenchantError("This model learned preferences, not ratings, so it has no mean or biases.")
        return self.parts.ratings

    @property
    def _preferences(self) -> Preferences:
        if self.parts.preferences is None:
            raise PenchantError("This model learned only ratings, so it has no preference vectors.")
        return self.parts.preferences

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        return Side("user", self.users), Side("item", self.items, self.data.titles)

    @cached_property
    def _users(self) -> Askers:
        return self._catalogue("item").regulars

    def _catalogue(self, role: str, by: Ranking = "blend") -> Catalogue:
        if (role, by) not in self._catalogues:
            build = Catalogue.of_items if role == "item" else Catalogue.of_users
            rated = self.data.feedback == "ratings"
            self._catalogues[role, by] = build(self.parts.ranked(by), self.data.by_user, rated)
        return self._catalogues[role, by]

    def _predicted(self, user: Positions, item: Positions, clip: bool = True) -> Doubles:
        predictions = self.parts.main.predict(user, item, thread_count(None))
        return self.parts.ratings.clip(predictions) if clip and self.parts.ratings else predictions

    def _lister(
        self,
        role: str,
        n: int,
        by: Ranking,
        allow: Iterable[Any] | None,
        deny: Iterable[Any] | None,
        include_seen: bool,
        threads: int | None,
    ) -> Callable[[Array, Positions], Lists]:
        """Check a request once, and give the function that answers it for any askers."""
        asking, listed = self._sides if role == "item" else self._sides[::-1]
        catalogue, workers = self._catalogue(role, by), thread_count(threads)
        length, allowed = listed.list_length(n), listed.allowed(allow, deny)

        def lister(labels: Array, positions: Positions) -> Lists:
            def predict(number: Array, entry: Positions) -> Doubles:
                pair = positions[number], entry
                return self._predicted(*(pair if role == "item" else pair[::-1]))

            _check_entries(len(labels), length)
            top, fallbacks = catalogue.best(
                catalogue.regulars, positions, length, allowed, include_seen, workers
            )
            return Lists(asking.role, labels, listed, top, fallbacks, predict if self.parts.ratings else None)

        return lister

    def _similar(
        self, side: Side, wanted: Any, n: int, allow: Iterable[Any] | None, deny: Iterable[Any] | None
    ) -> Lists:
        catalogue, length = self._catalogue(side.role), side.list_length(n)
        labels, positions = side.located(wanted, by_title=True, warn=False)
        unknown = (positions < 0) | (catalogue.counts[positions] == 0)
        if unknown.any():
            raise PenchantError(side.apology(labels[unknown][0]))
        _check_entries(len(labels), length)
        top = catalogue.similar(positions, length, side.allowed(allow, deny), thread_count(None))
        return Lists("similar_to", labels, side, top)


def load(path: FilePath) -> Model:
    """Open a saved model. Its arrays are mapped, not copied, so processes share them."""
    return Model(*file.read(path))


def _check_entries(lists: int, length: int) -> None:
    if lists * length > MAX_CELLS:
        raise PenchantError(
            f"{lists:,} lists of {length:,} pass the limit of {MAX_CELLS:,} entries. "
            "Ask for fewer at a time, or use recommend_in_blocks."
        )
