"""The files that one point of a sweep reads, with fingerprints of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

from distbli.core.directions import Direction, expand_pairs, split_pair
from distbli.core.errors import ConfigError, InputError
from distbli.formats import locations
from distbli.formats.tables.dictionary_files import WordPairs, find_dictionaries, read_dictionary
from distbli.formats.tables.dictionary_names import Role
from distbli.formats.text.corpora import Source, find_sources, named_sources
from distbli.formats.vectors.vector_files import VectorHead, read_head
from distbli.formats.vectors.vector_names import find_vectors
from distbli.pipeline.run_config import SAMPLE, Config, Data
from distbli.store.records import fingerprint

# Enough of a table for a dictionary's words to show which of its columns is which.
_HEAD_ROWS = 1000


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
    texts: dict[str, Source] = field(default_factory=dict)  # for a method that reads text

    @cached_property
    def files_key(self) -> str:
        """The same for all points that read the same files in the same way."""
        return fingerprint(self.data, bool(self.texts))

    @property
    def files(self) -> set[str]:
        """The location of every file, or folder of documents, that was found for it."""
        found = self.languages, self.gold, self.seeds, self.frequencies
        return {file for files in found for file in files.values()}

    def language_stamp(self, name: str, partner: str = "") -> str | None:
        """The stamp of a language's vectors or text; None if they cannot be opened.

        Of published corpora, it covers those that `partner` has too.
        """
        if (source := self.texts.get(name)) is None or not source.published:
            return self.stamp(self.languages[name])
        other = self.texts.get(partner)
        is_readable = all(
            self.stamp(file) for part in source.documents(other) for file in part.files
        )
        return source.stamp(other, self.stamp) if is_readable else None

    def language_key(self, name: str, partner: str = "") -> str:
        """A fingerprint of a language's files and of how they are read."""
        data, order = self.data, self.frequencies.get(name)
        # A list that is missing must not pass for none.
        listed = order and (self.stamp(order) or "unreadable")
        stamps = [self.language_stamp(name, partner), listed]
        return fingerprint(stamps, data.max_words, data.lowercase, data.encoding)

    def is_unreadable(self, name: str) -> bool:
        """Whether the language's file cannot be opened."""
        return self.language_stamp(name) is None

    def can_open(self, direction: Direction) -> bool:
        """Whether all of the files that a direction takes of its two languages can be opened."""
        return all(self.language_stamp(*sides) for sides in (direction, direction[::-1]))

    def head(self, name: str) -> VectorHead:
        """What the first rows of a language's vectors show."""
        file, rows = self.languages[name], min(self.data.max_words, _HEAD_ROWS)
        return _head(file, self.stamp(file), self.data.encoding, name, rows)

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
        files = tuple((file, self.stamp(file)) for file in (seeds, gold))
        return _hold_same_pairs(files, direction, self.data.lowercase, self.data.pairs_encoding)


@lru_cache(4096)
def _hold_same_pairs(
    stamped: tuple[tuple[str, str | None], ...],
    direction: Direction,
    lowercase: bool,
    encoding: str,
) -> bool:
    read = partial(read_dictionary, lowercase=lowercase, encoding=encoding)
    try:
        seeds, gold = (set(read(file, *direction).pairs) for file, _ in stamped)
    except InputError:
        return False  # reported when the file is read for its use
    return gold in (seeds, {(second, first) for first, second in seeds})


@lru_cache(256)
def _head(file: str, stamp: str | None, encoding: str, language: str, rows: int) -> VectorHead:
    return read_head(file, encoding, language, rows)


def find_inputs(config: Config, stamp: Callable[[str], str | None]) -> Inputs:
    """Find the languages, directions and dictionaries that a config names."""
    data, supervised = config.data, config.method.supervised
    if supervised and data.seeds is None:
        raise ConfigError(f"method={config.method.name} needs data.seeds, a folder of dictionaries")
    if config.method.reads_text:
        texts = _parallel_texts(config)
        languages = {name: source.location for name, source in texts.items()}
    else:
        texts, languages = {}, _vector_files(data)
    directions = expand_pairs(config.pairs, languages)
    if unknown := [name for name in data.frequencies or () if name not in languages]:
        raise ConfigError(
            f"data.frequencies: unknown language {unknown[0]!r}; found {', '.join(languages)}"
        )
    gold = _dictionaries(data.gold_or_sample, "gold", data, languages, directions)
    given_seeds = data.seeds if config.method.takes_seeds else None
    seeds = _dictionaries(given_seeds, "seeds", data, languages, directions)
    # Every path is made absolute now, as `~` means another folder while an embedded Ray starts.
    lists = {name: locations.absolute(file) for name, file in (data.frequencies or {}).items()}
    return Inputs(data, languages, directions, gold, seeds, lists, stamp, texts)


def _dictionaries(
    given: str | dict[str, str] | None,
    role: Role,
    data: Data,
    languages: dict[str, str],
    directions: list[Direction],
) -> dict[Direction, str]:
    encoding = data.pairs_encoding
    if not given:
        return {}
    if not isinstance(given, dict):
        return find_dictionaries(locations.absolute(given), directions, role, encoding)
    found: dict[Direction, str] = {}
    for pair, place in given.items():
        direction, place = split_pair(pair, languages, f"data.{role}: "), locations.absolute(place)
        if "*" in direction or locations.is_folder(place):
            asked = [each for each in expand_pairs([pair], languages) if each in directions]
            if asked:
                found |= find_dictionaries(place, asked, role, encoding)
        elif direction in directions:
            found[direction] = place
    return found


def find_texts(
    given: str | dict[str, str], out: str, pairs: Sequence[str] = (), encoding: str = "utf-8"
) -> dict[str, Source]:
    """Each language's text, from the setting `data.text`. An `out` inside a folder is no language.

    A single one of the `pairs` names the sides of a file whose own name does not.
    """
    if isinstance(given, dict):
        files = {name: locations.absolute(file) for name, file in given.items()}
        return named_sources(files, encoding)
    found, out = find_sources(locations.absolute(given), pairs, encoding), locations.absolute(out)
    return {
        name: source
        for name, source in found.items()
        if source.published or not f"{out}/".startswith(f"{source.location}/")
    }


def _parallel_texts(config: Config) -> dict[str, Source]:
    if config.data.text is None:
        raise ConfigError(f"method={config.method.name} needs data.text, a folder of parallel text")
    return find_texts(config.data.text, config.out, config.pairs, config.data.encoding)


def _vector_files(data: Data) -> dict[str, str]:
    if isinstance(data.vectors, dict):
        return {name: locations.absolute(file) for name, file in sorted(data.vectors.items())}
    if data.vectors is None and data.text is not None:
        raise ConfigError(
            "data.text needs method=lsa or parallel; other methods read what `distbli embed` writes"
        )
    folder = locations.absolute(data.vectors or SAMPLE / "vectors")
    if locations.is_file(folder):
        raise ConfigError(
            f"data.vectors: {locations.public(folder)} is a file; give a folder, or name it for "
            "each of its languages, as in 'data.vectors={fr: FILE, en: FILE}'"
        )
    if not (found := find_vectors(folder)):
        raise InputError(f"{locations.public(folder)}: holds no vectors, such as en.vec")
    return found
