"""How a term sheet looks in a spreadsheet: doubtful cells stand out, and statuses are picked."""

from collections.abc import Mapping

from distbli.core.review import APPROVED, REJECTED
from distbli.formats.tables.glossary_headers import WORD
from distbli.formats.tables.workbook_edits import Worksheet, cell_name
from distbli.glossary.delivery import SURE
from distbli.glossary.evidence import EXAMPLE, VARIANTS

_GREEN, _RED, _AMBER = "C6EFCE", "FFC7CE", "FFEB9C"
_WIDTHS_FROM_TEXT = {WORD: 24, "confidence": 6, "status": 11, VARIANTS: 44, EXAMPLE: 90}


def dress(sheet: Worksheet, header_row: int, columns: Mapping[str, int]) -> None:
    """Give one language's `columns`, which are by part, their list of statuses and colours."""
    first_row = header_row + 1
    word, status, confidence, suggested = (
        cell_name(first_row, columns[part]) for part in (WORD, "status", "confidence", "suggested")
    )
    sheet.offer(first_row, columns["status"], [APPROVED, REJECTED])
    colours = {
        _GREEN: f'{status}="{APPROVED}"',
        _RED: f'{status}="{REJECTED}"',
        _AMBER: f'AND({word}<>"",OR(N({confidence})<{SURE},NOT(EXACT({word},{suggested}))))',
    }
    sheet.colour(first_row, columns[WORD], colours)
    sheet.format_column(columns["confidence"], is_decimal=True)
    sheet.format_column(columns["alternatives"], width=32)
    sheet.format_column(columns["suggested"], is_hidden=True)
    if EXAMPLE in columns:
        for part, width in _WIDTHS_FROM_TEXT.items():
            sheet.format_column(columns[part], width=width)


def fold_details(sheet: Worksheet, columns: Mapping[str, int]) -> None:
    """Leave a language's translation, confidence and status in view. A click opens the rest."""
    sheet.fold(first=columns["status"] + 1, last=columns["rejected"])
