"""`distbli run method=lsa`."""

import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli import open_run, run
from distbli.cli.main import main
from distbli.core.errors import ConfigError
from distbli.formats.tables.writers import write_vectors
from distbli.store.schemas import SCHEMAS


@pytest.fixture(scope="module")
def finished(without_ray, data):
    inputs = f"data.text={data / 'text'}", f"data.gold={data / 'gold'}", "pairs=[x-*,y-x]"
    out = data / "out"
    return without_ray("run", "method=lsa", *inputs, f"out={out}", check=False)


def rows(out, table, src="x", tgt="y"):
    filters = [("src", "=", src), ("tgt", "=", tgt)]
    return pq.read_table(out / table, filters=filters).to_pylist()


def lsa(data, out, *overrides):
    return run("method=lsa", f"data.text={data / 'text'}", *overrides, out=out).results.to_pylist()


def test_it_fills_every_table(finished, data):
    out = data / "out"
    assert all(rows(out, table) for table in SCHEMAS)
    (result,) = rows(out, "results")
    assert (result["status"], result["start"], result["n_test"]) == ("aligned", "lsa", 120)
    assert result["p_at_1"] > 0.95
    stages = {row["stage"] for row in pq.read_table(out / "timings").to_pylist()}
    assert stages >= {"load", "lsa", "finish", "dictionary", "score"}


def test_shuffled_lines_are_unaligned_and_have_no_confidence(finished, data):
    out = data / "out"
    assert rows(out, "results", tgt="shuffled")[0]["status"] == "unaligned"
    assert "line n of each file" in finished.stdout
    right, wrong = (
        [row["confidence"] for row in rows(out, "dictionaries", tgt=tgt) if row["rank"] == 1]
        for tgt in ("y", "shuffled")
    )
    assert max(wrong) < 0.1 and 0.7 < np.median(right) < 0.99


def test_texts_that_do_not_match_fail_alone_and_name_both_files(finished, data):
    assert finished.returncode == 1
    short, folder = (rows(data / "out", "results", tgt=tgt)[0] for tgt in ("short", "folder"))
    text = data / "text"
    assert f"{text}/short.txt has 1499 lines but {text}/x.txt has 1500" in short["error"]
    assert f"{text}/folder and {text}/x.txt cannot be paired" in folder["error"]


def test_a_direction_alone_is_the_same_as_with_its_reverse(finished, data, tmp_path, ray_starts):
    lsa(data, tmp_path, "pairs=[y-x]")
    assert rows(tmp_path, "dictionaries", "y", "x") == rows(data / "out", "dictionaries", "y", "x")


def test_stored_work_serves_a_new_direction_and_new_gold(data, tmp_path, ray_starts, monkeypatch):
    assert lsa(data, tmp_path, "pairs=[x-y]")[0]["p_at_1"] is None
    lsa(data, tmp_path, "pairs=[x-y]")
    assert len(ray_starts) == 1
    monkeypatch.delattr("distbli.text.paired.truncated_svd")
    forward, back = lsa(data, tmp_path, "pairs=[x-y,y-x]", f"data.gold={data / 'gold'}")
    assert forward["p_at_1"] > 0.95 and back["status"] == "aligned"


def test_changed_text_is_learned_again(data, tmp_path, ray_starts):
    shutil.copytree(data / "text", tmp_path / "text")
    assert lsa(tmp_path, tmp_path / "out", "pairs=[x-y]")[0]["status"] == "aligned"
    shutil.copy(data / "text/shuffled.txt", tmp_path / "text/y.txt")
    assert lsa(tmp_path, tmp_path / "out", "pairs=[x-y]")[0]["status"] == "unaligned"


def test_translate_and_export_read_it(finished, data, capsys):
    out = str(data / "out")
    main(["translate", out, "x-y", "XB", "nonesuch"])
    assert "yb" in capsys.readouterr().out
    assert main(["export", out, "--pairs", "x-y", "--top-k", "1"]) == 0
    assert "xb\tyb" in capsys.readouterr().out


def test_its_dictionary_seeds_supervised_in_a_sweep_of_both(finished, data, tmp_path, ray_starts):
    stored = open_run(data / "out")
    stored.export_dictionaries(tmp_path / "seeds/x-y.tsv", ["x-y"], top_k=1, max_words=60)
    words = [line.split()[0][1:] for line in (data / "gold/x-y.txt").read_text().splitlines()]
    vectors = np.random.default_rng(0).standard_normal((len(words), 12))
    for side, own in (("x", vectors), ("y", -vectors[:, ::-1])):
        write_vectors(tmp_path / f"vectors/{side}.vec", [side + word for word in words], own)
    inputs = f"data.vectors={tmp_path / 'vectors'}", f"data.seeds={tmp_path / 'seeds'}"
    settings = ("method=lsa,supervised", "method.contrastive=false", "pairs=[x-y]")
    results = lsa(data, tmp_path / "out", *inputs, *settings, f"data.gold={data / 'gold'}")
    by_method = {row["method"]: row for row in results}
    assert by_method["lsa"]["start"] == "lsa" and '"name": "text"' in by_method["lsa"]["config"]
    restarts = rows(tmp_path / "out", "restarts")
    assert [row["n_seeds"] for row in restarts if row["start"] == "seeds"] == [60]
    assert by_method["supervised"]["p_at_1"] > 0.9


def test_case_is_kept_when_asked(tmp_path, write_text, parallel_lines, ray_starts):
    source, target = parallel_lines
    write_text(tmp_path, {"text/x.txt": map(str.upper, source), "text/y.txt": target})
    lsa(tmp_path, tmp_path / "out", "pairs=[x-y]", "data.lowercase=false")
    assert all(row["source"].isupper() for row in rows(tmp_path / "out", "dictionaries"))
    assert open_run(tmp_path / "out").pair("x-y").translate("XB", 1)[0].target == "yb"


def test_units_cut_short_are_done_again(data, tmp_path, ray_starts):
    lsa(data, tmp_path, "pairs=[x-y]")
    for file in tmp_path.glob("units/*"):
        file.write_bytes(b"")
    assert lsa(data, tmp_path, "pairs=[y-x]")[0]["status"] == "aligned"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("data.text=null", "method=lsa needs data.text"),
        ("method=auto", "data.text needs method=mixed, parallel or lsa"),
        ("method.start=[lsa,anneal]", "cannot stand beside other starts"),
    ],
)
def test_a_bad_setting_is_refused(data, tmp_path, ray_starts, setting, message):
    with pytest.raises(ConfigError, match=message):
        lsa(data, tmp_path, setting)
