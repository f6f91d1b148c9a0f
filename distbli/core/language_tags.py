"""Which language a name stands for: `fr`, `fr-CA`, `fra`, `French` and `Français` are one."""

import re
import unicodedata
from functools import lru_cache

# What people write for a language, where the standard has another code or makes a difference.
_ALSO_WRITTEN = {"nb": "no", "ua": "uk", "jp": "ja", "cz": "cs", "iw": "he", "fil": "tl"}
# fastText names its vectors as Wikipedia does. These codes are no standard tag, or that of another
# language. Every other code of three letters is ISO 639-3's.
_WIKIPEDIA_TAGS = {
    "als": "gsw",  # Alemannic; ISO's Tosk Albanian is `sq`, or `als_Latn` with its script
    "bat-smg": "sgs",
    "be-x-old": "be-tarask",
    "cbk-zam": "cbk",
    "eml": "egl",
    "fiu-vro": "vro",
    "map-bms": "jv-x-bms",
    "nrm": "nrf",
    "roa-rup": "rup",
    "roa-tara": "nap-x-tara",
    "simple": "en-simple",
    "zh-classical": "lzh",
    "zh-min-nan": "nan",
    "zh-yue": "yue",
}
_TAG = re.compile(r"([a-z]{2,3})(?:[ _-](?:han[st]|latn|cyrl|arab))?(?:[ _-](?:[a-z]{2}|\d{3}))?")
_VARIETY = re.compile(r"(?!id$)[a-z]{2}|simplified|traditional|latin|cyrillic|language")
_LONGEST_NAME = 40


@lru_cache(1024)
def language_code(name: str) -> str:
    """The code of a language of the run, such as `pt` for `pt-BR`; else its name's first part."""
    if tag := wikipedia_tag(name):
        return tag.partition("-")[0]
    first = re.split(r"[ _.-]", name.lower())[0]
    if len(first) < 3:
        return _ALSO_WRITTEN.get(first, first)
    return stated_language(name) or stated_language(first) or first


def wikipedia_tag(name: str) -> str | None:
    """The standard tag for one of Wikipedia's own codes, as `yue` for `zh_yue`; or None."""
    return _WIKIPEDIA_TAGS.get(re.sub("[ _]", "-", name.lower()))


@lru_cache(1024)
def standard_tag(name: str) -> str:
    """A valid BCP 47 tag for a language of the run, as TBX needs one.

    `pt_br` gives `pt-BR`, `bam` gives `bm`, `simple` gives `en-simple`, and a name that is no
    language's becomes private: `legal` gives `und-x-legal`.
    """
    import langcodes

    if tag := wikipedia_tag(name):
        return tag
    first, *rest = re.findall("[a-z0-9]{1,8}", name.lower()) or ["und"]
    if re.fullmatch("[a-z]{2,3}", first) and langcodes.tag_is_valid(first):
        shortest = langcodes.standardize_tag(first)
        language = shortest if len(shortest) == 2 else first
    elif (code := stated_language(name)) and len(code) == 2:  # rarer ones' names are also words
        return code
    else:
        language, rest = "und", ["x", first, *rest]
    tag = "-".join([language, *rest])
    if not langcodes.tag_is_valid(tag):
        return "-".join([language, "x", *rest])
    return langcodes.Language.get(tag, normalize=False).to_tag()


@lru_cache(4096)
def stated_language(text: str) -> str | None:
    """The code of the language whose tag or name, in any language, is all of `text`; or None."""
    text = unicodedata.normalize("NFKC", text).lower().partition("(")[0].strip().rstrip(".:")
    if len(text) > _LONGEST_NAME:
        return None
    import langcodes

    if text != "simple" and wikipedia_tag(text):  # in a table, `simple` is a word
        return language_code(text)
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
    synonyms = [other for other, usual in others.items() if usual == code]
    codes = [code, *filter(langcodes.tag_is_valid, synonyms)]
    three_letters = [LANGUAGE_ALPHA3.get(short, short) for short in reversed(codes)]
    return list(dict.fromkeys(codes + three_letters))
