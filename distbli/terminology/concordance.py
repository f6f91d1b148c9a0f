"""A linked text, prepared for the search of terms and of their translations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from distbli.terminology.gaps import FILLED, Surroundings, whole_spans
from distbli.terminology.inflection import Affixes, folded
from distbli.terminology.word_links import NO_CONTENT, UNLINKED, WordLinks
from distbli.text.bitext import Bitext, Occurrences
from distbli.text.cutting import cleaned, is_punctuation
from distbli.text.spans import find_places, locate
from distbli.text.unspaced import has_unspaced

Span = tuple[int, int]  # places, from the first token up to the one after the last

_STEM = 4  # letters
_NEIGHBOURS = 3  # tokens on either side of a term that may form a compound with it


class Wording(NamedTuple):
    """A translation as it is compared. `Masque de calque` has the `words` masque and calque."""

    words: tuple[str, ...]  # folded, and without grammatical ones
    letters: str  # of all its words
    is_unspaced: bool
    is_grammatical: bool  # it has no other words


class Occurrence(NamedTuple):
    """One place where a term stands, and what seems to translate it there."""

    source_line: int
    source: Span
    target_line: int
    target: Span  # empty where nothing does
    context: int  # the other tokens of the source line
    chance: float  # 1 only where the term is its whole line
    is_compound: bool  # the target span translates a neighbour too: `layer` in `Ebenenmaske`
    may_be_compound: bool  # nothing else is linked to some neighbour


class Concordance:
    """Finds terms in the source of a `bitext`, and wordings in its target. Keep it for reuse."""

    def __init__(self, bitext: Bitext) -> None:
        self.bitext, self.source, self.target = bitext, bitext.source, bitext.target
        self.links = WordLinks(bitext)
        self._wordings: dict[bytes, Wording] = {}

    def places(self, term: str) -> tuple[np.ndarray, int]:
        """Where a term starts in the source, in any capitals, and its number of tokens."""
        words = self.source.word_ids(term)
        if len(places := find_places(self.source, words)) or not has_unspaced(term):
            return places, len(words)
        start, size, _ = locate(self.source, term)  # it may be cut otherwise within a line
        return find_places(self.source, self.source.ids[start : start + size].tolist()), size

    def occurrences(self, found: Sequence[tuple[np.ndarray, int]]) -> Iterator[list[Occurrence]]:
        """The occurrences of each of some terms, which are given by their places and their size."""
        paired = [(places[self.bitext.is_paired[places]], size) for places, size in found]
        by_size = defaultdict(list)
        for places, size in paired:
            by_size[size].append(places)
        rows = {
            size: self._rows(self.bitext.occurrences_at(np.concatenate(parts), size))
            for size, parts in by_size.items()
        }
        for places, size in paired:
            yield [next(rows[size]) for _ in range(len(places))]

    def wording(self, term: str) -> Wording:
        """A term of the target language as it is compared. The text need not have it."""
        text = self.target
        forms = [form for chunk in cleaned(term).split() for form in text.cutting.forms(chunk)]
        words = [w for w in text.cutting.words(forms, text.language) if not is_punctuation(w)]
        is_grammatical = [
            word in text.rows and self._is_grammatical[text.rows[word]] for word in words
        ]
        return self._wording([folded(word) for word in words], is_grammatical)

    def wording_at(self, span: Span) -> Wording:
        """The same for a span of the target."""
        ids = self.target.ids[span[0] : span[1]]
        if (key := ids.tobytes()) not in self._wordings:
            rows = [row for row in ids.tolist() if not self._is_punctuation[row]]
            words = [self.target_affixes.words[row] for row in rows]
            self._wordings[key] = self._wording(words, [self._is_grammatical[row] for row in rows])
        return self._wordings[key]

    def are_forms(self, first: Wording, second: Wording) -> bool:
        """Whether two translations of one term differ only in inflection and grammatical words."""
        if first.is_unspaced or second.is_unspaced:
            return "".join(first.words) == "".join(second.words)
        if len(first.words) != len(second.words):
            return False
        return all(map(self.target_affixes.are_akin, first.words, second.words))

    def is_inside(self, part: Wording, whole: Wording) -> bool:
        """Whether a longer word holds a wording's stem, as `Farbmodus` holds that of `Farbe`."""
        return bool(stem := _stem(part)) and any(stem in word for word in whole.words)

    def compounds(self, part: Wording, line: int) -> list[Span]:
        """The words of a target line that hold a wording's stem."""
        start, end = self.target.line_offsets[line : line + 2].tolist()
        rows, stem = enumerate(self.target.ids[start:end].tolist(), start), _stem(part)
        spelt = self.target_affixes.words
        return [(place, place + 1) for place, row in rows if stem and stem in spelt[row]]

    def find(self, wording: Wording, line: int) -> list[Span]:
        """Where a line of the target has any form of a wording."""
        if not wording.letters:
            return []
        start, end = self.target.line_offsets[line : line + 2].tolist()
        rows = enumerate(self.target.ids[start:end].tolist(), start)
        spelt = self.target_affixes.words
        if wording.is_unspaced:
            return _find_letters(wording.letters, [(place, spelt[row]) for place, row in rows])
        words, is_grammatical = wording.words, self._is_grammatical
        tokens = [
            (place, spelt[row])
            for place, row in rows
            if not is_grammatical[row] or spelt[row] in words
        ]
        found, are_akin = [], self.target_affixes.are_akin
        first, last = words[0][:1], words[0][-1:]
        for at in range(len(tokens) - len(words) + 1):
            word = tokens[at][1]
            # Two forms share their first letter or their last, which is far sooner seen.
            if (word[:1] == first or word[-1:] == last) and are_akin(words[0], word):
                places, others = zip(*tokens[at : at + len(words)], strict=True)
                if all(map(are_akin, words[1:], others[1:])):
                    found.append((places[0], places[-1] + 1))
        return found

    @cached_property
    def target_affixes(self) -> Affixes:
        """The endings and prefixes of the target language."""
        return Affixes(self.target.words)

    @cached_property
    def base_forms(self) -> np.ndarray:
        """For each source word, the word that it is an inflection of, or else itself.

        `screening` is no mere form of `screen` where the two are translated by different words.
        """
        bases = np.arange(len(self.source.words))
        spelt, translations = self.target_affixes.words, self.links.translations
        for form, base, is_regular in reversed(Affixes(self.source.words).inflections()):
            is_alike = self.target_affixes.differ_in_ending(
                spelt[translations[form]], spelt[translations[base]]
            )
            if is_regular or is_alike:
                bases[form] = base
        return bases[bases]

    def _wording(self, words: list[str], is_grammatical: list[bool]) -> Wording:
        letters = "".join(words)
        content = [word for word, skipped in zip(words, is_grammatical, strict=True) if not skipped]
        if is_unspaced := has_unspaced(letters):
            content = [self._bare_piece(word) for word in content]
        return Wording(tuple(content or words), letters, is_unspaced, not content)

    def _bare_piece(self, piece: str) -> str:
        """A piece of a script without spaces may have a grammatical word in it: `的患者`."""
        rows = self.target.rows
        for cut in range(1, len(piece)):
            head, tail = piece[:cut], piece[cut:]
            for word, other in ((head, tail), (tail, head)):
                if (
                    len(word) > 1
                    and word in rows
                    and other in rows
                    and self._is_grammatical[rows[other]]
                ):
                    return self._bare_piece(word)
        return piece

    @cached_property
    def _is_punctuation(self) -> list[bool]:
        return self.target.punctuation.tolist()

    @cached_property
    def _is_grammatical(self) -> list[bool]:
        return self.links.is_grammatical.tolist()

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings.of(self.bitext, self.links)

    def _rows(self, found: Occurrences) -> Iterator[Occurrence]:
        starts, ends = found.source_spans.T
        spans, chances = whole_spans(self._surroundings, found)
        distances = np.arange(_NEIGHBOURS)
        neighbours = np.c_[starts[:, None] - 1 - distances, ends[:, None] + distances]
        offsets, lines = self.source.line_offsets, found.source_lines[:, None]
        is_in_line = (offsets[lines] <= neighbours) & (neighbours < offsets[lines + 1])
        chosen = np.where(
            is_in_line, self.links.chosen_by_parts.take(neighbours, mode="clip"), NO_CONTENT
        )
        is_shared = (spans[:, :1] <= chosen) & (chosen < spans[:, 1:])
        return map(
            Occurrence,
            found.source_lines.tolist(),
            map(tuple, found.source_spans.tolist()),
            found.target_lines.tolist(),
            map(tuple, spans.tolist()),
            (np.diff(offsets)[found.source_lines] - (ends - starts)).tolist(),
            np.where(self.links.is_translated[found.source_lines], chances, 0).tolist(),
            (is_shared.any(axis=1) & (chances != FILLED)).tolist(),
            (chosen == UNLINKED).any(axis=1).tolist(),
        )


def overlap(first: Span, second: Span) -> bool:
    """Whether two spans share a token."""
    return first[0] < second[1] and second[0] < first[1]


def _stem(wording: Wording) -> str:
    """What a compound has of a wording; nothing if chance could put so few letters into a word."""
    letters = wording.letters
    if len(letters) < _STEM - 1 and not wording.is_unspaced:
        return ""
    return letters if len(letters) <= _STEM else letters[:-1]


def _find_letters(letters: str, tokens: list[tuple[int, str]]) -> list[Span]:
    """The spans that hold these letters, wherever the (place, word) tokens were cut."""
    line = "".join([word for _, word in tokens])
    if letters not in line:
        return []
    places, found, at = [place for place, word in tokens for _ in word], [], 0
    while (at := line.find(letters, at)) >= 0:
        found.append((places[at], places[at + len(letters) - 1] + 1))
        at += len(letters)
    return found
