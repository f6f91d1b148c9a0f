"""A program's catalogues of messages as parallel text, in the folders that projects keep them in.

po/de.po
locale/de/LC_MESSAGES/gimp20.mo
translations/messages.de.xlf
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from distbli.core.errors import InputError
from distbli.core.language_tags import language_code, stated_variety
from distbli.formats import locations, streams
from distbli.formats.kinds import Kind
from distbli.formats.markup import plain_messages
from distbli.formats.text.bitexts import Side, TextUnit
from distbli.formats.text.messages import read_messages, stated_languages

KINDS = ("PO", "MO", "XLIFF")
_GETTEXT_SOURCE = "en"  # unless a header says otherwise
_TAG_IN_PATH = re.compile(
    r"(?<![^/._-])[a-z]{2,3}(?:[_-][A-Z][a-z]{3})?(?:[_-](?:[A-Z]{2}|419))?(?:@\w+)?(?![^/._-])"
)
_GENERATED = ("@quot", "@boldquot")  # English with other quotation marks
_ICU_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(plural|select)")  # several messages in one

# The context and the source of a message, which are the same in every language's catalogue.
Key = tuple[str, str]


@dataclass(frozen=True)
class Catalogue:
    """One language's translations of the messages of one program."""

    location: str
    kind: Kind
    source: str  # the tags of its two languages
    target: str
    domain: str  # its path without the language, which the other languages' catalogues share
    # The source language's own catalogue. Where sources are keys (`menu.open`), it has their text.
    wording: "Catalogue | None" = None
    stated_target: str = ""  # as an XLIFF file spells it

    @property
    def files(self) -> tuple[str, ...]:
        """Its file, and that of its `wording`."""
        return (self.location, *self.wording.files) if self.wording else (self.location,)

    def describe(self, tag: str) -> str:
        """Name the side of a language."""
        return f"the {'translations' if tag == self.target else 'originals'} in {self.kind}"

    def units(self, encoding: str = "") -> Iterator[TextUnit]:
        """Yield each translated message, without accelerators, placeholders and markup."""
        for _, source, target in self.plain_messages():
            yield {self.source: source, self.target: target}

    def plain_messages(self) -> Iterator[tuple[Key, str, str]]:
        """Yield the key and the two plain texts of each translated message."""
        wording = dict(self.wording._translations()) if self.wording else {}
        for key, translation in self._translations():
            original = wording.get(key, key[1])
            source, target = plain_messages(original, translation)
            if source and target and not _ICU_CHOICE.search(original):
                yield key, source, target

    def _translations(self) -> Iterator[tuple[Key, str]]:
        for message in read_messages(self.location, self.kind, self.stated_target):
            yield (message.context, message.source), message.target


@dataclass(frozen=True)
class JoinedCatalogues:
    """Two languages' translations of one program, which translate each other through its keys."""

    first: Catalogue
    second: Catalogue

    @property
    def files(self) -> tuple[str, ...]:
        """The files of both."""
        return (*self.first.files, *self.second.files)

    def describe(self, tag: str) -> str:
        """Name the side of a language."""
        return f"the {tag} translations of the messages that two catalogues share"

    def units(self, encoding: str = "") -> Iterator[TextUnit]:
        """Yield each message that both have translated."""
        others = {key: target for key, _, target in self.second.plain_messages()}
        for key, _, target in self.first.plain_messages():
            if key in others:
                yield {self.first.target: target, self.second.target: others[key]}


def catalogue_sides(files: dict[str, tuple[str, Kind]]) -> list[Side]:
    """The languages of catalogues, which are given by their relative paths.

    Templates, which have no language, are left out. So are a language's MO files where it has PO
    files, as they are compiled from those.
    """
    found = [
        (path, catalogue)
        for path, (loc, kind) in files.items()
        for catalogue in _catalogues(path, loc, kind)
    ]
    with_po = {catalogue.target for _, catalogue in found if catalogue.kind == "PO"}
    found = [
        (path, catalogue)
        for path, catalogue in found
        if not (catalogue.kind == "MO" and catalogue.target in with_po)
        and not catalogue.target.endswith(_GENERATED)
    ]
    wordings = {catalogue.domain: catalogue for _, catalogue in found if _is_wording(catalogue)}
    sides = []
    for path, catalogue in found:
        if not _is_wording(catalogue):
            catalogue = replace(catalogue, wording=wordings.get(catalogue.domain))
            corpus = f"{path} {catalogue.stated_target}".rstrip()
            # gettext's users know a language by its folder. XLIFF's `de-DE` is plain German.
            name = "" if catalogue.kind == "XLIFF" else catalogue.target
            sides.append(Side(catalogue, corpus, catalogue.source, is_original=True))
            sides.append(Side(catalogue, corpus, catalogue.target, name))
    return sides


def require_sides(sides: list[Side], loc: str) -> list[Side]:
    """Refuse the catalogues at `loc` if none of them is a translation."""
    if not sides:
        raise InputError(
            f"{locations.public(loc)}: no catalogue states a language that it translates into; "
            "name it for that language, as de.po or messages.de.xlf"
        )
    return sides


def _is_wording(catalogue: Catalogue) -> bool:
    return catalogue.target.lower() in (catalogue.source.lower(), language_code(catalogue.source))


def _catalogues(path: str, loc: str, kind: Kind) -> Iterator[Catalogue]:
    stem, _, extension = streams.split_packing(path)[0].rpartition(".")
    if extension == "pot":
        return
    # A system has thousands of these, so they are not opened until a pair needs them.
    if kind == "MO" and (installed := re.search(r"([^/]+)/LC_MESSAGES/", stem)):
        domain = stem[: installed.start()] + stem[installed.end(1) :]
        yield Catalogue(loc, kind, _GETTEXT_SOURCE, installed[1], domain)
        return
    for source, stated in stated_languages(loc, kind):
        tag = _tag_in_path(stem, stated, source)
        domain = stem[: tag.start()] + stem[tag.end() :] if tag else ""
        if kind == "XLIFF":
            target = stated or (tag[0] if tag else "")
        else:  # a header is often copied from another language's, or lacks the region
            target, stated = tag[0] if tag else stated, ""
        if target:
            source = source or _GETTEXT_SOURCE
            yield Catalogue(loc, kind, source, target, domain, stated_target=stated)


def _tag_in_path(stem: str, stated: str, source: str) -> re.Match[str] | None:
    """The part of a path that is its language. Names such as `src` and `apt` are codes too."""
    tags = [tag for tag in _TAG_IN_PATH.finditer(stem) if stated_variety(tag[0])][::-1]
    agreeing = [tag for tag in tags if language_code(tag[0]) == language_code(stated)]
    # Its own name, or the name of its folder.
    whole = [tag for tag in tags if re.search(rf"(^|/){tag[0]}(/LC_MESSAGES/[^/]+)?$", stem)]
    if agreeing or stated:
        sure = [tag for tag in whole if len(re.split("[_@-]", tag[0])[0]) == 2]
        return next(iter(agreeing + sure), None)
    short = [tag for tag in tags if len(re.split("[_@-]", tag[0])[0]) == 2]
    short.sort(key=lambda tag: (tag not in whole, language_code(tag[0]) == language_code(source)))
    return next(iter(short + whole), None)
