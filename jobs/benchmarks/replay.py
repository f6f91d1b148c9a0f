"""Simulate all pairs of many languages on a large cluster, from measured timings.

    PYTHONPATH=jobs python jobs/benchmarks/replay.py VECTORS MEMO [--like de en ko] [--cores 64 512]

Each made-up language stands for one of the real ones in VECTORS. The run's own code asks for the
units and schedules them, on a made-up clock. A unit is computed and timed once for each choice of
real languages, and that is kept in the folder MEMO; its copies take the same CPU seconds and give
the same result. So routes, waits and the starts of actors are real, and the network is not there.
Two copies of one language count as a pair that aligns, though they share all their words.
The lexicon is left out: `bench_lexicon.py` times it.
"""

import argparse
import asyncio
import pickle
import tempfile
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from simulated_cluster import Handle, SimulatedSite, VirtualLoop, simulate

from distbli.align import unshared
from distbli.align.verdict import Unshared
from distbli.config.compose import compose_sweep
from distbli.core.language import Language
from distbli.execution import guard
from distbli.execution.block import BlockPool, HandedBack
from distbli.execution.capacity import GB, Node
from distbli.execution.pool import Shared, execute, in_flight, size_of
from distbli.execution.running import beside
from distbli.execution.units import Cache
from distbli.formats.vectors.vector_files import read_vectors
from distbli.pipeline import bulk, job
from distbli.pipeline.aligning import Groundwork
from distbli.pipeline.block import (
    STAGES_OF_THE_DRIVER,
    Block,
    NotingFolder,
    run_block,
    work_through,
)
from distbli.pipeline.listener import Listener
from distbli.pipeline.load import Library, Loaded, Read, VectorFiles, as_language
from distbli.pipeline.plan import Plan, Point
from distbli.pipeline.planning import make_plan
from distbli.pipeline.run import job_limit
from distbli.pipeline.run_config import Config
from distbli.pipeline.translators import with_translator
from distbli.store.folder import RunFolder
from distbli.store.journal import Published
from distbli.store.records import Computed, Timing, array_digest, fingerprint
from distbli.store.schemas import Piece

# Ray is imported, and must never start: left alone, it does so at the first call that needs it.
with guard.environment(guard.LOOPBACK_ONLY | {"RAY_ENABLE_AUTO_CONNECT": "0"}):
    from distbli.execution.actors import ActorPool
    from distbli.execution.worker import Call, Outcome

_NODE_CORES = 16


def real(name: str) -> str:
    return name.partition("_")[0]


class Recording:
    """The real languages, and the result and CPU seconds of each distinct unit on them."""

    def __init__(self, vectors: Path, names: list[str], memo: Path) -> None:
        self.languages: dict[str, Language] = {}
        self.load_seconds: dict[str, float] = {}
        self._memo, self._known = memo, dict[str, tuple[Any, float]]()
        memo.mkdir(parents=True, exist_ok=True)
        for name in names:
            start = time.process_time()
            table = read_vectors(vectors / f"{name}.vec", max_words=50_000, language=name)
            self.languages[name] = as_language(table, name)
            self.load_seconds[name] = time.process_time() - start

    def unit(self, function: Any, keys: list[str | None], values: list[Any]) -> tuple[Any, float]:
        if function is unshared.measure and values[0] is values[1]:
            return Unshared(share=1.0, signal=values[2].signal), 0.0  # see this file's top
        named = [real(key) if key else _plain(one) for key, one in zip(keys, values, strict=True)]
        if function is with_translator:
            named[1] = None  # the name of the translator, which holds the made-up languages'
        key = fingerprint(function.__name__, named)
        if key not in self._known:
            if not (file := self._memo / key).exists():
                start = time.process_time()
                value = execute("", function, values, "", 1)[0]
                value = None if function is with_translator else value  # dictionaries are large
                file.write_bytes(pickle.dumps((value, time.process_time() - start)))
            self._known[key] = pickle.loads(file.read_bytes())
        return self._known[key]


