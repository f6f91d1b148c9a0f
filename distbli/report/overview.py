"""The first page: which config won, which pairs failed and why, and where the time went."""

import textwrap
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

from distbli.evaluation.aggregates import grouped
from distbli.evaluation.effects import Effect, effects
from distbli.report import plots
from distbli.report.advice import advice
from distbli.report.comparison import Comparison
from distbli.report.experiments import paper_experiments
from distbli.report.grids import Grid
from distbli.report.matrix import heat_maps
from distbli.report.pages import OVERVIEW, duration, percent, plural, write_page
from distbli.report.run_results import Result, Runs, mean_of
from distbli.store.folder import RunFolder
from distbli.store.results import differing

_LABEL_WIDTH = 26
_SLOWEST = 5


@dataclass(frozen=True)
class Group:
    """Results of one config that share a `text`: the same advice, error or route."""

    config: str
    text: str
    results: list[Result]

    def mean(self, name: str) -> float | None:
        """The mean of the column `name` over the group's results; None if none has a value."""
        return mean_of(self.results, name)


def write_overview(folder: RunFolder, runs: Runs, more_pages: list[tuple[str, str]]) -> None:
    """Write the report's first page. It also links `more_pages`, each a title and a file name."""
    written = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    values = _sections(folder, runs) if runs.results else {}
    values |= {"written": written, "more_pages": more_pages, "results": runs.results}
    values["topics"] = {own[0].topic for own in runs.by_config.values()}
    write_page(folder, OVERVIEW, "overview.html", title=folder.base_name, **values)


def _sections(folder: RunFolder, runs: Runs) -> dict[str, Any]:
    comparison, results = Comparison(runs, runs.default_measure), runs.results
    with_status = grouped(results, lambda one: one.status)
    routed = [one for one in with_status.get("aligned", []) if one.row["via"]]
    swept = effects(runs.settings, comparison.scores)
    return {
        "statuses": Counter(one.status for one in results),
        "languages": len({name for one in results for name in one.direction}),
        "directions": len({one.direction for one in results}),
        "several_configs": len(runs.by_config) > 1,
        "several_seeds": len({one.row["seed"] for one in results}) > 1,
        "scored": runs.has("p_at_1"),
        "comparison": comparison,
        "heat_maps": heat_maps(runs, [mean.config for mean in comparison.ranking]),
        "thin": [one for one in runs.by_config[comparison.ranking[0].config] if one.is_thin],
        "effects": {_short(key): _effect(own, comparison) for key, own in swept.items()},
        "experiments": paper_experiments(runs),
        "unaligned": _groups([(advice(one.row), one) for one in with_status.get("unaligned", [])]),
        "errors": _groups([(one.row["error"], one) for one in with_status.get("error", [])]),
        "out_of_date": _groups([(one.out_of_date, one) for one in results if one.out_of_date]),
        "encoded": [name for name, own in runs.settings.items() if own["method.encoder"] != "null"],
        "suspects": _suspects(results),
        "routes": _groups([(" → ".join(one.row["via"]), one) for one in routed]),
        "time": _time(folder, runs),
    }


def _groups(described: list[tuple[str, Result]]) -> list[Group]:
    groups = grouped(described, lambda item: (item[1].config, item[0]))
    found = [Group(*key, [result for _, result in own]) for key, own in groups.items()]
    return sorted(found, key=lambda group: -len(group.results))


def _suspects(results: list[Result]) -> list[tuple[str, int, int]]:
    """The languages that fail with most of several partners: failed and all partners of each.

    An error names its own cause, and a pair that any config aligns has usable vectors.
    """
    tried: dict[str, set[str]] = defaultdict(set)
    aligned: dict[str, set[str]] = defaultdict(set)
    for one in results:
        for language, partner in (one.direction, one.direction[::-1]):
            if one.status != "error":
                tried[language].add(partner)
            if one.status == "aligned":
                aligned[language].add(partner)
    found = []
    for language, partners in sorted(tried.items()):
        failed = partners - aligned[language]
        if aligned[language]:  # as a common target, it is not to blame for those that never align
            failed = {partner for partner in failed if aligned[partner]}
        if len(partners) > 2 and 2 * len(failed) > len(partners):
            found.append((language, len(partners - aligned[language]), len(partners)))
    return found


def _short(key: str) -> str:
    return "method" if key == "method.name" else key.removeprefix("method.")


def _measure_axis(comparison: Comparison) -> dict[str, Any]:
    return {"title": comparison.name, "tickformat": "" if comparison.measure == "signal" else ".0%"}


def _effect(found: list[Effect], comparison: Comparison) -> plots.Figure:
    def natural(value: str) -> tuple[float, str]:
        try:
            return float(value), value
        except ValueError:
            return float("inf"), value

    values = sorted({value for effect in found for value in effect.means}, key=natural)
    traces: list[dict[str, Any]] = []
    for effect in found:
        own = [value for value in values if value in effect.means]
        keys = differing(effect.fixed, [other.fixed for other in found])
        apart = [f"{key.removeprefix('method.')}={effect.fixed[key]}" for key in keys]
        about = "\n".join([*apart, plural(effect.pairs, "direction")])
        traces.append(
            {"x": [values.index(value) for value in own], "y": [effect.means[v] for v in own]}
            | {"mode": "lines+markers", "line": {"color": "#b6bcc6", "width": 1}}
            | {"name": "one combination of the rest", "showlegend": not traces}
            | plots.hover([f"{comparison.format(effect.means[v])}\n{about}" for v in own])
        )
    if complete := [effect for effect in found if len(effect.means) == len(values)]:
        means = [fmean(effect.means[value] for effect in complete) for value in values]
        traces.append(
            {"x": range(len(values)), "y": means, "name": "mean", "mode": "lines+markers+text"}
            | {"text": list(map(comparison.format, means)), "textposition": "top center"}
            | {"hoverinfo": "skip", "cliponaxis": False}
            | plots.style(0)
        )
    labels = [textwrap.fill(value, _LABEL_WIDTH) for value in values]
    x = plots.named_axis(labels, range=[-0.4, len(values) - 0.6])
    y = _measure_axis(comparison) | {"rangemode": "tozero"}
    margin = {"l": 10, "r": 10, "t": 24, "b": 10}
    return plots.figure(traces, x=x, y=y, height=250, showlegend=len(found) > 1, margin=margin)


def _time(folder: RunFolder, runs: Runs) -> dict[str, Any] | None:
    """From the timings, which list shared work once; a result's own seconds include it all."""
    units = folder.read_table("timings", ["stage", "node", "seconds"])
    if not (total := sum(units["seconds"].to_pylist())):
        return None

    def sums(key: str) -> list[dict[str, Any]]:
        table = units.group_by(key).aggregate([("seconds", "sum"), ("seconds", "count")])
        return table.sort_by([("seconds_sum", "descending")]).to_pylist()

    stages = sums("stage")
    seconds = [stage["seconds_sum"] for stage in stages]
    bars = plots.bars(seconds, [f"{duration(own)}, {percent(own / total)}%" for own in seconds])
    y = plots.named_axis([stage["stage"] for stage in stages], autorange="reversed")
    nodes = [
        [n["node"], f"{n['seconds_count']:,}", duration(n["seconds_sum"])] for n in sums("node")
    ]
    timed = [one for one in runs.results if one.row["seconds"]]
    return {
        "total": total,
        "stages": plots.figure([bars], x="seconds", y=y, height=70 + 28 * len(stages)),
        "nodes": Grid("", ["node", "units of work", "time"], nodes),
        "slowest": sorted(timed, key=lambda one: -one.row["seconds"])[:_SLOWEST],
    }
