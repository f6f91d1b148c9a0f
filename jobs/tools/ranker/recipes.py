"""What each set of weights is made of, and how it is fitted to examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from examples import Examples
from fitting import DECAY, fit_network, listwise, logistic

from distbli.rank.network import Network
from distbli.rank.ranker import order_columns, weigh
from distbli.rank.shares import SHARPNESS
from distbli.rank.weights import Weights

_RANKS = 5  # whose confidence is fitted
# The dictionaries are unsure of copies both ways: they list some untranslated words, and drop some
# names and loanwords. These are the chances that either kind is right.
_LISTED_COPY, _LIKELY_LOAN = 0.96, 0.7

_PAIR = "signal usual_cosine usual_peak usual_peak_back"
_GEOMETRY = f"""cosine csls source_hubness csls_lead csls_share source_rarity target_rarity
    rarity_gap room back_lead back_share closer_source back_rarity_gap claimed size_ratio
    {_PAIR}"""
_LETTERS = "spelling spelling_lead same length letterless"
_COPIES = """shared foreign has_copy copy_foreign copy_lead shared_around foreign_around native_lead
    usual_shared usual_foreign"""
_INFLECTION = "stem_share stem_rivals longer_form rarer_form back_stem"
_ENCODER = """encoder_cosine encoder_csls encoder_hubness encoder_lead encoder_share
    encoder_closer_source encoder_agreement"""
_BESIDE_ENCODER = """csls source_rarity target_rarity room spelling same foreign letterless
    back_lead stem_share prior_share prior_odds"""
_LARGE = """prior_share prior_odds target_size source_rarity target_rarity csls csls_lead csls_share
    back_lead back_share claimed spelling same letterless stem_share stem_rivals longer_form
    rarer_form"""
_LARGE_PAIR = "usual_peak usual_peak_back source_forms target_forms"
# So few that the mix cannot learn to overrule a kind of text that it has not seen.
_MIXED = "pooled term_covered"
_OPINIONS = "text_odds text_best_odds vectors_odds vectors_best_odds either_odds occurrences"
_WEAK = f"""{_MIXED} {_OPINIONS} target_covered text_log_chance text_stem vectors_log_chance
    vectors_stem kin_odds kin_best_odds kin_stem source_rarity target_rarity rarity_gap stem_share
    longer_form rarer_form"""
_BRIDGES = """chance chance_behind chance_share stem_chance other_bridges bridges paths first_leg
    second_leg first_sure second_sure first_place second_place spelling same first_copies
    second_copies extra_words"""
_BLURRED = f"{_PAIR} {_LARGE_PAIR} usual_shared usual_foreign encoder_agreement".split()


@dataclass(frozen=True)
class Recipe:
    """A set's columns, and the hidden layers and epochs of its networks."""

    columns: str
    order: tuple[tuple[int, ...], int] | None
    confidence: tuple[tuple[int, ...], int]
    base: str | None = None  # the set whose output it takes in
    for_confidence: str = ""  # further columns, which the order does not read
    decay: float = DECAY  # of the order's weights


RECIPES = {
    "spelling": Recipe(
        f"{_GEOMETRY} {_LETTERS} {_COPIES} {_INFLECTION}", ((48, 16), 4), ((32, 16), 6)
    ),
    "mixed": Recipe(f"{_MIXED} vectors_lists", ((), 20), ((8,), 20), for_confidence=_OPINIONS),
    "weak": Recipe(_WEAK, ((16,), 40), ((8,), 20), decay=1.0),
    "bridges": Recipe(_BRIDGES, ((16,), 6), ((12,), 8)),
    "geometry": Recipe(_GEOMETRY, None, ((16, 8), 5)),
    "large": Recipe(_LARGE, ((16,), 4), ((12,), 5), "spelling", for_confidence=_LARGE_PAIR),
    "encoder": Recipe(f"{_BESIDE_ENCODER} {_ENCODER}", ((24, 8), 5), ((16, 8), 8), "spelling"),
    "encoder_alone": Recipe(
        f"target_rarity target_size {_LETTERS} {_ENCODER}", ((16, 8), 12), ((16, 8), 16)
    ),
}


def columns_of(name: str) -> list[str]:
    """The evidence that a set and its base read."""
    recipe = RECIPES[name]
    names = f"{recipe.columns} {recipe.for_confidence}".split()
    own = [one for one in names if not one.startswith("prior_")]
    return list(dict.fromkeys(own + (columns_of(recipe.base) if recipe.base else [])))


def fit_set(name: str, examples: Sequence[Examples], base: Sequence[Weights]) -> dict[str, Any]:
    """The JSON of a set's networks, fitted to these examples."""
    recipe, stored = RECIPES[name], {}
    names, evidence = recipe.columns.split(), [dict(one.columns) for one in examples]
    for one, columns in zip(examples, evidence, strict=True) if base else ():
        weigh(columns, one.rivals, base)

    def table(columns: dict[str, np.ndarray], shape: tuple[int, ...], at: Any) -> np.ndarray:
        return np.stack([np.broadcast_to(columns[n], shape)[at] for n in names], -1, dtype="f4")

    if recipe.order:
        good = [one.right | one.loans for one in examples]
        solvable = [one.any(axis=1) for one in good]
        given = [
            np.concatenate([one[keep] for one, keep in zip(arrays, solvable, strict=True)])
            for arrays in (good, [one.rivals for one in examples])
        ]
        inputs = np.concatenate(list(map(table, evidence, (one.shape for one in good), solvable)))
        stored["order"] = fit_network(
            names, inputs, listwise, given, *recipe.order, _BLURRED, recipe.decay
        )
    order = Network.of(stored["order"]) if recipe.order else None
    names += recipe.for_confidence.split()
    names += ["log_share", "share", "order_lead"] if order else ["log_share"]
    tables, labels = [], []
    for one, columns in zip(examples, evidence, strict=True):
        if one.is_complete:
            logits = order(columns, one.rivals.shape) if order else SHARPNESS * columns["csls"]
            first = np.argsort(np.where(one.rivals, -logits, np.inf), 1, kind="stable")[:, :_RANKS]
            at = np.arange(len(first))[:, None], first
            tables.append(table(columns | order_columns(logits, one.rivals), logits.shape, at))
            listed = one.right * np.where(one.copies, _LISTED_COPY, 1)
            labels.append((listed + _LIKELY_LOAN * one.loans)[at].astype(np.float32))
    given = [np.concatenate(labels)]
    inputs = np.concatenate(tables)
    stored["confidence"] = fit_network(names, inputs, logistic, given, *recipe.confidence, _BLURRED)
    return stored
