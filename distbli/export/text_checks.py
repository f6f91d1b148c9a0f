"""The segments that go against a glossary, as a file."""

import pyarrow as pa

from distbli.core.errors import ConfigError
from distbli.export.destination import Destination, Written
from distbli.formats.tables import text_tables

_STEM = "problems"


def export_check(table: pa.Table, to: Destination) -> Written:
    """Write the rows of `check_text` in a format that has columns."""
    if not to.format.write_table or to.format_name == "muse":
        raise ConfigError(
            f"a list of segments is no {to.format_name}: write xlsx, csv, tsv or jsonl"
        )
    to.check([_STEM])
    batches, names = table.to_batches(), table.column_names
    if to.format_name == "tsv":  # it is opened in a spreadsheet
        file = to.file(_STEM)
        batches = to.guard.while_unchanged(file, batches)
        to.record(file, text_tables.SHEET_TSV.write(file, batches, names))
    else:
        to.write_table(_STEM, batches, names)
    return to.written
