"""The candidates step: a shortlist for each word, with exact scores."""

from collections.abc import Sequence

from distbli.core.arrays import Neighbours
from distbli.pipeline import shards
from distbli.pipeline.mapping import Mapped
from distbli.pipeline.run_config import Config, DictionarySettings
from distbli.pipeline.work import Work
from distbli.rank.candidates import ranked_both_ways, ranked_shortlist
from distbli.rank.space import Space


def shortlists(space: Space, settings: DictionarySettings) -> list[Sequence[Neighbours] | None]:
    """For the direction and for its reverse, the shortlists of its words and of the way back.

    One search, in the unit that ranks them, gives them all for whole dictionaries. Otherwise they
    are None, and the ranker seeks only those that it needs.
    """
    words = max(len(space.source.words), len(space.target.words))
    is_whole = settings.max_words is None or settings.max_words >= words
    found = ranked_both_ways(space, settings.top_k) if is_whole else None
    return [found, found and found[::-1]]


async def in_shards(work: Work, config: Config, views: Sequence[Mapped]) -> list[Neighbours]:
    """The shortlists of all source words of each view of a large pair."""

    async def shard(side: int, part: slice) -> Neighbours:
        unit = views[side].in_space(config, _of_shard, part, config.dictionary.top_k)
        return await work.compute("dictionary", *unit)

    found = await shards.by_side([view.source.words for view in views], shard)
    return [Neighbours(*side) for side in found]


def _of_shard(space: Space, part: slice, k: int) -> Neighbours:
    return ranked_shortlist(space, space.top(None).part(part), k)
