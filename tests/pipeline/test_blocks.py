"""Runs of many pairs, whose workers each take a block of them from start to end."""

import asyncio
import gzip
import os
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from loopback_cluster import outcome

from distbli.core.errors import WorkersLost
from distbli.execution import running
from distbli.execution.pool import RecentInputs, Shared, execute
from distbli.formats import locations
from distbli.pipeline import bulk, checks, ways
from distbli.pipeline.run_config import SAMPLE
from distbli.store import journal
from distbli.store.folder import RunFolder
from distbli.store.inventory import check_files
from distbli.store.results import read_results
from distbli.store.schemas import Piece


class OneWorker:
    """A pool whose blocks get only what survives pickling. It spares a start of Ray."""

    workers, idle = 1, 0

    def __init__(self):
        self.blocks, self.stages, self.before_block = [], Counter(), lambda: None
        self._inputs = RecentInputs()

    def activity(self):
        return None

    def expect(self, units):
        pass

    async def call(self, stage, function, arguments, keep=None, **_):
        self.stages[stage] += 1
        values = [
            self._inputs.get(one.fingerprint, one.load) if isinstance(one, Shared) else one
            for one in arguments
        ]
        value, timing = execute(stage, function, values, "driver", threads=1)
        return keep(value, timing) if keep else value, timing

    async def with_files(self, stage, function, arguments, need, last=False):
        if stage != "pairs":
            return None
        self.before_block()
        self.blocks.append(len(arguments[0].jobs))
        values = [one.load() if isinstance(one, Shared) else one for one in arguments]
        values = pickle.loads(pickle.dumps(values))
        with ThreadPoolExecutor(1) as thread:  # as a block has an event loop of its own
            return thread.submit(execute, stage, function, values, "worker", 1).result()


@pytest.fixture
def both_ways(run_here, monkeypatch, tmp_path):
    """`singly` runs unit by unit, and `in_blocks` through `pool`. Each has its own folder."""
    pool = OneWorker()

    def singly(*settings):
        return run_here(*settings, f"out={tmp_path / 'singly'}")

    def in_blocks(*settings):
        with monkeypatch.context() as patch:
            patch.setattr(running, "run", lambda _, work, **__: asyncio.run(work(pool)))
            return run_here(*settings, f"out={tmp_path / 'blocks'}")

    def are_same():
        return outcome(tmp_path / "blocks") == outcome(tmp_path / "singly")

    return SimpleNamespace(
        pool=pool, singly=singly, in_blocks=in_blocks, are_same=are_same, out=tmp_path / "blocks"
    )


@pytest.fixture
def romance(vector_files, tmp_path):
    (tmp_path / "gold").mkdir()
    for file in (SAMPLE / "gold").iterdir():
        lines = gzip.decompress(file.read_bytes()).splitlines(keepends=True)
        (tmp_path / "gold" / file.stem).write_bytes(b"".join(lines[::40]))
    files = ",".join(f"{name}:{vector_files}/{name}.vec" for name in ("es", "fr", "it", "pt"))
    return f"data.vectors={{{files}}}", f"data.gold={tmp_path / 'gold'}", "data.name=romance"


def timed_stages(out):
    return Counter(pq.read_table(out / "timings")["stage"].to_pylist())


def test_blocks_give_the_same_tables_and_leave_the_driver_no_pair(
    both_ways, romance, monkeypatch, tmp_path
):
    monkeypatch.setattr(ways, "QUICK_WORDS", 500)
    both_ways.singly(*romance)
    rows = both_ways.in_blocks(*romance).rows
    assert both_ways.are_same()
    assert Counter(row["start"] for row in rows.values())["joined"] == 6
    assert sum(both_ways.pool.blocks) == 6
    assert both_ways.pool.stages["finish"] == 3  # each language's map with the hub
    assert not both_ways.pool.stages.keys() & {"score", "dictionary"}
    assert timed_stages(both_ways.out) == timed_stages(tmp_path / "singly")

    for file in (tmp_path / "gold").iterdir():
        file.write_bytes(file.read_bytes() + b"\n")
    both_ways.pool.blocks.clear()
    assert set(both_ways.in_blocks(*romance).stages) == {"score"}
    assert both_ways.pool.blocks == [6, 3, 1, 1, 1]
    assert "score" not in both_ways.pool.stages
    assert both_ways.are_same()


