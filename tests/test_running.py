"""Penchant as a process: signals, pipes, forks and unwritable folders."""

import os
import signal
import subprocess
import sys

import pytest
from planted import checkerboard, trained

import penchant as pc

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and fork")
PENCHANT = sys.executable, "-m", "penchant"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checkerboard().write_csv("ratings.csv")
    trained("bayes").save("model")


def python(program, **variables):
    return subprocess.run(
        [sys.executable, "-c", program],
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | variables,
    )


def test_another_process_gives_the_same_bits(tmp_path):
    done = python(
        "import penchant as pc; pc.fit('ratings.csv', threads=7).save('again')", OPENBLAS_NUM_THREADS="1"
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def test_a_forked_child_answers_from_many_threads():
    program = """
import os, signal, penchant as pc
from concurrent.futures import ThreadPoolExecutor
model = pc.load("model")
pc.fit("ratings.csv", pc.ALS(), threads=2)
def ask(_):
    users = list(range(100)) * 9
    return model.recommend(users, threads=2).items, model.recommend(history=[1]).items, model.predict(1, 2)
expected = ask(0)
if os.fork() == 0:
    signal.alarm(60)
    model = pc.load("model")
    os._exit(any(answer != expected for answer in ThreadPoolExecutor(8).map(ask, range(32))))
raise SystemExit(os.wait()[1] != 0)
"""
    done = python(program)
    assert done.returncode == 0, done.stderr


def test_ctrl_c_stops_training_quietly_and_keeps_the_earlier_model(tmp_path):
    earlier = (tmp_path / "model").read_bytes()
    arguments = [*PENCHANT, "train", "ratings.csv", "-o", "model", "--epochs", "1000000"]
    with subprocess.Popen(
        arguments,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as training:
        assert any("density" in line for line in training.stderr)
        with pytest.raises(subprocess.TimeoutExpired):
            training.wait(1)
        training.send_signal(signal.SIGINT)
        assert training.wait(60) == 130
        assert "Traceback" not in training.stderr.read()
    assert (tmp_path / "model").read_bytes() == earlier


@pytest.mark.parametrize(
    "mishap",
    [
        "os.fsync = lambda _: os.kill(os.getpid(), 9)",
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))",
    ],
    ids=["killed", "out of space"],
)
def test_a_mishap_while_saving_keeps_the_earlier_model(mishap):
    program = "from penchant.cli.main import run; run('train ratings.csv --solver sgd -o model'.split())"
    done = python(f"import os, resource; {mishap}; {program}")
    assert done.returncode != 0 and "Trained on" in done.stderr and "Traceback" not in done.stderr
    assert pc.load("model").settings["solver"] == "bayes"


def test_a_closed_pipe_ends_quietly():
    arguments = [*PENCHANT, "recommend", "model", "--all", "-n", "60", "--include-seen"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as listing:
        assert listing.stdout.readline().startswith(b"user,rank,item,score")
        listing.stdout.close()
        assert [line for line in listing.stderr if not line.startswith(b"Compiling")] == []


def test_it_works_where_compiled_code_cannot_be_kept_and_says_why_it_waits():
    program = "import penchant as pc; print(pc.load('model').predict(1, 2))"
    done = python(
        program, NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator", NUMBA_CACHE_DIR="/dev/null/cache"
    )
    assert float(done.stdout) == trained("bayes").predict(1, 2)
    assert "Compiling" in done.stderr


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("--help", ["numba", "polars"]),
        ("info model", ["numba", "polars"]),
        ("export model", ["numba"]),
        ("similar model 1", ["penchant.solvers", "penchant.cli.training"]),
    ],
)
def test_a_command_loads_only_what_it_needs(line, unneeded):
    check = (
        f"import atexit, os, sys; atexit.register(lambda: os._exit(any(map(sys.modules.get, {unneeded}))))"
    )
    done = python(f"{check}; from penchant.cli.main import run; run({line.split()})")
    assert done.returncode == 0 and "Error" not in done.stderr


def test_reading_after_a_fork_is_refused_where_it_would_hang(monkeypatch):
    pc.read([(1, 2, 3)])
    monkeypatch.setattr(os, "getpid", lambda: -1)
    with pytest.raises(pc.PenchantError, match="forked"):
        pc.read([(1, 2, 3)])
