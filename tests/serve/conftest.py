import hashlib
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import httpx
import numpy as np
import polars as pl
import pytest
from planted import checkerboard

import penchant as pc

FUZZING = """
seed = 0
generation.max-examples = 8
# Whether a well-formed request makes sense depends on the model, so some are rightly refused.
checks.positive_data_acceptance.enabled = false
checks.negative_data_rejection.expected-statuses = ["4xx"]
"""


class Server:
    """A real `penchant` process on a free loopback port, with a temporary folder and a log of its own."""

    def __init__(self, folder, arguments, variables):
        self.path, self.scratch, self._log = folder / "live.penchant", folder / "scratch", folder / "log"
        self.scratch.mkdir()
        self.model = None
        inherited = {name: value for name, value in os.environ.items() if name != "PENCHANT_TOKEN"}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "penchant", *arguments, "--port", "0"],
                cwd=folder,
                env={**inherited, "TMPDIR": str(self.scratch), **variables},
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self._log.read_text()

    def connect(self):
        self.until(lambda: "http://" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"http://[\d.:]+", self.log)[0]
        return httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=60)

    def get(self, path, status=200, **query):
        return self._checked(self.client.get(path, params=query), status)

    def post(self, path, status=200, **body):
        return self._checked(self.client.post(path, json=body), status)

    def switch_to(self, model):
        if model is not self.model:
            model.save(self.path)
            self.until_current()
        self.model = model

    def until_current(self):
        version = hashlib.sha256(self.path.read_bytes()).hexdigest()[:12]
        self.until(lambda: self.get("/health") == {"status": "ok", "version": version, "problem": None})

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not (outcome := condition()):
            assert time.monotonic() < deadline, self.log
            time.sleep(0.02)
        return outcome

    def _checked(self, response, status):
        assert response.status_code == status, response.text + self.log
        return response.json()


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    """Each server must end cleanly, unless a test kills it, and leave no file behind."""

    @contextmanager
    def running(model, *options, command=("serve", "live.penchant"), **variables):
        folder = tmp_path_factory.mktemp("server")
        if model:
            model.save(folder / "live.penchant")
        server = Server(folder, [*command, *options], variables)
        try:
            with server.connect() as server.client:
                yield server
        finally:
            server.process.terminate()
            server.process.wait()
        assert "Traceback" not in server.log and not any(server.scratch.iterdir())
        assert server.process.returncode in (0, -signal.SIGKILL)

    return running


@pytest.fixture(scope="session")
def films():
    return pc.fit(pc.sample(), pc.Bayes(epochs=20))


@pytest.fixture(scope="session")
def awkward():
    """Ids that a careless program would change, and titles that a careless page would run."""
    names = ["0042", "42", "NA", "9007199254740993", "a/b?c=d&e#f %2F+", "电影 é", "__proto__", '"item":7']
    titles = ["<img src=x onerror=alert(1)>", "</script><b>bold</b>", 'say "item":12 \\', "W" * 300]
    spelled = [pl.col(role).cast(str).replace(list("01234567"), names) for role in ("user", "item")]
    data = pc.read(checkerboard().with_columns(spelled))
    given = dict(zip(names, titles, strict=False))
    return pc.fit(
        replace(data, titles=np.array([given.get(item, "") for item in data.items], object)),
        pc.Bayes(epochs=20),
    )


@pytest.fixture(scope="session")
def clicks():
    """No ratings and no titles, and integer ids that a double cannot tell apart."""
    return pc.fit(checkerboard().select(pl.col("user", "item") + 2**53))


@pytest.fixture(scope="session")
def spare_server(running):
    """For tests that switch it to the model that they need. It starts as the demo, which spares a start."""
    with running(None, command=("demo", "--serve"), BROWSER="echo opened %s") as server:
        [server.path] = server.scratch.glob("*/demo.penchant")
        server.first_match = server.get("/search", q="vesta ret")["items"][0]["title"]
        yield server


@pytest.fixture
def server(spare_server, films):
    spare_server.switch_to(films)
    return spare_server


@pytest.fixture(scope="session")
def guarded(running, films):
    with running(films, "--allow-host", "Films.test", "--access-log", PENCHANT_TOKEN="open-sesame") as server:
        yield server


@pytest.fixture(scope="session")
def fuzzing(guarded, tmp_path_factory):
    """Schemathesis at work on the guarded server, and the file of its report."""
    folder = tmp_path_factory.mktemp("fuzzing")
    (folder / "schemathesis.toml").write_text(FUZZING)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{guarded.url}/openapi.json"]
    command += ["--header", "Authorization: Bearer open-sesame"]
    with (
        (folder / "report").open("w") as report,
        subprocess.Popen(command, cwd=folder, stdout=report, stderr=report) as process,
    ):
        yield process, folder / "report"
        process.kill()
