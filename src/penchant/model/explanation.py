"""Why a user gets an item: the terms that its score is the sum of.

A folded-in user is `x = A⁻¹(shift + Σ w·t·y)`, which is linear in their entries. So is the product `x·q`
with an item: each entry adds `w·t·y·A⁻¹q`, and the prior adds `shift·A⁻¹q`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from penchant import kernels
from penchant.data.ids import Id
from penchant.kernels.arrays import Array, Doubles, Floats, Positions
from penchant.kernels.dense import serial_blas
from penchant.model.audience import NEW, Audience
from penchant.model.fold_in import Folded, Problem, fold_in
from penchant.model.parts import Ranking
from penchant.model.side import Side
from penchant.model.tables import Table

_HISTORY = "history"


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Table):
    """A row for each term. The `contribution` column adds up to `score`, and `rating` to `prediction`."""

    user: Id
    item: Id
    title: str
    score: float
    prediction: float | None
    """Unclipped, or None from a model without ratings."""
    fallback: bool
    """Whether the user is unknown, so that only the item's own terms are left."""
    terms: dict[str, Array]

    @property
    def columns(self) -> dict[str, Array]:
        return self.terms

    @cached_property
    def reasons(self) -> Table:
        """Only the items of the history, the one that added most first."""
        rows = self.terms["term"] == _HISTORY
        return Table({name: column[rows] for name, column in self.terms.items() if name != "term"})

    def summary(self) -> str:
        item = f'"{self.title}"' if self.title else f"item {self.item}"
        rating = "" if self.prediction is None else f" and a rating of {self.prediction:.4g}"
        history = "this history" if self.user == NEW else f"the history of user {self.user}"
        whom = "an unknown user" if self.fallback else history
        return f"For {whom}, {item} has a score of {self.score:.4g}{rating}."

    def _shown(self) -> tuple[dict[str, list[object]], str]:
        values = ["" if np.isnan(value) else f"{value:g}" for value in self.terms["value"]]
        cells = {name: column.tolist() for name, column in self.terms.items()}
        return {**cells, "value": [*values]}, self.summary()


class _Terms(NamedTuple):
    """What one part of the model adds to one item's score."""

    named: dict[str, float]
    entries: Doubles


@serial_blas()
def explained(user: Audience, items: Side, positions: Positions, n: int, by: Ranking) -> list[Explanation]:
    """For one user, as their history places them, and each of these items."""
    n, is_known = items.list_length(n), True
    folded = user.folded or fold_in(user.parts, user.seen.taken(user.positions), user.positions)
    if not len(folded.seen.index):  # attributes may still place them
        is_known = bool(user.parts.knows("user", user.positions, user.counts())[0])
        folded = folded._replace(parts=user.parts.taken(user.positions, slice(None)))
    ranked = folded.parts.ranked(by)
    weights = (
        ranked.rating_weight if ranked.ratings and ranked.preferences else float(bool(ranked.ratings)),
        float(bool(ranked.preferences)),
    )
    pairs = zip(positions, _rating_terms(folded, positions), _taste_terms(folded, positions), strict=True)
    explanations = []
    for position, *parts in pairs:
        terms = _table(folded, items, parts, weights, n)
        explanations.append(
            Explanation(
                user.labels.item(0),
                items.ids[position],
                "" if items.titles is None else items.titles[position],
                float(terms["contribution"].sum()),
                float(terms["rating"].sum()) if "rating" in terms else None,
                not is_known,
                terms,
            )
        )
    return explanations


def _rating_terms(folded: Folded, items: Positions) -> list[_Terms]:
    part, problem = folded.parts.ratings, folded.ratings
    if not (part and problem):
        return [_Terms({}, np.zeros(len(folded.seen.index)))] * len(items)
    queries, user = part.rows("item", items) * part.rule.unit, part.rows("user", slice(None))[0]
    queries[:, -1] = 0  # the user's bias is a term of its own
    if part.rule.nonnegative:
        problem = problem.of_row(0, np.append(user[:-1] == 0, False))
    priors, entries = _shares(problem, user, queries)
    biases = {"mean": part.mean, "user bias": float(part.user_biases[0])}
    return [
        _Terms({**biases, "item bias": float(part.item_biases[item]), "prior": prior}, shares)
        for item, prior, shares in zip(items, priors, entries, strict=True)
    ]


