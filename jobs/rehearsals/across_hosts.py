"""Ray on three hosts that share no disk, with the vectors and `out` on a fourth host's S3.

    make rehearse-hosts

The first run is left alone. In the second, a host that has work is cut off for a minute. The third
has its files on the head's own disk, which the workers cannot see. All must give the tables of an
embedded run.
"""

import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import s3_server
from chaos import run_embedded, small_job
from hosts import Host, hosts, new_folder, require, wait_for
from loopback_cluster import outcome

_CUT_SECONDS = 60
_COPY = """import sys, pyarrow.fs
pyarrow.fs.copy_files(*sys.argv[1:], use_threads=False)"""


def start_ray(folder: Path, head: Host, workers: list[Host]) -> None:
    for host in (head, *workers):
        role = ["--num-cpus=1", f"--address={head.address}:6379"]
        if host is head:  # it has no worker, so every request from its address is the driver's
            role = ["--num-cpus=0", "--head", "--include-dashboard=false", "--no-monitor"]
        own = f"--node-ip-address={host.address}", "--object-store-memory=200000000"
        log = folder / f"{host.name}.log"
        if host.start("ray", "start", *role, *own, "--include-log-monitor=false", log=log).wait():
            raise RuntimeError(log.read_text())


def main() -> None:
    folder = new_folder(sys.argv[1:])
    job = [*small_job(folder / "vectors"), "pairs=[*-*]"]
    expected = outcome(run_embedded(job, folder / "embedded"))
    with hosts(folder, "head", "one", "two", "store") as (head, *workers, store):
        endpoint, served = f"{store.address}:8333", folder / "s3"
        store.start("python", s3_server.__file__, served, endpoint, log=folder / "store.log")
        start_ray(folder, head, workers)
        wait_for("the S3 server", (served / "ready").exists)
        vectors = s3_server.uri(endpoint, "vectors")
        store.run("python", "-c", _COPY, folder / "vectors", vectors)

        def start(name: str, *files: str) -> subprocess.Popen:
            files = files or (f"data.vectors={vectors}", f"out={s3_server.uri(endpoint, name)}")
            command = "python", "-m", "distbli", "run", "ray.address=auto", *job, *files
            return head.start(*command, log=folder / f"{name}.log")

        def writes(name: str) -> list[s3_server.Request]:
            own = (one for one in s3_server.read_requests(served) if one.key.startswith(name))
            return [one for one in own if one.method not in ("GET", "HEAD")]

        def matches(name: str, run: subprocess.Popen) -> bool:
            require(run.wait() == 0, f"the run `{name}` ends with status 0")
            for table in ("results", "dictionaries", "predictions", "restarts", "lexicon"):
                (local := folder / name / table).mkdir(parents=True)
                store.run("python", "-c", _COPY, s3_server.uri(endpoint, f"{name}/{table}"), local)
            return outcome(folder / name) == expected

        require(matches("calm", start("calm")), "three hosts give the tables of an embedded run")
        counts = Counter(one.key for one in writes("calm"))
        is_plain = {one.method for one in writes("calm")} == {"PUT"} and max(counts.values()) == 1
        require(is_plain, f"each of its {len(counts)} files took one PUT, and nothing else")
        writers = {one.client for one in writes("calm") if "~" in one.key or ".npz" in one.key}
        require(writers == {one.address for one in workers}, "both workers, and they alone, wrote")
        by_driver = [one for one in s3_server.read_requests(served) if one.client == head.address]
        stored = sum(one.size for one in by_driver if one.key.startswith("calm/vectors/"))
        # It needs the words, to tell which way round a gold file is. They are 4% of a table.
        tables = sum(file.stat().st_size for file in (folder / "embedded/vectors").glob("*.npz"))
        require(stored < tables / 20, f"the driver read {stored:,} of the tables' {tables:,} bytes")

        run = start("cut")
        wait_for("a map", lambda: any("/maps/" in one.key for one in writes("cut")))
        writer = next(one.client for one in writes("cut") if "/maps/" in one.key)
        victim = next(host for host in workers if host.address == writer)
        victim.plug(False)
        done = sum("/results/c" in one.key for one in writes("cut"))
        require(done < len(expected[0]), f"`{victim.name}` is cut off after {done} results")
        time.sleep(_CUT_SECONDS)
        victim.plug(True)
        print(f"it is back, and the run {'is over' if run.poll() is not None else 'goes on'}")
        require(matches("cut", run), "the tables are the same after that")

        head.run("cp", "-r", folder / "vectors", "/tmp/vectors")
        status = start("local", "data.vectors=/tmp/vectors", "out=/tmp/out").wait()
        head.run("cp", "-r", "/tmp/out", folder / "local")
        is_said = "the driver reads and writes" in (folder / "local.log").read_text()
        require(status == 0 and is_said, "with files on the head alone, the driver takes them on")
        require(outcome(folder / "local") == expected, "and the tables are the same")
    shutil.rmtree(served / "weed")


if __name__ == "__main__":
    main()
