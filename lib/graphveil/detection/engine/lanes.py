"""Eight float32 numbers as one Numba value, which LLVM keeps in a SIMD register on any processor.

Rows of a few dozen numbers are too short for a compiler to vectorise unaided. Lanes support ``+``, ``-`` and
``*`` with each other; the functions below work only inside compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

WIDTH = 8
intrinsic: Any = extending.intrinsic  # Its own annotations miss that callers leave out the first argument.
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, kind, array, values[1:3])


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(_item(context, builder, signature, values), _FLOATS.as_pointer())


def _broadcast(builder: Any, value: Any, kind: Any) -> Any:
    single = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, _INTS(None))


def _each(number: int) -> Any:
    return _INTS([number] * WIDTH)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column : column + 8]``, unchecked."""
    return _lanes(matrix, types.intp, types.intp), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=4)

    return types.void(matrix, types.intp, types.intp, _lanes), code


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""
    return _lanes(types.float32), lambda _c, builder, _s, values: _broadcast(builder, values[0], _FLOATS)


@intrinsic
def spread(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column]`` in every lane, unchecked."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(builder, builder.load(_item(context, builder, signature, values)), _FLOATS)

    return _lanes(matrix, types.intp, types.intp), code


@intrinsic
def first(_: Any, value: Any) -> Any:
    return types.float32(_lanes), lambda _c, builder, _s, values: builder.extract_element(values[0], ir.IntType(32)(0))


@intrinsic
def where_bit(_: Any, bits: Any, if_set: Any, otherwise: Any) -> Any:
    """Lane i of ``if_set`` where bit i is set."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        chosen = builder.and_(_broadcast(builder, values[0], _INTS), _INTS([1 << i for i in range(WIDTH)]))
        return builder.select(builder.icmp_signed("!=", chosen, _INTS(None)), *values[1:])

    return _lanes(types.int32, _lanes, _lanes), code


@intrinsic
def where_positive(_: Any, test: Any, if_so: Any, otherwise: Any) -> Any:
    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", values[0], _FLOATS(None)), *values[1:])

    return _lanes(_lanes, _lanes, _lanes), code


@intrinsic
def pack(_: Any, low: Any, high: Any) -> Any:
    """Two sets of lanes to bfloat16's precision, in the space of one.

    The upper 16 bits are chosen so that the whole word is nearest to ``high``, which then needs no unpacking.
    """

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        nonzero = builder.fadd(values[1], _FLOATS([1e-30] * WIDTH))  # Zero has no bits to borrow from.
        low, high = (builder.add(builder.bitcast(value, _INTS), _each(0x8000)) for value in (values[0], nonzero))
        low = builder.lshr(low, _each(16))
        return builder.bitcast(builder.or_(low, builder.and_(builder.sub(high, low), _each(-0x10000))), _FLOATS)

    return _lanes(_lanes, _lanes), code


@intrinsic
def low_half(_: Any, packed: Any) -> Any:
    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(values[0], _INTS), _each(16)), _FLOATS)

    return _lanes(_lanes), code


def _lanewise(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: (_lanes(_lanes, _lanes), lambda _c, builder, _s, values: emit(builder, *values)))


def _across(emit: Callable[..., Any]) -> Any:
    """A reduction whose result fills every lane."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        value = values[0]
        for distance in (4, 2, 1):
            value = emit(
                builder, value, builder.shuffle_vector(value, value, _INTS([i ^ distance for i in range(WIDTH)]))
            )
        return value

    return intrinsic(lambda _, value: (_lanes(_lanes), code))


def _define(function: Callable[..., Any], instruction: str) -> None:
    emit = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    overload(function)(lambda a, b: (lambda a, b: emit(a, b)) if a == b == _lanes else None)


for _function, _instruction in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _define(_function, _instruction)

maximum = _lanewise(_larger)
total = _across(lambda builder, a, b: builder.fadd(a, b))
largest = _across(_larger)


@intrinsic
def _power_of_two(_: Any, rounded: Any) -> Any:
    """2 to the integer in the low bits of ``rounded``."""

    def code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        exponent = builder.add(builder.bitcast(values[0], _INTS), _each(127))
        return builder.bitcast(builder.shl(exponent, _each(23)), _FLOATS)

    return _lanes(_lanes), code


@njit(forceinline=True)
def exp(x: Any) -> Any:
    """eˣ for x ≤ 0, to 3e-6 of its value. It stops at e⁻³⁰, so that no later product is a slow denormal."""
    x = maximum(splat(-30), x)
    rounded = x * splat(1.4426950408889634) + splat(12582912.0)  # Adding 1.5 · 2²³ rounds to an integer.
    r = x - (rounded - splat(12582912.0)) * splat(0.6931471805599453)
    series = ((splat(1 / 120) * r + splat(1 / 24)) * r + splat(1 / 6)) * r + splat(1 / 2)
    return ((series * r + splat(1)) * r + splat(1)) * _power_of_two(rounded)
