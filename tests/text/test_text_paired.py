import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp

from distbli.core.errors import InputError
from distbli.text.paired import paired_lsa, weigh
from distbli.text.text_settings import PairedLsaSettings


@pytest.fixture
def run(encode):
    def build(source, target, **options):
        return paired_lsa(encode("x", source), encode("y", target), PairedLsaSettings(), **options)

    return build


def precision(space):
    best = (space.source.vectors @ space.target.vectors.T).argmax(axis=1)
    pairs = zip(space.source.words, best, strict=True)
    return np.mean([word[1:] == space.target.words[at][1:] for word, at in pairs])


def test_parallel_lines_give_their_dictionary(run, parallel_lines):
    space = run(*parallel_lines)
    assert precision(space) > 0.95
    assert space.signal > 0.8
    assert space.source.vectors.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(space.target.vectors, axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("copies", [1, 5])
def test_shuffled_lines_have_no_signal_even_when_they_repeat(run, parallel_lines, copies):
    source, target = parallel_lines
    shuffled = np.random.default_rng(0).permutation(target).tolist()
    space = run(source * copies, shuffled * copies)
    assert space.signal < 0.05


def test_blank_lines_do_not_shift_the_alignment(run, parallel_lines):
    source, target = parallel_lines
    space = run(["", "", *source, "", " "], ["", "alone " * 5, *target])
    clean = run(source, target)
    assert space.target.words == clean.target.words
    np.testing.assert_array_equal(space.target.vectors, clean.target.vectors)


def test_the_direction_does_not_matter_and_inputs_may_be_read_only(encode, parallel_lines):
    x, y = encode("x", parallel_lines[0]), encode("y", parallel_lines[1])
    for array in (x.ids, x.counts, x.line_offsets, x.document_offsets):
        array.flags.writeable = False
    forward, back = (
        paired_lsa(*pair, PairedLsaSettings(), seed=3, max_words=50) for pair in ((x, y), (y, x))
    )
    assert forward.source.words == back.target.words == x.words[:50]
    np.testing.assert_array_equal(forward.source.vectors, back.target.vectors)
    assert forward.signal == back.signal


def test_the_weights_follow_their_formula():
    counts = np.random.default_rng(0).poisson(0.7, (40, 6))
    plain = np.log1p(counts) * np.log(41 / (counts > 0).sum(axis=0))
    plain /= np.sqrt(np.linalg.norm(plain, axis=0))
    np.testing.assert_allclose(weigh(sp.csr_array(counts)).toarray(), plain, rtol=1e-5)


def test_memory_stays_far_below_a_dense_matrix(encode, run, parallel_lines):
    run(*parallel_lines)  # compiling is not what is measured
    lines = [" ".join(map(str, row)) for row in np.random.default_rng(0).choice(2000, (10_000, 5))]
    x, y = (encode(language, lines, fold_digits=False) for language in "xy")
    tracemalloc.start()
    paired_lsa(x, y, PairedLsaSettings(dimensions=20))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000 * 4000 * 4 / 5


def test_text_that_cannot_be_used_is_refused(run, parallel_lines):
    source, target = parallel_lines
    with pytest.raises(InputError, match="x/text has 1500 lines but y/text has 1501"):
        run(source, ["", *target])
    with pytest.raises(InputError, match="y/b has no partner x/b"):
        run({"a": source}, {"a": target, "b": target})
    for lines in (1, 100):
        with pytest.raises(InputError, match=r"too small: \d+ distinct pairs of lines"):
            run(source[:lines], target[:lines])
    with pytest.raises(InputError, match="too small: y has 1 words"):
        run(source, ["same"] * len(source))
