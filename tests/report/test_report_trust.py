"""The verdict's sentence and the cut-offs, on made-up figures."""

import numpy as np
import pyarrow as pa
import pytest

from distbli.align.verdict import judge, judge_text
from distbli.evaluation.confidence_cuts import Cuts, Trust
from distbli.report.gold_words import gold_words
from distbli.report.reasons import verdict_sentence
from distbli.report.run_results import Result
from distbli.store.schemas import SCHEMAS

NONE = np.empty(0)
VERDICTS = {
    "Aligned directly, from the seed pairs: its signal is 2.00, where 1.35 is enough, and its "
    "agreement is 80%, where 30% is enough.": {},
    "Aligned through the hub en: its signal is 1.28, under the 1.35 needed, but from 1.15 up a "
    "route can vouch for a pair, and the route agreement is 61%, where 40% is enough.": {
        "start": "hub",
        "via": ["en"],
        "signal": 1.28,
        "route_agreement": 0.61,
    },
    "Not aligned, when tried directly, from the start mine:first: its signal is 1.349, under the "
    "1.35 needed, and no route vouched for it.": {"start": "mine:first", "signal": 1.349},
    "Not aligned, when tried through sv → da: its signal is 1.02, under the 1.35 needed; trying "
    "through en did not help.": {
        "restarts": [{"via": []}, {"via": ["en"]}, {"via": ["sv", "da"]}],
        "start": "pivot",
        "via": ["sv", "da"],
        "signal": 1.02,
    },
    "Not aligned, when tried directly, from the seed pairs: its signal is 2.00, where 1.35 is "
    "enough, but its agreement is 29.8%, under the 30% needed.": {"agreement": 0.298},
    "Not aligned, when tried directly, from the seed pairs: the words of fr are one row off.": {
        "contradiction": "the words of fr are one row off"
    },
    "Not aligned, when tried directly, by word links in parallel text: its signal, the "
    "share of held-out lines that find their translation, is 0.01, under the 0.20 needed.": {
        "start": "links",
        "space": "links",
        "signal": 0.01,
        "agreement": None,
    },
}


@pytest.mark.parametrize("sentence", VERDICTS)
def test_the_verdict_gives_route_reason_and_threshold(sentence):
    own = VERDICTS[sentence]
    row = {"way": "direct", "start": "seeds", "via": [], "signal": 2.0, "agreement": 0.8} | own
    if "space" in own:
        verdict = judge_text(row["signal"])
    else:
        further = own.get("route_agreement"), own.get("contradiction")
        verdict = judge(row["signal"], row["agreement"], *further)
    row |= {"status": verdict.status, "reason": verdict.reason}
    assert verdict_sentence(Result(None, row, ""), own.get("restarts", [])) == sentence


def test_a_cut_off_keeps_a_confidence_that_equals_it():
    confidence = (np.arange(101) / 100).astype(np.float32)
    assert list(Cuts.of(confidence, confidence).kept) == list(range(101, 1, -1))


def test_the_cut_off_counts_all_that_is_kept_and_not_one_band():
    trust = Trust.of(whole=np.repeat([0.99, 0.82, 0.405], 100), tested=NONE, right=NONE)
    cut = trust.expected.at(trust.step)
    assert (trust.step, cut.words, cut.precision) == (41, 200, pytest.approx(0.905))


def test_a_few_lucky_words_name_no_cut_off():
    confidence = np.repeat([0.99, 0.8, 0.3], [10, 100, 100])
    trust = Trust.of(whole=NONE, tested=confidence, right=np.arange(210) < 80)
    assert trust.step is None
    assert trust.measured.at(trust.described_step).precision == 80 / 110
    assert Trust.of(whole=NONE, tested=confidence[:10], right=np.ones(10)) is None
    assert Trust.of(whole=confidence, tested=confidence[:10], right=np.ones(10)).measured is None


def test_easy_test_words_never_lower_the_dictionarys_cut_off():
    whole = np.repeat([0.95, 0.555], 100)
    trust = Trust.of(whole=whole, tested=np.full(50, 0.8), right=np.ones(50))
    assert (trust.measured.lowest(), trust.step) == (0, 56)


@pytest.mark.parametrize(
    ("hits", "refuted_step", "step"),
    [((95, 80), None, 11), ((95, 60), 11, 86), ((70, 60), 11, None)],
)
def test_gold_raises_the_cut_off_only_where_it_refutes_it(hits, refuted_step, step):
    tested = np.repeat([0.99, 0.855], 100)
    right = np.concatenate([np.arange(100) < count for count in hits])
    trust = Trust.of(whole=np.r_[tested, [0.105] * 100], tested=tested, right=right)
    assert (trust.refuted_step, trust.step) == (refuted_step, step)


def test_the_budget_cuts_right_words_and_never_errors():
    ranks = [1, 2, 1, 5, 1, 6, 100, None]
    common = {"tested": True, "gold": ["rare", "a"], "predicted": list("abcd"), "confidence": 0.5}
    rows = [
        common | {"source": str(at), "frequency_rank": at + 1, "rank": rank}
        for at, rank in enumerate(ranks)
    ]
    words = gold_words(pa.Table.from_pylist(rows, SCHEMAS["predictions"]), 1, {"a": 0})
    assert (list(words.errors.values()), words.right) == ([2, 2, 1], 3)
    assert words.columns["sources"] == list("013567")
    assert words.columns["gold"][0] == ["a", "rare"]
    assert words.columns["targets"] == [list("abc")] * 6
