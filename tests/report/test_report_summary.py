"""The lines that end a run."""

import json
import shutil

import pytest

from distbli.report import grids
from distbli.report.advice import advice
from distbli.report.summary import print_summary
from distbli.store.results import open_folder, read_results


def test_unaligned_pairs_with_the_same_advice_share_a_line(made_up, capsys):
    scores = {"fr-en": 0.8, "ja-en": 0.0, "zh-en": 0.01, "xx-en": "error"}
    out = made_up([("auto", 0, pair, score) for pair, score in scores.items()])
    print_summary(read_results(open_folder(out)), "OUT")
    error, unaligned, _ = capsys.readouterr().out.splitlines()[-3:]
    assert error.startswith("xx-en ended in an error")
    assert unaligned.startswith("ja-en, zh-en are unaligned, so do not use their dictionaries: ")


AUTO = {"name": "auto", "start": ["identical", "anneal"], "pivots": True}
SUPERVISED = {"name": "supervised", "start": ["seeds", "identical", "anneal"]}
MIXED = SUPERVISED | {"name": "mixed", "optional_seeds": True, "pivots": True}


@pytest.mark.parametrize(
    ("method", "changes", "said", "unsaid"),
    [
        (AUTO, {}, "add a related language", "method=auto"),
        (AUTO | {"pivots": False}, {}, "pivots were off", "method=auto"),
        (AUTO | {"max_pivots": 0}, {}, "drop method.max_pivots=0", "method=auto"),
        (AUTO | {"pivots": False}, {"n_src_words": 900}, "bring more; pivots were", "max_words"),
        (AUTO, {"n_src_words": 1000}, "data.max_words keeps only 1,000 words", "bring more"),
        (AUTO, {"failed_check": "agreement"}, "dictionary is poor", "method=auto"),
        ({"name": "artetxe2017", "start": ["numerals"]}, {}, "try method=auto", "pivots"),
        (AUTO, {"failed_check": "words", "reason": "one row off"}, "one row off", "pivot"),
        (SUPERVISED, {"start": "seeds"}, "seed pairs led to no good map", "method="),
        (SUPERVISED, {}, "did not start from the seed pairs", "add more"),
        (MIXED, {}, "add seed pairs for this pair", "add more"),
    ],
)
def test_advice_names_only_what_the_run_used_or_left_off(made_up, method, changes, said, unsaid):
    [row] = read_results(open_folder(made_up([(method, 0, "fr-en", 0.0)])))
    config = json.dumps({"method": method, "data": {"max_words": 1000}})
    text = advice(row | {"config": config, "start": "anneal"} | changes)
    assert said in text
    assert unsaid not in text


def test_a_run_names_the_pivots_and_a_cut_file(release_files, without_ray, tmp_path):
    vectors = shutil.copytree(release_files / "vectors", tmp_path / "vectors")
    whole = (vectors / "bb.vec").read_bytes()
    (vectors / "bb.vec").write_bytes(whole[: len(whole) // 2].rstrip()[:-2])
    settings = f"data.vectors={vectors}", "method.anneal.restarts=1", "method.pivots=false"
    out = tmp_path / "out"
    done = without_ray("run", *settings, "pairs=[aa-zz,aa-bb]", f"out={out}", check=False)
    without_ray("report", out)
    for text in (done.stdout, (out / "report/index.html").read_text()):
        assert "pivots were off" in text
        assert "try method=auto" not in text
        assert "cut off" in text
        assert "header" not in text.replace("header>", "")


def test_a_table_too_wide_for_the_terminal_is_cut_into_parts(made_up, capsys, monkeypatch):
    monkeypatch.setattr(grids, "_PIPED_WIDTH", 60)
    print_summary(read_results(open_folder(made_up([("unsupervised", 0, "fr-en", 0.8)]))), "OUT")
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    headers = [line[3:] for line in lines if line[:3] == ["mean", "of", "id"]]
    assert len(headers) > 1
    expected = "aligned scored P@1 P@10 MRR coverage P@1 other spelling copying"
    assert " ".join(map(" ".join, headers)) == expected
