"""Which words of a shared space belong together, for the diagnostics."""

from collections.abc import Iterable, Sequence

from distbli.core.arrays import Pairs
from distbli.pipeline.method import Method
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Space
from distbli.rank.translator import Translator

_FEW_GOLD_PAIRS = 100
_TRANSLATED = 10_000  # as far as the frequency bands go


class Correspondence:
    """Which words belong together: by gold where there is enough of it, and else by the run."""

    def __init__(
        self, space: Space, settings: Method, gold: Iterable[tuple[str, list[str]]]
    ) -> None:
        self.languages = source, target = space.source.language, space.target.language
        self._space = space
        self.greedy, self.top = settings.greedy, settings.greedy.words
        # As the method saw them: the lengths of modern vectors would drown all else.
        self.as_given = settings.scaling == "none" or "greedy" in settings.start
        self.vectors = [
            side.vectors if self.as_given else side.normalised(slice(None))
            for side in self.languages
        ]
        translated = min(len(source.words), max(_TRANSLATED, self.top))
        self.first_choices = self._first_choices(range(translated))
        self.gold = {
            source.rows[word]: [target.rows[t] for t in translations if t in target.rows]
            for word, translations in gold
            if word in source.rows
        }
        pairs = self._frequent({row: self.partner(row) for row in self.gold if self.gold[row]})
        self.from_gold = pairs.size >= _FEW_GOLD_PAIRS
        by_run = self._frequent(dict(enumerate(self.first_choices)))
        self.pairs = pairs if self.from_gold else by_run

    def partner(self, row: int) -> int:
        """The target row of a source row: its most frequent gold translation, or else the run's."""
        return min(self.gold.get(row) or self._first_choices([row]))

    def _first_choices(self, rows: Sequence[int]) -> list[int]:
        words = [self._space.source.words[row] for row in rows]
        ranking = Translator(map=MapSource(self._space, "exact")).translate(words, 1)
        return [self._space.target.language.rows[word] for word in ranking.targets[:, 0]]

    def _frequent(self, partners: dict[int, int]) -> Pairs:
        rows = sorted(row for row, partner in partners.items() if max(row, partner) < self.top)
        return Pairs.of(rows, [partners[row] for row in rows])
