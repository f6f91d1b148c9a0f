"""What is left of a dictionary above each confidence, and the cut-off to recommend."""

from dataclasses import dataclass

import numpy as np

from distbli.evaluation.bootstrap import Interval, share_interval

WANTED = 0.9  # the precision that a cut-off is recommended for
STEPS = 100  # a cut-off is a `step`, in hundredths
MIN_KEPT = 20  # words; the precision of fewer is noise
# In float32, as confidences are stored and as `--min-confidence` compares them.
_EDGES = (np.arange(STEPS) / STEPS).astype(np.float32)


@dataclass(frozen=True)
class Cut:
    """What one cut-off keeps of a set of words."""

    words: int
    share: float
    precision: float | None  # None where too few are kept to tell

    @property
    def interval(self) -> Interval:
        """The 95% interval of a precision that was counted against gold."""
        return share_interval(round((self.precision or 0) * self.words), self.words)


@dataclass(frozen=True)
class Cuts:
    """For each step, the words at or above it and how many of them are right."""

    kept: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, confidence: np.ndarray, right: np.ndarray) -> "Cuts":
        """From each word's confidence, and whether it is right or its chance of being so."""
        steps = np.searchsorted(_EDGES[1:], confidence.astype(np.float32), side="right")

        def at_or_above(weights: np.ndarray | None) -> np.ndarray:
            return np.bincount(steps, weights, minlength=STEPS)[::-1].cumsum()[::-1]

        return cls(kept=at_or_above(None), right=at_or_above(right))

    @property
    def share(self) -> np.ndarray:
        """The share of all words that each step keeps."""
        return self.kept / max(self.kept[0], 1)

    @property
    def precision(self) -> np.ndarray:
        """The share of the kept words that is right; NaN where under MIN_KEPT are kept."""
        return np.where(self.kept >= MIN_KEPT, self.right / np.maximum(self.kept, 1), np.nan)

    def at(self, step: int) -> Cut:
        """What this step keeps."""
        words = int(self.kept[step])
        precision = float(self.precision[step]) if words >= MIN_KEPT else None
        return Cut(words=words, share=float(self.share[step]), precision=precision)

    def lowest(self, start: int = 0) -> int | None:
        """The first step from `start` on that reaches WANTED; None if none does."""
        reaching = np.flatnonzero(self.precision[start:] >= WANTED)
        return start + int(reaching[0]) if len(reaching) else None


@dataclass(frozen=True)
class Trust:
    """The cut-offs of one result.

    The whole dictionary decides, since that is what an export writes, and gold's words are mostly
    easier than the rest. So gold can raise the cut-off, but never lower it.
    """

    expected: Cuts | None  # on the whole dictionary, by its own confidences
    measured: Cuts | None  # on the test words, by gold

    @classmethod
    def of(cls, *, whole: np.ndarray, tested: np.ndarray, right: np.ndarray) -> "Trust | None":
        """From the confidences of all words and of the test words, and which of those are right.

        None if neither set has enough words.
        """
        expected = Cuts.of(whole, right=whole) if len(whole) >= MIN_KEPT else None
        measured = Cuts.of(tested, right) if len(tested) >= MIN_KEPT else None
        return cls(expected, measured) if expected or measured else None

    @property
    def leading(self) -> Cuts:
        """The whole dictionary's cuts, or else the test words'."""
        cuts = self.expected or self.measured
        assert cuts
        return cuts

    @property
    def refuted_step(self) -> int | None:
        """The dictionary's own cut-off, if gold finds it clearly less precise than WANTED."""
        step = self.leading.lowest()
        if step is None or self.measured is None:
            return None
        cut = self.measured.at(step)
        return step if cut.precision is not None and cut.interval[1] < WANTED else None

    @property
    def step(self) -> int | None:
        """The cut-off to recommend for WANTED; None if none reaches it."""
        if self.measured and self.refuted_step is not None:
            return self.measured.lowest(start=self.refuted_step)
        return self.leading.lowest()

    @property
    def described_step(self) -> int:
        """The recommended cut-off, or else the refuted one, or else the most precise."""
        for step in (self.step, self.refuted_step):
            if step is not None:
                return step
        return int(np.nanargmax(self.leading.precision))
