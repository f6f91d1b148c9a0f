"""All pairs of many small languages on this machine: killed halfway, resumed, and opened.

    python jobs/benchmarks/bench_hundred.py DATA OUT [KEY=VALUE ...]

DATA is what make_many.py writes, and OUT a new folder. The driver's figures are of its whole
process, imports included, and of both commands. Linux only.
"""

import argparse
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import psutil
import pyarrow.parquet as pq
from measure import measure

from distbli.config.compose import compose_sweep
from distbli.pipeline.planning import make_plan
from distbli.pipeline.run_config import Config
from distbli.store.results import open_folder, read_results

_POLL_SECONDS = 0.2
DISTBLI = sys.executable, "-m", "distbli"


class Driver(NamedTuple):
    status: int
    wall_seconds: float
    cpu_seconds: float
    peak_gb: float

    def __str__(self) -> str:
        own = f"{self.cpu_seconds:.1f} CPU s and {self.peak_gb:.2f} GB"
        return f"status {self.status} after {self.wall_seconds:.0f} s; the driver took {own}"


def drive(settings: list[str], log: Path, should_kill: Callable[[], bool]) -> Driver:
    began, cpu_seconds, peak_kb = time.perf_counter(), 0.0, 0
    with log.open("w") as output:
        process = psutil.Popen([*DISTBLI, "run", *settings], stdout=output, stderr=output)
    while process.poll() is None:
        with suppress(psutil.Error, OSError, IndexError):  # it has just ended
            times = process.cpu_times()
            cpu_seconds = times.user + times.system
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak_kb = int(status.partition("VmHWM:")[2].split()[0])
        if should_kill():
            process.kill()
        time.sleep(_POLL_SECONDS)
    return Driver(process.returncode, time.perf_counter() - began, cpu_seconds, peak_kb / 1e6)


def timed_plan(settings: list[str], what: str) -> int:
    """The directions that are left to do."""
    configs, began = compose_sweep(Config, settings, None), time.process_time()
    plan = make_plan(configs)
    seconds = time.process_time() - began
    print(f"planning {what}: {seconds:.1f} CPU s; {plan.pending:,} to do, {len(plan.done):,} done")
    return plan.pending


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    args = parser.parse_args()
    args.out.mkdir(parents=True)
    run, first_log = args.out / "run", args.out / "killed.log"
    settings = [f"data.vectors={args.data}/vectors", f"data.gold={args.data}/gold", f"out={run}"]
    settings += args.overrides
    directions = timed_plan(settings, "a new run")

    def is_halfway() -> bool:
        return f"[{directions // 2}/{directions}]".encode() in first_log.read_bytes()

    killed = drive(settings, first_log, is_halfway)
    print(f"killed: {killed}", flush=True)
    timed_plan(settings, "after the kill")
    resumed = drive(settings, args.out / "resumed.log", lambda: False)
    print(f"resumed: {resumed}")
    if resumed.status or timed_plan(settings, "the finished run"):
        sys.exit(f"the run is not complete: see {args.out / 'resumed.log'}")
    each = 1000 * (killed.cpu_seconds + resumed.cpu_seconds) / directions
    print(f"=> the driver spent {each:.1f} ms on each of {directions:,} directions")
    rows = read_results(open_folder(run))
    p_at_1 = 100 * fmean(row["p_at_1"] for row in rows if row["p_at_1"] is not None)
    print(f"{dict(Counter(row['status'] for row in rows))}, mean P@1 {p_at_1:.1f}")
    lexicon = pq.read_table(run / "lexicon")
    concepts, languages = (len(lexicon[name].unique()) for name in ("concept", "language"))
    print(f"the lexicon has {concepts:,} concepts in {languages} languages")
    report = measure([*DISTBLI, "report", str(run)], output=subprocess.DEVNULL)
    print(f"the report: {report}")
    sys.exit(report.status)


if __name__ == "__main__":
    main()
