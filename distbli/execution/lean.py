"""Starts and stops a Ray of one's own without what only a standing cluster needs.

`ray.init` has no settings for this, so it uses Ray's private names, and does without those that a
release has dropped. It leaves out processes and adds none, so the guard holds as it is.
"""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from distbli.execution import private

# Each is a Python process that takes about a second of CPU to start.
_UNUSED = ("start_monitor", "start_log_monitor", "start_api_server")
# So are a node's two agents, for metrics and for runtime environments. A node ends without them,
# so each gets a stand-in that only waits for the node's end. A release that needs a real agent
# would hang, so this is for those that have been tried.
AGENTLESS_RELEASES = ("2.61.",)
_WAIT = "import os,time;p=os.getppid();[time.sleep(1) for _ in iter(lambda:os.getppid()==p,False)]"
_AGENT_PORTS = (
    "metrics-agent-port metrics_export_port dashboard_agent_listen_port runtime_env_agent_port"
)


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
        services = private.find("_private.services")
        if _does_without_agents() and (start := getattr(services, "start_ray_process", None)):
            stack.enter_context(
                _replaced(services, "start_ray_process", partial(_agentless, start))
            )
        yield


def plain_pickles() -> AbstractContextManager[None]:
    """In the block, Ray imports no pydantic or starlette to learn how to send their objects."""
    return _replaced(private.find("util.serialization_addons"), "apply", lambda _: None)


def _does_without_agents() -> bool:
    import ray

    asks_for_one = {"RAY_JOB_CONFIG_JSON_ENV_VAR", "RAY_RUNTIME_ENV_HOOK"} & os.environ.keys()
    return (
        ray.__version__.startswith(AGENTLESS_RELEASES) and os.name == "posix" and not asks_for_one
    )


def _agentless(start: Callable[..., Any], command: list[str], *more: Any, **options: Any) -> Any:
    stand_in = shlex.join([sys.executable, "-I", "-S", "-c", _WAIT])
    flags = {f"--{name}": "-1" for name in _AGENT_PORTS.split()}  # which means none
    flags |= {"--dashboard_agent_command": stand_in, "--runtime_env_agent_command": stand_in}
    if any(part.startswith("--dashboard_agent_command=") for part in command):
        others = [part for part in command if part.partition("=")[0] not in flags]
        command = others + [f"{name}={value}" for name, value in flags.items()]
    return start(command, *more, **options)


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
