"""Vector files with marked words, extra columns, or in archives."""

import gzip
import io
import tarfile
import zipfile

import numpy as np
import pytest
from formats.saving import binary, save, text

from distbli.core.errors import InputError
from distbli.formats.vectors.vector_files import lookup_vectors, read_head, read_vectors
from distbli.formats.vectors.vector_names import find_vectors

WORDS = ["maison", "été", "chat"]
VECTORS = np.float32([[0.5, 0.25], [0.75, 0.5], [0.25, 1.5]])
CLEAN = text(WORDS, VECTORS)
# None stands for the next of the words; the other rows are to be skipped.
MARKED = {
    "universal": (["</s>", None, None, "maison_VERB", None], "{}_NOUN"),
    "sense2vec": ([None, None, None], "{}|NOUN"),
    "frwac": (["</s>", None, None, None], "{}_n"),
    "numberbatch": (["/c/de/haus", "/c/en/chat", "/c/fr/##", None, None, None], "/c/fr/{}"),
    "prefixed": (["en:house", None, "en:chat", None, None], "fr:{}"),
    "suffixed": (["house_en", None, "chat_en", None, None], "{}_fr"),
    "sentencepiece": (["<unk>", "▁", None, "es", None, "ons", None], "▁{}"),
    "end-of-word": (["mai", None, None, None], "{}</w>"),
    "wordpiece": (["[CLS]", "[SEP]", None, "##es", None, None], "{}"),
    "entities": ([None, "ENTITY/Paris", None, None], "{}"),
}


def read(path, **options):
    return read_vectors(path, max_words=100, **options)


def assert_clean(table):
    assert (table.words, table.warnings) == (WORDS, ())
    assert np.array_equal(table.vectors, VECTORS)


def marked(kind):
    rows, pattern = MARKED[kind]
    own = iter(zip(WORDS, VECTORS, strict=True))
    both = [(row, [9, 9]) if row else next(own) for row in rows]
    words = [row or pattern.format(word) for row, (word, _) in zip(rows, both, strict=True)]
    return words, np.float32([vector for _, vector in both])


@pytest.mark.parametrize("kind", MARKED)
@pytest.mark.parametrize("form", ["vec", "gensim", "fasttext", "npy", "parquet"])
def test_marked_rows_give_the_plain_words(tmp_path, kind, form):
    path = save(tmp_path, form, *marked(kind))
    assert_clean(read(path, language="fr"))
    assert np.array_equal(lookup_vectors(path, ["Chat"], language="fr")["Chat"], VECTORS[2])


@pytest.mark.parametrize("kind", MARKED)
def test_marked_rows_saved_by_windows_and_put_in_order(write, kind):
    saved = b"\xef\xbb\xbf" + text(*marked(kind), False).replace(b" ", b"\t").replace(
        b"\n", b"\r\n"
    )
    assert_clean(read(path := write("fr.txt", saved)))
    assert read(path, frequencies=write("order", "chat\nété\nmaison\n")).words == WORDS[::-1]


def test_byte_level_pieces_are_decoded(write):
    rows = ["!", "Ġmaison", "ons", "ĠÃ©tÃ©", "ĠÃ", "Ġchat"]
    assert read(write("fr.vec", text(rows, np.ones((6, 2))))).words == WORDS


def test_one_file_gives_each_language_its_own_rows(write):
    path = write("numberbatch.txt", text(*marked("numberbatch")))
    assert read(path, language="en").words == ["chat"]
    for language in ("it", None):
        with pytest.raises(InputError, match=r"has no rows of .* starts with de, en, fr"):
            read(path, language=language)


@pytest.mark.parametrize("words", [["fr_a1", "fr_b2", "fr_c3"], ["new_york", "a_n", "re:do"]])
def test_identifiers_and_phrases_are_no_marks(write, words):
    assert read(write("fr.vec", text(words, VECTORS))).words == words


@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("{at} {word} {values}", "first"),
        ("{count}\t{word}\t{values}", "first"),
        ("{word} {count} {values}", "second"),
        ("{word} {at} {values}", "second"),
        ("{word} {values} {count}", "last"),
    ],
)
@pytest.mark.parametrize("header", ["", "3 2\r\n"])
def test_a_column_of_row_numbers_or_counts_is_left_out(write, row, column, header):
    lines = (
        row.format(at=at, word=word, count=900 - at, values=f"{x} {y}") + "\r\n"
        for at, (word, (x, y)) in enumerate(zip(WORDS, VECTORS, strict=True))
    )
    table = read(write("fr.txt", header + "".join(lines)))
    assert table.words == WORDS and np.array_equal(table.vectors, VECTORS)
    assert len(table.warnings) == 1 and f"left out the {column} column" in table.warnings[0]


