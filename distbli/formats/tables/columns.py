"""What each column of a dictionary holds, by its name and by its first rows."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from distbli.core.directions import Direction
from distbli.core.language_tags import language_code
from distbli.core.review import APPROVED, REJECTED
from distbli.formats.languages import (
    column_language,
    is_language,
    named_language,
    places_of,
    plain_name,
)
from distbli.formats.notes import Notes, shown
from distbli.formats.tables.delimited import Row, is_number
from distbli.formats.tables.entry_cells import is_label
from distbli.formats.tables.statuses import status_of

# In order of preference, for a header that has several.
SOURCE_NAMES = [
    *("source", "source word", "src word", "source term", "source text", "headword", "word"),
    *("source string", "source segment", "source sentence"),
    *("term", "original", "lemma", "terme source", "mot", "terme", "ausgangstext", "wort"),
    *("begriff", "palabra", "término", "parola", "слово"),
    *("word1", "word 1", "term1", "term 1", "col1", "column1", "column 1", "front", "src", "from"),
]
_TARGET_NAMES = [
    *("target", "target word", "tgt word", "target term", "target text", "translation"),
    *("target string", "target segment", "target sentence", "translated text"),
    *("translations", "equivalent", "terme cible", "cible", "traduction", "zieltext"),
    *("übersetzung", "traducción", "traduzione", "перевод"),
    *("word2", "word 2", "term2", "term 2", "col2", "column2", "column 2", "back"),
    *("tgt", "trg", "to"),
]
# What tables call the columns beside their words.
_OTHER_NAME = re.compile(
    r"(.* )?(id|pos|part of speech|description|definition|comments?|notes?|context|example|domain"
    r"|subject|category|lang|language|locale)"
)
_EVERYDAY = ("from", "to", "front", "back")  # which head a column only as a pair
_LANGUAGE_COLUMN = re.compile(
    r"(?:(?P<source>source|src|from)|(?P<target>target|tgt|trg|to|translation))? ?"
    r"(?:lang|language|locale)(?: ?(?:code|id|tag|name|1|2))?"
)
_TWO_LANGUAGES = re.compile(r"([A-Za-z]{2,3}) ?(?:[-_>→|]|->) ?([A-Za-z]{2,3})")
_IDENTIFIER = re.compile(r"\w{0,8}[-_:#]?\d[\d:./ -]*\w?|https?://\S+|[0-9a-f-]{32,36}")
# Columns of distbli's own exports, whose cells are words exactly as they stand.
_EXPORTED = ({"rank", "confidence"}, {"concept", "support"})
_MOST_COLUMNS = 64  # that are looked at in a table without a header
_PROBED_ROWS = 200

# What a row says that its two sides' languages are; None where no column says it.
RowLanguages = tuple[str | None, ...]


@dataclass(frozen=True)
class Columns:
    """Where a table has what, as places in a row."""

    words: tuple[int, int]  # of the source and the target
    names: Sequence[str] = ()  # the header, if there is one
    is_directed: bool = False  # whether the header says which side is which language
    # The columns that name the language of each side. A single one may name both, as `fr-en`.
    languages: tuple[int | None, int | None] = (None, None)
    status: int | None = None
    explained: frozenset[int] = frozenset()  # other columns, of labels or numbers
    synonyms: tuple[Sequence[int], Sequence[int]] = ((), ())  # each side's further columns

    @property
    def is_verbatim(self) -> bool:
        """Whether each cell is one entry as it stands: reviewed, or written by distbli."""
        return self.status is not None or _is_export(self.names)

    @property
    def places(self) -> list[list[int]]:
        """All columns of the source, and all of the target."""
        return [[first, *more] for first, more in zip(self.words, self.synonyms, strict=True)]

    def row_languages(self, cells: Sequence[str]) -> RowLanguages:
        """The languages that the row with these cells names."""
        first, second = self.languages
        if first is not None and first == second:
            both = _TWO_LANGUAGES.fullmatch(cell(cells, first))
            return both.groups() if both else ("", "")
        return tuple(None if at is None else cell(cells, at) for at in self.languages)


def cell(cells: Sequence[str], column: int) -> str:
    """The cell of a row in this column; empty where the row ends before it."""
    return cells[column] if column < len(cells) else ""


def header_columns(
    names: Sequence[str], rows: Sequence[Row], pair: Direction, file: str = ""
) -> Columns | None:
    """The columns for `pair` of the `rows` under `names`; None if those are no such header.

    `file` is the table's name, for an error.
    """
    plain = list(map(plain_name, names))
    general = [first_named(known, names) for known in (SOURCE_NAMES, _TARGET_NAMES)]
    source, target = (language_columns(side, pair, names, rows, file) for side in pair)
    named = [next(iter(source), None), next(iter(target), None)]
    # `maison,house,FR,EN` is a row of DeepL's. With so few rows, no language repeats to show it.
    may_be_entry = len(rows) < 2 and len(names) == 4 and not _is_surely_header(names, rows)
    may_be_entry = may_be_entry and not (not rows and any(map(_OTHER_NAME.fullmatch, plain)))
    if may_be_entry and all(at is not None and _holds(rows, at, column_language) for at in named):
        return None
    if named.count(None) == 1 and any(plain[at] not in _EVERYDAY for at in _given(general)):
        # As in `Term, English`, where the other column can only be the other language.
        other = next((at for at in _given(general) if at not in named), None)
        named = [other if at is None else at for at in named]
    is_directed = None not in named and named[0] != named[1]
    if len(words := _given(named if is_directed else general)) < 2:
        return None
    status = status_column(rows, [*words, *source, *target])
    columns = Columns((words[0], words[1]), names, is_directed, status=status)
    if is_directed:
        return replace(columns, synonyms=(source[1:], target[1:]))
    source, target = (
        [at for at, name in enumerate(plain) if name.startswith(f"{side} synonym")]
        for side in ("source", "target")
    )
    columns = replace(columns, synonyms=(source, target))
    free = [at for at in range(min(len(names), _MOST_COLUMNS)) if at not in words]
    found = _named_language_columns(plain, words) or _language_columns(rows, free, pair, most=2)
    return replace(columns, languages=_sides(found, rows, pair, words))


def guessed_columns(rows: Sequence[Row], pair: Direction) -> Columns:
    """The columns of a table without a header: the first two that hold words are the sides."""
    rows = rows[:_PROBED_ROWS]
    width = min(max((len(cells) for _, cells in rows), default=0), _MOST_COLUMNS)
    if width < 3:
        return Columns((0, 1))
    is_wide = 2 * sum(len(cells) > 2 for _, cells in rows) > len(rows)
    status = status_column(rows, ())
    free = [at for at in range(width) if at != status]
    filled = [at for at in free if _first_cells(rows, at)]
    found = _language_columns(rows, filled, pair, max(len(filled) - 2, 0)) if is_wide else {}
    free = [at for at in free if at not in found]
    # From the right, so that a side which happens to look like labels is given up last.
    for is_other in (_is_empty, is_number, _IDENTIFIER.fullmatch, is_label):
        for at in free[::-1]:
            if len(free) > 2 and (is_wide or at > 1) and _holds(rows, at, is_other):
                free.remove(at)
    first, second, *_ = free
    explained = frozenset(range(width)).difference(free)
    sides = _sides(found, rows, pair, [first, second])
    return Columns((first, second), languages=sides, status=status, explained=explained)


def status_column(rows: Sequence[Row], words: Sequence[int]) -> int | None:
    """The column besides the `words` that holds mostly statuses, whatever its name; or None.

    Where no `words` are known yet, only our own two statuses count, as `obsolete` is a word too.
    """
    rows = rows[:_PROBED_ROWS]
    if max((len(cells) for _, cells in rows), default=0) < 3:
        return None
    is_status = status_of if words else _is_status
    places = {at for _, cells in rows for at, text in enumerate(cells) if is_status(text)}
    return next((at for at in sorted(places - {*words}) if _holds(rows, at, is_status, 0.5)), None)


def looks_like_header(cells: Sequence[str]) -> bool:
    """Whether a first row names columns, as `id, description, term_a, term_b` does."""
    known = [cell for cell in cells if _OTHER_NAME.fullmatch(plain_name(cell))]
    # Two of them are needed, as `note, note` is an entry too.
    return len(cells) > 2 and len(set(known)) > 1 and not any(map(is_number, cells))


def note_loose_synonyms(names: Sequence[str], notes: Notes) -> None:
    """Warn of a column that is called just `Synonyms`, which could be of either language."""
    for name in names:
        if re.fullmatch(r"synonyms?( ?\d)?", plain_name(name)):
            notes.add(
                f"the column {shown(name)} does not say which language it is in, and is not used; "
                "name it as in 'French synonym'"
            )


def is_identifier(text: str) -> bool:
    """Whether a cell is a number, an id, a date or an address, and no word or sentence."""
    return is_number(text) or bool(_IDENTIFIER.fullmatch(text)) or not any(map(str.isalpha, text))


def is_status_name(name: str) -> bool:
    """Whether a column of this name holds statuses."""
    return bool(re.fullmatch(r"(.+[ -])?status|statut|estado|stato|статус", plain_name(name)))


def _is_status(text: str) -> bool:
    return text.lower() in (APPROVED, REJECTED)


def _is_empty(text: str) -> bool:
    return not text


def _given(places: Sequence[int | None]) -> list[int]:
    return [at for at in places if at is not None]


def first_named(known: Sequence[str], names: Sequence[str]) -> int | None:
    """The column that has the earliest of the `known` names, in the header `names`; or None."""
    plain = list(map(plain_name, names))
    return next((plain.index(name) for name in known if name in plain), None)


def language_columns(
    language: str, languages: Collection[str], names: Sequence[str], rows: Sequence[Row], file: str
) -> list[int]:
    """The columns that a header has for one of the `languages`: its words, then any synonyms."""
    of_words = [name if heads_words(names, rows, at) else "" for at, name in enumerate(names)]
    return places_of(language, of_words, languages, file)


def heads_words(names: Sequence[str], rows: Sequence[Row], at: int) -> bool:
    """Whether a language's name at this place of a first row stands above words of the language.

    `No` and `id` more often number the rows, and DeepL has a language in every row.
    """
    filled = _first_cells(rows, at)
    if not filled or len(names) < 3:
        return True
    if names[at].lower() in ("no", "id") and all(map(is_number, filled)):
        return False
    repeats = names[at] in filled or 2 * len(set(filled)) <= len(filled)
    names_rows = repeats and _holds(rows, at, column_language)
    return not names_rows or _is_surely_header(names[:_MOST_COLUMNS], rows)


def _is_surely_header(names: Sequence[str], rows: Sequence[Row]) -> bool:
    # "status" is also a term, which then has other terms below it.
    statuses = (at for at, name in enumerate(names) if is_status_name(name))
    is_sheet = any(_holds(rows, at, _is_status, 0.5) for at in statuses)
    return is_sheet or _is_export(names)


def _is_export(names: Sequence[str]) -> bool:
    return any(columns.issubset(names) for columns in _EXPORTED)


def _holds(
    rows: Sequence[Row], at: int, is_kind: Callable[[str], object], share: float = 0.9
) -> bool:
    """Whether this `share` of a column's filled cells are of a kind."""
    filled = _first_cells(rows, at)
    misfits = (text for text in filled if not is_kind(text))
    allowed = int((1 - share) * len(filled))
    return len(list(islice(misfits, allowed + 1))) <= allowed


