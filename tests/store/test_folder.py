"""The tables open with any reader at any moment, and in later releases."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distbli.core.errors import StoreError
from distbli.evaluation.measures import Scores
from distbli.pipeline.sources import read_translator
from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder
from distbli.store.records import DamagedFile
from distbli.store.results import index_results, open_folder, read_results
from distbli.store.schemas import (
    LEXICON_SCHEMA,
    SCHEMAS,
    VERSION_KEY,
    Piece,
    encode_columns,
    encode_rows,
)

TABLES = SCHEMAS | {"lexicon": LEXICON_SCHEMA}
READERS = {
    "pyarrow": lambda path: pq.read_table(path).to_pandas(),
    "pandas": pd.read_parquet,
    "duckdb": lambda path: duckdb.connect().read_parquet(f"{path}/*.parquet").df(),
}


@pytest.fixture
def folder(tmp_path):
    with (folder := RunFolder(tmp_path)).writing():
        yield folder


@pytest.mark.parametrize("reader", READERS)
def test_tables_without_rows_open(folder, reader):
    for name, schema in TABLES.items():
        table = READERS[reader](folder.path(name))
        assert (len(table), list(table.columns)) == (0, schema.names)


@pytest.mark.parametrize("reader", READERS)
def test_a_reader_never_sees_part_of_a_piece(folder, reader):
    stop, words = threading.Event(), [f"word{at}" for at in range(2000)]

    # DuckDB opens a file twice, so it copes with new pieces but can fail on one being replaced.
    pieces, turns = (30, 30) if reader == "duckdb" else (5, 10**9)

    def write(turn):
        piece, rows = Piece("c1", 0, "007", f"l{turn % pieces}"), 1000 + turn % 1000
        columns = {"source": words[:rows], "target": words[:rows], "rank": [rows] * rows}
        columns |= {"score": [0.5] * rows, "confidence": [0.5] * rows, "origin": ["text"] * rows}
        columns["is_copy"] = [True] * rows
        folder.write_bytes(
            encode_columns("dictionaries", piece, columns), "dictionaries", piece.file_name
        )

    def keep_writing():
        for turn in range(1, turns):
            if stop.is_set():
                return
            write(turn)

    write(0)
    with ThreadPoolExecutor(1) as thread:
        writer = thread.submit(keep_writing)
        try:
            for _ in range(15):
                table = READERS[reader](folder.path("dictionaries"))
                assert set(table["src"]) == {"007"}
                for _, piece in table.groupby("tgt"):
                    assert set(piece["rank"]) == {len(piece)}
        finally:
            stop.set()
        writer.result()


def test_the_index_of_results_never_hides_a_change(folder):
    pieces = [Piece("c1", 0, "en", name) for name in ("de", "es", "fr", "it", "pt")]

    def write(piece, signal):
        folder.write_bytes(
            encode_rows("results", piece, [{"signal": signal}]), "results", piece.file_name
        )

    for piece in pieces[:4]:
        write(piece, 1.0)
    index_results(folder)
    write(pieces[1], 2.0)
    folder.write_bytes(encode_rows("results", pieces[2], []), "results", pieces[2].file_name)
    Path(folder.path("results", pieces[3].file_name)).unlink()
    write(pieces[4], 3.0)
    expected = pq.read_table(folder.path("results")).to_pylist()
    assert [row["signal"] for row in expected] == [1, 2, 3]
    assert read_results(folder) == expected
    Path(folder.path(".results-index")).write_text("damaged")
    assert read_results(folder) == expected


def test_languages_with_awkward_names_keep_their_own_files():
    names = [("a", "b-c"), ("a-b", "c"), ("a~b", "c"), ("a", "b~c"), ("a/b", "c"), ("a%2Fb", "c")]
    files = {Piece("c1", 0, *pair).file_name for pair in names}
    assert len(files) == len(names)
    assert not any("/" in file for file in files)


def test_another_folder_of_results_is_left_alone(tmp_path):
    (tmp_path / "results").mkdir()
    with pytest.raises(StoreError, match="holds results/"), RunFolder(tmp_path).writing():
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["results"]


def test_a_newer_format_is_refused(folder):
    Path(folder.path("distbli.json")).write_text(json.dumps({VERSION_KEY: 1000}))
    with pytest.raises(StoreError, match="newer distbli"):
        open_folder(folder.location)


def test_every_score_has_its_column():
    assert set(vars(Scores())) <= set(SCHEMAS["results"].names)


def test_every_table_of_a_real_run_has_rows_and_the_format_version(sample_run):
    for name, schema in TABLES.items():
        table = pq.read_table(sample_run / name)
        assert len(table)
        assert table.schema.names == schema.names
        for file in (sample_run / name).iterdir():
            assert pq.read_schema(file).metadata[VERSION_KEY.encode()] == b"2"


def test_a_run_of_format_1_still_opens(tmp_path):
    """Random vectors for `a0`, `a1`... and a rotated copy for `b0`, `b1`... Never remake it."""
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), tmp_path)
    folder = open_folder(tmp_path)
    (row,) = read_results(folder)
    assert (row["src"], row["tgt"], row["status"], row["p_at_1"]) == ("aa", "bb", "aligned", 1)
    translator = read_translator(folder, row)
    firsts = translator.translate(translator.vocabulary[:20], 1).targets[:, 0]
    assert firsts.tolist() == translator.reversed().vocabulary[:20]
    assert read_lexicon(folder, row["config_id"], 0)["word"].to_pylist()[:2] == ["a0", "b0"]
    for name in SCHEMAS:
        assert len(folder.read_table(name))


def test_the_manual_explains_every_column():
    manual = (Path(__file__).parents[2] / "docs" / "tables.md").read_text()
    for name, schema in TABLES.items():
        section = manual.split(f"## `{name}/`")[1].split("\n## ")[0]
        assert [c for c in schema.names if c not in Piece._fields and f"`{c}`" not in section] == []


@pytest.mark.parametrize("kind", ["piece", "record"])
def test_a_flipped_bit_never_gives_other_values(folder, rng, kind):
    words, piece = [f"word{at}" for at in range(500)], Piece("c1", 0, "fr", "en")
    numbers = rng.random(500, np.float32)
    if kind == "piece":
        columns = {"source": words, "target": words[::-1], "rank": [1] * 500, "score": numbers}
        rows = pa.table(columns | {"confidence": numbers}).to_pylist()
        names = "dictionaries", piece.file_name
        folder.write_bytes(encode_rows("dictionaries", piece, rows), *names)
    else:
        names = "vectors", "key.npz"
        folder.write_record("vectors", "key", (words, numbers))

    def read():
        if kind == "piece":
            return folder.read_parquet(*names).to_pydict()
        stored_words, stored = folder.read_record("vectors", "key", tuple[list[str], np.ndarray])
        return stored_words, stored.tolist()

    file, right, refused = Path(folder.path(*names)), read(), 0
    content = file.read_bytes()
    for bit in rng.integers(8 * len(content), size=300):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        file.write_bytes(damaged)
        try:
            assert read() == right
        except DamagedFile:
            assert not folder.is_whole(*names)
            refused += 1
    assert refused > 150
