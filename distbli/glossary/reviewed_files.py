"""Whether a file that is about to be replaced holds anything that people put there."""

import re
from collections.abc import Iterator

import pyarrow as pa

from distbli.core.errors import InputError
from distbli.core.review import term_key
from distbli.formats import locations, streams
from distbli.formats.languages import is_language
from distbli.formats.lines import decode_lines
from distbli.formats.notes import shown
from distbli.formats.tables import deepl, termbases, workbooks
from distbli.formats.tables.delimited import Cells, extension, is_table, read_cells, read_tables
from distbli.formats.tables.glossary_files import GlossaryFile, has_status, parse_glossary
from distbli.formats.tables.glossary_headers import WORD
from distbli.glossary.evidence import without_evidence

_EXPORTED = ("src", "tgt", "source", "target", "rank", "score", "confidence", "origin")
_OF_LEXICON = ["concept", "support"]


def review_in(file: str, languages: list[str], replacement: pa.Table | None = None) -> str | None:
    """A phrase for what would be lost with `file`, such as "holds the note 'ask'"; or None.

    An export that nobody has touched holds nothing. Nor does a term sheet whose review and notes
    are all in its `replacement`. `languages` are the run's.
    """
    if not locations.size(file):
        return None
    if extension(file) == "tbx":
        return None if termbases.is_ours(file) else "is a termbase that distbli did not write"
    try:
        if deepl.is_ours(file):
            return None
        if workbooks.is_workbook(file) and workbooks.was_saved_elsewhere(file):
            return "has been saved in a spreadsheet, and may hold a review"
        names = _first_row(file)
        if {"rank", "confidence"} <= set(names) or names[:2] == _OF_LEXICON:
            ours = {*_EXPORTED, *_OF_LEXICON, *languages}
            owners = {name: name.removesuffix("_alternatives") for name in names}
            added = [n for n, owner in owners.items() if not (owner in ours or is_language(owner))]
            return f"has a column that somebody added, {shown(added[0])}" if added else None
        # A file of another name, such as a long list of words, is judged by its first rows.
        if not is_table(file) and not has_status([read_cells(file, "utf-8")]):
            return None
    except InputError as error:
        return _unreadable(error) if is_table(file) else None
    judged = [name.removesuffix("_status") for name in names if name.endswith("_status")]
    try:
        return _review_in_table(file, list(dict.fromkeys([*languages, *judged])), replacement)
    except InputError as error:
        return _unreadable(error)


def _unreadable(error: InputError) -> str:
    return f"may hold a review, but cannot be read ({error})"


def _first_row(file: str) -> list[str]:
    """Without reading on, as an export may be far longer than any glossary may."""
    if workbooks.is_workbook(file):
        sheets = workbooks.read_workbook(file, max_rows=1).values()
        return next((cells for rows in sheets for _, cells in rows), [])
    with streams.open_bytes(file) as stream:
        line = next(decode_lines(stream, locations.public(file), "utf-8", newline=None), "")
    return [name.strip('"\n') for name in re.split("[\t,;]", line)]


def _review_in_table(file: str, languages: list[str], replacement: pa.Table | None) -> str | None:
    tables, name = read_tables(file, "utf-8"), locations.public(file)
    if not (old := parse_glossary(tables, name, languages)):
        return "has a status column, and may hold a review" if has_status(tables) else None
    kept = set()
    if replacement and (new := parse_glossary([_as_cells(replacement)], name, languages)):
        kept = {what for what, _ in _written_by_people(new)}
    lost = (described for what, described in _written_by_people(old) if what not in kept)
    return next((f"holds {described}" for described in lost), None)


def _written_by_people(file: GlossaryFile) -> Iterator[tuple[object, str]]:
    """Each thing that a person may have written: what it is, to compare, and words for it."""
    for table in file.tables:
        if table.layout.number > 1:
            yield table.layout.number, "rows above its header"
        for row in table.rows:
            entry, place = row.entry, f"({row.entry.place})"
            term = term_key(entry.term)
            for language, cell in row.cells.items():
                if language == entry.language:
                    continue
                for _, target, approved in entry.decisions(entry.language, language):
                    review = f"the review of {entry.term!r} as {target!r} {place}"
                    yield (term, language, target, approved), review
                is_added_row = cell.get("origin") == ""
                if is_added_row or cell[WORD] != cell.get("suggested", ""):
                    yield (term, language, cell[WORD]), f"a change to {entry.term!r} {place}"
            for name, text in without_evidence(row.notes).items():
                if text:
                    yield (term, name, text), f"the note {shown(text)} {place}"


def _as_cells(table: pa.Table) -> Cells:
    columns = (column.cast(pa.string()).fill_null("").to_pylist() for column in table)
    rows = [table.column_names, *map(list, zip(*columns, strict=True))]
    return Cells(list(enumerate(rows, 1)), "")
