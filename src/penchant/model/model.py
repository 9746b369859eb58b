"""The model that every solver yields, and the questions it answers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from penchant.atomic import FilePath
from penchant.data.ids import UNKNOWN, Ids, as_array, is_single, spelling
from penchant.data.interactions import Interactions
from penchant.data.search import Search
from penchant.errors import PenchantError, warn
from penchant.kernels.arrays import Doubles
from penchant.kernels.pool import spans, thread_count
from penchant.model import file, predictions, updating
from penchant.model.audience import NEW, Audience
from penchant.model.explanation import explained
from penchant.model.fold_in import fold_in
from penchant.model.lister import Filters, Lister, Rules
from penchant.model.parts import Parts, Preferences, Ranking, Ratings
from penchant.model.results import Lists
from penchant.model.side import Side
from penchant.model.tables import Labelled, Table, as_html
from penchant.model.visitor import history_row

_ENTRIES_IN_A_BLOCK = 1 << 18
_UNSHOWN = "seed", "average_weight", "average_decay"
_NO_ONE = np.array([UNKNOWN], np.int32)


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

    def __repr__(self) -> str:
        return f"<Model: {self.settings['solver']} on {repr(self.data)[1:]}"

    def __reduce__(self) -> tuple[type[Model], tuple[object, ...]]:
        """For pickling: without what was arranged for lists, which is made again."""
        return Model, (self.data, self.parts, self.settings, self.history)

    def _repr_html_(self) -> str:
        settings = {
            name.replace("_", " "): value for name, value in self.settings.items() if value is not None
        }
        return as_html({"setting": [*settings], "value": [*map(str, settings.values())]}, self.data.summary())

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
        shown = (
            f"{name.replace('_', ' ')} {value:,.6g}"
            for name, value in numbers.items()
            if name not in _UNSHOWN
        )
        return f"{self.settings['solver']} with {', '.join(shown)}"

    def seen(self, user: Any) -> Table:
        """What a user had rated, bought or played when the model was trained."""
        position, rows, titles = self.users.position(user), self.data.by_user, self.data.titles
        span = rows.span(position) if position >= 0 else slice(0)
        columns = {"item": self.items.labels[rows.index[span]], "value": rows.values[span]}
        return Table(columns if titles is None else {**columns, "title": titles[rows.index[span]]})

    def search(self, text: str, n: int = 10) -> Table:
        """Items by id, or by the starts of a title's words, the popular first. Failing that, near misses."""
        found = np.array(self._search.find(spelling(text), self._item_side.list_length(n)), int)
        titles = {} if self.data.titles is None else {"title": self.data.titles[found]}
        return Table({"item": self.items.labels[found], **titles, "users": self._search.popularity[found]})

    def predict(
        self,
        users: Any = None,
        items: Any = None,
        *,
        history: Any = None,
        times: Any = None,
        clip: bool = True,
        details: bool = False,
        interval: float = 0.9,
    ) -> Any:
        """The rating that a user would give an item: a float for one pair, an array for many.

        One id, or a `history`, is paired with each of a sequence. An unknown id falls back on the mean and
        whichever bias is known. `details=True` gives a table that marks those rows, and from `Bayes`
        has each one's standard deviation and the `interval` that should hold that share of ratings.
        A model with time windows uses the pairs' `times`, if they are given.
        """
        if items is None or (users is None and history is None):
            raise PenchantError(
                "Give users and items, or items and a history: predict(items=[50], history={1: 5})."
            )
        audience, (labels, positions) = self._audience(users, history), self._item_side.located(items)
        if is_single(users) and len(positions) != 1:
            audience = audience[np.zeros(len(positions), int)]
        elif is_single(items):
            labels, positions = (each.repeat(len(audience.labels)) for each in (labels, positions))
        predicted = predictions.paired(audience, positions, times, clip)
        if details:
            counts = self._lister.catalogue("item").counts
            return predictions.detailed(audience, labels, positions, counts, predicted, clip, interval)
        return float(predicted[0]) if is_single(users) and is_single(items) else predicted

    def complete(self, *, keep_known: bool = False, clip: bool = True) -> Doubles:
        """The whole predicted matrix, in the order of `users` and `items`."""
        return predictions.matrix(self._audience(), keep_known, clip)

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        *,
        history: Any = None,
        by: Ranking = "blend",
        allow: Iterable[Any] | None = None,
        deny: Iterable[Any] | None = None,
        include_seen: bool = False,
        threads: int | None = None,
    ) -> Lists:
        """The `n` best items that each user has not seen: for one user, a sequence, or by default all.

        A `history` of ids or titles, such as `{"50": 5, "181": 4}`, stands for someone new, or adds to one
        user's own. A stranger gets the popular, well-liked items, marked as a fallback.

        `allow` and `deny` filter the items, `include_seen=True` admits repeats, and `by="rating"` ranks
        by the predicted rating alone.
        """
        request = self._lister.request(self._item_side, n, by, allow, deny, include_seen, threads)
        return request.answer(self._audience(users, history))

    def recommend_in_blocks(self, users: Any = None, n: int = 10, **rules: Unpack[Rules]) -> Iterator[Lists]:
        """The same lists as `recommend`, a block of users at a time, in bounded memory."""
        request, audience = self._lister.request(self._item_side, n, **rules), self._audience(users)
        block = _ENTRIES_IN_A_BLOCK // max(self._item_side.list_length(n), 4) + 1
        return (request.answer(audience[span]) for span in spans(max(len(audience.labels), 1), block))

    def best_users(self, items: Any, n: int = 10, **rules: Unpack[Rules]) -> Lists:
        """The `n` users who would most like each item, among those who have not seen it."""
        labels, positions = self._item_side.located(items)
        if is_single(items) and positions[0] == UNKNOWN:
            warn(self._item_side.apology(items))
        audience = Audience(labels, positions, self.parts, self._lister.by_item)
        return self._lister.request(self._user_side, n, **rules).answer(audience)

    def similar_items(self, items: Any, n: int = 10, **filters: Unpack[Filters]) -> Lists:
        """The `n` items most like each of these ids or titles, by the cosine between their vectors."""
        return self._lister.similar(self._item_side, items, n, **filters)

    def similar_users(self, users: Any, n: int = 10, **filters: Unpack[Filters]) -> Lists:
        """The `n` users most like each of these, by the cosine between their vectors."""
        return self._lister.similar(self._user_side, users, n, **filters)

    def explain(
        self, user: Any = None, item: Any = None, n: int = 5, *, history: Any = None, by: Ranking = "blend"
    ) -> Any:
        """Why a user, or a `history`, gets an item: an `Explanation`, or a list of them for many items.

        It has the mean, the biases and the `n` items of the history that add most to the score.
        """
        if item is None or not is_single(user) or (user is None and history is None):
            raise PenchantError("Give one user and an item, or an item and a history: explain(196, 242).")
        side, positions = self._item_side, self._lister.known(self._item_side, item)[1]
        found = explained(self._audience(user, history), side, positions, n, by)
        return found[0] if is_single(item) else found

    def update(
        self,
        rows: Any = None,
        *,
        remove_users: Any = None,
        remove_items: Any = None,
        threads: int | None = None,
    ) -> Model:
        """A new model that has taken in `rows`: what `read` gives, or anything that it takes.

        They add to the histories, and only the users and items that they touch are solved again. The ids
        to remove go afterwards, with their vectors, titles, attributes and entries.
        """
        if rows is None and remove_users is None and remove_items is None:
            raise PenchantError("Give new rows, or users or items to remove.")
        data, parts, threads = self.data, self.parts, thread_count(threads)
        if rows is not None:
            data, parts = updating.with_rows(data, parts, self.settings, rows, threads)
        if remove_users is not None or remove_items is not None:
            data, parts = updating.without_ids(data, parts, remove_users, remove_items)
        return Model(
            data, parts, {**self.settings, "updates": self.settings.get("updates", 0) + 1}, self.history
        )

    def save(self, path: FilePath) -> None:
        """Write one file that holds everything. An earlier file stays whole until the new one is."""
        file.write(path, file.Contents(self.data, self.parts, self.settings, self.history))

    @property
    def _ratings(self) -> Ratings:
        if self.parts.ratings is None:
            raise PenchantError(
                "This model learned preferences, not ratings, so it has no mean or rating biases."
            )
        return self.parts.ratings

    @property
    def _preferences(self) -> Preferences:
        if self.parts.preferences is None:
            raise PenchantError("This model learned only ratings, so it has no preference vectors.")
        return self.parts.preferences

    @cached_property
    def _user_side(self) -> Side:
        return Side("user", self.users)

    @cached_property
    def _item_side(self) -> Side:
        return Side("item", self.items, self.data.titles)

    @cached_property
    def _search(self) -> Search:
        return self._item_side.search(self.data.by_user.column_counts())

    @cached_property
    def _lister(self) -> Lister:
        return Lister(self.data, self.parts)

    def _audience(self, users: Any = None, history: Any = None) -> Audience:
        if isinstance(users, Mapping):
            raise PenchantError(
                "Users cannot be a dictionary. For one person's ratings, write history={...}."
            )
        if history is None:
            labels, positions = self._user_side.located(self.users if users is None else users)
            return Audience(labels, positions, self.parts, self.data.by_user)
        if not is_single(users):
            raise PenchantError("A history belongs to one user. Name that one, or none.")
        labels, position = (as_array([NEW]), _NO_ONE) if users is None else self._user_side.located(users)
        seen = history_row(history, int(position[0]), self.data, self._item_side)
        if not len(seen.index):  # attributes may still place them
            return Audience(labels, position, self.parts, self.data.by_user)
        folded = fold_in(self.parts, seen, position)
        return Audience(labels, np.zeros(1, np.int32), folded.parts, seen, folded)


def load(path: FilePath) -> Model:
    """Open a saved model. Its arrays are mapped, not copied, so processes share them."""
    return Model(*file.read(path))
