"""What goes into TBX and synonyms, whose readers take every entry as right."""

from collections.abc import Container, Iterator, Sequence
from itertools import combinations, product

from distbli.core.messages import counted
from distbli.core.review import APPROVED, REJECTED
from distbli.formats.tables.termbases import Term
from distbli.glossary.editor import Editor, sure_choices
from distbli.glossary.phrases import WORD_BY_WORD
from distbli.glossary.rules import GLOSSARY
from distbli.lookup.choices import Choice

SURE = 0.5  # from here on a translation is more likely right than wrong


class Delivery:
    """Chooses the terms of entries, and counts what it holds back.

    With a glossary only approved translations pass, and without one only `SURE` ones.
    `unreviewed` lifts both rules, and `min_confidence` takes the place of `SURE`.
    """

    def __init__(
        self,
        editor: Editor,
        *,
        unreviewed: bool,
        min_confidence: float | None,
        asked: Container[str] = (),
    ) -> None:
        self._glossary, self._asked = editor.glossary, asked
        self._needs_approval = bool(editor.files) and not unreviewed
        self._is_default_cut = min_confidence is None and not unreviewed and not editor.files
        self._min_confidence = SURE if self._is_default_cut else min_confidence
        self._approved = self._held_back = self._unsure = 0

    def translations(self, src: str, tgt: str, term: str, choices: list[Choice]) -> list[Term]:
        """Those of a term's choices in one language that are delivered."""
        edit = self._glossary.ruling(src, tgt, term, self._asked).edit
        if edit is None or any(choice.origin == GLOSSARY for choice in choices):
            return self.passing(tgt, choices)
        # A person has changed or emptied the cell, so the run has no more say in it.
        if not edit.typed or self._min_confidence:  # what was typed has no confidence
            return []
        if self._needs_approval:
            self._held_back += 1
            return []
        return [Term(tgt, edit.typed, status="")]

    def passing(self, language: str, choices: list[Choice]) -> list[Term]:
        """The approved choices, with which no rival may ship; or else those that the rules pass."""
        if approved := [choice.target for choice in choices if choice.origin == GLOSSARY]:
            self._approved += 1
            return [Term(language, target, status=APPROVED) for target in approved]
        whole = [choice for choice in choices if choice.origin != WORD_BY_WORD]
        sure = sure_choices(whole, self._min_confidence)
        self._unsure += len(whole) - len(sure)
        if sure and self._needs_approval:
            self._held_back += 1
            return []
        return [Term(language, choice.target, choice.confidence) for choice in sure]

    def entry(self, terms: list[Term], languages: Sequence[str]) -> list[Term]:
        """Terms that all translate each other, with the rejected ones and comments of their rows.

        Only rejections in the file's `languages` are added. An entry of one term is empty.
        """
        if self._glossary:
            terms = self._with_review(self._consistent(terms), languages)
        return terms if len(terms) > 1 else []

    def warnings(self, cut_option: str = "--min-confidence") -> Iterator[str]:
        """What was left out without being asked, and how to get it."""
        if self._held_back:
            cells = counted(self._held_back + self._approved, "cell")
            yield (
                f"held back {self._held_back:,} of {cells}, which nobody has approved; "
                "--unreviewed adds them"
            )
        if self._unsure and self._is_default_cut:
            unsure = counted(self._unsure, "unsure translation")
            yield f"left out {unsure}, under {SURE}; {cut_option} 0 keeps them"

    def _consistent(self, terms: list[Term]) -> list[Term]:
        """Of two translations that were rejected for each other, the unapproved or later goes."""
        kept = list(terms)
        for first, second in combinations(terms[1:], 2):
            src, tgt = first.language, second.language
            are_kept = first in kept and second in kept
            if (
                are_kept
                and src != tgt
                and self._glossary.forbids(src, tgt, first.text, second.text)
            ):
                is_second_surer = second.status == APPROVED and first.status != APPROVED
                kept.remove(first if is_second_surer else second)
        return kept

    def _with_review(self, terms: list[Term], languages: Sequence[str]) -> list[Term]:
        rows = [
            row for t in terms for row in self._glossary.rows_of(t.language, t.text, self._asked)
        ]
        found = {(term.language, term.text): term for term in terms}
        comments: dict[str, dict[str, None]] = {language: {} for language in languages}
        for row, language in product(rows, languages):
            comments[language] |= dict.fromkeys(row.comments.get(language, ()))
            for text in row.rejected.get(language, ()):
                found.setdefault((language, text), Term(language, text, status=REJECTED))
        # A language's comments go with its first term.
        return [t._replace(comments=tuple(comments.pop(t.language, ()))) for t in found.values()]
