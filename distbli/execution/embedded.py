"""A Ray of the run's own, on this machine alone. `keeper.py` holds its processes."""

import json
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from distbli.execution import guard, limits
from distbli.execution.pool import ONE_THREAD

_KEEPER = Path(__file__).with_name("keeper.py")
_DRIVER_BYTES = 1_000_000_000  # with Ray's own processes
_STORE_SHARE, _LEAST_STORE = 0.3, 80_000_000  # as Ray has them
# A socket's path may have 103 bytes, and Ray adds 68 to the folder's.
_LONGEST_FOLDER = 35
_SHORT_PLACES = "/tmp", "/var/tmp", "/dev/shm"


@contextmanager
def starting(cpus: int | None, gpus: bool) -> Iterator[Callable[[], str]]:
    """Begin a start of Ray, and yield a function that waits for its address.

    Ray lasts as long as the block. Its files are in folders that only this user can open.
    """
    with ExitStack() as stack:
        files = _private_folder(stack, os.environ.get("RAY_TMPDIR"))
        session = files if _is_short(files) else _short_folder(stack)
        options = _options(cpus, gpus) | {
            "_temp_dir": str(session / "ray"),  # which Ray opens to all
            "object_spilling_directory": str(files / "spilled"),
        }
        environment = os.environ | guard.process_environment(home=files) | ONE_THREAD
        yield _start_keeper(stack, options, environment, [files, session])


@contextmanager
def trying(address: str) -> Iterator[Callable[[], str]]:
    """Like `starting`, but another process joins this cluster, in the present environment.

    A node's first driver waits for its first workers, deaf and for ever if one of them has died.
    """
    # A submitted job is known by this variable, and is to have one driver.
    environment = os.environ.copy()
    environment.pop("RAY_JOB_CONFIG_JSON_ENV_VAR", None)
    with ExitStack() as stack:
        yield _start_keeper(stack, {"address": address, "log_to_driver": False}, environment, [])


def _start_keeper(
    stack: ExitStack, options: dict[str, Any], environment: dict[str, str], folders: list[Path]
) -> Callable[[], str]:
    errors = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
    keeper = subprocess.Popen(
        [sys.executable, "-P", _KEEPER, "keep", json.dumps(options), *folders],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors,
        start_new_session=True,  # it must outlive a kill of the driver's whole group
        bufsize=0,
    )
    stack.enter_context(keeper)
    stack.callback(_dismiss, keeper)

    def address() -> str:
        assert keeper.stdout
        if line := keeper.stdout.readline().decode().strip():
            return line
        errors.seek(0)
        said = errors.read().strip().splitlines()
        raise ConnectionError(said[-1] if said else "its first process was killed")

    return address


def _dismiss(keeper: subprocess.Popen[bytes]) -> None:
    assert keeper.stdin
    with suppress(OSError):
        keeper.stdin.write(b"\n")  # a process that the driver forked would keep the pipe open
    keeper.wait()


def _private_folder(stack: ExitStack, place: str | None) -> Path:
    if place:
        Path(place).mkdir(parents=True, exist_ok=True)
    folder = tempfile.TemporaryDirectory(prefix="distbli-", dir=place, ignore_cleanup_errors=True)
    return Path(stack.enter_context(folder)).absolute()


def _is_short(folder: Path) -> bool:
    return sys.platform == "win32" or len(os.fsencode(folder)) <= _LONGEST_FOLDER


def _short_folder(stack: ExitStack) -> Path:
    """For Ray's sockets and logs, where TMPDIR is as long as on many clusters."""
    for place in filter(os.path.isdir, _SHORT_PLACES):
        with suppress(OSError):
            return _private_folder(stack, place)
    raise OSError("its sockets need a folder with a short path: name one in RAY_TMPDIR")


def _options(cpus: int | None, gpus: bool) -> dict[str, Any]:
    """The keywords of `ray.init`."""
    import psutil

    options: dict[str, Any] = {
        "address": "local",
        "num_cpus": cpus or limits.allowed_cores(),
        "num_gpus": None if gpus else 0,
        "resources": {"TPU": 0},  # Ray would ask a metadata service about one that it finds
        "include_dashboard": False,
        "logging_level": logging.ERROR,
        "log_to_driver": False,
    }
    limit = limits.memory_limit()
    if limit is not None and limit < psutil.virtual_memory().available:  # Ray would count on more
        free = max(limit - _DRIVER_BYTES, limit // 2)
        store = max(int(_STORE_SHARE * free), _LEAST_STORE)
        options |= {"object_store_memory": store, "_memory": max(free - store, _LEAST_STORE)}
    return options
