"""The score step: the gold's words go through the dictionary's own ranking, and are counted."""

import asyncio
from collections.abc import Iterator

from distbli.core.arrays import WordPair
from distbli.evaluation.measures import CUTOFFS, LOW_COVERAGE, Prediction, Scores
from distbli.evaluation.scores import predict, summarise
from distbli.formats import locations
from distbli.pipeline.load import Library
from distbli.pipeline.plan import Point
from distbli.pipeline.sources import Sources
from distbli.pipeline.work import Work
from distbli.rank.translator import Translator
from distbli.store.schemas import Piece, encode_rows


def predictions(translator: Translator, gold: list[WordPair]) -> list[Prediction]:
    """What the translator gives for each source term of the gold."""
    back = translator.reversed()
    sources = {term: translator.spelling_of(term) for term, _ in gold}
    targets = {term: back.spelling_of(term) for _, term in gold}
    spelt = [(sources[source] or source, targets[target] or target) for source, target in gold]
    held = [pair for pair, (a, b) in zip(spelt, gold, strict=True) if sources[a] and targets[b]]
    # An encoder also answers terms that the data lacks. They count in `p_at_1_all` alone.
    lacking = [term for term, spelling in sources.items() if spelling is None]
    asked = list(dict.fromkeys([source for source, _ in held] + lacking))
    return predict(spelt, translator.translate(asked, CUTOFFS[-1]), translator.vocabulary, held)


async def scores(
    work: Work, point: Point, library: Library, sources: Sources, piece: Piece
) -> tuple[Scores, bytes | None]:
    """A direction's scores and its piece of `predictions/`. Without gold they are empty."""
    gold = await library.gold(point, piece, sources.vocabularies)
    if gold is None:
        return Scores(), None
    unit = sources.unit(point.config.method.ranking, _scored, gold, piece)
    found, predictions_file = await work.compute("score", *unit)
    if gold_file := point.inputs.gold.get((piece.src, piece.tgt)):
        is_wordnets = await asyncio.to_thread(locations.is_folder, gold_file)
        for doubt in _doubts(found, is_wordnets, sources):
            library.warn(f"{piece.pair}{doubt}")
    return found, predictions_file


def _scored(translator: Translator, gold: list[WordPair], piece: Piece) -> tuple[Scores, bytes]:
    found = predictions(translator, gold)
    seed_words = translator.seeds.translations if translator.seeds else None
    return summarise(found, seed_words), encode_rows("predictions", piece, list(map(vars, found)))


def _doubts(found: Scores, is_wordnets: bool, sources: Sources) -> Iterator[str]:
    """Reasons to distrust the scores, each to follow the pair's name."""
    if sources.text:
        held = "have vectors or occur in the text" if sources.map else "occur in the text"
        cause = "; the gold is of another subject, or of other languages"
    else:
        held, cause = "have vectors", "; it may be of other languages, or data.max_words too low"
    if not found.n_test:
        yield f" is not scored: no gold pairs {held}{'' if is_wordnets else cause}"
    elif found.coverage is not None and found.coverage < LOW_COVERAGE and not is_wordnets:
        yield f": only {found.coverage:.0%} of the gold's words {held}{cause}"
    if found.seed_overlap:
        yield f": {100 * found.seed_overlap:.3g}% of the tested gold words are also seeds"
