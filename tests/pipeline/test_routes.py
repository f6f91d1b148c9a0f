"""Hubs and pivots, on real vectors whose words decide which pairs can start directly."""

import asyncio
from collections import Counter
from dataclasses import replace

import pytest

from distbli.align import verdict
from distbli.core.errors import InputError
from distbli.core.language import Language
from distbli.core.once import Once
from distbli.execution.inline import InlinePool
from distbli.execution.units import Cache
from distbli.pipeline.method import Method
from distbli.pipeline.routes import Router
from distbli.pipeline.run_config import Config
from distbli.pipeline.trial import BRIEF_RESTARTS, Trial
from distbli.pipeline.ways import Way
from distbli.pipeline.work import Table, Work

WORDS = 1000
PIVOTING = Method(start=("identical",), pivots=True)


def route(method, languages, directions, is_quick=False):
    """Each direction's trial, the units run by stage, and the languages read."""
    units, read = Counter(), set()

    async def table(name, _work):
        read.add(name)
        if languages[name] is None:
            raise InputError(f"{name} is broken")
        return Table(name, WORDS, lambda: languages[name])

    async def first_round(router, work, pair):
        hub = await router.hub(work)
        way = Way("direct" if hub in (None, *pair) else "hub", is_quick)
        trial = await router.new_trial(work, pair)
        await router.first_round(trial, way, is_brief=way.route == "hub")
        return trial

    async def start_all():
        cache = Cache(InlinePool(), None, lambda timing: units.update([timing.stage]))
        router = Router(Config(out="", pairs=(), method=method), languages, directions, Once())
        return [await first_round(router, Work(cache, table), pair) for pair in directions]

    return asyncio.run(start_all()), units, read


@pytest.fixture(scope="module")
def chain(narrow_sample):
    """it and pt share no word, while es shares some with each."""

    def marked(name, mark_of):
        language = Language.of(*narrow_sample(name, WORDS))
        return replace(language, words=[mark_of(word) + word for word in language.words])

    return {
        "bad": None,
        "es": marked("es", lambda word: "12"[len(word) % 2]),
        "it": marked("it", lambda _: "1"),
        "pt": marked("pt", lambda _: "2"),
    }


def test_a_pair_is_rescued_through_a_language_that_nobody_asked_for(chain):
    (trial,), _, _ = route(PIVOTING, chain, [("it", "pt")])
    assert trial.is_promising
    assert trial.best.via == ("es",)


def test_pivots_can_be_switched_off_and_bounded(chain):
    for method in (replace(PIVOTING, pivots=False), replace(PIVOTING, max_pivots=0)):
        (trial,), _, _ = route(method, chain, [("it", "pt")])
        assert not trial.is_promising


def test_a_pair_that_aligns_directly_reads_no_other_language(chain):
    (trial,), _, read = route(replace(PIVOTING, hub=True), chain, [("es", "pt")])
    assert trial.is_promising
    assert read == {"es", "pt"}


def test_a_hub_spares_searches_and_the_order_of_pairs_changes_no_route(narrow_sample):
    languages = {
        name: Language.of(*narrow_sample(name, WORDS)) for name in ("es", "fr", "it", "pt")
    }
    pairs = [(a, b) for a in languages for b in languages if a < b]
    method = Method(hub=True, anneal=replace(Method().anneal, words=600, restarts=2))
    trials, units, _ = route(method, languages, pairs)
    assert all(trial.is_promising for trial in trials)
    assert units["route"] == 3
    assert Counter(len(trial.best.via) for trial in trials) == {0: 3, 1: 3}
    backwards, _, _ = route(method, languages, pairs[::-1])
    assert [trial.best.via for trial in backwards[::-1]] == [trial.best.via for trial in trials]


def test_a_weak_but_sound_route_is_finished_before_any_restart(narrow_sample, monkeypatch):
    languages = {
        name: Language.of(*narrow_sample(name, WORDS)) for name in ("es", "fr", "it", "pt")
    }
    pairs = [(a, b) for a in languages for b in languages if a < b]
    method = Method(
        start=("identical", "anneal"), hub=True, anneal=replace(Method().anneal, words=300)
    )

    async def hub(self, units):
        return "es"

    def is_a_leg_of_the_hub(trial):
        return bool(trial.attempts) and "es" in (trial.source.fingerprint, trial.target.fingerprint)

    monkeypatch.setattr(Router, "_elect_hub", hub)
    monkeypatch.setattr(Trial, "is_promising", property(is_a_leg_of_the_hub))
    monkeypatch.setattr(verdict, "STRONG_SIGNAL", 100)
    restarts = [
        route(method, languages, pairs, is_quick)[1]["restart"] for is_quick in (False, True)
    ]
    assert restarts == [3 * BRIEF_RESTARTS, 0]


def test_many_workers_compute_more_tries_and_count_the_same_ones(narrow_sample, monkeypatch):
    languages = {
        name: Language.of(*narrow_sample(name, WORDS)) for name in ("es", "fr", "it", "pt")
    }
    pairs = [(a, b) for a in languages for b in languages if a < b]
    method = Method(hub=True, pivots=True, anneal=replace(Method().anneal, words=400, restarts=3))

    def attempts_and_restarts():
        trials, units, _ = route(method, languages, pairs)
        tried = [[(tried.signal, tried.via) for tried in trial.attempts] for trial in trials]
        return tried, units["restart"]

    few = attempts_and_restarts()
    monkeypatch.setattr("distbli.pipeline.routes._MANY_WORKERS", 1)
    many = attempts_and_restarts()
    assert many[0] == few[0]
    assert many[1] > few[1]
