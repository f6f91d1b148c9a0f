"""One direction's dictionary and look-ups, as an editor leaves them."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import pyarrow as pa

from distbli.api.directions import Filter, StoredPair
from distbli.api.editing import Editor, PlainPair, wanted_choices
from distbli.api.pair import Pair, Translation
from distbli.api.tables import VectorsLike, as_words
from distbli.core.review import term_key
from distbli.formats.locations import Location
from distbli.lexicon.glossary import Decision
from distbli.lexicon.word_forms import Choice, is_word
from distbli.store.dictionaries import SCHEMA


class EditedPair(Pair):
    """A direction whose translations and dictionary go through an editor."""

    def __init__(self, stored: StoredPair, editor: Editor) -> None:
        super().__init__(stored)
        self._plain, self._editor = PlainPair(stored), editor

    def reversed(self) -> "EditedPair":
        return EditedPair(self._plain.stored.reversed(), self._editor)

    def translate(
        self,
        words: str | Iterable[str],
        top_k: int = 5,
        *,
        vectors: Location | VectorsLike | None = None,
    ) -> list[Translation]:
        Filter(top_k)
        asked, editor, plain = as_words(words), self._editor, self._plain
        editor.glossary.asked = set(asked)
        rulings = ((word, editor.glossary.ruling(self.src, self.tgt, word)) for word in asked)
        plain.named = {term_key(word, self.src) for word, ruling in rulings if not ruling.approved}
        found = editor.candidates(plain, asked, top_k, vectors)
        return [
            Translation(word, one.word, rank, *one[1:])  # type: ignore[arg-type]
            for word in asked
            for rank, one in enumerate(editor.choices(plain.stored, word, found[word])[:top_k], 1)
        ]

    def dictionary(
        self,
        top_k: int | None = None,
        *,
        max_words: int | None = None,
        min_confidence: float = 0.0,
        mutual: bool = False,
    ) -> pa.Table:
        wanted = Filter(top_k, max_words, min_confidence, mutual)
        return edited_dictionary(self._editor, self._plain.stored, wanted)


def edited_dictionary(editor: Editor, pair: StoredPair, wanted: Filter) -> pa.Table:
    """The rows of a direction's dictionary that pass the filter. Approved ones always do."""
    if editor.is_idle:
        return pair.dictionary(wanted)
    columns: list[list[object]] = [[] for _ in SCHEMA]
    for term, choices in headwords(editor, pair, wanted):
        for rank, one in enumerate(choices, 1):
            for column, value in zip(columns, (term, one.word, rank, *one[1:3]), strict=True):
                column.append(value)
    return pa.table(columns, schema=SCHEMA)


def headwords(
    editor: Editor, pair: StoredPair, wanted: Filter
) -> Iterator[tuple[str, list[Choice]]]:
    """A direction's source words as they are shown, with their `wanted_choices`."""
    k = wanted.top_k or (1 if wanted.mutual else pair.facts.top_k)
    depth = k if wanted.mutual else editor.depth(pair, k)
    table = pair.dictionary(Filter(depth, wanted.max_words, 0.0, wanted.mutual))
    for term, choices in _headwords(editor, pair, table, 0 if wanted.mutual else k):
        yield term, wanted_choices(choices, k, wanted.min_confidence)


def _headwords(
    editor: Editor, pair: StoredPair, table: pa.Table, k: int
) -> Iterator[tuple[str, list[Choice]]]:
    """Each source word as it is shown, with its choices; then the glossary's other terms."""
    src, tgt = pair.facts.src, pair.facts.tgt
    editor.glossary.asked = ()
    forms, decided = editor.forms(src), editor.glossary.decided(src, tgt)
    names = "source", "target", "score", "confidence"
    rows = zip(*(table[name].to_pylist() for name in names), strict=True)
    found = {
        word: [Choice(target, score, sure, "vocabulary") for _, target, score, sure in own]
        for word, own in groupby(rows, itemgetter(0))
    }
    if k and decided:
        short = [
            word
            for word, own in found.items()
            if k + len(editor.glossary.ruling(src, tgt, word).rejected) > len(own) >= k
        ]
        found |= editor.candidates(PlainPair(pair), short, k)
    # A base form that has a vector speaks for all its forms, and else the most frequent one.
    speakers: dict[str, str] = {}
    for word in found:
        if not editor.printed or is_word(word) or term_key(word, src) in decided:
            is_own = (
                term_key(word, src) in decided and editor.glossary.ruling(src, tgt, word).approved
            )
            head = word if is_own or not editor.base_forms else pair.facts.key(forms.shown(word))
            if head not in speakers or head == word:
                speakers[head] = word
    left = dict(decided)
    for head, word in speakers.items():
        typed = _typed(editor, pair, left.pop(term_key(head, src), ()))
        # In a run that keeps case, Apple and apple each have a turn of their own.
        typed = [term for term in typed if term == word or term not in found]
        if typed and head not in typed and not editor.glossary.ruling(src, tgt, head).approved:
            typed.append(head)  # the glossary has it as a term of its own
        own = found[word]
        if head != word:  # what was rejected for this form must not come back with another
            barred = editor.glossary.ruling(src, tgt, word).bars(tgt)
            own = editor.forms(tgt).allowed(own, barred)
        for term in typed or [forms.shown(word)]:
            yield term, editor.choices(pair, term, own)
    for decisions in left.values():
        for term in _typed(editor, pair, decisions):
            yield term, editor.choices(pair, term, ())


def _typed(editor: Editor, pair: StoredPair, decisions: Iterable[Decision]) -> list[str]:
    terms = dict.fromkeys(one.source for one in decisions if one.approved)
    src, tgt = pair.facts.src, pair.facts.tgt
    return [term for term in terms if editor.glossary.ruling(src, tgt, term).approved]
