"""Vectors from, and a run on, a real S3 server: SeaweedFS on loopback. Skipped without `weed`."""

import os
import shutil
from collections import Counter, defaultdict

import pyarrow.fs
import pyarrow.parquet as pq
import pytest
import s3_server
from s3_server import SECRET

from distbli.core.errors import StoreError
from distbli.execution import guard
from distbli.formats import locations
from distbli.formats.lines import read_lines
from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder
from distbli.store.schemas import Piece, encode_rows

pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        folder = tmp_path_factory.mktemp("s3")
        with guard.environment(s3_server.NO_METADATA), s3_server.s3_server(folder) as endpoint:
            yield folder, endpoint


@pytest.fixture
def s3(server):
    """The file system, and a function from a path in its bucket to a URI."""
    return s3_server.file_system(server[1]), lambda path: s3_server.uri(server[1], path)


def writes(server, prefix):
    asked = (one for one in s3_server.read_requests(server[0]) if one.key.startswith(prefix))
    return Counter((one.method, one.key) for one in asked if one.method not in ("GET", "HEAD"))


def concepts(lexicon):
    """The words of each concept. Its number is left out: a run that grew keeps the earlier ones."""
    words = defaultdict(set)
    for row in lexicon.to_pylist():
        words[row["concept"]].add((row["language"], row["word"], row["support"]))
    return set(map(frozenset, words.values()))


def test_a_run_reads_from_writes_to_and_resumes_from_s3(
    s3, server, vector_files, run_here, tmp_path
):
    filesystem, uri = s3
    vectors = tmp_path / "vectors"
    shutil.copytree(vector_files, vectors, ignore=shutil.ignore_patterns("xx.vec"))
    for file in vectors.iterdir():
        with filesystem.open_output_stream(f"bucket/vectors/{file.name}") as stream:
            stream.write(file.read_bytes())
    on_s3 = f"data.vectors={uri('vectors')}", f"out={uri('runs/one')}"

    assert run_here(*on_s3, "pairs=[es-pt]").rows["es-pt"]["status"] == "aligned"
    files = locations.list_folder(uri("runs/one"), recursive=True)
    names = [name for name, one in files.items() if one.is_file] + [
        ".results-index",
        ".whole-files",
    ]
    assert writes(server, "runs/") == {("PUT", f"runs/one/{name}"): 1 for name in names}
    resumed = run_here(*on_s3, "pairs=[es-pt,pt-es,it-pt]")
    assert resumed.redone == {"pt-es", "it-pt"}
    assert resumed.stages.count("finish") == 1
    assert not run_here(*on_s3, "pairs=[es-pt,pt-es,it-pt]").needed_ray

    run_here(f"data.vectors={vectors}", f"out={tmp_path / 'local'}", "pairs=[es-pt,pt-es,it-pt]")
    stored = pq.read_table("bucket/runs/one/dictionaries", filesystem=filesystem)
    assert stored == pq.read_table(tmp_path / "local" / "dictionaries")
    lexicon = read_lexicon(RunFolder(uri("runs/one")), resumed.rows["es-pt"]["config_id"], 0)
    assert concepts(lexicon) == concepts(pq.read_table(tmp_path / "local" / "lexicon"))

    results = pq.read_table("bucket/runs/one/results", filesystem=filesystem)
    (provenance,) = filesystem.get_file_info(pyarrow.fs.FileSelector("bucket/runs/one/provenance"))
    recorded = (
        str(results.to_pylist()) + filesystem.open_input_file(provenance.path).read().decode()
    )
    assert "bucket/vectors" in recorded
    assert SECRET not in recorded


def test_whichever_put_fails_a_direction_is_wholly_old_or_wholly_new(s3, server, monkeypatch):
    piece, put = Piece("c1", 0, "es", "pt"), locations.put

    def files(signal):
        rows = [{"signal": signal}]
        return {table: encode_rows(table, piece, rows) for table in ("restarts", "results")}

    def failing(location, data):
        if not allowed:
            raise OSError("no answer")
        put(location, data)
        allowed.pop()

    for puts, signal in enumerate([1, 2, 2]):
        folder, allowed = RunFolder(s3[1](f"replaced/{puts}")), [None] * puts
        with folder.writing():
            folder.replace_pieces(piece, files(1))
        with monkeypatch.context() as patch, pytest.raises(StoreError, match="no answer"):
            patch.setattr(locations, "put", failing)
            folder.replace_pieces(piece, files(2))
        seen = [folder.read_piece(table, piece)["signal"].to_pylist() for table in files(0)]
        with folder.writing():  # as the next run begins
            plainly = [folder.read_table(table)["signal"].to_pylist() for table in files(0)]
        assert seen == plainly == [[signal]] * 2
        assert "moving" not in folder.file_stamps("results")[piece.file_name]
    assert not [key for _, key in writes(server, "replaced/") if key.endswith(".partial/")]


def test_an_export_is_one_put_and_none_if_it_fails(s3, server):
    with pytest.raises(ZeroDivisionError), locations.atomic_output(s3[1]("export/a.gz")) as stream:
        stream.write(b"half")
        raise ZeroDivisionError
    locations.write_bytes(s3[1]("export/a.gz"), b"whole")
    assert writes(server, "export/") == {("PUT", "export/a.gz"): 1}
    assert s3[0].open_input_stream("bucket/export/a.gz").read() == b"whole"


def test_a_text_file_is_read_in_few_requests(s3, server):
    filesystem, uri = s3
    lines = [f"line {number} of three megabytes" for number in range(100_000)]
    with filesystem.open_output_stream("bucket/long.txt") as stream:
        stream.write("\n".join(lines).encode())
    assert list(read_lines(uri("long.txt"))) == lines
    asked = Counter(
        one.method for one in s3_server.read_requests(server[0]) if one.key == "long.txt"
    )
    assert 1 <= asked["GET"] <= 4
