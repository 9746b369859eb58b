"""A model's figures on a test set, beside the baselines'."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from penchant.data.readers.reading import read
from penchant.errors import PenchantError
from penchant.evaluation.examination import Examination
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.results import Evaluation
from penchant.kernels.pool import thread_count
from penchant.model.model import Model
from penchant.model.parts import Ranking


def evaluate(
    model: Model,
    test: Any,
    *,
    k: int | Sequence[int] = 10,
    relevant: float | None = None,
    by: Ranking = "blend",
    count_repeats: bool = False,
    threads: int | None = None,
) -> Evaluation:
    """Measure predicted ratings and top-`k` lists on `test`: what `read` gives, or anything that it takes.

    A list should find a user's test rows: among ratings, those of at least `relevant`, which by default
    is the training mean. `count_repeats` admits rows that the model was trained on, in lists too.
    """
    check_model(model)
    return examined(model, test, _cutoffs(k), relevant, count_repeats, threads).of(model.parts, by)


def check_model(model: Any) -> None:
    if not isinstance(model, Model):
        raise PenchantError(f"Give a model from fit or load first, not {type(model).__name__}.")


def examined(
    model: Model,
    test: Any,
    ks: Sequence[int],
    relevant: float | None,
    count_repeats: bool,
    threads: int | None,
) -> Examination:
    """The test set, read as the model's data was, and checked."""
    held_out = HeldOut.against(model.data, read(test, feedback=model.data.feedback), model.parts)
    examination = Examination(held_out, ks, relevant, count_repeats, thread_count(threads))
    examination.check()
    return examination


def _cutoffs(k: int | Sequence[int]) -> list[int]:
    ks = list(dict.fromkeys(np.atleast_1d(k).tolist()))
    if not ks or not all(isinstance(each, int) and 1 <= each < 2**31 for each in ks):
        raise PenchantError(f"k must be a list's length, 1 or more, or several of them, not {k!r}.")
    return ks
