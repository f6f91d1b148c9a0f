"""Which language a name stands for: `fr`, `fr-CA`, `fra`, `French` and `Français` are one."""

import re
import unicodedata
from functools import lru_cache

# What people write for a language, where the standard has another code or makes a difference.
_ALSO_WRITTEN = {"nb": "no", "ua": "uk", "jp": "ja", "cz": "cs", "iw": "he", "fil": "tl"}
_TAG = re.compile(r"([a-z]{2,3})(?:[ _-](?:han[st]|latn|cyrl|arab))?(?:[ _-](?:[a-z]{2}|\d{3}))?")
_VARIETY = re.compile(r"(?!id$)[a-z]{2}|simplified|traditional|latin|cyrillic|language")
_LONGEST_NAME = 40


@lru_cache(1024)
def language_code(name: str) -> str:
    """The code of a language of the run, such as `pt` for `pt-BR`; else its name's first part."""
    first = re.split(r"[ _.-]", name.lower())[0]
    return _ALSO_WRITTEN.get(first, first) if len(first) < 3 else stated_language(first) or first


@lru_cache(4096)
def stated_language(text: str) -> str | None:
    """The code of the language whose tag or name, in any language, is all of `text`; or None."""
    text = unicodedata.normalize("NFKC", text).lower().partition("(")[0].strip().rstrip(".:")
    if len(text) > _LONGEST_NAME:
        return None
    import langcodes

    if tag := _TAG.fullmatch(text):
        if tag[1] in _ALSO_WRITTEN or not langcodes.tag_is_valid(tag[1]):
            return _ALSO_WRITTEN.get(tag[1])
        code = tag[1] if len(tag[1]) == 2 else langcodes.get(tag[1]).prefer_macrolanguage().language
    else:
        first, *rest = re.split(r"[ _,-]+", text)
        code = _code_of_name(text)
        # The library also takes "French definition" for French, by its beginning.
        if rest and code == _code_of_name(first) and not all(map(_VARIETY.fullmatch, rest)):
            return None
    return code and _ALSO_WRITTEN.get(code, code)


def _code_of_name(name: str) -> str | None:
    import langcodes

    try:
        return langcodes.find(name).prefer_macrolanguage().language if name.isprintable() else None
    except LookupError:
        return None


def all_codes(code: str) -> list[str]:
    """A language's `code`, and the others that files use for it, such as `arb` and `ara`."""
    import langcodes
    from langcodes.data_dicts import LANGUAGE_ALPHA3, NORMALIZED_MACROLANGUAGES

    others = {**NORMALIZED_MACROLANGUAGES, **_ALSO_WRITTEN}
    codes = [code, *(one for one, own in others.items() if own == code)]
    codes = [one for one in codes if one == code or langcodes.tag_is_valid(one)]
    return list(dict.fromkeys([*codes, *(LANGUAGE_ALPHA3.get(one, one) for one in codes[::-1])]))
