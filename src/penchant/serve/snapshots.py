"""Watching the model file, and taking a private copy of it whenever it changes.

A model is mapped from its file, so whoever wrote over that file would change it under a request, or crash
the process. No one writes to a snapshot.
"""

import hashlib
import logging
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from penchant.errors import PenchantError
from penchant.model.container import is_model

PREFIX = "penchant-serve-"
LOOK_EVERY = 0.1
_RETRY_AFTER = 5.0

_log = logging.getLogger(__package__)


class Keeper(Protocol):
    """Whoever holds the model that is being served."""

    def adopt(self, snapshot: Path) -> None:
        """Serve this file from now on, or raise. Its name is its version, and it is about to be deleted."""

    def report(self, problem: str | None) -> None:
        """Take note of why the model file is not the one being served."""


class Watcher:
    """Gives a keeper the model file as it is now, and then each replacement that `look` finds."""

    def __init__(self, path: Path, keeper: Keeper, scratch: Path | None = None) -> None:
        self._path, self._keeper, self._scratch = path.expanduser(), keeper, scratch
        self._seen = self._tried = self._stamp()
        self._retry_at: float | None = None
        self._problem: str | None = None
        self.version = ""
        self._hand_over()

    def look(self) -> None:
        """A file that has changed since the last look may still be being written, and is left for now."""
        before, self._seen = self._seen, self._stamp()
        is_due = self._retry_at is not None and time.monotonic() >= self._retry_at
        if self._seen != before or (self._seen == self._tried and not is_due):
            return
        self._tried, self._retry_at, problem = self._seen, None, None
        try:
            if self._hand_over():
                _log.info("Switching to version %s of %s.", self.version, self._path.name)
        except PenchantError as error:
            problem = str(error)
        except Exception as error:  # a full disk or a lack of memory may pass with no change to the file
            problem = f"Cannot load {self._path.name}: {getattr(error, 'strerror', None) or repr(error)}."
            self._retry_at = time.monotonic() + _RETRY_AFTER
        if problem and problem != self._problem:
            _log.warning("%s Still serving version %s.", problem, self.version)
        self._problem = problem
        self._keeper.report(problem)

    def _hand_over(self) -> bool:
        """Whether the file held something new. A copy torn by a writer fails the model's own checksum."""
        name = self._path.name
        if (self._path.exists() and not self._path.is_file()) or not is_model(self._path):
            raise PenchantError(f"{name} is not a Penchant model. Make one with `penchant train`.")
        with TemporaryDirectory(prefix=PREFIX, dir=self._scratch, ignore_cleanup_errors=True) as folder:
            draft = shutil.copyfile(self._path, Path(folder, "draft"))
            with draft.open("rb") as copy:
                version = hashlib.file_digest(copy, "sha256").hexdigest()[:12]
            if version == self.version:
                return False
            snapshot = draft.replace(draft.with_name(version))
            try:
                self._keeper.adopt(snapshot)
            except PenchantError as error:
                raise PenchantError(str(error).replace(str(snapshot), name)) from None
        self.version = version
        return True

    def _stamp(self) -> tuple[int, ...]:
        """The time of the last change of status moves even when a copy keeps the size and the date."""
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def repeating(look: Callable[[], None]) -> Iterator[None]:
    """Keep looking, in a thread. Leaving waits for a look in progress, so that its copy is cleared away."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(LOOK_EVERY):
            look()

    thread = threading.Thread(target=repeat, name="penchant-watcher")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
