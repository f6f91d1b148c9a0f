"""From the links of a source span's occurrences to the target spans that may translate it."""

from typing import NamedTuple

import numpy as np

from distbli.core.kernels import inner_kernel, loop_kernel
from distbli.text.index import ATTACHED, CLOSES, OPENS, PUNCTUATION, Tokens
from distbli.text.line_pairs import LONGEST, Segments, hash_words
from distbli.text.links import SURE
from distbli.text.spans import ALL, occurrences, stands_at

WEIGHED = 100  # occurrences of a frequent term, and as many again that are whole segments
_LONGER = 5  # tokens that a translation may have more than its term
_LIGHTEST = 0.01  # a span with a smaller share of an occurrence is dropped
_WHOLE_WEIGHT = 3.0  # a segment that is the term counts as so many occurrences
# A token that nothing else claims may belong to a span, more readily inside it than at its edge.
_FREE_INSIDE, _FREE_EDGE, _DOUBT = 0.5, 0.1, 0.02
_SLOTS = 2**15  # more than the spans that one term can collect


class Linked(NamedTuple):
    """What kernels read of two texts and their links."""

    source: Tokens
    target: Tokens
    source_side: Segments
    target_side: Segments
    segment_of: np.ndarray  # for each source place, or -1
    originals: np.ndarray
    link_offsets: np.ndarray
    source_positions: np.ndarray
    target_positions: np.ndarray
    source_chances: np.ndarray
    target_chances: np.ndarray


# What `gather` measures of each candidate, in the order of its last axis.
MEASURES = (
    "weight",  # its shares of the term's occurrences, summed
    "best_weight",  # the largest of them
    "wins",  # occurrences in which it is the likeliest span
    "together",  # occurrences whose segment has it
    "whole",  # segments that are the term and the candidate, and nothing else
    # These are summed over `together`:
    "first_belongs",  # how surely its first token belongs to the term
    "last_belongs",
    "before_belongs",  # the same for the token before it
    "after_belongs",
    "chooses_term",  # how surely its tokens choose the term's
    "chosen_by_term",  # how surely the term's tokens choose its own
    "least_chosen",  # the same for the term's token that does so least
    "claimed",  # how much the rest of the source line chooses it
)
_WEIGHT, _BEST_WEIGHT, _WINS, _TOGETHER, _WHOLE, _SUMMED = range(6)


class Gathered(NamedTuple):
    """The heaviest target spans of each term. A place that is not filled has size 0."""

    starts: np.ndarray  # (terms, places), one occurrence of each span
    sizes: np.ndarray
    measures: np.ndarray  # (terms, places, MEASURES)
    counts: np.ndarray  # (terms,), occurrences in the whole text
    distinct: np.ndarray  # occurrences in segments that have links of their own
    weighed: np.ndarray  # those of them that were looked at
    whole: np.ndarray  # those of these that are a whole segment


class _Room(NamedTuple):
    """What the work on one occurrence needs."""

    starts: np.ndarray  # of its target spans
    ends: np.ndarray
    weights: np.ndarray
    belongs: np.ndarray  # for each target token, how surely it belongs to the term,
    free: np.ndarray  # or to nothing
    chosen: np.ndarray  # for each token of the term, how surely it chooses a candidate

    @classmethod
    def empty(cls, longest_term: int) -> "_Room":
        starts, ends = np.empty((2, LONGEST), np.int64)
        weights, belongs, free = np.empty((3, LONGEST), np.float32)
        return cls(starts, ends, weights, belongs, free, np.empty(longest_term, np.float32))


@inner_kernel
def _belonging(text: Linked, place: int, size: int, belongs: np.ndarray, free: np.ndarray) -> None:
    """For each target token of the segment, how surely it belongs to a source span, or to none."""
    segment = text.originals[text.segment_of[place]]
    first = place - text.source_side.starts[text.segment_of[place]]
    for j in range(text.target_side.sizes[segment]):
        belongs[j], free[j] = 0, 1
    for link in range(text.link_offsets[segment], text.link_offsets[segment + 1]):
        j = text.target_positions[link]
        chance = (np.float32(text.source_chances[link]) + text.target_chances[link]) / (2 * SURE)
        if first <= text.source_positions[link] < first + size:
            belongs[j] = min(belongs[j] + chance, 1)
        free[j] = max(free[j] - chance, 0)


@inner_kernel
def _is_whole(flags: np.ndarray, place: int, size: int) -> bool:
    return flags[place] & OPENS != 0 and flags[place + size - 1] & CLOSES != 0


