"""How a text translates a term: the rival translations with their counts, and examples."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from math import log
from typing import NamedTuple

from distbli.terminology.concordance import Concordance, Occurrence, Span, Wording, overlap
from distbli.terminology.examples import Example, Sentence
from distbli.terminology.gaps import FILLED
from distbli.terminology.inflection import ends, folded

_MOST_VARIANTS = 8
_LEAST_CHANCE = 0.15  # of an occurrence that counts at all
_LEAST_WEIGHT = 0.5  # the chances of a rival's occurrences, summed
_SURE = 0.75  # a rival that only adds words to a commoner one, or lacks some, is so likely
_STEADY = 0.8  # of a term's occurrences, that have a likely span
_DOUBTED = 0.7  # of a rival's occurrences, that may be compounds
_RARE_FORM = 0.15  # of the commonest form's occurrences
_COMPARED = 2  # the commonest translations, which are sought in the lines of rarer ones
_CONTEXT_TOKENS = 7  # beside the term, in the best example
_SEARCHED_LINES = 50
_VOTERS = 5  # occurrences that decide on the capitals of a translation


class Variant(NamedTuple):
    """One translation of a term under its plainest form, and how often any form of it is used."""

    text: str
    occurrences: int


@dataclass
class _Family:
    """The forms of one translation, each with its occurrences."""

    forms: dict[Wording, list[Occurrence]] = field(default_factory=dict)
    credited: int = 0  # occurrences whose line has it, though their span is another

    @property
    def occurrences(self) -> list[Occurrence]:
        return [occurrence for of_form in self.forms.values() for occurrence in of_form]

    @property
    def wording(self) -> Wording:
        """That of its commonest form."""
        return next(iter(self.forms))

    @property
    def is_compound(self) -> bool:
        """Whether it mostly translates the term together with a neighbour."""
        shared = [occurrence.is_compound for occurrence in self.occurrences]
        return 2 * sum(shared) > len(shared)

    @property
    def weight(self) -> float:
        return sum(occurrence.chance for occurrence in self.occurrences)


@dataclass(frozen=True)
class Usage:
    """The `occurrences` of one term."""

    concordance: Concordance
    occurrences: list[Occurrence]

    @cached_property
    def variants(self) -> list[Variant]:
        """Its translations, the commonest first. All after the first are rivals."""
        kept: list[_Family] = []
        for family in sorted(self._families(), key=lambda family: -family.weight):
            if family.weight < _LEAST_WEIGHT:
                break
            for commoner in kept[:_COMPARED]:
                self._credit(commoner, family)
            if family.weight >= _LEAST_WEIGHT and (not kept or self._is_rival(family, kept)):
                kept.append(family)
        variants = [
            Variant(self._plainest(family), len(family.occurrences) + family.credited)
            for family in kept
        ]
        return sorted(variants, key=lambda variant: -variant.occurrences)[:_MOST_VARIANTS]

    def examples(self, translation: str) -> Iterator[Example]:
        """Lines in which the term has this translation, or else a form of it; the best first."""
        concordance, seen = self.concordance, set()
        for occurrence, span in self._translated_as(translation):
            source = Sentence.of(concordance.source, occurrence.source_line, occurrence.source)
            if source.plain not in seen:
                seen.add(source.plain)
                yield Example(source, Sentence.of(concordance.target, occurrence.target_line, span))

    def _translated_as(self, translation: str) -> Iterator[tuple[Occurrence, Span]]:
        concordance, others = self.concordance, []
        letters = folded(translation).replace(" ", "").replace("’", "'")
        for occurrence in sorted(self.occurrences, key=self._unfitness):
            if letters and concordance.wording_at(occurrence.target).letters == letters:
                yield occurrence, occurrence.target
            else:
                others.append(occurrence)
        wording = concordance.wording(translation)
        for occurrence in others[:_SEARCHED_LINES]:
            if spans := concordance.find(wording, occurrence.target_line):
                yield occurrence, min(spans, key=lambda span: abs(span[0] - occurrence.target[0]))

    def _unfitness(self, occurrence: Occurrence) -> float:
        """A good example is short and surely linked, and says more than the term."""
        doubt = 1 if occurrence.is_compound else 1 - occurrence.chance
        return 2 * doubt + abs(log((occurrence.context + 0.1) / _CONTEXT_TOKENS))

    def _families(self) -> list[_Family]:
        concordance, by_form = self.concordance, defaultdict(list)
        for occurrence in self.occurrences:
            if occurrence.chance >= _LEAST_CHANCE:
                by_form[concordance.wording_at(occurrence.target)].append(occurrence)
        families: list[_Family] = []
        # A common term has hundreds of stray forms, too many to compare each with each.
        by_mark: defaultdict[Hashable, list[tuple[int, Wording]]] = defaultdict(list)
        for form in sorted(by_form, key=lambda form: -len(by_form[form])):
            alike = [by_mark[mark] for mark in _marks(form)]
            akin = (at for at, known in chain(*alike) if concordance.are_forms(form, known))
            if (number := min(akin, default=len(families))) == len(families):
                families.append(_Family())
            families[number].forms[form] = by_form[form]
            for known_forms in alike:
                known_forms.append((number, form))
        return [family for family in families if not family.is_compound]

    def _credit(self, commoner: _Family, rarer: _Family) -> None:
        """Move to the `commoner` translation the occurrences that the links only seem to deny it.

        Their span is a part of it, has a stray word more, or lies elsewhere in a line that has it.
        """
        wording = commoner.wording
        for form, occurrences in rarer.forms.items():
            rarer.forms[form] = [found for found in occurrences if not self._has(found, wording)]
            commoner.credited += len(occurrences) - len(rarer.forms[form])

    def _is_rival(self, family: _Family, commoner: list[_Family]) -> bool:
        """Whether a rarer translation is more than a commoner one's part or compound.

        `peittokyky` is a rival of `peitto` where it translates `opacity` and no word beside it.
        """
        is_guess = [found.chance for found in family.occurrences] == [FILLED]
        if family.wording.is_grammatical or (is_guess and not self._is_steady):
            return False
        if set(family.wording.words) < set(commoner[0].wording.words):
            return family.weight >= _SURE * len(family.occurrences)
        if not any(self.concordance.is_inside(c.wording, family.wording) for c in commoner):
            return True
        doubts = [found.is_compound or found.may_be_compound for found in family.occurrences]
        return sum(doubts) <= _DOUBTED * len(doubts)

    @cached_property
    def _is_steady(self) -> bool:
        """Whether the term is seldom paraphrased, so that one word in a gap is likely a rival."""
        chances = [found.chance for found in self.occurrences if found.chance]
        return sum(chance > FILLED for chance in chances) >= _STEADY * len(chances)

    def _has(self, occurrence: Occurrence, wording: Wording) -> bool:
        spans = self.concordance.find(wording, occurrence.target_line)
        if not spans:  # a word from a gap is a guess, which a compound in the line explains away
            is_guess = occurrence.chance == FILLED
            compounds = (
                self.concordance.compounds(wording, occurrence.target_line) if is_guess else []
            )
            return any(not overlap(span, occurrence.target) for span in compounds)
        start, end = occurrence.target
        if any(start <= span[0] and span[1] <= end for span in spans):
            return occurrence.chance < _SURE
        if any(overlap(span, occurrence.target) for span in spans):
            return True
        offsets, line = self.concordance.source.line_offsets, occurrence.source_line
        chosen = self.concordance.links.chosen[offsets[line] : offsets[line + 1]].tolist()
        return any(not any(span[0] <= place < span[1] for place in chosen) for span in spans)

    def _plainest(self, family: _Family) -> str:
        """The form that stands for a family: one that is a line by itself, or else the shortest.

        A form that lacks one of the usual words is a fragment, and a rare one may be a misprint.
        """
        concordance = self.concordance
        forms = {form: found for form, found in family.forms.items() if found}

        def tokens(form: Wording) -> int:
            start, end = forms[form][0].target
            return end - start

        def oddness(form: Wording) -> tuple[int, ...]:
            is_inside = all(found.chance < 1 for found in forms[form])  # or it is a whole line
            is_rare = len(forms[form]) < max(_RARE_FORM * len(forms[usual]), 2)
            is_stray = tokens(form) != tokens(usual) or (is_rare and not is_stem(form))
            letters = 0 if form.is_unspaced else len(form.letters)
            return is_inside, is_stray, letters, -len(forms[form])

        def is_stem(form: Wording) -> bool:
            return usual.letters.startswith(form.letters)

        usual = next(iter(forms))
        occurrences = forms[min(forms, key=oddness) if len(forms) > 1 else usual]
        voters = occurrences[:: len(occurrences) // _VOTERS] if len(occurrences) >= _VOTERS else []
        printed = [concordance.target.printed(*found.target) for found in voters or occurrences[:1]]
        return max(printed, key=printed.count)


def _marks(wording: Wording) -> list[Hashable]:
    """What two forms of one translation share at least one of: their letters, or a word's end."""
    words = wording.words
    return ["".join(words), *((len(words), end) for word in words[:1] for end in ends(word))]


def usages(concordance: Concordance, terms: Sequence[str]) -> Iterator[Usage]:
    """The usage of each term, as it is written but for capitals. It may have no occurrences."""
    found = [concordance.places(term) for term in terms]
    return (Usage(concordance, rows) for rows in concordance.occurrences(found))
