"""A workbook as what it is: a zip of XML parts, some of which may be changed."""

import io
import posixpath
import zipfile
from typing import Any

from lxml import etree

Element = Any  # lxml has no types
_RELATION_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


class Package:
    """The parts of the workbook `data`. Those that are never parsed keep their very bytes."""

    def __init__(self, data: bytes) -> None:
        self._zip, self._parsed = zipfile.ZipFile(io.BytesIO(data)), dict[str, Element]()
        (self.workbook,) = self.related("", "officeDocument").values()

    def xml(self, part: str) -> Element:
        """The root element of a part. Changes to it are saved."""
        if part not in self._parsed:
            self._parsed[part] = self._parse(part)
        return self._parsed[part]

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind, such as "comments", that a part refers to, by their id."""
        folder, name = posixpath.split(part)
        relations = posixpath.join(folder, "_rels", f"{name}.rels")
        if relations not in self._zip.namelist():
            return {}
        return {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:]
            for link in self._parse(relations)
            if link.get("Type", "").endswith(f"/{kind}")
        }

    def worksheets(self) -> dict[str, str]:
        """Each worksheet's part, by its title."""
        parts = self.related(self.workbook, "worksheet")
        sheets = self.xml(self.workbook).iter("{*}sheet")
        return {
            s.get("name"): parts[s.get(_RELATION_ID)]
            for s in sheets
            if s.get(_RELATION_ID) in parts
        }

    def to_bytes(self) -> bytes:
        """The workbook with its changes."""
        with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
            for part in self._zip.namelist():
                if part in self._parsed:
                    root = self._parsed[part]
                    new.writestr(part, etree.tostring(root, encoding="UTF-8", standalone=True))
                else:
                    new.writestr(part, self._zip.read(part))
        return output.getvalue()

    def _parse(self, part: str) -> Element:
        return etree.fromstring(self._zip.read(part), etree.XMLParser(resolve_entities=False))
