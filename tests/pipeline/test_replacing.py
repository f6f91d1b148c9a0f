"""What is finished stays until its replacement is complete, and only stale steps are done again."""

import asyncio
import errno
import json
import logging
import random
import shutil
from dataclasses import dataclass, replace

import pyarrow.parquet as pq
import pytest
from pyarrow.fs import LocalFileSystem

from distbli import DistbliError, open_run
from distbli.cli.main import main
from distbli.config.compose import compose_sweep
from distbli.execution import guard, running
from distbli.execution.inline import InlinePool
from distbli.formats import locations
from distbli.pipeline import run_config, score
from distbli.pipeline.listener import Listener
from distbli.pipeline.planning import make_plan
from distbli.pipeline.run import carry_out
from distbli.pipeline.run_config import SAMPLE, Config
from distbli.pipeline.versions import VERSIONS
from distbli.store.folder import RunFolder
from distbli.store.records import fingerprint
from distbli.store.results import read_results
from distbli.store.schemas import SCHEMAS, Piece

GOLD = f"data.gold={SAMPLE / 'gold'}"
PARTS = ("dictionaries", "predictions", "restarts")


def kept(job):
    return [job.table(name) for name in (*PARTS, "lexicon")]


def cut_short(file, size=None):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2 if size is None else size])


@pytest.mark.parametrize(
    ("step", "stages"),
    [
        ("score", {"score"}),
        ("rank", {"dictionary", "score"}),
        ("candidates", {"dictionary", "score"}),
        ("verdict", {"check", "dictionary", "score"}),
        ("map", {"finish", "dictionary", "score"}),
        ("start", {"signal", "start", "dictionary", "score"}),  # the same start has the same map
    ],
)
def test_a_new_version_redoes_its_step_and_nothing_before(job, monkeypatch, step, stages):
    job.run("es-pt,pt-es", GOLD)
    before = kept(job)
    if step in ("score", "rank", "candidates"):
        shutil.rmtree(job.out / "units")
    monkeypatch.setitem(VERSIONS, step, VERSIONS[step] + 1)
    again = job.run("es-pt,pt-es", GOLD)
    assert set(again.stages) == stages
    assert again.stages.count("dictionary") <= 1  # one search serves both directions
    assert kept(job) == before
    assert json.loads(again.rows["pt-es"]["provenance"])["versions"][step] == VERSIONS[step]
    assert not job.run("es-pt,pt-es", GOLD).needed_ray


def test_the_reported_precision_is_the_dictionarys_own(job):
    row = job.run("es-it", GOLD).rows["es-it"]
    first = {
        one["source"]: one for one in job.table("dictionaries").to_pylist() if one["rank"] == 1
    }
    tested = [one for one in job.table("predictions").to_pylist() if one["tested"]]
    right = [first[one["source"]]["target"] in one["gold"] for one in tested]
    assert row["p_at_1"] == sum(right) / len(right)
    assert [one["confidence"] for one in tested] == pytest.approx(
        [first[one["source"]]["confidence"] for one in tested], abs=1e-5
    )


@pytest.mark.parametrize("fault", ["cut vectors", "bad seeds", "no seeds", "bad gold", "scoring"])
def test_a_failed_run_keeps_the_results_and_marks_them(job, tmp_path, monkeypatch, caplog, fault):
    for name in ("seeds", "gold"):
        (tmp_path / name).mkdir()
    seeds, gold = tmp_path / "seeds/es-pt.txt", tmp_path / "gold/es-pt.txt"
    seeds.write_text("ciudad cidade\nmujer mulher\nagua água\n")
    gold.write_text("guerra guerra\nhombre homem\n")
    settings = "method=supervised", f"data.seeds={seeds.parent}", f"data.gold={gold.parent}"
    first, before = job.run("es-pt", *settings).rows["es-pt"], kept(job)
    file = {"cut vectors": job.vectors / "pt.vec", "bad gold": gold, "scoring": gold}.get(
        fault, seeds
    )
    saved = shutil.copy2(file, tmp_path / "saved")

    with monkeypatch.context() as patch:
        if fault == "cut vectors":
            cut_short(file)
        elif fault == "no seeds":
            file.unlink()
        elif fault == "scoring":
            file.write_text(file.read_text() + "agua água\n")
            patch.setattr(score, "summarise", lambda *_: 1 / 0)
        else:
            file.write_text(file.read_text() + "three words here\n")
        command = [*job.settings, *settings, "pairs=[es-pt]"]
        assert main(["run", *command]) == (2 if fault == "bad gold" else 1)
    (row,) = job.table("results").to_pylist()
    assert row["error"].startswith("out of date: ")
    assert row | {"error": None} == first
    assert kept(job) == before
    assert open_run(job.out).pair("es-pt").translate("ciudad", 1)[0].target == "cidade"
    assert "es-pt is out of date" in caplog.text

    shutil.copy2(saved, file)
    mended = job.run("es-pt", *settings)
    assert mended.rows["es-pt"]["error"] is None
    assert "finish" not in mended.stages
    assert kept(job) == before


