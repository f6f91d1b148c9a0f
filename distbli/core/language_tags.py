"""Which language a name stands for: `fr`, `fr-CA`, `fra`, `French` and `Français` are one.

A name may also state a variety of its language, as `pt-BR`, `sr@latin` and `French (Canada)` do.
"""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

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
_TAG = re.compile(
    r"(?P<language>[a-z]{2,3})(?:[ _-](?P<script>[a-z]{4}))?"
    r"(?:[ _-](?P<region>[a-z]{2}|\d{3}))?(?:\.utf-?8)?(?:@(?P<modifier>[a-z]+))?"
)
_REGIONS_ALSO_WRITTEN = {"uk": "GB", "prc": "CN", "usa": "US"}
_LONGEST_NAME = 60


class Variety(NamedTuple):
    """A language's code, and what else a name states: `zh-Hant-TW` is ("zh", "Hant", "TW")."""

    language: str
    script: str = ""
    region: str = ""
    variant: str = ""  # gettext's, as in `ca@valencia`

    @property
    def is_bare(self) -> bool:
        """Whether it is the language as a whole."""
        return self == Variety(self.language)

    @property
    def name(self) -> str:
        """A name for it as a language of a run, such as `pt_BR`."""
        return "_".join(filter(None, self))


class Fit(IntEnum):
    """How well words of one variety serve where another is asked for."""

    NONE = 0  # pt-PT for pt-BR
    BARE = 1  # pt for pt-BR, or pt-BR for pt
    CLOSE = 2  # zh-Hant for zh-TW
    EXACT = 3


@lru_cache(1024)
def language_code(name: str) -> str:
    """The code of a language of the run, such as `pt` for `pt-BR`; else its name's first part."""
    if tag := wikipedia_tag(name):
        return tag.partition("-")[0]
    first = re.split(r"[ _.@-]", name.lower())[0]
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
    if "@" in name:
        name = variety_of(name).name
    first, *rest = re.findall("[a-z0-9]{1,8}", name.lower()) or ["und"]
    if re.fullmatch("[a-z]{2,3}", first) and langcodes.tag_is_valid(first):
        shortest = langcodes.standardize_tag(first)
        language = shortest if len(shortest) == 2 else first
    elif len(stated_language(name) or "") == 2:  # the names of rarer ones are also words
        language, *rest = filter(None, variety_of(name))
    else:
        language, rest = "und", ["x", first, *rest]
    tag = "-".join([language, *rest])
    if not langcodes.tag_is_valid(tag):
        return "-".join([language, "x", *rest])
    return langcodes.Language.get(tag, normalize=False).to_tag()


def stated_language(text: str) -> str | None:
    """The code of the language whose tag or name, in any language, is all of `text`; or None."""
    variety = stated_variety(text)
    return variety.language if variety else None


@lru_cache(4096)
def stated_variety(text: str) -> Variety | None:
    """The variety that all of `text` names, as `pt-BR` and `Portugais (Brésil)` do; or None."""
    if len(text) > _LONGEST_NAME or not text.isprintable():
        return None
    text, _, bracketed = unicodedata.normalize("NFKC", text).lower().partition("(")
    text = text.strip().rstrip(".:")
    if text != "simple" and wikipedia_tag(text):  # in a table, `simple` is a word
        return Variety(language_code(text))
    variety = _tagged_variety(text) or _named_variety(text)
    if variety is None:
        return None
    for qualifier in bracketed.strip(" )").split(","):
        variety = _qualified(variety, qualifier.strip()) or variety
    return variety._replace(language=_ALSO_WRITTEN.get(variety.language, variety.language))


def variety_of(name: str) -> Variety:
    """The variety of a language of the run, whose name may be any."""
    code = language_code(name)
    stated = None if name.isalpha() and len(name) < 3 else stated_variety(name)
    return stated if stated and stated.language == code else Variety(code)


@lru_cache(4096)
def fit(given: Variety, asked: Variety) -> Fit:
    """How well `given` serves for `asked`. Two stated varieties never stand for each other."""
    if given.language != asked.language:
        return Fit.NONE
    if given == asked:
        return Fit.EXACT
    if given.is_bare or asked.is_bare:
        return Fit.BARE
    has_two_regions = given.region and asked.region and given.region != asked.region
    if has_two_regions or given.variant != asked.variant or _script(given) != _script(asked):
        return Fit.NONE
    return Fit.CLOSE


