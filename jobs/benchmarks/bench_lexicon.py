"""Time the lexicon of all pairs of many languages.

    python jobs/benchmarks/bench_lexicon.py [--languages 22] [--words 20000]

No alignment runs: the stored results are made up, with the size and the form of real ones.
"""

import argparse
import json
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from distbli.config.compose import compose_sweep
from distbli.core.language import Language
from distbli.execution.limits import allowed_cores
from distbli.pipeline.lexicon import stale_lexicon
from distbli.pipeline.lexicon_shards import plan_shards, read_shard
from distbli.pipeline.load import keep_language
from distbli.pipeline.plan import Plan
from distbli.pipeline.planning import make_plan
from distbli.pipeline.run_config import Config
from distbli.pipeline.spellings import write_spellings
from distbli.pipeline.versions import VERSIONS
from distbli.search.neighbours import THREADS
from distbli.store.concept_table import read_lexicon
from distbli.store.dictionaries import encode_dictionary
from distbli.store.results import index_results, read_results
from distbli.store.schemas import Provenance, encode_rows

_RIGHT = 0.7  # the share of first choices that name the same concept
_RANKS = 10


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    seconds = f"{time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} CPU s"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kB
    print(f"{what}: {seconds}; peak so far {peak:.2f} GB")


def make_up_results(plan: Plan, count: int) -> None:
    (point,), folder, rng = plan.points, plan.folder, np.random.default_rng(0)
    words = {name: [f"{name}w{at}" for at in range(count)] for name in point.inputs.languages}
    keys = {
        name: keep_language(folder, Language.of(listed, np.ones((count, 2), np.float32))).key
        for name, listed in words.items()
    }
    for key in keys.values():
        write_spellings(folder, key, [])
    arrays, config = {name: pa.array(listed) for name, listed in words.items()}, point.config
    folder.write_record("maps", "any", None)
    for src, tgt in point.inputs.directions:
        piece, inputs = point.piece((src, tgt)), point.dependencies((src, tgt), [], True)
        vectors = keys[src], keys[tgt]
        made = Provenance(
            inputs=inputs,
            gold=None,
            reversed=src > tgt,
            map="any",
            vectors=vectors,
            links=None,
            texts=(),
            seeds=None,
            trust={"map": 1.0},
            source_file=None,
            versions=VERSIONS,
            ranker=point.ranker,
        )
        row = {"status": "aligned", "signal": 2.0, "via": [], "config": json.dumps(config.identity)}
        row["provenance"] = msgspec.json.encode(made).decode()
        Path(folder.path("results", piece.file_name)).write_bytes(
            encode_rows("results", piece, [row])
        )
        targets = rng.integers(count, size=(count, _RANKS))
        targets[:, 0] = np.where(rng.random(count) < _RIGHT, np.arange(count), targets[:, 0])
        falling = rng.uniform(0.3, 1, targets.shape) / np.arange(1, _RANKS + 1) ** 3
        confidence = falling.ravel().astype(np.float32)
        columns = {
            "source": arrays[src].take(np.repeat(np.arange(count), _RANKS)),
            "target": arrays[tgt].take(targets.ravel()),
            "rank": np.tile(np.arange(1, _RANKS + 1, dtype=np.int32), count),
            "score": confidence,
            "confidence": confidence,
            "origin": pa.repeat("vocabulary", len(confidence)),
        }
        data = encode_dictionary(piece, pa.table(columns))
        Path(folder.path("dictionaries", piece.file_name)).write_bytes(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--languages", type=int, default=22)
    parser.add_argument("--words", type=int, default=20_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp:
        for at in range(args.languages):
            Path(temp, f"l{at}.vec").write_bytes(b"0" * 2**20)  # as much as planning reads of one
        configs = compose_sweep(Config, [f"data.vectors={temp}", f"out={temp}/out"], None)
        plan, point = make_plan(configs), (configs[0].config_id, configs[0].seed)
        with plan.folder.writing():
            make_up_results(plan, args.words)
        index_results(plan.folder)
        rows = read_results(plan.folder)
        with timed("the driver's part, without its calls to workers"):
            stale = stale_lexicon(plan.folder, *point, rows)
            assert stale
            _, shards = plan_shards(stale.rows)
        with timed("the shards, which workers share"):
            for shard in shards:
                read_shard(plan.folder, shard)
        THREADS.set(allowed_cores())  # as for the last unit of a run
        with timed("the whole lexicon, with its shards"):
            stale.write()
        print(f"{len(read_lexicon(plan.folder, *point)):,} words in concepts")


if __name__ == "__main__":
    main()
