"""Whether the words belong to their vectors, which geometry cannot see.

A witness is a pair of words that should lie close under a finished map: one of the user's seeds,
or a numeral, mark or name that both vocabularies hold. Witnesses judge a map and never change it.
"""

import math
from dataclasses import dataclass

import numpy as np

from distbli.align.projection import Alignment
from distbli.core.arrays import Floats, Ints, Pairs, unit
from distbli.core.directions import Direction
from distbli.core.language import Language

_WITNESSES = 400  # of each kind, at most
_NEAR = 0.05  # a witness holds if its partner is among this nearest share of the others' partners
_SOUND = 0.2  # of the witnesses; any sound map holds more, and chance holds `_NEAR`
_MIN_LETTERS = 4  # shorter words are often shared by accident, so they cannot condemn a map
_MIN_TO_CONDEMN = 50
_OFFSETS = (1, -1, 2, -2, 3, -3)
_OFFSET_DEVIATIONS = 4  # of a sign test; high, as every offset is tried from every row on
_OFFSET_HOLDS = 0.3
_SHARED, _SEEDS = "words that both vocabularies hold", "seed pairs"


@dataclass(frozen=True)
class Slip:
    """Rows from which one side's words fit the vectors of other rows."""

    side: int  # 0 for the source, 1 for the target
    row: int  # 0 where the whole table has slipped
    offset: int  # from a word's row to that of its vector


@dataclass(frozen=True)
class Testimony:
    """What one kind of witness says of a map."""

    count: int
    holding: int
    slip: Slip | None = None

    @property
    def confirms(self) -> bool:
        """Whether more of them hold than chance could explain."""
        chance = max(_NEAR * self.count, 1)
        return self.holding >= max(_SOUND * self.count, chance + 3 * math.sqrt(chance))

    @property
    def contradicts(self) -> bool:
        """Whether they are many, and clearly fewer hold than under any sound map."""
        least = _SOUND * self.count - 1.5 * math.sqrt(_SOUND * (1 - _SOUND) * self.count)
        return self.count >= _MIN_TO_CONDEMN and self.holding < least


def contradiction(
    source: Language, target: Language, alignment: Alignment, seeds: Pairs, names: Direction
) -> str | None:
    """How the words contradict a map, with the likely cause and remedy; None if they do not.

    Either kind of witness can clear a map that the other doubts, since seeds can be wrong and
    shared words false friends. Shared words that fit other rows are no accident, though.
    """
    all_shared, long_shared = shared_words(source, target)
    shared = hear(source, target, alignment, all_shared)
    telling = hear(source, target, alignment, long_shared)
    seeded = hear(source, target, alignment, seeds)
    words_confirm = shared.confirms or telling.confirms
    if slip := telling.slip or shared.slip:
        return _slipped(slip, _SHARED, (source, target)[slip.side], names)
    if seeded.slip and not words_confirm:
        return _slipped(seeded.slip, _SEEDS, (source, target)[seeded.slip.side], names)
    if words_confirm or seeded.confirms:
        return None
    if telling.contradicts:
        return _out_of_order(telling, _SHARED, names)
    if seeded.contradicts:
        also = "and that the seeds are of these languages, source first"
        return f"{_out_of_order(seeded, _SEEDS, names)}, {also}"
    return None


def shared_words(source: Language, target: Language) -> tuple[Pairs, Pairs]:
    """The rows of the words that both tables hold: all of them, and those too long to be chance.

    Labels such as w0, w1 and w2, which stand for nothing but their rows, are left out.
    """
    pairs = source.namesakes_in(target)
    words = [source.words[row] for row in pairs.source]
    is_telling = np.array(
        [len(word) >= _MIN_LETTERS or not _has_letter(word) for word in words], bool
    )
    numbered = np.array([any(map(str.isdigit, word)) for word in words], bool)
    is_label = numbered & (numbered.sum() > min(len(source.words), len(target.words)) / 2)
    return pairs.where(~is_label), pairs.where(is_telling & ~is_label)


def hear(source: Language, target: Language, alignment: Alignment, pairs: Pairs) -> Testimony:
    """The testimony of a few hundred of these pairs, taken evenly from all rows."""
    if not pairs.size:
        return Testimony(0, 0)
    even = np.linspace(0, pairs.size - 1, min(pairs.size, _WITNESSES)).astype(int)
    pairs = pairs.where(np.lexsort(pairs[::-1])[even])

    def mapped(side: int, offset: int) -> Floats:
        language, rows = (source, target)[side], pairs[side]
        rows = (rows + offset) % len(language.words)
        projection = (alignment.source, alignment.target)[side]
        # A map that counts letters would put any word near its namesake, whatever its vector.
        # So each side gets the letters of unrelated words, from some rows further down.
        words = [language.words[row] for row in (rows + (side + 1) * 7) % len(language.words)]
        return unit(projection.apply(words, language.vectors[rows]))

    x, y = mapped(0, 0), mapped(1, 0)
    holds, best, slip = _holds(x, y), 0.0, None
    for side in (0, 1):
        for offset in _OFFSETS:
            moved = _holds(x, mapped(1, offset)) if side else _holds(mapped(0, offset), y)
            deviations, row = _gain(holds, moved, pairs[side])
            if deviations >= _OFFSET_DEVIATIONS and deviations > best:
                best, slip = deviations, Slip(side, row, offset)
    return Testimony(pairs.size, int(holds.sum()), slip)


def _holds(x: Floats, y: Floats) -> np.ndarray:
    """For each row of x, whether the same row of y is among its `_NEAR` nearest."""
    cosines = x @ y.T
    nearer = (cosines > cosines.diagonal()[:, None]).sum(axis=1)
    return nearer < _NEAR * len(x)


def _gain(holds: np.ndarray, moved: np.ndarray, rows: Ints) -> tuple[float, int]:
    """How surely more witnesses hold when moved, in deviations, and from which row on."""
    order = np.argsort(-rows, kind="stable")
    gains = moved[order].astype(int) - holds[order]
    last = int(np.argmax(np.cumsum(gains)))
    if moved[order[: last + 1]].mean() < _OFFSET_HOLDS:
        return 0.0, 0
    deviations = gains[: last + 1].sum() / math.sqrt(max(np.abs(gains[: last + 1]).sum(), 1))
    is_whole = gains[last + 1 :].sum() >= -_OFFSET_DEVIATIONS
    return float(deviations), 0 if is_whole else int(rows[order[last]])


def _has_letter(word: str) -> bool:
    return any(map(str.isalpha, word))


def _out_of_order(said: Testimony, kind: str, names: Direction) -> str:
    return (
        f"the two spaces match, but only {said.holding} of {said.count} {kind} lie near each "
        f"other, so the words may not belong to their vectors; check that the words of {names[0]} "
        f"and {names[1]} are in the order of their rows"
    )


def _slipped(slip: Slip, kind: str, language: Language, names: Direction) -> str:
    where = ""
    if slip.row > 0:
        where = f" from about word {slip.row + 1:,} ({language.words[slip.row]!r}) on"
    rows = "one row" if abs(slip.offset) == 1 else f"{abs(slip.offset)} rows"
    cause = "a row without a word, such as padding, or a word that was dropped"
    if slip.offset < 0:
        cause = "a word without a row, such as a header, or a row that was dropped"
    return (
        f"the words of {names[slip.side]} are {rows} off their vectors{where}, as the {kind} "
        f"show; look for {cause}, and save the table again"
    )
