import json
import os
import shutil
import struct
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

from distbli import open_run, read_sample
from distbli.formats.tables.writers import write_vectors


def first_choices(done):
    return [(row["source"], row["target"]) for row in done.rows if row["rank"] == "1"]


@pytest.fixture(scope="module")
def french():
    return read_sample("fr")


@pytest.fixture(scope="module")
def longer_file(french, tmp_path_factory):
    """The aligned words and, beyond them, a new name for the dog."""
    file = tmp_path_factory.mktemp("longer") / "fr.vec"
    dog = french.vectors[french.words.index("chien")]
    write_vectors(file, [*french.words, "Clébard"], np.vstack([french.vectors, dog]))
    return file


def test_it_needs_neither_ray_nor_hydra(sample_run):
    script = (
        "import sys; from distbli.cli.main import main; status = main();"
        "print(status, *{'ray', 'hydra'} & set(sys.modules))"
    )
    arguments = ["translate", sample_run, "fr-en", "--config", "auto", "-k", "12"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        input="été\nqqqq\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    lines = done.stdout.decode().splitlines()
    assert (len(lines), lines[-1]) == (14, "1"), done.stderr
    assert lines[1].startswith("été\t")


def test_the_map_agrees_with_the_written_dictionary(own_run, stored):
    expected = stored("dictionaries", "fr-en")[1000:2000]
    words = [row["source"] for row in expected[::10]]
    written = open_run(own_run.out).pair("fr-en").translate(words, 10)
    assert list(map(tuple, written)) == [tuple(row.values())[4:-1] for row in expected]
    own_run.edit("dictionaries", "fr-en", lambda rows: rows[:1500])
    partly = open_run(own_run.out).pair("fr-en").translate(words, 10)
    own_run.remove("fr-en")
    turned = open_run(own_run.out).pair("fr-en").translate(words, 10)
    for mapped in (partly, turned):
        assert [one[:3] for one in mapped] == [one[:3] for one in written]
        assert np.allclose([one[3:5] for one in mapped], [one[3:5] for one in written], atol=1e-3)


def test_standard_input_as_users_save_it(command, own_run):
    given = ["Chien", unicodedata.normalize("NFD", "ÉCOLE"), "chien"]
    text = "\ufeff" + "".join(f" {word} \r\n\r\n" for word in given)
    done = command("translate", own_run.out, "fr-en", stdin=text.encode())
    assert (done.status, done.err, len(done.rows)) == (0, "", 15)
    assert first_choices(done) == list(zip(given, ["dog", "school", "dog"], strict=True))
    for saved in (text.encode("utf-16"), "école".encode("cp1252")):
        done = command("translate", own_run.out, "fr-en", stdin=saved)
        assert done.status == 2
        assert "is not utf-8 text" in done.err


def test_formats(command, own_run, monkeypatch):
    asked = ("translate", own_run.out, "fr-en", "chien")
    assert command(*asked, "--format", "muse").out == "chien dog\n"
    assert json.loads(command(*asked, "--format", "jsonl", "-k", 1).out)["target"] == "dog"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert command(*asked).out.splitlines()[2].split()[:3] == ["chien", "1", "dog"]


def test_unknown_words_do_not_stop_the_others(command, own_run):
    done = command("translate", own_run.out, "fr-en", "maisno", "chien", "le chat noir", "\udce9t")
    assert (done.status, first_choices(done)) == (1, [("chien", "dog")])
    typo, phrase, _ = done.err.splitlines()
    assert "'maisno' is not among the 4,000 fr words" in typo
    assert "did you mean 'maison'?" in typo
    assert "one word at a time" in phrase


def test_an_unaligned_or_failed_pair_is_said_to_be_so(command, own_run):
    own_run.set_result("fr-en", status="unaligned")
    done = command("translate", own_run.out, "fr-en", "chien")
    assert done.rows
    assert "fr-en is unaligned" in done.err
    own_run.set_result("fr-en", status="error", error="no memory", provenance=None)
    done = command("translate", own_run.out, "fr-en", "chien")
    assert done.status == 2
    assert "fr-en ended in an error: no memory" in done.err


def test_words_beyond_the_vocabulary_come_from_the_file(command, own_run, longer_file):
    own_run.set_source_file("fr-en", longer_file)
    asked = ("translate", own_run.out, "fr-en", "clébard")
    done = command(*asked)
    assert (done.status, first_choices(done)) == (0, [("clébard", "dog")])
    assert done.rows[0]["origin"] == "unseen"
    assert first_choices(command(*asked, "--vectors", longer_file)) == [("clébard", "dog")]


def test_a_term_at_the_end_of_a_huge_file_is_found_in_one_search(
    command, own_run, french, longer_file, tmp_path
):
    _, *lines, last = longer_file.read_bytes().splitlines(keepends=True)
    filler = b" " + b" ".join([b"0." + b"1" * 60] * french.vectors.shape[1]) + b"\n"
    with (huge := tmp_path / "fr.vec").open("wb") as file:
        file.writelines(lines)
        file.writelines(b"rare%d" % number + filler for number in range((129 << 20) // len(filler)))
        file.write(last)
    for pair in ("fr-en", "fr-es"):
        own_run.set_source_file(pair, huge)
    done = command("translate", own_run.out, "fr-*", "clébard")
    huge.unlink()
    assert [(row["en"], row["es"], row["es_origin"]) for row in done.rows] == [
        ("dog", "perro", "unseen")
    ]
    assert done.err.count("searching") == 1


def test_other_vectors_are_never_put_through_the_map(command, own_run, french, tmp_path):
    file = tmp_path / "fr.vec"
    own_run.set_source_file("fr-en", file)
    asked = ("translate", own_run.out, "fr-en", "clébard", "chien")
    done = command(*asked)
    assert (done.status, first_choices(done)) == (1, [("chien", "dog")])
    assert "no such file" in done.err
    write_vectors(file, [*french.words[::100], "clébard"], french.vectors[:41, ::-1])
    for options, status in (((), 1), (("--vectors", file), 2)):
        done = command(*asked, *options)
        assert done.status == status
        assert "does not hold the vectors that were aligned" in done.err
        assert "clébard" not in done.out


def test_a_fasttext_model_composes_unseen_words(command, own_run, french, tmp_path):
    from gensim.models.fasttext import ft_ngram_hashes

    # A model whose words have the aligned vectors, and whose subwords know the dog alone.
    buckets, dimensions = 20_000, french.vectors.shape[1]
    subwords = np.zeros((buckets, dimensions), np.float32)
    subwords[ft_ngram_hashes("chien", 5, 5, buckets)] = french.vectors[french.words.index("chien")]
    hashes = [ft_ngram_hashes(word, 5, 5, buckets) for word in french.words]
    rows = [
        vector * (len(own) + 1) - subwords[own].sum(axis=0)
        for vector, own in zip(french.vectors, hashes, strict=True)
    ]
    count = len(rows)
    with (tmp_path / "fr.bin").open("wb") as file:
        settings = (dimensions, 5, 5, 1, 5, 1, 2, 2, buckets, 5, 5, 100, 1e-4)
        file.write(struct.pack("<14id", 793712314, 12, *settings))
        file.write(struct.pack("<3i2q", count, count, 0, count, -1))
        file.writelines(word.encode() + struct.pack("<xqb", 1, 0) for word in french.words)
        file.write(struct.pack("<b2q", 0, count + buckets, dimensions))
        file.write(np.vstack([rows, subwords]).astype("<f4").tobytes())
    own_run.set_source_file("fr-en", tmp_path / "fr.bin")
    done = command("translate", own_run.out, "fr-en", "chienchien", "chien chien")
    assert (done.status, first_choices(done)) == (1, [("chienchien", "dog")])


def test_a_folder_that_is_no_run_or_is_damaged(command, own_run, tmp_path):
    assert "is not a run" in command("translate", tmp_path, "fr-en", "chien").err
    assert (
        "error: 'fr' is not of the form" in command("translate", own_run.out, "fr", "en", "eau").err
    )
    assert "error: unknown language" in command("translate", own_run.out, "de-en", "eau").err
    assert "one language" in command("translate", own_run.out, "*-fr", "chien").err
    shutil.rmtree(own_run.out / "maps")
    done = command("translate", own_run.out, "fr-en", "chien", "-k", 20)
    assert done.status == 2
    assert "no such file" in done.err
