"""Time `distbli translate` and `distbli export` on a finished run of one config and seed.

    python jobs/benchmarks/bench_export.py OUT de-en [--directions 462] [--top-k 1]

For the export, the pair's dictionary is linked under as many other language names as asked for.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from distbli.store.folder import RunFolder
from distbli.store.results import open_folder, read_results, select_point
from distbli.store.schemas import Piece, encode_rows


def measure(label: str, *arguments: object, repeats: int = 1) -> None:
    """The best of `repeats`, each in a new process. measure.py polls too slowly for these."""
    command = [sys.executable, "-m", "distbli", *map(str, arguments)]
    figures = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {command}")
        cpu = usage.ru_utime + usage.ru_stime
        figures.append((time.perf_counter() - start, cpu, usage.ru_maxrss / 1024))
    wall, cpu, memory = map(min, zip(*figures, strict=True))
    print(f"{label:<44}{wall:8.2f} s wall{cpu:8.2f} s CPU{memory:7.0f} MiB peak", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    parser.add_argument("pair")
    parser.add_argument("--directions", type=int, default=462)
    parser.add_argument("--top-k", type=int, default=1)
    args = parser.parse_args()
    folder = open_folder(args.out)
    (row,) = select_point([r for r in read_results(folder) if Piece.of(r).pair == args.pair])
    dictionary = folder.read_piece("dictionaries", Piece.of(row), ["source"])
    words = dictionary["source"].unique().to_pylist()[1000:1002]
    print(f"{row['n_src_words']:,} x {row['n_tgt_words']:,} words, {len(dictionary):,} rows")

    translate = ("translate", args.out, args.pair)
    measure("translate, written dictionary", *translate, "--", *words, repeats=3)
    measure("translate, through the map", *translate, "-k", 100, "--", *words, repeats=3)
    measure("export, one direction", "export", args.out, "--pairs", args.pair)
    with tempfile.TemporaryDirectory() as scratch:
        many = RunFolder(Path(scratch, "run"))
        with many.writing():
            for at in range(args.directions):
                piece = Piece.of(own := row | {"src": f"l{at}"})
                many.write_bytes(encode_rows("results", piece, [own]), "results", piece.file_name)
                link = Path(many.path("dictionaries", piece.file_name))
                link.symlink_to(folder.path("dictionaries", Piece.of(row).file_name))
        label = f"export, {args.directions} directions, --top-k {args.top_k}"
        measure(label, "export", many.location, "--top-k", args.top_k)


if __name__ == "__main__":
    main()
