"""Dictionaries as text tables and as Parquet."""

import csv
import gzip
import io
import unicodedata

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from distbli.core.errors import InputError
from distbli.core.words import normalise_word
from distbli.formats.tables.dictionary_files import WordPairs, find_dictionaries, read_dictionary
from distbli.formats.vectors.vector_files import read_vectors

PAIRS = [("chat", "cat"), ("chien", "dog"), ("poisson", "fish")]


def read(path, **options):
    return read_dictionary(path, "fr", "en", **options)


def table(separator, rows=PAIRS):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("name", ["clean.txt", "capitals-blank-lines.txt", "spreadsheet.csv"])
def test_awkward_files_give_the_same_three_pairs(awkward, name):
    assert read(awkward / name) == WordPairs(PAIRS)


def test_tabs_keep_a_phrase_together(awkward):
    assert read(awkward / "phrases.tsv") == WordPairs([PAIRS[0], ("crème glacée", "ice cream")])
    with pytest.raises(InputError, match=r"three-words.txt, line 2: .*put tabs between"):
        read(awkward / "three-words.txt")


@pytest.mark.parametrize("separator", " \t,;|")
@pytest.mark.parametrize(
    "resave",
    [
        lambda s: "\ufeff" + table(s).replace("\n", "\r\n"),
        lambda s: table(s).replace("\n", "\r").rstrip(),
        lambda s: table(s).upper(),
        lambda s: "# saved last week\n" + table(s),
        lambda s: table(s).replace("\n", f"{s}\n{s}\n\n"),
        lambda s: table(s + " "),
        lambda s: table(s, [(f'"{a}"', f'"{b}"') for a, b in PAIRS]),
        lambda s: table(s, [("Source", "TARGET"), *PAIRS]),
        lambda s: table(s, [("English", "French"), *(pair[::-1] for pair in PAIRS)]),
        lambda s: "My own word list\n\n" + table(s, [("fr", "en"), *PAIRS]),
        lambda s: table(s, [(str(at), *pair) for at, pair in enumerate(PAIRS)]),
        lambda s: table(s, [(*pair, "0.9") for pair in PAIRS]),
        lambda s: table(s, [("pos", "fr", "en"), *(("noun", *pair) for pair in PAIRS)]),
    ],
)
def test_resaved_tables_give_the_clean_pairs(write, separator, resave):
    assert read(write("fr-en.csv", resave(separator))) == WordPairs(PAIRS)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("My words\n" + table("\t"), "skipped a title"),
        (table(";") + "oiseau;\n", "lack a word on one side of ';' (1 line, first at line 4)"),
    ],
)
def test_what_is_left_out_draws_one_warning(write, text, warning):
    found = read(write("fr-en.txt", text))
    assert found.pairs == PAIRS and len(found.warnings) == 1 and warning in found.warnings[0]


