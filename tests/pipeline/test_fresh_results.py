"""No stale, foreign or damaged result passes as fresh, and input that is swapped is put right."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli import open_run
from distbli.core.errors import StoreError
from distbli.formats import locations
from distbli.pipeline.versions import VERSIONS
from distbli.store.folder import RunFolder
from distbli.store.results import input_files

WORDS = 60
TABLE = np.random.default_rng(0).normal(size=(WORDS, 8)).round(3)


def word(stem, number):
    return stem + "".join("abcdefghij"[int(digit)] for digit in f"{number:02}"[::-1])


def write_language(file, stem=None, table=TABLE):
    """The last 20 words are the same in every language, and give a start."""
    file = Path(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    words = [word((stem or file.stem) if n < 40 else "all", n) for n in range(WORDS)]
    rows = (f"{w} {' '.join(map(str, row))}\n" for w, row in zip(words, table, strict=True))
    file.write_text("".join(rows))


def write_pairs(file, first, second, numbers):
    Path(file).parent.mkdir(exist_ok=True)
    with Path(file).open("a") as stream:
        stream.writelines(f"{word(first, n)} {word(second, n)}\n" for n in numbers)


@pytest.fixture
def run(tmp_path, monkeypatch, without_ray):
    """Runs fr-en of news/vectors, and gives all that was printed."""
    monkeypatch.chdir(tmp_path)
    for name in ("de", "en", "fr"):
        write_language(f"news/vectors/{name}.vec")

    def command(*settings, check=True):
        usual = "data.vectors=news/vectors", "pairs=[fr-en]", "method.anneal.restarts=1", "out=out"
        given = {setting.partition("=")[0]: setting for setting in (*usual, *settings)}
        done = without_ray("run", *given.values(), check=check)
        return done.stdout + done.stderr

    return command


def results():
    """By the name of the data set."""
    rows = open_run("out").results.to_pylist()
    return {json.loads(row["config"])["data"]["name"]: row for row in rows}


def first_source(name):
    pair = open_run("out").pair("fr-en", config=results()[name]["config_id"])
    return pair.dictionary()["source"][0].as_py()


def written():
    return {file: file.stat().st_mtime_ns for file in Path("out").glob("results/*")}


def keeping_size_and_time(file, change):
    before, content = file.stat(), file.read_bytes()
    file.write_bytes(change(content))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size and file.read_bytes() != content


def write_medical():
    write_language("medical/vectors/en.vec")
    write_language("medical/vectors/fr.vec", "med")


def test_two_data_sets_in_folders_of_one_name_keep_their_own_results(run):
    write_medical()
    run()
    assert "is named medical/vectors" in run("data.vectors=medical/vectors")
    assert (first_source("vectors"), first_source("medical/vectors")) == ("fraa", "medaa")
    before = written()
    Path("medical").rename("elsewhere")
    run(), run("data.vectors=elsewhere/vectors")
    assert written() == before


def test_they_are_told_apart_in_one_sweep_and_once_the_first_is_deleted(run):
    write_medical()
    run("data.vectors=news/vectors,medical/vectors")
    shutil.rmtree("news")
    write_language("law/vectors/en.vec")
    write_language("law/vectors/fr.vec", "law")
    run("data.vectors=law/vectors")
    assert list(map(first_source, sorted(results()))) == ["lawaa", "medaa", "fraa"]


def test_folders_that_share_only_their_english_do_not_mix(run):
    write_language("medical/vectors/en.vec")
    write_language("medical/vectors/es.vec")
    run(), run("data.vectors=medical/vectors", "pairs=[es-en]")
    assert {name: row["src"] for name, row in results().items()} == {
        "vectors": "fr",
        "medical/vectors": "es",
    }


def test_listed_files_are_told_apart_too(run):
    write_medical()
    for folder in ("news", "medical"):
        run(f"data.vectors={{fr: {folder}/vectors/fr.vec, en: news/vectors/en.vec}}")
    assert list(map(first_source, results())) in (["fraa", "medaa"], ["medaa", "fraa"])


def test_a_folder_that_is_moved_and_later_updated_stays_one_data_set(run):
    run()
    before = written()
    shutil.copytree("news", "moved", copy_function=shutil.copy)  # with new times
    shutil.rmtree("news")
    run("data.vectors=moved/vectors")
    assert written() == before
    assert str(Path("moved/vectors/fr.vec").resolve()) in input_files(RunFolder("out"))
    write_language("moved/vectors/fr.vec", "new")
    run("data.vectors=moved/vectors")
    assert list(map(first_source, results())) == ["newaa"]


def test_a_copy_resumes_until_it_is_changed_and_a_name_overrules(run):
    run()
    before = written()
    shutil.copytree("news", "copy")
    run("data.vectors=copy/vectors")
    assert written() == before
    write_language("copy/vectors/fr.vec", "new")
    run("data.vectors=copy/vectors")
    assert (first_source("vectors"), first_source("copy/vectors")) == ("fraa", "newaa")
    run("data.vectors=copy/vectors", "data.name=vectors")
    assert first_source("vectors") == "newaa"


@pytest.mark.parametrize("hashed_bytes", [1 << 28, 1 << 20], ids=["hashed", "too large"])
def test_a_change_after_the_first_mib_is_noticed(run, monkeypatch, hashed_bytes):
    monkeypatch.setattr(locations, "_HASHED_BYTES", hashed_bytes)
    file = Path("news/vectors/fr.vec")
    long_rows = (
        file.read_text().replace("\n", f"{'0' * 30_000}\n").replace(word("all", 59), "early")
    )
    file.write_text(long_rows)
    assert long_rows.index("early") > 1 << 20
    run()
    keeping_size_and_time(file, lambda content: content.replace(b"early", b"later"))
    run()
    assert pq.read_table("out/dictionaries")["source"][-1].as_py() == "later"

    # A file that has not been touched since is not read to its end, in a new process either.
    locations._KNOWN_STAMPS.clear()
    sizes, sha256 = [], locations.hashlib.sha256

    class Counting:
        def __init__(self, data=b""):
            self.digest = sha256(data)
            self.hexdigest = self.digest.hexdigest

        def update(self, block):
            sizes.append(len(block))
            self.digest.update(block)

    monkeypatch.setattr(locations.hashlib, "sha256", Counting)
    before = written()
    run()
    assert written() == before and sum(sizes) < 1 << 20


def test_a_changed_document_of_a_folder_changes_its_stamp(tmp_path):
    (file := tmp_path / "1.txt").write_text("the dog")
    before = locations.stamp(tmp_path)
    keeping_size_and_time(file, lambda _: b"the cat")
    assert locations.stamp(tmp_path) != before


def test_a_language_returns_to_the_lexicon_with_its_dictionary(run):
    def languages():
        return set(pq.read_table("out/lexicon")["language"].to_pylist())

    run("pairs=[de-en]")
    next(Path("out/dictionaries").glob("*de~en*")).unlink()
    run()
    assert languages() == {"en", "fr"}
    run("pairs=[*-en]")
    assert languages() == {"de", "en", "fr"}


def test_scores_outlive_runs_without_gold(run):
    write_pairs("gold/fr-en.txt", "fr", "en", range(20))
    run("data.gold=gold")
    before = written()
    shutil.rmtree("gold")
    run()
    assert written() == before and results()["vectors"]["p_at_1"] == 1
    # With five words in each other's places, it is the new dictionary that is scored.
    write_language("news/vectors/fr.vec", table=TABLE[[1, 2, 3, 4, 0, *range(5, WORDS)]])
    run()
    assert (results()["vectors"]["p_at_1"], results()["vectors"]["n_test"]) == (0.75, 20)


def test_gold_that_has_become_seeds_scores_nothing(run, monkeypatch):
    write_pairs("pairs/fr-en.txt", "fr", "en", range(40))
    run("method=supervised", "data.seeds=pairs", "data.gold=pairs")
    assert results()["vectors"]["p_at_1"] == 1
    monkeypatch.setitem(VERSIONS, "score", VERSIONS["score"] + 1)
    assert "all of its gold is now seeds" in run("method=supervised", "data.seeds=pairs")
    assert results()["vectors"]["p_at_1"] is None


def zero_the_middle(content):
    start = len(content) // 4
    return content[:start] + bytes(start) + content[2 * start :]


@pytest.mark.parametrize(
    "folder",
    [
        "dictionaries",
        "predictions",
        "restarts",
        "results",
        "lexicon",
        "maps",
        "vectors",
        "spellings",
    ],
)
def test_a_run_makes_a_damaged_file_again(run, folder):
    write_pairs("gold/fr-en.txt", "fr", "en", range(20))
    run("data.gold=gold")
    tables = ["dictionaries", "predictions", "restarts", "lexicon"]
    before = [pq.read_table(f"out/{table}") for table in tables]
    file = min(Path("out", folder).iterdir(), key=lambda file: file.name == "schema.parquet")
    keeping_size_and_time(file, zero_the_middle)
    assert not RunFolder("out").is_whole(folder, file.name)
    run("data.gold=gold")
    assert RunFolder("out").is_whole(folder, file.name)
    assert [pq.read_table(f"out/{table}") for table in tables] == before


def test_decay_that_leaves_no_trace_is_mended_once_a_reader_has_met_it(run, monkeypatch):
    monkeypatch.setattr(RunFolder, "changed_at", lambda *_: None)
    run()
    keeping_size_and_time(next(Path("out/dictionaries").glob("c*")), zero_the_middle)
    with pytest.raises(StoreError, match="is damaged"):
        first_source("vectors")
    run()
    assert first_source("vectors") == "fraa"


@pytest.mark.parametrize("swapped", [["gold"], ["seeds"], ["gold", "seeds"]], ids=" and ".join)
def test_swapped_columns_are_read_the_other_way_round(run, swapped):
    for role, numbers in ("gold", range(15)), ("seeds", range(15, 40)):
        columns = ("en", "fr") if role in swapped else ("fr", "en")
        write_pairs(f"{role}/fr-en.txt", *columns, numbers)
    write_pairs("gold/fr-en.txt", "all", "all", range(40, 45))  # copies, which fit either way
    printed = run("method=supervised", "method.start=[seeds]", "data.seeds=seeds", "data.gold=gold")
    assert printed.count("so it is read the other way round") == len(swapped)
    row = results()["vectors"]
    assert (row["start"], row["n_test"], row["coverage"], row["p_at_1"]) == ("seeds", 20, 1, 1)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("role", ["gold", "seeds"])
def test_pairs_that_run_both_ways_are_refused(run, monkeypatch, role, is_large):
    if is_large:
        monkeypatch.setattr("distbli.pipeline.checks.SMALL_BYTES", 0)
    write_pairs("sound/fr-en.txt", "fr", "en", range(20, 40))
    write_pairs("mixed/fr-en.txt", "fr", "en", range(10))
    write_pairs("mixed/fr-en.txt", "en", "fr", range(10, 20))
    files = "data.seeds=sound", "data.gold=sound", f"data.{role}=mixed"
    printed = run("method=supervised", *files, check=False)
    assert "50% of its pairs have the en word first" in printed
    assert not list(Path("out").glob("predictions/c*"))
