"""A real Ray cluster of several nodes on this machine, for rehearsing faults. Linux only.

Every process of it keeps to loopback, needs its token, and has a temporary folder of its own.
"""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from distbli.execution import guard


def processes_of(node: Any) -> list[psutil.Process]:
    """The processes that a node started, and theirs."""
    found = []
    for started in node.all_processes.values():
        for info in started:
            with suppress(psutil.Error):
                process = psutil.Process(info.process.pid)
                found += [process, *process.children(recursive=True)]
    return found


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


class LoopbackCluster:
    """Nodes of one core each. `environment` is what a driver or a submit script needs."""

    def __init__(self, environment: dict[str, str]) -> None:
        from ray.cluster_utils import Cluster

        self.environment = environment
        self.nodes: list[Any] = []
        self._cluster = Cluster(shutdown_at_exit=False)

    @property
    def address(self) -> str:
        return self._cluster.address

    def add_node(self, dashboard: bool = False, **resources: Any) -> Any:
        """The first is the head. Only `ray job submit` needs its dashboard."""
        options: dict[str, Any] = {
            "node_ip_address": "127.0.0.1",
            "dashboard_agent_listen_port": 0,
            "include_log_monitor": False,
        }
        if not self.nodes:
            options |= {"include_dashboard": dashboard, "dashboard_port": 0, "no_monitor": True}
        for tries_left in (2, 1, 0):  # a node gives its agents 15 s, which a busy machine can miss
            before = set(psutil.Process().children())
            try:
                with guard.environment(self.environment):
                    self.nodes.append(self._cluster.add_node(**options, **resources))
                break
            except Exception:
                kill(set(psutil.Process().children()) - before)
                if not tries_left:
                    raise
        return self.nodes[-1]

    def kill_node(self, node: Any) -> None:
        """Without warning, as when a machine loses power."""
        kill(processes_of(node))
        self.nodes.remove(node)

    def wait_for_losses(self, seconds: float = 300) -> None:
        """Return once Ray no longer takes any killed node for alive."""
        end, listed = time.monotonic() + seconds, self._cluster.global_state.node_table
        while sum(node["Alive"] for node in listed()) > len(self.nodes):
            if time.monotonic() > end:
                raise TimeoutError(f"Ray still lists a killed node after {seconds:g} s")
            time.sleep(0.1)

    def actors(self, *nodes: Any) -> list[psutil.Process]:
        """The processes of distbli's actors on these nodes, or on all."""
        found = []
        for process in (one for node in nodes or self.nodes for one in processes_of(node)):
            with suppress(psutil.Error):
                if "".join(process.cmdline()).startswith("ray::Worker"):
                    found.append(process)
        return found

    def start_run(self, *overrides: str, cwd: Path | None = None) -> subprocess.Popen[str]:
        command = [sys.executable, "-m", "distbli", "run", f"ray.address={self.address}"]
        return subprocess.Popen(
            [*command, *overrides],
            cwd=cwd,
            env=os.environ | self.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def close(self) -> None:
        for node in self.nodes[::-1]:
            self.kill_node(node)
        self._cluster.shutdown()


@contextmanager
def loopback_cluster(nodes: int, dashboard: bool = False, **head: Any) -> Iterator[LoopbackCluster]:
    """Keywords are the resources of the head, such as `num_cpus`."""
    with (
        guard.loopback_only(),
        guard.environment({"RAY_AUTH_TOKEN": (token := secrets.token_hex(32))}),
        guard.own_token(),
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as temp,
    ):
        guarded = guard.process_environment(home=Path(temp))
        private = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token, "RAY_TMPDIR": temp}
        cluster = LoopbackCluster(guarded | private | {"OMP_NUM_THREADS": "1"})
        try:
            cluster.add_node(dashboard, **head)
            for _ in range(nodes - 1):
                cluster.add_node()
            yield cluster
        finally:
            cluster.close()


def progress(out: Path) -> int:
    """The number of units, directions and lexicons that a run has stored."""
    patterns = "units/*", "maps/*", "results/*~*", "lexicon/c*"
    return sum(len(list(out.glob(pattern))) for pattern in patterns)


def wait_until(reached: Callable[[], object], run: subprocess.Popen[str]) -> None:
    while not reached():
        if run.poll() is not None and not reached():
            raise RuntimeError(f"the run ended too early: {run.communicate()[1]}")
        time.sleep(0.05)


def finish(run: subprocess.Popen[str], timeout: float = 900) -> None:
    try:
        errors = run.communicate(timeout=timeout)[1]
    finally:
        run.kill()
    if run.returncode:
        raise RuntimeError(f"the run ended with status {run.returncode}: {errors}")


def outcome(out: Path) -> list[pa.Table]:
    """All of a run that must not depend on where and when its units ran."""
    results = pq.read_table(out / "results").drop_columns(["seconds", "provenance"])
    others = ("dictionaries", "predictions", "restarts", "lexicon")
    return [results, *(pq.read_table(out / name) for name in others)]
