import os
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib.externals.loky import get_reusable_executor
from planted import checkerboard
from sklearn.base import clone, is_regressor
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline

import penchant as pc
from penchant.sklearn import Regressor

ROWS = checkerboard().to_pandas()
X, Y = ROWS[["user", "item"]], ROWS["rating"]
FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.mark.parametrize(
    "pairs",
    [
        X,
        X.to_numpy(),
        X.to_numpy(float),
        X.to_numpy().tolist(),
        checkerboard().drop("rating"),
        X.astype("category"),
    ],
)
def test_it_predicts_as_the_library_does_from_any_table_of_two_columns(pairs):
    expected = pc.fit(ROWS, pc.SGD(factors=4), seed=3).predict(X["user"], X["item"])
    assert (Regressor("sgd", factors=4, random_state=3).fit(pairs, Y).predict(pairs) == expected).all()


def test_ids_keep_their_spelling_and_strangers_get_the_fallback():
    pairs = pd.DataFrame({"who": [2**53, 2**53 + 1, 2**53], "what": ["007", "7", "7"]})
    regressor = Regressor("als").fit(pairs, [1, 1, 1])  # ratings, whatever they look like
    assert (len(regressor.model_.users), len(regressor.model_.items)) == (2, 2)
    assert regressor.predict(pairs.assign(who=[5, 2**53, 2**53])) == pytest.approx([1, 1, 1])


def test_cross_val_score_gives_the_same_in_several_processes():
    alone = cross_val_score(Regressor("als"), X, Y, cv=FOLDS)
    assert (cross_val_score(Regressor("als"), X, Y, cv=FOLDS, n_jobs=2) == alone).all()
    get_reusable_executor().shutdown()
    assert alone.min() > 0.5


def test_a_forked_process_is_refused_and_does_not_hang(monkeypatch):
    regressor = Regressor("sgd").fit(X, Y)
    monkeypatch.setattr(os, "getpid", os.getppid)
    assert len(regressor.predict(X)) == len(X)
    with pytest.raises(pc.PenchantError, match="forked after reading"):
        regressor.fit(X, Y)


def test_a_grid_search_sets_solvers_and_settings_in_a_pipeline():
    ids = make_column_transformer(("passthrough", ["user", "item"]))
    grid = {"regressor__solver": ["sgd", pc.ALS(epochs=5)], "regressor__regularization": [0.02, 50]}
    search = GridSearchCV(make_pipeline(ids, Regressor()), grid, cv=FOLDS).fit(ROWS.assign(note="x"), Y)
    assert search.best_params_["regressor__regularization"] == 0.02
    assert search.best_estimator_[-1].model_.settings["regularization"] == 0.02
    assert search.score(ROWS.assign(note="x"), Y) > 0.8


def test_rows_of_no_weight_are_not_learned():
    weights = np.arange(len(Y)) % 2
    honest, spoiled = (Regressor("als").fit(X, y, weights) for y in (Y, np.where(weights, Y, 6 - Y)))
    assert honest.predict(X) == pytest.approx(spoiled.predict(X))


def test_it_clones_and_pickles():
    regressor = Regressor(pc.SGD(epochs=3), factors=2).fit(X, Y)
    assert (pickle.loads(pickle.dumps(regressor, 5)).predict(X) == regressor.predict(X)).all()
    assert is_regressor(regressor) and clone(regressor).get_params() == regressor.get_params()
    with pytest.raises(NotFittedError):
        clone(regressor).predict(X)


def test_swapped_columns_are_refused():
    with pytest.raises(ValueError, match="feature names"):
        Regressor("sgd").fit(X, Y).predict(X[["item", "user"]])


@pytest.mark.parametrize(
    ("regressor", "pairs", "complaint"),
    [
        (Regressor(), ROWS, "two columns"),
        (Regressor(), X["user"], "two columns"),
        (Regressor(), X[:5], "inconsistent numbers"),
        (Regressor("bpr"), X, "predicts no ratings"),
        (Regressor(learning_rate=0.1), X, "bayes solver has no setting 'learning_rate'"),
    ],
)
def test_mistakes_are_named(regressor, pairs, complaint):
    with pytest.raises(ValueError, match=complaint):
        regressor.fit(pairs, Y)
