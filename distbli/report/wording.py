"""Numbers and lists of names, as tables and sentences show them."""

from collections.abc import Iterable

from distbli.core.messages import listed


def percent(value: float | None, missing: str = "–") -> str:
    """A fraction as a percentage with one decimal and no sign."""
    return missing if value is None else f"{100 * value:.1f}"


def decimal(value: float | None, missing: str = "–") -> str:
    """A number with two decimals."""
    return missing if value is None else f"{value:.2f}"


def count(value: float | None) -> str:
    """A whole number with commas between its thousands."""
    return "–" if value is None else f"{value:,.0f}"


def duration(seconds: float) -> str:
    """A time in seconds, minutes or hours, whichever suits its length."""
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def named(names: Iterable[str]) -> str:
    """The first names, as in "a; b; c; d and 2 more". A label may itself hold commas."""
    return listed(names, most=4, separator="; ")
