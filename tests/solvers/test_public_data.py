"""Quality on real ratings."""

from dataclasses import replace

import numpy as np
import pytest

import penchant as pc
from penchant.model.fold_in import fold_in


@pytest.mark.parametrize(("name", "most"), [("ml-100k", 0.885), ("ml-latest-small", 0.84)])
def test_the_default_is_accurate_and_its_intervals_are_honest(public_data, name, most):
    train, test = pc.read(public_data / name).split()
    model, rows = pc.fit(train), test.to_polars()
    assert pc.evaluate(model, test)["rmse"] < most
    table, truth = model.predict(rows["user"], rows["item"], details=True), rows["value"].to_numpy()
    assert 0.87 <= np.mean((table["low"] <= truth) & (truth <= table["high"])) <= 0.93


def test_the_default_on_the_standard_split(public_data):
    model = pc.fit(public_data / "ml-100k" / "u1.base")
    assert pc.evaluate(model, public_data / "ml-100k" / "u1.test")["rmse"] < 0.884


def test_the_day_and_attributes_improve_the_standard_split(public_data):
    folder = public_data / "ml-100k"
    attributes = {"user_features": folder / "u.user", "item_features": folder / "u.item"}
    model = pc.fit(folder / "u1.base", pc.Bayes(time_windows="1d"), **attributes)
    assert pc.evaluate(model, folder / "u1.test")["rmse"] < 0.878


def test_play_counts_give_lists_far_better_than_best_sellers(public_data):
    train, test = pc.read(public_data / "lastfm-2k" / "user_artists.dat").split()
    figures = pc.evaluate(pc.fit(train), test)
    assert figures["ndcg@10"] > 3 * figures["baselines"]["best-sellers"]["ndcg@10"]


@pytest.mark.parametrize(
    "solver",
    [pc.Bayes(), pc.SGD(), pc.ALS(), pc.ImplicitALS(regularization=0.01), pc.BPR()],
    ids=lambda s: s.name,
)
def test_users_folded_in_do_as_well_as_users_trained_in(public_data, solver):
    train, test = pc.read(public_data / "ml-1m").split()

    def of_newcomers(data):
        return np.repeat(data.users.labels % 10 == 0, data.by_user.counts())

    inside, outside = pc.fit(train, solver), pc.fit(train.where(~of_newcomers(train)), solver)
    folded = replace(inside, parts=fold_in(outside.parts, train.by_user, np.arange(len(train.users))).parts)
    theirs = test.where(of_newcomers(test))
    trained_in, folded_in = pc.evaluate(inside, theirs), pc.evaluate(folded, theirs)
    assert folded_in.get("rmse", 0) < trained_in.get("rmse", 0) + 0.01
    assert folded_in["ndcg@10"] > 0.95 * trained_in["ndcg@10"]
