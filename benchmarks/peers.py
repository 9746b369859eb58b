"""The peers as contenders. Each is timed from data already in its own form."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.contest import LIST_LENGTH, THREADS, Result, Rows, Split, peak_bytes, timed, timed_process
from benchmarks.scoring import Reported

_SURPRISE_SCRIPT = """
import sys, surprise
data = surprise.Dataset.load_from_file(sys.argv[1], surprise.Reader("ml-100k"))
surprise.SVD().fit(data.build_full_trainset())
"""


def libmf(split: Split, factors: int) -> Result:
    from libmf import mf

    table = np.ascontiguousarray(np.column_stack(split.train[:3]), np.float32)  # it misreads any other order
    penalties = {"lambda_p1": 0, "lambda_q1": 0, "lambda_p2": 0.05, "lambda_q2": 0.05}
    model = mf.MF(k=factors, nr_threads=THREADS, nr_iters=20, quiet=True, **penalties)
    seconds, _ = timed(lambda: model.fit(table))
    products = np.einsum("ij,ij->i", model.p_factors()[split.test.user], model.q_factors()[split.test.item])
    return Result(seconds, np.nan_to_num(products, nan=split.train.value.mean()))  # NaN is an unseen id


def surprise(split: Split, algorithm: str = "SVD", **settings: Any) -> Result:
    import surprise

    trainset = _surprise_data(split.train).build_full_trainset()
    seconds, model = timed(lambda: getattr(surprise, algorithm)(random_state=0, **settings).fit(trainset))
    pairs = zip(split.test.user.tolist(), split.test.item.tolist(), strict=True)
    return Result(seconds, np.array([model.predict(*pair).est for pair in pairs]))


def surprise_cross_validation(split: Split, jobs: int) -> Result:
    from surprise import SVD
    from surprise.model_selection import KFold, cross_validate

    data, folds = _surprise_data(split.train, split.test), KFold(5, random_state=0)
    seconds, figures = timed(lambda: cross_validate(SVD(random_state=0), data, cv=folds, n_jobs=jobs))
    return Reported(seconds, figure=float(figures["test_rmse"].mean()))


def surprise_script(path: Path) -> Result:
    return timed_process(sys.executable, "-c", _SURPRISE_SCRIPT, path)


def cmfrec(split: Split, factors: int, epochs: int) -> Result:
    from cmfrec import CMF

    fastest = {"use_float": True, "use_cg": True, "finalize_chol": False, "precompute_for_predictions": False}
    model = CMF(
        k=factors, niter=epochs, lambda_=0.05, scale_lam=True, nthreads=THREADS, verbose=False, **fastest
    )
    matrix = sparse.coo_matrix((split.train.value, split.train[:2]), split.shape)
    seconds, _ = timed(lambda: model.fit(matrix))
    return Result(seconds, model.predict(split.test.user, split.test.item))


def spark(split: Split, factors: int, epochs: int) -> Result:
    """From a cached data frame. Its memory is the Java process's."""
    from pyspark.ml.recommendation import ALS
    from pyspark.sql import SparkSession

    settings = {
        "driver.host": "127.0.0.1",
        "driver.bindAddress": "127.0.0.1",
        "driver.memory": "8g",
        "ui.enabled": False,
    }
    builder = SparkSession.builder.config(map={f"spark.{name}": value for name, value in settings.items()})
    with (
        tempfile.TemporaryDirectory() as folder,
        builder.master(f"local[{THREADS}]").getOrCreate() as session,
    ):
        pd.DataFrame(split.train._asdict()).drop(columns="time").to_csv(f"{folder}/rows.csv", index=False)
        rows = session.read.csv(f"{folder}/rows.csv", "user int, item int, rating float", header=True).cache()
        rows.count()
        blocks = {"numUserBlocks": THREADS, "numItemBlocks": THREADS}
        seconds, model = timed(
            lambda: ALS(rank=factors, maxIter=epochs, regParam=0.05, seed=0, **blocks).fit(rows)
        )
        sides = [np.full((size, factors), np.nan) for size in split.shape]
        for side, learned in zip(sides, (model.userFactors, model.itemFactors), strict=True):
            for row in learned.collect():
                side[row.id] = row.features
        peak = peak_bytes(session.sparkContext._gateway.proc.pid)
    products = np.einsum("ij,ij->i", sides[0][split.test.user], sides[1][split.test.item])
    return Result(seconds, np.nan_to_num(products, nan=split.train.value.mean()), peak_bytes=peak)


