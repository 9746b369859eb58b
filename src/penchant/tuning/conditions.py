"""What all the folds and solvers of a comparison, or all the trials of a search, have in common."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from penchant.data.interactions import Interactions
from penchant.data.readers.attributes import read_attributes
from penchant.data.readers.reading import read
from penchant.data.splitting import Halves, Split
from penchant.errors import PenchantError
from penchant.evaluation.examination import Examination
from penchant.evaluation.held_out import MOST_REPEATS, HeldOut
from penchant.evaluation.metrics import Metric
from penchant.evaluation.results import Evaluation, averaged
from penchant.kernels.pool import thread_count
from penchant.model.model import Model
from penchant.solvers.solver import Solver
from penchant.training.choosing import suggestion
from penchant.training.fit import fit

_SPLITTING = "test", "by_time", "since", "last", "folds"
_FEATURES = {"user_features": "user", "item_features": "item"}
_NOT_FOR_JUDGING = {
    "start": "An earlier model may have learned the rows that are held out, which would flatter the figures. "
    "Leave start out, or fit from it yourself and evaluate on rows that neither model has seen.",
    "cluster": "A cluster holds out no rows. Compare and tune on one machine, perhaps on a sample.",
}


@dataclass(frozen=True)
class Conditions:
    split: Split
    relevant: float | None
    count_repeats: bool
    training: Mapping[str, Any]
    """Options for `fit`."""

    @classmethod
    def of(
        cls,
        caller: Callable[..., Any],
        /,
        relevant: float | None = None,
        count_repeats: bool = False,
        **options: Any,
    ) -> Conditions:
        """From the `caller`'s options of a split, of `evaluate` and of `fit`. Attributes are read once."""
        split = Split(**{name: options.pop(name) for name in _SPLITTING if name in options})
        for name, why in _NOT_FOR_JUDGING.items():
            if options.pop(name, None) is not None:
                raise PenchantError(why)
        of_fit = [name for name in _keywords(fit) if name not in _NOT_FOR_JUDGING]
        for name in options:
            if name not in of_fit:
                known = dict.fromkeys([*_keywords(caller), *_SPLITTING, "relevant", "count_repeats", *of_fit])
                raise PenchantError(f"There is no option {name!r}. {suggestion(name, known)}")
        for name, role in _FEATURES.items():
            if options.get(name) is not None:
                options[name] = read_attributes(options[name], role)
        return cls(split, relevant, count_repeats, {"seed": 0, "threads": None, **options})

    @property
    def seed(self) -> int:
        seed: int = self.training["seed"]
        return seed

    @property
    def has_attributes(self) -> bool:
        return any(self.training.get(name) is not None for name in _FEATURES)

    def fit(self, data: Any, solver: Solver, **overrides: Any) -> Model:
        return fit(data, solver, **{**self.training, **overrides})

    def measured(
        self,
        halves: Iterable[Halves],
        fits: Sequence[Callable[[Interactions], Model]],
        metrics: Sequence[Metric] = (),
        rehearse: Callable[[Interactions], None] | None = None,
    ) -> list[Evaluation]:
        """Each fit over all folds. One fold is in memory at a time, and its baselines are measured once."""
        ks = list(dict.fromkeys(metric.k for metric in metrics if metric.k))
        folds: list[list[Evaluation]] = [[] for _ in fits]
        seconds: list[list[float]] = [[] for _ in fits]
        for train, test in halves:
            examination = self.examination(train, test, ks if metrics else [10], lists_needed=bool(ks))
            self.check_apart(self.training.get("validation"), test)
            if rehearse and not seconds[0]:
                rehearse(train)
            for fit_to, figures, times in zip(fits, folds, seconds, strict=True):
                began = time.perf_counter()
                model = fit_to(train)
                times.append(time.perf_counter() - began)
                evaluation = self.evaluation(model, examination)
                figures.append(evaluation.only(list(map(str, metrics))) if metrics else evaluation)
                del model
            del train, test, examination
        return [
            Evaluation(averaged(figures, str(self.split)), fit_seconds=times)
            for figures, times in zip(folds, seconds, strict=True)
        ]

    def examination(
        self, train: Interactions, test: Interactions, ks: Sequence[int], lists_needed: bool
    ) -> Examination:
        """Checked now, unless attributes may yet make the test set's strangers known."""
        threads = thread_count(self.training["threads"])
        examination = Examination(
            HeldOut.against(train, test), ks, self.relevant, self.count_repeats, threads
        )
        if not self.has_attributes:
            examination.check(lists_needed)
        return examination

    def check_repeats(self, split: Split) -> None:
        """Lists that may hold seen items would only lose places to them."""
        if self.count_repeats and not (split.needs_times or split.is_other_data):
            raise PenchantError(
                "A random split keeps each pair on one side, so it has no repeats to count. "
                "Split with --by-time, --since or --last, or leave --count-repeats out."
            )

    def check_apart(self, validation: Any, test: Interactions) -> None:
        """Validation rows choose an epoch or a setting, so they must not be the test set's."""
        if isinstance(validation, Real | None):
            return
        share = HeldOut.against(read(validation, feedback=test.feedback), test).repeats.mean()
        if share == 1 or (share > MOST_REPEATS and not self.count_repeats):
            raise PenchantError(
                f"The validation set has {share:.0%} of the test rows, so the figures would flatter the "
                "model. Validate on other rows, or on a share such as 0.1."
            )

    def evaluation(self, model: Model, examination: Examination) -> Evaluation:
        """What `evaluate` would give. Attributes and weights change who is known, and the mean."""
        if self.has_attributes or model.parts.descriptions or len(model.data.by_user.weights):
            held_out = HeldOut.against(model.data, examination.held_out.test, model.parts)
            examination = replace(examination, held_out=held_out)
            examination.check()
        return examination.of(model.parts)


def _keywords(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
