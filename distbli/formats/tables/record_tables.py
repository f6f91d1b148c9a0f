"""Dictionaries that are not saved as rows of text, as such rows: Parquet, JSON lines and XML."""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import chain, permutations
from typing import Any

import msgspec

from distbli.core.errors import InputError
from distbli.formats import limits, locations
from distbli.formats.languages import is_language, named_language
from distbli.formats.lines import list_lines
from distbli.formats.locations import Location
from distbli.formats.notes import shown
from distbli.formats.parquet import is_text, open_parquet, texts
from distbli.formats.tables.columns import header_columns, is_status_name
from distbli.formats.tables.delimited import Cells, Row, extension
from distbli.formats.text import xml_units

_DIRECTED = ["src", "tgt", "source", "target"]
_RUN_COLUMNS = {"config_id", "source", "target", "rank", "confidence"}
_SEED_CONFIDENCE = 0.5
_BATCH_ROWS = 1 << 16


def read_records(loc: Location, encoding: str, pair: tuple[str, str]) -> Cells | None:
    """The file as a streamed table with a header; None if it is of none of these kinds."""
    kind = extension(loc)
    if kind == "parquet":
        return Cells.streamed(_parquet_rows(loc, pair), "")
    if kind in xml_units.EXTENSIONS:
        return Cells.streamed(_limited(chain([(0, _DIRECTED)], _xml_rows(loc, pair)), loc), "")
    if kind in ("jsonl", "ndjson"):
        return Cells.streamed(_limited(_json_rows(loc, encoding), loc), "")
    return None


def _limited(rows: Iterator[Row], loc: Location) -> Iterator[Row]:
    for count, row in enumerate(rows):
        if count > limits.MAX_LIST_ROWS:
            raise _too_many_rows(loc)
        yield row


def _too_many_rows(loc: Location) -> InputError:
    return InputError(
        f"{locations.public(loc)}: more rows than the limit of {limits.MAX_LIST_ROWS:,}"
    )


def _xml_rows(loc: Location, languages: Collection[str]) -> Iterator[Row]:
    """Every two terms of a unit that are in different ones of the `languages`."""
    is_wanted = cache(lambda tag: named_language(tag, languages) is not None)
    for number, unit in enumerate(xml_units.read_units(loc), 1):
        wanted = [(tag, text) for tag, text in unit if is_wanted(tag)]
        for (src, source), (tgt, target) in permutations(wanted, 2):
            if src != tgt:
                yield number, [src, tgt, source, target]


def _json_rows(loc: Location, encoding: str) -> Iterator[Row]:
    """Flat records, or Wiktextract's entries with their `translations`."""
    names: list[str] = []
    for number, line in enumerate(list_lines(loc, encoding), 1):
        if not line.strip():
            continue
        try:
            record = msgspec.json.decode(line, type=dict)
        except (msgspec.DecodeError, RecursionError):
            place = f"{locations.public(loc)}, line {number}"
            raise InputError(f"{place}: {shown(line)} is no JSON object") from None
        if not names:
            names = _DIRECTED if {"word", "lang_code"} <= record.keys() else list(record) or [""]
            yield 0, names
        if names is not _DIRECTED:
            yield number, [_text(record.get(name)) for name in names]
            continue
        for part in (record, *_objects(record.get("senses"))):
            for found in _objects(part.get("translations")):
                languages = record.get("lang_code"), found.get("lang_code") or found.get("code")
                yield number, list(map(_text, (*languages, record.get("word"), found.get("word"))))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def _parquet_rows(loc: Location, pair: tuple[str, str]) -> Iterator[Row]:
    import pyarrow.compute as pc

    name = locations.public(loc)
    with open_parquet(loc) as file:
        schema = file.schema_arrow
        names = [field.name for field in schema if is_text(field.type)]
        is_header = header_columns(names, [], pair) or any(map(is_status_name, names))
        is_header = is_header or any(map(is_language, names))
        if not is_header and len(names) != 2:
            raise InputError(
                f"{name}: needs text columns 'source' and 'target', or {pair[0]!r} and "
                f"{pair[1]!r}, but has {schema.names[:8]}"
            )
        of_run = set(schema.names) >= _RUN_COLUMNS
        if file.metadata.num_rows > (limits.MAX_ROWS if of_run else limits.MAX_LIST_ROWS):
            raise _too_many_rows(loc)
        yield 0, names if is_header else ["source", "target"]
        columns, number = [*names, "rank", "confidence"] if of_run else names, 0
        for batch in file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False):
            if of_run:
                sure = pc.greater_equal(batch["confidence"], _SEED_CONFIDENCE)
                batch = batch.filter(pc.and_(pc.equal(batch["rank"], 1), sure))
            rows = zip(*(texts(batch[column], name) for column in names), strict=True)
            yield from enumerate(map(list, rows), number + 1)
            number += len(batch)
        if of_run and not number:
            raise InputError(
                f"{name}: no translation has a confidence of {_SEED_CONFIDENCE} or more"
            )
