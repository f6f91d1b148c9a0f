"""A multilingual encoder, as a source. It has an answer for any term."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from distbli.core.arrays import Floats
from distbli.rank import weights
from distbli.rank.candidates import Candidates
from distbli.rank.sources.in_space import candidates_in
from distbli.rank.space import Space

Encode = Callable[[list[str]], Floats]  # runs the model on some terms


@dataclass(frozen=True)
class EncoderSource:
    """`space` holds the encodings of both vocabularies, and `encode` makes those of other terms."""

    space: Space
    encode: Encode
    trust: float = 1.0

    @property
    def vocabulary(self) -> Sequence[str]:
        """See `Source`."""
        return self.space.source.words

    def spelling_of(self, term: str) -> str | None:
        """See `Source`."""
        return term if term in self.space.source.language.rows else None

    def candidates(self, terms: Sequence[str], k: int) -> Iterator[Candidates]:
        """See `Source`."""
        known, queries = self.space.source.language.rows, []
        if rows := [known[term] for term in terms if term in known]:
            queries.append(self.space.known(rows))
        if others := [term for term in terms if term not in known and term.strip()]:
            queries.append(self.space.unseen(others, self.encode(others)))
        sets = [weights.load("encoder_alone")]
        for some in queries:
            yield from candidates_in(
                self.space,
                some,
                k,
                origin="encoder",
                weights=sets,
                backend="symmetric",
                trust=self.trust,
            )

    def reversed(self) -> "EncoderSource":
        """See `Source`."""
        return replace(self, space=self.space.reversed())
