"""The whole translation of an occurrence, where its links show a part of it or nothing.

An aligner will not link a frequent term to a word that translates it only once, and that is just
what an inconsistency is. But the word is left over, between those that the term's neighbours have.
"""

from typing import NamedTuple

import numpy as np

from distbli.core.kernels import kernel
from distbli.terminology.word_links import NO_CONTENT, UNLINKED, WordLinks
from distbli.text.bitext import Bitext, Occurrences

FILLED = 0.5  # the chance that is given to a gap's word

_LIKELY = 0.4  # the chance of a span that needs no second look
_LONGER = 4  # tokens that a translation may have more than its term
_FREE = 0.8  # the freedom of a word that may complete a phrase
_BETWEEN = 2  # grammatical words between two words of a translation
_SAME_NEIGHBOUR, _STRANGE_NEIGHBOUR = 0.5, 0.7
_LEAST_FIT, _LEAD = 0.7, 1.1  # of the best word for a gap, and its factor over the next


class Surroundings(NamedTuple):
    """What kernels read of `WordLinks`. A rank counts the content words up to a place."""

    choices: np.ndarray
    chosen: np.ndarray
    anchors: np.ndarray
    freedom: np.ndarray
    source_ranks: np.ndarray
    target_ranks: np.ndarray
    usual: np.ndarray  # for each source place, its word's usual translation
    words: np.ndarray  # for each target place
    word_pairs: np.ndarray  # each two target words that stand side by side, packed and sorted
    is_punctuation: np.ndarray  # for each target place
    source_lines: np.ndarray  # their offsets
    target_lines: np.ndarray

    @classmethod
    def of(cls, bitext: Bitext, links: WordLinks) -> "Surroundings":
        """Those of a bitext."""
        target, words = bitext.target, bitext.target.ids.astype(np.int64)
        return cls(
            choices=links.choices,
            chosen=links.chosen,
            anchors=links.anchors,
            freedom=links.freedom,
            source_ranks=np.cumsum(links.chosen != NO_CONTENT),
            target_ranks=np.cumsum(links.is_content[target.ids]),
            usual=links.translations[bitext.source.ids],
            words=words,
            word_pairs=np.unique(words[:-1] << 32 | words[1:]),
            is_punctuation=target.punctuation[target.ids],
            source_lines=bitext.source.line_offsets.copy(),
            target_lines=target.line_offsets.copy(),
        )


def whole_spans(text: Surroundings, found: Occurrences) -> tuple[np.ndarray, np.ndarray]:
    """The target spans of these occurrences and their chances, with the gaps filled."""
    spans, chances = found.target_spans.copy(), found.chances.copy()
    _complete(text, found.source_spans, found.source_lines, found.target_lines, spans, chances)
    return spans, chances


@kernel()
def _complete(
    text: Surroundings,
    terms: np.ndarray,
    source_lines: np.ndarray,
    target_lines: np.ndarray,
    spans: np.ndarray,
    chances: np.ndarray,
) -> None:
    for row in range(len(terms)):
        if chances[row] == 1:  # the term is the whole line
            continue
        first, last = terms[row, 0], terms[row, 1]
        start, end = spans[row, 0], spans[row, 1]
        longest, unlinked, is_linked = max(last - first + _LONGER, end - start), 0, False
        for place in range(first, last):
            # The words between them lower a span's chance: `vaccin contre la COVID-19`.
            chosen = text.chosen[place]
            if chosen >= 0 and start < end:
                start, end, is_linked = min(start, chosen), max(end, chosen + 1), True
            elif chosen == UNLINKED:
                unlinked += 1
        if end - start > longest:  # it is strewn over its line
            chances[row] = 0
            continue
        is_borrowed = text.anchors[first:last].max() < 0 and not text.freedom[start:end].any()
        if is_borrowed or (unlinked and not is_linked and chances[row] < _LIKELY):
            word = _gap_word(text, first, last, source_lines[row], target_lines[row])
            if word < 0:
                continue
            start, end, chances[row] = word, word + 1, FILLED
        words = text.source_ranks[last - 1] - text.source_ranks[first] + 1
        for _ in range(min(unlinked, words - 1)):
            start, end = _with_free_neighbour(text, start, end, target_lines[row])
        spans[row, 0], spans[row, 1] = start, end


