"""Where an export goes and in which format, and the one table of writers."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

import pyarrow as pa

from distbli.core.directions import Direction
from distbli.core.errors import ConfigError
from distbli.core.messages import LOG
from distbli.execution.cores import on_threads
from distbli.export.replacing import Guard
from distbli.formats import locations
from distbli.formats.locations import Location
from distbli.formats.tables import deepl, termbases, text_tables, workbooks, writers
from distbli.formats.tables.termbases import Term
from distbli.formats.tables.text_tables import Lines, TextTable

Written = dict[str, int]  # the rows of each file; "-" is standard output
Part = Callable[[], writers.Batches]  # makes some rows of a file


@dataclass(frozen=True)
class Format:
    """A format holds either rows with columns, or entries of terms that translate each other."""

    extension: str
    write_table: Callable[[Location | None, writers.Batches, Sequence[str]], int] | None = None
    write_entries: Callable[[Location | None, Iterable[Sequence[Term]]], int] | None = None
    is_printed: bool = False  # for people or their tools, who want words as they are printed
    is_scored: bool = False  # by researchers' scripts, which compare it with lower-case gold
    text: TextTable | None = None  # where its rows are lines of text

    @classmethod
    def of_text(cls, extension: str, text: TextTable, is_scored: bool = False) -> "Format":
        """The format whose rows are lines of this `text`."""
        return cls(extension, write_table=text.write, is_scored=is_scored, text=text)

    def prints(self, from_text: bool) -> bool:
        """Whether entries get their printed forms. A text knows those better than vectors do."""
        return self.is_printed or (from_text and not self.is_scored)


FORMATS = {
    "tsv": Format.of_text(".tsv", text_tables.TSV),
    "csv": Format.of_text(".csv", text_tables.CSV),
    "jsonl": Format.of_text(".jsonl", text_tables.JSONL),
    "muse": Format.of_text(".txt", text_tables.MUSE, is_scored=True),
    "xlsx": Format(".xlsx", write_table=workbooks.write_xlsx, is_printed=True),
    "tbx": Format(".tbx", write_entries=termbases.write_tbx, is_printed=True),
    "deepl": Format(".csv", write_entries=deepl.write_deepl, is_printed=True),
    "solr": Format(".txt", write_entries=termbases.write_solr, is_printed=True),
}
# Of two formats with one extension, the name stands for the first.
_BY_EXTENSION = {FORMATS[name].extension: name for name in reversed(FORMATS)} | {".ndjson": "jsonl"}
_PACKING = re.compile(r"\.(gz|bz2)$")
_TERMINAL_ROWS = 100


class Destination:
    """A file, a folder or standard output. It writes nothing that its `guard` has not passed.

    A name with an extension is a file, whose format it can tell. Any other is a folder.
    """

    def __init__(self, to: Location | None, format: str | None, guard: Guard) -> None:
        if format not in (None, *FORMATS):
            raise ConfigError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
        self.guard, self.written = guard, Written()
        self._location, self.is_folder, self.format_name = None, False, format or "tsv"
        if to is not None and to != "-":
            self._location = guard.watch(to)
            self.is_folder = _is_folder(to)
            if not self.is_folder:
                self.format_name = _file_format(to, format)
        self.format = FORMATS[self.format_name]

    def file(self, stem: str) -> str | None:
        """The file to write: the one that was named, or in a folder one called `stem`."""
        if self._location is None or not self.is_folder:
            return self._location
        return locations.join(self._location, file_name(stem) + self.format.extension)

    def check(self, stems: Iterable[str], replacement: pa.Table | None = None) -> None:
        """Refuse the whole export if any of these files may not be replaced."""
        for file in dict.fromkeys(map(self.file, stems)):
            if file:
                self.guard.check(file, replacement)

    def write_table(self, stem: str, batches: writers.Batches, columns: Sequence[str]) -> None:
        """Write rows. A terminal gets only the first."""
        assert self.format.write_table
        file = self.file(stem)
        if self.is_terminal:
            batches = _first_rows(batches)
        rows = self.format.write_table(file, self.guard.while_unchanged(file, batches), columns)
        self.record(file, rows)

    def write_tables(
        self, files: Mapping[str, Sequence[Part]], columns: Sequence[str], threads: int
    ) -> None:
        """Write the parts of each stem's file, in order. `threads` make the lines of the next."""
        text = self.format.text
        if text is None or self.is_terminal:
            for stem, parts in files.items():
                self.write_table(stem, chain.from_iterable(part() for part in parts), columns)
            return

        def lines_of(part: Part) -> list[Lines]:
            return list(text.lines(part(), columns))

        with closing(on_threads(lines_of, chain.from_iterable(files.values()), threads)) as ready:
            for stem, parts in files.items():
                file, lines = self.file(stem), chain.from_iterable(islice(ready, len(parts)))
                rows = text.write_lines(file, self.guard.while_unchanged(file, lines), columns)
                self.record(file, rows)

    def write_entries(self, stem: str, entries: Iterable[list[Term]]) -> None:
        """Write those of the entries that are not empty. A terminal gets only the first."""
        assert self.format.write_entries
        file, filled = self.file(stem), filter(None, entries)
        shown = _first_entries(filled) if self.is_terminal else filled
        self.record(file, self.format.write_entries(file, self.guard.while_unchanged(file, shown)))

    def write_by_direction(
        self, entries: Iterable[list[Term]], directions: Sequence[Direction]
    ) -> None:
        """Write a folder of DeepL's glossaries, each of which is for one direction.

        One that is left without entries is emptied, so that no earlier export passes for this one.
        """
        grouped: dict[Direction, list[list[Term]]] = {direction: [] for direction in directions}
        for entry in filter(None, entries):
            for direction, terms in deepl.bilingual(entry):
                grouped.setdefault(direction, []).append(terms)
        stems = {"-".join(direction): terms for direction, terms in grouped.items()}
        self.check(stems)
        for stem, pairs in stems.items():
            if pairs or locations.is_file(self.file(stem) or ""):
                self.write_entries(stem, pairs)
            else:
                LOG.warning(f"{stem} has no translation to deliver, and gets no file")

    @property
    def is_by_direction(self) -> bool:
        """Whether entries of several languages must go to `write_by_direction`."""
        return self.is_folder and self.format_name == "deepl"

    def record(self, file: str | None, rows: int) -> None:
        """Note that a file was written."""
        self.written["-" if file is None else locations.public(file)] = rows

    @property
    def is_terminal(self) -> bool:
        """Whether a person is watching the rows go by."""
        return self._location is None and sys.stdout.isatty()


