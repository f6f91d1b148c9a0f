"""What a run takes of a cluster on loopback, as Ray reports it: cores, demand and memory.

make rehearse-sharing
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from chaos import run_embedded, small_job
from hosts import new_folder, require
from loopback_cluster import LoopbackCluster, loopback_cluster, outcome, progress

from distbli.execution import guard
from distbli.execution.connection import connected
from distbli.execution.settings import RaySettings

_LIMIT = 6  # of the run whose demand is watched
_KILLED_ABOVE = 450_000_000  # the bytes of all actors: two fit, and four do not


class Demand(NamedTuple):
    """What an autoscaler is told."""

    cores: int
    held: int
    pending: int


@contextmanager
def watched(nodes: int, **head: float) -> Iterator[LoopbackCluster]:
    """A cluster that this process has joined, as another job."""
    with (
        loopback_cluster(nodes, False, **head) as cluster,
        guard.environment(cluster.environment),
        connected(RaySettings(cluster.address)),
    ):
        yield cluster


def demand() -> Demand:
    import ray
    from ray.autoscaler.v2.sdk import get_cluster_resource_state
    from ray.experimental.internal_kv import internal_kv_get_gcs_client

    state = get_cluster_resource_state(internal_kv_get_gcs_client())
    cores, free = ray.cluster_resources().get("CPU", 0), ray.available_resources().get("CPU", 0)
    pending = sum(one.count for one in state.pending_resource_requests)
    return Demand(int(cores), int(cores - free), pending)


def follow(run: subprocess.Popen[str], look: Callable[[], None]) -> str:
    """Call `look` until the run ends, and return what it said."""
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                said = run.communicate(timeout=0.3)[1]
                break
            look()
    finally:
        run.kill()
    if run.returncode:
        raise RuntimeError(said)
    return said


def beside_one_pair(folder: Path) -> None:
    import ray

    with watched(1, num_cpus=8) as cluster:
        task, waits, held = ray.remote(num_cpus=1)(lambda: None), [], []
        ray.get(task.remote())

        def look() -> None:
            held.append(len(cluster.actors()))
            began = time.monotonic()
            ray.get(task.remote())
            waits.append(time.monotonic() - began)

        job = "pairs=[fr-en,en-fr]", "method=unsupervised", f"out={folder / 'one-pair'}"
        follow(cluster.start_run(*job), look)
    require(0 < max(held) < 8, f"one pair holds at most {max(held)} of 8 cores")
    waits.sort()
    times = f"{waits[len(waits) // 2]:.2f} s at the median and {waits[-1]:.2f} s at most"
    require(waits[len(waits) // 2] < 1, f"another job's {len(waits)} tasks each took {times}")


def rise_and_fall(folder: Path, job: list[str], expected: object) -> None:
    seen: list[Demand] = []
    with watched(3, num_cpus=0) as cluster:

        def look() -> None:
            if [now := demand()] != seen[-1:]:
                seen.append(now)
            if len(cluster.nodes) == 3 and now == Demand(2, 2, _LIMIT - 2):
                cluster.kill_node(cluster.nodes[-1])

        follow(cluster.start_run(*job, f"ray.num_cpus={_LIMIT}", f"out={folder / 'demand'}"), look)
    print("cores, held, pending:", " > ".join(",".join(map(str, one)) for one in seen))
    require(Demand(2, 2, _LIMIT - 2) in seen, f"on two cores the demand rises to {_LIMIT}")
    require(
        (back := Demand(1, 1, _LIMIT - 1)) in seen, f"it is {_LIMIT} again after a node is lost"
    )
    tail = [one.pending for one in seen[seen.index(back) :] if one.held]
    require(min(tail) < _LIMIT - 2, f"it falls to {1 + min(tail)} while the run goes on")
    require(outcome(folder / "demand") == expected, "the tables are those of an embedded run")


def little_memory(folder: Path, job: list[str], expected: object) -> None:
    with watched(1, num_cpus=4, memory=1_100_000_000) as cluster:
        held = []
        run = cluster.start_run(*job, f"out={folder / 'small'}")
        follow(run, lambda: held.append(demand().held))
        require(max(held) == 2, "a node of 4 cores and 1.1 GB runs 2 workers")
        require(outcome(folder / "small") == expected, "and gives the same tables")


def killed_for_memory(folder: Path, job: list[str], expected: object) -> None:
    """The node claims memory that it lacks, and this process does what the kernel would."""
    kills = []
    with watched(1, num_cpus=4, memory=16_000_000_000) as cluster:

        def look() -> None:
            with suppress(psutil.Error):
                sizes = {actor: actor.memory_full_info().uss for actor in cluster.actors()}
                if sum(sizes.values()) > _KILLED_ABOVE:
                    max(sizes, key=sizes.__getitem__).kill()
                    kills.append(progress(folder / "killed"))

        said = follow(cluster.start_run(*job, f"out={folder / 'killed'}"), look)
    require("probably for memory" in said, f"after {len(kills)} kills the run goes on with fewer")
    require(outcome(folder / "killed") == expected, "and gives the same tables")


def main() -> None:
    folder = new_folder(sys.argv[1:])
    job = [*small_job(folder / "vectors"), "pairs=[*-*]", "seed=0,1,2"]
    expected = outcome(run_embedded(job, folder / "embedded"))
    beside_one_pair(folder)
    for scene in (rise_and_fall, little_memory, killed_for_memory):
        scene(folder, job, expected)


if __name__ == "__main__":
    main()
