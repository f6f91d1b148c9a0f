"""All that the report takes from a result's vectors and map. A result may have neither."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import islice

from distbli.core.arrays import WordPair, unit
from distbli.core.errors import ConfigError
from distbli.core.language import Language
from distbli.evaluation.diagnostics import plane
from distbli.pipeline.sources import read_translator
from distbli.report import plots
from distbli.report.correspondence import Correspondence
from distbli.report.excerpts import EXAMPLE_POOL, example_rows
from distbli.report.run_results import Result
from distbli.store.folder import RunFolder
from distbli.store.results import provenance_of, read_map

_FREQUENT_WORDS = 4000
KEPT_LANGUAGES = 40  # each serves all its pairs
_PICTURED_PAIRS = 100
_FEW_PAIRS = 20

Translated = Iterable[tuple[str, list[str]]]  # source words, most frequent first, with translations


def has_map(result: Result) -> bool:
    """Whether the result came from a map between two tables of vectors."""
    return result.row["provenance"] is not None and bool(provenance_of(result.row).map)


def read_correspondence(result: Result) -> Correspondence:
    """The result's whole space with its gold, for the diagnostics."""
    if result.status != "error" and not has_map(result):
        raise ConfigError(f"{result.piece.pair} has no vectors, which the diagnostics need")
    gold = result.folder.read_piece("predictions", result.piece, ["source", "gold"]).to_pydict()
    mapped = read_translator(result.folder, result.row).map
    assert mapped
    return Correspondence(
        mapped.space, result.method, zip(gold["source"], gold["gold"], strict=True)
    )


@lru_cache(KEPT_LANGUAGES)
def _frequent_words(out: str, key: str) -> Language:
    whole: Language = RunFolder(out).read_record("vectors", key, Language)
    top = slice(_FREQUENT_WORDS)
    return Language(whole.words[top], whole.vectors[top].copy(), whole.centre)


class MapPicture:
    """The most frequent words of a result's two languages, in their shared space."""

    def __init__(self, result: Result) -> None:
        folder, made = result.folder, provenance_of(result.row)
        self._result = result
        self._source, self._target = (_frequent_words(folder.location, key) for key in made.vectors)
        self._alignment = read_map(folder, result.row)

    @property
    def target_rows(self) -> Mapping[str, int]:
        """The place of each frequent target word."""
        return self._target.rows

    def draw(self, gold: Translated, dictionary: Translated) -> tuple[plots.Figure, str]:
        """The figure and its caption. Lines come from the `gold`, or else from the `dictionary`."""
        pairs = self._drawable(gold)
        caption = "Lines join frequent words to gold translations. In a good map they are short."
        # An unaligned pair's guesses are near each other too, and would look like a match.
        if len(pairs) < _FEW_PAIRS and self._result.status == "aligned":
            pairs = self._drawable((word, targets[:1]) for word, targets in dictionary)
            caption = (
                "Lines join words to their first translations. These are near by construction, so "
                "judge the words and the signal, not the lines."
            )
        if linked := len(pairs) >= _FEW_PAIRS:
            chosen = [pairs[at] for at in example_rows(len(pairs), _PICTURED_PAIRS)]
            words = [source for source, _ in chosen], [target for _, target in chosen]
        else:
            words = self._source.words[:_PICTURED_PAIRS], self._target.words[:_PICTURED_PAIRS]
            caption = "These are the most frequent words of each language."
        projections = self._alignment.source, self._alignment.target
        sides = zip(projections, (self._source, self._target), words, strict=True)
        x, y = (
            unit(projection.apply(drawn, language.vectors[[language.rows[w] for w in drawn]]))
            for projection, language, drawn in sides
        )
        *points, share = plane(x, y)
        figure = plots.linked_words(self._result.direction, words, points, linked=linked)
        return figure, f"{caption} The two principal components hold {share:.0%} of the variance."

    def _drawable(self, translated: Translated) -> list[WordPair]:
        """The first words that have a place, each with the most frequent of its translations."""
        rows = self._target.rows
        pairs = (
            (word, min(known, key=rows.__getitem__))
            for word, translations in translated
            if word in self._source.rows and (known := rows.keys() & translations)
        )
        return list(islice(pairs, EXAMPLE_POOL))
