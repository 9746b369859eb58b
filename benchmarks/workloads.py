"""The data that rows run on: a split as an .npz file, or a text file to read."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.contest import Rows, Split
from benchmarks.environment import WORK
from benchmarks.synthetic import ratings

_FILES = {  # the path under PENCHANT_DATA, the separator, and whether there is a header
    "ml-100k": ("ml-100k/u.data", "\t", False),
    "ml-latest-small": ("ml-latest-small/ratings.csv", ",", True),
    "ml-1m": ("ml-1m/ratings*", "::", False),
    "filmtrust": ("filmtrust/ratings.txt", " ", False),
    "movietweetings-100k": ("movietweetings-100k/ratings.dat", "::", False),
    "amazon-toys": ("amazon-toys/rating.txt.gz", ",", False),
    "epinions": ("epinions/ratings.tsv.gz", "\t", False),
    "lastfm-2k": ("lastfm-2k/user_artists.dat", "\t", True),
}


class MissingDataError(Exception):
    pass


def prepared(name: str) -> Path:
    if name == "u.data":
        return public("ml-100k/u.data")
    path = WORK / (name if "." in name else f"{name}.npz")
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        draft = path.with_stem("draft")
        _write_text(name, draft) if "." in name else _split(name).save(draft)
        draft.rename(path)
    return path


def _split(name: str) -> Split:
    special: dict[str, Callable[[], Split]] = {
        "s9": lambda: _cut(ratings(), np.arange(10_000_000) >= 9_000_000),
        "u1": lambda: _given(*(_table(f"ml-100k/u1.{part}", "\t", False) for part in ("base", "test"))),
        "gowalla": lambda: _given(
            *(_table(f"gowalla/{part}.csv.gz", ",", True) for part in ("train", "test"))
        ),
        "ml-1m-tenth": lambda: _random(_table(*_FILES["ml-1m"]), 0.1),
        "jester-1": lambda: _random(_jester(), 0.2),
        "textbook": _textbook,
        "ml-1m-new-films": _new_films,
        "ml-100k-by-date": lambda: _by_time(per_user=False),
        "ml-100k-by-user-date": lambda: _by_time(per_user=True),
    }
    return special[name]() if name in special else _random(_table(*_FILES[name]), 0.2)


def _random(table: pd.DataFrame, share: float) -> Split:
    table = table.drop_duplicates(["user", "item"], keep="last")
    return _cut(_numbered(table), np.random.default_rng(0).random(len(table)) < share)


def _given(train: pd.DataFrame, test: pd.DataFrame) -> Split:
    return _cut(_numbered(pd.concat([train, test])), np.arange(len(train) + len(test)) >= len(train))


def _textbook() -> Split:
    from sklearn.model_selection import train_test_split

    return _given(*train_test_split(_table(*_FILES["ml-100k"]), test_size=0.2, random_state=42))


def _new_films() -> Split:
    rows = _numbered(_table(*_FILES["ml-1m"]))
    return _cut(rows, (np.random.default_rng(0).random(rows.item.max() + 1) < 0.1)[rows.item])


def _by_time(per_user: bool) -> Split:
    """The latest fifth of all ratings, or of each user's."""
    rows = _numbered(_table(*_FILES["ml-100k"]))
    places = pd.Series(rows.time).groupby(rows.user * per_user).rank(method="first", pct=True)
    return _cut(rows, places.to_numpy() > 0.8)


def _cut(rows: Rows, held_out: np.ndarray) -> Split:
    return Split(*(Rows(*(column[part] for column in rows)) for part in (~held_out, held_out)))


def _numbered(table: pd.DataFrame) -> Rows:
    """MovieLens keeps its own small numbers, by which its tables of attributes are keyed."""
    user, item = (pd.to_numeric(table[role], errors="coerce") for role in ("user", "item"))
    if not (user.between(1, 10_000).all() and item.between(1, 10_000).all()):
        user, item = (pd.factorize(table[role])[0] for role in ("user", "item"))
    times = np.asarray(table.get("time", np.zeros(len(table))), np.int64)
    return Rows(
        np.asarray(user, np.int32), np.asarray(item, np.int32), table["value"].to_numpy(np.float32), times
    )


def _table(pattern: str, separator: str, header: bool) -> pd.DataFrame:
    engine = "c" if len(separator) == 1 else "python"
    table = pd.read_csv(
        public(pattern), sep=separator, header=None, skiprows=int(header), dtype=str, engine=engine
    )
    return pd.DataFrame(
        {"user": table[0], "item": table[1], "value": table.get(2, 1), "time": table.get(3, 0)}
    )


def _jester() -> pd.DataFrame:
    cells = np.loadtxt(public("jester-1/jester-data-1.csv.gz"), delimiter=",")[:, 1:]
    user, item = np.nonzero(cells != 99)
    return pd.DataFrame({"user": user, "item": item, "value": cells[user, item]})


def public(pattern: str) -> Path:
    for path in Path(os.environ.get("PENCHANT_DATA", ".")).resolve().glob(pattern):
        return path
    raise MissingDataError(f"no {pattern} under PENCHANT_DATA")


def _write_text(name: str, path: Path) -> None:
    """`10m.csv` is the synthetic set, and `100m.csv` has each user ten times. A `.dat` uses `::`."""
    frame = pl.DataFrame(ratings()._asdict()).rename({"value": "rating"}).drop("time")
    with path.open("wb") as file:
        for copy in range(int(name.split("m.")[0]) // 10):
            text = frame.with_columns(pl.col("user") + 100_000 * copy).write_csv(include_header=copy == 0)
            file.write((text.replace(",", "::") if name.endswith(".dat") else text).encode())
