"""Each word's usual spelling, kept under `spellings/` beside its language, and in no key."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec

from distbli.core.errors import InputError
from distbli.core.words import normalise_word
from distbli.formats.vectors.vector_files import read_capitals, read_vectors
from distbli.pipeline.inputs import Inputs
from distbli.pipeline.plan import Plan
from distbli.pipeline.run_config import Data
from distbli.pipeline.stored import method_of
from distbli.store.folder import RunFolder
from distbli.store.results import Row, config_of, provenance_of


def _file(key: str) -> tuple[str, str]:
    return "spellings", f"{key}.json"


def _keys(row: Row) -> dict[str, str]:
    return dict(zip((row["src"], row["tgt"]), provenance_of(row).vectors, strict=True))


def _from_file(data: Data, file: str, order: str | None, language: str) -> Sequence[str]:
    if not data.lowercase:
        return ()
    if order is None:
        return read_capitals(file, data.max_words, data.encoding, language)
    table = read_vectors(
        file, max_words=data.max_words, encoding=data.encoding, frequencies=order, language=language
    )
    return table.spellings


def write_spellings(folder: RunFolder, key: str, spellings: Sequence[str]) -> None:
    """Store the words with capitals of the language that is under vectors/ as `key`."""
    folder.write_json({"words": list(spellings)}, *_file(key))


def complete_spellings(plan: Plan, rows: Iterable[Row]) -> None:
    """Add the spellings that the languages of these results lack, where their files can be read."""
    points = {(point.config.config_id, point.config.seed): point for point in plan.points}
    languages: dict[str, tuple[Inputs, str]] = {}
    for row in rows:
        point = points[row["config_id"], row["seed"]]
        if row["provenance"] and not point.config.method.reads_text:
            languages |= {key: (point.inputs, name) for name, key in _keys(row).items()}
    for key, (inputs, name) in languages.items():
        if not plan.folder.is_whole(*_file(key)):
            files = inputs.languages[name], inputs.frequencies.get(name)
            with suppress(InputError):
                write_spellings(plan.folder, key, _from_file(inputs.data, *files, name))


def read_spellings(folder: RunFolder, row: Row, language: str) -> dict[str, str]:
    """For one language of a result, the usual spelling of each word that has capitals.

    Where the run lacks them, they come from its vector file, and an unreadable one is an error.
    """
    if method_of(row).reads_text or not config_of(row)["data"]["lowercase"]:
        return {}
    rules = language if provenance_of(row).is_by_language else ""
    provenance = "provenance", f"{row['config_id']}_{row['seed']}.json"
    if folder.is_whole(*(file := _file(_keys(row)[language]))):
        words = folder.read_json(*file)["words"]
    else:
        record = folder.read_json(*provenance) if folder.is_whole(*provenance) else {}
        if not (listed := record.get("languages", {}).get(language)):
            raise InputError("the run does not say which file it was read from")
        data = msgspec.convert(record["config"]["data"], Data)
        words = _from_file(data, listed["file"], (data.frequencies or {}).get(language), rules)
    return {normalise_word(word, True, rules): word for word in words}
