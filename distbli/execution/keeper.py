"""The program that holds an embedded Ray for a driver, and leaves nothing of it behind.

    keeper.py keep OPTIONS FOLDER...

It prints Ray's address. At a line or the end of its input, as when the driver is killed, it ends
all of Ray's processes and removes the folders. `ray.init` can hang, deaf to every signal, so a
child calls that. Only `embedded.py` starts this program, in the environment of Ray's guard.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

_END_SECONDS = 10


def keep(options: str, *folders: str) -> None:
    """Run `head` in a child for as long as the driver wants it."""
    if sys.platform != "win32":
        # A scheduler signals every process of a job, and Ray ends a driver with status 1 if its
        # node goes first. So they all inherit this, and leave SIGTERM to the driver.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    command = [sys.executable, "-P", __file__, "head", options]
    with subprocess.Popen(command, stdin=subprocess.PIPE):
        os.close(sys.stdout.fileno())  # so that the driver notices if the child fails
        sys.stdin.readline()
        deadline = time.monotonic() + _END_SECONDS
        while _kill_ray() and time.monotonic() < deadline:
            time.sleep(0.02)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _kill_ray() -> bool:
    """Kill the processes that this one began, directly or not. False once none is left."""
    keeper = psutil.Process()
    processes = set(keeper.children(recursive=True))
    if sys.platform != "win32":  # orphans are still in the session that the keeper leads
        for process in psutil.process_iter():
            with suppress(OSError):
                if process != keeper and os.getsid(process.pid) == keeper.pid:
                    processes.add(process)
    any_left = False
    for process in processes:
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                process.kill()
                any_left = True
    return any_left


def head(options: str) -> None:
    """Call `ray.init` with these keywords, given as JSON, and hold on until the input ends."""
    import ray

    ray.init(**json.loads(options))
    print(ray.get_runtime_context().gcs_address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    role, *arguments = sys.argv[1:]
    if role == "keep":
        keep(*arguments)
    else:
        head(*arguments)
