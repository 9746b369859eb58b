"""The MovieLens sets by name: found on this machine, or else downloaded once."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

from penchant.errors import PenchantError

ADDRESS = "https://files.grouplens.org/datasets/movielens/"
CHECKSUMS = {
    "ml-100k": "md5:0e33842e24a9c977be4e0107933c0723",
    "ml-1m": "md5:c4d9eecfca2ab87c1945afe126590906",
    "ml-10m": "md5:ce571fd55effeba0271552578f2648bd",
    "ml-latest-small": "md5:31a303aabbc519bd33d025e44d6c2570",
    "ml-32m": "md5:d472be332d4daa821edc399621853b57",
}
_UNPACKS_AS = {"ml-10m": "ml-10M100K"}


def locate(name: str) -> Path:
    """The set's folder or archive."""
    own = os.environ.get("PENCHANT_DATA")
    if own and (found := _found_in(Path(own).expanduser(), name)):
        return found
    import pooch

    cache = Path(pooch.os_cache("penchant"))
    return _found_in(cache, name) or _download(name, cache)


def _found_in(folder: Path, name: str) -> Path | None:
    places = (folder / name, folder / _UNPACKS_AS.get(name, name), folder / f"{name}.zip")
    return next((place for place in places if place.exists()), None)


def _download(name: str, cache: Path) -> Path:
    import pooch

    address, archive = f"{ADDRESS}{name}.zip", f"{name}.zip"
    logging.getLogger("penchant").warning(
        f"Downloading {address}. GroupLens Research collected this data and sets its terms, which limit "
        "commercial use and ask for a citation: see the README in the archive."
    )
    by_hand = (
        f"Fetch it another way, and put it at {cache / archive} or in the folder that PENCHANT_DATA names."
    )
    bar, logger = _Bar(archive), pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16, timeout=30)
        return Path(pooch.retrieve(address, CHECKSUMS[name], archive, cache, downloader=downloader))
    except OSError as error:
        raise PenchantError(f"Cannot download {address} ({type(error).__name__}). {by_hand}") from error
    except ValueError as error:
        raise PenchantError(
            f"{address} arrived with the wrong checksum, and was discarded. {by_hand}"
        ) from error
    finally:
        bar.close()
        logger.setLevel(level)


class _Bar:
    """Rich's progress bar, with the methods that pooch calls."""

    total = 0

    def __init__(self, label: str) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, DownloadColumn, Progress

        columns: tuple[Any, ...] = ("{task.description}", BarColumn(), DownloadColumn())
        hidden = sys.stderr is None or not sys.stderr.isatty()
        self._progress = Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden)
        self._task = self._progress.add_task(label, total=None)
        self._progress.start()

    def update(self, size: int) -> None:
        self._progress.update(self._task, advance=size, total=self.total or None)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.stop()
