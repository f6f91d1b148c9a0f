"""Which column of a glossary holds what: each language's terms, their statuses, and notes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from distbli.core.directions import Direction
from distbli.core.errors import InputError
from distbli.core.review import APPROVED, REJECTED
from distbli.formats.languages import (
    column_variety,
    is_language,
    name_fit,
    named_language,
    plain_name,
)
from distbli.formats.notes import shown
from distbli.formats.tables.columns import (
    Columns,
    cell,
    guessed_columns,
    header_columns,
    is_status_name,
    language_columns,
    status_column,
)
from distbli.formats.tables.delimited import HEAD_ROWS, Cells, Row, is_number
from distbli.formats.tables.headers import count_comments, find_header
from distbli.formats.tables.statuses import status_of

WORD = ""  # the part of a language's own column, beside the columns `<lang>_<part>`
PARTS = ("confidence", "status", "origin", "alternatives", "also_approved", "rejected", "suggested")
MEMOQ_MARKS = "term info"  # follows a language's column, and has NonTerm for a forbidden term
_PART_LAST = re.compile(rf"(?P<owner>.+?)[ -](?P<part>{'|'.join(PARTS).replace('_', ' ')})")
_STATUS_FIRST = re.compile(r"(?:status|statut|estado|stato|статус)[ (\[:-]+(?P<owner>.+?)[)\]]?")
# The names of columns of truth values.
_FORBIDDING = ("forbidden", "is forbidden", "forbidden term", "do not use", "deprecated")
_OTHER_JUDGEMENT = re.compile(
    r"(is )?(approved|approval|reviewed|verified|validated|accepted|rejected|obsolete|banned"
    r"|prohibited|blocked|blacklist(ed)?|disallowed|allowed|not recommended|preferred|state"
    r"|fuzzy)\??"
)
_ANY_PAIR = "?", "??"  # which no column is named after


@dataclass(frozen=True)
class Layout:
    """Where a glossary has what, as places in a row."""

    names: list[str]
    columns: dict[str, dict[str, int]]  # by language and part; the terms' language comes first
    status: int | None = None  # of the whole row
    # By language, the WORD and any "status" of each further column of its terms.
    synonyms: dict[str, list[dict[str, int]]] = field(default_factory=dict)
    forbidden: dict[int, int] = field(default_factory=dict)  # by the column that it marks
    has_confidences: bool = False  # so a program wrote its translations
    by_row: Columns | None = None  # where each row names its own languages
    number: int = 0  # of the header's line or row

    @property
    def has_own_statuses(self) -> bool:
        """Whether any language has a status column."""
        return any("status" in parts for parts in self.columns.values())

    @property
    def is_term_sheet(self) -> bool:
        """Whether distbli suggested its translations."""
        return any("suggested" in parts or "confidence" in parts for parts in self.columns.values())

    @property
    def needs_approval(self) -> bool:
        """Whether a translation without a status is unreviewed. If not, every row is approved."""
        has_statuses = self.status is not None or self.has_own_statuses
        return has_statuses or self.has_confidences or self.is_term_sheet


def column_name(language: str, part: str) -> str:
    """A term sheet's name for a column, such as `fr` or `fr_status`."""
    return f"{language}_{part}" if part else language


def is_judgement_name(name: str) -> bool:
    """Whether a column of this name approves or rejects, as `status` and `Status [de]` do."""
    first = _STATUS_FIRST.fullmatch(plain_name(name))
    names_language = bool(first and is_language(first["owner"]))
    return is_status_name(name) or names_language


def is_unknown_judgement_name(name: str) -> bool:
    """Whether a column of this name seems to judge its row, in a way that is not understood."""
    return bool(_OTHER_JUDGEMENT.fullmatch(plain_name(name)))


def is_forbidding_name(name: str) -> bool:
    """Whether a column of this name marks terms that must not be used."""
    return plain_name(name) in (*_FORBIDDING, MEMOQ_MARKS) or bool(_forbidding_owner(name))


def is_glossary_column(name: str, languages: Collection[str]) -> bool:
    """Whether a column of this name holds terms of one of the `languages`, or their review."""
    found = _PART_LAST.fullmatch(plain_name(name))
    is_of_language = named_language(found["owner"] if found else name, languages)
    return is_judgement_name(name) or is_forbidding_name(name) or bool(is_of_language)


def find_layout(
    table: Cells, name: str, languages: Collection[str], direction: Direction | None
) -> tuple[Layout, list[Row]] | None:
    """The layout of the glossary `name` and the rows below its header; None if it is no glossary.

    With a `direction`, the header may say source and target in place of two of the `languages`.
    """
    body = table.rows[count_comments(table) :]
    body = body[next((at for at, (_, cells) in enumerate(body) if len(cells) > 1), 0) :]
    # DeepL's glossaries have no header, but each row names its languages.
    guessed = guessed_columns(body, direction or _ANY_PAIR)
    names_languages = None not in guessed.languages

    def understand(names: list[str], rows: list[Row]) -> Layout | None:
        layout = _layout(names, rows, name, languages, direction)
        if not layout or not names_languages or layout.by_row:
            return layout
        has_statuses = layout.has_own_statuses or layout.status is not None
        return layout if has_statuses and names is body[0][1] else None

    if header := find_header(table, understand):
        rows = [(number, cells) for number, cells in header.rows if cells != header.names]
        return replace(header.layout, number=header.number), rows
    if not names_languages:
        return None
    names = [""] * max(len(cells) for _, cells in body)
    columns = {"source": {WORD: guessed.words[0]}, "target": {WORD: guessed.words[1]}}
    return Layout(names, columns, guessed.status, by_row=guessed), body


