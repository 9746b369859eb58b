"""Putting a checked question to the model, and laying out what it says for JSON.

The docstring of a route's function becomes its OpenAPI description.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from fastapi import HTTPException

from penchant.data.ids import Id
from penchant.errors import PenchantError
from penchant.kernels.arrays import Array
from penchant.model.results import Lists
from penchant.serve import questions
from penchant.serve.live import Served, rankings
from penchant.serve.questions import LIMITS

Json = dict[str, Any]

_OF_AN_ENTRY = ("item", "score", "prediction", "title")


def for_users(served: Served, asked: Sequence[questions.UserQuery]) -> list[Json]:
    """Several requests in one call. A list is the same in any company, and begins every longer one."""
    users = [each.user for each in asked]
    longest = max(each.n for each in asked)
    lists = served.model.recommend(users if len(users) > 1 else users[0], longest, threads=1)
    assert lists.fallbacks is not None
    entries, lengths = _entries(lists), lists.top.filled().sum(axis=1).tolist()
    each_list = zip(asked, accumulate(lengths, initial=0), lengths, lists.fallbacks.tolist(), strict=False)
    return [
        {"items": entries[start : start + min(length, each.n)], "fallback": fallback}
        for each, start, length, fallback in each_list
    ]


def for_user(served: Served, asked: questions.UserQuery) -> Json:
    """The best items that a user has not seen. A stranger gets the popular ones, as a fallback."""
    return for_users(served, [asked])[0]


def recommend(served: Served, asked: questions.RecommendBody) -> Json:
    """The best items for a user, a history or both, with filters and reasons."""
    if asked.reasons and asked.n > LIMITS.explained:
        raise PenchantError(f"With reasons, n may be at most {LIMITS.explained}.")
    model, history = served.model, asked.history
    if asked.user is None and history is None:  # a stranger, where the model would take it for every user
        history = {}
    filters: Json = {"allow": asked.allow, "deny": asked.deny, "include_seen": asked.include_seen}
    lists = model.recommend(asked.user, asked.n, history=history, by=asked.by, threads=1, **filters)
    entries = _entries(lists)
    if asked.reasons and entries and not lists.fallback:
        for entry, explanation in zip(entries, lists.explain(asked.reasons), strict=True):
            entry["reasons"] = _rows(explanation.reasons.columns)
    return {"items": entries, "fallback": lists.fallback}


def predict_pair(served: Served, asked: questions.PairQuery) -> Json:
    """The rating that a user would give an item."""
    return _rows(served.model.predict(asked.user, asked.item, details=True).columns)[0]


def predict(served: Served, asked: questions.PredictBody) -> Json:
    """The ratings of many pairs, or of many items for one user or history, in the order given."""
    if (asked.users is None) == (asked.user is None and asked.history is None):
        raise PenchantError("Give `users`, with one for each item, or else a `user`, a `history` or both.")
    table = served.model.predict(
        asked.user if asked.users is None else asked.users,
        asked.items,
        history=asked.history,
        times=asked.time and np.datetime64(round(asked.time.timestamp() * 1e6), "us"),
        clip=asked.clip,
        interval=asked.interval,
        details=True,
    )
    return {"predictions": _rows(table.columns)}


def similar(served: Served, asked: questions.ItemQuery | questions.SimilarBody) -> Json:
    """The items most like an item."""
    return {"items": _entries(_like(served, **vars(asked)))}


def explain(served: Served, asked: questions.ExplainQuery | questions.ExplainBody) -> Json:
    """What someone's score for an item is made of."""
    _like(served, asked.item, 0)  # for its 404
    explanation = served.model.explain(**vars(asked))
    return {
        **{name: getattr(explanation, name) for name in (*_OF_AN_ENTRY, "fallback")},
        "reasons": _rows(explanation.reasons.columns),
        "terms": _rows(explanation.columns),
    }


def search(served: Served, asked: questions.SearchQuery) -> Json:
    """Items by title or id."""
    return {"items": _rows(served.model.search(asked.q, asked.n).columns)}


def history(served: Served, asked: questions.UserQuery) -> Json:
    """What a user has rated or chosen, as far as the model knows."""
    if asked.user not in served.model.users:
        raise HTTPException(404, f'The model knows no user "{asked.user}".')
    seen = served.model.seen(asked.user)
    best = np.argsort(-seen["value"], kind="stable")[: asked.n]
    return {"items": _rows({name: column[best] for name, column in seen.columns.items()}), "total": len(seen)}


def information(served: Served) -> Json:
    model = served.model
    data = model.data
    scale = dict(zip(("low", "high"), data.value_range, strict=True)) if data.feedback == "ratings" else None
    return {
        "version": served.version,
        "since": served.since,
        "feedback": data.feedback,
        "users": len(data.users),
        "items": len(data.items),
        "rows": len(data),
        "titles": data.titles is not None,
        "scale": scale,
        "rankings": rankings(model),
        "example_user": data.users[0],
        "settings": dict(model.settings),
        "limits": LIMITS._asdict(),
    }


def _like(served: Served, item: Id, n: int, **filters: Any) -> Lists:
    """The similar items, or 404: all that can go wrong with this question is that the item is unknown."""
    try:
        return served.model.similar_items(item, n, threads=1, **filters)
    except PenchantError as error:
        raise HTTPException(404, str(error)) from None


def _entries(lists: Lists) -> list[Json]:
    return _rows({name: lists[name] for name in _OF_AN_ENTRY if name in lists.columns})


def _rows(columns: Mapping[str, Array]) -> list[Json]:
    """A column at a time, which takes half as long as a row at a time."""
    rows: list[Json] = [{} for _ in range(len(next(iter(columns.values()))))]
    for name, column in columns.items():
        for row, cell in zip(rows, column.tolist(), strict=True):
            row[name] = cell
    return rows
