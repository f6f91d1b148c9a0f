"""Parallel text as it is published: OPUS's pairs of files, TMX, and `source ||| target`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from distbli.core.errors import InputError
from distbli.core.language_tags import language_code
from distbli.formats import archives, locations, streams
from distbli.formats.languages import is_language, named_language, pair_in_name
from distbli.formats.text import text_files, xml_units
from distbli.formats.text.text_files import SINGLE_DOCUMENT, Document

_ONE_SIDE = re.compile(r"(.+)\.([a-z]{2,3}(?:[_-][A-Za-z]{2,4})?)(?:\.txt)?")
_PROBED_LINES = 20
_PROBED_UNITS = 200

Corpora = dict[str, list[Document]]  # by language


@dataclass(frozen=True)
class Source:
    """A language's text: a file or a folder of its own, or its part of some published corpora."""

    location: str
    published: tuple[Document, ...] = ()

    def documents(self, partner: "Source | None" = None) -> list[Document]:
        """Its documents; of published corpora, those that `partner` has too."""
        if not self.published:
            return text_files.list_documents(self.location)
        if partner is None or not partner.published:
            return list(self.published)
        shared = {document.name for document in partner.published}
        return [document for document in self.published if document.name in shared]

    def stamp(
        self, partner: "Source | None" = None, of: Callable[[str], str | None] = locations.stamp
    ) -> str:
        """A fingerprint of its `documents`' files, each stamped by `of`, and of the part taken."""
        taken = self.documents(partner) if self.published else ()
        parts = (f"{of(one.location)} {one.member} {one.side}" for one in taken)
        return ",".join(parts) or of(self.location) or ""

    @property
    def layout(self) -> str:
        """What it is taken for, for a message."""
        documents = self.documents()
        first = documents[0]
        if len(documents) > 1:
            return f"{len(documents):,} documents"
        if isinstance(first.side, int):
            return f"the {('left', 'right')[first.side]} side of each line"
        if first.side:
            return f"the {first.side} segments of a translation memory"
        return f"lines of text{f' in {first.member}' if first.member else ''}"


def find_sources(place: str, pair: Sequence[str] = ()) -> dict[str, Source]:
    """The text of each language in a folder, or in one file of several languages.

    `pair` names the two sides of a file whose own name does not.
    """
    if locations.is_file(place):
        found = _in_file(place, pair) or _beside(place)
        if not found:
            raise InputError(
                f"{locations.public(place)}: is no TMX, OPUS file or list of 'source ||| target' "
                "with its languages in its name; give a folder, or 'data.text={fr: FILE, en: FILE}'"
            )
        return _as_sources(found, place)
    own = [
        name for name, entry in locations.list_folder(place).items() if _is_own(name, entry.is_file)
    ]
    if len(own) < 2 and (found := _in_folder(place)):
        return _as_sources(found, place)
    return {name: Source(loc) for name, loc in text_files.find_languages(place).items()}


def named_sources(files: dict[str, str]) -> dict[str, Source]:
    """The text of each language, from the file or folder that was named for it."""
    sources = {}
    for language, loc in files.items():
        sharing = [name for name, other in files.items() if other == loc]
        found: Corpora = {}
        if locations.is_file(loc):
            found = _in_file(loc, sharing, is_shared=len(sharing) > 1)
        elif len(sharing) > 1:
            sources[language] = find_sources(loc).get(language) or Source(loc)
            continue
        own = next((name for name in found if named_language(name, sharing) == language), None)
        if found and own is None:
            raise InputError(f"{locations.public(loc)}: has no {language}, but {', '.join(found)}")
        documents = found[own] if own else []
        if len(documents) == 1:  # so that it pairs with a plain file
            documents = [replace(documents[0], name=SINGLE_DOCUMENT)]
        sources[language] = Source(loc, tuple(documents))
    return dict(sorted(sources.items()))


def _as_sources(found: Corpora, place: str) -> dict[str, Source]:
    return {
        language: Source(own[0].location if len(own) == 1 else place, tuple(own))
        for language, own in sorted(found.items())
    }


def _is_own(name: str, is_file: bool) -> bool:
    """Whether an entry of a folder is a `<lang>.txt` or a `<lang>/`."""
    stem, _, extension = name.lower().removesuffix(".gz").rpartition(".")
    if is_file:
        return (
            extension == "txt"
            and archives.is_data(name)
            and "." not in stem
            and not pair_in_name(name)
        )
    return is_language(name)


