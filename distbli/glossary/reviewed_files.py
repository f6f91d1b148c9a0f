"""Whether a file that is about to be replaced holds anything that people put there."""

import re
from collections.abc import Iterator

import pyarrow as pa

from distbli.core.errors import InputError
from distbli.core.review import term_key
from distbli.formats import locations
from distbli.formats.languages import is_language
from distbli.formats.notes import shown
from distbli.formats.tables import termbases, workbooks
from distbli.formats.tables.delimited import HEAD_ROWS, Cells, extension, read_cells, read_tables
from distbli.formats.tables.glossary_files import GlossaryFile, has_status, parse_glossary
from distbli.formats.tables.glossary_headers import WORD

_HEADER_ROWS = 10
_DICTIONARY_COLUMNS = {"src", "tgt", "source", "target", "rank", "score", "confidence", "origin"}
_LAST_OF_COMPARE = ("shared_mean", "n_resampled", "marks")  # the last column of each of its tables
_STATUS = re.compile(r"(.+)_status")


def review_in(file: str, languages: list[str], replacement: pa.Table | None = None) -> str | None:
    """A phrase for what would be lost with `file`, such as "holds a review"; None if nothing.

    An export that nobody has touched holds nothing. Nor does a term sheet whose review and notes
    are all in its `replacement`. `languages` are the run's.
    """
    if extension(file) == "tbx":
        return None if termbases.is_ours(file) else "is a termbase that distbli did not write"
    try:
        if not workbooks.is_workbook(file):
            head = read_cells(file, "utf-8").rows
        elif workbooks.was_saved_elsewhere(file):
            return "has been saved in a spreadsheet, and may hold a review"
        else:
            head = next(iter(workbooks.read_workbook(file, HEAD_ROWS).values()), [])
    except InputError as error:
        is_for_people = extension(file) in ("csv", "tsv", "xlsx", "xlsm")
        if is_for_people and locations.size(file):
            return f"may hold a review, but cannot be read ({error})"
        return None
    if not head:
        return None
    names = head[0][1]
    if names[:3] == ["measure", "config_id", "config"] and names[-1] in _LAST_OF_COMPARE:
        return None
    if {"rank", "confidence"} <= set(names) or names[:2] == ["concept", "support"]:
        ours = _DICTIONARY_COLUMNS | {"concept", "support", *languages}
        added = [name for name in names if name not in ours and not is_language(name)]
        added += [cell for _, cells in head for cell in cells[len(names) :]]
        return f"has a column that somebody added, {shown(added[0])}" if added else None
    cells = [cell for _, row in head[:_HEADER_ROWS] for cell in row]
    named = [found[1] for cell in cells if (found := _STATUS.fullmatch(cell))]
    return _review_in_table(
        file, [*languages, *(n for n in named if n not in languages)], head, replacement
    )


def _review_in_table(
    file: str, languages: list[str], head: list[tuple[int, list[str]]], replacement: pa.Table | None
) -> str | None:
    is_reviewed = has_status([Cells(head, "")])
    try:
        # By its first rows, so that a long list of words is not read whole.
        if not is_reviewed and not parse_glossary([Cells(head, "")], file, languages):
            return None
        old = parse_glossary(read_tables(file, "utf-8"), locations.public(file), languages)
    except InputError as error:
        return f"may hold a review, but cannot be read ({error})"
    if old is None:
        return "has a status column, and may hold a review"
    kept = set()
    if replacement and (new := parse_glossary([_as_cells(replacement)], file, languages)):
        kept = {what for what, _ in _written_by_people(new)}
    lost = (described for what, described in _written_by_people(old) if what not in kept)
    return next((f"holds {described}" for described in lost), None)


def _written_by_people(file: GlossaryFile) -> Iterator[tuple[object, str]]:
    """Each thing that a person may have written: what it is, to compare, and words for it."""
    for table in file.tables:
        if table.layout.number > 1:
            yield object(), "rows above its header"
        for row in table.rows:
            entry, place = row.entry, f"({row.entry.place})"
            term = term_key(entry.term)
            for language, cell in row.cells.items():
                if language == entry.language:
                    continue
                for _, target, approved in entry.decisions(entry.language, language):
                    review = f"the review of {entry.term!r} as {target!r} {place}"
                    yield (term, language, target, approved), review
                if cell.get("origin") == "" or cell[WORD] != cell.get("suggested", ""):
                    yield (term, language, cell[WORD]), f"a change to {entry.term!r} {place}"
            for name, text in row.notes.items():
                if text:
                    yield (term, name, text), f"the note {shown(text)} {place}"


def _as_cells(table: pa.Table) -> Cells:
    columns = (column.cast(pa.string()).fill_null("").to_pylist() for column in table)
    rows = [table.column_names, *map(list, zip(*columns, strict=True))]
    return Cells(list(enumerate(rows, 1)), "")
