"""Tables of sentences: lines with a tab or ` ||| `, CSV and workbooks; JSON lines and Parquet."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from distbli.core.errors import InputError
from distbli.formats import locations, streams
from distbli.formats.kinds import Kind
from distbli.formats.languages import column_variety, is_language, named_language
from distbli.formats.lines import decode_lines, json_objects, read_lines
from distbli.formats.markup import on_one_line
from distbli.formats.notes import shown
from distbli.formats.parquet import is_text, open_parquet
from distbli.formats.tables import workbooks
from distbli.formats.tables.columns import cell, header_columns, is_identifier, looks_like_header
from distbli.formats.tables.delimited import Cells, Row, find_separator, split_rows
from distbli.formats.tables.headers import find_header
from distbli.formats.text.bitexts import Side, TextUnit

_PROBED_ROWS = 200
_BATCH_ROWS = 4096
_BARS = "|||"
_NESTED = "translation"  # Hugging Face's field, which holds one for each language
# Names of columns that happen to be codes of ISO 639-3.
_NO_LANGUAGES = {"doc", "idx", "key", "pos", "ref", "row", "sid", "tag", "txt", "uid", "url"}


class TextColumn(NamedTuple):
    """A column of sentences. Their language is `tag`, or stands in each row's `tag_column`."""

    place: int
    tag: str = ""
    tag_column: int | None = None


@dataclass(frozen=True)
class SentenceTable:
    """A table with a sentence and its translations in each row."""

    location: str
    kind: Kind
    separator: str = ""
    columns: tuple[TextColumn, ...] = ()
    header: tuple[str, ...] = ()  # or the fields of a record
    header_line: int = 0

    @property
    def files(self) -> tuple[str, ...]:
        """Its one file."""
        return (self.location,)

    def describe(self, tag: str) -> str:
        """Name the column of a language."""
        place = next((column.place for column in self.columns if column.tag == tag), None)
        if place is None:
            return f"the rows of {tag}"
        return f"the column {shown(self.header[place]) if self.header else place + 1}"

    def units(self, encoding: str) -> Iterator[TextUnit]:
        """Stream each row below the header. A blank line is an empty unit."""
        width = max(column.place for column in self.columns) + 1
        for number, cells in self.rows(encoding):
            if number <= self.header_line or (self.header_line and tuple(cells) == self.header):
                continue
            self._check_width(number, cells, width)
            yield {_tag(column, cells): _text(column, cells) for column in self.columns}

    def rows(self, encoding: str) -> Iterator[Row]:
        """Stream every row with its number, the header too."""
        if self.kind != "text":
            for number, record in _records(self.location, self.kind, encoding):
                yield number, [record.get(name, "") for name in self.header]
        elif workbooks.is_workbook(self.location):
            yield from _worksheet_rows(self.location)
        elif self.separator == _BARS:
            for number, line in enumerate(read_lines(self.location, encoding), 1):
                yield number, [text.strip() for text in line.split(_BARS)]
        else:
            lines = (f"{line}\n" for line in read_lines(self.location, encoding))
            yield from split_rows(lines, self.separator, locations.public(self.location))

    def _check_width(self, number: int, cells: list[str], width: int) -> None:
        if not self.separator or not any(map(str.strip, cells)):
            return
        place = f"{locations.public(self.location)}, line {number}"
        if len(cells) < width and not self.header:
            raise InputError(f"{place}: has no {self.separator!r} between its two sides")
        if self.separator in ",;" and any(cells[len(self.header) or width :]):
            raise InputError(
                f"{place}: has more cells than there are columns; put quotes around a sentence "
                f"that holds {self.separator!r}"
            )


def _tag(column: TextColumn, cells: list[str]) -> str:
    return column.tag if column.tag_column is None else cell(cells, column.tag_column).strip()


def _text(column: TextColumn, cells: list[str]) -> str:
    return on_one_line(cell(cells, column.place))


