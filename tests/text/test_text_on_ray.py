"""Each command that reads text gives on a real Ray what it gives in one process."""

import pyarrow.parquet as pq
import pytest

from distbli.cli.main import main
from distbli.execution.connection import connected
from distbli.execution.settings import RaySettings


@pytest.fixture(scope="module")
def text(tmp_path_factory, write_text, parallel_lines):
    files = {
        f"{side}/d{n}.txt": lines[100 * n : 100 * n + 100]
        for side, lines in zip("xy", parallel_lines, strict=True)
        for n in range(8)
    }
    return write_text(tmp_path_factory.mktemp("text"), files)


@pytest.fixture(scope="module")
def one_ray():
    with connected(RaySettings(num_cpus=1)):
        yield


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("embed embed.dimensions=8", lambda out: (out / "x.vec").read_bytes()),
        ("run method=lsa pairs=[x-y]", lambda out: pq.read_table(out / "dictionaries")),
        ("lsa pairs=[x-y]", lambda out: pq.read_table(out / "lsa_symmetry")),
    ],
    ids=["embed", "run", "lsa"],
)
def test_ray_changes_nothing(one_ray, without_ray, text, tmp_path, command, read):
    arguments = [*command.split(), f"data.text={text}"]
    assert main([*arguments, f"out={tmp_path / 'ray'}"]) == 0
    without_ray(*arguments, f"out={tmp_path / 'plain'}")
    assert len(read(tmp_path / "ray")) > 50
    assert read(tmp_path / "ray") == read(tmp_path / "plain")


def test_workers_read_the_text(one_ray, text, tmp_path):
    settings = "method=lsa", "pairs=[x-y]", "ray.files=workers"
    assert main(["run", *settings, f"data.text={text}", f"out={tmp_path}"]) == 0
    loads = [
        one for one in pq.read_table(tmp_path / "timings").to_pylist() if one["stage"] == "load"
    ]
    assert ["/" in one["node"] for one in loads] == [True, True]  # the driver has no node id
