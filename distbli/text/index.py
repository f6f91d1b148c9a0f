"""One language's text, indexed once for all its pairs: its words, their places and their forms."""

from collections import Counter
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import regex

from distbli.core.errors import InputError
from distbli.core.kernels import loop_kernel
from distbli.core.words import known_spelling, normalise_word
from distbli.text.chunks import Chunks, Documents, numbering
from distbli.text.corpus import EncodedCorpus, in_frequency_order, read_only
from distbli.text.cutting import Cutting, cleaned, is_punctuation
from distbli.text.kinship import Spellings
from distbli.text.marks import learn_marks
from distbli.text.unspaced import has_unspaced, learn_pieces

# The flags of a token.
STARTS_LINE = 1
OPENS = 2  # only punctuation stands before it in its line
CLOSES = 4  # or after it
ATTACHED = 8  # no space stands before it
STARTS_SENTENCE = 16  # so a capital says nothing about its word
IN_HEADING = 32  # in a line whose longer words all have capitals
PUNCTUATION = 64

_ENDS_SENTENCE = regex.compile(r"[\p{Sentence_Terminal}:•“«„\"]")
_BRACKET = regex.compile(r'[\p{Ps}\p{Pe}«»“”„"]')
# A word that starts so many sentences and stands inside none is no name. That settles its capital
# unless, as in German, this share of all words have one.
_COMMON, _FEW_CAPITALS = 5, 0.3
_SMALL_VOTES = 3  # a word gets a capital for many reasons, and loses its own for few


class Tokens(NamedTuple):
    """What kernels read of a text. A place is the number of a token in the whole text."""

    ids: np.ndarray
    form_ids: np.ndarray
    flags: np.ndarray  # with one more at the end, which starts a line
    places: np.ndarray  # those of word w are places[place_offsets[w]:place_offsets[w + 1]]
    place_offsets: np.ndarray


