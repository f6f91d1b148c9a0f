"""Glossaries: tables with a column for each language, and statuses. A term sheet is one."""

import csv
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.review import APPROVED, REJECTED, Edit, Entry, term_key
from distbli.formats import kinds, locations
from distbli.formats.languages import is_language, named_language, plain_name
from distbli.formats.locations import Location
from distbli.formats.notes import Notes, shown
from distbli.formats.tables import deepl, workbooks
from distbli.formats.tables.columns import SOURCE_NAMES, first_named, note_loose_synonyms
from distbli.formats.tables.delimited import Cells, read_tables
from distbli.formats.tables.glossary_headers import (
    MEMOQ_MARKS,
    WORD,
    Layout,
    find_layout,
    is_forbidding_name,
    is_judgement_name,
    is_unknown_judgement_name,
)
from distbli.formats.tables.headers import TITLE_ROWS
from distbli.formats.tables.statuses import status_of
from distbli.formats.tables.tbx_reviews import read_reviews
from distbli.formats.tables.writers import quoted, without_formula_guard

_NEEDS_QUOTES = re.compile(r'^"|[;\r\n]')
# What a failed formula leaves in a CSV: #N/A, #REF!, #NAME?, and the like in other languages.
_SPREADSHEET_ERROR = re.compile(r"#(N/[AD]|NV|Н/Д|[¡¿]?[A-ZÄÖÜА-Я/0]{3,}[!?])|Err:\d{3}")
_COMMENT_COLUMN = re.compile(
    r"\b(comment|coment|komment|note|nota|notiz|remar[kq]|anmerk|bemerk|коммент|примеч)\w*"
)
_TRUTHS = dict.fromkeys(("true", "yes", "y", "x", "1"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "0", ""), False)


@dataclass(frozen=True)
class GlossaryRow:
    """One row: what it decides, and its cells."""

    number: int  # of its line or row
    entry: Entry
    cells: dict[str, dict[str, str]]  # by language and part; a status is as `status_of` gives it
    notes: dict[str, str]  # the other cells, by their column's name


@dataclass(frozen=True)
class GlossaryTable:
    """One worksheet or text file: all its `cells`, and the rows below its header."""

    cells: Cells
    layout: Layout
    rows: list[GlossaryRow]


@dataclass
class GlossaryFile:
    """The tables of a glossary, and the warnings about them."""

    name: str
    tables: list[GlossaryTable] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[GlossaryRow]:
        """The rows of all tables."""
        return [row for table in self.tables for row in table.rows]

    @property
    def entries(self) -> list[Entry]:
        """The rows that decide anything."""
        return [row.entry for row in self.rows if row.entry.approved or row.entry.rejected]


def read_glossary(
    loc: Location, languages: Collection[str], direction: Direction | None = None
) -> GlossaryFile:
    """The glossary in a termbase, or in a table whose header names some of the `languages`.

    With a `direction`, the header may say source and target instead.
    """
    name = locations.public(loc)
    kind = kinds.kind_of(loc)
    if kind == "TBX":
        reviews = enumerate(read_reviews(loc, languages), 1)
        rows = [GlossaryRow(number, entry, cells={}, notes={}) for number, entry in reviews]
        return GlossaryFile(name, [GlossaryTable(Cells([], ""), Layout([], {}), rows)])
    if kind != "text":
        raise kinds.not_read_here(loc, kind, "a glossary is an .xlsx, .csv, .tsv or .tbx")
    if deepl.is_ours(loc):
        raise InputError(
            f"{name}: is an export for DeepL, which does not say what was approved; give the "
            "reviewed sheet or its TBX"
        )
    tables = read_tables(loc, "utf-8")
    comments = workbooks.read_comments(loc) if workbooks.is_workbook(loc) else {}
    found = parse_glossary(tables, name, languages, direction, comments=comments)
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
    comments: Mapping[str, workbooks.Comments] | None = None,
) -> GlossaryFile | None:
    """The rows of every table that has a glossary's header; None if none has.

    An unknown status is an error, or unless `strict` a warning. `comments` are by worksheet.
    """
    file = GlossaryFile(name)
    for table in tables:
        notes = Notes(f"{name} ({table.title})" if len(tables) > 1 else name)
        notes.unit = "row" if table.title else "line"
        if not (found := find_layout(table, notes.name, languages, direction)):
            file.warnings.append(f"{notes.name}: skipped, as no header names two languages")
            continue
        layout, rows = found
        if layout.is_term_sheet and table.separator == "\t" and not table.title:
            rows = [(number, list(map(without_formula_guard, cells))) for number, cells in rows]
        reader = _RowReader(layout, notes, languages, direction, strict)
        on_cells = (comments or {}).get(table.title, {})
        read = [reader.row(number, cells, on_cells.get(number, {})) for number, cells in rows]
        file.tables.append(GlossaryTable(table, layout, read))
        file.warnings += notes.messages()
    return file if file.tables else None


