"""Input that is known to be wrong is refused, and platforms are met as they behave."""

import gzip
import tomllib
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import langcodes
import numpy as np
import pytest
from formats.saving import binary, save, text
from packaging.requirements import Requirement
from pyarrow import fs as arrow_fs

from distbli.core.errors import InputError, StoreError
from distbli.core.language_tags import language_code, standard_tag
from distbli.formats import limits, locations
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.formats.text.corpora import find_text_files
from distbli.formats.text.text_files import read_documents
from distbli.formats.vectors.vector_files import clean_table, lookup_vectors, read_vectors

SORTED = ["".join(letters) for letters in product(ascii_lowercase[:10], repeat=2)]
VECTORS = np.float32([[row + 0.5, 1.5] for row in range(len(SORTED))])


@pytest.mark.parametrize("form", ["vec", "glove", "gensim", "fasttext", "npy", "parquet"])
def test_an_alphabetical_table_is_never_cut(tmp_path, write, form):
    path = save(tmp_path, form, SORTED, VECTORS)
    with pytest.raises(InputError, match=r"drop all after 'ej'; .* data.frequencies"):
        read_vectors(path, max_words=50)
    assert read_vectors(path, max_words=100).words == SORTED
    order = write("order.txt", "jj 9\nab 7\n")
    assert read_vectors(path, max_words=50, frequencies=order).words[:3] == ["jj", "ab", "aa"]


def test_nor_is_one_in_memory_or_by_an_alphabetical_list(write):
    with pytest.raises(InputError, match="alphabetical order"):
        clean_table(SORTED, VECTORS, name="fr", max_words=50)
    path, order = write("fr.vec", text(SORTED, VECTORS)), write("order.txt", "\n".join(SORTED))
    with pytest.raises(InputError, match="frequency list is in alphabetical order"):
        read_vectors(path, max_words=50, frequencies=order)


@pytest.mark.parametrize("encode", [text, binary])
def test_a_file_that_is_cut_at_the_end_of_a_row_is_refused(write, encode):
    words = SORTED[::-1]
    path = write("fr.vec", encode(words[:40], VECTORS[:40]).replace(b"40 2", b"100 2", 1))
    with pytest.raises(InputError, match="cut off after 40 of its 100 rows; download or copy it"):
        read_vectors(path, max_words=50)
    assert read_vectors(path, max_words=30).words == words[:30]
    assert list(lookup_vectors(path, ["jj", "absent"])) == ["jj"]


@pytest.mark.parametrize("packing", [bytes, gzip.compress])
@pytest.mark.parametrize("encode", [text, binary])
def test_every_cut_file_is_told_to_be_copied_again(write, encode, packing):
    name = "fr.vec" if packing is bytes else "fr.vec.gz"
    for missing in (5, 9, 203):
        path = write(name, packing(encode(SORTED[::-1], VECTORS))[:-missing])
        with pytest.raises(InputError, match=r"cut off.* download or copy it again"):
            read_vectors(path, max_words=200)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("latin-1", ["été", "père", "où"]),
        ("cp1251", ["дом", "кот", "лес"]),
        ("shift_jis", ["家", "猫", "森林"]),
    ],
)
def test_a_file_in_another_encoding_is_refused(write, encoding, words):
    words = [f"{word}{at}" for at, word in enumerate(words)] + SORTED[:2:-1]
    path = write("fr.vec", text(words, VECTORS).decode().encode(encoding))
    with pytest.raises(InputError, match=r"3 words such as .* data\.encoding"):
        read_vectors(path, max_words=200)
    assert read_vectors(path, max_words=200, encoding=encoding).words == words


def test_a_column_of_labels_is_refused_but_phrases_are_read(write):
    labelled = [f"{word} {'NV'[at % 2]}" for at, word in enumerate(SORTED)]
    with pytest.raises(InputError, match="have a column between the word and its values"):
        read_vectors(write("fr.vec", text(labelled, VECTORS)), max_words=200)
    phrases = [f"{word} {word[::-1]}" for word in SORTED[::-1]]
    table = read_vectors(write("fr.vec", text(phrases, VECTORS)), max_words=200)
    assert (table.words, table.warnings) == (phrases, ())


