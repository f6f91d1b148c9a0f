"""What the report's words mean. Each page ends with those that it uses."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import msgspec

from distbli.align.verdict import (
    ALIGNED_SIGNAL,
    BORDERLINE_SIGNAL,
    MIN_AGREEMENT,
    MIN_ROUTE_AGREEMENT,
)
from distbli.text.text_settings import PAIRED_SIGNAL

_THRESHOLDS = {
    "signal": ALIGNED_SIGNAL,
    "borderline": BORDERLINE_SIGNAL,
    "agreement": f"{MIN_AGREEMENT:.0%}",
    "route_agreement": f"{MIN_ROUTE_AGREEMENT:.0%}",
    "text_signal": PAIRED_SIGNAL,
}
_TAG = re.compile(r"<[^>]*>")


@dataclass(frozen=True)
class Term:
    """One entry of terms.toml."""

    name: str
    means: str
    forms: tuple[str, ...] = ()  # how the word starts in a page; its name, unless given
    topics: tuple[str, ...] = ()  # if any, it holds only for these: see `Result.topic`


def anchor(name: str) -> str:
    """The id of the definition of the term `name`."""
    return "term-" + re.sub(r"\W+", "-", name.lower())


@cache
def _terms() -> list[Term]:
    text = (files("distbli.report") / "terms.toml").read_text("utf-8").format_map(_THRESHOLDS)
    return msgspec.toml.decode(text, type=dict[str, list[Term]])["terms"]


def _named_in(text: str, topics: Collection[str]) -> frozenset[Term]:
    text = " " + " ".join(text.replace("(", " ").lower().split())
    return frozenset(
        term
        for term in _terms()
        if (not term.topics or set(term.topics) & set(topics))
        and any(f" {form.lower()}" in text for form in term.forms or [term.name])
    )


@cache
def _with_those_they_use(terms: frozenset[Term], topics: frozenset[str]) -> list[Term]:
    """The terms, and all those that their definitions use in turn, in order of name."""
    more = terms | _named_in(" ".join(term.means for term in terms), topics)
    if more != terms:
        return _with_those_they_use(more, topics)
    return sorted(terms, key=lambda term: term.name.lower())


def terms_in(page: str, topics: Collection[str]) -> list[Term]:
    """The terms that the HTML `page` uses, in the senses of these `topics`, in order of name."""
    first, *rest = str(page).split("<script")  # the data of a page is far longer than its text
    markup = " ".join([first, *(part[part.index("</script>") :] for part in rest)])
    return _with_those_they_use(_named_in(_TAG.sub(" ", markup), topics), frozenset(topics))
