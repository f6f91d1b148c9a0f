import io
from collections import Counter
from itertools import product

import numpy as np
import pytest
import scipy.sparse as sp

from distbli.core.errors import InputError
from distbli.store.records import fingerprint, read_record, write_record
from distbli.text import aligner, hmm, slips
from distbli.text.bitext import Bitext
from distbli.text.index import index_text
from distbli.text.kinship import Spellings, pooled
from distbli.text.line_pairs import LONGEST, find_originals, strongest_meetings, whole_lines
from distbli.text.links import Links, Slip
from distbli.text.text_settings import LinkSettings


def indexed(language, lines):
    return index_text(language, [("text", lines)])


def linked(source, target, seeds=()):
    texts = indexed("x", source), indexed("y", target)
    return Bitext(*texts, aligner.link_texts(*texts, seeds, LinkSettings()))


def heaviest(bitext, *terms):
    return bitext.candidates(terms).keys[:, 0].tolist()


@pytest.fixture(scope="module")
def random_texts():
    """Two texts of 30 short lines, each as its index, its segments and its lines of word ids."""
    rng, sides = np.random.default_rng(0), []
    for language in "xy":
        lines = [" ".join(rng.choice(list("abcdefgh"), rng.integers(1, 5))) for _ in range(28)]
        text = indexed(language, lines + lines[:2])
        ids = [line.tolist() for line in np.split(text.ids, text.line_offsets[1:-1])]
        sides.append((text, whole_lines(text, np.arange(30)), ids))
    return sides


@pytest.mark.parametrize(("steps", "states"), [(1, 1), (4, 2), (3, 12)])
def test_the_hmm_matches_a_sum_over_all_paths(steps, states):
    rng = np.random.default_rng(0)
    chances, unlinked = rng.random((steps, states), np.float32), rng.random(steps, np.float32)
    jumps = rng.random(hmm.JUMPS, np.float32)
    moves = np.zeros((states, states, hmm.JUMPS))
    moves[:, :, hmm.NEAR] = jumps[hmm.NEAR] / states
    for start, end in product(range(states), repeat=2):
        if 0 <= (jump := end - start + hmm.BACK) < hmm.NEAR:
            moves[start, end, jump] = jumps[jump]
    moves /= moves.sum(axis=(1, 2), keepdims=True)
    total, posteriors, jump_counts = 0, np.zeros((steps, states)), np.zeros(hmm.JUMPS)
    for path in product([None, *range(states)], repeat=steps):
        weight, position, visited, jumped = 1.0, 0, np.zeros((steps, states)), 0
        for step, state in enumerate(path):
            if state is None:
                weight *= unlinked[step]
                continue
            weight *= moves[position, state].sum() * chances[step, state]
            jumped += moves[position, state] / moves[position, state].sum()
            visited[step, state], position = 1, state
        total += weight
        posteriors += weight * visited
        jump_counts += weight * jumped

    counts = np.zeros(hmm.JUMPS)
    hmm.choose_in_order(chances, unlinked, jumps, counts)
    np.testing.assert_allclose(chances, posteriors / total, rtol=1e-4)
    np.testing.assert_allclose(counts, jump_counts / total, rtol=1e-4, atol=1e-7)


def test_a_block_of_cells_matches_a_plain_model_1(random_texts):
    (source, source_side, source_lines), (target, target_side, target_lines) = random_texts
    rng = np.random.default_rng(0)
    table = sp.csr_array(rng.random((8, 8)) * (rng.random((8, 8)) < 0.7))
    offsets = np.r_[0, np.cumsum(source_side.sizes * target_side.sizes)]
    block = hmm.Block(source.tokens.ids, target.tokens.ids, source_side, target_side, offsets)
    pairs = hmm.cell_pairs(block, table.indptr.astype(np.int64), table.indices, 8)
    model = hmm.Choosing(
        np.float32([*table.data, 0]), np.full(8, 0.1, np.float32), np.ones(hmm.JUMPS, np.float32)
    )
    counts = hmm.Choosing(np.empty(0), np.zeros(8), np.zeros(hmm.JUMPS))
    by_source, by_target = (
        hmm.posteriors(block, pairs, model, counts, source_chooses, False)
        for source_chooses in (True, False)
    )
    links = np.zeros(table.nnz + 1)
    hmm.add_agreed(links, pairs, by_source, by_target)

    expected = np.zeros((8, 8))
    for rows, columns in zip(source_lines, target_lines, strict=True):
        cells = table.toarray()[np.ix_(rows, columns)]
        forth = cells / (cells.sum(axis=1, keepdims=True) + 0.1 * len(columns))
        back = cells / (cells.sum(axis=0, keepdims=True) + 0.1 * len(rows))
        np.add.at(expected, np.ix_(rows, columns), forth * back)
    np.testing.assert_allclose(links[:-1], expected[table.nonzero()], rtol=1e-4)


