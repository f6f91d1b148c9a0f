import csv
import gzip
import json
import shutil
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distbli import open_run
from distbli.cli import reading
from distbli.export import destination, dictionaries
from distbli.formats.tables.dictionary_files import find_dictionaries, read_dictionary
from distbli.formats.tables.glossary_files import split_terms
from distbli.pipeline.run_config import SAMPLE


def pairs_of(rows):
    return [(row["source"], row["target"]) for row in rows]


def test_each_format_holds_the_stored_dictionary(command, sample_run, stored, tmp_path):
    expected = [row for row in stored("dictionaries", "fr-en") if row["rank"] <= 2]
    for name in ("a.tsv", "a.jsonl.gz", "a.csv", "a.txt"):
        chosen = ("--config", "auto", "--pairs", "fr-en", "-k", 2)
        done = command("export", sample_run, *chosen, "--to", tmp_path / name)
        assert (done.status, done.out) == (0, "")
        assert f"{name}: 8,000 rows" in done.err
    with (tmp_path / "a.tsv").open(newline="") as file:
        tsv = list(csv.DictReader(file, delimiter="\t"))
    with gzip.open(tmp_path / "a.jsonl.gz") as file:
        jsonl = list(map(json.loads, file))
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8-sig") as file:
        sheet = list(csv.DictReader(file))
    for rows in (tsv, jsonl):
        assert list(rows[0]) == ["src", "tgt", "source", "target", "rank", "score", "confidence"]
        assert pairs_of(rows) == pairs_of(expected)
        for name in ("rank", "score", "confidence"):
            assert [np.float32(row[name]) for row in rows] == [row[name] for row in expected]
    bare = [(a.removeprefix("'"), b.removeprefix("'")) for a, b in pairs_of(sheet)]
    assert bare == pairs_of(expected)
    muse = (tmp_path / "a.txt").read_text().splitlines()
    assert [tuple(line.split()) for line in muse] == pairs_of(expected)


