"""Bilingual dictionaries, as gold or as seeds: tables, termbases, wordnets and earlier runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from distbli.core.arrays import WordPair
from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.words import normalise_words
from distbli.formats import kinds, limits, locations
from distbli.formats.languages import name_fit, pair_in_name
from distbli.formats.locations import Location
from distbli.formats.notes import Notes
from distbli.formats.tables import wordnets, workbooks
from distbli.formats.tables.columns import is_status_name
from distbli.formats.tables.delimited import Cells, read_cells, read_tables
from distbli.formats.tables.dictionary_names import Role, find_in_folder
from distbli.formats.tables.glossary_files import (
    approved_pairs,
    has_status,
    parse_glossary,
)
from distbli.formats.tables.pair_tables import PairTable, way_of
from distbli.formats.tables.record_tables import read_records, tagged_terms
from distbli.formats.vectors.word_marks import find_labels

_BLOCK_PAIRS = 4096
# What a message calls one record of each kind of file.
_RECORD_UNITS = {"Parquet": "row", "JSON lines": "line", "TMX": "unit", "TBX": "entry"}
_READ_AS_DICTIONARY = "a dictionary may be text, CSV, TSV, .xlsx, Parquet, JSON lines, TBX or TMX"


@dataclass(frozen=True)
class WordPairs:
    """Distinct pairs of normalised words, in the file's order."""

    pairs: list[WordPair]
    warnings: tuple[str, ...] = ()
    layout: str = field(default="", compare=False)  # what was taken as what, for a message


def read_dictionary(
    loc: Location, src: str, tgt: str, *, lowercase: bool = True, encoding: str = "utf-8"
) -> WordPairs:
    """The word pairs from `src` to `tgt` in a dictionary file, or in a folder of wordnets.

    Of a table that names each row's languages, the rows of the other direction are turned round
    if there are none of this one.
    """
    notes, pair = Notes(locations.public(loc)), (src, tgt)
    if locations.is_folder(loc):
        found, warnings = wordnets.shared_synset_pairs(loc, src, tgt, encoding)
        return WordPairs(_distinct(found, pair, lowercase, notes), warnings, "wordnets")
    tables = _tables(loc, encoding, pair, notes)
    if has_status(tables) and (found := _reviewed_pairs(tables, pair, notes)):
        pairs = _distinct(found, pair, lowercase, notes)
        return WordPairs(pairs, notes.messages(), "the approved rows of a glossary")
    sheets = _pair_tables(tables, pair, notes)
    pairs = _distinct(
        chain.from_iterable(sheet.pairs() for sheet in sheets), pair, lowercase, notes
    )
    if not pairs:
        raise sheets[0].nothing_found()
    return WordPairs(pairs, notes.messages(), sheets[0].description())


def _tables(loc: Location, encoding: str, pair: Direction, notes: Notes) -> list[Cells]:
    if workbooks.is_workbook(loc):
        notes.unit = "row"
        tables = read_tables(loc, encoding) or [Cells([], "\t")]
    elif (kind := kinds.kind_of(loc)) in _RECORD_UNITS:
        notes.unit = _RECORD_UNITS[kind]
        tables = [read_records(loc, kind, encoding, pair)]
    elif kind == "text":
        tables = [read_cells(loc, encoding)]
    else:
        raise kinds.not_read_here(loc, kind, _READ_AS_DICTIONARY)
    return [table.held(notes.name) for table in tables] if has_status(tables) else tables


def _pair_tables(tables: list[Cells], pair: Direction, notes: Notes) -> list[PairTable]:
    """The tables to read. Of a workbook, they are the worksheets with a header for the pair."""
    if len(tables) > 1:
        headed = [table for table in tables if PairTable(table, pair, Notes("")).columns.names]
        if not headed and sum(len(table.rows[-1][1]) > 1 for table in tables) > 1:
            raise InputError(
                f"{notes.name}: has several worksheets, and none has a header such as "
                f"{pair[0]}, {pair[1]}; add it to those that are to be read"
            )
        read = headed or [max(tables, key=lambda table: len(table.rows[-1][1]))]
        for table in tables:
            if table not in read:
                notes.add(
                    f"skipped the worksheet {table.title!r}, which has no header for the pair"
                )
        tables = read
    # A record has a field for each word, where a cell of a list may hold several.
    return [PairTable(table, pair, notes, verbatim=not table.separator) for table in tables]


