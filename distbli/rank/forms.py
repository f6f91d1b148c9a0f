"""Which of several forms of a word to choose: the plain one is short, and as common as its term."""

from collections.abc import Sequence

import numpy as np

from distbli.core.arrays import Floats, Texts
from distbli.core.language import Language
from distbli.core.spelling import rows_of
from distbli.rank.evidence import rarity
from distbli.rank.space import Space

_STEM_LETTERS = 4


def stems(targets: Texts) -> np.ndarray:
    """The first letters of each target, which its other forms mostly share."""
    return targets.astype(f"U{_STEM_LETTERS}")


def forms(terms: Sequence[str], targets: Texts, shares: Floats, space: Space) -> dict[str, Floats]:
    """How each target compares with its term, and with the term's other targets of the same stem.

    `shares` (terms, places) is how likely each target is so far, and 0 where it is no rival.
    """
    of_term = _rarities(terms, space.source.language)[:, None]
    of_target = _rarities(targets.ravel().tolist(), space.target.language).reshape(targets.shape)
    own = stems(targets)
    is_family = (own[:, :, None] == own[:, None]) & (shares > 0)[:, None]
    weights = np.where(is_family, shares[:, None] + 0.01, 1e-9)
    weights /= weights.sum(axis=2, keepdims=True)

    def above_family(values: np.ndarray) -> Floats:
        return values - np.einsum("ijk,ik->ij", weights, values)

    return {
        "source_rarity": of_term,
        "target_rarity": of_target,
        "rarity_gap": np.abs(of_target - of_term),
        "stem_share": np.log(np.where(is_family, shares[:, None], 0).sum(axis=2) + 1e-3),
        "longer_form": above_family(np.char.str_len(targets.astype(str))),
        "rarer_form": above_family(of_target),
    }


def _rarities(terms: Sequence[str], language: Language) -> Floats:
    """A term without a vector counts as rarer than all that have one."""
    rows = rows_of(terms, language.rows)
    return rarity(np.where(rows < 0, len(language.words), rows))
