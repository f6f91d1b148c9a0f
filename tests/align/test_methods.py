"""Every method end to end on real vectors, without Ray, and the verdict on each."""

import numpy as np
import pytest

import distbli
from distbli import DistbliError, align_vectors
from distbli.align.verdict import ALIGNED_SIGNAL

WORDS = 1500
SMALL = f"data.max_words={WORDS}"
FEW_RESTARTS = ("method.anneal.restarts=1", "method.anneal.words=500")


@pytest.fixture(scope="module")
def es(narrow_sample):
    return narrow_sample("es", WORDS)


@pytest.fixture(scope="module")
def pt(narrow_sample):
    return narrow_sample("pt", WORDS)


@pytest.fixture(scope="module")
def known(gold, es, pt):
    """Gold pairs among the words in use, as training and test halves."""
    sources, targets = set(es.words[:WORDS]), set(pt.words[:WORDS])
    pairs = [(a, b) for a, b in gold("es", "pt") if a in sources and b in targets]
    test = set(sorted({a for a, _ in pairs})[::2])
    return [p for p in pairs if p[0] not in test], [p for p in pairs if p[0] in test]


def unspelt(table):
    """The same vectors under words that share no letter with any language."""
    return [f"א{chr(0x4E00 + row)}" for row in range(len(table.words))], table.vectors


def entries(pair):
    return pair.dictionary(top_k=3).to_pydict()


@pytest.mark.parametrize(
    "settings",
    [
        ("auto",),
        ("artetxe2017", "method.start=[identical]"),
        ("riley2018", "method.start=[identical]"),
        ("auto", "method.spelling=false", "method.contrastive=false", "method.map=procrustes"),
    ],
    ids=" ".join,
)
def test_methods_align_real_languages(es, pt, known, settings):
    pair = align_vectors(es, pt, SMALL, *settings[1:], method=settings[0])
    assert pair.aligned
    assert pair.evaluate(known[1]).p_at_1 > 0.65


def test_unsupervised_never_sees_spelling_and_auto_falls_back_to_it(es, pt, known):
    quick = (SMALL, "method.anneal.words=1000")
    plain = align_vectors(es, pt, *quick, method="unsupervised")
    blind = align_vectors(unspelt(es), pt, *quick, method="unsupervised")
    assert plain.evaluate(known[1]).p_at_1 > 0.65
    assert entries(plain)["target"] == entries(blind)["target"]
    assert align_vectors(unspelt(es), pt, *quick).aligned


def test_the_papers_method_aligns_the_papers_vectors(test_data):
    folder = test_data / "paper"
    fr, en = (distbli.read_vectors(folder / "fr-en-s" / f"{n}.vec.gz") for n in ("fr", "en"))
    few = ("method.greedy.k=[20]", "method.greedy.restarts=2")
    pair = align_vectors(fr, en, *few, method="aldarmaki2018")
    assert pair.aligned
    assert pair.evaluate(folder / "fr-en.txt").p_at_1 > 0.35


@pytest.mark.parametrize("method", ["auto", "unsupervised", "riley2018"])
def test_random_vectors_are_unaligned_even_under_the_same_words(es, rng, method):
    words = [*map(str, range(50)), *es.words[:950]]
    noise = [(words, rng.standard_normal((1000, 100))) for _ in range(2)]
    pair = align_vectors(*noise, *FEW_RESTARTS, method=method)
    assert not pair.aligned
    assert max(entries(pair)["confidence"]) <= 0.05


def test_real_vectors_under_shuffled_words_do_not_align_by_spelling(es, pt, rng):
    shuffled = pt.words[:WORDS], pt.vectors[rng.permutation(WORDS)]
    assert not align_vectors(es, shuffled, SMALL, "method.start=[identical]").aligned


def test_a_poor_dictionary_is_unaligned_though_its_seeds_could_be_rescued(es, pt, known):
    plain = ("method.refine=none", "method.map=least_squares", "method.contrastive=false")
    few = ("method.start=[seeds]", "method.seeds.count=40")
    pair = align_vectors(es, pt, SMALL, *plain, *few, seeds=known[0])
    assert pair.signal > ALIGNED_SIGNAL
    assert not pair.aligned


@pytest.mark.parametrize("setting", ["method.seeds.count=25", "method.seeds.noise=0.5"])
def test_supervised_works_with_few_or_wrong_seeds(es, pt, known, setting):
    pair = align_vectors(es, pt, SMALL, "method.start=[seeds]", setting, seeds=known[0])
    assert pair.aligned
    assert pair.evaluate(known[1]).p_at_1 > 0.65


def test_starts_that_cannot_begin_say_why(es, pt):
    with pytest.raises(DistbliError, match="share 0 numerals"):
        align_vectors(unspelt(es), pt, SMALL, method="artetxe2017")
    with pytest.raises(DistbliError, match="none of the 1 seed pairs has vectors"):
        align_vectors(es, pt, SMALL, seeds=[("xqz", "zqx")])


def test_the_identity_rule_copies_shared_words(es, pt):
    pair = align_vectors(es, pt, SMALL, "method.start=[identical]", method="riley2018")
    first = pair.dictionary(top_k=1).to_pydict()
    translation = dict(zip(first["source"], first["target"], strict=True))
    shared = set(translation) & set(pt.words[:WORDS])
    assert len(shared) > 100
    assert [word for word in shared if translation[word] != word] == []
    assert pair.evaluate([("xqz", "zqx")]).n_test == 0  # no word to count the letters of


def test_false_friends_are_not_copied():
    pair = align_vectors(distbli.read_sample("fr"), distbli.read_sample("en"))
    found = pair.translate(["car", "pays", "main"], top_k=1)
    assert [one.target for one in found] == ["because", "country", "hand"]


def test_confidence_ranks_entries_and_the_top_does_not_depend_on_k(es, pt, known):
    pair = align_vectors(es, pt, SMALL)
    words = sorted({word for word, _ in known[1]})
    first = pair.translate(words, top_k=1)
    assert [one.target for one in pair.translate(words, top_k=40)[::40]] == [
        one.target for one in first
    ]
    first.sort(key=lambda one: one.confidence)
    right = np.array([(one.source, one.target) in known[1] for one in first])
    assert 0 <= first[0].confidence < first[-1].confidence <= 1
    assert right[len(right) // 2 :].mean() > right[: len(right) // 2].mean() + 0.1


def test_a_small_language_keeps_its_seeds_though_no_start_passes(test_data):
    folder = test_data / "oromo"
    om, en = distbli.read_vectors(folder / "vectors" / "om.vec.gz"), distbli.read_sample("en")
    seeds, short = folder / "seeds" / "om-en.tsv", ("data.max_words=3000", "method.rounds=[3000]")
    usual = align_vectors(om, en, *short, *FEW_RESTARTS, seeds=seeds, names=("om", "en"))
    alone = align_vectors(om, en, *short, "method.start=[seeds]", seeds=seeds, names=("om", "en"))
    assert not usual.aligned
    assert entries(usual) == entries(alone)
