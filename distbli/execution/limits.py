"""What this process may use of its machine. Ray looks at the root control group alone."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_NO_LIMIT = 1 << 60  # the first version of control groups writes a huge number for none


def allowed_cores(root: Path = Path("/")) -> int:
    """The least of this process's affinity and its CPU quotas, in whole cores, and at least one."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    for group in _groups("cpu", root):
        found = _numbers(group, "cpu.max") or _numbers(
            group, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        )
        if len(found) == 2 and min(found) > 0:
            cores.append(found[0] // found[1])
    return max(min(cores), 1)


def memory_limit(root: Path = Path("/")) -> int | None:
    """The tightest limit in bytes on any control group that this process is in, as Slurm sets."""
    files = "memory.max", "memory.limit_in_bytes"
    limits = [n for group in _groups("memory", root) for f in files for n in _numbers(group, f)]
    return min((limit for limit in limits if limit < _NO_LIMIT), default=None)


def _groups(controller: str, root: Path) -> Iterator[Path]:
    """The folders of this process's control groups, and of all above them."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount = root / "sys/fs/cgroup" / (controller if controllers else "")
                group = PurePosixPath(path.lstrip("/"))
                yield from (mount / part for part in (group, *group.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in these files; none if one is missing or says `max`."""
    try:
        return [int(word) for name in names for word in (group / name).read_text().split()]
    except (OSError, ValueError):
        return []
