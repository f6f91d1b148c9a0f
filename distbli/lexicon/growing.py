"""The compiled loops that grow a concept from a link, and that decide whether it is kept.

Other concepts decide only whether one is given up, so several threads can `grow` at once.
"""

from typing import NamedTuple

import numpy as np

from distbli.core.arrays import Floats, Ints
from distbli.core.kernels import inlined_kernel, inner_kernel, kernel

MIN_STRENGTH = 0.3  # the mean weight of the links that let a word join
HEAD_VOTES = 2  # so that words which only agree with each other do not shift a concept's sense
# A concept accounts for a link if it holds both words with this share of the link's weight.
ACCOUNTED_SHARE = 0.7
# A concept is given up once its head has this many more words that it had before than new ones.
# With up to 25 languages, `keep` would refuse it in any case.
_HOPELESS_LEAD = 12


class Network(NamedTuple):
    """Each link under both its words. Those of a word are at `starts[word] : starts[word + 1]`."""

    starts: Ints
    link: Ints
    neighbour: Ints  # the word at the other end
    weight: Floats
    incoming: Floats  # the confidence that the neighbour translates to the word
    language: Ints  # of each word
    compared: np.ndarray  # for each two languages, whether a dictionary joins them


class Tally(NamedTuple):
    """What the first words of a growing concept add up to. Each thread needs its own."""

    candidates: Ints  # the head, and then each word that a first word links to
    order: Ints  # for each word, its place among those; this and the next three are 0 for others
    weight: Floats  # for each word, of its links to first words
    outgoing: Floats  # for each word, of its confidence that it translates to them
    is_seconded: np.ndarray  # for each word, whether one besides the head links to it
    member: Ints  # for each word, its place among the members, or -1
    votes: Ints  # for each language, of the first words that it was compared with
    first: Ints  # for each language, its first word, or -1
    strongest: Ints  # for each language, its best candidate, or -1

    @classmethod
    def empty(cls, network: Network) -> "Tally":
        """The tally between two concepts."""
        words, languages = len(network.language), len(network.compared)
        return cls(
            candidates=np.zeros(words, np.int32),
            order=np.zeros(words, np.int32),
            weight=np.zeros(words, np.float32),
            outgoing=np.zeros(words, np.float32),
            is_seconded=np.zeros(words, np.bool_),
            member=np.full(words, -1, np.int32),
            votes=np.zeros(languages, np.int32),
            first=np.full(languages, -1, np.int32),
            strongest=np.full(languages, -1, np.int32),
        )


# A row for each word of a concept, which `concepts.Members` explains.
MEMBER = np.dtype(
    [
        ("seed", np.int32),
        ("word", np.int32),
        ("is_first", np.bool_),
        ("votes", np.int32),
        ("strength", np.float64),
        ("outgoing", np.float32),
        ("head_link", np.int32),  # or -1; the head has its partner's
    ],
    align=True,
)
# A row for each link between two words of a concept.
INNER_LINK = np.dtype(
    [
        ("seed", np.int32),
        ("link", np.int32),
        ("is_accounted", np.bool_),
        ("joins_first_words", np.bool_),
        ("has_head", np.bool_),
    ],
    align=True,
)


@kernel()
def grow(
    heads: Ints, partners: Ints, network: Network, joins_first_words: np.ndarray, tally: Tally
) -> tuple[np.ndarray, np.ndarray]:
    """The members and the inner links of the concept of each seed, which has these two ends.

    `joins_first_words` marks the links that do so in a concept that has been kept.
    """
    members, inner = np.empty(0, MEMBER), np.empty(0, INNER_LINK)
    member_count = inner_count = np.int64(0)  # a literal 0 would have each callee compiled twice
    for seed in range(len(heads)):
        members = _with_room(members, member_count, len(network.compared))
        start = member_count
        firsts, candidates = _add_first_words(
            heads[seed], partners[seed], network, joins_first_words, tally, members[start:]
        )
        if firsts:
            members = _with_room(members, start + firsts, candidates)
            further = _add_further_words(candidates, network, tally, members[start + firsts :])
            member_count += firsts + further
        _clear(tally, candidates)
        concept, most_links = members[start:member_count], np.int64(0)
        for member in concept:
            member.seed = seed
            most_links += network.starts[member.word + 1] - network.starts[member.word]
        inner = _with_room(inner, inner_count, most_links)
        inner_count += _add_inner_links(concept, network, tally, inner[inner_count:])
    return members[:member_count], inner[:inner_count]


@kernel()
def keep(
    seeds: Ints, inner: np.ndarray, is_accounted: np.ndarray, joins_first_words: np.ndarray
) -> np.ndarray:
    """Which of the concepts that grew from the links `seeds` say something new, in their order.

    The two masks over all links hold what the kept concepts say, and are brought up to date.
    """
    is_kept, end = np.zeros(len(seeds), np.bool_), 0
    for seed in range(len(seeds)):
        start, new, repeated = end, 0, 0
        while end < len(inner) and inner[end].seed == seed:
            if inner[end].has_head and inner[end].joins_first_words:
                if joins_first_words[inner[end].link]:
                    repeated += 1
                else:
                    new += 1
            end += 1
        # With few new words it is no other sense of the head, but the same with a form changed.
        if not is_accounted[seeds[seed]] and new > repeated:
            is_kept[seed] = True
            for found in inner[start:end]:
                is_accounted[found.link] |= found.is_accounted
                joins_first_words[found.link] |= found.joins_first_words
    return is_kept


@inner_kernel
def _with_room(rows: np.ndarray, used: int, more: int) -> np.ndarray:
    if used + more <= len(rows):
        return rows
    larger = np.empty(2 * (used + more), rows.dtype)
    for at in range(used):
        larger[at] = rows[at]
    return larger


