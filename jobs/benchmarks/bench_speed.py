"""Time whole commands beside the last release and VecMap. Use a quiet machine with two cores.

python jobs/benchmarks/bench_speed.py VECTORS GOLD SCRATCH [--vecmap FOLDER] [--text FOLDER]
    [--only NAME ...]
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import measure
from timed_runs import CHECKOUT, Runner, Timed, as_fast

from distbli import read_vectors
from distbli.core.arrays import blocks, lengths

# VecMap's default --unsupervised had not finished fr-en after this many.
PEER_ITERATIONS = 361
TIMED_ITERATIONS = 20
REPEATS = 3
LARGE, HUGE = 200_000, 1_000_000
FIRST, SECOND, BOTH = slice(1), slice(1, 2), slice(2)


@dataclass(frozen=True)
class Bench(Runner):
    vecmap: Path | None
    text: Path | None

    def large(self, words: int, *overrides: str, folder: str = "", **options: object) -> Timed:
        data = f"data.vectors={folder or self.vectors / 'large'}", f"data.max_words={words}"
        return self.run("pairs=[de-en]", *overrides, *data[::-1], **options)  # type: ignore[arg-type]

    def peer(self, script: str, *arguments: object) -> list[str]:
        one_thread = "env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"
        return [*one_thread, sys.executable, f"{self.vecmap}/{script}", *map(str, arguments)]

    def peer_mapping(self, *mode: object) -> list[str]:
        files = self.vectors / "fr.vec", self.vectors / "en.vec", *self.mapped
        return self.peer("map_embeddings.py", *mode, *files)

    @property
    def mapped(self) -> tuple[Path, Path]:
        return self.scratch / "fr.mapped", self.scratch / "en.mapped"


def times(slow: Timed, fast: Timed) -> str:
    wall = slow.usage.wall_seconds / fast.usage.wall_seconds
    return f"{wall:.2f} times ({slow.usage.cpu_seconds / fast.usage.cpu_seconds:.2f} in CPU time)"


def together(*runs: Callable[[], Timed]) -> list[Timed]:
    with ThreadPoolExecutor(len(runs)) as pool:
        return list(pool.map(lambda run: run(), runs))


def auto(bench: Bench) -> None:
    ratios = []
    for _ in range(REPEATS):
        old, new = (bench.run("pairs=[fr-en]", released=one).usage for one in (True, False))
        ratios.append(old.wall_seconds / new.wall_seconds)
    print(f"=> auto fr-en: {as_fast(ratios)}")


def fresh(bench: Bench) -> None:
    """The first run of an installation, whose numba cache is empty, beside its second."""
    runs = {
        "auto fr-en": [f"data.vectors={bench.vectors}", f"data.gold={bench.gold}", "pairs=[fr-en]"],
        "the demo": [],
    }
    if bench.text:
        pair = f"{min(bench.text.iterdir()).name.partition('.')[0]}-en"
        runs[f"parallel {pair}"] = ["method=parallel", f"data.text={bench.text}", f"pairs=[{pair}]"]
    for name, overrides in runs.items():
        with TemporaryDirectory(dir=bench.scratch) as folder:
            command = [
                "env",
                "-C",
                str(CHECKOUT),
                f"NUMBA_CACHE_DIR={folder}/cache",
                sys.executable,
            ]
            command += ["-m", "distbli", "run", *overrides]
            first, second = (
                measure([*command, f"out={folder}/{out}"], 1, subprocess.DEVNULL) for out in "ab"
            )
        if first.status or second.status:
            sys.exit(f"It failed: {command}")
        compiling = first.cpu_seconds - second.cpu_seconds
        print(f"=> {name}: {compiling:.1f} CPU s of compiling, {second.cpu_seconds:.1f} of work")


def supervised(bench: Bench) -> None:
    own = bench.run("pairs=[fr-en]", "method=supervised", f"data.seeds={bench.gold}").usage
    if not bench.vecmap:
        return
    # Its evaluation translates the words of a dictionary, so this one lists every source word.
    fr, en = (read_vectors(bench.vectors / f"{name}.vec").words for name in ("fr", "en"))
    every = bench.scratch / "every.txt"
    every.write_text("".join(f"{word} {en[0]}\n" for word in fr if len(word.split()) == 1), "utf-8")
    commands = (
        bench.peer_mapping("--supervised", bench.gold / "fr-en.0-5000.txt"),
        bench.peer("eval_translation.py", *bench.mapped, "-d", every, "--retrieval", "csls"),
    )
    mapping, search = (measure(command, 1, subprocess.DEVNULL) for command in commands)
    if mapping.status or search.status:
        sys.exit(f"VecMap failed: {commands}")
    ratio = (mapping.wall_seconds + search.wall_seconds) / own.wall_seconds
    print(f"=> VecMap maps in {mapping} and translates in {search}: {ratio:.2f} times as long")


def unsupervised(bench: Bench) -> None:
    own = bench.run("pairs=[fr-en]", "method=unsupervised").usage
    if not bench.vecmap:
        return
    command, seen = bench.peer_mapping("--unsupervised", "--verbose"), []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as peer:
        for line in peer.stderr or ():
            if line.startswith("ITERATION"):
                seen.append(time.perf_counter())
            if len(seen) > TIMED_ITERATIONS:
                peer.kill()
                break
    if len(seen) <= TIMED_ITERATIONS:
        sys.exit(f"VecMap ended after {len(seen)} iterations: {command}")
    each = (seen[-1] - seen[0]) / TIMED_ITERATIONS
    ratio = each * PEER_ITERATIONS / own.wall_seconds
    print(f"=> VecMap takes {each:.2f} s an iteration: at least {ratio:.0f} times as long")


def pairs(bench: Bench) -> None:
    """The exact way follows on the core that is free first, for the directions that have gold."""
    shutil.rmtree(bench.scratch / "all-pairs", ignore_errors=True)

    def both_ways() -> Timed:
        new = bench.run("pairs=[*-*]", cores=SECOND, keep="all-pairs")
        scored = ",".join(f"{row['src']}-{row['tgt']}" for row in new.rows if row["n_test"])
        bench.run(
            "method.search=exact", "dictionary.max_words=0", f"pairs=[{scored}]", cores=SECOND
        )
        return new

    old, new = together(lambda: bench.run("pairs=[*-*]", released=True), both_ways)
    print(f"=> all pairs: {times(old, new)} as fast")


def large(bench: Bench) -> None:
    bench.large(50_000)  # which also compiles the index's kernels
    faster, with_two = [], []
    for _ in range(REPEATS):
        old, one = bench.large(LARGE, released=True).usage, bench.large(LARGE).usage
        faster.append(old.wall_seconds / one.wall_seconds)
        with_two.append(one.wall_seconds / bench.large(LARGE, cores=BOTH).usage.wall_seconds)
    bench.large(50_000)
    print(f"=> {LARGE:,} words: {as_fast(faster)}")
    print(f"=> two cores against one: {as_fast(with_two)}")


def huge(bench: Bench) -> None:
    (folder := bench.scratch / "padded").mkdir(exist_ok=True)
    for seed, name in enumerate(("de", "en")):
        if not (folder / f"{name}.words").exists():
            pad(bench.vectors / "large" / f"{name}.vec", folder / name, seed)
    fewer, more = (bench.large(words, folder=str(folder)) for words in (LARGE, HUGE))
    print(f"=> {HUGE:,} words take {times(more, fewer)} as long as {LARGE:,}")


def pad(file: Path, to: Path, seed: int) -> None:
    """A table of `HUGE` words: each made-up one is a blend of two real ones, with some noise."""
    table, rng = read_vectors(file, max_words=LARGE), np.random.default_rng(seed)
    real, width = table.vectors / lengths(table.vectors), table.vectors.shape[1]
    padded = np.lib.format.open_memmap(to.with_suffix(".npy"), "w+", np.float32, (HUGE, width))
    padded[: len(real)] = table.vectors
    for part in blocks(HUGE - len(real), 50_000):
        first, second = real[rng.integers(len(real), size=(2, part.stop - part.start))]
        noise = rng.standard_normal(first.shape, np.float32) / width**0.5
        padded[len(real) :][part] = first + 0.5 * second + 0.3 * noise
    made_up = (f"{to.name}~{row}" for row in range(len(real), HUGE))
    to.with_suffix(".words").write_text("\n".join([*table.words, *made_up]), "utf-8")


def search(bench: Bench) -> None:
    script = Path(__file__).with_name("bench_search.py")
    subprocess.run([sys.executable, script, bench.vectors / "large"], check=True)


BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    one.__name__: one for one in (auto, fresh, supervised, unsupervised, search, large, huge, pairs)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("vectors", "gold", "scratch"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--vecmap", type=Path, help="a checkout of VecMap")
    parser.add_argument(
        "--text", type=lambda path: Path(path).resolve(), help="parallel text with English"
    )
    parser.add_argument("--only", nargs="*", choices=BENCHMARKS)
    args = parser.parse_args()
    args.scratch.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.vectors, args.gold, args.scratch, args.vecmap, args.text)
    for released in (True, False):  # fills numba's caches
        bench.run("pairs=[fr-en]", "data.max_words=4000", released=released)
    for name in args.only or BENCHMARKS:
        BENCHMARKS[name](bench)


if __name__ == "__main__":
    main()
