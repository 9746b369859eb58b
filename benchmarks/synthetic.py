"""Ten million synthetic ratings with the shape of MovieLens 10M."""

import numpy as np

from benchmarks.contest import Rows

USERS, ITEMS, COUNT, RANK = 69_878, 10_677, 10_000_000, 32


def ratings() -> Rows:
    """Half stars in random order: skewed activity and popularity, planted factors and biases, and noise."""
    rng = np.random.default_rng(0)
    user, item = _pairs(rng)
    strengths = np.arange(1, RANK + 1) ** -0.55
    tastes = np.float32(rng.standard_normal((USERS, RANK)) * strengths * 0.5 / np.linalg.norm(strengths))
    traits = np.float32(rng.standard_normal((ITEMS, RANK)))
    generosity, merit = rng.normal(0, 0.4, USERS), rng.normal(0, 0.45, ITEMS)
    blocks = zip(np.array_split(user, 20), np.array_split(item, 20), strict=True)
    liking = np.concatenate([np.einsum("ij,ij->i", tastes[u], traits[i]) for u, i in blocks])
    stars = np.float32(3.55 + generosity[user] + merit[item] + liking + rng.normal(0, 0.74, len(user)))
    return Rows(user, item, (np.round(2 * stars) / 2).clip(0.5, 5), np.zeros(len(user), np.int8))


def _pairs(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    user_weights, item_weights = rng.lognormal(0, 1.15, USERS), rng.lognormal(0, 1.9, ITEMS)
    item_weights = item_weights.clip(max=np.quantile(item_weights, 0.997))
    user, item = (rng.choice(len(w), COUNT * 3 // 2, p=w / w.sum()) for w in (user_weights, item_weights))
    cells = np.sort(user * ITEMS + item)
    cells = rng.permutation(cells[np.diff(cells, prepend=-1) > 0])[:COUNT]
    return (cells // ITEMS).astype(np.int32), (cells % ITEMS).astype(np.int32)
