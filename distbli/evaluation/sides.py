"""Whether a dictionary runs the other way, as the two vocabularies show."""

from collections.abc import Container, Sequence

from distbli.core.arrays import WordPair
from distbli.core.directions import Direction
from distbli.core.errors import InputError

_PROBED_PAIRS = 2000
_LEAST_TURNED = 3
# Of the pairs that fit one way better, the share that fits better turned round. Loanwords and
# strays keep it above 0 in a sound file, and under 1 in a swapped one.
_SOUND_SHARE, _SWAPPED_SHARE = 0.25, 0.9


def right_way_round(
    pairs: Sequence[WordPair],
    source: Container[str],
    target: Container[str],
    direction: Direction,
    name: str,
) -> list[WordPair]:
    """The pairs of the file `name`, with the source's word first.

    For fr-en, [("dog", "chien"), ...] becomes [("chien", "dog"), ...]. A file in which many pairs
    run each way is an error.
    """
    straight = turned = 0
    probed = pairs[:: len(pairs) // _PROBED_PAIRS + 1]
    for first, second in probed:
        known_straight = (first in source) + (second in target)
        known_turned = (second in source) + (first in target)
        if known_straight > known_turned:
            straight += 1
        elif known_turned > known_straight:
            turned += 1
    telling = straight + turned
    if turned < min(_LEAST_TURNED, len(pairs)) or turned <= _SOUND_SHARE * telling:
        return list(pairs)
    if turned >= _SWAPPED_SHARE * telling:
        return [(second, first) for first, second in pairs]
    src, tgt = direction
    raise InputError(
        f"{name}: about {turned / telling:.0%} of its pairs have the {tgt} word first, and the "
        f"others the {src} word; put {src} first in all of them"
    )


def turned_notice(direction: Direction, name: str) -> str:
    """What to say of a file that `right_way_round` has turned."""
    src, tgt = direction
    return f"{src}-{tgt}: {name} has the {tgt} word first, so it is read the other way round"