@inner_kernel
def _weigh_spans(text: Linked, place: int, size: int, room: _Room) -> int:
    """Fill in the target spans of one occurrence with their chances, and return their number.

    A span's odds are the product of its tokens' odds of belonging to the term.
    """
    starts, ends, weights, belongs, free, _ = room
    segment, flags = text.segment_of[place], text.target.flags
    first, length = text.target_side.starts[segment], text.target_side.sizes[segment]
    if _is_whole(text.source.flags, place, size):
        start, end = first, first + length
        while start < end and flags[start] & PUNCTUATION:
            start += 1
        while start < end and flags[end - 1] & PUNCTUATION:
            end -= 1
        if 0 < end - start <= 2 * size + _LONGER:
            starts[0], ends[0], weights[0] = start, end, 1
            return 1

    _belonging(text, place, size, belongs, free)
    has_punctuation = False
    for at in range(place, place + size):
        has_punctuation |= text.source.flags[at] & PUNCTUATION != 0
    count, total = 0, 1.0  # the term may have no translation here
    for start in range(length):
        if flags[first + start] & PUNCTUATION:
            continue
        odds, strongest = 1.0, 0.0
        for j in range(start, min(length, start + size + _LONGER)):
            against = 1 - belongs[j] + _DOUBT
            at_edge = (belongs[j] + _FREE_EDGE * free[j] + _DOUBT / 4) / against
            strongest = max(strongest, belongs[j])
            if flags[first + j] & PUNCTUATION:
                if not (has_punctuation or flags[first + j] & flags[first + j + 1] & ATTACHED):
                    break
            elif strongest > _DOUBT and odds * at_edge > _LIGHTEST * total and count < len(starts):
                starts[count], ends[count] = first + start, first + j + 1
                weights[count] = odds * at_edge
                total += weights[count]
                count += 1
            inside = (belongs[j] + _FREE_INSIDE * free[j] + _DOUBT) / against
            odds *= at_edge if j == start else inside
    for at in range(count):
        weights[at] /= total
    return count


