"""What kind of file a location is, where that decides which reader takes it."""

import re
from typing import Literal

from distbli.core.errors import InputError
from distbli.formats import locations, streams
from distbli.formats.locations import Location

Kind = Literal["TMX", "TBX", "XLIFF", "PO", "MO", "JSON lines", "Parquet", "XML", "JSON", "text"]

_BY_EXTENSION: dict[str, Kind] = {
    "tmx": "TMX",
    "tbx": "TBX",
    "xlf": "XLIFF",
    "xliff": "XLIFF",
    "sdlxliff": "XLIFF",
    "mqxliff": "XLIFF",
    "mxliff": "XLIFF",
    "po": "PO",
    "pot": "PO",
    "mo": "MO",
    "gmo": "MO",
    "jsonl": "JSON lines",
    "ndjson": "JSON lines",
    "parquet": "Parquet",
}
_BY_ROOT: dict[str, Kind] = {"tmx": "TMX", "martif": "TBX", "tbx": "TBX", "xliff": "XLIFF"}
_XML_EXTENSIONS = ("xml", "dix", "html", "htm", "xhtml", "tei", "xdxf", "lift", "resx", "ts")
_XML_START = re.compile(r"\s*<(\?xml|!DOCTYPE)", re.IGNORECASE)
_ROOT = re.compile(r"<(?:\w+:)?(\w+)[\s>/]")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[?\s*"[^"\n]*"\s*,\s*"')
_JSON_LINES = re.compile(r"\s*\{[^\n]*\}\s*\n\s*\{")
_HEAD_BYTES = 1 << 16


def extension(name: str) -> str:
    """The extension of a file's name in lower case, whether the file is packed or not."""
    return streams.split_packing(name)[0].rpartition(".")[2].lower()


def kind_by_name(name: str) -> Kind | None:
    """The kind that a file's extension stands for; None if only its content can tell."""
    return _BY_EXTENSION.get(extension(name))


def kind_of(loc: Location, member: str | None = None) -> Kind:
    """The kind of a file, by its extension or else its first bytes: a TBX is often named .xml."""
    name = member or locations.base_name(loc)
    if kind := kind_by_name(name):
        return kind
    with streams.open_bytes(loc, member) as stream:
        head = ascii_part(stream.read(_HEAD_BYTES))
    if _XML_START.match(head) or (extension(name) in _XML_EXTENSIONS and _ROOT.search(head)):
        root = _ROOT.search(re.sub(r"<!--.*?(-->|\Z)", "", head, flags=re.DOTALL))
        return _BY_ROOT.get(root[1], "XML") if root else "XML"
    if _JSON_START.match(head):
        return "JSON lines" if _JSON_LINES.match(head) else "JSON"
    return "text"


def ascii_part(data: bytes) -> str:
    """The ASCII characters among some bytes, which is enough to find tags and names in them."""
    return data.replace(b"\0", b"").decode("ascii", "ignore")


def not_read_here(loc: Location, kind: Kind, what_is: str) -> InputError:
    """The error for a file of a `kind` that its reader does not take, with `what_is` read."""
    return InputError(f"{locations.public(loc)}: is {kind}, which is not read here; {what_is}")
