"""Cutting the scripts that are written without spaces into pieces, which the text itself gives.

A SentencePiece unigram model learns which syllables go together. A piece is a word or a part of
one, so an entry may be several pieces.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import regex

TSHEG = "་"  # ends a Tibetan syllable
# By Unicode's classes of line breaking: South East Asian scripts, aksaras, ideographs and kana.
_LETTER = r"[\p{L}\p{M}]"
_SYLLABIC = rf"[[\p{{lb=SA}}\p{{Tibetan}}\p{{Javanese}}\p{{Balinese}}]&&{_LETTER}]"
_IDEOGRAPHIC = r"[[\p{lb=ID}\p{Han}]&&\p{L}--[\p{Latin}\p{Hangul}\p{Hiragana}\p{Katakana}]]"
_KATAKANA = r"[[\p{Katakana}&&\p{L}]ーｰﾞﾟ]"
UNSPACED = rf"[{_SYLLABIC}{_IDEOGRAPHIC}\p{{Hiragana}}{_KATAKANA}]"
# No piece crosses from one of Japanese's three scripts to another.
RUN = (
    rf"{_SYLLABIC}[{_SYLLABIC}{TSHEG}\p{{Join_Control}}]*|(?:{_IDEOGRAPHIC}\p{{M}}*)+"
    rf"|\p{{Hiragana}}[\p{{Hiragana}}ー]*|{_KATAKANA}+"
)
_RUN = regex.compile(RUN, regex.V1)
_LOAN = regex.compile(f"{_KATAKANA}+", regex.V1)
# What is never cut: a letter with its signs, the letters stacked under it, a vowel that is
# written before it, and a consonant that closes its syllable.
_SYLLABLE = regex.compile(
    rf"[\p{{Tibetan}}--{TSHEG}]+{TSHEG}*|\p{{Logical_Order_Exception}}?."
    r"(?:\p{InSC=Invisible_Stacker}.|\p{L}\p{M}?\p{InSC=Pure_Killer}"
    r"|[\p{M}\p{InSC=Vowel_Dependent}\p{lb=CJ}\p{Join_Control}--\p{Logical_Order_Exception}])*",
    regex.V1,
)

_LONG_RUN = 6  # syllables
_IN_LONG_RUNS = 0.1  # a text with a smaller share of its syllables there is cut already
_LONGEST_PIECE = 8
_SHORTEST_LOAN, _LONGEST_LOAN = 3, 20
_PIECES_PER_ROOT = 5  # pieces of several syllables, for the square root of the text's syllables
_LEARNED_SYLLABLES = 2_000_000
_FIRST_CODE, _CODES = 0xF0000, 0xFFFE  # a private use area, with one character for each syllable


def has_unspaced(text: str) -> bool:
    """Whether some of the text is in a script that is written without spaces."""
    return not text.isascii() and _RUN.search(text) is not None


@dataclass(frozen=True)
class Pieces:
    """How a text's runs of such scripts are cut. Without syllables, they are left whole."""

    syllables: list[str]
    model: np.ndarray  # SentencePiece's, as bytes
    loans: list[str]  # the runs of katakana, which spell whole words

    @cached_property
    def _loans(self) -> frozenset[str]:
        return frozenset(self.loans)

    @cached_property
    def _codes(self) -> dict[str, str]:
        return {syllable: chr(_FIRST_CODE + at) for at, syllable in enumerate(self.syllables)}

    @cached_property
    def _processor(self) -> Any:
        import sentencepiece

        return sentencepiece.SentencePieceProcessor(model_proto=self.model.tobytes())

    def coded(self, syllables: list[str]) -> str:
        """One character for each syllable, so that SentencePiece cuts none apart."""
        return "".join(self._codes.get(syllable.rstrip(TSHEG), "?") for syllable in syllables)

    def split(self, run: str) -> list[str]:
        """The pieces of a `RUN`, which add up to it."""
        if not self.syllables:
            return [run]
        if _LOAN.fullmatch(run):
            return self._split_loan(run)
        syllables, pieces, start = _SYLLABLE.findall(run), [], 0
        for piece in self._processor.encode(self.coded(syllables), out_type=str):
            pieces.append("".join(syllables[start : start + len(piece)]))
            start += len(piece)
        return pieces

    def _split_loan(self, run: str) -> list[str]:
        """Cut a compound such as `レイヤーマスク` where both parts also stand alone."""
        for cut in range(_SHORTEST_LOAN, min(len(run) - _SHORTEST_LOAN, _LONGEST_LOAN) + 1):
            if run[:cut] in self._loans and run[cut:] in self._loans:
                return self._split_loan(run[:cut]) + self._split_loan(run[cut:])
        return [run]


NO_PIECES = Pieces(syllables=[], model=np.empty(0, np.uint8), loans=[])


def learn_pieces(chunks: Iterable[str], counts: Iterable[int]) -> Pieces:
    """Learn the pieces of a text from its distinct runs between spaces, and their counts."""
    runs: Counter[str] = Counter()
    for chunk, count in zip(chunks, counts, strict=True):
        for run in () if chunk.isascii() else _RUN.findall(chunk):
            runs[run] += count
    step = 1 + sum(map(len, runs)) // _LEARNED_SYLLABLES
    sample = [(_SYLLABLE.findall(run), runs[run]) for run in list(runs)[::step]]
    total = sum(len(syllables) * count for syllables, count in sample)
    in_long_runs = sum(len(found) * count for found, count in sample if len(found) >= _LONG_RUN)
    if in_long_runs <= _IN_LONG_RUNS * total:
        return NO_PIECES

    import sentencepiece

    seen = Counter(syllable.rstrip(TSHEG) for syllables, _ in sample for syllable in syllables)
    untrained = Pieces(
        [syllable for syllable, _ in seen.most_common(_CODES)], np.empty(0), loans=[]
    )
    model = bytearray()
    sentencepiece.SentencePieceTrainer.train(
        # A run counts up to three times, so that repeated lines do not become pieces.
        sentence_iterator=(
            untrained.coded(syllables) for syllables, count in sample for _ in range(min(count, 3))
        ),
        model_writer=SimpleNamespace(write=model.extend),
        vocab_size=len(seen) + 4 + int(_PIECES_PER_ROOT * seen.total() ** 0.5),
        hard_vocab_limit=False,
        character_coverage=1.0,
        max_sentencepiece_length=_LONGEST_PIECE,
        max_sentence_length=2**30,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        split_by_unicode_script=False,
        num_threads=1,
        minloglevel=2,
    )
    loans = [run for run in runs if _LOAN.fullmatch(run)]
    return Pieces(untrained.syllables, np.frombuffer(bytes(model), np.uint8), loans)
