"""A term sheet: the user's terms in order, in every language asked for, ready for review."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from distbli.api.directions import Filter, StoredPair
from distbli.api.editing import FROM_GLOSSARY, Editor, PlainPair, wanted_choices
from distbli.api.tables import LOG, VectorsLike, as_words, listed, warn
from distbli.core.errors import InputError
from distbli.core.review import APPROVED, is_barred
from distbli.formats.locations import Location
from distbli.formats.tables.glossary_files import (
    PARTS,
    GlossaryFile,
    GlossaryRow,
    is_glossary_column,
    join_words,
)
from distbli.formats.tables.term_lists import TermList, read_terms
from distbli.lexicon import phrases
from distbli.lexicon.word_forms import SUREST, Choice

Terms = Location | Iterable[str]
EDITED, NOT_FOUND = "edited", "not found"


@dataclass
class TermSheet:
    """Terms of the language `src`, and for each target language the choices of each term."""

    src: str
    terms: TermList
    choices: dict[str, dict[str, list[Choice]]]


def term_list(terms: Terms, language: str) -> TermList:
    """The terms of a file or of a list. Blank ones are dropped."""
    if isinstance(terms, str | os.PathLike):
        read = read_terms(terms, language)
        warn(read.warnings)
        return read
    if not (words := [word.strip() for word in as_words(terms) if word.strip()]):
        raise InputError("there are no terms to translate")
    return TermList(words, [{} for _ in words])


def translate_terms(
    terms: TermList,
    pairs: Sequence[StoredPair],
    editor: Editor,
    wanted: Filter,
    vectors: Location | VectorsLike | None,
) -> TermSheet:
    """Every term's choices in each of the `pairs`, which have one source. Gaps draw a warning."""
    distinct = list(dict.fromkeys(terms.terms))
    editor.glossary.asked = set(distinct)
    sheet = TermSheet(pairs[0].facts.src, terms, {})
    k = wanted.top_k or 1
    gaps: dict[str, dict[str, list[str]]] = {NOT_FOUND: {}, phrases.WORD_BY_WORD: {}}
    for pair in pairs:
        found = _translate(distinct, PlainPair(pair), editor, k, vectors)
        for term, choices in found.items():
            if (origin := choices[0].origin if choices else NOT_FOUND) in gaps:
                gaps[origin].setdefault(term, []).append(pair.facts.tgt)
        sheet.choices[pair.facts.tgt] = {
            term: wanted_choices(choices, k, wanted.min_confidence)
            for term, choices in found.items()
        }
    for origin, what in ((NOT_FOUND, "no translation"), (phrases.WORD_BY_WORD, "word by word")):
        named = [
            repr(term) + f" ({', '.join(languages)})" * (len(languages) < len(pairs))
            for term, languages in gaps[origin].items()
        ]
        if named:
            LOG.warning(f"{what}, {len(named):,} of {len(distinct):,} terms: {listed(named, 6)}")
    if repeated := [repr(term) for term, count in Counter(terms.terms).items() if count > 1]:
        LOG.warning(f"given more than once: {listed(repeated, 6)}")
    return sheet


def _translate(
    terms: list[str],
    pair: PlainPair,
    editor: Editor,
    k: int,
    vectors: Location | VectorsLike | None,
) -> dict[str, list[Choice]]:
    """Each term as it stands, else as the vocabulary spells it, else word by word."""
    found = editor.candidates(pair, terms, k, vectors)

    def is_approved(term: str) -> bool:
        return bool(editor.glossary.ruling(pair.src, pair.tgt, term).approved)

    # An encoder gives one word for a whole phrase, so the words' own translations stand beside it.
    missing = [term for term in terms if all(one.origin == "encoder" for one in found[term])]
    missing = [term for term in missing if not is_approved(term)]
    parts = {term: phrases.split_phrase(term, is_approved) for term in missing}
    words = {word for own in parts.values() if len(own) > 1 for word in own[::2]}
    words = set(filter(phrases.has_letters, words))
    known = pair.known_spellings([*missing, *words])
    # A term's rejections also strike the translations of its other spelling.
    rejected = (editor.glossary.ruling(pair.src, pair.tgt, term).rejected for term in known)
    depth = k + max(map(len, rejected), default=0)
    more = editor.candidates(pair, sorted({*known.values(), *words} - set(found)), depth, vectors)

    def choices(term: str) -> list[Choice]:
        own = found.get(known.get(term, term)) or more.get(known.get(term, term), [])
        return editor.choices(pair.stored, term, own)

    best = {word: own[0] for word in words if (own := choices(word))}
    chosen = {}
    for term in terms:
        own = choices(term)
        is_whole = term not in parts or (own and term in known)
        if not is_whole and (glossed := phrases.word_by_word(parts[term], best)):
            is_rejected = editor.glossary.rejects((pair.src, term), (pair.tgt, glossed.word))
            if not is_rejected and all(one.word != glossed.word for one in own):
                own.insert(1, glossed)
        chosen[term] = own
    return chosen


