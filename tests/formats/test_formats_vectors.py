"""Every vector format gives the same table, and public files give what gensim does."""

import pickle
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from formats.saving import FORMATS, binary, fasttext, save, spacy_model
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from distbli.core.errors import InputError
from distbli.core.words import normalise_word
from distbli.formats.vectors.vector_files import clean_table, lookup_vectors, read_vectors
from distbli.formats.vectors.vector_names import find_vectors
from distbli.pipeline.run_config import SAMPLE

WORDS = ["cat", "dog", "fish"]
VECTORS = np.float32([[0.1, 0.2], [0.3, 0.1], [0.2, 0.4]])


@pytest.fixture(scope="module")
def french():
    return read_vectors(SAMPLE / "vectors/fr.parquet", max_words=1000)


@pytest.mark.parametrize("form", FORMATS)
def test_the_sample_is_the_same_in_every_format(tmp_path, french, form):
    path = save(tmp_path, form, french.words, french.vectors, "fr")
    assert find_vectors(tmp_path) == {"fr": str(path)}
    for count in (70, 2000):
        table = read_vectors(path, max_words=count)
        assert (table.words, table.warnings) == (french.words[:count], ())
        assert np.array_equal(table.vectors, french.vectors[:count])
    found = lookup_vectors(path, [asked := french.words[-1].upper(), "zzzz"])
    assert list(found) == [asked] and np.array_equal(found[asked], french.vectors[-1])


@pytest.mark.parametrize("form", FORMATS)
def test_a_frequency_list_puts_every_format_in_order(tmp_path, write, french, form):
    words, vectors = french.words[:200], french.vectors[:200, :8]
    order = np.argsort(words)
    path = save(tmp_path, form, [words[row] for row in order], vectors[order])
    assert "alphabetical order" in read_vectors(path, max_words=200).warnings[0]
    table = read_vectors(path, max_words=30, frequencies=write("order.list", "\n".join(words)))
    assert (table.words, table.warnings) == (words[:30], ())
    assert np.array_equal(table.vectors, vectors[:30])


_WORD = st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters=" \ufeff"))
_VALUE = st.floats(-(2.0**20), 2.0**20, width=32) | st.sampled_from([0, np.nan, np.inf])


@pytest.mark.parametrize("form", ["vec", "gensim", "ctool", "fasttext", "columns", "parquet"])
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_any_table_gives_its_first_usable_rows(tmp_path_factory, form, data):
    words = ["first", *data.draw(st.lists(_WORD.filter(len) | st.sampled_from("aAb1"), max_size=9))]
    shape = len(words), data.draw(st.integers(2, 5))
    vectors = data.draw(arrays(np.float32, shape, elements=_VALUE))
    vectors[0], count = 0.5, data.draw(st.integers(1, 10))
    expected = {}
    for word, row in zip(words, vectors, strict=True):
        if np.isfinite(row).all() and (row * row).any() and len(expected) < count:
            expected.setdefault(normalise_word(word), row)
    path = save(tmp_path_factory.mktemp(form), form, words, vectors)
    from_file = read_vectors(path, max_words=count)
    for table in (from_file, clean_table(words, vectors, name="table", max_words=count)):
        assert table.words == list(expected)
        assert np.array_equal(table.vectors, list(expected.values()))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("crime-and-punishment.vec", {}),
        ("lee_fasttext.vec", {}),
        ("pang_lee_polarity_fasttext.vec.gz", {"encoding": "cp1252"}),
        ("test_glove.txt", {"no_header": True}),
        ("euclidean_vectors.bin", {"binary": True}),
    ],
)
def test_public_files_match_gensim(test_data, name, options):
    from gensim.models import KeyedVectors

    path = test_data / "formats/public" / name
    theirs = KeyedVectors.load_word2vec_format(str(path), **options)
    encoding = options.get("encoding", "utf-8")
    ours = read_vectors(path, max_words=100_000, lowercase=False, encoding=encoding)
    assert ours.words == theirs.index_to_key
    assert np.array_equal(ours.vectors, theirs.vectors)


@pytest.mark.parametrize("name", ["crime-and-punishment.bin", "lee_fasttext_new.bin"])
def test_public_fasttext_models_match_gensim(test_data, name):
    from gensim.models.fasttext import load_facebook_vectors

    path = test_data / "formats/public" / name
    theirs = load_facebook_vectors(str(path))
    ours = read_vectors(path, max_words=100_000, lowercase=False)
    assert ours.words == theirs.index_to_key
    # gensim gives the end-of-line token subwords, which fastText does not.
    rows = [row for row, word in enumerate(ours.words) if word != "</s>"]
    np.testing.assert_allclose(ours.vectors[rows], theirs.vectors[rows], atol=1e-6)
    unseen = ["unheardof", "неслыханно", "犬も歩けば", "crème"]
    composed = lookup_vectors(path, unseen)
    np.testing.assert_allclose([composed[w] for w in unseen], theirs[unseen], atol=1e-6)


def test_a_fasttext_model_matches_the_vec_that_fasttext_wrote(test_data):
    model, text = (
        read_vectors(test_data / f"formats/public/crime-and-punishment.{end}", max_words=999)
        for end in ("bin", "vec")
    )
    assert model.words == text.words and "</s>" in text.words
    np.testing.assert_allclose(model.vectors, text.vectors, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("form", ["gensim", "fasttext", "npy", "columns", "parquet", "zip"])
def test_a_file_that_is_cut_off_is_an_error(tmp_path, form):
    path = save(tmp_path, form, WORDS, VECTORS)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match=f"{path.name}: (the file is cut off|cannot be read)"):
        read_vectors(path, max_words=9)


