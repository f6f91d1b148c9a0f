"""Whether a finished map is aligned, decided without gold, and the thresholds of the signal."""

from dataclasses import dataclass
from math import ceil
from typing import Literal

from distbli.text.text_settings import PAIRED_SIGNAL

# From here up the signal cannot tell distant languages from a failure, so other evidence decides.
BORDERLINE_SIGNAL = 1.15
# Finishing adds about 0.05 to the signal of a right start.
WORTH_FINISHING_SIGNAL = BORDERLINE_SIGNAL - 0.05
PROMISING_SIGNAL = 1.3  # a start this good is finished before any other is tried
# A little over that, as finishing also raises the signal of a wrong start.
ALIGNED_SIGNAL = 1.35
STRONG_SIGNAL = 1.5  # restarts stop here
MIN_AGREEMENT = 0.3
MIN_ROUTE_AGREEMENT = 0.4
MIN_UNSHARED_SIGNAL = 1.0  # which is chance
MIN_UNSHARED_SHARE = 0.02  # even languages as close as Danish and Norwegian leave far more
# Of the held-out seed words. Chance gets one in thousands right.
MIN_HELD_OUT_SHARE, MIN_HELD_OUT_RIGHT = 0.05, 5
UNALIGNED_TRUST = 0.05

Check = Literal["signal", "agreement", "words", "copy", "unshared"]


@dataclass(frozen=True)
class Unshared:
    """What is left of a map without the words that both tables hold, on the side that has less."""

    share: float  # of the frequent words
    signal: float


@dataclass(frozen=True)
class HeldOut:
    """How a map translated seed words that it was not given."""

    words: int
    right: int  # those whose first translation is a seeded one
    expected: float  # how many should have been, by the sum of their confidence


@dataclass(frozen=True)
class Verdict:
    """Whether a map can be used, and why."""

    reason: str  # such as "its signal is 1.08, under the 1.35 needed"
    failed_check: Check | None = None
    measured_trust: float | None = None  # of a weak map: it failed, but held-out seeds vouch for it

    @property
    def aligned(self) -> bool:
        """Whether the map passed every check, or is weak but useful."""
        return self.failed_check is None or self.measured_trust is not None

    @property
    def status(self) -> str:
        """The verdict as `results/` names it."""
        return "aligned" if self.aligned else "unaligned"

    @property
    def trust(self) -> float:
        """The factor on the confidence of a source that got this verdict."""
        return 1.0 if self.failed_check is None else self.measured_trust or UNALIGNED_TRUST

    @property
    def spaces_match(self) -> bool:
        """Whether the vectors were matched, so that no other start or route could do better."""
        return self.failed_check in (None, "words", "copy")


def judge(
    signal: float,
    agreement: float,
    route_agreement: float | None = None,
    contradiction: str | None = None,
    unshared: Unshared | None = None,
) -> Verdict:
    """The verdict on a map of two tables of vectors, from what has been measured of it.

    `agreement.py` measures both agreements, `witnesses.py` finds any `contradiction`, and
    `unshared.py` measures the words that only one table holds.
    """
    if contradiction:
        return Verdict(contradiction, "words")
    if unshared and unshared.share < MIN_UNSHARED_SHARE:
        return Verdict(
            "nearly all frequent words of one table are also the other's, so they are of one "
            "language or one is a copy; check that each file holds the language of its name",
            "copy",
        )
    if unshared and unshared.signal < MIN_UNSHARED_SIGNAL:
        return Verdict(
            "only the words that both tables hold were matched, such as English ones in another "
            "language's table, and the others no better than by chance; train the vectors on text "
            "of one language alone, or add seed pairs",
            "unshared",
        )
    said = f"its signal {_against(signal, ALIGNED_SIGNAL)}"
    if signal >= ALIGNED_SIGNAL:
        share = _against(agreement, MIN_AGREEMENT, as_share=True)
        if agreement < MIN_AGREEMENT:
            return Verdict(f"{said}, but its agreement {share}", "agreement")
        return Verdict(f"{said}, and its agreement {share}")
    if not is_borderline(signal, agreement):
        return Verdict(said, "signal")
    if route_agreement is None or route_agreement < MIN_ROUTE_AGREEMENT:
        return Verdict(f"{said}, and no route vouched for it", "signal")
    return Verdict(
        f"{said}, but from {BORDERLINE_SIGNAL} up a route can vouch for a pair, and the route "
        f"agreement {_against(route_agreement, MIN_ROUTE_AGREEMENT, as_share=True)}"
    )


def judge_weak(failed: Verdict, held_out: HeldOut) -> Verdict:
    """The verdict on a map that has `failed` by its geometry, given how it does on its seeds."""
    needed = max(MIN_HELD_OUT_RIGHT, ceil(MIN_HELD_OUT_SHARE * held_out.words))
    measured = (
        f"{held_out.right:,} of {held_out.words:,} seed words that were held out of it got their "
        "seeded translation first"
    )
    if held_out.right < needed:
        reason = f"{failed.reason}; {measured}, under the {needed:,} needed"
        return Verdict(reason, failed.failed_check)
    trust = round(min(1.0, held_out.right / (held_out.expected + 1)), 2)  # few words promise less
    reason = (
        f"{failed.reason}; but {measured}, where {needed:,} are enough, so the map is weak but "
        f"useful: keep only its entries of high confidence, which was scaled by {trust:.2f} to "
        "match that count"
    )
    return Verdict(reason, failed.failed_check, measured_trust=trust)


def judge_text(signal: float) -> Verdict:
    """The verdict on a shared space that comes from parallel text."""
    meaning = "the share of held-out lines that find their translation"
    reason = f"its signal, {meaning}, {_against(signal, PAIRED_SIGNAL)}"
    return Verdict(reason, None if signal >= PAIRED_SIGNAL else "signal")


def judge_links(signal: float) -> Verdict:
    """The verdict on the word links of a parallel text."""
    meaning = "how much better lines match their own translation than another line"
    reason = f"its signal, {meaning}, {_against(signal, ALIGNED_SIGNAL)}"
    return Verdict(reason, None if signal >= ALIGNED_SIGNAL else "signal")


def is_borderline(signal: float, agreement: float) -> bool:
    """Whether a map fails by its signal alone, and narrowly enough for a route to decide."""
    return agreement >= MIN_AGREEMENT and BORDERLINE_SIGNAL <= signal < ALIGNED_SIGNAL


def _against(value: float, threshold: float, as_share: bool = False) -> str:
    """Such as "is 1.349, under the 1.35 needed", with the digits it takes to tell the two apart."""
    kind, digits = ("%", 0) if as_share else ("f", 2)
    needed = f"{threshold:.{digits}{kind}}"
    if value >= threshold:
        return f"is {value:.{digits}{kind}}, where {needed} is enough"
    while f"{value:.{digits}{kind}}" == f"{threshold:.{digits}{kind}}":
        digits += 1
    return f"is {value:.{digits}{kind}}, under the {needed} needed"
