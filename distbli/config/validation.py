"""A composed config as typed settings, or one line on what is wrong with it."""

import re
from dataclasses import MISSING, fields, is_dataclass
from difflib import get_close_matches
from typing import Any, TypeVar, get_type_hints

import msgspec

from distbli.core.errors import ConfigError

T = TypeVar("T")


def to_settings(values: dict[str, Any], kind: type[T]) -> T:
    """Nested `values` as the dataclass `kind`. A wrong key or value raises a ConfigError."""
    try:
        return msgspec.convert(_checked(values, kind, ""), kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at ")
        key = re.sub(r"`key` in |[`$]", "", place).lstrip(".")
        if "`str" in problem and problem.endswith("`bool`"):
            problem += '; YAML reads no, on and off as truth values, so quote them: "no"'
        raise ConfigError(f"{key}: {problem.replace('`', '')}".lstrip(": ")) from None


def _places(key: str, kind: Any) -> list[str]:
    """Where a key of this name stands one level down, as data.vectors for vectors."""
    groups = {name: hint for name, hint in get_type_hints(kind).items() if is_dataclass(hint)}
    return [f"{name}.{key}" for name, group in groups.items() if key in get_type_hints(group)]


def _checked(values: dict[str, Any], kind: Any, prefix: str) -> dict[str, Any]:
    """Refuse unknown keys, and let a single value stand for a list of one."""
    hints = get_type_hints(kind)
    # Spelt out, or msgspec would leave them out of the stored config and of the units' keys.
    checked = {field.name: field.default for field in fields(kind) if field.default is not MISSING}
    for key, value in values.items():
        if key not in hints:
            close = _places(key, kind) or get_close_matches(str(key), hints, 1)
            names = " or ".join(prefix + name for name in close)
            advice = f"did you mean {names}?" if close else f"known: {', '.join(hints)}"
            raise ConfigError(f"unknown key {prefix}{key}; {advice}")
        if is_dataclass(hints[key]) and isinstance(value, dict):
            value = _checked(value, hints[key], f"{prefix}{key}.")
            try:
                msgspec.convert(value, hints[key])
            except msgspec.ValidationError:
                pass  # reported with its whole path by the caller
            except ConfigError as error:
                named = str(error).startswith(f"{prefix}{key}.")
                raise error if named else ConfigError(f"{prefix}{key}.{error}") from None
        elif is_dataclass(hints[key]) and isinstance(value, str):
            raise ConfigError(
                f"{prefix}{key}={value}: {key} holds keys. Only method and experiment are chosen "
                "by name; files of other groups go in an experiment's defaults list"
            )
        elif getattr(hints[key], "__origin__", None) is tuple and isinstance(value, str | int):
            value = [value]
        checked[key] = value
    return checked