def _taste_terms(folded: Folded, items: Positions) -> list[_Terms]:
    part = folded.parts.preferences
    if not part:
        return [_Terms({}, np.zeros(len(folded.seen.index)))] * len(items)
    queries, popularity, user = part.item_factors[items], part.item_biases[items], part.user_factors[0]
    if folded.tastes:
        name, (rests, entries) = "prior", _shares(folded.tastes, user, queries)
    else:  # BPR solves no system. Its user is taken as a multiple of the sum of their items, and a remainder
        chosen, popularity = part.item_factors[folded.seen.index, :-1], user[-1] * queries[:, -1]
        total = chosen.sum(axis=0, dtype=np.float64)
        entries = queries[:, :-1] @ chosen.T * (user[:-1] @ total / max(total @ total, 1e-30))
        name, rests = "remainder", queries[:, :-1] @ user[:-1] - entries.sum(axis=1)
    return [
        _Terms({"popularity": float(bias), name: rest}, shares)
        for bias, rest, shares in zip(popularity, rests, entries, strict=True)
    ]


def _shares(problem: Problem, user: Floats, queries: Floats) -> tuple[Doubles, Doubles]:
    """What the prior, and each entry, adds to the user's product with each query."""
    rows, system = problem
    if not len(rows.index):
        return (queries @ user).astype(np.float64), np.zeros((len(queries), 0))
    weights, targets = kernels.entries.weights_and_targets(rows.sparse, system.partners)
    partners = system.partners.vectors[rows.index, : len(user)].astype(np.float64)
    matrix = system.precision + (partners.T * weights) @ partners
    matrix[np.diag_indices_from(matrix)] += system.ridge_per_entry * len(weights) + 1e-12 * weights.sum()
    through = np.linalg.solve(matrix, queries.T)
    shift = np.zeros(len(user)) if system.shifts is None else system.shifts[0]
    return shift @ through, (partners @ through).T * (weights * targets)


def _greatest(values: Doubles, n: int) -> Array:
    """The places of the `n` greatest, in order, with ties going to the earlier."""
    least = np.partition(values, -n)[-n] if 0 < n < len(values) else -np.inf
    places = np.flatnonzero(values >= least)
    return places[np.argsort(-values[places], kind="stable")[:n]]


def _table(
    folded: Folded, items: Side, parts: list[_Terms], weights: tuple[float, float], n: int
) -> dict[str, Array]:
    """The named terms that are not zero, the `n` entries that add most, and the sum of the others."""
    names = [*dict.fromkeys(name for part in parts for name, value in part.named.items() if value)]
    best = _greatest(np.dot(weights, [part.entries for part in parts]), n)
    others = len(folded.seen.index) - len(best)
    rest = [f"{others:,} more in the history"] * bool(others)
    figures = [
        np.concatenate(
            [
                [part.named.get(name, 0) for name in names],
                part.entries[best],
                [part.entries.sum() - part.entries[best].sum()] * len(rest),
            ]
        )
        for part in parts
    ]

    def among_terms(column: Array, blank: object) -> Array:
        return np.array([blank] * len(names) + column.tolist() + [blank] * len(rest), column.dtype)

    shown = folded.seen.index[best]
    terms = {
        "term": np.array([*names, *[_HISTORY] * len(best), *rest], object),
        "item": among_terms(items.ids.labels[shown].astype(object), None),
        "value": among_terms(folded.seen.values[best], np.nan),
        "contribution": np.dot(weights, figures),
    }
    if folded.parts.ratings:
        terms["rating"] = figures[0]
    return terms if items.titles is None else {**terms, "title": among_terms(items.titles[shown], "")}
