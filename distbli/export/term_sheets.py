"""The user's own terms as a file: a new term sheet, a new round in one, or their delivery."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from distbli.core.errors import ConfigError
from distbli.core.messages import LOG, listed, warn
from distbli.core.review import REJECTED
from distbli.export.destination import Destination, Written
from distbli.formats import locations
from distbli.formats.tables import text_tables, workbooks, writers
from distbli.formats.tables.glossary_files import GlossaryTable
from distbli.formats.tables.glossary_headers import column_name
from distbli.formats.tables.term_lists import TermList
from distbli.formats.tables.termbases import Term
from distbli.formats.tables.text_edits import TextTable
from distbli.formats.tables.workbook_edits import Worksheet
from distbli.glossary import sheet_look
from distbli.glossary.delivery import Delivery
from distbli.glossary.editor import Editor, Glossaries
from distbli.glossary.phrases import WORD_BY_WORD
from distbli.glossary.sheet_cells import sheet_parts
from distbli.glossary.sheet_updates import SheetUpdate, table_to_update, terms_of
from distbli.glossary.sheets import SHEET_TOP_K, free_notes, new_sheet
from distbli.glossary.terms import Terms, Translated, report_gaps, term_list, translate_terms
from distbli.lookup.choices import Filter
from distbli.lookup.given import MoreVectors
from distbli.lookup.results import StoredResult

_STEM = "terms"
_MEASURED_ROWS = 100  # of a new workbook, which set the widths of its columns
_UNFOLDED_LANGUAGES = 2  # with more, the examples would push the translations far apart


@dataclass(frozen=True)
class TermJob:
    """Terms, and the directions from their language into which they are to be translated."""

    terms: TermList
    results: Sequence[StoredResult]
    editor: Editor
    wanted: Filter
    vectors: MoreVectors = None

    @classmethod
    def of(
        cls,
        terms: Terms,
        results: Sequence[StoredResult],
        glossary: Glossaries,
        base_forms: bool,
        wanted: Filter,
        vectors: MoreVectors,
    ) -> "TermJob":
        """Read the terms and the glossaries."""
        editor = Editor.of(results, glossary, base_forms=base_forms, printed=True)
        return cls(term_list(terms, results[0].facts.src), results, editor, wanted, vectors)

    def sheet(self) -> pa.Table:
        """The term sheet as a table."""
        translated = self._translate(self.terms.terms, SHEET_TOP_K)
        report_gaps(translated)
        return new_sheet(self.terms, translated, self.editor, self.wanted.min_confidence)

    def export(self, to: Destination, unreviewed: bool) -> Written:
        """Write the sheet, or update it if `to` is one of the glossaries; or deliver the terms."""
        if to.format_name == "muse":
            raise ConfigError("a term sheet is no MUSE text: for synonyms add --format solr")
        file = to.file(_STEM)
        if to.is_by_direction:
            directions = [(result.facts.src, result.facts.tgt) for result in self.results]
            to.write_by_direction(self._entries(to, unreviewed), directions)
        elif to.format.write_entries:
            to.check([_STEM])
            to.write_entries(_STEM, self._entries(to, unreviewed))
        elif file and (table := self._table_to_update(file, to)):
            self._update(file, table, to)
        else:
            self._write_sheet(file, to)
        return to.written

    def _translate(self, terms: list[str], usual_k: int, with_evidence: bool = True) -> Translated:
        k = self.wanted.top_k or usual_k
        return translate_terms(
            terms, self.results, self.editor, k, self.vectors, with_evidence=with_evidence
        )

    def _write_sheet(self, file: str | None, to: Destination) -> None:
        table = self.sheet()
        batches, names = table.to_batches(), table.column_names
        to.check([_STEM], replacement=table)
        if to.format_name == "xlsx":
            # A sheet that is too long is refused there.
            head = table if len(table) >= workbooks.MAX_ROWS else table[:_MEASURED_ROWS]
            sheet = Worksheet(workbooks.as_workbook(head.to_batches(), names)[0])
            for result in self.results:
                parts = sheet_parts(has_text=result.has_text)
                named = {part: column_name(result.facts.tgt, part) for part in parts}
                columns = {part: names.index(name) for part, name in named.items() if name in names}
                sheet_look.dress(sheet, 1, columns)
                if result.has_text and len(self.results) > _UNFOLDED_LANGUAGES:
                    sheet_look.fold_details(sheet, columns)
            sheet.append([column.to_pylist() for column in table[len(head) :].columns])
            _save(sheet, file, to, len(table))
        elif to.format_name == "tsv":  # a sheet is opened in a spreadsheet, whatever its format
            batches = to.guard.while_unchanged(file, batches)
            to.record(file, text_tables.SHEET_TSV.write(file, batches, names))
        else:
            to.write_table(_STEM, batches, names)

    def _table_to_update(self, file: str, to: Destination) -> GlossaryTable | None:
        """The sheet in `file`, if that is one of the glossaries and is to keep its format."""
        formats = ("xlsx",) if workbooks.is_workbook(file) else ("csv", "tsv")
        for location, glossary in zip(self.editor.locations, self.editor.files, strict=True):
            if locations.is_same(location, file) and to.format_name in formats:
                try:
                    return table_to_update(glossary, self.results[0].facts.src)
                except ConfigError:
                    if not to.guard.force:
                        raise
        return None

    def _update(self, file: str, table: GlossaryTable, to: Destination) -> None:
        src = self.results[0].facts.src
        translated = self._translate([*terms_of(table, src), *self.terms.terms], SHEET_TOP_K)
        report_gaps(translated)
        to.guard.require_unchanged(file)
        if workbooks.is_workbook(file):
            grid: Worksheet | TextTable = Worksheet(workbooks.read_bytes(file), table.cells.title)
        else:
            grid = TextTable(file, table.cells)
        update = SheetUpdate(grid, table, translated, self.wanted.min_confidence)
        rows = update.apply(self.terms.terms, free_notes(self.terms, self.editor.languages))
        _save(grid, file, to, rows)

    def _entries(self, to: Destination, unreviewed: bool) -> Iterator[list[Term]]:
        translated = self._translate(self.terms.terms, 1, with_evidence=to.format_name == "tbx")
        src, least = translated.src, self.wanted.min_confidence
        delivery = Delivery(
            self.editor, unreviewed=unreviewed, min_confidence=least, asked=translated.asked
        )
        lacking = []
        for term in translated.terms:
            terms, origins = [Term(src, term)], set()
            for tgt, choices in translated.choices.items():
                terms += delivery.translations(src, tgt, term, choices[term])
                origins |= {choice.origin for choice in choices[term]}
            if len(terms) == 1 and origins <= {WORD_BY_WORD}:
                lacking.append(repr(term))
            yield _with_context(delivery.entry(terms, [src, *translated.choices]), translated)
        if lacking:
            LOG.warning(f"left out, for want of a translation: {listed(lacking, 6)}")
        warn(delivery.warnings())


def _with_context(entry: list[Term], translated: Translated) -> list[Term]:
    """Each translation gets its sentence from the text, and the term that of the first example."""
    if not entry:
        return entry
    term, *others = entry
    for at, other in enumerate(others):
        if other.language in translated.evidence and other.status != REJECTED:
            examples = translated.evidence[other.language][term.text].examples
            if example := examples.get(other.text):
                others[at] = other._replace(context=example.target.plain)
                term = term._replace(context=term.context or example.source.plain)
    return [term, *others]


def _save(grid: Worksheet | TextTable, file: str | None, to: Destination, rows: int) -> None:
    data = grid.to_bytes()
    to.guard.require_unchanged(file)
    writers.write_bytes(file, data)
    to.record(file, rows)
