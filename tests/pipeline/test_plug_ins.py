"""Plug-ins with parameters: what they redo, and a run that is read without them."""

import sys

import pytest

import distbli
from distbli.config.compose import compose_sweep
from distbli.core.errors import ConfigError
from distbli.pipeline.planning import make_plan
from distbli.pipeline.run_config import Config
from distbli.store.results import config_labels

MODULE = """
import numpy as np

from distbli.align import maps, starts

SIGN = 1


def some_shared(source, target, share=1.0):
    pairs = starts.identical(source, target)
    return pairs.where(np.arange(int(share * pairs.size)))


def damped(x, y, *, damping):
    return maps.procrustes(x + damping, y)


def rare(source, target, lam=0.0):
    return lambda words, rows: SIGN * lam * rows / len(target.words)


def anything(source, target, **params):
    return lambda words: words.vectors @ target.vectors.T


def misnamed(a, b):
    pass
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    (file := tmp_path / "own.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield file
    sys.modules.pop("own", None)


def test_a_parameter_redoes_only_the_stage_that_takes_it(job, module):
    stages = "method.start=[own:some_shared]", "method.map=own:damped", "method.evidence=own:rare"

    def run(**params):
        given = {"share": 1, "damping": 0, "lam": 0} | params
        done = job.run("es-pt", *stages, *(f"+method.params.{k}={v}" for k, v in given.items()))
        return done.rows["es-pt"], {"start", "finish", "dictionary"} & set(done.stages)

    first, _ = run()
    (ranked, ranking), (mapped, mapping) = run(lam=2), run(damping=0.1)
    assert (ranking, mapping) == ({"dictionary"}, {"finish", "dictionary"})
    assert ranked["signal"] == first["signal"] != mapped["signal"]
    assert run(share=0.5)[1] == {"start", "finish", "dictionary"}
    seeds = job.table("restarts").to_pydict()["n_seeds"]
    assert min(seeds) == max(seeds) // 2
    assert list(config_labels([first, ranked]).values()) == [
        "auto params.lam=0",
        "auto params.lam=2",
    ]


def test_a_ranking_plug_in_aligns_nothing_and_need_not_be_there_to_read(job, module, caplog):
    own = "method.evidence=[own:rare]", "+method.params.lam=5"
    job.run("es-pt", "data.max_words=900")

    def ranked():
        done = job.run("es-pt", "data.max_words=900", *own)
        assert done.stages == ["dictionary"]
        run = distbli.open_run(job.out)
        return run.pair("es-pt", config=done.rows["es-pt"]["config_id"])

    before = ranked().dictionary(1)
    assert "not calibrated for the order that comes from own:rare" in caplog.text
    assert not job.run("es-pt", "data.max_words=900", *own).redone
    module.write_text(MODULE.replace("SIGN = 1", "SIGN = -1"))
    del sys.modules["own"]
    pair = ranked()
    assert pair.dictionary(1) != before

    module.unlink()
    del sys.modules["own"]
    word = pair.dictionary(1)["source"][50].as_py()
    beyond = distbli.read_vectors(job.vectors / "es.vec").words[950]
    assert [one.source for one in pair.translate([word, beyond], 3)] == [word] * 3
    assert "rarer words were not looked up: method.evidence: cannot import" in caplog.text
    with pytest.raises(ConfigError, match=r"cannot import own:rare.*PYTHONPATH"):
        pair.translate(word, 4)  # deeper than what is written


def test_a_baseline_stays_one_config_beside_a_swept_parameter(module):
    configs = compose_sweep(Config, ["method.evidence=[],[own:rare]", "+method.params.lam=0.1,1"])
    assert [config.method.params for config in configs] == [{}, {}, {"lam": 0.1}, {"lam": 1}]
    assert configs[0].config_id == compose_sweep(Config, [])[0].config_id


def test_any_values_tell_configs_apart(module):
    values = "+method.params.x=null,0,false,a,[0],{b:null},{b:0}"
    configs = compose_sweep(Config, ["method.retrieve=own:anything", values])
    assert len({config.config_id for config in configs}) == 7


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("+method.params.lam=1", "no plug-in of the method has an argument lam"),
        ("method.evidence=own:rare +method.params.lamb=1", "has an argument lamb"),
        ("method.evidence=own:rare +method.params.target=1", "has an argument target"),
        ("method.evidence=own:rare +method.params.lam=inf", "params.lam: numbers must be finite"),
        ("method.map=own:damped", "missing .* 'damping'"),
        ("method.retrieve=nearest", "method.retrieve: 'nearest' is none of csls"),
        ("method.evidence=spelling", "not of the form module:function"),
        ("method.retrieve=own:absent", "cannot import own:absent"),
        ("method.retrieve=own:misnamed", "must begin with source, target"),
        ("method.evidence=own:SIGN", "must begin with source, target"),
    ],
)
def test_mistakes_are_refused_before_any_work(module, tmp_path, overrides, message):
    with pytest.raises(ConfigError, match=message):
        make_plan(compose_sweep(Config, [*overrides.split(), f"out={tmp_path / 'out'}"]))
