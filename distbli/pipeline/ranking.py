"""The rank step: from a shared space to the pieces of `dictionaries/`."""

from distbli.pipeline.candidates import shortlists
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.run_config import Config, DictionarySettings
from distbli.pipeline.work import Work
from distbli.rank.ranker import translate
from distbli.rank.space import Space
from distbli.store.dictionaries import COLUMNS, as_table
from distbli.store.schemas import Files, Piece, encode_columns


async def dictionaries(
    work: Work, config: Config, mapped: Mapped, pieces: list[Piece]
) -> list[Files]:
    """The dictionary of the direction of `mapped`, and of its reverse if there are two pieces."""
    if config.dictionary.max_words == 0:
        return [{"dictionaries": None} for _ in pieces]
    # Little follows it. As it goes last, a few are left to busy the workers at a run's end.
    unit = mapped.in_space(config, _files, config.dictionary, pieces)
    return await work.unkept("dictionary", *unit, last=True)


def _files(space: Space, settings: DictionarySettings, pieces: list[Piece]) -> list[Files]:
    files: list[Files] = []
    for piece, found in zip(pieces, shortlists(space, settings), strict=False):
        queries = space.top(settings.max_words)
        best = translate(space, queries, settings.top_k, found=found)
        table = as_table(queries.words, space.target.words, *best)
        columns = {name: table[name] for name in COLUMNS}
        files.append({"dictionaries": encode_columns("dictionaries", piece, columns)})
        space = space.reversed()
    return files
