"""A word aligner: how often each word of a parallel text is linked to each of the other language.

Expectation maximisation learns the chance that one word translates another, and where in the other
line a translation tends to stand. No link of a single line is kept, only sums for word pairs.
"""

from dataclasses import dataclass

import numpy as np

from distbli.core.links import LinkedWords, WordLinks
from distbli.text.corpus import EncodedCorpus
from distbli.text.link_counts import ZONES, TextSide, expected_links, meetings
from distbli.text.segments import Lines, frozen, occurrences
from distbli.text.text_settings import LinkSettings

_UNLINKED = 0.1  # the weight of having no link, against 1 for all links together
_STEM_WEIGHT = 100.0  # the links at which a word's own count as much as those of its stem
_FEWEST = 0.01  # a pair with fewer links is dropped


@dataclass(frozen=True)
class _Vocabulary:
    """A language's words as the aligner numbers them: those asked for, then the others' stems."""

    text: TextSide
    stems: np.ndarray  # each number's stem
    seen: np.ndarray  # its tokens in the lines

    @classmethod
    def of(
        cls, corpus: EncodedCorpus, lines: np.ndarray, words: list[str], letters: int
    ) -> "_Vocabulary":
        known: dict[str, int] = {}
        stems = np.array([known.setdefault(w[: letters or None], len(known)) for w in corpus.words])
        rows = {word: row for row, word in enumerate(words)}
        numbers = np.array([rows.get(word, -1) for word in corpus.words], np.int64)
        numbers = np.where(numbers < 0, len(words) + stems, numbers)
        stem_of = np.zeros(numbers.max() + 1, np.int64)
        stem_of[numbers] = stems
        seen = np.bincount(numbers, occurrences(corpus, lines))
        unlinked = (_UNLINKED * seen / seen.sum()).astype(np.float32)
        text = TextSide(*frozen(corpus.ids, corpus.line_offsets), lines, numbers, unlinked)
        return cls(text, stem_of, seen)

    def over_stems(self, values: np.ndarray) -> np.ndarray:
        """For each number, the sum of the values of all that have its stem."""
        return np.bincount(self.stems, values)[self.stems]

    def totals(self, numbers: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """For each number, the sum of its pairs' counts."""
        return np.bincount(numbers, counts, len(self.stems))


def word_links(
    corpora: tuple[EncodedCorpus, EncodedCorpus],
    lines: Lines,
    words: tuple[list[str], list[str]],
    settings: LinkSettings,
) -> WordLinks:
    """The links between the two lists of `words`, by their rows, in these pairs of `lines`.

    Other words take part as their stems. Memory follows the number of word pairs that share a line.
    """
    sides = [
        _Vocabulary.of(*one, settings.stem_letters)
        for one in zip(corpora, lines, words, strict=True)
    ]
    texts = sides[0].text, sides[1].text
    prior = np.ones((ZONES, ZONES))  # no word order is assumed
    keys, counts = meetings(*texts)
    stem_pairs = _stem_pairs(sides, keys)
    for done in range(settings.rounds):
        chances = _chances(sides, keys, counts, stem_pairs)
        counts, (links, token_pairs) = expected_links(*texts, keys, chances, prior)
        # Each two zones' share of linked tokens. Without the root, place would outvote the words.
        prior = np.sqrt((links + 1) / (token_pairs + token_pairs.sum() / (links.sum() + 1)))
        # The first round is too unsure to be as strict.
        keep = counts > (_FEWEST if done else _FEWEST / 10)
        keys, counts, stem_pairs = keys[keep], counts[keep], stem_pairs[keep]

    order = np.argsort(keys)
    counts, stem_pairs, numbers = counts[order], stem_pairs[order], _numbers(keys[order])
    asked = (numbers[0] < len(words[0])) & (numbers[1] < len(words[1]))

    def linked(at: int) -> LinkedWords:
        side, totals = sides[at], sides[at].totals(numbers[at], counts)
        by_word = (a[: len(words[at])] for a in (side.seen, totals, side.over_stems(totals)))
        return LinkedWords(numbers[at][asked], *(a.astype(np.float32) for a in by_word))

    by_pair = counts, np.bincount(stem_pairs, counts)[stem_pairs]
    return WordLinks(linked(0), linked(1), *(a[asked].astype(np.float32) for a in by_pair))


def _numbers(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def _stem_pairs(sides: list[_Vocabulary], keys: np.ndarray) -> np.ndarray:
    """A number for each word pair, which is the same where both stems are."""
    source, target = _numbers(keys)
    stems = sides[0].stems[source] << 32 | sides[1].stems[target]
    return np.unique(stems, return_inverse=True)[1].astype(np.uint32)


def _chances(
    sides: list[_Vocabulary], keys: np.ndarray, counts: np.ndarray, stem_pairs: np.ndarray
) -> np.ndarray:
    """The chance of each pair's target given its source, and the reverse, as (pairs, 2).

    A rare word leans on all words that begin as it does, which matters where words inflect.
    """
    numbers, chances = _numbers(keys), np.empty((len(keys), 2), np.float32)
    stem_counts = np.bincount(stem_pairs, counts)[stem_pairs]
    for at in (0, 1):
        given, other = sides[at], sides[1 - at]
        totals = given.totals(numbers[at], counts)
        per_link = _STEM_WEIGHT / np.maximum(given.over_stems(totals), _FEWEST)
        within_stem = other.seen / np.maximum(other.over_stems(other.seen), 1)
        lent = stem_counts * per_link[numbers[at]] * within_stem[numbers[1 - at]]
        chances[:, at] = (counts + lent) / (totals + _STEM_WEIGHT)[numbers[at]]
    return chances
