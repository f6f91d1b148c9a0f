"""Running again with the same out does only what is missing or stale."""

import asyncio
import errno
import itertools
import shutil
import threading
import time
from types import SimpleNamespace

import pytest
from pyarrow.fs import LocalFileSystem

from distbli.align import starts
from distbli.cli.main import main
from distbli.config.compose import compose_sweep
from distbli.core.errors import ConfigError, StoreError, UnitError, WorkersLost
from distbli.execution import running
from distbli.execution.inline import InlinePool
from distbli.formats import locations
from distbli.formats.text.corpora import TextFiles
from distbli.pipeline import load
from distbli.pipeline import run as driver
from distbli.pipeline.job import JobRunner
from distbli.pipeline.planning import make_plan
from distbli.pipeline.run_config import SAMPLE, Config
from distbli.pipeline.texts import Reading, Text
from distbli.pipeline.versions import VERSIONS
from distbli.store.journal import Published
from distbli.store.schemas import Piece
from distbli.text.text_settings import TokenSettings


def test_a_finished_job_computes_and_writes_nothing(job):
    first = job.run("es-pt,pt-es")
    assert first.stages.count("finish") == 1  # one alignment serves both directions
    files = job.files()
    again = job.run("es-pt,pt-es")
    assert not again.needed_ray
    assert again.rows == first.rows
    assert job.files() == files


def test_new_gold_only_rescores(job, tmp_path):
    assert job.run("es-pt").rows["es-pt"]["p_at_1"] is None
    kept = job.files("dictionaries/*") | job.files("lexicon/*") | job.files("maps/*")
    scored = job.run("es-pt", f"data.gold={SAMPLE / 'gold'}")
    assert scored.stages == ["score"]
    assert scored.rows["es-pt"]["p_at_1"] > 0.5

    (gold := tmp_path / "gold").mkdir()
    (gold / "es-pt.txt").write_text("de de\nel que\n")
    assert job.run("es-pt", f"data.gold={gold}").rows["es-pt"]["n_test"] == 2
    assert sorted(job.table("predictions")["source"].to_pylist()) == ["de", "el"]

    assert job.run("es-pt").rows["es-pt"]["n_test"] == 2
    assert kept.items() <= job.files().items()


def test_a_file_that_has_gone_costs_no_finished_result(job, capsys):
    files = "data.vectors={" + ",".join(f"{n}:{job.vectors}/{n}.vec" for n in ("es", "pt")) + "}"
    first, kept = job.run("es-pt", files), job.files()
    (job.vectors / "pt.vec").unlink()
    assert job.run("es-pt", files).rows == first.rows
    assert job.files() == kept
    main(["run", *first.settings, files, "pairs=[es-pt]", f"out={job.out}", "--dry-run"])
    assert "the files of pt cannot be read" in capsys.readouterr().err


def test_a_frequency_list_of_no_language_is_refused(job):
    with pytest.raises(ConfigError, match="unknown language 'spa'; found es, it, pt"):
        job.run("es-pt", "data.frequencies={spa:list.txt}")


def test_a_stopped_run_does_not_read_on_through_a_corpus(monkeypatch, tmp_path):
    reading, count = threading.Event(), itertools.count()

    def slow_lines(*_):
        while next(count) < 3000:
            reading.set()
            time.sleep(0.01)
            yield "a line"

    async def cut_short():
        task = asyncio.ensure_future(asyncio.to_thread(text.read))
        await asyncio.to_thread(reading.wait)
        task.cancel()

    (tmp_path / "en.txt").write_text("a line")
    text = Text(
        "en", TextFiles(str(tmp_path / "en.txt")), "", Reading(TokenSettings(), True, "utf-8")
    )
    monkeypatch.setattr("distbli.formats.text.text_files.read_lines", slow_lines)
    running.inline(lambda _: cut_short())
    assert next(count) < 3000


