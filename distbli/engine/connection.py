"""Starting or joining Ray."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from distbli.engine import guard
from distbli.engine.settings import RaySettings
from distbli.errors import ClusterError

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@contextmanager
def connected(settings: RaySettings) -> Iterator[str | None]:
    """Ray for the length of the block. Yields the HOME that workers must get back, if any.

    Call it from a thread that outlives the block: Ray's processes die with the one that starts them.
    """
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield None  # a notebook's, which is left running
        return
    with ExitStack() as stack:
        if settings.address in (None, "local"):
            yield _start(stack, settings.num_cpus)
        else:
            _join(stack, str(settings.address))
            yield None


def _start(stack: ExitStack, cpus: int | None) -> str:
    own_environment = stack.enter_context(guard.loopback_only())
    stack.enter_context(guard.own_token())
    import ray

    stack.callback(ray.shutdown)
    # Ray counts a container's quota, but not the cores that this process is confined to.
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    if cpus is None and allowed != os.cpu_count():
        cpus = allowed
    home = os.path.expanduser("~")  # noqa: PTH111
    with guard.environment(own_environment | _ONE_THREAD):
        ray.init(
            address="local",
            num_cpus=cpus,
            num_gpus=0,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
    return home


def _join(stack: ExitStack, address: str) -> None:
    if guard.is_on_loopback(address):
        stack.enter_context(guard.loopback_only())
    else:
        guard.allow_cluster()
    import ray

    stack.callback(ray.shutdown)
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        reason = " ".join(str(error).split())[:300]
        raise ClusterError(f"cannot join the Ray cluster at {address}: {reason}") from None
