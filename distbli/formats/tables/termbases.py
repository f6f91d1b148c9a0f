"""Terms with their translations, as TBX for translation tools and as synonyms for search."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple
from xml.etree import ElementTree as xml

from distbli.formats.locations import Location
from distbli.formats.tables.writers import write_text

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SOLR_SYNTAX = re.compile(r"[\\,=]|^#")


class Term(NamedTuple):
    """One word or phrase of an entry. The entry's own term has no confidence."""

    language: str
    text: str
    confidence: float | None = None
    approved: bool = False


def write_tbx(loc: Location | None, entries: Iterable[Sequence[Term]]) -> int:
    """Write TBX (ISO 30042:2008), a `termEntry` for each entry; return how many."""
    remaining, count = iter(entries), 0
    first = next(remaining, None)

    def blocks() -> Iterator[str]:
        nonlocal count
        root = xml.Element("martif", {"type": "TBX", _LANG: _tag(first[0]) if first else "en"})
        source = xml.SubElement(xml.SubElement(root, "martifHeader"), "fileDesc")
        xml.SubElement(xml.SubElement(source, "sourceDesc"), "p").text = "Made with distbli"
        xml.SubElement(xml.SubElement(root, "text"), "body").text = "\n"
        start, end = xml.tostring(root, "unicode").split("\n")
        yield f'<?xml version="1.0" encoding="UTF-8"?>\n{start}\n'
        for count, entry in enumerate(chain([first] if first else [], remaining), 1):
            yield xml.tostring(_term_entry(entry, count), "unicode") + "\n"
        yield f"{end}\n"

    write_text(loc, blocks())
    return count


def _tag(term: Term) -> str:
    return term.language.replace("_", "-")


def _term_entry(entry: Sequence[Term], number: int) -> xml.Element:
    element, sets = xml.Element("termEntry", id=f"c{number}"), {}
    for term in entry:
        if term.language not in sets:
            sets[term.language] = xml.SubElement(element, "langSet", {_LANG: _tag(term)})
        group = xml.SubElement(sets[term.language], "tig")
        xml.SubElement(group, "term").text = _NOT_XML.sub(" ", term.text)
        if term.approved:
            status = xml.SubElement(group, "termNote", type="administrativeStatus")
            status.text = "preferredTerm-admn-sts"
        elif term.confidence is not None:
            xml.SubElement(group, "note").text = f"Not reviewed; confidence {term.confidence:.2f}"
    return element


def write_solr(loc: Location | None, entries: Iterable[Sequence[Term]]) -> int:
    """Write each entry as a line of equivalent Solr or Elasticsearch synonyms; return how many.

    An entry whose words are all the same needs no line, and no line is written twice.
    """
    written: set[frozenset[str]] = set()

    def lines() -> Iterator[str]:
        for entry in entries:
            words: dict[str, str] = {}
            for term in entry:
                text = " ".join(_NOT_XML.sub(" ", term.text).split())
                words.setdefault(text.lower(), _SOLR_SYNTAX.sub(r"\\\g<0>", text))
            words.pop("", None)
            if len(words) > 1 and (keys := frozenset(words)) not in written:
                written.add(keys)
                yield ", ".join(words.values()) + "\n"

    write_text(loc, lines())
    return len(written)
