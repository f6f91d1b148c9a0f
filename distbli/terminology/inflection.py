"""Which words are forms of one word, as a text's own vocabulary shows it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from operator import eq
from typing import NamedTuple
from unicodedata import normalize

import regex
from rapidfuzz.distance import Postfix, Prefix

from distbli.text.unspaced import has_unspaced

_ACCENTS = regex.compile(r"[\p{Mn}&&\p{Diacritic}]", regex.V1)
_STEM = 3  # letters that two forms share at least
_LONG_STEM = 6
_FREE_ENDING = 2  # letters that need no other word to show them to be an ending
_LONGER = 3  # letters that a form may have more than another, if the stem changes as well
_AFFIX = 6  # letters at most
_WORD = 4  # an ending of so many letters that is also a word makes a compound
_COMMON = 0.001  # of all words, that have a common affix
_PRODUCTIVE = 0.004  # of all words, that a rule of inflection makes
# Of the words with such a rule's ending, the share whose base form is in the text too.
_RELIABLE, _REGULAR = 0.3, 0.6


def folded(word: str) -> str:
    """A word without capitals and accents, which inflection may change: `Bäume` gives `baume`."""
    if word.isascii() or has_unspaced(word):
        return word.lower()
    return _ACCENTS.sub("", normalize("NFD", word.lower()))


def ends(word: str) -> tuple[str, str]:
    """The first and the last letters of a word. Words that are akin share one of the two."""
    return word[:_STEM], word[-_WORD:]


class Inflection(NamedTuple):
    """A word that seems to be a form of another. Both are rows of the vocabulary."""

    form: int
    base: int
    is_regular: bool  # by one of the language's surest rules, as the English plural is


class Affixes:
    """The endings and prefixes of a vocabulary, whose `words` come most frequent first."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = [folded(word) for word in words]
        self._rows: dict[str, int] = {}
        for row, word in enumerate(self.words):
            if not any(map(str.isdigit, word)):
                self._rows.setdefault(word, row)
        self._fewest = max(3, _COMMON * len(self._rows))
        self._alternate = cache(self._are_alternating)

    def are_akin(self, first: str, second: str) -> bool:
        """Whether two `folded` words that translate the same term are forms of one word.

        `taso` and `tasolle` are, and so are `mgonjwa` and `wagonjwa`. `peitto` and `peittokyky` are
        not, because few words end in `kyky`.
        """
        if first == second:
            return True
        if not any(map(eq, ends(first), ends(second))):
            return False
        if has_unspaced(first) or any(map(str.isdigit, first + second)):
            return False
        if "-" in first and first.count("-") == second.count("-"):
            return all(map(self.are_akin, first.split("-"), second.split("-")))
        return self.differ_in_ending(first, second) or self._differ_in_prefix(first, second)

    def differ_in_ending(self, first: str, second: str) -> bool:
        """Whether two `folded` words are the same but for their endings, if any."""
        stem = Prefix.similarity(first, second)
        if stem < _STEM:
            return first == second
        if min(len(first), len(second)) - stem > 1 and abs(len(first) - len(second)) > _LONGER:
            return False
        return self._is_ending(first[stem:], stem) and self._is_ending(second[stem:], stem)

    def inflections(self) -> list[Inflection]:
        """The words that a reliable rule makes from another: `layers`, `studies` and `tasolle`."""
        by_rule = defaultdict(list)
        for form, base, rule in self._candidates():
            by_rule[rule].append((form, base))
        rules = sorted(by_rule, key=lambda rule: -len(by_rule[rule]))
        found = []
        for rule in rules:
            pairs, ending, usual_ending = by_rule[rule], rule[1], rules[0][1]
            is_productive = len(pairs) >= max(3, _PRODUCTIVE * len(self._rows))
            is_common = len(pairs) > len(by_rule[rules[0]]) / 2
            reliability = self._reliability([self.words[form] for form, _ in pairs], ending)
            # `viruses` has the commonest ending too, with a letter before it.
            if ending[1:] == usual_ending or (is_productive and reliability >= _RELIABLE):
                is_regular = is_productive and (is_common or reliability >= _REGULAR)
                found += [Inflection(form, base, is_regular) for form, base in pairs]
        return found

    def _reliability(self, forms: list[str], ending: str) -> float:
        """The share of all words with an ending that these forms are.

        It may be high after one letter only, as that of English `d` is after `e`.
        """
        longer, count = Counter(form[-len(ending) - 1 :] for form in forms).most_common(1)[0]
        if count >= 0.9 * len(forms) and self._endings[longer] >= count:
            ending = longer
        return len(forms) / self._endings[ending]

    def _candidates(self) -> Iterator[tuple[int, int, tuple[str, str]]]:
        """Each form and base that share a stem, with the base's ending and the form's."""
        bases = defaultdict(list)  # by the stem, which lacks one letter at most
        for word, row in self._rows.items():
            bases[word].append(row)
            bases[word[:-1]].append(row)
        for word, row in self._rows.items():
            for cut in range(max(_STEM, len(word) - _AFFIX), len(word)):
                for base in bases.get(word[:cut], ()):
                    base_ending, ending = self.words[base][cut:], word[cut:]
                    is_plainer = (len(base_ending), base) < (len(ending), row)
                    if is_plainer and base_ending != ending[0] and not self._is_word(ending):
                        yield row, base, (base_ending, ending)

    def _is_ending(self, letters: str, stem: int) -> bool:
        free = _FREE_ENDING + 1 if stem >= _LONG_STEM else _FREE_ENDING
        if len(letters) <= free:
            return True
        is_common = self._endings[letters] >= self._fewest
        return is_common and len(letters) <= stem + 1 and not self._is_word(letters)

    def _is_word(self, letters: str) -> bool:
        return len(letters) >= _WORD and letters in self._rows

    def _differ_in_prefix(self, first: str, second: str) -> bool:
        shared = Postfix.similarity(first, second)
        if shared < _WORD:
            return False
        prefixes = first[:-shared], second[:-shared]
        return not any(map(self._is_word, prefixes)) and self._alternate(*prefixes)

    def _are_alternating(self, first: str, second: str) -> bool:
        """Whether many stems occur with both prefixes."""
        return len(self._stems[first] & self._stems[second]) >= self._fewest

    @cached_property
    def _endings(self) -> Counter[str]:
        return Counter(
            word[cut:]
            for word in self._rows
            for cut in range(max(_STEM, len(word) - _AFFIX), len(word))
        )

    @cached_property
    def _stems(self) -> dict[str, set[str]]:
        """What follows each prefix, the empty one included."""
        stems = defaultdict(set)
        for word in self._rows:
            for cut in range(min(_AFFIX, len(word) - _WORD) + 1):
                stems[word[:cut]].add(word[cut:])
        return stems
