"""Starts and stops a Ray of one's own without what only a standing cluster needs.

`ray.init` has no settings for this, so it uses Ray's private names, and does without those that a
release has dropped. It leaves out processes and adds none, so the guard holds as it is.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from distbli.execution import private

# Each is a Python process that takes about a second of CPU to start.
_UNUSED = ("start_monitor", "start_log_monitor", "start_api_server")


@contextmanager
def _replaced(owner: Any, name: str, value: object) -> Iterator[None]:
    """Set an attribute for the length of the block, if the owner has one of that name."""
    with ExitStack() as stack:
        if hasattr(owner, name):
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield


@contextmanager
def few_processes() -> Iterator[None]:
    """Nodes started in the block have no autoscaler, log forwarder, dashboard or metrics."""
    node, utils = private.find("_private.node", "Node"), private.find("_private.utils")
    with ExitStack() as stack:
        for name in _UNUSED:
            stack.enter_context(_replaced(node, name, lambda *_, **__: None))
        # Ray's agent then starts as it does where ray[default] is not installed.
        stack.enter_context(_replaced(utils, "get_dashboard_dependency_error", ImportError))
        yield


def processes_of(node: Any) -> list[Any]:
    """The processes that a node started, and theirs, as psutil's."""
    import psutil

    found = []
    for started in getattr(node, "all_processes", {}).values():
        for info in started:
            with suppress(psutil.Error, AttributeError):
                process = psutil.Process(info.process.pid)
                found += [process, *process.children(recursive=True)]
    return found


def kill(processes: list[Any]) -> None:
    """End these psutil processes at once."""
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def stop() -> None:
    """Like `ray.shutdown`, but without a grace period, and busy workers end too."""
    import ray

    node = private.find("_private.node", "Node")
    orderly: Any = getattr(node, "kill_all_processes", None)

    def at_once(self: Any, *arguments: Any, **options: Any) -> None:
        kill(processes_of(self))
        orderly(self, *arguments, **options)

    with _replaced(node, "kill_all_processes", at_once):
        ray.shutdown()
