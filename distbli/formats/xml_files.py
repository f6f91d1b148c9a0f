"""Large XML files as a stream of small trees, such as the units of a translation memory."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from distbli.core.errors import InputError
from distbli.formats import limits, locations, streams
from distbli.formats.locations import Location
from distbli.formats.markup import on_one_line

_CHUNK_BYTES = 1 << 16
_DEEPEST = 100
# These hold the codes of the document that was translated, in TMX, TBX and XLIFF.
_CODES = {"bpt", "ept", "it", "ph", "ut", "x", "cp"}
_BETWEEN_WORDS = {"ph", "ut", "x", "cp"}  # they stand for a line break, a tab or a variable
_BLOCK_TAG = re.compile(r"</?(p|br|div|li|td|h\d)\b")


class Unit(NamedTuple):
    """An element with all inside it. Its tags and attributes have no namespace: `lang`, `seg`."""

    element: Element
    context: dict[str, str]  # the attributes of the elements around it


class _UnitBuilder:
    """The parser's target. It builds a tree for each unit alone, so memory follows the largest."""

    def __init__(self, unit_tags: Collection[str]) -> None:
        self.finished: list[Unit] = []
        self._unit_tags = unit_tags
        self._contexts: list[dict[str, str]] = [{}]
        self._tree: TreeBuilder | None = None
        self._depth_in_unit = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._contexts) + self._depth_in_unit > _DEEPEST:
            raise ValueError(f"past the limit of {_DEEPEST} levels of elements")
        tag = _local(tag)
        attributes = {_local(name): value for name, value in attributes.items()}
        if self._tree is None and tag in self._unit_tags:
            self._tree = TreeBuilder()
        if self._tree is None:
            self._contexts.append(self._contexts[-1] | attributes)
        else:
            self._tree.start(tag, attributes)
            self._depth_in_unit += 1

    def data(self, text: str) -> None:
        if self._tree is not None:
            self._tree.data(text)

    def end(self, tag: str) -> None:
        if self._tree is None:
            self._contexts.pop()
            return
        element = self._tree.end(_local(tag))
        self._depth_in_unit -= 1
        if not self._depth_in_unit:
            self.finished.append(Unit(element, self._contexts[-1]))
            self._tree = None


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def read_units(
    loc: Location, unit_tags: Collection[str], member: str | None = None
) -> Iterator[Unit]:
    """Stream the elements of a file that have one of these tags. It states its own encoding."""
    from defusedxml import EntitiesForbidden
    from defusedxml.ElementTree import DefusedXMLParser

    name, builder = locations.public(loc), _UnitBuilder(unit_tags)
    parser, pending = DefusedXMLParser(target=builder), 0
    try:
        with streams.open_bytes(loc, member) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                parser.feed(chunk)
                pending = 0 if builder.finished else pending + len(chunk)
                if pending > limits.MAX_UNIT_BYTES:
                    most = f"{limits.MAX_UNIT_BYTES >> 20} MiB"
                    raise InputError(f"{name}: past the limit of {most} for a unit")
                yield from builder.finished
                builder.finished.clear()
            parser.close()
    except EntitiesForbidden:
        raise InputError(f"{name}: declares XML entities, which are never expanded") from None
    except (ParseError, ValueError, LookupError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{name}: is cut off or no sound XML ({reason})") from None
    yield from builder.finished


def text_of(element: Element | None) -> str:
    """An element's text on one line, without the codes in it. A placeholder parts two words."""
    return "" if element is None else on_one_line("".join(_pieces(element)))


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        code = child.text or ""
        if child.tag not in _CODES:
            yield from _pieces(child)
        elif (child.tag in _BETWEEN_WORDS and code not in ("&", "_")) or _BLOCK_TAG.match(code):
            yield " "
        yield child.tail or ""
