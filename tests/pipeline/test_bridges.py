"""Composing on the bundled sample: Swahili has only text, and Spanish only vectors."""

import gzip
import shutil
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli import open_run
from distbli.cli.main import main
from distbli.core.errors import ConfigError
from distbli.formats.tables.writers import write_vectors
from distbli.pipeline.run_config import SAMPLE

GOLD = "watu\tpersonas\nwatu\tgente\nafya\tsalud\nna\ty\nkatika\ten\nsiku\tdías\nsiku\tdía\n"


def write_text(folder, lines):
    for name in ("en", "fr", "sw"):
        text = gzip.decompress((SAMPLE / f"text/{name}.txt.gz").read_bytes()).decode()
        (folder / f"text/{name}.txt").write_text("\n".join(text.split("\n")[:lines]), "utf-8")


@pytest.fixture(scope="module")
def template(tmp_path_factory, narrow_sample):
    folder = tmp_path_factory.mktemp("bridges")
    for name in ("text", "vectors", "gold"):
        (folder / name).mkdir()
    write_text(folder, 500)
    for name in ("en", "es", "fr"):
        write_vectors(folder / f"vectors/{name}.vec", *narrow_sample(name, 1000))
    (folder / "gold/sw-es.tsv").write_text(GOLD, "utf-8")
    return folder


@pytest.fixture
def job(template, tmp_path, run_here):
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)
    out = tmp_path / "out"
    settings = [f"data.{name}={tmp_path / name}" for name in ("text", "vectors", "gold")]
    settings += [f"out={out}", "dictionary.top_k=10", "ray.num_cpus=1"]

    def run(pairs, *overrides):
        return run_here(*settings, f"pairs=[{pairs}]", *overrides)

    def entries(pair):
        (file,) = out.glob(f"dictionaries/*_{pair.replace('-', '~')}.parquet")
        return pq.read_table(file)

    def stamp(pair):
        (file,) = out.glob(f"results/*_{pair.replace('-', '~')}.parquet")
        return file.stat().st_mtime_ns

    return SimpleNamespace(
        folder=tmp_path, out=out, settings=settings, run=run, entries=entries, stamp=stamp
    )


def test_a_pair_with_nothing_in_common_is_composed_and_kept_up_to_date(job, caplog, capsys):
    assert main(["run", *job.settings, "pairs=[sw-en,sw-es]", "--dry-run"]) == 0
    assert "1 to compose: sw-es\n    way via en: sw-es" in capsys.readouterr().out

    rows = job.run("sw-en,sw-es").rows
    assert set(rows) == {"sw-en", "en-es", "sw-es"} and "also running en-es" in caplog.text
    row = rows["sw-es"]
    assert (row["status"], row["way"], row["via"]) == ("aligned", "via", ["en"])
    assert row["n_test"] >= 4 and row["p_at_1"] >= 0.75
    assert job.entries("sw-es")["origin"].unique().to_pylist() == ["via en"]

    written = job.stamp("sw-es")
    for pairs in ("sw-en,sw-es", "sw-es", "sw-es,es-en"):
        assert "sw-es" not in job.run(pairs).redone and job.stamp("sw-es") == written

    (job.folder / "gold/sw-es.tsv").write_text(f"{GOLD}maji\tagua\n", "utf-8")
    assert job.run("sw-es").stages == ["score"]

    before = job.entries("sw-es")
    write_text(job.folder, 400)
    job.run("sw-en")
    open_run(job.out).pair("sw-es")
    assert "sw-es was composed from legs that have changed" in caplog.text
    assert job.run("sw-es").redone == {"sw-es"} and job.entries("sw-es") != before

    assert job.run("sw-es,fr-sw,fr-es").rows["sw-es"]["via"] == ["en", "fr"]
    origins = job.entries("sw-es")["origin"].unique().to_pylist()
    assert set(origins) == {"via en", "via fr", "via en+fr"}

    assert main(["report", str(job.out)]) == 0
    (page,) = job.out.glob("report/*sw~es.html")
    assert "composed from sw-en and en-es, and from fr-sw and fr-es" in page.read_text("utf-8")
    assert "sw-es" not in str(open_run(job.out).export_vectors(job.folder / "exported"))


def test_a_direction_that_was_never_run_is_served_as_a_run_would_write_it(job, caplog):
    job.run("en-sw,es-en")
    run = open_run(job.out)
    looked_up = run.pair("sw-es").translate(["Afya", "watu"], 3)
    assert caplog.messages[-1] == "sw-es was not run, so it is composed from en-sw and es-en"
    assert (looked_up[0].target, looked_up[0].origin) == ("salud", "via en")
    assert run.term_sheet(["salud"], ["es-sw"])["sw"].to_pylist() == ["afya"]
    with pytest.raises(ConfigError, match="has no pair sw-sw"):
        run.pair("sw-sw")

    assert set(job.run("sw-es").redone) == {"sw-es"}
    stored = open_run(job.out).pair("sw-es").translate(["Afya", "watu"], 3)
    assert [found.target for found in stored] == [found.target for found in looked_up]


def test_a_pair_that_fails_is_composed_once_its_missing_leg_has_run(job):
    noise = np.random.default_rng(0).normal(size=(1000, 100))
    write_vectors(job.folder / "vectors/sw.vec", [f"w{row}" for row in range(1000)], noise)
    settings = "method.pivots=false", "dictionary.max_words=50"

    rows = job.run("sw-en,sw-es", *settings).rows
    assert rows["sw-es"]["way"] == "via" and "did not align" in rows["sw-es"]["reason"]
    assert rows["en-es"]["status"] == "aligned"
    for pairs in ("sw-en,sw-es", "sw-es"):
        assert not job.run(pairs, *settings).redone

    # With vectors alone the failure stands, as it does under auto.
    alone = job.run("sw-es,en-es", *settings, "method=mixed", "data.text=null", "data.name=alone")
    assert alone.rows["sw-es"]["status"] == "unaligned"


def test_its_own_seeds_go_first_and_without_a_bridge_it_is_an_error(job):
    (job.folder / "seeds").mkdir()
    (job.folder / "seeds/es-sw.tsv").write_text("bienestar\tafya\n")
    job.run("sw-es", f"data.seeds={job.folder / 'seeds'}", "dictionary.max_words=0")
    found = open_run(job.out).pair("sw-es").translate("afya", 2)
    assert [(each.target, each.origin) for each in found] == [
        ("bienestar", "seeds"),
        ("salud", "via en"),
    ]

    for name in ("en", "fr"):
        (job.folder / f"vectors/{name}.vec").unlink()
    row = job.run("sw-es", "data.name=apart").rows["sw-es"]
    assert row["status"] == "error" and "no third language is aligned with both" in row["error"]
