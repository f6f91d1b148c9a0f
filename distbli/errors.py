"""The errors that a caller may catch."""

from distbli.core.errors import (
    ClusterError,
    ConfigError,
    DistbliError,
    InputError,
    StoreError,
    UnitError,
)

__all__ = ["ClusterError", "ConfigError", "DistbliError", "InputError", "StoreError", "UnitError"]
