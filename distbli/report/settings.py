"""The settings behind a result."""

import json
from dataclasses import asdict
from typing import Any

from distbli.align.settings import Method
from distbli.store.results import Row, flat_settings

_DEFAULTS = flat_settings({"method": asdict(Method())})


def settings_of(row: Row) -> dict[str, Any]:
    """By dotted key. A setting that the run did not store had its default."""
    return _DEFAULTS | flat_settings(json.loads(row["config"]))
