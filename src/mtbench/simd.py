"""Vectors of eight float32 values and cache prefetching, for numba kernels.

LLVM vectorises a loop over a few labels poorly, because it does not know the trip count. Kernels therefore
pad the label axis to a multiple of `LANE_COUNT` and process it in explicit vectors. No index is checked.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANE_COUNT = 8
_CACHE_LINE_BYTES = 64
_PREFETCH_DISTANCE = 32
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANE_COUNT)
_INT32 = ir.IntType(32)


class _VectorType(types.Type):
    """The numba type of a vector."""


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM_VECTOR)


_VECTOR = _VectorType("float32x8")


def allocate_padded(row_count: int, column_count: int) -> NDArray[Any]:
    """Return a float32 matrix of zeros, aligned to a cache line, whose rows are whole vectors."""
    width = -(-column_count // LANE_COUNT) * LANE_COUNT
    buffer = np.zeros(row_count * width + _CACHE_LINE_BYTES // 4, np.float32)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES // 4
    return buffer[start : start + row_count * width].reshape(row_count, width)


def pad_columns(matrix: NDArray[Any]) -> NDArray[Any]:
    """Return `matrix` as float32 with rows of whole vectors. It is copied only if necessary."""
    if matrix.shape[1] % LANE_COUNT == 0:
        return np.require(matrix, np.float32, ["C", "W"])
    padded = allocate_padded(*matrix.shape)
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _get_pointer(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """Return the address of an element. `arguments` start with an array and one index per dimension."""
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    indices = [
        context.cast(builder, arguments[axis], signature.args[axis], types.intp)
        for axis in range(1, array_type.ndim + 1)
    ]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(pointer, pointee.as_pointer())


def _is_padded_matrix(matrix: Any) -> bool:
    return bool(matrix.dtype == types.float32 and matrix.ndim == 2 and matrix.layout == "C")


@intrinsic
def make_zero_vector(_: Any) -> Any:
    return _VECTOR(), lambda *_: ir.Constant(_LLVM_VECTOR, None)


@intrinsic
def load_vector(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return `matrix[row, column : column + 8]`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _get_pointer(context, builder, signature, arguments, _LLVM_VECTOR)
        return builder.load(pointer, typ=_LLVM_VECTOR, align=4)

    return (_VECTOR(matrix, row, column), generate_code) if _is_padded_matrix(matrix) else None


@intrinsic
def store_vector(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Set `matrix[row, column : column + 8]` to `vector`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[3], _get_pointer(context, builder, signature, arguments, _LLVM_VECTOR), align=4
        )

    return (types.void(matrix, row, column, vector), generate_code) if _is_padded_matrix(matrix) else None


@intrinsic
def add_scaled(_: Any, total: Any, scale: Any, vector: Any) -> Any:
    """Return `total + scale * vector`, for a scalar `scale`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar = context.cast(builder, arguments[1], signature.args[1], types.float32)
        scales = ir.Constant(_LLVM_VECTOR, None)
        for lane in range(LANE_COUNT):
            scales = builder.insert_element(scales, scalar, _INT32(lane))
        return builder.fadd(arguments[0], builder.fmul(scales, arguments[2]))

    return _VECTOR(total, scale, vector), generate_code


@njit(inline="always")
def get_upcoming(values: NDArray[Any], index: Any) -> Any:
    """Return the element far enough after `index` for a prefetch that depends on it to finish in time."""
    return values[np.minimum(np.uint64(index) + np.uint64(_PREFETCH_DISTANCE), np.uint64(len(values) - 1))]


def _generate_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    pointer = _get_pointer(context, builder, signature, arguments, ir.IntType(8))
    function_type = ir.FunctionType(ir.VoidType(), [pointer.type, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
    builder.call(function, [pointer, _INT32(0), _INT32(3), _INT32(1)])  # Read, all cache levels, data.


@intrinsic
def prefetch_element(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the CPU cache."""
    return types.void(array, index), _generate_prefetch


@intrinsic
def prefetch_vector(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start loading `matrix[row, column]` into the CPU cache."""
    return types.void(matrix, row, column), _generate_prefetch
