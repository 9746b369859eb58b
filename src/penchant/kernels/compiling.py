"""The compile policy: how a Python function becomes a kernel, and how its machine code is kept."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without reference counts (`_nrt`), which cost time in inner loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call, to run without the GIL, and keep the result on disk where that is possible."""
    dispatcher = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a part of a kernel, which Python never calls."""
    return cast(Function, njit(**_OPTIONS, forceinline=True, no_cpython_wrapper=True)(function))


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made to notice an edit to any kernel file and to load without starting the compiler."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return (*super()._index_key(signature, codegen), _source_digest())

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own version first imports every implementation it has, which takes a quarter of a second.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run time, and this run nothing
            super().save_overload(signature, compiled)


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


class _WaitExplainer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            _explain_the_wait()

    def on_end(self, compilation: Any) -> None:
        pass


@cache
def _explain_the_wait() -> None:
    logging.getLogger("penchant").warning("Compiling for this processor. A first run waits a few seconds.")


event.register("numba:compile", _WaitExplainer())