def _in_folder(folder: str) -> Corpora:
    names = [name for name, entry in locations.list_folder(folder).items() if entry.is_file]
    found: Corpora = defaultdict(list)
    parts = [_side_by_side([(name, locations.join(folder, name), None) for name in names])]
    taken = {document.location for own in parts[0].values() for document in own}
    files = (locations.join(folder, name) for name in names if archives.is_data(name))
    parts += [_in_file(loc) for loc in files if loc not in taken]
    for language, documents in (one for part in parts for one in part.items()):
        # A download is often kept beside what was unpacked from it.
        known = {document.name for document in found[language]}
        found[language] += [document for document in documents if document.name not in known]
    return found


def _beside(loc: str) -> Corpora:
    """The corpus of which `loc` is one side."""
    folder, name = locations.parent(loc), streams.split_packing(locations.base_name(loc))[0]
    if not (side := _ONE_SIDE.fullmatch(name)):
        return {}
    names = (one for one in locations.list_folder(folder) if one.startswith(f"{side[1]}."))
    return _side_by_side([(one, locations.join(folder, one), None) for one in names])


def _side_by_side(files: list[tuple[str, str, str | None]]) -> Corpora:
    """Of files by name, location and member, those that differ only in a language at their end."""
    corpora: dict[str, dict[str, Document]] = defaultdict(dict)
    for name, loc, member in files:
        bare, packing = streams.split_packing(name.rpartition("/")[2])
        if packing in streams.ARCHIVE_SUFFIXES or not (side := _ONE_SIDE.fullmatch(bare)):
            continue
        corpus, language = side.groups()
        # OPUS also has `.ids` and `.xml` files, which are language codes too.
        stated = re.search(rf"(?<![^\W_])({language}-|(?<=-){language}\b)", corpus)
        if stated or is_language(language):
            corpora[corpus].setdefault(language, Document(corpus, loc, loc, member))
    found: Corpora = defaultdict(list)
    for sides in (sides for _, sides in sorted(corpora.items()) if len(sides) > 1):
        for language, document in sides.items():
            found[language].append(document)
    return found


def _in_file(loc: str, pair: Sequence[str] = (), is_shared: bool = False) -> Corpora:
    """The languages of a file that holds several. With `is_shared`, it is known to hold `pair`."""
    name, packing = streams.split_packing(locations.base_name(loc))
    members = streams.archive_members(loc) if packing in streams.ARCHIVE_SUFFIXES else []
    if found := _side_by_side([(member, loc, member) for member in members]):
        return found
    memory = next((one for one in members if one.lower().endswith(".tmx")), None)
    if memory or name.lower().endswith(".tmx"):
        return _in_memory(Document(name, loc, loc, memory))
    stated = pair_in_name(name)
    if len(pair) == 2 and not (stated and all(named_language(one, pair) for one in stated)):
        stated = pair[0], pair[1]
    if stated and (is_shared or len(pair) != 1) and (divider := _divider(Document(name, loc, loc))):
        sides = enumerate(stated)
        return {language: [Document(name, loc, loc, None, at, divider)] for at, language in sides}
    if is_shared:
        raise InputError(
            f"{locations.public(loc)}: is named for {' and '.join(pair)}, but is no TMX and has no "
            "' ||| ' or tab between two sides"
        )
    return {}


def _divider(document: Document) -> str:
    """What stands between the two sides in most of the first lines; empty if nothing does."""
    with streams.open_bytes(document.location) as stream:
        # Its encoding is not known here, and in UTF-16 a NUL follows each of these characters.
        head = stream.read(1 << 16).replace(b"\0", b"")
    lines = [line for line in head.splitlines() if line.strip()][:_PROBED_LINES]
    marks = (
        mark
        for mark in ("|||", "\t")
        if 2 * sum(mark.encode() in one for one in lines) > len(lines)
    )
    return next(marks, "")


def _in_memory(memory: Document) -> Corpora:
    units: Iterator[xml_units.Unit] = xml_units.read_units(memory.location, memory.member)
    tags = sorted(
        {tag.lower(): tag for unit in islice(units, _PROBED_UNITS) for tag, _ in unit}.values()
    )
    codes = Counter(map(language_code, tags))
    # `en-US` is `en`, unless it is translated into `en-GB`.
    names = {tag: re.split("[-_]", tag.lower())[0] if len(codes) > 1 else tag for tag in tags}
    return {name: [replace(memory, side=name)] for name in names.values()}
