"""The points of a sweep: overrides with several values, on the command line or in an experiment."""

import json
import math
import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice, product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Quote, QuotedString
from hydra.errors import HydraException

from distbli.config.files import CONF
from distbli.core.errors import ConfigError

MAX_POINTS = 2000
# Taken as typed: Hydra's grammar would refuse accents, `=` and `&`, and read 007 as a number.
_TEXT_KEYS = {"out", "experiment", "ray.address", "data.name", "method.encoder"} | {
    f"data.{name}" for name in ("vectors", "gold", "seeds", "text", "translations")
}
_FILE_KEYS = ("data.vectors.", "data.frequencies.")  # each followed by a language
_SIGNS = re.compile(r"[~()=&;!#]")
_GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}(,\d{3})*,0\d\d")

Axes = dict[str, list[str]]  # each key's values, in Hydra's override grammar


def quoted(text: str) -> str:
    """`text` as a string in Hydra's override grammar, which is then taken literally."""
    return QuotedString(text, Quote.single).with_quotes()


def parse_axes(overrides: Iterable[str]) -> Axes:
    """From `key=value` overrides, each key's values: several where the override is a sweep."""
    axes = {}
    for override in overrides:
        if not isinstance(override, str):
            raise ConfigError("overrides are separate strings, as in 'seed=1', 'data.name=news'")
        key, equals, value = override.partition("=")
        if not equals or not key.lstrip("+") or key.startswith("~"):
            raise ConfigError(f"{override!r} is not of the form key=value")
        if value.count("[") > value.count("]") and value.startswith("["):
            raise ConfigError(f"{override} lacks its ]: put the whole setting in quotes")
        axes[key.lstrip("+")] = _values(key.lstrip("+"), value)
    return axes


def _values(key: str, text: str) -> list[str]:
    if not text:
        raise ConfigError(f"{key}= has no value")
    is_text = key in _TEXT_KEYS or key.startswith(_FILE_KEYS) or (key == "method" and ".y" in text)
    if is_text and text[0] not in "'\"{" and text != "null":
        # pathlib would raise where a long sweep is no possible file name
        is_one = key == "out" or os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111
        parts = [text] if is_one else text.split(",")
        return [part if part == "null" else quoted(part) for part in parts]
    if _GROUPED_NUMBER.fullmatch(text):
        raise ConfigError(f"{key}={text}: commas make a sweep; write {text.replace(',', '')}")
    typed, text = text, _with_quotes(text)
    try:
        override = OverridesParser.create().parse_override(f"{key}={text}")
    except HydraException as error:
        raise ConfigError(
            f"cannot read {key}={typed} ({str(error).splitlines()[0]}). Quote a value that "
            f"holds signs, as in \"{key}='a (1)'\" or \"{key}={{fr: 'a,b.vec'}}\""
        ) from None
    if isinstance(glob := override.value(), Glob) and key == "method":
        return glob.filter(sorted(path.stem for path in (CONF / "method").glob("*.yaml")))
    if not override.is_sweep_override():
        return [text]
    if not override.is_discrete_sweep() or isinstance(glob, Glob):
        raise ConfigError(f"{key}={text}: a sweep is a list of values with commas, or a range()")
    return list(islice(override.sweep_string_iterator(), MAX_POINTS + 1))


def _with_quotes(text: str) -> str:
    """Quote what Hydra's grammar would refuse: {fr: ~/é (1).vec} becomes {fr:'~/é (1).vec'}."""
    if "'" in text or '"' in text:
        return text

    def item(found: re.Match[str]) -> str:
        key, colon, value = found[0].partition(":") if text[0] == "{" else ("", "", found[0])
        is_plain = value.isascii() and not (text[0] in "[{" and _SIGNS.search(value))
        return key + colon + (value if is_plain else quoted(value.strip()))

    return re.sub(r"[^][{},]+", item, text)


def as_override(value: Any) -> str:
    """A value read from YAML, written as it would be after `key=` on the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(as_override, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{as_override(item)}" for key, item in value.items()) + "}"
    return quoted(value) if isinstance(value, str) else json.dumps(value)


def experiment_axes(sweep: Any) -> Axes:
    """Each key's values in an experiment's `sweep`, which holds lists or command-line strings."""
    if not isinstance(sweep, dict) or not all(isinstance(key, str) for key in sweep):
        raise ConfigError("sweep must map each key to a list of values")

    def axis(key: str, values: Any) -> list[str]:
        if isinstance(values, str):
            return _values(key, values)
        return list(map(as_override, values if isinstance(values, list) else [values]))

    return {key.lstrip("+"): axis(key, values) for key, values in sweep.items()}


def points(layers: Sequence[Axes]) -> list[dict[str, str]]:
    """A value for each key, in every combination that one of the `layers` allows."""
    total = sum(math.prod(map(len, axes.values())) for axes in layers)
    if empty := [key for axes in layers for key, values in axes.items() if not values]:
        raise ConfigError(f"{empty[0]}: the sweep has no value for it")
    if not 0 < total <= MAX_POINTS:
        raise ConfigError(f"a sweep must have between 1 and {MAX_POINTS:,} points")
    return [
        dict(zip(axes, values, strict=True))
        for axes in layers
        for values in product(*axes.values())
    ]