def myfm(split: Split, rank: int, sweeps: int, per_sweep: bool = False) -> Result:
    from myfm import MyFMRegressor

    def one_hot(user: np.ndarray, item: np.ndarray) -> sparse.csr_matrix:
        columns = np.column_stack([user, split.shape[0] + item]).ravel()
        starts = np.arange(0, len(columns) + 1, 2)
        return sparse.csr_matrix((np.ones(len(columns)), columns, starts), (len(user), sum(split.shape)))

    model, rows = MyFMRegressor(rank=rank, random_seed=0), one_hot(*split.train[:2])
    settings = {"n_iter": sweeps, "n_kept_samples": sweeps - 5, "group_shapes": list(split.shape)}
    seconds, _ = timed(lambda: model.fit(rows, split.train.value.astype(float), **settings))
    return Result(seconds / sweeps) if per_sweep else Result(seconds, model.predict(one_hot(*split.test[:2])))


def implicit_als(split: Split, **settings: Any) -> Result:
    seconds, model, seen = _implicit(split, settings)
    return Result(seconds, lists=model.recommend(np.arange(split.shape[0]), seen, LIST_LENGTH)[0])


def implicit_bpr(split: Split, **settings: Any) -> Result:
    seconds, model, seen = _implicit(split, settings, bpr=True)
    return Result(seconds, lists=model.recommend(np.arange(split.shape[0]), seen, LIST_LENGTH)[0])


def implicit_top10(split: Split, one_user: bool) -> Result:
    _, model, seen = _implicit(split, {"factors": 64, "iterations": 2})
    if one_user:
        rows = [seen[user] for user in range(2000)]
        return Result(
            timed(lambda: [model.recommend(user, row) for user, row in enumerate(rows)])[0] / len(rows)
        )
    return Result(timed(lambda: model.recommend(np.arange(split.shape[0]), seen))[0])


def implicit_evaluation(split: Split, factors: int) -> Result:
    from implicit.evaluation import ranking_metrics_at_k

    _, model, seen = _implicit(split, {"factors": factors, "iterations": 10})
    test = sparse.csr_matrix((np.ones(len(split.test.user), np.float32), split.test[:2]), split.shape)
    seconds, figures = timed(
        lambda: ranking_metrics_at_k(model, seen, test, LIST_LENGTH, show_progress=False, num_threads=THREADS)
    )
    return Reported(seconds, figure=figures["ndcg"])


def pandas_read(path: Path) -> Result:
    def read() -> None:
        table = pd.read_csv(path)
        for role in ("user", "item"):
            pd.factorize(table[role])

    read()
    return Result(timed(read)[0])


def _surprise_data(*parts: Rows) -> Any:
    import surprise

    table = pd.concat(pd.DataFrame(rows._asdict()).drop(columns="time") for rows in parts)
    scale = float(table["value"].min()), float(table["value"].max())
    return surprise.Dataset.load_from_df(table, surprise.Reader(rating_scale=scale))


def _implicit(
    split: Split, settings: dict[str, Any], bpr: bool = False
) -> tuple[float, Any, sparse.csr_matrix]:
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.cpu.bpr import BayesianPersonalizedRanking
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")  # as its own docs ask
    seen = sparse.csr_matrix((np.ones(len(split.train.user), np.float32), split.train[:2]), split.shape)
    model = (BayesianPersonalizedRanking if bpr else AlternatingLeastSquares)(
        num_threads=THREADS, random_state=0, **settings
    )
    return timed(lambda: model.fit(seen, show_progress=False))[0], model, seen
