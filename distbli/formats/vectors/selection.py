"""Which rows of a vector file are kept. Every format's reader feeds one of these selections."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from distbli.core.errors import InputError
from distbli.core.words import normalise_word
from distbli.formats import limits
from distbli.formats.lines import check_decoded
from distbli.formats.notes import Notes, shown
from distbli.formats.streams import CUT_OFF_ADVICE
from distbli.formats.vectors.order import (
    are_numbered_labels,
    has_label_column,
    is_alphabetical,
    seems_shuffled,
)
from distbli.formats.vectors.word_marks import Marks

_BLOCK_VALUES = 1 << 16
# Chosen beyond max_words, to stand in for vectors that turn out to be zero or NaN.
_SPARE_ROWS = 100
_PARSED_ROWS = 20


@dataclass(frozen=True)
class Spelling:
    """How what a file writes at the start of a row becomes a word of the table."""

    lowercase: bool = True
    language: str = ""
    marks: Marks | None = None

    def plain(self, written: str) -> str:
        """The word without the file's marks; empty if the row holds no word of the language."""
        return self.marks.plain(written) if self.marks else written

    def key(self, word: str) -> str:
        """A plain word as it is stored and looked up."""
        return normalise_word(word, self.lowercase, self.language)


class Selection:
    """Keeps the first `max_words` usable rows, or with `only` the rows of just those words.

    A reader calls `begin`, then `add` with up to `block_rows()` rows that the selection `wants`,
    until that is zero. So reading stops with the last row kept, whatever follows it.
    """

    def __init__(
        self, name: str, max_words: int, spelling: Spelling, only: Collection[str] | None = None
    ) -> None:
        if max_words < 1:
            raise InputError(f"{name}: max_words must be at least 1, not {max_words}")
        self.notes = Notes(name)
        self.name = name
        self.dimensions = self.claimed_rows = 0
        self.found_rows: int | None = None  # set by a reader that has reached the file's end
        self.extra_column = ""  # one that the reader leaves out, in words
        # The words to compose, for models that have a vector for any string.
        self.named_words: Collection[str] = only or ()
        self._max_words, self._spelling, self._only = max_words, spelling, only
        self._spellings: dict[str, str] = {}
        # A bytearray grows in place, so the table is never held twice.
        self._values = bytearray()
        self._unusable = self._fruitless_blocks = 0

    def begin(self, dimensions: int, rows: int = 0, unit: str = "row") -> None:
        """Take the shape that the file declares, and refuse one that is past the limits."""
        if not 2 <= dimensions <= limits.MAX_DIMENSIONS:
            raise InputError(
                f"{self.name}: {dimensions:,} dimensions; the limits are 2 to "
                f"{limits.MAX_DIMENSIONS:,}"
            )
        if not 0 <= rows <= limits.MAX_ROWS:
            raise InputError(f"{self.name}: claims {rows:,} rows; the limit is {limits.MAX_ROWS:,}")
        self._check_size(min(rows, self._max_words) * dimensions)
        self.dimensions, self.claimed_rows, self.notes.unit = dimensions, rows, unit

    def _check_size(self, values: int) -> None:
        if values > limits.MAX_VALUES:
            raise InputError(
                f"{self.name}: words times dimensions is over the limit of "
                f"{limits.MAX_VALUES:,}; lower data.max_words"
            )

    def room(self) -> int:
        """How many more words the selection can take; 0 once it is full."""
        return self._max_words - len(self._spellings)

    def expected_rows(self) -> int:
        """How many rows it will keep, by the header. Without one, those that it has so far."""
        return max(min(self.claimed_rows, self._max_words), len(self._spellings))

    def block_rows(self) -> int:
        """How many rows the reader should offer next; 0 when it should stop."""
        # Blocks grow while they bring nothing, or a search for one last word would crawl.
        size = self.room() + self._fruitless_blocks // 8
        return min(size, _BLOCK_VALUES // self.dimensions) if self.room() else 0

    def wants(self, word: str) -> bool:
        """Whether this word's row could be kept, and so is worth parsing."""
        if self._only is not None:
            return self._key(word) in self._only
        return not self._spelling.marks or bool(self._spelling.plain(word))

    def _key(self, written: str) -> str:
        return self._spelling.key(self._spelling.plain(written))

    def among(self, words: Iterable[str]) -> list[str]:
        """Of words that share one vector, those to keep: the first, or all that were asked for."""
        return list(islice(words, 1) if self._only is None else filter(self.wants, words))

    def choose(self, words: Iterable[str]) -> dict[int, str]:
        """The rows worth reading, with their words, for a format that lists all its words first."""
        chosen, keys = {}, set()
        for row, word in enumerate(words):
            if self.wants(word):
                chosen[row] = word
                keys.add(self._key(word))
                if len(keys) >= self._max_words + _SPARE_ROWS:
                    break
        return chosen

    def add(self, words: Sequence[str], vectors: np.ndarray, places: Sequence[int]) -> None:
        """Keep the usable ones of these rows. `places` are their line or row numbers."""
        with np.errstate(all="ignore"):
            vectors = np.asarray(vectors, dtype=np.float32)
            # Also catches rows whose length overflows or vanishes, which cannot be normalised.
            lengths = np.einsum("ij,ij->i", vectors, vectors)
        usable = (np.isfinite(lengths) & (lengths > 0)).tolist()
        kept = []
        for row, (word, place) in enumerate(zip(words, places, strict=True)):
            if not self.room():
                break
            if not (plain := self._spelling.plain(word)):
                if not word:
                    self.notes.count("skipped rows without a word", place)
            elif not usable[row]:
                self._unusable += 1
                self.notes.count("skipped vectors that are zero, NaN or infinite", place)
            elif self._keep(plain, vectors[row], place):
                kept.append(row)
        self._fruitless_blocks = 0 if kept else self._fruitless_blocks + 1
        self._store(vectors if len(kept) == len(vectors) else vectors[kept])

    def _keep(self, word: str, vector: np.ndarray, place: int) -> bool:
        key = self._spelling.key(word)
        first = self._spellings.get(key)
        if first is None:
            self._spellings[key] = word
        elif first == word and not self._spelling.marks:
            self.notes.count("skipped repeats of a word, keeping the first", place)
        return first is None

    def _store(self, vectors: np.ndarray) -> None:
        self._check_size(len(self._values) // 4 + vectors.size)
        self._values += np.ascontiguousarray(vectors).data

    def table(self) -> tuple[list[str], np.ndarray]:
        """The normalised words kept so far, and their float32 vectors."""
        vectors = np.frombuffer(self._values, np.float32)
        return list(self._spellings), vectors.reshape(len(self._spellings), self.dimensions)

    def spellings(self) -> list[str]:
        """The kept words as the file spells them, where lowercasing changed them."""
        spelt = (normalise_word(word, lowercase=False) for word in self._spellings.values())
        return [word for word, key in zip(spelt, self._spellings, strict=True) if word != key]

    def finish(self) -> tuple[list[str], np.ndarray]:
        """The `table`, after noting any warnings about it as a whole. An empty one is refused."""
        words, vectors = self.table()
        if not words:
            cause = "every vector is zero, NaN or infinite" if self._unusable else "has no vectors"
            if (marks := self._spelling.marks) and marks.languages and not self._unusable:
                cause = (
                    f"has no rows of {self._spelling.language or 'one language'}, and starts with "
                    f"{', '.join(marks.languages[:5])}; name it for a language, as in "
                    f"'data.vectors={{{marks.languages[0]}: FILE}}'"
                )
            raise InputError(f"{self.name}: {cause}")
        self._check_row_count()
        check_decoded(words, self.name)
        if self.extra_column:
            self.notes.add(
                f"left out {self.extra_column} as an extra column, of row numbers or counts"
            )
        if not self._spelling.marks and has_label_column(words):
            raise InputError(
                f"{self.name}: rows such as {shown(words[0])} have a column between the word and "
                "its values, or before the word; remove it"
            )
        self._check_order(words)
        return words, vectors

    def _check_row_count(self) -> None:
        claimed, found = self.claimed_rows, self.found_rows
        if not claimed or found is None or found == claimed:
            return
        # Tools miscount by a row or two, or count the few that they then leave out.
        if claimed - found > max(2, claimed // 1000):
            raise InputError(
                f"{self.name}: the file is cut off after {found:,} of its {claimed:,} rows; "
                f"{CUT_OFF_ADVICE} (if you shortened it yourself, put {found} in its first line)"
            )
        self.notes.add(f"the header announces {claimed:,} rows, but there are {found:,}")

    def _leaves_rows_out(self) -> bool:
        is_all = self.found_rows is not None or 0 < self.claimed_rows <= self._max_words
        return not self.room() and not is_all

    def _check_order(self, words: list[str]) -> None:
        advice = "alignment needs the most frequent first; give a list in data.frequencies"
        if is_alphabetical(self._spellings.values()):
            if self._leaves_rows_out() and not are_numbered_labels(words):
                raise InputError(
                    f"{self.name}: the words are in alphabetical order, so data.max_words would "
                    f"drop all after {shown(words[-1])}; {advice}"
                )
            self.notes.add(f"the words are in alphabetical order, but {advice}")
        elif seems_shuffled(words):
            self.notes.add(f"the words seem to be in arbitrary order, but {advice}")


class HeadSelection(Selection):
    """Keeps no vector, only the words of the first rows as they are written.

    With `parse`, the first few vectors are parsed too, so that a malformed file is refused early.
    """

    def __init__(self, name: str, rows: int, parse: bool) -> None:
        super().__init__(name, rows, Spelling(lowercase=False))
        self.words: dict[str, int] = {}  # each with its place among them
        self._offered = 0
        self._rows_to_parse = _PARSED_ROWS if parse else 0

    def _check_size(self, values: int) -> None:
        """Accept any size, as no row is held."""

    def room(self) -> int:
        """How many more rows it looks at."""
        return max(self._max_words - self._offered, 0)

    def wants(self, word: str) -> bool:
        """Note the word, and say whether its row is one of the few to parse."""
        self._offered += 1
        if "\t" in word:  # a row that is not split yet
            return False
        return self.words.setdefault(word, len(self.words)) < self._rows_to_parse

    def add(self, words: Sequence[str], vectors: np.ndarray, places: Sequence[int]) -> None:
        """Drop the rows: that they could be parsed is all that matters."""


class RankedSelection(Selection):
    """Keeps the `max_words` rows that stand highest in a frequency list, in the list's order.

    Words that the list lacks follow in the file's order. The whole file is read, but no more than
    twice `max_words` rows are held.
    """

    def __init__(
        self, name: str, max_words: int, spelling: Spelling, ranking: Sequence[str]
    ) -> None:
        super().__init__(name, max_words, spelling)
        self.named_words = ranking
        self._ranks: dict[str, int] = {}
        self._caseless_ranks: dict[str, int] = {}  # of the words that the list has with capitals
        for rank, word in enumerate(ranking):
            self._ranks.setdefault(word := normalise_word(word, lowercase=False), rank)
            if (lower := normalise_word(word, language=spelling.language)) != word:
                self._caseless_ranks.setdefault(lower, rank)
        self._unlisted = len(ranking)
        self._best: dict[str, tuple[float, np.ndarray]] = {}
        self._worst_rank = float("inf")

    def _rank(self, word: str) -> float:
        """The word's place in the list; that of another case of it plus a half; or the last."""
        if (rank := self._ranks.get(normalise_word(word, lowercase=False))) is not None:
            return rank
        lower, unlisted = normalise_word(word, language=self._spelling.language), self._unlisted
        rank = min(self._ranks.get(lower, unlisted), self._caseless_ranks.get(lower, unlisted))
        # Behind the list's own spelling, whose vector is the better trained one.
        return min(rank + 0.5, unlisted)

    def room(self) -> int:
        """Room for any number of rows, as the file's last may be the most frequent word."""
        return limits.MAX_ROWS

    def wants(self, word: str) -> bool:
        """Whether the word stands high enough in the frequency list to be kept."""
        return super().wants(word) and self._rank(self._spelling.plain(word)) <= self._worst_rank

    def among(self, words: Iterable[str]) -> list[str]:
        """Of words that share one vector, the one that stands highest in the frequency list."""
        return sorted(words, key=self._rank)[:1]

    def choose(self, words: Iterable[str]) -> dict[int, str]:
        """The rows of the words that stand highest in the frequency list, with those words."""
        listed, plain = list(words), self._spelling.plain
        order = sorted(range(len(listed)), key=lambda row: self._rank(plain(listed[row])))
        chosen = super().choose(listed[row] for row in order)
        return {order[place]: word for place, word in chosen.items()}

    def _keep(self, word: str, vector: np.ndarray, place: int) -> bool:
        key, rank = self._spelling.key(word), self._rank(word)
        if key in self._best and rank >= self._best[key][0]:
            is_listed = rank < self._unlisted and rank % 1 == 0
            if rank == self._best[key][0] and is_listed and not self._spelling.marks:
                self.notes.count("skipped repeats of a word, keeping the first", place)
            return False
        self._best[key], self._spellings[key] = (rank, vector.copy()), word
        return True

    def _store(self, vectors: np.ndarray) -> None:
        self._check_size(min(len(self._best), self._max_words) * self.dimensions)
        if len(self._best) >= 2 * self._max_words:
            self._prune()
            worst = max(rank for rank, _ in self._best.values())
            # The table is full, so a later word that the list lacks can no longer get in.
            self._worst_rank = min(worst, self._unlisted - 0.5)

    def _prune(self) -> None:
        ranked = sorted(self._best.items(), key=lambda item: item[1][0])
        self._best = dict(ranked[: self._max_words])
        self._spellings = {key: self._spellings[key] for key in self._best}

    def table(self) -> tuple[list[str], np.ndarray]:
        """The words kept so far in the frequency list's order, and their float32 vectors."""
        self._prune()
        return list(self._best), np.array([row for _, row in self._best.values()], np.float32)

    def _check_order(self, words: list[str]) -> None:
        unlisted = sum(rank == self._unlisted for rank, _ in self._best.values())
        if unlisted == len(words):
            raise InputError(f"{self.name}: none of its words is in the frequency list")
        if unlisted:
            self.notes.add(f"{unlisted:,} words are not in the frequency list and were put last")
        if is_alphabetical(self.named_words):
            if len(words) == self._max_words < self._unlisted and not are_numbered_labels(words):
                raise InputError(
                    f"{self.name}: its frequency list is in alphabetical order, so data.max_words "
                    f"would drop all after {shown(words[-1])}; add a column of counts"
                )
            self.notes.add("its frequency list is in alphabetical order; add a column of counts")


def add_rows(
    selection: Selection, words: Sequence[str], vectors: np.ndarray, first_place: int = 1
) -> None:
    """Feed a selection from a table that is already in memory, or mapped into it."""
    start = 0
    while start < len(words) and (size := selection.block_rows()):
        block = range(start, min(start + size, len(words)))
        rows = [row for row in block if selection.wants(words[row])]
        selection.add([words[r] for r in rows], vectors[rows], [first_place + r for r in rows])
        start = block.stop
