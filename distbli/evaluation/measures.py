"""What scoring against a gold dictionary yields."""

from collections.abc import Sequence
from dataclasses import dataclass

CUTOFFS = (1, 5, 10, 20, 50, 100)
# MUSE's files cover under 15% when read backwards, and over half when read rightly.
LOW_COVERAGE = 0.2


@dataclass(frozen=True)
class Scores:
    """A dictionary's scores against gold, as fractions; None where no word could be scored.

    A gold source word is tested when it and one of its translations have vectors.
    """

    n_test: int | None = None
    coverage: float | None = None  # the share of gold source words that are tested
    p_at_1: float | None = None
    p_at_5: float | None = None
    p_at_10: float | None = None
    p_at_20: float | None = None
    p_at_50: float | None = None
    p_at_100: float | None = None
    mrr: float | None = None
    p_at_1_all: float | None = None  # untested words count as wrong, unless an encoder gets them
    p_at_1_different: float | None = None  # on words that gold does not translate to themselves
    copy_baseline: float | None = None  # P@1 of copying each word
    seed_overlap: float | None = None  # the share of tested words that were seeds


@dataclass(frozen=True)
class Prediction:
    """The result for one gold source word. An untested one has translations only by an encoder."""

    source: str
    frequency_rank: int | None
    gold: list[str]
    tested: bool = False
    predicted: Sequence[str] = ()
    rank: int | None = None  # of the first right translation, up to 100
    confidence: float | None = None
