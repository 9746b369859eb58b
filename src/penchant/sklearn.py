"""Penchant as a scikit-learn regressor over rows of a user and an item."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np

from penchant.data.ids import as_array
from penchant.data.readers.reading import read
from penchant.errors import PenchantError
from penchant.extras import needing
from penchant.kernels.arrays import Array, Doubles
from penchant.solvers.solver import Solver
from penchant.training.choosing import check_names, solver_for
from penchant.training.fit import fit

with needing("scikit-learn"):
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

_SETTINGS = "factors", "epochs", "learning_rate", "regularization", "biases"


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """`X` has two columns, the user's id and the item's, and `y` is the rating.

    `solver` is a solver or its name, and any of the settings after it that is given replaces the solver's
    own. Unknown ids get the fallback. Once fitted, `model_` is the `Model`, which also makes lists.
    """

    def __init__(
        self,
        solver: Solver | str | None = None,
        *,
        factors: int | None = None,
        epochs: int | None = None,
        learning_rate: float | None = None,
        regularization: float | None = None,
        biases: bool | None = None,
        user_features: Any = None,
        item_features: Any = None,
        random_state: int = 0,
        threads: int | None = None,
    ) -> None:
        self.solver = solver
        self.factors = factors
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.regularization = regularization
        self.biases = biases
        self.user_features = user_features
        self.item_features = item_features
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # noqa: N803
        solver, (users, items) = self._solver(), _ids(X)
        validate_data(self, X, y, skip_check_array=True)
        check_consistent_length(users, y, sample_weight)
        columns = {"user": users, "item": items, "rating": column_or_1d(y, dtype=np.float64, warn=True)}
        if sample_weight is not None:
            columns["trust"] = column_or_1d(sample_weight, dtype=np.float64)
        rows = np.rec.fromarrays(list(columns.values()), [(name, columns[name].dtype) for name in columns])
        self.model_ = fit(
            read(rows, feedback="ratings", weight_column="trust" if "trust" in columns else None),
            solver,
            seed=self.random_state,
            threads=self.threads,
            user_features=self.user_features,
            item_features=self.item_features,
            progress=False,
        )
        return self

    def predict(self, X: Any) -> Doubles:  # noqa: N803
        check_is_fitted(self)
        users, items = _ids(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        predictions: Doubles = self.model_.predict(users, items)
        return predictions

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _solver(self) -> Solver:
        solver = solver_for("ratings", self.solver)
        if not solver.learns_ratings:
            raise PenchantError(f"The {solver.name} solver predicts no ratings. Use bayes, sgd or als.")
        settings = {name: getattr(self, name) for name in _SETTINGS if getattr(self, name) is not None}
        check_names(type(solver), settings)
        return replace(solver, **settings)


def _ids(rows: Any) -> tuple[Array, Array]:
    """A column at a time, since one array of both would turn large integers beside floats into floats."""
    table = rows if hasattr(rows, "shape") else np.array(rows, object)
    if len(table.shape) != 2 or table.shape[1] != 2 or hasattr(table, "tocoo"):
        raise PenchantError(
            f"X must be a table with two columns, the user's id and the item's, not {type(rows).__name__} "
            f"of the shape {table.shape}. Pass the ids as they are, not one-hot encoded."
        )
    cells = getattr(table, "iloc", table)
    return as_array(cells[:, 0]), as_array(cells[:, 1])
