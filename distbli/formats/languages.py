"""Other names of a language: its ISO 639-3 code in a wordnet, its English name in a header."""

import re
from collections.abc import Collection

_TABLE = """
ar arb,ara arabic; bg bul bulgarian; ca cat catalan; cs ces czech; da dan danish; de deu german;
el ell greek; en eng english; es spa spanish; et est estonian; eu eus basque; fa fas persian;
fi fin finnish; fr fra french; gl glg galician; he heb hebrew; hi hin hindi; hr hrv croatian;
hu hun hungarian; id ind indonesian; is isl icelandic; it ita italian; ja jpn japanese;
ko kor korean; lt lit lithuanian; lv lav,lvs latvian; mk mkd macedonian; ms zsm,msa malay;
nb nob norwegian; nl nld dutch; nn nno nynorsk; no nob,nor norwegian; pl pol polish;
pt por portuguese; ro ron romanian; ru rus russian; sk slk slovak; sl slv slovenian;
sq als,sqi albanian; sv swe swedish; th tha thai; tr tur turkish; uk ukr ukrainian;
vi vie vietnamese; zh cmn,zho chinese
"""
_ALIASES = {
    code: [*codes.split(","), name] for code, codes, name in map(str.split, _TABLE.split(";"))
}
_TAG = re.compile(r"([a-z]{2,3})(?:[ -](?:han[st]|latn|cyrl))?(?:[ -](?:[a-z]{2}|\d{3}))?")


def aliases(language: str) -> list[str]:
    """The lower-case names that may stand for `language`: itself first, then its codes and name."""
    language = language.lower()
    base = language.replace("_", "-").partition("-")[0]
    for code, others in _ALIASES.items():
        if base == code or (base not in _ALIASES and base in others):
            return list(dict.fromkeys([language, code, *others]))
    return list(dict.fromkeys([language, base]))


def plain_name(name: str) -> str:
    """A column's name in lower case, with one space for any spaces and underscores."""
    return re.sub(r"[\s_]+", " ", name).strip().lower()


def named_language(name: str, languages: Collection[str]) -> str | None:
    """The one of the `languages` that a column called `de`, `de-DE` or `German (AT)` is for."""
    name = plain_name(name)
    for language in languages:
        if plain_name(language).replace("-", " ") == name.replace("-", " "):
            return language
    bare = name.partition("(")[0].strip()
    bare = tag[1] if (tag := _TAG.fullmatch(bare)) else bare
    found = [language for language in languages if bare in aliases(language)]
    return found[0] if len(found) == 1 else None


def is_language(name: str) -> bool:
    """Whether a column of this name is for a well-known language, of the run or not."""
    return any(named_language(name, [code]) for code in _ALIASES)
