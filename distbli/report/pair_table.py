"""The table that papers print: configs by directions, with a mean, the best, and significance."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import pyarrow as pa

from distbli.core.errors import ConfigError
from distbli.core.messages import counted
from distbli.evaluation import score_table
from distbli.evaluation.score_table import Column
from distbli.evaluation.significance import LEVEL
from distbli.report import score_cautions
from distbli.report.comparison import Comparison
from distbli.report.grids import Grid, Marked
from distbli.report.wording import named
from distbli.store.results import is_named
from distbli.store.schemas import versioned_schema

_SIGNIFICANT = "†"
_MARKS = {
    "d": "scored on other words than its rival, and tested on those in common",
    "e": "ended in an error, which counts as 0",
    "n": "not tested, as it has no scored word in common with its rival",
    "o": "out of date, as a later run failed",
    "s": "some test words were in the seed dictionary",
    "u": "unaligned, and counts with its score",
}
_SCHEMA = versioned_schema(
    **dict.fromkeys(("measure", "config_id", "config", "src", "tgt"), pa.string()),
    **dict.fromkeys(("value", "seed_sd"), pa.float64()),
    best=pa.int32(),  # 1 or 0, which CSV keeps as they are
    against=pa.string(),
    **dict.fromkeys(("p", "p_holm"), pa.float64()),
    marks=pa.string(),
)


class PairTable:
    """Every config's scores in every direction, with a panel for each of the `comparisons`.

    Each score is tested against that of the `baseline`, or else against the best of its column.
    Configs stand in the order of the `selectors` that name them, and then best first.
    """

    def __init__(
        self, comparisons: Sequence[Comparison], baseline: str | None, selectors: Sequence[str]
    ) -> None:
        self.runs = runs = comparisons[0].runs
        self.baseline = None if baseline is None else runs.one_config(baseline)

        def place(config: str) -> tuple[bool, list[bool]]:
            row = runs.by_config[config][0].row
            return config != self.baseline, [not is_named(row, config, name) for name in selectors]

        self.configs = sorted((mean.config for mean in comparisons[0].ranking), key=place)
        self.panels = {
            panel: score_table.column_scores(panel.outcomes, panel.repeated)
            for panel in comparisons
        }
        self.directions = sorted({key for panel in self.panels.values() for key in panel if key})
        if not self.directions:
            raise ConfigError("no result has a score: every one ended in an error")
        self.columns: list[Column] = list(self.directions)
        if len(self.directions) > 1:
            self.columns.append(None)
        self.tests = 0
        tested: list[score_table.Score] = []
        for panel, by_column in self.panels.items():
            for column in self.columns:
                if column in by_column and panel.measure != "signal":
                    scores = by_column[column]
                    self.tests += score_table.compare_column(
                        scores, panel.word_scores, self.baseline
                    )
                    tested += scores.values()
        score_table.correct(tested, self.tests)

    def _cell(self, panel: Comparison, config: str, column: Column) -> Marked:
        rivals = self.panels[panel].get(column, {})
        if (score := rivals.get(config)) is None:
            return Marked(panel.format(None))
        results = [result for key in score.directions for result in self.runs.by_cell[config, key]]
        holds = {
            _SIGNIFICANT: score.p_holm is not None and score.p_holm < LEVEL,
            "d": score.has_other_words,
            "e": any(result.status == "error" for result in results),
            "n": score.against and score.p is None,
            "o": any(result.out_of_date for result in results),
            "s": any(r.row["seed_overlap"] for r in results) and panel.measure != "signal",
            "u": any(result.status == "unaligned" for result in results),
        }
        value = panel.format(score.value)
        best = panel.format(max(rival.value for rival in rivals.values()))
        return Marked(
            value,
            spread="" if score.seed_sd is None else f"±{panel.format(score.seed_sd)}",
            marks="".join(mark for mark in holds if holds[mark]),
            is_best=len(rivals) > 1 and value == best,
        )

    def _test_words(self, column: Column) -> str:
        """How many words were tested in a direction: "1,500", or "1,200–1,500"."""
        cells = (self.runs.by_cell.get((c, column), []) for c in self.configs) if column else ()
        counts = [result.row["n_test"] for cell in cells for result in cell if result.row["n_test"]]
        ends = sorted({min(counts), max(counts)}) if counts else []
        return "–".join(f"{end:,}" for end in ends)

    def grid(self) -> Grid:
        """The table for people, with its legend and notes."""
        headings = ["-".join(column) if column else "mean" for column in self.columns]
        panels = []
        for panel in self.panels:
            rows: list[list[str | Marked]] = [
                [config, *(self._cell(panel, config, column) for column in self.columns)]
                for config in self.configs
            ]
            panels.append(Grid("", [panel.name, *headings], rows))
        if any(counts := list(map(self._test_words, self.columns))):
            panels[-1] = replace(panels[-1], rows=[*panels[-1].rows, ["test words", *counts]])
        title = f"{', '.join(panel.name for panel in self.panels)} by direction"
        grid = replace(panels[0], title=title, panels=panels[1:])
        marks = {}
        if self.tests:
            how = f"differs from {self.baseline}" if self.baseline else "below the best"
            correction = f"Holm's correction for {counted(self.tests, 'comparison')}"
            marks[_SIGNIFICANT] = f"{how} at p < {LEVEL} with {correction}"
        used = {mark for cell in grid.marked for mark in cell.marks}
        marks |= {mark: meaning for mark, meaning in _MARKS.items() if mark in used}
        has_spread = any(cell.spread for cell in grid.marked)
        return replace(grid, marks=marks, notes=list(dict.fromkeys(self._notes(has_spread))))

    def _notes(self, has_spread: bool) -> Iterator[str]:
        """What was tested, what is left out, and what makes the comparison less than fair."""
        if has_spread:
            yield "Means over random seeds, ± their standard deviation."
        elif any(len(seeds) > 1 for seeds in self.runs.by_cell.values()):
            yield "Means over random seeds."
        if self.tests:
            yield (
                "The test is a paired randomisation test over words, and says nothing of other "
                "languages or random seeds."
            )
        for by_column in self.panels.values():
            shared = next(iter(by_column[None].values())).directions if None in by_column else []
            if None in self.columns and not shared:
                yield "There is no mean, as no direction is shared by all configs."
            elif 0 < len(shared) < len(self.directions):
                names = named(map("-".join, sorted(shared)))
                yield f"The mean is over the directions that all configs have: {names}."
        if unscored := {result.direction for result in self.runs.results} - set(self.directions):
            yield f"Left out, without any score: {counted(len(unscored), 'direction')}."
        measures = [panel.measure for panel in self.panels]
        yield from score_cautions.seed_notes(self.runs, next(iter(self.panels)).repeated)
        yield from score_cautions.score_notes(self.runs, measures)
        yield from score_cautions.gold_notes(self.runs, measures)

    def table(self) -> pa.Table:
        """A row for each cell, with unrounded fractions. The mean has no `src` and `tgt`."""
        rows = []
        for panel, by_column in self.panels.items():
            for config in self.configs:
                for column in self.columns:
                    if score := by_column.get(column, {}).get(config):
                        cell = self._cell(panel, config, column)
                        row = asdict(score) | panel.identity(config)
                        row["src"], row["tgt"] = column or (None, None)
                        row["marks"] = cell.marks.removeprefix(_SIGNIFICANT)
                        rows.append(row | {"best": int(cell.is_best)})
        return pa.Table.from_pylist(rows, _SCHEMA)
