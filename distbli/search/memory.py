"""Arrays and the processor's cache: beginning with a cache line, and asking for a row ahead."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_LINE = 64  # bytes
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_FOR_READING, _TO_ALL_LEVELS, _OF_DATA = _I32(0), _I32(3), _I32(1)


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Like `numpy.zeros`, but it begins with a cache line, so that no vector lies across two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + _LINE, np.uint8)
    return room[-room.ctypes.data % _LINE :][:size].view(dtype).reshape(shape)


@intrinsic
def prefetch(typing_context, table, row) -> Any:  # type: ignore[no-untyped-def]
    """Ask for a row of a contiguous table from memory, without waiting for it."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        size = builder.extract_value(array.strides, 0)
        data = builder.bitcast(array.data, cgutils.voidptr_t)
        first = builder.gep(data, [builder.mul(values[1], size)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        with cgutils.for_range_slice(builder, _I64(0), size, _I64(_LINE)) as (at, _):
            line = builder.gep(first, [at])
            builder.call(function, [line, _FOR_READING, _TO_ALL_LEVELS, _OF_DATA])

    return types.void(table, types.int64), generate
