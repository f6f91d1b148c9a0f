"""Files are checked before Ray starts, can be named one by one, and are read by their language."""

import shutil

import numpy as np
import openpyxl
import pytest

from distbli import open_run
from distbli.cli.main import main

SIZE = 60
NUMBERS = [n * 7 % SIZE for n in range(4, SIZE)]  # in no alphabetical order
TURKISH = ["İstanbul", "Işık", "işık", "iki", *(f"söz{n}" for n in NUMBERS)]
ENGLISH = ["Istanbul", "light", "junk", "two", *(f"word{n}" for n in NUMBERS)]
PAIRS = list(zip(TURKISH, ENGLISH, strict=True))
VECTORS = np.random.default_rng(0).normal(size=(SIZE, 8)).round(3)


def write_vectors(path, words, vectors=VECTORS):
    rows = (f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, vectors, strict=True))
    path.write_text("".join(rows))


@pytest.fixture
def run(tmp_path, monkeypatch, ray_starts, capsys):
    """Runs tr-en from seeds, and gives the exit status with all that was printed."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vectors").mkdir()
    write_vectors(tmp_path / "vectors/tr.vec", TURKISH)
    write_vectors(tmp_path / "vectors/en.vec", ENGLISH, VECTORS[:, ::-1])
    (tmp_path / "train").write_text("".join(f"{a} {b}\n" for a, b in PAIRS[10:]))
    (tmp_path / "test").write_text("".join(f"{a} {b}\n" for a, b in PAIRS[:10]))

    def command(*more):
        files = "data.vectors=vectors", "data.seeds={tr-en: train}", "data.gold={tr-en: test}"
        status = main(["run", *files, "pairs=[tr-en]", "method=supervised", "out=out", *more])
        return status, "".join(capsys.readouterr())

    return command


def result():
    (row,) = open_run("out").results.to_pylist()
    return row


def first(word, pair="tr-en", **options):
    return [one.target for one in open_run("out").pair(pair, **options).translate(word, 1)]


def test_a_dry_run_says_what_it_understood_and_a_run_is_brief(run):
    status, printed = run("--dry-run")
    assert status == 0 and "tr.vec: word2vec text, 8 dimensions" in printed
    assert "test: 10 pairs; tr from column 1, en from column 2, between spaces" in printed
    status, printed = run()
    assert status == 0 and "word2vec text" not in printed
    assert (result()["p_at_1"], result()["coverage"]) == (1, 1)
    assert "train: 50 pairs" in run("--dry-run")[1]


@pytest.mark.parametrize(
    ("file", "text", "status", "cause"),
    [
        ("vectors/tr.vec", "a 1 2\n" * 3 + "b 1\n", 1, "line 4: 1 value where 2"),
        ("vectors/tr.vec", "a 1 2\nb 1,5 2\n" + "c 1 2\n" * 200_000, 1, "use a decimal point"),
        ("vectors/tr.vec", "a 1 2\nb 2 1\n", 1, "tr has 2 words"),
        ("train", "a b\nc d e\n", 1, "train, line 2: 3 words"),
        ("test", "a b\nc d e\n", 2, "test, line 2: 3 words"),
    ],
    ids=["small", "large", "few", "seeds", "gold"],
)
def test_a_bad_file_is_found_without_ray(run, tmp_path, ray_starts, file, text, status, cause):
    (tmp_path / file).write_text(text)
    for found, printed in (run("--dry-run"), run()):
        assert found == status and cause in printed
    assert not ray_starts


def test_a_workbook_is_gold(run, tmp_path):
    book = openpyxl.Workbook()
    for row in [("İngilizce", "Türkçe"), *(pair[::-1] for pair in PAIRS[:10])]:
        book.active.append(row)
    book.save(tmp_path / "gold.xlsx")
    assert run("data.gold={tr-en: gold.xlsx}")[0] == 0
    assert (result()["p_at_1"], result()["n_test"]) == (1, 10)


@pytest.mark.parametrize("file", ["train", "test"])
def test_a_dry_run_says_that_columns_are_swapped_unless_a_header_does(run, tmp_path, file):
    rows = "".join(f"{b} {a}\n" for a, b in PAIRS[5:])
    (tmp_path / file).write_text(rows)
    assert f"{file} has the en word first" in run("--dry-run")[1]
    (tmp_path / file).write_text(f"en tr\n{rows}")
    assert "word first" not in run()[1] and result()["p_at_1"] == 1


def test_a_missing_frequency_list_is_noticed_on_a_finished_run(run):
    assert run()[0] == 0
    for status, printed in (
        run(*more, "data.frequencies={tr: gone}") for more in (["--dry-run"], [])
    ):
        assert status == 1 and "gone: no such file" in printed
    assert run()[0] == 0 and result()["error"] is None


def test_one_file_holds_both_languages(run, tmp_path):
    words = [
        f"/c/{code}/{word}" for code, own in (("en", ENGLISH), ("tr", TURKISH)) for word in own
    ]
    write_vectors(tmp_path / "all.txt", words, np.vstack([VECTORS[:, ::-1], VECTORS]))
    assert run("data.vectors={tr: all.txt, en: all.txt}")[0] == 0
    assert result()["p_at_1"] == 1 and first("iki") == ["two"]


def test_one_archive_holds_both_languages(run):
    shutil.make_archive("all", "zip", "vectors")
    assert run("data.vectors={tr: all.zip, en: all.zip}", "data.lowercase=false")[0] == 0
    assert result()["p_at_1"] == 1


def test_every_lookup_follows_the_language(run, tmp_path):
    run("data.max_words=40")
    assert first(["İSTANBUL", "Işık", "İki", "SÖZ50"]) == [
        "istanbul",
        "light",
        "two",
        first("söz50")[0],
    ]
    (tmp_path / "g.csv").write_text("tr,en,status\nIŞIK,lamp,approved\nİki,two,rejected\n")
    assert first("ışık", glossary="g.csv") == ["lamp"]
    assert first("iki", glossary="g.csv") not in ([], ["two"])
    assert first("two", "en-tr", glossary="g.csv") not in ([], ["iki"])


def test_opus_files_give_a_dictionary_with_whole_ukrainian_words(
    tmp_path, monkeypatch, without_ray
):
    monkeypatch.chdir(tmp_path)
    names = ["".join("abcdef"[int(digit)] for digit in np.base_repr(n, 6)) for n in range(40)]
    words = {"en": ["meat", "family", *(f"x{n}" for n in names)]}
    words["uk"] = ["м'ясо", "сім’я", *(f"ю{n}" for n in names)]
    lines = np.random.default_rng(0).integers(0, 42, (600, 4))
    for language, own in words.items():
        text = "".join(" ".join(own[at] for at in line) + "\n" for line in lines)
        (tmp_path / f"Books.en-uk.{language}").write_text(text)
    (tmp_path / "gold").write_text("meat м’ясо\n")
    command = "run", "data.text=.", "data.gold={en-uk: gold}", "method=lsa", "out=out"
    without_ray(*command, "method.lsa.dimensions=30")
    assert first(["meat", "family"], "en-uk") == ["м'ясо", "сім’я"]
    assert first("Сім'я", "uk-en") == ["family"]
    assert open_run("out").results.to_pylist()[0]["p_at_1"] == 1
    assert "0 directions to do" in without_ray(*command, "method.lsa.dimensions=30").stderr
