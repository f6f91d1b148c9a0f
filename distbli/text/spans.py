"""Runs of tokens in one text: where they occur, and how they sit among their neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distbli.core.kernels import inner_kernel, loop_kernel
from distbli.text.corpus import read_only
from distbli.text.index import (
    ATTACHED,
    IN_HEADING,
    PUNCTUATION,
    STARTS_LINE,
    STARTS_SENTENCE,
    IndexedText,
    Tokens,
)
from distbli.text.unspaced import TSHEG, has_unspaced

ALL = np.int64(2**62)  # a plain constant would have a kernel compiled for its value
_SEARCHED = np.int64(3000)  # places of a phrase's rarest word, from which its count is estimated
_CLITIC = 4  # a neighbour that is so many times as frequent, as `l'` is, makes no word with it
_SURVEYED = 48  # occurrences whose neighbours and capitals are looked at


def find_places(text: IndexedText, words: Sequence[int]) -> np.ndarray:
    """The places at which these words stand in a row, within a line."""
    if not words:
        return np.empty(0, np.int32)
    sought = np.array(words, np.int32)
    sought.flags.writeable = False
    offsets, rarest = text.tokens.place_offsets, max(words)
    of_rarest = text.tokens.places[offsets[rarest] : offsets[rarest + 1]]
    if len(words) == 1:
        return of_rarest
    places = np.empty_like(of_rarest)
    return places[: occurrences(text.tokens, sought, ALL, places)[0]]


def locate(text: IndexedText, term: str) -> tuple[int, int, float]:
    """A term's first place, its tokens, and the share of their letters that it fills.

    In a script without spaces, a term may begin or end inside a piece. It then stands for the
    pieces that hold it most often. A term that the text lacks has no tokens.
    """
    words = text.word_ids(term)
    if len(words) == 1:
        return text.tokens.places[text.tokens.place_offsets[words[0]]], 1, 1.0
    if len(places := find_places(text, words)):
        return places[0], len(words), 1.0
    if not has_unspaced(term):
        return 0, 0, 1.0
    letters = _letters(text.cutting.words(text.cutting.forms("".join(term.split())), text.language))
    holders: dict[tuple[int, ...], list[int]] = {}
    for word, head in _words_with_start(text, letters):
        for start in find_places(text, [word])[:_SEARCHED].tolist():
            end, spelt = start + 1, head
            while letters.startswith(spelt) and spelt != letters:
                if text.tokens.flags[end] & STARTS_LINE:
                    break
                end, spelt = end + 1, spelt + _letters([text.words[text.ids[end]]])
            if spelt.startswith(letters):
                holders.setdefault(tuple(text.ids[start:end]), []).append(start)
    if not holders:
        return 0, 0, 1.0
    holder = max(holders, key=lambda words: len(holders[words]))
    filled = len(letters) / len(_letters([text.words[word] for word in holder]))
    return holders[holder][0], len(holder), filled


def _letters(words: list[str]) -> str:
    return "".join(words).replace(TSHEG, "")


def _words_with_start(text: IndexedText, letters: str) -> list[tuple[int, str]]:
    """The words in which these letters can begin, each with its letters from there on."""
    found = []
    for row, word in enumerate(text.words):
        if letters[0] in word:
            plain = _letters([word])
            heads = (plain[at:] for at in range(len(plain)))
            found += [(row, h) for h in heads if letters.startswith(h) or h.startswith(letters)]
    return found


@loop_kernel()
def occurrences(
    text: Tokens, words: np.ndarray, searched: np.int64, places: np.ndarray
) -> tuple[int, float]:
    """Write the `places` of a run of words, from at most `searched` places of its rarest word.

    Returns how many it wrote, and the run's count in the whole text.
    """
    rarest = 0
    for at in range(len(words)):
        if words[at] > words[rarest]:
            rarest = at
    first, last = text.place_offsets[words[rarest]], text.place_offsets[words[rarest] + 1]
    step, count = 1 + (last - first) // searched, 0
    for at in range(first, last, step):
        start = text.places[at] - rarest
        if stands_at(text.ids, text.flags, words, start):
            places[count] = start
            count += 1
    return count, float(count * step)


@inner_kernel
def stands_at(ids: np.ndarray, flags: np.ndarray, words: np.ndarray, start: int) -> bool:
    """Whether the words stand in a row from this place on, within a line."""
    if start < 0 or start + len(words) > len(ids):
        return False
    for at in range(len(words)):
        if ids[start + at] != words[at] or (at and flags[start + at] & STARTS_LINE):
            return False
    return True


class Survey(NamedTuple):
    """What a text shows of some runs of words. Shares have a column for the left and the right."""

    counts: np.ndarray
    usual_places: np.ndarray  # where each is written as it mostly is inside a sentence
    same_neighbour: np.ndarray  # the share of the commonest word beside it, less one occurrence
    needed_by_neighbour: np.ndarray  # the share of that word's occurrences that stand there
    joined: np.ndarray  # how often a word touches it without a space
    at_break: np.ndarray  # how often punctuation or the line's end is beside it


class _Room(NamedTuple):
    """What the survey of one run of words works in."""

    tally: np.ndarray  # for each word, how often it is the neighbour; 0 between runs
    searched: np.ndarray  # the places that were found
    surveyed: np.ndarray  # an even choice of those. The others have an entry for each of these.
    neighbours: np.ndarray
    ways: np.ndarray  # of writing it, as hashes
    votes: np.ndarray


def survey(text: IndexedText, starts: np.ndarray, sizes: np.ndarray) -> Survey:
    """Survey the runs of words of which one occurrence each is given."""
    shape = len(starts), 2
    found = Survey(
        counts=np.zeros(len(starts), np.float32),
        usual_places=starts.copy(),
        same_neighbour=np.zeros(shape, np.float32),
        needed_by_neighbour=np.zeros(shape, np.float32),
        joined=np.zeros(shape, np.float32),
        at_break=np.zeros(shape, np.float32),
    )
    room = _Room(
        tally=np.zeros(len(text.counts), np.int32),
        searched=np.empty(_SEARCHED, np.int32),
        surveyed=np.empty(_SURVEYED, np.int32),
        neighbours=np.empty(_SURVEYED, np.int32),
        ways=np.empty(_SURVEYED, np.int64),
        votes=np.empty(_SURVEYED, np.float32),
    )
    _survey(text.tokens, read_only(text.counts), starts, sizes, room, found)
    return found


@loop_kernel()
def _survey(
    text: Tokens,
    word_counts: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    room: _Room,
    found: Survey,
) -> None:
    tally, searched, surveyed, neighbours, ways, votes = room
    for span in range(len(starts)):
        size = sizes[span]
        if size == 0:
            continue
        words = text.ids[starts[span] : starts[span] + size]
        if size == 1:
            every = text.places[text.place_offsets[words[0]] : text.place_offsets[words[0] + 1]]
            count = float(len(every))
        else:
            written, count = occurrences(text, words, _SEARCHED, searched)
            every = searched[:written]
        count = found.counts[span] = max(count, 1)
        places = surveyed[: max(min(len(every), _SURVEYED), 1)]
        places[0] = starts[span]  # in case the search has missed them all
        for at in range(min(len(every), _SURVEYED)):
            places[at] = every[at * len(every) // len(places)]
        found.usual_places[span] = _usual_place(
            text.form_ids, text.flags, places, size, ways, votes
        )
        for side in range(2):
            kinds = commonest = most = 0
            for place in places:
                border, beside = (place + size, place + size) if side else (place, place - 1)
                if text.flags[border] & STARTS_LINE or text.flags[beside] & PUNCTUATION:
                    found.at_break[span, side] += 1 / len(places)
                    continue
                word = neighbours[kinds] = text.ids[beside]
                if text.flags[border] & ATTACHED and word_counts[word] < _CLITIC * count:
                    found.joined[span, side] += 1 / len(places)
                kinds += 1
                tally[word] += 1
                if tally[word] > most:
                    commonest, most = word, tally[word]
            for word in neighbours[:kinds]:
                tally[word] = 0
            if most:
                share = (most - 1) / len(places)
                found.same_neighbour[span, side] = share
                found.needed_by_neighbour[span, side] = share * count / word_counts[commonest]


@inner_kernel
def _usual_place(
    form_ids: np.ndarray,
    all_flags: np.ndarray,
    places: np.ndarray,
    size: int,
    ways: np.ndarray,
    votes: np.ndarray,
) -> int:
    """The occurrence whose way of writing wins a vote, in which a forced capital counts little."""
    best = 0
    for at in range(len(places)):
        flags = all_flags[places[at]]
        ways[at], votes[at] = flags & (STARTS_SENTENCE | IN_HEADING), 0
        for place in range(places[at], places[at] + size):
            ways[at] = ways[at] * 1_000_003 + form_ids[place]
        first = 0
        while ways[first] != ways[at]:
            first += 1
        votes[first] += 1e-4 if flags & IN_HEADING else 1e-2 if flags & STARTS_SENTENCE else 1
        if votes[first] > votes[best]:
            best = first
    return places[best]
