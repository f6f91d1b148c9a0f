"""Keeps a Ray on this machine from contacting any other. Left alone, it would in four ways."""

import ipaddress
import os
import secrets
import site
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from distbli.execution import private

CLUSTER_SWITCH = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
LOOPBACK_ONLY = {
    # Otherwise Ray finds its address by connecting to a public DNS server, and listens on the LAN.
    CLUSTER_SWITCH: "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # or it reports that reports are off
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run` uploads the working directory
}


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    """Set these environment variables for the length of the block."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


@contextmanager
def loopback_only() -> Iterator[None]:
    """Guard this process. It keeps to loopback afterwards too, until it joins a real cluster."""
    with environment(LOOPBACK_ONLY):
        # Ray reads these two once, on import, which a notebook may have done already.
        if constants := private.find("_private.ray_constants"):
            constants.ENABLE_RAY_CLUSTER = constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
        yield


def process_environment(home: Path) -> dict[str, str]:
    """The variables with which to start Ray's own processes. `home` is a private, temporary folder.

    A head asks cloud metadata services about its machine unless ~/ray_bootstrap_config.yaml
    exists, and no setting turns that off.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    # Python finds packages installed with `pip --user` through HOME.
    return LOOPBACK_ONLY | {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}


@contextmanager
def own_token() -> Iterator[None]:
    """A token for one embedded Ray, unless the user set one. Nothing is written to their home."""
    given = os.environ.get("RAY_AUTH_TOKEN") or os.environ.get("RAY_AUTH_TOKEN_PATH")
    try:
        with environment({} if given else {"RAY_AUTH_TOKEN": secrets.token_hex(32)}):
            _forget_token()
            yield
    finally:
        _forget_token()


def _forget_token() -> None:
    """Ray reads its token once, which matters to a process that starts a second Ray."""
    with suppress(AttributeError):
        private.find("_raylet", "AuthenticationTokenLoader").instance().reset_cache()


def allow_cluster() -> None:
    """Undo `loopback_only` for a user's real cluster, unless the environment asks for it."""
    wanted = os.environ.get(CLUSTER_SWITCH, str(sys.platform not in ("darwin", "win32")))
    if constants := private.find("_private.ray_constants"):
        constants.ENABLE_RAY_CLUSTER = wanted.lower() in ("1", "true")


def is_loopback(host: str) -> bool:
    """Whether a host name or address is this machine's loopback."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