def _plain(value: Any) -> Any:
    """An argument without the made-up names in it."""
    if callable(value):
        return value.__name__
    if isinstance(value, list) and value and isinstance(value[0], Piece):
        return len(value)
    is_pair = isinstance(value, tuple) and all(isinstance(one, str) for one in value)
    return list(map(real, value)) if is_pair else value


class InMemory(NotingFolder):
    """A run's records. Under vectors/, each made-up language's name is the key of its real one."""

    def __init__(self, out: str, recording: Recording) -> None:
        super().__init__(out)
        self._recording, self._records = recording, dict[str, Any]()

    def write_record(self, folder: str, key: str, value: object) -> None:
        self._records[key] = value

    def find_record(self, folder: str, key: str, kind: Any) -> Any:
        return self._records.get(key)

    def read_record(self, folder: str, key: str, kind: Any) -> Any:
        return self._recording.languages[real(key)] if folder == "vectors" else self._records[key]

    def is_whole(self, *names: str) -> bool:
        return True


class ReplayingSite(SimulatedSite):
    """Its actors sleep for the recorded time, and for `overhead`, which counts as idle."""

    leaves_files_to_driver = False

    def __init__(self, cores: int, recording: Recording, config: Config, overhead: float) -> None:
        size = min(cores, _NODE_CORES)
        super().__init__({str(at): Node(size, 4 * size * GB) for at in range(cores // size)})
        self.settings, self._recording, self._overhead = config.ray, recording, overhead
        self.folder, self.busy_seconds = InMemory(config.out, recording), 0.0

    def create(self, memory: int) -> Handle:
        handle: Any = super().create(memory)
        handle.run = SimpleNamespace(remote=self._run)
        handle.fetch = SimpleNamespace(remote=lambda load: (self._fetch(load()), load()))
        return handle

    def put(self, value: Any) -> Any:
        return value

    async def _take(self, stage: str, seconds: float) -> Timing:
        self.busy_seconds += seconds
        start = asyncio.get_running_loop().time()
        await asyncio.sleep(seconds + self._overhead)
        return Timing(stage, "", start, seconds)

    async def _fetch(self, language: Language) -> Outcome:
        return Outcome(size_of(language), await self._take("load", 0))

    async def _run(self, call: Call, *shared: Any) -> Outcome:
        inputs = dict(zip(call.shared, shared, strict=True))
        values = [inputs.get(at, one) for at, one in enumerate(call.arguments)]
        if call.stage == "load":
            _, files, owner = values[1].args  # of `read_language`
            return await self._load(files, owner)
        if call.function is run_block:
            return await self._block(values[0], values[1], values[2:])
        keys = list(map(call.shared.get, range(len(values))))
        value, timing = await self.unit(call.stage, call.function, keys, values, call.keep)
        return Outcome(value, timing, is_kept=True)

    async def unit(
        self, stage: str, function: Any, keys: list[str | None], values: list[Any], keep: Any
    ) -> tuple[Any, Timing]:
        value, seconds = self._recording.unit(function, keys, values)
        timing = await self._take(stage, seconds)
        return keep(value, timing) if keep else value, timing

    async def _load(self, files: VectorFiles, owner: Piece) -> Outcome:
        timing = await self._take("load", self._recording.load_seconds[real(files.name)])
        loaded = Loaded(files.name, len(self._recording.languages[real(files.name)].words))
        self.folder.write_record("units", files.key, read := Computed(loaded, timing, owner))
        return Outcome(Read(read), timing)

    async def _block(self, block: Block, point: Point, shared: list[Any]) -> Outcome:
        start = (await self._take("pairs", 0)).start
        groundwork = [one for one in shared if isinstance(one, Groundwork)]
        jobs = [make(point) for make in block.jobs]
        report = await work_through(jobs, groundwork, ReplayingBlockPool(self), self.folder)
        seconds = asyncio.get_running_loop().time() - start
        return Outcome(report, Timing("pairs", "", start, seconds))


class ReplayingBlockPool(BlockPool):
    def __init__(self, site: ReplayingSite) -> None:
        super().__init__({}, STAGES_OF_THE_DRIVER)
        self._site = site

    async def call(
        self, stage: str, function: Any, arguments: Any, *_: Any, **options: Any
    ) -> tuple[Any, Timing]:
        if stage in STAGES_OF_THE_DRIVER:
            raise HandedBack
        keys = [one.fingerprint if isinstance(one, Shared) else None for one in arguments]
        values = [one.load() if isinstance(one, Shared) else one for one in arguments]
        return await self._site.unit(stage, function, keys, values, options.get("keep"))


async def replay(plan: Plan, site: ReplayingSite, driver: float) -> str:
    """One row of the table. The `driver` spends these seconds on each direction."""
    loop, statuses, held = asyncio.get_running_loop(), Counter[str](), []
    assert isinstance(loop, VirtualLoop)
    pool = ActorPool(site, await site.survey(), is_embedded=False)  # type: ignore[arg-type]
    library = Library(site.folder, lambda _: None)
    tasks = bulk.tasks(plan.jobs, Cache(pool, site.folder), library, Listener())

    async def work() -> None:
        async for published in in_flight(tasks, partial(job_limit, pool)):
            statuses.update(row["status"] for row in published.rows)
            loop.spend(driver * len(published.rows))

    async def count_held() -> None:
        while True:
            before = loop.time()
            await asyncio.sleep(0.1)
            held.append(site.held * (loop.time() - before))

    await beside(beside(work(), count_held()), pool.maintain())
    cores, busy = sum(node.slots for node in site.nodes.values()), site.busy_seconds
    shares = f"{busy / cores / loop.time():.0%} | {busy / sum(held):.0%}"
    times = f"{busy:,.0f} | {loop.time():,.0f}"
    return f"| {cores} | {1000 * driver:g} | {times} | {shares} | {dict(statuses)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("vectors", type=Path)
    parser.add_argument("memo", type=Path)
    parser.add_argument("--like", nargs="+", help="the real languages; by default all")
    parser.add_argument("--languages", type=int, default=100)
    parser.add_argument("--cores", type=int, nargs="+", default=[512])
    parser.add_argument("--driver-ms", type=float, nargs="+", default=[0], help="a direction")
    parser.add_argument("--overhead", type=float, default=0.03, help="seconds beside each unit")
    args = parser.parse_args()
    names = args.like or sorted(file.stem for file in args.vectors.glob("*.vec"))
    recording = Recording(args.vectors, names, args.memo)

    def rows_alone(_: RunFolder, drafts: list[Any], *__: Any) -> Published:
        return Published([draft.row for draft in drafts])

    def digest_once(array: Any) -> str:
        """Copies of a unit share their arrays. Each is held, so that its id is not used again."""
        if id(array) not in digests:
            digests[id(array)] = array_digest(array), array
        return digests[id(array)][0]

    digests: dict[int, tuple[str, Any]] = {}
    with (
        tempfile.TemporaryDirectory() as temp,
        patch.object(job, "publish", rows_alone),
        patch("distbli.store.records.array_digest", digest_once),
    ):
        for at, name in enumerate(islice(cycle(names), args.languages)):
            Path(temp, f"{name}_{at}.vec").symlink_to(args.vectors.resolve() / f"{name}.vec")
        files = ",".join(f"{file.stem}:{file}" for file in Path(temp).iterdir())
        (config,) = compose_sweep(Config, [f"data.vectors={{{files}}}", f"out={temp}/out"], None)
        plan = make_plan([config])
        print(f"{plan.pending:,} directions among copies of {' '.join(names)}")
        print("| cores | driver ms | work s | wall s | busy | of the cores held | results |")
        for cores in args.cores:
            for milliseconds in args.driver_ms:
                own = replace(config, ray=replace(config.ray, num_cpus=cores))
                site = ReplayingSite(cores, recording, own, args.overhead)
                print(simulate(replay(plan, site, milliseconds / 1000)), flush=True)


if __name__ == "__main__":
    main()