@dataclass(frozen=True)
class IndexedText(EncodedCorpus):
    """A corpus that can also be searched, and printed as it was written."""

    forms: list[str]
    form_words: np.ndarray  # int32, each form's word
    form_ids: np.ndarray  # int32, one for each token
    cutting: Cutting

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each word's id."""
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def punctuation(self) -> np.ndarray:
        """For each word, whether it is a punctuation mark."""
        return np.array([is_punctuation(word) for word in self.words])

    @cached_property
    def spellings(self) -> Spellings:
        """The words in Latin letters."""
        return Spellings.of(self.words)

    @cached_property
    def spelt_length(self) -> int:
        """The Latin letters of the whole text, by which two languages' lengths are compared."""
        return int(self.counts @ [len(word) for word in self.spellings.letters])

    @cached_property
    def bare_forms(self) -> list[str]:
        """Each form without the space or hyphen before it."""
        return [self.cutting.bare(form) for form in self.forms]

    @cached_property
    def tokens(self) -> Tokens:
        """The arrays that kernels read, made at their first use."""
        ids, form_ids = read_only(self.ids), read_only(self.form_ids)
        form_flags = np.where(self.punctuation[self.form_words], PUNCTUATION, 0)
        form_flags[[form[0] != " " for form in self.forms]] |= ATTACHED
        ends_sentence = self.punctuation.copy()
        for row in np.flatnonzero(self.punctuation):
            ends_sentence[row] = _ENDS_SENTENCE.match(self.words[row]) is not None
        flags, places = np.zeros(len(ids) + 1, np.uint8), np.empty(len(ids), np.int32)
        _set_flags(
            form_ids,
            read_only(self.line_offsets),
            form_flags=form_flags.astype(np.uint8),
            ends_sentence=ends_sentence[self.form_words],
            ends_heading=np.array([_lacks_capital(form) for form in self.bare_forms]),
            flags=flags,
        )
        place_offsets = np.r_[0, np.cumsum(self.counts)]
        _sort_places(ids, place_offsets.copy(), places)
        return Tokens(ids, form_ids, flags, places, place_offsets)

    def word_ids(self, term: str) -> list[int]:
        """The words that a term is cut into, or none if the text lacks one of them."""
        if term in self.rows:
            return [self.rows[term]]
        ids = []
        for chunk in cleaned(term).split():
            words = self.cutting.words([f" {chunk}"], self.language)
            if words[0] not in self.rows or has_unspaced(chunk):
                words = self.cutting.words(self.cutting.forms(chunk), self.language)
            ids += [self.rows.get(known_spelling(word, self.rows), -1) for word in words]
        return [] if -1 in ids else ids

    def written(self, start: int, end: int) -> str:
        """The tokens from the place `start` up to `end`, exactly as they stand there."""
        if start >= end:
            return ""
        first, *others = self.form_ids[start:end].tolist()
        return self.bare_forms[first] + "".join([self.forms[form] for form in others])

    def printed(self, start: int, end: int) -> str:
        """Those tokens as an entry: without the capitals that they owe to their place."""
        if end - start > 2:
            start, end = self._with_brackets(start, end)
        flags = self.tokens.flags[start]
        if not flags & (STARTS_SENTENCE | IN_HEADING):
            return self.written(start, end)
        parts = []
        for place, form in enumerate(self.form_ids[start:end].tolist(), start):
            if place > start:
                parts.append(self.forms[form].removesuffix(self.bare_forms[form]))
            bare = self.bare_forms[form]
            is_free = not flags & IN_HEADING and (place > start or bare[1:].isupper())
            parts.append(
                bare if is_free or not bare[0].isupper() else self.usual_forms[self.ids[place]]
            )
        return "".join(parts)

    def _with_brackets(self, start: int, end: int) -> tuple[int, int]:
        """The span, with the bracket beside it if it holds only the other one of the pair."""
        if len(_BRACKET.findall(self.written(start, end))) % 2:
            flags = self.tokens.flags
            if not flags[end] & STARTS_LINE and _BRACKET.match(self.words[self.ids[end]]):
                return start, end + 1
            if not flags[start] & STARTS_LINE and _BRACKET.match(self.words[self.ids[start - 1]]):
                return start - 1, end
        return start, end

    def line_of(self, places: np.ndarray) -> np.ndarray:
        """The line in which each place lies."""
        return np.searchsorted(self.line_offsets, places, side="right") - 1

    def line_name(self, line: int) -> tuple[str, int]:
        """A line's document, and its number there, from 1."""
        document = int(np.searchsorted(self.document_offsets, line, side="right")) - 1
        return self.document_names[document], int(line - self.document_offsets[document]) + 1

    def marked(self, line: int, start: int, end: int) -> tuple[str, str, str]:
        """A line in three parts: before the places `start` to `end`, those, and after them."""
        first, last = self.line_offsets[line : line + 2]
        forms = [self.forms[form] for form in self.form_ids[first:last].tolist()]
        span = self.written(start, end)
        before = "".join(forms[: end - first]).removesuffix(span)
        return before.lstrip(" "), span, "".join(forms[end - first :])

    @cached_property
    def usual_forms(self) -> list[str]:
        """Each word as it is written inside a sentence."""
        flags = self.tokens.flags[:-1]
        inside = np.bincount(
            self.form_ids[flags & (STARTS_SENTENCE | IN_HEADING) == 0], minlength=len(self.forms)
        )
        anywhere = np.bincount(self.form_ids, minlength=len(self.forms))
        is_lower = np.array([form[0].islower() for form in self.bare_forms])
        best = np.zeros(len(self.words), np.int64)
        by_votes = np.lexsort(
            (anywhere, is_lower, np.where(is_lower, _SMALL_VOTES * inside, inside))
        )
        best[self.form_words[by_votes]] = by_votes  # the last one stays
        usual = [self.bare_forms[form] for form in best]
        is_known = inside[best] > 0

        capitals_lead: Counter[str] = Counter()
        for row in np.flatnonzero(is_known):
            for ending in _endings(self.words[row]):
                capitals_lead[ending] += 1 if usual[row].istitle() else -1
        capitals = sum(usual[row].istitle() for row in np.flatnonzero(is_known))
        has_few_capitals = capitals < _FEW_CAPITALS * is_known.sum()
        for row in np.flatnonzero(~is_known):
            if not usual[row].istitle():
                continue
            leads = (capitals_lead[ending] for ending in _endings(self.words[row]))
            is_common = has_few_capitals and self.counts[row] >= _COMMON
            if is_common or next(filter(None, leads), 0) < 0:
                usual[row] = normalise_word(usual[row], language=self.language)
        return usual