def has_status(tables: Iterable[Cells]) -> bool:
    """Whether a table has a column that approves or rejects, so that not all its rows count."""
    for table in tables:
        heads = [names for _, names in table.rows[:TITLE_ROWS] if len(names) > 2]
        if any(is_judgement_name(name) for names in heads for name in names):
            return True
        first = heads[0] if heads else []
        if any(map(is_forbidding_name, first)):
            return True
        # In `store,magasin,approved`, the last cell is a status and no column's name.
        is_header = any(map(is_language, first)) or first_named(SOURCE_NAMES, first) is not None
        if any(map(is_unknown_judgement_name, first)) and is_header:
            return True
    return False


def approved_pairs(file: GlossaryFile, src: str, tgt: str) -> list[tuple[str, str]]:
    """The pairs from `src` to `tgt` that are approved, and rejected nowhere in the file."""
    decided = [decision for entry in file.entries for decision in entry.decisions(src, tgt)]
    rejected = {(term_key(a, src), term_key(b, tgt)) for a, b, approved in decided if not approved}
    return [(a, b) for a, b, _ in decided if (term_key(a, src), term_key(b, tgt)) not in rejected]


def join_terms(terms: Iterable[str]) -> str:
    """Several terms in one cell, as `uno; "dos; tres"`."""
    return "; ".join(quoted(term) if _NEEDS_QUOTES.search(term) else term for term in terms)


def split_terms(text: str) -> list[str]:
    """The terms of a cell that lists several."""
    try:
        rows = csv.reader(text.splitlines(keepends=True), delimiter=";", skipinitialspace=True)
        return [term.strip() for row in rows for term in row if term.strip()]
    except csv.Error as error:
        raise InputError(f"{shown(text)} is no list of terms ({error})") from None


