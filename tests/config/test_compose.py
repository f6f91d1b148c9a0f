"""From overrides and YAML files to settings, or to one clear line."""

import pytest

from distbli.cli.main import main
from distbli.config.compose import compose_sweep
from distbli.config.files import CONF
from distbli.core.directions import expand_pairs
from distbli.core.errors import ConfigError
from distbli.pipeline.inputs import find_inputs
from distbli.pipeline.run_config import Config


def compose(*overrides, config_dir=None):
    return compose_sweep(Config, overrides, config_dir)


def test_commas_and_ranges_make_a_sweep():
    configs = compose("method=aldarmaki2018,auto", "seed=range(0,3)", "pairs=[fr-en,*-pt]")
    assert [(c.method.name, c.seed) for c in configs] == [
        (name, seed) for name in ("aldarmaki2018", "auto") for seed in range(3)
    ]
    assert {config.pairs for config in configs} == {("fr-en", "*-pt")}


def test_the_config_id_covers_what_changes_results_and_nothing_else():
    def config_id(*overrides):
        return compose("data.vectors=a/wiki", *overrides)[0].config_id

    same = ["seed=4", "out=x", "pairs=[fr-en]", "ray.num_cpus=1", "data.vectors=b/wiki"]
    assert config_id(*same, "method.max_pivots=8", "data.gold=g") == config_id()
    other = ["method.spelling=false", "data.max_words=100", "data.vectors=a/news"]
    assert len({config_id(), *map(config_id, other)}) == 4


def test_a_config_holds_the_defaults_that_no_file_names():
    assert compose()[0].identity["method"]["greedy"]["restarts"] == 10


def test_paths_are_taken_as_typed():
    (config,) = compose("out=données/run=1,2 (b)", "data.vectors=007")
    assert (config.out, config.data.vectors) == ("données/run=1,2 (b)", "007")


def test_accents_need_no_quotes_in_lists_and_mappings():
    (config,) = compose("pairs=[français-en, *-中文]", "data.vectors={no: données/no.vec,en:a.vec}")
    assert config.pairs == ("français-en", "*-中文")
    assert config.data.vectors == {"no": "données/no.vec", "en": "a.vec"}
    (config,) = compose("data.vectors.pt-BR=é (1).vec", "data.frequencies.pt-BR=007")
    assert (config.data.vectors, config.data.frequencies) == (
        {"pt-BR": "é (1).vec"},
        {"pt-BR": "007"},
    )


def test_a_tilde_or_brackets_need_no_quotes_in_a_mapping():
    (config,) = compose("data.vectors={fr: ~/a.vec}", "data.gold={fr-en: terms (1).csv}")
    assert config.data.vectors == {"fr": "~/a.vec"}
    assert config.data.gold == {"fr-en": "terms (1).csv"}


def test_the_time_is_the_same_for_all_points():
    configs = compose("out=runs/${now:%S.%f}", "method=auto,unsupervised", "seed=0,1")
    (out,) = {config.out for config in configs}
    assert float(out.removeprefix("runs/")) < 62


def test_a_comma_in_an_existing_path_makes_no_sweep(tmp_path):
    assert len(compose(f"data.vectors={tmp_path}/a,b")) == 2
    (tmp_path / "a,b").mkdir()
    assert [c.data.vectors for c in compose(f"data.vectors={tmp_path}/a,b")] == [f"{tmp_path}/a,b"]


@pytest.mark.parametrize("file", sorted(CONF.glob("*/*.yaml")), ids=lambda file: file.stem)
def test_every_packaged_file_composes(file):
    assert compose(f"{file.parent.name}={file.stem}")


def test_the_slides_have_eight_variants():
    assert len({config.config_id for config in compose("experiment=orthography")}) == 8