def _first_cells(rows: Sequence[Row], at: int) -> list[str]:
    return [text for _, cells in rows[:_PROBED_ROWS] if (text := cell(cells, at))]


def _named_language_columns(names: list[str], words: list[int]) -> dict[int, str]:
    """The columns whose name says that they hold languages, each with its side if it says so."""
    sides = {"src": "source", "sl": "source", "from": "source", "tgt": "target", "trg": "target"}
    sides |= {"tl": "target", "to": "target", "direction": "both", "language pair": "both"}
    found = {at: sides[name] for at, name in enumerate(names) if name in sides and at not in words}
    found = found if len(found) > 1 or "both" in found.values() else {}
    named = ((at, _LANGUAGE_COLUMN.fullmatch(name)) for at, name in enumerate(names))
    return found | {at: match.lastgroup or "" for at, match in named if match}


def _language_columns(
    rows: Sequence[Row], free: list[int], pair: Direction, most: int
) -> dict[int, str]:
    """At `most` so many of the `free` columns, whose cells name languages."""
    values = {at: set(_first_cells(rows, at)) for at in free}
    found: dict[int, str] = {}

    def is_named(text: str) -> bool:
        return text in pair or bool(column_language(text))

    # Short words are language codes too, but a column of languages repeats itself.
    for at in sorted(free, key=lambda at: (len(values[at]), -at)):
        if most and _are_directions(values[at], pair):
            return {at: "both"}
        is_wanted = len(found) < min(most, 2) and _holds(rows, at, is_named)
        if is_wanted and any(text in pair or is_language(text) for text in values[at]):
            found[at] = ""
    is_asked = any(named_language(text, pair) for at in found for text in values[at])
    return found if len(found) == 2 or is_asked else {}


def _are_directions(texts: set[str], pair: Direction) -> bool:
    """Whether all of these cells are like `fr-en` or `de -> en`, and one names the `pair`."""
    matches = list(filter(None, map(_TWO_LANGUAGES.fullmatch, texts)))
    stated = [set(map(language_code, match.groups())) for match in matches]
    return len(matches) == len(texts) and set(map(language_code, pair)) in stated


def _sides(
    found: dict[int, str], rows: Sequence[Row], pair: Direction, words: list[int]
) -> tuple[int | None, int | None]:
    """Which of the columns of languages is the source's, and which the target's."""
    by_side = {side: at for at, side in reversed(found.items())}
    if "both" in by_side:
        return by_side["both"], by_side["both"]
    source, target = by_side.get("source"), by_side.get("target")
    loose = sorted((at for at, side in found.items() if not side), reverse=words[0] > words[1])
    if len(found) == len(loose) == 1:
        named = {named_language(cell(cells, loose[0]), pair) for _, cells in rows} - {None}
        if named == {pair[1]} or (named != {pair[0]} and loose[0] > max(words)):
            return None, loose[0]
    source = loose.pop(0) if source is None and loose else source
    return source, loose.pop(0) if target is None and loose else target
