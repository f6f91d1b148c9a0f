"""A multilingual encoder's view of a pair: a shared space of its own, over the same terms."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from distbli.align.projection import Alignment, Preparation, Projection
from distbli.core.arrays import Cells, Floats, Texts
from distbli.core.language import Language
from distbli.rank.evidence import FREQUENT
from distbli.rank.retrieval import Retrieval
from distbli.rank.shortlists import ENCODER_RIVALS, shortlist
from distbli.rank.sources.encoder import Encode, EncoderSource
from distbli.rank.space import Space
from distbli.rank.translator import Translator
from distbli.search.neighbours import Indexed, roughly_nearest

_SAMPLE = 256
_SETTINGS = Retrieval(spelling=True)


def encoder_alignment(
    translator: Translator, source: Floats, target: Floats, is_indexed: bool = False
) -> Alignment:
    """What is worth storing of the encodings of both vocabularies of a translator's main source.

    Each language is centred, which takes out what only tells the language. The `agreement` is the
    share of frequent terms whose first choice by that source is among the encoder's nearest.
    Where the pair `is_indexed`, each side gets cells of its own, as those of a map do not fit.
    """
    from distbli.align.finish import project

    first, second = _languages(translator, source, target)
    centred = Preparation("normalise", first.centre), Preparation("normalise", second.centre)
    x, y = first.normalised(slice(None)), second.normalised(slice(None))
    if is_indexed:
        source_side, target_side = _indexed(x, y, centred)
    else:
        source_side, target_side = project(x, y, centred, maps=(None, None))
    found = Alignment(source_side, target_side, signal=0.0, agreement=None)
    space = Space.of(first, second, found, _SETTINGS)
    both_ways = _agreement(translator, space), _agreement(translator.reversed(), space.reversed())
    return replace(found, agreement=sum(both_ways) / 2)


def _indexed(
    x: Floats, y: Floats, centred: tuple[Preparation, Preparation]
) -> tuple[Projection, Projection]:
    """What `finish.project` gives for these unit vectors, with an index for each side."""
    from distbli.align.finish import NEAR
    from distbli.search.cells import divide

    def side(preparation: Preparation, own: Floats, cells: Cells, other: Indexed) -> Projection:
        near = roughly_nearest(own, other, NEAR)
        return structs.replace(Projection.unmeasured(preparation, None).measured(near), cells=cells)

    of_x, of_y = divide(x, y), divide(y, x)
    return side(centred[0], x, of_x, Indexed(y, of_y)), side(centred[1], y, of_y, Indexed(x, of_x))


def with_encoder(
    translator: Translator, source: Floats, target: Floats, found: Alignment, encode: Encode
) -> Translator:
    """The translator with these encodings and their `encoder_alignment`.

    The encoder becomes a source, and also adds its evidence to the candidates of a map.
    """
    first, second = _languages(translator, source, target)
    space = Space.of(first, second, found, _SETTINGS)
    with_map = translator.map and replace(
        translator.map, space=replace(translator.map.space, encoder=space), encode=encode
    )
    encoder = EncoderSource(space, encode, trust=translator.main.trust)
    return replace(translator, map=with_map, encoder=encoder)


def _languages(translator: Translator, source: Floats, target: Floats) -> tuple[Language, Language]:
    main = translator.main
    return (
        Language.of(list(main.vocabulary), source.astype(np.float32)),
        Language.of(list(main.reversed().vocabulary), target.astype(np.float32)),
    )


def _agreement(translator: Translator, encoder: Space) -> float:
    count = len(encoder.source.words[FREQUENT])
    rows = np.unique(np.linspace(0, count - 1, _SAMPLE).astype(np.int32))
    if translator.map:
        choices = _nearest(translator.map.space, rows, 1)
    else:
        choices = translator.translate([encoder.source.words[row] for row in rows], 1).targets
    return float((_nearest(encoder, rows, ENCODER_RIVALS) == choices).any(axis=1).mean())


def _nearest(space: Space, rows: np.ndarray, count: int) -> Texts:
    return space.target.language.word_array[shortlist(space, space.known(rows), 1).rows[:, :count]]
