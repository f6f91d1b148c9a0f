"""A folder that a release wrote opens whole, and a run brings it up to date.

Each archive holds `out/` with its inputs, and what that release's own commands said of it.
make_folder.py wrote them, and they are never made again.
"""

import csv
import json
import os
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from released.make_folder import RUNS

from distbli import open_run
from distbli.store import upgrade
from distbli.store.results import open_folder
from distbli.store.schemas import SCHEMAS, TABLES, Piece

RELEASES = ("6abc5d3", "4e5b564")


@pytest.fixture(params=RELEASES)
def release(request, tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name(f"{request.param}.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)
    return request.param


def said():
    return json.loads(Path("said.json").read_text())


def files():
    return {file: file.stat().st_mtime_ns for file in Path("out").rglob("*")}


def results():
    rows = open_run("out").results.to_pylist()
    return {(row["method"], row["src"], row["tgt"]): row for row in rows}


def rows(text, delimiter="\t"):
    return list(csv.DictReader(text.splitlines(), delimiter=delimiter))


def assert_same(line, now, then):
    """Translations that are worked out anew come from today's ranker: their first word stays."""
    is_stored = not line.startswith("translate") or "-k 3" in line
    now, then = (rows(text, "," if "csv" in line else "\t") for text in (now, then))
    assert then, line
    if is_stored and "nonsense" not in line:
        assert [{column: row.get(column) for column in then[0]} for row in now] == then, line
    else:
        assert first_choices(now) == first_choices(then), line


def first_choices(table):
    return [(row["source"], row["target"]) for row in table if row["rank"] == "1"]


def test_its_exports_and_translations_are_as_they_were_and_nothing_is_written(release, without_ray):
    for inputs in ("vectors", "text", "gold"):
        shutil.rmtree(inputs)
    before = files()
    for line, then in said().items():
        if "nonsense" not in line:
            assert_same(line, without_ray(*shlex.split(line)).stdout, then)
    assert files() == before


@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the extra [encoder]")
@pytest.mark.parametrize("release", ["4e5b564"], indirect=True)
def test_its_encoder_translates_phrases(release, distbli):
    line, then = next((line, then) for line, then in said().items() if "nonsense" in line)
    cache = {"HF_HUB_CACHE": str(Path("models").resolve()), "HF_HUB_OFFLINE": "1"}
    assert "encoder" in then
    assert_same(line, distbli(*shlex.split(line), env=os.environ | cache).stdout, then)


def test_its_report_has_every_page_with_its_scores_and_words(release, without_ray):
    without_ray("report", "out")
    assert all(
        Path("out/report", name).exists() for name in json.loads(Path("pages.json").read_text())
    )
    row = results()["supervised", "aa", "bb"]
    page = Path(f"out/report/{row['config_id']}_0_aa~bb.html").read_text()
    assert f"{100 * row['p_at_1']:.1f}" in page and "bbbj" in page


def test_its_vectors_and_map_are_whole(release):
    run = open_run("out")
    for (method, src, tgt), row in results().items():
        if row["n_test"] and method != "encoder":
            pair = run.pair(f"{src}-{tgt}", config=method)
            assert pair.evaluate(f"gold/{src}-{tgt}.txt").p_at_1 == pytest.approx(row["p_at_1"])
            assert len(pair.vectors()[0].words) == row["n_src_words"]


def test_a_run_replaces_its_own_results_and_the_others_stay(release, without_ray):
    before = results()
    for method in ("supervised", "lsa"):
        without_ray("run", *RUNS[method].split(), "out=out")
    after = results()
    assert after.keys() == before.keys()
    for key, row in after.items():
        if key[0] in ("supervised", "lsa"):
            assert row["provenance"] != before[key]["provenance"]
            assert (row["config_id"], row["status"]) == (before[key]["config_id"], "aligned")
            # A setting that is new needs a line in upgrade.py.
            assert json.loads(row["config"]) == json.loads(before[key]["config"])
        else:
            assert row == before[key]
    line = next(line for line in said() if "export" in line and "auto" in line)
    assert_same(line, without_ray(*shlex.split(line)).stdout, said()[line])
    assert json.loads(Path("out/distbli.json").read_text()) == {"distbli_format_version": 2}
    for table, schema in TABLES.items():
        assert {tuple(pq.read_schema(file).names) for file in Path("out", table).iterdir()} == {
            tuple(schema.names)
        }
    assert duckdb.sql("select count(*) from 'out/results/*.parquet'").fetchall() == [(len(after),)]


def test_a_result_stays_where_its_run_fails(release, without_ray):
    Path("vectors/bb.vec").write_text("no vectors\n")
    assert without_ray("run", *RUNS["supervised"].split(), "out=out", check=False).returncode
    line = next(line for line in said() if "export" in line and "supervised" in line)
    assert_same(line, without_ray(*shlex.split(line)).stdout, said()[line])


def test_its_results_get_a_way_and_a_reason(release):
    stored = results()
    assert [stored[key]["way"] for key in [("auto", "aa", "bb"), ("lsa", "xx", "yy")]] == [
        "direct",
        "lsa",
    ]
    assert stored["auto", "aa", "bb"]["failed_check"] is None
    assert stored["auto", "aa", "zz"]["failed_check"] == "signal"
    assert "under the 1.35 needed" in stored["auto", "aa", "zz"]["reason"]


def test_a_large_pair_gets_its_shortcuts_and_a_stored_status_stands(release):
    file = Path("out/results", Piece.of(results()["auto", "aa", "bb"]).file_name)
    table = pq.read_table(file)
    large = {"start": "hub", "n_src_words": 50_000, "n_tgt_words": 50_000, "signal": 1.0}
    pq.write_table(pa.Table.from_pylist([table.to_pylist()[0] | large], table.schema), file)
    row = results()["auto", "aa", "bb"]
    assert row["way"] == {"6abc5d3": "hub", "4e5b564": "joined+quick+index"}[release]
    assert (row["status"], row["failed_check"]) == ("aligned", None)


def test_an_added_column_gets_its_value_in_old_files(release, monkeypatch):
    schema = SCHEMAS["timings"].append(pa.field("unit", pa.string()))
    schema = schema.append(pa.field("name", pa.string()))
    monkeypatch.setitem(SCHEMAS, "timings", schema)
    monkeypatch.setitem(TABLES, "timings", schema)
    added = {"unit": "s", "name": lambda table: table["stage"]}
    monkeypatch.setitem(upgrade._ADDED_COLUMNS, "timings", added)
    read = (folder := open_folder("out")).read_table("timings").to_pydict()
    assert set(read["unit"]) == {"s"} and read["name"] == read["stage"]
    with folder.writing():
        assert pq.read_table("out/timings").to_pydict() == read
