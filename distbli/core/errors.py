"""Errors whose message is meant for the user: one line that names the cause."""


class DistbliError(Exception):
    """Base of every error that the command line prints without a traceback."""


class ConfigError(DistbliError):
    """A setting or argument is wrong."""


class InputError(DistbliError):
    """An input is missing, malformed or past a stated limit."""


class StoreError(DistbliError):
    """A run's folder cannot be read or written."""


class UnitError(DistbliError):
    """A unit of work raised, or lost its worker every time. Only its own pairs fail."""


class WorkersLost(UnitError):
    """A unit lost its worker every time. Unlike its own error, this may not happen again."""


class ClusterError(DistbliError):
    """Ray cannot be reached, or its workers cannot start."""


def require_between(settings: object, low: float, high: float, *names: str) -> None:
    """Refuse a setting, or an item of a list of them, that is outside a range. None passes."""
    for name in names:
        value = getattr(settings, name)
        if value == ():
            raise ConfigError(f"{name} must not be empty")
        for item in value if isinstance(value, tuple) else (value,):
            if item is not None and not low <= item <= high:
                raise ConfigError(f"{name} must lie between {low:g} and {high:g}, not {item}")
