"""Each word's usual spelling, such as `Preis` for `preis`, kept beside its lowercased language."""

from collections.abc import Sequence

from distbli.core.words import normalise_word
from distbli.store.folder import RunFolder
from distbli.store.results import Row, provenance_of


def spellings_file(key: str) -> tuple[str, str]:
    """The file of the language that is under vectors/ or texts/ as `key`."""
    return "spellings", f"{key}.json"


def write_spellings(folder: RunFolder, key: str, spellings: Sequence[str]) -> None:
    """Store the words with capitals of the language that is under vectors/ or texts/ as `key`."""
    folder.write_json({"words": list(spellings)}, *spellings_file(key))


def read_spellings(folder: RunFolder, row: Row, language: str) -> dict[str, str]:
    """For one language of a result, the spelling of each word with capitals: {"preis": "Preis"}."""
    side = (row["src"], row["tgt"]).index(language)
    files = [spellings_file(listed.key) for listed in provenance_of(row).word_lists(side)]
    words = [
        word
        for file in files  # the text's come last, and so decide
        if folder.has_file(*file)
        for word in folder.read_json(*file)["words"]
    ]
    return {normalise_word(word, lowercase=True, language=language): word for word in words}
