"""Which rows of a table are a dictionary's word pairs."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, product
from typing import Literal

from distbli.core.arrays import WordPair
from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.review import APPROVED
from distbli.formats import limits
from distbli.formats.languages import (
    column_language,
    is_language,
    named_language,
    pair_in_name,
)
from distbli.formats.notes import Notes, shown
from distbli.formats.tables.columns import (
    Columns,
    RowLanguages,
    cell,
    guessed_columns,
    header_columns,
    looks_like_header,
    note_loose_synonyms,
)
from distbli.formats.tables.delimited import Cells, Row
from distbli.formats.tables.entry_cells import cell_pairs, is_label
from distbli.formats.tables.headers import TITLE_ROWS, count_comments, find_header, stands_apart
from distbli.formats.tables.statuses import status_of

_SEPARATOR_NAMES = {" ": "spaces", "\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_LANGUAGES_KEPT = 10_000

Way = Literal["forward", "reverse"]


class PairTable:
    """A table as the dictionary of one direction. What is left out goes into `notes`."""

    def __init__(self, table: Cells, pair: Direction, notes: Notes, verbatim: bool = False) -> None:
        self._table, self._pair, self._notes = table, pair, notes
        self._spaced = table.separator == " "
        comments = table.rows[: count_comments(table)]
        if header := find_header(table, partial(header_columns, pair=pair, file=notes.name)):
            self.columns, self._head = header.layout, header.rows
        else:
            self.columns, self._head = self._without_header(table.rows[len(comments) :], comments)
        self._verbatim = verbatim or self._spaced or self.columns.is_verbatim
        self._stated: set[RowLanguages] = set()  # by the rows read so far

    def _without_header(self, rows: list[Row], comments: list[Row]) -> tuple[Columns, list[Row]]:
        for _ in range(min(TITLE_ROWS, len(rows) - 1)):
            if len(rows[0][1]) > 1:
                break  # Between spaces, this is as likely a phrase and its translation.
            self._notes.count("skipped a title above the pairs", rows.pop(0)[0])
        if self._spaced and stands_apart(rows) and not stands_apart(rows[1:]):
            self._notes.add(f"line {rows[0][0]} was read as a pair; remove it if it is a title")
        columns = guessed_columns(rows, self._pair)
        if columns.languages != (None, None):
            return columns, rows
        # As in dict.cc's `# DE-EN vocabulary database`.
        for _, cells in comments[:1]:
            stated = pair_in_name(" ".join(cells).lower()) or ()
            sides = tuple(named_language(name, self._pair) for name in stated)
            if set(sides) == set(self._pair):
                words = columns.words if sides == self._pair else columns.words[::-1]
                columns = Columns(words, is_directed=True, explained=columns.explained)
        return columns, rows

    @property
    def rows_name_languages(self) -> bool:
        """Whether each row says which two languages its words are in."""
        return None not in self.columns.languages

    def stated_languages(self) -> set[RowLanguages]:
        """The languages that the rows name. This reads them all, as `pairs` would."""
        for _, cells in chain(self._head, self._table.rest):
            self._way_of_row(cells)
        return self._stated

    def description(self) -> str:
        """Which column was taken as what, for a message."""
        columns, parts = self.columns, []

        def named(at: int) -> str:
            return shown(columns.names[at]) if at < len(columns.names) else f"column {at + 1}"

        for language, places in zip(self._pair, columns.places, strict=True):
            parts.append(f"{language} from {' and '.join(map(named, places))}")
        if languages := sorted({at for at in columns.languages if at is not None}):
            parts.append(f"languages from {' and '.join(map(named, languages))}")
        if columns.status is not None:
            parts.append(f"statuses from {named(columns.status)}")
        separator = self._table.separator
        if not self._table.title and separator:
            parts.append(f"between {_SEPARATOR_NAMES.get(separator, repr(separator.strip()))}")
        return ", ".join(parts)

    def pairs(self) -> Iterator[WordPair]:
        """Each pair in the file's order. Rows of the other direction count if none is of this."""
        self._check_first_row()
        note_loose_synonyms(self.columns.names, self._notes)
        reverse: list[WordPair] = []
        has_forward = False
        for way, source, target in self._entries():
            is_verbatim = self._verbatim or (source.isalnum() and target.isalnum())
            found = [(source, target)] if is_verbatim else cell_pairs(source, target)
            if way == "forward":
                has_forward = True
                yield from found
            elif not has_forward and len(reverse) <= limits.MAX_PAIRS:
                reverse += [(second, first) for first, second in found]
        if not has_forward:
            yield from reverse

    def _entries(self) -> Iterator[tuple[Way, str, str]]:
        """The way and the two cells of each row that is an entry of the pair."""
        columns, notes = self.columns, self._notes
        source_places, target_places = columns.places
        width = len(columns.names) or max(columns.words) + 1
        has_languages = columns.languages != (None, None)
        # The runners-up in an export are mostly wrong, unless somebody approved them.
        is_export = {"rank", "confidence"} <= set(columns.names) and columns.status is None
        rank = columns.names.index("rank") if is_export else None
        rows = lacking = 0
        for number, cells in chain(self._head, self._table.rest):
            if cells == columns.names or (cells[0][:1] == "#" and self._is_comment(cells, number)):
                continue
            way = self._way_of_row(cells) if has_languages else "forward"
            if way is None:
                self._check_languages(cells, number)
                continue
            rows += 1
            if len(cells) > width:
                cells = self._with_spare_cells(cells, width, number)
            sources = [text for at in source_places if (text := cell(cells, at))]
            targets = [text for at in target_places if (text := cell(cells, at))]
            if "\ufffd" in "".join(sources + targets):
                notes.count("skipped rows with U+FFFD, the mark of a letter that was lost", number)
            elif not sources or not targets:
                lacking += 1
                between = repr(self._table.separator)
                notes.count(f"skipped rows that lack a word on one side of {between}", number)
            elif rank is not None and cell(cells, rank) != "1":
                notes.count("left out candidates past the first", number)
            elif columns.status is None or status_of(cell(cells, columns.status)) == APPROVED:
                for source, target in product(sources, targets):
                    yield way, source, target
        # A list of single words is no dictionary, though its few phrases split into two.
        if self._spaced and not columns.names and 2 * lacking > rows:
            raise self.nothing_found()

    def nothing_found(self) -> InputError:
        """The error for a table that gives no pair."""
        cause = "each row needs two words, with a space, tab, comma or semicolon between them"
        if self.columns.names and not self._head:
            cause = "it has a header and no rows"
        if self._stated:
            found = sorted("-".join(name or "?" for name in named) for named in self._stated)
            cause = f"its rows are of {shown(', '.join(found))}"
        if self.columns.status is not None:
            cause = "it has a column of statuses, and no such row is approved"
        return InputError(f"{self._notes.name}: has no pairs for {'-'.join(self._pair)}; {cause}")

    def _check_first_row(self) -> None:
        """Refuse a first row that is a header, though of other languages than the pair's."""
        if self.columns.names or self.columns.languages != (None, None) or not self._head:
            return
        number, cells = self._head[0]
        names = [name for name in cells if len(name) != 3 and is_language(name)]
        if len(set(map(column_language, names))) < 2:
            if not self._spaced and looks_like_header(cells):
                raise InputError(
                    f"{self._notes.at(number)}: the header {shown(', '.join(cells))} does not say "
                    f"which columns hold the words; name them {' and '.join(self._pair)}"
                )
            return
        if len(names) > 2 or any(len(name) > 3 for name in names):
            raise InputError(
                f"{self._notes.at(number)}: the header names {shown(', '.join(names))}, and not "
                f"both {' and '.join(self._pair)}"
            )
        # Two letters may be words, as in the Spanish and French `de,de`.
        if not self._spaced and any(named_language(name, self._pair) for name in names):
            self._notes.add(f"line {number} was read as a pair, but may be another pair's header")

    def _way_of_row(self, cells: list[str]) -> Way | None:
        named = self.columns.row_languages(cells)
        if len(self._stated) < _LANGUAGES_KEPT:
            self._stated.add(named)
        return way_of(named, self._pair)

    def _check_languages(self, cells: list[str], number: int) -> None:
        """A row of other languages is passed over in silence, but not one whose are mistyped."""
        if not self._verbatim and not _are_languages(self.columns.row_languages(cells), self._pair):
            self._notes.count("skipped rows whose language is missing or unknown", number)

    def _is_comment(self, cells: list[str], number: int) -> bool:
        if self.columns.is_verbatim or (self._spaced and len(cells) == 2):
            return False
        if not self._spaced and len(cells) > 1:
            if not cells[0].startswith("# "):
                return False
            self._notes.count("skipped rows that start with '# ', as comments", number)
        return True

    def _with_spare_cells(self, cells: list[str], width: int, number: int) -> list[str]:
        columns = self.columns
        if all(not text or at in columns.explained for at, text in enumerate(cells[width:], width)):
            return cells
        if self._spaced:
            bare = [text for text in cells if text[0] not in "{[<(" or not is_label(text)]
            if len(bare) == width:
                return bare
            advice = "" if columns.names else ", and remove any title"
            raise InputError(
                f"{self._notes.at(number)}: {len(cells)} words where {width} were expected; put "
                f"tabs between the two sides of a phrase{advice}"
            )
        if self._table.separator in (",", ";") and not self._has_spare_column(width):
            raise InputError(
                f"{self._notes.at(number)}: has more cells than the other rows; put quotes around "
                f"a cell that holds {self._table.separator!r}, or name the column in a header"
            )
        what = "ignored a column without a name"
        if not columns.names:
            (src, tgt), (first, second) = self._pair, columns.words
            what = (
                f"took column {first + 1} as {src} and column {second + 1} as {tgt}, and ignored "
                "the other columns; a header can name others"
            )
        self._notes.count(what, number)
        return cells

    def _has_spare_column(self, width: int) -> bool:
        """Whether most rows have more cells. If few have, a separator has cut a word in two."""
        return 2 * sum(len(cells) > width for _, cells in self._head[:50]) > len(self._head[:50])


@lru_cache(_LANGUAGES_KEPT)
def way_of(named: RowLanguages, pair: Direction) -> Way | None:
    """Which way a row that names these languages translates the `pair`; None for another pair."""

    def fits(sides: Direction) -> bool:
        given = [(name, side) for name, side in zip(named, sides, strict=True) if name is not None]
        return all(named_language(name, pair) == side for name, side in given)

    if fits(pair):
        return "forward"
    return "reverse" if fits(pair[::-1]) else None


@lru_cache(_LANGUAGES_KEPT)
def _are_languages(named: RowLanguages, pair: Direction) -> bool:
    return all(name is None or name in pair or column_language(name) for name in named)
