"""NumPy's files, while Python's parser fails as it can beside another thread."""

import ast
import io
from itertools import cycle

import numpy as np

from distbli import read_vectors
from distbli.store.records import read_record, write_record


def test_a_header_is_parsed_again(monkeypatch, rng, tmp_path):
    vectors = rng.standard_normal((30, 4), np.float32)
    np.save(tmp_path / "fr.npy", vectors)
    (tmp_path / "fr.words").write_text("\n".join(f"w{row}" for row in range(30)))
    write_record(record := io.BytesIO(), vectors)
    parse, fails = ast.literal_eval, cycle([True, False])

    def every_other(text):
        if next(fails):
            raise SystemError("AST constructor recursion depth mismatch")
        return parse(text)

    with monkeypatch.context() as patch:
        patch.setattr(ast, "literal_eval", every_other)
        table = read_vectors(tmp_path / "fr.npy")
        stored = read_record(io.BytesIO(record.getvalue()), np.ndarray, "record")
    np.testing.assert_array_equal(table.vectors, vectors)
    np.testing.assert_array_equal(stored, vectors)
