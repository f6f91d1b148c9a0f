"""Warnings to the user, which go to the logger `distbli`."""

import logging
from collections.abc import Iterable

LOG = logging.getLogger("distbli")


def warn(messages: Iterable[str | None]) -> None:
    """Log each message as a warning. None stands for nothing to say."""
    for message in messages:
        if message:
            LOG.warning(message)


def listed(names: Iterable[str], most: int = 12, separator: str = ", ") -> str:
    """For a message: each name once, and a count of those that do not fit."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - most
    return separator.join(distinct[:most]) + (f" and {more:,} more" if more > 0 else "")


def counted(count: int, noun: str) -> str:
    """For a message: "1 row" or "1,200 rows"."""
    plural = "entries" if noun == "entry" else f"{noun}s"
    return f"1 {noun}" if count == 1 else f"{count:,} {plural}"
