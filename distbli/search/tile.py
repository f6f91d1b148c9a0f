"""The innermost step of the search: one tile of an 8-bit matrix product, as LLVM vector code.

Neither numpy nor numba emits the integer dot-product instructions, which do two to four times the
multiplications of float32 in a cycle. Without VNNI or Arm's dot product the sums have 16 bits and
wrap around. They come out exact all the same, as long as queries are unsigned 7-bit and each half
of a vector is no longer than `MAX_HALF_LENGTH`. So every processor gets the same sums.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from distbli.core.arrays import Floats, Ints
from distbli.core.kernels import PROCESSOR, inlined_kernel
from distbli.search.memory import aligned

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
MARKED_ROWS = min(ROWS, 64 // COLUMNS)  # those of a tile that share one mask of 64 bits
STRIP = 24 * ROWS  # queries that are scored before the lists take what they want of them

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_INTS = ir.VectorType(_I32, USED.lanes)
_SHORTS = ir.VectorType(ir.IntType(16), USED.lanes * 2)
_OCTETS = ir.VectorType(ir.IntType(8), USED.lanes * GROUP)
_SUMS = _INTS if USED.dot else _SHORTS
_FLOATS = ir.VectorType(ir.FloatType(), USED.lanes)


class Strip(NamedTuple):
    """Room for `STRIP` queries by `COLUMNS` keys, whose places are numbered row by row."""

    scores: Floats
    query_marks: np.ndarray  # a bit for each place whose score passes the floor of its query
    key_marks: np.ndarray  # or that of its key
    places: np.ndarray  # where `list_places` writes

    @classmethod
    def empty(cls) -> "Strip":
        """A strip for one thread."""
        size, masks = STRIP * COLUMNS, STRIP // MARKED_ROWS
        marks = np.zeros((2, masks), np.uint64)
        places = np.zeros(size + 1, np.uint64)
        return cls(aligned((size,), np.float32), marks[0], marks[1], places)


@inlined_kernel
def list_places(marks: np.ndarray, rows: int, places: np.ndarray) -> np.uint64:
    """Write the marked places of a strip's first `rows` rows to `places`, and return how many."""
    count, one = np.uint64(0), np.uint64(1)
    for at in range((rows + MARKED_ROWS - 1) // MARKED_ROWS):
        mask, first = marks[at], np.uint64(at * MARKED_ROWS * COLUMNS)
        while True:
            # Few masks have more than two bits, and asking for each would be mispredicted.
            for _ in range(2):
                places[count] = first + trailing_zeros(mask)  # type: ignore[call-arg]
                count += min(mask, one)
                mask &= mask - one
            if not mask:
                break
    return count


def _as_read(codes: np.ndarray) -> np.ndarray:
    """Rows of bytes. In the portable tile a lane holds two 16-bit codes, one of each half."""
    if USED is not PORTABLE:
        return codes
    halves = codes.reshape(len(codes), -1, 2, 2).transpose(0, 1, 3, 2)
    return np.ascontiguousarray(halves, np.int16).reshape(len(codes), -1).view(np.int8)


def unsigned(queries: np.ndarray) -> np.ndarray:
    """The int8 queries as `score_tile` reads them."""
    return _as_read(queries + np.int8(QUERY_ZERO))


def pack(keys: np.ndarray, halves: Ints) -> tuple[np.ndarray, np.ndarray]:
    """The int8 keys in the order of reading, and first sums that take `QUERY_ZERO` out again.

    `halves` is (keys, 2): the sum of the codes in each half of a key.
    """
    groups = _as_read(keys).view(np.int32).reshape(len(keys) // COLUMNS, COLUMNS, -1)
    packed = aligned((len(groups), groups.shape[2], COLUMNS), np.int32)
    packed[:] = groups.transpose(0, 2, 1)
    first = -QUERY_ZERO * halves
    if USED.dot:
        return packed.view(np.int8), first.sum(axis=1, dtype=np.int32)
    return packed.view(np.int8), first.astype(np.int16).view(np.int32).ravel()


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


def _emit_scores(
    emit: _Emitter,
    sums: list[list[ir.Value]],
    of_queries: list[ir.Value],
    of_keys: list[ir.Value],
    scores: ir.Value,
    marks: list[ir.Value],
) -> None:
    builder, lanes = emit.builder, USED.lanes
    key_terms = [
        [emit.load(term, r * lanes, _FLOATS) for term in of_keys] for r in range(USED.registers)
    ]
    for first in range(0, ROWS, MARKED_ROWS):
        masks = [_I64(0)] * len(marks)
        for row in range(first, first + MARKED_ROWS):
            scale, penalty, floor = (emit.broadcast(term, row, _FLOATS) for term in of_queries)
            for r, (key_scale, key_penalty, key_floor) in enumerate(key_terms):
                total = builder.sitofp(sums[row][r], _FLOATS)
                score = builder.fmul(total, builder.fmul(scale, key_scale))
                score = builder.fsub(score, builder.fadd(penalty, key_penalty))
                builder.store(score, emit.at(scores, row * COLUMNS + r * lanes, _FLOATS), align=1)
                shift = (row - first) * COLUMNS + r * lanes
                masks = [
                    builder.or_(mask, emit.bits_above(score, least, shift))
                    for mask, least in zip(masks, (floor, key_floor), strict=False)
                ]
        for mask, side in zip(masks, marks, strict=True):
            builder.store(mask, emit.at(side, first // MARKED_ROWS, _I64))


@intrinsic
def score_tile(  # type: ignore[no-untyped-def]
    typing_context, queries, row, keys, offsets, column, query_terms, key_terms, scores, marks, at
) -> Any:
    """Score the tile at (`row`, `column`) and mark what enters a list of best neighbours.

    `query_terms` and `key_terms` are (3, n): each word's scale, penalty, and the floor that a
    score must pass. The tile becomes the rows from `at` of a `Strip` with these `scores`. `marks`
    is a tuple of its `query_marks` and, where the keys have lists too, its `key_marks`.
    """
    signature = types.void(
        queries, row, keys, offsets, column, query_terms, key_terms, scores, marks, at
    )

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        emit = _Emitter(builder)
        row, column, at = values[1], values[4], values[9]
        queries, keys, offsets, query_terms, key_terms, scores = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, values, strict=True)
            if isinstance(kind, types.Array)
        )

        sides = [
            context.make_array(signature.args[8].dtype)(context, builder, side)
            for side in cgutils.unpack_tuple(builder, values[8])
        ]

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
        _emit_scores(
            emit,
            sums,
            terms(query_terms, row),
            terms(key_terms, column),
            builder.gep(scores.data, [builder.mul(at, _I64(COLUMNS))]),
            [builder.gep(side.data, [builder.udiv(at, _I64(MARKED_ROWS))]) for side in sides],
        )

    return signature, generate
