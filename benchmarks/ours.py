"""Penchant as a contender. A fit is timed from data that `read` has loaded, with compiled code cached."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import penchant as pc
from benchmarks.contest import LIST_LENGTH, THREADS, Result, Split, timed, timed_process
from benchmarks.scoring import Reported
from penchant.evaluation.baselines import best_sellers as best_seller_parts


def ratings(split: Split, solver: str | None = None, **settings: Any) -> Result:
    seconds, model = _fitted(_loaded(split, True), solver, settings)
    return Result(seconds, model.predict(split.test.user, split.test.item))


def informed(split: Split, windows: str | None = None, **tables: str) -> Result:
    """The default with time windows, or with tables of attributes: files under PENCHANT_DATA, or "noise"."""
    from benchmarks.workloads import public

    data, rng = pc.read(pl.DataFrame(split.train._asdict()), feedback="ratings"), np.random.default_rng(0)

    def noise(size: int) -> pl.DataFrame:
        numbers = {f"n{n}": rng.normal(size=size) for n in range(10)}
        return pl.DataFrame(
            {"id": range(size), "kind": rng.choice(list("abcdefghijklmnopqrst"), size), **numbers}
        )

    sizes = dict(zip(("user_features", "item_features"), split.shape, strict=True))
    given: dict[str, Any] = {
        name: noise(sizes[name]) if path == "noise" else public(path) for name, path in tables.items()
    }
    seconds, model = timed(lambda: pc.fit(data, pc.Bayes(time_windows=windows), threads=THREADS, **given))
    return Result(seconds, model.predict(split.test.user, split.test.item, times=split.test.time))


def lists(split: Split, solver: str | None = None, rated: bool = False, **settings: Any) -> Result:
    seconds, model = _fitted(_loaded(split, rated), solver, settings)
    return Result(seconds, lists=_lists(model, split))


def grid(split: Split) -> Result:
    """Twenty settings, of which the scorer takes the best on the test set: a ceiling, not a method."""
    data = _loaded(split, False)
    points = product((0.01, 0.03, 0.1, 0.3, 1), (0.003, 0.01, 0.02, 0.04))
    solvers = [pc.ImplicitALS(factors=128, unobserved_weight=a, regularization=r) for a, r in points]

    def tables_of_all() -> Iterator[np.ndarray]:
        for solver in solvers:
            with suppress(pc.PenchantError):  # the heaviest penalties leave sparse data no factors
                yield _lists(pc.fit(data, solver, threads=THREADS), split)

    seconds, tables = timed(lambda: list(tables_of_all()))
    return Result(seconds, lists=np.stack(tables))


def best_sellers(split: Split) -> Result:
    _, model = _fitted(_loaded(split, False), "ImplicitALS", {"factors": 1, "epochs": 1, "regularization": 0})
    seconds, parts = timed(lambda: best_seller_parts(model.data.by_user))
    return Result(seconds, lists=_lists(replace(model, parts=parts), split))


def sweep(split: Split, factors: int) -> Result:
    """A whole sweep, with its priors and the averaging."""
    ends: list[float] = []
    solver = pc.Bayes(factors=factors, epochs=21)
    pc.fit(_loaded(split, True), solver, threads=THREADS, on_epoch=lambda _: ends.append(time.perf_counter()))
    return Result((ends[-1] - ends[0]) / 20)


def top10(split: Split, one_user: bool, vectors: str = "trained") -> Result:
    """`vectors="random"` is the worst case: with all of one length, no item can be ruled out unscored."""
    settings = {"factors": 64, "epochs": 10, "regularization": 0.012}
    _, model = _fitted(_loaded(split, False), "ImplicitALS", settings)
    if vectors == "random":
        part, rng = model.parts.preferences, np.random.default_rng(0)
        assert part
        signs = {
            name: rng.choice([-1, 1], getattr(part, name).shape) for name in ("user_factors", "item_factors")
        }
        model = replace(model, parts=replace(model.parts, preferences=replace(part, **signs)))
    users = list(model.users)[:2000]
    replace(model).recommend(users)
    if one_user:
        model.recommend(users[0])
        return Result(timed(lambda: [model.recommend(user).items for user in users])[0] / len(users))
    return Result(timed(lambda: model.recommend(threads=THREADS).items)[0])


def fold_in(split: Split) -> Result:
    _, model = _fitted(_loaded(split, True), None, {})
    seen = [model.seen(user) for user in list(model.users)[:500]]
    histories = [dict(zip(each["item"].tolist(), each["value"].tolist(), strict=True)) for each in seen]
    model.recommend(history=histories[0])
    return Result(
        timed(lambda: [model.recommend(history=each).items for each in histories])[0] / len(histories)
    )


def update(split: Split, share: float, how: str = "update") -> Result:
    """The default, trained without a share of the rows, which it is then given as a data frame."""
    old, new = _loaded(split, True).split(share)
    model, rows = pc.fit(old, threads=THREADS), new.to_polars()
    model.update(rows[:100])  # loads the kernels
    seconds, model = timed(lambda: model.update(rows, threads=THREADS) if how == "update" else model)
    return Result(seconds, model.predict(split.test.user, split.test.item))


def cross_validation(split: Split, factors: int, metrics: tuple[str, ...] | None) -> Result:
    """Five folds of all the rows, with the baselines."""
    rows = pl.concat(pl.DataFrame(part._asdict()) for part in (split.train, split.test))
    data, solver = pc.read(rows.drop("time"), feedback="ratings"), pc.SGD(factors=factors)
    pc.cross_validate(rows[:5000], solver, folds=2)  # loads the kernels
    seconds, figures = timed(lambda: pc.cross_validate(data, solver, metrics=metrics, threads=THREADS))
    return Reported(seconds, figure=figures["rmse"])


def list_evaluation(split: Split, factors: int) -> Result:
    """Seven metrics at 20, for the model and again for the best-sellers."""
    _, model = _fitted(_loaded(split, False), "ImplicitALS", {"factors": factors, "regularization": 0.012})
    rows = pl.DataFrame(split.test._asdict()).select("user", "item")
    test = pc.read(rows)
    pc.evaluate(model, rows[:100])
    seconds, figures = timed(lambda: pc.evaluate(model, test, k=LIST_LENGTH, threads=THREADS))
    return Reported(seconds, figure=figures[f"ndcg@{LIST_LENGTH}"])


def tuning(split: Split, solver: str, trials: int) -> Result:
    """With the import of Optuna, and the final fit."""
    data = _loaded(split, True)
    pc.evaluate(_fitted(data, solver, {"epochs": 1})[1], _loaded(Split(split.test, split.test), True))
    seconds, model = timed(lambda: pc.tune(data, getattr(pc, solver), trials=trials, threads=THREADS).model)
    return Result(seconds, model.predict(split.test.user, split.test.item))


def read(path: Path) -> Result:
    pc.read(path)
    return Result(timed(lambda: pc.read(path))[0])


def command(path: Path, arguments: str, compiled: bool = True) -> Result:
    """The whole process. `{}` stands for the workload."""
    program = Path(sys.executable).with_name("penchant")
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ if compiled else os.environ | {"NUMBA_CACHE_DIR": folder}
        words = [path if word == "{}" else word for word in arguments.split()]
        return timed_process(program, *words, cwd=folder, env=variables)


def _loaded(split: Split, rated: bool) -> pc.Interactions:
    frame = pl.DataFrame(split.train._asdict()).drop("time")
    return pc.read(frame, feedback="ratings") if rated else pc.read(frame.drop("value"))


def _fitted(data: pc.Interactions, name: str | None, settings: dict[str, Any]) -> tuple[float, pc.Model]:
    solver = getattr(pc, name)(**settings) if name else None
    few = data.where(np.arange(len(data)) % (len(data) // 2500 + 1) == 0).compacted()
    pc.fit(few, solver and replace(solver, epochs=1), threads=THREADS)  # loads the kernels
    return timed(lambda: pc.fit(data, solver, threads=THREADS))


def _lists(model: pc.Model, split: Split) -> np.ndarray:
    found, table = (
        model.recommend(np.arange(split.shape[0]), LIST_LENGTH),
        np.full((split.shape[0], LIST_LENGTH), -1),
    )
    table[found["user"], found["rank"] - 1] = found["item"]
    return table
