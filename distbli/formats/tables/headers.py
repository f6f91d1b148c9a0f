"""Which row of a table is its header. Dictionaries, glossaries and lists all find theirs here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from distbli.formats.languages import column_language, is_language
from distbli.formats.tables.delimited import Cells, Row

TITLE_ROWS = 6  # a header is among this many rows, not counting comments
Layout = TypeVar("Layout")


@dataclass(frozen=True)
class Header(Generic[Layout]):
    """A table's header, what its reader made of it, and the rows that are held below it."""

    number: int  # of its line or row
    names: list[str]
    layout: Layout
    rows: list[Row]


def find_header(
    table: Cells, understand: Callable[[list[str], list[Row]], Layout | None]
) -> Header[Layout] | None:
    """Return the first row that `understand(names, rows below)` makes a layout of; or None.

    Comments and titles may stand above it:

        # saved on Monday
        Terms of the shop
        en,fr,note            <- the header
        cart,panier,

    Below a row that looks like an entry, `word,translation` could be an entry too. There, only a
    row that names two languages is tried.
    """
    rows = table.rows
    comments = count_comments(table)
    for place in range(comments, min(comments + TITLE_ROWS, len(rows))):
        number, names = rows[place]
        is_under_titles = all(_is_title(table, above, names) for above in range(comments, place))
        if is_under_titles or _names_two_languages(names, above=rows[place - 1][1]):
            layout = understand(names, rows[place + 1 :])
            if layout is not None:
                return Header(number, names, layout, rows[place + 1 :])
    return None


def count_comments(table: Cells) -> int:
    """Return how many rows of comments, such as `# saved on Monday`, a table starts with."""
    for place, (_, cells) in enumerate(table.rows):
        if table.separator == " " and len(cells) == 2:  # `# #` and `#fff #fff` are entries
            is_comment = cells[0] == "#" and cells[1][:1].isalpha()
        elif table.separator == " " or len(cells) == 1:
            is_comment = cells[0].startswith("#")
        else:
            is_comment = cells[0].startswith("# ")
        if not is_comment:
            return place
    return len(table.rows)


def stands_apart(rows: Sequence[Row]) -> bool:
    """Whether a blank line follows the first of these rows."""
    return len(rows) > 1 and rows[1][0] > rows[0][0] + 1


def _is_title(table: Cells, place: int, names: list[str]) -> bool:
    """Whether the row at `place` cannot be an entry of a table with the columns `names`."""
    width, header_width = _filled(table.rows[place][1]), _filled(names)
    if width < header_width or (table.separator == " " and width > 2):
        return True
    return place == 0 and header_width > 1 and stands_apart(table.rows)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _names_two_languages(names: list[str], above: list[str]) -> bool:
    """Codes that the row `above` has too are not names, but the languages of each row."""
    new = [name for name in names if name not in above and is_language(name)]
    return len(set(map(column_language, new))) > 1
