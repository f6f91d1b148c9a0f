"""Each word's usual spelling, such as `Preis` for `preis`, kept beside its lowercased language."""

from collections.abc import Sequence

from distbli.core.words import normalise_word
from distbli.store.folder import RunFolder
from distbli.store.results import Row, provenance_of


def spellings_file(key: str) -> tuple[str, str]:
    """The file of the language that is under vectors/ as `key`."""
    return "spellings", f"{key}.json"


def write_spellings(folder: RunFolder, key: str, spellings: Sequence[str]) -> None:
    """Store the words with capitals of the language that is under vectors/ as `key`."""
    folder.write_json({"words": list(spellings)}, *spellings_file(key))


def read_spellings(folder: RunFolder, row: Row, language: str) -> dict[str, str]:
    """For one language of a result, the spelling of each word with capitals: {"preis": "Preis"}."""
    side = (row["src"], row["tgt"]).index(language)
    file = spellings_file(provenance_of(row).vectors[side])
    words = folder.read_json(*file)["words"] if folder.has_file(*file) else []
    return {normalise_word(word, lowercase=True, language=language): word for word in words}
