"""The candidates step: a shortlist for each word. It runs in the unit that ranks them."""

from collections.abc import Sequence

from distbli.core.arrays import Neighbours
from distbli.pipeline.run_config import DictionarySettings
from distbli.rank.candidates import shortlist_both_ways
from distbli.rank.space import Space


def shortlists(space: Space, settings: DictionarySettings) -> list[Sequence[Neighbours] | None]:
    """For the direction and for its reverse, the shortlists of its words and of the way back.

    One search gives them all for whole dictionaries. Otherwise they are None, and the ranker seeks
    only those that it needs.
    """
    words = max(len(space.source.words), len(space.target.words))
    is_whole = settings.max_words is None or settings.max_words >= words
    found = shortlist_both_ways(space, settings.top_k) if is_whole else None
    return [found, found and found[::-1]]
