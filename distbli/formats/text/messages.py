"""The translated messages of one localisation file: gettext's PO and MO, or XLIFF 1.2 and 2."""

import re
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from distbli.core.errors import InputError
from distbli.formats import limits, locations, streams, xml_files
from distbli.formats.kinds import Kind, ascii_part
from distbli.formats.xml_files import text_of

_MO_BYTE_ORDER = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}
# Their translations are the translators' names and addresses.
_CREDITS = re.compile(r"translator[-_ ]credits|Your (names|emails)", re.IGNORECASE)
# Before gettext had contexts, GLib wrote one as `menu|Open` and KDE as `_: menu\nOpen`.
_OLD_CONTEXT = re.compile(r"_: .*\n|[\w -]+\|(?=\S[^|]*\Z)")
_GETTEXT_LANGUAGE = re.compile(r"(?<!-)Language: *([\w@-]+)")
_GETTEXT_SOURCE = re.compile(r"X-Source-Language: *(\w{2}[\w@-]*)")
_XLIFF_FILE = re.compile(r"<(?:\w+:)?(?:file|xliff)\s[^<>]*>")
_XLIFF_SOURCE = re.compile(r"""\b(?:source-language|srcLang)\s*=\s*["']([\w@-]+)""")
_XLIFF_TARGET = re.compile(r"""\b(?:target-language|trgLang)\s*=\s*["']([\w@-]+)""")
_UNFINISHED = re.compile("new|initial|needs-.*")


class Message(NamedTuple):
    """A message with its finished translation."""

    context: str  # which tells apart two messages of the same words
    source: str
    target: str


def stated_languages(loc: str, kind: Kind) -> list[tuple[str, str]]:
    """Each source and target that a file's headers state; an empty tag where they state none."""
    text = ascii_part(_whole_file(loc))
    if kind != "XLIFF":
        return [(_first(_GETTEXT_SOURCE, text), _first(_GETTEXT_LANGUAGE, text))]
    headers = _XLIFF_FILE.findall(text)
    stated = [(_first(_XLIFF_SOURCE, tag), _first(_XLIFF_TARGET, tag)) for tag in headers]
    return list(dict.fromkeys(filter(any, stated))) or [("", "")]


def _first(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[1] if found else ""


def read_messages(loc: str, kind: Kind, target: str) -> Iterator[Message]:
    """Yield a file's messages, but no fuzzy, untranslated or obsolete one.

    `target` picks one language of an XLIFF file that has several.
    """
    if kind == "XLIFF":
        return _xliff_messages(loc, target)
    return _gettext_messages(_mo_entries(loc) if kind == "MO" else _po_entries(loc))


def _whole_file(loc: str) -> bytes:
    with streams.open_bytes(loc) as stream:
        data = stream.read(limits.MAX_CATALOGUE_BYTES + 1)
    if len(data) > limits.MAX_CATALOGUE_BYTES:
        raise _too_large(loc)
    if not data.strip():
        raise InputError(f"{locations.public(loc)}: the file is empty")
    return data


def _too_large(loc: str) -> InputError:
    most = f"{limits.MAX_CATALOGUE_BYTES >> 20} MiB"
    return InputError(f"{locations.public(loc)}: larger than the limit of {most} for a catalogue")


def _po_entries(loc: str) -> Any:
    import polib

    data, name = _whole_file(loc), locations.public(loc)
    try:
        charset = polib.detect_encoding(data)  # the one that the header states
        text = data.decode(charset).removeprefix("\ufeff")
    except (ValueError, LookupError):
        raise InputError(f"{name}: is not in the charset that its header states") from None
    # polib also ends a line at U+2028 and the like, and takes a single line for a file's path.
    text = re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text) + "\n"
    # It would read a string that is cut off as a whole one.
    last_line = text.rstrip().rpartition("\n")[2]
    if last_line and not last_line.startswith("#") and not last_line.endswith('"'):
        raise InputError(f"{name}: the file is cut off; {streams.CUT_OFF_ADVICE}")
    with locations.reading(loc, ValueError, IndexError, AttributeError):
        catalogue = polib.pofile(text, encoding=charset)
    return [entry for entry in catalogue if not entry.fuzzy and not entry.obsolete]


def _mo_entries(loc: str) -> Any:
    import polib

    data = _whole_file(loc)
    if (order := _MO_BYTE_ORDER.get(data[:4])) is None:
        raise InputError(f"{locations.public(loc)}: is no MO file of gettext")
    with locations.reading(loc, ValueError, LookupError, struct.error):
        # polib trusts the file's two tables, which give the length and the place of each string.
        count, *tables = struct.unpack_from(f"{order}3I", data, 8)
        for table in tables:
            strings = np.frombuffer(data, f"{order}u4", 2 * count, table).reshape(-1, 2)
            if (strings.sum(axis=1, dtype=np.int64) >= len(data)).any():
                raise ValueError(f"it is cut off; {streams.CUT_OFF_ADVICE}")
            if strings[:, 0].sum(dtype=np.int64) > limits.MAX_CATALOGUE_BYTES:
                raise _too_large(loc)
        return polib.mofile(data)


def _gettext_messages(entries: Any) -> Iterator[Message]:
    for entry in entries:
        context, source = entry.msgctxt or "", entry.msgid
        forms = [text for _, text in sorted(entry.msgstr_plural.items())] or [entry.msgstr]
        if (old := _OLD_CONTEXT.match(source)) and "|" not in forms[0]:
            context, source = old[0], source[old.end() :]
        if _CREDITS.fullmatch(source):
            continue
        # A language's first two forms are the nearest to the English singular and plural.
        for original, form in zip((source, entry.msgid_plural), forms, strict=False):
            if original and form:
                yield Message(context, original, form)


def _xliff_messages(loc: str, target: str) -> Iterator[Message]:
    for unit, context in xml_files.read_units(loc, ["trans-unit", "unit"]):
        language = context.get("target-language") or context.get("trgLang") or target
        attributes = context | unit.attrib
        is_header = attributes.get("restype") == "x-gettext-domain-header"
        if language != target or is_header or attributes.get("translate") == "no":
            continue
        for segment in [unit] if unit.tag == "trans-unit" else unit.findall("segment"):
            translation = segment.find("target")
            if translation is not None and _is_finished(segment, translation):
                for source, text in _sentences(segment, translation):
                    if source and text:
                        yield Message("", source, text)


def _is_finished(segment: Element, translation: Element) -> bool:
    """XLIFF 1.2 has the state on the translation, and XLIFF 2 on its segment."""
    state = translation.get("state") or segment.get("state", "")
    is_draft = translation.get("state-qualifier") == "fuzzy-match" and not state
    return not (_UNFINISHED.fullmatch(state) or is_draft)


def _sentences(segment: Element, translation: Element) -> list[tuple[str, str]]:
    """Trados and others mark the sentences of a paragraph, with the same `mid` on both sides."""
    marked = segment.findall("seg-source//mrk[@mtype='seg']")
    targets = {mark.get("mid"): mark for mark in translation.findall(".//mrk[@mtype='seg']")}
    if marked and targets:
        return [(text_of(mark), text_of(targets.get(mark.get("mid")))) for mark in marked]
    return [(text_of(segment.find("source")), text_of(translation))]