def table_sides(loc: str, kind: Kind, pair: Sequence[str], encoding: str) -> list[Side]:
    """The languages of a table of sentences; none if the file is no such table.

    `pair` names the two sides, unless the table itself does.
    """
    if kind == "text":
        table, rows = _text_table(loc, pair, encoding)
    else:
        table, rows = _record_table(loc, kind, pair, encoding)
    tags = dict.fromkeys(_tag(column, cells) for _, cells in rows for column in table.columns)
    corpus = streams.split_packing(locations.base_name(loc))[0]
    return [Side(table, corpus, tag, _run_name(tag)) for tag in tags if tag]


def _run_name(tag: str) -> str:
    """A code names the run's language as it stands. `English` and `en-US` are named later."""
    is_code = tag[:2].islower() and "-" not in tag and len(tag.partition("_")[0]) <= 3
    return tag if is_code or column_variety(tag) is None else ""


def _text_table(loc: str, pair: Sequence[str], encoding: str) -> tuple[SentenceTable, list[Row]]:
    separator = "" if workbooks.is_workbook(loc) else _separator(loc, encoding)
    if separator is None:
        return SentenceTable(loc, "text"), []
    first_rows = islice(SentenceTable(loc, "text", separator).rows(encoding), _PROBED_ROWS)
    rows = [(number, cells) for number, cells in first_rows if any(cells)]
    header = find_header(Cells(rows, separator), partial(_named_columns, pair=pair, loc=loc))
    if header is None:
        return SentenceTable(loc, "text", separator, _unnamed_columns(rows, pair, loc)), rows
    if not header.rows:
        raise InputError(f"{locations.public(loc)}: has a header and no sentences")
    table = SentenceTable(
        loc, "text", separator, header.layout, tuple(header.names), header_line=header.number
    )
    return table, header.rows


def _separator(loc: str, encoding: str) -> str | None:
    """What stands between the sides in most of the first lines. Commas count in a CSV alone."""
    lines = [line for line in islice(read_lines(loc, encoding), _PROBED_ROWS) if line.strip()]
    for mark in (_BARS, "\t"):
        if 2 * sum(mark in line for line in lines) > len(lines):
            return mark
    if ".csv" not in locations.base_name(loc).lower():
        return None
    # Sentences are full of commas, so a header shows the separator best.
    for head in (lines[:1], lines):
        found = find_separator(head, (), is_csv=True)
        if found != " " and (head is lines or max(map(len, head[0].split(found))) < 20):
            return found
    return None


def _record_table(
    loc: str, kind: Kind, pair: Sequence[str], encoding: str
) -> tuple[SentenceTable, list[Row]]:
    with closing(_records(loc, kind, encoding)) as records:
        first = list(islice(records, _PROBED_ROWS))
    names = list(dict.fromkeys(name for _, record in first for name in record))
    rows = [(number, [record.get(name, "") for name in names]) for number, record in first]
    columns = _named_columns(names, rows, pair, loc)
    if columns is None:
        raise InputError(
            f"{locations.public(loc)}: needs a field for each language, as in "
            f'{{"translation": {{"en": ..., "fr": ...}}}}, but has {shown(", ".join(names))}'
        )
    return SentenceTable(loc, kind, columns=columns, header=tuple(names)), rows


def _named_columns(
    names: list[str], rows: list[Row], pair: Sequence[str], loc: str
) -> tuple[TextColumn, ...] | None:
    """The columns of sentences under a header; None if these `names` are no such header."""
    places = [at for at, name in enumerate(names) if _may_be_language(name, pair)]
    if rows:  # an `id` numbers the rows, and a code that the next row repeats is that row's label
        places = [at for at in places if _holds_sentences(rows, at) or not _filled(rows, at)]
        places = [at for at in places if cell(rows[0][1], at) != names[at]]
    if len(places) > 1 and any(is_language(names[at]) or names[at] in pair for at in places):
        return tuple(TextColumn(place, names[place].strip()) for place in places)
    found = header_columns(names, rows, ("?", "??"))
    if found is None:
        return None
    if None not in found.languages and found.languages[0] != found.languages[1]:
        sides = zip(found.words, found.languages, strict=True)
        return tuple(TextColumn(place, tag_column=tag_column) for place, tag_column in sides)
    return _columns_of_pair(found.words, pair, loc)


def _may_be_language(name: str, pair: Sequence[str]) -> bool:
    variety = column_variety(name)
    is_code = len(name.replace("-", "_").partition("_")[0]) == 3 and name[:3].islower()
    is_rare = variety is not None and is_code and name not in _NO_LANGUAGES
    return is_language(name) or is_rare or named_language(name, pair) is not None


