"""The names under which a language of the run turns up in files, their names and their headers."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from distbli.core.errors import InputError
from distbli.core.language_tags import (
    Fit,
    Variety,
    all_codes,
    fit,
    language_code,
    standard_tag,
    stated_variety,
    variety_of,
    wikipedia_tag,
)
from distbli.formats import limits
from distbli.formats.notes import shown

# What a header may say besides the language, as in `French term` and `Source (fr)`.
_ABOUT_A_COLUMN = re.compile(
    r"\b(source|target|src|tgt|trg|(head)?words?|terms?|termes?|text|sentences?|segments?|strings?|lemma|translations?)\b"
)
# What sets a language's further columns apart, as in `French 2` and `fr_synonyms`.
_FURTHER_COLUMN = re.compile(r"\bsynonyms?\b|(?<!\d)[ .]?\(?\d\)?$")
_TAG_IN_NAME = r"[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|419))?"
_PAIR_IN_NAME = re.compile(rf"(?<![^\W_])(?=({_TAG_IN_NAME})[-_2]({_TAG_IN_NAME})(?![^\W_]))")
_SAME_NAME = Fit.EXACT + 1  # a run may have two languages of one variety, such as `fr` and `fr_old`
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


@lru_cache(4096)
def column_variety(name: str) -> Variety | None:
    """The variety that a column called `de-DE`, `Deutsch` or `Term [de]` is for; or None."""
    name = plain_name(name)
    rest, removed = _ABOUT_A_COLUMN.subn("", name)
    return stated_variety(rest.strip(" :.-()[]") if removed else name)


def column_language(name: str) -> str | None:
    """The code of the language of the `column_variety`."""
    variety = column_variety(name)
    return variety.language if variety else None


@lru_cache(4096)
def name_fit(name: str, language: str) -> int:
    """The `Fit` of a column's or a cell's name for a language of the run, or more for its own."""
    if _spaced(name) == _spaced(language):
        return _SAME_NAME
    if "-" in name and name.lower() == standard_tag(language).lower():
        return Fit.EXACT
    variety = column_variety(name)
    return fit(variety, variety_of(language)) if variety else Fit.NONE


def _spaced(name: str) -> str:
    return plain_name(name).replace("-", " ")


def named_language(name: str, languages: Collection[str]) -> str | None:
    """The one of the `languages` that a column or a cell with this name fits best; or None."""
    same = (language for language in languages if _spaced(language) == _spaced(name))
    if language := next(same, None):  # without loading the names of all languages
        return language
    fits = {language: name_fit(name, language) for language in languages}
    best = [language for language in fits if fits[language] == max(*fits.values(), Fit.BARE)]
    return best[0] if len(best) == 1 else None


def places_of(
    language: str, names: Sequence[str], languages: Collection[str], file: str = ""
) -> list[int]:
    """Where the `names` of columns or tags stand for `language`, one of the run's `languages`.

    For `pt_BR`, the header `en, pt, pt-BR, pt-PT, pt-BR 2` gives [2, 4]: the best fit wins, and
    its repeats hold synonyms. A bare `pt` with only two varieties to choose from is an error.
    """
    fits = {}
    for place, name in enumerate(names):
        if not any(name_fit(name, other) for other in languages):
            name = _FURTHER_COLUMN.sub("", plain_name(name)).strip(" :-")
        found = name_fit(name, language)
        if found and all(name_fit(name, other) <= found for other in languages):
            fits[place] = min(found, Fit.EXACT), name
    best_fit = max((found for found, _ in fits.values()), default=Fit.NONE)
    best = {place: name for place, (found, name) in fits.items() if found == best_fit}
    if len(best) > limits.MAX_SYNONYMS:
        raise InputError(
            f"{file}: has more than the limit of {limits.MAX_SYNONYMS} columns, or terms of one "
            f"entry, in {language}"
        )
    # Beside `French`, neither `French (notes)` nor `French sentence` holds its words.
    plainest = min(map(_additions, best.values()), default=0)
    varieties = sorted({variety.name for variety in map(column_variety, best.values()) if variety})
    if len(varieties) < 2:
        best = {place: name for place, name in best.items() if _additions(name) == plainest}
    if len(set(map(_spaced, best.values()))) > 1:
        named = " and ".join(dict.fromkeys(shown(names[place]) for place in best))
        if len(varieties) > 1:
            raise InputError(
                f"{file}: has {named}, and {language} could be either; call the run's language "
                f"{' or '.join(varieties)}"
            )
        raise InputError(
            f"{file}: both {named} are columns of {language}; remove one, or give them the same "
            "name if they hold synonyms"
        )
    return list(best)


def _additions(name: str) -> int:
    """How much a column's name says besides its language."""
    return name.count("(") + len(_ABOUT_A_COLUMN.findall(plain_name(name)))


def is_language(name: str) -> bool:
    """Whether this names a language with a two-letter code. Most other codes are also words."""
    return len(column_language(name) or "") == 2


def pair_in_name(name: str) -> tuple[str, str] | None:
    """The two languages in a file's name such as `Books.en-uk.tsv` or `en-pt_BR.txt`; or None."""
    name = _PAIR_IN_CAPITALS.sub(lambda found: found[0].lower(), name)
    pairs = (found.groups() for found in _PAIR_IN_NAME.finditer(name))
    return next(((a, b) for a, b in pairs if a != b and is_language(a) and is_language(b)), None)
