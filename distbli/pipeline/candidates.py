"""The candidates step: a shortlist for each word. It runs in the unit that ranks them."""

from distbli.core.arrays import Neighbours
from distbli.pipeline.run_config import DictionarySettings
from distbli.rank.candidates import shortlist, shortlist_both_ways
from distbli.rank.space import Space


def shortlists(space: Space, settings: DictionarySettings, both_ways: bool) -> list[Neighbours]:
    """The shortlists of the dictionary's words, and with `both_ways` of its reverse's too."""
    if both_ways:
        return list(shortlist_both_ways(space, settings.max_words, settings.top_k))
    return [shortlist(space, space.top(settings.max_words), settings.top_k)]
