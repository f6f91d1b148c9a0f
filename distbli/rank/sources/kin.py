"""What the text and the seeds say of a word's kin: its other forms, and its other spellings."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import hypot, log

import numpy as np
import scipy.sparse as sp

from distbli.core.arrays import WordPair
from distbli.core.ranking import Choice, Ranking
from distbli.core.spelling import romanise
from distbli.core.words import normalise_words
from distbli.rank.shares import SHARPNESS
from distbli.text.bitext import Bitext

ORIGIN = "kin"
_RUN_LETTERS = 3, 4, 5
_MOST_HOLDERS = 300  # a run of letters in more words than this is an affix, and makes no kin
_LEAST_ALIKE = 0.2
_DOUBLED = re.compile(r"(.)\1")


class Kin:
    """Lends a word the translations of the words that are spelt like it.

    Two words are as alike as the cosine of their runs of letters, in which rare runs count most.
    """

    def __init__(self, bitext: Bitext, seeds: Sequence[WordPair]) -> None:
        chances = _linked(bitext) | {pair: 1.0 for pair in seeds if _is_word(pair[0])}
        self._rows = _numbered(word for word, _ in chances)
        targets = _numbered(target for _, target in chances)
        self._targets = list(targets)
        cells = [self._rows[word] for word, _ in chances], [targets[one] for _, one in chances]
        shape = len(self._rows), len(targets)
        self._chances = sp.csr_array((list(chances.values()), cells), shape, np.float32)
        runs = list(map(_runs, romanise(list(self._rows))))
        self._holders = Counter(run for own in runs for run in own)
        self._columns = _numbered(run for run, n in self._holders.items() if n <= _MOST_HOLDERS)
        self._words_by_run = self._profiles(runs).T.tocsr()

    def translate(self, terms: Sequence[str], k: int) -> Ranking:
        """The k translations that each term is lent most. Its own links and seeds do not count."""
        runs = [
            _runs(own) if _is_word(term) else []
            for term, own in zip(terms, romanise(terms), strict=True)
        ]
        alike = (self._profiles(runs) @ self._words_by_run).tocoo()
        own_rows = np.array([self._rows.get(term, -1) for term in terms], int)
        is_kin = (alike.data >= _LEAST_ALIKE) & (alike.col != own_rows[alike.row])
        alike.data = np.where(is_kin, alike.data**3, 0)
        lent = alike.tocsr() @ self._chances
        lent.sort_indices()
        ranking = Ranking.empty(terms, k)
        for position in range(len(terms)):
            own = slice(*lent.indptr[position : position + 2])
            amounts, targets = lent.data[own], lent.indices[own]
            entries = [
                Choice(
                    self._targets[targets[at]],
                    log(amounts[at]) / SHARPNESS,
                    min(amounts[at], 1),
                    ORIGIN,
                )
                for at in np.argsort(-amounts, kind="stable")[:k]
            ]
            ranking.set_entries(position, entries)
        return ranking

    def _profiles(self, runs: list[list[str]]) -> sp.csr_array:
        """Each word's runs of letters as a row of length 1, less those that can make no kin."""
        values, columns, ends = [], [], [0]
        for own in runs:
            rarities = [log((len(self._rows) + 2) / (self._holders[run] + 1)) for run in own]
            length = hypot(*rarities)
            for run, rarity in zip(own, rarities, strict=True):
                if run in self._columns:
                    values.append(rarity / length)
                    columns.append(self._columns[run])
            ends.append(len(values))
        return sp.csr_array((values, columns, ends), (len(runs), len(self._columns)), np.float32)


def _linked(bitext: Bitext) -> dict[WordPair, float]:
    """How likely each pair of linked words is a translation, by the links alone."""
    source, target, links = bitext.source, bitext.target, bitext.links
    words, others = links.source.pair_words, links.target.pair_words
    # A frequent word, such as an article, is linked to many that it does not translate.
    is_mutual = np.minimum(4 * links.pair_links / target.counts[others], 1)
    chances = links.pair_links / (source.counts[words] + 2) * np.sqrt(is_mutual)
    keys = normalise_words(target.usual_forms, target.cutting.lowercase, target.language)
    return {
        (source.words[word], keys[other]): chance
        for word, other, chance in zip(words, others, chances.tolist(), strict=True)
        if _is_word(source.words[word]) and not target.punctuation[other]
    }


def _is_word(term: str) -> bool:
    """Phrases and numbers that look alike mean different things."""
    return not any(letter.isspace() or letter.isdigit() for letter in term)


def _runs(romanised: str) -> list[str]:
    """A word's distinct runs of letters. Doubled letters count once, as writers differ on them."""
    word = "<" + _DOUBLED.sub(r"\1", romanised) + ">"
    runs = (word[at : at + size] for size in _RUN_LETTERS for at in range(len(word) - size + 1))
    return list(dict.fromkeys(runs))


def _numbered(texts: Iterable[str]) -> dict[str, int]:
    return {text: number for number, text in enumerate(dict.fromkeys(texts))}
