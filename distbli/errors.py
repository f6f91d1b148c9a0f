"""Errors whose message is meant for the user: one line that names the cause."""


class DistbliError(Exception):
    """Base of every error that the command line prints without a traceback."""


class ConfigError(DistbliError):
    """A setting or argument is wrong."""


class InputError(DistbliError):
    """An input is missing, malformed or past a stated limit."""


class StoreError(DistbliError):
    """A run's folder cannot be read or written."""


class ClusterError(DistbliError):
    """Ray cannot be reached, or keeps losing a unit of work."""
