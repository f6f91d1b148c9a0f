"""The verdict step: what the words say of a map that geometry has accepted."""

from dataclasses import replace

from distbli.align.starts import spoiled_count
from distbli.align.witnesses import contradiction
from distbli.core.arrays import Pairs
from distbli.core.directions import Direction
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.run_config import Config
from distbli.pipeline.work import Work


async def checked(work: Work, config: Config, mapped: Mapped, pair: Direction) -> Mapped:
    """The alignment of `pair`, no longer aligned if its seeds or shared words contradict it."""
    if config.method.reads_text or not mapped.spaces_match:
        return mapped
    if mapped.is_reversed:  # both directions of a map get one answer
        return (await checked(work, config, mapped.reversed(), (pair[1], pair[0]))).reversed()
    seeds = mapped.seeds or Pairs.of([], [])
    spoiled = spoiled_count(seeds.size, config.method.seeds)
    seeds = Pairs(seeds.source[spoiled:], seeds.target[spoiled:])
    arguments = mapped.source, mapped.target, replace(mapped.alignment, aligned=True), seeds, pair
    _, found = await work.kept("verdict", "check", contradiction, *arguments)
    alignment = replace(mapped.alignment, aligned=found is None)
    return replace(mapped, alignment=alignment, contradiction=found)


def same_table(first: str, second: str) -> str:
    """The warning for two languages whose words and vectors are the same."""
    return (
        f"{' and '.join(sorted((first, second)))} hold the same words and vectors, so one is "
        "probably a copy of the other: between them every word translates to itself"
    )
