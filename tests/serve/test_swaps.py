import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import pytest
from planted import trained

import penchant as pc
from penchant.serve.live import Live
from penchant.serve.snapshots import Watcher

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The bytes of two models, under the list that each gives user 1."""
    path, files = tmp_path_factory.mktemp("models") / "model", {}
    for name in ("als", "bayes"):
        trained(name).save(path)
        files[tuple(trained(name).recommend(1).items)] = path.read_bytes()
    return files


def listed(server):
    return tuple(entry["item"] for entry in server.get("/recommend", user=1)["items"])


@contextmanager
def traffic(server):
    """Yields the set of all the lists that were answered meanwhile."""
    answers, done = set(), Event()

    def ask():
        while not done.wait(0.005):
            answers.add(listed(server))

    with ThreadPoolExecutor(2) as threads:
        askers = [threads.submit(ask) for _ in range(2)]
        try:
            yield answers
        finally:
            done.set()
    for asker in askers:
        asker.result()


def mapped(process):
    """The snapshots in a process's memory, by inode."""
    return set(re.findall(r" (\d+) +/.*penchant-serve-", Path(f"/proc/{process}/maps").read_text()))


def workers(server):
    children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text().split()
    return [child for child in children if mapped(child)]


@on_linux
def test_copies_in_place_drop_no_request_and_leak_nothing(spare_server, files):
    server = spare_server
    server.switch_to(trained("bayes"))
    server.model = None  # the file is about to be spoilt
    with traffic(server) as answers:
        for expected, content in [*files.items()] * 2:
            server.path.write_bytes(content)
            server.until_current()
            assert listed(server) == expected
    assert answers == set(files)
    server.until(lambda: len(mapped(server.process.pid)) == 1)

    with traffic(server) as answers:
        server.path.write_bytes(content[:-100])
        assert "demo.penchant is damaged" in server.until(lambda: server.get("/health")["problem"])
    assert answers == {expected} and "Still serving" in server.log
    assert server.path.read_bytes() == content[:-100]


@on_linux
def test_workers_share_one_snapshot_and_clear_it_away_even_if_their_parent_is_killed(running, files):
    (first, content), (second, _) = files.items()
    with running(trained("bayes"), "--workers", "2") as server:
        server.until(lambda: len(workers(server)) == 2)
        pair = workers(server)
        former = mapped(pair[0])
        assert mapped(pair[1]) == former and len(former) == 1
        with traffic(server) as answers:
            server.path.write_bytes(content)
            server.until(lambda: not (mapped(pair[0]) | mapped(pair[1])) & former)
        assert answers <= {first, second} and listed(server) == first
        assert mapped(pair[0]) == mapped(pair[1]) and not mapped(server.process.pid)
        assert (
            len([path for path in server.scratch.rglob("*") if path.suffix != ".json" and path.is_file()])
            == 1
        )

        server.path.unlink()
        assert "No such file" in server.until(lambda: server.get("/health")["problem"])
        assert listed(server) == first
        server.process.kill()
        server.until(lambda: not any(server.scratch.iterdir()))


def altered(content):
    return content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda path, content: path.write_bytes(content[: len(content) // 2]), "model is damaged"),
        (lambda path, content: path.write_bytes(altered(content)), "model is damaged"),
        (lambda path, content: path.write_bytes(b""), "not a Penchant model"),
        (lambda path, content: path.unlink(), "No such file"),
        (lambda path, content: (path.unlink(), os.mkfifo(path)), "not a Penchant model"),
    ],
    ids=["half written", "one bit", "empty", "deleted", "a pipe"],
)
def test_a_bad_replacement_is_refused_until_a_good_one_comes(files, tmp_path, spoil, problem):
    def after_two_looks():
        watcher.look(), watcher.look()
        return tuple(live.served.model.recommend(1).items)

    (old, old_content), (new, new_content) = files.items()
    path, live = tmp_path / "model", Live()
    path.write_bytes(old_content)
    watcher = Watcher(path, live, scratch=tmp_path)
    spoil(path, new_content)
    assert after_two_looks() == old and problem in live.problem
    path.unlink(missing_ok=True)
    path.write_bytes(new_content)
    assert after_two_looks() == new and live.problem is None
    assert list(tmp_path.iterdir()) == [path]


def test_the_same_bytes_again_are_no_new_model_and_a_bad_first_file_is_an_error(files, tmp_path):
    path, live, content = tmp_path / "model", Live(), next(iter(files.values()))
    path.write_bytes(content)
    watcher, served = Watcher(path, live), live.served
    path.write_bytes(content)
    watcher.look(), watcher.look()
    assert live.served is served
    path.write_bytes(altered(content))
    with pytest.raises(pc.PenchantError, match=r"^model is damaged"):
        Watcher(path, Live())


def test_every_solvers_model_can_be_served(model, tmp_path):
    model.save(tmp_path / "model")
    Watcher(tmp_path / "model", live := Live())
    assert live.served.model.recommend(1).items == model.recommend(1).items


def test_the_demo_opens_its_page_on_the_sample(spare_server):
    spare_server.until(lambda: f"opened {spare_server.url}/" in spare_server.log)
    assert spare_server.first_match == "Return to Vesta (Sci-Fi)"