class _RowReader:
    """Reads the rows of one table, and leaves its warnings in `notes`."""

    def __init__(
        self,
        layout: Layout,
        notes: Notes,
        languages: Collection[str],
        direction: Direction | None,
        strict: bool,
    ) -> None:
        self._layout, self._notes, self._strict = layout, notes, strict
        self._languages, self._direction = languages, direction
        self._needs_approval = layout.needs_approval
        self._owners = {
            column: language
            for language, parts in layout.columns.items()
            for column in parts.values()
        }
        for language, synonyms in layout.synonyms.items():
            self._owners |= {column: language for parts in synonyms for column in parts.values()}
        self._taken = {*self._owners, layout.status, *layout.forbidden.values()}
        self._comment_columns = []
        for column, name in enumerate(map(plain_name, layout.names)):
            if column not in self._taken and _COMMENT_COLUMN.search(name):
                self._comment_columns.append(column)
                rest = _COMMENT_COLUMN.sub("", name).strip(" :-()[]")
                if rest and (owner := named_language(rest, layout.columns)):
                    self._owners[column] = owner
        if not layout.is_term_sheet:  # where it is a note
            note_loose_synonyms(layout.names, notes)
        if layout.has_own_statuses:
            for language in list(layout.columns)[1:]:
                if "status" not in layout.columns[language]:
                    notes.add(f"{language} has no status column, and counts as not reviewed")

    def row(self, number: int, texts: list[str], comments: Mapping[int, str]) -> GlossaryRow:
        """The row with these `texts`, and with `comments` attached to some of its columns."""
        layout, notes = self._layout, self._notes
        if len(texts) > len(layout.names):
            if REJECTED in map(status_of, texts[len(layout.names) :]):
                raise InputError(
                    f"{notes.at(number)}: is rejected in a column without a name; call it status"
                )
            notes.count("cells have no column name; quote a word with a separator", number)
        texts = [text.strip() for text in texts] + [""] * (len(layout.names) - len(texts))
        other_cells = self._other_cells(texts)
        texts = ["" if _SPREADSHEET_ERROR.fullmatch(text) else text for text in texts]
        cells, synonyms = {}, {}
        for language, (side, parts) in zip(
            self._row_languages(texts), layout.columns.items(), strict=True
        ):
            cells[language] = self._cell(texts, parts, number)
            further = layout.synonyms.get(side, ())
            synonyms[language] = [self._cell(texts, parts, number) for parts in further]
        src, *targets = cells
        entry = self._entry(src, [cells[src], *synonyms[src]], number)
        is_withdrawn = cells[src].get("status") == REJECTED and entry.term == cells[src][WORD]
        of_row = "" if self._needs_approval else APPROVED
        if layout.status is not None:
            of_row = self._status(texts[layout.status], number)
        for tgt in targets:
            for cell in (cells[tgt], *synonyms[tgt]):
                status = REJECTED if is_withdrawn else cell.get("status") or of_row
                self._add_decisions(entry, tgt, cell, status, number)
        in_columns = [(column, texts[column]) for column in self._comment_columns if texts[column]]
        for column, text in (*in_columns, *comments.items()):
            owner = self._owners.get(column)
            entry.comments.setdefault(owner if owner in targets else src, []).append(text)
        if not entry.term:
            entry = self._without_term(entry, number)
        elif not (self._needs_approval or entry.approved or entry.rejected):
            notes.count("a term has no translation, and is not used", number)
        return GlossaryRow(number, entry, cells, other_cells)

    def _cell(self, texts: list[str], parts: dict[str, int], number: int) -> dict[str, str]:
        """One term of a row, with its status and its other `parts`."""
        cell = {part: texts[column] for part, column in parts.items()}
        if "status" in cell:
            cell["status"] = self._status(cell["status"], number)
        if self._is_forbidden(texts, parts[WORD], number):
            cell["status"] = REJECTED
        return cell

    def _entry(self, src: str, cells: list[dict[str, str]], number: int) -> Entry:
        """The entry of a row's first usable term in `src`, with the others as its synonyms."""
        filled = [cell for cell in cells if cell[WORD]]
        usable = [cell[WORD] for cell in filled if cell.get("status") != REJECTED]
        term, *synonyms = usable or [cells[0][WORD]]
        place = f"{self._notes.unit} {number}"
        entry = Entry(self._notes.name, place, src, term, synonyms=synonyms)
        if usable and (barred := [cell[WORD] for cell in filled if cell[WORD] not in usable]):
            entry.rejected[src] = barred
        return entry

    def _add_decisions(
        self, entry: Entry, tgt: str, cell: dict[str, str], status: str, number: int
    ) -> None:
        word = cell[WORD]
        suggested = cell.get("suggested", word)
        if status == REJECTED and not word:  # rejected, and wiped out as well
            word = suggested
        if cell.get("status") and not word and tgt not in self._layout.synonyms:
            self._notes.count("a status has no word beside it, and is not used", number)
        if word != suggested and status != REJECTED:
            entry.edits[tgt] = Edit(suggested=suggested, typed=word)
        if word and word != suggested and status != APPROVED:
            what = "is marked rejected itself" if status else "has no status, and is not used"
            self._notes.count(f"a changed word {what}; mark a correction {APPROVED}", number)
        approved = split_terms(cell["also_approved"]) if cell.get("also_approved") else []
        rejected = split_terms(cell["rejected"]) if cell.get("rejected") else []
        if word and status:
            (approved if status == APPROVED else rejected).insert(0, word)
        if approved:
            entry.approved[tgt] = list(dict.fromkeys(entry.approved.get(tgt, []) + approved))
        if rejected:
            entry.rejected[tgt] = list(dict.fromkeys(entry.rejected.get(tgt, []) + rejected))

    def _without_term(self, entry: Entry, number: int) -> Entry:
        """A row that lacks the first language can still join two others."""
        if len(entry.approved) < 2:
            if entry.approved or entry.rejected:
                self._notes.count(f"a row has no {entry.language} term, and is not used", number)
            return replace(entry, approved={}, rejected={}, edits={})
        first, *others = entry.approved
        approved = {language: entry.approved[language] for language in others}
        return Entry(entry.file, entry.place, first, entry.approved[first][0], approved)

    def _row_languages(self, texts: list[str]) -> Iterable[str]:
        if self._layout.by_row is None:
            return self._layout.columns
        stated = self._layout.by_row.row_languages(texts)
        return [
            usual if name is None else named_language(name, self._languages) or name
            for name, usual in zip(stated, self._direction or ("", ""), strict=True)
        ]

    def _status(self, text: str, number: int) -> str:
        if (status := status_of(text)) is not None:
            return status
        if self._strict:
            raise InputError(
                f"{self._notes.at(number)}: the status {shown(text)} must be {APPROVED}, "
                f"{REJECTED} or empty"
            )
        self._notes.count(f"skipped statuses other than {APPROVED} and {REJECTED}", number)
        return ""

    def _is_forbidden(self, texts: list[str], word_column: int, number: int) -> bool:
        if (column := self._layout.forbidden.get(word_column)) is None:
            return False
        name, mark = self._layout.names[column], texts[column].lower()
        if plain_name(name) == MEMOQ_MARKS:
            return "nonterm" in mark
        if mark not in _TRUTHS:
            raise InputError(
                f"{self._notes.at(number)}: {shown(name)} must be true or false, not {shown(mark)}"
            )
        return _TRUTHS[mark]

    def _other_cells(self, texts: list[str]) -> dict[str, str]:
        names, found = self._layout.names, {}
        for column, text in enumerate(texts):
            name = names[column] if column < len(names) else ""
            if column not in self._taken and (name or text):
                found[name if name and name not in found else f"column {column + 1}"] = text
        return found
