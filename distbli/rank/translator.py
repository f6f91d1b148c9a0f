"""From all the sources that a direction has to the translations of any terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

from distbli.core.ranking import Ranking
from distbli.rank.candidates import Source
from distbli.rank.ranker import rank
from distbli.rank.sources.encoder import EncoderSource
from distbli.rank.sources.vectors import MapSource

if TYPE_CHECKING:
    from distbli.rank.sources.text import TextSource


@dataclass(frozen=True)
class Translator:
    """Dictionaries, scores and look-ups all come from here. Any source may be absent."""

    map: MapSource | None = None
    text: "TextSource | None" = None
    encoder: EncoderSource | None = None

    @property
    def sources(self) -> list[Source]:
        """Those that it has."""
        return [source for source in (self.map, self.text, self.encoder) if source]

    @property
    def main(self) -> Source:
        """The source whose vocabulary comes first, and is the one that an encoder encodes."""
        return self.sources[0]

    @property
    def vocabulary(self) -> list[str]:
        """The source terms that belong in a dictionary, the most frequent first."""
        return list(dict.fromkeys(term for source in self.sources for term in source.vocabulary))

    def spelling_of(self, term: str) -> str | None:
        """A normalised source term as it is translated; None if no source holds it."""
        return next(filter(None, (source.spelling_of(term) for source in self.sources)), None)

    def translate(self, terms: Sequence[str], k: int) -> Ranking:
        """Up to k translations of each of these distinct terms, whatever the other terms are."""
        ranking = Ranking.empty(terms, k)
        positions = {term: position for position, term in enumerate(terms)}
        for source in self.sources:
            unanswered = list(compress(terms, ~ranking.answered))
            for candidates in source.candidates(unanswered, k):
                ranking.put([positions[term] for term in candidates.terms], rank(candidates, k))
        return ranking

    def reversed(self) -> "Translator":
        """The same sources, from the target language to the source language."""
        return Translator(
            map=self.map and self.map.reversed(),
            text=self.text and self.text.reversed(),
            encoder=self.encoder and self.encoder.reversed(),
        )
