"""From the one space that paired LSA gives two languages to their translations."""

import numpy as np

from distbli.align.finish import project
from distbli.align.induction import best_of, find_candidates, mutual_pairs
from distbli.align.maps import Maps
from distbli.align.projection import Alignment, Preparation
from distbli.core.language import Language
from distbli.text.paired import PairedSpace
from distbli.text.settings import PAIRED_SIGNAL

# CSLS is far sharper here than between mapped vectors.
# jobs/tools/fit_lsa_confidence.py fits the weights.
CONFIDENCE = {
    "bias": -1.22,
    "log_share": 0.08,
    "share": 1.96,
    "csls": 3.02,
    "cosine": -1.61,
    "rival": -1.46,
}


def shared_alignment(source: Language, target: Language, signal: float) -> Alignment:
    """The alignment of unit vectors that are in one space already: both maps are the identity."""
    identity = np.eye(source.vectors.shape[1], dtype=np.float32)
    as_given = Preparation("none", source.centre), Preparation("none", target.centre)
    sides = project(source.vectors, target.vectors, as_given, Maps(identity, identity))
    return Alignment(*sides, signal, None, signal >= PAIRED_SIGNAL, CONFIDENCE)


def mutual_translations(space: PairedSpace) -> list[tuple[str, str]]:
    """The terms that are each other's first choice by CSLS."""
    found = find_candidates(space.source.vectors, space.target.vectors)
    forward = best_of(found.forward, found.backward)
    pairs = mutual_pairs(forward, best_of(found.backward, found.forward))
    return [(space.source.words[a], space.target.words[b]) for a, b in zip(*pairs, strict=True)]
