"""The units that turn an alignment into Parquet. Workers encode it, and the driver writes it."""

from distbli.align.arrays import Pairs
from distbli.align.language import Language
from distbli.align.projection import Alignment
from distbli.align.retrieval import Translator
from distbli.align.settings import Retrieval
from distbli.engine.settings import DictionarySettings
from distbli.evaluation.measures import Scores
from distbli.evaluation.scores import WordPair, predict, summarise
from distbli.store.dictionaries import COLUMNS, as_table
from distbli.store.schemas import Piece, encode_columns, encode_rows


def dictionary_file(
    source: Language,
    target: Language,
    alignment: Alignment,
    retrieval: Retrieval,
    settings: DictionarySettings,
    piece: Piece,
) -> bytes:
    count = len(source.words[: settings.max_words])
    found = Translator(source, target, alignment, retrieval).translate_top(count, settings.top_k)
    table = as_table(source.words[:count], target.words, *found)
    return encode_columns("dictionaries", piece, {name: table[name] for name in COLUMNS})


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
