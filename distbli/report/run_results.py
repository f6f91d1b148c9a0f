"""The results of one run or several, by config, as the aggregates take them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from distbli.core.directions import expand_pairs
from distbli.core.errors import ConfigError
from distbli.evaluation.aggregates import Direction, Outcome, grouped, with_failures
from distbli.evaluation.word_precision import Ranks
from distbli.pipeline.method import Method
from distbli.store import results as stored
from distbli.store.folder import RunFolder
from distbli.store.results import Row
from distbli.store.schemas import Piece

_FEW_TEST_WORDS = 100
_LOW_COVERAGE = 0.5
_DEFAULTS = stored.flat_settings({"method": asdict(Method())})


def settings_of(row: Row) -> dict[str, Any]:
    """The settings of a result by dotted key, with defaults for those that its run predates."""
    return _DEFAULTS | stored.flat_settings(stored.config_of(row))


@dataclass(frozen=True)
class Result:
    """One row of a run's results, with the folder that holds its other tables."""

    folder: RunFolder
    row: Row
    config: str  # its label

    @cached_property
    def piece(self) -> Piece:
        """The config, seed and direction that name its files."""
        return Piece.of(self.row)

    @property
    def direction(self) -> Direction:
        """The source and the target language."""
        return self.row["src"], self.row["tgt"]

    @property
    def status(self) -> str:
        """The verdict: aligned, unaligned or error."""
        return self.row["status"]

    @cached_property
    def reads_text(self) -> bool:
        """Whether it came from parallel text, whose signal is a share and not a ratio to chance."""
        settings = settings_of(self.row)
        return "lsa" in settings["method.start"] or settings["method.space"] != "mapped"

    @property
    def topic(self) -> str:
        """Which sense of the report's terms holds for it."""
        return "text" if self.reads_text else "vectors"

    @property
    def out_of_date(self) -> str | None:
        """Why a later run failed to replace it, if one did."""
        is_stale = stored.is_out_of_date(self.row)
        return self.row["error"].removeprefix("out of date: ") if is_stale else None

    @property
    def is_thin(self) -> bool:
        """Whether its scores rest on few test words, or on a small part of the gold."""
        words = self.row["n_test"]
        return bool(words) and (words < _FEW_TEST_WORDS or self.row["coverage"] < _LOW_COVERAGE)

    @property
    def page(self) -> str:
        """The file name of its page in the report."""
        return self.piece.file_name.removesuffix(".parquet").replace("%", ".") + ".html"


def mean_of(results: Iterable[Result], column: str) -> float | None:
    """The mean of a column over the results that have a value in it; None if none has."""
    values = [one.row[column] for one in results if one.row[column] is not None]
    return fmean(values) if values else None


class Runs:
    """The results of one or more folders, by config. `selectors` and `pairs` keep only some.

    Folders that hold different parts of one config are merged; repeats of it are kept apart.
    """

    def __init__(
        self, folders: Iterable[RunFolder], selectors: Sequence[str] = (), pairs: Sequence[str] = ()
    ) -> None:
        distinct = {folder.location: folder for folder in folders}.values()
        found = [(folder, row) for folder in distinct for row in stored.read_results(folder)]
        labels = stored.config_labels(row for _, row in found)
        alike = Counter(labels.values())
        pieces = Counter(Piece.of(row) for _, row in found)
        repeated = {piece.config_id for piece, count in pieces.items() if count > 1}

        def label(folder: RunFolder, config_id: str) -> str:
            text = labels[config_id]
            text += f" ({config_id})" if alike[text] > 1 else ""
            return f"{text} in {folder.name}" if config_id in repeated else text

        results = [Result(folder, row, label(folder, row["config_id"])) for folder, row in found]
        results = _in_pairs(results, pairs) if pairs and results else results
        self.results = _selected(results, selectors) if selectors and results else results
        self.by_config = grouped(self.results, lambda result: result.config)
        self.by_cell = grouped(self.results, lambda result: (result.config, result.direction))

    @cached_property
    def settings(self) -> dict[str, dict[str, str]]:
        """Each config's settings, as they are written on the command line."""
        return {
            config: {key: stored.setting_text(v) for key, v in settings_of(own[0].row).items()}
            for config, own in self.by_config.items()
        }

    def has(self, measure: str) -> bool:
        """Whether any result has a value of `measure`."""
        return any(result.row[measure] is not None for result in self.results)

    @property
    def default_measure(self) -> str:
        """P@1 where any result was scored against gold, and otherwise the signal."""
        return "p_at_1" if self.has("p_at_1") else "signal"

    def outcomes(self, measure: str) -> list[Outcome]:
        """Each result's value of `measure`. An error has 0 where others score its direction."""
        found = [
            Outcome(
                config=one.config,
                seed=one.row["seed"],
                direction=one.direction,
                status=one.status,
                value=one.row[measure],
                test_words=None if measure == "signal" else one.row["n_test"],
                coverage=one.row["coverage"],
            )
            for one in self.results
        ]
        return with_failures(found)

    def ranks(
        self, config: str, direction: Direction, seeds: Collection[int] = (), among: str = "tested"
    ) -> Ranks:
        """Each tested word's rank of its first right translation, in each of `seeds` or in all.

        Empty if one of those results is an error, as its words are not known. `among` may also be
        `all` gold words, or the tested ones whose translations are all spelt `different`ly.
        """
        results = self.by_cell.get((config, direction), [])
        results = [one for one in results if not seeds or one.piece.seed in seeds]
        ranks = defaultdict(list)
        for one in results if all(one.status != "error" for one in results) else ():
            columns = ["source", "tested", "rank"] + ["gold"] * (among == "different")
            words = one.folder.read_piece("predictions", one.piece, columns)
            for word, tested, rank, *gold in zip(*words.to_pydict().values(), strict=True):
                if among == "all" or (tested and not any(word in own for own in gold)):
                    ranks[word].append(rank or math.inf)
        return dict(ranks)


def _in_pairs(results: list[Result], pairs: Sequence[str]) -> list[Result]:
    wanted = set(expand_pairs(pairs, {name for one in results for name in one.direction}))
    if not (kept := [one for one in results if one.direction in wanted]):
        raise ConfigError(f"no result is of {', '.join(pairs)}")
    return kept


def _selected(results: list[Result], selectors: Sequence[str]) -> list[Result]:
    for selector in selectors:
        if not any(stored.is_named(one.row, one.config, selector) for one in results):
            choices = dict.fromkeys(f"{one.piece.config_id} ({one.config})" for one in results)
            raise ConfigError(f"no config is {selector!r}; choose among: {'; '.join(choices)}")
    return [
        one for one in results if any(stored.is_named(one.row, one.config, s) for s in selectors)
    ]
