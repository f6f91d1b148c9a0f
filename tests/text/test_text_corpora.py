"""Parallel text as it is published."""

import gzip
import io
import zipfile

import pytest

from distbli.core.errors import InputError
from distbli.formats.text.corpora import find_text_files, named_text_files
from distbli.formats.text.text_files import check_line_counts, pair_documents, read_documents

EN, UK = "meat & fish\n\nfamily\n", "м'ясо і риба\nтак\nсім’я\n"
TMX = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en"><note>By us</note></header><body>
<tu><prop type="x">7</prop><tuv xml:lang="EN-US"><seg>meat &amp;
  <bpt i="1">&lt;b&gt;</bpt><hi>fish</hi><ept i="1">&lt;/b&gt;</ept></seg></tuv>
  <tuv xml:lang="uk"><seg>м'ясо і риба</seg></tuv></tu>
<tu><tuv xml:lang="uk"><seg>так</seg></tuv></tu>
<tu><tuv lang="uk-UA"><seg>сім’я</seg></tuv><tuv lang="en"><seg>family</seg></tuv></tu>
</body></tmx>
"""
OPUS = {"Books.en-uk.en": EN, "Books.en-uk.uk": UK, "Books.en-uk.ids": "1\n", "README": "About"}


def joined(divider):
    return "".join(
        f"{a}{divider}{b}\n" for a, b in zip(EN.splitlines(), UK.splitlines(), strict=True)
    )


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.fixture
def save(tmp_path):
    def write(files, resave=str):
        for name, text in files.items():
            (tmp_path / name).write_bytes(
                text if isinstance(text, bytes) else resave(text).encode()
            )
        return str(tmp_path)

    return write


def assert_both_sides(found):
    source, target = found["en"], found["uk"]
    pairs = pair_documents(source.documents(target), target.documents(source))
    check_line_counts(pairs)
    read = [[list(lines) for _, lines in read_documents(pair)] for pair in pairs]
    assert read == [[EN.splitlines(), UK.splitlines()]]


@pytest.mark.parametrize(
    "files",
    [
        OPUS,
        OPUS | {"en-uk.txt.zip": zipped(OPUS)},
        {"en-uk.txt.zip": zipped(OPUS)},
        {"train.en.gz": gzip.compress(EN.encode()), "train.uk": UK},
        {"memory.tmx": TMX},
        {"en-uk.tmx.gz": gzip.compress(TMX.replace("UTF-8", "UTF-16").encode("utf-16"))},
        {"corpus.en-uk": joined(" ||| ")},
        {"en-uk.txt": joined(" ||| "), "README.txt": "About"},
        {"news.en-uk.tsv": joined("\t")},
        {"news.EN-UK.tsv": joined("\t")},
        {"TED_EN-UK.tsv": joined("\t")},
    ],
    ids="+".join,
)
@pytest.mark.parametrize("resave", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_folder_or_its_file_gives_both_sides(save, files, resave):
    folder = save(files, resave)
    for place in (folder, f"{folder}/{next(iter(files))}"):
        found = find_text_files(place)
        assert list(found) == ["en", "uk"]
        assert_both_sides(found)


def test_each_pair_takes_its_own_corpus(save):
    found = find_text_files(save(OPUS | {"Books.en-fr.en": "cat\n", "Books.en-fr.fr": "chat\n"}))
    assert_both_sides(found)
    assert len(found["en"].documents()) == 2
    with pytest.raises(InputError, match="no corpus has both languages"):
        pair_documents(found["fr"].documents(found["uk"]), found["uk"].documents(found["fr"]))


def test_any_files_can_be_named(save):
    folder = save({"a": EN, "b": UK, "both": joined(" ||| "), "m.tmx": TMX})
    for en, uk in [("a", "b"), ("both", "both"), ("m.tmx", "m.tmx"), ("m.tmx", "b")]:
        assert_both_sides(named_text_files({"en": f"{folder}/{en}", "uk": f"{folder}/{uk}"}))
    assert_both_sides(find_text_files(f"{folder}/both", ["en-uk"]))
    with pytest.raises(InputError, match="has no fr, but en, uk"):
        named_text_files({"fr": f"{folder}/m.tmx"})
    with pytest.raises(InputError, match="is named for en and uk, but is no TMX"):
        named_text_files(dict.fromkeys(["en", "uk"], f"{folder}/a"))


def test_a_line_with_one_side_is_named(save):
    with pytest.raises(InputError, match=r"line 4: has no '\|\|\|' between"):
        assert_both_sides(find_text_files(save({"en-uk.txt": joined(" ||| ") + "alone\n"})))


def test_files_of_the_languages_names_come_first(save):
    assert_both_sides(find_text_files(save({"en.txt": EN, "uk.txt": UK, "old.tmx": "<broken"})))
