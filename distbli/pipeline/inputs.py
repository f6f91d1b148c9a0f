"""The files that one point of a sweep reads, with cheap fingerprints of them."""

from collections.abc import Callable
from dataclasses import dataclass

from distbli.core.directions import Direction, expand_pairs
from distbli.core.errors import ConfigError, InputError
from distbli.formats import locations
from distbli.formats.dictionary_files import WordPairs, find_dictionaries, read_dictionary
from distbli.formats.text_files import find_languages
from distbli.formats.vector_files import find_vectors
from distbli.pipeline.run_config import SAMPLE, Config, Data
from distbli.store.records import fingerprint


@dataclass(frozen=True)
class Inputs:
    """The files of one point. `stamp` fingerprints a file, or gives None for an unreadable one."""

    data: Data
    languages: dict[str, str]  # every one found, with its location
    directions: list[Direction]
    gold: dict[Direction, str]
    seeds: dict[Direction, str]
    frequencies: dict[str, str]
    stamp: Callable[[str], str | None]

    def language_key(self, name: str) -> str:
        """A fingerprint of a language's files and of how they are read."""
        data = self.data
        files = self.languages[name], self.frequencies.get(name)
        stamps = [file and self.stamp(file) for file in files]
        return fingerprint(stamps, data.max_words, data.lowercase, data.encoding)

    def is_unreadable(self, name: str) -> bool:
        """Whether the language's file cannot be opened."""
        return self.stamp(self.languages[name]) is None

    def dictionary_key(self, files: dict[Direction, str], direction: Direction) -> str | None:
        """A fingerprint of a direction's file among the gold or the seeds; None without one."""
        file = files.get(direction)
        return file and fingerprint(self.stamp(file), self.data.pairs_encoding)

    def read_pairs(self, file: str, direction: Direction) -> WordPairs:
        """The word pairs of a gold or seed file."""
        lowercase, encoding = self.data.lowercase, self.data.pairs_encoding
        return read_dictionary(file, *direction, lowercase=lowercase, encoding=encoding)

    def seeds_are_gold(self, direction: Direction) -> bool:
        """Whether a direction's seeds and gold are one file, or copies of it."""
        seeds, gold = self.seeds.get(direction), self.gold.get(direction)
        if seeds is None or gold is None or seeds == gold:
            return seeds is not None and seeds == gold
        try:
            own, other = (set(self.read_pairs(file, direction).pairs) for file in (seeds, gold))
        except InputError:
            return False  # reported when the file is read for its use
        return own == other


def find_inputs(config: Config, stamp: Callable[[str], str | None]) -> Inputs:
    """Find the languages, directions and dictionaries that a config names. No file is read."""
    data, supervised = config.data, config.method.supervised
    if supervised and data.seeds is None:
        raise ConfigError(f"method={config.method.name} needs data.seeds, a folder of dictionaries")
    languages = _parallel_texts(config) if config.method.reads_text else _vector_files(data)
    directions = expand_pairs(config.pairs, languages)
    if unknown := [name for name in data.frequencies or () if name not in languages]:
        raise ConfigError(
            f"data.frequencies: unknown language {unknown[0]!r}; found {', '.join(languages)}"
        )
    gold, seeds, encoding = {}, {}, data.pairs_encoding
    if data.gold_folder:
        gold = find_dictionaries(locations.absolute(data.gold_folder), directions, "gold", encoding)
    if supervised and data.seeds:
        seeds = find_dictionaries(locations.absolute(data.seeds), directions, "seeds", encoding)
    # Every path is made absolute now, as `~` means another folder while an embedded Ray starts.
    lists = {name: locations.absolute(file) for name, file in (data.frequencies or {}).items()}
    return Inputs(data, languages, directions, gold, seeds, lists, stamp)


def find_texts(folder: str, out: str) -> dict[str, str]:
    """Each language's text. An `out` inside the folder is no language."""
    out = locations.absolute(out)
    found = find_languages(locations.absolute(folder))
    return {name: loc for name, loc in found.items() if not f"{out}/".startswith(f"{loc}/")}


def _parallel_texts(config: Config) -> dict[str, str]:
    if config.data.text is None:
        raise ConfigError(f"method={config.method.name} needs data.text, a folder of parallel text")
    return find_texts(config.data.text, config.out)


def _vector_files(data: Data) -> dict[str, str]:
    if isinstance(data.vectors, dict):
        return {name: locations.absolute(file) for name, file in sorted(data.vectors.items())}
    if data.vectors is None and data.text is not None:
        raise ConfigError(
            "data.text needs method=lsa or parallel; other methods read what `distbli embed` writes"
        )
    folder = locations.absolute(data.vectors or SAMPLE / "vectors")
    if not (found := find_vectors(folder)):
        raise InputError(f"{locations.public(folder)}: holds no vectors, such as en.vec")
    return found


def stamp_if_readable(file: str) -> str | None:
    """A file's stamp, or None: one that cannot be read must fail its own pairs only."""
    try:
        return locations.stamp(file)
    except InputError:
        return None
