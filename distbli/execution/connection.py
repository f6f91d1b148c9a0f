"""Starting or joining Ray."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from distbli.core.errors import ClusterError, ConfigError, require_between
from distbli.execution import guard, lean

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_CONNECT_SECONDS = 15
# Read when Ray is imported. Without them it answers SIGTERM with a stack dump, or with a wait.
_PLAIN_STOP = {
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "0",
}


@dataclass(frozen=True)
class RaySettings:
    """The `ray` keys of a config."""

    address: str | None = None
    num_cpus: int | None = None

    def __post_init__(self) -> None:
        require_between(self, 1, 100_000, "num_cpus")


@contextmanager
def connected(settings: RaySettings, gpus: bool = False) -> Iterator[str | None]:
    """Ray for the length of the block. Yields the HOME that workers must get back, if any.

    Call it from a thread that outlives the block: Ray's processes die with the one that began them.
    """
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield None  # a notebook's, which is left running
        return
    with guard.environment(guard.LOOPBACK_ONLY | _PLAIN_STOP):
        import ray  # noqa: F401
    with ExitStack() as stack:
        if settings.address in (None, "local"):
            yield _start(stack, settings.num_cpus, gpus)
        else:
            _join(stack, str(settings.address))
            yield None


def _start(stack: ExitStack, cpus: int | None, gpus: bool) -> str:
    own_environment = stack.enter_context(guard.loopback_only())
    stack.enter_context(guard.own_token())
    import ray

    stack.callback(lean.stop)
    # Ray counts a container's quota, but not the cores that this process is confined to.
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    if cpus is None and allowed != os.cpu_count():
        cpus = allowed
    home = os.path.expanduser("~")  # noqa: PTH111
    with (
        guard.environment(own_environment | _ONE_THREAD),
        lean.few_processes(),
        _failing_as("cannot start Ray"),
        _own_sigterm(),
    ):
        ray.init(
            address="local",
            num_cpus=cpus,
            num_gpus=None if gpus else 0,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
    return home


def _join(stack: ExitStack, address: str) -> None:
    import ray
    from ray._private.services import get_ray_address_from_environment

    failure = f"cannot join the Ray cluster at {address}"
    if address == "auto":  # settled here, as the guard depends on where the cluster is
        with _failing_as(failure):
            address = get_ray_address_from_environment(address, None)
    host, port = _host_and_port(address)
    if guard.is_loopback(host):
        stack.enter_context(guard.loopback_only())
    else:
        guard.allow_cluster()
    stack.callback(ray.shutdown)
    with _failing_as(failure), _own_sigterm():
        # Ray itself would go on trying a wrong address for minutes.
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ConfigError(
        f"ray.address: {address} is neither auto nor the head's host:port. "
        "From a machine outside the cluster, use `ray job submit`"
    )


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
