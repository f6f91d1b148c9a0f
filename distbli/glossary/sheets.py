"""A term sheet: the user's terms in order, in every language asked for, ready for review."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from distbli.formats.tables.glossary_files import GlossaryFile
from distbli.formats.tables.glossary_headers import WORD, column_name, is_glossary_column
from distbli.formats.tables.term_lists import TermList
from distbli.glossary.editor import Editor, sure_choices
from distbli.glossary.evidence import EXAMPLE, VARIANTS, count_column, without_evidence
from distbli.glossary.sheet_cells import Cell, new_cell, sheet_parts
from distbli.glossary.terms import Translated

SHEET_TOP_K = 4  # a cell and its alternatives


def new_sheet(
    terms: TermList, translated: Translated, editor: Editor, min_confidence: float | None
) -> pa.Table:
    """A row for each term, with the notes that the list of terms and earlier sheets have on it."""
    notes = free_notes(terms, editor.languages)
    for file in editor.files:
        for row_notes, earlier in zip(notes, _notes_in(file, terms.terms), strict=True):
            row_notes |= {name: text or row_notes.get(name, "") for name, text in earlier.items()}
    note_names = list(dict.fromkeys(name for row_notes in notes for name in row_notes))

    columns = {translated.src: pa.array(terms.terms, pa.string())}
    if translated.evidence:
        counts = map(translated.occurrences, terms.terms)
        columns[count_column([name for name in note_names if "_" not in name])] = pa.array(counts)
    for tgt in translated.choices:
        cells = [_cell(translated, tgt, term, min_confidence) for term in terms.terms]
        for part in sheet_parts(has_text=tgt in translated.evidence):
            name, values = column_name(tgt, part), [cell.get(part) for cell in cells]
            if part in (VARIANTS, EXAMPLE):  # what a person wrote there goes first
                values = [row.get(name) or value for row, value in zip(notes, values, strict=True)]
            if part != "also_approved" or any(values):
                columns[name] = pa.array(
                    values, pa.float64() if part == "confidence" else pa.string()
                )
    for name in note_names:
        if name not in columns:
            columns[name] = pa.array([row.get(name) or None for row in notes], pa.string())
    # What only a program reads goes last.
    names = sorted(columns, key=lambda name: name.endswith("_suggested"))
    return pa.table({name: columns[name] for name in names})


def _cell(translated: Translated, tgt: str, term: str, min_confidence: float | None) -> Cell:
    choices = sure_choices(translated.choices[tgt][term], min_confidence)
    cell = new_cell(choices, translated.ruling(tgt, term))
    if tgt in translated.evidence:
        cell.update(translated.evidence[tgt][term].cells(str(cell[WORD] or "")))
    return cell


def free_notes(terms: TermList, languages: Sequence[str]) -> list[dict[str, str]]:
    """Each term's other cells in its list, without those that would be read as a review."""
    names = {name for notes in terms.notes for name in notes}
    free = {name for name in names if not is_glossary_column(name, languages)}
    return [
        {name: text for name, text in without_evidence(notes).items() if name in free}
        for notes in terms.notes
    ]


def _notes_in(file: GlossaryFile, terms: list[str]) -> list[dict[str, str]]:
    """Each term's notes in an earlier term sheet. The second of a term has its second row's."""
    waiting = defaultdict(list)
    for table in file.tables:
        for row in table.rows if table.layout.is_term_sheet else ():
            waiting[row.entry.term].append(without_evidence(row.notes))
    return [waiting[term].pop(0) if waiting[term] else {} for term in terms]
