"""What the links of a parallel text say of each of its tokens, words and lines."""

from functools import cached_property

import numpy as np

from distbli.text.bitext import Bitext
from distbli.text.entries import function_words
from distbli.text.links import SURE, Links

UNLINKED, NO_CONTENT = -1, -2  # in place of the place that a token chooses

_LINKED = 0.4  # the chance from which a token counts as choosing another
_ESTABLISHED = 1.5  # links between two words, from which they are no accident of one line
_STEADY = 0.85  # of a word's occurrences
_TINY = 3  # letters
_RARE = 3  # occurrences of a word that cannot be expected to have established links
_LOOSELY_TAKEN = 0.75  # the freedom of a token with another link: rare words take what is left
_GRAMMATICAL_SHARE = 0.0005  # of all tokens, that a grammatical word has at least
# How often such a word translates another, at most; and one that also looks like a function word.
_RARELY_CHOSEN, _SOMETIMES_CHOSEN = 0.25, 0.6
_KNOWN = 5  # occurrences, from which a word has a usual translation
_FEW_EXPECTED = 3  # usual translations in a line, below which chance may leave it with none
_LEAST_USUAL = 0.35  # of those that are expected


class WordLinks:
    """Arrays over the places and words of a `bitext`, each made at its first use."""

    def __init__(self, bitext: Bitext) -> None:
        self._source, self._target, self._links = bitext.source, bitext.target, bitext.links

    @cached_property
    def choices(self) -> np.ndarray:
        """For each source place, the target place that it chooses."""
        return _choices(self._links, len(self._source.ids))

    @cached_property
    def chosen(self) -> np.ndarray:
        """The same, but not for function words and punctuation."""
        is_skipped = self.is_function | self._source.punctuation
        return np.where(is_skipped[self._source.ids], NO_CONTENT, self.choices)

    @cached_property
    def chosen_by_parts(self) -> np.ndarray:
        """The same for all words that may be part of a compound, which leaves them unsteady."""
        is_skipped = (self.is_function & self._is_tiny) | self._source.punctuation
        return np.where(is_skipped[self._source.ids], NO_CONTENT, self.choices)

    @cached_property
    def is_steady(self) -> np.ndarray:
        """For each source word, whether something nearly always translates it."""
        text = self._source
        linked = np.bincount(text.ids[self.choices >= 0], minlength=len(text.words))
        return linked >= _STEADY * text.counts

    @cached_property
    def is_function(self) -> np.ndarray:
        """For each source word, whether it is a function word.

        In a program's messages, `layer` may look like one by never opening a line.
        """
        return function_words(self._source) & (self._is_tiny | ~self.is_steady)

    @cached_property
    def _is_tiny(self) -> np.ndarray:
        return np.array([len(word) <= _TINY for word in self._source.words])

    @cached_property
    def anchors(self) -> np.ndarray:
        """As `chosen`, but only where other lines link the two words too."""
        places = np.flatnonzero(self.chosen >= 0)
        anchors = self.chosen.copy()
        anchors[places[~self._are_established(places, self.chosen[places])]] = UNLINKED
        return anchors

    @cached_property
    def freedom(self) -> np.ndarray:
        """For each target place, from 0 to 1, how far it is left over to translate something."""
        text = self._target
        is_taken = np.zeros(len(text.ids), bool)
        sources = np.flatnonzero(self.choices >= 0)
        targets = self.choices[sources]
        is_taken[targets[self._are_established(sources, targets)]] = True
        backwards = _choices(self._links.reversed(), len(text.ids))
        places = np.flatnonzero(backwards >= 0)
        is_taken[places[self._are_established(backwards[places], places)]] = True
        # That a word is left over means little if it often is.
        taken = np.bincount(text.ids[is_taken], minlength=len(text.words))
        of_words = np.minimum((taken + _RARE) / text.counts, 1) ** 0.5 * self.is_content
        freedom = np.where(is_taken, 0, of_words[text.ids])
        freedom[targets] *= _LOOSELY_TAKEN
        return freedom

    @cached_property
    def is_grammatical(self) -> np.ndarray:
        """For each target word, whether it is frequent, but rarely a translation of anything."""
        text = self._target
        chosen = np.bincount(text.ids[self.chosen[self.chosen >= 0]], minlength=len(text.words))
        is_frequent = text.counts >= max(_GRAMMATICAL_SHARE * len(text.ids), 10)
        most = np.where(function_words(text), _SOMETIMES_CHOSEN, _RARELY_CHOSEN) * text.counts
        return is_frequent & (chosen < most) & ~text.punctuation

    @cached_property
    def is_content(self) -> np.ndarray:
        """For each target word, whether it is neither grammatical nor punctuation."""
        return ~self.is_grammatical & ~self._target.punctuation

    @cached_property
    def translations(self) -> np.ndarray:
        """For each source word, the target word that it is linked to most often, or -1."""
        links, best = self._links, np.full(len(self._source.words), -1)
        order = np.lexsort((links.pair_links, self.is_content[links.target.pair_words]))
        best[links.source.pair_words[order]] = links.target.pair_words[order]  # the last one stays
        return best

    @cached_property
    def is_translated(self) -> np.ndarray:
        """For each source line, whether enough of its words have their usual translation there.

        Memories hold pairs of lines that do not belong together, whose words are linked anyhow.
        """
        text, chosen = self._source, self.chosen
        is_telling = (chosen != NO_CONTENT) & (text.counts[text.ids] >= _KNOWN)
        is_usual = (chosen >= 0) & (self._target.ids[chosen] == self.translations[text.ids])
        telling, usual = (
            np.diff(np.r_[0, np.cumsum(mask)][text.line_offsets])
            for mask in (is_telling, is_telling & is_usual)
        )
        expected = telling * usual.sum() / max(telling.sum(), 1)
        return (expected < _FEW_EXPECTED) | (usual >= _LEAST_USUAL * expected)

    def _are_established(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Whether the words at these places are linked in several lines."""
        links = self._links
        pairs = links.source.pair_words.astype(np.int64) << 32 | links.target.pair_words
        asked = self._source.ids[sources].astype(np.int64) << 32 | self._target.ids[targets]
        return np.isin(asked, pairs[links.pair_links >= _ESTABLISHED])


def _choices(links: Links, places: int) -> np.ndarray:
    """For each of the source's `places`, the target place that it likely chooses."""
    source, target = links.source, links.target
    linked = np.repeat(source.starts, np.diff(links.link_offsets)) + source.positions
    # With the chance in the upper byte, the largest number is the likeliest link.
    likeliest = np.zeros(places, np.uint16)
    np.maximum.at(likeliest, linked, source.chances.astype(np.uint16) << 8 | target.positions)

    segments = np.repeat(np.arange(len(source.sizes)), source.sizes)
    positions = np.arange(len(segments)) - (np.cumsum(source.sizes) - source.sizes)[segments]
    originals = source.starts[links.originals[segments]] + positions
    chances, choices = np.divmod(likeliest[originals], 256)
    chosen = np.full(places, UNLINKED)
    chosen[source.starts[segments] + positions] = np.where(
        chances >= _LINKED * SURE, target.starts[segments] + choices, UNLINKED
    )
    return chosen
