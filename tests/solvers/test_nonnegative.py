import numpy as np
import pytest
from planted import checkerboard, likes

import penchant as pc
from penchant.model.fold_in import fold_in


@pytest.mark.parametrize("biases", [True, False])
def test_factors_stay_nonnegative_through_training_a_file_and_fold_in(biases, tmp_path):
    train, test = pc.read(checkerboard()).split()
    kinds = [{"item": n, "kind": "ab"[n % 2]} for n in range(62)]
    pc.fit(train, pc.SGD(nonnegative=True, biases=biases, epochs=100), item_features=kinds).save(
        tmp_path / "model"
    )
    model = pc.load(tmp_path / "model")
    assert pc.evaluate(model, test)["rmse"] < 0.5
    folded = fold_in(model.parts, model.data.by_user, np.arange(len(model.users))).parts
    for factors in (model.user_factors.values, model.item_factors.values, folded.ratings.user_factors):
        assert factors.min() >= 0
    assert likes(1, model.recommend(history={1: 5, 3: 5, 2: 1, 4: 1}).items).all()


def test_negative_ratings_need_biases():
    with pytest.raises(pc.PenchantError, match="cannot reach a negative rating"):
        pc.fit([("a", "x", -3), ("b", "x", 2)], pc.SGD(nonnegative=True, biases=False))
