"""The entries of a TBX termbase: version 2, version 3 in both its styles, and TBX-Min."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from distbli.core.errors import InputError
from distbli.core.review import APPROVED, REJECTED
from distbli.formats import locations, xml_files
from distbli.formats.locations import Location
from distbli.formats.notes import shown
from distbli.formats.tables.statuses import status_of
from distbli.formats.xml_files import text_of

NOT_REVIEWED = "Not reviewed"  # opens the note of a term that distbli suggested
_ENTRIES = ("termEntry", "conceptEntry", "entry")
_LANGUAGES = ("langSet", "langSec", "langGroup")
_TERMS = ("tig", "ntig", "termSec", "termGroup")
# Names and values are compared by their letters alone, in lower case.
_STATUS_FIELD = re.compile("(administrative|usage|term)?status|normativeauthorization")
_FORBIDDING_FIELD = re.compile("forbidden(term)?|isforbidden|deprecated|donotuse|nonterm")
_NOTE_FIELDS = ("note", "definition", "usagenote")
_FREE_TEXT = (*_NOTE_FIELDS, "context")


class TbxTerm(NamedTuple):
    """A term, with the status APPROVED, REJECTED, "" for a draft, or None if it has none."""

    tag: str
    text: str
    status: str | None
    notes: list[str]
    is_preferred: bool = False


class TbxEntry(NamedTuple):
    """The terms of one concept, in the file's order, and the notes on the concept as a whole."""

    number: int
    terms: list[TbxTerm]
    notes: list[str]
    source: str  # the tag of the language that the termbase starts from


def read_entries(loc: Location) -> Iterator[TbxEntry]:
    """Stream the entries of a termbase. A status that is not understood is an error."""
    name, number = locations.public(loc), 0
    for number, (entry, context) in enumerate(xml_files.read_units(loc, _ENTRIES), 1):
        place = f"{name}, entry {number}"
        languages = [child for child in entry if child.tag in _LANGUAGES]
        tags = [language.get("lang", "") for language in languages]
        source = context.get("lang") if context.get("lang") in tags else next(iter(tags), "")
        of_entry, terms = _status(entry, place), []
        for tag, language in zip(tags, languages, strict=True):
            # Weblate marks a whole entry, and means its translation.
            inherited = None if tag == source and of_entry == REJECTED else of_entry
            of_language = _status(language, place)
            for group in (child for child in language if child.tag in _TERMS):
                statuses = [inherited, of_language, _status(group, place)]
                if text := text_of(group.find(".//term")):
                    notes = _notes(language) + _notes(group)
                    terms.append(
                        TbxTerm(tag, text, _strictest(statuses), notes, _is_preferred(group))
                    )
        yield TbxEntry(number, terms, _notes(entry), source or "")
    if not number:
        raise InputError(f"{name}: has no entries of TBX (termEntry or conceptEntry)")


def _fields(element: Element) -> Iterator[tuple[str, str]]:
    """The name and text of each field of an entry, language or term, but not of those within it.

    One is `<termNote type="administrativeStatus">`, or in the other style `<administrativeStatus>`.
    """
    for child in element:
        if child.tag.endswith("Grp"):
            yield from _fields(child)
        elif child.tag not in (*_LANGUAGES, *_TERMS, "term"):
            yield _letters(child.get("type") or child.tag), text_of(child)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _status(element: Element, place: str) -> str | None:
    found: list[str | None] = []
    if "forbidden" in element.get("weblate-flags", ""):
        found.append(REJECTED)
    for name, text in _fields(element):
        value, status = _letters(text), status_of(text)
        if _FORBIDDING_FIELD.fullmatch(name) and value not in ("false", "no", "0"):
            found.append(REJECTED)
        elif _STATUS_FIELD.fullmatch(name) and value:
            if status is None:
                raise InputError(
                    f"{place}: the status {shown(text)} is not understood; TBX's own are "
                    "preferredTerm-admn-sts, admittedTerm-admn-sts and deprecatedTerm-admn-sts"
                )
            found.append(status)
        elif name == "processstatus" and value and status == "":
            found.append("")
        elif status == REJECTED and name not in _FREE_TEXT:
            found.append(REJECTED)  # in a field of a tool's own
    # Our own note stays behind when somebody gives the term a status in another tool.
    if not found and any(text.startswith(NOT_REVIEWED) for _, text in _fields(element)):
        return ""
    return _strictest(found)


def _is_preferred(group: Element) -> bool:
    fields = [(name, _letters(text)) for name, text in _fields(group) if name not in _FREE_TEXT]
    has_status = any(text.startswith("preferred") for _, text in fields)
    return has_status or ("preferred", "true") in fields


def _strictest(statuses: list[str | None]) -> str | None:
    return next((status for status in (REJECTED, "", APPROVED) if status in statuses), None)


def _notes(element: Element) -> list[str]:
    texts = (text for name, text in _fields(element) if name in _NOTE_FIELDS)
    return [text for text in texts if text and not text.startswith(NOT_REVIEWED)]
