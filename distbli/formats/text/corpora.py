"""Each language's text in `data.text`: files of its own, or its side of files that have several."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

from distbli.core.errors import InputError
from distbli.core.language_tags import Fit
from distbli.formats import archives, kinds, locations, streams
from distbli.formats.languages import is_language, named_language, pair_in_name
from distbli.formats.notes import shown
from distbli.formats.text import catalogues, text_files
from distbli.formats.text.bitexts import READ_AS_TEXT, Side
from distbli.formats.text.catalogues import Catalogue, JoinedCatalogues
from distbli.formats.text.memories import Memory
from distbli.formats.text.sentence_tables import table_sides
from distbli.formats.text.side_names import Serving, name_languages
from distbli.formats.text.text_files import SINGLE_DOCUMENT, Document

_ONE_SIDE = re.compile(r"(.+)\.([a-z]{2,3}(?:[_-][A-Za-z]{2,4})?)(?:\.txt)?")
_TABLE_EXTENSIONS = ("csv", "tsv", "xlsx", "jsonl", "ndjson", "parquet")
_PROBED_LINES = 100

Corpora = dict[str, list[Document]]  # by language


@dataclass(frozen=True)
class TextFiles:
    """A language's text: a file or a folder of its own, or its part of some published corpora."""

    location: str
    published: tuple[Document, ...] = ()

    def documents(self, partner: "TextFiles | None" = None) -> list[Document]:
        """Its documents in name order; of published corpora, those that `partner` has too."""
        if not self.published:
            return text_files.list_documents(self.location)
        if partner is None or not partner.published:
            return _once_each(self.published)
        pairs = _shared(self.published, partner.published)
        # Where both have a corpus in their own variety, one in the bare language is left out.
        best = max((mine.fit + theirs.fit for mine, theirs in pairs), default=0)
        return [mine for mine, theirs in pairs if mine.fit + theirs.fit == best]

    def stamp(
        self, partner: "TextFiles | None" = None, of: Callable[[str], str | None] = locations.stamp
    ) -> str:
        """A fingerprint of its `documents`' files, each stamped by `of`, and of the part taken."""
        if not self.published:
            return of(self.location) or ""
        return ",".join(
            f"{[of(file) for file in document.files]} {document.part}"
            for document in self.documents(partner)
        )

    def describe(self, probed: Document, encoding: str) -> str:
        """What it is taken for, with the first words of its document `probed`, for a message."""
        count = len(self.documents())
        layout = probed.part if count == 1 else f"{count:,} documents"
        with closing(text_files.lines_of(probed, encoding)) as lines:
            first = [line for line in islice(lines, _PROBED_LINES) if line.strip()]
        first = [line for line in first if line[0].isalpha()] or first
        return f"{layout}, starting {shown(first[0])}" if first else layout


def _shared(mine: Sequence[Document], theirs: Sequence[Document]) -> list[tuple[Document, ...]]:
    """The documents of two languages that translate each other, in name order."""
    by_name = {document.name: document for document in theirs}
    pairs: list[tuple[Document, ...]] = [
        (document, by_name[document.name])
        for document in mine
        if document.name in by_name and not _overlap(document, by_name[document.name])
    ]
    by_domain = defaultdict(list)
    for document in theirs:
        if catalogue := _translation_in(document):
            by_domain[catalogue.domain].append((document, catalogue))
    for document in mine:
        if (catalogue := _translation_in(document)) is None:
            continue
        for other, others_catalogue in by_domain[catalogue.domain]:
            if other.name != document.name:
                first, second = sorted([catalogue, others_catalogue], key=lambda c: c.location)
                name = " + ".join(sorted([document.name, other.name]))
                bitext = JoinedCatalogues(first, second)
                pairs.append(tuple(replace(d, name=name, bitext=bitext) for d in (document, other)))
    return sorted(pairs, key=lambda pair: pair[0].name)


def _overlap(first: Document, second: Document) -> bool:
    """Whether both are the same side of one file, as a bare `pt` serves `pt_BR` and `pt_PT`."""
    return first.bitext == second.bitext and not set(first.tags).isdisjoint(second.tags)


def _translation_in(document: Document) -> Catalogue | None:
    """The catalogue of which a document is the translated side; None for any other document."""
    bitext = document.bitext
    return bitext if isinstance(bitext, Catalogue) and bitext.target in document.tags else None


