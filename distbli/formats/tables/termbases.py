"""Terms with their translations, as TBX for translation tools and as synonyms for search."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple
from xml.etree import ElementTree as xml

from distbli.core.errors import InputError
from distbli.core.language_tags import standard_tag
from distbli.core.review import APPROVED, REJECTED
from distbli.formats import locations, streams
from distbli.formats.locations import Location
from distbli.formats.tables.tbx_entries import NOT_REVIEWED
from distbli.formats.tables.writers import write_text

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_MAKER = "Made with distbli"
_TBX_STATUSES = {APPROVED: "preferredTerm-admn-sts", REJECTED: "deprecatedTerm-admn-sts"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SOLR_SYNTAX = re.compile(r"[\\,=]|^#")


class Term(NamedTuple):
    """One word or phrase of an entry. Only one that a run suggested has a confidence."""

    language: str
    text: str
    confidence: float | None = None
    status: str | None = None  # APPROVED, REJECTED, or "" for a draft that nobody has approved
    comments: Sequence[str] = ()
    context: str = ""  # a sentence that uses it


class NoEntries(InputError):
    """There is nothing to write, and TBX has no empty termbase."""


def write_tbx(loc: Location | None, entries: Iterable[Sequence[Term]]) -> int:
    """Write TBX (ISO 30042:2008), a `termEntry` for each entry; return how many."""
    remaining, count = iter(entries), 0
    if (first := next(remaining, None)) is None:
        name = "standard output" if loc is None else locations.public(loc)
        raise NoEntries(f"{name} is not written: no translation is left, and TBX cannot be empty")

    def blocks() -> Iterator[str]:
        nonlocal count
        root = xml.Element("martif", {"type": "TBX", _LANG: standard_tag(first[0].language)})
        source = xml.SubElement(xml.SubElement(root, "martifHeader"), "fileDesc")
        xml.SubElement(xml.SubElement(source, "sourceDesc"), "p").text = _MAKER
        xml.SubElement(xml.SubElement(root, "text"), "body").text = "\n"
        start, end = xml.tostring(root, "unicode").split("\n")
        yield f'<?xml version="1.0" encoding="UTF-8"?>\n{start}\n'
        for count, entry in enumerate(chain([first], remaining), 1):
            yield xml.tostring(_term_entry(entry, count), "unicode") + "\n"
        yield f"{end}\n"

    write_text(loc, blocks())
    return count


def is_ours(loc: Location) -> bool:
    """Whether a TBX file begins as those of `write_tbx` do."""
    with streams.open_bytes(loc) as stream:
        return _MAKER.encode() in stream.read(1024)


def _term_entry(entry: Sequence[Term], number: int) -> xml.Element:
    element, sets = xml.Element("termEntry", id=f"c{number}"), {}
    for term in entry:
        if term.language not in sets:
            tag = standard_tag(term.language)
            sets[term.language] = xml.SubElement(element, "langSet", {_LANG: tag})
        group = xml.SubElement(sets[term.language], "tig")
        xml.SubElement(group, "term").text = _NOT_XML.sub(" ", term.text)
        notes = list(term.comments)
        if term.status:
            status = xml.SubElement(group, "termNote", type="administrativeStatus")
            status.text = _TBX_STATUSES[term.status]
        elif term.confidence is not None:
            notes.insert(0, f"{NOT_REVIEWED}; confidence {term.confidence:.2f}")
        elif term.status == "":
            notes.insert(0, NOT_REVIEWED)
        if term.context:
            xml.SubElement(group, "descrip", type="context").text = _NOT_XML.sub(" ", term.context)
        for note in notes:
            xml.SubElement(group, "note").text = _NOT_XML.sub(" ", note)
    return element


def write_solr(loc: Location | None, entries: Iterable[Sequence[Term]]) -> int:
    """Write each entry as a line of equivalent Solr or Elasticsearch synonyms; return how many.

    Rejected terms are left out. An entry whose words are all the same needs no line, and no line
    is written twice.
    """
    written: set[frozenset[str]] = set()

    def lines() -> Iterator[str]:
        for entry in entries:
            words: dict[str, str] = {}
            for term in (term for term in entry if term.status != REJECTED):
                text = " ".join(_NOT_XML.sub(" ", term.text).split())
                words.setdefault(text.lower(), _SOLR_SYNTAX.sub(r"\\\g<0>", text))
            words.pop("", None)
            if len(words) > 1 and (keys := frozenset(words)) not in written:
                written.add(keys)
                yield ", ".join(words.values()) + "\n"

    write_text(loc, lines())
    return len(written)
