"""Titles in the plain forms by which they are compared.

Any number of them are one text, with a newline before and after each, so that a million take a few passes.
"""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

_ARTICLES = rb"the|a|an|le|la|les|el|il|der|die|das"
_BRACKETS = re.compile(rb"\((?<!\n\()[^()\n]*\)")  # unless the title starts with them
_LEADING_ARTICLE = re.compile(rb"\n *(?:(?:%b) +(?=[^ \n])|l')" % _ARTICLES)
_TRAILING_ARTICLE = re.compile(rb", (%b|l')(?= *[(\n])" % _ARTICLES)
_ACCENTS = re.compile("[\u0300-\u036f]")
_OTHER_PUNCTUATION = re.compile(r"[^\w\x00-\x7f]")
_PUNCTUATION_AS_SPACES = bytes(n if n > 127 or chr(n).isalnum() or chr(n) == "\n" else 32 for n in range(256))


def lowered(titles: Iterable[str]) -> bytes:
    """Without case and accents. The functions below take this text."""
    lines = [
        (title.lower() if title.isascii() else _simplified(title)).replace("\n", " ") for title in titles
    ]
    return "\n".join(["", *lines, ""]).encode()


def words(text: bytes) -> bytes:
    """Without punctuation, and with one space between words."""
    codes = np.frombuffer(text.translate(_PUNCTUATION_AS_SPACES, delete=b"'"), np.uint8)
    is_needed = np.append((codes[:-1] != ord(" ")) | (codes[1:] > ord(" ")), True)
    return bytes(codes[is_needed].data).replace(b"\n ", b"\n")


def keys(text: bytes) -> list[bytes]:
    """Each title's words, without its article or what is in brackets, such as its year."""
    bare = _TRAILING_ARTICLE.sub(b"", _BRACKETS.sub(b" ", text))
    return words(_LEADING_ARTICLE.sub(b"\n", bare)).split(b"\n")[1:-1]


def as_spoken(text: bytes) -> bytes:
    """One title's words, without its year, and with "Matrix, The" turned round."""
    bare = _BRACKETS.sub(b" ", text)
    if article := _TRAILING_ARTICLE.search(bare):
        bare = b"\n%b %b\n" % (article[1], bare[1 : article.start()])
    return words(bare.replace(b"\nl' ", b"\nl'"))


def _simplified(title: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", title).casefold())
    return _OTHER_PUNCTUATION.sub("-", bare.replace("\u2019", "'"))