@pytest.mark.parametrize("to", ["all.csv", "each/"])
def test_threads_change_neither_the_files_nor_where_damage_stops_them(
    command, sample_run, tmp_path, monkeypatch, to
):
    out = shutil.copytree(sample_run, tmp_path / "run")

    def exported(cores, name):
        monkeypatch.setattr(dictionaries, "allowed_cores", lambda: cores)
        folder = tmp_path / f"{name}{cores}"
        done = command("export", out, "--config", "auto", "-k", 2, "--to", f"{folder}/{to}")
        files = {file.name: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
        return done.status, done.err.replace(str(folder), ""), files

    status, _, whole = on_one = exported(1, "whole")
    assert status == 0 and whole and exported(3, "whole") == on_one
    for file in (out / "dictionaries").glob("*_fr~en.parquet"):
        file.write_bytes(b"no longer Parquet")
    status, message, before_damage = on_one = exported(1, "damaged")
    assert status == 2 and "is damaged" in message and len(before_damage) < len(whole)
    assert exported(3, "damaged") == on_one


def test_the_commands_offer_every_format():
    assert tuple(destination.FORMATS) == reading.FORMATS


def test_filters(command, own_run, stored):
    rows = stored("dictionaries", "es-fr")[: 100 * 10]
    limit = str(np.float32(sorted(row["confidence"] for row in rows)[-50]))
    chosen = ("--pairs", "es-*", "--max-words", 100, "--min-confidence", limit)
    done = command("export", own_run.out, *chosen)
    assert pairs_of(done.rows) == pairs_of(r for r in rows if r["confidence"] >= np.float32(limit))
    assert len(done.rows) >= 50


@pytest.mark.parametrize("k", [1, 3])
def test_mutual_agreement_with_and_without_the_reverse(own_run, stored, k):
    forward, backward = (
        pairs_of(row for row in stored("dictionaries", pair) if row["rank"] <= k)
        for pair in ("fr-en", "en-fr")
    )
    agreed = {(source, target) for target, source in backward}
    expected = [pair for pair in forward if pair in agreed]
    assert 1000 < len(expected) < len(forward)

    def mutual():
        table = open_run(own_run.out).pair("fr-en").dictionary(k if k > 1 else None, mutual=True)
        return pairs_of(table.to_pylist())

    assert mutual() == expected
    own_run.remove("en-fr")
    assert mutual() == expected


def test_the_map_gives_what_was_not_written(command, own_run, stored):
    expected = pairs_of(stored("dictionaries", "fr-en")[:200])
    deeper = command("export", own_run.out, "--pairs", "fr-en", "-k", 12, "--max-words", 20).rows
    assert len(deeper) == 240
    assert pairs_of(row for row in deeper if int(row["rank"]) <= 10) == expected
    chosen = ("export", own_run.out, "--pairs", "fr-en", "--max-words", 20)
    own_run.edit("dictionaries", "fr-en", lambda rows: [])
    assert pairs_of(command(*chosen).rows) == expected
    own_run.remove("fr-en")
    turned = command(*chosen).rows
    assert pairs_of(turned) == expected
    assert (turned[0]["src"], turned[0]["tgt"]) == ("fr", "en")


@pytest.mark.parametrize("format", ["tsv", "muse"])
def test_a_folder_at_a_uri_serves_as_seeds(command, own_run, stored, tmp_path, format):
    first = ("--top-k", 1) if format == "tsv" else ()
    to = (tmp_path / "se eds").as_uri()
    assert command("export", own_run.out.as_uri(), "--format", format, *first, "-o", to).status == 0
    assert len(list((tmp_path / "se eds").iterdir())) == 4
    file = find_dictionaries(tmp_path / "se eds", [("es", "fr")], "seeds")["es", "fr"]
    expected = pairs_of(row for row in stored("dictionaries", "es-fr") if row["rank"] == 1)
    readable = [pair for pair in expected if "\ufffd" not in "".join(pair)]
    assert read_dictionary(file, "es", "fr").pairs == readable


def test_unaligned_and_failed_pairs_are_left_out_and_named(command, own_run):
    own_run.set_result("es-fr", status="unaligned")
    own_run.set_result("fr-es", status="error", error="no memory", provenance=None)
    few = ("export", own_run.out, "--max-words", 1)
    done = command(*few)
    assert {(row["src"], row["tgt"]) for row in done.rows} == {("en", "fr"), ("fr", "en")}
    assert "left out: es-fr did not align" in done.err
    assert "left out: fr-es ended in an error" in done.err
    done = command(*few, "--unaligned")
    assert {row["src"] for row in done.rows} == {"en", "es", "fr"}
    assert "es-fr did not align, so do not use" in done.err
    done = command(*few, "--pairs", "es-fr")
    assert (done.status, done.out) == (2, "")
    assert "nothing to export" in done.err


def test_formulas_and_phrases(command, own_run):
    def awkward(rows):
        return [rows[0] | {"source": "=1+1", "target": "ice cream"}, *rows[10:]]

    own_run.edit("dictionaries", "fr-en", awkward)
    chosen = ("export", own_run.out, "--pairs", "fr-en", "--max-words", 2)
    assert "fr,en,'=1+1,ice cream,1," in command(*chosen, "--format", "csv").out
    assert pairs_of(command(*chosen).rows)[0] == ("=1+1", "ice cream")
    done = command(*chosen, "--format", "muse")
    assert len(done.out.splitlines()) == 1
    assert "left out 1 row with a space" in done.err


def test_exported_vectors_give_the_runs_precision_in_gensim(command, sample_run, stored, tmp_path):
    from gensim.models import KeyedVectors

    chosen = ("--config", "unsupervised", "--pairs", "fr-en,en-fr")
    assert command("export", sample_run, "vectors", *chosen, "--to", tmp_path).status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["fr-en"]
    loaded = {
        name: KeyedVectors.load_word2vec_format(str(tmp_path / "fr-en" / f"{name}.vec"))
        for name in ("fr", "en")
    }
    for src, tgt in (("fr", "en"), ("en", "fr")):
        source, target = loaded[src], loaded[tgt]
        cosines = source.get_normed_vectors() @ target.get_normed_vectors().T
        hubs = np.partition(cosines, -10, axis=0)[-10:].mean(axis=0)
        best = (2 * cosines - hubs).argmax(axis=1)
        gold = defaultdict(set)
        with gzip.open(SAMPLE / "gold" / f"{src}-{tgt}.tsv.gz", "rt") as file:
            for word, translation in (line.rstrip("\n").split("\t") for line in file):
                if word in source and translation in target:
                    gold[word].add(translation)
        right = sum(target.index_to_key[best[source.key_to_index[w]]] in gold[w] for w in gold)
        (result,) = stored("results", f"{src}-{tgt}", "unsupervised")
        assert (len(gold), right / len(gold)) == (result["n_test"], result["p_at_1"])


def test_the_wide_lexicon(command, own_run):
    long = pq.read_table(own_run.out / "lexicon").to_pylist()

    def stored(languages, least):
        concepts = defaultdict(lambda: defaultdict(list))
        for row in long:
            if row["language"] in languages and row["support"] >= least:
                concepts[row["concept"]][row["language"]].append(row["word"])
        return {concept: words for concept, words in concepts.items() if len(words) > 1}

    def exported(rows, languages):
        return {
            int(row["concept"]): {
                name: [row[name], *split_terms(row.get(f"{name}_alternatives", ""))]
                for name in languages
                if row[name]
            }
            for row in rows
        }

    rows = command("export", own_run.out, "lexicon").rows
    languages = ["en", "es", "fr"]
    alternatives = [f"{name}_alternatives" for name in languages]
    assert list(rows[0]) == ["concept", "support", *languages, *alternatives]
    found, expected = exported(rows, languages), stored(languages, 0)
    assert ["l'", "l’"] in [words["fr"] for words in found.values()]  # two spellings, one row
    plain = [concept for concept, words in expected.items() if words["fr"][0].isalpha()]
    assert [found[concept] for concept in plain] == [expected[concept] for concept in plain]
    assert ("dog", "perro", "chien") in {(row["en"], row["es"], row["fr"]) for row in rows}
    best = {r["language"]: r["support"] for r in long[::-1] if r["concept"] == long[0]["concept"]}
    assert float(rows[0]["support"]) == pytest.approx(np.mean(list(best.values())))
    some = command("export", own_run.out, "lexicon", "--languages", "fr,es", "--min-support", 0.75)
    assert list(some.rows[0])[2:4] == ["fr", "es"]
    found, expected = exported(some.rows, ["es", "fr"]), stored(["es", "fr"], 0.75)
    assert found.keys() <= expected.keys()
    assert all(found[concept] == expected[concept] for concept in expected.keys() & plain)
    assert 0 < len(some.rows) < len(rows)
    assert "no such concepts" in command("export", own_run.out, "lexicon", "--languages", "fr").err
    shutil.rmtree(own_run.out / "lexicon")
    assert "no lexicon yet" in command("export", own_run.out, "lexicon").err


def test_synonyms_hold_a_concepts_sure_forms_and_no_language_alone(command, own_run):
    (file,) = (own_run.out / "lexicon").glob("*_0.parquet")
    table = pq.read_table(file)
    words = [
        (1, "en", "good", 0.9),
        *((1, "fr", *form) for form in [("bon", 0.9), ("bonne", 0.8), ("bien", 0.4)]),
        (2, "en", "very good", 0.4),
        *((2, "fr", form, 0.9) for form in ("bon", "bons")),
    ]
    names = "concept", "language", "word", "support"
    rows = [table[:1].to_pylist()[0] | dict(zip(names, word, strict=True)) for word in words]
    pq.write_table(pa.Table.from_pylist(rows, table.schema), file)
    assert command("export", own_run.out, "lexicon", "--format", "solr").out == "good, bon, bonne\n"


def test_a_lexicon_that_cannot_exist_is_refused_with_its_cause(command, own_run):
    rows = pq.read_table(own_run.out / "results").to_pylist()
    scores_only = json.loads(rows[0]["config"]) | {"dictionary": {"top_k": 10, "max_words": 0}}
    for change, cause in [
        ({"status": "unaligned"}, "no pair is aligned"),
        ({"status": "aligned", "config": json.dumps(scores_only)}, "dictionary.max_words=0"),
    ]:
        for row in rows:
            own_run.set_result(f"{row['src']}-{row['tgt']}", **change)
        done = command("export", own_run.out, "lexicon")
        assert (done.status, done.out) == (2, "")
        assert cause in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "several configs"),
        ("--config auto --seed 7", "no such config and seed"),
        ("--config auto --pairs de-en", "unknown language 'de'"),
        ("--config auto --format muse", "holds one direction"),
        ("--config auto --to a.docx", "cannot tell the format"),
        ("--config auto --to {run}/dictionaries", "belongs to the run"),
        ("--config auto --top-k 0", "top_k must lie between"),
        ("--config auto --min-confidence 80", "min_confidence must lie between 0 and 1"),
        ("vectors --config auto", "name a folder"),
        ("vectors --config auto --to {run}/vectors", "belongs to the run"),
        ("vectors --config auto --mutual --to a", "--mutual does not apply"),
        ("lexicon --config auto --format muse", "two words a line"),
        ("lexicon --config auto --languages de", "no language 'de'"),
    ],
)
def test_refusals_write_nothing(command, sample_run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    done = command("export", sample_run, *(a.format(run=sample_run) for a in arguments.split()))
    assert (done.status, done.out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in done.err
