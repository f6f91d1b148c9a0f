"""The table that papers print: configs by directions, with a mean, the best, and significance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from math import comb
from statistics import fmean, stdev

import pyarrow as pa

from distbli.core.errors import ConfigError
from distbli.evaluation import significance
from distbli.evaluation.aggregates import Direction, grouped, shared_keys
from distbli.evaluation.significance import WordScores
from distbli.evaluation.word_precision import scores_by_word
from distbli.report import score_cautions
from distbli.report.comparison import Comparison
from distbli.report.pages import plural
from distbli.report.run_results import Runs
from distbli.store.results import is_named, is_out_of_date
from distbli.store.schemas import versioned_schema

Column = Direction | None  # None is the mean
SIGNIFICANT = "†"
MARKS = {
    "d": "scored on other words than its rival, and tested on those in common",
    "e": "ended in an error, which counts as 0",
    "n": "not tested, as it has no scored word in common with its rival",
    "o": "out of date, as a later run failed",
    "s": "some test words were in the seed dictionary",
    "u": "unaligned, and counts with its score",
}
_KEPT_RANKS = 256  # enough for all measures of a column
_TEXT, _FLOAT = pa.string(), pa.float64()
_SCHEMA = versioned_schema(
    **dict.fromkeys(("measure", "config_id", "config", "src", "tgt"), _TEXT),
    **dict.fromkeys(("value", "seed_sd"), _FLOAT),
    best=pa.int32(),  # 1 or 0, which CSV keeps as they are
    against=_TEXT,
    **dict.fromkeys(("p", "p_holm"), _FLOAT),
    marks=_TEXT,
)


@dataclass
class Cell:
    """One config's score in one direction or in the mean."""

    value: float
    seed_sd: float | None  # None for one seed, and where the seeds had nothing to vary
    marks: set[str]  # keys of MARKS
    is_best: bool = False
    against: str | None = None  # the config that it is compared with
    p: float | None = None  # None where it was not tested
    p_holm: float | None = None

    @property
    def is_significant(self) -> bool:
        """Whether it differs from that of `against`, after the correction."""
        return self.p_holm is not None and self.p_holm < significance.LEVEL


@dataclass
class Panel:
    """The cells of one measure, by config and column."""

    comparison: Comparison
    shared: list[Direction]  # those of the mean
    cells: dict[tuple[str, Column], Cell] = field(default_factory=dict)


