"""Several float32 numbers as one Numba value, which LLVM keeps in SIMD registers on any processor.

Rows of a few dozen numbers are too short for a compiler to vectorise unaided. A set of lanes holds ``WIDTH``
numbers, or more if it comes from ``zeros``, and LLVM splits it over as many registers as it needs. Sets of one size
support ``+``, ``-``, ``*`` and ``/``. The functions below work only inside compiled code, and check no bounds.
"""

import operator
import os
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, extending, njit, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, overload, register_model


def chosen_width() -> int:
    """The float32 numbers in a register: 16 with AVX-512, and otherwise 8. ``GRAPHVEIL_LANES`` overrides it."""
    target = config.CPU_FEATURES  # type: ignore[attr-defined]
    features = get_host_cpu_features() if target is None else target
    width = os.environ.get("GRAPHVEIL_LANES") or ("16" if "+avx512f" in features.split(",") else "8")
    if width not in ("8", "16"):
        raise ValueError(f"GRAPHVEIL_LANES must be 8 or 16, not {width!r}")
    return int(width)


WIDTH = chosen_width()
intrinsic: Any = extending.intrinsic  # Its own annotations miss that callers leave out the first argument.
_INT = ir.IntType(32)
_CACHE_LINE = 16  # In float32 numbers.
_ROUNDER = 1.5 * 2**23  # Adding it rounds a float32 number to an integer, which the low bits then hold.


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"lanes{count}")
        self.floats = ir.VectorType(ir.FloatType(), count)


_lanes = _Lanes(WIDTH)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.floats))


def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The address of ``matrix[row, column]``, from a call's first three arguments."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, kind, array, values[1:3])


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = builder.bitcast(_item(context, builder, signature, values), signature.return_type.floats.as_pointer())
    return builder.load(address, align=4)


def _ints(numbers: list[int]) -> Any:
    return ir.VectorType(_INT, len(numbers))(numbers)


def _each(number: int, like: Any) -> Any:
    return _ints([number] * like.type.count)


def _bits(builder: Any, floats: Any) -> Any:
    return builder.bitcast(floats, ir.VectorType(_INT, floats.type.count))


def _halves(builder: Any, packed: Any) -> Any:
    return builder.bitcast(packed, ir.VectorType(ir.IntType(16), 2 * packed.type.count))


def _broadcast(builder: Any, value: Any, count: int = WIDTH) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, count)(None), value, _INT(0))
    return builder.shuffle_vector(single, single, _ints([0] * count))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic(prefer_literal=True)
def zeros(_: Any, count: Any) -> Any:
    """A set of ``count`` lanes, which must be a constant. LLVM is slow with any but a power of two."""
    kind = _Lanes(count.literal_value)
    return kind(count), lambda *_: kind.floats(None)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column : column + WIDTH]``."""
    return _lanes(matrix, types.intp, types.intp), _load


@intrinsic
def load_like(_: Any, matrix: Any, row: Any, column: Any, like: Any) -> Any:
    """``load``, for as many lanes as ``like`` has."""
    return like(matrix, types.intp, types.intp, like), _load


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_item(context, builder, signature, values), value.floats.as_pointer())
        builder.store(values[3], address, align=4)

    return types.void(matrix, types.intp, types.intp, value), code


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any, like: Any) -> Any:
    """Start to fetch the cache lines that ``load_like`` will read."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _item(context, builder, signature, values)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        options = [_INT(0), _INT(3), _INT(1)]  # For reading, into every cache, as data.
        for offset in range(0, like.floats.count, _CACHE_LINE):
            builder.call(function, [builder.gep(address, [_INT(offset)]), *options])

    return types.void(matrix, types.intp, types.intp, like), code


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""
    return _lanes(types.float32), lambda _c, builder, _s, values: _broadcast(builder, values[0])


@intrinsic
def splat_like(_: Any, number: Any, like: Any) -> Any:
    """``splat``, for as many lanes as ``like`` has."""
    return like(types.float32, like), lambda _c, builder, _s, values: _broadcast(builder, values[0], like.floats.count)


@intrinsic
def spread(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column]`` in every lane."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(builder, builder.load(_item(context, builder, signature, values)))

    return _lanes(matrix, types.intp, types.intp), code


@intrinsic
def first(_: Any, value: Any) -> Any:
    return types.float32(_lanes), lambda _c, builder, _s, values: builder.extract_element(values[0], _INT(0))


