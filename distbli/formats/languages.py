"""The names under which a language of the run turns up in files, their names and their headers."""

import re
from collections.abc import Collection

from distbli.core.language_tags import all_codes, language_code, stated_language, wikipedia_tag

# What a header may say besides the language, as in `French term` and `Source (fr)`.
_ABOUT_A_COLUMN = re.compile(
    r"\b(source|target|src|tgt|trg|(head)?words?|terms?|termes?|text|lemma|translations?)\b"
)
_PAIR_IN_NAME = re.compile(r"(?<![^\W_])(?=([a-z]{2,3})[-_2]([a-z]{2,3})(?![^\W_]))")
_PAIR_IN_CAPITALS = re.compile(r"[A-Z]{2,3}(?:[-_2][A-Z]{2,3})+")  # but pt-BR is one language


def aliases(language: str) -> list[str]:
    """The lower-case names that may stand for `language`: itself first, then its codes."""
    codes = all_codes(language_code(language))
    return codes if wikipedia_tag(language) else list(dict.fromkeys([language.lower(), *codes]))


def plain_name(name: str) -> str:
    """A column's name in lower case, with one space for spaces, underscores and camel case."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name.lstrip("#"))
    name = re.sub(r"^(source|target)(?=term|word|text|lang)", r"\1 ", name.lower())
    return re.sub(r"[\s_]+", " ", name).strip()


def column_language(name: str) -> str | None:
    """The code of the language that a column called `de-DE`, `Deutsch` or `Term [de]` is for."""
    name = plain_name(name)
    rest, removed = _ABOUT_A_COLUMN.subn("", name)
    return stated_language(rest.strip(" :.-()[]") if removed else name)


def named_language(name: str, languages: Collection[str]) -> str | None:
    """The one of the `languages` that a column or a cell with this name is for; or None."""
    spaced = plain_name(name).replace("-", " ")
    for language in languages:
        if plain_name(language).replace("-", " ") == spaced:
            return language
    code = column_language(name)
    found = [language for language in languages if language_code(language) == code]
    return found[0] if len(found) == 1 else None


def is_language(name: str) -> bool:
    """Whether this names a language with a two-letter code. Most other codes are also words."""
    return len(column_language(name) or "") == 2


def pair_in_name(name: str) -> tuple[str, str] | None:
    """The two languages in a file's name such as `Books.en-uk.tsv`; or None."""
    name = _PAIR_IN_CAPITALS.sub(lambda found: found[0].lower(), name)
    pairs = (found.groups() for found in _PAIR_IN_NAME.finditer(name))
    return next(((a, b) for a, b in pairs if a != b and is_language(a) and is_language(b)), None)