def test_whole_numbers_can_be_a_dimension(write):
    assert read(write("fr.txt", "a 5 1 2\nb 3 0 1\nc 2 7 0.5\n")).vectors.shape == (3, 3)


@pytest.mark.parametrize("form", ["vec", "gensim", "npy"])
def test_a_replacement_character_in_sound_bytes_draws_no_warning(tmp_path, form):
    table = read(save(tmp_path, form, ["的", "\ufffd", "\ufffdy"], VECTORS))
    assert (table.words, table.warnings) == (["的", "\ufffd", "\ufffdy"], ())


def test_turkish_keeps_its_two_letters_i(write):
    words = ["İstanbul", "iki", "ışık", "İki", "Işık", "i\u0307ki"]
    path = write("cc.tr.300.vec", text(words, np.ones((6, 2))))
    assert read(path).words == read(path, language="tr-TR").words == ["istanbul", "iki", "ışık"]
    assert read(path, language="en").words[-1] == "işık"


def packed(name, files):
    buffer = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, data in files.items():
                archive.writestr(member, data)
        return buffer.getvalue()
    kind = name.rpartition(".")[2].replace("tgz", "gz").replace("tar", "")
    with tarfile.open(fileobj=buffer, mode=f"w:{kind}") as archive:
        for member, data in files.items():
            (entry := tarfile.TarInfo(member)).size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["fr.zip", "fr.tar", "fr.tar.gz", "fr.vec.tgz", "fr.tar.xz"])
@pytest.mark.parametrize(
    "files",
    [
        {"data/vectors.vec": CLEAN},
        {"README": b"About", "meta.json": b"{}", "model.txt": CLEAN},
        {"x/._model.bin": b"\0", "x/LICENSE.txt": b"Free", "x/model.bin": binary(WORDS, VECTORS)},
        {"en.vec": b"cat 1 2\n", "fr.vec.gz": gzip.compress(CLEAN)},
    ],
    ids=["one", "nlpl", "macos", "two"],
)
def test_an_archive_gives_its_vector_file(tmp_path, write, name, files):
    path = write(name, packed(name, files))
    assert find_vectors(tmp_path) == {"fr": str(path)}
    assert_clean(read(path))


def test_a_tar_never_gives_the_language_that_happens_to_come_first(write):
    path = write("all.tar", packed(".tar", {"en.vec": CLEAN * (1 << 19), "fr.vec": CLEAN}))
    with pytest.raises(InputError, match=r"starts with en\.vec, which is not fr"):
        read(path, language="fr")


def test_a_tar_is_refused_if_ambiguous_cut_off_or_a_bomb(write):
    def refusal(data):
        with pytest.raises(InputError) as caught:
            read(write("fr.tar.gz", data))
        return str(caught.value)

    assert "holds 2 files" in refusal(packed(".gz", {"a.vec": CLEAN, "b.vec": CLEAN}))
    assert "cut off" in refusal(packed(".gz", {"a.vec": CLEAN})[:-60])
    row = b"cat" + b" 0.125" * 300 + b"\n"
    assert "unpacks to more than the limit" in refusal(packed(".gz", {"a.vec": row * 6000}))


def test_the_names_of_the_benchmarks_files(tmp_path, write):
    names = {
        "bg": "fasttext.cc.bg.300.vocab_200K.vec",
        "en": "en.emb.txt",
        "fr": "fr.wiki.bpe.vs10000.d100.w2v.txt",
        "it": "IT.200K.cbow1_wind5.txt",
    }
    expected = {language: str(write(name, CLEAN)) for language, name in names.items()}
    assert find_vectors(tmp_path) == expected


def test_the_head_is_checked_without_the_rest(write):
    rows = "".join(f"w{row}_NOUN {row} 0.5\n" for row in range(2000))
    head = read_head(write("fr.vec", f"9000 2\n{rows}broken\n"), "utf-8", "fr", 1000)
    assert head.words[:2] == ["w0", "w1"] and "9,000 rows, 2 dimensions; words with" in head.layout
    with pytest.raises(InputError, match="line 3: '0,5' is not a number"):
        read_head(write("fr.vec", "9 2\na\t1\t2\nb\t1\t0,5\n"), "utf-8", "fr", 1000)


def test_a_bad_number_in_the_head_of_a_long_file_is_found(write):
    with pytest.raises(InputError, match="line 2: '1,5' is not a number"):
        read_head(write("fr.vec", "a 1 2\nb 1,5 2\n" + "c 1 2\n" * 2000), "utf-8", "fr", 1000)
