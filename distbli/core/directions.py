"""From the `pairs` setting to directions."""

from collections.abc import Collection, Iterable

from distbli.core.errors import ConfigError

Direction = tuple[str, str]


def split_names(given: str | Iterable[str]) -> list[str]:
    """Pairs or languages as users list them, each once.

    "fr-en,*-de", "[fr-en, *-de]" and ["fr-en", "*-de"] all give ["fr-en", "*-de"].
    """
    texts = [given] if isinstance(given, str) else list(given)
    if wrong := [text for text in texts if not isinstance(text, str)]:
        raise ConfigError(f"pairs and languages are strings, such as 'fr-en', not {wrong[0]!r}")
    names = (name.strip("[] ") for text in texts for name in text.split(","))
    return list(dict.fromkeys(filter(None, names)))


def expand_pairs(pairs: Iterable[str], languages: Collection[str]) -> list[Direction]:
    """The directions that `src-tgt` texts name among the `languages`, with `*` for all of them."""
    directions: dict[Direction, None] = {}
    for pair in split_names(pairs):
        src, tgt = split_pair(pair, languages, "pairs: ")
        if src == tgt != "*":
            raise ConfigError(f"pairs: {pair} has the same language on both sides")
        sources, targets = (languages if side == "*" else [side] for side in (src, tgt))
        directions |= {(a, b): None for a in sources for b in targets if a != b}
    if not directions:
        raise ConfigError(f"pairs: there is no pair to align among {_listed(languages)}")
    return list(directions)


def split_pair(pair: str, languages: Collection[str], setting: str = "") -> Direction:
    """The source and target of one `src-tgt` text. `setting` opens the message of a refusal."""
    known = {*languages, "*"}
    splits = [(pair[:at], pair[at + 1 :]) for at, letter in enumerate(pair) if letter == "-"]
    valid = [split for split in splits if known.issuperset(split)]
    if len(valid) > 1:
        readings = " or ".join(f"{src} to {tgt}" for src, tgt in valid)
        raise ConfigError(f"{setting}{pair} is ambiguous: it could be {readings}")
    if not splits:
        raise ConfigError(f"{setting}{pair!r} is not of the form src-tgt, such as fr-en")
    if not valid:
        unknown = min(([side for side in split if side not in known] for split in splits), key=len)
        raise ConfigError(
            f"{setting}unknown language {unknown[0]!r} in {pair}; found {_listed(languages)}"
        )
    return valid[0]


def _listed(languages: Collection[str]) -> str:
    return ", ".join(sorted(languages)) or "no language"