def _distinct(
    found: Iterable[WordPair], pair: Direction, lowercase: bool, notes: Notes
) -> list[WordPair]:
    """The pairs normalised, without repeats, and without labels as in `maison_NOUN`."""
    remaining = iter(found)
    block = list(islice(remaining, _BLOCK_PAIRS))
    labels = [find_labels([words[side] for words in block], pair[side]) for side in (0, 1)]
    pairs: dict[WordPair, None] = {}
    while block:
        sides = []
        for words, marks, language in zip(zip(*block, strict=True), labels, pair, strict=True):
            plain = list(map(marks.plain, words)) if marks else words
            sides.append(normalise_words(plain, lowercase, language))
        pairs.update(dict.fromkeys(filter(all, zip(*sides, strict=True))))
        if len(pairs) > limits.MAX_PAIRS:
            raise InputError(f"{notes.name}: more pairs than the limit of {limits.MAX_PAIRS:,}")
        block = list(islice(remaining, _BLOCK_PAIRS))
    return list(pairs)


def _reviewed_pairs(tables: list[Cells], pair: Direction, notes: Notes) -> list[WordPair]:
    """The approved pairs of tables with a status column; none if they have no such header."""
    src, tgt = pair
    glossary = parse_glossary(tables, notes.name, pair, pair, strict=False)
    if glossary is None:
        if any(is_status_name(name) for table in tables for name in table.rows[0][1][2:]):
            raise InputError(f"{notes.name}: has statuses, but no columns named {src} and {tgt}")
        return []
    if not (pairs := approved_pairs(glossary, src, tgt)):
        raise InputError(
            f"{notes.name}: has a status column, and no {src}-{tgt} row is approved; "
            "write 'approved' beside those that count"
        )
    for warning in glossary.warnings:
        notes.add(warning.removeprefix(f"{notes.name}: "))
    return pairs


def find_dictionaries(
    place: Location, directions: Iterable[Direction], role: Role, encoding: str = "utf-8"
) -> dict[Direction, str]:
    """The location of each direction's dictionary in a folder; those without one are left out.

    One file in place of the folder serves the directions that its header, rows or name state.
    """
    directions = list(directions)
    if not locations.is_file(place):
        return find_in_folder(place, directions, role)
    return dict.fromkeys(_served(place, directions, role, encoding), locations.absolute(place))


def _served(
    loc: Location, directions: list[Direction], role: Role, encoding: str
) -> list[Direction]:
    languages = {language for direction in directions for language in direction}
    notes = Notes(locations.public(loc))
    if (kind := kinds.kind_of(loc)) in ("TMX", "TBX"):
        units = {frozenset(tag for tag, _ in terms) for terms in tagged_terms(loc, kind)}
        shared = [
            {language for language in languages if any(name_fit(tag, language) for tag in tags)}
            for tags in units
        ]
        return [pair for pair in directions if any(unit.issuperset(pair) for unit in shared)]
    tables = _tables(loc, encoding, directions[0], notes)
    if has_status(tables) and (
        found := parse_glossary(tables, notes.name, languages, strict=False)
    ):
        return [direction for direction in directions if approved_pairs(found, *direction)]
    read = {pair: _pair_tables(tables, pair, notes)[0] for pair in directions}
    if by_row := next((table for table in read.values() if table.rows_name_languages), None):
        stated = by_row.stated_languages()
        return [pair for pair in directions if any(way_of(named, pair) for named in stated)]
    if by_header := [pair for pair, table in read.items() if table.columns.is_directed]:
        return by_header
    if len(directions) == 1:
        return directions
    name = locations.base_name(loc)
    in_name = pair_in_name(name) or pair_in_name(name.lower())
    if in_name and (named := [pair for pair in directions if way_of(in_name, pair) == "forward"]):
        return named
    raise InputError(
        f"{notes.name}: no header names two languages of the pairs; add one, or say which "
        f"direction it is, as in 'data.{role}={{{'-'.join(directions[0])}: FILE}}'"
    )
