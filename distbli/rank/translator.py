"""From all the sources that a direction has to the translations of any terms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING

from distbli.align.verdict import ALIGNED_SIGNAL
from distbli.core.ranking import Ranking
from distbli.rank import mixing
from distbli.rank.candidates import Candidates, Source
from distbli.rank.ranker import rank
from distbli.rank.sources.bridges import BridgeSource
from distbli.rank.sources.encoder import EncoderSource
from distbli.rank.sources.seeds import Seeds
from distbli.rank.sources.vectors import MapSource

if TYPE_CHECKING:
    from distbli.rank.sources.text import TextSource


@dataclass(frozen=True)
class Translator:
    """Dictionaries, scores and look-ups all come from here. Any source may be absent."""

    map: MapSource | None = None
    text: "TextSource | None" = None
    encoder: EncoderSource | None = None
    seeds: Seeds | None = None
    bridges: BridgeSource | None = None

    @property
    def sources(self) -> list[Source]:
        """Those that it has."""
        return [source for source in (self.map, self.text, self.encoder, self.bridges) if source]

    @property
    def main(self) -> Source:
        """The source whose vocabulary comes first, and is the one that an encoder encodes."""
        return self.sources[0]

    @property
    def vocabulary(self) -> list[str]:
        """The source terms that belong in a dictionary, the most frequent first."""
        lists = [source.vocabulary for source in self.sources]
        seeded = self.seeds.translations if self.seeds else ()
        return list(dict.fromkeys(chain(*lists, seeded)))

    def spelling_of(self, term: str) -> str | None:
        """A normalised source term as it is translated; None if no source holds it."""
        return next(filter(None, (source.spelling_of(term) for source in self.sources)), None)

    def translate(self, terms: Sequence[str], k: int) -> Ranking:
        """Up to k translations of each of these distinct terms, whatever the other terms are."""
        depth = max(k, mixing.DEPTH) if self.text or self.seeds else k
        ranking = Ranking.empty(terms, depth)
        if self.map:
            _fill(ranking, self.map, terms)
        if self.text:
            self._add_text(ranking, self.text)
        if self.bridges:
            _fill(ranking, self.bridges, terms)
        if self.encoder:  # last, as it has an answer for anything
            _fill(ranking, self.encoder, list(compress(terms, ~ranking.answered)))
        if self.seeds:
            self.seeds.put_first(ranking, mixing.DEPTH)
        return ranking.first(k)

    def reversed(self) -> "Translator":
        """The same sources, from the target language to the source language."""
        return Translator(
            map=self.map and self.map.reversed(),
            text=self.text and self.text.reversed(),
            encoder=self.encoder and self.encoder.reversed(),
            seeds=self.seeds and self.seeds.reversed(),
            bridges=self.bridges and self.bridges.reversed(),
        )

    @property
    def has_weak_map(self) -> bool:
        """Whether its text has only a weak map beside it, so that a word's kin help out."""
        if not (self.text and self.map) or self.encoder:
            return False
        return self.map.trust < 1 or self.map.space.alignment.signal < ALIGNED_SIGNAL

    def mixed(self, terms: Sequence[str], by_map: Ranking | None = None) -> Iterator[Candidates]:
        """The candidates of those terms on which the text has a say, beside that of the vectors.

        The vectors are the map's, whose ranking of the terms may be at hand, or else the encoder's.
        """
        by_vectors, vectors = by_map or Ranking.empty(terms, mixing.DEPTH), self._mixer.vectors
        if not by_map:
            _fill(by_vectors, vectors, list(filter(vectors.spelling_of, terms)))
        return self._mixer.candidates(by_vectors)

    @cached_property
    def _mixer(self) -> mixing.Mixer:
        vectors, seeds = self.map or self.encoder, self.seeds.pairs if self.seeds else ()
        assert self.text and vectors
        return mixing.Mixer(self.text, vectors, self.text.kin(seeds) if self.has_weak_map else None)

    def _add_text(self, ranking: Ranking, text: Source) -> None:
        if not (self.map or self.encoder):
            _fill(ranking, text, ranking.terms)
            return
        _put(ranking, self.mixed(ranking.terms, ranking if self.map else None))


def _fill(ranking: Ranking, source: Source, terms: Sequence[str]) -> None:
    """Let the source answer these of the ranking's terms."""
    _put(ranking, source.candidates(terms, ranking.targets.shape[1]))


def _put(ranking: Ranking, blocks: Iterable[Candidates]) -> None:
    positions = {term: position for position, term in enumerate(ranking.terms)}
    for candidates in blocks:
        ranked = rank(candidates, ranking.targets.shape[1])
        ranking.put([positions[term] for term in candidates.terms], ranked)
