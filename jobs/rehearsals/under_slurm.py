"""`sbatch jobs/slurm.sh` under a real Slurm, with a controller and two nodes in namespaces.

    make rehearse-slurm

Two jobs share both nodes, and one of them is requeued midway. A third gets SIGTERM. It needs
Debian's `slurm-wlm` and `munge`, and uses none of their system-wide files. Slurm sets no control
groups here.
"""

import re
import secrets
import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq
from chaos import run_embedded, small_job
from hosts import Host, hosts, new_folder, require, wait_for
from loopback_cluster import outcome

_SCRIPT = Path(__file__).resolve().parents[1] / "slurm.sh"
_CONFIG = """ClusterName=rehearsal
SlurmctldHost=control
SlurmUser=root
AuthInfo=socket=/tmp/munge,cred_expire=20
StateSaveLocation=/tmp/state
SlurmdSpoolDir=/tmp/spool
SlurmctldPidFile=/tmp/slurmctld.pid
SlurmdPidFile=/tmp/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MessageTimeout=60
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=5
SlurmdParameters=config_overrides
NodeName=node[1-2] CPUs=2 RealMemory=8192
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def start_slurm(folder: Path, control: Host, nodes: list[Host]) -> None:
    (folder / "slurm.conf").write_text(_CONFIG)
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # the other needs systemd
    (key := folder / "munge.key").touch(0o600)
    key.write_bytes(secrets.token_bytes(128))
    own = [f"--{name}-file=/tmp/munge.{name}" for name in ("pid", "log", "seed")]
    for host in (control, *nodes):
        host.run("munged", "--force", "--socket=/tmp/munge", f"--key-file={key}", *own)
        host.run("mkdir", "/tmp/state", "/tmp/spool")
        daemon = "slurmctld" if host is control else "slurmd"
        host.start(daemon, "-D", log=folder / f"{host.name}.log")
    wait_for("Slurm's nodes", lambda: control.run("sinfo", "-h", "-o", "%D %T") == "2 idle\n", 120)


def main() -> None:
    if not all(shutil.which(name, path="/usr/sbin") for name in ("slurmctld", "slurmd", "munged")):
        raise SystemExit("this needs Debian's slurm-wlm and munge")
    folder = new_folder(sys.argv[1:])
    job = [*small_job(folder / "vectors"), "pairs=[*-*]", "seed=0,1,2"]
    expected = outcome(run_embedded(job, folder / "embedded"))
    config = str(folder / "slurm.conf")
    with hosts(folder, "control", "node1", "node2", SLURM_CONF=config) as (control, *nodes):
        start_slurm(folder, control, nodes)

        def submit(name: str) -> str:
            size = "--nodes=2", "--cpus-per-task=1", f"--output={folder / name}.log"
            command = "sbatch", "--parsable", *size, _SCRIPT, *job, f"out={folder / name}"
            return control.run(*command).strip()

        def field(number: str, name: str) -> str:
            return re.findall(rf"\b{name}=(\S*)", control.run("scontrol", "show", "job", number))[0]

        def has_ended(number: str) -> bool:
            return field(number, "JobState") not in ("PENDING", "RUNNING", "COMPLETING")

        def results(name: str) -> dict[Path, int]:
            return {file: file.stat().st_mtime_ns for file in folder.glob(f"{name}/results/*~*")}

        jobs = {name: submit(name) for name in ("calm", "requeued")}
        wait_for(
            "work in both jobs",
            lambda: (
                (results("requeued") and any(folder.glob("calm/units/*")))
                or any(map(has_ended, jobs.values()))
            ),
        )
        places = {(field(one, "JobState"), field(one, "NodeList")) for one in jobs.values()}
        require(places == {("RUNNING", "node[1-2]")}, "two jobs work on the same two nodes")
        control.run("scontrol", "requeue", jobs["requeued"])
        wait_for("the requeue", lambda: field(jobs["requeued"], "JobState") == "PENDING")
        kept = results("requeued")
        require(len(kept) < len(expected[0]), f"one is requeued after {len(kept)} results")
        for name, number in jobs.items():
            wait_for(f"the job `{name}`", lambda own=number: has_ended(own), 1800)  # type: ignore[misc]
            require(field(number, "JobState") == "COMPLETED", f"`{name}` has completed")
            require(outcome(folder / name) == expected, "it has the tables of an embedded run")
        require(kept.items() <= results("requeued").items(), "those results were not made again")
        used = pq.read_table(folder / "calm" / "timings")["node"].to_pylist()
        names = {name.partition("/")[0] for name in used if "/" in name}
        require(names == {"node1", "node2"}, "both nodes ran units")

        stopped = submit("stopped")
        wait_for("work in a third job", lambda: results("stopped") or has_ended(stopped))
        control.run("scancel", "--full", "--signal=TERM", stopped)
        wait_for("its end", lambda: has_ended(stopped))
        require(
            field(stopped, "ExitCode") == "143:0", "a SIGTERM to the whole job gives status 143"
        )
        require("distbli: stopped." in (folder / "stopped.log").read_text(), "and its log says so")


if __name__ == "__main__":
    main()
