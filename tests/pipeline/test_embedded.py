"""The command on a real embedded Ray."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from loopback_cluster import finish, outcome, progress, wait_until

from distbli.core.errors import StoreError
from distbli.execution import guard
from distbli.store.folder import RunFolder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at Linux's processes")


def start(job, out):
    command = [sys.executable, "-m", "distbli", "run", *job, "ray.num_cpus=2", f"out={out}"]
    return subprocess.Popen(
        command,
        text=True,
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell's background jobs, as these tests may be, inherit an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def blocks_sigterm(process):
    mask = Path(f"/proc/{process.pid}/status").read_text().partition("SigBlk:")[2].split()[0]
    return int(mask, 16) >> (signal.SIGTERM - 1) & 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_two_workers_with_a_stop_between_give_the_same_tables(
    small_job, undisturbed, tmp_path, stop
):
    assert set(outcome(undisturbed)[0]["status"].to_pylist()) == {"aligned"}
    run = start(small_job, out := tmp_path / "out")
    try:
        wait_until(lambda: progress(out) > progress(undisturbed) // 3, run)
        processes = psutil.Process(run.pid).children(recursive=True)
        raylet = next(process for process in processes if process.name() == "raylet")
        assert guard.LOOPBACK_ONLY.items() <= raylet.environ().items()
        assert Path(raylet.environ()["HOME"], "ray_bootstrap_config.yaml").exists()
        assert all(map(blocks_sigterm, (raylet, *raylet.children())))
        peers = {c.raddr.ip for p in processes for c in p.net_connections() if c.raddr}
        assert {peer.removeprefix("::ffff:") for peer in peers} == {"127.0.0.1"}
        bound = {c.laddr.ip for p in processes for c in p.net_connections("tcp")}
        assert {address.removeprefix("::ffff:") for address in bound} == {"127.0.0.1"}
        with pytest.raises(StoreError, match="another run is writing"), RunFolder(out).writing():
            pass
        os.killpg(run.pid, stop)  # as a terminal does, or Slurm
        errors = run.communicate(timeout=120)[1]
    finally:
        run.kill()
    assert run.returncode == 128 + stop
    assert errors.splitlines()[-1] == "distbli: stopped. Run the same command again to resume."
    assert "Traceback" not in errors
    assert "SIGTERM" not in errors
    for process in psutil.wait_procs(processes, timeout=1)[1]:
        with suppress(psutil.NoSuchProcess):
            assert process.status() == psutil.STATUS_ZOMBIE

    stored = {file: file.stat().st_mtime_ns for file in out.glob("units/*")}
    finish(start(small_job, out))
    assert outcome(out) == outcome(undisturbed)
    assert stored == {file: file.stat().st_mtime_ns for file in stored}
    assert len(pq.read_table(out / "timings")) == len(pq.read_table(undisturbed / "timings"))


def test_the_driver_of_a_pair_does_without_the_slowest_imports():
    modules = "cli.run, distbli.pipeline.job, distbli.lexicon.concepts, distbli.lexicon.support"
    script = f"import sys, distbli.{modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "scipy.special", "faiss", "plotly"} & set(loaded)
