"""Frequency lists, and the warnings about tables that need one."""

import numpy as np
import pytest

from distbli.core.errors import InputError
from distbli.formats.vectors.frequencies import read_frequency_list
from distbli.formats.vectors.vector_files import clean_table, read_vectors
from distbli.formats.vectors.vector_names import find_vectors
from distbli.pipeline.run_config import SAMPLE


def read_frequencies(path, encoding):
    listed = read_frequency_list(path, encoding)
    return listed.words, listed.warnings


@pytest.mark.parametrize(
    "text",
    [
        "the\ncafé\nowl\n",
        "Word\r\nthe\r\n\r\ncafé\r\nowl",
        "owl 12\nthe 1500000\ncafé 2300\n",
        "owl 12\nthe 1,500,000\ncafé 2,300\n",
        "     12 owl\n1500000 the\n   2300 café\n",
        "\ufeffword count\r\nowl 12\r\nthe 1500000\r\ncafé 2300\r\n",
        "Top words\n\nCOUNT;POS;WORD\n12;n;owl\n1.500.000;d;the\n;;\n2.300;n;café\n",
        'word,freq\nowl,12\nthe,"1,500,000"\ncafé,"2,300"\nTotal,"1,502,312"\n',
        "owl\t1e-5\nthe\t0.05\ncafé\t0.001\n",
        "Word frequency list\nword rank\nowl 30\nthe 1\ncafé 2\n",
        "the\t1\ncafé\t2\nowl\t3\n",
        "1 the 900\n2 café 80\n3 owl 7\n",
    ],
)
def test_each_layout_gives_the_same_order(write, text):
    assert read_frequencies(write("list.txt", text), "utf-8") == (["the", "café", "owl"], ())


def test_a_bad_count_is_never_passed_over_in_silence(write):
    words, warnings = read_frequencies(write("a.txt", "owl n/a\nthe 9\nof 5\n"), "utf-8")
    assert words == ["the", "of"] and "without a count" in warnings[0]
    with pytest.raises(InputError, match="line 2: 'n/a' is not a count"):
        read_frequencies(write("a.txt", "the 9\nowl n/a\nof 5\n"), "utf-8")


def test_unlisted_words_go_last_and_the_listed_spelling_wins(write):
    path = write("en.vec", "yak 1 1\nThe 2 2\nof 3 3\nthe 4 4\nant 5 5\n")
    table = read_vectors(path, max_words=3, frequencies=write("a.txt", "the\nabsent\nOF\n"))
    assert table.words == ["the", "of", "yak"] and table.vectors[:, 0].tolist() == [4, 3, 1]
    assert "1 words are not in the frequency list" in table.warnings[0]
    with pytest.raises(InputError, match="none of its words is in the frequency list"):
        read_vectors(path, max_words=3, frequencies=write("a.txt", "le\nde\n"))


def test_an_alphabetical_frequency_list_draws_a_warning(write):
    words = [f"w{at:02}" for at in range(40)]
    path = write("en.vec", "".join(f"{word} 1 2\n" for word in words))
    table = read_vectors(path, max_words=40, frequencies=write("a.txt", "\n".join(words)))
    assert "frequency list is in alphabetical order" in table.warnings[0]


@pytest.mark.parametrize("path", find_vectors(SAMPLE / "vectors").values(), ids=lambda p: p[-10:])
def test_a_shuffled_table_draws_a_warning_and_a_real_one_none(path):
    table = read_vectors(path, max_words=2000)
    assert not table.warnings
    words = np.random.default_rng(0).permutation(table.words).tolist()
    shuffled = clean_table(words, table.vectors, name="table", max_words=2000)
    assert "arbitrary order" in shuffled.warnings[0]


@pytest.mark.parametrize("header", ["", "word{}rank\n"])
@pytest.mark.parametrize("separator", "\t, ")
@pytest.mark.parametrize("ranks", [(1, 2, 2, 4), (1, 2, 3, 5), (0, 1, 1, 2), (1, 2.5, 2.5, 40)])
def test_ranks_may_have_ties_and_gaps(write, header, separator, ranks):
    words = ["the", "of", "café", "owl"]
    rows = "".join(f"{word}{separator}{rank}\n" for word, rank in zip(words, ranks, strict=True))
    assert read_frequencies(write("a.txt", header.format(separator) + rows), "utf-8") == (words, ())


def test_counts_that_rise_are_still_counts(write):
    rows = "".join(f"w{rank}\t{1000 // rank}\n" for rank in range(1000, 0, -1))
    assert read_frequencies(write("a.txt", rows), "utf-8")[0][:3] == ["w1", "w2", "w3"]


def test_numbers_that_could_be_either_need_a_header(write):
    rows = "café 3\nof 1\nostrich 4\nthe 2\n"
    with pytest.raises(InputError, match="could be ranks or counts; add a header"):
        read_frequencies(write("a.txt", rows), "utf-8")
    words, _ = read_frequencies(write("a.txt", "word rank\n" + rows), "utf-8")
    assert words == ["of", "the", "café", "ostrich"]
