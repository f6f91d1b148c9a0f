"""One space for all languages of a run."""

import numpy as np
import pytest
from gensim.models import KeyedVectors

from distbli import open_run
from distbli.align import shared_space
from distbli.core.arrays import unit
from distbli.core.errors import ConfigError
from distbli.formats.tables.writers import write_vectors

WORDS = 200


@pytest.fixture(scope="module")
def made_up(without_ray, tmp_path_factory):
    """A chain aa-bb-cc-dd and a pair ee-ff of noisy copies. Word n means the same in all."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("shared")
    meanings = rng.standard_normal((WORDS, 16))
    (folder / "vectors").mkdir(), (folder / "seeds").mkdir()
    for name, size in {"aa": 16, "bb": 20, "cc": 16, "dd": 24, "ee": 16, "ff": 16}.items():
        turn = np.linalg.qr(rng.standard_normal((size, 16)))[0].T
        vectors = meanings @ turn + 0.1 * rng.standard_normal((WORDS, size))
        order = rng.permutation(WORDS)
        words = [f"{name}{at}" for at in order]
        write_vectors(folder / "vectors" / f"{name}.vec", words, vectors[order])
    pairs = ["aa-bb", "bb-cc", "dd-cc", "ee-ff"]
    for pair in pairs:
        lines = (f"{pair[:2]}{at} {pair[3:]}{at}\n" for at in range(60))
        (folder / "seeds" / f"{pair}.txt").write_text("".join(lines))
    data = [f"data.{name}={folder / name}" for name in ("vectors", "seeds")]
    few = "dictionary.max_words=5"  # the rest has to come from the maps
    out = folder / "out"
    without_ray("run", *data, f"pairs=[{','.join(pairs)}]", "method=supervised", few, f"out={out}")
    return out


def read(folder, name):
    return KeyedVectors.load_word2vec_format(folder / f"{name}.vec")


def share_right(source, target, pairs):
    nearest = (unit(source[[word for word, _ in pairs]]) @ target.vectors.T).argmax(axis=1)
    found = {(word, target.index_to_key[at]) for (word, _), at in zip(pairs, nearest, strict=True)}
    return len(found & set(pairs)) / len(found)


def test_languages_that_were_never_paired_find_each_other(command, own_run, gold, tmp_path):
    for pair in ("en-fr", "fr-es"):  # what is left is *-fr, with en-fr read backwards
        own_run.remove(pair)
    before = {file: file.stat().st_mtime_ns for file in own_run.out.rglob("*")}
    done = command("export", own_run.out, "vectors", "--shared", "--to", to := tmp_path / "space")
    assert done.status == 0
    assert sorted(file.name for file in to.iterdir()) == ["en.vec", "es.vec", "fr.vec"]
    assert {file: file.stat().st_mtime_ns for file in own_run.out.rglob("*")} == before
    es, en = read(to, "es"), read(to, "en")
    assert np.allclose(np.linalg.norm(es.vectors, axis=1), 1, atol=1e-5)
    assert share_right(es, en, [(s, t) for s, t in gold("es", "en") if s in es and t in en]) > 0.7


def test_a_chain_of_languages_of_different_dimensions(made_up, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(shared_space, "WORDS", 150)  # the rarest words are beyond the fit
    (tmp_path / "zz.vec").touch()
    files = open_run(made_up).export_vectors(tmp_path, ["aa-bb", "bb-cc", "dd-cc"], shared=True)
    assert list(files.values()) == [WORDS] * 4
    assert "16 to 24 dimensions" in caplog.text
    assert "also holds zz.vec, not in this space" in caplog.text
    ends = read(tmp_path, "aa"), read(tmp_path, "dd")
    assert share_right(*ends, [(f"aa{at}", f"dd{at}") for at in range(WORDS)]) > 0.95


def test_pairs_that_do_not_connect_are_refused(made_up, tmp_path):
    with pytest.raises(
        ConfigError, match=r"no aligned pair joins \(aa, bb, cc, dd\) to \(ee, ff\)"
    ):
        open_run(made_up).export_vectors(tmp_path, shared=True)
    assert not list(tmp_path.iterdir())


def test_two_languages_keep_their_own_space(made_up, tmp_path):
    for shared in (False, True):
        open_run(made_up).export_vectors(tmp_path, ["ee-ff"], shared=shared)
    assert (tmp_path / "ee.vec").read_bytes() == (tmp_path / "ee-ff" / "ee.vec").read_bytes()


def test_an_unaligned_language_is_left_out(command, own_run, tmp_path):
    for pair in ("es-fr", "fr-es"):
        own_run.set_result(pair, status="unaligned")
    arguments = "export", own_run.out, "vectors", "--shared", "--to", tmp_path / "space"
    assert "aligned pairs only" in command(*arguments, "--unaligned").err
    assert "es-fr, fr-es did not align" in command(*arguments).err
    assert sorted(file.name for file in (tmp_path / "space").iterdir()) == ["en.vec", "fr.vec"]


def test_the_hub_has_the_most_pairs_and_the_others_take_their_best_way():
    signals = {("a", "h"): 2.0, ("h", "b"): 2.0, ("c", "h"): 2.0, ("a", "d"): 2.0, ("d", "b"): 3.0}
    assert shared_space.trees(signals | {("x", "y"): 9.0}) == [
        {"h": None, "a": "h", "b": "h", "c": "h", "d": "b"},
        {"x": None, "y": "x"},
    ]


def test_pairs_from_text_are_joined_by_their_dictionaries(without_ray, rng, tmp_path, caplog):
    """Each pair has learned vectors of its own for the language that they share."""
    stems = [a + b for a in "abcdefgh" for b in "abcdefgh"]
    lines = rng.choice(stems, (600, 6))
    (tmp_path / "text").mkdir()
    for name in "xyz":
        kept = ([name + stem for stem in line if rng.random() > 0.1] for line in lines)
        (tmp_path / "text" / f"{name}.txt").write_text("".join(f"{' '.join(k)}\n" for k in kept))
    out = tmp_path / "out"
    without_ray("run", "method=lsa", f"data.text={tmp_path / 'text'}", "pairs=[*-y]", f"out={out}")
    open_run(out).export_vectors(to := tmp_path / "space", shared=True)
    assert "y has 2 sets of vectors, from each pair's text" in caplog.text
    assert share_right(read(to, "x"), read(to, "z"), [(f"x{s}", f"z{s}") for s in stems]) > 0.95
