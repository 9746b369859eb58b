"""A few users' lists, with the reasons for each entry."""

from typing import Any, NamedTuple

import numpy as np

from penchant.data.ids import UNKNOWN, as_array, is_single
from penchant.data.phrases import counted
from penchant.errors import PenchantError
from penchant.plot.names import item_name, shortened
from penchant.plot.study import Study

_MOST_USERS, _LENGTH, _FAVOURITES, _REASONS = 50, 5, 3, 2
_KINDS = {"a light user": 0.1, "a typical user": 0.5, "a heavy user": 0.9}


class Mention(NamedTuple):
    name: str
    value: str


class Entry(NamedTuple):
    name: str
    prediction: float | None
    reasons: list[Mention]
    outcome: str
    """What the test set says of it, if anything."""
    is_hit: bool


class Sample(NamedTuple):
    user: str
    about: str
    favourites: list[Mention]
    entries: list[Entry]


def samples(study: Study, users: Any = None) -> list[Sample]:
    """For these users, or for three who are picked by their activity alone, never by how well they do."""
    picked = _by_activity(study) if users is None else dict.fromkeys(_located(study, users), "")
    return [_sample(study, user, kind) for user, kind in picked.items()]


def _located(study: Study, users: Any) -> list[int]:
    asked = as_array([users] if is_single(users) else users)
    if len(asked) > _MOST_USERS:
        raise PenchantError(f"A report shows at most {_MOST_USERS} users' lists. For more, use recommend.")
    positions = study.model.users.positions(asked)
    if (positions == UNKNOWN).any():
        raise PenchantError(f'The model knows no user "{asked[positions == UNKNOWN][0]}".')
    return list(positions.tolist())


def _by_activity(study: Study) -> dict[int, str]:
    users, counts = study.users[study.users != UNKNOWN], study.model.data.by_user.counts()
    if len(users) <= len(_KINDS):
        return dict.fromkeys(users.tolist(), "")
    users = users[np.argsort(counts[users], kind="stable")]
    return {int(users[int(share * len(users))]): kind for kind, share in _KINDS.items()}


def _sample(study: Study, user: int, kind: str) -> Sample:
    model, seen = study.model, study.model.data.by_user
    label, items, values = model.users[user], seen.index[seen.span(user)], seen.values[seen.span(user)]
    best = np.lexsort((-seen.column_counts()[items], -values))[:_FAVOURITES]
    about = ", ".join(filter(None, [kind, counted(len(items), study.rows[:-1])]))
    return Sample(
        shortened(label), about, [_mention(study, items[n], values[n]) for n in best], _entries(study, user)
    )


def _entries(study: Study, user: int) -> list[Entry]:
    model, label = study.model, study.model.users[user]
    lists = model.recommend(
        label, _LENGTH, by=study.by, include_seen=study.count_repeats, threads=study.threads
    )
    entries = []
    for row, explanation in zip(lists, lists.explain(_REASONS), strict=True):
        item = model.items.position(row["item"])
        reasons = [
            _mention(study, model.items.position(reason["item"]), reason["value"])
            for reason in explanation.reasons
            if reason["contribution"] > 0
        ]
        entries.append(
            Entry(item_name(model, item), row.get("prediction"), reasons, *_outcome(study, user, item))
        )
    return entries


def _mention(study: Study, item: int, value: float) -> Mention:
    times = "" if value == 1 else f"\N{MULTIPLICATION SIGN}{value:,.6g}"
    return Mention(item_name(study.model, item), f"{value:.4g}" if study.rated else times)


def _outcome(study: Study, user: int, item: int) -> tuple[str, bool]:
    if study.test is None:
        return "", False
    rows = study.held_out
    values = rows.values[(rows.user == user) & (rows.item == item)]
    if not len(values):
        return "", False
    threshold = study.examination.threshold
    is_hit = threshold is None or bool(values[0] >= np.float32(threshold))
    return f"rated {values[0]:.4g}" if study.rated else "chosen", is_hit
