"""Hydra's own settings. It composes configs here, and launches nothing, so most have no effect."""

from collections.abc import Mapping
from typing import Any

from distbli.core.errors import ConfigError
from distbli.core.messages import LOG

# Those that would change what runs, or where.
_REFUSED = {
    "launcher": (
        "a sweep is one Ray job whose points share their work, so there is no job to hand to a "
        "launcher; set ray.address, or submit the command with a file from jobs/"
    ),
    "sweeper": (
        "all points are planned before any runs, so no sweeper can choose them; list the values, "
        "as in key=1,2 or under an experiment's sweep"
    ),
    "callbacks": "Hydra runs no job here, so it would call nothing back; use distbli.run in Python",
    "job.env_set": "Hydra runs no job here; set the variable before the command, on every node",
    "searchpath": "name the folder with --config-dir",
}
_ALREADY_SO = {"launcher": "basic", "sweeper": "basic", "mode": "MULTIRUN"}
_HARMLESS = ("sweeper.max_batch_size",)


def is_hydras(key: str) -> bool:
    """Whether a key or a group, such as hydra.run.dir or hydra/launcher, is Hydra's own."""
    return key.replace("/", ".").startswith("hydra.")


def check(settings: Mapping[str, Any]) -> None:
    """Refuse those of Hydra's keys and groups that cannot be honoured, and warn of the others."""
    idle = []
    for key, value in settings.items():
        name = key.replace("/", ".").removeprefix("hydra.")
        if value in (None, _ALREADY_SO.get(name)):
            continue
        for start, reason in _REFUSED.items():
            if f"{name}.".startswith(f"{start}.") and name not in _HARMLESS:
                raise ConfigError(f"{key} is not supported: {reason}")
        idle.append(key)
    if idle:
        LOG.warning(f"{', '.join(idle)}: no effect, as Hydra only composes; results go to out")
