"""The results of one run or several, by config, as the aggregates take them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from distbli.align.verdict import UNALIGNED_TRUST
from distbli.core.directions import Direction, expand_pairs
from distbli.core.errors import ConfigError
from distbli.evaluation.aggregates import Outcome, grouped, known_mean, with_failures
from distbli.evaluation.word_precision import Ranks, word_scores
from distbli.pipeline.method import Method
from distbli.pipeline.stored import method_of
from distbli.store import results as stored
from distbli.store.folder import RunFolder
from distbli.store.results import Row
from distbli.store.schemas import Piece

_FEW_TEST_WORDS = 100
_LOW_COVERAGE = 0.5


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

    @cached_property
    def method(self) -> Method:
        """The settings of its method."""
        return method_of(self.row)

    @property
    def direction(self) -> Direction:
        """The source and the target language."""
        return self.row["src"], self.row["tgt"]

    @property
    def status(self) -> str:
        """The stored verdict: aligned, unaligned or error."""
        return self.row["status"]

    @cached_property
    def topic(self) -> str:
        """What it rests on, which gives the report's terms their sense.

        That is a map of "vectors", the word "links" of a text, "both" of these, or an "lsa".
        """
        if self.method.space == "lsa":
            return "lsa"
        if not self.row["provenance"]:
            return "links" if self.method.reads_text else "vectors"
        made = stored.provenance_of(self.row)
        if made.links:
            return "both" if made.map else "links"
        return "vectors"

    @property
    def reads_text(self) -> bool:
        """Whether parallel text went into it."""
        return self.topic != "vectors"

    @property
    def is_signal_a_share(self) -> bool:
        """An LSA's is. That of a map, or of word links, is a multiple of chance."""
        return self.topic == "lsa"

    @property
    def signal_term(self) -> str:
        """The name of its signal's definition. A map that failed has no say beside a text."""
        if self.topic == "vectors" or (self.topic == "both" and self.is_trusted("map")):
            return "signal"
        return "signal of LSA" if self.is_signal_a_share else "signal of word links"

    def is_trusted(self, source: str) -> bool:
        """Whether it has a "map", or the links of a "text", that passed the verdict."""
        trust = stored.provenance_of(self.row).trust if self.row.get("provenance") else {}
        return trust.get(source, 0) > UNALIGNED_TRUST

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

    def restarts(self) -> list[Row]:
        """Its rows of `restarts/`."""
        return self.folder.read_piece("restarts", self.piece).to_pylist()


def mean_of(results: Iterable[Result], column: str) -> float | None:
    """The mean of a column over the results that have a value in it; None if none has."""
    return known_mean(result.row[column] for result in results)


class Runs:
    """The results of one or more folders, by config. `selectors` and `pairs` keep only some.

    Folders that hold different parts of one config are merged; repeats of it are kept apart.
    A cell is one config in one direction, and has a result for each seed.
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
        """Each config's settings as on the command line: {"auto": {"method.hub": "true", ...}}."""
        texts = {}
        for config, (result, *_) in self.by_config.items():
            nested = stored.config_of(result.row) | {"method": asdict(result.method)}
            flat = stored.flat_settings(nested)
            texts[config] = {key: stored.setting_text(value) for key, value in flat.items()}
        return texts

    def one_config(self, selector: str) -> str:
        """The config that --baseline names. A whole label wins, as a method's name fits several."""
        if selector in self.by_config:
            return selector
        matching = _named(self.results, selector)
        if len({result.config for result in matching}) == 1:
            return matching[0].config
        choices = _choices(matching or self.results)
        raise ConfigError(f"--baseline {selector} must name one config; {choices}")

    def has(self, measure: str) -> bool:
        """Whether any result has a value of `measure`."""
        return any(result.row[measure] is not None for result in self.results)

    @property
    def default_measure(self) -> str:
        """P@1 where any result was scored against gold, and otherwise the signal."""
        return "p_at_1" if self.has("p_at_1") else "signal"

    def outcomes(self, measure: str) -> list[Outcome]:
        """Each result's value of `measure`. An error has 0 where others score its direction."""
        outcomes = [
            Outcome(
                config=result.config,
                seed=result.row["seed"],
                direction=result.direction,
                status=result.status,
                value=result.row[measure],
                test_words=None if measure == "signal" else result.row["n_test"],
                coverage=result.row["coverage"],
            )
            for result in self.results
        ]
        return with_failures(outcomes)

    def ranks(
        self, config: str, direction: Direction, seeds: Collection[int] = (), measure: str = "mrr"
    ) -> Ranks:
        """For each word that `measure` counts, the rank of its first right translation by seed.

        Without `seeds` all count. Empty if one of them is an error, as its words are not known.
        """
        results = self.by_cell.get((config, direction), [])
        results = [result for result in results if not seeds or result.piece.seed in seeds]
        if any(result.status == "error" for result in results):
            return {}
        columns = ["source", "tested", "rank"]
        if measure == "p_at_1_different":
            columns.append("gold")
        ranks = defaultdict(list)
        for result in results:
            for word in result.folder.read_piece("predictions", result.piece, columns).to_pylist():
                is_skipped_copy = word["source"] in word.get("gold", ())
                if measure == "p_at_1_all" or (word["tested"] and not is_skipped_copy):
                    ranks[word["source"]].append(word["rank"] or math.inf)
        return dict(ranks)

    def word_scores(self, config: str, direction: Direction, measure: str) -> dict[str, float]:
        """Each word's own value of `measure` in one cell. The signal has none."""
        if measure == "signal":
            return {}
        return word_scores(self.ranks(config, direction, measure=measure), measure)


def _in_pairs(results: list[Result], pairs: Sequence[str]) -> list[Result]:
    languages = {language for result in results for language in result.direction}
    wanted = set(expand_pairs(pairs, languages))
    if not (kept := [result for result in results if result.direction in wanted]):
        raise ConfigError(f"no result is of {', '.join(pairs)}")
    return kept


def _named(results: list[Result], selector: str) -> list[Result]:
    return [result for result in results if stored.is_named(result.row, result.config, selector)]


def _choices(results: list[Result]) -> str:
    choices = dict.fromkeys(f"{result.piece.config_id} ({result.config})" for result in results)
    return f"choose among: {'; '.join(choices)}"


def _selected(results: list[Result], selectors: Sequence[str]) -> list[Result]:
    configs = set()
    for selector in selectors:
        if not (matching := _named(results, selector)):
            raise ConfigError(f"no config is {selector!r}; {_choices(results)}")
        configs |= {result.config for result in matching}
    return [result for result in results if result.config in configs]
