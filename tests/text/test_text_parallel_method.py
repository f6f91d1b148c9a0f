"""`distbli run method=parallel`."""

import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli import open_run
from distbli.pipeline.versions import VERSIONS


@pytest.fixture(scope="module")
def run(without_ray, data):
    def in_folder(out, *settings):
        inputs = f"data.text={data / 'text'}", f"data.gold={data / 'gold'}", f"out={out}"
        without_ray("run", "method=parallel", *inputs, *settings, check=False)
        return out

    return in_folder


@pytest.fixture(scope="module")
def out(run, data):
    return run(data / "out", "pairs=[x-*,y-x]")


def rows(out, table, src="x", tgt="y"):
    return pq.read_table(out / table, filters=[("src", "=", src), ("tgt", "=", tgt)]).to_pylist()


def first_confidences(out, tgt):
    return [row["confidence"] for row in rows(out, "dictionaries", tgt=tgt) if row["rank"] == 1]


def test_translated_lines_are_aligned_and_shuffled_ones_are_not(out):
    (result,) = rows(out, "results")
    assert (result["status"], result["start"], result["p_at_1"]) == ("aligned", "links", 1)
    assert rows(out, "results", tgt="shuffled")[0]["status"] == "unaligned"
    assert max(first_confidences(out, "shuffled")) < 0.05
    assert np.median(first_confidences(out, "y")) > 0.7
    assert "short.txt has 1499 lines" in rows(out, "results", tgt="short")[0]["error"]


def test_a_look_up_reads_the_stored_links_in_both_directions(out):
    for src, tgt in ("xy", "yx"):
        stored = [row for row in rows(out, "dictionaries", src, tgt) if row["source"] == f"{src}b"]
        found = open_run(out).pair(f"{src}-{tgt}").translate(f"{src}b", 30)
        assert found[0].target == f"{tgt}b" and len({one.target for one in found}) == len(found)
        assert [one.target for one in found[:10]] == [row["target"] for row in stored]
        assert found[0].confidence == pytest.approx(stored[0]["confidence"], abs=1e-3)


def test_a_direction_alone_is_the_same_as_with_its_reverse(out, run, tmp_path):
    run(tmp_path, "pairs=[y-x]")
    assert rows(tmp_path, "dictionaries", "y", "x") == rows(out, "dictionaries", "y", "x")


def test_a_new_ranker_links_nothing_again(out, run, tmp_path, monkeypatch):
    shutil.copytree(out, tmp_path, dirs_exist_ok=True)
    monkeypatch.setitem(VERSIONS, "rank", VERSIONS["rank"] + 1)
    monkeypatch.delattr("distbli.pipeline.linking.link_texts")
    (result,) = rows(run(tmp_path, "pairs=[x-y]"), "results")
    assert result["error"] is None
    assert result["provenance"] != rows(out, "results")[0]["provenance"]


def test_a_new_corpus_leaves_the_pairs_of_other_corpora_alone(without_ray, data, tmp_path):
    (folder := tmp_path / "opus").mkdir()

    def results_with(other):
        for side, name in (("x", "en"), ("y", other)):
            shutil.copy(data / f"text/{side}.txt", folder / f"Books.en-{other}.{name}")
        given = f"data.text={folder}", "pairs=[en-*]", f"out={tmp_path / 'out'}"
        without_ray("run", "method=parallel", *given)
        return rows(tmp_path / "out", "results", "en", "fr")

    assert results_with("fr") == results_with("de") != []
