"""The files that one point of a sweep reads, with fingerprints of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

from distbli.core.directions import Direction, expand_pairs, split_pair
from distbli.core.errors import ConfigError, InputError
from distbli.formats import locations
from distbli.formats.tables.dictionary_files import WordPairs, find_dictionaries, read_dictionary
from distbli.formats.tables.dictionary_names import Role
from distbli.formats.text.corpora import TextFiles, find_text_files, named_text_files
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
    vectors: dict[str, str]  # every language that has some, with its location
    texts: dict[str, TextFiles]  # every language that has one
    directions: list[Direction]
    gold: dict[Direction, str]
    seeds: dict[Direction, str]
    frequencies: dict[str, str]
    stamp: Callable[[str], str | None]
    legs: Sequence[Direction] = ()  # those of the directions that are run only to compose others

    @cached_property
    def asked_with_vectors(self) -> list[Direction]:
        """The directions that decide on a hub. A leg that is added must change no other result."""
        legs = set(self.legs)
        return [each for each in self.directions if each not in legs and self.has_vectors(each)]

    @cached_property
    def files_key(self) -> str:
        """The same for all points that read the same files in the same way."""
        return fingerprint(self.data, bool(self.vectors), bool(self.texts))

    @property
    def languages(self) -> dict[str, str]:
        """Every language, with the location of its vectors, or else of its text."""
        return _languages(self.vectors, self.texts)

    @property
    def files(self) -> set[str]:
        """The location of every file, or folder of documents, that was found for it."""
        found = self.vectors, self.gold, self.seeds, self.frequencies
        texts = {text.location for text in self.texts.values()}
        return texts | {file for files in found for file in files.values()}

    def with_all_stamps(self) -> "Inputs":
        """The same for another machine, with the stamps that its files have on this one."""
        documents = (document for text in self.texts.values() for document in text.published)
        files = self.files | {file for document in documents for file in document.files}
        return replace(self, stamp={file: self.stamp(file) for file in files}.__getitem__)

    def has_vectors(self, pair: Direction) -> bool:
        """Whether both languages have vectors."""
        return all(name in self.vectors for name in pair)

    def has_text(self, pair: Direction) -> bool:
        """Whether the two languages have a text in common."""
        source, target = (self.texts.get(name) for name in pair)
        if source is None or target is None:
            return False
        return not source.published or bool(source.documents(target))

    def has_evidence(self, pair: Direction) -> bool:
        """Whether the two languages have a text or vectors in common."""
        return self.has_vectors(pair) or self.has_text(pair)

    def vectors_key(self, name: str) -> str:
        """A fingerprint of a language's vectors and of how they are read."""
        data, order = self.data, self.frequencies.get(name)
        # A list that is missing must not pass for none.
        listed = order and (self.stamp(order) or "unreadable")
        stamps = [self.stamp(self.vectors[name]), listed]
        return fingerprint(stamps, data.max_words, data.lowercase, data.encoding)

    def text_stamp(self, name: str, partner: str = "") -> str | None:
        """The stamp of a language's text; None if it cannot be opened.

        Of published corpora, it covers those that `partner` has too.
        """
        text, other = self.texts[name], self.texts.get(partner)
        if not text.published:
            return self.stamp(text.location)
        files = (file for document in text.documents(other) for file in document.files)
        return text.stamp(other, self.stamp) if all(map(self.stamp, files)) else None

    def is_unreadable(self, name: str) -> bool:
        """Whether the language's vectors or text cannot be opened."""
        if name in self.vectors and not self.stamp(self.vectors[name]):
            return True
        return name in self.texts and not self.text_stamp(name)

    def can_open(self, pair: Direction) -> bool:
        """Whether all of the files that a pair takes of its two languages can be opened."""
        (src, tgt), stamps = pair, []
        if self.has_vectors(pair):
            stamps += [self.stamp(self.vectors[src]), self.stamp(self.vectors[tgt])]
        if self.has_text(pair):
            stamps += [self.text_stamp(src, tgt), self.text_stamp(tgt, src)]
        return all(stamps)

    def head(self, name: str) -> VectorHead:
        """What the first rows of a language's vectors show."""
        file, rows = self.vectors[name], min(self.data.max_words, _HEAD_ROWS)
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


def find_inputs(
    config: Config, stamp: Callable[[str], str | None], legs: Sequence[Direction] = ()
) -> Inputs:
    """Find the languages, directions and dictionaries that a config names, and those of `legs`."""
    data, method = config.data, config.method
    if method.needs_seeds and data.seeds is None:
        raise ConfigError(f"method={method.name} needs data.seeds, a folder of dictionaries")
    reads_text = method.reads_text or (method.optional_text and data.text is not None)
    texts = _parallel_texts(config) if reads_text else {}
    is_text_alone = method.reads_text or (reads_text and data.vectors is None)
    vectors = {} if is_text_alone else _vector_files(data)
    languages = _languages(vectors, texts)
    directions = [*expand_pairs(config.pairs, languages), *legs]
    if unknown := [name for name in data.frequencies or () if name not in languages]:
        raise ConfigError(
            f"data.frequencies: unknown language {unknown[0]!r}; found {', '.join(languages)}"
        )
    gold = _dictionaries(data.gold_or_sample, "gold", data, languages, directions)
    # Where seeds are optional, those of the reverse serve a direction that has none.
    reverses = [] if method.needs_seeds else [(tgt, src) for src, tgt in directions]
    given_seeds, seeded = data.seeds if method.takes_seeds else None, [*directions, *reverses]
    seeds = _dictionaries(given_seeds, "seeds", data, languages, list(dict.fromkeys(seeded)))
    # Every path is made absolute now, as `~` means another folder while an embedded Ray starts.
    lists = {name: locations.absolute(file) for name, file in (data.frequencies or {}).items()}
    return Inputs(data, vectors, texts, directions, gold, seeds, lists, stamp, legs)


def _languages(vectors: dict[str, str], texts: dict[str, TextFiles]) -> dict[str, str]:
    return {name: text.location for name, text in texts.items()} | vectors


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
) -> dict[str, TextFiles]:
    """Each language's text, from the setting `data.text`. An `out` inside a folder is no language.

    A single one of the `pairs` names the sides of a file whose own name does not.
    """
    if isinstance(given, dict):
        files = {name: locations.absolute(file) for name, file in given.items()}
        return named_text_files(files, encoding)
    found = find_text_files(locations.absolute(given), pairs, encoding)
    out = locations.absolute(out)
    return {
        name: text
        for name, text in found.items()
        if text.published or not f"{out}/".startswith(f"{text.location}/")
    }


def _parallel_texts(config: Config) -> dict[str, TextFiles]:
    if config.data.text is None:
        raise ConfigError(f"method={config.method.name} needs data.text, a folder of parallel text")
    return find_texts(config.data.text, config.out, config.pairs, config.data.encoding)


def _vector_files(data: Data) -> dict[str, str]:
    if isinstance(data.vectors, dict):
        return {name: locations.absolute(file) for name, file in sorted(data.vectors.items())}
    if data.vectors is None and data.text is not None:
        raise ConfigError(
            "data.text needs method=mixed, parallel or lsa; other methods read vectors, such as "
            "those that `distbli embed` writes"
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
