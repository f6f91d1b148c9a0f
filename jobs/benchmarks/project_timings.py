"""The serial share of a finished run, and a projection of its time to more cores.

    python jobs/benchmarks/project_timings.py OUT [--wall SECONDS] [--cores 64 512]

Serial time is when no unit was running. `--wall` is the whole command's measured time: it adds the
start of Ray and the lexicon, which `timings/` does not hold. Use a run that was never stopped.

The projection is serial time + max(work / cores, longest chain). The table has no dependencies, so
the chain is given as a range: from the longest unit, to all units of one direction in a row.
`replay.py` simulates the real dependencies.
"""

import argparse
from collections import Counter
from collections.abc import Iterable

from distbli.store.results import Row, open_folder
from distbli.store.schemas import Piece


def covered(units: Iterable[Row]) -> float:
    """The seconds in which at least one of the units was running."""
    total, reached = 0.0, 0.0
    for start, seconds in sorted((unit["start"].timestamp(), unit["seconds"]) for unit in units):
        total += max(start + seconds - max(start, reached), 0)
        reached = max(reached, start + seconds)
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out")
    parser.add_argument("--wall", type=float)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2, 8, 64, 512])
    args = parser.parse_args()
    units = open_folder(args.out).read_table("timings").to_pylist()
    if not units:
        parser.error("the run has no timings yet")
    first = min(unit["start"].timestamp() for unit in units)
    wall = args.wall or max(unit["start"].timestamp() + unit["seconds"] for unit in units) - first
    serial = wall - covered(units)
    by_stage: Counter[str] = Counter()
    by_piece: Counter[Piece] = Counter()
    for unit in units:
        by_stage[unit["stage"]] += unit["seconds"]
        by_piece[Piece.of(unit)] += unit["seconds"]
    work = by_stage.total()
    chains = max(unit["seconds"] for unit in units), max(by_piece.values())

    print(f"{len(units):,} units in {wall:.0f} s; {work:.0f} s of work")
    print(", ".join(f"{stage} {seconds / work:.0%}" for stage, seconds in by_stage.most_common()))
    print(f"serial: {serial:.1f} s, {serial / (serial + work):.1%} of the time on one core")
    print("| cores | projected seconds | projected speed-up |\n| --- | --- | --- |")
    for cores in args.cores:
        least, most = (serial + max(work / cores, chain) for chain in chains)
        gains = f"{(serial + work) / most:.1f} to {(serial + work) / least:.1f}"
        print(f"| {cores} | {least:.0f} to {most:.0f} | {gains} |")


if __name__ == "__main__":
    main()
