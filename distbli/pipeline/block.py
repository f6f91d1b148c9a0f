"""A block: jobs of one point that share their tables, which one worker does from start to end."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from distbli.core.errors import InputError
from distbli.execution.block import BlockPool, HandedBack
from distbli.execution.pool import Shared
from distbli.execution.units import Cache
from distbli.formats import locations
from distbli.pipeline.aligning import Groundwork
from distbli.pipeline.job import JobRunner
from distbli.pipeline.listener import Listener
from distbli.pipeline.load import Library, Read, VectorFiles
from distbli.pipeline.plan import Job, Point
from distbli.pipeline.work import Work
from distbli.store.folder import RunFolder
from distbli.store.journal import Published
from distbli.store.records import Timing
from distbli.store.schemas import SOURCE_FOLDERS

# Searches are many long units, and indexing a text takes the user's files.
STAGES_OF_THE_DRIVER = "restart", "spectral", "entries"


@dataclass(frozen=True)
class Block:
    """Each of the `jobs` lacks only its point, which is large and so is sent once for all."""

    out: str
    jobs: Sequence[Callable[[Point], Job]]
    shared: list[str]  # the fingerprints of its languages' groundwork, tables and texts

    @classmethod
    def of(cls, folder: RunFolder, jobs: list[Job], shared: list[Shared]) -> "Block":
        """The block of these jobs, whose unit gets `shared`."""

        def without_point(job: Job) -> Callable[[Point], Job]:
            return partial(Job, **{name: one for name, one in vars(job).items() if name != "point"})

        fingerprints = [one.fingerprint for one in shared]
        return cls(folder.location, list(map(without_point, jobs)), fingerprints)


@dataclass
class BlockReport(Listener):
    """What became of a block's jobs."""

    published: Published = field(default_factory=Published)
    handed_back: list[int] = field(default_factory=list)  # by their places in the block
    units: list[Timing] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def unit_done(self, timing: Timing) -> None:
        self.units.append(timing)


def run_block(block: Block, point: Point, *shared: Any) -> BlockReport:
    """The unit of a block. `shared` are the values that the block names."""
    pool = BlockPool(dict(zip(block.shared, shared, strict=True)), refused=STAGES_OF_THE_DRIVER)
    groundwork = [one for one in shared if isinstance(one, Groundwork)]
    jobs = [job(point) for job in block.jobs]
    return asyncio.run(work_through(jobs, groundwork, pool, NotingFolder(block.out)))


async def work_through(
    jobs: list[Job], groundwork: list[Groundwork], pool: BlockPool, folder: "NotingFolder"
) -> BlockReport:
    """Do the jobs in turn. Each is stored as it ends, so a kill loses only the one in hand."""
    report = BlockReport()
    library = _StoredLanguages(folder, report.warnings.append)
    runner = JobRunner(Cache(pool, folder, report.unit_done), library, report)
    for laid in groundwork:
        runner.build_on(jobs[0].point, laid)
    for place, job in enumerate(jobs):
        try:
            _require_same_dictionaries(job)
            report.published.add(await runner.run(job))
        except HandedBack:
            report.handed_back.append(place)
        pool.forget()
    report.published.sizes.update(folder.sizes)
    return report


def _require_same_dictionaries(job: Job) -> None:
    """On a worker, the path of a gold or seed file may lead to another file, or to none."""
    inputs, both_ways = job.point.inputs, (job.pair, job.pair[::-1])
    files = {listed.get(pair) for listed in (inputs.gold, inputs.seeds) for pair in both_ways}
    try:
        if any(locations.stamp(file) != inputs.stamp(file) for file in filter(None, files)):
            raise HandedBack
    except InputError:
        raise HandedBack from None


class _StoredLanguages(Library):
    """Reads no user's vectors: failing to do so on one worker must not decide a pair's route."""

    async def _read(self, files: VectorFiles, work: Work) -> Read:
        raise HandedBack


class NotingFolder(RunFolder):
    """Notes the `sizes` of its new records, so that the driver need not read them to check them."""

    def __init__(self, out: str) -> None:
        super().__init__(out)
        self.sizes: dict[tuple[str, str], int] = {}

    def write_bytes(self, data: bytes | memoryview, *names: str) -> None:
        """See `RunFolder.write_bytes`."""
        super().write_bytes(data, *names)
        if names[0] in SOURCE_FOLDERS:
            self.sizes[names[0], names[-1]] = len(data)
