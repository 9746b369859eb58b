"""The bytes of a file, of standard input or of a stream, unpacked if they are packed."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from penchant.data.sources.locating import choose
from penchant.errors import PenchantError

MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 64 << 20

_ZIP = b"PK\x03\x04"
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


@dataclass(frozen=True)
class File:
    name: str
    open: Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Opened:
    """Data that is ready to read, with the table of titles that came with it."""

    name: str
    stream: IO[bytes]
    start: bytes
    titles: File | None = None
    is_workbook: bool = False


def file_at(path: Path) -> File:
    if str(path) != "-":
        return File(str(path), lambda: path.open("rb"))
    if sys.stdin is None:
        raise PenchantError('"-" means standard input, which is closed.')
    return File("standard input", lambda: io.BufferedReader(_Limited(sys.stdin.buffer, sys.maxsize, "")))


def file_from(stream: Any) -> File:
    content = stream.read()
    raw = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return File(str(getattr(stream, "name", "The stream")), lambda: io.BufferedReader(raw))


@contextmanager
def unpacked(file: File) -> Iterator[Opened]:
    """Open and unpack a file. Damage found while it is being read is reported plainly too."""
    try:
        with ExitStack() as stack:
            yield _unpacked(file, stack)
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise PenchantError(f"{file.name} is damaged or cut short ({error}). Fetch it again.") from None
    except OSError as error:
        raise PenchantError(f"Cannot read {file.name}: {error.strerror or error}.") from None


def _unpacked(file: File, stack: ExitStack, depth: int = 0, titles: File | None = None) -> Opened:
    stream: Any = stack.enter_context(file.open())
    start = stream.peek(8)[:8]
    unpack = next((unpack for magic, unpack in _UNPACKERS.items() if re.match(magic, start)), None)
    if not unpack and not start.startswith(_ZIP):
        return Opened(file.name, stream, start, titles)
    if depth == 2:
        raise PenchantError(f"{file.name} is an archive inside archives. Unpack it first.")
    stream = seekable(stream)
    limit = max(MAX_EXPANSION * stream.seek(0, io.SEEK_END), FREE_EXPANSION_BYTES)
    stream.seek(0)

    def limited(name: str, open: Callable[[], IO[bytes]]) -> File:
        return File(name, lambda: io.BufferedReader(_Limited(stack.enter_context(open()), limit, file.name)))

    if unpack:
        return _unpacked(limited(file.name, partial(unpack, stream)), stack, depth + 1, titles)
    archive = stack.enter_context(zipfile.ZipFile(stream))
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise _too_large(file.name)
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()):
        stream.seek(0)
        return Opened(file.name, stream, start, titles, is_workbook=True)

    def member(path: str) -> File:
        return limited(f"{file.name}/{path}", partial(_member, archive, path, file.name))

    data, beside = choose(file.name, (path for path in archive.namelist() if not path.endswith("/")))
    return _unpacked(member(data), stack, depth + 1, member(beside) if beside else None)


def seekable(stream: IO[bytes]) -> IO[bytes]:
    return stream if stream.seekable() else io.BytesIO(stream.read())


def _member(archive: zipfile.ZipFile, path: str, name: str) -> IO[bytes]:
    try:
        return archive.open(path)
    except RuntimeError as error:
        raise PenchantError(f"{name} is locked or packed in an unusual way. Unpack it first.") from error


def _too_large(name: str) -> PenchantError:
    return PenchantError(
        f"{name} expands to more than {MAX_EXPANSION} times its size, which is the limit. "
        "If you trust it, unpack it first."
    )


class _Limited(io.RawIOBase):
    """A stream that refuses to give more than `limit` bytes, and leaves its source open."""

    def __init__(self, source: IO[bytes], limit: int, name: str) -> None:
        self._source, self._left, self._name = source, limit, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer))
        self._left -= len(data)
        if self._left < 0:
            raise _too_large(self._name)
        buffer[: len(data)] = data
        return len(data)
