"""Starting or joining Ray."""

import logging
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from distbli.core.errors import ClusterError, ConfigError
from distbli.execution import guard, lean, limits, private
from distbli.execution.pool import ONE_THREAD
from distbli.execution.settings import RaySettings

_CONNECT_SECONDS = 15
_DRIVER_BYTES = 600_000_000  # with Ray's own processes
_STORE_SHARE, _LEAST_STORE = 0.3, 80_000_000  # as Ray has them
# Read when Ray is imported. Without them it answers SIGTERM with a stack dump, or with a wait.
_PLAIN_STOP = {
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "0",
}


def address_of(settings: RaySettings) -> str:
    """The cluster that these settings lead to, or "local" for an embedded Ray."""
    return settings.address or os.environ.get("RAY_ADDRESS") or "local"


def needs_own_ray(settings: RaySettings) -> bool:
    """Whether `connected` would have to start a Ray, having none to join."""
    is_running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    return address_of(settings) == "local" and not is_running


@contextmanager
def connected(settings: RaySettings, gpus: bool = False) -> Iterator[str | None]:
    """Ray for the length of the block. An embedded one yields the HOME that workers must get back.

    Call it from a thread that outlives the block: Ray's processes die with the one that began them.
    """
    if "ray" in sys.modules and (ray := sys.modules["ray"]).is_initialized():
        if settings.address == "local" and not _is_all_here(ray.nodes()):
            raise ConfigError(
                "ray.address=local, but this process has joined a cluster: "
                "call ray.shutdown() first"
            )
        yield None  # a notebook's, which is left running
        return
    with ExitStack() as stack:
        if (address := address_of(settings)) == "local":
            yield _start(stack, settings.num_cpus, gpus)
        else:
            _join(stack, address)
            yield None


def _is_all_here(nodes: list[dict[str, object]]) -> bool:
    return {node["NodeManagerHostname"] for node in nodes if node["Alive"]} == {
        socket.gethostname()
    }


def _import_ray(on_loopback: bool) -> None:
    switches = guard.LOOPBACK_ONLY | _PLAIN_STOP
    if not on_loopback:
        del switches[guard.CLUSTER_SWITCH]
    with guard.environment(switches):
        import ray  # noqa: F401


def _start(stack: ExitStack, cpus: int | None, gpus: bool) -> str:
    _import_ray(on_loopback=True)
    own_environment = stack.enter_context(guard.loopback_only())
    stack.enter_context(guard.own_token())
    import ray

    stack.enter_context(lean.plain_pickles())
    stack.callback(lean.stop)
    home, (memory, store) = os.path.expanduser("~"), _within_limit()  # noqa: PTH111
    start: Callable[..., object] = partial(
        ray.init,
        address="local",
        num_cpus=cpus or limits.allowed_cores(),
        num_gpus=None if gpus else 0,
        object_store_memory=store,
        include_dashboard=False,
        logging_level=logging.ERROR,
        log_to_driver=False,
    )
    with (
        guard.environment(own_environment | ONE_THREAD),
        _failing_as("cannot start Ray"),
        _sigterm_kept_from_children(),
        _own_sigterm(),
    ):
        try:
            with lean.few_processes():
                start(**({"_memory": memory} if memory else {}))
        except (AttributeError, ImportError, LookupError, RuntimeError, TypeError):
            lean.stop()  # the private names mean something else in this release
            start()
    return home


def _within_limit() -> tuple[int | None, int | None]:
    """The bytes for actors and for the object store, where Ray would count on more than it has."""
    import psutil

    limit = limits.memory_limit()
    if limit is None or limit >= psutil.virtual_memory().available:
        return None, None
    free = max(limit - _DRIVER_BYTES, limit // 2)
    store = max(int(_STORE_SHARE * free), _LEAST_STORE)
    return max(free - store, _LEAST_STORE), store


def _join(stack: ExitStack, address: str) -> None:
    failure = f"cannot join the Ray cluster at {address}"
    if address == "auto":  # settled here, as the guard depends on where the cluster is
        with _failing_as(failure):
            address = _running_cluster()
    host, port = _host_and_port(address)
    _import_ray(on_loopback := guard.is_loopback(host))
    import ray

    if on_loopback:
        stack.enter_context(guard.loopback_only())
    else:
        guard.allow_cluster()
    stack.callback(ray.shutdown)
    with _failing_as(failure), _own_sigterm():
        # Ray itself would go on trying a wrong address for minutes.
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)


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
def _sigterm_kept_from_children() -> Iterator[None]:
    """Processes started in the block leave SIGTERM to the driver, as Ray's do Ctrl-C.

    A scheduler signals them all, and Ray ends a driver with status 1 if its node goes first.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


@contextmanager
def _own_sigterm() -> Iterator[None]:
    """`ray.init` takes SIGTERM over. Give it back, along with one that came meanwhile."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        try:
            yield
        finally:
            with suppress(ValueError, TypeError):  # not in the main thread, where Ray leaves it too
                signal.signal(signal.SIGTERM, handler)
    except SystemExit:
        signal.raise_signal(signal.SIGTERM)
        raise


@contextmanager
def _failing_as(failure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Ray raises a bare one when a node is slow to start
        raise ClusterError(f"{failure}: {' '.join(str(error).split())[:600]}") from None
