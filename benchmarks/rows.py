"""What is compared with what. Penchant comes first in each row."""

from dataclasses import dataclass
from typing import Any

from benchmarks.contest import Entrant


@dataclass(frozen=True)
class Row:
    name: str
    workload: str
    entrants: list[Entrant]
    metric: str | None = None
    timed: bool = True
    """Whether the contenders do like work, so that their times are worth repeating and dividing."""
    slow: bool = False
    """Whether a peer takes minutes, so that one run must do."""

    @property
    def repeats(self) -> int:
        return 3 if self.timed and not self.slow else 1


def ours(function: str, label: str = "Penchant", **settings: Any) -> Entrant:
    return Entrant(label, f"ours.{function}", settings)


def peer(label: str, function: str, **settings: Any) -> Entrant:
    return Entrant(label, f"peers.{function}", settings)


DEFAULT = ours("ratings")
SURPRISE = peer("Surprise SVD", "surprise")
MYFM = peer("myFM", "myfm", rank=16, sweeps=100)
IMPLICIT = peer("implicit", "implicit_als")
BEST_SELLERS = ours("best_sellers", "Best-sellers")
RATING_SETS = (
    "ml-100k",
    "ml-latest-small",
    "ml-1m",
    "filmtrust",
    "movietweetings-100k",
    "amazon-toys",
    "jester-1",
)

SPEED = [
    *(
        Row(
            f"sgd-s9-{k}",
            "s9",
            [ours("ratings", solver="SGD", factors=k), peer("LIBMF", "libmf", factors=k)],
            "RMSE",
        )
        for k in (32, 64, 128)
    ),
    *(
        Row(f"sgd-{name}", name, [ours("ratings", solver="SGD", factors=100), SURPRISE], "RMSE")
        for name in ("ml-100k", "ml-1m")
    ),
    Row(
        "als-s9-64",
        "s9",
        [ours("ratings", solver="ALS", factors=64), peer("cmfrec", "cmfrec", factors=64, epochs=10)],
        "RMSE",
    ),
    *(
        Row(
            f"implicit-als-s9-{k}",
            "s9",
            [
                ours("lists", solver="ImplicitALS", factors=k, regularization=0.012),
                peer("implicit", "implicit_als", factors=k, iterations=10),
            ],
            "NDCG@10",
        )
        for k in (64, 128)
    ),
    Row(
        "gibbs-sweep-ml-1m",
        "ml-1m",
        [ours("sweep", factors=32), peer("myFM", "myfm", rank=32, sweeps=10, per_sweep=True)],
    ),
    *(
        Row(
            f"bpr-{name}",
            name,
            [
                ours("lists", solver="BPR", epochs=epochs),
                peer("implicit", "implicit_bpr", factors=63, iterations=epochs, learning_rate=0.05),
            ],
            "NDCG@10",
        )
        for name, epochs in (("s9", 5), ("ml-1m", 40))
    ),
    Row(
        "nonnegative-textbook",
        "textbook",
        [
            ours("ratings", solver="SGD", nonnegative=True, biases=False, factors=15),
            ours("ratings", "Penchant, with biases", solver="SGD", nonnegative=True, factors=15),
            peer("Surprise NMF", "surprise", algorithm="NMF"),
        ],
        "RMSE",
    ),
    Row("default-ml-1m", "ml-1m", [DEFAULT, SURPRISE], "RMSE"),
    *(
        Row(
            f"top10-{name}-s9",
            "s9",
            [
                ours("top10", one_user=one),
                ours("top10", "Penchant, worst case", one_user=one, vectors="random"),
                peer("implicit", "implicit_top10", one_user=one),
            ],
        )
        for name, one in (("all", False), ("one", True))
    ),
    Row("fold-in-ml-1m", "ml-1m", [ours("fold_in")]),
    Row("read-csv-10m", "10m.csv", [ours("read"), peer("pandas", "pandas_read")]),
    Row("read-colons-10m", "10m.dat", [ours("read")]),
]

JUDGING = [
    Row(
        "cross-validate-ml-1m",
        "ml-1m",
        [
            ours("cross_validation", factors=100, metrics=("rmse", "mae")),
            ours("cross_validation", "Penchant, with lists too", factors=100, metrics=None),
            peer("Surprise", "surprise_cross_validation", jobs=1),
            peer("Surprise, two processes", "surprise_cross_validation", jobs=2),
        ],
        "RMSE",
        slow=True,
    ),
    Row(
        "evaluate-gowalla",
        "gowalla",
        [ours("list_evaluation", factors=64), peer("implicit", "implicit_evaluation", factors=64)],
        "NDCG@20",
    ),
    Row(
        "tune-sgd-ml-100k",
        "ml-100k",
        [ours("tuning", solver="SGD", trials=50), ours("ratings", "Untuned", solver="SGD")],
        "RMSE",
    ),
]

