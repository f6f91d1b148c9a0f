"""The innermost step of the search: one tile of an 8-bit matrix product, as LLVM vector code.

Neither numpy nor numba emits the integer dot-product instructions, which do two to four (VNNI)
times the multiplications of float32 in a cycle. Without VNNI the sums have 16 bits and wrap around.
They come out exact all the same, as long as queries are unsigned 7-bit and each half of a vector
is no longer than `MAX_HALF_LENGTH`. So every processor gets the same sums.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

GROUP = 4  # bytes of a 32-bit lane. The first two of each group form one half of a vector.
MAX_HALF_LENGTH = 181  # its square fits 16 bits
QUERY_ZERO = 64  # added to the queries to make them unsigned


@dataclass(frozen=True)
class Shape:
    """A tile that fills the vector registers: `rows` queries by `registers * lanes` keys."""

    rows: int
    registers: int
    lanes: int


_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_HAS_VNNI = "+avx512vnni" in _FEATURES
_IS_WIDE = "+avx512bw" in _FEATURES
SUPPORTED = "+avx2" in _FEATURES
_SHAPE = Shape(6, 4, 16) if _IS_WIDE else Shape(4, 2, 8)
ROWS = _SHAPE.rows
COLUMNS = _SHAPE.registers * _SHAPE.lanes

_MULTIPLY_OCTETS, _MULTIPLY_SHORTS = (
    ("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512")
    if _IS_WIDE
    else ("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd")
)
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_INTS = ir.VectorType(_I32, _SHAPE.lanes)
_SHORTS = ir.VectorType(ir.IntType(16), _SHAPE.lanes * 2)
_OCTETS = ir.VectorType(ir.IntType(8), _SHAPE.lanes * GROUP)
_SUMS = _INTS if _HAS_VNNI else _SHORTS
_FLOATS = ir.VectorType(ir.FloatType(), _SHAPE.lanes)


def pack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The int8 keys in the order of reading, and first sums that take `QUERY_ZERO` out again."""
    groups = keys.view(np.int32).reshape(len(keys) // COLUMNS, COLUMNS, -1)
    packed = np.ascontiguousarray(groups.transpose(0, 2, 1)).view(np.int8)
    by_byte = np.einsum("ijk->ik", keys.reshape(len(keys), -1, GROUP), dtype=np.int32)
    halves = -QUERY_ZERO * (by_byte[:, ::2] + by_byte[:, 1::2])
    if _HAS_VNNI:
        return packed, halves.sum(axis=1, dtype=np.int32)
    return packed, np.ascontiguousarray(halves, np.int16).view(np.int32).ravel()


def spread(builder: ir.IRBuilder, value: ir.Value, lanes: int) -> ir.Value:
    """A vector with this value in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, lanes)(None))


class _Emitter:
    """Vector loads, stores and the dot product, on top of an LLVM builder."""

    def __init__(self, builder: ir.IRBuilder) -> None:
        self.builder = builder

    def at(self, base: ir.Value, offset: ir.Value | int, kind: ir.Type) -> ir.Value:
        index = _I64(offset) if isinstance(offset, int) else offset
        return self.builder.bitcast(self.builder.gep(base, [index]), kind.as_pointer())

    def load(self, base: ir.Value, offset: ir.Value | int, kind: ir.Type) -> ir.Value:
        return self.builder.load(self.at(base, offset, kind), align=1, typ=kind)

    def broadcast(self, base: ir.Value, offset: ir.Value | int, kind: ir.VectorType) -> ir.Value:
        return spread(self.builder, self.load(base, offset, kind.element), kind.count)

    def call(self, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def add_products(self, total: ir.Value, unsigned: ir.Value, signed: ir.Value) -> ir.Value:
        if _HAS_VNNI:
            return self.call("llvm.x86.avx512.vpdpbusd.512", _INTS, total, unsigned, signed)
        operands = (self.builder.bitcast(value, _OCTETS) for value in (unsigned, signed))
        return self.builder.add(total, self.call(_MULTIPLY_OCTETS, _SHORTS, *operands))

    def whole(self, total: ir.Value) -> ir.Value:
        if _HAS_VNNI:
            return total
        return self.call(_MULTIPLY_SHORTS, _INTS, total, _SHORTS([1] * _SHORTS.count))

    def bits_above(self, values: ir.Value, floor: ir.Value, shift: int) -> ir.Value:
        above = self.builder.fcmp_ordered(">", values, floor)
        bits = self.builder.bitcast(above, ir.IntType(_SHAPE.lanes))
        return self.builder.shl(self.builder.zext(bits, _I64), _I64(shift))


def _emit_sums(
    emit: _Emitter, queries: ir.Value, keys: ir.Value, offsets: ir.Value, width: ir.Value
) -> list[list[ir.Value]]:
    builder, lanes = emit.builder, _SHAPE.lanes
    registers = range(_SHAPE.registers)
    sums = [
        [
            cgutils.alloca_once_value(builder, emit.load(offsets, r * lanes, _SUMS))
            for r in registers
        ]
        for _ in range(ROWS)
    ]
    with cgutils.for_range_slice(builder, _I64(0), width, _I64(GROUP)) as (depth, _):
        group = builder.gep(keys, [builder.mul(depth, _I64(COLUMNS))])
        columns = [emit.load(group, r * lanes * GROUP, _INTS) for r in registers]
        for row in range(ROWS):
            position = builder.add(builder.mul(width, _I64(row)), depth)
            query = emit.broadcast(queries, position, _INTS)
            for total, column in zip(sums[row], columns, strict=True):
                builder.store(emit.add_products(builder.load(total), query, column), total)
    return [[emit.whole(builder.load(total)) for total in row] for row in sums]


@intrinsic
def score_tile(  # type: ignore[no-untyped-def]
    typing_context, queries, row, keys, offsets, column, query_terms, key_terms, scores, hits
) -> Any:
    """Score the tile at (`row`, `column`) and mark what enters a list of best neighbours.

    `query_terms` and `key_terms` are (3, n): each word's scale, penalty, and the floor that a
    score must pass. Writes `scores` (ROWS, COLUMNS), and for each row a bit mask in `hits` of
    the columns that pass the row's floor or their own.
    """
    signature = types.void(
        queries, row, keys, offsets, column, query_terms, key_terms, scores, hits
    )

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        emit, lanes = _Emitter(builder), _SHAPE.lanes
        row, column = values[1], values[4]
        queries, keys, offsets, query_terms, key_terms, scores, hits = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
            if isinstance(kind, types.Array)
        )

        def terms(array: Any, start: ir.Value) -> list[ir.Value]:
            length = builder.extract_value(array.shape, 1)
            starts = (builder.add(builder.mul(length, _I64(term)), start) for term in range(3))
            return [builder.gep(array.data, [offset]) for offset in starts]

        width = builder.extract_value(queries.shape, 1)
        sums = _emit_sums(
            emit,
            builder.gep(queries.data, [builder.mul(row, width)]),
            builder.gep(keys.data, [builder.mul(column, width)]),
            builder.gep(offsets.data, [column]),
            width,
        )
        of_queries, of_keys = terms(query_terms, row), terms(key_terms, column)
        for i in range(ROWS):
            scale, penalty, floor = (emit.broadcast(term, i, _FLOATS) for term in of_queries)
            mask = _I64(0)
            for r, total in enumerate(sums[i]):
                key_scale, key_penalty, key_floor = (
                    emit.load(term, r * lanes, _FLOATS) for term in of_keys
                )
                score = builder.fmul(builder.sitofp(total, _FLOATS), builder.fmul(scale, key_scale))
                score = builder.fsub(score, builder.fadd(penalty, key_penalty))
                builder.store(
                    score, emit.at(scores.data, i * COLUMNS + r * lanes, _FLOATS), align=1
                )
                lower = builder.select(
                    builder.fcmp_ordered("<", floor, key_floor), floor, key_floor
                )
                mask = builder.or_(mask, emit.bits_above(score, lower, r * lanes))
            builder.store(mask, emit.at(hits.data, i, _I64))

    return signature, generate
