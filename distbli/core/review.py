"""What people decided about words, as one row of a glossary says it."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import product

from distbli.core.words import normalise_word, with_apostrophe

APPROVED, REJECTED = "approved", "rejected"


def term_key(term: str, language: str = "") -> str:
    """The form in which a language's terms are compared: whatever their case and typography."""
    return " ".join(with_apostrophe(normalise_word(term, True, language)).split())


def is_barred(word: str, barred: Container[str], language: str) -> bool:
    """Whether a word of `language` is among the `barred`, as it is spelt or by its key."""
    return word in barred or term_key(word, language) in barred


@dataclass(frozen=True, eq=False)
class Entry:
    """The term of one row, and by language the translations that were approved or rejected."""

    file: str
    place: str  # such as "row 7"
    language: str
    term: str
    approved: dict[str, list[str]] = field(default_factory=dict)
    rejected: dict[str, list[str]] = field(default_factory=dict)

    def decisions(self, src: str, tgt: str) -> Iterator[tuple[str, str, bool]]:
        """Each pair of words from `src` to `tgt` that it decides, and whether that is approved.

        Approved translations also translate each other. A rejection concerns the term alone.
        """
        for words, approved in ((self.approved, True), (self.rejected, False)):
            if approved or self.language in (src, tgt):
                sides = words | {self.language: [self.term]}
                for source, target in product(sides.get(src, ()), sides.get(tgt, ())):
                    yield source, target, approved