def _layout(
    names: list[str],
    rows: Sequence[Row],
    file: str,
    languages: Collection[str],
    direction: Direction | None,
) -> Layout | None:
    words = {name: language_columns(name, languages, names, rows, file) for name in languages}
    columns, by_row = _language_columns(names, rows, words), None
    if len(columns) > 1:
        first = next(iter(columns))
        of_terms = next((name for name, parts in columns.items() if "status" not in parts), first)
        columns = {of_terms: columns[of_terms]} | columns
    else:
        found = header_columns(names, rows, direction or _ANY_PAIR, file)
        if not found or (None in found.languages and not direction):
            return None
        src, tgt = direction or ("source", "target")
        sides = zip((src, tgt), found.words, strict=True)
        columns = {name: columns.get(name, {}) | {WORD: column} for name, column in sides}
        words = dict(zip((src, tgt), found.places, strict=True))
        by_row = None if found.languages == (None, None) else found
    layout = Layout(
        names,
        columns,
        synonyms=_synonym_columns(names, columns, words, file),
        has_confidences=_has_confidences(names, rows),
        by_row=by_row,
    )
    layout = replace(layout, forbidden=_forbidding_columns(layout, file))
    return replace(layout, status=_row_status(layout, rows, file))


def _language_columns(
    names: list[str], rows: Sequence[Row], words: dict[str, list[int]]
) -> dict[str, dict[str, int]]:
    """For `en, de, de_status`: `{"en": {WORD: 0}, "de": {WORD: 1, "status": 2}}`.

    `words` has the columns of terms for each language of the run.
    """
    first = {language: found[0] for language, found in words.items() if found}
    if not first:
        return {}
    plain = list(map(plain_name, names))
    parts: dict[str, dict[str, int]] = {}
    for column, name in enumerate(plain):
        if found := _PART_LAST.fullmatch(name) or _STATUS_FIRST.fullmatch(name):
            part = found.groupdict().get("part", "status").replace(" ", "_")
            parts.setdefault(found["owner"], {}).setdefault(part, column)
    columns = {}
    for language, column in first.items():
        # `pt status` belongs to the column `pt`, and not to `pt-BR` beside it.
        owners = [owner for owner in parts if name_fit(owner, language)]
        columns[language] = {WORD: column}
        for owner in owners:
            if _owned_column(owner, plain) in (None, *words[language]):
                columns[language] = parts[owner] | columns[language]
    taken = {column for found in words.values() for column in found}
    for column, name in enumerate(plain):  # a language that the run lacks
        if column not in taken and "status" in parts.get(name, ()):
            columns.setdefault(names[column], {WORD: column} | parts[name])
    columns = dict(sorted(columns.items(), key=lambda item: item[1][WORD]))
    judged = {_owned_column(owner, plain) for owner in parts if "status" in parts[owner]}
    others = ["" if at in taken or at in judged else name for at, name in enumerate(names)]
    return _other_terms(others, rows, columns) | columns


def _owned_column(owner: str, names: list[str]) -> int | None:
    """The column of terms that is called as `owner` is, or is of exactly its variety."""
    if owner in names:
        return names.index(owner)
    variety = column_variety(owner)
    same = (at for at, name in enumerate(names) if variety and column_variety(name) == variety)
    return next(same, None)


def _synonym_columns(
    names: list[str], columns: dict[str, dict[str, int]], words: dict[str, list[int]], file: str
) -> dict[str, list[dict[str, int]]]:
    """Each language's further columns. A status between one and the next is that one's."""
    starts = sorted({*chain.from_iterable(words.values()), len(names)})
    synonyms: dict[str, list[dict[str, int]]] = {}
    for language, parts in columns.items():
        for column in words.get(language, [])[1:]:
            after = range(column + 1, starts[starts.index(column) + 1])
            statuses = [at for at in after if names[at] == names[parts.get("status", column)]]
            is_unclear = "status" in parts and (not statuses or statuses[0] == parts["status"])
            if is_unclear:
                raise InputError(
                    f"{file}: both {shown(names[parts[WORD]])} and {shown(names[column])} are "
                    f"columns of {language}, and {shown(names[parts['status']])} could judge "
                    "either; give each a status column, or rename or remove one"
                )
            status = {"status": statuses[0]} if statuses else {}
            synonyms.setdefault(language, []).append({WORD: column} | status)
    return synonyms