@inlined_kernel
def _add_first_words(
    head: np.int32,
    partner: np.int32,
    network: Network,
    joins_first_words: np.ndarray,
    tally: Tally,
    members: np.ndarray,
) -> tuple[int, int]:
    """The two words of a link, and then a word for each language in reach, the strongest first.

    Returns how many `members` and how many candidates that makes: no members if it is given up.
    """
    tally.candidates[0], tally.weight[head] = head, 1  # a weight marks it as listed
    candidates = _count_links(head, network, tally, np.int64(1))
    _describe(members[0], partner, network, tally)
    members[0].word = head  # which is as sure as its partner
    count, joining, lead, unfilled = 1, partner, 0, 0
    for is_compared in network.compared[network.language[head]]:
        unfilled += 1 if is_compared else 0
    while joining >= 0:
        _describe(members[count], joining, network, tally)
        if members[count].head_link >= 0:
            lead += 1 if joins_first_words[members[count].head_link] else -1
            unfilled -= 1
            if lead >= unfilled or lead >= _HOPELESS_LEAD:
                return 0, candidates
        count += 1
        candidates = _count_links(joining, network, tally, candidates)
        joining = _strongest(network, tally)
    return count, candidates


@inlined_kernel
def _strongest(network: Network, tally: Tally) -> np.int32:
    """The best candidate of the languages without a first word, or -1. The earliest wins a tie."""
    found, best = np.int32(-1), MIN_STRENGTH
    for language in range(len(tally.first)):
        word = tally.strongest[language]
        if word >= 0 and tally.first[language] < 0:
            strength = _strength(word, network, tally)
            is_earlier = found >= 0 and tally.order[word] < tally.order[found]
            if strength > best or (strength == best and is_earlier):
                found, best = word, strength
    return found


@inlined_kernel
def _count_links(first: int, network: Network, tally: Tally, candidates: int) -> int:
    """Add a new first word's links to the tally, and return the new number of `candidates`."""
    is_head = first == tally.candidates[0]
    votes = HEAD_VOTES if is_head else 1
    tally.first[network.language[first]] = first
    for language in range(len(tally.first)):
        if network.compared[network.language[first], language]:
            tally.votes[language] += votes
            word = tally.strongest[language]
            if word >= 0 and _strength(word, network, tally) == 0:
                tally.strongest[language] = -1
    for at in range(network.starts[first], network.starts[first + 1]):
        word = network.neighbour[at]
        if tally.weight[word] == 0:
            tally.candidates[candidates], tally.order[word] = word, candidates
            candidates += 1
        tally.weight[word] += votes * network.weight[at]
        tally.outgoing[word] += votes * network.incoming[at]
        tally.is_seconded[word] |= not is_head
        # A language's words have the same votes, so their weights alone decide.
        rival = tally.strongest[network.language[word]]
        lead = tally.weight[word] - tally.weight[rival] if rival >= 0 else 1
        if lead > 0 or (lead == 0 and tally.order[word] < tally.order[rival]):
            tally.strongest[network.language[word]] = word
    return candidates


@inlined_kernel
def _add_further_words(candidates: int, network: Network, tally: Tally, members: np.ndarray) -> int:
    """The other strong candidates, and their number.

    They are compared with first words alone. If the head's language had some too, "bench" beside
    "bank" would pass as a translation of "Ufer" beside "Bank".
    """
    count, of_head = 0, network.language[tally.candidates[0]]
    for word in tally.candidates[:candidates]:
        language = network.language[word]
        is_further = language != of_head and word != tally.first[language]
        if is_further and _strength(word, network, tally) > MIN_STRENGTH:
            _describe(members[count], word, network, tally)
            count += 1
    return count


@inlined_kernel
def _clear(tally: Tally, candidates: int) -> None:
    for word in tally.candidates[:candidates]:
        tally.weight[word] = tally.outgoing[word] = tally.order[word] = 0
        tally.is_seconded[word] = False
    for language in range(len(tally.votes)):
        tally.votes[language] = 0
        tally.first[language] = tally.strongest[language] = -1


@inlined_kernel
def _strength(word: int, network: Network, tally: Tally) -> float:
    votes = tally.votes[network.language[word]]
    if votes > HEAD_VOTES and not tally.is_seconded[word]:  # it is of the head's other sense
        return 0.0
    return np.float64(tally.weight[word]) / votes


@inlined_kernel
def _describe(member: np.record, word: int, network: Network, tally: Tally) -> None:
    member.word, member.is_first = word, tally.first[network.language[word]] < 0
    member.votes = tally.votes[network.language[word]]
    member.strength = _strength(word, network, tally)
    member.outgoing = np.float64(tally.outgoing[word]) / member.votes
    head = tally.candidates[0]
    at = network.starts[head] + tally.order[word] - 1  # the head's links gave the first candidates
    member.head_link = network.link[at] if at < network.starts[head + 1] else -1


@inlined_kernel
def _add_inner_links(members: np.ndarray, network: Network, tally: Tally, inner: np.ndarray) -> int:
    """Each link between two of a concept's members, and their number."""
    count = 0
    for place in range(len(members)):
        member = members[place]
        for at in range(network.starts[member.word], network.starts[member.word + 1]):
            earlier = tally.member[network.neighbour[at]]
            if earlier >= 0:
                other, found = members[earlier], inner[count]
                needed = ACCOUNTED_SHARE * network.weight[at]
                found.seed, found.link, found.has_head = member.seed, network.link[at], earlier == 0
                found.is_accounted = member.strength >= needed and other.strength >= needed
                found.joins_first_words = member.is_first and other.is_first
                count += 1
        tally.member[member.word] = place
    for place in range(len(members)):
        tally.member[members[place].word] = -1
    return count