def _unnamed_columns(rows: list[Row], pair: Sequence[str], loc: str) -> tuple[TextColumn, ...]:
    """The two columns of sentences in a table without a header, which may also have ids."""
    if not pair or not rows:
        return ()
    width = max(len(cells) for _, cells in rows)
    places = [at for at in range(width) if _filled(rows, at) and not _holds_ids(rows, at)]
    if len(places) > 2:
        places = [at for at in places if _holds_sentences(rows, at)]
    if len(places) != 2 or looks_like_header(rows[0][1]):
        raise InputError(
            f"{locations.public(loc)}: cannot tell its two sides among {width} columns; name "
            f"them {' and '.join(pair)} in a header"
        )
    # As the Tatoeba Challenge has them: `eng`, `fra`, and the two sentences.
    tagged = [at for at in range(width) if at not in places and is_language(cell(rows[0][1], at))]
    if len(tagged) == 2:
        return tuple(TextColumn(places[side], tag_column=tagged[side]) for side in (0, 1))
    return _columns_of_pair(places, pair, loc)


def _columns_of_pair(
    places: Sequence[int], pair: Sequence[str], loc: str
) -> tuple[TextColumn, ...]:
    if not pair:
        raise InputError(
            f"{locations.public(loc)}: does not say which its two languages are; put them in its "
            "header or its name, as in news.en-fr.tsv"
        )
    return tuple(TextColumn(place, tag) for place, tag in zip(places, pair, strict=True))


def _holds_sentences(rows: list[Row], place: int) -> bool:
    """Whether a column is text, and neither ids nor one label throughout."""
    filled = _filled(rows, place)
    is_label = len(filled) > 1 and len(set(filled)) <= 2 and all(map(is_language, set(filled)))
    is_constant = len(filled) > 2 and len(set(filled)) == 1 and " " not in filled[0]
    return bool(filled) and not (_holds_ids(rows, place) or is_label or is_constant)


def _holds_ids(rows: list[Row], place: int) -> bool:
    """Whether most of a column is ids, scores, addresses, or the credits of Tatoeba."""
    filled = _filled(rows, place)
    ids = [text for text in filled if is_identifier(text) or text.startswith("CC-BY")]
    return 2 * len(ids) > len(filled)


def _filled(rows: list[Row], place: int) -> list[str]:
    return [text for _, cells in rows if (text := cell(cells, place).strip())]


def _worksheet_rows(loc: str) -> list[Row]:
    filled = [rows for rows in workbooks.read_workbook(loc).values() if rows]
    if len(filled) > 1:
        raise InputError(f"{locations.public(loc)}: has several worksheets; save each as a file")
    return filled[0] if filled else []


def _records(loc: str, kind: Kind, encoding: str) -> Any:
    """Stream each record's number and its fields of text, with those of its `translation`."""
    if kind == "Parquet":
        yield from enumerate(map(text_fields, _parquet_records(loc)), 1)
        return
    name = locations.public(loc)
    with streams.open_bytes(loc) as stream:
        for number, record in json_objects(decode_lines(stream, name, encoding), name):
            yield number, text_fields(record)


def text_fields(record: dict[str, Any]) -> dict[str, str]:
    """The strings of a record. One with `{"translation": {"en": ...}}` gives just those."""
    fields = record.get(_NESTED)
    if not isinstance(fields, dict):
        fields = record
    elif isinstance(fields.get("language"), list) and isinstance(fields.get(_NESTED), list):
        # Records whose languages vary have a list of those, and a list of the texts.
        fields = dict(zip(map(str, fields["language"]), fields[_NESTED], strict=False))
    return {name: text for name, text in fields.items() if isinstance(text, str)}


def _parquet_records(loc: str) -> Iterator[dict[str, Any]]:
    with open_parquet(loc) as file:
        schema = file.schema_arrow
        is_nested = _NESTED in schema.names and pa.types.is_struct(schema.field(_NESTED).type)
        names = [_NESTED] if is_nested else [field.name for field in schema if is_text(field.type)]
        for batch in file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
            yield from batch.to_pylist()
