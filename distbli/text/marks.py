"""Whether an apostrophe or a hyphen belongs to a word, as the text itself shows.

A mark separates words where the parts beside it also stand alone: French has `eau` as well as
`l'eau`. It is a letter where they do not: Ukrainian has `м'ясо` but no `ясо`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import regex

from distbli.text.unspaced import UNSPACED

# Each mark that can stand inside a word, with the ways of typing it.
MARKS = {"'": "'’‘`׳", "-": "-‐‑־", '"': '"״', "·": "·"}
_PLAIN_MARKS = str.maketrans(
    {typed: mark for mark, ways in MARKS.items() for typed in ways} | {"ʼ": "'", "ʻ": "'"}
)
_ANY_MARK = f"[{regex.escape(''.join(MARKS.values()))}]"
_APOSTROPHE = f"[{MARKS[chr(39)]}]"
# In `regex`, \w takes in vowel signs and joiners. They cannot start a word, or the invisible
# ones inside emoji would become words.
_PART = rf"(?![\p{{M}}\p{{Join_Control}}])[\w--{UNSPACED}]+"
MARKED_WORD = rf"{_APOSTROPHE}?{_PART}(?:{_ANY_MARK}{_PART})*{_APOSTROPHE}?"
_MARKED_WORD = regex.compile(MARKED_WORD, regex.V1)
_AT_MARKS = regex.compile(f"({_ANY_MARK})")

_SEPARATES = 0.4  # a mark separates words if this share of its hosts (longer sides) stand alone
_SHORTEST_HOST = 3  # shorter ones stand alone by chance
_FEWEST_JOINTS = 20  # that show a mark to be a letter throughout a text


def with_plain_marks(word: str) -> str:
    """The word with one spelling for each kind of mark: `сім’я` is `сім'я`."""
    return word.translate(_PLAIN_MARKS)


class _Joint(NamedTuple):
    """A mark with the letters on either side. At the edge of a word, one side is empty."""

    left: str
    mark: str
    right: str

    @property
    def key(self) -> str:
        return with_plain_marks("".join(self)).lower()


def _joints(word: str) -> Iterator[_Joint]:
    parts = _AT_MARKS.split(word)
    for at in range(1, len(parts), 2):
        yield _Joint(left=parts[at - 1], mark=parts[at], right=parts[at + 1])


@dataclass(frozen=True)
class WordMarks:
    """What a text does at its marks. Any that is not listed separates two words."""

    letters: list[str]  # the kinds of mark that are letters throughout, as "'"
    joined: list[str]  # as "aujourd'hui"
    suffixed: list[str]  # separate, with the apostrophe on the second word, as "john's"

    @cached_property
    def _joined(self) -> frozenset[str]:
        return frozenset(self.joined)

    @cached_property
    def _suffixed(self) -> frozenset[str]:
        return frozenset(self.suffixed)

    def split(self, word: str) -> list[str]:
        """The tokens of a `MARKED_WORD`, which add up to it: `l'arc-en` is `l'`, `arc`, `-en`."""
        tokens = [_AT_MARKS.split(word, 1)[0]]
        for joint in _joints(word):
            if joint.key in self._joined:
                tokens[-1] += joint.mark + joint.right
            elif not (joint.left and joint.right) or joint.mark in MARKS['"'] + MARKS["·"]:
                tokens += [joint.mark, joint.right]
            elif joint.mark in MARKS["-"] or joint.key in self._suffixed:
                tokens.append(joint.mark + joint.right)
            else:
                tokens[-1] += joint.mark
                tokens.append(joint.right)
        return [token for token in tokens if token]


def learn_marks(chunks: Iterable[str], counts: Iterable[int]) -> WordMarks:
    """Decide on every mark of a text, given its distinct runs between spaces and their counts."""
    alone: Counter[str] = Counter()
    joints: Counter[_Joint] = Counter()
    for chunk, count in zip(chunks, counts, strict=True):
        lowered = chunk.lower()
        for word in [lowered] if lowered.isalpha() else _MARKED_WORD.findall(lowered):
            if not _AT_MARKS.search(word):
                alone[word] += count
                continue
            for joint in _joints(word):
                joints[joint._replace(mark=with_plain_marks(joint.mark))] += count

    letters, joined, suffixed = [], _joined_edges(joints, alone), []
    for mark in MARKS:
        inner = [joint for joint in joints if joint.mark == mark and joint.left and joint.right]
        affixes = _affixes(inner)
        stand_alone: dict[_Joint, list[bool]] = defaultdict(list)
        for joint, affix in zip(inner, affixes, strict=True):
            host = max(joint.left, joint.right, key=len)
            if len(host) >= _SHORTEST_HOST and not host.isdigit():
                stand_alone[affix].append(host in alone)
        everywhere = [found for some in stand_alone.values() for found in some]
        usual = sum(everywhere) / max(len(everywhere), 1)
        # A few words prove it only if they are frequent and none of them contradicts it.
        proofs = len(everywhere) if any(everywhere) else sum(joints[joint] for joint in inner)
        if everywhere and usual < _SEPARATES and proofs >= _FEWEST_JOINTS:
            letters.append(mark)
        shares = {affix: (sum(s) + 2 * usual) / (len(s) + 2) for affix, s in stand_alone.items()}
        for joint, affix in zip(inner, affixes, strict=True):
            is_fixed = joints[joint] > max(alone[joint.left], alone[joint.right], 2)
            is_fixed &= mark == "-" or len(stand_alone[affix]) == 1
            # The affix's own hosts and those of the whole text have an equal say.
            if is_fixed or (shares.get(affix, usual) + usual) / 2 < _SEPARATES:
                joined.append(joint.key)
            elif mark == "'" and affix.right:
                suffixed.append(joint.key)
    return WordMarks(letters=letters, joined=joined, suffixed=suffixed)


def _affixes(joints: list[_Joint]) -> list[_Joint]:
    """Each joint's side that combines more freely, as `l'` or `'s` does."""
    lefts = Counter(joint.left for joint in joints)
    rights = Counter(joint.right for joint in joints)
    affixes = []
    for joint in joints:
        if (lefts[joint.left], len(joint.right)) >= (rights[joint.right], len(joint.left)):
            affixes.append(joint._replace(right=""))
        else:
            affixes.append(joint._replace(left=""))
    return affixes


def _joined_edges(joints: Counter[_Joint], alone: Counter[str]) -> list[str]:
    """The apostrophes at the edge of a word that are no quotation marks, as the last of `k'ak'`."""
    leading = [joint for joint in joints if not joint.left]
    trailing = [joint for joint in joints if not joint.right]
    joined = []
    for edges, opposite in ((leading, trailing), (trailing, leading)):
        bare_counts = [alone[joint.left + joint.right] for joint in edges]
        are_unpaired = len(edges) > 2 * len(opposite)
        are_letters = are_unpaired and 2 * bare_counts.count(0) > len(edges)
        for joint, bare in zip(edges, bare_counts, strict=True):
            if are_letters or joints[joint] > max(bare, 2):
                joined.append(joint.key)
    return joined
