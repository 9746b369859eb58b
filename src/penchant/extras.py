"""The optional dependencies, which are installed as extras."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args

from penchant.errors import PenchantError

Extra = Literal["cluster", "plot", "serve", "tune"]


class MissingExtraError(PenchantError, ImportError):
    pass


@contextmanager
def needing(what: Extra | Literal["pandas", "scikit-learn"]) -> Iterator[None]:
    """Around the imports of an extra or another library, so that a missing one names its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        missing, requirement = (
            (error.name, f'"penchant[{what}]"') if what in get_args(Extra) else (what, what)
        )
        raise MissingExtraError(
            f"This needs {missing}. Install it with: pip install {requirement}"
        ) from error