def as_table(sheet: TermSheet, editor: Editor, replaced: GlossaryFile | None = None) -> pa.Table:
    """The sheet with a row for each term, and with the notes and changes of earlier sheets.

    Of a glossary that it `replaced`, it also keeps the other languages.
    """
    earlier = [f for f in editor.files if f is replaced or _is_sheet(f)]
    old = list(_earlier_rows(sheet, earlier))
    columns: dict[str, Sequence[object]] = {sheet.src: sheet.terms.terms}
    for tgt in sheet.choices:
        cells = [
            _cells(sheet, editor, term, tgt, rows)
            for term, rows in zip(sheet.terms.terms, old, strict=True)
        ]
        for part in ("", *PARTS):
            columns[_name(tgt, part)] = [cell.get(part) for cell in cells]
    carried: dict[str, list[str | None]] = defaultdict(lambda: [None] * len(old))
    # The other columns of the terms' table come along, unless they would be read as a review.
    free = {name for notes in sheet.terms.notes for name in notes}
    free = {name for name in free if not is_glossary_column(name, editor.languages)}
    for at, (rows, notes) in enumerate(zip(old, sheet.terms.notes, strict=True)):
        notes = {name: cell for name, cell in notes.items() if name in free}
        for row in rows:
            notes |= {name: cell or notes.get(name, "") for name, cell in row.notes.items()}
            others = [name for name in row.parts if name not in (sheet.src, *sheet.choices)]
            for language in others if replaced and row.entry.file == replaced.name else ():
                notes |= {_name(language, part): cell for part, cell in row.parts[language].items()}
        for name, cell in notes.items():
            carried[name][at] = cell or None
    columns |= {name: cells for name, cells in carried.items() if name not in columns}
    # What only a program reads goes last, and a list that nobody needs goes.
    names = sorted(columns, key=lambda name: name.endswith("_suggested"))
    names = [name for name in names if not name.endswith("_also_approved") or any(columns[name])]
    numbers = {_name(tgt, "confidence") for tgt in sheet.choices}
    return pa.table(
        {
            name: pa.array(columns[name], pa.float64() if name in numbers else pa.string())
            for name in names
        }
    )


def _name(language: str, part: str) -> str:
    return f"{language}_{part}" if part else language


def _is_sheet(file: GlossaryFile) -> bool:
    return any("suggested" in own for row in file.rows[:1] for own in row.parts.values())


def _earlier_rows(sheet: TermSheet, files: list[GlossaryFile]) -> Iterator[list[GlossaryRow]]:
    """For each term its row in each file. The second of a repeated term has the second row."""
    waiting: list[dict[str, list[GlossaryRow]]] = [defaultdict(list) for _ in files]
    for rows, file in zip(waiting, files, strict=True):
        for row in file.rows:
            rows[term_of(row, sheet.src)].append(row)
    for term in sheet.terms.terms:
        yield [rows[term].pop(0) for rows in waiting if rows.get(term)]


def term_of(row: GlossaryRow, language: str) -> str:
    """A glossary row's word in this language, or nothing."""
    return row.parts.get(language, {}).get("", "")


def _cells(
    sheet: TermSheet, editor: Editor, term: str, tgt: str, old: list[GlossaryRow]
) -> dict[str, object]:
    choices, ruling = sheet.choices[tgt][term], editor.glossary.ruling(sheet.src, tgt, term)
    approved = list(ruling.approved)
    first = choices[0] if choices else None
    cells: dict[str, object] = {
        "origin": NOT_FOUND,
        "rejected": join_words(ruling.rejected) or None,
    }
    if first:
        cells |= {"": first.word, "suggested": first.word, "origin": first.origin}
        if first.origin != phrases.WORD_BY_WORD:
            cells["confidence"] = 1.0 if approved else min(round(first.confidence, 2), SUREST)
    before = old[-1].parts.get(tgt, {}) if old else {}
    if approved:
        word = before[""] if before.get("") in approved else approved[0]
        approved.remove(word)
        cells |= {"": word, "suggested": word, "status": APPROVED}
        cells["also_approved"] = join_words(approved) or None
    # A change that nobody has approved yet is still somebody's work.
    is_pending = old and old[-1].is_edited(tgt) and not before["status"]
    if is_pending and not is_barred(before[""], ruling.bars(tgt), tgt):
        cells |= {"": before[""], "confidence": None, "status": None, "origin": EDITED}
        cells["also_approved"] = join_words(ruling.approved) or None
    others = (one.word for one in choices if one.origin != FROM_GLOSSARY)
    return cells | {"alternatives": join_words(w for w in others if w != cells.get("")) or None}
