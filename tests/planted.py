"""Data whose right answers are known, and the solvers that every behaviour is tried on."""

from datetime import datetime
from functools import cache

import numpy as np
import polars as pl

import penchant as pc
from penchant.data.rows import Rows

RATING_SOLVERS = {"bayes": pc.Bayes(), "sgd": pc.SGD(epochs=60), "als": pc.ALS()}
SOLVERS = {**RATING_SOLVERS, "implicit-als": pc.ImplicitALS(), "bpr": pc.BPR()}
USERS, ITEMS = 120, 60


def likes(user, item):
    """Users like the items of their own parity."""
    return np.asarray(user) % 2 == np.asarray(item) % 2


def checkerboard(users=USERS, items=ITEMS, seed=0):
    """Liked items are mostly seen and rated near 5. The others are sometimes seen, and rated near 1."""
    rng = np.random.default_rng(seed)
    user, item = np.indices((users, items)).reshape(2, -1)
    liked = likes(user, item)
    rating = (np.where(liked, 4.6, 1.4) + rng.normal(0, 0.3, len(user))).clip(1, 5).round(1)
    seen = rng.random(len(user)) < np.where(liked, 0.6, 0.2)
    return pl.DataFrame({"user": user, "item": item, "rating": rating}).filter(seen)


def dated(rows, days=4):
    """With each user's ratings spread over some days."""
    day = pl.int_range(pl.len()).shuffle(0) % days
    return rows.with_columns(time=pl.lit(datetime(2024, 1, 1, 12)) + pl.duration(days=day))


@cache
def trained(name):
    return pc.fit(checkerboard(), SOLVERS[name])


def random_rows(rng, rows, columns, density=0.3):
    """A sparse matrix whose first row is empty and whose last is full, with its dense form and its mask."""
    mask = rng.random((rows, columns)) < density
    mask[0], mask[-1] = False, True
    dense = (rng.uniform(1, 5, mask.shape) * mask).astype(np.float32)
    offsets = np.append(0, np.cumsum(mask.sum(axis=1)))
    return Rows(offsets, np.nonzero(mask)[1], dense[mask], columns), dense, mask


def arrays_of(model):
    parts = [part for part in (model.parts.ratings, model.parts.preferences) if part]
    return [
        value.tobytes() for part in parts for value in vars(part).values() if isinstance(value, np.ndarray)
    ]
