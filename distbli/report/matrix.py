"""The language-by-language heat maps. They are tables of links, which open without a script."""

from dataclasses import dataclass

from plotly.colors import sample_colorscale

from distbli.evaluation.aggregates import Direction, grouped
from distbli.report import plots
from distbli.report.comparison import Comparison
from distbli.report.pages import decimal, percent
from distbli.report.run_results import Result, Runs, mean_of

_COLOURS = sample_colorscale(plots.SCALE, 101)
_LIGHT_FROM = 45  # the step of the scale from which black text reads better than white


@dataclass(frozen=True)
class Cell:
    """One direction in a heat map: its number, its colour and the page that it links."""

    page: str
    description: str
    status: str  # the worst of its seeds
    number: str = ""
    colour: str = "#e5e7eb"
    is_dark: bool = False
    is_thin: bool = False  # its score rests on few test words


@dataclass(frozen=True)
class Weakest:
    """The direction with the lowest mean over seeds, among several."""

    result: Result  # of its weakest seed
    value: str
    among: int


@dataclass(frozen=True)
class HeatMap:
    """One config's scores, with a row for each source language and a column for each target."""

    sources: list[str]
    targets: list[str]
    cells: dict[Direction, Cell]
    ends: tuple[str, str]  # of the scale
    config: str
    measure: str
    weakest: Weakest | None
    scale: str = ", ".join(_COLOURS[::10])


def heat_maps(runs: Runs, configs: list[str]) -> dict[str, HeatMap]:
    """A heat map of P@1 and one of the signal for each config, by title. The fuller comes first."""
    comparisons = [Comparison(runs, measure) for measure in ("p_at_1", "signal")]
    views = {}
    for config in configs:
        sizes = [len(one.scores.get(config, ())) for one in comparisons]
        order = comparisons if 2 * sizes[0] >= max(sizes[1], 1) else comparisons[::-1]
        for one in order:
            if config in one.scores or one.measure == "signal":
                views[f"{one.name} of {config}"] = _heat_map(one, config)
    return views


def _heat_map(comparison: Comparison, config: str) -> HeatMap:
    runs, scores = comparison.runs, comparison.scores.get(config, {})
    is_ratio = comparison.measure == "signal" and not runs.by_config[config][0].reads_text
    low, high = (1, max([2, *scores.values()])) if is_ratio else (0, 1)

    def number(value: float) -> str:
        return f"{value:.1f}" if is_ratio else f"{100 * value:.0f}"

    def cell(direction: Direction) -> Cell:
        seeds = runs.by_cell[config, direction]
        worst = max((one.status for one in seeds), key=("aligned", "unaligned", "error").index)
        about = seeds[0].page, _description(seeds), worst
        if (score := scores.get(direction)) is None:
            return Cell(*about)
        step = round(100 * max(score - low, 0) / (high - low))
        is_thin = comparison.measure != "signal" and any(one.is_thin for one in seeds)
        return Cell(*about, number(score), _COLOURS[step], step < _LIGHT_FROM, is_thin)

    cells = {direction: cell(direction) for own, direction in runs.by_cell if own == config}
    sources, targets = (sorted({pair[side] for pair in cells}) for side in (0, 1))
    ends, weakest = (number(low), number(high)), _weakest(comparison, config)
    return HeatMap(sources, targets, cells, ends, config, comparison.name, weakest)


def _weakest(comparison: Comparison, config: str) -> Weakest | None:
    """Errors have no value to compare. By the signal, an unaligned pair is under all others."""
    measure = comparison.measure
    valued = [one for one in comparison.runs.by_config[config] if one.row[measure] is not None]
    by_direction = grouped(valued, lambda one: one.direction)
    if len(by_direction) < 2:
        return None

    def strength(seeds: list[Result]) -> tuple[bool, float | None]:
        is_sound = measure != "signal" or all(one.status == "aligned" for one in seeds)
        return is_sound, mean_of(seeds, measure)

    seeds = min(by_direction.values(), key=strength)
    worst = min(seeds, key=lambda one: strength([one]))
    return Weakest(worst, comparison.format(mean_of(seeds, measure)), len(by_direction))


def _description(seeds: list[Result]) -> str:
    p_at_1, signal = mean_of(seeds, "p_at_1"), mean_of(seeds, "signal")
    if len(seeds) == 1:
        via = seeds[0].row["via"]
        verdict = seeds[0].status + (f" via {', '.join(via)}" if via else "")
    else:
        verdict = f"{sum(one.status == 'aligned' for one in seeds)} of {len(seeds)} seeds aligned"
    lines = [f"{seeds[0].piece.pair}: {verdict}"]
    if errors := sum(one.status == "error" for one in seeds) if len(seeds) > 1 else 0:
        lines.append(f"{errors} ended in an error; the others have")
    lines += ["out of date"] * any(one.out_of_date for one in seeds)
    if words := mean_of(seeds, "n_test"):
        lines.append(f"{words:,.0f} test words, {percent(mean_of(seeds, 'coverage'))}% coverage")
    return "\n".join([*lines, f"P@1 {percent(p_at_1)}, signal {decimal(signal)}"])
