"""A new round in a reviewed term sheet: only cells change, and rows and columns are added."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from distbli.core.errors import ConfigError
from distbli.core.review import REJECTED
from distbli.formats.notes import shown
from distbli.formats.tables.glossary_files import GlossaryFile, GlossaryRow, GlossaryTable
from distbli.formats.tables.glossary_headers import WORD, column_name
from distbli.formats.tables.text_edits import TextTable
from distbli.formats.tables.workbook_edits import Worksheet
from distbli.glossary import sheet_look
from distbli.glossary.editor import sure_choices
from distbli.glossary.evidence import EXAMPLE, VARIANTS, count_column, is_evidence
from distbli.glossary.sheet_cells import Cell, changed_parts, new_cell, sheet_parts
from distbli.glossary.terms import Translated

# Without these a decision would be lost, so their columns come back if they were deleted.
_DECISIONS = ("status", "also_approved", "rejected")


def table_to_update(file: GlossaryFile, src: str) -> GlossaryTable:
    """The table of a glossary that can take new suggestions without approving them."""
    for table in file.tables:
        layout = table.layout
        if layout.status is not None and layout.is_term_sheet:
            tgt = list(layout.columns)[-1]
            raise ConfigError(
                f"{file.name}: {shown(layout.names[layout.status])} would also approve new "
                f"suggestions; rename it {column_name(tgt, 'status')}"
            )
        if layout.has_own_statuses or (layout.is_term_sheet and layout.needs_approval):
            if (language := next(iter(layout.columns))) != src:
                raise ConfigError(
                    f"{file.name} is a sheet of {language} terms, not {src}: write to another "
                    "name; --force replaces it"
                )
            return table
    raise ConfigError(
        f"{file.name} is a glossary but no term sheet, so suggestions in it would count as "
        "approved: write to another name; --force replaces it"
    )


def terms_of(table: GlossaryTable, src: str) -> list[str]:
    """The terms that a sheet's rows have, in order."""
    return [row.cells[src][WORD] for row in table.rows if row.cells[src][WORD]]


@dataclass
class SheetUpdate:
    """Writes the `translated` terms into the `grid` from which `table` was read."""

    grid: Worksheet | TextTable
    table: GlossaryTable
    translated: Translated
    min_confidence: float | None = None
    _columns: dict[str, dict[str, int]] = field(default_factory=dict)  # by language and part
    _notes: dict[str, int] = field(default_factory=dict)  # all columns, by name

    def apply(self, terms: list[str], notes: list[dict[str, str]]) -> int:
        """Renew the rows, and add those of the `terms` that the sheet lacks. Returns its rows."""
        src, layout = self.translated.src, self.table.layout
        self._columns = {language: dict(parts) for language, parts in layout.columns.items()}
        self._notes = {name: column for column, name in enumerate(layout.names)}
        for tgt in self.translated.choices:
            if "status" not in self._columns.get(tgt, ()):
                self._add_language(tgt)
        for row in self.table.rows:
            # A term that is itself rejected rejects whatever stands beside it.
            if row.cells[src][WORD] and row.cells[src].get("status") != REJECTED:
                for tgt in self.translated.choices:
                    self._renew(row, tgt)
        present, count = Counter(terms_of(self.table, src)), len(self.table.rows)
        for term, term_notes in zip(terms, notes, strict=True):
            present[term] -= 1
            if present[term] < 0:
                self._add_row(term, term_notes)
                count += 1
        return count

    def _add_language(self, tgt: str) -> None:
        columns = {}
        for part in sheet_parts(has_text=tgt in self.translated.evidence):
            if part in (VARIANTS, EXAMPLE):
                columns[part] = self._note_column(column_name(tgt, part))
            elif part != "also_approved":
                columns[part] = self._column(tgt, part)
        if isinstance(self.grid, Worksheet):
            sheet_look.dress(self.grid, self.table.layout.number, columns)

    def _renew(self, row: GlossaryRow, tgt: str) -> None:
        term, columns = row.cells[self.translated.src][WORD], self._columns[tgt]
        decisive = (columns[part] for part in (WORD, "suggested", *_DECISIONS) if part in columns)
        if any(self.grid.is_computed(row.number, column) for column in decisive):
            return
        changes = changed_parts(
            dict.fromkeys(columns, "") | row.cells.get(tgt, {}),
            sure_choices(self.translated.choices[tgt][term], self.min_confidence),
            self.translated.ruling(tgt, term),
            is_commented=bool({self.translated.src, tgt} & row.entry.comments.keys()),
        )
        self._write(row.number, tgt, changes)
        old = row.cells.get(tgt, {})
        word = str(changes.get(WORD, old.get(WORD)) or "")
        is_same = word == old.get("suggested")
        self._show_evidence(row.number, term, tgt, word, row.notes, keeps_example=is_same)

    def _add_row(self, term: str, notes: Mapping[str, str]) -> None:
        number = self.grid.last_row + 1
        self.grid.set(number, self._columns[self.translated.src][WORD], term)
        for tgt, choices in self.translated.choices.items():
            sure = sure_choices(choices[term], self.min_confidence)
            cell = new_cell(sure, self.translated.ruling(tgt, term))
            self._write(number, tgt, cell)
            self._show_evidence(number, term, tgt, str(cell[WORD] or ""), {}, keeps_example=False)
        for name, text in notes.items():
            if text:
                self.grid.set(number, self._note_column(name), text)

    def _show_evidence(
        self,
        number: int,
        term: str,
        tgt: str,
        word: str,
        notes: Mapping[str, str],
        *,
        keeps_example: bool,
    ) -> None:
        """Renew a row's count, and its variants and example for `word`, but no person's `notes`."""
        if tgt not in self.translated.evidence:
            return
        parts = self.translated.evidence[tgt][term].cells(word)
        if keeps_example and notes.get(column_name(tgt, EXAMPLE)):
            del parts[EXAMPLE]
        cells: Cell = {column_name(tgt, part): text for part, text in parts.items()}
        cells[self._count_name] = self.translated.occurrences(term)
        for name, value in cells.items():
            column, old = self._note_column(name), notes.get(name)
            is_free = not old or is_evidence(name, old, notes)
            if is_free and not self.grid.is_computed(number, column):
                self.grid.set(number, column, value)

    @cached_property
    def _count_name(self) -> str:
        return count_column(self.table.layout.names)

    def _note_column(self, name: str) -> int:
        """A column that decides nothing, which is added if the sheet lacks it."""
        if name not in self._notes:
            self._notes[name] = self.grid.add_column(self.table.layout.number, name)
        return self._notes[name]

    def _write(self, number: int, tgt: str, cell: Cell) -> None:
        for part, value in cell.items():
            if part in self._columns[tgt] or (value and part in _DECISIONS):
                column = self._column(tgt, part)
                if not self.grid.is_computed(number, column):
                    self.grid.set(number, column, value)

    def _column(self, tgt: str, part: str) -> int:
        """The column of a language's part, which is added if the sheet lacks it."""
        columns = self._columns.setdefault(tgt, {})
        if part not in columns:
            columns[part] = self.grid.add_column(self.table.layout.number, column_name(tgt, part))
        return columns[part]
