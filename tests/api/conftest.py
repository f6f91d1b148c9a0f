import csv
import io
import json
import shutil
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distbli.cli.main import main


@pytest.fixture
def command(capfdbinary, monkeypatch):
    """Runs a command in this process, which saves its start-up."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        status = main([str(argument) for argument in arguments])
        out, err = (text.decode() for text in capfdbinary.readouterr())
        rows = list(csv.DictReader(io.StringIO(out, newline=""), delimiter="\t"))
        return SimpleNamespace(status=status, out=out, err=err, rows=rows)

    return run


class OwnRun:
    """A copy of one method of the sample run, to take pieces from or to edit."""

    def __init__(self, sample_run, out, method):
        self.out = out
        rows = pq.read_table(sample_run / "results").to_pylist()
        self.config_id = next(row["config_id"] for row in rows if row["method"] == method)
        others = {f"{row['config_id']}_*" for row in rows if row["method"] != method}
        shutil.copytree(sample_run, out, ignore=shutil.ignore_patterns("units", *others))

    def file(self, table, pair):
        return self.out / table / f"{self.config_id}_0_{pair.replace('-', '~')}.parquet"

    def remove(self, pair):
        for table in ("results", "dictionaries"):
            self.file(table, pair).unlink()

    def edit(self, table, pair, change):
        old = pq.ParquetFile(self.file(table, pair)).read()
        new = pa.Table.from_pylist(change(old.to_pylist()), old.schema)
        pq.write_table(new, self.file(table, pair))

    def set_result(self, pair, **values):
        self.edit("results", pair, lambda rows: [rows[0] | values])

    def set_source_file(self, pair, file):
        made = json.loads(pq.read_table(self.file("results", pair))["provenance"][0].as_py())
        self.set_result(pair, provenance=json.dumps(made | {"source_file": str(file)}))


@pytest.fixture
def own_run(sample_run, tmp_path):
    return OwnRun(sample_run, tmp_path / "run", "auto")


@pytest.fixture(scope="session")
def stored(sample_run):
    """One direction's rows of a table of the sample run, read without distbli."""

    def read(table, pair, method="auto"):
        results = pq.read_table(sample_run / "results").to_pylist()
        config_id = next(row["config_id"] for row in results if row["method"] == method)
        src, tgt = pair.split("-")
        wanted = [("config_id", "=", config_id), ("src", "=", src), ("tgt", "=", tgt)]
        return pq.read_table(sample_run / table, filters=wanted).to_pylist()

    return read
