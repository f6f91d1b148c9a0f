"""Past a stated limit the refusal is one line, and comes before memory is spent."""

import gzip
import os
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from formats.saving import fasttext

from distbli.cli.main import main
from distbli.core.errors import InputError
from distbli.formats import limits, locations
from distbli.formats.tables.dictionary_files import read_dictionary
from distbli.formats.vectors.vector_files import read_vectors
from distbli.pipeline import planning

# The CPU limit turns a reader that would plough on into a failure.
CAPPED_READER = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from distbli.core.errors import InputError
from distbli.formats.tables.dictionary_files import read_dictionary
from distbli.formats.vectors.vector_files import read_vectors
for path in sys.argv[1:]:
    try:
        read_dictionary(path, "fr", "en") if ".txt" in path else read_vectors(path, max_words=50000)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_hostile_files_are_refused_under_a_2_gb_cap(write):
    def bomb(piece):
        return gzip.compress(piece * (4_000_000 // len(piece))) * 2500  # 10 GB

    def long_line(name, start):
        os.truncate(path := write(name, start), 10**9)
        return path

    long_word, wide_row = bomb(b"a"), b"cat" + b" 0.125" * 300 + b"\n"
    causes = {
        write("rows.vec", "1000000000000 2\ncat 1 2\n"): "claims 1,000,000,000,000 rows",
        write("rows.bin", b"1000000000000 2\ncat \0\0\0\1\0\0\0\1"): "claims 1,000,000,000,000",
        long_line("line.vec", b"a" * 70_000): "line 1: longer than the limit",
        long_line("line.bin", b"2 2\n"): "longer than the limit",
        long_line("line.txt", b"chat cat\n"): "larger than the limit",
        write("word.vec.gz", long_word): "longer than the limit",
        write("word.txt.gz", long_word): "unpacks to more than the limit",
        write("rows.vec.gz", bomb(wide_row)): "unpacks to more than the limit",
        write("rows.txt.gz", bomb(b"chat" * 20 + b" cat\n")): "unpacks to more than the limit",
    }
    command = [sys.executable, "-c", CAPPED_READER, *causes]
    # Each BLAS thread reserves address space, which the cap counts.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    for line, (path, cause) in zip(done.stdout.splitlines(), causes.items(), strict=True):
        assert line.startswith(str(path)) and cause in line


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("5 16385", "16,385 dimensions; the limits are 2 to 16,384"),
        ("5 1", "1 dimensions"),
        ("50000001 300", "the limit is 50,000,000"),
        ("50000000 300", "words times dimensions is over the limit"),
    ],
)
def test_a_header_past_a_limit_is_refused(write, header, cause):
    with pytest.raises(InputError, match=cause):
        read_vectors(write("en.vec", f"{header}\ncat 1 2\n"), max_words=50_000_000)


def test_the_widest_table_allowed_loads(write):
    path = write("en.vec", "cat" + " -1.2345678901234567e-05" * limits.MAX_DIMENSIONS)
    assert read_vectors(path, max_words=1).vectors.shape == (1, limits.MAX_DIMENSIONS)


def test_binary_headers_that_claim_too_many_rows(tmp_path, write):
    with (tmp_path / "en.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**12, 300)}
        np.lib.format.write_array_header_1_0(file, header)
    write("en.words", "cat\n")
    model = fasttext(["cat"], np.ones((1, 2), np.float32))
    model = model[:64] + struct.pack("<i", 2**31 - 1) + model[68:]
    for path in (tmp_path / "en.npy", write("en.bin", model)):
        with pytest.raises(InputError, match=r"claims [\d,]+ rows"):
            read_vectors(path, max_words=9)


def test_a_dictionary_past_the_row_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LIST_ROWS", 3)
    assert read_dictionary(write("fr-en.txt", "a b\n" * 3), "fr", "en").pairs
    with pytest.raises(InputError, match="larger than the limit of 3 lines"):
        read_dictionary(write("fr-en.txt", "a b\n" * 4), "fr", "en")


def test_a_dictionary_is_not_held_line_by_line(write):
    """Memory follows the pairs, so that the limit on lines is true."""
    path = write("fr-en.txt", "chat cat\n" * 50_000)
    read_dictionary(write("warm.txt", "chat cat\n"), "fr", "en")
    tracemalloc.start()
    try:
        assert read_dictionary(path, "fr", "en").pairs == [("chat", "cat")]
        assert tracemalloc.get_traced_memory()[1] < 6 << 20
    finally:
        tracemalloc.stop()


def test_a_sweep_past_its_limits_is_refused(monkeypatch, tmp_path, capsys):
    run = ["run", f"out={tmp_path}", "--dry-run"]
    assert main([*run, "seed=range(0,1000000000)"]) == 2
    assert "between 1 and 2,000 points" in capsys.readouterr().err
    monkeypatch.setattr(planning, "MAX_DIRECTIONS", 20)  # as many as the sample has
    assert (main(run), main([*run, "seed=0,1"])) == (0, 2)
    assert "more than the limit of 20 directions" in capsys.readouterr().err


@pytest.mark.parametrize("quoted", ["a" * 3_000_000, "s3://a:" * 400_000], ids=["word", "uri"])
def test_a_librarys_error_may_quote_megabytes(quoted):
    """A search that is quadratic in their length would not end."""
    with pytest.raises(InputError) as caught, locations.reading("en", TypeError):
        raise TypeError(f"s3://key:secret@bucket/en has no '{quoted}'")
    assert str(caught.value).startswith("en: cannot be read: s3://bucket/en has no")
    assert len(str(caught.value)) < 400
