"""Compiled loops: arrays in, arrays out. They check no bounds, so callers validate first.

Reach a module as an attribute (`kernels.sgd.descend`), and Numba is imported only when it is needed.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["bpr", "cholesky", "conjugate", "digits", "entries", "grouping", "pairs", "sgd", "tiles", "top"]

if TYPE_CHECKING:
    from penchant.kernels import bpr, cholesky, conjugate, digits, entries, grouping, pairs, sgd, tiles, top
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
