"""Forms of one word, seen as words that begin with the same four letters."""

import numpy as np

from distbli.core.arrays import Floats
from distbli.rank.evidence import Evidence, column
from distbli.rank.shares import SHARPNESS, log_share


def _above_family(evidence: Evidence, values: Floats) -> Floats:
    return values - np.einsum("ijk,ik->ij", evidence["family"], values) / evidence["stem_share"]


@column
def family(evidence: Evidence) -> np.ndarray:
    """For each candidate, the weights of those with its stem: (words, places, places)."""
    stems = evidence.space.target.language.spellings.stems[evidence.rows]
    shares = np.exp(log_share(SHARPNESS / 2 * evidence["csls"], evidence.rivals))
    is_family = (stems[:, :, None] == stems[:, None, :]) & evidence.rivals[:, None, :]
    return np.where(is_family, shares[:, None, :], 0)


@column
def stem_share(evidence: Evidence) -> np.ndarray:
    """The weight of all candidates with this one's stem."""
    return np.einsum("ijk->ij", evidence["family"]) + np.float32(1e-6)


@column
def stem_rivals(evidence: Evidence) -> np.ndarray:
    """The same without this one."""
    return evidence["stem_share"] - np.einsum("ijj->ij", evidence["family"])


@column
def longer_form(evidence: Evidence) -> np.ndarray:
    """How much longer the candidate is than those with its stem."""
    lengths = evidence.space.target.language.spellings.lengths[evidence.rows]
    return _above_family(evidence, lengths.astype(np.float32))


@column
def rarer_form(evidence: Evidence) -> np.ndarray:
    """How much rarer it is than those."""
    return _above_family(evidence, evidence["target_rarity"])


@column
def back_stem(evidence: Evidence) -> np.ndarray:
    """Whether the way back leads to a form of the word."""
    reached = evidence.space.source.language.spellings.stems[evidence["back_source"]]
    return reached == evidence.queries.spellings.stems[:, None]
