"""The optional dependencies, which are installed as extras."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from penchant.errors import PenchantError


class MissingExtraError(PenchantError, ImportError):
    pass


@contextmanager
def needing(extra: Literal["cluster", "plot", "serve", "tune"]) -> Iterator[None]:
    """Around the imports of an extra's packages, so that a missing one names its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'This needs {error.name}. Install it with: pip install "penchant[{extra}]"'
        ) from error
