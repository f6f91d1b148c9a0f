"""Writing a term sheet, so that no review in the file that it replaces is lost."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from distbli.api import term_sheets
from distbli.api.editing import Editor
from distbli.api.export import WRITERS, Destination, Exported
from distbli.api.tables import LOG, listed
from distbli.api.term_export import as_terms, export_terms
from distbli.api.term_sheets import Terms, TermSheet, term_of
from distbli.core.errors import ConfigError, InputError
from distbli.core.review import Entry, term_key
from distbli.formats import locations
from distbli.formats.notes import shown
from distbli.formats.tables import workbooks
from distbli.formats.tables.delimited import Cells, is_table, read_tables
from distbli.formats.tables.glossary_files import GlossaryFile, has_status, parse_glossary
from distbli.formats.tables.sheet_layout import dress_for_review
from distbli.formats.tables.term_lists import TermList
from distbli.formats.tables.termbases import Term
from distbli.lexicon.glossary import Glossary
from distbli.lexicon.phrases import WORD_BY_WORD

_SHEETS = ("xlsx", "csv", "tsv")


def terms_to_write(
    terms: Terms, language: str, to: Destination, editor: Editor
) -> tuple[TermList, GlossaryFile | None]:
    """The terms of a new sheet, and the glossary or sheet that it will be written over, if any."""
    asked, earlier = term_sheets.term_list(terms, language), _earlier_sheet(to, editor)
    if earlier is None and isinstance(terms, str | os.PathLike):
        to.refuse_replacing([terms], "terms")
    if earlier and editor.was_given(earlier):
        asked = _with_earlier_terms(asked, earlier, language)
    return asked, earlier


def _earlier_sheet(to: Destination, editor: Editor) -> GlossaryFile | None:
    file = to.file("terms")
    if file is None or not locations.is_file(file) or locations.is_stream(file):
        return None
    if to.format not in _SHEETS:
        to.refuse_replacing(editor.locations, "terms")
    given = zip(editor.locations, editor.files, strict=True)
    found = next((own for loc, own in given if locations.is_same(loc, file)), None)
    if found is None and is_table(file):
        try:
            tables = read_tables(file, "utf-8")
            found = parse_glossary(tables, locations.public(file), editor.languages)
            if found is None and has_status(tables):
                raise InputError(f"{locations.public(file)} is of other languages")
        except InputError as error:
            raise ConfigError(f"a sheet that may hold reviews is not replaced: {error}") from None
    if found and workbooks.is_workbook(file) and workbooks.has_extras(file):
        raise ConfigError(
            f"{found.name} has other worksheets or comments on cells, which a new sheet would "
            "lose: write to another name"
        )
    return found


def _with_earlier_terms(terms: TermList, replaced: GlossaryFile, language: str) -> TermList:
    """The terms, and after them those of the replaced sheet's other rows that people worked on."""
    left, kept = Counter(terms.terms), []
    for row in replaced.rows:
        left[term := term_of(row, language)] -= 1
        is_used = row.entry.approved or row.entry.rejected or any(row.notes.values())
        if term and left[term] < 0 and (is_used or any(map(row.is_edited, row.parts))):
            kept.append(term)
    if kept:
        LOG.warning(f"{replaced.name}: kept at the end for their review: {listed(map(repr, kept))}")
    return TermList(terms.terms + kept, terms.notes + [{} for _ in kept])


def export_sheet(
    sheet: TermSheet, to: Destination, editor: Editor, earlier: GlossaryFile | None
) -> Exported:
    """Write a table to review, or the terms with their translations as TBX or synonyms."""
    file, is_given = to.file("terms"), editor.was_given(earlier)
    table = term_sheets.as_table(sheet, editor, earlier if is_given else None)
    if earlier and (lost := next(_lost_work(earlier, table, sheet, editor), None)):
        mend = "add any missing status, mend any contradiction"
        mend = mend if is_given else "name it as a --glossary too"
        raise ConfigError(
            f"{earlier.name} is not replaced, as that would lose {lost}: {mend}, or write to "
            "another name"
        )
    if to.format not in WRITERS:
        return _export_terms(sheet, to, editor)
    write = WRITERS[to.format]
    if to.format == "xlsx":
        write = partial(workbooks.write_xlsx, dress=partial(dress_for_review, table.column_names))
    return Exported.of(file, write(file, table.to_batches(), table.column_names))


def _lost_work(
    earlier: GlossaryFile, table: pa.Table, sheet: TermSheet, editor: Editor
) -> Iterator[str]:
    """What people wrote in `earlier` that neither the new `table` nor another glossary has."""
    texts = (column.cast(pa.string()).fill_null("").to_pylist() for column in table)
    cells = Cells(list(enumerate([table.column_names, *map(list, zip(*texts, strict=True))])), "")
    new = parse_glossary([cells], earlier.name, editor.languages) or GlossaryFile(earlier.name)
    others = [file for file in editor.files if file is not earlier]
    kept = Glossary(entry for file in (new, *others) for entry in file.entries)
    written = {cell.strip() for _, row in cells.rows for cell in row} | {""}
    renewed = {name for notes in sheet.terms.notes for name in notes}
    for row in earlier.rows:
        entry = row.entry
        for language in row.parts.keys() - {entry.language}:
            same = kept.decided(entry.language, language).get(
                term_key(entry.term, entry.language), ()
            )
            for _, word, approved in entry.decisions(entry.language, language):
                if (word, approved) not in (one[1:3] for one in same):
                    yield f"the review of {entry.term!r} as {word!r} ({entry.place})"
        # Where no suggestion is on record, a word may be somebody's draft.
        typed = [
            own[""]
            for language, own in row.parts.items()
            if row.is_edited(language) or (language != entry.language and "suggested" not in own)
        ]
        for text in typed + [cell for name, cell in row.notes.items() if name not in renewed]:
            if text not in written and term_key(text) not in _decided_words(kept, entry):
                yield f"{shown(text)} ({entry.place})"


def _decided_words(glossary: Glossary, entry: Entry) -> set[str]:
    same = (one for one in glossary.entries if term_key(one.term) == term_key(entry.term))
    lists = (words for one in same for words in (*one.approved.values(), *one.rejected.values()))
    return {term_key(word) for words in lists for word in words}


def _export_terms(sheet: TermSheet, to: Destination, editor: Editor) -> Exported:
    entries, lacking = [], []
    for term in dict.fromkeys(sheet.terms.terms):
        entry = [Term(sheet.src, term)]
        for language, choices in sheet.choices.items():
            own = [one for one in choices[term] if one.origin != WORD_BY_WORD]
            entry += as_terms(language, own)
        entries.append(entry)
        lacking += [repr(term)] * (len(entry) == 1)
    done = export_terms(entries, to.file("terms"), to.format, editor.glossary)
    if lacking:
        done.warnings.append(f"left out, for want of a translation: {listed(lacking, 6)}")
    return done