def test_a_title_of_two_words_is_pointed_out(write):
    assert "if it is a title" in read(write("fr-en.txt", "My words\n\n" + table(" "))).warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no pairs for fr-en"),
        (table(",").replace("dog", "dog,hound"), "line 2: has more cells than the other rows"),
        ("chat\nchien\npomme terre\n" * 5, "has no pairs for fr-en"),
        ("My own word list\n" + table(" "), "line 1: .*remove any title"),
        ('chat,cat\n"chien,dog\npoisson,fish\n', "line 2: a quote is not closed"),
        ("chat;cat\nété;summer\n".encode("cp1252"), "line 2: .*save it as UTF-8"),
        (table("\t").encode("utf-16"), "line 1: is not utf-8 text"),
    ],
)
def test_what_cannot_be_read_names_its_cause(write, content, cause):
    with pytest.raises(InputError, match=f"fr-en.txt.*{cause}"):
        read(write("fr-en.txt", content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_setting_decodes_words(write, encoding):
    path = write("fr-en.csv", "sep=;\nété;summer\n".encode(encoding))
    assert read(path, encoding=encoding).pairs == [("été", "summer")]


def test_a_stray_replacement_character_costs_only_its_row(write):
    found = read(write("fr-en.txt", table(" ") * 400 + "\ufffd x\n"))
    assert found.pairs == PAIRS and "U+FFFD" in found.warnings[0]


def test_composed_and_decomposed_accents_match(write):
    decomposed = unicodedata.normalize("NFD", "Été")
    for in_vectors, in_gold in [("été", decomposed), (decomposed, "été")]:
        words = read_vectors(write("fr.vec", f"{in_vectors} 1 2\n"), max_words=9).words
        assert words == [read(write("fr-en.txt", f"{in_gold} summer\n")).pairs[0][0]] == ["été"]


_LETTER = st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff\ufffd")
_CELL = st.text(_LETTER | st.sampled_from(' ",;|#=1'), min_size=1, max_size=8)
_PAIR = st.tuples(*[_CELL.filter(lambda cell: cell == cell.strip(" "))] * 2)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(_PAIR, min_size=1, max_size=6), st.sampled_from("\t,;"), st.booleans())
def test_whatever_the_csv_module_writes_reads_back(tmp_path_factory, pairs, separator, quote_all):
    text, quoting = io.StringIO(), csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    rows = [("source", "target", "rank", "confidence"), *((*pair, 1, 0.9) for pair in pairs)]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_bytes(text.getvalue().encode())
    expected = dict.fromkeys(tuple(normalise_word(word, False) for word in p) for p in pairs)
    assert read(path, lowercase=False) == WordPairs(list(expected))


def test_muse_files_give_every_line(test_data):
    files = sorted((test_data / "muse").glob("*.5000-6500.txt"))
    assert files
    for file in files:
        lines = file.read_text("utf-8").splitlines()
        expected = dict.fromkeys(tuple(map(normalise_word, line.split())) for line in lines)
        direction = file.name.partition(".")[0].split("-")
        assert read_dictionary(file, *direction) == WordPairs(list(expected)), file


@pytest.mark.parametrize("names", [("source", "target"), ("fr", "en"), ("a", "b")])
def test_parquet_pairs(tmp_path, names):
    columns = dict(zip(names, zip(*PAIRS, ("oiseau", None), strict=True), strict=True))
    pq.write_table(pa.table(columns | {"score": [1] * 4}), tmp_path / "fr-en.parquet")
    found = read(tmp_path / "fr-en.parquet")
    assert found.pairs == PAIRS and "(1 row, first at row 4)" in found.warnings[0]


def test_a_table_of_many_directions_gives_the_one_asked_for(write):
    rows = [("src", "tgt", "source", "target"), ("de", "en", "hund", "dog")]
    text = table("\t", rows + [("fr", "en", *pair) for pair in PAIRS])
    assert read(write("all.tsv.gz", gzip.compress(text.encode()))) == WordPairs(PAIRS)


def test_an_exports_runners_up_are_no_pairs(write):
    rows = [("source", "target", "rank", "confidence"), ("chat", "cat", "1", "0.9")]
    found = read(write("all.tsv", table("\t", [*rows, ("chat", "dog", "2", "0")])))
    assert found.pairs == [("chat", "cat")] and "past the first" in found.warnings[0]


def test_every_worksheet_with_a_header_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Made on Monday"])
    for title, pairs in (("pets", PAIRS[:2]), ("others", PAIRS[2:])):
        sheet = book.create_sheet(title)
        for row in [("fr", "en"), *pairs]:
            sheet.append(row)
    book.save(path := tmp_path / "g.xlsx")
    assert read(path).pairs == PAIRS
    for sheet in book.worksheets[1:]:
        sheet.delete_rows(1)
    book.save(path)
    with pytest.raises(InputError, match="several worksheets, and none has a header"):
        read(path)


def test_gold_and_seeds_prefer_their_own_split(tmp_path, write):
    for name in ["fr-en.txt", "fr-en.0-5000.txt", "fr-en.5000-6500.txt", "DE-EN.CSV.gz"]:
        write(name, "")
    directions = [("fr", "en"), ("de", "en"), ("en", "fr")]
    for role, split in [("gold", "5000-6500"), ("seeds", "0-5000")]:
        assert find_dictionaries(tmp_path, directions, role) == {
            ("fr", "en"): str(tmp_path / f"fr-en.{split}.txt"),
            ("de", "en"): str(tmp_path / "DE-EN.CSV.gz"),
        }


def test_a_damaged_workbook_is_refused_rather_than_overlooked(tmp_path, write):
    write("fr-en.xlsx", b"PK\x03\x04\x14\0\0\0")
    with pytest.raises(InputError, match="is cut off, has a password or is no workbook"):
        read(find_dictionaries(tmp_path, [("fr", "en")], "gold")["fr", "en"])


def test_an_earlier_run_gives_its_confident_pairs_as_seeds(sample_run):
    with pytest.raises(InputError, match="several configs") as several:
        find_dictionaries(sample_run, [("fr", "en")], "seeds")
    point = str(several.value).rpartition("data.seeds=")[2]
    file = find_dictionaries(point, [("fr", "en")], "seeds")["fr", "en"]
    sure = pq.read_table(file, filters=[("rank", "=", 1), ("confidence", ">=", 0.5)]).to_pydict()
    pairs = zip(sure["source"], sure["target"], strict=True)
    assert read(file).pairs == [pair for pair in pairs if "\ufffd" not in "".join(pair)]
