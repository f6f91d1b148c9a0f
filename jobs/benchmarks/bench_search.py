"""The search alone, beside faiss and a float32 product, in CPU seconds of one core.

python jobs/benchmarks/bench_search.py VECTORS/large
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from distbli import read_vectors
from distbli.align import finish, starts
from distbli.align.settings import Finishing
from distbli.core.arrays import Floats, Pairs, unit
from distbli.core.language import Language
from distbli.search import tile
from distbli.search.cells import divide
from distbli.search.neighbours import Indexed, nearest, rescored

K, TIMED, CHECKED, SQUARE = 16, 20_000, 2000, 8000
# 128-bit vectors for numba and for OpenBLAS alike, as on Arm.
PORTABLE = {
    "NUMBA_CPU_NAME": "x86-64",
    "NUMBA_CPU_FEATURES": "+sse2",
    "OPENBLAS_CORETYPE": "Nehalem",
}


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[Any, float]:
    seconds = []
    for _ in range(repeats):
        start, result = time.process_time(), work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def kernel() -> None:
    x, y = map(unit, np.random.default_rng(0).standard_normal((2, SQUARE, 300), np.float32))
    scores = np.ones((SQUARE, SQUARE), np.float32)
    own = timed(lambda: nearest(x, y, K, K), 5)[1]
    bare = timed(lambda: np.matmul(x, y.T, out=scores), 5)[1]
    print(
        f"{tile.USED.dot or tile.USED.octets or 'portable'}: {x.size * SQUARE / own / 1e9:.0f} G "
        f"products a second with both sides' lists, {bare / own:.2f} times a bare float32 product"
    )


def mapped(folder: Path) -> list[Floats]:
    tables = (read_vectors(folder / f"{name}.vec", max_words=200_000) for name in ("de", "en"))
    de, en = (Language.of(table.words, table.vectors) for table in tables)
    start, settings = starts.from_stage("identical", de, en), Finishing(spelling=True)
    learned = finish.learn(de, en, start, Pairs.of([], []), settings)
    sides = (learned.source, de), (learned.target, en)
    return [unit(side.apply(language.words, language.vectors)) for side, language in sides]


def indexes(x: Floats, y: Floats) -> None:
    queries = x[:: len(x) // TIMED][:TIMED].copy()
    checked = queries[:: TIMED // CHECKED].copy()

    def report(name: str, building: float, search: Callable[[Floats], Any], asked: Floats) -> None:
        rows, seconds = timed(lambda: search(asked))
        found = rescored(checked, y, rows[:: len(asked) // CHECKED].astype(np.int32)).scores[:, 0]
        whole = seconds * len(x) / len(asked)
        print(
            f"{name}: {building:.1f} + {whole:.1f} s, {np.mean(found >= best - 1e-5):.1%} nearest"
        )

    (best, _), seconds = timed(lambda: faiss.knn(checked, y, K, faiss.METRIC_INNER_PRODUCT))
    best = best[:, 0]
    print(f"faiss, exact: {seconds * len(x) / CHECKED:.0f} s")
    report("8 bits, every word", 0, lambda some: nearest(some, y, K).forward.rows, checked)
    nearest(x[:9], Indexed(y[:9000], divide(y[:9000], y[:99])), K)  # compiles
    table, building = timed(lambda: Indexed(y, divide(y, x)))
    building += timed(lambda: nearest(x[:1], table, K))[1]
    name = f"8 bits, {table.cells.visits} of {len(table.cells.centres)} cells"
    report(name, building, lambda some: nearest(some, table, K).forward.rows, queries)
    factory = f"IVF1024,PQ{y.shape[1] // 2}x4fs,RFlat"
    index = faiss.index_factory(y.shape[1], factory, faiss.METRIC_INNER_PRODUCT)
    building = timed(lambda: (index.train(y[::4].copy()), index.add(y)))[1]
    faiss.ParameterSpace().set_index_parameter(index, "k_factor_rf", 4)
    for visits in (32, 64):
        faiss.extract_index_ivf(index).nprobe = visits
        name = f"faiss {factory}, {visits} cells"
        report(name, building, lambda some: index.search(some, K)[1], queries)


if __name__ == "__main__":
    with threadpool_limits(1):
        kernel()
        if folders := sys.argv[1:]:
            subprocess.run([sys.executable, __file__], env=os.environ | PORTABLE, check=True)
            indexes(*mapped(Path(folders[0])))
