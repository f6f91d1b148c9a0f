"""`method.encoder`, with the multilingual MiniLM. Skipped without the extra."""

import shutil
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest

from distbli import DistbliError, align_vectors, open_run, read_vectors
from distbli.execution import encoders
from distbli.pipeline import encode, ways
from distbli.pipeline.run_config import SAMPLE
from distbli.pipeline.sources import read_translator
from distbli.pipeline.versions import VERSIONS
from distbli.search.neighbours import Indexed
from distbli.store.results import open_folder, read_results

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORDS = 500
needs_library = pytest.mark.skipif(
    find_spec("sentence_transformers") is None, reason="the extra [encoder] is not installed"
)


@pytest.fixture(scope="module")
def encoded(without_ray, vector_files, tmp_path_factory):
    """A sweep with and without the encoder, and the words that each encode unit was given."""
    out, given = tmp_path_factory.mktemp("encoded"), []
    settings = [f"data.vectors={vector_files}", f"data.gold={SAMPLE / 'gold'}", f"out={out}"]
    settings += [f"data.max_words={WORDS}", "pairs=[es-fr,fr-es,it-fr]", "method.rounds=[500]"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encode, "SHARD_WORDS", 300)
        patch.setattr(encode, "encode", lambda *a: given.append(a[1]) or encoders.encode(*a))
        done = without_ray("run", *settings, f"method.encoder=null,{MODEL}", "seed=0,1")
    rows = [row for row in pq.read_table(out / "results").to_pylist() if row["seed"] == 0]
    by_use = {(f"{r['src']}-{r['tgt']}", MODEL in r["config"]): r for r in rows}
    chosen = {"config": by_use["es-fr", True]["config_id"], "seed": 0}
    return SimpleNamespace(
        out=out, given=given, rows=by_use, chosen=chosen, settings=settings, done=done
    )


@needs_library
def test_encodings_are_the_models_own_at_the_pinned_version():
    texts = ["ciudad", "una gran ciudad", "a", "anticonstitucionalmente", "mujer"]
    plain = encoders._load(MODEL).encode(texts, normalize_embeddings=True)
    np.testing.assert_allclose(encoders.encode(MODEL, texts), plain, atol=1e-3)
    assert VERSIONS["encode"] == 1  # raise it, and this, if they are to be anything else


@needs_library
def test_each_language_is_encoded_once_in_shards_and_aligned_once(encoded):
    assert sorted(map(len, encoded.given)) == [200, 200, 200, 300, 300, 300]
    assert len(list((encoded.out / "maps").iterdir())) == 2


@needs_library
def test_it_improves_the_dictionary_and_translates_gold_words_without_a_vector(encoded):
    def gain(measure):
        pairs = ("es-fr", "fr-es", "it-fr")
        return np.mean(
            [encoded.rows[p, True][measure] - encoded.rows[p, False][measure] for p in pairs]
        )

    assert gain("p_at_1") > 0.01
    assert gain("p_at_1_all") > 0.02
    assert gain("coverage") == 0


@needs_library
@pytest.mark.parametrize("name", ["es-fr", "fr-es", "fr-it"])
def test_the_stored_encodings_give_the_written_dictionary_again(encoded, name):
    pair = open_run(encoded.out).pair(name, **encoded.chosen)
    written, deeper = (pair.dictionary(k, max_words=200).to_pydict() for k in (1, 11))
    assert deeper["target"][::11] == written["target"]
    assert deeper["confidence"][::11] == pytest.approx(written["confidence"], abs=1e-4)


@needs_library
def test_phrases_and_words_without_a_vector_are_translated_and_marked(encoded, caplog):
    pair = open_run(encoded.out).pair("es-fr", **encoded.chosen)
    found = pair.translate(["ciudad", "guerra mundial", "guerritas", "xqzzv kkw"], 1)
    assert [one.target for one in found[:2]] == ["ville", "guerre"]
    assert [one.origin for one in found] == ["vocabulary", "encoder", "encoder", "encoder"]
    assert found[3].confidence < 0.3 < found[1].confidence
    assert "phrases and words without a vector is known to hold with" in caplog.text


