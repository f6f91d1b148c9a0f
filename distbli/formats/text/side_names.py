"""Which languages a run has, given the sides of its bitexts, and which sides each one reads."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from distbli.core.language_tags import Fit, Variety, fit, is_usual, language_code, variety_of
from distbli.formats.languages import column_variety
from distbli.formats.text.bitexts import Side

# For a language of the run, each side that can serve as it, and how well.
Serving = dict[Side, Fit]


def name_languages(sides: Sequence[Side], pairs: Iterable[str] = ()) -> dict[str, Serving]:
    """The run's languages by name, each with the sides that serve as it.

    A language that is there in one variety goes by its bare code: `de-DE` is `de`. Of `pt-PT` and
    `pt-BR`, each is a language of its own. The `pairs` may ask for either under another name, as
    `zh_TW` for `zh-Hant`.
    """
    by_code = defaultdict(list)
    for side in sides:
        by_code[_variety(side).language].append(side)
    # By code, as a system's catalogues are thousands of sides in hundreds of languages.
    names = {
        code: _names(group, is_only_language=len(by_code) == 1) for code, group in by_code.items()
    }
    languages = {
        name: _serving(name, group) for group in names.values() for name in set(group.values())
    }
    asked = _asked_names(pairs, languages, names)
    for name in asked - languages.keys():
        group = names[language_code(name)]
        languages[name] = serving = _serving(name, group)
        # The same text must not be a second language, or `en_US-*` would translate it into `en`.
        still_needed = asked | {group[side] for side in group if side not in serving}
        for old in {group[side] for side in serving} - still_needed:
            languages.pop(old, None)
    return dict(sorted(languages.items()))


def _variety(side: Side) -> Variety:
    return column_variety(side.tag) or variety_of(side.tag)


def _names(sides: list[Side], is_only_language: bool) -> dict[Side, str]:
    """The name that each side of one language goes by."""
    code = _variety(sides[0]).language
    # Memories from `en-US` and from `en-GB` are all translated from English.
    translated = {_variety(side) for side in sides if not side.is_original}
    has_originals = any(side.is_original for side in sides)
    stated = {variety for variety in translated if not variety.is_bare}
    is_usual_only = len(stated) < 2 and all(map(is_usual, stated)) and not is_only_language
    is_one = is_usual_only or (len(translated) == 1 and not has_originals)
    return {
        side: side.name or (code if is_one or side.is_original else _variety(side).name)
        for side in sides
    }


def _serving(language: str, names: dict[Side, str]) -> Serving:
    """Those of one language's sides, given with their `names`, that serve as `language`."""
    asked = variety_of(language)
    serving = {}
    for side, name in names.items():
        if name == language:
            serving[side] = Fit.EXACT
        elif found := fit(_variety(side), asked):
            serving[side] = found
    if asked.is_bare:
        exact: Serving = {side: found for side, found in serving.items() if found == Fit.EXACT}
        # A bare name takes one variety for want of its own text, but never mixes two.
        return exact or (serving if len({names[side] for side in serving}) == 1 else {})
    return serving


def _asked_names(
    pairs: Iterable[str], listed: Collection[str], names: dict[str, dict[Side, str]]
) -> set[str]:
    """The names in texts such as `en-pt_BR` and `en-US-*`, where sides serve both of the two."""

    def is_served(name: str) -> bool:
        group = names.get(language_code(name), {}) if column_variety(name) else {}
        return name in listed or bool(_serving(name, group))

    asked = set()
    for pair in pairs:
        splits = [(pair[:at], pair[at + 1 :]) for at, letter in enumerate(pair) if letter == "-"]
        for split in splits:
            if all(map(is_served, set(split) - {"*"})):
                asked |= set(split) - {"*"}
    return asked
