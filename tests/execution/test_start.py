"""An embedded Ray's start always ends, and leaves neither a process nor a file."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at Linux's processes")
RUN = """
import sys
from distbli.cli.main import main
from distbli.execution import connection
connection._QUIET_SECONDS, connection._START_SECONDS = 1, float(sys.argv.pop(1))
sys.exit(main())
"""
BUSY_WORKER = """
import pathlib, time
from distbli.execution import running
from distbli.execution.settings import RaySettings
def unit():
    pathlib.Path("busy").touch()
    time.sleep(3600)
running.on_ray(RaySettings("local", num_cpus=1), lambda pool: pool.call("test", unit, []))
"""


@contextmanager
def driver(folder, *arguments):
    """Python with these arguments, and a TMPDIR that is too long for Ray's sockets."""
    (temp := folder / ("long" * 15)).mkdir()
    process = subprocess.Popen(
        [sys.executable, "-c", *arguments],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(temp)},
        text=True,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        yield process
    finally:
        process.kill()


def wait_for(find, process=None):
    for _ in range(15_000):
        if found := find():
            return found
        assert not process or process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    raise TimeoutError


def descendant(process, argument):
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if argument in child.cmdline():
                return child
    return None


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("fault", "seconds", "stop", "status", "message"),
    [
        (signal.SIGSTOP, "2", None, 2, "cannot start Ray: it was not ready after 2.0 s"),
        (signal.SIGSTOP, "600", signal.SIGINT, 130, "stopped"),
        (signal.SIGSTOP, "600", signal.SIGTERM, 143, "stopped"),
        (signal.SIGKILL, "600", None, 2, "cannot start Ray: its first process was killed"),
    ],
)
def test_a_start_that_fails_or_hangs_ends(tmp_path, fault, seconds, stop, status, message):
    settings = "pairs=[es-pt,es-it]", "ray.num_cpus=2", "ray.address=local", "out=out"
    with driver(tmp_path, RUN, seconds, "run", *settings) as run:
        head = wait_for(lambda: descendant(run, "head"), run)
        head.send_signal(fault)
        if stop:
            os.killpg(run.pid, stop)
        errors = run.communicate(timeout=300)[1]
    assert run.returncode == status
    assert message in errors.splitlines()[-1]
    assert is_gone(head)
    assert not list(tmp_path.glob("long*/*"))


def test_a_long_tmpdir_works_and_a_killed_driver_leaves_nothing(tmp_path):
    with driver(tmp_path, BUSY_WORKER) as run:
        wait_for((tmp_path / "busy").exists, run)
        processes = psutil.Process(run.pid).children(recursive=True)
        keeper = descendant(run, "keep")
        folders = keeper.cmdline()[-2:]
        assert [os.stat(folder).st_mode & 0o777 for folder in folders] == [0o700, 0o700]  # noqa: PTH116
        os.killpg(run.pid, signal.SIGKILL)
        wait_for(lambda: is_gone(keeper))
    assert len(processes) > 4
    assert all(map(is_gone, processes))
    assert not any(map(os.path.exists, folders))
    assert not list(tmp_path.glob("long*/*"))
