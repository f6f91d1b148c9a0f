"""A linked text, prepared for the search of terms and of their translations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from distbli.terminology.inflection import Affixes, folded
from distbli.text.bitext import Bitext, Occurrences
from distbli.text.cutting import cleaned, is_punctuation
from distbli.text.entries import function_words
from distbli.text.links import SURE
from distbli.text.unspaced import has_unspaced

Span = tuple[int, int]  # places, from the first token up to the one after the last

_LINKED = 0.4  # the chance from which a token counts as choosing another
_GRAMMATICAL_SHARE = 0.0005  # of all tokens, that a grammatical word has at least
# How often such a word translates another, at most; and one that also looks like a function word.
_RARELY_CHOSEN, _SOMETIMES_CHOSEN = 0.25, 0.6
_KNOWN = 5  # occurrences, from which a word has a usual translation
_FEW_EXPECTED = 3  # usual translations in a line, below which chance may leave it with none
_LEAST_USUAL = 0.35  # of those that are expected
_LONGER = 4  # tokens that a translation may have more than its term
_STEM = 4  # letters
_NEIGHBOURS = 3  # tokens on either side of a term that may form a compound with it
_UNLINKED, _NO_CONTENT = -1, -2  # in place of the target place that a token chooses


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
    chance: float
    is_compound: bool  # the target span translates a neighbour too: `layer` in `Ebenenmaske`
    may_be_compound: bool  # nothing else is linked to some neighbour


class Concordance:
    """Finds terms in the source of a `bitext`, and wordings in its target. Keep it for reuse."""

    def __init__(self, bitext: Bitext) -> None:
        self.bitext, self.source, self.target = bitext, bitext.source, bitext.target
        self._wordings: dict[bytes, Wording] = {}

    def occurrences(self, found: Sequence[tuple[np.ndarray, int]]) -> Iterator[list[Occurrence]]:
        """The occurrences of each of some terms, which are given by their places and their size."""
        paired = [(places[self.bitext.is_paired[places]], size) for places, size in found]
        by_size = defaultdict(list)
        for places, size in paired:
            by_size[size].append(places)
        rows = {
            size: self._rows(self.bitext.occurrences_at(np.concatenate(parts), size), size)
            for size, parts in by_size.items()
        }
        for places, size in paired:
            yield [next(rows[size]) for _ in range(len(places))]

    def wording(self, term: str) -> Wording:
        """A term of the target language as it is compared. The text need not have it."""
        text = self.target
        forms = [form for chunk in cleaned(term).split() for form in text.cutting.forms(chunk)]
        words = [w for w in text.cutting.words(forms, text.language) if not is_punctuation(w)]
        is_light = [word in text.rows and self._is_light[text.rows[word]] for word in words]
        return self._wording([folded(word) for word in words], is_light)

    def wording_at(self, span: Span) -> Wording:
        """The same for a span of the target."""
        ids = self.target.ids[span[0] : span[1]]
        if (key := ids.tobytes()) not in self._wordings:
            rows = [row for row in ids.tolist() if not self.target.punctuation[row]]
            words = [self.target_affixes.words[row] for row in rows]
            self._wordings[key] = self._wording(words, [self._is_light[row] for row in rows])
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
        stem = part.letters if len(part.letters) <= _STEM else part.letters[:-1]
        return len(stem) >= _STEM - 1 and any(stem in word for word in whole.words)

    def find(self, wording: Wording, line: int) -> list[Span]:
        """Where a line of the target has any form of a wording."""
        start, end = self.target.line_offsets[line : line + 2].tolist()
        rows = enumerate(self.target.ids[start:end].tolist(), start)
        spelt = self.target_affixes.words
        if wording.is_unspaced:
            return _find_letters(wording.letters, [(place, spelt[row]) for place, row in rows])
        tokens = [
            (place, spelt[row])
            for place, row in rows
            if not self._is_light[row] or spelt[row] in wording.words
        ]
        size, are_akin, found = len(wording.words), self.target_affixes.are_akin, []
        for at in range(len(tokens) - size + 1 if size else 0):
            if are_akin(wording.words[0], tokens[at][1]):
                places, words = zip(*tokens[at : at + size], strict=True)
                if all(map(are_akin, wording.words[1:], words[1:])):
                    found.append((places[0], places[-1] + 1))
        return found

    @cached_property
    def target_affixes(self) -> Affixes:
        """The endings and prefixes of the target language."""
        return Affixes(self.target.words)

    @cached_property
    def translations(self) -> np.ndarray:
        """For each source word, the target word that it is linked to most often, or -1."""
        links, best = self.bitext.links, np.full(len(self.source.words), -1)
        is_content = ~np.array(self._is_light)[links.target.pair_words]
        order = np.lexsort((links.pair_links, is_content))
        best[links.source.pair_words[order]] = links.target.pair_words[order]  # the last one stays
        return best

    @cached_property
    def base_forms(self) -> np.ndarray:
        """For each source word, the word that it is an inflection of, or else itself.

        `screening` is no mere form of `screen` where the two are translated by different words.
        """
        bases = np.arange(len(self.source.words))
        spelt, translations = self.target_affixes.words, self.translations
        for form, base, is_regular in reversed(Affixes(self.source.words).inflections()):
            is_alike = self.target_affixes.differ_in_ending(
                spelt[translations[form]], spelt[translations[base]]
            )
            if is_regular or is_alike:
                bases[form] = base
        return bases[bases]

    def _wording(self, words: list[str], is_light: list[bool]) -> Wording:
        letters = "".join(words)
        content = [word for word, light in zip(words, is_light, strict=True) if not light]
        if is_unspaced := has_unspaced(letters):
            content = [self._bare_piece(word) for word in content]
        return Wording(tuple(content or words), letters, is_unspaced, not content)

    def _bare_piece(self, piece: str) -> str:
        """A piece of a script without spaces may have a grammatical word in it: `的患者`."""
        rows = self.target.rows
        for cut in range(1, len(piece)):
            head, tail = piece[:cut], piece[cut:]
            for word, other in ((head, tail), (tail, head)):
                if len(word) > 1 and word in rows and other in rows and self._is_light[rows[other]]:
                    return self._bare_piece(word)
        return piece

    @cached_property
    def _chosen(self) -> np.ndarray:
        """For each source place, the target place that it chooses."""
        links = self.bitext.links
        source, target = links.source, links.target
        places = np.repeat(source.starts, np.diff(links.link_offsets)) + source.positions
        # With the chance in the upper byte, the largest number is the likeliest link.
        likeliest = np.zeros(len(self.source.ids), np.uint16)
        np.maximum.at(likeliest, places, source.chances.astype(np.uint16) << 8 | target.positions)

        segments = np.repeat(np.arange(len(source.sizes)), source.sizes)
        positions = np.arange(len(segments)) - (np.cumsum(source.sizes) - source.sizes)[segments]
        chances, choices = np.divmod(
            likeliest[source.starts[links.originals[segments]] + positions], 256
        )
        chosen = np.full(len(self.source.ids), _UNLINKED)
        chosen[source.starts[segments] + positions] = np.where(
            chances >= _LINKED * SURE, target.starts[segments] + choices, _UNLINKED
        )
        is_function = function_words(self.source) | self.source.punctuation
        chosen[is_function[self.source.ids]] = _NO_CONTENT
        return chosen

    @cached_property
    def _is_light(self) -> list[bool]:
        """For each target word, whether it is grammatical: frequent, but rarely a translation."""
        text = self.target
        chosen = np.bincount(text.ids[self._chosen[self._chosen >= 0]], minlength=len(text.words))
        is_frequent = text.counts >= max(_GRAMMATICAL_SHARE * len(text.ids), 10)
        most = np.where(function_words(text), _SOMETIMES_CHOSEN, _RARELY_CHOSEN) * text.counts
        return (is_frequent & (chosen < most) & ~text.punctuation).tolist()

    @cached_property
    def _is_translated(self) -> np.ndarray:
        """For each source line, whether enough of its words have their usual translation there.

        Memories hold pairs of lines that do not belong together, whose words are linked anyhow.
        """
        text, chosen = self.source, self._chosen
        is_telling = (chosen != _NO_CONTENT) & (text.counts[text.ids] >= _KNOWN)
        is_usual = (chosen >= 0) & (self.target.ids[chosen] == self.translations[text.ids])
        telling, usual = (
            np.diff(np.r_[0, np.cumsum(mask)][text.line_offsets])
            for mask in (is_telling, is_telling & is_usual)
        )
        expected = telling * usual.sum() / max(telling.sum(), 1)
        return (expected < _FEW_EXPECTED) | (usual >= _LEAST_USUAL * expected)

    def _rows(self, found: Occurrences, size: int) -> Iterator[Occurrence]:
        starts, ends = found.source_spans.T
        spans, chances = self._completed(found, size)
        distances = np.arange(_NEIGHBOURS)
        neighbours = np.c_[starts[:, None] - 1 - distances, ends[:, None] + distances]
        offsets, lines = self.source.line_offsets, found.source_lines[:, None]
        is_in_line = (offsets[lines] <= neighbours) & (neighbours < offsets[lines + 1])
        chosen = np.where(is_in_line, self._chosen.take(neighbours, mode="clip"), _NO_CONTENT)
        is_shared = (spans[:, :1] <= chosen) & (chosen < spans[:, 1:])
        return map(
            Occurrence,
            found.source_lines.tolist(),
            map(tuple, found.source_spans.tolist()),
            found.target_lines.tolist(),
            map(tuple, spans.tolist()),
            np.where(self._is_translated[found.source_lines], chances, 0).tolist(),
            is_shared.any(axis=1).tolist(),
            (chosen == _UNLINKED).any(axis=1).tolist(),
        )

    def _completed(self, found: Occurrences, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest spans with their chances, grown to hold what each word of a phrase chooses.

        The words between those lower a span's chance: `vaccin contre la COVID-19`. A translation
        that is strewn over its line has no chance.
        """
        spans, chances = found.target_spans, found.chances
        chosen = self._chosen[found.source_spans[:, :1] + np.arange(size)]
        is_linked = (chosen >= 0) & (spans[:, :1] < spans[:, 1:]) & (chances[:, None] < 1)
        first = np.where(is_linked, chosen, spans[:, :1]).min(axis=1)
        end = np.where(is_linked, chosen + 1, spans[:, 1:]).max(axis=1)
        grown = np.c_[np.minimum(first, spans[:, 0]), np.maximum(end, spans[:, 1])]
        is_compact = grown[:, 1] - grown[:, 0] <= np.maximum(
            size + _LONGER, spans[:, 1] - spans[:, 0]
        )
        return np.where(is_compact[:, None], grown, spans), np.where(is_compact, chances, 0)


def overlap(first: Span, second: Span) -> bool:
    """Whether two spans share a token."""
    return first[0] < second[1] and second[0] < first[1]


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
