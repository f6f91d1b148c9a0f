"""The compiled parser of short decimals against Python's own."""

import numpy as np
import pytest

from distbli import read_vectors
from distbli.core.errors import InputError
from distbli.formats.vectors import decimals, word2vec


def lines_of(rows):
    return "".join(" ".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("style", ["{:.5g}", "{:.4f}", "{:.0f}", "{:.9g}", "{:.15g}"])
def test_values_have_the_bits_of_pythons_float(rng, style):
    values = rng.standard_normal((300, 20)) * 10.0 ** rng.integers(-3, 4, (300, 20))
    rows = [[style.format(value) for value in row] for row in values]
    rows[0][:5] = "-0.0", "0", "-1.5e-07", "007", "12."
    found = decimals.parse(lines_of(rows).encode(), 300, 20)
    assert found.tobytes() == np.float32([list(map(float, row)) for row in rows]).tobytes()


@pytest.mark.parametrize(
    "odd", ["nan", "+1", ".5", "-", "1e5", "1e-", "1e-23", "1.2.3", "0.1234567890123456", "", "1 2"]
)
def test_anything_else_is_left_to_the_caller(odd):
    for row in (["1", odd], [odd, "1"]):
        assert decimals.parse(lines_of([["1", "2"], row]).encode(), 2, 2) is None


@pytest.mark.parametrize("text", ["", "1 2\n", "1 2\n3 4", "1 2\n3\n", "1 2\n3 4\n5 6\n"])
def test_too_few_or_too_many_values_are_refused(text):
    assert decimals.parse(text.encode(), 2, 2) is None


def test_a_long_file_reads_as_a_short_one_does(rng, tmp_path, monkeypatch):
    rows = [[f"w{at}", *map("{:.5g}".format, rng.standard_normal(300))] for at in range(500)]
    rows[300][7] = "+1E2"
    (file := tmp_path / "fr.vec").write_text("500 300\n" + lines_of(rows))
    short = read_vectors(file)
    monkeypatch.setattr(word2vec, "_MANY", 0)
    np.testing.assert_array_equal(read_vectors(file).vectors, short.vectors)
    file.write_text(file.read_text().replace("+1E2", "0,5"))
    with pytest.raises(InputError, match="line 302: '0,5' is not a number"):
        read_vectors(file)
