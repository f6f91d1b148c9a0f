"""Translation memories in TMX."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from distbli.core.errors import InputError
from distbli.formats import locations, streams, xml_files
from distbli.formats.kinds import ascii_part
from distbli.formats.text.bitexts import Side, TextUnit

_SCANNED_BYTES = 64 << 20
_TUV_LANGUAGE = re.compile(r"""<tuv\s[^<>]*?\blang\s*=\s*["']([\w@-]+)["']""")
_SOURCE_LANGUAGE = re.compile(r"""\bsrclang\s*=\s*["']([\w@-]+)["']""")


@dataclass(frozen=True)
class Memory:
    """A TMX file, which may be a member of an archive. Its tags are given in lower case."""

    location: str
    member: str | None = None

    @property
    def files(self) -> tuple[str, ...]:
        """Its one file."""
        return (self.location,)

    def describe(self, tag: str) -> str:
        """Name the segments of a language."""
        return f"the {tag} segments of a translation memory"

    def units(self, encoding: str = "") -> Iterator[TextUnit]:
        """Stream each `tu`, with the first segment of each language."""
        for segments in self.segments():
            yield dict(reversed(segments))

    def segments(self) -> Iterator[list[tuple[str, str]]]:
        """Stream each `tu` as the tag and the text of all its segments."""
        for unit, _ in xml_files.read_units(self.location, ["tu"], self.member):
            yield [
                (variant.get("lang", "").lower(), xml_files.text_of(variant.find("seg")))
                for variant in unit.iter("tuv")
            ]

    def sides(self, corpus: str) -> list[Side]:
        """Its languages. Scanning for tags takes a hundredth of the time that parsing would."""
        with streams.open_bytes(self.location, self.member) as stream:
            head = ascii_part(stream.read(_SCANNED_BYTES))
        tags = sorted({tag.lower() for tag in _TUV_LANGUAGE.findall(head)})
        if not tags:
            next(self.segments(), None)  # which names the cause, if the XML is not sound
            raise InputError(f"{locations.public(self.location)}: has no units of TMX (tu)")
        source = _SOURCE_LANGUAGE.search(head)
        original = source[1].lower() if source else ""
        return [Side(self, corpus, tag, is_original=tag == original) for tag in tags]
