"""The units that turn an alignment into Parquet. Workers encode it, and the driver writes it."""

from collections.abc import Sequence

from distbli.align.projection import Alignment
from distbli.align.retrieval import Translations, Translator
from distbli.align.settings import Retrieval
from distbli.core.arrays import Pairs
from distbli.core.language import Language
from distbli.engine.settings import DictionarySettings
from distbli.evaluation.measures import Scores
from distbli.evaluation.scores import WordPair, predict, summarise
from distbli.store.dictionaries import COLUMNS, as_table
from distbli.store.schemas import Piece, encode_columns, encode_rows


def dictionary_files(
    source: Language,
    target: Language,
    alignment: Alignment,
    retrieval: Retrieval,
    settings: DictionarySettings,
    pieces: list[Piece],
) -> list[bytes]:
    """The first piece runs from source to target, and a second one back."""
    translator, k = Translator(source, target, alignment, retrieval), settings.top_k
    found: Sequence[Translations]
    if len(pieces) == 1:
        found = [translator.translate_top(len(source.words[: settings.max_words]), k)]
    else:
        found = translator.translate_both_ways(settings.max_words, k)
    files = []
    for piece, best, own, other in zip(
        pieces, found, (source, target), (target, source), strict=False
    ):
        table = as_table(own.words[: len(best.rows)], other.words, *best)
        files.append(encode_columns("dictionaries", piece, {name: table[name] for name in COLUMNS}))
    return files


def predictions_file(
    source: Language,
    target: Language,
    alignment: Alignment,
    retrieval: Retrieval,
    gold: list[WordPair],
    seeds: Pairs | None,
    piece: Piece,
) -> tuple[Scores, bytes]:
    predictions = predict(Translator(source, target, alignment, retrieval), gold)
    seed_words = seeds and {source.words[row] for row in seeds.source}
    rows = [vars(prediction) for prediction in predictions]
    return summarise(predictions, seed_words), encode_rows("predictions", piece, rows)
