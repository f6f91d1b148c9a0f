"""How far to trust a dictionary: its precision and size at each cut-off of the confidence."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from distbli.evaluation.bootstrap import share_interval
from distbli.evaluation.confidence_cuts import STEPS, Cuts
from distbli.pipeline.stored import method_of
from distbli.rank import weights
from distbli.report import plots
from distbli.store.results import Row, provenance_of

WANTED = 0.9
_LISTED_STEPS = (0, 30, 50, 70, 80, 90, 95, 99)


@dataclass(frozen=True)
class Cut:
    """What one cut-off keeps of a set of words."""

    confidence: float
    words: int
    share: float
    precision: float | None  # None where too few are kept to tell

    @classmethod
    def at(cls, cuts: Cuts, step: int) -> "Cut":
        """The cut-off `step / STEPS`."""
        precision = None if math.isnan(found := cuts.precision[step]) else float(found)
        return cls(step / STEPS, int(cuts.kept[step]), float(cuts.share[step]), precision)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of a precision that was counted against gold."""
        return share_interval(round((self.precision or 0) * self.words), self.words)


@dataclass(frozen=True)
class Trust:
    """The cut-offs of one result. Gold decides where there is enough of it."""

    measured: Cuts | None  # on the test words, by gold
    expected: Cuts | None  # on the whole dictionary, by its own confidences
    deciding: Cuts

    @classmethod
    def of(cls, tested: np.ndarray, right: np.ndarray, whole: np.ndarray) -> "Trust | None":
        """From the test words' confidences, which of them are `right`, and those of all words.

        None if neither set has enough words.
        """
        both = Cuts.of(tested, right), Cuts.of(whole, whole)
        measured, expected = (None if math.isnan(one.precision[0]) else one for one in both)
        return cls(measured, expected, deciding) if (deciding := measured or expected) else None

    @cached_property
    def step(self) -> int | None:
        """The lowest cut-off that reaches WANTED, in hundredths; None if none does."""
        return self.deciding.lowest(WANTED)

    @cached_property
    def named_step(self) -> int:
        """The cut-off for WANTED, or else the most precise one."""
        return int(np.nanargmax(self.deciding.precision)) if self.step is None else self.step

    @property
    def named(self) -> dict[str, Cut]:
        """The row of `named_step`."""
        return self._row(self.named_step)

    @cached_property
    def stricter_step(self) -> int | None:
        """The whole dictionary's own cut-off for WANTED, where that of the test words is lower."""
        own = self.expected and self.expected.lowest(WANTED)
        return own if own and self.step is not None and own > self.step else None

    @property
    def rows(self) -> list[dict[str, Cut]]:
        """The cut-offs to list, with the named one: what each keeps, by the name of the set."""
        steps = sorted({*_LISTED_STEPS, self.named_step, self.stricter_step or 0})
        return [self._row(step) for step in steps if self.deciding.kept[step]]

    def _row(self, step: int) -> dict[str, Cut]:
        kinds = {"measured": self.measured, "expected": self.expected, "deciding": self.deciding}
        return {name: Cut.at(cuts, step) for name, cuts in kinds.items() if cuts}

    @property
    def figure(self) -> plots.Figure:
        """A plot of the precision and the share of all that is kept, against the cut-off."""
        cuts, right = self.deciding, "right" if self.measured else "expected to be right"
        common = {"x0": 0, "dx": 1 / STEPS, "mode": "lines", "hovertemplate": "%{y:.1%}"}
        traces: list[dict[str, Any]] = [
            common | plots.style(0) | {"name": right, "y": cuts.precision},
            common | plots.style(1) | {"name": "kept", "y": cuts.share},
        ]
        traces[1]["line"]["dash"] = "dash"
        line = {"type": "line", "line": plots.DOTTED}
        shapes = [line | {"x0": 0, "x1": 1, "y0": WANTED, "y1": WANTED}]
        if self.step:
            shapes.append(
                line | {"x0": self.step / STEPS, "x1": self.step / STEPS, "y0": 0, "y1": 1}
            )
        x = {"title": "cut-off", "range": [0, 1], "hoverformat": ".2f"}
        y = plots.percent_axis("")
        return plots.figure(traces, x=x, y=y, height=300, shapes=shapes, hovermode="x unified")


def confidence_doubts(row: Row) -> Iterator[str]:
    """Sentences on why a result's confidences may not be chances, if there is a reason."""
    method, made = method_of(row), provenance_of(row)
    # The weights alone: a plug-in's fingerprint would need its module here.
    todays = {name: about["fingerprint"] for name, about in weights.described(method).items()}
    if not todays.items() <= made.ranker.items():
        yield (
            "Another version of distbli gave these confidences, so the expected figures may be "
            "off. The same run again renews them, and aligns nothing."
        )
    of_encoder = method.encoder and weights.caveat("encoder", method.encoder)
    for caveat in filter(None, [of_encoder, method.confidence_caveat]):
        yield f"{caveat[0].upper()}{caveat[1:]}."
