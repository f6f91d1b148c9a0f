"""Second tries, routes that vouch, and stored results that the words contradict."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli import open_run, read_vectors
from distbli.align import starts, verdict, witnesses
from distbli.formats.tables.writers import write_vectors
from distbli.pipeline.versions import VERSIONS
from distbli.report.advice import advice

ALIGNING = {"start", "restart", "route", "finish"}


def confidences(job):
    """The highest stored confidence, and the highest that the stored map gives anew."""
    entries = open_run(job.out).pair("pt-es").translate(["casa", "mulher"], top_k=15)
    stored = job.table("dictionaries")["confidence"].to_numpy().max()
    return stored, max(entry.confidence for entry in entries)


def test_a_new_verdict_judges_a_stored_map_without_aligning_again(job, monkeypatch, caplog):
    def sees_nothing(*_) -> None:
        return None

    words, vectors = read_vectors(job.vectors / "pt.vec")
    write_vectors(job.vectors / "pt.vec", words[1:], vectors[:-1])
    run = "es-pt,pt-es", "method.anneal.words=500"
    with monkeypatch.context() as earlier:
        earlier.setitem(VERSIONS, "verdict", 1)
        earlier.setattr(witnesses, "contradiction", sees_nothing)
        assert job.run(*run).rows["pt-es"]["status"] == "aligned"
    assert min(confidences(job)) > 0.05
    again = job.run(*run)
    assert not ALIGNING & set(again.stages)
    for row in again.rows.values():
        assert (row["status"], row["failed_check"]) == ("unaligned", "words")
        assert advice(row).startswith("the words of pt are one row off their vectors")
    assert max(confidences(job)) <= 0.05
    assert "do not use its translations: the words of pt" in caplog.text
    job.add("fr")  # no other language can help it
    assert not job.run(*run).needed_ray


def test_one_table_under_two_names_is_warned_of(job, caplog):
    shutil.copy(job.vectors / "it.vec", job.vectors / "pt.vec")
    job.run("es-it,es-pt", "dictionary.max_words=0", "data.max_words=300")
    assert caplog.text.count("hold the same words and vectors") == 1
    assert "it and pt hold" in caplog.text


@pytest.fixture
def distant(tmp_path, run_here, monkeypatch):
    """Runs among noisy copies of `aa`. Each is aligned with it, but `bb` is far from `cc`."""
    rng, folder = np.random.default_rng(0), tmp_path / "vectors"
    folder.mkdir()
    meaning = rng.standard_normal((400, 40))
    for name, noise in {"aa": 0.1, "bb": 0.95, "cc": 0.95, "dd": 0.3, "zz": 100}.items():
        turn = np.linalg.qr(rng.standard_normal((40, 40)))[0]
        vectors = (meaning + noise * rng.standard_normal(meaning.shape)) @ turn
        own = {"bb": {0}, "cc": {1}}.get(name, {0, 1})  # bb and cc share no word
        words = [("" if row % 3 in own else name) + chr(0x4E00 + row) for row in range(400)]
        write_vectors(folder / f"{name}.vec", words, vectors)

    def run(pairs, *overrides):
        inputs = f"data.vectors={folder}", f"out={tmp_path / 'out'}", f"pairs=[{pairs}]"
        return run_here(*inputs, "dictionary.max_words=0", "method.start=[identical]", *overrides)

    run.out = tmp_path / "out"
    return run


@pytest.mark.parametrize("pairs", ["bb-cc,bb-zz", "bb-cc,aa-*,bb-dd,bb-zz"], ids=["pivot", "hub"])
def test_a_sound_route_vouches_for_a_borderline_signal_and_never_for_noise(distant, pairs):
    rows = distant(pairs).rows
    row = rows["bb-cc"]
    assert row["signal"] < 1.35
    assert (row["status"], len(row["via"])) == ("aligned", 1)
    assert int(re.search(r"route agreement is (\d+)%", row["reason"])[1]) > 50
    entries = open_run(distant.out).pair("cc-bb").dictionary(top_k=1).to_pylist()
    assert np.mean([one["source"][-1] == one["target"][-1] for one in entries]) > 0.5
    assert max(one["confidence"] for one in entries) > 0.05
    assert {row["status"] for name, row in rows.items() if "zz" in name} == {"unaligned"}
    assert not distant(pairs).needed_ray


def test_weak_legs_vouch_for_nothing(distant, monkeypatch):
    monkeypatch.setattr(verdict, "ALIGNED_SIGNAL", 9)
    assert distant("bb-cc").rows["bb-cc"]["reason"].endswith("no route vouched for it")


def test_a_route_that_disagrees_vouches_for_nothing(distant, monkeypatch):
    monkeypatch.setattr(verdict, "MIN_ROUTE_AGREEMENT", 1)
    assert distant("bb-cc").rows["bb-cc"]["status"] == "unaligned"


def test_a_start_that_promised_too_much_is_not_the_last(distant, monkeypatch, tmp_path):
    monkeypatch.setattr(verdict, "PROMISING_SIGNAL", 0.1)
    (tmp_path / "aa-dd.txt").write_text("一 丁\n丁 一\n", "utf-8")
    row = distant("aa-dd", "method.start=[seeds,identical]", f"data.seeds={tmp_path}").rows["aa-dd"]
    assert (row["status"], row["start"]) == ("aligned", "identical")
    tried = pq.read_table(distant.out / "restarts").to_pylist()
    assert [(one["start"], one["selected"]) for one in tried] == [
        ("seeds", False),
        ("identical", True),
    ]


@pytest.mark.parametrize("promising", [1.3, 0.1], ids=["at-chance", "promising"])
def test_seeds_are_kept_where_no_start_passes(distant, monkeypatch, tmp_path, promising):
    """Any start of noise can have the best signal, and be taken for a promising one."""
    real = starts.from_pairs

    def flattering(name, source, target, pairs) -> starts.Attempt:
        attempt = real(name, source, target, pairs)
        factor = 0.01 if name == "seeds" else 1
        settled = replace(attempt.settled, objective=factor * attempt.objective)
        return replace(attempt, settled=settled)

    monkeypatch.setattr(starts, "from_pairs", flattering)
    monkeypatch.setattr(verdict, "PROMISING_SIGNAL", promising)
    (tmp_path / "aa-zz.txt").write_text("一 一\n丁 丁\n", "utf-8")
    settings = "method.start=[seeds,identical]", "method.pivots=false", f"data.seeds={tmp_path}"
    row = distant("aa-zz", *settings).rows["aa-zz"]
    assert (row["status"], row["start"]) == ("unaligned", "seeds")
    tried = pq.read_table(distant.out / "restarts").to_pylist()
    assert [one["start"] for one in tried if one["selected"]] == ["seeds"]
    assert max(tried, key=lambda one: one["signal"])["start"] == "identical"
