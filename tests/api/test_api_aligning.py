import asyncio
import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pytest

import distbli as package
from distbli import DistbliError, align_vectors, open_run, read_sample
from distbli.pipeline.run_config import SAMPLE

WORDS = [f"w{at * 37 % 101}x{at}" for at in range(400)]
OTHERS = [f"é{at * 41 % 103}y{at}" for at in range(400)]
PAIRS = list(zip(WORDS, OTHERS, strict=True))
QUICK = ("method.contrastive=false", "method.start=[seeds]")


@pytest.fixture(scope="module")
def tables():
    """A table, and its rotation into more dimensions."""
    random = np.random.default_rng(0)
    source = random.standard_normal((len(WORDS), 40), np.float32)
    rotation = np.linalg.qr(random.standard_normal((48, 40)))[0]
    return source, source @ rotation.T


def test_importing_loads_no_library():
    script = "import sys, distbli; print(*{'numpy', 'pyarrow', 'ray'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


def test_every_public_name_resolves_and_no_module_hides_one():
    for name in package.__all__:
        assert getattr(package, name).__name__ == name
    assert not {path.stem for path in SAMPLE.parent.iterdir()} & set(package.__all__)
    assert not hasattr(package, "alignn")


def test_in_memory_gives_a_runs_result(sample_run, stored):
    pair = align_vectors(read_sample("fr"), read_sample("es"), names=("fr", "es"))
    (result,) = stored("results", "fr-es")
    assert (pair.aligned, pair.signal) == (True, result["signal"])
    of_run = open_run(sample_run).pair("fr-es", config="auto")
    assert pair.dictionary()["target"].equals(of_run.dictionary()["target"])
    for own in (pair, of_run):
        scores = dataclasses.asdict(own.evaluate(SAMPLE / "gold" / "fr-es.tsv.gz"))
        assert scores == {name: result[name] for name in scores}


def test_seeds_in_a_running_loop_leave_the_arrays_alone(tables):
    source, target = (table.copy() for table in tables)
    words = list(WORDS)

    async def cell():
        return align_vectors((words, source), (np.array(OTHERS), target), *QUICK, seeds=PAIRS[:80])

    pair = asyncio.run(cell())
    assert pair.aligned
    assert pair.evaluate(dict(PAIRS[80:])).p_at_1 == 1
    assert pair.reversed().evaluate({b: [a] for a, b in PAIRS}).p_at_1 == 1
    assert words == WORDS
    assert all(np.array_equal(a, b) for a, b in zip((source, target), tables, strict=True))
    x, y = pair.vectors()
    assert (x.words, y.words) == (WORDS, OTHERS)
    assert np.array_equal((x.vectors @ y.vectors.T).argmax(axis=1), np.arange(len(WORDS)))
    assert pickle.loads(pickle.dumps(pair)).translate(WORDS[0]) == pair.translate(WORDS[0])


def test_gensim_vectors_and_their_words_beyond_the_limit(tables):
    from gensim.models import KeyedVectors

    keyed = [KeyedVectors(table.shape[1]) for table in tables]
    for own, words, table in zip(
        keyed, (WORDS, OTHERS[::-1]), (tables[0], tables[1][::-1]), strict=True
    ):
        own.add_vectors(words, table)
    pair = align_vectors(*keyed, *QUICK, "data.max_words=380", seeds=PAIRS[100:200])
    found = pair.translate([WORDS[50].upper(), WORDS[390]], top_k=1)
    assert [(one.target, one.origin) for one in found] == [
        (OTHERS[50], "vocabulary"),
        (OTHERS[390], "unseen"),
    ]


def test_gensim_subwords(tables):
    from gensim.models import FastText

    model = FastText(vector_size=40, min_count=1, bucket=50_000, seed=1)
    model.build_vocab([WORDS])
    words = model.wv.index_to_key
    seeds = [(word, word + "!") for word in words[:100]]
    pair = align_vectors(model, ([w + "!" for w in words], model.wv.vectors), *QUICK, seeds=seeds)
    (found,) = pair.translate(WORDS[300] + "s", top_k=1)
    assert (found.target, found.origin) == (WORDS[300] + "!", "unseen")


def test_bad_rows_are_skipped_with_a_warning(tables, caplog):
    source, words = tables[0].copy(), list(WORDS)
    source[5], words[7] = np.nan, words[6]
    pair = align_vectors((words, source), (OTHERS, tables[1]), *QUICK, seeds=PAIRS[:80])
    assert (
        "source: skipped vectors that are zero, NaN or infinite (1 row, first at row 6)"
        in caplog.text
    )
    assert "source: skipped repeats of a word" in caplog.text
    assert [one.origin for one in pair.translate(WORDS[5:7], 1)] == ["seeds", "seeds+vocabulary"]
    assert pair.evaluate([pair[::-1] for pair in PAIRS]).n_test == 398  # turned the right way round


def test_unrelated_tables_are_unaligned(tables, caplog):
    noise = np.random.default_rng(1).standard_normal((len(WORDS), 40))
    pair = align_vectors((WORDS, tables[0]), (OTHERS, noise), *QUICK, seeds=PAIRS[:20])
    assert not pair.aligned
    assert "is unaligned" in caplog.text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda x: x, "needs .words, matrix."),
        (lambda x: (x, WORDS), "the words come first"),
        (lambda x: (set(WORDS), x), "must be a list"),
        (lambda x: (WORDS, x.T), "400 words for 40 vectors"),
        (lambda x: (WORDS, x[:, 0]), "needs a matrix"),
        (lambda x: (WORDS, x * np.nan), "every vector is zero, NaN"),
        (lambda x: (range(400), x), "is not a string"),
        (lambda x: (WORDS[:5], x[:5]), "5 words"),
        (lambda x: "fr.vec", "read_vectors"),
    ],
)
def test_bad_tables(tables, source, message):
    with pytest.raises(DistbliError, match=message):
        align_vectors(source(tables[0]), (OTHERS, tables[1]))


@pytest.mark.parametrize(
    ("overrides", "options", "message"),
    [
        ((), {"method": "best"}, "not one of"),
        ((), {"method": "supervised"}, "needs seeds"),
        ((), {"method": "auto", "seeds": PAIRS}, "takes no seeds"),
        ((), {"seeds": ["ab", "cd"]}, "item 1: 'ab' is not a pair"),
        ((), {"seeds": []}, "has no pairs"),
        ((), {"seeds": [("no", "such")]}, "seed"),
        ((), {"names": ("en", "en")}, "two different"),
        ((PAIRS,), {}, "seeds="),
        (("seed=0,1",), {}, "one value"),
        (("out=here",), {}, "cannot be set here"),
        (("method.spellin=false",), {}, "did you mean method.spelling"),
        (("method.map=none",), {}, "is none of"),
    ],
)
def test_bad_settings(tables, overrides, options, message):
    with pytest.raises(DistbliError, match=message):
        align_vectors((WORDS, tables[0]), (OTHERS, tables[1]), *overrides, **options)
