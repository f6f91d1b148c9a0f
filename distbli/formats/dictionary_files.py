"""Bilingual dictionaries, as gold or as seeds: tables, Parquet, wordnets and earlier runs."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from distbli.core.errors import InputError
from distbli.core.words import normalise_word
from distbli.formats import limits, locations, streams, wordnets, workbooks
from distbli.formats.delimited import Cells, is_table, read_cells, read_tables
from distbli.formats.glossary_files import (
    approved_pairs,
    has_status,
    is_status_name,
    parse_glossary,
)
from distbli.formats.locations import Location
from distbli.formats.notes import Notes
from distbli.formats.pair_tables import TITLE_ROWS, direction_columns, named_columns, table_pairs
from distbli.formats.parquet import is_text, open_parquet, texts

Direction = tuple[str, str]

_SPLITS = {"gold": ".5000-6500.txt", "seeds": ".0-5000.txt"}
# An .xls or .ods is found only to be refused, or its pair would be left unscored without a word.
_EXTENSIONS = (".txt", ".tsv", ".csv", ".parquet", ".xlsx", ".xls", ".ods")
_RUN_PIECE = re.compile(r"([^_]+_-?\d+)_(.+)~(.+)\.parquet")
_RUN_COLUMNS = {"config_id", "source", "target", "rank", "confidence"}
_SEED_CONFIDENCE = 0.5


@dataclass(frozen=True)
class WordPairs:
    """Distinct pairs of normalised words, in the file's order."""

    pairs: list[tuple[str, str]]
    warnings: tuple[str, ...] = ()


def read_dictionary(
    loc: Location, src: str, tgt: str, *, lowercase: bool = True, encoding: str = "utf-8"
) -> WordPairs:
    """The word pairs from `src` to `tgt` in a dictionary file, or in a folder of wordnets."""
    notes = Notes(locations.public(loc))
    warnings: tuple[str, ...] = ()
    if locations.is_folder(loc):
        pairs, warnings = wordnets.shared_synset_pairs(loc, src, tgt, encoding)
    elif locations.base_name(loc).lower().endswith(".parquet"):
        pairs = _read_parquet(loc, src, tgt, notes)
    else:
        pairs = _read_table(loc, src, tgt, encoding, notes)
    if not pairs:
        raise InputError(
            f"{notes.name}: has no {src}-{tgt} pairs; each row needs two words, with a space, tab, "
            "comma or semicolon between them"
        )
    distinct = {(normalise_word(a, lowercase), normalise_word(b, lowercase)): 0 for a, b in pairs}
    return WordPairs(list(distinct), (*warnings, *notes.messages()))


def _read_table(
    loc: Location, src: str, tgt: str, encoding: str, notes: Notes
) -> list[tuple[str, str]]:
    is_workbook = workbooks.is_workbook(loc)
    tables = read_tables(loc, encoding) if is_workbook else [read_cells(loc, encoding)]
    if has_status(tables):
        if not is_workbook and tables[0].separator == "\t":  # a reviewer's note may span lines
            tables = read_tables(loc, encoding)
        if (pairs := _reviewed_pairs(tables, src, tgt, notes)) is not None:
            return pairs
    if not tables:
        return []
    headed = (
        t for t in tables for _, names in t.rows[:TITLE_ROWS] if named_columns(names, src, tgt)
    )
    table = next(headed, tables[0])
    if is_workbook:
        notes.unit = "row"
    if len(tables) > 1:
        notes.add(f"read only the worksheet {table.title!r}")
    return table_pairs(table, src, tgt, notes)


def _reviewed_pairs(
    tables: list[Cells], src: str, tgt: str, notes: Notes
) -> list[tuple[str, str]] | None:
    """The approved pairs of tables with a status column; None if they have no such header."""
    glossary = parse_glossary(tables, notes.name, (src, tgt), (src, tgt), strict=False)
    if glossary is None:
        if any(is_status_name(name) for table in tables for name in table.rows[0][1][2:]):
            raise InputError(f"{notes.name}: has statuses, but no columns named {src} and {tgt}")
        return None
    if not (pairs := approved_pairs(glossary, src, tgt)):
        raise InputError(f"{notes.name}: has a status column, and no {src}-{tgt} row is approved")
    for warning in glossary.warnings:
        notes.add(warning.removeprefix(f"{notes.name}: "))
    return pairs


