"""What all files of several languages have in common: units, each with a text in some of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

# The text of a sentence or message, by the tag that the file has for each language.
TextUnit = dict[str, str]
READ_AS_TEXT = (
    "parallel text is read from <lang>.txt, OPUS's files, TMX, XLIFF, gettext's PO and MO, tables "
    "of sentences (CSV, TSV, .xlsx), and JSON lines or Parquet with a field for each language"
)


class Bitext(Protocol):
    """A file, or a few that belong together, with the same text in several languages."""

    @property
    def files(self) -> tuple[str, ...]:
        """Every location that its units rest on."""

    def describe(self, tag: str) -> str:
        """Which part of it the language with this tag is, for a message."""

    def units(self, encoding: str) -> Iterator[TextUnit]:
        """Stream its units. A format that states its own encoding ignores the one given."""


@dataclass(frozen=True)
class Side:
    """One language of a bitext, before the languages of the run are named."""

    bitext: Bitext
    corpus: str  # the bitext's name, by which two languages know that they share it
    tag: str
    name: str = ""  # for the run's language, where users know it by one, as `pt_BR` in po/pt_BR.po
    is_original: bool = False  # whether the others were translated from it
