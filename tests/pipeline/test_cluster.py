"""A real cluster of three nodes on loopback, with token authentication."""

import asyncio
import gc
import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
from loopback_cluster import finish, loopback_cluster, outcome, processes_of, progress, wait_until

from distbli.cli.main import main
from distbli.core.errors import UnitError, WorkersLost
from distbli.execution import guard
from distbli.execution.pool import Need, Shared
from distbli.execution.running import on_ray
from distbli.execution.settings import RaySettings
from distbli.pipeline import load
from distbli.pipeline.run_config import SAMPLE
from distbli.store.folder import DATA_SETS, RunFolder
from distbli.store.results import _Words

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray's clusters need Linux")
SUBMIT = Path(__file__).parents[2] / "jobs" / "submit.sh"
HAS_DASHBOARD = find_spec("aiohttp_cors") is not None
submits = pytest.mark.skipif(not HAS_DASHBOARD, reason="the extra [cluster] is not installed")


@pytest.fixture(scope="module")
def running_cluster(undisturbed):
    commands = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with guard.environment(commands), loopback_cluster(3, HAS_DASHBOARD) as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    while len(running_cluster.nodes) < 3:
        running_cluster.add_node()
    return running_cluster


def submit(cluster, *arguments, **environment):
    address = {"RAY_API_SERVER_ADDRESS": f"http://{cluster.nodes[0].webui_url}"}
    environment = os.environ | cluster.environment | address | environment
    command = [SUBMIT, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)


@submits
def test_a_submitted_job_runs_on_the_cluster_and_its_workers_write(
    cluster, small_job, undisturbed, tmp_path
):
    out = tmp_path / "it's a&b $HOME"  # the cluster's shell must leave the arguments alone
    done = submit(cluster, *small_job, f"out={out}")
    assert done.returncode == 0, done.stdout + done.stderr
    assert outcome(out) == outcome(undisturbed)
    used = {node.rpartition("/")[2] for node in pq.read_table(out / "timings")["node"].to_pylist()}
    assert used & {node.node_id[:8] for node in cluster.nodes}
    assert "the driver reads and writes" not in done.stdout


@submits
def test_a_wrong_token_is_refused(cluster, tmp_path):
    done = submit(cluster, f"out={tmp_path / 'out'}", RAY_AUTH_TOKEN="wrong")
    assert done.returncode != 0
    assert "authentication" in (done.stdout + done.stderr).lower()
    assert not (tmp_path / "out").exists()


def test_losing_an_actor_a_node_and_the_driver_changes_nothing(
    cluster, small_job, vector_files, undisturbed, tmp_path
):
    # These paths lead to the files in the driver's process alone, so workers cannot be using them.
    (tmp_path / "vectors").symlink_to(vector_files)
    (tmp_path / "gold").symlink_to(SAMPLE / "gold")
    own = "/proc/self/cwd"
    arguments = *small_job, f"data.vectors={own}/vectors", f"data.gold={own}/gold", f"out={own}/out"
    out, total = tmp_path / "out", progress(undisturbed)
    with pytest.raises(RuntimeError, match=r"(?s)status 2.*ray\.files=workers, but on"):
        finish(cluster.start_run(*arguments, "ray.files=workers", cwd=tmp_path))
    run = cluster.start_run(*arguments, cwd=tmp_path)
    try:
        wait_until(lambda: progress(out) > 0.2 * total and cluster.actors(), run)
        cluster.actors()[0].kill()
        wait_until(lambda: progress(out) > 0.4 * total, run)
        cluster.kill_node(cluster.nodes[-1])
        wait_until(lambda: progress(out) > 0.7 * total, run)
    finally:
        run.kill()
    run.communicate()
    assert progress(out) < total
    finish(cluster.start_run(*arguments, cwd=tmp_path))
    assert outcome(out) == outcome(undisturbed)


def test_workers_that_reach_the_files_leave_the_driver_no_table_and_no_piece(
    cluster, small_job, undisturbed, tmp_path, monkeypatch
):
    """The workers import the modules anew, and so do not have these spies."""
    used = set()
    with RunFolder(tmp_path).writing():  # the tables without rows
        pass

    def spy(name):
        def noting(folder, *arguments, **options):
            # The driver needs a language's words, to see which way round a dictionary is.
            is_only_words = arguments[-1] is _Words
            if not is_only_words and "schema.parquet" not in arguments:  # which has no rows
                used.add((name, arguments[name == "write_bytes"]))
            return real(folder, *arguments, **options)

        real = getattr(RunFolder, name)
        monkeypatch.setattr(RunFolder, name, noting)

    for name in ("read_record", "read_parquet", "write_bytes", "replace_pieces"):
        spy(name)
    monkeypatch.setattr(load, "read_vectors", lambda *_, **__: used.add(("read", "vectors")))
    with guard.environment(cluster.environment | {"RAY_ADDRESS": cluster.address}):
        assert main(["run", *small_job, f"out={tmp_path}"]) == 0
    small = {("read_parquet", "results"), ("read_record", "units")}
    records = {"provenance", DATA_SETS, ".results-index", ".whole-files", ".input-stamps"}
    assert {place for _, place in used - small} <= records
    assert outcome(tmp_path) == outcome(undisturbed)


