"""Through which third languages a direction can be composed, and from which results."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

import msgspec

from distbli.core.directions import Direction
from distbli.core.errors import StoreError
from distbli.pipeline.inputs import Inputs
from distbli.rank import weights
from distbli.store.folder import RunFolder
from distbli.store.records import fingerprint
from distbli.store.results import Row, is_weak, provenance_of
from distbli.store.schemas import Composition, Piece, WordList

VIA: Final = "via"  # the way of a composed direction
MOST_BRIDGES = 3  # each holds two more pairs in memory


class Bridge(NamedTuple):
    """A third language, and the results that join it to the source and to the target.

    Either may have been run the other way.
    """

    language: str
    first: Row
    second: Row

    @property
    def signal(self) -> float:
        """That of its weaker leg."""
        return min(self.first["signal"], self.second["signal"])


class Legs:
    """Those results of one config and seed that others may be composed from."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows: dict[str, dict[str, Row]] = defaultdict(dict)  # by source, then by target
        for row in rows:
            if is_leg(row):
                self._rows[row["src"]][row["tgt"]] = row
                self._rows[row["tgt"]].setdefault(row["src"], row)

    def bridges(self, direction: Direction) -> list[Bridge]:
        """The bridges to compose a direction from: the strongest few, sorted by language."""
        src, tgt = direction
        found = [
            Bridge(name, self._rows[src][name], self._rows[name][tgt])
            for name in self._rows[src].keys() & self._rows[tgt].keys()
        ]
        found.sort(key=lambda bridge: (-bridge.signal, bridge.language))
        return sorted(found[:MOST_BRIDGES], key=lambda bridge: bridge.language)


def is_composed(row: Row) -> bool:
    """Whether a result comes from other results, and not from evidence of its own."""
    return row["way"] == VIA


def is_leg(row: Row) -> bool:
    """Whether others may be composed from a result: it is aligned, by evidence of its own."""
    return row["status"] == "aligned" and not is_composed(row)


def described(bridges: Sequence[Bridge]) -> str:
    """Such as "composed from om-en and en-fr, and from om-sw and fr-sw"."""

    def named(leg: Row) -> str:
        return Piece.of(leg).pair + (" (a weak map)" if is_weak(leg) else "")

    legs = (f"{named(bridge.first)} and {named(bridge.second)}" for bridge in bridges)
    return f"composed from {', and from '.join(legs)}"


def never_run(direction: Direction, bridges: Sequence[Bridge]) -> Row:
    """A result for look-ups in a direction that is not stored, and has no dictionary written."""
    (src, tgt), leg = direction, bridges[0].first
    made = replace(
        provenance_of(leg),
        composition=composition_of(direction, bridges),
        reversed=False,
        map=None,
        links=None,
        seeds=None,
        encoded=None,
    )
    of_point = {name: leg[name] for name in ("config_id", "seed", "method", "config", "status")}
    return {
        **dict.fromkeys(leg),
        **of_point,
        "src": src,
        "tgt": tgt,
        "reason": f"{src}-{tgt} was not run, so it is {described(bridges)}",
        "signal": max(bridge.signal for bridge in bridges),
        "way": VIA,
        "via": [bridge.language for bridge in bridges],
        "provenance": msgspec.json.encode(made).decode(),
    }


def composition_of(direction: Direction, bridges: Sequence[Bridge]) -> Composition:
    """What a result records of its bridges. Both directions of one alignment give the same key."""
    legs, evidence = {}, set()
    source_lists: list[WordList] = []
    target_lists: list[WordList] = []
    for language, first, second in bridges:
        legs[language] = (first["src"], first["tgt"]), (second["src"], second["tgt"])
        evidence |= {_evidence_key(first), _evidence_key(second)}
        source_lists += _word_lists(first, direction[0])
        target_lists += _word_lists(second, direction[1])
    key = fingerprint(sorted(evidence), weights.load("bridges").about["fingerprint"])
    return Composition(key, legs, (source_lists, target_lists))


def _evidence_key(row: Row) -> str:
    """Changes with a result's translations, and not with its gold or with the names of files."""
    made = provenance_of(row)
    versions = {step: version for step, version in made.versions.items() if step != "score"}
    return fingerprint(made.alignment, made.trust, made.ranker, versions)


def _word_lists(row: Row, language: str) -> list[WordList]:
    return provenance_of(row).word_lists((row["src"], row["tgt"]).index(language))


def read_bridges(folder: RunFolder, row: Row) -> list[Bridge]:
    """The bridges of a composed result, with its legs as they are stored now."""
    piece, composition = Piece.of(row), provenance_of(row).composition
    assert composition

    def leg(direction: Direction) -> Row:
        stored = piece._replace(src=direction[0], tgt=direction[1])
        for found in folder.read_piece("results", stored).to_pylist():
            return found
        raise StoreError(f"{piece.pair} was composed from {stored.pair}, which the run has lost")

    return [Bridge(name, leg(a), leg(b)) for name, (a, b) in composition.legs.items()]


class LegFinder:
    """Says before any work which legs a direction can have.

    The pairs `at_hand` are aligned or about to be. Those that have `failed` are not tried again.
    """

    def __init__(
        self, inputs: Inputs, at_hand: Collection[Direction], failed: Collection[Direction]
    ) -> None:
        self._inputs, self._at_hand = inputs, at_hand
        self._failed = set(map(frozenset, failed))
        self._partners: dict[str, set[str]] = defaultdict(set)
        for src, tgt in at_hand:
            self._partners[src].add(tgt)
            self._partners[tgt].add(src)

    def languages(self, direction: Direction) -> list[str]:
        """The bridges whose legs are at hand. Without any, the one that needs the fewest new legs.

        Of equals that is the one with the most pairs, so that directions share their legs.
        """
        src, tgt = direction
        if complete := self._partners[src] & self._partners[tgt]:
            return sorted(complete)

        def cost(language: str) -> tuple[int, int, str]:
            return len(self._missing(direction, language)), -len(self._partners[language]), language

        others = sorted(self._inputs.languages.keys() - {src, tgt}, key=cost)
        return next(([name] for name in others if self._is_worth_trying(direction, name)), [])

    def legs(self, direction: Direction, language: str) -> list[Direction]:
        """The two legs through a language, each turned if it is at hand only the other way."""
        at_hand, both = self._at_hand, [(direction[0], language), (language, direction[1])]
        return [leg[::-1] if leg not in at_hand and leg[::-1] in at_hand else leg for leg in both]

    def _missing(self, direction: Direction, language: str) -> list[Direction]:
        return [leg for leg in self.legs(direction, language) if leg not in self._at_hand]

    def _is_worth_trying(self, direction: Direction, language: str) -> bool:
        """Vectors alone are not: the direction's own alignment has tried those, as pivots."""
        inputs = self._inputs
        can_run = all(
            inputs.has_evidence(leg) and frozenset(leg) not in self._failed
            for leg in self._missing(direction, language)
        )
        return can_run and any(
            inputs.has_text(leg) or leg in inputs.seeds or leg[::-1] in inputs.seeds
            for leg in self.legs(direction, language)
        )
