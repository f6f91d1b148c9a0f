"""A run from a read-only installation, with no writable home.

    make rehearse-locked-down

Each worker then has to compile its own kernels.
"""

import sys
from pathlib import Path

from chaos import run_embedded, small_job
from hosts import hosts, new_folder, require
from loopback_cluster import outcome

import distbli


def main() -> None:
    folder = new_folder(sys.argv[1:])
    job = small_job(folder / "vectors")
    expected = outcome(run_embedded(job, folder / "embedded"))
    home, out = folder / "home", folder / "locked"
    home.mkdir()
    with hosts(folder, "locked", HOME=str(home)) as (host,):
        places = sys.prefix, Path(distbli.__file__).parent, home, folder / "vectors"
        for place in places:
            host.run("mount", "--bind", "-o", "ro", place, place)
        is_locked = all(host.start("test", "-w", place).wait() for place in places)
        require(is_locked, "the installation and the home are read-only")
        host.run("python", "-m", "distbli", "run", *job, "ray.num_cpus=2", f"out={out}")
        require(outcome(out) == expected, "the tables are the same")


if __name__ == "__main__":
    main()
