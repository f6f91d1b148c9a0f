"""Which work runs without Ray, and how it behaves there."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from distbli.cli.main import main
from distbli.core.errors import UnitError
from distbli.execution import limits, running
from distbli.execution.pool import Shared
from distbli.execution.settings import RaySettings

SMALL = "data.max_words=1000", "method.anneal.words=300", "method.rounds=[1000]"


class RayStarted(Exception):
    pass


@pytest.fixture
def four_cores(monkeypatch):
    def on_ray(*_, **__):
        raise RayStarted

    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(limits, "allowed_cores", lambda: 4)
    monkeypatch.setattr(running, "on_ray", on_ray)


@pytest.mark.parametrize(
    "settings", ["pairs=[es-pt,pt-es]", "pairs=[es-pt] seed=0,1 ray.num_cpus=1"]
)
def test_one_pair_or_one_core_needs_no_ray(four_cores, tmp_path, settings):
    assert main(["run", *SMALL, *settings.split(), f"out={tmp_path}"]) == 0
    assert len(list(tmp_path.glob("dictionaries/*~*"))) == 2


@pytest.mark.parametrize(
    "settings",
    [
        "pairs=[es-pt,es-it]",
        "pairs=[es-pt] seed=0,1",
        "pairs=[es-pt] method=aldarmaki2018 method.greedy.words=100",  # restarts
        "pairs=[es-pt] data.max_words=200000 ray.num_cpus=8",
        "pairs=[es-pt] ray.num_cpus=1 ray.address=127.0.0.1:6379",
        "pairs=[es-pt] ray.num_cpus=1 ray.files=workers",
    ],
)
def test_work_that_can_run_side_by_side_goes_to_ray(four_cores, tmp_path, settings):
    with pytest.raises(RayStarted):
        main(["run", *SMALL, *settings.split(), f"out={tmp_path}"])


def test_units_that_come_together_are_left_to_ray(four_cores):
    done = []

    async def work(pool):
        await pool.call("start", done.append, ["alone"])
        await asyncio.gather(*(pool.call("restart", done.append, [n]) for n in range(2)))

    with pytest.raises(RayStarted):
        running.run(RaySettings(), work, is_single=True)
    assert done == ["alone"]


def test_threads_run_units_side_by_side_on_one_copy_of_an_input(four_cores):
    together, loads = threading.Barrier(4, timeout=60), []
    table = Shared("table", lambda: loads.append(1) or [])

    def unit(given, is_quick):
        together.wait()
        if not is_quick:
            time.sleep(0.1)  # until the quick ones have ended
        return id(given), {library["num_threads"] for library in threadpool_info()}

    async def work(pool):
        return await asyncio.gather(*(pool.call("search", unit, [table, n < 2]) for n in range(4)))

    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        found = [value for value, _ in running.run(RaySettings(), work, suits_threads=True)]
        assert all(library in threadpool_info() for library in before)
    assert loads == [1]
    assert found == [(found[0][0], {1})] * 4


def test_a_shared_input_is_loaded_once_and_cannot_be_changed():
    loads = []
    table = Shared("table", lambda: loads.append(1) or {"vectors": np.ones(3)})

    async def work(pool):
        with pytest.raises(UnitError, match="read-only"):
            await pool.call("test", lambda given: given["vectors"].fill(0), [table])
        return (await pool.call("test", lambda given: given["vectors"].sum(), [table]))[0]

    assert running.inline(work) == 3
    assert loads == [1]


def test_the_driver_sees_what_runs_while_it_runs():
    begun, seen = threading.Event(), threading.Event()

    async def work(pool):
        calls = [pool.call("finish", lambda: begun.set() or seen.wait(60), []) for _ in range(3)]
        units = asyncio.gather(*calls)
        await asyncio.to_thread(begun.wait)
        now = pool.activity()
        seen.set()
        await units
        return now

    now = running.inline(work)
    assert (now.running, now.waiting, now.workers) == ({"finish": 1}, 2, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_run_in_the_middle_of_a_unit(tmp_path, stop):
    (tmp_path / "endless.py").write_text(
        "import pathlib, sys, time\n"
        "def start(source, target):\n"
        "    pathlib.Path('begun-ray' if 'ray' in sys.modules else 'begun').touch()\n"
        "    time.sleep(3600)\n"
    )
    settings = *SMALL, "pairs=[es-pt]", "method.start=['endless:start']", "out=out"
    run = subprocess.Popen(
        [sys.executable, "-m", "distbli", "run", *settings],
        cwd=tmp_path,
        env=os.environ | {"RAY_ADDRESS": "local"},
        text=True,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while not list(tmp_path.glob("begun*")):
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.05)
        run.send_signal(stop)
        errors = run.communicate(timeout=300)[1]
    finally:
        run.kill()
    assert (tmp_path / "begun").exists()
    assert run.returncode == 128 + stop
    assert errors.splitlines()[-1] == "distbli: stopped. Run the same command again to resume."
