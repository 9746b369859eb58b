"""A short search for the two settings of `ImplicitALS`, on rows held out of the training data."""

from dataclasses import replace
from functools import cache

import numpy as np

from penchant.data.interactions import Interactions, generator
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.ranking import RankingTest
from penchant.solvers.implicit_als import ImplicitALS
from penchant.training.progress import ProgressBar

FEWEST_ROWS = 2_000
"""With fewer, the held-out rows would choose by chance."""
MOST_ROWS = 1_000_000
"""With more, a sample of the users stands in for them all."""
TRIAL_EPOCHS = 4
FARTHEST = 4
WEIGHT_STEP, PENALTY_STEP = 2.0, 1.5


def searched(
    solver: ImplicitALS, data: Interactions, seed: int, threads: int, bar: ProgressBar
) -> ImplicitALS:
    """Climb from the first guess: along the penalty, then along the ridge where the two trade off."""
    first = solver.settled(data)
    if len(data) < FEWEST_ROWS:
        return first
    if len(data) > MOST_ROWS:
        sampled = generator(seed).random(len(data.users)) < MOST_ROWS / len(data)
        sampled[data.by_user.counts().argmax()] = True
        data = data.where(np.repeat(sampled, data.by_user.counts())).compacted()
    marked = data.draw(0.15, seed, "validation")
    train = data.where(~marked)
    test = RankingTest.of(HeldOut.against(train, data.where(marked)), None)

    report = bar.stage("Choosing settings", None)

    def at(point: tuple[int, int]) -> ImplicitALS:
        assert first.unobserved_weight and first.regularization
        weight = first.unobserved_weight * WEIGHT_STEP ** point[0]
        penalty = first.regularization * PENALTY_STEP ** point[1]
        return replace(first, unobserved_weight=weight, regularization=float(f"{penalty:.2g}"))

    @cache
    def merit(point: tuple[int, int]) -> float:
        training = at(point).start(train, generator(seed), threads)
        for number in range(TRIAL_EPOCHS):
            training.epoch(number)
        ndcg = test.measure(training.parts(), [20], threads)["ndcg@20"]
        report({"ndcg@20": ndcg})
        return ndcg

    best = (0, 0)
    for directions in (((0, 1), (0, -1)), ((1, -1), (-1, 1))):
        start = best
        for across, up in directions:
            for _ in range(FARTHEST):
                if merit(step := (best[0] + across, best[1] + up)) <= merit(best):
                    break
                best = step
            if best != start:
                break
    return at(best)