def test_an_own_experiment_yields_to_the_command_line(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(
        '\ufeffpairs: ["*-en", no-da]\r\ndata: {max_words: 900}\r\nseed: 3\r\n'
        "sweep:\r\n  method: [auto, unsupervised]\r\n",
        "utf-8",
    )
    configs = compose(f"experiment={file}", "seed=5")
    assert [config.method.name for config in configs] == ["auto", "unsupervised"]
    assert {(c.pairs, c.data.max_words, c.seed) for c in configs} == {(("*-en", "no-da"), 900, 5)}


def test_an_own_method_wins_over_a_packaged_one_of_its_name(tmp_path):
    (tmp_path / "method").mkdir()
    (tmp_path / "method" / "auto.yaml").write_text("defaults: [unsupervised]\nmax_pivots: 1\n")
    (config,) = compose("method=auto", config_dir=str(tmp_path))
    assert (config.method.max_pivots, config.method.start) == (1, ("anneal",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pairs: [*-en]", "must be quoted"),
        ("data:\n  vectors: {no: x.vec}", "quote them"),
        ("sed: 1", "did you mean seed"),
        ("- a", "keys and values"),
        ("hydra: {sweeper: 3}", "hydra must hold keys"),
        ("defaults: auto", "defaults must be a list"),
        ("sweep: {1: [2]}", "sweep must map each key"),
        ("sweep: {seed: []}", "seed: the sweep has no value"),
    ],
)
def test_traps_of_yaml_are_named(tmp_path, text, message):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        compose(f"experiment={file}")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.vector=x", "did you mean data.vectors"),
        ("+typo=1", "unknown key typo"),
        ("method=vecmap", "not one of aldarmaki2018"),
        ("method.map=magic", "none of reweighted"),
        ("method.greedy.restarts=0", "method.greedy.restarts must lie between"),
        ("seed=one", "seed: Expected int"),
        ("seed=range(0,1000000000)", "2,000 points"),
        ("pairs=[]", "no pair to align"),
        ("pairs=[fr-xx]", "unknown language 'xx'"),
        ("data.vectors=nowhere", "nowhere"),
        ("method=supervised", "needs data.seeds"),
        ("fr-en", "key=value"),
        ("=3", "key=value"),
        ("vectors=x", "did you mean data.vectors?"),
        ("max_words=9", "did you mean data.max_words or dictionary.max_words?"),
        ("data.max_words=50,000", "write 50000"),
        ("pairs=[fr-en,", "in quotes"),
        ("data.vectors={fr: a,b.vec}", "Quote a value that holds signs"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(tmp_path, capsys, override, message):
    assert main(["run", f"out={tmp_path / 'out'}", override]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_pairs_are_split_against_the_names_found():
    assert expand_pairs(["pt-BR-en", "*-en"], ["en", "fr", "pt-BR"]) == [
        ("pt-BR", "en"),
        ("fr", "en"),
    ]
    assert expand_pairs(["[fr-en, *-de]"], ["de", "en", "fr"]) == [
        ("fr", "en"),
        ("en", "de"),
        ("fr", "de"),
    ]
    with pytest.raises(ConfigError, match="ambiguous"):
        expand_pairs(["a-b-c"], ["a", "a-b", "b-c", "c"])


def test_dictionaries_may_have_an_encoding_of_their_own(tmp_path):
    (tmp_path / "fr-en.csv").write_text("fr;en\nété;summer\n", "cp1252")
    (config,) = compose(f"data.gold={tmp_path}", "pairs=[fr-en]", "data.dictionary_encoding=cp1252")
    inputs = find_inputs(config, str)
    assert inputs.read_pairs(inputs.gold["fr", "en"], ("fr", "en")).pairs == [("été", "summer")]
    assert config.data.encoding == "utf-8"


@pytest.mark.parametrize("key", ["pairs.x", "method.start.x", "pairs.x.y"])
def test_a_key_under_a_list_is_refused(key):
    with pytest.raises(ConfigError, match=f"{key}=1: no such setting"):
        compose(f"{key}=1")
