"""Words that translate to themselves: marked in the table, and left out on request."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distbli import open_run
from distbli.store import upgrade
from distbli.store.schemas import SCHEMAS, VERSION_KEY


@pytest.fixture(scope="module")
def out(without_ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies") / "out"
    small = "data.max_words=600", "method.start=[identical]", "method.pivots=false"
    without_ray("run", "pairs=[es-pt]", *small, "method.rounds=[600]", f"out={folder}")
    return folder


@pytest.fixture(scope="module")
def rows(out):
    return pq.read_table(out / "dictionaries").to_pylist()


@pytest.fixture(scope="module")
def copied(rows):
    return {row["source"] for row in rows if row["is_copy"] and row["rank"] == 1}


def pairs_of(rows):
    return [(row["source"], row["target"]) for row in rows]


def test_copies_are_marked_and_can_be_left_out(command, out, rows, copied):
    assert all(row["is_copy"] == (row["source"] == row["target"]) for row in rows)
    assert "mundo" in copied
    expected = pairs_of(row for row in rows if not (row["is_copy"] or row["source"] in copied))
    exported = command("export", out, "--no-copies").rows
    assert pairs_of(exported) == expected
    assert "is_copy" not in exported[0]
    table = open_run(out).pair("es-pt").dictionary(no_copies=True)
    assert pairs_of(table.to_pylist()) == expected


def test_an_approved_copy_stays(command, out, copied, tmp_path):
    (glossary := tmp_path / "terms.tsv").write_text("es\tpt\nmundo\tmundo\n", "utf-8")
    exported = command("export", out, "--no-copies", "--glossary", glossary, "-k", 1).rows
    assert {row["source"] for row in exported} & copied == {"mundo"}


def test_old_rows_get_their_mark_whatever_their_capitals():
    fields = [field for field in SCHEMAS["dictionaries"] if field.name not in ("origin", "is_copy")]
    rows = [{"source": "Hotel", "target": "hotel"}, {"source": "Haus", "target": "house"}]
    old = pa.Table.from_pylist(rows, pa.schema(fields, metadata={VERSION_KEY: "1"}))
    assert upgrade.table("dictionaries", old)["is_copy"].to_pylist() == [True, False]
