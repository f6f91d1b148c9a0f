"""Hubs and pivots, on real vectors whose words decide which pairs can start directly."""

import asyncio
from collections import Counter
from dataclasses import replace

import pytest

from distbli.align import signal
from distbli.align.restarts import QUICK_RESTARTS, Trial
from distbli.align.routes import Router
from distbli.core.errors import InputError
from distbli.core.language import Language
from distbli.execution.inline import InlinePool
from distbli.execution.units import Cache
from distbli.pipeline.method import Method
from distbli.pipeline.work import Table, Work

WORDS = 1000
PIVOTING = Method(start=("identical",), pivots=True)


def route(method, languages, directions, goes_on=False):
    """Each direction's trial, the units run by stage, and the languages read."""
    units, read = Counter(), set()

    async def table(name, _work):
        read.add(name)
        if languages[name] is None:
            raise InputError(f"{name} is broken")
        return Table(name, WORDS, lambda: languages[name])

    async def start_all():
        cache = Cache(InlinePool(), None, lambda timing: units.update([timing.stage]))
        router = Router(method, 0, languages, directions)
        return [await router.start(Work(cache, table), pair, None, goes_on) for pair in directions]

    return asyncio.run(start_all()), units, read


@pytest.fixture(scope="module")
def chain(narrow_sample):
    """it and pt share no word, while es shares some with each."""

    def marked(name, mark_of):
        own = Language.of(*narrow_sample(name, WORDS))
        return replace(own, words=[mark_of(word) + word for word in own.words])

    return {
        "bad": None,
        "es": marked("es", lambda word: "12"[len(word) % 2]),
        "it": marked("it", lambda _: "1"),
        "pt": marked("pt", lambda _: "2"),
    }


def test_a_pair_is_rescued_through_a_language_that_nobody_asked_for(chain):
    (trial,), _, _ = route(PIVOTING, chain, [("it", "pt")])
    assert trial.promising
    assert trial.best[1] == ("es",)


def test_pivots_can_be_switched_off_and_bounded(chain):
    for method in (replace(PIVOTING, pivots=False), replace(PIVOTING, max_pivots=0)):
        (trial,), _, _ = route(method, chain, [("it", "pt")])
        assert not trial.promising


def test_a_pair_that_aligns_directly_reads_no_other_language(chain):
    (trial,), _, read = route(replace(PIVOTING, hub=True), chain, [("es", "pt")])
    assert trial.promising
    assert read == {"es", "pt"}


def test_a_hub_spares_searches_and_the_order_of_pairs_changes_no_route(narrow_sample):
    languages = {
        name: Language.of(*narrow_sample(name, WORDS)) for name in ("es", "fr", "it", "pt")
    }
    pairs = [(a, b) for a in languages for b in languages if a < b]
    method = Method(hub=True, anneal=replace(Method().anneal, words=600, restarts=2))
    trials, units, _ = route(method, languages, pairs)
    assert all(trial.promising for trial in trials)
    assert units["route"] == 3
    assert Counter(len(trial.best[1]) for trial in trials) == {0: 3, 1: 3}
    backwards, _, _ = route(method, languages, pairs[::-1])
    assert [trial.best[1] for trial in backwards[::-1]] == [trial.best[1] for trial in trials]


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

    def is_a_link_of_the_hub(trial):
        return bool(trial.attempts) and "es" in (trial.source.fingerprint, trial.target.fingerprint)

    monkeypatch.setattr(Router, "_elect_hub", hub)
    monkeypatch.setattr(Trial, "promising", property(is_a_link_of_the_hub))
    monkeypatch.setattr(signal, "STRONG", 100)
    restarts = [route(method, languages, pairs, goes_on)[1]["restart"] for goes_on in (False, True)]
    assert restarts == [3 * QUICK_RESTARTS, 0]


def test_many_workers_compute_more_tries_and_count_the_same_ones(narrow_sample, monkeypatch):
    languages = {
        name: Language.of(*narrow_sample(name, WORDS)) for name in ("es", "fr", "it", "pt")
    }
    pairs = [(a, b) for a in languages for b in languages if a < b]
    method = Method(hub=True, pivots=True, anneal=replace(Method().anneal, words=400, restarts=3))

    def attempts_and_restarts():
        trials, units, _ = route(method, languages, pairs)
        tried = [[(one.objective, via) for one, via in trial.attempts] for trial in trials]
        return tried, units["restart"]

    few = attempts_and_restarts()
    monkeypatch.setattr(InlinePool, "workers", 512)
    many = attempts_and_restarts()
    assert many[0] == few[0]
    assert many[1] > few[1]