@kernel(error_model="numpy")
def _gap_word(text: Surroundings, first: int, last: int, line: int, target_line: int) -> int:
    """The place of the one left-over word that sits as the term `first` to `last` does, or -1."""
    start, end = text.target_lines[target_line], text.target_lines[target_line + 1]
    left, right = first - 1, last
    while left >= text.source_lines[line] and text.anchors[left] < 0:
        left -= 1
    while right < text.source_lines[line + 1] and text.anchors[right] < 0:
        right += 1
    # Without a linked word on a side, the line's edge serves.
    ranks = text.source_ranks
    if left < text.source_lines[line]:
        left_gap = ranks[first] - (ranks[left] if left >= 0 else 0)
        left_rank = text.target_ranks[start - 1] if start else 0
    else:
        left_gap, left_rank = ranks[first] - ranks[left], text.target_ranks[text.anchors[left]]
    if right == text.source_lines[line + 1]:
        right_gap, right_rank = (
            ranks[right - 1] + 1 - ranks[last - 1],
            text.target_ranks[end - 1] + 1,
        )
    else:
        right_gap, right_rank = (
            ranks[right] - ranks[last - 1],
            text.target_ranks[text.anchors[right]],
        )

    best, best_fit, next_fit = -1, 0.0, 0.0
    for place in range(start, end):
        if not text.freedom[place]:
            continue
        rank = text.target_ranks[place]
        fit = _nearness(left_gap, rank - left_rank) + _nearness(right_gap, right_rank - rank)
        # Any token beside the term, such as an article or a comma, may be linked beside the word.
        if first > text.source_lines[line] and 0 <= text.choices[first - 1] == place - 1:
            fit += _SAME_NEIGHBOUR
        if last < text.source_lines[line + 1] and text.choices[last] == place + 1:
            fit += _SAME_NEIGHBOUR
        # A rival keeps the company of the usual translation.
        if place > start and not _stand_together(text, text.words[place - 1], text.usual[first]):
            fit *= _STRANGE_NEIGHBOUR
        if place + 1 < end and not _stand_together(
            text, text.usual[last - 1], text.words[place + 1]
        ):
            fit *= _STRANGE_NEIGHBOUR
        fit *= text.freedom[place]
        if fit > best_fit:
            best, best_fit, next_fit = place, fit, best_fit
        elif fit > next_fit:
            next_fit = fit
    return best if best_fit >= max(_LEAST_FIT, _LEAD * next_fit) else -1


@kernel()
def _stand_together(text: Surroundings, left: int, right: int) -> bool:
    pair = left << 32 | right
    at = np.searchsorted(text.word_pairs, pair)
    return bool(at < len(text.word_pairs) and text.word_pairs[at] == pair)


@kernel(error_model="numpy")
def _nearness(source_gap: int, target_gap: int) -> float:
    """1 where a word is next to an anchor as the term is; a little less on its other side."""
    nearness = 1 / max(source_gap, abs(target_gap), 1)
    return nearness if target_gap > 0 else 0.8 * nearness


@kernel()
def _with_free_neighbour(text: Surroundings, start: int, end: int, line: int) -> tuple[int, int]:
    """A span with the nearest content word beside it, if that is left over."""
    is_open = [True, True]  # on the left, and on the right
    for distance in range(_BETWEEN + 1):
        for side, place in enumerate((start - 1 - distance, end + distance)):
            is_inside = text.target_lines[line] <= place < text.target_lines[line + 1]
            if not (is_open[side] and is_inside) or text.is_punctuation[place]:
                is_open[side] = False
            elif text.freedom[place] >= _FREE:
                return min(start, place), max(end, place + 1)
            elif place == 0 or text.target_ranks[place] > text.target_ranks[place - 1]:
                is_open[side] = False
    return start, end
