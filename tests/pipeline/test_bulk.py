"""The ways for many pairs and for large vocabularies, with their least sizes lowered."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli import open_run
from distbli.cli.main import main
from distbli.execution import running
from distbli.pipeline import shards, ways
from distbli.pipeline.run_config import SAMPLE
from distbli.search import cells

LANGUAGES = "en", "es", "fr", "it", "pt"
FOUR = "pairs=[en-es,en-fr,en-it,es-fr,fr-es,es-it,fr-it]"
ON_RAY = """
import sys
from distbli.cli.main import main
from distbli.pipeline import bulk, shards, ways
bulk._JOBS_PER_WORKER = 100  # in a block, a worker would go by its own least sizes
ways.QUICK_WORDS, ways.INDEXED_WORDS, shards.SHARD_WORDS = 1000, 1000, 900
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def data(narrow_sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bulk") / "vectors"
    folder.mkdir()
    for name in LANGUAGES:
        words, vectors = narrow_sample(name, 2500)
        np.save(folder / f"{name}.npy", vectors)
        (folder / f"{name}.words").write_text("\n".join(words), "utf-8")
    return f"data.vectors={folder}", f"data.gold={SAMPLE / 'gold'}"


@pytest.fixture
def small_joint(monkeypatch):
    monkeypatch.setattr(ways, "QUICK_WORDS", 1000)


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(ways, "INDEXED_WORDS", 1000)
    monkeypatch.setattr(shards, "SHARD_WORDS", 900)


def results(out):
    return {f"{row['src']}-{row['tgt']}": row for row in open_run(out).results.to_pylist()}


def mean_p_at_1(rows):
    return np.mean([row["p_at_1"] for row in rows.values()])


def test_pairs_through_the_hub_are_as_good_and_a_new_language_leaves_them_alone(
    without_ray, data, small_joint, tmp_path
):
    without_ray("run", *data, FOUR, f"out={tmp_path / 'joint'}")
    without_ray("run", *data, FOUR, "method.search=exact", f"out={tmp_path / 'alone'}")
    together, alone = results(tmp_path / "joint"), results(tmp_path / "alone")
    (hub,) = {name for row in together.values() for name in row["via"]}
    for name, row in together.items():
        expected = ("direct+quick", "identical") if hub in name else ("joined+quick", "joined")
        assert (row["way"], row["start"]) == expected
        assert (row["status"], alone[name]["start"]) == ("aligned", "identical")
        assert row["signal"] == pytest.approx(alone[name]["signal"], rel=0.1)
    assert mean_p_at_1(together) > mean_p_at_1(alone) - 0.01

    without_ray("run", *data, FOUR.replace("]", ",pt-es,pt-fr]"), f"out={tmp_path / 'joint'}")
    grown = results(tmp_path / "joint")
    assert {name: grown[name] for name in together} == together
    assert grown["pt-es"]["status"] == grown["pt-fr"]["status"] == "aligned"


def test_a_quick_map_answers_as_its_written_dictionary_and_its_scores_do(
    without_ray, data, small_joint, tmp_path
):
    for words in ("null", 0):
        given = "pairs=[fr-en]", f"dictionary.max_words={words}", f"out={tmp_path / str(words)}"
        without_ray("run", *data, *given)
    written = open_run(tmp_path / "null").pair("fr-en").dictionary()
    deeper = open_run(tmp_path / "0").pair("fr-en").dictionary(top_k=30, max_words=2500)
    assert deeper.filter(deeper["rank"].to_numpy() <= 10) == written
    assert len(deeper.group_by(["source", "target"]).aggregate([])) == len(deeper) == 75_000
    targets = np.reshape(written["target"].to_pylist(), (-1, 10)).tolist()
    by_source = dict(zip(written["source"].to_pylist()[::10], targets, strict=True))
    scored = pq.read_table(tmp_path / "null" / "predictions").to_pylist()
    tested = [row for row in scored if row["tested"]]
    assert len(tested) > 500
    assert all(row["predicted"] == by_source[row["source"]] for row in tested)


def test_noise_gains_nothing_from_the_hub(without_ray, data, small_joint, rng, tmp_path):
    folder = data[0].partition("=")[2]
    words = Path(folder, "pt.words").read_text("utf-8")
    np.save(tmp_path / "xx.npy", rng.standard_normal((2500, 100)))
    (tmp_path / "xx.words").write_text(words, "utf-8")
    files = [f"{name}:{folder}/{name}.npy" for name in LANGUAGES[:3]] + [f"xx:{tmp_path}/xx.npy"]
    given = f"data.vectors={{{','.join(files)}}}", "pairs=[*-*]", "dictionary.max_words=0"
    without_ray("run", *given, "method.start=[identical]", f"out={tmp_path / 'out'}", check=False)
    rows = results(tmp_path / "out")
    assert len(rows) == 12
    assert all((row["status"] == "aligned") == ("xx" not in name) for name, row in rows.items())


def test_an_indexed_pair_agrees_with_the_exact_search_and_scores_its_own_dictionary(
    without_ray, data, small_shards, tmp_path
):
    for search in ("auto", "exact"):
        given = "pairs=[fr-en,en-fr]", f"method.search={search}", f"out={tmp_path / search}"
        without_ray("run", *data, *given)
        stages = pq.read_table(tmp_path / search / "timings")["stage"].to_pylist()
        assert stages.count("search") == (6 if search == "auto" else 0)
    for name in ("fr-en", "en-fr"):
        indexed, exact = (open_run(tmp_path / one).pair(name) for one in ("auto", "exact"))
        first, plain = (one.dictionary(top_k=1).to_pydict() for one in (indexed, exact))
        assert first["source"] == plain["source"]
        assert np.mean(np.equal(first["target"], plain["target"])) > 0.97
        assert np.abs(np.subtract(first["confidence"], plain["confidence"])).mean() < 0.02
    stored = open_run(tmp_path / "auto").pair("fr-en")
    written = stored.dictionary(top_k=1).to_pydict()
    deeper = stored.dictionary(top_k=11, max_words=500)  # through the index that the map keeps
    assert deeper["target"].to_pylist()[::11] == written["target"][:500]
    written = dict(zip(written["source"], written["target"], strict=True))
    scored = pq.read_table(tmp_path / "auto" / "predictions", filters=[("src", "=", "fr")])
    tested = [row for row in scored.to_pylist() if row["tested"]]
    assert len(tested) > 500
    assert all(row["predicted"][0] == written[row["source"]] for row in tested)


def test_a_short_dictionary_is_the_head_of_the_whole_one(without_ray, data, small_shards, tmp_path):
    tables = []
    for words in ("null", 1000, 50):
        out = tmp_path / str(words)
        without_ray("run", *data, "pairs=[fr-en]", f"dictionary.max_words={words}", f"out={out}")
        tables.append(pq.read_table(out / "dictionaries", columns=["source", "target", "rank"]))
    assert [len(table) for table in tables] == [25_000, 10_000, 500]
    assert all(table == tables[0][: len(table)] for table in tables)


def test_threads_give_the_dictionaries_of_one_and_lay_out_each_index_once(
    data, small_shards, monkeypatch, tmp_path
):
    laid_out, index = [], cells.Index
    monkeypatch.setattr(cells, "Index", lambda *given: laid_out.append(1) or index(*given))
    monkeypatch.delattr(running, "on_ray")
    for cores in (1, 3):
        given = "pairs=[fr-en,en-fr]", f"ray.num_cpus={cores}", f"out={tmp_path / str(cores)}"
        assert main(["run", *data, *given]) == 0
    assert len(laid_out) == 4
    for table in ("dictionaries", "predictions"):
        assert pq.read_table(tmp_path / "1" / table) == pq.read_table(tmp_path / "3" / table)


def test_two_workers_give_the_dictionaries_of_none(
    without_ray, data, small_joint, small_shards, tmp_path
):
    given = "run", *data, FOUR, "data.max_words=1500"
    without_ray(*given, f"out={tmp_path / 'inline'}")
    command = sys.executable, "-c", ON_RAY, *given, "ray.num_cpus=2", f"out={tmp_path / 'ray'}"
    subprocess.run(command, check=True, capture_output=True)
    assert "joined" in {row["start"] for row in results(tmp_path / "ray").values()}
    inline, on_ray = (pq.read_table(tmp_path / one / "dictionaries") for one in ("inline", "ray"))
    assert inline == on_ray
