"""The shipped ranker on the bundled sample, read as its user would, and its parts one by one."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import distbli
from distbli.pipeline.sources import read_translator
from distbli.rank import evidence, weights
from distbli.rank.network import Network
from distbli.rank.ranker import rank
from distbli.rank.shortlists import ranked_shortlist
from distbli.rank.sources.in_space import candidates_in, evidence_on
from distbli.rank.weights import Weights
from distbli.store.results import open_folder, read_results

sys.path.append(str(Path(__file__).parents[2] / "jobs" / "tools" / "ranker"))
SETS = [file.stem for file in Path(weights.__file__).parent.glob("*.json")]


@pytest.fixture(scope="module")
def en_fr(sample_run):
    return distbli.open_run(sample_run).pair("en-fr", config="auto")


@pytest.fixture(scope="module")
def space(sample_run):
    folder = open_folder(sample_run)
    rows = {(row["method"], row["src"], row["tgt"]): row for row in read_results(folder)}
    return read_translator(folder, rows["auto", "en", "fr"]).map.space


def firsts(pair, words):
    return {one.source: one for one in pair.translate(words, 1)}


def test_names_and_numerals_stay_and_false_friends_do_not(en_fr):
    assert all(one.target == word for word, one in firsts(en_fr, ["paris", "2010", "?"]).items())
    assert firsts(en_fr, ["2010"])["2010"].confidence > 0.9
    found = firsts(en_fr, ["car", "pain", "the", "love", "world"])
    assert [word for word, one in found.items() if one.target == word] == []


def test_confidence_falls_where_the_translation_is_cut_off(gold, narrow_sample):
    """4,000 words against 1,000: most have no translation there, and the surest must be right."""
    tables = narrow_sample("fr", 4000), narrow_sample("en", 1000)
    pair = distbli.align_vectors(*tables, "method.start=[identical]")
    pairs = set(gold("fr", "en"))
    found = firsts(pair, sorted({word for word, _ in pairs})).values()
    confidence = np.array([one.confidence for one in found])
    right = np.array([(one.source, one.target) in pairs for one in found])
    assert right.mean() < 0.45
    assert abs(confidence.mean() - right.mean()) < 0.12  # on WordNet, not on MUSE
    assert right[confidence >= 0.8].mean() > 0.75


def test_the_way_back_is_that_of_a_plain_product(space):
    queries = space.known(np.arange(0, 4000, 40))
    best = ranked_shortlist(space, queries, 1).rows
    found = evidence_on(space, queries, best, "symmetric")
    hubness = space.source.projection.hubness, space.target.projection.hubness
    targets = found.rows[:, 0]
    back = 2 * space.target.vectors[targets] @ space.source.vectors.T - hubness[0]
    back -= hubness[1][targets, None]
    np.testing.assert_array_equal(found["back_source"][:, 0], back.argmax(axis=1))
    own = back[np.arange(len(back)), queries.rows].copy()
    back[np.arange(len(back)), queries.rows] = -np.inf
    np.testing.assert_allclose(found["back_lead"][:, 0], own - back.max(axis=1), atol=1e-5)


def test_new_evidence_is_one_function_that_weights_can_name(space, monkeypatch):
    monkeypatch.setattr(evidence, "_COLUMNS", dict(evidence.columns()))
    monkeypatch.setattr(evidence, "columns", lambda: evidence._COLUMNS)

    @evidence.column
    def letters(known):
        return np.vectorize(lambda row: len(known.space.target.words[row]))(known.rows)

    longest = {"columns": {"letters": [0, 99]}, "layers": [[[[1.0]], [0.0]]]}
    own = Weights.of({"about": {}, "order": longest, "confidence": longest})
    (found,) = candidates_in(space, space.top(50), 5, origin="", weights=[own], backend="exact")
    lengths = np.vectorize(len)(rank(found, 5).targets)
    assert (np.diff(lengths, axis=1) <= 0).all() and lengths.std() > 0


@pytest.mark.parametrize("name", SETS)
def test_each_set_is_small_and_names_its_data_and_licence(name):
    assert Path(weights.__file__).with_name(f"{name}.json").stat().st_size < 120_000
    assert {"version", "fitted_on", "licence"} <= weights.load(name).about.keys()


def test_a_runs_provenance_names_its_weights(sample_run):
    records = [json.loads(file.read_text()) for file in (sample_run / "provenance").iterdir()]
    used = {record["config"]["method"]["name"]: record["weights"] for record in records}
    assert used["auto"] == {name: weights.load(name).about for name in ("spelling", "large")}
    assert used["unsupervised"].keys() == {"geometry"}


def test_the_fit_learns_what_no_linear_model_can(rng):
    from fitting import fit_network, logistic

    table = rng.normal(5, 3, (8000, 2, 2)).astype(np.float32)
    right = (table[..., 0] > 5) ^ (table[..., 1] > 5)
    stored = fit_network(["a", "b"], table.copy(), logistic, [right], [16, 8], 20)
    network = Network.of(json.loads(json.dumps(stored)))
    odds = network({"a": table[..., 0], "b": table[..., 1]}, right.shape)
    assert np.mean((odds > 0) == right) > 0.95


def test_the_measures_of_confidence():
    from measures import calibration_error, yield_of

    confidence = np.array([0.95] * 10 + [0.55] * 10)
    right = np.array([True] * 9 + [False] * 9 + [True] * 2)
    assert calibration_error(confidence, right) == pytest.approx((0.05 + 0.35) / 2)
    assert yield_of(confidence, right) == 0.5