def _endings(word: str) -> list[str]:
    """A word's last letters, the longest first. Words that end alike have like capitals."""
    return [word[-letters:] for letters in (7, 5, 3)]


def _lacks_capital(form: str) -> bool:
    """Whether a heading could not have this token. Short words stay small even there."""
    if form[0].islower():
        return len(form) > 3
    return form[0].isalpha() and not form[0].isupper()


def index_text(
    language: str, documents: Documents, *, lowercase: bool = True, pretokenised: bool = False
) -> IndexedText:
    """Read (name, lines) documents once, learn how they write words, and index them.

    With `lowercase`, forms that differ in capitals are one word. `pretokenised` text is cut at its
    spaces only.
    """
    chunks = Chunks.read(documents)
    distinct = [cleaned(chunk) or chunk for chunk in chunks.distinct]
    learned, counts = ([], []) if pretokenised else (distinct, chunks.counts)
    cutting = Cutting(
        marks=learn_marks(learned, counts),
        pieces=learn_pieces(learned, counts),
        lowercase=lowercase,
        pretokenised=pretokenised,
    )
    forms, form_ids, line_offsets = chunks.expand(map(cutting.forms, distinct))
    if not forms:
        raise InputError(f"the text of {language} is empty")
    numbers = numbering()
    form_words = np.array([numbers[word] for word in cutting.words(forms, language)], np.int32)
    words, word_counts, ranks = in_frequency_order(list(numbers), form_words[form_ids])
    return IndexedText(
        language=language,
        words=words,
        counts=word_counts,
        ids=ranks[form_words][form_ids],
        line_offsets=line_offsets,
        document_offsets=chunks.document_offsets,
        document_names=chunks.document_names,
        forms=forms,
        form_words=ranks[form_words],
        form_ids=form_ids,
        cutting=cutting,
    )


@loop_kernel()
def _sort_places(ids: np.ndarray, filled: np.ndarray, places: np.ndarray) -> None:
    """`filled` has, for each word, where in `places` its next one goes."""
    for place in range(len(ids)):
        places[filled[ids[place]]] = place
        filled[ids[place]] += 1


@loop_kernel()
def _set_flags(
    form_ids: np.ndarray,
    line_offsets: np.ndarray,
    form_flags: np.ndarray,
    ends_sentence: np.ndarray,
    ends_heading: np.ndarray,
    flags: np.ndarray,
) -> None:
    for line in range(len(line_offsets) - 1):
        start, end = line_offsets[line], line_offsets[line + 1]
        carried, heading = OPENS | STARTS_SENTENCE, IN_HEADING
        for place in range(start, end):
            form = form_ids[place]
            flags[place] = form_flags[form] | carried
            if ends_sentence[form]:
                carried |= STARTS_SENTENCE
            elif not form_flags[form] & PUNCTUATION:
                carried = 0
            if ends_heading[form]:
                heading = 0
        closes = CLOSES
        for place in range(end - 1, start - 1, -1):
            flags[place] |= closes | heading
            if not flags[place] & PUNCTUATION:
                closes = 0
        flags[start] |= STARTS_LINE
    flags[-1] = STARTS_LINE