def test_changed_vectors_redo_their_own_pairs(job):
    job.run("es-pt,es-it")
    kept = job.files("*/*es~pt*")
    lines = (job.vectors / "it.vec").read_text().splitlines(keepends=True)
    renamed = [f"new_{line}" for line in lines[-50:]]
    (job.vectors / "it.vec").write_text("".join(lines[:-50] + renamed))
    assert job.run("es-pt,es-it").redone == {"es-it"}
    assert kept.items() <= job.files().items()
    assert len(job.table("results")) == 2
    assert len(job.table("dictionaries")) == 2 * 1000 * 3
    assert any(word.startswith("new_") for word in job.table("lexicon")["word"].to_pylist())


def test_vectors_saved_again_are_not_aligned_again(job):
    job.run("es-pt")
    job.add("pt")
    assert set(job.run("es-pt").stages) <= {"dictionary"}


def test_a_new_language_or_hub_gives_only_unaligned_pairs_another_chance(job):
    job.add("xx")
    (job.vectors / "it.vec").unlink()
    rows = job.run("es-pt,es-xx").rows
    assert [row["status"] for row in rows.values()] == ["aligned", "unaligned"]
    assert set(job.table("lexicon")["language"].to_pylist()) == {"es", "pt"}
    assert not job.run("es-pt,es-xx").needed_ray
    job.add("it")
    assert job.run("es-pt,es-xx").redone == {"es-xx"}
    assert job.run("es-pt,es-xx,it-pt").redone == {"it-pt"}
    with_hub = make_plan(compose_sweep(Config, [*job.settings, "pairs=[*-*]"]))
    assert {Piece.of(row).pair for row in with_hub.done} == {"es-pt", "it-pt"}


def test_the_lexicon_covers_pairs_of_earlier_runs(job):
    job.run("es-pt")
    job.run("it-pt")
    lexicon = job.table("lexicon").to_pylist()
    concept = next(row["concept"] for row in lexicon if row["word"] == "ciudad")
    words = {(row["language"], row["word"]) for row in lexicon if row["concept"] == concept}
    assert words >= {("es", "ciudad"), ("it", "città"), ("pt", "cidade")}


@pytest.mark.parametrize("folder", ["dictionaries", "maps", "vectors", "results", "lexicon"])
def test_what_was_deleted_is_made_again(job, folder):
    job.run("es-pt")
    tables = job.table("dictionaries"), job.table("lexicon")
    shutil.rmtree(job.out / folder)
    job.run("es-pt")
    assert any((job.out / folder).iterdir())
    assert (job.table("dictionaries"), job.table("lexicon")) == tables


def test_units_cut_short_by_a_power_cut_are_done_again(job):
    job.run("es-pt")
    dictionaries = job.table("dictionaries")
    for at, file in enumerate(job.files("units/*")):
        file.write_bytes(file.read_bytes()[: 100 * (at % 2)])
    shutil.rmtree(job.out / "results")
    assert "start" in job.run("es-pt").stages
    assert job.table("dictionaries") == dictionaries


def test_a_bad_language_fails_its_own_pairs_only(job):
    (job.vectors / "it.vec").write_text("this is no table of vectors\n")
    rows = job.run("*-*").rows
    assert {pair for pair, row in rows.items() if row["status"] == "aligned"} == {"es-pt", "pt-es"}
    errors = [row["error"] for row in rows.values() if row["status"] == "error"]
    assert len(errors) == 4
    assert all("it.vec" in error for error in errors)
    assert "it" not in job.table("dictionaries")["tgt"].to_pylist()
    assert "it" not in job.table("lexicon")["language"].to_pylist()
    job.add("it")
    assert job.run("*-*").redone == {"es-it", "it-es", "it-pt", "pt-it"}


def test_a_units_own_error_is_not_retried_and_fails_only_its_pair(job, monkeypatch):
    failures, real = [], starts.from_pairs

    def failing(name, source, target, pairs):
        if "città" in target.rows:
            failures.append(name)
            raise ZeroDivisionError("no luck")
        return real(name, source, target, pairs)

    monkeypatch.setattr(starts, "from_pairs", failing)
    rows = job.run("es-it,es-pt").rows
    assert len(failures) == 1
    assert "ZeroDivisionError: no luck" in rows["es-it"]["error"]
    assert rows["es-pt"]["status"] == "aligned"


