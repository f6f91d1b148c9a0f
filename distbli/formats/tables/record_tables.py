"""Dictionaries that are not saved as rows of text, as such rows: Parquet, JSON lines and XML."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any

from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.review import REJECTED
from distbli.formats import limits, locations
from distbli.formats.kinds import Kind
from distbli.formats.languages import is_language, places_of
from distbli.formats.lines import json_objects, list_lines
from distbli.formats.locations import Location
from distbli.formats.parquet import is_text, open_parquet, texts
from distbli.formats.tables import tbx_entries
from distbli.formats.tables.columns import header_columns, is_status_name
from distbli.formats.tables.delimited import Cells, Row
from distbli.formats.text.memories import Memory

_DIRECTED = ["src", "tgt", "source", "target"]
_RUN_COLUMNS = {"config_id", "source", "target", "rank", "confidence"}
_SEED_CONFIDENCE = 0.5
_TAG_LISTS_KEPT = 4096
_BATCH_ROWS = 1 << 16


def read_records(loc: Location, kind: Kind, encoding: str, pair: Direction) -> Cells:
    """A file of Parquet, JSON lines, TMX or TBX as a streamed table with a header."""
    if kind == "Parquet":
        return Cells.streamed(_parquet_rows(loc, pair), "")
    rows = _json_rows(loc, encoding) if kind == "JSON lines" else _xml_rows(loc, kind, pair)
    return Cells.streamed(_limited(rows, loc), "")


def tagged_terms(loc: Location, kind: Kind) -> Iterator[list[tuple[str, str]]]:
    """For each unit of a TMX or entry of a TBX, the tag and text of the terms that may be used."""
    if kind == "TMX":
        memory = Memory(str(loc))
        memory.sides("")  # which refuses a file without units
        return memory.segments()
    return (
        [(term.tag, term.text) for term in entry.terms if term.status != REJECTED]
        for entry in tbx_entries.read_entries(loc)
    )


def _limited(rows: Iterator[Row], loc: Location) -> Iterator[Row]:
    for count, row in enumerate(rows):
        if count > limits.MAX_LIST_ROWS:
            raise _too_many_rows(loc)
        yield row


def _too_many_rows(loc: Location) -> InputError:
    return InputError(
        f"{locations.public(loc)}: more rows than the limit of {limits.MAX_LIST_ROWS:,}"
    )


def _xml_rows(loc: Location, kind: Kind, pair: Direction) -> Iterator[Row]:
    """Each unit's terms in the source language, with each of its terms in the target language."""

    @lru_cache(_TAG_LISTS_KEPT)
    def places(tags: tuple[str, ...]) -> list[list[int]]:
        return [places_of(language, tags, pair, locations.public(loc)) for language in pair]

    yield 0, ["source", "target"]
    for number, terms in enumerate(tagged_terms(loc, kind), 1):
        sources, targets = places(tuple(tag for tag, _ in terms))
        for source, target in product(sources, targets):
            if source != target:
                yield number, [terms[source][1], terms[target][1]]


def _json_rows(loc: Location, encoding: str) -> Iterator[Row]:
    """Flat records, Hugging Face's with their `translation`, or Wiktextract's entries."""
    names: list[str] = []
    for number, record in json_objects(list_lines(loc, encoding), locations.public(loc)):
        if isinstance(record.get("translation"), dict):
            record = record["translation"]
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
        is_header = header_columns(names, [], pair, name) or any(map(is_status_name, names))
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
