"""Two linear models over the evidence: the candidates' order, and each one's chance of being right.

Their weights are in weights.json, and are the same for every language.
"""

import json
import math
from importlib.resources import files

import numpy as np

from distbli.core.arrays import Floats, Neighbours, Translations, blocks
from distbli.rank.candidates import Candidates, shortlist
from distbli.rank.evidence import Evidence
from distbli.rank.space import BLOCK_WORDS, Queries, Space
from distbli.search.neighbours import Backend

_WEIGHTS = json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
_UNALIGNED_FACTOR = 0.05


def translate(
    space: Space,
    queries: Queries,
    k: int,
    backend: Backend = "symmetric",
    found: Neighbours | None = None,
) -> Translations:
    """The k best translations of each query. `found` is their shortlist, if that is at hand.

    Dictionaries, scores and look-ups all come from here. A word's translations depend neither on
    k nor on the other queries.
    """
    found = shortlist(space, queries, k, backend) if found is None else found
    k = min(k, len(space.target.words))
    best = Translations(*Neighbours.empty(len(found.rows), k), np.empty((len(found.rows), k), "f4"))
    for part in blocks(len(found.rows), BLOCK_WORDS):
        some = Neighbours(found.rows[part], found.scores[part])
        ranked = _rank(Candidates.of(space, queries.part(part), some, k, backend), k)
        best.rows[part], best.scores[part], best.confidence[part] = ranked
    return best


def _weighted(evidence: Evidence, weights: dict[str, float]) -> Floats:
    terms = (w * math.prod(evidence[name] for name in t.split("*")) for t, w in weights.items())
    return np.asarray(sum(terms), np.float32)


def _rank(candidates: Candidates, k: int) -> Translations:
    settings, rows, rivals = candidates.space.settings, candidates.rows, candidates.rivals
    weights = _WEIGHTS["spelling" if settings.spelling else settings.space]
    logits = _weighted(evidence := Evidence(candidates), weights["order"])
    # Only the rivals share the probability, so that k does not matter.
    shifted = logits - np.where(rivals, logits, -np.inf).max(axis=1, keepdims=True)
    total = np.where(rivals, np.exp(np.minimum(shifted, 0)), 0).sum(axis=1, keepdims=True)
    log_share = np.minimum(shifted - np.log(total), 0)
    evidence.update(bias=np.ones_like(logits), log_share=log_share, share=np.exp(log_share))
    odds = np.maximum(_weighted(evidence, weights["confidence"]), -60)
    confidence = (1 if candidates.space.alignment.aligned else _UNALIGNED_FACTOR) / (
        1 + np.exp(-odds)
    )

    # Rivals come first and the others keep their order, so no rank depends on k.
    scores, keys = candidates.scores, np.where(rivals, 0.0, 1e6) + np.arange(rows.shape[1])
    if settings.spelling:  # the logits, on the scale of CSLS
        scores = 2 * logits / weights["order"]["cosine"] - candidates.queries.hubness[:, None]
        keys = np.where(rivals, -logits, keys)
    keys[~rivals & (rows == candidates.namesakes)] = np.inf  # it stands among the rivals
    keys[~rivals[:, -1], -1] = np.inf
    if settings.identity:
        keys[rivals & (evidence["same"] > 0)] = -np.inf
    order = np.argsort(keys, axis=1, kind="stable")[:, :k]
    falling = (
        np.minimum.accumulate(np.take_along_axis(values, order, 1), axis=1)
        for values in (scores, confidence)
    )
    return Translations(np.take_along_axis(rows, order, 1), *falling)