class PairTable:
    """Every config's scores in every direction, for the measures of the `comparisons`.

    Each score is tested against that of the `baseline`, or else against the best of its column.
    Configs stand in the order of the `selectors` that name them, and then best first.
    """

    def __init__(
        self,
        comparisons: Sequence[Comparison],
        baseline: str | None = None,
        selectors: Sequence[str] = (),
    ) -> None:
        self.runs = runs = comparisons[0].runs
        self._ranks = lru_cache(_KEPT_RANKS)(runs.ranks)
        self.baseline = None if baseline is None else _one_config(runs, baseline)

        def place(config: str) -> tuple[bool, list[bool]]:
            row = runs.by_config[config][0].row
            return config != self.baseline, [not is_named(row, config, one) for one in selectors]

        self.configs = sorted((mean.config for mean in comparisons[0].ranking), key=place)
        scored = {key for one in comparisons for own in one.scores.values() for key in own}
        self.directions = sorted(scored)
        self.columns: list[Column] = [*self.directions, *[None] * (len(scored) > 1)]
        self.panels = list(map(self._panel, comparisons))
        self.comparisons = sum(
            self._test(p, column) for column in self.columns for p in self.panels
        )
        tested = [(cell, cell.p) for cell in self.cells if cell.p is not None]
        corrected = significance.holm([p for _, p in tested], self.comparisons)
        for (cell, _), p in zip(tested, corrected, strict=True):
            cell.p_holm = p

    @cached_property
    def cells(self) -> list[Cell]:
        """Those of all panels."""
        return [cell for panel in self.panels for cell in panel.cells.values()]

    def _panel(self, comparison: Comparison) -> Panel:
        panel = Panel(comparison, shared_keys(comparison.scores.values()))
        valued = (one for one in comparison.outcomes if one.value is not None)
        by_cell = grouped(valued, lambda one: (one.config, one.direction))
        seeds = {key: {one.seed: one.value or 0.0 for one in own} for key, own in by_cell.items()}
        for config, scores in comparison.scores.items():
            for column in self.columns:
                keys = [(config, one) for one in ([column] if column else panel.shared)]
                if not keys or keys[0] not in seeds:
                    continue
                means = [
                    fmean(seeds[key][seed] for key in keys)
                    for seed in shared_keys(seeds[key] for key in keys)
                ]
                varies = len(means) > 1 and not comparison.repeated.issuperset(keys)
                panel.cells[config, column] = Cell(
                    fmean(scores[direction] for _, direction in keys),
                    stdev(means) if varies else None,
                    {mark for key in keys for mark in self._marks(comparison.measure, *key)},
                )
        return panel

    def _marks(self, measure: str, config: str, direction: Direction) -> Iterator[str]:
        for one in self.runs.by_cell[config, direction]:
            found = {
                "e": one.status == "error",
                "o": is_out_of_date(one.row),
                "s": one.row["seed_overlap"] and measure != "signal",
                "u": one.status == "unaligned",
            }
            yield from (mark for mark, holds in found.items() if holds)

    def _test(self, panel: Panel, column: Column) -> int:
        """Mark the column's best and test its cells. Returns the comparisons to correct for."""
        cells = {c: panel.cells[c, column] for c in self.configs if (c, column) in panel.cells}
        if len(cells) < 2:
            return 0
        best, shown = max(cells, key=lambda c: cells[c].value), panel.comparison.format
        against = self.baseline or best
        for config, cell in cells.items():
            cell.is_best = shown(cell.value) == shown(cells[best].value)
            if config != against and panel.comparison.measure != "signal":
                cell.against = against
                if against in cells:
                    self._compare(panel, config, against, column)
                if cell.p is None:
                    cell.marks.add("n")
        tests = sum(cell.p is not None for cell in cells.values())
        # The best is chosen by the very scores that are tested, so every two configs count.
        return tests if self.baseline or not tests else comb(len(cells), 2)

    def _compare(self, panel: Panel, config: str, against: str, column: Column) -> None:
        measure = panel.comparison.measure
        cell, directions = panel.cells[config, column], [column] if column else panel.shared

        def words(direction: Direction) -> tuple[Direction, WordScores, WordScores]:
            ranks = (partial(self._ranks, one, direction) for one in (config, against))
            own, other = (scores_by_word(one, measure) for one in ranks)
            if own and other and own.keys() != other.keys():
                cell.marks.add("d")
            return direction, own, other

        gap = cell.value - panel.cells[against, column].value
        cell.p = significance.paired_p(map(words, directions), gap)

    def test_words(self, column: Column) -> str:
        """How many words were tested in a direction: a number, or the least and the most."""
        if column is None:
            return ""
        cells = (self.runs.by_cell.get((one, column), []) for one in self.configs)
        counts = [one.row["n_test"] for own in cells for one in own if one.row["n_test"]]
        return "–".join(dict.fromkeys(f"{pick(counts):,}" for pick in (min, max) if counts))

    def legend(self, best: str) -> str:
        """How to read the cells. `best` says how the best of a column stands out."""
        parts = []
        if any(cell.is_best for cell in self.cells):
            parts.append(f"{best}: the best of its column.")
        if any(len(own) > 1 for own in self.runs.by_cell.values()):
            has_sd = any(cell.seed_sd is not None for cell in self.cells)
            parts.append(f"Means over random seeds{', ± their standard deviation' * has_sd}.")
        if self.comparisons:
            how = f"differs from {self.baseline}" if self.baseline else "below the best"
            parts.append(
                f"{SIGNIFICANT}: {how} at p < {significance.LEVEL} with Holm's "
                f"correction for {plural(self.comparisons, 'comparison')}."
            )
        return " ".join(parts)

    @property
    def marks(self) -> dict[str, str]:
        """The meaning of each mark that some cell has."""
        used = {mark for cell in self.cells for mark in cell.marks}
        return {mark: meaning for mark, meaning in MARKS.items() if mark in used}

    def notes(self) -> list[str]:
        """What was tested, what is left out, and what makes the comparison less than fair."""
        runs, measures = self.runs, [panel.comparison.measure for panel in self.panels]
        notes = []
        if self.comparisons:
            notes.append(
                "The test is a paired randomisation test over words, and says nothing of other "
                "languages or random seeds."
            )
        for panel in self.panels if None in self.columns else ():
            if not panel.shared:
                notes.append("There is no mean, as no direction is shared by all configs.")
            elif len(panel.shared) < len(self.directions):
                names = score_cautions.named(map("-".join, sorted(panel.shared)))
                notes.append(f"The mean is over the directions that all configs have: {names}.")
        if unscored := {one.direction for one in runs.results} - set(self.directions):
            notes.append(f"Left out, without any score: {plural(len(unscored), 'direction')}.")
        notes += self.panels[0].comparison.seed_notes
        notes += score_cautions.score_notes(runs, measures)
        notes += score_cautions.gold_notes(runs, measures)
        return list(dict.fromkeys(notes))

    def table(self) -> pa.Table:
        """A row for each cell, with unrounded fractions. The mean has no `src` and `tgt`."""
        rows = [
            {
                "measure": panel.comparison.measure,
                "config_id": self.runs.by_config[config][0].piece.config_id,
                "config": config,
                **dict(zip(("src", "tgt"), column or (), strict=False)),
                "value": cell.value,
                "seed_sd": cell.seed_sd,
                "best": int(cell.is_best),
                "against": cell.against,
                "p": cell.p,
                "p_holm": cell.p_holm,
                "marks": "".join(sorted(cell.marks)),
            }
            for panel in self.panels
            for config in self.configs
            for column in self.columns
            if (cell := panel.cells.get((config, column)))
        ]
        return pa.Table.from_pylist(rows, _SCHEMA)


def _one_config(runs: Runs, selector: str) -> str:
    """A whole label wins, since a method's name also fits all its other configs."""
    if selector in runs.by_config:
        return selector
    firsts = [own[0] for own in runs.by_config.values()]
    if len(found := [one for one in firsts if is_named(one.row, one.config, selector)]) == 1:
        return found[0].config
    choices = "; ".join(f"{one.piece.config_id} ({one.config})" for one in found or firsts)
    raise ConfigError(f"--baseline {selector} must name one config; choose among: {choices}")