class Azure:
    """Stands in for Arrow's Azure: opening a blob empties it, and a flat account cannot move."""

    type_name = "abfs"

    def __init__(self, can_move):
        self.disk, self.can_move, self.is_failing = arrow_fs.LocalFileSystem(), can_move, False

    def __getattr__(self, name):
        return getattr(self.disk, name)

    def open_output_stream(self, path, **options):
        stream = self.disk.open_output_stream(path, **options)
        if self.is_failing:
            raise OSError("the connection was lost")
        return stream

    def move(self, source, target):
        if not self.can_move:
            raise NotImplementedError
        self.disk.move(source, target)


@pytest.mark.parametrize("can_move", [True, False])
def test_a_failed_upload_to_azure_leaves_the_old_blob(tmp_path, monkeypatch, can_move):
    azure = Azure(can_move)
    monkeypatch.setattr(locations, "_connect", lambda root: (azure, str(tmp_path)))
    for content in (b"first", b"second"):
        locations.write_bytes("abfs://box@account/terms.tsv", content)
    azure.is_failing = True
    with pytest.raises(StoreError, match="connection was lost"):
        locations.write_bytes("abfs://box@account/terms.tsv", b"third")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [
        ("terms.tsv", b"second")
    ]


@pytest.mark.parametrize(
    ("name", "code", "tag"),
    [
        ("als", "gsw", "gsw"),
        ("als_Latn", "sq", "als-Latn"),
        ("zh_yue", "yue", "yue"),
        ("zh-min-nan", "nan", "nan"),
        ("simple", "en", "en-simple"),
        ("pt_br", "pt", "pt-BR"),
        ("bam", "bm", "bm"),
        ("ary", "ary", "ary"),
        ("gug", "gn", "gug"),
        ("French", "fr", "fr"),
        ("fr_medical_terms", "fr", "fr-x-medical-terms"),
        ("old2020", "old2020", "und-x-old2020"),
    ],
)
def test_the_codes_of_wikipedia_and_of_iso(name, code, tag):
    assert (language_code(name), standard_tag(name)) == (code, tag)
    assert langcodes.tag_is_valid(tag)


def test_alemannic_takes_nothing_of_albanian_nor_cantonese_of_mandarin(tmp_path, write):
    write("omw/wn-data-als.tab", "00000001-n\tlemma\tshtëpi\n")
    write("omw/wn-data-eng.tab", "00000001-n\tlemma\thouse\n")
    directions = [("als", "en"), ("sq", "en")]
    assert list(find_dictionaries(tmp_path / "omw", directions, "gold")) == [("sq", "en")]
    table = write("g.csv", "English,Albanian,Chinese,Cantonese\nhouse,shtëpi,房子,屋\n")
    assert read_dictionary(table, "en", "zh_yue").pairs == [("house", "屋")]
    with pytest.raises(InputError, match="not both en and als"):
        read_dictionary(table, "en", "als")


def test_only_the_pairs_own_terms_count_against_the_limit(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LIST_ROWS", 25)
    languages = ["en", "fr", "de", "es", "it", "pt", "nl", "sv"]
    sets = '<langSet xml:lang="{0}"><tig><term>{0}{1}</term></tig></langSet>'
    entries = ("".join(sets.format(name, word) for name in languages) for word in SORTED[:10])
    path = write("g.tbx", "<martif><termEntry>" + "</termEntry><termEntry>".join(entries) + END)
    assert find_dictionaries(path, [("fr", "sv"), ("fr", "ja")], "gold") == {
        ("fr", "sv"): str(path)
    }
    expected = [(f"fr{word}", f"sv{word}") for word in SORTED[:10]]
    assert read_dictionary(path, "fr", "sv").pairs == expected


END = "</termEntry></martif>"


def test_a_placeholder_in_tmx_parts_its_neighbours(write):
    segment = "one<ph>&lt;br/&gt;</ph>two <ph>%s</ph> <bpt>&lt;b&gt;</bpt>t<ept>x</ept>hree"
    sides = (f'<tuv xml:lang="{name}"><seg>{segment}</seg></tuv>' for name in ("en", "fr"))
    english = find_text_files(str(write("m.tmx", f"<tmx><tu>{''.join(sides)}</tu></tmx>")))["en"]
    assert [list(lines) for _, lines in read_documents(english.documents())] == [["one two three"]]


def test_the_defusedxml_that_raises_its_own_parse_error_is_ruled_out():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    needs = {need.name: need for need in map(Requirement, project["project"]["dependencies"])}
    assert "0.7.0" not in needs["defusedxml"].specifier
