"""Whether lines translate each other at all, and where a text slips by a line or a few.

Each word's likeliest partner is learned from one half of the lines and looked for in the other
half, so no line vouches for itself.
"""

from dataclasses import dataclass

import numpy as np

from distbli.core.kernels import inner_kernel, loop_kernel
from distbli.text.corpus import paired_lines
from distbli.text.index import IndexedText, Tokens
from distbli.text.line_pairs import Segments, find_originals, strongest_meetings, whole_lines
from distbli.text.links import Slip

REACH = 4  # lines, up or down
_LOST = -REACH - 1  # stands for the offset of a line that matches none within reach
_LEAST_SURPRISE = 1.5  # nats; a partner that most lines have says nothing
_CHANCE_SURPRISE = 30.0  # is added to both sides of the signal, so a few lines prove nothing
# A line's score for an offset: up to 4 for its words, down to -2 for its length, and a bonus for
# staying in place. A slip pays for its start and its end, so it takes about five clear lines.
_FULL_SURPRISE, _WORDS, _LENGTH, _IN_PLACE, _SWITCH = 12.0, 4.0, 2.0, 0.8, 7.0


@dataclass(frozen=True)
class Pairing:
    """The pairs of lines that are in place, how well they match, and where the others are."""

    source_lines: np.ndarray
    target_lines: np.ndarray
    signal: float
    slips: list[Slip]


def check_pairing(source: IndexedText, target: IndexedText) -> Pairing:
    """Compare each line of the source with its partner, and with the lines around that."""
    source_lines, target_lines = paired_lines(source, target)
    if not len(source_lines):
        return Pairing(source_lines, target_lines, signal=1.0, slips=[])
    source_side, target_side = whole_lines(source, source_lines), whole_lines(target, target_lines)
    originals = find_originals(source, target, source_side, target_side)
    is_original = originals == np.arange(len(originals))
    line_count = len(target.line_offsets) - 1
    offsets_tried = np.arange(-REACH, REACH + 1, dtype=np.int32)
    around: np.ndarray = target_lines.astype(np.int32)[:, None] + offsets_tried
    around %= line_count

    surprise = np.empty(around.shape, np.float32)
    for half in (0, 1):
        tested = originals % 2 == half
        learned = is_original & ~tested
        partners = _partners(source, target, source_side.only(learned), target_side.only(learned))
        surprise[tested] = _surprise(
            source.tokens,
            source_side.only(tested),
            partners,
            target.tokens,
            target.line_offsets.copy(),
            around[tested],
        )

    scores = _WORDS * np.minimum(surprise / _FULL_SURPRISE, 1)
    target_sizes = np.diff(target.line_offsets).astype(np.float32)
    scores -= _LENGTH * _length_misfit(source_side.sizes, target_sizes[around])
    scores[:, REACH] += _IN_PLACE
    lost = scores[:, REACH] + _lost_lead(surprise[:, REACH], source_side.sizes)
    scores = np.column_stack([lost.astype(np.float32), scores])
    offsets = _best_path(scores, _SWITCH) + _LOST
    in_place = offsets == 0
    # Leaving out lost lines must not make a text of unrelated lines look better.
    counted = is_original & (in_place | (offsets == _LOST))
    totals = surprise[counted].sum(axis=0, dtype=np.float64) + _CHANCE_SURPRISE
    return Pairing(
        source_lines=source_lines[in_place],
        target_lines=target_lines[in_place],
        signal=float(totals[REACH] / totals[[0, 1, -2, -1]].mean()),
        slips=_slips(source, source_lines, offsets),
    )


def _partners(
    source: IndexedText, target: IndexedText, source_side: Segments, target_side: Segments
) -> np.ndarray:
    """For each source word, the same word in the target or else the one it meets most, or -1."""
    met = strongest_meetings(source.tokens, source_side, target.tokens, target_side, 1, 1.0)
    partners = np.full(len(source.words), -1)
    by_strength = np.argsort(met.strengths, kind="stable")
    partners[met.words[by_strength]] = met.others[by_strength]  # the last one stays
    namesakes = np.array([target.rows.get(word, -1) for word in source.words])
    is_as_common = 4 * target.counts[namesakes] >= source.counts
    return np.where((namesakes >= 0) & is_as_common, namesakes, partners)


