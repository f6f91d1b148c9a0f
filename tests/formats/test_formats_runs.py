"""Users' files through `distbli run`: one run over a folder of every format and situation."""

import shutil
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest
from formats.saving import FORMATS, save

from distbli import align_vectors
from distbli.formats.tables.dictionary_files import read_dictionary
from distbli.formats.vectors.vector_files import read_vectors
from distbli.pipeline.run_config import SAMPLE

WORDS = 500  # where the method asks for more
SEEDS = 60  # fewer than the dimensions


def sample(language, count):
    return read_vectors(SAMPLE / f"vectors/{language}.parquet", max_words=count)


def sample_pairs(language, source, target):
    """The first translation of each word, among those that have vectors."""
    pairs = read_dictionary(SAMPLE / f"gold/{language}-en.tsv.gz", language, "en").pairs
    source, target = set(source.words), set(target.words)
    return list({a: b for a, b in pairs[::-1] if a in source and b in target and a != b}.items())


def write_pairs(path, pairs):
    path.write_text("".join(f"{a}\t{b}\n" for a, b in pairs), "utf-8")


@pytest.fixture(scope="module")
def run(without_ray, tmp_path_factory):
    root = tmp_path_factory.mktemp("mixed")
    vectors, gold, seeds = folders = [root / name for name in ("vectors", "gold", "seeds")]
    for folder in folders:
        folder.mkdir()
    english, french, spanish = sample("en", 1500), sample("fr", WORDS), sample("es", 1500)
    save(vectors, "npy", english.words, english.vectors, "en")
    save(vectors, "vec", french.words[:10], french.vectors[:10], "tiny")
    pairs = sample_pairs("fr", french, english)
    for name in [*FORMATS, "tiny"]:
        write_pairs(seeds / f"{name}-en.txt", pairs[:SEEDS])
    for form in FORMATS:
        save(vectors, form, french.words, french.vectors)
    tested = pairs[SEEDS : SEEDS + 40]
    write_pairs(gold / "vec-en.tsv", tested + [(f"{a} {a}", b) for a, b in tested])
    write_pairs(gold / "npy-en.tsv", pairs[SEEDS - 10 : SEEDS + 30])
    write_pairs(gold / "zip-en.tsv", [(b, a) for a, b in tested])
    # Spanish has fewer dimensions than English, and wordnets as both its gold and its seeds.
    axes = np.linalg.eigh(spanish.vectors.T @ spanish.vectors)[1][:, -150:]
    save(vectors, "npy", spanish.words, spanish.vectors @ axes, "es")
    synsets = sample_pairs("es", spanish, english)
    for code, lemmas in zip(("spa", "eng"), zip(*synsets, strict=True), strict=True):
        rows = [(f"{at:08}-n\tlemma", lemma) for at, lemma in enumerate(lemmas)]
        write_pairs(gold / f"wn-data-{code}.tab", rows)
        shutil.copy(gold / f"wn-data-{code}.tab", seeds)
    data = [f"data.{folder.name}={folder}" for folder in folders]
    options = ["pairs=[*-en]", "method=supervised", f"out={root / 'out'}"]
    done = without_ray("run", *data, *options, "method.start=[seeds]", check=False)
    assert done.returncode == 1, done.stderr  # for tiny-en
    return SimpleNamespace(
        results={row["src"]: row for row in pq.read_table(root / "out/results").to_pylist()},
        dictionaries=pq.read_table(root / "out/dictionaries").to_pandas(),
        warnings=" ".join(done.stderr.split()).split("warning: ")[1:],
        synsets=synsets,
    )


def test_every_format_gives_the_same_dictionary(run):
    columns = ["source", "target", "rank", "score", "confidence"]
    found = {
        src: rows[columns].to_numpy().tolist() for src, rows in run.dictionaries.groupby("src")
    }
    assert len(found["vec"]) == 10 * WORDS
    assert [form for form in FORMATS if found[form] != found["vec"]] == []


def test_few_words_and_few_seeds_still_give_finite_scores(run):
    assert run.results["vec"]["n_src_words"] == WORDS and run.results["npy"]["p_at_10"] > 0.1
    assert np.isfinite(run.dictionaries[["score", "confidence"]]).all(axis=None)


def test_too_few_words_are_a_clear_error_of_their_own_pair(run):
    assert [src for src, row in run.results.items() if row["status"] == "error"] == ["tiny"]
    assert "tiny has 10 words" in run.results["tiny"]["error"]


def test_different_dimensions_align_on_wordnets_split_into_seeds_and_gold(run):
    result = run.results["es"]
    assert result["status"] == "aligned" and result["p_at_10"] > 0.3
    assert result["n_test"] == round(len(run.synsets) / 4) and result["seed_overlap"] == 0


def test_phrases_without_a_vector_count_against_coverage(run):
    result = run.results["vec"]
    assert result["coverage"] == 0.5 and result["p_at_1"] > 0
    assert result["p_at_1_all"] == pytest.approx(result["p_at_1"] / 2)


def test_overlap_of_seeds_and_gold_is_reported(run):
    assert run.results["npy"]["seed_overlap"] == 0.25
    assert [text[:6] for text in run.warnings if "also seeds" in text] == ["npy-en"]


def test_reversed_gold_is_read_the_right_way_round(run):
    assert [text[:6] for text in run.warnings if "other way round" in text] == ["zip-en"]
    assert run.results["zip"]["p_at_1"] == run.results["vec"]["p_at_1"]


def test_malformed_gold_is_refused_before_any_alignment(distbli, awkward, tmp_path):
    shutil.copy(awkward / "three-words.txt", tmp_path / "fr-en.txt")
    out = tmp_path / "out"
    done = distbli("run", f"data.gold={tmp_path}", "pairs=[fr-en]", f"out={out}", check=False)
    assert done.returncode == 2 and "fr-en.txt, line 2" in done.stderr and "tabs" in done.stderr
    assert not list(out.glob("units/*")) and not list(out.glob("maps/*"))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("unsupervised", ["method.anneal.restarts=1"]),
        ("aldarmaki2018", ["method.greedy.k=[10]", "method.greedy.restarts=1"]),
    ],
)
def test_500_words_will_do_where_a_start_asks_for_2000(method, options):
    english = sample("en", WORDS)
    table = english.words, english.vectors[:, :40]
    pair = align_vectors(table, table, *options, method=method)
    assert [found.target for found in pair.translate(["water", "day"], 1)] == ["water", "day"]
