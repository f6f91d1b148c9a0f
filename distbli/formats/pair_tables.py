"""Which rows and columns of a table are a dictionary's word pairs."""

from distbli.core.errors import InputError
from distbli.formats.delimited import Cells, Row, is_number
from distbli.formats.languages import aliases, plain_name
from distbli.formats.notes import Notes, is_misdecoded, shown

SOURCE_NAMES = ["source", "source word", "src word", "source term", "word", "term", "src", "from"]
_TARGET_NAMES = ["target", "target word", "tgt word", "target term", "translation"]
_TARGET_NAMES += ["tgt", "trg", "to"]
TITLE_ROWS = 6


def named_columns(names: list[str], src: str, tgt: str) -> tuple[int, int] | None:
    """The positions of the source and target columns; None if `names` is not such a header."""
    names = list(map(plain_name, names))
    own = [[language.lower().replace("_", " ")] for language in (src, tgt)]
    for sides in (own, (aliases(src), aliases(tgt)), (SOURCE_NAMES, _TARGET_NAMES)):
        source, target = (next((names.index(n) for n in side if n in names), -1) for side in sides)
        if source != target and min(source, target) >= 0:
            return source, target
    return None


def direction_columns(names: list[str], columns: tuple[int, int]) -> tuple[int, int] | None:
    """The positions of the `src` and `tgt` columns of a table of many directions, or None."""
    if "src" in names and "tgt" in names and names.index("src") not in columns:
        return names.index("src"), names.index("tgt")
    return None


def table_pairs(table: Cells, src: str, tgt: str, notes: Notes) -> list[tuple[str, str]]:
    """The word pairs in a table's cells. Titles and bad rows are skipped and go into `notes`."""
    rows = table.rows
    for start, (_, names) in enumerate(rows[:TITLE_ROWS]):
        # Further down, `word translation` could be an entry, so only titles may come before.
        if columns := named_columns(names, src, tgt):
            return _under_header(table, start, columns, (src, tgt), notes)
        if not _is_title(rows[start], table) and not (start == 0 and _stands_apart(rows)):
            break
    start = 0
    while start < min(TITLE_ROWS, len(rows) - 1) and _is_title(rows[start], table):
        number, cells = rows[start]
        if len(cells) > 1 and not cells[0].startswith("#"):
            break  # Between spaces, this is as likely a phrase and its translation.
        notes.count("skipped a title above the pairs", number)
        start += 1
    rows = _without_label_columns(rows[start:])
    if table.separator == " " and _stands_apart(rows) and not _stands_apart(rows[1:]):
        notes.add(f"line {rows[0][0]} was read as a pair; remove it if it is a title")
    for number, cells in rows:
        if len(cells) > 2 and table.separator == " ":
            raise InputError(
                f"{notes.at(number)}: {len(cells)} words where 2 were expected; put tabs between "
                "the two sides of a phrase, and remove any title"
            )
        if len(cells) > 2:
            notes.count("ignored cells after the second; quote a word with a separator", number)
    pairs = _pairs(rows, (0, 1), table.separator, notes)
    # A list of single words is no dictionary, though its few phrases split into two.
    return [] if table.separator == " " and 2 * len(pairs) < len(rows) else pairs


def _is_title(row: Row, table: Cells) -> bool:
    cells = row[1]
    return len(cells) == 1 or (table.separator == " " and len(cells) > 2)


def _stands_apart(rows: list[Row]) -> bool:
    return len(rows) > 1 and rows[1][0] > rows[0][0] + 1


def _under_header(
    table: Cells, start: int, columns: tuple[int, int], direction: tuple[str, str], notes: Notes
) -> list[tuple[str, str]]:
    names = table.rows[start][1]
    rows = [row for row in table.rows[start + 1 :] if row[1] != names]
    if languages := direction_columns(names, columns):
        rows = [r for r in rows if tuple(_cell(r[1], column) for column in languages) == direction]
    rank = names.index("rank") if {"rank", "confidence"} <= set(names) else None  # as exported
    for number, cells in rows:
        if rank is not None and _cell(cells, rank) != "1":
            notes.count("read candidates past the first as pairs; export with --top-k 1", number)
        if len(cells) > len(names) and table.separator == " ":
            raise InputError(
                f"{notes.at(number)}: {len(cells)} words where {len(names)} were expected; put "
                "tabs between the two sides of a phrase"
            )
        if len(cells) > len(names):
            notes.count(
                "ignored cells without a column name; quote a word with a separator", number
            )
    return _pairs(rows, columns, table.separator, notes)


def _without_label_columns(rows: list[Row]) -> list[Row]:
    """Drop a first column that is empty or numbers the rows, and last columns of scores."""
    for _ in range(3):
        if not rows or any(len(cells) < 3 for _, cells in rows):
            break
        if all(not cells[0] or cells[0].isdecimal() for _, cells in rows):
            rows = [(number, cells[1:]) for number, cells in rows]
        elif all(is_number(cells[-1]) for _, cells in rows):
            rows = [(number, cells[:-1]) for number, cells in rows]
    return rows


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _pairs(
    rows: list[Row], columns: tuple[int, int], separator: str, notes: Notes
) -> list[tuple[str, str]]:
    pairs, undecodable = [], []
    for number, cells in rows:
        source, target = _cell(cells, columns[0]), _cell(cells, columns[1])
        if "\ufffd" in source + target:
            undecodable.append((number, f"{source} {target}"))
            notes.count("skipped rows with undecodable bytes", number)
        elif source and target:
            pairs.append((source, target))
        else:
            notes.count(f"skipped rows that lack a word on one side of {separator!r}", number)
    if is_misdecoded(len(undecodable), len(rows)):
        number, text = undecodable[0]
        raise InputError(
            f"{notes.at(number)}: {shown(text)} has bytes that do not decode; save it as UTF-8, "
            "or name its encoding in data.dictionary_encoding"
        )
    return pairs
