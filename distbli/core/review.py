"""What people decided about terms, as one row of a glossary says it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, product
from typing import NamedTuple

from distbli.core.words import loose_spelling, normalise_word

APPROVED, REJECTED = "approved", "rejected"


@lru_cache(1 << 16)
def term_key(term: str, language: str = "") -> str:
    """The form in which a language's terms are compared: whatever their case and typography."""
    return " ".join(loose_spelling(normalise_word(term, language=language)).split())


class Edit(NamedTuple):
    """A term sheet's cell that somebody changed. Either side may be empty."""

    suggested: str
    typed: str


@dataclass(frozen=True, eq=False)
class Entry:
    """The term of one row, and by language what people said of its translations."""

    file: str
    place: str  # such as "row 7"
    language: str
    term: str
    approved: dict[str, list[str]] = field(default_factory=dict)
    rejected: dict[str, list[str]] = field(default_factory=dict)
    edits: dict[str, Edit] = field(default_factory=dict)
    comments: dict[str, list[str]] = field(default_factory=dict)  # the row's are under `language`
    synonyms: Sequence[str] = ()  # of the term, in its own language

    def decisions(self, src: str, tgt: str) -> Iterator[tuple[str, str, bool]]:
        """Each pair of terms from `src` to `tgt` that it decides, and whether that is approved.

        Approved translations also translate each other. A rejection concerns the term alone.
        """
        terms = [self.term, *self.synonyms]
        approved = self.approved | {self.language: terms}
        sources, targets = approved.get(src, []), approved.get(tgt, [])
        for source, target in product(sources, targets):
            yield source, target, True
        if self.language in (src, tgt):
            rejected_targets = product(sources, self.rejected.get(tgt, []))
            rejected_sources = product(self.rejected.get(src, []), targets)
            for source, target in chain(rejected_targets, rejected_sources):
                yield source, target, False
