"""The user's seed dictionary, which goes before whatever is induced."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from distbli.core.arrays import WordPair
from distbli.core.ranking import Choice, Ranking

ORIGIN = "seeds"
CONFIDENCE = 0.95  # 1 is for approved entries, and seeds may come from a noisy list or another run


@dataclass(frozen=True)
class Seeds:
    """Pairs of terms that the user gave as translations."""

    pairs: Sequence[WordPair]

    @cached_property
    def translations(self) -> dict[str, list[str]]:
        """Each source term's seeded translations, in the order given."""
        found = defaultdict(list)
        for source, target in dict.fromkeys(self.pairs):
            found[source].append(target)
        return dict(found)

    def reversed(self) -> "Seeds":
        """The same pairs, from the target language to the source language."""
        return Seeds([(target, source) for source, target in self.pairs])

    def put_first(self, ranking: Ranking, depth: int) -> None:
        """Move each term's seeded translations to the front of its ranking.

        Of several, those among the first `depth` induced ones lead, in the order that they had.
        """
        for position, term in enumerate(ranking.terms):
            if seeded := self.translations.get(term):
                induced = ranking.entries(position)
                others = [entry for entry in induced if entry.target not in seeded]
                ranking.set_entries(position, _seed_entries(seeded, induced[:depth]) + others)


def _seed_entries(seeded: list[str], induced: list[Choice]) -> list[Choice]:
    top_score = induced[0].score if induced else 0.0
    entries = {
        entry.target: Choice(
            entry.target, top_score, max(entry.confidence, CONFIDENCE), f"{ORIGIN}+{entry.origin}"
        )
        for entry in induced
        if entry.target in seeded
    }
    for target in seeded:
        entries.setdefault(target, Choice(target, top_score, CONFIDENCE, ORIGIN))
    return list(entries.values())
