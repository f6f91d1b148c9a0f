"""Figures 6 to 8 of Aldarmaki et al. (2018), from whichever configs of a run fit them."""

from dataclasses import dataclass

import numpy as np

from distbli.evaluation.aggregates import grouped
from distbli.evaluation.measures import CUTOFFS
from distbli.evaluation.word_precision import shared_precision
from distbli.report import plots
from distbli.report.grids import Grid
from distbli.report.pages import percent, plural
from distbli.report.run_results import Result, Runs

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
    return "seeds" in runs.settings[config]["method.start"].strip("[]").split(",")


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


def _most_seeds(results: list[Result]) -> int:
    restarts = (one.folder.read_piece("restarts", one.piece).to_pylist() for one in results)
    sizes = (row["n_seeds"] for own in restarts for row in own if row["start"] == "seeds")
    return max(sizes, default=0)


def _views(runs: Runs, title: str, family: Family) -> dict[str, Curves]:
    directions = sorted({one.direction for config in family for one in runs.by_config[config]})
    views, all_curves, all_words = {}, [], 0
    for direction in directions:
        cells = [runs.by_cell.get((config, direction), []) for config in family]
        # A seed chooses the training words, so supervised curves must have the same seeds.
        seeded = [own for c, own in zip(family, cells, strict=True) if _is_supervised(runs, c)]
        supervised = [{one.piece.seed for one in own} for own in seeded]
        shared = set.intersection(*supervised) if len(supervised) > 1 else set()
        words, curves = shared_precision([runs.ranks(one, direction, shared) for one in family])
        if not words:
            continue
        tested = plural(words, "test word")
        note = f"On the {tested} that all curves share, each averaged over seeds."
        if seeds := _most_seeds([one for own in cells for one in own]):
            note += f" The largest seed dictionary had {plural(seeds, 'pair')}."
        if overlap := max(one.row["seed_overlap"] or 0 for own in cells for one in own):
            note += f" Up to {percent(overlap)}% of the test words were seeds too."
        named = dict(zip(family.values(), curves, strict=True))
        views["-".join(direction)] = Curves(title, named, note)
        all_curves.append(curves)
        all_words += words
    if len(directions) == 1 or not views:
        return views
    note = f"The mean of {plural(len(views), 'direction')}, with {all_words:,} shared test words."
    if missing := len(directions) - len(views):
        note += f" Left out: {missing:,} without gold, unfinished, or with an error."
    means = np.mean(all_curves, axis=0).tolist()
    return {"mean": Curves(title, dict(zip(family.values(), means, strict=True)), note)} | views
