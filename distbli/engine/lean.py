"""Starts and stops a Ray of one's own without what only a standing cluster needs.

`ray.init` has no settings for this, so it uses Ray's private names, and does without those that a
release has dropped. It leaves out processes and adds none, so the guard holds as it is.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest.mock import patch

# Each is a Python process that takes about a second of CPU to start.
_UNUSED = ("start_monitor", "start_log_monitor", "start_api_server")


@contextmanager
def few_processes() -> Iterator[None]:
    """Nodes started in the block have no autoscaler, log forwarder, dashboard or metrics."""
    from ray._private import node, utils

    with ExitStack() as stack:
        for name in _UNUSED:
            stack.enter_context(patch.object(node.Node, name, lambda *_, **__: None, create=True))
        # Ray's agent then starts as it does where ray[default] is not installed.
        minimal = patch.object(utils, "get_dashboard_dependency_error", ImportError, create=True)
        stack.enter_context(minimal)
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

    with patch.object(node.Node, "kill_all_processes", at_once):
        ray.shutdown()
