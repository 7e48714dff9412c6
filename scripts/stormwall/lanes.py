"""Fixed-length float32 vectors for numba kernels.

numba leaves short loops scalar. A `Lanes` value is an LLVM vector, which compiles to the widest registers of
whatever CPU runs it. Offsets count floats from the start of a C-contiguous array, and are not checked.
numba's cache does not watch this file: after editing it, delete the `__pycache__` folders.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FAST = ("fast",)


class Lanes(numba.types.Type):
    def __init__(self, count: int) -> None:
        self.count, self.llvm = count, ir.VectorType(_FLOAT, count)
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.llvm)


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors of the result's length, with scalars broadcast."""
    llvm = signature.return_type.llvm
    vectors = []
    for kind, value in zip(signature.args, values, strict=True):
        if not isinstance(kind, Lanes):
            first = builder.insert_element(
                llvm(None), context.cast(builder, value, kind, numba.float32), _INT(0)
            )
            value = builder.shuffle_vector(first, first, ir.VectorType(_INT, llvm.count)(None))
        vectors.append(value)
    return vectors


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], numba.int64)
    return builder.bitcast(builder.gep(data, [offset]), lanes.llvm.as_pointer())


def _is_float_array(kind: Any) -> bool:
    return isinstance(kind, numba.types.Array) and kind.dtype == numba.float32 and kind.layout == "C"


@intrinsic(prefer_literal=True)
def zeros(_: Any, count: Any) -> Any:
    lanes = Lanes(count.literal_value)
    return lanes(count), lambda *_: lanes.llvm(None)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    lanes = Lanes(count.literal_value)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, lanes), align=4)

    return (lanes(array, offset, count), build) if _is_float_array(array) else None


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, lanes), align=4)

    return (numba.void(array, offset, lanes), build) if _is_float_array(array) else None


@intrinsic
def add_to(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, lanes)
        builder.store(builder.fadd(builder.load(address, align=4), values[2], flags=_FAST), address, align=4)

    return (numba.void(array, offset, lanes), build) if _is_float_array(array) else None


@intrinsic
def where_positive(_: Any, lanes: Any, then: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        test, *choices = _vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", test, lanes.llvm(None)), *choices)

    return lanes(lanes, then, otherwise), build


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, shape = (
            f"llvm.vector.reduce.fadd.v{lanes.count}f32",
            ir.FunctionType(_FLOAT, [_FLOAT, lanes.llvm]),
        )
        reduce = cgutils.get_or_insert_function(builder.module, shape, name)
        return builder.call(reduce, [_FLOAT(0), values[0]], fastmath=_FAST)

    return numba.float32(lanes), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, first: Any, second: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*_vectors(context, builder, signature, values), flags=_FAST)

        return (first if isinstance(first, Lanes) else second)(first, second), build

    @overload(operation, strict=False)
    def on_lanes(first: Any, second: Any) -> Any:
        if isinstance(first, Lanes) or isinstance(second, Lanes):
            return lambda first, second: apply(first, second)
        return None


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
