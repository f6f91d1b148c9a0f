"""The candidates' order, and each one's chance of being right, from the evidence on them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from distbli.core.arrays import Floats, Ints, Neighbours, Translations, blocks
from distbli.rank import plug_ins, weights
from distbli.rank.candidates import RIVALS, Candidates, ranked_shortlist
from distbli.rank.evidence import SHARPNESS, Evidence, lead, log_share, per_space
from distbli.rank.space import Queries, Space
from distbli.rank.weights import Weights
from distbli.search.neighbours import Backend

BLOCK_WORDS = 2000
_UNALIGNED_FACTOR = 0.05


def translate(
    space: Space,
    queries: Queries,
    k: int,
    backend: Backend = "symmetric",
    found: Sequence[Neighbours] | None = None,
    sets: Sequence[Weights] | None = None,
) -> Translations:
    """The k best translations of each query.

    Dictionaries, scores and look-ups all come from here. A word's translations depend neither on
    k nor on the other queries. `found` is the `ranked_shortlist` of the queries and of all targets,
    if that is at hand, and `sets` stands in for the shipped weights.
    """
    if space.settings.has_plug_in_retrieval:
        theirs, space = space, _with_csls(space)
    else:
        theirs = None
    own, back = found or (ranked_shortlist(space, queries, k, backend), None)
    sets = sets or [weights.load(name) for name in weights.names(space.settings)]
    count, k = len(queries.rows), min(k, len(space.target.words))
    best = Translations(*Neighbours.empty(count, k), np.empty((count, k), np.float32))
    for part in blocks(count, BLOCK_WORDS):
        some = queries.part(part)
        listed = Neighbours(own.rows[part], own.scores[part])
        candidates = Candidates.of(space, some, listed.rows, backend, back)
        odds = None
        if theirs:
            usual, listed = candidates, plug_ins.retrieved(theirs, some, max(k, RIVALS))
            candidates = Candidates.of(space, some, listed.rows, backend, back)
            odds = _odds_beside(usual, candidates.rows, sets)
        best.rows[part], best.scores[part], best.confidence[part] = _rank(
            candidates, listed, sets, k, odds
        )
    return best


@per_space
def _with_csls(space: Space) -> Space:
    return replace(space, settings=replace(space.settings, retrieve="csls"))


def _odds_beside(usual: Candidates, rows: Ints, sets: Sequence[Weights]) -> Floats:
    """The log odds of the targets `rows`, measured against the `usual` candidates.

    Among themselves, the best of some poor candidates would look sure.
    """
    rivals = np.hstack([usual.rivals, np.zeros(rows.shape, bool)])
    both = replace(usual, rows=np.hstack([usual.rows, rows]), rivals=rivals)
    first_places = (rows[:, :, None] == both.rows[:, None, :]).argmax(axis=2)
    return np.take_along_axis(weigh(Evidence(both), rivals, sets)[1], first_places, 1)


def weigh(
    evidence: dict[str, Floats], rivals: np.ndarray, sets: Sequence[Weights]
) -> tuple[Floats, Floats]:
    """Each candidate's logit of coming first, and its log odds of being right, by the last set.

    What one network makes of the candidates is added to the evidence, for the next.
    """
    for one in sets:
        logits = one.order(evidence, rivals.shape) if one.order else SHARPNESS * evidence["csls"]
        evidence.update(order_columns(logits, rivals))
        odds = one.confidence(evidence, rivals.shape)
        evidence.update(prior_share=evidence["log_share"], prior_odds=odds)
    return logits, odds


def order_columns(logits: Floats, rivals: np.ndarray) -> dict[str, Floats]:
    """What the confidence learns from the order: each candidate's share, and its lead."""
    share = log_share(logits, rivals)
    return {"log_share": share, "share": np.exp(share), "order_lead": lead(logits, rivals)}


def _rank(
    candidates: Candidates, listed: Neighbours, sets: Sequence[Weights], k: int, odds: Floats | None
) -> Translations:
    space, rows, rivals = candidates.space, candidates.rows, candidates.rivals
    logits, own_odds = weigh(evidence := Evidence(candidates), rivals, sets)
    odds = own_odds if odds is None else odds
    confidence = (1 if space.alignment.aligned else _UNALIGNED_FACTOR) / (
        1 + np.exp(-odds.clip(-60))
    )
    last = min(RIVALS, listed.rows.shape[1]) - 1
    if sets[-1].order:  # on the scale of CSLS, from that of the retrieval's best
        keys = np.where(rivals, -logits, np.inf)
        scores = evidence["csls"][:, :1] + (logits + keys.min(axis=1, keepdims=True)) / SHARPNESS
    else:  # a namesake that is put first must not lower the others
        keys = np.where(rivals, np.arange(rows.shape[1]), np.inf)
        scores = np.hstack(
            [listed.scores[:, : last + 1], listed.scores[:, :1].repeat(rows.shape[1] - last - 1, 1)]
        )
    if space.settings.evidence:
        added = plug_ins.bonus(space, candidates.queries, rows)
        scores = scores + added
        # From the logits where there are any: scores are rounded more, which would make ties.
        keys = np.where(rivals, keys - SHARPNESS * added if sets[-1].order else -scores, np.inf)
    if space.settings.identity:
        keys[rivals & (rows == candidates.namesakes)] = -np.inf
    if k > last + 1:  # the others follow in their order, ever less likely than the last rival
        rest, fall = (
            listed.rows[:, last + 1 :],
            listed.scores[:, last + 1 :] - listed.scores[:, last, None],
        )
        is_rival = (rest[:, :, None] == rows[:, None, last + 1 :]).any(axis=2)
        keys = np.hstack([keys, np.where(is_rival, np.inf, 1e6 + np.arange(rest.shape[1]))])
        rows, scores = np.hstack([rows, rest]), np.hstack([scores, scores[:, last, None] + fall])
        less = np.exp(SHARPNESS * np.minimum(fall, 0))
        confidence = np.hstack([confidence, confidence[:, last, None] * less])
    order = np.argsort(keys, axis=1, kind="stable")[:, :k]
    falling = (
        np.minimum.accumulate(np.take_along_axis(values, order, 1), axis=1)
        for values in (scores, confidence)
    )
    return Translations(np.take_along_axis(rows, order, 1), *falling)