def test_blocks_of_pairs_outlast_their_workers_and_give_the_same_tables(
    cluster, vector_files, run_here, tmp_path
):
    job = f"data.vectors={vector_files}", "data.max_words=600", "method.pivots=false"
    quick = run_here(*job, f"out={tmp_path / 'inline'}").settings
    run = cluster.start_run(*quick, *job, f"out={(out := tmp_path / 'blocks')}")
    try:
        wait_until(lambda: any(out.glob("results/*~*")), run)
        for actor in cluster.actors():
            with suppress(psutil.NoSuchProcess):
                actor.kill()
    finally:
        finish(run)
    assert outcome(out) == outcome(tmp_path / "inline")


def test_the_pool_retries_lost_units_only_and_takes_in_a_new_node(running_cluster, tmp_path):
    def dies_once(log):
        with log.open("a") as file:
            file.write("x")
        return log.read_text() if log.read_text() != "x" else os._exit(1)

    def raises(log):
        with log.open("a") as file:
            file.write("x")
        raise ValueError("its own")

    async def work(pool):
        assert (await pool.call("test", dies_once, [tmp_path / "died"]))[0] == "xx"
        with pytest.raises(UnitError, match="ValueError: its own"):
            await pool.call("test", raises, [tmp_path / "raised"])
        assert (tmp_path / "raised").read_text() == "x"
        loads = []
        held = Shared("one", lambda: loads.append(1) or "abc")
        for shared in (held, Shared("one", list)):
            assert (await pool.call("test", len, [shared]))[0] == 3
        assert loads == [1]
        del held, shared
        gc.collect()
        await pool.call("test", len, [Shared("one", lambda: loads.append(2) or "abc")])
        assert loads == [1, 2]  # it was released
        with pytest.raises(WorkersLost, match=r"test needs about 100\d.\d GB .* ray.memory_gb"):
            await pool.call("test", id, [0], need=huge)
        # Not in a thread of its own: Ray's processes die with the thread that starts them.
        before, large = pool.workers, running_cluster.add_node(memory=2 * huge.fixed)
        async with asyncio.timeout(300):
            while pool.workers == before:
                await asyncio.sleep(0.1)
            fetched = Shared("far", list, fetch=lambda: np.ones(10**5))
            fetched.fetch_need = huge
            assert (await pool.call("test", len, [fetched], need=huge))[0] == 10**5
            assert fetched.timing.node.endswith(large.node_id[:8])
            fetched.fetch_need = Need()
            running_cluster.kill_node(large)  # with the only copy
            assert (await pool.call("test", len, [fetched]))[0] == 10**5
            assert not fetched.timing.node.endswith(large.node_id[:8])

    huge = Need(fixed=10**12)
    with guard.environment(running_cluster.environment):
        # The pool counts every node that it has seen, so a new one would only replace a lost one.
        running_cluster.wait_for_losses()
        on_ray(RaySettings(running_cluster.address), work)


def test_a_unit_gets_a_gpu_where_ray_has_one_and_gives_it_back(running_cluster):
    """The node only claims one, which is all that Ray goes by."""

    def devices():
        return os.environ.get("CUDA_VISIBLE_DEVICES", "all")  # which torch goes by

    async def work(pool):
        import ray

        async def free_gpu():
            while not ray.available_resources().get("GPU"):
                await asyncio.sleep(0.1)

        assert (await pool.call("test", devices, [], gpu=True))[0] == ""
        running_cluster.add_node(num_cpus=0, num_gpus=1)
        async with asyncio.timeout(300):
            await free_gpu()
            found = await asyncio.gather(
                *(pool.call("test", devices, [], gpu=g) for g in (True, True, False))
            )
            assert [visible for visible, _ in found] == ["0", "0", ""]
            await free_gpu()

    with guard.environment(running_cluster.environment):
        on_ray(RaySettings(running_cluster.address), work)
    running_cluster.kill_node(running_cluster.nodes[-1])


def test_a_sigterm_to_the_driver_and_its_whole_cluster_gives_143(small_job, tmp_path):
    """As Slurm ends a job."""
    with loopback_cluster(1) as alone:
        run = alone.start_run(*small_job, f"out={tmp_path}")
        try:
            wait_until(lambda: progress(tmp_path) > 0, run)
            for process in processes_of(alone.nodes[0]):
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
            run.terminate()
            errors = run.communicate(timeout=120)[1]
        finally:
            run.kill()
    assert run.returncode == 143, errors
    assert errors.splitlines()[-1] == "distbli: stopped. Run the same command again to resume."
