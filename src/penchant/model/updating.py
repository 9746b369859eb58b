"""A model brought up to date, without training again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from penchant.data.ids import MARKED_INTEGER, UNKNOWN, Ids, as_array
from penchant.data.interactions import Interactions
from penchant.data.titles import Titles
from penchant.errors import NoRowsError, PenchantError, warn
from penchant.kernels.arrays import Floats, Mask, Positions, frozen
from penchant.kernels.dense import serial_blas
from penchant.model.growing import grown, reduced, refunded, without
from penchant.model.parts import Parts
from penchant.model.resolving import resolved
from penchant.model.rules import HEAVIEST
from penchant.model.side import MOST_SEARCHES, Side
from penchant.model.visitor import plausible_ratings


def with_rows(
    data: Interactions, parts: Parts, settings: Mapping[str, Any], source: Any, threads: int
) -> tuple[Interactions, Parts]:
    from penchant.data.readers.merging import NoCountsError
    from penchant.data.readers.reading import read

    try:
        more = read(source, feedback=data.feedback)
    except NoRowsError as error:
        warn(f"Nothing to add: {error}")
        return data, parts
    except NoCountsError as error:
        more = error.rows
    if more.refunds and data.feedback == "ratings":
        raise PenchantError("The model has ratings, but these were read as counts. Pass --feedback ratings.")
    with serial_blas():
        if len(more):
            data, parts = _with_more(data, parts, settings, _by_id(more, data), threads)
        if more.refunds:
            data, parts = _less_refunds(data, parts, _by_id(more.refunds, data), threads)
    return data, parts


def without_ids(data: Interactions, parts: Parts, users: Any, items: Any) -> tuple[Interactions, Parts]:
    gone_users = _marked(Side("user", data.users), users)
    gone_items = _marked(Side("item", data.items, data.titles), items)
    rows = data.by_user
    entries = np.repeat(gone_users, rows.counts()) | gone_items[rows.index]
    return _without(data, parts, entries, gone_users, gone_items)


def _with_more(
    data: Interactions, parts: Parts, settings: Mapping[str, Any], more: Interactions, threads: int
) -> tuple[Interactions, Parts]:
    _check(data, more)
    larger, news = grown(data, more, _weights(more, settings))
    _check_if_turned_to_text("user", data.users, larger.users)
    _check_if_turned_to_text("item", data.items, larger.items)
    parts = parts.taken(
        _first(len(data.users), len(larger.users)), _first(len(data.items), len(larger.items))
    )
    if parts.ratings:
        low, high = more.value_range
        ratings = replace(parts.ratings, low=min(low, parts.ratings.low), high=max(high, parts.ratings.high))
        parts = replace(parts, ratings=ratings)
    return larger, resolved(parts, larger.by_user, news, threads) if len(news.user) else parts


def _less_refunds(
    data: Interactions, parts: Parts, refunds: Interactions, threads: int
) -> tuple[Interactions, Parts]:
    """A pair that comes to 0 or less leaves the history, as it does when all the rows are read at once."""
    data = reduced(data, refunds)
    data, parts = _without(data, parts, data.by_user.values <= 0)
    news = refunded(data, refunds)
    assert parts.preferences
    if parts.preferences.pair_rule or not len(news.user):  # BPR's steps could only draw a pair closer
        return data, parts
    return data, resolved(parts, data.by_user, news, threads)


def _without(data: Interactions, parts: Parts, entries: Mask, *ids: Mask) -> tuple[Interactions, Parts]:
    smaller, *kept = without(data, entries, *ids)
    if not len(smaller):
        raise PenchantError("That would remove every row, and leave no model.")
    return smaller, parts.taken(*kept)


def _by_id(more: Interactions, data: Interactions) -> Interactions:
    """With the ids of any items that were named by title. Among text ids, a title must be exact."""
    from penchant.data.frames import series
    from penchant.data.readers.reading import read

    if data.titles is None or not more.items.are_text:
        return more
    titles, names = Titles(data.items, data.titles), more.items.labels.tolist()
    loosely = not data.items.are_text and len(names) <= MOST_SEARCHES
    found = (titles.position(name, loosely) for name in names)
    ids = as_array(
        name if at == UNKNOWN else str(data.items[at]) for name, at in zip(names, found, strict=True)
    )
    if ids.tolist() == names:
        return more
    rows = more.to_polars().with_columns(series("item", ids).gather(more.by_user.index))
    weight_column = "weight" if len(more.by_user.weights) else None
    named = None if more.titles is None else dict(zip(ids.tolist(), more.titles.tolist(), strict=True))
    return replace(
        read(rows, feedback=data.feedback, weight_column=weight_column, items=named),
        has_values=more.has_values,
    )


def _check_if_turned_to_text(role: str, before: Ids, after: Ids) -> None:
    if after.are_text and not before.are_text:
        new = after.labels[len(before) :]
        if marked := next(filter(MARKED_INTEGER.fullmatch, new), None):
            raise PenchantError(
                f'The new {role} "{marked}" has a mark for thousands, and the model\'s ids have none. '
                "Save the ids as plain digits."
            )
        example = next((label for label in new if isinstance(before.label_of(label), str)), new[0])
        warn(f'The new {role} "{example}" is no integer, so all {role} ids are now text.')


def _check(data: Interactions, more: Interactions) -> None:
    if data.feedback == "ratings":
        if not more.has_values:
            raise PenchantError("The model was trained on ratings, but the new rows have no column of them.")
        least, most = plausible_ratings(*data.value_range)
        for value in more.value_range:
            if not least <= value <= most:
                raise PenchantError(
                    f"The new rows have a rating of {value:g}, but the model's run from "
                    f"{data.value_range[0]:g} to {data.value_range[1]:g}. Check the rating column."
                )
    elif more.value_range[0] <= 0:
        raise PenchantError(
            "The model counts clicks, plays or sales, but the new rows have a value of 0 or less."
        )
    strange = [
        (ours.positions(theirs.labels) < 0).all()
        for ours, theirs in ((data.users, more.users), (data.items, more.items))
    ]
    if all(strange):
        warn(
            f'The model knows none of the new rows\' users and items, such as "{more.users[0]}" and '
            f'"{more.items[0]}". Its own look like "{data.users[0]}" and "{data.items[0]}".'
        )


def _weights(more: Interactions, settings: Mapping[str, Any]) -> Floats:
    """On the scale of training's. Under a half-life, the new rows count as its latest did."""
    given = more.by_user.weights.astype(np.float64)
    weights = given / settings.get("average_weight", 1) if len(given) else np.ones(len(more))
    return frozen(np.minimum(weights / settings.get("average_decay", 1), HEAVIEST), np.float32)


def _first(count: int, length: int) -> Positions | slice:
    """The positions that exist, and then -1."""
    if count == length:
        return slice(None)
    positions = np.arange(length, dtype=np.int32)
    positions[count:] = -1
    return positions


def _marked(side: Side, wanted: Any) -> Mask:
    marked = np.zeros(len(side.ids), bool)
    if wanted is not None:
        labels, positions = side.located(wanted, quiet=True)
        marked[positions[positions >= 0]] = True
        if len(strangers := labels[positions < 0]):
            more = f" Nor {len(strangers) - 1:,} more." * (len(strangers) > 1)
            warn(f"Nothing to remove: {side.apology(strangers[0])}{more}")
    return marked
