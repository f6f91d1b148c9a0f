"""The `ray` keys of a config."""

from dataclasses import dataclass
from typing import Literal

from distbli.core.errors import require_between


@dataclass(frozen=True)
class RaySettings:
    """Where a run's units go, and how much of it they may take. conf/config.yaml explains each."""

    address: str | None = None
    num_cpus: int | None = None
    memory_gb: float | None = None
    files: Literal["auto", "workers", "driver"] = "auto"
    wait_seconds: float | None = None

    def __post_init__(self) -> None:
        require_between(self, 1, 100_000, "num_cpus")
        require_between(self, 0.01, 100_000, "memory_gb")
        require_between(self, 0, 1e9, "wait_seconds")
