"""Whether a dictionary runs the other way, as the two vocabularies show."""

from collections.abc import Container, Sequence

from distbli.core.arrays import WordPair
from distbli.core.directions import Direction

_PROBED_PAIRS = 2000


def swapped_warning(
    pairs: Sequence[WordPair],
    source: Container[str],
    target: Container[str],
    direction: Direction,
    name: str,
) -> str | None:
    """What to say of the file `name` if far more of its words are known on the other side."""
    own = other = 0
    for left, right in pairs[:_PROBED_PAIRS]:
        # A word of both vocabularies or of neither says nothing.
        leanings = (left in source) - (left in target), (right in target) - (right in source)
        own, other = own + leanings.count(1), other + leanings.count(-1)
    if other < min(2 * len(pairs), 5) or other <= 3 * own or not (source and target):
        return None
    src, tgt = direction
    return (
        f"{src}-{tgt}: the columns of {name} are the wrong way round, as the first has {tgt} "
        f"words and the second {src}; swap them, or head them with {tgt} and {src}"
    )
