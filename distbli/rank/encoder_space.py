"""A multilingual encoder's view of a pair: a second shared space, beside that of the map."""

from dataclasses import replace

import numpy as np

from distbli.align.projection import Alignment, Preparation
from distbli.core.arrays import Floats
from distbli.core.language import Language
from distbli.rank.evidence import FREQUENT
from distbli.rank.retrieval import Retrieval
from distbli.rank.shortlists import ENCODER_RIVALS, shortlist
from distbli.rank.space import Space

_SAMPLE = 256


def encoder_alignment(space: Space, source: Floats, target: Floats) -> Alignment:
    """What is worth storing of the encodings of a space's two vocabularies.

    Each language is centred, which takes out what only tells the language. The `agreement` is the
    share of frequent words whose first choice by the map is among the encoder's nearest.
    """
    from distbli.align.finish import project

    sides = _languages(space, source, target)
    first, second = (Preparation("normalise", side.centre) for side in sides)
    x, y = (side.normalised(slice(None)) for side in sides)
    found = Alignment(*project(x, y, (first, second), (None, None)), 0.0, None, True)
    both = with_encoder(space, source, target, found)
    return replace(found, agreement=(_agreement(both) + _agreement(both.reversed())) / 2)


def with_encoder(space: Space, source: Floats, target: Floats, found: Alignment) -> Space:
    """The space, with the encodings of its vocabularies and their `encoder_alignment` beside it."""
    settings = Retrieval(spelling=True)
    found = replace(found, aligned=space.alignment.aligned)
    return replace(space, encoder=Space.of(*_languages(space, source, target), found, settings))


def _languages(space: Space, source: Floats, target: Floats) -> tuple[Language, Language]:
    first = Language.of(space.source.words, source.astype(np.float32))
    return first, Language.of(space.target.words, target.astype(np.float32))


def _agreement(space: Space) -> float:
    count = len(space.source.words[FREQUENT])
    queries = space.known(np.unique(np.linspace(0, count - 1, _SAMPLE).astype(np.int32)))
    assert space.encoder and queries.encoded
    by_map = shortlist(space, queries, 1).rows[:, :1]
    by_encoder = shortlist(space.encoder, queries.encoded, 1).rows[:, :ENCODER_RIVALS]
    return float((by_encoder == by_map).any(axis=1).mean())