def test_a_binary_header_with_the_wrong_count(write):
    data = binary(WORDS, VECTORS)
    table = read_vectors(write("en.bin", b"4" + data[1:]), max_words=9)
    assert table.words == WORDS and "announces 4 rows" in table.warnings[0]
    with pytest.raises(InputError, match="data follows the 2 rows"):
        read_vectors(write("en.bin", b"2" + data[1:]), max_words=9)


def test_a_quantised_fasttext_model_is_refused(write):
    data = bytearray(fasttext(WORDS, VECTORS))
    data[-VECTORS.nbytes - 17] = 1
    with pytest.raises(InputError, match="quantised"):
        read_vectors(write("en.bin", bytes(data)), max_words=9)


def test_nothing_is_unpickled(tmp_path, write):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    np.save(tmp_path / "en.npy", np.array([[Trap(), Trap()]]))
    write("en.words", "cat\n")
    for path in (tmp_path / "en.npy", write("en.bin", pickle.dumps(Trap()))):
        with pytest.raises(InputError, match="never loaded"):
            read_vectors(path, max_words=9)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "words", ["\ufeffcat\r\ndog\r\nfish", "\nCAT\n\nDOG \nFISH\n\n", "cat 9\ndog 5\nfish\t2\n"]
)
def test_resaved_word_lists(tmp_path, write, words):
    np.save(tmp_path / "en.npy", VECTORS)
    write("en.vocab.txt", words)
    assert read_vectors(tmp_path / "en.npy", max_words=9).words == WORDS


def test_an_array_needs_a_word_for_each_row(tmp_path, write):
    np.save(path := tmp_path / "en.npy", VECTORS)
    with pytest.raises(InputError, match="needs its words beside it"):
        read_vectors(path, max_words=9)
    write("en.words", "Words\ncat\ndog\nfish\n")
    with pytest.raises(InputError, match=r"4 words for an array of 3 rows.*no title"):
        read_vectors(path, max_words=9)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"word": WORDS, "vector": [[1.0, 2], [1], [1, 2]]}, "row 2: 1 values where 2"),
        ({"word": WORDS, "count": [1, 2, 3]}, "needs a text column 'word' and a column 'vector'"),
    ],
)
def test_parquet_of_another_shape_names_the_cause(tmp_path, columns, cause):
    pq.write_table(pa.table(columns), tmp_path / "en.parquet")
    with pytest.raises(InputError, match=cause):
        read_vectors(tmp_path / "en.parquet", max_words=9)


def test_a_parquet_footer_that_disagrees_with_its_schema_is_refused(tmp_path):
    """Asked for this file's column metadata, pyarrow would abort the process."""
    path = save(tmp_path, "parquet", WORDS, VECTORS)
    optional, required = b"\x25\x02\x18\x07element", b"\x25\x00\x18\x07element"
    assert optional in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(optional, required))
    with pytest.raises(InputError, match="cannot be read"):
        read_vectors(path, max_words=9)


def test_a_zip_of_several_tables_is_ambiguous(tmp_path):
    with zipfile.ZipFile(tmp_path / "en.zip", "w") as archive:
        archive.writestr("glove.50d.txt", "cat 1 2\n")
        archive.writestr("glove.100d.txt", "cat 1 2 3\n")
    with pytest.raises(InputError, match=r"holds 2 files.*unpack the one"):
        read_vectors(tmp_path / "en.zip", max_words=9)


def test_a_shared_spacy_row_goes_to_its_most_frequent_word(tmp_path, write):
    model = tmp_path / "en_core_web_md/en_core_web_md-3.8.0"
    spacy_model(model, ["moggy", "cur", "dog", "cat", "kitten"], VECTORS[:2], [0, 1, 1, 0, 0])
    assert find_vectors(tmp_path) == {"en": str(model.parent)}
    assert read_vectors(model.parent, max_words=9).words == ["moggy", "cur"]
    table = read_vectors(model, max_words=9, frequencies=write("en.freq", "dog\ncat\nkitten\n"))
    assert table.words == ["dog", "cat"] and np.array_equal(table.vectors, VECTORS[[1, 0]])
    assert list(lookup_vectors(model, ["kitten", "cat", "owl"])) == ["kitten", "cat"]


def test_floret_vectors_are_composed_for_the_listed_words(tmp_path, write):
    from spacy.vectors import Vectors
    from spacy.vocab import Vocab

    vocab, data = Vocab(), np.random.default_rng(0).random((50, 4), np.float32)
    vocab.vectors = Vectors(data=data, mode="floret", minn=2, maxn=3, hash_count=2)
    vocab.to_disk(model := tmp_path / "fi")
    with pytest.raises(InputError, match="floret vectors have no word list"):
        read_vectors(model, max_words=9)
    table = read_vectors(model, max_words=9, frequencies=write("fi.freq", "kissa\npöllö\n"))
    assert table.words == ["kissa", "pöllö"]
    np.testing.assert_allclose(table.vectors, [vocab[word].vector for word in table.words])


def test_published_names_are_found_by_language(tmp_path, write):
    names = {"de": "cc.de.300.vec.gz", "fr": "wiki.fr.vec", "pt-BR": "pt-BR.VEC", "xx": "xx.txt"}
    for name in [*names.values(), "wiki.fr.bin", ".hidden.vec"]:
        write(name, "cat 1 2\n")
    write("README.txt", "About these vectors\n")
    write("fr-en.txt", "chat cat\n")
    assert find_vectors(tmp_path) == {key: str(tmp_path / name) for key, name in names.items()}
    write("cc.fr.300.vec", "cat 1 2\n")
    with pytest.raises(InputError, match="are vectors for fr"):
        find_vectors(tmp_path)
