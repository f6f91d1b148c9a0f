"""Time `distbli translate` and `export`, and a whole export against the last release's.

    python jobs/benchmarks/bench_export.py VECTORS GOLD [--pair de-en] [--directions 462]

Each version runs the pair. Its dictionary is then linked under as many other language names as
asked for. Both versions must export the release's folder to the same bytes.
"""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from timed_runs import CHECKOUT, RELEASE, Runner, as_fast

_TURNS = 5
_INDEX = """
import sys
from distbli.store.results import index_results, open_folder
index_results(open_folder(sys.argv[1]))
"""


def python_of(source: Path) -> list[str]:
    """The command of a Python that imports distbli from this folder."""
    return ["env", f"PYTHONPATH={source}", sys.executable, "-P"]


def measure(
    label: str,
    *arguments: object,
    repeats: int = 1,
    source: Path = CHECKOUT,
    output: Path = Path(os.devnull),
) -> float:
    """Print the best of `repeats`, and return its seconds. measure.py polls too slowly."""
    command = [*python_of(source), "-m", "distbli", *map(str, arguments)]
    figures = []
    for _ in range(repeats):
        start = time.perf_counter()
        with output.open("wb") as file:
            process = subprocess.Popen(command, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {command}")
        cpu = usage.ru_utime + usage.ru_stime
        figures.append((time.perf_counter() - start, cpu, usage.ru_maxrss / 1024))
    wall, cpu, memory = map(min, zip(*figures, strict=True))
    print(f"{label:<44}{wall:8.2f} s wall{cpu:8.2f} s CPU{memory:7.0f} MiB peak", flush=True)
    return wall


def stored(run: Path, table: str) -> Path:
    """The file of a run's only direction."""
    (file,) = (run / table).glob("*~*.parquet")
    return file


def with_many_sources(run: Path, directions: int, source: Path) -> Path:
    """A folder that repeats a run's only direction, in the format of the version at `source`."""
    many = run.with_name(f"{run.name}-many")
    for table in ("results", "dictionaries"):
        (many / table).mkdir(parents=True)
    shutil.copy(run / "distbli.json", many)
    file = stored(run, "results")
    result = pq.read_table(file)
    column, src = result.column_names.index("src"), result["src"][0].as_py()
    for at in range(directions):
        name = file.name.replace(f"_{src}~", f"_l{at}~")
        renamed = result.set_column(column, "src", pa.array([f"l{at}"]))
        pq.write_table(renamed, many / "results" / name)
        (many / "dictionaries" / name).symlink_to(stored(run, "dictionaries"))
    subprocess.run([*python_of(source), "-c", _INDEX, many], check=True)  # as a run does
    return many


def time_one_direction(run: Path, pair: str) -> None:
    sources = pq.read_table(stored(run, "dictionaries"), columns=["source"])["source"]
    words = sources.unique().to_pylist()[1000:1002]
    print(f"a dictionary of {len(sources):,} rows")
    translate = "translate", run, pair
    measure("translate, written dictionary", *translate, "--", *words, repeats=3)
    measure("translate, through the map", *translate, "-k", 100, "--", *words, repeats=3)
    measure("export, one direction", "export", run)


def time_whole_export(runner: Runner, directions: int, top_k: int) -> None:
    def export(label: str, source: Path, run: Path, to: str) -> float:
        arguments = "export", run, "--top-k", top_k
        return measure(label, *arguments, source=source, output=runner.scratch / to)

    old = with_many_sources(runner.scratch / "old", directions, runner.release)
    new = with_many_sources(runner.scratch / "new", directions, CHECKOUT)
    cores = len(os.sched_getaffinity(0))
    print(f"export of {directions} directions, --top-k {top_k}, on {cores} cores")
    ratios = []
    for _ in range(_TURNS):
        before = export(RELEASE, runner.release, old, "released.tsv")
        ratios.append(before / export("this checkout", CHECKOUT, new, "new.tsv"))
    export("this checkout, on the release's folder", CHECKOUT, old, "old.tsv")
    if not filecmp.cmp(runner.scratch / "released.tsv", runner.scratch / "old.tsv", shallow=False):
        sys.exit("the two versions export different files from one folder")
    print(f"=> {as_fast(ratios)}; the same bytes from the release's folder")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("vectors", type=Path)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--pair", default="de-en")
    parser.add_argument("--directions", type=int, default=462)
    parser.add_argument("--top-k", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(args.vectors.resolve(), args.gold.resolve(), Path(scratch))
        runner.run(f"pairs=[{args.pair}]", released=True, keep="old")
        runner.run(f"pairs=[{args.pair}]", keep="new")
        time_one_direction(runner.scratch / "new", args.pair)
        time_whole_export(runner, args.directions, args.top_k)


if __name__ == "__main__":
    main()
