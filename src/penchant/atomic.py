"""Replacing a file so that it is never seen, or left, half written."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from penchant.errors import PenchantError

FilePath = str | os.PathLike[str]


def check_writable(path: FilePath) -> None:
    """Refuse a hopeless destination before any time is spent on what goes there."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise PenchantError(f"{path} is a folder. Name a file to write.")
    if target.exists() and not target.is_file():
        raise PenchantError(f"{path} is a device or a pipe. Name a file to write.")
    if not target.parent.is_dir():
        raise PenchantError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if not os.access(target.parent, os.W_OK):
        raise PenchantError(f"Cannot write {path}: the folder {target.parent} is read-only.")


def turn_at(path: FilePath) -> AbstractContextManager[object]:
    """A lock for processes that read a file and then replace it, so that none undoes another's work."""
    from filelock import FileLock

    target = Path(path).expanduser().resolve()
    return FileLock(target.with_name(f".{target.name[:40]}.lock"))


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path`, and its permissions, if the block succeeds."""
    check_writable(path)
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        mode = draft.stat().st_mode
        draft.chmod(0o600)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.chmod(mode)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