def test_meetings_and_repeats_match_plain_counts(random_texts):
    (source, source_side, source_lines), (target, target_side, target_lines) = random_texts
    pairs = list(zip(source_lines, target_lines, strict=True))
    originals = find_originals(source, target, source_side, target_side)
    assert originals.tolist() == [pairs.index(pair) for pair in pairs]
    together = Counter((a, b) for left, right in pairs for a in left for b in set(right))
    expected = {
        (a, b): min(count, target.counts[b]) ** 2 / (source.counts[a] * target.counts[b])
        for (a, b), count in together.items()
    }
    for most in (8, 2):
        met = strongest_meetings(source.tokens, source_side, target.tokens, target_side, most, 0.0)
        found = dict(zip(zip(met.words, met.others, strict=True), met.strengths, strict=True))
        assert found == pytest.approx(expected if most == 8 else {k: expected[k] for k in found})
        assert max(expected, key=expected.get) in found
        assert np.bincount(met.words).max() <= 2 * most


def test_pooled_counts_match_a_matrix_product():
    rng = np.random.default_rng(0)
    table = sp.csr_array(np.float32(rng.random((9, 7)) * (rng.random((9, 7)) < 0.5)))
    row_groups, column_groups = (
        rng.integers(3, size=9, dtype="i4"),
        rng.integers(3, size=7, dtype="i4"),
    )
    same_row, same_column = (groups[:, None] == groups for groups in (row_groups, column_groups))
    offsets, by_group = table.indptr.astype(np.int64), np.argsort(row_groups)
    found = pooled(offsets, table.indices, table.data, by_group, row_groups, column_groups)
    expected = same_row @ table.toarray() @ same_column
    np.testing.assert_allclose(found, expected[table.nonzero()], rtol=1e-5)


def test_the_slip_kernels_match_plain_versions(random_texts):
    (source, side, source_lines), (target, _, target_lines) = random_texts
    rng = np.random.default_rng(0)
    partners, around = rng.integers(-1, 8, 8), rng.integers(30, size=(30, 3), dtype=np.int32)
    found = slips._surprise(
        source.tokens, side, partners, target.tokens, target.line_offsets, around
    )
    for (row, column), line in np.ndenumerate(around):
        words = list(set(partners[source_lines[row]]) & set(target_lines[line]))
        nats = np.log(len(target.ids) / (target.counts[words] * len(target_lines[line])))
        assert found[row, column] == pytest.approx(nats[nats > 1.5].sum())
    assert found.any()

    scores = 3 * rng.random((6, 3), np.float32)
    best = max(
        product(range(3), repeat=6),
        key=lambda path: scores[range(6), path].sum() - np.count_nonzero(np.diff([1, *path])),
    )
    assert tuple(slips._best_path(scores, 1.0)) == best


def test_loans_sound_alike_across_scripts():
    assert len(set(Spellings.of(["Photosynthèse", "фотосинтез", "fotosintesis"]).sounds)) == 1


def test_links_are_stored_and_do_not_depend_on_the_order_of_the_languages(parallel_lines):
    bitext, stream = linked(*parallel_lines), io.BytesIO()
    swapped = aligner.link_texts(bitext.target, bitext.source, [], LinkSettings())
    write_record(stream, swapped.reversed())
    stream.seek(0)
    assert fingerprint(read_record(stream, Links, "links")) == fingerprint(bitext.links)


