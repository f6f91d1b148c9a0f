"""Kill an actor, a node or the driver at random moments, and compare with an undisturbed run.

    python jobs/chaos.py [--moments 20] [--seed 0] [KEY=VALUE ...]

Each moment is a run of its own on a three-node cluster on loopback. A killed driver is started
again, and a killed node is replaced after the run. The exit status is 1 unless every run ends with
exactly the tables of one on an embedded Ray. KEY=VALUE changes the job.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from loopback_cluster import (
    LoopbackCluster,
    finish,
    loopback_cluster,
    outcome,
    progress,
    wait_until,
)

FAULTS = ("actor", "node", "driver")
JOB = (
    "pairs=[es-fr,fr-es,es-pt,it-pt]",
    "method=unsupervised",
    "data.max_words=1000",
    "method.anneal.words=600",
    "method.anneal.restarts=2",
    "method.pivots=false",
)


def disturbed_run(
    cluster: LoopbackCluster, job: list[str], out: Path, fault: str, moment: int, choice: float
) -> int:
    """Strike once `moment` results are stored. Returns how many there were just after."""
    run = cluster.start_run(*job, f"out={out}")
    try:
        wait_until(lambda: progress(out) >= moment and cluster.actors(), run)
        if fault == "actor":
            actors = cluster.actors()
            actors[int(choice * len(actors))].kill()
        elif fault == "node":  # not the head, whose loss ends a cluster
            cluster.kill_node(cluster.nodes[1 + int(choice * (len(cluster.nodes) - 1))])
        else:
            run.kill()
        stored = progress(out)
        if fault == "driver":
            run.communicate()
            run = cluster.start_run(*job, f"out={out}")
        finish(run)
    finally:
        run.kill()
    if fault == "node":
        cluster.add_node()
    return stored


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--moments", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    job, rng, matches = [*JOB, *args.overrides], random.Random(args.seed), 0
    with tempfile.TemporaryDirectory() as temp:
        reference = Path(temp, "reference")
        command = [sys.executable, "-m", "distbli", "run", *job, f"out={reference}"]
        subprocess.run(command, check=True)
        expected, total = outcome(reference), progress(reference)
        with loopback_cluster(3) as cluster:
            for at in range(args.moments):
                fault, out = FAULTS[at % len(FAULTS)], Path(temp, str(at))
                # The last few are left out, as the run could end before the fault lands.
                moment = rng.randrange(1, total - 3)
                stored = disturbed_run(cluster, job, out, fault, moment, rng.random())
                same = outcome(out) == expected
                verdict = "too late" if stored == total else "same" if same else "DIFFERENT"
                matches += verdict == "same"
                print(f"{at + 1:2} {fault} killed at {stored} of {total}: {verdict}", flush=True)
    print(f"{matches} of {args.moments} match")
    return int(matches < args.moments)


if __name__ == "__main__":
    sys.exit(main())
