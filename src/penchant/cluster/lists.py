"""Every user's list, written by the workers as a folder of Parquet files."""

import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Unpack

from penchant.atomic import FilePath
from penchant.cluster.connection import connected, results, thread_total
from penchant.data.paging import give_back
from penchant.data.writing import write
from penchant.errors import PenchantError
from penchant.kernels.pool import spans
from penchant.model.container import checksum_of
from penchant.model.lister import Rules
from penchant.model.model import Model, load

_ENTRIES_IN_A_FILE = 1_000_000
_PART = re.compile(r"lists-\d{5,}\.parquet")
"""A name of our own, so that a folder of someone's `part-0.parquet` is never taken for earlier lists."""
_LOADING = threading.Lock()


def recommend_all(
    model_file: FilePath, folder: FilePath, cluster: Any, n: int = 10, **rules: Unpack[Rules]
) -> None:
    """The workers must see both paths. An earlier folder of lists is replaced once the new one is whole."""
    if isinstance(model_file, Model):
        raise PenchantError(
            "Workers open the model themselves. Save it where they see it, and give its path."
        )
    if Path(folder).suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".xlsx"):
        raise PenchantError(f"A cluster writes a folder of Parquet files, not {folder}. Name a folder.")
    path = Path(model_file).expanduser().resolve()
    checksum, model = checksum_of(path), load(path)
    length = len(model.recommend(model.users[0], n, **rules).top.positions[0])  # any mistake shows here
    with _replacing_folder(folder) as draft, connected(cluster, rules.get("threads")) as client:
        size = min(_ENTRIES_IN_A_FILE // max(length, 1), len(model.users) // thread_total(client)) + 1
        job = client.submit(partial(partial, _write_part, path, checksum, draft, n, rules), pure=False)
        try:
            parts = enumerate(spans(len(model.users), size))
            results(client, [client.submit(_run, job, number, span, pure=False) for number, span in parts])
        finally:
            with suppress(OSError):
                client.run(_forget, on_error="ignore")


def _run(job: partial[None], number: int, users: slice) -> None:
    job(number, users)


def _write_part(
    path: Path, checksum: str, folder: Path, n: int, rules: Rules, number: int, users: slice
) -> None:
    for needed in (path, folder):
        if not needed.exists():
            raise PenchantError(
                f"A worker cannot see {needed}. Use storage that every machine has at one path."
            )
    with _LOADING:
        model = _loaded(path, checksum)
    blocks = model.recommend_in_blocks(model.users.labels[users], n, **(rules | {"threads": 1}))
    write((block.to_polars() for block in blocks), folder / f"lists-{number:05}.parquet")
    give_back(model.data.by_user.index)


@lru_cache(1)
def _loaded(path: Path, checksum: str) -> Model:
    model = load(path)
    if checksum_of(path) != checksum:
        raise PenchantError(f"{path} was replaced while its lists were being made. Run this again.")
    return model


def _forget() -> None:
    _loaded.cache_clear()


@contextmanager
def _replacing_folder(folder: FilePath) -> Iterator[Path]:
    target = Path(folder).expanduser().resolve()
    if target.exists() and not (
        target.is_dir() and all(_PART.fullmatch(each.name) for each in target.iterdir())
    ):
        raise PenchantError(
            f"{folder} is not a folder of earlier lists, and would be lost. Name a new folder."
        )
    if not target.parent.is_dir():
        raise PenchantError(f"Cannot write {folder}: the folder {target.parent} does not exist.")
    draft, earlier = (target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part") for _ in range(2))
    draft.mkdir()
    try:
        yield draft
        for unfinished in [each for each in draft.iterdir() if not _PART.fullmatch(each.name)]:
            shutil.rmtree(unfinished) if unfinished.is_dir() else unfinished.unlink()  # a lost worker's
        if target.exists():
            shutil.copymode(target, draft)
            target.rename(earlier)
        draft.rename(target)
    finally:
        for leftover in (draft, earlier):
            shutil.rmtree(leftover, ignore_errors=True)
