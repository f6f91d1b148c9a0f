"""A pair of sentences that shows a term and its translation."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # it loads numba, which a sheet from vectors does not need
    from distbli.text.index import IndexedText

OPENING, CLOSING, ARROW = "[[", "]]", " → "
_CONTEXT = 300  # characters on either side of a term
_UNMARKED = 1000  # characters of a line without one


class Sentence(NamedTuple):
    """A line in three parts. As a string it reads `Add a [[layer mask]] to it`."""

    before: str
    term: str  # empty where the line has nothing to mark
    after: str

    @classmethod
    def of(cls, text: "IndexedText", line: int, span: tuple[int, int]) -> "Sentence":
        """A line with a span marked. A very long one is cut short."""
        start, end = span
        if start >= end:
            whole = text.written(*text.line_offsets[line : line + 2].tolist())
            return cls("", "", f"{whole[:_UNMARKED]}…" if len(whole) > _UNMARKED else whole)
        before, term, after = text.marked(line, start, end)
        if len(before) > _CONTEXT:
            before = f"…{before[-_CONTEXT:]}"
        if len(after) > _CONTEXT:
            after = f"{after[:_CONTEXT]}…"
        return cls(before, term, after)

    @property
    def plain(self) -> str:
        """The line without marks."""
        return self.before + self.term + self.after

    def __str__(self) -> str:
        return (
            f"{self.before}{OPENING}{self.term}{CLOSING}{self.after}" if self.term else self.plain
        )


class Example(NamedTuple):
    """Two lines that translate each other. As a string, an arrow stands between them."""

    source: Sentence
    target: Sentence

    def __str__(self) -> str:
        return f"{self.source}{ARROW}{self.target}"
