"""Starts and stops a Ray of one's own without what only a standing cluster needs.

`ray.init` has no settings for this, so it uses Ray's private names, and does without those that a
release has dropped. It leaves out processes and adds none, so the guard holds as it is.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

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
    from ray._private import node, utils

    with ExitStack() as stack:
        for name in _UNUSED:
            stack.enter_context(_replaced(node.Node, name, lambda *_, **__: None))
        # Ray's agent then starts as it does where ray[default] is not installed.
        stack.enter_context(_replaced(utils, "get_dashboard_dependency_error", ImportError))
        yield


def processes_of(node: Any) -> list[Any]:
    """The processes that a node started, and theirs, as psutil's."""
    import psutil  # Ray brings its own

    found = []
    for started in getattr(node, "all_processes", {}).values():
        for info in started:
            with suppress(psutil.Error):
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
    from ray._private import node

    orderly = node.Node.kill_all_processes

    def at_once(self: Any, *arguments: Any, **options: Any) -> None:
        kill(processes_of(self))
        orderly(self, *arguments, **options)

    with _replaced(node.Node, "kill_all_processes", at_once):
        ray.shutdown()