def _once_each(documents: Sequence[Document]) -> list[Document]:
    """A language's best fitting documents. Of a program's originals, one copy is enough."""
    best = max(document.fit for document in documents)
    kept: dict[str | Document, Document] = {}
    for document in documents:
        key: str | Document = document
        if isinstance(document.bitext, Catalogue) and not _translation_in(document):
            key = document.bitext.domain
        if document.fit == best:
            kept.setdefault(key, document)
    return list(kept.values())


def find_text_files(
    place: str, pairs: Sequence[str] = (), encoding: str = "utf-8"
) -> dict[str, TextFiles]:
    """The text of each language in a folder, or in one file of several languages.

    `pairs` are those of the run, as `en-fr` or `en-*`. A single one names the two sides of a file
    that does not name them itself.
    """
    if locations.is_file(place):
        only_pair = pairs[0].split("-") if len(pairs) == 1 and "*" not in pairs[0] else []
        sides = _sides_in_file(place, only_pair, encoding)
        found = _side_by_side_in(place) or _documents(sides, pairs) or _beside(place)
        if not found:
            raise InputError(
                f"{locations.public(place)}: is no file of several languages that it names; "
                f"{READ_AS_TEXT}; or name each file, as in 'data.text={{fr: FILE, en: FILE}}'"
            )
    elif not (found := _in_folder(place, pairs, encoding)):
        return {name: TextFiles(loc) for name, loc in text_files.find_languages(place).items()}
    return {
        language: TextFiles(
            documents[0].location if len(documents) == 1 else place, tuple(documents)
        )
        for language, documents in sorted(found.items())
    }


def named_text_files(files: dict[str, str], encoding: str = "utf-8") -> dict[str, TextFiles]:
    """The text of each language, from the file or folder that was named for it."""
    texts = {}
    for language, loc in sorted(files.items()):
        sharing = [name for name, other in files.items() if other == loc]
        found: Corpora = {}
        if locations.is_file(loc):
            sides = _sides_in_file(loc, sharing, encoding)
            found = _side_by_side_in(loc) or _documents(sides, [f"{name}-*" for name in sharing])
            if len(sharing) > 1 and not found:
                raise InputError(
                    f"{locations.public(loc)}: is named for {' and '.join(sharing)}, but is no "
                    "TMX and has no ' ||| ' or tab between two sides"
                )
        elif len(sharing) > 1:
            asked = [f"{name}-*" for name in sharing]
            texts[language] = find_text_files(loc, asked, encoding).get(language) or TextFiles(loc)
            continue
        fitting = [
            documents
            for name, documents in found.items()
            if named_language(next(iter(documents[0].tags), name), sharing) == language
        ]
        if found and language not in found and len(fitting) != 1:
            raise InputError(f"{locations.public(loc)}: has no {language}, but {', '.join(found)}")
        documents = found.get(language) or next(iter(fitting), [])
        # So that it pairs with a plain file. A catalogue's lines match only another catalogue's.
        if len(documents) == 1 and not isinstance(documents[0].bitext, Catalogue):
            documents = [replace(documents[0], name=SINGLE_DOCUMENT)]
        texts[language] = TextFiles(loc, tuple(documents))
    return texts


def _in_folder(folder: str, pairs: Sequence[str], encoding: str) -> Corpora:
    """The published corpora in a folder; none where it has an entry for each language."""
    entries = locations.list_folder(folder)
    files = {name: locations.join(folder, name) for name in entries if entries[name].is_file}
    plain = list(filter(None, map(text_files.language_of_text, files)))
    if sum(map(is_language, plain)) > 1:
        return {}
    paths = {
        path: (locations.join(folder, *path.split("/")), kind)
        for path, entry in locations.list_folder(folder, recursive=True).items()
        if entry.is_file and (kind := kinds.kind_by_name(path)) in catalogues.KINDS
    }
    sides = catalogues.require_sides(catalogues.catalogue_sides(paths), folder) if paths else []
    plain = [name for name in plain if "." not in name and not pair_in_name(name)]
    if not sides and len(plain) + sum(map(is_language, entries.keys() - files.keys())) > 1:
        return {}
    found = _side_by_side([Document(name, loc, loc) for name, loc in files.items()])
    taken = {document.location for documents in found.values() for document in documents}
    parts = []
    for name, loc in files.items():
        if loc not in taken and name not in paths and _may_be_corpus(name, beside_program=paths):
            parts.append(_side_by_side_in(loc))
            sides += [] if parts[-1] else _sides_in_file(loc, [], encoding)
    for part in [*parts, _documents(sides, pairs)]:
        for language, documents in part.items():
            # A download is often kept beside what was unpacked from it.
            known = {document.name for document in found[language]}
            found[language] += [document for document in documents if document.name not in known]
    return found


