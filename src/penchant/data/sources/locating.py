"""Which files a name stands for: a file, a folder, a pattern or a named set."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from penchant.data.phrases import listed
from penchant.data.sources import datasets
from penchant.errors import PenchantError

_RATINGS = re.compile(r"(u\.data|user_artists\.dat|ratings?([-_.].*)?\.(csv|tsv|dat|txt|parquet))(\.gz)?")
_TITLES = re.compile(r"(u\.item|(movies?|items|artists)\.(csv|tsv|dat|parquet))(\.gz)?")
_NOT_DATA = re.compile(r"(^|/)([._]|(readme|licen[cs]e)[^/]*$)", re.IGNORECASE)


def files_of(source: str) -> tuple[list[Path], str | None]:
    """The files of data, and the file of titles if one lies beside them."""
    if is_pattern(source):
        return _matches(source), None
    path = located(source)
    if parts := parquet_parts(path):
        return parts, None
    data, titles = data_and_titles(path)
    return [data], titles


def is_pattern(source: Any) -> bool:
    """Whether it has a `*`, and is not the name of a file."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    return "*" in name and not os.path.lexists(name)


def located(name: str | os.PathLike[str]) -> Path:
    text = os.fspath(name)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on a name such as "~$a.xlsx")
    if text == "-" or (text and os.path.exists(path)):  # noqa: PTH110 (Path.exists raises on an overlong name)
        return path
    if text in datasets.CHECKSUMS:
        return datasets.locate(text)
    advice = f"The named data sets are {', '.join(datasets.CHECKSUMS)}." if text.startswith("ml-") else ""
    advice = "Download it first." if "://" in text else advice or "Check the name and the folder."
    raise PenchantError(f"{text[:300] or 'An empty name'}: no such file. {advice}")


def parquet_parts(folder: Path) -> list[Path]:
    """The files of one Parquet data set, unless they are a set's ratings and titles."""
    inside = [path for pattern in ("*", "*=*/**/*") for path in folder.glob(pattern) if path.is_file()]
    parts = sorted(path for path in inside if not path.name.startswith(("_", ".")))
    is_one_set = all(path.suffix.lower() in (".parquet", ".pq") and path.stem != "ratings" for path in parts)
    return parts if is_one_set else []


def data_and_titles(path: Path) -> tuple[Path, str | None]:
    """A file stands for itself. A folder is searched, with the folders directly inside it."""
    if not path.is_dir():
        return path, None
    inside = (each for pattern in ("*", "*/*") for each in path.glob(pattern) if each.is_file())
    data, titles = choose(str(path), (each.relative_to(path).as_posix() for each in inside))
    return path / data, titles and str(path / titles)


def choose(holder: str, paths: Iterable[str]) -> tuple[str, str | None]:
    """Among a folder's or an archive's files, the ratings and the titles."""
    data = sorted(path for path in paths if not _NOT_DATA.search(path))
    ratings, titles = (
        [path for path in data if pattern.fullmatch(PurePosixPath(path).name.lower())]
        for pattern in (_RATINGS, _TITLES)
    )
    ratings = ratings or [path for path in data if path not in titles] or data
    if len(ratings) != 1:
        raise PenchantError(
            f"{holder} holds {listed(ratings, 5) or 'no data'}. "
            "Name the one file to read, or in a folder several with a *."
        )
    beside = [path for path in titles if path != ratings[0]]
    return ratings[0], beside[0] if len(beside) == 1 else None


def _matches(pattern: str) -> list[Path]:
    stars_only = glob.escape(os.path.expanduser(pattern)).replace("[*]", "*")  # noqa: PTH111
    paths = [Path(name) for name in sorted(glob.glob(stars_only, recursive=True))]  # noqa: PTH207
    if not (paths := [path for path in paths if path.is_file() and not path.name.startswith("_")]):
        raise PenchantError(f"{pattern[:300]} matches no file. Check the pattern and the folder.")
    return paths