def _read_parquet(loc: Location, src: str, tgt: str, notes: Notes) -> list[tuple[str, str]]:
    notes.unit = "row"
    with open_parquet(loc) as file:
        schema = file.schema_arrow
        names = [field.name for field in schema if is_text(field.type)]
        columns = named_columns(names, src, tgt) or ((0, 1) if len(names) == 2 else None)
        if columns is None:
            raise InputError(
                f"{notes.name}: needs text columns 'source' and 'target', or {src!r} and {tgt!r}, "
                f"but has {schema.names[:8]}"
            )
        of_run = set(schema.names) >= _RUN_COLUMNS
        if file.metadata.num_rows > (limits.MAX_ROWS if of_run else limits.MAX_LIST_ROWS):
            raise InputError(f"{notes.name}: more rows than the limit of {limits.MAX_LIST_ROWS:,}")
        if any(map(is_status_name, names)):
            read = file.read(names, use_threads=False)
            cells = zip(*(texts(read[name], notes.name) for name in names), strict=True)
            whole = Cells(list(enumerate([names, *map(list, cells)])), "\t", "Parquet")
            if (reviewed := _reviewed_pairs([whole], src, tgt, notes)) is not None:
                return reviewed
        languages = direction_columns(names, columns) or ()
        wanted = [names[column] for column in (*columns, *languages)]
        table = file.read(wanted + (["rank", "confidence"] if of_run else []), use_threads=False)
        if of_run:
            import pyarrow.compute as pc

            sure = pc.greater_equal(table["confidence"], _SEED_CONFIDENCE)
            table = table.filter(pc.and_(pc.equal(table["rank"], 1), sure))
            if not len(table):
                raise InputError(
                    f"{notes.name}: no translation has a confidence of {_SEED_CONFIDENCE} or more"
                )
        rows = zip(*(texts(table[name], notes.name) for name in wanted), strict=True)
    pairs = []
    for number, (source, target, *direction) in enumerate(rows, 1):
        if not source or not target:
            notes.count("skipped rows that lack a word", number)
        elif direction in ([], [src, tgt]):
            pairs.append((source, target))
    return pairs


def find_dictionaries(
    folder: Location,
    directions: Iterable[Direction],
    role: Literal["gold", "seeds"],
    encoding: str = "utf-8",
) -> dict[Direction, str]:
    """The location of each direction's dictionary; directions without one are left out.

    A file of the direction's name comes first, then for seeds an earlier run's dictionary, then
    the folder's wordnets. `OUT/dictionaries/<config_id>[_<seed>]` picks one point of a sweep.
    A glossary in place of the folder serves each direction for which it approves a pair.
    """
    directions = list(directions)
    if locations.is_file(folder) and is_table(folder):
        return _find_in_glossary(folder, directions, encoding)
    above = locations.parent(folder)
    picks_point = role == "seeds" and locations.base_name(above) == "dictionaries"
    if picks_point and not locations.is_folder(folder):
        return _find_in_run(above, locations.list_folder(above), directions, folder)
    names = locations.list_folder(folder)
    # Windows and macOS do not keep the case of a name apart, so neither do their users.
    files: dict[str, str] = {}
    for name in names:
        for key in (name, streams.split_packing(name)[0]):
            files.setdefault(key.lower(), name)
    found = {}
    for src, tgt in directions:
        for ending in (_SPLITS[role], *_EXTENSIONS):
            exact = f"{src}-{tgt}{ending}"
            if file := exact if exact in names else files.get(exact.lower()):
                found[src, tgt] = locations.join(folder, file)
                break
    missing = [direction for direction in directions if direction not in found]
    if missing and role == "seeds":
        inner = locations.join(folder, "dictionaries")
        if "dictionaries" in names and locations.is_folder(inner):
            found |= _find_in_run(inner, locations.list_folder(inner), missing)
        else:
            found |= _find_in_run(folder, names, missing)
    if missing and (nets := wordnets.find_wordnets(folder, names)):
        known = {lang for pair in missing for lang in pair}
        known = {lang for lang in known if wordnets.files_of(nets, lang)}
        found = {pair: locations.join(folder) for pair in missing if known >= set(pair)} | found
    return found


def _find_in_glossary(
    loc: Location, directions: list[Direction], encoding: str
) -> dict[Direction, str]:
    languages = {language for direction in directions for language in direction}
    name, tables = locations.public(loc), read_tables(loc, encoding)
    if (glossary := parse_glossary(tables, name, languages, strict=False)) is None:
        raise InputError(
            f"{name}: is a file where a folder was expected, and no glossary whose header names "
            "two languages of the pairs"
        )
    return {one: locations.absolute(loc) for one in directions if approved_pairs(glossary, *one)}


def _find_in_run(
    folder: Location, names: Iterable[str], directions: list[Direction], point: Location = ""
) -> dict[Direction, str]:
    prefix = locations.base_name(point) if point else ""
    pieces: dict[Direction, dict[str, str]] = defaultdict(dict)
    for piece in filter(None, map(_RUN_PIECE.fullmatch, names)):
        if piece[1] == prefix or ("_" not in prefix and piece[1].startswith(prefix)):
            pieces[unquote(piece[2]), unquote(piece[3])][piece[1]] = piece[0]
    if point and not pieces:
        raise InputError(f"{locations.public(point)}: the run has no such config and seed")
    found = {}
    for direction in filter(pieces.__contains__, directions):
        first, *others = pieces[direction]
        if others:
            raise InputError(
                f"{locations.public(folder)}: holds {'-'.join(direction)} for several configs or "
                f"seeds ({', '.join(pieces[direction])}); pick one, as in "
                f"data.seeds={locations.public(locations.join(folder, first))}"
            )
        found[direction] = locations.join(folder, pieces[direction][first])
    return found
