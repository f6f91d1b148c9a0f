"""Whole commands of this checkout and of the last release, timed. Linux only."""

import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from measure import POLL_SECONDS, Usage, measure

from distbli.store.results import Row, open_folder, read_results

CHECKOUT = Path(__file__).resolve().parents[2]
RELEASE = "4e5b564"


def as_fast(ratios: list[float]) -> str:
    """The median of ratios that were measured in turns, so that a machine's drift hits both."""
    each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
    return f"{median(ratios):.2f} times as fast (each: {each})"


@dataclass(frozen=True)
class Timed:
    usage: Usage
    rows: list[Row]
    stages: Counter[str]  # seconds

    @property
    def p_at_1(self) -> float:
        return 100 * fmean(row["p_at_1"] for row in self.rows if row["p_at_1"] is not None)

    def __str__(self) -> str:
        aligned = sum(row["status"] == "aligned" for row in self.rows)
        stages = ", ".join(f"{name} {seconds:.1f} s" for name, seconds in self.stages.items())
        scores = f"{aligned}/{len(self.rows)} aligned, P@1 {self.p_at_1:.2f}"
        return f"{self.usage}, {scores}\n    {stages}"


@dataclass(frozen=True)
class Runner:
    vectors: Path
    gold: Path
    scratch: Path

    @cached_property
    def release(self) -> Path:
        """The release's source, from this repository's history."""
        (folder := self.scratch / RELEASE).mkdir(exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        return folder

    def run(
        self, *overrides: str, released: bool = False, cores: slice = slice(1), keep: str = ""
    ) -> Timed:
        """Run into a new folder, which is deleted unless `keep` names it, and print the figures."""
        source = self.release if released else CHECKOUT
        allowed = sorted(os.sched_getaffinity(0))[cores]
        with (
            TemporaryDirectory(dir=self.scratch) as temporary,
            Path(temporary, "log").open("w") as log,
        ):
            out = str(self.scratch / keep) if keep else f"{temporary}/run"
            data = f"data.vectors={self.vectors}", f"data.gold={self.gold}", f"out={out}"
            # Ray's workers import from the working directory first.
            command = ["env", "-C", str(source), f"PYTHONPATH={source}", sys.executable]
            command += ["-m", "distbli", "run"]
            # With no core left, measuring slows the command: poll less, and risk missing a peak.
            poll = POLL_SECONDS * (5 if len(allowed) == len(os.sched_getaffinity(0)) else 1)
            usage = measure([*command, *data, *overrides], allowed, log, poll)
            if usage.status:
                sys.exit(Path(log.name).read_text())
            folder, stages = open_folder(out), Counter[str]()
            for unit in folder.read_table("timings").to_pylist():
                stages[unit["stage"]] += unit["seconds"]
            timed = Timed(usage, read_results(folder), stages)
        name = RELEASE if released else "this checkout"
        print(f"{name}, {' '.join(overrides)[:90]}, {len(allowed)} core(s): {timed}", flush=True)
        return timed
