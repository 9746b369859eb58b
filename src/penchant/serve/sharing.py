"""One snapshot for several workers. The parent keeps it in a private folder, and each worker maps it."""

import json
import logging
import multiprocessing
import shutil
import signal
from contextlib import suppress
from pathlib import Path

from penchant.model.model import load
from penchant.serve.live import Live

_NOTICE = "notice.json"

_log = logging.getLogger(__package__)


class Publisher:
    """The parent's side. The folder holds the last good snapshot, and a notice that names it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._version = folder, ""

    def adopt(self, snapshot: Path) -> None:
        if self._version:
            load(snapshot)
        else:  # warming the first here compiles the kernels once, not in every worker
            Live().adopt(snapshot)
        snapshot.replace(self._folder / snapshot.name)
        former = self._version
        self._post(snapshot.name, None)
        self._version = snapshot.name
        if former:  # its memory is freed when the last worker lets go
            (self._folder / former).unlink(missing_ok=True)

    def report(self, problem: str | None) -> None:
        with suppress(OSError):  # a full disk must not end the watching, and the problem is in the log
            self._post(self._version, problem)

    def _post(self, version: str, problem: str | None) -> None:
        draft = self._folder / "draft.json"
        draft.write_text(json.dumps([version, problem]))
        draft.replace(self._folder / _NOTICE)


class Follower:
    """A worker's side."""

    def __init__(self, folder: Path, live: Live) -> None:
        self._folder, self._live, self._version = folder, live, ""
        while not self._version:
            self._follow()

    def look(self) -> None:
        parent = multiprocessing.parent_process()
        if parent and not parent.is_alive():  # it was killed, and could not clear up or stop its workers
            shutil.rmtree(self._folder, ignore_errors=True)
            signal.raise_signal(signal.SIGTERM)
            return
        try:
            self._follow()
        except Exception as error:
            problem = f"A worker cannot load the new model: {type(error).__name__}."
            if problem != self._live.problem:
                _log.exception(problem)
            self._live.report(problem)

    def _follow(self) -> None:
        version, problem = self._notice()
        if version != self._version:
            try:
                self._live.adopt(self._folder / version)
            except FileNotFoundError:
                if self._notice()[0] == version:
                    raise
                return  # a newer one has already taken its place
            self._version = version
        self._live.report(problem)

    def _notice(self) -> tuple[str, str | None]:
        version, problem = json.loads((self._folder / _NOTICE).read_text())
        return version, problem
