"""Bytes as blocks of whole lines of UTF-8."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import IO

import numpy as np

from penchant.errors import PenchantError

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 4 << 20


class Text:
    """A stream's text, which can be gone through once. Accents are composed, and lines end in LF or CR LF."""

    def __init__(self, name: str, stream: IO[bytes], encoding: str | None) -> None:
        self.name, self.encoding, self._stream = name, encoding, stream
        if encoding is not None:
            try:
                "".encode(encoding)
            except (LookupError, ValueError):
                raise PenchantError(f"{encoding!r} is not an encoding. Try utf-8, cp1252 or gbk.") from None

    def blocks(self) -> Iterator[bytes]:
        rest = b""
        for chunk, following in pairwise(chain(self._decoded(), [None])):
            block = rest + (chunk or b"")
            if following is None and block and not block.endswith(b"\n"):
                block += b"\n"
            end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
            block, rest = _tidied(block[:end]), block[end:]
            is_json = (block or rest).startswith((b'[{"', b"[["))  # an array is often written on one line
            if max(len(rest), block.find(b"\n")) > MAX_LINE_BYTES and not is_json:
                raise PenchantError(
                    f"{self.name} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB. "
                    "Give a table with one row on each line."
                )
            if block:
                yield block

    def _decoded(self) -> Iterator[bytes]:
        """Text that is all ASCII leaves the encoding open."""
        decoder = None
        while True:
            chunk = self._stream.read(BLOCK_BYTES)
            chunk += self._stream.readline(BLOCK_BYTES)
            text = chunk
            if self.encoding is None and not chunk.isascii():
                self.encoding = _encoding_of(chunk)
            if self.encoding is not None:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                try:
                    text = decoder.decode(chunk, final=not chunk).encode()
                except UnicodeError as error:
                    start = getattr(error, "start", 0)
                    near = chunk[max(start - 20, 0) : start + 20]
                    raise self._unreadable(f"{self.encoding} text near {repr(near)[1:]}") from None
            if b"\0" in text:
                raise self._unreadable("text: it holds NUL bytes")
            if not chunk:
                return
            yield text

    def _unreadable(self, what: str) -> PenchantError:
        return PenchantError(
            f"{self.name} is not {what}. If it is a table, name its encoding with --encoding."
        )


def _encoding_of(chunk: bytes) -> str:
    """Unicode shows itself. Left to choose among all four, the library misreads files with few accents."""
    if chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    with suppress(UnicodeError):
        chunk.decode()
        return "utf_8"
    from charset_normalizer import from_bytes

    telling = b"\n".join([line for line in chunk.splitlines() if not line.isascii()][:2000])
    choices = ["cp1252", "gb18030"] if re.search(b"[\x80-\xff]{2}", telling) else ["cp1252"]
    found = from_bytes(telling, cp_isolation=choices, threshold=10).best()
    return found.encoding if found else "utf_8"


def _tidied(block: bytes) -> bytes:
    if not block.isascii():
        block = unicodedata.normalize("NFC", block.decode().replace("\ufeff", "")).encode()
    if b"\r" in block:
        codes = np.frombuffer(block, np.uint8)
        if block.endswith(b"\r") or ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any():
            block = b"\n".join([*block.splitlines(), b""])
    return block
