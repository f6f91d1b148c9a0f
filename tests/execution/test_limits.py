"""A process's limits, from made-up control groups of both versions."""

import os

import pytest

from distbli.execution.limits import allowed_cores, memory_limit


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def make(groups, files, affinity=16):
        files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        for name, text in (files | {"proc/self/cgroup": groups}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(affinity), raising=False)
        return tmp_path

    return make


@pytest.mark.parametrize(
    ("quota", "affinity", "cores"),
    [("50000", 16, 1), ("250000", 4, 2), ("800000", 4, 4), ("max", 4, 4)],
)
def test_the_tighter_of_quota_and_affinity_holds(machine, quota, affinity, cores):
    assert allowed_cores(machine("0::/", {"cpu.max": f"{quota} 100000"}, affinity)) == cores


def test_a_limit_on_a_group_between_the_root_and_the_process_holds(machine):
    limits = {"slurm/job_7/memory.max": 4_000_000, "slurm/job_7/step_0/memory.max": "max"}
    assert memory_limit(machine("0::/slurm/job_7/step_0", limits)) == 4_000_000


def test_the_first_version_is_read_too(machine):
    files = {
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/cpu.cfs_period_us": 100_000,
        "cpu/pod/cpu.cfs_quota_us": 300_000,
        "cpu/pod/cpu.cfs_period_us": 100_000,
        "memory/memory.limit_in_bytes": 2**63 - 4096,
    }
    root = machine("4:memory:/pod\n3:cpu,cpuacct:/pod", files)
    assert (allowed_cores(root), memory_limit(root)) == (3, None)
