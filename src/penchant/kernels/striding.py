"""A `range` for kernels' innermost loops, which LLVM leaves as they are written.

It unrolls any loop whose length it can work out. These go round a handful of times, so the code that it
adds before and after them costs more than it saves, and takes long to compile.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model


class _StridesType(types.SimpleIteratorType):  # type: ignore[misc]
    pass


_STRIDES = _StridesType("Strides", types.int64)


@register_model(_StridesType)
class _StridesModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _StridesType) -> None:
        members = [("at", types.EphemeralPointer(types.int64)), ("stop", types.int64), ("step", types.int64)]
        super().__init__(manager, kind, members)


def _strides(_: Any, stop: Any, step: Any) -> Any:
    """`range(0, stop, step)`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        state = context.make_helper(builder, _STRIDES)
        state.at, (state.stop, state.step) = cgutils.alloca_once_value(builder, args[0].type(0)), args
        return state._getvalue()

    return _STRIDES(types.int64, types.int64), emit


strides = intrinsic(_strides)


def _advance(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    state = context.make_helper(builder, _STRIDES, args[0])
    at = builder.load(state.at)
    result.set_valid(builder.icmp_signed("<", at, state.stop))
    result.yield_(at)
    # Empty assembly hands a number on unchanged, but LLVM cannot know that.
    kind = ir.FunctionType(at.type, [at.type])
    builder.store(builder.asm(kind, "", "=r,0", [builder.add(at, state.step)], side_effect=False), state.at)


lower_builtin("iternext", _StridesType)(iternext_impl(RefType.UNTRACKED)(_advance))
