"""The sources of a direction that is composed through third languages, in place of an alignment."""

import asyncio

from distbli.align.verdict import Verdict
from distbli.execution.pool import Shared
from distbli.pipeline.bridges import VIA, described
from distbli.pipeline.load import Library
from distbli.pipeline.plan import Job
from distbli.pipeline.sources import Outcome, Sources, StoredBridges
from distbli.rank.sources.seeds import Seeds
from distbli.store.records import fingerprint
from distbli.store.results import Row
from distbli.store.schemas import SEEDS, WordList


async def composed(job: Job, library: Library) -> Sources:
    """The job's bridges, and any seeds that its direction has."""
    (src, tgt), bridges = job.pair, job.bridges
    lack = "it has no text or vectors of its own"
    if job.point.inputs.has_evidence(job.pair):
        lack = "its own text or vectors did not align"
    outcome = Outcome(
        Verdict(f"{lack}, so it is {described(bridges)}"),
        signal=max(bridge.signal for bridge in bridges),
        agreement=None,
        way=VIA,
        start=VIA,
        via=tuple(bridge.language for bridge in bridges),
        source_words=max(_words(bridge.first, src) for bridge in bridges),
        target_words=max(_words(bridge.second, tgt) for bridge in bridges),
        restarts=[],
    )
    stored = StoredBridges.of(library.folder, job.pair, bridges)
    vocabularies = Sources(outcome, bridges=stored).vocabularies
    return Sources(outcome, bridges=stored, seeds=await _seeds(job, library, vocabularies))


def _words(leg: Row, language: str) -> int:
    return leg["n_src_words"] if leg["src"] == language else leg["n_tgt_words"]


async def _seeds(job: Job, library: Library, vocabularies: list[WordList]) -> Shared | None:
    if not (seeded := job.point.seeded_as(job.pair)):
        return None
    is_turned = seeded != job.pair
    in_order = vocabularies[::-1] if is_turned else vocabularies
    seeds = Seeds(await library.word_pairs(job.point, seeded, "seeds", in_order))
    seeds = seeds.reversed() if is_turned else seeds
    key = fingerprint(seeds.pairs)
    await asyncio.to_thread(library.folder.write_record, SEEDS, key, seeds)
    return library.record(SEEDS, key, Seeds)
