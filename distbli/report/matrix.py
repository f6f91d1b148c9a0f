"""The language-by-language heat maps. They are tables of links, which open without a script."""

from plotly.colors import sample_colorscale

from distbli.core.directions import Direction
from distbli.evaluation.aggregates import grouped
from distbli.report import plots
from distbli.report.comparison import Comparison
from distbli.report.run_results import Result, Runs, mean_of
from distbli.report.wording import decimal, percent

_COLOURS = sample_colorscale(plots.SCALE, 101)
_LIGHT_FROM = 45  # the step of the scale from which black text reads better than white
_BEST_TO_WORST = ("aligned", "unaligned", "error")


def heat_maps(runs: Runs, configs: list[str]) -> dict[str, "HeatMap"]:
    """Each config's heat maps by title. That of P@1 is first, unless most directions lack gold."""
    precision, signal = Comparison(runs, "p_at_1"), Comparison(runs, "signal")
    views: dict[str, HeatMap] = {}
    for config in configs:
        scored = len(precision.scores.get(config, ()))
        order = [signal, precision] if scored else [signal]
        if 2 * scored >= len(signal.scores.get(config, ())):
            order.reverse()
        views |= {f"{shown.name} of {config}": HeatMap(shown, config) for shown in order}
    return views


class HeatMap:
    """One config's scores, with a row for each source language and a column for each target."""

    scale = ", ".join(_COLOURS[::10])

    def __init__(self, comparison: Comparison, config: str) -> None:
        self.comparison, self.config = comparison, config
        results = comparison.runs.by_config[config]
        self.seeds = grouped(results, lambda result: result.direction)
        self.sources = sorted({src for src, _ in self.seeds})
        self.targets = sorted({tgt for _, tgt in self.seeds})
        self._scores = comparison.scores.get(config, {})
        self._is_ratio = comparison.measure == "signal" and not results[0].is_signal_a_share
        self.low: float = 1 if self._is_ratio else 0
        self.high: float = max([2, *self._scores.values()]) if self._is_ratio else 1
        self.cells = {direction: self._cell(direction) for direction in self.seeds}
        # Errors have no value to compare.
        self.valued = [key for key in self.seeds if self.mean(key) is not None]

    def number(self, value: float) -> str:
        """A score as a cell or the scale shows it."""
        return f"{value:.1f}" if self._is_ratio else f"{100 * value:.0f}"

    def mean(self, direction: Direction) -> float | None:
        """A direction's mean over the seeds that have a value."""
        return mean_of(self.seeds[direction], self.comparison.measure)

    @property
    def weakest(self) -> Result | None:
        """The weakest seed of the weakest direction, if there are several directions."""
        measure = self.comparison.measure

        def strength(seeds: list[Result]) -> tuple[bool, float | None]:
            # By the signal, an unaligned pair is under all others.
            is_sound = measure != "signal" or all(seed.status != "unaligned" for seed in seeds)
            return is_sound, mean_of(seeds, measure)

        if len(self.valued) < 2:
            return None
        seeds = min((self.seeds[direction] for direction in self.valued), key=strength)
        valued = (seed for seed in seeds if seed.row[measure] is not None)
        return min(valued, key=lambda seed: strength([seed]))

    def _cell(self, direction: Direction) -> dict[str, object]:
        seeds = self.seeds[direction]
        cell: dict[str, object] = {
            "page": seeds[0].page,
            "description": _description(seeds),
            "status": max((seed.status for seed in seeds), key=_BEST_TO_WORST.index),
            "is_thin": self.comparison.measure != "signal" and any(s.is_thin for s in seeds),
        }
        if (score := self._scores.get(direction)) is None:
            return cell | {"number": "", "colour": "#e5e7eb", "is_dark": False}
        step = round(100 * max(score - self.low, 0) / (self.high - self.low))
        colour, is_dark = _COLOURS[min(step, 100)], step < _LIGHT_FROM
        return cell | {"number": self.number(score), "colour": colour, "is_dark": is_dark}


def _description(seeds: list[Result]) -> str:
    statuses = [seed.status for seed in seeds]
    verdict = f"{statuses.count('aligned')} of {len(seeds)} seeds aligned"
    if len(seeds) == 1:
        via = seeds[0].row["via"]
        verdict = statuses[0] + (f" via {', '.join(via)}" if via else "")
    elif "error" in statuses:
        verdict += f", and {statuses.count('error')} ended in an error"
    lines = [f"{seeds[0].piece.pair}: {verdict}"]
    if any(seed.out_of_date for seed in seeds):
        lines.append("out of date")
    p_at_1, signal = mean_of(seeds, "p_at_1"), mean_of(seeds, "signal")
    lines.append(f"P@1 {percent(p_at_1)}, signal {decimal(signal)}")
    if words := mean_of(seeds, "n_test"):
        lines.append(f"{words:,.0f} test words, {percent(mean_of(seeds, 'coverage'))}% coverage")
    return "\n".join(lines)
