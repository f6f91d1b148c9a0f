"""The aggregates of one measure, as typed tables and as tables for people."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property, lru_cache, partial

import pyarrow as pa

from distbli.core.messages import counted
from distbli.evaluation import aggregates
from distbli.evaluation.aggregates import Difference, Direction, Mean
from distbli.evaluation.measures import CUTOFFS
from distbli.report import score_cautions
from distbli.report.grids import Grid
from distbli.report.run_results import Runs
from distbli.report.wording import decimal, named, percent
from distbli.store.schemas import versioned_schema

MEASURES = {f"p_at_{k}": f"P@{k}" for k in CUTOFFS} | {
    "mrr": "MRR",
    "p_at_1_all": "P@1 of all gold words",
    "p_at_1_different": "P@1 of other spellings",
    "signal": "signal",
}
_KEPT_CELLS = 256  # whose words' scores stay in memory
_TEXT, _INT, _FLOAT = pa.string(), pa.int32(), pa.float64()
_MEANS = {
    "pairs": _INT,
    "seeds": _INT,
    "aligned": _FLOAT,
    "errors": _INT,
    "scored": _INT,
    "mean": _FLOAT,
    "seed_sd": _FLOAT,
    "shared": _INT,
    "shared_mean": _FLOAT,
}
_DIFFERENCES = {
    "other_id": _TEXT,
    "other": _TEXT,
    "pairs": _INT,
    "difference": _FLOAT,
    "low": _FLOAT,
    "high": _FLOAT,
    "resampled": _TEXT,
    "n_resampled": _INT,
}


class Comparison:
    """Configs compared on one measure, in the tables configs, differences, sources and targets."""

    def __init__(self, runs: Runs, measure: str) -> None:
        self.runs, self.measure, self.name = runs, measure, MEASURES[measure]
        self.format = decimal if measure == "signal" else percent
        self.outcomes = runs.outcomes(measure)
        self.scores = aggregates.direction_scores(self.outcomes)
        self.ranking = aggregates.means(self.outcomes)
        self.word_scores = lru_cache(_KEPT_CELLS)(partial(runs.word_scores, measure=measure))

    @cached_property
    def differences(self) -> list[Difference]:
        """The differences between the configs, best first."""
        return aggregates.differences(self.ranking, self.scores, self.word_scores)

    @cached_property
    def leaders(self) -> list[Mean]:
        """The best config, and those that it does not clearly beat."""
        return aggregates.leaders(self.ranking, self.differences)

    @property
    def lead_note(self) -> str | None:
        """A sentence that names the leaders, if there are several."""
        if len(self.leaders) == 1:
            return None
        names = named(mean.config for mean in self.leaders)
        return f"These results cannot tell which is best, as the lead may be noise: {names}."

    @cached_property
    def repeated(self) -> set[tuple[str, Direction]]:
        """The configs and directions whose seeds all repeat one alignment."""
        return set(score_cautions.repeated_cells(self.runs))

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader of any table of means should know."""
        of_seeds = score_cautions.seed_notes(self.runs, self.repeated)
        return [*of_seeds, *score_cautions.score_notes(self.runs, [self.measure])]

    def identity(self, config: str) -> dict[str, str]:
        """The first three columns of a typed table's row."""
        config_id = self.runs.by_config[config][0].piece.config_id
        return {"measure": self.measure, "config_id": config_id, "config": config}

    def _means(self, name: str) -> list[tuple[str | None, Mean]]:
        """The rows of a table of means, each with its language if the table is by language."""
        if name == "configs":
            return [(None, mean) for mean in self.ranking]
        side = 0 if name == "sources" else 1
        groups = aggregates.grouped(self.outcomes, lambda outcome: outcome.direction[side])
        return [(key, mean) for key in sorted(groups) for mean in aggregates.means(groups[key])]

    def table(self, name: str) -> pa.Table:
        """The table `name` as typed Arrow columns, with scores as unrounded fractions."""
        if name == "differences":
            columns = _DIFFERENCES
            rows = [
                asdict(gap) | {"other_id": self.identity(gap.other)["config_id"]}
                for gap in self.differences
            ]
        else:
            side = "src" if name == "sources" else "tgt"
            columns = _MEANS if name == "configs" else {side: _TEXT} | _MEANS
            rows = [asdict(mean) | {side: language} for language, mean in self._means(name)]
        schema = versioned_schema(measure=_TEXT, config_id=_TEXT, config=_TEXT, **columns)
        return pa.Table.from_pylist([row | self.identity(row["config"]) for row in rows], schema)

    def grid(self, name: str, with_cautions: bool = False) -> Grid:
        """The table `name` as formatted text. That of the configs always has the `cautions`."""
        if name == "differences":
            return self._differences_grid()
        languages, means = zip(*self._means(name), strict=True)
        side = name.removesuffix("s")
        names = {} if name == "configs" else {side: list(languages)}
        names["config"] = [mean.config for mean in means]
        # Columns that would say nothing are left out.
        columns = dict(names)
        if any(mean.shared != mean.scored for mean in means):
            columns[f"{self.name} on shared"] = [self.format(mean.shared_mean) for mean in means]
            columns["shared"] = [str(mean.shared) for mean in means]
        columns[self.name] = [self.format(mean.mean) for mean in means]
        if any(mean.coverage is not None for mean in means):
            columns["coverage"] = [percent(mean.coverage) for mean in means]
        if any(mean.seeds > 1 for mean in means):
            columns["seed SD"] = list(map(self._seed_sd, means))
            columns["seeds"] = [str(mean.seeds) for mean in means]
        columns["scored"] = [f"{mean.scored}/{mean.pairs}" for mean in means]
        columns["aligned"] = [f"{percent(mean.aligned)}%" for mean in means]
        columns["errors"] = [str(mean.errors) for mean in means]
        notes = list(self._failure_notes())
        if name == "configs":
            notes += self._order_notes()
        if name == "configs" or with_cautions:
            notes += self.cautions
        title = f"Mean {self.name} by {side if name == 'configs' else f'{side} language'}"
        return Grid.of_columns(title, columns, names=len(names), notes=notes)

    def _seed_sd(self, mean: Mean) -> str:
        cells = ((mean.config, result.direction) for result in self.runs.by_config[mean.config])
        return self.format(None if self.repeated.issuperset(cells) else mean.seed_sd)

    def _failure_notes(self) -> Iterator[str]:
        errors = [outcome for outcome in self.outcomes if outcome.status == "error"]
        if any(outcome.status == "unaligned" for outcome in self.outcomes):
            yield "Unaligned results count with the score they got."
        if stale := sum(result.out_of_date is not None for result in self.runs.results):
            yield f"Out of date, as a later run failed: {counted(stale, 'result')}."
        if zeros := sum(error.value is not None for error in errors):
            yield f"Counted as 0: {counted(zeros, 'result')} that ended in an error."
        if left_out := len(errors) - zeros:
            yield (
                f"In no mean: {counted(left_out, 'result')} that ended in an error, on directions "
                "that no other result scores."
            )

    def _order_notes(self) -> Iterator[str]:
        if self.lead_note:
            yield self.lead_note
        is_uneven = any(mean.shared != mean.scored for mean in self.ranking)
        if is_uneven and self.ranking[0].shared:
            yield "The order is that on the shared directions, which every config has."
        elif is_uneven:
            yield "No direction is shared by all configs, so the order is no ranking."
        tests = {(test.direction, test.test_words) for test in self.outcomes if test.test_words}
        if len(self.ranking) > 1 and len(tests) > len({direction for direction, _ in tests}):
            yield (
                "Some results of one direction were tested on different words, as when seeds are "
                "split from the gold."
            )

    def _differences_grid(self) -> Grid:
        def signed(value: float | None) -> str:
            return self.format(value) if value is None or value < 0 else f"+{self.format(value)}"

        rows = []
        for gap in self.differences:
            interval = f"{signed(gap.low)} to {signed(gap.high)}" if gap.resampled else "–"
            drawn = f"{gap.n_resampled:,} {gap.resampled}" if gap.resampled else "–"
            difference = signed(gap.difference)
            rows.append([gap.config, gap.other, difference, interval, str(gap.pairs), drawn])
        header = ["config", "minus", self.name, "95% interval", "directions", "resampled"]
        notes = ["Paired bootstrap, on the directions that both configs have."]
        if len(rows) > 1:
            notes.append("No interval is corrected for the number of comparisons.")
        few = f"fewer than {aggregates.MIN_CLUSTERS} language pairs"
        if any(gap.resampled == "words" for gap in self.differences):
            notes.append(
                f"With {few} the shared test words are resampled, which says nothing of other "
                "languages."
            )
        if any(gap.pairs and not gap.resampled for gap in self.differences):
            notes.append(f"There is no interval for {few} without a score for each word.")
        notes += score_cautions.score_notes(self.runs, [self.measure])
        return Grid(f"Differences in {self.name}", header, rows, names=2, notes=notes)
