"""The settings behind a result."""

from typing import Any

from distbli.evaluation.learned import DEFAULT_CONFIG
from distbli.store.results import Row, config_of, flat_settings

_DEFAULTS = flat_settings(DEFAULT_CONFIG)


def settings_of(row: Row) -> dict[str, Any]:
    """The settings of a result by dotted key, with defaults for those that its run predates."""
    return _DEFAULTS | flat_settings(config_of(row))
