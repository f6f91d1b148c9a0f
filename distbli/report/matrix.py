"""The language-by-language heat maps."""

from statistics import fmean
from typing import Any

from distbli.evaluation.aggregates import Direction
from distbli.report import plots
from distbli.report.comparison import Comparison
from distbli.report.pages import decimal, percent
from distbli.report.runs import Result, Runs

_MARKS = {"unaligned": ("x", plots.ORANGE), "error": ("square", plots.RED)}
_CORNER = 0.34  # of a cell, where a mark leaves its number free


def heat_maps(runs: Runs, configs: list[str]) -> dict[str, plots.Figure]:
    """For each config, of P@1 and of the signal; the one that fills more cells comes first."""
    comparisons = [Comparison(runs, measure) for measure in ("p_at_1", "signal")]
    views = {}
    for config in configs:
        sizes = [len(one.scores.get(config, ())) for one in comparisons]
        order = comparisons if 2 * sizes[0] >= max(sizes[1], 1) else comparisons[::-1]
        for one in order:
            if config in one.scores or one.measure == "signal":
                views[f"{one.name} of {config}"] = _heat_map(one, config)
    return views


def _heat_map(comparison: Comparison, config: str) -> plots.Figure:
    runs, scores = comparison.runs, comparison.scores.get(config, {})
    cells = {pair: own for (name, pair), own in runs.by_cell.items() if name == config}
    sources, targets = (sorted({pair[side] for pair in cells}) for side in (0, 1))

    def grid(values: dict[Direction, Any]) -> list[list[Any]]:
        return [[values.get((src, tgt)) for tgt in targets] for src in sources]

    common = {
        "type": "heatmap",
        "x": range(len(targets)),
        "y": range(len(sources)),
        "xgap": 1,
        "ygap": 1,
        "hoverongaps": False,
        "customdata": grid({pair: own[0].page for pair, own in cells.items()}),
    } | plots.hover(grid({pair: _description(own) for pair, own in cells.items()}))
    is_ratio = comparison.measure == "signal" and not runs.by_config[config][0].is_lsa
    numbers = {pair: f"{v:.1f}" if is_ratio else f"{100 * v:.0f}" for pair, v in scores.items()}
    bar = {"thickness": 10, "outlinewidth": 0, "tickformat": ".1f" if is_ratio else ".0%"}
    traces = [
        common
        | {"z": grid(scores), "colorscale": plots.SCALE, "colorbar": bar | {"xpad": 2}}
        | {"zmin": int(is_ratio), "zmax": max([2, *scores.values()]) if is_ratio else 1}
        | {"text": [[text or "" for text in row] for row in grid(numbers)]}
        | {"texttemplate": "%{text}", "textfont": {"size": 12}}
    ]
    if unscored := {pair: 0 for pair in cells if pair not in scores}:
        grey = {"colorscale": [[0, "#e5e7eb"], [1, "#e5e7eb"]], "zmin": 0, "zmax": 1}
        traces.append(common | grey | {"z": grid(unscored), "showscale": False})
    for status, (symbol, colour) in _MARKS.items():
        if marked := [p for p, own in cells.items() if any(r.status == status for r in own)]:
            edge = {"color": "white", "width": 0.7}
            traces.append(
                {
                    "name": status,
                    "mode": "markers",
                    "x": [targets.index(tgt) + _CORNER for _, tgt in marked],
                    "y": [sources.index(src) - _CORNER for src, _ in marked],
                    "marker": {"symbol": symbol, "color": colour, "size": 9, "line": edge},
                    "hoverinfo": "skip",
                    "showlegend": True,
                }
            )
    return plots.figure(
        traces,
        x=plots.cell_axis(targets, "target", side="top"),
        y=plots.cell_axis(sources, "source", downwards=True),
        height=max(min(110 + 60 * len(sources), 680), 110 + 15 * len(sources)),
        legend={"orientation": "h", "x": 0, "y": 0, "yanchor": "top"},
        meta={"cells": [len(targets), len(sources)]},
    )


def _description(seeds: list[Result]) -> str:
    def mean(name: str) -> float | None:
        values = [one.row[name] for one in seeds if one.row[name] is not None]
        return fmean(values) if values else None

    if len(seeds) == 1:
        via = seeds[0].row["via"]
        verdict = seeds[0].status + (f" via {', '.join(via)}" if via else "")
    else:
        verdict = f"{sum(one.status == 'aligned' for one in seeds)} of {len(seeds)} seeds aligned"
    lines = [f"{seeds[0].piece.pair}: {verdict}"]
    if errors := sum(one.status == "error" for one in seeds) if len(seeds) > 1 else 0:
        lines.append(f"{errors} ended in an error; the others have")
    return "\n".join([*lines, f"P@1 {percent(mean('p_at_1'))}, signal {decimal(mean('signal'))}"])
