"""The links between the tokens of a parallel text, as they are stored."""

from dataclasses import dataclass

import numpy as np

SURE = 255  # a link's chance is stored in one byte, as a share of this


@dataclass(frozen=True)
class Slip:
    """Lines of the source whose translations stand `offset` lines further down in the target.

    With an offset of 0, their translations are nowhere near.
    """

    document: str
    first_line: int  # from 1
    last_line: int
    offset: int

    def reversed(self) -> "Slip":
        """The same place, by the target's line numbers."""
        first_line, last_line = self.first_line + self.offset, self.last_line + self.offset
        return Slip(self.document, max(first_line, 1), last_line, -self.offset)


@dataclass(frozen=True)
class LinkedSide:
    """One language's part of the links."""

    starts: np.ndarray  # int64, the place of each segment's first token
    sizes: np.ndarray  # int64, its tokens
    positions: np.ndarray  # uint8, for each link its token within the segment
    chances: np.ndarray  # uint8, for each link the chance that this token chooses the other
    pair_words: np.ndarray  # int32, for each pair of words this language's one


@dataclass(frozen=True)
class Links:
    """Which tokens translate each other. A segment is a pair of lines, or a part of a long pair.

    Segment s has the links from `link_offsets[s]` up to `link_offsets[s + 1]`. One that repeats an
    earlier segment has none, and `originals[s]` names that one. Slipped lines have no segment.
    """

    source: LinkedSide
    target: LinkedSide
    link_offsets: np.ndarray
    originals: np.ndarray
    pair_links: np.ndarray  # float32, how often each pair of words is linked
    signal: float  # how much better lines match their partners than other lines; 1 by chance
    slips: list[Slip]

    def reversed(self) -> "Links":
        """The same links, with the languages swapped."""
        return Links(
            source=self.target,
            target=self.source,
            link_offsets=self.link_offsets,
            originals=self.originals,
            pair_links=self.pair_links,
            signal=self.signal,
            slips=[slip.reversed() for slip in self.slips],
        )
