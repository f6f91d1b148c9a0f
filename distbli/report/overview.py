"""The first page: which config won, which pairs failed and why, and where the time went."""

import textwrap
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from distbli.core.messages import counted
from distbli.evaluation.aggregates import grouped, suspects
from distbli.evaluation.effects import Effect, effects, mean_effect
from distbli.pipeline.bridges import is_composed
from distbli.report import plots
from distbli.report.advice import advice
from distbli.report.comparison import Comparison
from distbli.report.experiments import paper_experiments
from distbli.report.grids import Grid
from distbli.report.matrix import heat_maps
from distbli.report.pages import OVERVIEW, Link, write_page
from distbli.report.run_results import Result, Runs, mean_of
from distbli.report.wording import count, duration, percent
from distbli.store.folder import RunFolder
from distbli.store.results import differing

_LABEL_WIDTH = 26


def overview_sections(folder: RunFolder, runs: Runs) -> dict[str, Any]:
    """What the first page says of the results."""
    values = _sections(folder, runs) if runs.results else {}
    return values | {"results": runs.results, "topics": {result.topic for result in runs.results}}


def write_overview(folder: RunFolder, sections: dict[str, Any], more_pages: list[Link]) -> None:
    """Write the report's first page, which also links `more_pages`."""
    values = sections | {"written": datetime.now(UTC), "more_pages": more_pages}
    write_page(folder, OVERVIEW, "overview.html", title=folder.base_name, **values)


def _third_languages(result: Result) -> str:
    via = result.row["via"]
    return f"{' and '.join(via)} (composed)" if is_composed(result.row) else " → ".join(via)


def _sections(folder: RunFolder, runs: Runs) -> dict[str, Any]:
    comparison, results = Comparison(runs, runs.default_measure), runs.results
    by_status = grouped(results, lambda result: result.status)
    routed = [result for result in by_status.get("aligned", []) if result.row["via"]]
    stale = [result for result in results if result.out_of_date]
    failures = {
        "error": _groups(by_status.get("error", []), lambda result: result.row["error"]),
        "out of date": _groups(stale, lambda result: result.out_of_date),
        "unaligned": _groups(by_status.get("unaligned", []), lambda result: advice(result.row)),
    }
    swept = effects(runs.settings, comparison.scores)
    return {
        "runs": runs,
        "comparison": comparison,
        "mean_of": mean_of,
        "statuses": Counter(result.status for result in results),
        "languages": {language for result in results for language in result.direction},
        "directions": {result.direction for result in results},
        "several_configs": len(runs.by_config) > 1,
        "several_seeds": len({result.row["seed"] for result in results}) > 1,
        "heat_maps": heat_maps(runs, [mean.config for mean in comparison.ranking]),
        "effects": {key: _effect_figure(swept[key], comparison) for key in swept},
        "experiments": paper_experiments(runs),
        "failures": {kind: groups for kind, groups in failures.items() if groups},
        "suspects": suspects(comparison.outcomes),
        "routes": _groups(routed, _third_languages),
        "time": _time(folder),
    }


def _groups(
    results: list[Result], describe: Callable[[Result], str | None]
) -> list[tuple[str | None, list[Result]]]:
    """Each description with the results of one config that share it, the largest group first."""
    groups = grouped(results, lambda result: (result.config, describe(result)))
    described = [(text, members) for (_, text), members in groups.items()]
    return sorted(described, key=lambda group: -len(group[1]))


def _effect_figure(found: list[Effect], comparison: Comparison) -> plots.Figure:
    """A grey line for each combination of the other settings, and a blue one for their mean."""
    mean = mean_effect(found)
    values = list(mean)
    traces: list[plots.Trace] = []
    for effect in found:
        keys = differing(effect.fixed, [other.fixed for other in found])
        apart = [f"{key.removeprefix('method.')}={effect.fixed[key]}" for key in keys]
        about = "\n".join([*apart, counted(effect.pairs, "direction")])
        points = sorted((values.index(value), score) for value, score in effect.means.items())
        texts = [f"{comparison.format(score)}\n{about}" for _, score in points]
        trace = plots.series(points, name="one combination of the rest", hover=texts)
        traces.append(trace | {"line": plots.FAINT, "marker": {}, "showlegend": not traces})
    if None not in mean.values():
        labels = list(map(comparison.format, mean.values()))
        traces.append(plots.series(list(enumerate(mean.values())), name="mean", labels=labels))
    ticks = [textwrap.fill(value, _LABEL_WIDTH) for value in values]
    x = plots.named_axis(ticks, range=[-0.4, len(values) - 0.6])
    tick_format = "" if comparison.measure == "signal" else ".0%"
    y = {"title": comparison.name, "tickformat": tick_format, "rangemode": "tozero"}
    margin = {"l": 10, "r": 10, "t": 24, "b": 10}
    return plots.figure(traces, x=x, y=y, height=250, showlegend=len(found) > 1, margin=margin)


def _time(folder: RunFolder) -> dict[str, Any] | None:
    """From the timings, which list shared work once; a result's own seconds include it all."""
    units = folder.read_table("timings", ["stage", "node", "seconds"])
    if not (total := sum(units["seconds"].to_pylist())):
        return None

    def sums(key: str) -> dict[str, list[Any]]:
        table = units.group_by(key).aggregate([("seconds", "sum"), ("seconds", "count")])
        return table.sort_by([("seconds_sum", "descending")]).to_pydict()

    stages, nodes = sums("stage"), sums("node")
    seconds = stages["seconds_sum"]
    texts = [f"{duration(part)}, {percent(part / total)}%" for part in seconds]
    labels = {"text": texts, "textangle": 0, "constraintext": "none", "cliponaxis": False}
    bars = {"type": "bar", "orientation": "h", "x": seconds, "hoverinfo": "skip", **labels}
    y = plots.named_axis(stages["stage"], autorange="reversed")
    columns = {
        "node": nodes["node"],
        "units of work": list(map(count, nodes["seconds_count"])),
        "time": list(map(duration, nodes["seconds_sum"])),
    }
    figure = plots.figure([bars], x="seconds", y=y, height=70 + 28 * len(seconds))
    return {"total": total, "stages": figure, "nodes": Grid.of_columns("", columns)}