def test_a_pair_that_needs_a_search_is_handed_back(both_ways, vector_files):
    settings = f"data.vectors={vector_files}", "pairs=[es-pt,it-pt,xx-pt]", "method.pivots=false"
    both_ways.singly(*settings)
    rows = both_ways.in_blocks(*settings).rows
    assert both_ways.are_same()
    assert [row["status"] for row in rows.values()] == ["aligned", "aligned", "unaligned"]
    assert both_ways.pool.stages["restart"] == both_ways.pool.stages["dictionary"] == 1


def test_text_and_composed_pairs_go_in_blocks_too(both_ways, vector_files, tmp_path):
    (text := tmp_path / "text").mkdir()
    for name in ("en", "fr", "sw"):
        lines = gzip.decompress((SAMPLE / "text" / f"{name}.txt.gz").read_bytes()).splitlines()
        (text / f"{name}.txt").write_bytes(b"\n".join(lines[:120]))
    settings = (
        f"data.vectors={vector_files}",
        f"data.text={text}",
        "pairs=[en-fr,sw-fr,en-sw,fr-es,en-es,sw-es,es-en]",
    )
    both_ways.singly(*settings)
    rows = both_ways.in_blocks(*settings).rows
    assert both_ways.are_same()
    assert {row["way"] for row in rows.values()} == {"text", "direct", "via"}
    assert not both_ways.pool.stages.keys() & {"links", "dictionary"}


def test_a_worker_that_sees_other_gold_leaves_that_pair_to_the_driver(
    both_ways, romance, tmp_path, monkeypatch
):
    def stamp(file, *known):
        return "another" if "es-pt" in file and not known else real(file, *known)

    real = locations.stamp
    monkeypatch.setattr(locations, "stamp", stamp)
    both_ways.in_blocks(*romance)
    scored = pq.read_table(both_ways.out / "timings").filter(pc.field("stage") == "score")
    on_driver = scored.filter(pc.field("node") == "driver").to_pylist()
    assert sorted((row["src"], row["tgt"]) for row in on_driver) == [("es", "pt"), ("pt", "es")]


def test_the_jobs_of_a_block_that_keeps_losing_its_worker_are_tried_one_by_one(both_ways, romance):
    def lose():
        raise WorkersLost("pairs lost its worker 5 times")

    both_ways.pool.before_block = lose
    rows = both_ways.in_blocks(*romance).rows
    assert [row["status"] for row in rows.values()] == ["aligned"] * 12


def test_in_a_large_run_a_bad_file_fails_its_own_directions(
    both_ways, romance, tmp_path, monkeypatch
):
    monkeypatch.setattr(checks, "MANY_DIRECTIONS", 4)
    (tmp_path / "gold" / "pt-it.tsv").write_text("")
    rows = both_ways.in_blocks(*romance).rows
    assert [pair for pair, row in rows.items() if row["status"] != "aligned"] == ["pt-it"]
    assert "pt-it.tsv" in rows["pt-it"]["error"]


def test_after_a_kill_only_what_the_journal_lacks_is_read(both_ways, romance, monkeypatch):
    def kill(_):
        raise InterruptedError

    monkeypatch.setattr(journal, "PAGE_ROWS", 5)
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(journal.Journal, "close", kill)
        both_ways.in_blocks(*romance)
    folder, opened = RunFolder(both_ways.out), []
    vouched = {name for place, name in journal.read_journal(folder).sizes if place == "results"}
    assert len(vouched) >= 6
    damaged = Path(folder.path("dictionaries", min(vouched)))
    before = damaged.stat()
    damaged.write_bytes(damaged.read_bytes()[::-1])
    os.utime(damaged, ns=(before.st_atime_ns, before.st_mtime_ns))

    real = RunFolder._open
    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "_open", lambda *path: opened.append(path[1:]) or real(*path))
        rows, files = read_results(folder), check_files(folder)
    assert rows == sorted(pq.read_table(folder.path("results")).to_pylist(), key=Piece.of)
    assert [file for file in opened if file[-1] in vouched] == [("dictionaries", damaged.name)]
    assert [file for file, is_whole in files.items() if not is_whole] == [
        ("dictionaries", damaged.name)
    ]
    assert len(both_ways.in_blocks(*romance).redone) == 1
    assert not folder.entries(".journal")


def test_neighbours_in_the_order_of_jobs_share_their_languages():
    pairs = combinations(range(12), 2)
    jobs = bulk.in_stripes([SimpleNamespace(point=None, pair=pair) for pair in pairs])
    assert len(jobs) == 66
    assert {name for job in jobs[6:22] for name in job.pair} == set(range(8))
