"""Pairs of lines as the segments that the aligner reads, and which words meet in them."""

from typing import NamedTuple

import numpy as np

from distbli.core.kernels import inner_kernel, loop_kernel
from distbli.text.index import IndexedText, Tokens

LONGEST = 200  # tokens of a segment; longer lines are cut, both at the same shares of their length
_COUNTED_PLACES = 2000  # of a frequent word, to find the words that it meets
_LEVELS = 128  # of association, each a sixth of a doubling below the last


class Segments(NamedTuple):
    """One language's side of some segments."""

    starts: np.ndarray
    sizes: np.ndarray

    def only(self, kept: np.ndarray | slice) -> "Segments":
        """Some of the segments."""
        return Segments(self.starts[kept], self.sizes[kept])


def cut_segments(
    source: IndexedText, target: IndexedText, source_lines: np.ndarray, target_lines: np.ndarray
) -> tuple[Segments, Segments]:
    """Both sides of these pairs of lines, in parts of at most `LONGEST` tokens."""
    source_whole = whole_lines(source, source_lines)
    target_whole = whole_lines(target, target_lines)
    parts = -(-np.maximum(source_whole.sizes, target_whole.sizes) // LONGEST)
    line = np.repeat(np.arange(len(parts)), parts)
    part = np.arange(len(line)) - (np.cumsum(parts) - parts)[line]

    def cut(whole: Segments) -> Segments:
        start = whole.sizes[line] * part // parts[line]
        end = whole.sizes[line] * (part + 1) // parts[line]
        return Segments(whole.starts[line] + start, end - start)

    source_side, target_side = cut(source_whole), cut(target_whole)
    filled = (source_side.sizes > 0) & (target_side.sizes > 0)
    return source_side.only(filled), target_side.only(filled)


def whole_lines(text: IndexedText, lines: np.ndarray) -> Segments:
    """These lines, each as one segment."""
    return Segments(text.line_offsets[lines], np.diff(text.line_offsets)[lines])


def find_originals(
    source: IndexedText, target: IndexedText, source_side: Segments, target_side: Segments
) -> np.ndarray:
    """For each segment, the first one that has the same words on both sides."""
    hashes = np.zeros(len(source_side.starts), np.uint64)
    _hash_on(hashes, source.tokens.ids, source_side)
    _hash_on(hashes, target.tokens.ids, target_side)
    _, first, same = np.unique(hashes, return_index=True, return_inverse=True)
    return first[same]


@inner_kernel
def hash_words(mixed: np.uint64, ids: np.ndarray, start: int, end: int) -> np.uint64:
    """The hash `mixed`, continued over the words from `start` up to `end`."""
    mixed += np.uint64(end - start << 32)
    for place in range(start, end):
        mixed = (mixed ^ np.uint64(ids[place])) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed


@loop_kernel()
def _hash_on(hashes: np.ndarray, ids: np.ndarray, side: Segments) -> None:
    for at in range(len(hashes)):
        hashes[at] = hash_words(hashes[at], ids, side.starts[at], side.starts[at] + side.sizes[at])


def segment_of_places(side: Segments, places: int) -> np.ndarray:
    """For each of a text's places, the segment in which it lies, or -1."""
    segments = np.full(places, -1, np.int32)
    _number_places(side, segments)
    return segments


@loop_kernel()
def _number_places(side: Segments, segments: np.ndarray) -> None:
    for at in range(len(side.starts)):
        for place in range(side.starts[at], side.starts[at] + side.sizes[at]):
            segments[place] = at


class Meetings(NamedTuple):
    """Pairs of words that share segments, in the order of their first words."""

    words: np.ndarray
    others: np.ndarray
    strengths: np.ndarray


class _Room(NamedTuple):
    """What the search for one word's meetings works in."""

    other_counts: np.ndarray  # these three have an entry for each word of the other text
    meetings: np.ndarray  # 0 between words
    last_met: np.ndarray
    met: np.ndarray  # the words that it has met, and the level of each
    levels: np.ndarray
    at_level: np.ndarray  # how many there are at each level


def strongest_meetings(
    text: Tokens, side: Segments, other: Tokens, other_side: Segments, most: int, doubt: float
) -> Meetings:
    """For each word, about the `most` words of the other text that go with it most strongly.

    Strength is (meetings - doubt)² / (one's count × the other's count), between 0 and 1.
    """
    others, most_kept = len(other.place_offsets) - 1, 2 * most * len(text.place_offsets)
    room = _Room(
        other_counts=np.zeros(others, np.float32),
        meetings=np.zeros(others, np.float32),
        last_met=np.full(others, -1, np.int32),
        met=np.empty(others, np.int32),
        levels=np.empty(others, np.int32),
        at_level=np.empty(_LEVELS, np.int64),
    )
    found = Meetings(
        words=np.empty(most_kept, np.int32),
        others=np.empty(most_kept, np.int32),
        strengths=np.empty(most_kept, np.float32),
    )
    segment_of = segment_of_places(side, len(text.ids))
    kept = _meet(text, segment_of, other, other_side, most, doubt, room, found)
    return Meetings(found.words[:kept], found.others[:kept], found.strengths[:kept])


@loop_kernel()
def _meet(
    text: Tokens,
    segment_of: np.ndarray,
    other: Tokens,
    other_side: Segments,
    most: int,
    doubt: float,
    room: _Room,
    found: Meetings,
) -> int:
    """Fill the first rows of `found`, and return their number."""
    other_counts, meetings, last_met, met, levels, at_level = room
    (words, others, strengths), filled = found, 0
    for at in range(len(other_side.starts)):
        for place in range(other_side.starts[at], other_side.starts[at] + other_side.sizes[at]):
            other_counts[other.ids[place]] += 1
    for word in range(len(text.place_offsets) - 1):
        first, last = text.place_offsets[word], text.place_offsets[word + 1]
        step, count, kinds = 1 + (last - first) // _COUNTED_PLACES, 0, 0
        for at in range(first, last, step):
            segment = segment_of[text.places[at]]
            if segment < 0:
                continue
            count += step
            start = other_side.starts[segment]
            for partner in other.ids[start : start + other_side.sizes[segment]]:
                if meetings[partner] == 0:
                    met[kinds] = partner
                    kinds += 1
                if last_met[partner] != at:
                    last_met[partner] = at
                    meetings[partner] += step

        for level in range(_LEVELS):
            at_level[level] = 0
        for at in range(kinds):
            together = min(meetings[met[at]], other_counts[met[at]]) - doubt
            meetings[met[at]] = together**2 / (count * other_counts[met[at]])
            levels[at] = min(-6 * np.log2(meetings[met[at]] + np.float32(1e-9)), _LEVELS - 1)
            at_level[levels[at]] += 1
        weakest, stronger = _LEVELS, 0
        for level in range(_LEVELS):
            if stronger + at_level[level] >= most:
                weakest = level
                break
            stronger += at_level[level]
        ties_left = 2 * most - stronger
        for at in range(kinds):
            if levels[at] == weakest:
                ties_left -= 1
            is_kept = levels[at] < weakest or (levels[at] == weakest and ties_left >= 0)
            if is_kept and meetings[met[at]] > 0:
                words[filled], others[filled] = word, met[at]
                strengths[filled] = meetings[met[at]]
                filled += 1
            meetings[met[at]] = 0
    return filled