def _length_misfit(sizes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From 0 for two lines whose lengths fit, to 1 where they are far apart."""
    expected = (sizes * others[:, REACH].sum() / sizes.sum()).astype(np.float32)[:, None]
    return np.minimum((others - expected) ** 2 / (2 * (others + expected) + 8), 1)


def _lost_lead(surprise: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Up to 1 for a line with far fewer partners than its length promises, and else down to -3."""
    promised = sizes * (surprise.sum(dtype=np.float64) / sizes.sum())
    return np.clip((promised / 5 - surprise - 1) / 2, -3, 1).astype(np.float32)


def _slips(source: IndexedText, lines: np.ndarray, offsets: np.ndarray) -> list[Slip]:
    documents = np.searchsorted(source.document_offsets, lines, side="right")
    starts = np.flatnonzero(np.r_[True, (np.diff(offsets) != 0) | (np.diff(documents) != 0)])
    slips = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        if offsets[start]:
            document, first_line = source.line_name(lines[start])
            _, last_line = source.line_name(lines[end - 1])
            offset = 0 if offsets[start] == _LOST else int(offsets[start])
            slips.append(Slip(document, first_line, last_line, offset))
    return slips


def _surprise(
    source: Tokens,
    side: Segments,
    partners: np.ndarray,
    target: Tokens,
    line_offsets: np.ndarray,
    around: np.ndarray,
) -> np.ndarray:
    """For each segment and each target line `around` it, how unlikely its partners are there."""
    surprise = np.zeros(around.shape, np.float32)
    marks = np.full((2, len(target.place_offsets)), -1)
    _add_surprise(source, side, partners, target, line_offsets, around, marks, surprise)
    return surprise


@loop_kernel()
def _add_surprise(
    source: Tokens,
    side: Segments,
    partners: np.ndarray,
    target: Tokens,
    line_offsets: np.ndarray,
    around: np.ndarray,
    marks: np.ndarray,
    surprise: np.ndarray,
) -> None:
    wanted_by, found_in = marks[0], marks[1]  # for each word, the last segment and the last cell
    for at in range(len(around)):
        for place in range(side.starts[at], side.starts[at] + side.sizes[at]):
            wanted_by[partners[source.ids[place]]] = at  # no partner marks the spare last entry
        for column in range(around.shape[1]):
            start, end = line_offsets[around[at, column]], line_offsets[around[at, column] + 1]
            cell = at * around.shape[1] + column
            for word in target.ids[start:end]:
                if wanted_by[word] == at and found_in[word] != cell:
                    found_in[word] = cell
                    count = target.place_offsets[word + 1] - target.place_offsets[word]
                    nats = np.log(len(target.ids) / (count * (end - start)))
                    if nats > _LEAST_SURPRISE:
                        surprise[at, column] += nats


def _best_path(scores: np.ndarray, switch: float) -> np.ndarray:
    """The column of each row that makes the highest total, less `switch` for each change.

    The path starts from the middle column.
    """
    totals = np.full(scores.shape[1], -switch)
    totals[len(totals) // 2] = 0
    came_from, path = np.empty(scores.shape, np.int8), np.empty(len(scores), np.int64)
    _find_path(scores, switch, totals, came_from, path)
    return path


@loop_kernel()
def _find_path(
    scores: np.ndarray, switch: float, totals: np.ndarray, came_from: np.ndarray, path: np.ndarray
) -> None:
    rows, columns = scores.shape
    for row in range(rows):
        best = _highest(totals)
        switched = totals[best] - switch
        for column in range(columns):
            came_from[row, column] = column if totals[column] >= switched else best
            totals[column] = max(totals[column], switched) + scores[row, column]
    column = _highest(totals)
    for row in range(rows - 1, -1, -1):
        path[row] = column
        column = came_from[row, column]


@inner_kernel
def _highest(totals: np.ndarray) -> int:
    best = 0
    for at in range(len(totals)):
        if totals[at] > totals[best]:
            best = at
    return best
