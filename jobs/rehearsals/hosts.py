"""Several hosts on this machine, in Linux namespaces. It needs root, `ip` and `nsenter`.

Each has its own name, address, processes, /tmp and /dev/shm. They are joined to each other alone,
and have no route out. Every process of a host ends with it.
"""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from s3_server import NO_METADATA

from distbli.execution import guard

_SETUP = """set -e
hostname "$1"; mount --bind "$2" /etc/hosts
mount -t tmpfs none /tmp; mount -t tmpfs none /dev/shm
mkdir /tmp/home; echo '{}' >/tmp/home/ray_bootstrap_config.yaml
echo ready; while :; do sleep 3600; done"""


@dataclass(frozen=True)
class Host:
    name: str
    address: str
    first_process: psutil.Process
    environment: dict[str, str]
    switch: str  # the namespace that holds the other end of its cable

    def start(self, *command: object, log: Path | None = None, **options: Any) -> subprocess.Popen:
        """Start a command here, with its output in `log` if given."""
        enter = ["nsenter", f"--target={self.first_process.pid}", "-m", "-u", "-n", "-p", "--"]
        with ExitStack() as stack:
            if log:
                options |= dict.fromkeys(("stdout", "stderr"), stack.enter_context(log.open("a")))
            return subprocess.Popen([*enter, *map(str, command)], env=self.environment, **options)

    def run(self, *command: object) -> str:
        """The output of a command that must succeed."""
        process = self.start(*command, stdout=subprocess.PIPE, text=True)
        output = process.communicate()[0]
        if process.returncode:
            raise RuntimeError(f"on {self.name}, {command} ended with {process.returncode}")
        return output

    def plug(self, is_in: bool) -> None:
        """Its cable. Without it, packets vanish and no connection is closed."""
        _ip(
            self.switch,
            "link",
            "set",
            "dev",
            self.name,
            *(("master", "switch") if is_in else ("nomaster",)),
        )


@contextmanager
def hosts(folder: Path, *names: str, **variables: str) -> Iterator[list[Host]]:
    """The hosts of these names. `folder`, which must lie outside /tmp, is seen by all."""
    if os.geteuid() or folder.is_relative_to("/tmp"):
        raise SystemExit("this needs root, and a folder outside /tmp")
    addresses = {name: f"10.77.0.{at}" for at, name in enumerate(names, 1)}
    lines = [f"{address} {name}\n" for name, address in addresses.items()]
    (listed := folder / "hosts").write_text("".join(["127.0.0.1 localhost\n", *lines]))
    environment, switch = _environment() | variables, f"distbli-{os.getpid()}"
    with ExitStack() as stack:
        stack.enter_context(_namespace(switch))
        _ip(switch, "link", "add", "name", "switch", "up", "type", "bridge")
        made = []
        for name, address in addresses.items():
            stack.enter_context(_namespace(own := f"{switch}-{name}"))
            _ip(
                switch,
                "link",
                "add",
                "name",
                name,
                "up",
                "type",
                "veth",
                "peer",
                "name",
                "eth0",
                "netns",
                own,
            )
            _ip(own, "address", "add", f"{address}/24", "dev", "eth0")
            for link in ("lo", "eth0"):
                _ip(own, "link", "set", link, "up")
            first = stack.enter_context(_first_process(own, name, listed))
            made.append(Host(name, address, first, environment, switch))
            made[-1].plug(True)
        yield made


def _environment() -> dict[str, str]:
    """Ray's guard, but for the switch that would keep it to loopback: it gets addresses instead."""
    # OpenBLAS's settings choose its kernels, which must round as those of the embedded run do.
    passed_on = "PYTHONPATH", "LANG", "OPENBLAS_"
    inherited = {name: value for name, value in os.environ.items() if name.startswith(passed_on)}
    guarded = {k: v for k, v in guard.LOOPBACK_ONLY.items() if k != guard.CLUSTER_SWITCH}
    own = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin",
        "HOME": "/tmp/home",
        "OMP_NUM_THREADS": "1",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }
    return inherited | guarded | NO_METADATA | own


@contextmanager
def _namespace(name: str) -> Iterator[None]:
    subprocess.run(["ip", "netns", "add", name], check=True)
    try:
        yield
    finally:
        subprocess.run(["ip", "netns", "delete", name], check=True)


@contextmanager
def _first_process(namespace: str, name: str, listed: Path) -> Iterator[psutil.Process]:
    apart = "unshare", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child"
    command = ["ip", "netns", "exec", namespace, *apart, "bash", "-c", _SETUP, "-", name, listed]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as holder:
        try:
            if not (holder.stdout and holder.stdout.readline()):
                raise RuntimeError(f"the host {name} could not be made")
            yield psutil.Process(holder.pid).children()[0]
        finally:
            holder.kill()


def _ip(namespace: str, *arguments: str) -> None:
    subprocess.run(["ip", "-n", namespace, *arguments], check=True)


def wait_for(what: str, is_reached: Callable[[], object], seconds: float = 900) -> None:
    end = time.monotonic() + seconds
    while not is_reached():
        if time.monotonic() > end:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.5)


def new_folder(arguments: Sequence[str]) -> Path:
    """The script's one argument, which must not hold anything yet."""
    if len(arguments) != 1 or any((folder := Path(arguments[0]).resolve()).glob("*")):
        raise SystemExit("give one argument: a new folder for the runs and their logs")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def require(is_met: object, claim: str) -> None:
    """Print a claim that holds, or end the script on one that does not."""
    if not is_met:
        raise SystemExit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)
