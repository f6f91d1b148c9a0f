"""Starting or joining Ray, within a deadline and without going deaf to signals."""

import logging
import os
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import TypeVar
from urllib.parse import urlsplit

from distbli.core.errors import ClusterError, ConfigError
from distbli.core.messages import LOG
from distbli.execution import embedded, guard, private
from distbli.execution.pool import detached
from distbli.execution.settings import RaySettings

T = TypeVar("T")
# Set while this process is a driver on a cluster whose processes it did not start.
ON_CLUSTER = Event()
_CONNECT_SECONDS = 15
_START_TRIES = 3
_QUIET_SECONDS, _START_SECONDS = 30, 180  # a start takes about five
# Read when Ray is imported. Without them it answers SIGTERM with a stack dump, or with a wait.
_PLAIN_STOP = {
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "0",
}


def _address_of(settings: RaySettings) -> str:
    """The cluster that these settings lead to, or "local" for an embedded Ray."""
    return settings.address or os.environ.get("RAY_ADDRESS") or "local"


def needs_own_ray(settings: RaySettings) -> bool:
    """Whether `connected` would have to start a Ray, having none to join."""
    is_running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    return _address_of(settings) == "local" and not is_running


@contextmanager
def connected(settings: RaySettings, gpus: bool = False) -> Iterator[str | None]:
    """Ray for the length of the block. An embedded one yields the HOME for its workers."""
    if "ray" in sys.modules and (ray := sys.modules["ray"]).is_initialized():
        if settings.address == "local" and not _is_all_here(ray.nodes()):
            raise ConfigError(
                "ray.address=local, but this process has joined a cluster: "
                "call ray.shutdown() first"
            )
        yield None  # a notebook's, which is left running
        return
    with ExitStack() as stack:
        if (address := _address_of(settings)) == "local":
            _start(stack, settings.num_cpus, gpus)
            yield str(Path.home())
        else:
            _join(stack, address)
            yield None


def _is_all_here(nodes: list[dict[str, object]]) -> bool:
    hosts = {node["NodeManagerHostname"] for node in nodes if node["Alive"]}
    return hosts == {socket.gethostname()}


def _import_ray(on_loopback: bool) -> None:
    switches = guard.LOOPBACK_ONLY | _PLAIN_STOP
    if not on_loopback:
        del switches[guard.CLUSTER_SWITCH]
    with guard.environment(switches):
        import ray  # noqa: F401


def _start(stack: ExitStack, cpus: int | None, gpus: bool) -> None:
    _import_ray(on_loopback=True)
    stack.enter_context(guard.loopback_only())
    stack.enter_context(guard.own_token())
    with _failing_as("cannot start Ray"):
        _connect(stack, _embedded_address(stack, cpus, gpus))


def _embedded_address(stack: ExitStack, cpus: int | None, gpus: bool) -> str:
    """A node gives its agents a fixed 15 s. A busy machine can miss that, and then tries again."""
    for tries_left in reversed(range(_START_TRIES)):
        with ExitStack() as attempt:
            try:
                address = _in_time(attempt.enter_context(embedded.starting(cpus, gpus)))
            except ConnectionError as error:
                if not tries_left or "timed out" not in str(error):
                    raise
            else:
                stack.enter_context(attempt.pop_all())
                break
    return address


def _join(stack: ExitStack, address: str) -> None:
    failure = f"cannot join the Ray cluster at {address}"
    if address == "auto":  # settled here, as the guard depends on where the cluster is
        with _failing_as(failure):
            address = _running_cluster()
    host, port = _host_and_port(address)
    on_loopback = guard.is_loopback(host)
    _import_ray(on_loopback)
    if on_loopback:
        stack.enter_context(guard.loopback_only())
    else:
        guard.allow_cluster()
    with _failing_as(failure):
        # Ray itself would go on trying a wrong address for minutes.
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
        # If the trial fails rather than hangs, the real attempt has Ray's whole message.
        with embedded.trying(address) as wait_until_joined, suppress(ConnectionError):
            _in_time(wait_until_joined)
        _connect(stack, address)
    ON_CLUSTER.set()
    stack.callback(ON_CLUSTER.clear)


def _connect(stack: ExitStack, address: str) -> None:
    import ray

    def init() -> None:
        try:
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
        except Exception:
            ray.shutdown()
            raise

    _in_time(init)
    stack.callback(ray.shutdown)


def _in_time(step: Callable[[], T]) -> T:
    """The step's result. Meanwhile this thread answers signals, and Ray leaves their handlers."""
    result = detached(step)
    if not wait([result], _QUIET_SECONDS).done:
        LOG.warning(f"Ray is slow: waiting up to {_START_SECONDS} s")
    if not wait([result], _START_SECONDS - _QUIET_SECONDS).done:
        raise TimeoutError(
            f"it was not ready after {_START_SECONDS} s. The machine may be short of memory or "
            "cores; ray.address=local ray.num_cpus=1 runs without Ray"
        )
    return result.result()


def _running_cluster() -> str:
    """The address that `auto` stands for."""
    if (given := os.environ.get("RAY_ADDRESS") or "auto") not in ("auto", "local"):
        return given
    noted = None
    with suppress(OSError):  # where `ray start` leaves it
        temp = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()
        noted = Path(temp, "ray", "ray_current_cluster").read_text().strip()
    _import_ray(on_loopback=not noted or guard.is_loopback(_host_and_port(noted)[0]))
    if find := private.find("_private.services", "get_ray_address_from_environment"):
        with guard.environment({"RAY_ADDRESS": ""}), suppress(TypeError):
            return find("auto", None)  # which also looks among the running processes
    if noted:
        return noted
    raise ConnectionError("none was found on this machine; give its head as ray.address=HOST:PORT")


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    is_inherited = address == os.environ.get("RAY_ADDRESS")
    raise ConfigError(
        f"{'RAY_ADDRESS' if is_inherited else 'ray.address'}: {address} is neither auto nor the "
        "head's host:port. From a machine outside the cluster, use `ray job submit`; "
        "ray.address=local runs on this machine"
    )


@contextmanager
def _failing_as(failure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Ray raises a bare one when a node is slow to start
        raise ClusterError(f"{failure}: {' '.join(str(error).split())[:600]}") from None
