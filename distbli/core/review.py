"""What people decided about terms, as one row of a glossary says it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from distbli.core.words import normalise_word, with_apostrophe

APPROVED, REJECTED = "approved", "rejected"


def term_key(term: str, language: str = "") -> str:
    """The form in which a language's terms are compared: whatever their case and typography."""
    return " ".join(with_apostrophe(normalise_word(term, True, language)).split())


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

    def decisions(self, src: str, tgt: str) -> Iterator[tuple[str, str, bool]]:
        """Each pair of terms from `src` to `tgt` that it decides, and whether that is approved.

        Approved translations also translate each other. A rejection concerns the term alone.
        """
        for terms, approved in ((self.approved, True), (self.rejected, False)):
            if approved or self.language in (src, tgt):
                sides = terms | {self.language: [self.term]}
                for source, target in product(sides.get(src, ()), sides.get(tgt, ())):
                    yield source, target, approved
