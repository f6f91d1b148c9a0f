"""What a text shows of a sheet's terms, and the columns that hold it.

These columns decide nothing, and people may write in them as in any other. So what distbli wrote
there is told by its shape.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from distbli.formats.tables.delimited import is_number
from distbli.terminology.examples import ARROW, CLOSING, OPENING, Example

if TYPE_CHECKING:
    from distbli.terminology.concordance import Concordance
    from distbli.terminology.usage import Variant

VARIANTS, EXAMPLE = "variants", "example"  # parts of a language's columns
_COUNT, _OTHER_COUNT = "count", "count in text"
_VARIANT = re.compile(r".+ \(\d+\)")


class Evidence(NamedTuple):
    """One term in the text of one pair."""

    occurrences: int
    variants: list["Variant"]
    examples: dict[str, Example]  # by translation, for those that the text has

    def cells(self, translation: str) -> dict[str, str | None]:
        """The texts of its two columns, beside a cell that holds this translation."""
        variants = "; ".join(f"{text} ({count})" for text, count in self.variants)
        example = self.examples.get(translation)
        return {VARIANTS: variants or None, EXAMPLE: str(example) if example else None}


def gather_evidence(
    concordance: "Concordance", translations: Mapping[str, Iterable[str]]
) -> dict[str, Evidence]:
    """The evidence of some terms, with an example for each of a term's `translations`."""
    from distbli.terminology.usage import usages  # which loads numba

    found = {}
    for term, usage in zip(translations, usages(concordance, list(translations)), strict=True):
        firsts = {text: next(usage.examples(text), None) for text in set(translations[term])}
        examples = {text: example for text, example in firsts.items() if example}
        found[term] = Evidence(len(usage.occurrences), usage.variants, examples)
    return found


def count_column(names: Collection[str]) -> str:
    """The name of the terms' counts, in a table that has these columns so far.

    A column `count` in a table without variants is the user's own.
    """
    has_variants = any(name.endswith(f"_{VARIANTS}") for name in names)
    is_taken = _OTHER_COUNT in names or (_COUNT in names and not has_variants)
    return _OTHER_COUNT if is_taken else _COUNT


def is_evidence(name: str, text: str, names: Collection[str]) -> bool:
    """Whether distbli wrote this text in the column `name`, which is one of `names`."""
    if name.endswith(f"_{VARIANTS}"):
        return bool(_VARIANT.fullmatch(text))
    if name.endswith(f"_{EXAMPLE}"):
        return ARROW in text and text.count(OPENING) > 1 and text.count(CLOSING) > 1
    return name in (_COUNT, _OTHER_COUNT) and name == count_column(names) and is_number(text)


def without_evidence(notes: Mapping[str, str]) -> dict[str, str]:
    """Those of a row's other cells, which are by column, that a person may have written."""
    if not any(name.endswith(f"_{VARIANTS}") for name in notes):
        return dict(notes)
    counts = count_column(notes)

    def is_note(name: str, text: str) -> bool:
        if name == counts or name.endswith((f"_{VARIANTS}", f"_{EXAMPLE}")):
            return bool(text) and not is_evidence(name, text, notes)
        return True

    return {name: text for name, text in notes.items() if is_note(name, text)}
