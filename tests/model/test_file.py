import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import arrays_of, trained
from safetensors.numpy import load_file, save_file

import penchant as pc
from penchant.model import container, file

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "good.penchant"
    pc.fit([("ann", "Up", 4), ("ann", "Heat", 1), ("bob", "Up", 5), ("bob", "Café", 2)]).save(path)
    return path


def answers(model):
    user, item = model.users[0], model.items[0]
    tables = model.recommend(), model.recommend(history=[item]), model.similar_items(item), model.history
    return [
        list(table)
        for table in (*tables, model.predict(user, model.items, times=1_700_000_000, details=True))
    ]


def test_a_loaded_model_is_the_saved_one(model, tmp_path):
    model.save(tmp_path / "a")
    loaded = pc.load(tmp_path / "a")
    assert (answers(loaded), arrays_of(loaded), loaded.settings) == (
        answers(model),
        arrays_of(model),
        model.settings,
    )
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_model_can_be_sent_to_another_process(model):
    assert answers(pickle.loads(pickle.dumps(model))) == answers(model)


@pytest.mark.parametrize("ids", [[2**53, 2**53 + 1, -4], ["0042", "42", "NA"], ["=1+1", 'a\n"b"', "电影\0"]])
def test_ids_come_back_exactly(ids, tmp_path):
    pc.fit([(user, item, 3.5) for user, item in zip(ids, ids[::-1], strict=True)], pc.SGD()).save(
        tmp_path / "model"
    )
    model = pc.load(tmp_path / "model")
    assert list(model.users) == list(model.items) == sorted(ids)


def test_arrays_are_mapped_and_any_safetensors_reader_opens_them(saved):
    factors = pc.load(saved).item_factors.values
    np.testing.assert_array_equal(load_file(saved)["ratings.item_factors"], factors)
    while isinstance(factors, np.ndarray):
        factors = factors.base
    assert type(factors.obj).__name__ == "mmap"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.penchant")), ids=lambda path: path.stem)
def test_files_of_every_format_still_give_their_answers(path):
    expected = json.loads(path.with_suffix(".json").read_text())
    model = pc.load(path)
    for table, rows in zip(answers(model), expected["answers"], strict=True):
        assert table == [pytest.approx(row, abs=1e-4) for row in rows]
    assert model.settings == expected["settings"]


def test_the_current_format_has_a_fixture():
    assert list(FIXTURES.glob(f"format-{file.FORMAT}-*.penchant"))


def test_a_file_cut_short_or_run_on_is_refused(saved):
    whole, path = saved.read_bytes(), saved.with_name("cut")
    for content in (*(whole[:length] for length in range(0, len(whole), 37)), whole[:-1], whole + b"\0"):
        path.write_bytes(content)
        with pytest.raises(pc.PenchantError, match=r"damaged|not a Penchant model"):
            pc.load(path)


def test_no_altered_byte_goes_unnoticed(saved):
    whole, path, rng = saved.read_bytes(), saved.with_name("altered"), np.random.default_rng(0)
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :])
        with pytest.raises(pc.PenchantError):
            pc.load(path)


@given(st.data())
def test_a_well_sealed_but_senseless_file_never_reaches_a_kernel(saved, data):
    description, arrays = container.unpack(saved, file.FORMAT)
    name = data.draw(st.sampled_from(sorted(arrays)))
    array = arrays[name]
    spoilt = [
        array[1:],
        array[None],
        array.astype(np.int32),
        np.full_like(array, 99),
        np.tile(array, 2),
        array[:0],
    ]
    container.pack(
        saved.with_name("odd"), 1, description, {**arrays, name: data.draw(st.sampled_from(spoilt))}
    )
    try:
        model = pc.load(saved.with_name("odd"))
    except pc.PenchantError:
        return
    assert model.complete().shape == (2, 3)
    assert set(model.recommend().items) <= {"Up", "Heat", "Café"}


def test_foreign_and_newer_files_are_told_apart(saved, tmp_path):
    save_file({"weights": np.zeros(3)}, tmp_path / "other")
    (tmp_path / "text").write_text("user,item,rating\n" * 9)
    (tmp_path / "pickle").write_bytes(pickle.dumps({"a": 1}))
    for name in ("other", "text", "pickle"):
        with pytest.raises(pc.PenchantError, match="not a Penchant model"):
            pc.load(tmp_path / name)
    container.pack(tmp_path / "newer", file.FORMAT + 1, {}, {})
    with pytest.raises(pc.PenchantError, match="Upgrade Penchant"):
        pc.load(tmp_path / "newer")


@pytest.mark.parametrize("mishap", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_file_and_nothing_else(mishap, tmp_path, monkeypatch):
    def fail(_):
        raise mishap

    (tmp_path / "model").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(mishap)):
        trained("sgd").save(tmp_path / "model")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("model", b"earlier")]


def test_saving_over_a_model_in_use_keeps_its_answers_its_link_and_its_permissions(tmp_path):
    trained("sgd").save(tmp_path / "model")
    (tmp_path / "model").chmod(0o640)
    (tmp_path / "link").symlink_to("model")
    in_use = pc.load(tmp_path / "link")
    trained("als").save(tmp_path / "link")
    assert answers(in_use) == answers(trained("sgd"))
    assert pc.load(tmp_path / "model").settings["solver"] == "als"
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o640