LIVE = [
    *(
        Row(
            f"update-ml-1m-{percent}%",
            "ml-1m",
            [
                ours("update", "Update", share=percent / 100),
                ours("update", "No update", share=percent / 100, how="none"),
                ours("ratings", "Refit"),
            ],
            "RMSE",
            timed=percent == 1,
        )
        for percent in (1, 10, 30)
    ),
    Row(
        "dask-als-s9-64",
        "s9",
        [
            Entrant(
                "Two workers, from Parquet files", "clusters.ratings", {"from_files": True, "factors": 64}
            ),
            Entrant("Two workers, from shards", "clusters.ratings", {"from_files": False, "factors": 64}),
            ours("ratings", "One machine", solver="ALS", factors=64),
            peer("Spark MLlib", "spark", factors=64, epochs=10),
        ],
        "RMSE",
        slow=True,
    ),
]

PROCESS = [
    Row(
        "process-sgd",
        "u.data",
        [ours("command", arguments="train {} --solver sgd"), peer("Surprise", "surprise_script")],
    ),
    Row("process-default", "u.data", [ours("command", arguments="train {}")]),
    Row("process-first-run", "u.data", [ours("command", arguments="train {} --test 0.2", compiled=False)]),
    Row("process-help", "u.data", [ours("command", arguments="--help")]),
]

ACCURACY = [
    *(
        Row(f"rmse-{name}", name, [DEFAULT, MYFM, SURPRISE], "RMSE", timed=False)
        for name in (*RATING_SETS, "epinions", "u1")
    ),
    Row(
        "rmse-ml-1m-tenth",
        "ml-1m-tenth",
        [
            DEFAULT,
            ours(
                "ratings", "Penchant, larger", solver="Bayes", factors=38, epochs=200, preference_factors=128
            ),
        ],
        "RMSE",
        timed=False,
    ),
    *(
        Row(
            f"lists-{name}",
            name,
            [ours("lists"), ours("grid", "Best of 20 settings"), IMPLICIT, BEST_SELLERS],
            "NDCG@10",
            timed=False,
        )
        for name in ("ml-100k", "ml-1m", "lastfm-2k", "amazon-toys")
    ),
    Row(
        "lists-textbook",
        "textbook",
        [ours("lists", rated=True), IMPLICIT, BEST_SELLERS],
        "NDCG@10 of 4+",
        timed=False,
    ),
    Row(
        "lists-gowalla",
        "gowalla",
        [
            ours("lists"),
            ours(
                "lists",
                "Penchant, larger",
                solver="ImplicitALS",
                factors=1024,
                epochs=6,
                unobserved_weight=0.02,
                regularization=0.003,
                popularity_weight=0.3,
            ),
            IMPLICIT,
            BEST_SELLERS,
        ],
        "Recall@20",
        timed=False,
    ),
]

_TABLES = {"user_features": "ml-100k/u.user", "item_features": "ml-100k/u.item"}
_INFORMED = {
    "u1": [
        ours("informed", "With attributes", **_TABLES),
        ours("informed", "With attributes and the day", windows="1d", **_TABLES),
        ours("informed", "With attributes and 1d,10m,1s", windows="1d,10m,1s", **_TABLES),
        ours("informed", "With attributes of noise", user_features="noise", item_features="noise"),
    ],
    "ml-1m-new-films": [ours("informed", "With genres and years", item_features="ml-1m/movies.dat")],
    "ml-100k-by-date": [ours("informed", "With the day", windows="1d")],
    "ml-100k-by-user-date": [ours("informed", "With the day", windows="1d")],
}
ACCURACY += [
    Row(f"informed-{name}", name, [DEFAULT, *more], "RMSE", timed=False) for name, more in _INFORMED.items()
]

SCALE = [
    Row(
        f"scale-{solver}-{size}",
        f"{size}.csv",
        [ours("command", arguments=f"train {{}} --solver {solver}")],
        timed=False,
    )
    for solver in ("sgd", "als", "bayes")
    for size in ("10m", "100m")
]

ROWS = SPEED + JUDGING + LIVE + PROCESS + ACCURACY + SCALE