def file_name(name: str) -> str:
    """A language's or direction's name as part of a file's."""
    return re.sub(r"[/\\]", "_", name)


def _extension(to: Location) -> str:
    return posixpath.splitext(_PACKING.sub("", locations.base_name(to)))[1].lower()


def _is_folder(to: Location) -> bool:
    if str(to).partition("?")[0].endswith("/") or locations.is_folder(to):
        return True
    return not (_extension(to) or locations.is_file(to) or locations.is_stream(to))


def _file_format(to: Location, format: str | None) -> str:
    by_name = _BY_EXTENSION.get(_extension(to))
    if locations.is_stream(to):
        return format or by_name or "tsv"
    if not (format := format or by_name):
        raise ConfigError(
            f"{locations.public(to)}: cannot tell the format from this name; end it in "
            f"{', '.join(sorted(_BY_EXTENSION))} (or / for a folder), or name the format"
        )
    is_misnamed = by_name not in (None, format) or _PACKING.search(locations.base_name(to))
    if format == "xlsx" and is_misnamed:
        raise ConfigError(
            f"{locations.public(to)}: neither Excel nor distbli would open a workbook of this "
            "name; end it in .xlsx, which is compressed already"
        )
    return format


def _first_rows(batches: writers.Batches) -> Iterator[pa.RecordBatch]:
    room = _TERMINAL_ROWS
    for batch in batches:
        yield batch.slice(0, room)
        if (room := room - len(batch)) < 0:
            _say_there_is_more()
            return


def _first_entries(entries: Iterator[list[Term]]) -> Iterator[list[Term]]:
    yield from islice(entries, _TERMINAL_ROWS)
    if next(entries, None):
        _say_there_is_more()


def _say_there_is_more() -> None:
    sys.stdout.flush()
    LOG.warning(f"these are the first {_TERMINAL_ROWS} rows; --to FILE or a pipe gets them all")
