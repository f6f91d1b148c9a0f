import contextlib
import csv
import gzip
import io
import json
import re

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from distbli.core.errors import InputError
from distbli.formats.tables import text_tables, writers
from distbli.formats.vectors.vector_files import read_vectors

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
AWKWARD = "\"'\t\r\n ,;=+-@\\\x85\u2028\ufeff\u00a001eéa犬"
words = st.text(AWKWARD, min_size=1, max_size=6) | st.text(min_size=1, max_size=6)
floats = st.floats(width=32, allow_nan=False, allow_infinity=False)
rows = st.lists(st.tuples(words, words, st.integers(1, 1000), floats), max_size=8)
SCHEMA = pa.schema(
    {"source": pa.string(), "target": pa.string(), "rank": pa.int32(), "score": pa.float32()}
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("writers") / "file"


def batches(rows):
    named = [dict(zip(SCHEMA.names, row, strict=True)) for row in rows]
    return pa.Table.from_pylist(named, SCHEMA).to_batches(max_chunksize=3)


def cells(file, **options):
    with file.open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.reader(stream, **options))


def typed(row):
    return row[0], row[1], int(row[2]), float(np.float32(row[3]))


@seeded
@given(rows)
def test_tsv_keeps_every_value_exact(file, rows):
    assert text_tables.TSV.write(file, batches(rows), SCHEMA.names) == len(rows)
    header, *read = cells(file, delimiter="\t")
    assert header == SCHEMA.names
    assert list(map(typed, read)) == rows


@seeded
@given(rows)
def test_jsonl_keeps_every_value_exact_however_lines_are_split(file, rows):
    assert text_tables.JSONL.write(file, batches(rows), SCHEMA.names) == len(rows)
    read = [json.loads(line) for line in file.read_bytes().decode().splitlines()]
    assert all(list(one) == SCHEMA.names for one in read)
    assert [typed(list(one.values())) for one in read] == rows


@seeded
@given(rows)
def test_csv_adds_only_apostrophes_and_starts_no_formula(file, rows):
    text_tables.CSV.write(file, batches(rows), SCHEMA.names)
    assert file.read_bytes().startswith(b"\xef\xbb\xbf")
    for read, row in zip(cells(file)[1:], rows, strict=True):
        assert typed(read)[2:] == row[2:]
        for cell, word in zip(read[:2], row[:2], strict=True):
            assert cell.replace("'", "") == word.replace("'", "")
            # Also as a spreadsheet would cut it that splits at semicolons.
            assert not re.search(r"(^\s*|[;\t\r\n])[=+\-@]", cell)


@seeded
@given(rows)
def test_muse_lines_split_into_their_two_words(file, rows):
    fit = [list(row[:2]) for row in rows if not any(c.isspace() for c in row[0] + row[1])]
    assert text_tables.MUSE.write(file, batches(rows), ["source", "target"]) == len(fit)
    assert [line.split() for line in file.read_bytes().decode().splitlines()] == fit


@seeded
@given(st.lists(words, min_size=1, max_size=6, unique=True), st.data())
def test_vectors_load_in_gensim_with_the_same_values(file, words, data):
    from gensim.models import KeyedVectors

    vectors = data.draw(arrays(np.float32, (len(words), 3), elements=floats))
    exact = [word for word in words if not set(word) & set(" \t\r\n")]
    assert writers.write_vectors(file, words, vectors) == len(words) - len(exact)
    loaded = KeyedVectors.load_word2vec_format(str(file))
    assert set(loaded.index_to_key) == {re.sub("[ \t\r\n]", "_", word) for word in words}
    for word in exact:
        assert loaded[word].tolist() == vectors[words.index(word)].tolist()


@pytest.mark.parametrize("word", ["=1+1", "007", "1e5", "-", "@a", "true", "mar1", "1/2", "'s"])
def test_csv_keeps_text_what_a_spreadsheet_would_convert(file, word):
    text_tables.CSV.write(file, batches([(word, "été", 1, -0.1)]), SCHEMA.names)
    assert cells(file)[1] == ["'" + word, "été", "1", "-0.1"]


def test_missing_values_and_lists(file):
    table = pa.table({"word": [None, "a"], "x": [float("nan"), 1.5], "all": [["b", "c"], None]})
    text_tables.TSV.write(file, table.to_batches(), table.column_names)
    assert file.read_text() == "word\tx\tall\n\t\tb c\na\t1.5\t\n"
    text_tables.JSONL.write(file, table.to_batches(), table.column_names)
    assert json.loads(file.read_text().split("\n")[0]) == {
        "word": None,
        "x": None,
        "all": ["b", "c"],
    }


def test_a_phrase_never_takes_the_vector_of_a_word(file):
    writers.write_vectors(file, ["a b", "a_b", "c d"], np.array([[1, 1], [2, 2], [3, 3]]))
    assert file.read_text() == "2 2\na_b 2 2\nc_d 3 3\n"


def test_many_blocks_compressed(tmp_path):
    names = [f"w{at}" for at in range(70_000)]
    table = pa.table({"source": names, "target": names[::-1]})
    text_tables.MUSE.write(tmp_path / "a.txt.gz", table.to_batches(), ["source", "target"])
    assert gzip.decompress((tmp_path / "a.txt.gz").read_bytes()).decode().split()[::2] == names
    vectors = np.random.default_rng(0).standard_normal((1000, 300), np.float32)
    writers.write_vectors(tmp_path / "a.vec", names[:1000], vectors)
    read = read_vectors(tmp_path / "a.vec", max_words=1000)
    assert read.words == names[:1000]
    assert np.array_equal(read.vectors, vectors)


def test_a_failure_leaves_the_earlier_file(tmp_path):
    def failing():
        yield from batches([("a", "b", 1, 0.5)])
        raise InputError("damaged")

    (tmp_path / "a.tsv").write_text("earlier")
    with pytest.raises(InputError):
        text_tables.TSV.write(tmp_path / "a.tsv", failing(), SCHEMA.names)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.tsv", "earlier")]


def test_an_output_that_takes_text_only():
    with contextlib.redirect_stdout(io.StringIO()) as shown:
        text_tables.MUSE.write(None, batches([("été", "summer", 1, 0.5)]), ["source", "target"])
    assert shown.getvalue() == "été summer\n"
