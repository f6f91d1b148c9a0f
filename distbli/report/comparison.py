"""The aggregates of one measure, as typed tables and as tables for people."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache, cached_property, partial
from itertools import combinations
from typing import Any

import pyarrow as pa

from distbli.evaluation import aggregates
from distbli.evaluation.aggregates import Difference, Direction, Mean
from distbli.evaluation.measures import CUTOFFS
from distbli.evaluation.word_precision import scores_by_word
from distbli.report import score_cautions
from distbli.report.grids import Grid
from distbli.report.pages import decimal, percent, plural
from distbli.report.run_results import Runs
from distbli.store.results import is_out_of_date
from distbli.store.schemas import versioned_schema

MEASURES = {f"p_at_{k}": f"P@{k}" for k in CUTOFFS} | {
    "mrr": "MRR",
    "p_at_1_all": "P@1 of all gold words",
    "p_at_1_different": "P@1 of other spellings",
    "signal": "signal",
}
_ALL_DIFFERENCES = 6  # more configs are each compared with the best alone
_SIDES = {"sources": (0, "src"), "targets": (1, "tgt")}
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

    @cached_property
    def differences(self) -> list[Difference]:
        """The difference of every two configs; of many, only that of the best from each other."""

        @cache
        def by_word(config: str, direction: Direction) -> Mapping[str, float]:
            return scores_by_word(partial(self.runs.ranks, config, direction), self.measure)

        configs = [mean.config for mean in self.ranking if mean.scored]
        pairs = [(configs[0], other) for other in configs[1:]]
        if len(configs) <= _ALL_DIFFERENCES:
            pairs = list(combinations(configs, 2))
        return [aggregates.difference(*pair, self.scores, by_word) for pair in pairs]

    @cached_property
    def leaders(self) -> list[Mean]:
        """The best config, and those that it does not clearly beat."""
        return aggregates.leaders(self.ranking, self.differences)

    @property
    def lead_note(self) -> str | None:
        """A sentence that names the leaders, if there are several."""
        if len(self.leaders) == 1:
            return None
        names = score_cautions.named(mean.config for mean in self.leaders)
        return f"These results cannot tell which is best, as the lead may be noise: {names}."

    @cached_property
    def repeated(self) -> set[tuple[str, Direction]]:
        """The configs and directions whose seeds all repeat one alignment."""
        return {cell for cell in self.runs.by_cell if score_cautions.is_one_run(self.runs, *cell)}

    @property
    def seed_notes(self) -> list[str]:
        """What the spread over seeds cannot show."""
        return list(score_cautions.seed_notes(self.runs, self.repeated))

    @property
    def cautions(self) -> list[str]:
        """What a reader of any table of means should know. That of the configs has them."""
        return self.seed_notes + self._score_notes

    @cached_property
    def _score_notes(self) -> list[str]:
        return list(score_cautions.score_notes(self.runs, [self.measure]))

    def _seed_sd(self, mean: Mean) -> str:
        cells = ((mean.config, one.direction) for one in self.runs.by_config[mean.config])
        return self.format(None if self.repeated.issuperset(cells) else mean.seed_sd)

    def _by_language(self, name: str) -> list[tuple[str, Mean]]:
        groups = aggregates.grouped(self.outcomes, lambda one: one.direction[_SIDES[name][0]])
        return [(key, mean) for key in sorted(groups) for mean in aggregates.means(groups[key])]

    def table(self, name: str) -> pa.Table:
        """The table `name` as typed Arrow columns, with scores as unrounded fractions."""
        ids = {config: own[0].piece.config_id for config, own in self.runs.by_config.items()}
        rows: list[dict[str, Any]]
        if name == "differences":
            columns = _DIFFERENCES
            rows = [asdict(one) | {"other_id": ids[one.other]} for one in self.differences]
        elif name == "configs":
            columns, rows = _MEANS, [asdict(mean) for mean in self.ranking]
        else:
            side = _SIDES[name][1]
            columns = {side: _TEXT} | _MEANS
            rows = [asdict(mean) | {side: language} for language, mean in self._by_language(name)]
        schema = versioned_schema(measure=_TEXT, config_id=_TEXT, config=_TEXT, **columns)
        rows = [row | {"measure": self.measure, "config_id": ids[row["config"]]} for row in rows]
        return pa.Table.from_pylist(rows, schema)

    def grid(self, name: str) -> Grid:
        """The table `name` as formatted text, with notes on how to read it."""
        if name == "differences":
            return self._differences_grid()
        if name == "configs":
            names = [[mean.config] for mean in self.ranking]
            return self._means_grid("config", ["config"], names, self.ranking)
        rows, title = self._by_language(name), name.removesuffix("s")
        names = [[language, mean.config] for language, mean in rows]
        means = [mean for _, mean in rows]
        return self._means_grid(f"{title} language", [title, "config"], names, means)

    def _means_grid(
        self, title: str, header: list[str], names: list[list[str]], means: list[Mean]
    ) -> Grid:
        """Columns that would say nothing are left out."""
        columns = {}
        if is_uneven := any(mean.shared != mean.scored for mean in means):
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
        rows = [own + [cells[at] for cells in columns.values()] for at, own in enumerate(names)]
        notes = self._failure_notes()
        if header == ["config"]:
            notes += self._fairness_notes(is_uneven)
            notes += self.cautions
        return Grid(f"Mean {self.name} by {title}", [*header, *columns], rows, len(header), notes)

    def _failure_notes(self) -> list[str]:
        errors = [one for one in self.outcomes if one.status == "error"]
        zeros = sum(one.value is not None for one in errors)
        notes = []
        if any(one.status == "unaligned" for one in self.outcomes):
            notes.append("Unaligned results count with the score they got.")
        if stale := sum(is_out_of_date(one.row) for one in self.runs.results):
            notes.append(f"Out of date, as a later run failed: {plural(stale, 'result')}.")
        if zeros:
            notes.append(f"Counted as 0: {plural(zeros, 'result')} that ended in an error.")
        if left_out := len(errors) - zeros:
            notes.append(
                f"In no mean: {plural(left_out, 'result')} that ended in an error, on directions "
                "that no other result scores."
            )
        return notes

    def _fairness_notes(self, is_uneven: bool) -> list[str]:
        notes = [self.lead_note] if self.lead_note else []
        if is_uneven and self.ranking[0].shared:
            notes.append("The order is that on the shared directions, which every config has.")
        elif is_uneven:
            notes.append("No direction is shared by all configs, so the order is no ranking.")
        results = self.runs.results
        tests = {(one.direction, one.row["n_test"]) for one in results if one.row["n_test"]}
        if self.measure != "signal" and len(self.ranking) > 1 and len(tests) > len(dict(tests)):
            notes.append(
                "Some results of one direction were tested on different words, as when seeds are "
                "split from the gold."
            )
        return notes

    def _differences_grid(self) -> Grid:
        def signed(value: float | None) -> str:
            return "+" * (value is not None and value >= 0) + self.format(value)

        rows = [
            [
                one.config,
                one.other,
                signed(one.difference),
                f"{signed(one.low)} to {signed(one.high)}" if one.resampled else "–",
                str(one.pairs),
                f"{one.n_resampled:,} {one.resampled}" if one.resampled else "–",
            ]
            for one in self.differences
        ]
        header = ["config", "minus", self.name, "95% interval", "directions", "resampled"]
        notes = ["Paired bootstrap, on the directions that both configs have."]
        if len(rows) > 1:
            notes.append("No interval is corrected for the number of comparisons.")
        few = f"fewer than {aggregates.MIN_CLUSTERS} language pairs"
        if any(one.resampled == "words" for one in self.differences):
            notes.append(
                f"With {few} the shared test words are resampled, which says nothing of other "
                "languages."
            )
        if any(one.pairs and not one.resampled for one in self.differences):
            notes.append(f"There is no interval for {few} without a score for each word.")
        return Grid(f"Differences in {self.name}", header, rows, 2, notes + self._score_notes)
