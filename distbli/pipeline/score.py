"""The score step: the gold's words go through the dictionary's own ranking, and are counted."""

import asyncio
from collections.abc import Iterator

from distbli.core.arrays import Pairs, Translations, WordPair
from distbli.core.words import known_pairs
from distbli.evaluation.measures import LOW_COVERAGE, Prediction, Scores
from distbli.evaluation.scores import predict, summarise
from distbli.evaluation.sides import swapped_warning
from distbli.formats import locations
from distbli.formats.encoder_models import encode
from distbli.pipeline.load import Library
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.plan import Point
from distbli.pipeline.work import Work
from distbli.rank.ranker import translate
from distbli.rank.space import Space
from distbli.store.schemas import Piece, encode_rows


def predictions(space: Space, gold: list[WordPair]) -> list[Prediction]:
    """What the dictionary of this space gives for each source word of the gold."""
    known = space.source.language.rows
    gold = known_pairs(gold, known, space.target.language.rows)

    def ranked(words: list[str], k: int) -> Translations:
        return translate(space, space.known([known[word] for word in words]), k)

    def by_encoder(words: list[str], k: int) -> Translations:
        assert space.encoder and space.settings.encoder
        queries = space.encoder.unseen(words, encode(space.settings.encoder, words))
        return translate(space.encoder, queries, k)

    languages = space.source.language, space.target.language
    return predict(*languages, gold, ranked, by_encoder if space.encoder else None)


async def scores(
    work: Work, point: Point, library: Library, mapped: Mapped, piece: Piece
) -> tuple[Scores, bytes | None]:
    """A direction's scores and its piece of `predictions/`. Without gold they are empty."""
    if (direction := (piece.src, piece.tgt)) not in point.inputs.gold:
        return Scores(), None
    gold = await library.word_pairs(point, direction, "gold")
    name = locations.public(point.inputs.gold[direction])
    found, file, swapped = await work.compute(
        "score", *mapped.in_space(point.config, _scored, gold, mapped.seeds, piece, name)
    )
    if swapped:
        library.warn(swapped)
        return found, file
    is_wordnets = await asyncio.to_thread(locations.is_folder, point.inputs.gold[direction])
    for doubt in _doubts(found, is_wordnets):
        library.warn(f"{piece.pair}{doubt}")
    return found, file


def _scored(
    space: Space, gold: list[WordPair], seeds: Pairs | None, piece: Piece, name: str
) -> tuple[Scores, bytes, str | None]:
    found = predictions(space, gold)
    seed_words = seeds and {space.source.words[row] for row in seeds.source}
    known = space.source.language.rows, space.target.language.rows
    file = encode_rows("predictions", piece, list(map(vars, found)))
    swapped = swapped_warning(gold, *known, (piece.src, piece.tgt), name)
    return summarise(found, seed_words), file, swapped


def _doubts(found: Scores, is_wordnets: bool) -> Iterator[str]:
    """Reasons to distrust the scores, each to follow the pair's name."""
    cause = "; it may be of other languages, or data.max_words too low"
    if not found.n_test:
        yield f" is not scored: no gold pair has vectors{'' if is_wordnets else cause}"
    elif found.coverage is not None and found.coverage < LOW_COVERAGE and not is_wordnets:
        yield f": only {found.coverage:.0%} of the gold's words have vectors{cause}"
    if found.seed_overlap:
        yield f": {100 * found.seed_overlap:.3g}% of the tested gold words are also seeds"
