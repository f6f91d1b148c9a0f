"""Each word's best scores so far, in order. Insertion is LLVM vector code without branches.

In plain numba, mispredicted branches and reference counts make it cost as much as the product.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from distbli.core.arrays import Floats, Ints
from distbli.search.memory import aligned
from distbli.search.tile import spread

_LANES = 8
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_KINDS = _ROWS, _SCORES = ir.VectorType(_I32, _LANES), ir.VectorType(ir.FloatType(), _LANES)


def empty(words: int, k: int) -> tuple[Ints, Floats]:
    """Rows and scores. Each word's list stands in the first k columns."""
    shape = words, -(-k // _LANES) * _LANES
    scores = aligned(shape, np.float32)
    scores.fill(-np.inf)
    return aligned(shape, np.int32), scores


@contextmanager
def _each_part(
    context: Any, builder: ir.IRBuilder, signature: Any, values: Any
) -> Iterator[list[ir.Value]]:
    """A loop over a list, which gives pointers to `_LANES` of its rows and of its scores.

    The first three `values` are the rows, the scores and the word.
    """
    arrays = [context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 1)]
    width = builder.extract_value(arrays[0].shape, 1)
    start = builder.mul(values[2], width)
    with cgutils.for_range_slice(builder, start, builder.add(start, width), _I64(_LANES)) as loop:
        yield [
            builder.bitcast(builder.gep(array.data, [loop[0]]), kind.as_pointer())
            for array, kind in zip(arrays, _KINDS, strict=True)
        ]


def _load(builder: ir.IRBuilder, pointers: list[ir.Value]) -> list[ir.Value]:
    both = zip(pointers, _KINDS, strict=True)
    return [builder.load(pointer, align=4, typ=kind) for pointer, kind in both]


@intrinsic
def insert(typing_context, rows, scores, word, row, score) -> Any:  # type: ignore[no-untyped-def]
    """Put `row` into the list of `word`, if it belongs there. Earlier equals stay ahead."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        new = [spread(builder, value, _LANES) for value in values[3:]]
        unpassed = new[0], _SCORES([math.inf] * _LANES)
        before = [cgutils.alloca_once_value(builder, value) for value in unpassed]
        one_back = _ROWS(list(range(_LANES - 1, 2 * _LANES - 1)))
        with _each_part(context, builder, signature, values) as pointers:
            here = _load(builder, pointers)
            ahead = [
                builder.shuffle_vector(builder.load(before[i]), here[i], one_back) for i in (0, 1)
            ]
            passes, passes_ahead = (builder.fcmp_ordered(">", new[1], v[1]) for v in (here, ahead))
            for i in (0, 1):
                # With the other choice last, LLVM makes a masked store, which is slow on AMD.
                staying = builder.select(passes, new[i], here[i])
                builder.store(builder.select(passes_ahead, ahead[i], staying), pointers[i], align=4)
                builder.store(here[i], before[i])

    return types.void(rows, scores, types.int64, types.int32, types.float32), generate


@intrinsic
def holds(typing_context, rows, scores, word, row, score) -> Any:  # type: ignore[no-untyped-def]
    """Whether the list of `word` has `row` with this score already."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        row, score = (spread(builder, value, _LANES) for value in values[3:])
        bits = ir.IntType(_LANES)
        found = cgutils.alloca_once_value(builder, bits(0))
        with _each_part(context, builder, signature, values) as pointers:
            rows, scores = _load(builder, pointers)
            same = builder.and_(
                builder.icmp_signed("==", rows, row), builder.fcmp_ordered("==", scores, score)
            )
            builder.store(builder.or_(builder.load(found), builder.bitcast(same, bits)), found)
        return builder.icmp_unsigned("!=", builder.load(found), bits(0))

    return types.boolean(rows, scores, types.int64, types.int32, types.float32), generate
