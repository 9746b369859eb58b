"""What all the solvers in a comparison, or all the trials of a search, have in common."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from penchant.data.interactions import Interactions
from penchant.data.readers.attributes import read_attributes
from penchant.data.splitting import Split
from penchant.errors import PenchantError
from penchant.evaluation.examination import Examination
from penchant.evaluation.held_out import HeldOut
from penchant.evaluation.results import Evaluation
from penchant.kernels.pool import thread_count
from penchant.model.model import Model
from penchant.solvers.solver import Solver
from penchant.training.fit import fit
from penchant.tuning.settings import suggestion

_SPLITTING = "test", "by_time", "since", "last", "folds"
_FEATURES = {"user_features": "user", "item_features": "item"}


@dataclass(frozen=True)
class Conditions:
    split: Split
    relevant: float | None
    count_repeats: bool
    training: Mapping[str, Any]
    """Options for `fit`."""

    @classmethod
    def of(cls, relevant: float | None = None, count_repeats: bool = False, **options: Any) -> Conditions:
        """From the options of a split, of `evaluate` and of `fit`. Attributes are read here, once."""
        split = Split(**{name: options.pop(name) for name in _SPLITTING if name in options})
        of_fit = [name for name in inspect.signature(fit).parameters if name not in ("data", "solver")]
        for name in options:
            if name not in of_fit:
                known = [*_SPLITTING, "relevant", "count_repeats", *of_fit]
                raise PenchantError(f"There is no option {name!r}. {suggestion(name, known)}")
        for name, role in _FEATURES.items():
            if options.get(name) is not None:
                options[name] = read_attributes(options[name], role)
        return cls(split, relevant, count_repeats, {"seed": 0, "threads": None, **options})

    @property
    def seed(self) -> int:
        seed: int = self.training["seed"]
        return seed

    def fit(self, data: Interactions, solver: Solver, **overrides: Any) -> Model:
        return fit(data, solver, **{**self.training, **overrides})

    def examination(
        self, train: Interactions, test: Interactions, ks: Sequence[int], lists_needed: bool
    ) -> Examination:
        """Checked now, unless attributes may yet make the test set's strangers known."""
        threads = thread_count(self.training["threads"])
        examination = Examination(
            HeldOut.against(train, test), ks, self.relevant, self.count_repeats, threads
        )
        if all(self.training.get(name) is None for name in _FEATURES):
            examination.check(lists_needed)
        return examination

    def evaluation(self, model: Model, examination: Examination) -> Evaluation:
        """What `evaluate` would give. Attributes and weights change who is known, and the mean."""
        if model.parts.descriptions or len(model.data.by_user.weights):
            held_out = HeldOut.against(model.data, examination.held_out.test, model.parts)
            examination = replace(examination, held_out=held_out)
            examination.check()
        return examination.of(model.parts)
