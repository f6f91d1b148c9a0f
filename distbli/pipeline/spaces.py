"""The pair that a worker last worked on, kept so that its next shard or score maps nothing anew.

Results do not depend on what is kept.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from distbli.align.projection import Alignment, Projection
from distbli.core.language import Language
from distbli.execution.encoders import encode, pinned
from distbli.rank.encoder_space import with_encoder
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources.encoder import EncoderSource
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Side, Space
from distbli.rank.translator import Translator

_sides: list[Side] = []
_spaces: dict[str, Space] = {}


def sides(
    source: Language, target: Language, first: Projection, second: Projection
) -> tuple[Side, Side]:
    """Both languages in the shared space of their two projections."""
    wanted = (source, first), (target, second)
    kept = [side.under(*one) for side, one in zip(_sides, wanted, strict=False)] or [None, None]
    forget()  # before mapping, so that two pairs are never in memory together
    _sides.extend(side or Side(*one) for side, one in zip(kept, wanted, strict=True))
    return _sides[0], _sides[1]


def in_space(
    function: Callable[..., Any],
    name: str,
    is_reversed: bool,
    source: Language,
    target: Language,
    alignment: Alignment,
    settings: Retrieval,
    *more: Any,
) -> Any:
    """What `function(space, *more[3:])` returns. `name` tells the space from any other.

    `more` begins with the encodings or with three Nones: only a flat row of arguments is shared.
    """
    if (space := _spaces.get(name)) is None or space.source.language is not source:
        space = Space(
            *sides(source, target, alignment.source, alignment.target), alignment, settings
        )
        _spaces[name] = space = with_encoder(space, *more[:3]) if more[2] else space
    return function(space.reversed() if is_reversed else space, *more[3:])


def translator_of(space: Space, model: str | None = None) -> Translator:
    """The sources that a shared space holds: its map, and any encoder, which runs this `model`."""
    if not (space.encoder and space.settings.encoder):
        return Translator(map=MapSource(space))
    with_model = partial(encode, model or pinned(space.settings.encoder))
    return Translator(
        map=MapSource(space, encode=with_model), encoder=EncoderSource(space.encoder, with_model)
    )


def forget() -> None:
    """Free what is kept."""
    _sides.clear()
    _spaces.clear()
