"""A folder that release 0.1.0 wrote stays readable, and its finished work is never redone.

release-0.1.0.zip holds `out/`, which `COMMANDS` wrote, and their inputs. Never remake it.
The languages aa, bb, cc and dd are rotated copies of 200 random vectors, and zz is noise. Word `n`
of aa is `aa` and the digits of `n` as letters. Every fourth word has a spelling that its language
shares with others, but cc and dd share none with each other. In `text/`, `x...` translates `y...`.
"""

import os
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from distbli import open_run

WRITTEN_NS = 1_700_000_000_123_456_789  # the inputs' modification time, which a zip file rounds
_VECTORS = "data.vectors=vectors", "data.gold=gold"
COMMANDS = {
    "auto": [*_VECTORS, "pairs=[aa-bb,bb-aa,aa-zz]", "method.anneal.restarts=2"],
    "supervised": [*_VECTORS, "pairs=[aa-bb]", "method=supervised", "data.seeds=seeds"],
    "pivot": [*_VECTORS, "pairs=[cc-dd]", "method.name=pivot", "method.start=[identical]"],
    "lsa": [
        *("data.text=text", "data.gold=gold", "pairs=[xx-yy]"),
        *("method=lsa", "method.lsa.dimensions=20", "dictionary.top_k=3"),
    ],
}
RESULTS = {
    ("auto", "aa-bb"): ("c84e649c98", "aligned", []),
    ("auto", "aa-zz"): ("c84e649c98", "unaligned", []),
    ("auto", "bb-aa"): ("c84e649c98", "aligned", []),
    ("pivot", "cc-dd"): ("cb3bbd42a5", "aligned", ["aa"]),
    ("lsa", "xx-yy"): ("cbcfaf46a6", "aligned", []),
    ("supervised", "aa-bb"): ("ccaa21bc3d", "aligned", []),
}


@pytest.fixture
def out(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("release-0.1.0.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "out"


def restore_times():
    for file in Path().glob("*/*"):
        if file.parts[0] != "out":
            os.utime(file, ns=(WRITTEN_NS, WRITTEN_NS))


def results(out):
    return {
        (row["method"], f"{row['src']}-{row['tgt']}"): (row["config_id"], row["status"], row["via"])
        for row in open_run(out).results.to_pylist()
    }


def aligning_done(out):
    """The files under maps/, and the units that aligned something."""
    maps = {(file.name, file.stat().st_mtime_ns, file.read_bytes()) for file in out.glob("maps/*")}
    timings = pq.read_table(out / "timings").to_pylist()
    stages = "start", "restart", "route", "finish", "map", "lsa"
    return maps, {(row["stage"], row["start"]) for row in timings if row["stage"] in stages}


def assert_whole(out, without_ray):
    assert results(out) == RESULTS
    run = open_run(out)
    for row in run.results.to_pylist():
        if row["status"] != "aligned":
            continue
        name, config = f"{row['src']}-{row['tgt']}", row["config_id"]
        gold = dict(map(str.split, Path(f"gold/{name}.txt").read_text().splitlines()))
        word = next(word for word in gold if word != gold[word])
        pair = run.pair(name, config=config)
        assert row["p_at_1"] > 0.9
        assert pair.evaluate(gold).p_at_1 > 0.9
        assert pair.translate(word, top_k=15)[0].target == gold[word]  # beyond the written ranks
        assert pair.reversed().translate(gold[word])[0].target == word
        assert len(pair.vectors()[0].words) == row["n_src_words"]
        concepts = run.lexicon([pair.src, pair.tgt], config=config).to_pylist()
        assert (word, gold[word]) in {(one[pair.src], one[pair.tgt]) for one in concepts}

        chosen = "--config", config, "--format", "muse"
        line = f"{word} {gold[word]}"
        assert without_ray("translate", out, name, word, *chosen).stdout == f"{line}\n"
        exported = without_ray("export", out, "--pairs", name, *chosen).stdout.splitlines()
        assert line in exported
        assert len(exported) == row["n_src_words"]


def test_it_opens_whole(out, without_ray):
    for inputs in ("vectors", "text"):
        shutil.rmtree(inputs)
    assert_whole(out, without_ray)
    assert "supervised" in without_ray("compare", out).stdout
    without_ray("report", out)
    assert len(list(out.glob("report/c*~*.html"))) == len(RESULTS)


def test_changed_vectors_are_aligned_again(out, without_ray):
    restore_times()
    maps, units = aligning_done(out)
    header, first, second, *rest = Path("vectors/bb.vec").read_text().splitlines(keepends=True)
    Path("vectors/bb.vec").write_text("".join([header, second, first, *rest]))
    without_ray("run", *COMMANDS["supervised"], "out=out")
    maps_now, units_now = aligning_done(out)
    assert maps_now - maps
    assert units_now - units
