"""Time the `.vec` reader against gensim's, and measure its peak memory and its scaling.

    python jobs/benchmarks/bench_formats.py FILE.vec [--words 200000] [--repeats 3]

Every load runs in a fresh process, after its imports, with the file in the page cache. Needs gensim
and Linux. The exit status is 1 if a target is missed.
"""

import argparse
import multiprocessing
import re
import sys
import time
import zlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Load:
    seconds: float
    cpu_seconds: float
    start_bytes: int
    peak_bytes: int
    table_bytes: int
    checksums: dict[str, int]  # of each word's vector


def memory(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) << 10


def load(reader: str, path: str, max_words: int) -> Load:
    if reader == "gensim":
        from gensim.models import KeyedVectors
    else:
        from distbli.formats.vectors.vector_files import read_vectors

    start_bytes, start, cpu_start = memory("VmRSS"), time.perf_counter(), time.process_time()
    if reader == "gensim":
        table = KeyedVectors.load_word2vec_format(path, limit=max_words)
    else:
        table = read_vectors(path, max_words=max_words)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    peak = memory("VmHWM")
    from distbli.core.words import normalise_word

    # gensim keeps every spelling of a word, and distbli the first.
    words = table.index_to_key if reader == "gensim" else table.words
    checksums: dict[str, int] = {}
    for word, row in zip(words, table.vectors, strict=True):
        checksums.setdefault(normalise_word(word), zlib.crc32(row))
    return Load(seconds, cpu_seconds, start_bytes, peak, table.vectors.nbytes, checksums)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="with few repeated words, so that both read as many rows")
    parser.add_argument("--words", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    cases = [("distbli", args.words // 10), ("distbli", args.words), ("gensim", args.words)]
    loads: list[list[Load]] = [[] for _ in cases]
    for _ in range(args.repeats):
        for runs, (reader, words) in zip(loads, cases, strict=True):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                runs.append(pool.apply(load, (reader, args.file, words)))
    tenth, ours, theirs = best = [min(runs, key=lambda run: run.cpu_seconds) for runs in loads]
    print("| reader | words | CPU s | wall s | table MB | after imports MB | peak MB |")
    print("| --- " * 7 + "|")
    for (reader, words), run in zip(cases, best, strict=True):
        sizes = (f"{size / 1e6:.0f}" for size in (run.table_bytes, run.start_bytes, run.peak_bytes))
        times = f"{run.cpu_seconds:.2f} | {run.seconds:.2f}"
        print(f"| {reader} | {words:,} | {times} | {' | '.join(sizes)} |")
    speed, peak = theirs.cpu_seconds / ours.cpu_seconds, ours.peak_bytes / ours.table_bytes
    scaling = ours.cpu_seconds / tenth.cpu_seconds
    checks = {
        "the same values as gensim": theirs.checksums.items() <= ours.checksums.items(),
        f"{speed:.1f} times gensim's speed, for a target of 5": speed >= 5,
        f"a peak of {peak:.2f} times the table, for a target under 3": peak < 3,
        f"{scaling:.1f} times the time for ten times the rows, for at most 13": scaling <= 13,
    }
    for check, met in checks.items():
        print("met:" if met else "MISSED:", check)
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
