"""Run a long command, and give its CPU time in products, which are sampled while it runs.

    python jobs/benchmarks/products.py VECTORS distbli run ...

A product is numpy's time, on one core, for the whole fr table of VECTORS times the en table.
"""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from statistics import fmean, median

import numpy as np
from measure import measure
from threadpoolctl import threadpool_limits

from distbli.formats.vector_files import read_vectors

_SECONDS_BETWEEN_SAMPLES = 120


class Product:
    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self._x, self._y = x, y
        self._out = np.ones((len(x), len(y)), np.float32)  # ones, so that its pages are mapped

    @classmethod
    def of_benchmark(cls, vectors: Path) -> "Product":
        files = (vectors / "fr.vec", vectors / "en.vec")
        return cls(*(read_vectors(file, max_words=50_000).vectors for file in files))

    def seconds(self, repeats: int = 3) -> float:
        times = []
        with threadpool_limits(1):
            for _ in range(repeats):
                start = time.thread_time()
                np.matmul(self._x, self._y.T, out=self._out)
                times.append(time.thread_time() - start)
        return median(times)

    def two_core_gain(self, repeats: int = 5) -> float:
        """What a second core gives work without any serial part: virtual ones may share units."""

        def half(part: int) -> None:
            rows = slice(part * len(self._x) // 2, (part + 1) * len(self._x) // 2)
            np.matmul(self._x[rows], self._y.T, out=self._out[rows])

        def wall(threads: int) -> float:
            start = time.perf_counter()
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(half, (0, 1)))
            return time.perf_counter() - start

        with threadpool_limits(1):
            return median(wall(1) / wall(2) for _ in range(repeats))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    product = Product.of_benchmark(args.vectors)
    idle, samples = product.seconds(), []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(measure, args.command)
        while not wait([running], _SECONDS_BETWEEN_SAMPLES).done:
            samples.append(product.seconds(1))
    usage = running.result()
    print(f"measured: {usage}")
    for when, seconds in (("before the run", idle), ("during it", fmean(samples or [idle]))):
        print(f"{usage.cpu_seconds / seconds:,.0f} products of {seconds:.2f} s, as timed {when}")
    return usage.status


if __name__ == "__main__":
    sys.exit(main())