def is_usual(variety: Variety) -> bool:
    """Whether a variety is what its bare code means to most people, as `de-DE` is for `de`."""
    import langcodes

    usual = langcodes.Language.make(variety.language).maximize()
    # By speakers it is Brazil's, but software means Portugal's by a bare `pt`.
    region = "PT" if variety.language == "pt" else usual.territory
    return fit(variety, Variety(variety.language, usual.script or "", region or "")) != Fit.NONE


def _script(variety: Variety) -> str:
    """The script that a variety states, or else that of its region: Hant for `zh-TW`."""
    import langcodes

    likely = langcodes.Language.make(variety.language, territory=variety.region or None).maximize()
    return variety.script or likely.script or ""


def _tagged_variety(text: str) -> Variety | None:
    import langcodes

    tag = _TAG.fullmatch(text)
    if not tag or (tag["script"] and not langcodes.tag_is_valid(f"und-{tag['script']}")):
        return None
    code, region = tag["language"], tag["region"] or ""
    if code not in _ALSO_WRITTEN:
        if not langcodes.tag_is_valid(code):
            return None
        if len(code) == 3:
            code = langcodes.get(code).prefer_macrolanguage().language or code
    region = _REGIONS_ALSO_WRITTEN.get(region, region.upper())
    variety = Variety(code, (tag["script"] or "").title(), region)
    if modifier := tag["modifier"]:
        return _qualified(variety, modifier) or variety._replace(variant=modifier)
    return variety


def _named_variety(text: str) -> Variety | None:
    first, *rest = re.split(r"[ _,-]+", text)
    if _TAG.fullmatch(first) and (not rest or _TAG.fullmatch(text)):
        return None  # it has the shape of a tag, and is not a valid one
    if not rest:
        return _look_up("language", text)
    whole, start = _look_up("language", text), _look_up("language", first)
    if whole and start and whole.language == start.language:
        # The library also takes "French definition" for French, by its beginning.
        return start if rest == ["language"] else _qualified(start, " ".join(rest))
    return whole


def _qualified(variety: Variety, qualifier: str) -> Variety | None:
    """The variety with the region or script that `qualifier` names; None if it names neither."""
    if qualifier in _REGIONS_ALSO_WRITTEN or re.fullmatch("(?!id)[a-z]{2}", qualifier):
        # In `English (en)`, the letters repeat the language.
        region = "" if qualifier == variety.language else qualifier.upper()
        return variety._replace(region=_REGIONS_ALSO_WRITTEN.get(qualifier, region))
    tagged = _tagged_variety(qualifier)
    if tagged and tagged.language == variety.language:  # as in `Portuguese (pt-BR)`
        return tagged
    if qualifier == "latn":
        return variety._replace(script="Latn")
    found = _look_up("territory", qualifier) or _look_up("script", qualifier)
    shorter = qualifier.rpartition(" ")[0]
    if found is None or (shorter and found == _look_up("territory", shorter)):  # "France note"
        return None
    return variety._replace(
        script=found.script or variety.script, region=found.region or variety.region
    )


def _look_up(kind: str, name: str) -> Variety | None:
    """What the name of a "language", "territory" or "script" stands for, in any language."""
    import langcodes

    try:
        found = langcodes.find_name(kind, name).prefer_macrolanguage() if name else None
    except LookupError:
        return None
    if found is None:
        return None
    return Variety(found.language or "", found.script or "", found.territory or "")


def all_codes(code: str) -> list[str]:
    """A language's `code`, and the others that files use for it, such as `arb` and `ara`."""
    import langcodes
    from langcodes.data_dicts import LANGUAGE_ALPHA3, NORMALIZED_MACROLANGUAGES

    others = {**NORMALIZED_MACROLANGUAGES, **_ALSO_WRITTEN}
    synonyms = [other for other, usual in others.items() if usual == code]
    codes = [code, *filter(langcodes.tag_is_valid, synonyms)]
    three_letters = [LANGUAGE_ALPHA3.get(short, short) for short in reversed(codes)]
    return list(dict.fromkeys(codes + three_letters))