def test_the_size_of_the_blocks_changes_nothing(parallel_lines, monkeypatch):
    whole = linked(*parallel_lines).links
    monkeypatch.setattr(aligner, "_BLOCK_CELLS", 5000)
    assert fingerprint(linked(*parallel_lines).links) == fingerprint(whole)


def test_word_order_decides_between_words_that_are_seen_once(parallel_lines):
    source, target = parallel_lines
    bitext = linked([*source, "xa mmm xb nnn xc"], [*target, "ya uuu yb ooo yc"])
    assert heaviest(bitext, "mmm", "nnn") == ["uuu", "ooo"]


@pytest.mark.parametrize("forms", [("mumpa", "mumpo", "mumpi"), ("akrumpa", "okrumpa", "ikrumpa")])
def test_forms_of_a_word_lend_each_other_links(parallel_lines, forms):
    source, target = parallel_lines
    bitext = linked(
        [
            *source,
            *(f"x{word} {forms[at % 2]}" for at, word in enumerate("abcdef")),
            f"{forms[2]} zzz",
        ],
        [*target, *(f"y{word} loolee" for word in "abcdef"), "qqq loolee"],
    )
    assert heaviest(bitext, forms[2]) == ["loolee"]


def test_seeds_steer_words_and_phrases(parallel_lines):
    source, target = parallel_lines
    lines = [*source, "mmm nnn ppp"], [*target, "uuu ooo eee"]
    assert heaviest(linked(*lines), "mmm", "ppp") == ["uuu", "eee"]
    seeded = linked(*lines, [("PPP", "uuu"), ("mmm nnn", "ooo eee"), ("absent", "uuu")])
    assert heaviest(seeded, "mmm nnn", "ppp") == ["ooo eee", "uuu"]


def test_a_slip_is_named_and_not_learned_from(sample_lines):
    english, swahili = sample_lines("en")[1000:1800], sample_lines("sw")[1000:1800]
    slipped = [*swahili[:300], *swahili[301:400], "Mstari wa ziada", *swahili[400:]]
    bitext = linked(english, slipped)
    (slip,) = bitext.links.slips
    assert (slip.document, slip.offset) == ("text", -1)
    assert abs(slip.first_line - 302) <= 2 and abs(slip.last_line - 400) <= 2
    assert bitext.links.reversed().slips == [
        Slip("text", slip.first_line - 1, slip.last_line - 1, 1)
    ]
    lines = bitext.source.line_of(bitext.links.source.starts)
    assert not set(lines) & set(range(304, 397))
    assert len(lines) > 690


def test_a_stretch_that_matches_nothing_nearby_is_named(sample_lines):
    english, swahili = sample_lines("en")[1000:1800], sample_lines("sw")[1000:1800]
    swahili[300:400] = swahili[300:400][::-1]
    (slip,) = slips.check_pairing(indexed("en", english), indexed("sw", swahili)).slips
    assert slip.offset == 0
    assert abs(slip.first_line - 301) <= 5 and abs(slip.last_line - 400) <= 5


@pytest.mark.parametrize("count", [100, 1000])
def test_the_signal_tells_translations_from_shuffled_lines(sample_lines, count):
    english, swahili = (sample_lines(language)[1000 : 1000 + count] for language in ("en", "sw"))
    source = indexed("en", english)
    real = slips.check_pairing(source, indexed("sw", swahili))
    shuffled = slips.check_pairing(
        source, indexed("sw", np.random.default_rng(0).permutation(swahili))
    )
    assert real.signal > 2 and real.slips == []
    assert 0.5 < shuffled.signal < 1.3


def test_long_lines_are_cut_and_odd_texts_do_no_harm(parallel_lines):
    source, target = ([*lines[:300], " ".join(lines[300:400])] for lines in parallel_lines)
    bitext = linked(source, target)
    assert bitext.links.source.sizes.max() <= LONGEST
    assert bitext.links.source.sizes.sum() == len(bitext.source.ids)
    assert heaviest(linked(["one"], ["uno"]), "one") == ["uno"]
    assert heaviest(linked(["one", ""], ["", "uno"]), "one") == [""]
    assert heaviest(linked(["one"], ["..."]), "one") == [""]
    with pytest.raises(InputError, match="has 2 lines"):
        linked(["a", "b"], ["a"])
