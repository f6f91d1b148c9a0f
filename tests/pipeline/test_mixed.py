"""`method=mixed` on the bundled sample: English and French have text and vectors, Swahili only
text, and Spanish only vectors."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli import open_run
from distbli.align.verdict import UNALIGNED_TRUST
from distbli.config.compose import compose_sweep
from distbli.formats.tables.writers import write_vectors
from distbli.pipeline.run_config import SAMPLE, Config
from distbli.pipeline.sources import read_translator
from distbli.store.results import open_folder, read_results

SMALL = "data.max_words=2000", "ray.num_cpus=1"
# A sense that the vectors do not give, and which only these lines teach.
OWN_SENSE = [
    (f"the house {verb}", f"la chambre {french}")
    for verb, french in [("voted", "vote"), ("is open", "est ouverte"), ("closed", "ferme")] * 2
] + [(f"house {number}", f"chambre {number}") for number in range(10)]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    (folder / "text").mkdir()
    for name, side in (("en", 0), ("fr", 1), ("sw", 0)):
        lines = gzip.decompress((SAMPLE / f"text/{name}.txt.gz").read_bytes()).decode().split("\n")
        lines = lines[:900] + [pair[side] for pair in OWN_SENSE]
        (folder / f"text/{name}.txt").write_text("\n".join(lines), "utf-8")
    (folder / "seeds").mkdir()
    (folder / "seeds/en-fr.tsv").write_text("dog\ttoutou\ngift card\tcarte cadeau\nwar\tguerre\n")
    return folder


@pytest.fixture(scope="module")
def out(data, without_ray):
    inputs = f"data.text={data / 'text'}", f"data.vectors={SAMPLE / 'vectors'}"
    pairs = "pairs=[en-fr,fr-en,en-sw,en-es]"
    without_ray(
        "run", *inputs, f"data.seeds={data / 'seeds'}", pairs, *SMALL, f"out={data / 'out'}"
    )
    return data / "out"


def first(out, direction, term):
    return open_run(out).pair(direction).translate(term, 1)[0]


@pytest.mark.parametrize(
    ("overrides", "method"),
    [
        ([], "auto"),
        (["data.text=t"], "mixed"),
        (["data.seeds=s", "method.contrastive=false"], "mixed"),
        (["data.seeds=s", "method=auto"], "auto"),
    ],
)
def test_it_is_the_default_where_text_or_seeds_are_given(overrides, method):
    (config,) = compose_sweep(Config, overrides)
    assert config.method.name == method


def test_each_pair_takes_what_it_has(out):
    rows = open_run(out).results.to_pylist()
    assert {f"{row['src']}-{row['tgt']}": (row["status"], row["way"]) for row in rows} == {
        "en-fr": ("aligned", "text+direct"),
        "fr-en": ("aligned", "text+direct"),
        "en-sw": ("aligned", "text"),
        "en-es": ("aligned", "direct"),
    }


def test_an_entry_names_its_evidence(out):
    expected = {
        "health": ("santé", "text+vocabulary"),
        "public health": ("santé publique", "text"),
        "king": ("roi", "vocabulary"),
        "war": ("guerre", "seeds+vocabulary"),
    }
    found = {term: first(out, "en-fr", term) for term in expected}
    assert {term: (entry.target, entry.origin) for term, entry in found.items()} == expected


def test_the_text_has_the_last_word_on_its_senses(out):
    assert first(out, "en-fr", "house").target == "chambre"


def test_a_seed_comes_back_in_both_directions_without_its_file(out):
    for direction, term, seeded in [
        ("en-fr", "dog", "toutou"),
        ("en-fr", "gift card", "carte cadeau"),
        ("fr-en", "toutou", "dog"),
    ]:
        entry = first(out, direction, term)
        assert (entry.target, entry.origin) == (seeded, "seeds")
        assert 0.9 < entry.confidence < 1
    assert "chien" in [entry.target for entry in open_run(out).pair("en-fr").translate("dog", 2)]


def test_a_seed_is_not_taken_for_another_spelling_of_a_known_word(without_ray, tmp_path):
    (tmp_path / "en-fr.tsv").write_text("castle\tmai-son\n")
    without_ray("run", "pairs=[en-fr]", f"data.seeds={tmp_path}", *SMALL, f"out={tmp_path}/out")
    entry = first(tmp_path / "out", "fr-en", "mai-son")
    assert (entry.target, entry.origin) == ("castle", "seeds")


def test_a_term_without_a_vector_is_no_surer_than_the_text_is(out):
    folder = open_folder(out)
    row = next(row for row in read_results(folder) if (row["src"], row["tgt"]) == ("en", "fr"))
    mixed = replace(read_translator(folder, row), seeds=None)
    terms = [term for term in mixed.text.vocabulary if not mixed.map.spelling_of(term)]
    by_text = replace(mixed, map=None).translate(terms, 1).confidence
    assert (by_text < 0.3).sum() > 20
    assert (mixed.translate(terms, 1).confidence <= by_text + 1e-6).all()


def test_a_look_up_gives_the_written_order_whatever_its_depth(out):
    pair, terms = open_run(out).pair("en-fr"), ["water", "virus", "dog", "king", "public health"]
    written, deep = pair.translate(terms, 3), pair.translate(terms, 30)
    assert [entry.target for entry in deep if entry.rank <= 3] == [e.target for e in written]


def test_with_vectors_alone_it_is_auto(out, without_ray, tmp_path):
    without_ray("run", "method=auto", "pairs=[en-es]", *SMALL, f"out={tmp_path}")
    columns = ["source", "target", "rank", "score", "confidence", "origin"]
    auto, mixed = (
        pq.read_table(folder / "dictionaries", columns=columns, filters=[("tgt", "=", "es")])
        for folder in (tmp_path, out)
    )
    assert auto.equals(mixed) and len(auto) == 20_000


def test_a_named_method_says_what_it_leaves_out(data, without_ray, tmp_path):
    inputs = f"data.text={data / 'text'}", f"data.vectors={SAMPLE / 'vectors'}", "pairs=[en-fr]"
    for method, left_out in (("auto", "data.text"), ("parallel", "data.vectors")):
        done = without_ray("run", f"method={method}", *inputs, f"out={tmp_path}", "--dry-run")
        assert f"method={method} leaves out {left_out};" in done.stdout + done.stderr


def test_a_text_that_has_failed_does_not_overrule_the_map(out):
    folder = open_folder(out)
    (row,) = (row for row in read_results(folder) if (row["src"], row["tgt"]) == ("en", "fr"))
    translator = read_translator(folder, row)
    doubted = replace(translator, text=replace(translator.text, trust=UNALIGNED_TRUST))
    assert doubted.translate(["house"], 1).targets[0, 0] == "maison"


def test_english_is_indexed_once_for_all_its_pairs(out):
    assert pq.read_table(out / "timings")["stage"].to_pylist().count("entries") == 3
    made = [json.loads(row["provenance"]) for row in open_run(out).results.to_pylist()]
    assert len({key for provenance in made for key in provenance["texts"]}) == 3


@pytest.fixture(scope="module")
def weak(data, without_ray):
    """Swahili with vectors that are noise, and Spanish beyond English."""
    in_text = sorted(set((data / "text/sw.txt").read_text("utf-8").lower().split()))
    words = [*in_text[::4], "zzzz"]
    noise = np.random.default_rng(0).standard_normal((len(words), 20), np.float32)
    write_vectors(data / "sw.vec", words, noise)
    files = {name: next((SAMPLE / "vectors").glob(f"{name}.*")) for name in ("en", "es")}
    vectors = f"data.vectors={{sw:{data / 'sw.vec'},en:{files['en']},es:{files['es']}}}"
    quickly = "method.start=[seeds,identical]", "method.pivots=false", "dictionary.max_words=50"
    inputs = f"data.text={data / 'text'}", vectors, "pairs=[sw-en,en-es]"
    without_ray("run", *inputs, *quickly, *SMALL, f"out={data / 'weak'}")
    return data / "weak"


def test_beside_a_weak_map_a_word_that_nothing_holds_follows_its_kin(weak):
    entry = first(weak, "sw-en", "wagonjwaa")
    assert (entry.target, entry.origin) == ("patients", "kin")
    assert first(weak, "sw-es", "wagonjwaa").target == "pacientes"
    assert not open_run(weak).pair("sw-en").translate("qxqxqx")


def test_a_term_that_is_only_joined_in_another_way_is_not_left_to_its_kin(weak):
    assert first(weak, "sw-en", "wa-gonjwa")[1:] == first(weak, "sw-en", "wagonjwa")[1:]


def test_what_only_a_failed_map_proposes_stays_in_doubt(weak):
    entry = first(weak, "sw-en", "zzzz")
    assert entry.origin == "vocabulary" and entry.confidence <= 0.0501


def test_beside_a_sound_map_kin_are_not_asked(out):
    assert not open_run(out).pair("en-fr").translate("patientts")
