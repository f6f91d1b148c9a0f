"""The compiled loops that grow a concept from each link that no concept accounts for yet."""

from typing import NamedTuple

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.core.kernels import kernel
from distbli.lexicon.links import Links

MIN_STRENGTH = 0.3  # the mean weight of the links that let a word join
HEAD_VOTES = 2  # so that words which only agree with each other do not shift a concept's sense
# A concept accounts for a link if it holds both words with this share of the link's weight.
ACCOUNTED_SHARE = 0.7


class Network(NamedTuple):
    """The links, arranged by word. Those of a word are `link[starts[word] : starts[word + 1]]`."""

    links: Links
    weight: Floats  # of each link
    starts: Ints
    link: Ints
    language: Ints  # of each word
    compared: np.ndarray  # for each two languages, whether a dictionary joins them


class _Tally(NamedTuple):
    """Sums over the first words of the growing concept. They are 0 between concepts."""

    weight: Floats  # for each word, of its links to them
    outgoing: Floats  # for each word, of its confidence that it translates to them
    is_seconded: np.ndarray  # for each word, whether one besides the head links to it
    votes: Ints  # for each language, of the votes of those that it was compared with


class _Member(NamedTuple):
    """A word as it joins a concept. `concepts.Members` explains the fields."""

    word: int
    is_first: bool
    votes: int
    strength: float
    outgoing: float


@kernel()
def grow(seeds: Ints, heads: Ints, network: Network) -> tuple[Ints, Floats]:
    """A concept for each of the links `seeds`, in order, unless an earlier one accounts for it.

    `heads` has one end of each seed. Returns two tables with a row for each word of each concept:
    its seed's place, word, is_first and votes; and its strength and outgoing.
    """
    count = len(network.language)
    tally = _Tally(
        weight=np.zeros(count, np.float32),
        outgoing=np.zeros(count, np.float32),
        is_seconded=np.zeros(count, np.bool_),
        votes=np.zeros(len(network.compared), np.int64),
    )
    is_accounted = np.zeros(len(network.weight), np.bool_)
    joins_first_words = np.zeros(len(network.weight), np.bool_)  # of an earlier concept
    no_places = np.full(count, -1)
    found = []
    for at in range(len(seeds)):
        if is_accounted[seeds[at]]:
            continue
        members = _grown(seeds[at], heads[at], network, tally)
        inner = _inner_links(members, network, no_places)
        new = repeated = 0
        for link, source, target in inner:
            if source.is_first and target.is_first and heads[at] in (source.word, target.word):
                if joins_first_words[link]:
                    repeated += 1
                else:
                    new += 1
        if new <= repeated:  # no other sense of the head, but the same with a form or two changed
            continue
        for link, source, target in inner:
            if min(source.strength, target.strength) >= ACCOUNTED_SHARE * network.weight[link]:
                is_accounted[link] = True
            if source.is_first and target.is_first:
                joins_first_words[link] = True
        for member in members:
            found.append((at, member))

    places, means = np.empty((len(found), 4), np.int32), np.empty((len(found), 2), np.float32)
    for row, (at, member) in enumerate(found):
        places[row] = at, np.int64(member.word), np.int64(member.is_first), member.votes
        means[row] = member.strength, member.outgoing
    return places, means


@kernel()
def _grown(seed: int, head: int, network: Network, tally: _Tally) -> list[_Member]:
    """The two words of a link, then a first word for each language in reach, then further words."""
    language, links = network.language, network.links
    joining = links.source[seed] if links.target[seed] == head else links.target[seed]
    first_word = np.full(len(network.compared), -1)
    first_word[language[head]] = head
    candidates = [head]
    tally.weight[head] = 1  # which marks it as listed there
    _count_links(head, HEAD_VOTES, network, tally, candidates)
    partner = _member(joining, True, network, tally)
    members = [_Member(head, True, partner.votes, partner.strength, partner.outgoing)]

    while joining >= 0:
        members.append(_member(joining, True, network, tally))
        first_word[language[joining]] = joining
        _count_links(joining, 1, network, tally, candidates)
        joining, best_strength = np.int32(-1), MIN_STRENGTH
        for word in candidates:
            if first_word[language[word]] < 0:
                strength = _member(word, True, network, tally).strength
                if strength > best_strength:
                    joining, best_strength = word, strength

    # Further words are compared with first words alone. If the head's language had some too,
    # "bench" beside "bank" would pass as a translation of "Ufer" beside "Bank".
    for word in candidates:
        if language[word] != language[head] and word != first_word[language[word]]:
            member = _member(word, False, network, tally)
            if member.strength > MIN_STRENGTH:
                members.append(member)
        tally.weight[word] = tally.outgoing[word] = 0
        tally.is_seconded[word] = False
    tally.votes[:] = 0
    return members


@kernel()
def _count_links(
    first: int, votes: int, network: Network, tally: _Tally, candidates: list[int]
) -> None:
    """Add a new first word's links to the tally. `candidates` has the head, and all they reach."""
    links = network.links
    for link in network.link[network.starts[first] : network.starts[first + 1]]:
        if links.target[link] == first:
            word, outgoing = links.source[link], links.forward[link]
        else:
            word, outgoing = links.target[link], links.backward[link]
        if tally.weight[word] == 0:
            candidates.append(word)
        tally.weight[word] += votes * network.weight[link]
        tally.outgoing[word] += votes * outgoing
        if first != candidates[0]:
            tally.is_seconded[word] = True
    for language, is_compared in enumerate(network.compared[network.language[first]]):
        if is_compared:
            tally.votes[language] += votes


@kernel()
def _member(word: int, is_first: bool, network: Network, tally: _Tally) -> _Member:
    votes = tally.votes[network.language[word]]
    if votes > HEAD_VOTES and not tally.is_seconded[word]:  # it is of the head's other sense
        return _Member(word, is_first, votes, 0.0, 0.0)
    return _Member(word, is_first, votes, tally.weight[word] / votes, tally.outgoing[word] / votes)


@kernel()
def _inner_links(
    members: list[_Member], network: Network, place: Ints
) -> list[tuple[int, _Member, _Member]]:
    """Each link between two members, with both. `place` has -1 for each word, before and after."""
    for at, member in enumerate(members):
        place[member.word] = at
    inner = []
    for member in members:
        for link in network.link[network.starts[member.word] : network.starts[member.word + 1]]:
            target = network.links.target[link]
            if target != member.word and place[target] >= 0:
                inner.append((link, member, members[place[target]]))
    for member in members:
        place[member.word] = -1
    return inner
