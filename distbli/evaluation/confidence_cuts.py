"""What is left of a dictionary, and how much of that is right, above each confidence."""

from dataclasses import dataclass

import numpy as np

STEPS = 100
MIN_KEPT = 20  # words; the precision of fewer is noise
# In float32, as confidences are stored and as `--min-confidence` compares them.
_EDGES = (np.arange(STEPS) / STEPS).astype(np.float32)


@dataclass(frozen=True)
class Cuts:
    """For each cut-off `step / STEPS`, the words at or above it and how many of them are right."""

    kept: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, confidence: np.ndarray, right: np.ndarray) -> "Cuts":
        """From each word's confidence, and whether it is right or its chance of being so."""
        steps = np.rint(confidence * STEPS).astype(np.intp).clip(0, STEPS - 1)
        steps -= confidence.astype(np.float32) < _EDGES[steps]
        sums = (np.bincount(steps, weights, STEPS) for weights in (None, right))
        return cls(*(own[::-1].cumsum()[::-1] for own in sums))

    @property
    def share(self) -> np.ndarray:
        """The share of all words that each cut-off keeps."""
        return self.kept / max(self.kept[0], 1)

    @property
    def precision(self) -> np.ndarray:
        """The share of the kept words that is right; NaN where under MIN_KEPT are kept."""
        return np.where(self.kept >= MIN_KEPT, self.right / np.maximum(self.kept, 1), np.nan)

    def lowest(self, precision: float) -> int | None:
        """The step that keeps the most words at this precision or better; None if none does."""
        reaching = np.flatnonzero(self.precision >= precision)
        return int(reaching[0]) if len(reaching) else None
