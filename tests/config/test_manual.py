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


def test_a_new_method_is_one_file_and_one_function(distbli, tmp_path):
    (tmp_path / "prefixes.py").write_text(block("python", "same_prefix"))
    (tmp_path / "prefixes.yaml").write_text(block("yaml", "same_prefix"))
    setting, _, *arguments = shlex.split(block("sh", "prefixes"))
    quick = "data.max_words=2000", "ray.num_cpus=1"
    distbli(*arguments, *quick, cwd=tmp_path, env=os.environ | dict([setting.split("=")]))
    (row,) = pq.read_table(tmp_path / "runs/prefixes/results").to_pylist()
    assert (row["method"], row["status"]) == ("prefixes", "aligned")
    assert row["start"] == "prefixes:same_prefix"
    assert row["p_at_1"] > 0.7


def test_the_experiment_file_plans_its_six_points(distbli, tmp_path):
    (tmp_path / "mine.yaml").write_text(block("yaml", "variants"))
    done = distbli(*shlex.split(block("sh", "mine.yaml"))[1:], cwd=tmp_path)
    assert "24 directions to do" in done.stdout
