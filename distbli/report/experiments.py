"""Figures 6 to 8 of Aldarmaki et al. (2018), from whichever configs of a run fit them."""

from dataclasses import dataclass

import numpy as np

from distbli.core.messages import counted
from distbli.evaluation.aggregates import grouped
from distbli.evaluation.measures import CUTOFFS
from distbli.evaluation.word_precision import shared_precision
from distbli.report import plots
from distbli.report.grids import Grid
from distbli.report.run_results import Runs
from distbli.report.wording import percent

_COUNT, _NOISE = "method.seeds.count", "method.seeds.noise"

Family = dict[str, str]  # configs, each with the name of its curve


@dataclass(frozen=True)
class Curves:
    """Precision at each of CUTOFFS, on the words that every curve was tested on."""

    title: str
    precision: dict[str, list[float]]
    note: str

    @property
    def figure(self) -> plots.Figure:
        """The curves as a plot of precision against k."""
        return plots.precision_curves(self.precision)

    @property
    def grid(self) -> Grid:
        """The curves as a table, with a row for each."""
        rows = [[name, *map(percent, values)] for name, values in self.precision.items()]
        return Grid(self.title, ["", *(f"P@{k}" for k in CUTOFFS)], rows, notes=[self.note])


def paper_experiments(runs: Runs) -> dict[str, dict[str, Curves]]:
    """The paper's experiments in these runs, with curves for the mean and each direction."""
    experiments = {
        "Spectral starts, random starts and supervision (Figures 7 and 8)": _starts(runs),
        "By the size of the seed dictionary (Figure 6a)": _varying(runs, _COUNT),
        "By the noise in the seed dictionary (Figure 6b)": _varying(runs, _NOISE),
    }
    found = {}
    for title, families in experiments.items():
        views = {
            f"{name}: {view}" if len(families) > 1 else view: curves
            for name, family in families.items()
            for view, curves in _views(runs, title, family).items()
        }
        if views:
            found[title] = views
    return found


def _number(setting: str) -> float:
    return float("inf") if setting == "null" else float(setting)


def _is_supervised(runs: Runs, config: str) -> bool:
    return runs.by_config[config][0].method.supervised


def _is_baseline(settings: dict[str, str]) -> bool:
    stages = [settings[f"method.{stage}"] for stage in ("start", "refine", "map")]
    return stages == ["[seeds]", "none", "least_squares"] and not _number(settings[_NOISE])


def _starts(runs: Runs) -> dict[str, Family]:
    settings, families = runs.settings, {}
    for data, configs in grouped(settings, lambda config: settings[config]["data.name"]).items():
        greedy = [config for config in configs if settings[config]["method.start"] == "[greedy]"]
        inits = {config: settings[config]["method.greedy.init"] for config in greedy}
        family = {
            config: f"{inits[config]} starts" if len(set(inits.values())) == len(inits) else config
            for config in sorted(greedy, key=inits.__getitem__, reverse=True)
        }
        baselines = [config for config in configs if _is_baseline(settings[config])]
        if family and baselines:
            family[max(baselines, key=lambda c: _number(settings[c][_COUNT]))] = "supervised"
        if len(family) > 1:
            families[data] = family
    return families


def _varying(runs: Runs, key: str) -> dict[str, Family]:
    """The supervised configs that differ in this setting alone."""
    settings, families = runs.settings, {}

    def rest(config: str) -> tuple[tuple[str, str], ...]:
        return tuple(item for item in sorted(settings[config].items()) if item[0] != key)

    def name(value: float) -> str:
        if key == _NOISE:
            return f"{100 * value:g}% wrong"
        return "all pairs" if value == float("inf") else f"up to {value:,.0f} pairs"

    supervised = [config for config in settings if _is_supervised(runs, config)]
    for configs in grouped(supervised, rest).values():
        values = sorted((_number(settings[config][key]), config) for config in configs)
        if len(values) > 1:
            families[values[0][1]] = {config: name(value) for value, config in values}
    return families


def _views(runs: Runs, title: str, family: Family) -> dict[str, Curves]:
    directions = sorted({direction for config, direction in runs.by_cell if config in family})
    views, all_curves, all_words = {}, [], 0
    for direction in directions:
        cells = {config: runs.by_cell.get((config, direction), []) for config in family}
        results = [result for cell in cells.values() for result in cell]
        # A seed chooses the training words, so supervised curves must have the same seeds.
        supervised = [config for config in family if _is_supervised(runs, config)]
        seeds = [{result.piece.seed for result in cells[config]} for config in supervised]
        shared = set.intersection(*seeds) if len(seeds) > 1 else set()
        words, curves = shared_precision(
            [runs.ranks(config, direction, shared) for config in family]
        )
        if not words:
            continue
        tested = counted(words, "test word")
        note = f"On the {tested} that all curves share, each averaged over seeds."
        starts = (row for result in results for row in result.restarts())
        if pairs := max((row["n_seeds"] for row in starts if row["start"] == "seeds"), default=0):
            note += f" The largest seed dictionary had {counted(pairs, 'pair')}."
        if overlap := max(result.row["seed_overlap"] or 0 for result in results):
            note += f" Up to {percent(overlap)}% of the test words were seeds too."
        named = dict(zip(family.values(), curves, strict=True))
        views["-".join(direction)] = Curves(title, named, note)
        all_curves.append(curves)
        all_words += words
    if len(directions) == 1 or not views:
        return views
    note = f"The mean of {counted(len(views), 'direction')}, with {all_words:,} shared test words."
    if missing := len(directions) - len(views):
        note += f" Left out: {missing:,} without gold, unfinished, or with an error."
    means = np.mean(all_curves, axis=0).tolist()
    return {"mean": Curves(title, dict(zip(family.values(), means, strict=True)), note)} | views
