"""The manual's own method and experiment, saved and run as it says."""

import os
import re
import shlex
from pathlib import Path

import pyarrow.parquet as pq

DOCS = Path(__file__).parents[2] / "docs"


def block(language, holding):
    found = re.findall(f"```{language}\n(.*?)```", (DOCS / "sweeps.md").read_text("utf-8"), re.S)
    (one,) = (text for text in found if holding in text)
    return one


def test_a_plug_in_is_swept_beside_its_baseline(distbli, without_ray, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(block("python", "same_prefix"))
    Path("mine.yaml").write_text(block("yaml", "same_prefix"))
    run, compare = map(shlex.split, block("sh", "method.params").replace("\\\n", "").splitlines())
    setting, _, *arguments = run
    quick = "data.max_words=1000", "method.anneal.words=500", "ray.num_cpus=1"
    done = distbli(*arguments, *quick, env=os.environ | dict([setting.split("=")]))
    assert "the confidence is not calibrated" in done.stderr
    rows = pq.read_table("runs/mine/results").to_pylist()
    assert [row["status"] for row in rows] == ["aligned"] * 3
    assert pq.read_table("runs/mine/timings")["stage"].to_pylist().count("finish") == 1
    assert len({row["mrr"] for row in rows}) == 3
    without_ray(*compare[1:])  # in a process that cannot import the plug-in
    labels = re.findall(r"^(\w[^&\n]*) & [^&]*\d", Path("mine.tex").read_text(), re.M)
    assert {"unsupervised", "mine params.lam=0.1", "mine params.lam=1"} <= set(labels)


def test_the_experiment_file_plans_its_six_points(distbli, tmp_path):
    (tmp_path / "base.yaml").write_text("data: {max_words: 2000}")
    (tmp_path / "paper.yaml").write_text(block("yaml", "variants"))
    done = distbli("run", "experiment=paper.yaml", "--dry-run", cwd=tmp_path)
    assert "24 directions to do" in done.stdout
