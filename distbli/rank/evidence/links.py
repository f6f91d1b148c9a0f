"""What a word aligner made of a word and its candidate in parallel text."""

import numpy as np

from distbli.core.arrays import Floats
from distbli.core.links import WordLinks
from distbli.rank.evidence import Evidence, column
from distbli.rank.shares import lead

_DOUBT = 0.5  # added to every total, so that a share of next to no links is small


def _links(evidence: Evidence) -> WordLinks:
    assert evidence.space.alignment.links
    return evidence.space.alignment.links


def _of_pair(evidence: Evidence, values: Floats) -> Floats:
    return _links(evidence).look_up(values, evidence.queries.rows[:, None], evidence.rows)


def _of_word(evidence: Evidence, values: Floats) -> Floats:
    return values[evidence.queries.rows[:, None]] + _DOUBT


def _of_candidate(evidence: Evidence, values: Floats) -> Floats:
    return values[evidence.rows] + _DOUBT


@column
def link_count(evidence: Evidence) -> Floats:
    """How often the two are linked, for the other columns."""
    return _of_pair(evidence, _links(evidence).counts)


@column
def log_links(evidence: Evidence) -> Floats:
    """The log of that."""
    return np.log(evidence["link_count"] + 0.05)


@column
def link_share(evidence: Evidence) -> Floats:
    """The candidate's share of the word's links."""
    return evidence["link_count"] / _of_word(evidence, _links(evidence).source.links)


@column
def link_share_back(evidence: Evidence) -> Floats:
    """The word's share of the candidate's links."""
    return evidence["link_count"] / _of_candidate(evidence, _links(evidence).target.links)


@column
def link_lead(evidence: Evidence) -> Floats:
    """The candidate's `link_share` less that of the best other one."""
    return lead(evidence["link_share"], evidence.rivals)


@column
def link_rate(evidence: Evidence) -> Floats:
    """The share of the word's occurrences that are linked to the candidate."""
    return evidence["link_count"] / _of_word(evidence, _links(evidence).source.occurrences)


@column
def link_rate_back(evidence: Evidence) -> Floats:
    """The share of the candidate's occurrences that are linked to the word."""
    return evidence["link_count"] / _of_candidate(evidence, _links(evidence).target.occurrences)


@column
def stem_link_share(evidence: Evidence) -> Floats:
    """The `link_share` of the two stems, which all their forms add to."""
    links = _links(evidence)
    return _of_pair(evidence, links.stem_counts) / _of_word(evidence, links.source.stem_links)


@column
def stem_link_share_back(evidence: Evidence) -> Floats:
    """Their `link_share_back`."""
    links = _links(evidence)
    return _of_pair(evidence, links.stem_counts) / _of_candidate(evidence, links.target.stem_links)


@column
def source_occurrences(evidence: Evidence) -> Floats:
    """The log of how often the word occurs."""
    return np.log(_of_word(evidence, _links(evidence).source.occurrences))


@column
def target_occurrences(evidence: Evidence) -> Floats:
    """The log of how often the candidate occurs."""
    return np.log(_of_candidate(evidence, _links(evidence).target.occurrences))
