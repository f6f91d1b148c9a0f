"""Each word's best scores so far, in order. Insertion is LLVM vector code without branches.

In plain numba, mispredicted branches and reference counts make it cost as much as the product.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from distbli.core.arrays import Floats, Ints
from distbli.search.tile import spread

_LANES = 8
_I64 = ir.IntType(64)


def empty(words: int, k: int) -> tuple[Ints, Floats]:
    """Rows and scores. A list stands in columns 1 to k, behind a score that nothing passes."""
    shape = (words, 1 + -(-k // _LANES) * _LANES)
    scores = np.full(shape, -np.inf, np.float32)
    scores[:, 0] = np.inf
    return np.zeros(shape, np.int32), scores


@intrinsic
def insert(typing_context, rows, scores, word, row, score) -> Any:  # type: ignore[no-untyped-def]
    """Put `row` into the list of `word`. Of equal scores, the earlier one stays ahead."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        arrays = [
            context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 1)
        ]
        width = builder.extract_value(arrays[0].shape, 1)
        start = builder.mul(values[2], width)

        new = [spread(builder, value, _LANES) for value in values[3:]]
        # From the back, so that each step reads what has not moved yet.
        with cgutils.for_range_slice(builder, _I64(_LANES), width, _I64(_LANES)) as (back, _):
            at = builder.add(start, builder.sub(width, back))

            def pointer(field: int, offset: int) -> ir.Value:
                element = builder.gep(arrays[field].data, [builder.add(at, _I64(offset))])
                return builder.bitcast(element, new[field].type.as_pointer())

            here, ahead = (
                [builder.load(pointer(i, offset), align=4, typ=new[i].type) for i in (0, 1)]
                for offset in (0, -1)
            )
            passes, passes_ahead = (builder.fcmp_ordered(">", new[1], v[1]) for v in (here, ahead))
            for i in (0, 1):
                entering = builder.select(passes_ahead, ahead[i], new[i])
                builder.store(builder.select(passes, entering, here[i]), pointer(i, 0), align=4)

    return types.void(rows, scores, types.int64, types.int32, types.float32), generate