def best_spans(text: Linked, places: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """For each occurrence, the start and end of its likeliest target span, and that one's chance.

    Where there is none, the span is empty and lies at the start of the target segment.
    """
    spans, chances = np.empty((len(places), 2), np.int64), np.zeros(len(places), np.float32)
    _best_spans(text, places, size, _Room.empty(size), spans, chances)
    return spans, chances


@loop_kernel()
def _best_spans(
    text: Linked, places: np.ndarray, size: int, room: _Room, spans: np.ndarray, chances: np.ndarray
) -> None:
    starts, ends, weights = room.starts, room.ends, room.weights
    for at in range(len(places)):
        spans[at, 0] = spans[at, 1] = text.target_side.starts[text.segment_of[places[at]]]
        for span in range(_weigh_spans(text, places[at], size, room)):
            if weights[span] > chances[at]:
                spans[at, 0], spans[at, 1], chances[at] = starts[span], ends[span], weights[span]


@inner_kernel
def _sample(text: Linked, places: np.ndarray, size: int) -> tuple[int, int]:
    """Move to the front an even choice of the occurrences that have links of their own.

    Returns how many it chose, and among how many. Whole segments are chosen from apart.
    """
    usable = wholes = 0
    for place in places:
        segment = text.segment_of[place]
        if segment >= 0 and text.originals[segment] == segment:
            places[usable] = place
            usable += 1
            if _is_whole(text.source.flags, place, size):
                wholes += 1
    others = usable - wholes
    chosen = of_wholes = of_others = 0  # each kind gains credit, and spends it on a choice
    for place in places[:usable]:
        if _is_whole(text.source.flags, place, size):
            is_chosen, of_wholes = divmod(of_wholes + min(WEIGHED, wholes), wholes)
        else:
            is_chosen, of_others = divmod(of_others + min(WEIGHED, others), others)
        if is_chosen:
            places[chosen] = place
            chosen += 1
    return chosen, usable


class _Tally(NamedTuple):
    """The spans of one term so far, with a hash table that finds one by its words."""

    rows: np.ndarray  # for each slot of the table, or -1
    slots: np.ndarray  # this and the others have one row for each span
    hashes: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray
    measures: np.ndarray


def gather(text: Linked, term_starts: np.ndarray, term_sizes: np.ndarray, most: int) -> Gathered:
    """The `most` heaviest target spans of each source span, over its occurrences."""
    terms = len(term_starts)
    found = Gathered(
        starts=np.zeros((terms, most), np.int64),
        sizes=np.zeros((terms, most), np.int64),
        measures=np.zeros((terms, most, len(MEASURES)), np.float32),
        counts=np.zeros(terms, np.int64),
        distinct=np.zeros(terms, np.float32),
        weighed=np.zeros(terms, np.float32),
        whole=np.zeros(terms, np.float32),
    )
    tally = _Tally(
        rows=np.full(_SLOTS, -1),
        slots=np.empty(_SLOTS, np.int64),
        hashes=np.empty(_SLOTS, np.uint64),
        starts=np.empty(_SLOTS, np.int64),
        sizes=np.empty(_SLOTS, np.int64),
        measures=np.empty((_SLOTS, _SUMMED), np.float32),
    )
    room = _Room.empty(term_sizes.max(initial=0))
    places = np.empty(np.diff(text.source.place_offsets).max(initial=0), np.int32)
    _gather(text, term_starts, term_sizes, places, room, tally, found)
    return found


@loop_kernel()
def _gather(
    text: Linked,
    term_starts: np.ndarray,
    term_sizes: np.ndarray,
    places: np.ndarray,
    room: _Room,
    tally: _Tally,
    found: Gathered,
) -> None:
    for term in range(len(term_starts)):
        size = term_sizes[term]
        if size == 0:
            continue
        words = text.source.ids[term_starts[term] : term_starts[term] + size]
        count = found.counts[term] = occurrences(text.source, words, ALL, places)[0]
        weighed, found.distinct[term] = _sample(text, places[:count], size)
        chosen, found.weighed[term] = places[:weighed], weighed
        spans, found.whole[term] = _tally_spans(text, chosen, size, room, tally)
        for rank in range(min(found.starts.shape[1], spans)):
            best = 0
            for row in range(spans):
                if tally.measures[row, _WEIGHT] > tally.measures[best, _WEIGHT]:
                    best = row
            found.starts[term, rank], found.sizes[term, rank] = (
                tally.starts[best],
                tally.sizes[best],
            )
            for measure in range(_SUMMED):
                found.measures[term, rank, measure] = tally.measures[best, measure]
            tally.measures[best, _WEIGHT] = -1
        for place in chosen:
            _measure(
                text, place, size, room, found.starts[term], found.sizes[term], found.measures[term]
            )


@inner_kernel
def _tally_spans(
    text: Linked, places: np.ndarray, size: int, room: _Room, tally: _Tally
) -> tuple[int, int]:
    """Fill the tally from a term's occurrences. Returns its spans, and the whole segments met."""
    starts, ends, weights, measures = room.starts, room.ends, room.weights, tally.measures
    spans = wholes = 0
    for place in places:
        count = _weigh_spans(text, place, size, room)
        is_whole = count == 1 and weights[0] == 1
        winner, winning = -1, 0.0
        for span in range(count):
            if weights[span] < _LIGHTEST:
                continue
            hashed = hash_words(np.uint64(0), text.target.ids, starts[span], ends[span])
            slot = np.int64(hashed % np.uint64(_SLOTS))
            while tally.rows[slot] >= 0 and tally.hashes[tally.rows[slot]] != hashed:
                slot = (slot + 1) % _SLOTS
            if tally.rows[slot] < 0:
                tally.rows[slot], tally.slots[spans], tally.hashes[spans] = spans, slot, hashed
                tally.starts[spans], tally.sizes[spans] = starts[span], ends[span] - starts[span]
                for measure in range(_SUMMED):
                    measures[spans, measure] = 0
                spans += 1
            row = tally.rows[slot]
            measures[row, _WEIGHT] += _WHOLE_WEIGHT if is_whole else weights[span]
            measures[row, _BEST_WEIGHT] = max(measures[row, _BEST_WEIGHT], weights[span])
            if weights[span] > winning:
                winner, winning = row, weights[span]
        if winner >= 0:
            measures[winner, _WINS] += 1
        if is_whole:
            measures[winner, _WHOLE] += 1
            wholes += 1
    for row in range(spans):
        tally.rows[tally.slots[row]] = -1
    return spans, wholes


@inner_kernel
def _measure(
    text: Linked,
    place: int,
    size: int,
    room: _Room,
    starts: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to the measures of each candidate that stands in the segment of this occurrence."""
    segment = text.segment_of[place]
    first, length = text.target_side.starts[segment], text.target_side.sizes[segment]
    term_start = place - text.source_side.starts[segment]
    belongs, free, chosen = room.belongs, room.free, room.chosen
    _belonging(text, place, size, belongs, free)
    for rank in range(len(starts)):
        width = sizes[rank]
        if width == 0:
            break
        words, start = text.target.ids[starts[rank] : starts[rank] + width], -1
        for j in range(length - width + 1):
            if text.target.ids[first + j] != words[0]:
                continue
            if stands_at(text.target.ids, text.target.flags, words, first + j) and (
                start < 0 or belongs[j] > belongs[start]
            ):
                start = j
        if start < 0:
            continue
        end, chooses, claimed = start + width, 0.0, 0.0
        for i in range(size):
            chosen[i] = 0
        for link in range(text.link_offsets[segment], text.link_offsets[segment + 1]):
            if start <= text.target_positions[link] < end:
                i = text.source_positions[link] - term_start
                if 0 <= i < size:
                    chooses += text.target_chances[link] / SURE
                    chosen[i] += text.source_chances[link] / SURE
                else:
                    claimed += text.source_chances[link] / SURE
        total, least = 0.0, np.inf
        for i in range(size):
            total, least = total + chosen[i], min(least, chosen[i])
        sums[rank, _TOGETHER] += 1
        summed = (
            np.float64(belongs[start]),
            np.float64(belongs[end - 1]),
            np.float64(belongs[start - 1]) if start > 0 else 0.0,
            np.float64(belongs[end]) if end < length else 0.0,
            chooses / width,
            total / size,
            least,
            claimed,
        )
        for at in range(len(summed)):
            sums[rank, _SUMMED + at] += summed[at]
