"""The rules by which people's decisions go before a run's translations."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from distbli.core.directions import Direction
from distbli.core.review import Edit, Entry, term_key
from distbli.core.words import normalise_word
from distbli.glossary.word_forms import Forms
from distbli.lookup.choices import Choice

GLOSSARY = "glossary"  # the origin of an approved choice


class Decision(NamedTuple):
    """One pair of terms, as typed, and the row that approves or rejects it."""

    source: str
    target: str
    approved: bool
    entry: Entry


@dataclass(frozen=True)
class Ruling:
    """What holds for one term's translations into `language`."""

    language: str
    approved: Sequence[str] = ()  # as typed, in order
    rejected: Sequence[str] = ()
    edit: Edit | None = None  # of its cell in a term sheet, unless what was typed is rejected
    barred: frozenset[str] = frozenset()  # keys, or spellings where they hold for one case only

    def bars(self, target: str) -> bool:
        """Whether a run may not suggest this: it is approved, rejected or typed over already."""
        if not self.barred:
            return False
        return target in self.barred or term_key(target, self.language) in self.barred


def apply_glossary(
    ruling: Ruling, term: str, choices: Iterable[Choice], forms: Forms | None = None
) -> list[Choice]:
    """A term's approved translations, and then the run's `choices` that people have not barred.

    With `forms` the run's choices are as printed, and one is barred by either of its spellings.
    With *Auftrag* approved and *Ordnung* rejected, `ordnung, bestellung, auftrag` becomes
    `Auftrag, Bestellung`.
    """
    allowed = [choice for choice in choices if not ruling.bars(choice.target)]
    if forms:
        allowed = [c for c in allowed if not ruling.bars(forms.translating(term, c.target))]
        allowed = forms.printed(term, allowed)
    return [Choice(target, None, 1.0, GLOSSARY) for target in ruling.approved] + allowed


class Glossary:
    """The decisions of some entries, of which earlier ones come first. They hold both ways.

    A rejection beats an approval of the same two spellings. An entry that decides nothing still
    shows that its term is a separate one, as "apple" beside "Apple".
    """

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: list[Entry] = []  # those that decide something
        self._by_term: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for entry in entries:
            for key in {term_key(term, entry.language) for term in (entry.term, *entry.synonyms)}:
                self._by_term[entry.language, key].append(entry)
            if entry.approved or entry.rejected:
                self.entries.append(entry)
        self._decided: dict[Direction, dict[str, list[Decision]]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_term)

    def decided(self, src: str, tgt: str) -> dict[str, list[Decision]]:
        """A direction's decisions, by the key of their source term."""
        if (src, tgt) not in self._decided:
            found = defaultdict(list)
            for entry in self.entries:
                for source, target, approved in entry.decisions(src, tgt):
                    found[term_key(source, src)].append(Decision(source, target, approved, entry))
            self._decided[src, tgt] = dict(found)
        return self._decided[src, tgt]

    def rows_of(self, language: str, term: str, asked: Container[str] = ()) -> list[Entry]:
        """The entries whose term this is."""
        entries = self._by_term.get((language, term_key(term, language)), ())
        return [
            entry
            for entry in entries
            if term in entry.synonyms
            or not self.tells_apart(entry, language, entry.term, term, asked)
        ]

    def ruling(self, src: str, tgt: str, term: str, asked: Container[str] = ()) -> Ruling:
        """What was decided of a term, which is translated together with those that are `asked`."""
        if not self:
            return Ruling(tgt)
        decisions = [
            decision
            for decision in self.decided(src, tgt).get(term_key(term, src), ())
            if not self.tells_apart(decision.entry, src, decision.source, term, asked)
        ]
        edits = [entry.edits[tgt] for entry in self.rows_of(src, term, asked) if tgt in entry.edits]
        rejections = [decision for decision in decisions if not decision.approved]
        approvals = [
            decision
            for decision in decisions
            if decision.approved and not any(_beats(r, decision, term, tgt) for r in rejections)
        ]
        approvals = [approval for approval in approvals if approval.source == term] or approvals
        approved = list(dict.fromkeys(approval.target for approval in approvals))
        rejections = [rejection for rejection in rejections if rejection.target not in approved]
        typed_over = [edit.suggested for edit in edits if edit.suggested]
        refused = {self._barred_by(rejection, tgt) for rejection in rejections}
        barred = refused | {term_key(target, tgt) for target in (*approved, *typed_over)}
        edits = [
            edit for edit in edits if refused.isdisjoint([edit.typed, term_key(edit.typed, tgt)])
        ]
        return Ruling(
            language=tgt,
            approved=approved,
            rejected=list(dict.fromkeys(rejection.target for rejection in rejections)),
            edit=edits[0] if edits else None,
            barred=frozenset(barred),
        )

    def tells_apart(
        self, entry: Entry, language: str, typed: str, term: str, asked: Container[str] = ()
    ) -> bool:
        """Whether `term` is another term than the entry's `typed`, which differs in case alone.

        It is if the entry's file has a row for each. Where both are only `asked` for, "price" still
        speaks for "Price", but "Apple" not for "apple".
        """
        if typed == term:
            return False
        if entry.language == language and self._has_row(entry.file, language, term):
            return True
        return term.islower() and not typed.islower() and term in asked and typed in asked

    def forbids(self, src: str, tgt: str, source: str, target: str) -> bool:
        """Whether two terms must not stand as translations of each other."""
        ruling = self.ruling(src, tgt, source)
        left = apply_glossary(ruling, source, [Choice(target, None, 0.0, "")])
        return all(term_key(choice.target, tgt) != term_key(target, tgt) for choice in left)

    def _barred_by(self, rejection: Decision, tgt: str) -> str:
        """The rejected term's key, or just its spelling "Apple" where "apple" has its own row."""
        lower = normalise_word(rejection.target, True, tgt)
        if lower != rejection.target and self._has_row(rejection.entry.file, tgt, lower):
            return rejection.target
        return term_key(rejection.target, tgt)

    def _has_row(self, file: str, language: str, term: str) -> bool:
        entries = self._by_term.get((language, term_key(term, language)), ())
        return any(entry.file == file and entry.term == term for entry in entries)


def _beats(rejection: Decision, approval: Decision, term: str, tgt: str) -> bool:
    """With other capitals in the target, the approval corrects the spelling that was rejected."""
    if rejection.source == approval.source:
        return rejection.target == approval.target
    is_same_target = term_key(rejection.target, tgt) == term_key(approval.target, tgt)
    return is_same_target and approval.source != term
