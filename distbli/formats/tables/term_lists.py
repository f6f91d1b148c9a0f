"""The terms that somebody wants translated: lines of text, or a column of a table."""

from dataclasses import dataclass, field

from distbli.core.errors import InputError
from distbli.core.review import REJECTED
from distbli.formats import kinds, locations
from distbli.formats.languages import places_of, plain_name
from distbli.formats.locations import Location
from distbli.formats.notes import Notes, shown
from distbli.formats.tables.columns import SOURCE_NAMES, cell
from distbli.formats.tables.delimited import Row, is_number, is_table, read_tables
from distbli.formats.tables.headers import find_header
from distbli.formats.tables.tbx_reviews import terms_by_language
from distbli.formats.tables.writers import without_formula_guard

_NAMES = (*SOURCE_NAMES, "terms", "words")


@dataclass(frozen=True)
class TermList:
    """Terms as typed and in order, repeats included, each with the other cells of its row."""

    terms: list[str]
    notes: list[dict[str, str]] = field(default_factory=list)
    warnings: tuple[str, ...] = ()


def read_terms(loc: Location, language: str) -> TermList:
    """The terms of a `language`: the lines of a text file, a table's column, or a termbase's."""
    if kinds.kind_of(loc) == "TBX":
        return _termbase_terms(loc, language)
    notes = Notes(locations.public(loc))
    tables = read_tables(loc, "utf-8", separator=None if is_table(loc) else "\t")
    filled = [table for table in tables if table.rows]
    if not filled:
        raise InputError(f"{notes.name}: has no terms")

    def term_column(names: list[str], below: list[Row]) -> int | None:
        # In lines of text, "term" and "English" are as likely to be the first term.
        if len(names) == 1 and not is_table(loc) and names != [language]:
            return None
        named = places_of(language, names, [language], notes.name)
        general = (at for at, name in enumerate(names) if plain_name(name) in _NAMES)
        return named[0] if named else next(general, None)

    headed = ((table, header) for table in filled if (header := find_header(table, term_column)))
    table, header = next(headed, (filled[0], None))
    notes.unit = "row" if table.title else "line"
    if header:
        rows, names, column = header.rows, header.names, header.layout
    else:
        rows, names, column = table.rows, [], _first_text_column(table.rows)
        if any(len(cells) > 1 for _, cells in rows):
            first = shown(", ".join(rows[0][1]))
            notes.add(
                f"took column {column + 1} as the terms, from {first} on; name theirs {language}"
            )
    is_term_sheet = any(name.endswith("_status") for name in names)
    if is_term_sheet and table.separator == "\t" and not table.title:
        rows = [(number, list(map(without_formula_guard, cells))) for number, cells in rows]
    terms, others = [], []
    for number, cells in rows:
        if term := cell(cells, column).strip():
            terms.append(term)
            others.append({n: cell(cells, at) for at, n in enumerate(names) if n and at != column})
        elif any(text.strip() for text in cells):
            notes.count("skipped rows without a term", number)
    if not terms:
        raise InputError(f"{notes.name}: has no terms")
    return TermList(terms, others, notes.messages())


def _termbase_terms(loc: Location, language: str) -> TermList:
    """Each term that is not deprecated, with its notes and those of its entry."""
    terms, notes = [], []
    for entry, found in terms_by_language(loc, [language]):
        for term in found[language]:
            if term.status != REJECTED:
                terms.append(term.text)
                note = "\n".join(entry.notes + term.notes)
                notes.append({"note": note} if note else {})
    if not terms:
        raise InputError(f"{locations.public(loc)}: all its {language} terms are deprecated")
    return TermList(terms, notes)


def _first_text_column(rows: list[Row]) -> int:
    places = (
        column
        for _, cells in rows
        for column, text in enumerate(cells)
        if text and not is_number(text)
    )
    return min(places, default=0)
