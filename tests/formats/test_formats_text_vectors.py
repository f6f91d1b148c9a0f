"""word2vec and GloVe text, as users really have it."""

import gzip
import re

import numpy as np
import pytest

from distbli.core.errors import InputError
from distbli.formats.vectors.vector_files import read_vectors

CLEAN = "3 2\ncat 0.1 0.2\ndog 0.3 0.1\nfish 0.2 0.4\n"
GLOVE = CLEAN.partition("\n")[2]
WORDS = ["cat", "dog", "fish"]
VECTORS = np.float32([[0.1, 0.2], [0.3, 0.1], [0.2, 0.4]])


def read(path, max_words=100, **options):
    return read_vectors(path, max_words=max_words, **options)


def assert_warns(table, pattern):
    assert len(table.warnings) == bool(pattern), table.warnings
    assert not pattern or re.search(pattern, table.warnings[0])


@pytest.mark.parametrize(
    ("name", "words", "warning"),
    [
        ("clean.vec", WORDS, None),
        ("no-header.vec", WORDS, None),
        ("trailing-space-crlf.vec", WORDS, None),
        ("word-with-space.vec", ["cat", "ice cream", "null"], None),
        ("count-too-high.vec", WORDS, "announces 4 rows, but there are 3"),
        ("repeated-word.vec", WORDS, r"repeats.*\(1 line, first at line 4\)"),
        ("nan-and-zero.vec", WORDS, r"zero, NaN.*\(2 lines, first at line 3\)"),
    ],
)
def test_awkward_files_give_the_clean_vectors(awkward, name, words, warning):
    table = read(awkward / name)
    assert table.words == words
    assert table.vectors.dtype == np.float32 and np.array_equal(table.vectors, VECTORS)
    assert_warns(table, warning and f"{name}: .*{warning}")


def test_only_a_line_feed_ends_a_row(awkward):
    table = read(awkward / "odd-spaces.vec")
    assert table.words == ["\xa0", "wait\u2009what", "a\x85b", '"']
    assert np.array_equal(table.vectors[:3], VECTORS) and not table.warnings


def test_bad_bytes_become_replacement_characters(awkward):
    table = read(awkward / "bad-bytes.vec")
    assert table.words == ["cat", "\ufffd\ufffd", "dog", "fish"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("all-nan.vec", ": every vector is zero, NaN"),
        ("short-row.vec", ", line 3: 1 value where 2 were expected"),
    ],
)
def test_awkward_errors_name_file_and_cause(awkward, name, cause):
    with pytest.raises(InputError, match=name + cause):
        read(awkward / name)


@pytest.mark.parametrize("text", [CLEAN, GLOVE], ids=["header", "glove"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda t: t.replace("\n", "\r\n"),
        lambda t: t.replace("\n", "\r\n", 2),
        lambda t: "\ufeff" + t,
        lambda t: t.replace(" ", "\t"),
        lambda t: t.replace(" ", "   "),
        lambda t: t.replace("cat ", "cat\t"),
        lambda t: t.upper(),
        lambda t: "\n" + t.replace("\n", "\n \t\n"),
        lambda t: t.rstrip(),
        lambda t: t.replace("0.1", "+1.0E-1").replace("0.2", ".2"),
    ],
)
def test_resaved_text_gives_the_clean_table(write, text, resave):
    table = read(write("en.vec", resave(text)))
    assert (table.words, table.warnings) == (WORDS, ())
    assert np.array_equal(table.vectors, VECTORS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("My vectors\n" + CLEAN, "line 1: 'My vectors'.*remove any title"),
        ("My vectors\n" + GLOVE, "line 1: 'My vectors'.*remove any title"),
        (CLEAN.replace("\n", "\r"), "carriage return"),
        (CLEAN.replace(" ", ","), "spaces or tabs between"),
        ("3 2\n" + GLOVE.replace(" ", ";"), "line 2.*spaces or tabs between"),
        (CLEAN.replace(".", ","), "line 2: '0,1' is not a number; use a decimal point"),
        (GLOVE.replace("0.2\n", "−0.2\n"), "'−0.2' is not a plain number"),
        (CLEAN.replace("0.4", "#N/A"), "line 4: '#N/A' is not a number"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("3 2\n" + GLOVE.replace("\n", " 0.5\n"), "says 2 dimensions, but the rows have 3"),
        (CLEAN[: CLEAN.index("0.4")], "line 4: 1 value where 2.*cut off"),
        ("3 2\ncat 0.1 0.2\ndog 0.3 0.1", "line 3: the file is cut off in row 2 of 3"),
        (b"\x80\x04\x95 anything", "is a pickle, which is never loaded"),
    ],
)
def test_what_cannot_be_read_names_its_cause(write, content, cause):
    with pytest.raises(InputError, match=f"en.vec.*{cause}"):
        read(write("en.vec", content))


def test_a_gzip_stream_that_is_cut_off_is_an_error(write):
    with pytest.raises(InputError, match="compressed stream is cut off"):
        read(write("en.vec.gz", gzip.compress(CLEAN.encode())[:-12]))


def test_an_extra_number_may_be_a_long_row(write):
    table = read(write("en.vec", CLEAN.replace("dog", "dog 7")))
    assert table.words[1] == "dog 7"
    assert_warns(table, "too many values.*line 3")


def test_column_names_from_pandas_are_no_word(write):
    table = read(write("en.txt", "word 0 1\n" + GLOVE))
    assert table.words == WORDS
    assert_warns(table, "skipped column names")


def test_row_numbers_before_the_words_draw_a_warning(write):
    numbered = "".join(f"{at} {row}\n" for at, row in enumerate(GLOVE.splitlines()))
    assert_warns(read(write("en.txt", numbered)), "extra column")


def test_lowercasing_keeps_the_first_without_a_warning(write):
    path = write("en.vec", "Cat 0.1 0.2\ncat 0.3 0.1\n")
    table = read(path)
    assert (table.words, table.warnings) == (["cat"], ())
    assert np.array_equal(table.vectors, VECTORS[:1])
    assert read(path, lowercase=False).words == ["Cat", "cat"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_setting_decodes_words(write, encoding):
    path = write("fr.vec", CLEAN.replace("cat", "été").encode(encoding))
    assert read(path, encoding=encoding).words[0] == "été"


def test_reading_stops_at_max_words(write):
    """Neither the broken row nor the cut in the stream is reached."""
    text = CLEAN.replace("3 2", "2500000 2") + "broken\n"
    text += "".join(f"w{row} {row} 1\n" for row in range(50_000))
    for name, data in [("en.vec", text), ("en.vec.gz", gzip.compress(text.encode(), 1)[:-99])]:
        table = read(write(name, data), max_words=3)
        assert (table.words, table.warnings) == (WORDS, ())
