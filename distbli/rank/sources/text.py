"""The word links of a parallel text, as a source. It answers any term that occurs in the text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

from distbli.core.arrays import WordPair, blocks
from distbli.core.words import known_spelling
from distbli.rank import weights
from distbli.rank.candidates import Candidates
from distbli.rank.shares import first_places
from distbli.rank.sources.kin import Kin
from distbli.text.bitext import Bitext
from distbli.text.index import IndexedText
from distbli.text.links import Links
from distbli.text.spans import locate

_BLOCK_TERMS = 2000


@dataclass(frozen=True)
class ListedText:
    """A language's text, with the words and phrases that its dictionaries list."""

    indexed: IndexedText
    words: list[str]


@dataclass(frozen=True)
class TextSource:
    """A `bitext`, with the terms of the source's and of the target's dictionary."""

    bitext: Bitext
    vocabulary: Sequence[str]
    target_vocabulary: Sequence[str]
    trust: float = 1.0

    @classmethod
    def of(
        cls, source: ListedText, target: ListedText, links: Links, trust: float = 1.0
    ) -> "TextSource":
        """The source of two texts, and of the links from the first to the second."""
        return cls(Bitext(source.indexed, target.indexed, links), source.words, target.words, trust)

    def spelling_of(self, term: str) -> str | None:
        """See `Source`."""
        if (spelling := known_spelling(term, self._listed)) in self._listed:
            return spelling
        _, tokens, _ = locate(self.bitext.source, term)
        return term if tokens else None

    def candidates(self, terms: Sequence[str], k: int) -> Iterator[Candidates]:
        """See `Source`. A term has as many as the text suggests, whatever k is."""
        held = [term for term in terms if self.spelling_of(term)]
        for block in blocks(len(held), _BLOCK_TERMS):
            found = self.bitext.candidates(held[block])
            yield Candidates(
                origin="text",
                terms=held[block],
                targets=found.keys,
                rivals=found.present & first_places(found.keys),
                scores=found.evidence["span_share"],
                evidence=dict(found.evidence),
                weights=[weights.load("text")],
                trust=self.trust,
            )

    def kin(self, seeds: Sequence[WordPair]) -> Kin:
        """What the text and these seeds say of words that are spelt like theirs."""
        return self._kin_of(tuple(seeds))

    def reversed(self) -> "TextSource":
        """See `Source`."""
        return self._reversed

    @cached_property
    def _reversed(self) -> "TextSource":
        """Kept, with the tables that its bitext builds."""
        return TextSource(
            self.bitext.reversed(),
            vocabulary=self.target_vocabulary,
            target_vocabulary=self.vocabulary,
            trust=self.trust,
        )

    @cached_property
    def _kin_of(self) -> Callable[[Sequence[WordPair]], Kin]:
        """Kept, as it takes far longer to build than to answer a look-up."""
        return lru_cache(1)(partial(Kin, self.bitext))

    @cached_property
    def _listed(self) -> set[str]:
        return set(self.vocabulary)
