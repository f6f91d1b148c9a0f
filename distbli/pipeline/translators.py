"""From the stored parts of a pair to its `Translator`, on a worker or for a look-up.

A worker keeps the pair that it last worked on, so that its next shard or score maps nothing anew.
Results do not depend on what is kept.
"""

from collections.abc import Callable
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING, Any, NamedTuple

from distbli.align.projection import Alignment, Projection
from distbli.core.arrays import Floats
from distbli.core.language import Language
from distbli.execution.encoders import encode
from distbli.rank.encoder_space import with_encoder
from distbli.rank.retrieval import Retrieval
from distbli.rank.sources.bridges import BridgeSource
from distbli.rank.sources.seeds import Seeds
from distbli.rank.sources.vectors import MapSource
from distbli.rank.space import Side, Space
from distbli.rank.translator import Translator

if TYPE_CHECKING:
    from distbli.rank.sources.text import ListedText, TextSource
    from distbli.text.links import Links

_keeping = RLock()  # the shards of a large pair may run in threads
_kept_sides: list[Side] = []
_kept_translators: dict[str, tuple["Parts", Translator]] = {}


class Parts(NamedTuple):
    """A source is absent where its parts are None. Flat, as only a unit's arguments are shared."""

    trust: dict[str, float]
    source_table: Language | None = None
    target_table: Language | None = None
    alignment: Alignment | None = None
    source_text: "ListedText | None" = None
    target_text: "ListedText | None" = None
    links: "Links | None" = None
    source_encodings: Floats | None = None
    target_encodings: Floats | None = None
    encoder_alignment: Alignment | None = None
    seeds: Seeds | None = None
    bridges: BridgeSource | None = None


Sides = Callable[[Language, Language, Projection, Projection], tuple[Side, Side]]


def new_sides(
    source: Language, target: Language, first: Projection, second: Projection
) -> tuple[Side, Side]:
    """Both languages in the shared space of their two projections."""
    return Side(source, first), Side(target, second)


def kept_sides(
    source: Language, target: Language, first: Projection, second: Projection
) -> tuple[Side, Side]:
    """Like `new_sides`, but a side that this worker has just mapped is not mapped again."""
    source_side = target_side = None
    with _keeping:
        if _kept_sides:
            source_side = _kept_sides[0].under(source, first)
            target_side = _kept_sides[1].under(target, second)
        forget()  # before mapping, so that two pairs are never in memory together
        sides = source_side or Side(source, first), target_side or Side(target, second)
        _kept_sides.extend(sides)
    return sides


def build(parts: Parts, settings: Retrieval, sides: Sides = new_sides) -> Translator:
    """The translator of these parts. `settings.encoder` names the model at its exact revision."""
    if parts.bridges:
        return Translator(bridges=parts.bridges, seeds=parts.seeds)
    translator = Translator(map=_map(parts, settings, sides), text=_text(parts), seeds=parts.seeds)
    source, target = parts.source_encodings, parts.target_encodings
    if source is None or target is None:
        return translator
    assert parts.encoder_alignment and settings.encoder
    with_model = partial(encode, settings.encoder)
    return with_encoder(translator, source, target, parts.encoder_alignment, with_model)


def _map(parts: Parts, settings: Retrieval, sides: Sides) -> MapSource | None:
    if not (parts.source_table and parts.target_table and (alignment := parts.alignment)):
        return None
    source, target = sides(
        parts.source_table, parts.target_table, alignment.source, alignment.target
    )
    return MapSource(Space(source, target, alignment, settings), trust=parts.trust["map"])


def _text(parts: Parts) -> "TextSource | None":
    if not (parts.source_text and parts.target_text and parts.links):
        return None
    from distbli.rank.sources.text import TextSource  # which loads numba

    return TextSource.of(parts.source_text, parts.target_text, parts.links, parts.trust["text"])


def with_translator(
    function: Callable[..., Any], name: str, is_reversed: bool, settings: Retrieval, *flat: Any
) -> Any:
    """The unit `function(translator, *more)`, where `flat` is the `Parts` and then `more`.

    `name` tells this translator from any other.
    """
    count = len(Parts._fields)
    parts, more = Parts._make(flat[:count]), flat[count:]
    with _keeping:
        kept, translator = _kept_translators.get(name, (None, None))
        # A later run in this process loads its inputs anew, and may have edited a plug-in.
        is_this_run = kept and kept.source_table is parts.source_table and kept.links is parts.links
        if not (is_this_run and translator):
            _kept_translators.clear()
            translator = build(parts, settings, kept_sides)
            _kept_translators[name] = parts, translator
    return function(translator.reversed() if is_reversed else translator, *more)


def forget() -> None:
    """Free what is kept."""
    _kept_sides.clear()
    _kept_translators.clear()
