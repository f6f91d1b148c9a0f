"""Which way a pair takes to its map, and what it tries on that way. docs/methods.md has the table.

A way is named by its route and its shortcuts, as in `direct`, `hub+quick` or `joined+quick+index`.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import Final, Literal

from distbli.align.stages import SEARCHES
from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.pipeline.method import Method
from distbli.pipeline.plan import Point

QUICK_WORDS = 10_000  # on both sides. With fewer, the exact finish costs little more.
INDEXED_WORDS = 30_000  # on both sides. Up to here one full product is as fast as an index.
# The ways of parallel text.
TEXT: Final = "text"
LSA: Final = "lsa"
# The tries that are no start of the method.
JOINED: Final = "joined"
HUB: Final = "hub"
PIVOT: Final = "pivot"


@dataclass(frozen=True)
class Way:
    """How a pair of vector tables is aligned."""

    route: Literal["direct", "hub", "joined"] = "direct"
    is_quick: bool = False
    is_indexed: bool = False

    @property
    def name(self) -> str:
        """The way as `results/` and `--dry-run` give it."""
        parts = {self.route: True, "quick": self.is_quick, "index": self.is_indexed}
        return "+".join(part for part, applies in parts.items() if applies)


def uses_index(method: Method, words: int) -> bool:
    """Whether a pair whose smaller table has this many `words` is searched through an index."""
    return method.search == "auto" and words > INDEXED_WORDS


def choose_way(method: Method, words: int, hub_words: int | None, is_seeded: bool) -> Way:
    """The way of a pair whose smaller table has this many `words`.

    `hub_words` is the size of the hub's table: None without a hub, and for the hub's own pairs.
    """
    is_quick = method.allows_quick_finish and words >= QUICK_WORDS
    is_indexed = uses_index(method, words)
    if hub_words is None:
        return Way("direct", is_quick, is_indexed)
    if is_quick and hub_words >= QUICK_WORDS and not is_seeded and not method.has_plug_in_start:
        return Way("joined", is_quick, is_indexed)
    return Way("hub", is_quick, is_indexed)


def tries(method: Method, way: Way) -> list[str]:
    """What a pair tries on this way, in order: the method's starts, and JOINED, HUB and PIVOT.

    For `auto` on the joined way: ["joined", "identical", "hub", "anneal", "pivot"].
    """
    names = list(method.start)
    if way.route != "direct":
        cheap_starts = list(takewhile(lambda name: name not in SEARCHES, names))
        names.insert(len(cheap_starts), HUB)
    if way.route == "joined":
        names.insert(0, JOINED)
    if method.pivots:
        names.append(PIVOT)
    return names


def expected_ways(point: Point, pairs: Collection[Direction]) -> dict[Direction, str]:
    """The way of each pair for a dry run, which has neither read the tables nor elected a hub."""
    method, inputs, directions = point.config.method, point.inputs, point.inputs.directions
    if method.reads_text:
        return dict.fromkeys(pairs, TEXT if method.space == "links" else LSA)
    mapped = [direction for direction in directions if inputs.has_vectors(direction)]
    sizes = {name: _expected_words(point, name) for name in set(chain(*mapped))}
    hub_words = max(sizes.values()) if method.has_hub(inputs.asked_with_vectors) else None
    expected = {}
    for pair in pairs:
        has_text = inputs.has_text(pair)
        if not inputs.has_vectors(pair):
            expected[pair] = TEXT if has_text else "none"
            continue
        words = min(sizes[name] for name in pair)
        is_seeded = has_text or bool(point.seeded_as(pair))
        name = choose_way(method, words, hub_words, is_seeded).name
        expected[pair] = beside_text(name) if has_text else name
        if hub_words is not None:
            direct = choose_way(method, words, hub_words=None, is_seeded=is_seeded)
            expected[pair] += f", or {direct.name} where one of the two is elected the hub"
    return expected


def beside_text(way: str) -> str:
    """The way of a pair that has parallel text as well as a map: "text+direct+quick"."""
    return f"{TEXT}+{way}"


def _expected_words(point: Point, name: str) -> int:
    """The rows that a language's file says it has, up to `data.max_words`."""
    limit = point.config.data.max_words
    with suppress(InputError):  # which the check of the files reports
        return min(point.inputs.head(name).rows or limit, limit)
    return limit
