"""The paper's experiments and diagnostics, and the effects of swept settings."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import ortho_group

from distbli.align.settings import GreedySettings
from distbli.config.compose import compose_sweep
from distbli.core.arrays import Pairs
from distbli.evaluation import diagnostics
from distbli.evaluation.effects import Effect, effects
from distbli.pipeline.run_config import Config
from distbli.report.experiments import paper_experiments
from distbli.report.run_results import Runs
from distbli.store.folder import RunFolder


def experiments_of(out):
    return list(paper_experiments(Runs([RunFolder(out)])).values())


def methods_of(experiment):
    configs = compose_sweep(Config, [f"experiment={experiment}", "data.gold=gold", "seed=0"])
    assert {config.data.seeds for config in configs} == {"gold"}
    return [config.identity["method"] for config in configs]


def test_the_starts_are_compared_on_held_out_words_alone(made_up):
    spectral, random, supervised = methods_of("aldarmaki_starts")
    out = made_up(
        [
            (spectral, 0, "fr-en", 0.5, {"a": 1, "b": 7, "c": 1, "trained": 1}),
            (random, 0, "fr-en", 0.1, {"a": None, "b": 100, "c": None, "trained": 1}),
            (supervised, 0, "fr-en", 0.5, {"a": 1, "b": 2}),
            (supervised, 1, "fr-en", 0.5, {"b": 1, "c": 30}),
        ]
    )
    [views] = experiments_of(out)
    assert "On the 3 test words" in views["fr-en"].note
    assert {name: list(3 * np.array(own)) for name, own in views["fr-en"].precision.items()} == {
        "spectral starts": pytest.approx([2, 2, 3, 3, 3, 3]),
        "random starts": pytest.approx([0, 0, 0, 0, 0, 1]),
        "supervised": pytest.approx([1.5, 2, 2, 2, 3, 3]),
    }


def test_the_seed_experiment_gives_a_curve_for_each_size_and_noise(made_up):
    methods = methods_of("aldarmaki_seeds")
    results = [(method, 0, "fr-en", 0.5, {"a": 1}) for method in methods]
    results += [(method, 0, "de-en", 0.5, {"b": 5}) for method in methods]
    results += [(methods[4], 1, "de-en", 0.5, {"b": 1})]  # a seed that the others lack
    sizes, noises = experiments_of(made_up([*results, (methods[4], 0, "ar-en", "error")]))
    counts = ["100", "250", "500", "1,000", "2,000"]
    assert list(sizes["mean"].precision) == [f"up to {count} pairs" for count in counts]
    assert list(noises["mean"].precision) == [f"{share}% wrong" for share in (0, 10, 25, 50, 75)]
    assert noises["mean"].precision["0% wrong"] == [0.5, 1, 1, 1, 1, 1]
    assert "Left out: 1" in noises["mean"].note


def test_an_effect_holds_the_other_settings_and_the_pairs_fixed():
    configs = {
        name: {"method.name": method, "method.map": method, "data.max_words": words}
        for name, (method, words) in {"a1": "a1", "a2": "a2", "b1": "b1"}.items()
    }
    fr, zh = ("fr", "en"), ("zh", "en")
    scores = {"a1": {fr: 0.5, zh: 0.1}, "a2": {fr: 0.7}, "b1": {fr: 0.6, zh: 0.4}}
    assert effects(configs, scores) == {
        "method.name": [Effect({"data.max_words": "1"}, 2, {"a": 0.3, "b": 0.5})],
        "data.max_words": [Effect({"method.name": "a"}, 1, {"1": 0.5, "2": 0.7})],
    }


def test_frequency_overlap_counts_any_translation_in_the_same_band():
    found = diagnostics.frequency_overlap({0: [1500, 999], 5: [1000], 9: [], 2400: [2000]}, 2500)
    assert found == [diagnostics.Overlap(1, 1000, 3, 1 / 3), diagnostics.Overlap(2001, 2500, 1, 1)]


@pytest.fixture(scope="module")
def twins():
    """A space, a rotated and shuffled copy of it, and the true pairs."""
    rng = np.random.default_rng(0)
    source = rng.normal(size=(200, 8)).astype(np.float32)
    order = rng.permutation(len(source))
    target = (source @ ortho_group.rvs(8, random_state=0))[order].astype(np.float32)
    return source, target, Pairs.of(order, np.arange(len(order)))


def test_a_rotated_copy_has_the_same_neighbourhoods_and_distances(twins):
    source, target, pairs = twins
    rows, own = diagnostics.neighbourhood(source, pairs.source[7], 200, 10, 3.0)
    assert list(rows) == list(np.argsort(cdist(source[rows[:1]], source)[0])[:10])
    assert own == pytest.approx(np.exp(-(cdist(source[rows], source[rows]) ** 2) / 6), abs=1e-5)
    assert diagnostics.neighbourhood(target, 7, 200, 10, 3.0)[1] == pytest.approx(own, abs=1e-4)

    some = pairs.where(np.arange(100))
    maps = diagnostics.distance_maps(source, target, some, 200, np.random.default_rng(0))
    assert maps.source.shape == (50, 50)
    assert not set(maps.random_rows) & set(maps.pairs.target)
    assert diagnostics.correlation(maps.source, maps.translated) > 0.999
    assert abs(diagnostics.correlation(maps.source, maps.random)) < 0.3


def test_spectral_features_find_the_copy_where_word_vectors_do_not(twins):
    source, target, pairs = twins
    settings = GreedySettings()
    x, y = (diagnostics.features(side, 10, settings) for side in (source, target))
    assert diagnostics.partner_closeness(x[pairs.source], y) > 0.99
    assert diagnostics.partner_closeness(source[pairs.source], target) < 0.7
    y[:50] = y[:50][::-1].copy()  # spoil a quarter of the seeds
    found = diagnostics.mappings((source, target), (x, y), settings, np.random.default_rng(0))
    truth = dict(zip(pairs.source.tolist(), pairs.target.tolist(), strict=True))
    assert len(found.before.items() & truth.items()) == 150
    assert found.after == truth


@pytest.mark.parametrize("dimensions", [5, 100])
def test_the_plane_keeps_the_distances_of_flat_points(dimensions):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30, 2)) @ rng.normal(size=(2, dimensions)) + 3
    x, y, share = diagnostics.plane(points[:20], points[20:])
    assert pdist(np.vstack([x, y])) == pytest.approx(pdist(points))
    assert share == pytest.approx(1)
