"""Glossaries: tables with a column for each language, and statuses. A term sheet is one."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile

from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.review import APPROVED, REJECTED, Entry, term_key
from distbli.formats import locations
from distbli.formats.languages import is_language, named_language, plain_name
from distbli.formats.locations import Location
from distbli.formats.notes import Notes, shown
from distbli.formats.tables.columns import (
    Columns,
    guessed_columns,
    header_columns,
    heads_words,
    is_status_name,
    status_column,
)
from distbli.formats.tables.delimited import (
    HEAD_ROWS,
    Cells,
    Row,
    is_number,
    read_tables,
    require_decoded,
)
from distbli.formats.tables.headers import TITLE_ROWS

# The columns `<lang>_<part>` of a term sheet. The word's own column is the part "".
PARTS = ("confidence", "status", "origin", "alternatives", "also_approved", "rejected", "suggested")
_NO_TABLE = re.compile(r"\.(jsonl?|ndjson|tbx)(\.gz|\.bz2)?$", re.IGNORECASE)
_ANY_PAIR = "?", "??"  # which no column is named after
_NEEDS_QUOTES = re.compile(r'^"|[;\r\n]')
_SUFFIX = re.compile(rf"(.+?)[ -]({'|'.join(PARTS).replace('_', ' ')})")


@dataclass(frozen=True)
class GlossaryRow:
    """One row: what it decides, and its cells, so that it can be written again."""

    entry: Entry
    parts: dict[str, dict[str, str]]  # by language and part; "status" is the one that holds
    notes: dict[str, str]  # the other cells, by their column's name

    def is_edited(self, language: str) -> bool:
        """Whether somebody changed the word that a term sheet suggested."""
        own = self.parts.get(language, {})
        return bool(own.get("")) and own.get("suggested", own[""]) != own[""]


@dataclass
class GlossaryFile:
    """The rows of a glossary, and the warnings about them."""

    name: str
    rows: list[GlossaryRow] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def entries(self) -> list[Entry]:
        """The rows that decide anything."""
        return [row.entry for row in self.rows if row.entry.approved or row.entry.rejected]


@dataclass(frozen=True)
class _Header:
    names: list[str]
    columns: dict[str, dict[str, int]]  # by language and part; the term's language comes first
    status: int | None  # of the whole row
    # For a table whose rows name their own languages: its columns, and the languages to expect.
    by_row: tuple[Columns, Collection[str], Direction | None] | None = None

    @property
    def has_status(self) -> bool:
        return self.status is not None or any("status" in own for own in self.columns.values())

    def languages(self, cells: list[str]) -> Iterable[str]:
        """The language of each of the `columns`, in the row with these cells."""
        if self.by_row is None:
            return self.columns
        columns, known, direction = self.by_row
        sides = zip(columns.row_languages(cells), direction or ("", ""), strict=True)
        return [own if name is None else named_language(name, known) or name for name, own in sides]


def read_glossary(
    loc: Location, languages: Collection[str], direction: Direction | None = None
) -> GlossaryFile:
    """The glossary in a workbook or text table, whose header names some of the `languages`.

    With a `direction`, the header may say source and target instead.
    """
    name = locations.public(loc)
    if _NO_TABLE.search(locations.base_name(loc)):
        raise InputError(f"{name}: a glossary is an .xlsx, .csv or .tsv; write or save it as one")
    tables = read_tables(loc, "utf-8")
    found = parse_glossary(tables, name, languages, direction)
    if found is None:
        first = next((table.rows[0][1] for table in tables if table.rows), [])
        raise InputError(
            f"{name}: needs a header that names two languages of the run "
            f"({', '.join(sorted(languages))}), but starts with {shown(', '.join(first))}"
        )
    return found


def parse_glossary(
    tables: Sequence[Cells],
    name: str,
    languages: Collection[str],
    direction: Direction | None = None,
    *,
    strict: bool = True,
) -> GlossaryFile | None:
    """The rows of every table that has a glossary's header; None if none has.

    A status that is neither approved nor rejected is an error, or unless `strict` a warning.
    """
    file, skipped = GlossaryFile(name), []
    for table in tables:
        notes = Notes(f"{name} ({table.title})" if len(tables) > 1 else name)
        notes.unit = "row" if table.title else "line"
        header, rows = _header_and_rows(table.rows, languages, direction, notes)
        if header is None:
            skipped.append(f"{notes.name}: skipped, as no header names two languages")
            continue
        rows = [(number, cells) for number, cells in rows if cells != header.names]
        file.rows += [_row(header, cells, number, notes, strict) for number, cells in rows]
        file.warnings += notes.messages()
    file.warnings += skipped
    return file if len(skipped) < len(tables) else None


def has_status(tables: Iterable[Cells]) -> bool:
    """Whether a table has a status column, so that only its approved rows count."""
    return any(
        len(names) > 2 and any(map(is_status_name, names))
        for table in tables
        for _, names in table.rows[:TITLE_ROWS]
    )


def is_glossary_column(name: str, languages: Collection[str]) -> bool:
    """Whether a column of this name holds words of one of the `languages`, or their review."""
    found = _SUFFIX.fullmatch(plain_name(name))
    return is_status_name(name) or bool(named_language(found[1] if found else name, languages))


def approved_pairs(file: GlossaryFile, src: str, tgt: str) -> list[tuple[str, str]]:
    """The pairs from `src` to `tgt` that are approved, and rejected nowhere in the file."""
    decided = [one for entry in file.entries for one in entry.decisions(src, tgt)]
    rejected = {(term_key(a, src), term_key(b, tgt)) for a, b, approved in decided if not approved}
    return [(a, b) for a, b, _ in decided if (term_key(a, src), term_key(b, tgt)) not in rejected]


def join_words(words: Iterable[str]) -> str:
    """Several words in one cell, between semicolons. One that holds a semicolon is quoted."""
    return "; ".join(
        '"' + word.replace('"', '""') + '"' if _NEEDS_QUOTES.search(word) else word
        for word in words
    )


def _split_words(cell: str, place: str) -> list[str]:
    try:
        rows = csv.reader(cell.splitlines(True), delimiter=";", skipinitialspace=True)
        return [word.strip() for row in rows for word in row if word.strip()]
    except csv.Error as error:
        raise InputError(f"{place}: {shown(cell)} is no list of words ({error})") from None


def _header_and_rows(
    rows: list[Row], languages: Collection[str], direction: Direction | None, notes: Notes
) -> tuple[_Header | None, list[Row]]:
    comments = sum(1 for _ in takewhile(lambda row: row[1][0].startswith("# "), rows))
    # DeepL's glossaries have no header, but each row names its languages.
    body = list(dropwhile(lambda row: len(row[1]) == 1, rows[comments:]))
    found = guessed_columns(body, direction or _ANY_PAIR)
    for start, (_, names) in enumerate(rows[: comments + TITLE_ROWS]):
        header = _header(names, rows[start + 1 :], languages, direction, notes)
        if header and (
            None in found.languages or header.by_row or (header.has_status and not start)
        ):
            return header, rows[start + 1 :]
    if None in found.languages:
        return None, []
    width = max(len(cells) for _, cells in body)
    columns = {side: {"": at} for side, at in zip(("source", "target"), found.words, strict=True)}
    return _Header([""] * width, columns, found.status, (found, languages, direction)), body


def _header(
    names: list[str],
    rows: Sequence[Row],
    languages: Collection[str],
    direction: Direction | None,
    notes: Notes,
) -> _Header | None:
    plain = list(map(plain_name, names))
    columns = _language_columns(names, rows, languages, notes)
    statuses = [at for at, name in enumerate(plain) if is_status_name(name)]
    # "Review status" is the row's too, but "fr status" is not, even without a column of French.
    loose = [at for at in statuses if not re.fullmatch(r"\w\w([ -]\w\w)?[ -]status", plain[at])]
    loose = [at for at in loose if all(at not in own.values() for own in columns.values())]
    status = plain.index("status") if "status" in plain else next(iter(loose), None)
    if status is None and not statuses:
        named = [(number, cells[: len(names)]) for number, cells in rows[:HEAD_ROWS]]
        status = status_column(named, [own[""] for own in columns.values()])
    if len(columns) < 2:
        if not (found := header_columns(names, rows, direction or _ANY_PAIR)):
            return None
        if None in found.languages and not direction:
            return None
        both = direction or ("source", "target")
        columns = {language: {"": at} for language, at in zip(both, found.words, strict=True)}
        if status is None and statuses:
            status = statuses[-1]
        by_row = None if found.languages == (None, None) else (found, languages, direction)
        return _Header(names, columns, status, by_row)
    head = next((one for one, own in columns.items() if "status" not in own), next(iter(columns)))
    header = _Header(names, {head: columns[head]} | columns, status)
    if header.has_status and status is None:
        for language in (one for one in columns if one != head and "status" not in columns[one]):
            notes.add(f"{language} has no status column, unlike others, and counts as not reviewed")
    return header


def _language_columns(
    names: list[str],
    rows: Sequence[Row],
    languages: Collection[str],
    notes: Notes,
) -> dict[str, dict[str, int]]:
    plain = list(map(plain_name, names))
    parts: dict[str, dict[str, int]] = {}
    for at, name in enumerate(plain):
        if found := _SUFFIX.fullmatch(name):
            owner = named_language(found[1], languages) or found[1]
            parts.setdefault(owner, {}).setdefault(found[2].replace(" ", "_"), at)
    words: dict[str, int] = {}
    for at, name in enumerate(plain):
        language = named_language(name, languages)
        if language is None and "status" in parts.get(name, ()):  # one that the run lacks
            language = names[at]
            parts[language] = parts[name]
        if language is None or not heads_words(names, rows, at):
            continue
        if language in words:
            raise InputError(
                f"{notes.name}: both {shown(names[words[language]])} and {shown(names[at])} are "
                f"columns of {language}; rename or remove one"
            )
        words[language] = at
    if not any(language in languages for language in words):
        return {}
    columns = {language: {"": at} | parts.get(language, {}) for language, at in words.items()}
    return _other_terms(names, rows, columns) | columns


def _other_terms(
    names: list[str], rows: Sequence[Row], columns: dict[str, dict[str, int]]
) -> dict[str, dict[str, int]]:
    """The column of the terms, where all `columns` translate a language that is not asked for.

    Without it, one language's unreviewed suggestions would count as the terms.
    """
    if len(columns) < 2 or not all("status" in own for own in columns.values()):
        return {}
    taken = {at for own in columns.values() for at in own.values()}
    free = [at for at, name in enumerate(names) if name and at not in taken]
    named = [at for at in free if is_language(names[at]) and not _is_numbers(rows, at)]
    is_sheet = 0 in free and any("suggested" in own for own in columns.values())
    return {names[at]: {"": at} for at in (named or [0] * is_sheet)[:1]}


def _is_numbers(rows: Sequence[Row], at: int) -> bool:
    filled = [cells[at] for _, cells in rows if at < len(cells) and cells[at]]
    return bool(filled) and all(map(is_number, filled))


def _row(header: _Header, cells: list[str], number: int, notes: Notes, strict: bool) -> GlossaryRow:
    place = notes.at(number)
    require_decoded(cells, place)
    if len(cells) > len(header.names):
        notes.count("cells have no column name; quote a word with a separator", number)
    cells = [cell.strip() for cell in cells] + [""] * (len(header.names) - len(cells))

    def status_in(cell: str) -> str:
        if (status := cell.lower()) in (APPROVED, REJECTED, ""):
            return status
        if strict:
            raise InputError(
                f"{place}: the status {shown(cell)} must be {APPROVED}, {REJECTED} or empty"
            )
        notes.count(f"skipped statuses other than {APPROVED} and {REJECTED}", number)
        return ""

    languages = header.languages(cells)
    parts = {
        language: {part: cells[at] for part, at in own.items()}
        for language, own in zip(languages, header.columns.values(), strict=True)
    }
    head, *others = parts
    whole = "" if header.status is None else status_in(cells[header.status])
    whole = whole if header.has_status else APPROVED
    is_withdrawn = status_in(parts[head].get("status", "")) == REJECTED
    entry = Entry(notes.name, f"{notes.unit} {number}", head, parts[head][""])
    taken = {at for own in header.columns.values() for at in own.values()} | {header.status}
    names = [*header.names, *[""] * (len(cells) - len(header.names))]
    other_cells: dict[str, str] = {}
    for at, (name, cell) in enumerate(zip(names, cells, strict=True)):
        if at not in taken and (name or cell):
            other_cells[name if name and name not in other_cells else f"column {at + 1}"] = cell
    row = GlossaryRow(entry, parts, other_cells)
    for language in others:
        own = parts[language]
        stated = status_in(own.get("status", ""))
        own["status"] = status = (REJECTED if is_withdrawn else stated or whole) if own[""] else ""
        if stated and not own[""]:
            if stated == REJECTED and own.get("suggested"):  # rejected, and wiped out as well
                own[""], own["status"], status = own["suggested"], REJECTED, REJECTED
            else:
                notes.count("a status has no word beside it, and is not used", number)
        if row.is_edited(language) and status != APPROVED:
            what = "is marked rejected itself" if status else "has no status, and is not used"
            notes.count(f"a changed word {what}; mark a correction {APPROVED}", number)
        for kind, part, words in (
            (APPROVED, "also_approved", entry.approved),
            (REJECTED, "rejected", entry.rejected),
        ):
            listed = _split_words(own[part], place) if own.get(part) else []
            if (listed := [own[""]] * (status == kind) + listed) and entry.term:
                words[language] = listed
    if not entry.term and any(parts[language]["status"] for language in others):
        return _without_term(row, notes, number)
    if not header.has_status and not entry.approved:
        notes.count("a term has no translation, and is not used", number)
    return row


def _without_term(row: GlossaryRow, notes: Notes, number: int) -> GlossaryRow:
    """A row that lacks the first language can still join two others."""
    approved = {name: [own[""]] for name, own in row.parts.items() if own.get("status") == APPROVED}
    approved.pop(row.entry.language, None)
    if len(approved) < 2:
        notes.count(f"a row has no {row.entry.language} term, and is not used", number)
        return row
    head = next(iter(approved))
    entry = Entry(row.entry.file, row.entry.place, head, approved.pop(head)[0], approved)
    return GlossaryRow(entry, row.parts, row.notes)