@intrinsic
def where_bit(_: Any, bits: Any, if_set: Any, otherwise: Any) -> Any:
    """Lane i of ``if_set`` where bit i is set."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        chosen = builder.and_(_broadcast(builder, values[0]), _ints([1 << i for i in range(WIDTH)]))
        return builder.select(builder.icmp_signed("!=", chosen, _each(0, chosen)), *values[1:])

    return _lanes(types.int32, _lanes, _lanes), code


@intrinsic
def where_positive(_: Any, test: Any, if_so: Any, otherwise: Any) -> Any:
    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", values[0], _lanes.floats(None)), *values[1:])

    return _lanes(_lanes, _lanes, _lanes), code


@intrinsic
def pack(_: Any, low: Any, high: Any) -> Any:
    """Two sets of lanes, rounded to 16-bit integers, as the low and high halves of one."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        lower, upper = (_bits(builder, builder.fadd(value, low.floats(_ROUNDER))) for value in values)
        word = builder.or_(builder.and_(lower, _each(0xFFFF, lower)), builder.shl(upper, _each(16, upper)))
        return builder.bitcast(word, low.floats)

    return low(low, high), code


@intrinsic
def multiply_halves(_: Any, number: Any, packed: Any) -> Any:
    """Each half times a 16-bit integer, over 2¹⁶ and rounded down. On x86 this is one instruction."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        halves = _halves(builder, values[1])
        factors = (halves, _broadcast(builder, values[0], halves.type.count))
        product = builder.mul(*(builder.sext(each, ir.VectorType(_INT, halves.type.count)) for each in factors))
        return builder.bitcast(builder.trunc(builder.lshr(product, _each(16, product)), halves.type), packed.floats)

    return packed(types.int16, packed), code


def _halfwise(instruction: str) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return builder.bitcast(getattr(builder, instruction)(_halves(builder, a), _halves(builder, b)), a.type)

    return _lanewise(emit)


def _unpacking(instruction: str, operand: int) -> Any:
    """One half of each lane, times 2¹⁶, as a float32 number."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        words = _bits(builder, values[0])
        return builder.sitofp(getattr(builder, instruction)(words, _each(operand, words)), values[0].type)

    return intrinsic(lambda _, packed: (packed(packed), code))


def _lanewise(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: (a(a, a), lambda _c, builder, _s, values: emit(builder, *values)))


def _across(emit: Callable[..., Any]) -> Any:
    """A reduction whose result fills every lane."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        value, distance = values[0], WIDTH
        while distance := distance // 2:
            partners = builder.shuffle_vector(value, value, _ints([i ^ distance for i in range(WIDTH)]))
            value = emit(builder, value, partners)
        return value

    return intrinsic(lambda _, value: (_lanes(_lanes), code))


def _define(function: Callable[..., Any], instruction: str) -> None:
    emit = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    overload(function)(lambda a, b: (lambda a, b: emit(a, b)) if isinstance(a, _Lanes) and a == b else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

add_halves = _halfwise("add")
subtract_halves = _halfwise("sub")
low_half = _unpacking("shl", 16)
high_half = _unpacking("and_", -0x10000)
maximum = _lanewise(_larger)
total = _across(lambda builder, a, b: builder.fadd(a, b))
largest = _across(_larger)


@intrinsic
def _power_of_two(_: Any, rounded: Any) -> Any:
    """2 to the integer in the low bits of ``rounded``."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        exponent = builder.add(_bits(builder, values[0]), _each(127, values[0]))
        return builder.bitcast(builder.shl(exponent, _each(23, exponent)), _lanes.floats)

    return _lanes(_lanes), code


@njit(forceinline=True)
def exp(x: Any) -> Any:
    """eˣ for x ≤ 0, to 3e-6 of its value. It stops at e⁻³⁰, so that no later product is a slow denormal."""
    x = maximum(splat(-30), x)
    rounded = x * splat(1.4426950408889634) + splat(_ROUNDER)
    r = x - (rounded - splat(_ROUNDER)) * splat(0.6931471805599453)
    series = ((splat(1 / 120) * r + splat(1 / 24)) * r + splat(1 / 6)) * r + splat(1 / 2)
    return ((series * r + splat(1)) * r + splat(1)) * _power_of_two(rounded)
