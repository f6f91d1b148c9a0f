"""The settings behind a result."""

from dataclasses import asdict
from typing import Any

from distbli.pipeline.method import Method
from distbli.store.results import Row, config_of, flat_settings

_DEFAULTS = flat_settings({"method": asdict(Method())})  # for keys that are newer than a run


def settings_of(row: Row) -> dict[str, Any]:
    """The settings of a result by dotted key, with defaults for those that its run predates."""
    return _DEFAULTS | flat_settings(config_of(row))