class FailingDisk(LocalFileSystem):
    """Counts writes, moves and deletions, and fails those that `fails(number)` picks."""

    done, fails = 0, staticmethod(lambda number: False)

    def turn(self, half_done=lambda: None):
        self.done += 1
        if self.fails(self.done):
            half_done()
            raise OSError(errno.ENOSPC, "full")

    def open_output_stream(self, path, **options):
        self.turn(lambda: LocalFileSystem().open_output_stream(path).close())
        return super().open_output_stream(path, **options)

    def move(self, source, target):
        self.turn()
        super().move(source, target)

    def delete_file(self, path):
        self.turn()
        super().delete_file(path)


def directions(out, plainly=False):
    """Each direction's tables, as distbli or as any other program reads them."""
    folder, found = RunFolder(out), {}
    rows = pq.read_table(out / "results").to_pylist() if plainly else read_results(folder)
    for piece, row in ((Piece.of(row), row) for row in rows):
        read = (lambda t, p: pq.read_table(out / t / p.file_name)) if plainly else folder.read_piece
        score_runs = read("timings", piece)["stage"].to_pylist().count("score")
        found[piece.pair] = [row["p_at_1"], row["n_src_words"], score_runs]
        found[piece.pair] += [read(name, piece) for name in PARTS]
    return found


def test_whichever_write_fails_each_direction_is_wholly_old_or_wholly_new(
    job, monkeypatch, tmp_path
):
    small = GOLD, "data.max_words=400", "method.pivots=false"
    job.run("es-pt,pt-es", *small)
    old, saved = directions(job.out), shutil.copytree(job.out, tmp_path / "saved")
    lines = (job.vectors / "pt.vec").read_text().splitlines(keepends=True)
    (job.vectors / "pt.vec").write_text("".join(lines[1:351]))
    disk, resolve, rng = FailingDisk(), locations.resolve, random.Random(0)
    monkeypatch.setattr(locations, "resolve", lambda location: (disk, resolve(location)[1]))
    configs, computed, call = (
        compose_sweep(Config, [*job.settings, *small, "pairs=[es-pt,pt-es]"]),
        {},
        InlinePool.call,
    )

    async def once(pool, stage, function, arguments, *_, keep=None, **__):
        """Only the writing is of interest."""
        key = fingerprint(stage, [one for one in arguments if not callable(one)])
        if key not in computed:
            computed[key] = await call(pool, stage, function, arguments)
        value, timing = computed[key]
        return keep(value, timing) if keep else value, timing

    monkeypatch.setattr(InlinePool, "call", once)
    carry_out(make_plan(configs), Listener())
    new, writes, seen = directions(job.out), disk.done, set()
    assert all(old[pair] != new[pair] for pair in old)

    for failing in range(1, writes + 1):
        shutil.rmtree(job.out)
        shutil.copytree(saved, job.out)
        lasting = rng.random() < 0.5  # as after a crash: nothing more is written, or cleaned up
        disk.done, disk.fails = 0, lambda n, at=failing, on=lasting: n == at or (on and n > at)
        try:
            carry_out(make_plan(configs), Listener())
        except DistbliError as error:
            assert "No space left on device" in str(error)
        disk.fails = lambda number: False
        found = directions(job.out)
        assert found.keys() == old.keys()
        assert all(found[pair] in (old[pair], new[pair]) for pair in found), failing
        assert len(job.table("lexicon"))
        if lasting:
            with RunFolder(job.out).writing():  # as the next run begins
                pass
        assert directions(job.out, plainly=True) == found
        seen.add(sum(found[pair] == new[pair] for pair in found))
    assert seen == {0, 1, 2}


