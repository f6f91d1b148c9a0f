"""The terms that somebody wants translated: lines of text, or a column of a table."""

from dataclasses import dataclass, field

from distbli.core.errors import InputError
from distbli.formats import locations
from distbli.formats.languages import named_language, plain_name
from distbli.formats.locations import Location
from distbli.formats.notes import Notes, shown
from distbli.formats.tables.columns import SOURCE_NAMES
from distbli.formats.tables.delimited import is_number, is_table, read_tables, require_decoded
from distbli.formats.tables.headers import TITLE_ROWS

_NAMES = (*SOURCE_NAMES, "terms", "words")


@dataclass(frozen=True)
class TermList:
    """Terms as typed and in order, repeats included, each with the other cells of its row."""

    terms: list[str]
    notes: list[dict[str, str]] = field(default_factory=list)
    warnings: tuple[str, ...] = ()


def read_terms(loc: Location, language: str) -> TermList:
    """The terms in a text file, one on each line, or in a table's column for their `language`."""
    notes = Notes(locations.public(loc))
    tables = read_tables(loc, "utf-8", separator=None if is_table(loc) else "\t")
    table = next((table for table in tables if table.rows), None)
    if table is None:
        raise InputError(f"{notes.name}: has no terms")
    notes.unit = "row" if table.title else "line"
    rows, names, column = table.rows, [], None
    is_list = all(len(cells) == 1 for _, cells in rows)
    for start, (_, cells) in enumerate(rows[: 1 if is_list else TITLE_ROWS]):
        # In lines of text, "term" and "English" are as likely to be the first term.
        if is_list and not is_table(loc) and cells[0] != language:
            break
        above, own = (sum(map(bool, one)) for one in (rows[start - 1][1], cells))
        if start and language not in cells and above >= max(own, 2):
            break  # the row above is no title, and so this is no header
        if (column := _term_column(cells, language)) is not None:
            rows, names = rows[start + 1 :], cells
            break
    if column is None:
        width = max(len(cells) for _, cells in rows)
        texts = (at for at in range(width) if any(_is_text(cells, at) for _, cells in rows))
        column = next(texts, 0)
        if not is_list:
            first = shown(", ".join(rows[0][1]))
            notes.add(
                f"took column {column + 1} as the terms, from {first} on; name theirs {language}"
            )
    terms, others = [], []
    for number, cells in rows:
        require_decoded(cells, notes.at(number))
        if term := "".join(cells[column : column + 1]).strip():
            terms.append(term)
            named = zip(names, cells, strict=False)
            others.append({n: cell for at, (n, cell) in enumerate(named) if n and at != column})
        elif any(cell.strip() for cell in cells):
            notes.count("skipped rows without a term", number)
    if not terms:
        raise InputError(f"{notes.name}: has no terms")
    return TermList(terms, others, notes.messages())


def _term_column(names: list[str], language: str) -> int | None:
    own = (at for at, name in enumerate(names) if named_language(name, [language]))
    general = (at for at, name in enumerate(names) if plain_name(name) in _NAMES)
    return next(own, next(general, None))


def _is_text(cells: list[str], at: int) -> bool:
    return at < len(cells) and bool(cells[at]) and not is_number(cells[at])
