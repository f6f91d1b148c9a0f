"""Choosing among a run's results: one config and seed, and the directions that were asked for."""

from collections.abc import Iterable, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass

from distbli.core.directions import Direction, split_names, split_pair
from distbli.core.errors import ConfigError, StoreError
from distbli.core.messages import LOG, listed, warn
from distbli.evaluation.aggregates import grouped
from distbli.lookup.results import StoredResult
from distbli.pipeline.bridges import Legs, never_run
from distbli.pipeline.stored import method_of
from distbli.store.folder import RunFolder
from distbli.store.results import Row, is_out_of_date, provenance_of, select_point
from distbli.store.schemas import Piece


@dataclass(frozen=True)
class Selection:
    """The `rows` of a run's results, of which `config` and `seed` choose one config and seed."""

    folder: RunFolder
    rows: list[Row]
    config: str | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        require_results(self.folder, self.rows)

    def point(self) -> list[Row]:
        """All results of the chosen config and seed."""
        return select_point(self.rows, self.config, self.seed)

    def direction(self, pair: str) -> StoredResult:
        """One direction such as "fr-en", even if it is unaligned."""
        result, *others = self.matching([pair])
        if others:
            raise ConfigError(f"{pair} stands for {len(others) + 1} directions: name one")
        provenance_of(result.row)  # raises the error that it ended in, if any
        _caution([result])
        warn([result.facts.warning])
        return result

    def is_one_direction(self, pair: str) -> bool:
        """Whether `pair` stands for a single direction of the run, and so needs no term sheet."""
        with suppress(ConfigError):
            return len(self.matching([pair])) == 1
        return "*" not in pair

    def directions(
        self, pairs: Sequence[str] | None, unaligned: bool = False
    ) -> list[StoredResult]:
        """The aligned ones of these directions, or all. Those that are left out are named."""
        return _usable(self.matching(pairs or ["*-*"]), unaligned)

    def from_one_source(self, pairs: Sequence[str]) -> list[StoredResult]:
        """The aligned directions of a term sheet. `en-*` also takes those that ran into English."""
        results = self.matching(pairs, either_way=True)
        if len(sources := sorted({result.facts.src for result in results})) > 1:
            raise ConfigError(
                f"terms have one language, and these pairs start from {listed(sources)}: "
                f"name it, as in '{sources[0]}-*'"
            )
        return _usable(results, unaligned=False)

    def matching(self, pairs: Sequence[str], either_way: bool = False) -> list[StoredResult]:
        """The results that serve these pairs, whatever their status."""
        languages = languages_of(self.rows)
        asked = [split_pair(pair, languages) for pair in split_names(pairs)]
        if not asked:
            raise ConfigError("name a pair, such as fr-en")
        candidates = self.rows
        if self.config is None and self.seed is None:  # only configs with these pairs are a choice
            candidates = [row for row, _ in _serving(self.rows, asked, either_way)]
        point = same_point(self.rows, select_point(candidates, self.config, self.seed)[0])
        results = {Piece.of(row): row for row in point}
        return [
            StoredResult(self.folder, row, results, turned)
            for row, turned in _serving(point, asked, either_way)
        ]


def _serving(rows: list[Row], asked: list[Direction], either_way: bool) -> list[tuple[Row, bool]]:
    """The rows of the `asked` directions, each with whether it is to be read backwards."""
    directions = []
    for src, tgt in asked:
        partners = set()
        if either_way and tgt == "*":
            with_src = (row for row in rows if src in (row["src"], row["tgt"]))
            partners = set(languages_of(with_src)) - {src}
        directions += [(src, partner) for partner in sorted(partners)] or [(src, tgt)]
    found: dict[tuple[Piece, bool], tuple[Row, bool]] = {}
    for src, tgt in directions:
        forward = [row for row in rows if src in ("*", row["src"]) and tgt in ("*", row["tgt"])]
        backward = [row for row in rows if (row["tgt"], row["src"]) == (src, tgt)]
        if not forward and not backward:
            forward = _composed(rows, (src, tgt))
        if not forward and not backward:
            names = listed(Piece.of(row).pair for row in rows)
            raise ConfigError(f"the run has no pair {src}-{tgt}; it has {names}")
        turned = not forward
        found |= {(Piece.of(row), turned): (row, turned) for row in forward or backward}
    return list(found.values())


def _composed(rows: list[Row], direction: Direction) -> list[Row]:
    """A stand-in for a direction that was never run, from each config and seed that has legs."""
    points = grouped(rows, lambda row: (row["config_id"], row["seed"])).values()
    bridged = (Legs(point).bridges(direction) for point in points if direction[0] != direction[1])
    return [never_run(direction, bridges) for bridges in bridged if bridges]


def _usable(results: list[StoredResult], unaligned: bool) -> list[StoredResult]:
    def named(status: str) -> str:
        return listed(Piece.of(r.row).pair for r in results if r.row["status"] == status)

    left_out = []
    if names := named("error"):
        left_out.append(f"{names} ended in an error")
    if (names := named("unaligned")) and unaligned:
        LOG.warning(f"{names} did not align, so do not use the translations")
    elif names:
        left_out.append(f"{names} did not align (`distbli export --unaligned` has such pairs)")
    statuses = ("aligned", "unaligned") if unaligned else ("aligned",)
    kept = [result for result in results if result.row["status"] in statuses]
    if not kept:
        raise ConfigError(f"nothing to export: {'; '.join(left_out)}")
    _caution(kept)
    warn(f"left out: {reason}" for reason in left_out)
    return kept


def _caution(results: list[StoredResult]) -> None:
    warn_if_out_of_date(result.row for result in results)
    warn(result.remark for result in results)
    warn([method_of(results[0].row).confidence_caveat])


def warn_if_out_of_date(rows: Iterable[Row]) -> None:
    """Name the results that a later run failed to replace."""
    warn(f"{Piece.of(row).pair} is {row['error']}" for row in rows if is_out_of_date(row))


def same_point(rows: Iterable[Row], like: Row) -> list[Row]:
    """The rows that have the config and seed of `like`."""
    point = like["config_id"], like["seed"]
    return [row for row in rows if (row["config_id"], row["seed"]) == point]


def languages_of(rows: Iterable[Row]) -> list[str]:
    """The languages of these results, sorted."""
    return sorted({row[side] for row in rows for side in ("src", "tgt")})


def require_results(folder: RunFolder, rows: Sized) -> None:
    """Refuse a folder that has no `rows` of results, and say what it holds instead."""
    if len(rows):
        return
    from distbli.store.analyses import read_analyses

    if read_analyses(folder):
        raise StoreError(
            f"{folder.name} holds analyses of documents, which `distbli report` shows; "
            "dictionaries come from `distbli run method=lsa`"
        )
    raise StoreError(f"{folder.name} has no results yet")
