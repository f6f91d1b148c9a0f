"""Run a command, and print the time and memory of all its processes, Ray's included.

python jobs/benchmarks/measure.py [--cores N] distbli run ...
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

import psutil

POLL_SECONDS = 0.1  # which takes about a twelfth of a core
_POLLS_PER_MEMORY = 10  # reading a process's shared pages is slow


@dataclass(frozen=True)
class Usage:
    status: int
    wall_seconds: float
    cpu_seconds: float
    peak_gb: float  # proportional set size: a shared page counts once

    def __str__(self) -> str:
        return f"{self.wall_seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_gb:.2f} GB"


def measure(
    command: Sequence[str],
    cores: int | Sequence[int] | None = None,
    output: IO | int | None = None,
    poll_seconds: float = POLL_SECONDS,
) -> Usage:
    """`cores` confines the command to so many, or to those that it lists."""
    allowed = cores if isinstance(cores, Sequence) else sorted(os.sched_getaffinity(0))[:cores]
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=output, stderr=output, preexec_fn=lambda: os.sched_setaffinity(0, allowed)
    )
    # Ray's workers are never waited for, so the system would not add up their time.
    cpu: dict[int, float] = {}
    root = psutil.Process(process.pid)
    family, peak, polls = [root], 0, 0
    while process.poll() is None:
        with_memory, memory = polls % _POLLS_PER_MEMORY == 0, 0
        with suppress(psutil.Error):
            family = [root, *root.children(recursive=True)] if with_memory else family
        for member in family:
            with suppress(psutil.Error):
                cpu[member.pid] = sum(member.cpu_times()[:2])
                memory += member.memory_full_info().pss if with_memory else 0
        peak, polls = max(peak, memory), polls + 1
        with suppress(subprocess.TimeoutExpired):
            process.wait(poll_seconds)
    return Usage(process.returncode, time.perf_counter() - start, sum(cpu.values()), peak / 1e9)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, help="confine the command to this many")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    usage = measure(args.command, args.cores)
    print(f"measured: {usage}")
    return usage.status


if __name__ == "__main__":
    sys.exit(main())
