"""A synthetic set of film ratings, for trying Penchant without any data."""

from itertools import product

import numpy as np

from penchant.data.ids import Ids, as_array
from penchant.data.interactions import Interactions, generator
from penchant.data.rows import Rows

_USERS = 1500
_GENRES = {
    "Sci-Fi": (
        "{} {}",
        "Signal from, Return to, Last Orbit of, Colony on, Beyond, Exiles of, Dawn over",
        "Vesta, Tau Nine, the Ion Sea, Ganymede, the Cold Sun, Proxima, Kepler Deep",
    ),
    "Western": (
        "{} at {}",
        "Showdown, Sundown, Ambush, Last Stand, Dust, Six Riders, Hanging",
        "Mule Creek, Tin Mesa, Dry Fork, Buzzard Pass, Copper Flats, Fort Sorrow, Coyote Wells",
    ),
    "Romance": (
        "{} in {}",
        "Love Letters, A Slow Waltz, Two Umbrellas, One More Spring, Sweethearts, A Stolen Kiss, Postcards",
        "Lisbon, Trieste, the Orchard, Late June, Kyoto, the Old Town, Valparaiso",
    ),
    "Horror": (
        "The {} {}",
        "Whispering, Hollow, Drowned, Hungry, Pale, Crawling, Sleepless",
        "Cellar, Orphanage, Scarecrow, Staircase, Lighthouse, Marsh, Puppet",
    ),
    "Comedy": (
        "My {} {}",
        "Accidental, Part-Time, Enormous, Borrowed, Second-Best, Runaway, Inflatable",
        "Uncle, Llama, Honeymoon, Butler, Marching Band, Landlord, Bake Sale",
    ),
    "Crime": (
        "The {} {}",
        "Harbour, Midnight, Velvet, Counterfeit, Eastside, Crooked, Diamond",
        "Alibi, Ledger, Getaway, Informant, Syndicate, Stakeout, Racket",
    ),
}


def sample(seed: int = 0) -> Interactions:
    """Invented films in six genres, rated from 1 to 5 by users who mostly watch the genres that they like."""
    rng = generator(seed)
    titles, genre = _films()
    style = np.eye(len(_GENRES))[genre] + rng.normal(0, 0.15, (len(genre), len(_GENRES)))
    affinity = rng.normal(0, 1, (_USERS, len(_GENRES))) @ style.T
    quality, fame = rng.normal(0, 0.4, len(genre)), rng.normal(0, 0.7, len(genre))

    appeal = np.exp(1.2 * affinity + quality + fame)
    appetite = 15 + rng.lognormal(3, 0.7, (_USERS, 1))
    watched = rng.random(appeal.shape) < appetite * appeal / appeal.sum(axis=1, keepdims=True)
    generosity = rng.normal(0, 0.3, (_USERS, 1))
    stars = 2.9 + generosity + quality + 0.7 * affinity + rng.normal(0, 0.55, appeal.shape)

    offsets = np.append(0, np.cumsum(watched.sum(axis=1)))
    rows = Rows(
        offsets, np.nonzero(watched)[1].astype(np.int32), stars[watched].round().clip(1, 5), len(genre)
    )
    users, items = (Ids(np.arange(1, size + 1)) for size in appeal.shape)
    return Interactions(users, items, rows, titles=as_array(titles))


def _films() -> tuple[list[str], list[int]]:
    titles, genres = [], []
    for number, (genre, (pattern, firsts, seconds)) in enumerate(_GENRES.items()):
        for words in product(firsts.split(", "), seconds.split(", ")):
            titles.append(f"{pattern.format(*words)} ({genre})")
            genres.append(number)
    return titles, genres
