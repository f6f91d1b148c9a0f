"""Translation memories (TMX) and termbases (TBX), as units that have a text in each language."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError

from distbli.core.errors import InputError
from distbli.formats import limits, locations, streams
from distbli.formats.locations import Location

EXTENSIONS = ("tmx", "tbx")
_UNITS = {"tu", "termEntry", "conceptEntry"}
_TEXTS = {"seg", "term"}
# Their content is the markup of the document that was translated.
_CODES = {"bpt", "ept", "it", "ph", "ut"}
# These stand for something between two words, such as a line break, a tab or a variable.
_STANDALONE_CODES = {"ph", "ut"}
_WITHDRAWN = ("deprecated", "superseded", "notRecommended", "obsolete", "forbidden")
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_BLANKS = re.compile("[ \t\r\n]+")
_CHUNK_BYTES = 1 << 16
_DEEPEST = 100

# Each text with its language's tag.
Unit = list[tuple[str, str]]


class _Units:
    """The parser's target. No tree is built, so memory follows the largest unit."""

    def __init__(self) -> None:
        self.finished: list[Unit] = []
        self.depth = 0
        self._unit: Unit = []
        self._language, self._codes = "", 0
        self._text: list[str] | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        tag = tag.rpartition("}")[2]
        if tag in ("tuv", "langSet", "langSec"):
            self._language = attributes.get(_LANG) or attributes.get("lang", "")
        elif tag in _TEXTS or tag == "termNote":
            self._text, self._codes = [], 0
        elif tag in _CODES:
            if tag in _STANDALONE_CODES:
                self.data(" ")
            self._codes += 1

    def data(self, text: str) -> None:
        if self._text is not None and not self._codes:
            self._text.append(text)

    def end(self, tag: str) -> None:
        self.depth -= 1
        tag = tag.rpartition("}")[2]
        if tag in _CODES:
            self._codes -= 1
        elif tag in _UNITS:
            self.finished.append([one for one in self._unit if all(one)])
            self._unit = []
        elif self._text is not None and (tag in _TEXTS or tag == "termNote"):
            text, self._text = _BLANKS.sub(" ", "".join(self._text)).strip(" "), None
            if tag in _TEXTS:
                self._unit.append((self._language, text))
            elif self._unit and text.startswith(_WITHDRAWN):
                self._unit[-1] = ("", "")


def read_units(loc: Location, member: str | None = None) -> Iterator[Unit]:
    """Stream the units of a TMX or TBX file, which states its own encoding."""
    from defusedxml import EntitiesForbidden
    from defusedxml.ElementTree import DefusedXMLParser

    name, units = locations.public(loc), _Units()
    parser, pending, found = DefusedXMLParser(target=units), 0, False
    try:
        with streams.open_bytes(loc, member) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                parser.feed(chunk)
                pending = 0 if units.finished else pending + len(chunk)
                if pending > limits.MAX_UNIT_BYTES or units.depth > _DEEPEST:
                    raise InputError(
                        f"{name}: past the limit of {limits.MAX_UNIT_BYTES >> 20} MiB for a unit, "
                        f"or of {_DEEPEST} levels of elements"
                    )
                found |= bool(units.finished)
                yield from units.finished
                units.finished.clear()
            parser.close()
    except EntitiesForbidden:
        raise InputError(f"{name}: declares XML entities, which are never expanded") from None
    except (ParseError, ValueError, LookupError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{name}: is cut off or no sound XML ({reason})") from None
    yield from units.finished
    if not found and not units.finished:
        raise InputError(f"{name}: has no units of TMX (tu) or TBX (termEntry)")