def _other_terms(
    names: list[str], rows: Sequence[Row], columns: dict[str, dict[str, int]]
) -> dict[str, dict[str, int]]:
    """The column of the terms, where all `columns` translate a language that is not asked for.

    Without it, one language's unreviewed suggestions would count as the terms.
    """
    if len(columns) < 2 or not all("status" in parts for parts in columns.values()):
        return {}
    free = _free_columns(names, columns)
    for column in free:
        if is_language(names[column]) and not _is_numbers(rows, column):
            return {names[column]: {WORD: column}}
    is_sheet = any("suggested" in parts for parts in columns.values())
    return {names[0]: {WORD: 0}} if is_sheet and 0 in free else {}


def _row_status(layout: Layout, rows: Sequence[Row], file: str) -> int | None:
    """The column whose status holds for the whole row, if there is one.

    One that could as well be a single language's is an error, unless it decides nothing.
    """
    names, free = layout.names, _free_columns(layout.names, layout.columns)
    of_synonyms = [parts.values() for found in layout.synonyms.values() for parts in found]
    free = sorted(set(free).difference(layout.forbidden.values(), *of_synonyms))
    _, *targets = layout.columns
    lacking = [language for language in targets if "status" not in layout.columns[language]]
    found = [column for column in free if _is_row_status_name(names[column])]
    others = [column for column in free if is_judgement_name(names[column])]
    if not found and not others and lacking:  # a column of statuses under any other name
        head = [(number, cells[: len(names)]) for number, cells in rows[:HEAD_ROWS]]
        taken = sorted({column for column, name in enumerate(names) if name}.difference(free))
        found = [column for column in [status_column(head, taken)] if column is not None]
    if not found:
        others += [c for c in free if is_unknown_judgement_name(names[c])]
        if others and not layout.needs_approval:
            raise InputError(
                f"{file}: the column {shown(names[others[0]])} is not understood; call it status, "
                f"and write {APPROVED} or {REJECTED} in it"
            )
        return None
    deciding = [c for c in found if any(status_of(cell(cells, c)) for _, cells in rows)]
    may_be_one_languages = layout.has_own_statuses or (layout.is_term_sheet and len(targets) > 1)
    if len(deciding) > 1 or (deciding and may_be_one_languages):
        raise InputError(
            f"{file}: the column {shown(names[deciding[0]])} does not say which language it "
            f"judges; name it as in {column_name((lacking or targets)[0], 'status')}"
        )
    return None if may_be_one_languages else (deciding or found)[0]


def _is_row_status_name(name: str) -> bool:
    """`Review status` is the row's too, but `fr status` is not, even without a column `fr`."""
    found = _PART_LAST.fullmatch(plain_name(name))
    return is_status_name(name) and not (found and is_language(found["owner"]))


def _forbidding_columns(layout: Layout, file: str) -> dict[int, int]:
    """For each column of terms, the one that says whether its term is forbidden.

    A single one marks the row's translations. Each of several marks the terms on its left.
    """
    words = {
        parts[WORD]: language
        for language, first in layout.columns.items()
        for parts in (first, *layout.synonyms.get(language, ()))
    }
    marks = [column for column, name in enumerate(layout.names) if is_forbidding_name(name)]
    if len(marks) == 1 and plain_name(layout.names[marks[0]]) in _FORBIDDING:
        src = next(iter(layout.columns))
        return {column: marks[0] for column, language in words.items() if language != src}
    found: dict[int, int] = {}
    for mark in marks:
        name = layout.names[mark]
        if owner := _forbidding_owner(name):
            marked = [column for column in words if name_fit(owner, words[column])]
        else:  # a language that the run lacks has its marks too
            marked = [at for at in range(mark) if at in words or is_language(layout.names[at])]
        before = [column for column in marked if column < mark] or marked
        is_marked_twice = before and max(before) in found
        if is_marked_twice or not (before or owner):
            raise InputError(f"{file}: {shown(name)} does not say which language's terms it marks")
        if before:
            found[max(before)] = mark
    return found


def _forbidding_owner(name: str) -> str | None:
    """`fr` for a column `Forbidden [fr]` or `fr_forbidden`; None for any other."""
    owner, removed = re.subn(
        "|".join(sorted(_FORBIDDING, key=len, reverse=True)), "", plain_name(name)
    )
    owner = owner.strip(" :-()[]")
    return owner if removed and is_language(owner) else None


def _has_confidences(names: list[str], rows: Sequence[Row]) -> bool:
    plain = list(map(plain_name, names))
    if "confidence" in plain:
        return _is_numbers(rows, plain.index("confidence"))
    return "concept" in plain and "support" in plain


def _free_columns(names: list[str], columns: dict[str, dict[str, int]]) -> list[int]:
    taken = {column for parts in columns.values() for column in parts.values()}
    return [column for column, name in enumerate(names) if name and column not in taken]


def _is_numbers(rows: Sequence[Row], column: int) -> bool:
    filled = [text for _, cells in rows if (text := cell(cells, column))]
    return 2 * sum(map(is_number, filled)) > len(filled)