@pytest.mark.parametrize("place", [*SCHEMAS, "lexicon", "maps", "vectors", "provenance", "."])
def test_a_file_that_is_cut_short_is_made_again(job, place):
    job.run("es-pt", GOLD)
    before = kept(job)
    files = [file for file in (job.out / place).iterdir() if file.is_file()]
    for at, file in enumerate(files):
        cut_short(file, None if at else 0)
    assert job.run("es-pt", GOLD).rows["es-pt"]["status"] == "aligned"
    assert kept(job) == before
    folder = RunFolder(job.out)
    assert all(folder.is_whole(place, file.name) for file in files if file.name[0] != ".")
    assert not job.run("es-pt", GOLD).needed_ray


@pytest.mark.parametrize("place", ["results", "dictionaries", "lexicon", "maps", "vectors"])
def test_a_reader_names_the_file_that_is_cut_short_and_the_remedy(job, place):
    job.run("es-pt")
    cut_short(file := next(f for f in (job.out / place).iterdir() if f.name != "schema.parquet"))
    with pytest.raises(DistbliError, match=f"{file.name} is damaged .*: run the command"):
        run = open_run(job.out)
        run.lexicon(), run.pair("es-pt").dictionary(), run.pair("es-pt").vectors()


def test_a_damaged_pair_that_is_not_asked_for_stops_no_other(job, caplog):
    job.run("es-pt")
    lexicon = job.table("lexicon")
    cut_short(next(job.out.glob("dictionaries/*es~pt*")))
    assert job.run("it-pt").rows["it-pt"]["status"] == "aligned"
    assert job.table("lexicon") == lexicon
    assert "the lexicon stays as it was" in caplog.text


def test_a_plug_in_start_gets_its_languages_in_the_direction_asked(job, tmp_path, monkeypatch):
    (tmp_path / "noting.py").write_text(
        "from distbli.align.starts import identical\nSOURCES = []\n"
        "def start(source, target):\n"
        "    SOURCES.append('pt' if 'cidade' in source.words else 'es')\n"
        "    return identical(source, target)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    from noting import SOURCES

    job.run("pt-es", "method.start=['noting:start']")
    job.run("es-pt", "method.start=['noting:start']")
    assert SOURCES == ["pt", "es"]


def test_a_new_dictionary_key_leaves_the_ids_alone(monkeypatch):
    @dataclass(frozen=True)
    class Later(run_config.DictionarySettings):
        new_key: int = 1

    (config,) = compose_sweep(Config, [])
    monkeypatch.setattr(run_config, "DictionarySettings", Later)
    assert replace(config, dictionary=Later()).config_id == "c3b7f06ffe"
    assert replace(config, dictionary=Later(new_key=2)).config_id != "c3b7f06ffe"


def test_errors_of_the_event_loop_are_shown(caplog):
    async def work(_):
        asyncio.get_running_loop().call_soon(lambda: 1 / 0)
        await asyncio.sleep(0)

    with caplog.at_level(logging.ERROR):
        running.inline(work)
    assert "ZeroDivisionError" in caplog.text


def test_a_tilde_is_the_users_home_also_while_ray_starts(job, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "es.txt").write_text("de 2\nla 1\n")
    settings = [*job.settings, "data.frequencies={es:'~/es.txt'}"]
    (point,) = make_plan(compose_sweep(Config, settings)).points
    with guard.environment({"HOME": str(tmp_path / "private")}):
        assert locations.absolute(point.inputs.frequencies["es"]) == str(tmp_path / "es.txt")
