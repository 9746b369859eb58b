"""A short search for the settings of `ImplicitALS`, on rows held out of the training data."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np

from penchant.backends.threads import Threads
from penchant.data.ids import Ids
from penchant.data.interactions import Interactions, generator
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.ranking import RankingTest
from penchant.solvers.implicit_als import Choices, ImplicitALS
from penchant.solvers.solver import Described, Run
from penchant.training.progress import ProgressBar

FEWEST_ROWS = 50
ENOUGH_HELD_OUT = 3_000
MOST_SPLITS = 6
"""Little data is split several times, or the held-out rows would choose by chance."""
MOST_ROWS = 1_000_000
"""With more, a sample of the users stands in for them all."""
HELD_OUT_SHARE = 0.15
TRIAL_EPOCHS = 4
FADED = 0.9
"""A loss so near that of all-zero vectors means that a longer fit might shrink them to nothing."""
FARTHEST = 6
WEIGHT_STEP, PENALTY_STEP = 2.0, 1.5
POPULARITY_WEIGHTS = 0.0, 0.2, 0.6, 2.0, 6.0
MOST_JUDGES = 10_000

Point = tuple[int, int]
"""How many steps the weight and the penalty are from the first guess."""


def searched(
    solver: ImplicitALS,
    fully: bool,
    data: Interactions,
    attributes: tuple[Described, Described],
    seed: int,
    threads: int,
    bar: ProgressBar,
) -> ImplicitALS:
    first = solver.settled(data)
    if len(data) < FEWEST_ROWS:
        return first
    sample, report = _sample(data, seed), bar.stage("Choosing settings", None)
    splits = min(MOST_SPLITS, math.ceil(ENOUGH_HELD_OUT / (HELD_OUT_SHARE * len(sample))))
    tests = [_test(sample, seed + n) for n in range(splits)]

    def trial(point: Point, test: RankingTest) -> tuple[Choices, float]:
        train = test.held_out.train
        kept = data.users.positions(train.users.labels), data.items.positions(train.items.labels)
        users, items = (
            side._replace(values=side.values[rows]) for side, rows in zip(attributes, kept, strict=True)
        )
        training = _at(first, point).start(
            train,
            Run(
                Threads(train.by_user, threads),
                generator(seed),
                threads,
                (users, items),
                lambda same, _: same,
            ),
        )
        return training, [training.epoch(number) for number in range(TRIAL_EPOCHS)][-1]

    def measured(training: Choices, test: RankingTest, popularity: float) -> float:
        training.solver = replace(training.solver, popularity_weight=popularity)
        ndcg = test.measure(training.parts(), [20], threads)["ndcg@20"]
        report({"ndcg@20": ndcg})
        return ndcg

    @cache
    def merit(point: Point) -> float:
        trials = ((test, *trial(point, test)) for test in tests)
        return fmean(measured(training, test, 0) if loss < FADED else -1 for test, training, loss in trials)

    # Along the penalty, then along the ridge where it trades off against the weight, then the popularity.
    best = _climb(merit, _climb(merit, (0, 0), (0, 1)), (1, -1)) if fully else (0, 0)
    if solver.popularity_weight is not None:
        return _at(first, best)
    trained = [(trial(best, test)[0], test) for test in tests]
    figures = [fmean(measured(*each, weight) for each in trained) for weight in POPULARITY_WEIGHTS]
    return replace(_at(first, best), popularity_weight=POPULARITY_WEIGHTS[figures.index(max(figures))])


def _climb(merit: Callable[[Point], float], start: Point, direction: Point) -> Point:
    """Along a line, either way, for as long as it rises."""
    best = start
    for sign in (1, -1):
        for _ in range(FARTHEST):
            step = best[0] + sign * direction[0], best[1] + sign * direction[1]
            if merit(step) <= merit(best):
                break
            best = step
        if best != start:
            break
    return best


def _at(first: ImplicitALS, point: Point) -> ImplicitALS:
    assert first.unobserved_weight and first.regularization
    weight, penalty = (
        first.unobserved_weight * WEIGHT_STEP ** point[0],
        first.regularization * PENALTY_STEP ** point[1],
    )
    return replace(first, unobserved_weight=weight, regularization=float(f"{penalty:.2g}"))


def _sample(data: Interactions, seed: int) -> Interactions:
    if len(data) <= MOST_ROWS:
        return data
    counts = data.by_user.counts()
    sampled = generator(seed).random(len(counts)) < MOST_ROWS / len(data)
    sampled[counts.argmax()] = True
    users = np.flatnonzero(sampled).astype(np.int32)
    return replace(data, users=Ids(data.users.labels[users]), by_user=data.by_user.taken(users), times=None)


def _test(data: Interactions, seed: int) -> RankingTest:
    marked = data.draw(HELD_OUT_SHARE, seed, "validation")
    test = RankingTest.of(HeldOut.against(data.where(~marked).compacted(), data.where(marked)), None)
    return replace(test, judges=test.judges[:: len(test.judges) // MOST_JUDGES + 1])
