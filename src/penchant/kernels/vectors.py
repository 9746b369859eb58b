"""Vectors of floats as values in kernels, with `+`, `-`, `*` and `/`.

LLVM maps them onto whatever registers the processor has. They run about half as fast again as loops
left to its vectorizer, which cannot tell that two rows never overlap.
"""

import operator
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from penchant.kernels.layout import lane_count

LANES = lane_count()

Vector = Any
"""What kernels annotate a vector with. It exists only in compiled code."""

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector{width}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


def _primitive(define: Callable[..., Any]) -> Callable[..., Any]:
    """`define` takes the arguments' types, and gives a signature and a function that emits LLVM code."""
    return intrinsic(prefer_literal=True)(define)  # type: ignore[no-any-return]


@_primitive
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    """`width` floats, a constant power of two, from a flat offset into a contiguous array."""
    vector = _VectorType(width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args, vector), align=4)

    return vector(array, types.int64, width), emit


@_primitive
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args, vector), align=4)

    return types.void(array, types.int64, vector), emit


@_primitive
def zeros(_: Any, width: Any) -> Any:
    vector = _VectorType(width.literal_value)
    return vector(width), lambda *_: ir.Constant(ir.VectorType(_FLOAT, vector.width), None)


@_primitive
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_folded(builder, args[0], 1), _INT(0))

    return types.float32(vector), emit


@_primitive
def totals(_: Any, vectors: Any) -> Any:
    """The sums of a tuple of eight vectors, as one vector. It takes a third of the work of eight `total`s."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = [_folded(builder, each, 8) for each in cgutils.unpack_tuple(builder, args[0])]
        neighbours = [0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15]
        halves = [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]
        for picks in (neighbours, neighbours, halves):
            pairs = zip(sums[::2], sums[1::2], strict=True)
            sums = [builder.fadd(*(_pick(builder, pair, lanes) for lanes in picks)) for pair in pairs]
        return sums[0]

    return _VectorType(8)(vectors), emit


@_primitive
def root(_: Any, vector: Any) -> Any:
    """The square root of each lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{vector.width}f32", args[0].type, *args)

    return vector(vector), emit


@_primitive
def larger(_: Any, left: Any, right: Any) -> Any:
    """The larger in each lane, or the left one where either is not a number."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_unordered(">", *args), *args)

    return left(left, right), emit


@_primitive
def reaches(_: Any, vector: Any, threshold: Any) -> Any:
    """Whether any lane is at least `threshold`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.fcmp_ordered(">=", args[0], _repeat(builder, args[1], vector.width))
        bits = builder.bitcast(lanes, ir.IntType(vector.width))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector, types.float32), emit


@_primitive
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching the cache line at a flat offset. One past the array's end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, args, _VectorType(1)), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))

    return types.void(array, types.int64), emit


@_primitive
def flush_denormals(_: Any, wanted: Any) -> Any:
    """Have this thread round tiny floats to zero, or stop doing so, and say what it did before.

    A heavy penalty shrinks factors into the denormal range, where x86 runs many times slower.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if platform.machine().lower() not in ("x86_64", "amd64"):
            return args[0]
        flag, slot = _INT(0x8000), cgutils.alloca_once(builder, _INT)
        address = builder.bitcast(slot, cgutils.voidptr_t)
        _call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), address)
        before = builder.load(slot)
        on, off = builder.or_(before, flag), builder.and_(before, builder.not_(flag))
        builder.store(builder.select(args[0], on, off), slot)
        _call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), address)
        return builder.icmp_unsigned("==", before, on)

    return types.boolean(types.boolean), emit


def _define_arithmetic(instruction: str, *operations: Callable[..., Any]) -> None:
    """Between two vectors, or a number and a vector. A product and a sum may fuse into one step."""

    def result_type(left: Any, right: Any) -> Any:
        return right if isinstance(right, _VectorType) and left in (right, types.float32) else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left = args[0] if args[0].type == args[1].type else _repeat(builder, args[0], args[1].type.count)
        return getattr(builder, instruction)(left, args[1], flags=["contract"])

    for operation in operations:
        type_callable(operation)(lambda _: result_type)
        lower_builtin(operation, _VectorType, _VectorType)(emit)
        lower_builtin(operation, types.float32, _VectorType)(emit)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul)
_define_arithmetic("fdiv", operator.truediv)


def _address(context: Any, builder: Any, array: Any, args: Any, vector: _VectorType) -> Any:
    start, offset = context.make_array(array)(context, builder, args[0]).data, args[1]
    return builder.bitcast(builder.gep(start, [offset]), ir.VectorType(_FLOAT, vector.width).as_pointer())


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _pick(builder: Any, pair: tuple[Any, Any], lanes: range | list[int]) -> Any:
    """These lanes of two vectors that stand end to end."""
    return builder.shuffle_vector(*pair, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


def _repeat(builder: Any, scalar: Any, width: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(_FLOAT, 1), ir.Undefined), scalar, _INT(0))
    return _pick(builder, (single, single), [0] * width)


def _folded(builder: Any, vector: Any, lanes: int) -> Any:
    """With its halves added until it has this many lanes."""
    while (width := vector.type.count) > lanes:
        halves = range(width // 2), range(width // 2, width)
        vector = builder.fadd(*(_pick(builder, (vector, vector), half) for half in halves))
    return vector
