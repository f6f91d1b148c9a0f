"""Where a text translates a term otherwise than a glossary says."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from distbli.terminology.concordance import Concordance, Occurrence, Span, Wording, overlap
from distbli.terminology.examples import Example, Sentence
from distbli.text.spans import find_places
from distbli.text.unspaced import has_unspaced

USES_REJECTED, LACKS_APPROVED = "uses a rejected term", "lacks the approved term"
_LIKELY = 0.5  # the chance from which a span is shown as what stands there instead


class Rule(NamedTuple):
    """The approved and the rejected translations of one term."""

    approved: Sequence[str]
    rejected: Sequence[str]


class Breach(NamedTuple):
    """A line that breaks the rule of a term. Its example marks what translates the term there."""

    problem: str
    term: str
    line: int  # of the source
    example: Example


def find_breaches(concordance: Concordance, rules: Mapping[str, Rule]) -> list[Breach]:
    """One breach for each term and line, in the order of the text.

    Inflected forms count on both sides. Inside a longer term with an approved translation, a term's
    own rule does not hold.
    """
    found = [_places(concordance, term) for term in rules]
    by_term = dict(zip(rules, concordance.occurrences(found), strict=True))
    ruled: dict[int, list[Span]] = defaultdict(list)
    for term in (term for term in rules if rules[term].approved):
        for occurrence in by_term[term]:
            ruled[occurrence.source_line].append(occurrence.source)

    breaches: dict[tuple[int, str], Breach] = {}
    for term, rule in rules.items():
        approved, rejected = ([concordance.wording(text) for text in texts] for texts in rule)
        for occurrence in by_term[term]:
            line, span = occurrence.source_line, occurrence.source
            if any(other != span and _holds(other, span) for other in ruled[line]):
                continue
            if judged := _judge(concordance, occurrence, approved, rejected):
                problem, shown = judged
                example = Example(
                    Sentence.of(concordance.source, line, span),
                    Sentence.of(concordance.target, occurrence.target_line, shown),
                )
                if (line, term) not in breaches or problem == USES_REJECTED:
                    breaches[line, term] = Breach(problem, term, line, example)
    return [breaches[key] for key in sorted(breaches)]


def _places(concordance: Concordance, term: str) -> tuple[np.ndarray, int]:
    """Where a term or an inflection of it stands, in any capitals, and its size."""
    text, bases = concordance.source, concordance.base_forms
    if has_unspaced(term) or not (words := text.word_ids(term)):
        return concordance.places(term)
    forms = [np.union1d(np.flatnonzero(bases == word), [word]) for word in words]
    places = np.sort(np.concatenate([find_places(text, [form]) for form in forms[0].tolist()]))
    line_ends = text.line_offsets[text.line_of(places) + 1]
    places = places[places + len(words) <= line_ends]
    for offset in range(1, len(words)):
        places = places[np.isin(text.ids[places + offset], forms[offset])]
    return places, len(words)


def _judge(
    concordance: Concordance,
    occurrence: Occurrence,
    approved: list[Wording],
    rejected: list[Wording],
) -> tuple[str, Span] | None:
    """What is wrong with one occurrence, if anything, and the span of the target that shows it."""
    line, linked = occurrence.target_line, occurrence.target
    right = [(span, wording) for wording in approved for span in concordance.find(wording, line)]
    for wording in rejected:
        for span in concordance.find(wording, line):
            if _is_explained(concordance, span, wording, right):
                continue
            # Beside the approved term it may translate something else, and a mere form of it may
            # be another word, if the links show a translation elsewhere.
            is_exact = concordance.wording_at(span).letters == wording.letters
            is_elsewhere = bool(right) or (occurrence.chance >= _LIKELY and not is_exact)
            if overlap(span, linked) or not is_elsewhere:
                return USES_REJECTED, span
    if right or any(_compounds(concordance, occurrence, approved, rejected)):
        return None
    for span in _compounds(concordance, occurrence, rejected, approved):
        if overlap(span, linked):  # chance puts `forme` into `informer`
            return USES_REJECTED, span
    if not approved:
        return None
    return LACKS_APPROVED, linked if occurrence.chance >= _LIKELY else (0, 0)


def _is_explained(
    concordance: Concordance, span: Span, rejected: Wording, right: list[tuple[Span, Wording]]
) -> bool:
    """Whether what looks like a rejected term is part of an approved one, or a form of that."""
    written = concordance.wording_at(span).letters
    for other, approved in right:
        if other == span and written == rejected.letters != approved.letters:
            continue
        if _holds(other, span):
            return True
    return False


def _compounds(
    concordance: Concordance, occurrence: Occurrence, parts: list[Wording], rivals: list[Wording]
) -> Iterator[Span]:
    """The words of the target line that hold one of the `parts` and more, and are none of `rivals`.

    `Ebenenmaske` has `Ebene` for `layer`. But a word that translates the term alone is another one.
    """
    is_alone = not (occurrence.is_compound or occurrence.may_be_compound)
    for part in parts:
        for span in concordance.compounds(part, occurrence.target_line):
            if is_alone and occurrence.chance >= _LIKELY and span == occurrence.target:
                continue
            word = concordance.wording_at(span)
            if not any(concordance.are_forms(word, rival) for rival in rivals):
                yield span


def _holds(outer: Span, inner: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]
