"""Time whole commands in products, and beside a peer. Use a quiet machine. Linux only.

    python jobs/benchmarks/bench_speed.py VECTORS GOLD [--peer 'COMMAND'] [--only NAME ...]

A product is numpy's time, on one core, for the whole fr table times the en table. A virtual
machine's speed drifts, so it is taken before and after each command. The peer is VecMap's
`map_embeddings.py` with its interpreter. Every run is into a new folder.
"""

import argparse
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import numpy as np
from measure import POLL_SECONDS, Usage, measure
from products import Product

from distbli.store.results import open_folder, read_results

# VecMap's default --unsupervised had not finished fr-en after this many.
PEER_ITERATIONS = 361
TIMED_ITERATIONS = 20
SIZES = (5000, 20_000, 50_000, 200_000)


@dataclass(frozen=True)
class Bench:
    vectors: Path
    gold: Path
    peer: list[str]
    product: Product

    def run(
        self, cores: int, *overrides: str, stage: str = "", poll_seconds: float = POLL_SECONDS
    ) -> tuple[Usage, list[float]]:
        """Prints the figures, and returns them with the seconds of one stage's units."""
        before = self.product.seconds()
        with TemporaryDirectory() as out, Path(out, "log").open("w+") as log:
            data = [f"data.vectors={self.vectors}", f"data.gold={self.gold}", f"out={out}/run"]
            command = [sys.executable, "-m", "distbli", "run", *data, *overrides]
            usage = measure(command, cores, log, poll_seconds)
            if usage.status:
                sys.exit(Path(out, "log").read_text())
            folder = open_folder(f"{out}/run")
            score = fmean(row["p_at_1"] for row in read_results(folder))
            timings = folder.read_table("timings").to_pylist()
        product = (before + self.product.seconds()) / 2
        stages = dict.fromkeys((unit["stage"] for unit in timings), 0.0)
        for unit in timings:
            stages[unit["stage"]] += unit["seconds"]
        print(
            f"{' '.join(overrides)} on {cores} core(s): {usage}, "
            f"{usage.wall_seconds / product:.1f} products of {product:.2f} s, "
            f"P@1 {100 * score:.1f}\n    "
            + ", ".join(f"{name} {seconds:.1f} s" for name, seconds in stages.items()),
            flush=True,
        )
        return usage, [unit["seconds"] for unit in timings if unit["stage"] == stage]

    def peer_command(self, out: str, *mode: str) -> list[str]:
        files = [str(self.vectors / "fr.vec"), str(self.vectors / "en.vec"), f"{out}/a", f"{out}/b"]
        return ["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", *self.peer, *mode, *files]


def auto(bench: Bench) -> None:
    bench.run(1, "pairs=[fr-en]", "method=auto")


def unsupervised(bench: Bench) -> None:
    own, _ = bench.run(1, "pairs=[fr-en]", "method=unsupervised")
    if not bench.peer:
        return
    with TemporaryDirectory() as out:
        command, seen = bench.peer_command(out, "--unsupervised", "--verbose"), []
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as peer:
            for line in peer.stderr or ():
                seen += [time.perf_counter()] * line.startswith("ITERATION")
                if len(seen) > TIMED_ITERATIONS:
                    peer.kill()
                    break
    if len(seen) <= TIMED_ITERATIONS:
        sys.exit(f"the peer ended after {len(seen)} iterations: {shlex.join(command)}")
    each = (seen[-1] - seen[0]) / TIMED_ITERATIONS
    total = each * PEER_ITERATIONS
    ratio = total / own.wall_seconds
    print(f"peer: {each:.2f} s an iteration, so over {total:.0f} s: at least {ratio:.0f} times")


def supervised(bench: Bench) -> None:
    bench.run(1, "pairs=[fr-en]", "method=supervised", f"data.seeds={bench.gold}")
    if bench.peer:
        with TemporaryDirectory() as out, Path(out, "log").open("w") as log:
            seeds = str(bench.gold / "fr-en.0-5000.txt")
            usage = measure(bench.peer_command(out, "--supervised", seeds), 1, log)
        print(f"peer --supervised, mapping only: {usage}, exit status {usage.status}")


def greedy(bench: Bench) -> None:
    settings = ("method=aldarmaki2018", "method.greedy.restarts=2", "dictionary.max_words=0")
    _, restarts = bench.run(1, "pairs=[fr-en]", *settings, stage="restart")
    square = np.random.default_rng(0).random((2000, 2000), np.float32)
    product = Product(square, square.copy()).seconds(15)
    each = median(restarts)
    print(f"a restart: {each:.2f} s, {each / product:.1f} products of {product:.3f} s")


def sizes(bench: Bench) -> None:
    for words in SIZES:
        large = f"data.vectors={bench.vectors / 'large'}"
        bench.run(1, large, "pairs=[de-en]", f"data.max_words={words}")


def cores(bench: Bench) -> None:
    limits = [bench.product.two_core_gain()]
    # Watching has a core to itself beside one worker, but takes its time from two.
    one, two = (bench.run(count, "pairs=[*-en]", poll_seconds=1)[0] for count in (1, 2))
    busy = [usage.cpu_seconds / usage.wall_seconds for usage in (one, two)]
    limits.append(bench.product.two_core_gain())
    print(
        f"two cores are {one.wall_seconds / two.wall_seconds:.2f} times as fast as one, and "
        f"{busy[1] / busy[0]:.2f} times as busy; for bare products they were "
        f"{limits[0]:.2f} before and {limits[1]:.2f} after"
    )


BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    one.__name__: one for one in (auto, unsupervised, supervised, greedy, sizes, cores)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--peer", type=shlex.split, default=[])
    parser.add_argument("--only", nargs="*", choices=BENCHMARKS)
    args = parser.parse_args()
    bench = Bench(args.vectors, args.gold, args.peer, Product.of_benchmark(args.vectors))
    for name in args.only or BENCHMARKS:
        BENCHMARKS[name](bench)


if __name__ == "__main__":
    main()
