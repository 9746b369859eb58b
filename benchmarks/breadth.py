"""Every public function, command and route, on small, large and awkward inputs.

`python -m benchmarks.breadth recommend GET --shapes usual heavy` runs the rows whose names hold those words.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property
from http.client import HTTPConnection
from itertools import repeat
from multiprocessing import get_context
from typing import Any

import numpy as np
import polars as pl

import penchant as pc
from benchmarks import environment, serving

EPOCHS = 3
MILLION = 1_000_000


@dataclass(frozen=True)
class Shape:
    rows: int = 200_000
    users: int = 5000
    items: int = 3000
    text: bool = False
    order: str | None = None
    heavy: bool = False
    """Whether one user has rated every item."""
    factors: int = 16
    tastes: int | None = None
    """The preference factors of the model that is asked."""
    cores: int | None = None


SHAPES = {
    "tiny": Shape(1000, 60, 50),
    "usual": Shape(),
    "tenfold": Shape(2_000_000, 50_000, 30_000),
    "one core": Shape(2_000_000, 50_000, 30_000, cores=1),
    "text": Shape(text=True),
    "by user": Shape(order="user"),
    "by item": Shape(order="item"),
    "7 factors": Shape(factors=7),
    "200 factors": Shape(factors=200),
    "million": Shape(1_200_000, items=MILLION, text=True, tastes=16),
    "heavy": Shape(items=MILLION, heavy=True, tastes=16),
}
LEGEND = (
    "`usual` is 200,000 synthetic ratings with titles and times, and the columns after `one core` (which is "
    "`tenfold` again) each change one thing. `million` has that many items, with text ids. In `heavy`, the "
    f"user who is asked about has rated a million. Fits run {EPOCHS} epochs. Commands are whole processes."
)
ALL, SMALL = tuple(SHAPES), ("tiny", "usual")
SIZES = (*SMALL, "tenfold")
LARGE = (*SIZES, "million")
READING = (*LARGE, "one core", "text", "by user", "by item", "heavy")
FITTING = (*SIZES, "one core", "7 factors", "200 factors")
ASKING = (*FITTING, "text", "million", "heavy")


def _frame(shape: Shape) -> pl.DataFrame:
    """Skewed activity and popularity, and stars with a little structure. Every item has a row."""
    rng = np.random.default_rng(0)
    user, item = (np.int64(count * rng.random(shape.rows) ** 2) for count in (shape.users, shape.items))
    if shape.heavy:
        user, item = np.append(user, np.zeros(shape.items, int)), np.append(item % 3000, range(shape.items))
    else:
        item[: shape.items] = range(shape.items)
    stars = np.round(3.5 + np.sin(user) * np.cos(item) + np.sin(item) / 2 + rng.normal(0, 0.7, len(user)))
    times = rng.integers(1_500_000_000, 1_700_000_000, len(user))
    frame = pl.DataFrame({"user": user, "item": item, "rating": stars.clip(1, 5), "time": times})
    if shape.text:
        frame = frame.with_columns(
            pl.format("{}-{}", pl.lit(role), role).alias(role) for role in frame.columns[:2]
        )
    return frame.sort(shape.order) if shape.order else frame.sample(fraction=1, shuffle=True, seed=0)


class Inputs(ExitStack):
    """What the calls take, for one shape. The files are kept for the next run."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.shape, self.folder = SHAPES[name], environment.WORK / "breadth" / name
        self.csv, self.file = self.folder / "all.csv", self.folder / "model.penchant"
        if not self.file.exists():
            self._prepare()
        self.frame, self.model = pl.read_parquet(self.folder / "all.parquet"), pc.load(self.file)
        self.test = pc.read(self.folder / "test.parquet")
        self.users, self.items = self.frame["user"].to_numpy(), self.frame["item"].to_numpy()
        self.user = self.model.users[int(self.model.data.by_user.counts().argmax())]
        self.some = self.model.items.labels[:1000].tolist()
        self.item, self.history = self.some[0], dict.fromkeys(self.some[:10], 4)
        self.title = self.model.data.titles[7]
        self.strangers = [f"stranger-{n}" for n in range(len(self.model.users))]

    def _prepare(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        frame = _frame(self.shape)
        frame.write_csv(self.csv)
        frame.write_parquet(self.folder / "all.parquet")
        frame.head(10).write_csv(self.folder / "few.csv")
        titles = {item: f"Story {n} of part {n % 97}" for n, item in enumerate(frame["item"].unique().sort())}
        train, test = pc.read(frame, items=titles).split(5000 / len(frame) if len(frame) > 25_000 else 0.2)
        test.to_polars().write_parquet(self.folder / "test.parquet")
        table = frame.head(5000).pivot("item", index="user", values="rating", aggregate_function="last")
        table[:300, :300].write_csv(self.folder / "table.csv", null_value="?")
        pc.fit(train, replace(self.solver(pc.Bayes), preference_factors=self.shape.tastes)).save(self.file)

    def solver(self, kind: type) -> Any:
        return kind(factors=self.shape.factors, epochs=EPOCHS)

    @cached_property
    def data(self) -> pc.Interactions:
        return pc.read(self.frame)

    @cached_property
    def server(self) -> HTTPConnection:
        command = ["-m", "penchant", "serve", str(self.file), "--host", "127.0.0.1", "--port", "0"]
        url, _ = self.enter_context(serving._server(command, "health"))
        return self.enter_context(closing(HTTPConnection(url.removeprefix("http://"))))

    def ask(self, path: str, **body: Any) -> None:
        path = path.format(user=self.user, item=self.item)
        sent = (
            ("POST", path, json.dumps(body), {"Content-Type": "application/json"}) if body else ("GET", path)
        )
        self.server.request(*sent)
        answer = self.server.getresponse()
        text = answer.read()
        assert answer.status == 200, text

    def run(self, command: str) -> None:
        words = command.format(user=self.user, item=self.item).replace("MODEL", self.file.name).split()
        done = subprocess.run(
            [sys.executable, "-m", "penchant", *words],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        assert not done.returncode, done.stderr.decode()


Call = Callable[[Inputs], object]


def _fit(kind: type) -> Call:
    return lambda x: pc.fit(x.data, x.solver(kind))


def _command(command: str, shapes: Sequence[str]) -> tuple[str, tuple[Sequence[str], Call]]:
    return f"penchant {command}", (shapes, lambda x: x.run(command))


def _get(path: str) -> tuple[str, tuple[Sequence[str], Call]]:
    return f"GET {path}", (LARGE, lambda x: x.ask(path))


_WHOLE_JOBS = "penchant", "save", "load", "recommend all", "predict every row, details", "folds"
"""Nothing that these need is left to load, or it is part of their cost, so one long run will do."""
_SGD = f"--solver sgd --epochs {EPOCHS}"
CALLS: dict[str, tuple[Sequence[str], Call]] = {
    "sample": (["tiny"], lambda x: pc.sample()),
    "read CSV": (READING, lambda x: pc.read(x.csv)),
    "read Parquet": (READING, lambda x: pc.read(x.folder / "all.parquet")),
    "read a frame": (READING, lambda x: pc.read(x.frame)),
    "data.to_polars": (READING, lambda x: x.data.to_polars()),
    "split": (READING, lambda x: x.data.split()),
    "split by time": (READING, lambda x: x.data.split(by_time=True)),
    "split last": (READING, lambda x: x.data.split(last=1)),
    "folds": (LARGE, lambda x: list(x.data.folds())),
    **{f"fit {kind.__name__}": (FITTING, _fit(kind)) for kind in (pc.Bayes, pc.ALS, pc.ImplicitALS, pc.BPR)},
    "fit SGD": ((*FITTING, "million", "heavy"), _fit(pc.SGD)),
    "save": (ASKING, lambda x: x.model.save(x.folder / "out.penchant")),
    "load": (ASKING, lambda x: pc.load(x.file)),
    "load and recommend": (ASKING, lambda x: pc.load(x.file).recommend(x.user).items),
    "predict one": (ASKING, lambda x: x.model.predict(x.user, x.item)),
    "predict every row": (ASKING, lambda x: x.model.predict(x.users, x.items)),
    "predict every row, details": (ASKING, lambda x: x.model.predict(x.users, x.items, details=True)),
    "complete": ((*SMALL, "7 factors", "200 factors"), lambda x: x.model.complete()),
    "recommend one": (ASKING, lambda x: x.model.recommend(x.user).items),
    "recommend one, 1,000": (ASKING, lambda x: x.model.recommend(x.user, 1000).items),
    "recommend one, allow 1,000": (ASKING, lambda x: x.model.recommend(x.user, allow=x.some).items),
    "recommend one, deny 1,000": (ASKING, lambda x: x.model.recommend(x.user, deny=x.some).items),
    "recommend a history": (ASKING, lambda x: x.model.recommend(history=x.history).items),
    "recommend one and a history": (ASKING, lambda x: x.model.recommend(x.user, history=x.history).items),
    "recommend all": ((*FITTING, "text"), lambda x: x.model.recommend().to_polars()),
    "recommend all, 1,000": ((*SMALL, "text"), lambda x: x.model.recommend(n=1000).to_polars()),
    "recommend all, to_dict": (SMALL, lambda x: x.model.recommend().to_dict()),
    "recommend as many strangers": (ASKING, lambda x: x.model.recommend(x.strangers).items),
    "best_users": (ASKING, lambda x: x.model.best_users(x.item).users),
    "similar_items": (ASKING, lambda x: x.model.similar_items(x.item).items),
    "similar_items, a loose title": (LARGE, lambda x: x.model.similar_items(x.title.lower()).items),
    "similar_users": (ASKING, lambda x: x.model.similar_users(x.user).users),
    "explain one": (ASKING, lambda x: x.model.explain(x.user, x.item)),
    "explain a history, 10 items": (ASKING, lambda x: x.model.explain(item=x.some[10:20], history=x.history)),
    "search": (SIZES, lambda x: x.model.search("story 7")),
    "seen": (ASKING, lambda x: x.model.seen(x.user)),
    "item_factors.to_polars": (ASKING, lambda x: x.model.item_factors.to_polars()),
    "update 10 rows": (ASKING, lambda x: x.model.update(x.frame.head(10))),
    "update, remove an item": (ASKING, lambda x: x.model.update(remove_items=x.item)),
    "evaluate": (ASKING, lambda x: pc.evaluate(x.model, x.test)),
    "cross_validate": (SIZES, lambda x: pc.cross_validate(x.data, x.solver(pc.SGD))),
    "compare": (SMALL, lambda x: pc.compare(x.data, [x.solver(pc.SGD), x.solver(pc.ALS)])),
    "tune 3 trials": (SMALL, lambda x: pc.tune(x.data, "sgd", trials=3)),
    "report, with every plot": (SIZES, lambda x: pc.report(x.model, x.test).save(x.folder / "out.html")),
    **dict(
        [
            _command("--help", ["tiny"]),
            _command("demo", ["tiny"]),
            _command(f"train all.csv {_SGD} -o out.penchant", SIZES),
            _command("update MODEL few.csv -o out.penchant", LARGE),
            _command("info MODEL", LARGE),
            _command("recommend MODEL --user {user}", LARGE),
            _command("recommend MODEL --all", SIZES),
            _command("recommend MODEL --all --json", SMALL),
            _command("recommend MODEL --all -o out.parquet", SMALL),
            _command("recommend MODEL --all -o out.xlsx", SMALL),
            _command("predict MODEL all.csv", SIZES),
            _command("similar MODEL {item}", LARGE),
            _command("explain MODEL --user {user} --item {item}", SIZES),
            _command(f"complete table.csv {_SGD}", SMALL),
            _command("evaluate MODEL test.parquet", SIZES),
            _command("export MODEL", SIZES),
            _command("split all.csv -o out", SIZES),
            _command("compare all.csv --solver sgd", SMALL),
            _command("tune all.csv --solver sgd --trials 3", SMALL),
            _command("report MODEL -o out.html", ["usual"]),
            *map(_get, ["/health", "/model", "/", "/search?q=story+7", "/history?user={user}"]),
            *map(_get, ["/recommend?user={user}", "/recommend?user={user}&n=1000", "/similar?item={item}"]),
            *map(_get, ["/predict?user={user}&item={item}", "/explain?user={user}&item={item}"]),
        ]
    ),
    "POST /recommend, with reasons": (LARGE, lambda x: x.ask("/recommend", history=x.history, reasons=2)),
    "POST /predict, 1,000": (LARGE, lambda x: x.ask("/predict", user=x.user, items=x.some)),
    "POST /similar, allow 1,000": (LARGE, lambda x: x.ask("/similar", item=x.item, allow=x.some)),
    "POST /explain": (LARGE, lambda x: x.ask("/explain", item=x.item, history=x.history)),
}


def lines(words: Sequence[str] = ("",), shapes: Sequence[str] = ALL, cpu: bool = False) -> Iterator[str]:
    """A Markdown table of milliseconds, with a row for each call whose name holds one of the words."""
    names = [name for name in CALLS if any(word in name for word in words)]
    wanted = {shape: chosen for shape in shapes if (chosen := [n for n in names if shape in CALLS[n][0]])}
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        columns = list(processes.map(_column, wanted, wanted.values(), repeat(cpu)))
    yield f"| Milliseconds | {' | '.join(wanted)} |"
    yield "|---|" + "--:|" * len(wanted)
    for name in names:
        yield f"| `{name}` | {' | '.join(column.get(name, '') for column in columns)} |"
    yield from ("", LEGEND)


def _column(shape: str, names: list[str], cpu: bool) -> dict[str, str]:
    """In a process of its own, so that one shape's memory and cores are no other's."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: SHAPES[shape].cores])
    warnings.simplefilter("ignore", pc.PenchantWarning)
    with Inputs(shape) as inputs:
        times = {
            name: _milliseconds(name, inputs, _cpu_seconds if cpu else time.perf_counter) for name in names
        }
    return {name: f"{ms:,.0f}" if ms >= 10 else f"{ms:.2g}" for name, ms in times.items()}


def _milliseconds(name: str, inputs: Inputs, clock: Callable[[], float]) -> float:
    """The best of as many runs as fit in a moment. A first call may load or arrange what later ones use."""
    times: list[float] = []
    least = 1 if name.startswith(_WHOLE_JOBS) else 2
    while len(times) < least or sum(times) < 0.03:
        start = clock()
        CALLS[name][1](inputs)
        times.append(clock() - start)
    return 1000 * min(times)


def _cpu_seconds() -> float:
    """Of this process and the commands that it ran, but not of a server."""
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.breadth", description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--shapes", nargs="+", choices=ALL, default=ALL)
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    print(*lines(**vars(parser.parse_args())), sep="\n")
