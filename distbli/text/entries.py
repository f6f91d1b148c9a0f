"""The terms that a dictionary of a text lists: every word, and the phrases worth an entry."""

from dataclasses import dataclass

import numpy as np

from distbli.core.words import normalise_words
from distbli.text.habits import at_breaks
from distbli.text.index import ATTACHED, CLOSES, OPENS, PUNCTUATION, STARTS_LINE, IndexedText
from distbli.text.marks import MARKS
from distbli.text.spans import survey

_LONGEST = 5  # tokens
_FEWEST = 3  # occurrences of a phrase that is neither a whole line nor written as one word
_COHESION = 0.05  # of its rarer outer word's occurrences; with a function word there, _IDIOM
_IDIOM, _FEWEST_IDIOMS = 0.5, 10
_FRAGMENT = 0.6  # a phrase with the same neighbour so often is part of a longer one
_ARTICLE_SHARE = 0.03  # of all tokens; no phrase begins or ends with so frequent a function word
_FUNCTION_SHARE = 0.001  # of all tokens, that a function word has at least


@dataclass(frozen=True)
class Entries:
    """Terms of a text, most frequent first."""

    keys: list[str]  # as `normalise_word` spells them
    printed: list[str]  # with the capitals that they have inside a sentence
    counts: np.ndarray
    sizes: np.ndarray  # tokens


def function_words(text: IndexedText) -> np.ndarray:
    """For each word, whether it is frequent and short, and hardly ever opens or ends a clause."""
    frequent = text.count_frequent(max(int(_FUNCTION_SHARE * len(text.ids)), 10))
    is_one_sided = np.zeros(frequent, bool)
    for seen in at_breaks(text):
        is_one_sided |= seen[:frequent] < 0.25 * text.counts[:frequent] * seen.sum() / len(text.ids)
    letters = np.array([len(word) for word in text.words])
    is_short = letters[:frequent] <= np.average(letters, weights=text.counts)
    is_function = is_one_sided & is_short & ~text.punctuation[:frequent]
    return np.r_[is_function, np.zeros(len(text.words) - frequent, bool)]


def dictionary_entries(text: IndexedText) -> Entries:
    """Every word that is not punctuation, with the phrases, compounds and short whole lines."""
    words = np.flatnonzero(~text.punctuation)
    printed = [text.usual_forms[word] for word in words]
    counts, sizes = [text.counts[words]], [np.ones(len(words), np.int64)]
    is_function = function_words(text)
    is_article = is_function & (text.counts > _ARTICLE_SHARE * len(text.ids))
    for size, (starts, phrase_counts, stands_alone) in enumerate(_runs(text), 2):
        first, last = text.ids[starts], text.ids[starts + size - 1]
        cohesion = phrase_counts / text.counts[np.maximum(first, last)]
        is_loose = is_function[first] | is_function[last]
        needed = np.where(is_loose, _IDIOM, _COHESION)
        fewest = np.where(is_loose, _FEWEST_IDIOMS, _FEWEST)
        needed[is_article[first] | is_article[last]] = np.inf
        kept = stands_alone | ((phrase_counts >= fewest) & (cohesion >= needed))
        found = survey(text, starts[kept], np.full(kept.sum(), size))
        # A very frequent neighbour, such as an article, makes no longer phrase.
        is_bound = (found.same_neighbour >= _FRAGMENT) & (found.needed_by_neighbour >= _COHESION)
        is_whole = stands_alone[kept] | ~is_bound.any(axis=1)
        printed += [text.printed(start, start + size) for start in found.usual_places[is_whole]]
        counts.append(phrase_counts[kept][is_whole])
        sizes.append(np.full(is_whole.sum(), size))

    keys = normalise_words(printed, text.cutting.lowercase, text.language)
    all_counts, all_sizes = np.concatenate(counts), np.concatenate(sizes)
    rows: dict[str, int] = {}
    for row in np.argsort(-all_counts, kind="stable").tolist():
        rows.setdefault(keys[row], row)
    order = list(rows.values())
    return Entries(list(rows), [printed[row] for row in order], all_counts[order], all_sizes[order])


def _runs(text: IndexedText) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each size from 2, the distinct runs of words that recur or stand alone.

    Each has its first place, its count, and whether it is ever a line or a hyphenated word.
    """
    flags = text.tokens.flags
    hyphenated = np.array([form[0] in MARKS["-"] for form in text.forms])
    is_tied = np.r_[hyphenated[text.form_ids], False] & (
        flags & (ATTACHED | PUNCTUATION) == ATTACHED
    )
    starts = np.flatnonzero(flags[:-1] & PUNCTUATION == 0).astype(np.int32)
    numbers, is_compound, runs = text.ids[starts], ~is_tied[starts], []
    for size in range(2, _LONGEST + 1):
        goes_on = flags[starts + (size - 1)] & (STARTS_LINE | PUNCTUATION) == 0
        starts, numbers, is_compound = starts[goes_on], numbers[goes_on], is_compound[goes_on]
        lasts = starts + (size - 1)
        is_compound &= is_tied[lasts]
        keys = numbers.astype(np.int64) << 32 | text.ids[lasts]
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        firsts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]][: len(keys)])
        counts = np.diff(np.r_[firsts, len(keys)])
        numbers[order] = np.repeat(np.arange(len(firsts), dtype=np.int32), counts)

        opens = flags[starts] & OPENS != 0
        alone = (opens & (flags[lasts] & CLOSES != 0)) | (is_compound & ~is_tied[lasts + 1])
        stands_alone = np.zeros(len(firsts), bool)
        stands_alone[numbers[alone]] = True
        listed = stands_alone | (counts >= _FEWEST)
        first_places = starts[order[firsts[listed]]].astype(np.int64)
        runs.append((first_places, counts[listed], stands_alone[listed]))
        may_grow = (counts >= _FEWEST)[numbers] | opens | is_compound
        starts, numbers, is_compound = starts[may_grow], numbers[may_grow], is_compound[may_grow]
    return runs
