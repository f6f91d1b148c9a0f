"""The `defaults` lists of a user's files, against Hydra itself, and Hydra's own keys."""

import shutil

import hydra
import pytest
from omegaconf import OmegaConf

from distbli.config.compose import compose_sweep
from distbli.config.files import CONF
from distbli.config.validation import to_settings
from distbli.core.errors import ConfigError
from distbli.pipeline.run_config import Config

GLOBAL = "# @package _global_\n"
TREE = {
    "experiment/base": GLOBAL + "seed: 1\npairs: [fr-en]\ndata: {max_words: 900, name: base}",
    "experiment/other": GLOBAL + "seed: 2\nmethod: {max_pivots: 2}",
    "experiment/paper/deep": GLOBAL + "defaults: [near]\nseed: 5",
    "experiment/paper/near": GLOBAL + "dictionary: {top_k: 2}",
    "experiment/chooses": GLOBAL + "defaults: [{/data: wiki}, {override /method: riley2018}]",
    "data/wiki": "max_words: 300\nname: wiki",
    "data/news": "defaults: [wiki]\nname: news",
    "sizes/short": "# @package dictionary\ntop_k: 3",
    "sizes/bare": "top_k: 4",
    "common": GLOBAL + "out: elsewhere",
}


@pytest.fixture
def write(tmp_path):
    def files(texts):
        for name, text in texts.items():
            (path := tmp_path / "conf" / f"{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return path

    return files


@pytest.mark.parametrize(
    "defaults",
    [
        "[base, _self_]",
        "[_self_, base]",
        "[other, base]",
        "[/experiment/base, paper/deep, /common]",
        "[{/data: news}, {/sizes: short}, {optional /ray: none}]",
        "[/data/wiki, {/sizes@dictionary: bare}]",
        "[chooses]",
        "[chooses, _self_, {override /data: news}, {override /method: unsupervised}]",
        "[_self_, chooses, {override /data: null}]",
    ],
)
def test_an_experiment_composes_as_hydra_has_it(write, tmp_path, defaults):
    shutil.copytree(CONF, tmp_path / "conf")
    text = f"{GLOBAL}defaults: {defaults}\nseed: 7\ndata: {{max_words: 500}}"
    file = write(TREE | {"experiment/mine": text})
    with hydra.initialize_config_dir(str(tmp_path / "conf"), version_base="1.3"):
        theirs = OmegaConf.to_container(hydra.compose("config", ["+experiment=mine"]))
    assert compose_sweep(Config, [f"experiment={file}"]) == [to_settings(theirs, Config)]


def test_a_later_file_wins_in_any_spelling(write):
    base = (
        "method: riley2018\nmethod.max_pivots: 1\ndata: {max_words: 900}\n"
        "sweep: {seed: [0, 1], method.letters: [true, false]}\nvariants: [{dictionary.top_k: 1}]"
    )
    mine = (
        "defaults: [base, override /method: unsupervised]\nmethod: {max_pivots: 2}\n"
        "data.max_words: 500\nsweep: {method.letters: null}\nhydra.sweeper.params: {seed: '3,4'}"
    )
    configs = compose_sweep(Config, [f"experiment={write({'base': base, 'mine': mine})}"])
    assert [config.seed for config in configs] == [3, 4]
    assert {
        (c.method.name, c.method.max_pivots, c.data.max_words, c.dictionary.top_k) for c in configs
    } == {("unsupervised", 2, 500, 1)}


def test_own_files_build_on_each_other_and_on_their_packaged_namesakes(write, tmp_path):
    write(
        {
            "experiment/orthography": "defaults: [config, orthography]\nmethod: child",
            "method/auto": "defaults: [auto]\nmax_pivots: 1",
            "method/parent": "defaults: [./auto]\nanneal.words: 99",
            "method/child": "defaults: [parent]\nspelling: false",
        }
    )
    configs = compose_sweep(Config, ["experiment=orthography"], str(tmp_path / "conf"))
    method = configs[0].method
    assert (len(configs), method.name, method.hub, method.spelling) == (8, "child", True, False)
    assert (method.max_pivots, method.anneal.words) == (1, 99)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defaults: [bass]", "names experiment/bass, which is not at .*conf/bass$"),
        ("defaults: [loop]", "mine.yaml: the defaults lists run in a circle"),
        ("defaults: [override /data: wiki]", "Could not override 'data'"),
        ("defaults: [3]", "Unsupported type in defaults"),
        ("defaults: ['${x}']", "Error resolving interpolation"),
        ("defaults: [/method: [auto, lsa]]", "several methods go under sweep"),
        ("defaults: [override /hydra/launcher: joblib]", "hydra/launcher is not .* one Ray job"),
        ("hydra: {launcher: {n_jobs: 4}}", "hydra.launcher.n_jobs is not supported"),
        ("sweep: {hydra.launcher.n_jobs: [1]}", "hydra.launcher.n_jobs is not supported"),
        ("hydra: {sweeper: {n_trials: 9}}", "no sweeper can choose"),
        ("hydra.job.env_set.A: 1", "set the variable before"),
        ("seed: 1\nseed.x: 2", "seed is set too"),
    ],
)
def test_what_cannot_be_composed_is_refused_with_the_reason(write, text, message):
    file = write({"data/wiki": "name: wiki", "loop": "defaults: [mine]", "mine": text})
    with pytest.raises(ConfigError, match=message):
        compose_sweep(Config, [f"experiment={file}"])


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("hydra/launcher=submitit_slurm", "ray.address"),
        ("+hydra.launcher.timeout_min=5", "ray.address"),
        ("hydra/sweeper=optuna", "list the values"),
        ("data=wiki", "defaults list"),
    ],
)
def test_the_command_line_refuses_them_too(override, message):
    with pytest.raises(ConfigError, match=message):
        compose_sweep(Config, [override])


def test_hydras_idle_keys_draw_a_warning(caplog):
    plain = compose_sweep(Config, ["hydra/launcher=basic", "hydra.mode=MULTIRUN"])
    assert not caplog.messages
    assert compose_sweep(Config, ["hydra.run.dir=elsewhere"]) == plain
    assert caplog.messages[0].startswith("hydra.run.dir: no effect")


def test_a_variant_can_set_null(write):
    file = write(
        {"mine": "dictionary: {max_words: 5}\nvariants: [{}, {dictionary.max_words: null}]"}
    )
    configs = compose_sweep(Config, [f"experiment={file}"])
    assert [config.dictionary.max_words for config in configs] == [5, None]
    file = write({"mine": "variants: [{data.gold: null}]"})
    assert compose_sweep(Config, [f"experiment={file}"])[0].data.gold is None


def test_an_included_file_in_another_encoding_is_named(write):
    file = write({"base": "", "mine": "defaults: [base]"})
    file.with_name("base.yaml").write_text("seed: 1  # é", "cp1252")
    with pytest.raises(ConfigError, match=r"base\.yaml"):
        compose_sweep(Config, [f"experiment={file}"])