@pytest.mark.parametrize(
    ("word", "error", "status"),
    [
        ("ciudad", UnitError, "error"),
        ("città", UnitError, "unaligned"),
        ("città", WorkersLost, "error"),
    ],
)
def test_a_pivot_is_passed_over_for_its_own_error_only(job, monkeypatch, word, error, status):
    """After lost workers another run could find a route, so no verdict may be stored."""
    real = InlinePool.call

    async def failing(pool, stage, function, arguments, *more, **options):
        if stage == "spectrum" and word in arguments[0].load().rows:
            raise error("no luck")
        return await real(pool, stage, function, arguments, *more, **options)

    job.add("xx")
    monkeypatch.setattr(InlinePool, "call", failing)
    assert job.run("es-xx", "method.max_pivots=0").rows["es-xx"]["status"] == status


def test_a_new_version_of_loading_reads_the_languages_again(job, monkeypatch):
    job.run("es-pt")
    real = load.read_vectors
    monkeypatch.setattr(load, "read_vectors", lambda file, **_: real(file, max_words=900))
    monkeypatch.setitem(VERSIONS, "load", VERSIONS["load"] + 1)
    assert job.run("es-pt").rows["es-pt"]["n_src_words"] == 900


class FillingDisk(LocalFileSystem):
    """Cuts each file short once `room` files are written."""

    room = 0

    def open_output_stream(self, path, **options):
        self.room -= 1
        if self.room >= 0:
            return super().open_output_stream(path, **options)
        with super().open_output_stream(path, **options) as stream:
            stream.write(b"PAR1")
        raise OSError(errno.ENOSPC, "full")


@pytest.mark.parametrize("room", [2, 6, 9])
def test_a_full_disk_is_one_clear_error_and_damages_nothing(job, monkeypatch, room):
    job.run("es-pt")
    kept, disk, resolve = job.files("*/*es~pt*"), FillingDisk(), locations.resolve
    disk.room = room
    with monkeypatch.context() as patch:
        patch.setattr(locations, "resolve", lambda location: (disk, resolve(location)[1]))
        with pytest.raises(StoreError, match="out cannot be written: No space left on device"):
            job.run("es-pt,it-pt")
    assert kept.items() <= job.files().items()
    assert not job.files(".partial/*")
    assert job.table("results")["src"].to_pylist() == ["es"]
    assert job.run("es-pt,it-pt").redone == {"it-pt"}


def test_an_out_that_cannot_be_made_is_refused_before_ray_starts(tmp_path, distbli):
    (tmp_path / "file").touch()
    done = distbli("run", "pairs=[es-pt]", f"out={tmp_path / 'file' / 'out'}", check=False)
    assert done.returncode == 2
    assert "cannot be written: Not a directory" in done.stderr.splitlines()[-1]


def test_jobs_in_flight_do_not_grow_with_the_pairs(job, monkeypatch):
    for number in range(20):
        (job.vectors / f"l{number}.vec").write_text("".join(f"w{n} 1 {n}\n" for n in range(20)))
    running, most = set(), []

    async def counted(_, one):
        running.add(one.pair)
        most.append(len(running))
        await asyncio.sleep(0)
        running.remove(one.pair)
        return Published()

    monkeypatch.setattr(JobRunner, "run", counted)
    job.run("*-*")
    assert len(most) == 23 * 22 // 2
    assert max(most) == 1
    assert driver.job_limit(SimpleNamespace(workers=2, idle=2), in_progress=200) == 16


def test_a_dry_run_prints_the_plan_and_writes_nothing(job, distbli):
    settings = "method.contrastive=false", f"data.vectors={job.vectors}", f"out={job.out}"
    job.run("es-pt", "method.rounds=[500]")
    files = job.files()
    quick = "method.rounds=[500]", "method.anneal.words=200", "method.anneal.restarts=1"
    text = distbli(
        "run", *settings, *quick, "dictionary.top_k=3", "pairs=[es-*,it-es]", "--dry-run"
    ).stdout
    assert "1 done: es-pt" in text
    assert "2 directions to do in 1 alignments, 1 already done" in text
    assert job.files() == files