def _may_be_corpus(name: str, beside_program: object) -> bool:
    """Whether a file of a folder is opened. A program's folder has tables of other things."""
    if kinds.extension(name) == "tmx":
        return True
    if beside_program or not (archives.is_data(name) or pair_in_name(name)):
        return False
    is_archive = streams.split_packing(name)[1] in streams.ARCHIVE_SUFFIXES
    return is_archive or kinds.extension(name) in _TABLE_EXTENSIONS or bool(pair_in_name(name))


def _sides_in_file(loc: str, pair: Sequence[str], encoding: str) -> list[Side]:
    """The languages of a file that holds several; none for any other file.

    `pair` names the two sides of a table, unless the table or its name does. With a single
    language in it, the file is that language's own unless it says otherwise.
    """
    name, packing = streams.split_packing(locations.base_name(loc))
    members = streams.archive_members(loc) if packing in streams.ARCHIVE_SUFFIXES else []
    memory = next((member for member in members if kinds.kind_by_name(member) == "TMX"), None)
    if not memory and sum(map(archives.is_data, members)) > 1:
        return []
    kind = kinds.kind_of(loc, memory)
    if kind == "TMX":
        return Memory(loc, memory).sides(name)
    if kind in catalogues.KINDS:
        path = "/".join(locations.resolve(loc)[1].split("/")[-3:])  # as `de/LC_MESSAGES/gimp.mo`
        return catalogues.require_sides(catalogues.catalogue_sides({path: (loc, kind)}), loc)
    if kind not in ("text", "JSON lines", "Parquet"):
        raise kinds.not_read_here(loc, kind, READ_AS_TEXT)
    if len(pair) == 1 and kind == "text" and kinds.extension(name) not in _TABLE_EXTENSIONS:
        return []
    stated = pair_in_name(name) or ()
    if len(pair) == 2 and not (stated and all(named_language(tag, pair) for tag in stated)):
        return table_sides(loc, kind, pair, encoding)
    return table_sides(loc, kind, stated, encoding)


def _documents(sides: Sequence[Side], pairs: Sequence[str]) -> Corpora:
    """For each language of the run, a document for each bitext that it has a side in."""
    found = {}
    for language, serving in name_languages(sides, pairs).items():
        by_corpus: dict[str, Serving] = defaultdict(dict)
        for side, side_fit in serving.items():
            by_corpus[side.corpus][side] = side_fit
        found[language] = [_document(by_corpus[corpus]) for corpus in sorted(by_corpus)]
    return found


def _document(serving: Serving) -> Document:
    best: Fit = max(serving.values())
    sides = [side for side in serving if serving[side] == best]
    bitext, tags = sides[0].bitext, tuple(dict.fromkeys(side.tag for side in sides))
    loc = bitext.files[0]
    return Document(sides[0].corpus, loc, loc, bitext=bitext, tags=tags, fit=best)


def _side_by_side_in(loc: str) -> Corpora:
    """The corpora in an archive with a file for each language, as OPUS's downloads are."""
    if streams.packing_of(loc) not in streams.ARCHIVE_SUFFIXES:
        return {}
    members = streams.archive_members(loc)
    return _side_by_side([Document(member, loc, loc, member) for member in members])


def _beside(loc: str) -> Corpora:
    """The corpus of which `loc` is one side."""
    folder, name = locations.parent(loc), streams.split_packing(locations.base_name(loc))[0]
    if not (side := _ONE_SIDE.fullmatch(name)):
        return {}
    names = [other for other in locations.list_folder(folder) if other.startswith(f"{side[1]}.")]
    files = {other: locations.join(folder, other) for other in names}
    return _side_by_side([Document(other, file, file) for other, file in files.items()])


def _side_by_side(files: list[Document]) -> Corpora:
    """Of files under their own names, those that differ only in a language at their end."""
    corpora: dict[str, dict[str, Document]] = defaultdict(dict)
    for file in files:
        bare, packing = streams.split_packing(file.name.rpartition("/")[2])
        if packing in streams.ARCHIVE_SUFFIXES or not (side := _ONE_SIDE.fullmatch(bare)):
            continue
        corpus, language = side.groups()
        # OPUS also has `.ids` and `.xml` files, which are language codes too.
        stated = re.search(rf"(?<![^\W_])({language}-|(?<=-){language}\b)", corpus)
        if stated or is_language(language):
            corpora[corpus].setdefault(language, replace(file, name=corpus))
    found: Corpora = defaultdict(list)
    for sides in (sides for _, sides in sorted(corpora.items()) if len(sides) > 1):
        for language, document in sides.items():
            found[language].append(document)
    return found
