"""How well the two languages match as a whole. Each column is one number."""

import numpy as np

from distbli.core.language import Language
from distbli.rank.evidence import FREQUENT, Evidence, column


@column
def signal(evidence: Evidence) -> np.ndarray:
    """The log of the verdict's signal."""
    return np.log(np.clip(evidence.space.alignment.signal, 1, 4))


@column
def usual_cosine(evidence: Evidence) -> np.ndarray:
    """The mean cosine of frequent source words to their nearest target."""
    return evidence.space.source.projection.closest[FREQUENT].mean()


@column
def usual_peak(evidence: Evidence) -> np.ndarray:
    """How far that nearest target stands out from the ten nearest."""
    side = evidence.space.source.projection
    return (side.closest[FREQUENT] - side.hubness[FREQUENT]).mean()


@column
def usual_peak_back(evidence: Evidence) -> np.ndarray:
    """The same of frequent target words."""
    side = evidence.space.target.projection
    return (side.closest[FREQUENT] - side.hubness[FREQUENT]).mean()


@column
def size_ratio(evidence: Evidence) -> np.ndarray:
    """The log of the target's vocabulary over the source's, counting up to 20,000 words each."""
    source, target = len(evidence.space.source.words), len(evidence.space.target.words)
    return np.log(min(target, 20_000) / min(source, 20_000))


@column
def source_forms(evidence: Evidence) -> np.ndarray:
    """The log of the source's words per stem: high where a language inflects much."""
    return _forms_per_stem(evidence.space.source.language)


@column
def target_forms(evidence: Evidence) -> np.ndarray:
    """The same of the target. Of many forms, the right one is harder to choose."""
    return _forms_per_stem(evidence.space.target.language)


def _forms_per_stem(language: Language) -> np.ndarray:
    stems = language.spellings.stems[:20_000]
    return np.log(len(stems) / len(np.unique(stems)))
