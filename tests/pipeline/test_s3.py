"""Vectors from, and a run on, a real S3 server: SeaweedFS on loopback. Skipped without `weed`."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack

import pyarrow.fs
import pyarrow.parquet as pq
import pytest

from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder

KEY, SECRET, REGION = "distbli", "not-for-any-file", "us-east-1"
pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed")


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [one.getsockname()[1] for one in sockets]


@pytest.fixture
def s3(tmp_path, monkeypatch):
    """The file system, and a function from a path in its bucket to a URI."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    user = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    user["actions"] = ["Admin", "Read", "Write", "List"]
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [user]}))
    (tmp_path / "weed").mkdir()
    names = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        *("weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
        *("-master.telemetry.url=", "-master.peers=none", "-master.volumeSizeLimitMB=64"),
        *("-volume.max=100", "-volume.minFreeSpace=0", "-dir=weed", "-s3", "-s3.config=s3.json"),
        *("-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    endpoint = f"127.0.0.1:{ports['s3.port']}"
    with (tmp_path / "weed.log").open("w") as log:
        server = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log)
    try:
        for _ in range(1200):
            assert server.poll() is None, (tmp_path / "weed.log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0:
                    break
            time.sleep(0.1)
        options = {"region": REGION, "scheme": "http", "endpoint_override": endpoint}
        filesystem = pyarrow.fs.S3FileSystem(
            access_key=KEY, secret_key=SECRET, allow_bucket_creation=True, **options
        )
        filesystem.create_dir("bucket")
        query = "&".join(f"{name}={value}" for name, value in options.items())
        yield filesystem, lambda path: f"s3://{KEY}:{SECRET}@bucket/{path}?{query}"
    finally:
        server.kill()
        server.wait()


def test_a_run_reads_from_writes_to_and_resumes_from_s3(s3, vector_files, run_here, tmp_path):
    filesystem, uri = s3
    vectors = tmp_path / "vectors"
    shutil.copytree(vector_files, vectors, ignore=shutil.ignore_patterns("xx.vec"))
    for file in vectors.iterdir():
        with filesystem.open_output_stream(f"bucket/vectors/{file.name}") as stream:
            stream.write(file.read_bytes())
    on_s3 = f"data.vectors={uri('vectors')}", f"out={uri('runs/one')}"

    assert run_here(*on_s3, "pairs=[es-pt]").rows["es-pt"]["status"] == "aligned"
    resumed = run_here(*on_s3, "pairs=[es-pt,pt-es,it-pt]")
    assert resumed.redone == {"pt-es", "it-pt"}
    assert resumed.stages.count("finish") == 1
    assert not run_here(*on_s3, "pairs=[es-pt,pt-es,it-pt]").needed_ray

    run_here(f"data.vectors={vectors}", f"out={tmp_path / 'local'}", "pairs=[es-pt,pt-es,it-pt]")
    stored = pq.read_table("bucket/runs/one/dictionaries", filesystem=filesystem)
    assert stored == pq.read_table(tmp_path / "local" / "dictionaries")
    lexicon = read_lexicon(RunFolder(uri("runs/one")), resumed.rows["es-pt"]["config_id"], 0)
    assert lexicon == pq.read_table(tmp_path / "local" / "lexicon")

    results = pq.read_table("bucket/runs/one/results", filesystem=filesystem)
    (provenance,) = filesystem.get_file_info(pyarrow.fs.FileSelector("bucket/runs/one/provenance"))
    recorded = (
        str(results.to_pylist()) + filesystem.open_input_file(provenance.path).read().decode()
    )
    assert "bucket/vectors" in recorded
    assert SECRET not in recorded
