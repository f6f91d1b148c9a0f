import gzip
import unicodedata

import pytest

from distbli.core.errors import ConfigError, InputError
from distbli.formats.lines import read_lines
from distbli.formats.text.text_files import (
    check_line_counts,
    find_languages,
    list_documents,
    pair_documents,
    read_documents,
)

TEXT = "été\n\nun deux\n"


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path)

    return write


def pairs_in(folder):
    languages = find_languages(folder)
    return pair_documents(list_documents(languages["fr"]), list_documents(languages["en"]))


def test_languages_are_files_or_folders(folder):
    names = ["fr.txt", "pt-BR.TXT.gz", "en/a.txt", "README.txt", "notes.md", ".git/a", "__MACOSX/a"]
    assert list(find_languages(folder(dict.fromkeys(names, "")))) == ["en", "fr", "pt-BR"]


def test_documents_pair_by_name_whatever_their_compression(folder):
    files = {
        "fr/1997/b.txt.gz": gzip.compress(b"un\n"),
        unicodedata.normalize("NFD", "fr/é.txt"): "deux\n",
        "fr/.DS_Store": b"\0",
        "en/1997/b.txt": "one\n",
        "en/é.txt": "two\n",
        "en/é.txt~": "too\n",
    }
    source, target = zip(*pairs_in(folder(files) + "/"), strict=True)
    assert [(name, list(lines)) for name, lines in read_documents([*source, *target])] == [
        ("1997/b.txt", ["un"]),
        ("é.txt", ["deux"]),
        ("1997/b.txt", ["one"]),
        ("é.txt", ["two"]),
    ]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["notes.md"], "holds no <lang>.txt"),
        (["fr.txt", "fr/a.txt"], r"fr and .*fr\.txt are both"),
        (["fr/.keep", "en/a.txt"], "fr holds no documents"),
        (["fr/a.txt", "fr/a.txt.gz"], "same document twice"),
        (["fr/a.txt", "en/a.txt", "en/b.txt"], r"en/b\.txt has no partner .*fr/b\.txt"),
        (["fr.txt", "en/a.txt"], r"fr\.txt and .*en cannot be paired"),
    ],
)
def test_a_wrong_layout_is_named(folder, names, message):
    with pytest.raises(InputError, match=message):
        pairs_in(folder(dict.fromkeys(names, "a\n")))


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere: no such file or folder"):
        find_languages(str(tmp_path / "nowhere"))


def test_line_counts_may_differ_only_in_blank_lines_at_the_end(folder):
    check_line_counts(pairs_in(folder({"fr.txt": "a\n\nb\n\n \n", "en.txt": "a\nb\nc"})))
    with pytest.raises(InputError, match=r"fr\.txt has 3 lines but .*en\.txt has 2"):
        check_line_counts(pairs_in(folder({"fr.txt": "a\n\nb\n", "en.txt": "a\nb\n"})))


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (TEXT.rstrip(), "utf-8"),
        (TEXT.replace("\n", "\r\n"), "utf-8"),
        (TEXT.replace("\n", "\r"), "utf-8"),
        (TEXT.encode("utf-8-sig"), "utf-8"),
        (TEXT.encode("utf-16"), "utf-16"),
        (TEXT.encode("cp1252"), "cp1252"),
    ],
)
def test_every_way_of_saving_gives_the_same_lines(folder, content, encoding):
    lines = read_lines(folder({"fr.txt": content}) + "/fr.txt", encoding)
    assert list(lines) == ["été", "", "un deux"]


def test_only_a_line_feed_ends_a_line(folder):
    line = "a\rb\u2028c\x85d\x0ce"
    assert list(read_lines(folder({"fr.txt": f"{line}\nf\n"}) + "/fr.txt")) == [line, "f"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("fr.txt", TEXT.encode("cp1252"), r"fr\.txt, line 1: is not utf-8 text; .*data.encoding"),
        ("fr.txt", "un".encode("utf-16-le"), r"fr\.txt, line 1: .*binary or UTF-16"),
        ("fr.txt.gz", gzip.compress(TEXT.encode(), mtime=0)[:-12], r"fr\.txt\.gz: .* cut off"),
    ],
)
def test_bytes_that_are_not_the_text_are_refused(folder, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_lines(f"{folder({name: content})}/{name}"))


def test_an_unknown_encoding_is_a_config_error(folder):
    with pytest.raises(ConfigError, match="utf-9"):
        list(read_lines(folder({"fr.txt": TEXT}) + "/fr.txt", "utf-9"))