@needs_library
def test_a_phrase_is_translated_in_a_fresh_process(encoded, distbli):
    chosen = "--config", encoded.chosen["config"], "--seed", 0
    done = distbli("translate", encoded.out, "es-fr", "guerra mundial", *chosen)
    first = done.stdout.splitlines()[1].split("\t")
    assert (first[1], first[-1]) == ("guerre", "encoder")


@needs_library
def test_a_sheet_has_the_encoders_word_for_a_phrase_and_the_phrase_word_by_word(encoded):
    sheet = open_run(encoded.out).term_sheet(["guerra mundial"], ["es-fr"], **encoded.chosen)
    (row,) = sheet.to_pylist()
    assert (row["fr"], row["fr_origin"]) == ("guerre", "encoder")
    assert row["fr_alternatives"].startswith("guerre ")


@needs_library
def test_an_encoding_that_is_cut_short_is_made_again(encoded, without_ray, monkeypatch, tmp_path):
    out = shutil.copytree(encoded.out, tmp_path / "out")
    file = min((out / "encoded").iterdir(), key=lambda one: -one.stat().st_size)
    size = file.stat().st_size
    file.write_bytes(file.read_bytes()[:1000])
    monkeypatch.setattr(encode, "SHARD_WORDS", 300)
    without_ray("run", *encoded.settings, f"method.encoder={MODEL}", f"out={out}")
    assert file.stat().st_size == pytest.approx(size, abs=100)


@needs_library
def test_a_large_pair_keeps_an_index_of_its_encodings(encoded, without_ray, monkeypatch, tmp_path):
    out = tmp_path / "out"
    shutil.copytree(encoded.out / "encoded", out / "encoded")
    monkeypatch.setattr(encode, "SHARD_WORDS", 300)
    monkeypatch.setattr(ways, "INDEXED_WORDS", 100)
    without_ray("run", *encoded.settings, "pairs=[es-fr]", f"method.encoder={MODEL}", f"out={out}")
    folder = open_folder(str(out))
    (row,) = read_results(folder)
    space = read_translator(folder, row).encoder.space
    assert all(isinstance(side.searched, Indexed) for side in (space.source, space.target))
    assert row["p_at_1"] == pytest.approx(encoded.rows["es-fr", True]["p_at_1"], abs=0.02)


@needs_library
def test_a_folder_serves_as_the_model_in_memory_too(encoded, vector_files, tmp_path, caplog):
    encoders._load(MODEL).save(str(tmp_path / "mine"))
    tables = [read_vectors(vector_files / f"{name}.vec", max_words=WORDS) for name in ("es", "fr")]
    settings = f"method.encoder={tmp_path / 'mine'}", "method.rounds=[500]"
    pair = align_vectors(*tables, *settings, names=("es", "fr"))
    stored = open_run(encoded.out).pair("es-fr", **encoded.chosen)
    own, theirs = (one.dictionary(1)["target"].to_pylist() for one in (pair, stored))
    assert np.mean(np.array(own) == np.array(theirs)) > 0.99
    assert "may be too high or too low" in caplog.text
    assert "may be too high" not in encoded.done.stderr


@needs_library
def test_a_model_that_cannot_be_loaded_is_refused_before_any_alignment(job, tmp_path):
    with pytest.raises(DistbliError, match="encoder: cannot load"):
        job.run("es-pt", f"method.encoder={tmp_path}")
    assert not job.files("maps/*")


def test_without_the_library_the_extra_is_named(job, monkeypatch):
    encoders.pinned.cache_clear()
    monkeypatch.setattr(encoders, "find_spec", lambda _: None)
    with pytest.raises(DistbliError, match=r"distbli\[encoder\]"):
        job.run("es-pt", f"method.encoder={MODEL}")
    assert job.run("es-pt").rows["es-pt"]["status"] == "aligned"
