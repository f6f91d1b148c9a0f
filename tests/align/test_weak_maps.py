"""Maps that fail by their geometry, and what held-out seeds say of them."""

import numpy as np
import pytest

from distbli import align_vectors, open_run
from distbli.align.verdict import HeldOut, Verdict, judge_weak
from distbli.formats.tables.writers import write_vectors
from distbli.rank import held_out

WORDS, SEEDED = 1200, 600
FROM_SEEDS = "method.start=[seeds]", "method.pivots=false"
SOURCES = [f"א{chr(0x4E00 + row * 37 % 1201)}" for row in range(WORDS)]
TARGETS = [f"w{row * 37 % 101}x{row}" for row in range(WORDS)]
PAIRS = list(zip(SOURCES, TARGETS, strict=True))
SEEDS, OTHERS = PAIRS[::2], dict(PAIRS[1::2])


@pytest.fixture(scope="module")
def tables(narrow_sample):
    """tables(noise): real vectors, and a rotation of them with this much noise."""
    meaning = narrow_sample("es", WORDS).vectors[:, -40:]

    def make(noise):
        rng = np.random.default_rng(0)
        turn = np.linalg.qr(rng.standard_normal((40, 40)))[0]
        noisy = meaning + noise * meaning.std() * rng.standard_normal(meaning.shape)
        return (SOURCES, meaning), (TARGETS, noisy @ turn)

    return make


def unseeded_entries(pair):
    """The confidence of each unseeded word's first translation, and whether that is right."""
    entries = pair.translate(list(OTHERS), top_k=1)
    right = [OTHERS[entry.source] == entry.target for entry in entries]
    return np.array([entry.confidence for entry in entries]), np.array(right)


def test_a_weak_map_is_stored_and_exported_and_promises_no_more_than_it_keeps(
    tables, tmp_path, without_ray
):
    for name in ("vectors", "seeds"):
        (tmp_path / name).mkdir()
    for name, table in zip(("aa", "bb"), tables(noise=1.5), strict=True):
        write_vectors(tmp_path / "vectors" / f"{name}.vec", *table)
    (tmp_path / "seeds" / "aa-bb.txt").write_text("\n".join(map(" ".join, SEEDS)), "utf-8")
    inputs = f"data.vectors={tmp_path / 'vectors'}", f"data.seeds={tmp_path / 'seeds'}"
    done = without_ray("run", *inputs, *FROM_SEEDS, "pairs=[aa-bb]", f"out={tmp_path / 'out'}")
    assert "aa-bb has only a weak map" in done.stdout

    run = open_run(tmp_path / "out")
    (row,) = run.results.to_pylist()
    assert (row["status"], row["failed_check"]) == ("aligned", "signal")
    assert "of 150 seed words that were held out" in row["reason"]
    confidence, right = unseeded_entries(run.pair("aa-bb"))
    assert 0.1 < right.mean() < 0.6
    assert 0.05 < confidence.mean() < right.mean() + 0.05
    assert right[np.argsort(-confidence)[:60]].mean() > 1.5 * right.mean()
    done = without_ray("export", tmp_path / "out", "--min-confidence", 0.1, "-k", 1)
    assert "aa-bb has only a weak map" in done.stderr
    assert len(done.stdout.splitlines()) > SEEDED + 30


@pytest.mark.parametrize("better", ["grow", "none"])
def test_held_out_seeds_choose_whether_a_map_keeps_its_self_learning(tables, monkeypatch, better):
    def measure(source, target, seeds, settings, *_) -> HeldOut:
        return HeldOut(words=100, right=30 if settings.refine == better else 20, expected=100)

    monkeypatch.setattr(held_out, "measure", measure)
    chosen = align_vectors(*tables(noise=1.5), *FROM_SEEDS, seeds=SEEDS)
    plain = "method.refine=none", "method.contrastive=false"
    seeds_only = align_vectors(*tables(noise=1.5), *FROM_SEEDS, *plain, seeds=SEEDS)
    is_same = chosen.dictionary()["score"].equals(seeds_only.dictionary()["score"])
    assert is_same == (better == "none")
    assert 0.05 < unseeded_entries(chosen)[0].max() <= 0.3


def test_shuffled_seeds_vouch_for_nothing(tables, rng, caplog):
    shuffled = [(SOURCES[row], TARGETS[other]) for row, other in enumerate(rng.permutation(SEEDED))]
    pair = align_vectors(*tables(noise=1.5), *FROM_SEEDS, seeds=shuffled)
    assert not pair.aligned
    assert "of 150 seed words that were held out" in caplog.text
    entries = pair.translate(SOURCES[SEEDED:], top_k=1)
    assert max(entry.confidence for entry in entries) <= 0.05


def test_seeds_that_spelling_alone_would_find_vouch_for_nothing(tables):
    (_, meaning), noise = tables(noise=100)
    copies = [(word, word) for word in TARGETS[:SEEDED]]
    assert not align_vectors((TARGETS, meaning), noise, *FROM_SEEDS, seeds=copies).aligned


def test_a_map_that_passes_is_not_measured(tables, monkeypatch):
    monkeypatch.delattr(held_out, "measure")
    assert align_vectors(*tables(noise=0.3), *FROM_SEEDS, seeds=SEEDS).aligned


@pytest.mark.parametrize(
    ("words", "right", "expected", "trust"),
    [(400, 20, 99, 0.2), (400, 19, 99, 0.05), (20, 4, 1, 0.05), (20, 10, 4, 1)],
)
def test_trust_is_the_share_of_the_promised_that_came_true(words, right, expected, trust):
    found = judge_weak(Verdict("it failed", "signal"), HeldOut(words, right, expected))
    assert (found.trust, found.aligned) == (trust, trust > 0.05)
    assert not found.spaces_match  # so a new language still gives the pair another try
