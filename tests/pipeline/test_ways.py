"""The way that each pair takes, as the manual's table gives it."""

import re

import pyarrow.parquet as pq
import pytest

from distbli.config.compose import compose_sweep
from distbli.pipeline import ways
from distbli.pipeline.run_config import Config

LARGE = 50_000


def method_of(*overrides):
    return compose_sweep(Config, list(overrides))[0].method


@pytest.mark.parametrize(
    ("setting", "words", "hub_words", "is_seeded", "name"),
    [
        ("method=auto", 9_999, None, False, "direct"),
        ("method=auto", 10_000, None, False, "direct+quick"),
        ("method=auto", 30_000, LARGE, False, "joined+quick"),
        ("method=auto", 30_001, LARGE, False, "joined+quick+index"),
        ("method=auto", 9_999, LARGE, False, "hub"),
        ("method=auto", LARGE, 9_999, False, "hub+quick+index"),
        ("method=mixed", 20_000, LARGE, True, "hub+quick"),
        ("method.start=['mine:first']", 20_000, LARGE, False, "hub+quick"),
        ("method.search=exact", LARGE, LARGE, False, "hub"),
        ("method=riley2018", LARGE, None, False, "direct+index"),
    ],
)
def test_the_way_follows_from_method_sizes_hub_and_seeds(
    setting, words, hub_words, is_seeded, name
):
    assert ways.choose_way(method_of(setting), words, hub_words, is_seeded).name == name


def test_a_hub_needs_more_pairs_than_languages():
    auto, three = method_of(), [(a, b) for a in "abc" for b in "abc" if a != b]
    assert not auto.has_hub(three)
    assert not auto.has_hub([*three, ("a", "d")])
    assert auto.has_hub([*three, ("a", "d"), ("b", "d")])


def test_the_hub_comes_between_the_cheap_and_the_costly_starts():
    mixed = method_of("method=mixed")
    assert ways.tries(mixed, ways.Way("direct")) == ["seeds", "identical", "anneal", "pivot"]
    joined = ["joined", "seeds", "identical", "hub", "anneal", "pivot"]
    assert ways.tries(mixed, ways.Way("joined")) == joined
    assert ways.tries(mixed, ways.Way("hub")) == joined[1:]


def test_a_dry_run_prints_the_ways_that_the_run_then_takes(job, without_ray, monkeypatch):
    monkeypatch.setattr(ways, "QUICK_WORDS", 1000)
    job.add("fr")
    rows = (job.vectors / "pt.vec").read_text("utf-8").splitlines()[1:601]
    (job.vectors / "pt.vec").write_text("\n".join(["600 100", *rows, ""]), "utf-8")
    command = (
        "run",
        *job.settings,
        "pairs=[es-fr,es-it,es-pt,fr-it,fr-pt]",
        "dictionary.max_words=0",
    )
    printed = dict(re.findall(r"way (.*): (.*)", without_ray(*command, "--dry-run").stdout))
    unless = "where one of the two is elected the hub"
    assert printed == {
        f"joined+quick, or direct+quick {unless}": "es-fr es-it fr-it",
        f"hub, or direct {unless}": "es-pt fr-pt",
    }
    monkeypatch.setattr("distbli.pipeline.routes.Router._elect_hub", elect_italian)
    without_ray(*command)
    results = pq.read_table(job.out / "results").to_pylist()
    assert {f"{row['src']}-{row['tgt']}": row["way"] for row in results} == {
        "es-fr": "joined+quick",
        "es-it": "direct+quick",
        "fr-it": "direct+quick",
        "es-pt": "hub",
        "fr-pt": "hub",
    }


async def elect_italian(router, work):
    return "it"
