"""The page of the paper's diagnostics for one result: Figures 1 to 4 and Tables 2 to 4."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from distbli.core.errors import ConfigError
from distbli.core.words import normalise_word
from distbli.evaluation import diagnostics
from distbli.evaluation.aggregates import known_mean
from distbli.report import plots
from distbli.report.excerpts import example_rows
from distbli.report.pages import write_page
from distbli.report.run_results import Result
from distbli.report.stored_map import read_correspondence
from distbli.report.wording import percent
from distbli.store.records import fingerprint

_NEIGHBOURS = 10
_DEFAULT_K = 30
_WORDS = 8
_PICTURED_PAIRS = 40
_SAMPLES = 24


def diagnosis_page(result: Result) -> str:
    """The file name of a result's diagnostics. It changes with the inputs, so is never stale."""
    return f"diagnosis_{fingerprint(result.row['provenance'])[:8]}_{result.page}"


class Diagnosis:
    """Loads one result's vectors, map and gold, to draw the paper's diagnostics from them."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self._known = read_correspondence(result)
        self._by_run = {row: [target] for row, target in enumerate(self._known.first_choices)}

    def write(self, words: Sequence[str] = ()) -> str:
        """Write the page on `words`, each SOURCE or SOURCE=TARGET; return its file name."""
        chosen = [self._rows_of(word) for word in words]
        if self._known.pairs.size < 4:
            raise ConfigError(
                f"{self._result.piece.pair} has too few translations among its {self._known.top:,} "
                "most frequent words for the diagnostics"
            )
        chosen = chosen or list(zip(*self._spread(_WORDS), strict=True))
        k, rng = self._restart()
        source, target = self._known.vectors
        x, y = (diagnostics.features(side, k, self._known.greedy) for side in (source, target))
        mappings = diagnostics.mappings((source, target), (x, y), self._known.greedy, rng)
        asked = [row for row, _ in chosen if row < self._known.top] if words else []
        name = diagnosis_page(self._result)
        write_page(
            self._result.folder,
            name,
            "diagnosis.html",
            title=f"Diagnostics of {self._result.piece.pair}",
            topics=[self._result.topic],
            result=self._result,
            as_given=self._known.as_given,
            from_gold=self._known.from_gold,
            top=min(self._known.top, len(source), len(target)),
            k=k,
            overlap=self._overlap(),
            neighbourhoods=self._neighbourhoods(chosen),
            projections=self._projections((x, y)),
            distances=self._distances(),
            mappings=self._mappings(mappings, asked),
        )
        return name

    def _rows_of(self, text: str) -> tuple[int, int]:
        def row(side: int, word: str) -> int:
            rows, language = self._known.languages[side].rows, self._result.direction[side]
            # As the run may hold it: as typed, or lowercased by its language's rules or by none.
            for key in (
                normalise_word(word, lowercase=False),
                normalise_word(word, lowercase=True, language=language),
                normalise_word(word, lowercase=True),
            ):
                if key in rows:
                    return rows[key]
            raise ConfigError(f"--words: {word!r} is not in the run's vocabulary of {language}")

        word, _, translation = text.partition("=")
        if text in self._known.languages[0].rows or not translation:
            return row(0, text), self._known.partner(row(0, text))
        return row(0, word), row(1, translation)

    def _spread(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        return self._known.pairs.where(example_rows(self._known.pairs.size, count))

    def _words(self, side: int, rows: Sequence[int] | np.ndarray) -> list[str]:
        return [self._known.languages[side].words[row] for row in rows]

    def _restart(self) -> tuple[int, np.random.Generator]:
        """The k and the order of words of the run's best restart, if it used iterative mapping."""
        greedy = [row for row in self._result.restarts() if row["start"] == "greedy" and row["k"]]
        k, number = _DEFAULT_K, 0
        if greedy:
            best = min(greedy, key=lambda row: row["loss"])
            k, number = best["k"], greedy.index(best) % self._known.greedy.restarts
        return k, np.random.default_rng((self._result.row["seed"], k, number))

    def _overlap(self) -> dict[str, Any]:
        size = len(self._known.languages[0].words)
        found = {
            "gold": diagnostics.frequency_overlap(self._known.gold, size),
            "this run's dictionary": diagnostics.frequency_overlap(self._by_run, size),
        }
        ends = [band.last for band in found["this run's dictionary"]]
        traces = [
            {
                "type": "bar",
                "name": name,
                "x": [ends.index(band.last) for band in bands],
                "y": [band.share for band in bands],
                "marker": {"color": plots.COLOURS[at], "pattern": {"shape": "/" if at else ""}},
                "texttemplate": "%{y:.0%}",
                "textposition": "outside",
                "showlegend": True,
                "hoverinfo": "text",
                "hovertext": [f"{percent(band.share)}% of {band.words:,} words" for band in bands],
            }
            for at, (name, bands) in enumerate(found.items())
            if bands
        ]
        x = plots.named_axis([f"{end:,}" for end in ends], "frequency band, by its last rank")
        figure = plots.figure(traces, x=x, y=plots.percent_axis("translated within the band"))
        return {"figure": figure, "gold": found["gold"]}

    def _neighbourhoods(self, chosen: list[tuple[int, int]]) -> list[list[dict[str, Any]]]:
        vectors = self._known.vectors
        widths = [diagnostics.sigma_squared(side, self._known.greedy) for side in vectors]

        def tile(side: int, row: int) -> dict[str, Any]:
            rows, similar = diagnostics.neighbourhood(
                vectors[side], row, self._known.top, _NEIGHBOURS, widths[side]
            )
            words = self._words(side, rows)
            figure = _colour_map(similar, words, words, limits=(0, 1), named=True)
            return {"word": words[0], "language": self._result.direction[side], "figure": figure}

        return [[tile(side, row) for side, row in enumerate(pair)] for pair in chosen]

    def _projections(self, spectral: Sequence[np.ndarray]) -> list[dict[str, Any]]:
        pairs, shown = self._known.pairs, self._spread(_PICTURED_PAIRS)
        words = [self._words(side, rows) for side, rows in enumerate(shown)]
        spaces = {"Word embeddings": self._known.vectors, "Spectral embeddings": spectral}
        found = []
        for title, (source, target) in spaces.items():
            x, y, share = diagnostics.plane(source[shown[0]], target[shown[1]])
            figure = plots.linked_words(self._result.direction, words, [x, y])
            closeness = diagnostics.partner_closeness(source[pairs.source], target[pairs.target])
            found.append({"title": title, "figure": figure, "share": share, "closeness": closeness})
        return found

    def _distances(self) -> dict[str, Any]:
        source, target = self._known.vectors
        rng = np.random.default_rng(0)
        maps = diagnostics.distance_maps(source, target, self._known.pairs, self._known.top, rng)
        src, tgt = self._result.direction
        right = maps.translated
        versions = {
            f"{src} words": (maps.source, maps.source, self._words(0, maps.pairs.source)),
            f"Their {tgt} translations": (right, right, self._words(1, maps.pairs.target)),
            f"Random {tgt} words": (maps.random, right, self._words(1, maps.random_rows)),
        }
        half = len(maps.source)
        return {
            "figures": {
                title: _colour_map(table, words[:half], words[half:], np.percentile(scale, [2, 98]))
                for title, (table, scale, words) in versions.items()
            },
            "translated": diagnostics.correlation(maps.source, maps.translated),
            "random": diagnostics.correlation(maps.source, maps.random),
        }

    def _mappings(self, found: diagnostics.Mappings, asked: list[int]) -> dict[str, Any]:
        source, target = self._known.languages
        right = self._known.gold if self._known.from_gold else self._by_run
        judged = [row for row in sorted(found.before) if right.get(row)]

        def word(row: int | None) -> str | None:
            return None if row is None else target.words[row]

        rows = dict.fromkeys(asked + [judged[at] for at in example_rows(len(judged), _SAMPLES)])
        samples = [
            {
                "source": source.words[row],
                "before": word(found.before.get(row)),
                "after": word(found.after.get(row)),
                "final": target.words[self._known.first_choices[row]],
                "gold": self._words(1, self._known.gold.get(row, [])),
            }
            for row in rows
        ]
        shares = {
            name: known_mean(mapping.get(row) in right[row] for row in judged)
            for name, mapping in {"before": found.before, "after": found.after}.items()
        }
        return shares | {"found": found, "judged": len(judged), "samples": samples}


def _colour_map(
    table: np.ndarray,
    rows: list[str],
    columns: list[str],
    limits: Iterable[float],
    named: bool = False,
) -> plots.Figure:
    low, high = limits
    texts = [
        [f"{a}, {b}: {value:.2f}" for b, value in zip(columns, values, strict=True)]
        for a, values in zip(rows, table, strict=True)
    ]
    trace = {"type": "heatmap", "z": table, "zmin": low, "zmax": high, "colorscale": plots.SCALE}
    trace["colorbar"] = {"thickness": 8, "outlinewidth": 0, "xpad": 2}
    hidden = {"showticklabels": False, "ticks": ""}
    cells = plots.named_axis(rows, range=[len(rows) - 0.5, -0.5], showgrid=False, ticks="")
    y = cells if named else hidden | {"autorange": "reversed"}
    trace |= {"hoverinfo": "text", "hovertext": texts}
    return plots.figure([trace], x=hidden, y=y, height=190 if named else 320)
