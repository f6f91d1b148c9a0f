"""The innermost step of the search: one tile of an 8-bit matrix product, as LLVM vector code.

Neither numpy nor numba emits the integer dot-product instructions, which do two to four times the
multiplications of float32 in a cycle. Without VNNI or Arm's dot product the sums have 16 bits and
wrap around. They come out exact all the same, as long as queries are unsigned 7-bit and each half
of a vector is no longer than `MAX_HALF_LENGTH`. So every processor gets the same sums.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from distbli.core.arrays import blocks
from distbli.core.kernels import PROCESSOR

GROUP = 4  # bytes of a 32-bit lane. The first two of each group form one half of a vector.
MAX_HALF_LENGTH = 181  # its square fits 16 bits
QUERY_ZERO = 64  # added to the queries to make them unsigned


@dataclass(frozen=True)
class Instructions:
    """How a processor multiplies, in a tile of `rows` queries by `registers * lanes` keys."""

    rows: int
    registers: int
    lanes: int
    dot: str = ""  # adds four products to each 32-bit sum
    octets: str = ""  # or else gives 16-bit sums of two products,
    shorts: str = ""  # which this one adds in pairs at the end


# By the feature that they need, the fastest first. Each tile fills the vector registers.
_BY_FEATURE = {
    "+avx512vnni": Instructions(6, 4, 16, dot="llvm.x86.avx512.vpdpbusd.512"),
    "+avx512bw": Instructions(
        6, 4, 16, octets="llvm.x86.avx512.pmaddubs.w.512", shorts="llvm.x86.avx512.pmaddw.d.512"
    ),
    "+avx2": Instructions(
        4, 2, 8, octets="llvm.x86.avx2.pmadd.ub.sw", shorts="llvm.x86.avx2.pmadd.wd"
    ),
    "+ssse3": Instructions(
        4, 2, 4, octets="llvm.x86.ssse3.pmadd.ub.sw.128", shorts="llvm.x86.sse2.pmadd.wd"
    ),
    "+dotprod": Instructions(4, 4, 4, dot="llvm.aarch64.neon.sdot.v4i32.v16i8"),
}
# Plain 16-bit multiplication, which every vector unit has. The codes are widened beforehand.
PORTABLE = Instructions(6, 2, 4)


def _features() -> list[str]:
    triple, _, listed = PROCESSOR
    if triple.startswith("arm64-apple"):  # LLVM lists no features there, and all have this one
        return [*listed.split(","), "+dotprod"]
    return listed.split(",")


USED = next((_BY_FEATURE[name] for name in _BY_FEATURE if name in _features()), PORTABLE)
ROWS = USED.rows
COLUMNS = USED.registers * USED.lanes

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_INTS = ir.VectorType(_I32, USED.lanes)
_SHORTS = ir.VectorType(ir.IntType(16), USED.lanes * 2)
_OCTETS = ir.VectorType(ir.IntType(8), USED.lanes * GROUP)
_SUMS = _INTS if USED.dot else _SHORTS
_FLOATS = ir.VectorType(ir.FloatType(), USED.lanes)


def _as_read(codes: np.ndarray) -> np.ndarray:
    """Rows of bytes. In the portable tile a lane holds two 16-bit codes, one of each half."""
    if USED is not PORTABLE:
        return codes
    halves = codes.reshape(len(codes), -1, 2, 2).transpose(0, 1, 3, 2)
    return np.ascontiguousarray(halves, np.int16).reshape(len(codes), -1).view(np.int8)


def unsigned(queries: np.ndarray) -> np.ndarray:
    """The int8 queries as `score_tile` reads them."""
    return _as_read(queries + np.int8(QUERY_ZERO))


def pack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The int8 keys in the order of reading, and first sums that take `QUERY_ZERO` out again."""
    groups = _as_read(keys).view(np.int32).reshape(len(keys) // COLUMNS, COLUMNS, -1)
    packed = np.ascontiguousarray(groups.transpose(0, 2, 1)).view(np.int8)
    halves = -QUERY_ZERO * _sums_of_halves(keys)
    if USED.dot:
        return packed, halves.sum(axis=1, dtype=np.int32)
    return packed, np.ascontiguousarray(halves, np.int16).view(np.int32).ravel()


def _sums_of_halves(keys: np.ndarray) -> np.ndarray:
    in_half = np.arange(keys.shape[1])[:, None] % GROUP // 2 == np.arange(2)
    # A float32 product is the quickest way in numpy, and exact for numbers of this size.
    parts = (keys[part].astype(np.float32) @ np.float32(in_half) for part in blocks(len(keys), 512))
    return np.vstack(list(parts)).astype(np.int32)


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

    def add_products(self, total: ir.Value, query: ir.Value, keys: ir.Value) -> ir.Value:
        builder = self.builder
        if "x86" in USED.dot:
            return self.call(USED.dot, _INTS, total, query, keys)
        kind = _SHORTS if USED is PORTABLE else _OCTETS
        operands = [builder.bitcast(value, kind) for value in (query, keys)]
        if USED.dot:
            return self.call(USED.dot, _INTS, total, *operands)
        if USED.octets:
            return builder.add(total, self.call(USED.octets, _SHORTS, *operands))
        return builder.add(total, builder.mul(*operands))

    def whole(self, total: ir.Value) -> ir.Value:
        if USED.dot:
            return total
        if USED.shorts:
            return self.call(USED.shorts, _INTS, total, _SHORTS([1] * _SHORTS.count))
        builder, sixteen = self.builder, _INTS([16] * USED.lanes)
        both = builder.bitcast(total, _INTS)
        low = builder.ashr(builder.shl(both, sixteen), sixteen)
        return builder.add(low, builder.ashr(both, sixteen))

    def bits_above(self, values: ir.Value, floor: ir.Value, shift: int) -> ir.Value:
        above = self.builder.fcmp_ordered(">", values, floor)
        bits = self.builder.bitcast(above, ir.IntType(USED.lanes))
        return self.builder.shl(self.builder.zext(bits, _I64), _I64(shift))


def _emit_sums(
    emit: _Emitter, queries: ir.Value, keys: ir.Value, offsets: ir.Value, width: ir.Value
) -> list[list[ir.Value]]:
    builder, lanes = emit.builder, USED.lanes
    registers = range(USED.registers)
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
        emit, lanes = _Emitter(builder), USED.lanes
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
