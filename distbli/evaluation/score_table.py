"""The figures of the table that papers print: each config's score in each direction, tested."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from statistics import fmean

from distbli.core.directions import Direction
from distbli.evaluation import aggregates, significance
from distbli.evaluation.aggregates import Outcome, WordScoresOf

Column = Direction | None  # None is the mean over the directions that all configs have


@dataclass
class Score:
    """One config's score in one column."""

    directions: list[Direction]
    value: float
    seed_sd: float | None  # None for one seed, and where the seeds had nothing to vary
    against: str | None = None  # the config that it is compared with
    has_other_words: bool = False  # than that config was tested on
    p: float | None = None  # None where it was not tested
    p_holm: float | None = None


def column_scores(
    outcomes: Sequence[Outcome], repeated: Collection[tuple[str, Direction]]
) -> dict[Column, dict[str, Score]]:
    """The `Score` of each config, by column. The seeds of a `repeated` cell had nothing to vary."""
    by_config = aggregates.direction_scores(outcomes)
    by_cell = aggregates.grouped(outcomes, lambda outcome: (outcome.config, outcome.direction))
    shared = aggregates.shared_keys(by_config.values())

    def score(config: str, directions: list[Direction]) -> Score:
        cells = [(config, direction) for direction in directions]
        spread = aggregates.seed_sd([outcome for cell in cells for outcome in by_cell[cell]])
        is_repeated = all(cell in repeated for cell in cells)
        value = fmean(by_config[config][direction] for direction in directions)
        return Score(directions, value, seed_sd=None if is_repeated else spread)

    columns: dict[Column, dict[str, Score]] = {}
    for config, scores in by_config.items():
        for direction in scores:
            columns.setdefault(direction, {})[config] = score(config, [direction])
        if shared:
            columns.setdefault(None, {})[config] = score(config, shared)
    return columns


def compare_column(
    scores: Mapping[str, Score], word_scores: WordScoresOf, baseline: str | None
) -> int:
    """Fill in the test of each score against the `baseline`'s, or else against the best.

    Returns the number of comparisons to correct for.
    """
    if len(scores) < 2:
        return 0
    rival = baseline or max(scores, key=lambda config: scores[config].value)
    for config, score in scores.items():
        if config == rival:
            continue
        score.against = rival
        if rival in scores:
            words = [
                (direction, word_scores(config, direction), word_scores(rival, direction))
                for direction in score.directions
            ]
            score.has_other_words = any(a and b and a.keys() != b.keys() for _, a, b in words)
            score.p = significance.paired_p(words, gap=score.value - scores[rival].value)
    tests = sum(score.p is not None for score in scores.values())
    # The best is chosen by the very scores that are tested, so every two configs count.
    return tests if baseline or not tests else comb(len(scores), 2)


def correct(scores: Sequence[Score], comparisons: int) -> None:
    """Fill in `p_holm` for the tested ones of a whole table's scores."""
    tested = [score for score in scores if score.p is not None]
    corrected = significance.holm([score.p or 0 for score in tested], comparisons)
    for score, p in zip(tested, corrected, strict=True):
        score.p_holm = p
