"""What a term sheet says of one term in one language, and what a new round may change of it.

A `Cell` is the language's columns in the term's row, by their part of the name: `{WORD: "prix",
"status": "approved"}` stands for the columns `fr` and `fr_status`.
"""

import re
from collections.abc import Mapping

from distbli.core.review import APPROVED, REJECTED
from distbli.formats.tables.delimited import is_number
from distbli.formats.tables.glossary_files import join_terms, split_terms
from distbli.formats.tables.glossary_headers import PARTS, WORD
from distbli.glossary.evidence import EXAMPLE, VARIANTS
from distbli.glossary.phrases import WORD_BY_WORD
from distbli.glossary.rules import GLOSSARY, Ruling
from distbli.glossary.word_forms import SUREST
from distbli.lookup.choices import ENCODER, VOCABULARY, Choice

Cell = dict[str, str | float | None]

EDITED, NOT_FOUND = "edited", "not found"
_SOURCE = rf"{VOCABULARY}|{ENCODER}|unseen|text|kin|seeds|via [\w@.+-]+"
_ORIGIN = re.compile(
    rf"{EDITED}|{NOT_FOUND}|{GLOSSARY}|{WORD_BY_WORD}|(?:{_SOURCE})(?:\+(?:{_SOURCE}))*"
)


def sheet_parts(*, has_text: bool) -> list[str]:
    """A language's columns in a sheet, in their order. Evidence comes next to the decision."""
    parts = [WORD, *PARTS]
    if has_text:
        after_status = parts.index("status") + 1
        parts[after_status:after_status] = VARIANTS, EXAMPLE
    return parts


def new_cell(choices: list[Choice], ruling: Ruling) -> Cell:
    """The cell of a new row or language, with all that the glossaries say of it."""
    cell = _suggestion(choices)
    if ruling.edit and not ruling.approved:
        cell |= {"confidence": None, "origin": EDITED}
        cell |= {WORD: ruling.edit.typed or None, "suggested": ruling.edit.suggested or None}
    return cell | {
        "also_approved": join_terms(ruling.approved[1:]) or None,
        "rejected": join_terms(ruling.rejected) or None,
    }


def changed_parts(
    old: Mapping[str, str],
    choices: list[Choice],
    ruling: Ruling,
    *,
    is_commented: bool,
) -> Cell:
    """The parts of an `old` cell that are to change. Nothing that a person wrote is lost.

    A suggestion that nobody has touched is renewed, unless a comment may speak of it. A rejected
    one moves to the list of those, and the next best takes its place.
    """
    word, status = old[WORD], old.get("status", "")
    suggested = old.get("suggested", "")
    if not (word or status or suggested or old.get("origin") or old.get("rejected")):
        new = new_cell(choices, ruling)
        new = {part: value for part, value in new.items() if part == WORD or not old.get(part)}
    elif status == REJECTED and (rejected := word or suggested):
        new = _suggestion(choices)
        if rejected not in split_terms(old.get("rejected", "")):
            new["rejected"] = "; ".join(filter(None, [old.get("rejected"), join_terms([rejected])]))
    elif status == APPROVED and word in ruling.approved:
        new = {"confidence": 1.0, "origin": GLOSSARY}
    elif status or (word and "suggested" not in old):
        new = {}
    elif word != suggested:
        new = {"confidence": None, "origin": EDITED}
    elif is_commented and word and not ruling.approved and not ruling.bars(word):
        new = {}
    else:
        new = _suggestion(choices)
    # Reviewers leave notes in any column.
    if old.get("confidence") and not is_number(old["confidence"]):
        new.pop("confidence", None)
    if old.get("origin") and not _ORIGIN.fullmatch(old["origin"]):
        new.pop("origin", None)
    still_there = {*(choice.target for choice in choices), *ruling.rejected}
    is_same_word = (new.get(WORD) or "") == word
    if old.get("alternatives") and (
        is_same_word or not still_there.issuperset(split_terms(old["alternatives"]))
    ):
        new.pop("alternatives", None)
    return {part: value for part, value in new.items() if value != (old.get(part) or None)}


def _suggestion(choices: list[Choice]) -> Cell:
    cell: Cell = dict.fromkeys((WORD, "suggested", "status", "confidence", "alternatives"))
    if not choices:
        return cell | {"origin": NOT_FOUND}
    first, *others = choices
    cell |= {WORD: first.target, "suggested": first.target, "origin": first.origin}
    if first.origin == GLOSSARY:
        cell |= {"status": APPROVED, "confidence": 1.0}
    elif first.origin != WORD_BY_WORD:
        cell["confidence"] = min(round(first.confidence, 2), SUREST)
    alternatives = [choice.target for choice in others if choice.origin != GLOSSARY]
    return cell | {"alternatives": join_terms(alternatives) or None}
