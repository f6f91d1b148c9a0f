"""Kill an actor, a node or the driver at random moments, and compare with an undisturbed run.

    python jobs/chaos.py [--moments 50] [--seed 0] [--files workers driver] [KEY=VALUE ...]

Each moment is a run of its own on a three-node cluster on loopback, once for each way of writing.
A killed driver is started again, and a killed node is replaced after the run. The exit status is 1
unless every run ends with exactly the tables of one on an embedded Ray. KEY=VALUE changes the job.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from loopback_cluster import (
    LoopbackCluster,
    finish,
    loopback_cluster,
    outcome,
    progress,
    wait_until,
)

from distbli import read_sample
from distbli.formats.tables.writers import write_vectors
from distbli.pipeline.run_config import SAMPLE

FAULTS = ("actor", "node", "driver")
JOB = (
    "pairs=[es-fr,fr-es,es-pt,it-pt]",
    "method=unsupervised",
    "data.max_words=1000",
    "method.anneal.words=600",
    "method.anneal.restarts=2",
    "method.pivots=false",
)
# Enough pairs for two workers to get them in blocks, once their languages have found the hub.
_BLOCKS = "pairs=[es-fr,fr-es,es-it,es-pt,fr-it,fr-pt,it-pt]"
_WORDS, _DIMENSIONS = 1000, 50


def small_job(folder: Path) -> list[str]:
    """The settings of `JOB` on the sample's principal axes, which it writes to `folder`."""
    folder.mkdir(parents=True)
    for name in ("en", "es", "fr", "it", "pt"):
        words, vectors = read_sample(name)
        unit = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))[:_WORDS]
        axes = np.linalg.svd(unit, full_matrices=False).Vh[:_DIMENSIONS]
        write_vectors(folder / f"{name}.vec", words[:_WORDS], unit @ axes.T)
    return [*JOB, f"data.vectors={folder}", f"data.gold={SAMPLE / 'gold'}", "data.name=small"]


def run_embedded(job: list[str], out: Path) -> Path:
    """The undisturbed run that others are compared with."""
    command = [sys.executable, "-m", "distbli", "run", *job, "ray.address=local", f"out={out}"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return out


def strike(cluster: LoopbackCluster, run: subprocess.Popen[str], fault: str, choice: float) -> bool:
    """False if there was no actor to hit."""
    if fault == "driver":
        run.kill()
        return True
    if not (found := [(node, one) for node in cluster.nodes for one in cluster.actors(node)]):
        return False
    node, actor = found[int(choice * len(found))]
    if fault == "node":
        cluster.kill_node(node)
    else:
        with suppress(psutil.NoSuchProcess):
            actor.kill()
    return True


def disturbed_run(
    cluster: LoopbackCluster, job: list[str], out: Path, fault: str, moment: int, choice: float
) -> int:
    """Strike once `moment` files are stored. Returns how many there were just after."""
    run = cluster.start_run(*job, f"out={out}")
    try:
        wait_until(lambda: progress(out) >= moment, run)
        while not strike(cluster, run, fault, choice) and run.poll() is None:
            time.sleep(0.1)
        stored = progress(out)
        if fault == "driver":
            run.communicate()
            run = cluster.start_run(*job, f"out={out}")
        finish(run)
    finally:
        run.kill()
    if len(cluster.nodes) < 3:
        cluster.add_node()
    return stored


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--moments", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    ways = ["workers", "driver"]
    parser.add_argument("--files", nargs="+", choices=ways, default=ways)
    args = parser.parse_args()
    matches = dict.fromkeys(args.files, 0)
    with tempfile.TemporaryDirectory() as temp, loopback_cluster(3, num_cpus=0) as cluster:
        job = [*small_job(Path(temp, "vectors")), _BLOCKS, *args.overrides]
        out = Path(temp, "out")
        reference = run_embedded(job, Path(temp, "reference"))
        expected, total = outcome(reference), progress(reference)
        for files in args.files:
            rng, settings = random.Random(args.seed), [*job, f"ray.files={files}"]
            for at in range(args.moments):
                fault, stored = FAULTS[at % len(FAULTS)], total
                while stored == total:  # a fault that came after the last file proves nothing
                    shutil.rmtree(out, ignore_errors=True)
                    moment = rng.randrange(1, total - 1)
                    stored = disturbed_run(cluster, settings, out, fault, moment, rng.random())
                matches[files] += (same := outcome(out) == expected)
                verdict = "same" if same else "DIFFERENT"
                print(f"{at + 1:2} {fault} killed at {stored} of {total}: {verdict}", flush=True)
            print(f"ray.files={files}: {matches[files]} of {args.moments} match", flush=True)
    return int(min(matches.values()) < args.moments)


if __name__ == "__main__":
    sys.exit(main())
