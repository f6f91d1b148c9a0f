from collections import Counter
from functools import cache

import numpy as np
import pytest

from distbli.rank import weights
from distbli.rank.ranker import weigh
from distbli.text import span_links
from distbli.text.aligner import link_texts
from distbli.text.bitext import Bitext
from distbli.text.index import index_text
from distbli.text.links import SURE
from distbli.text.spans import find_places
from distbli.text.text_settings import LinkSettings


def linked(source, target):
    return Bitext(source, target, link_texts(source, target, [], LinkSettings()))


@pytest.fixture(scope="module")
def from_english(sample_text):
    return cache(lambda language: linked(sample_text("en"), sample_text(language)))


def best(bitext, *terms):
    """Each term's first translation, with its confidence."""
    found = bitext.candidates(terms)
    logits, odds = weigh(dict(found.evidence), found.present, [weights.load("text")])
    first = np.arange(len(terms)), np.where(found.present, logits, -np.inf).argmax(axis=1)
    return list(zip(found.printed[first], 1 / (1 + np.exp(-odds[first])), strict=True))


@pytest.mark.parametrize(
    ("language", "term", "translation"),
    [
        ("fr", "shortness of breath", "essoufflement"),
        ("fr", "public health", "santé publique"),
        ("fr", "hospitals", "hôpitaux"),
        ("fr", "COVID-19", "COVID-19"),
        ("fr", "china", "Chine"),
        ("sw", "public health", "afya ya umma"),
        ("zh", "World Health Organization", "世界卫生组织"),
        ("zh", "incubation period", "潜伏期"),
    ],
)
def test_words_and_phrases_are_translated_both_ways(from_english, language, term, translation):
    bitext = from_english(language)
    assert best(bitext, term)[0][0] == translation
    assert best(bitext.reversed(), translation)[0][0].lower() == term.lower()


def test_a_piece_of_a_term_is_no_sure_entry(from_english):
    (_, whole), (_, piece) = best(from_english("zh"), "hong kong", "kong")
    assert piece < whole / 2 and whole > 0.4
    (_, whole), (_, piece) = best(from_english("zh").reversed(), "潜伏期", "伏期")
    assert piece < whole / 2 and whole > 0.4


def test_one_occurrence_proves_little(from_english):
    bitext = from_english("sw")
    text = bitext.source
    means = [
        np.mean([sure for _, sure in best(bitext, *np.array(text.words)[chosen][-200:].tolist())])
        for chosen in (text.counts == 1, text.counts >= 20)
    ]
    assert means[0] < 0.5 < means[1]


def test_a_whole_segment_outweighs_a_few_loose_uses(sample_lines):
    extra = [
        ("Heat map", "Carte de densité :"),
        ("The heat map is new", "Ce diagramme est nouveau"),
    ]
    source, target = (
        index_text(language, [("text", [*sample_lines(language)[:400], *lines])])
        for language, lines in zip(("en", "fr"), zip(*extra, strict=True), strict=True)
    )
    ((translation, confidence),) = best(linked(source, target), "heat map")
    assert translation == "carte de densité"
    assert confidence > 0.6


def test_an_answer_does_not_depend_on_the_other_terms(from_english):
    bitext = from_english("zh")
    terms = ["the", "no such term", "public health", *bitext.source.words[500:520]]
    together = bitext.candidates(terms)
    assert not together.present[1].any() and together.counts[1] == 0
    for row, term in enumerate(terms):
        alone = bitext.candidates([term])
        assert alone.printed[0].tolist() == together.printed[row].tolist()
        for name, column in together.evidence.items():
            assert np.isfinite(column).all()
            np.testing.assert_allclose(
                alone.evidence[name][0], column[row], atol=1e-6, err_msg=name
            )


def test_occurrences_give_marked_examples(from_english):
    bitext = from_english("sw")
    found = bitext.occurrences("public health")
    assert bitext.candidates(["public health"]).counts[0] == 39
    assert len(found.chances) == 38  # one line's partner is blank
    assert found.source_lines.tolist() == found.target_lines.tolist()
    usual = np.argsort(found.chances)[len(found.chances) * 3 // 4]
    _, term, _ = bitext.source.marked(found.source_lines[usual], *found.source_spans[usual])
    _, translation, _ = bitext.target.marked(found.target_lines[usual], *found.target_spans[usual])
    assert (term.lower(), translation) == ("public health", "afya ya umma")
    assert len(bitext.occurrences("no such term").chances) == 0


def plain_spans(bitext, place, size):
    """Every target span of one occurrence with its chance, and the segment's words and links."""
    source, target, links = bitext.links.source, bitext.links.target, bitext.links
    segment = np.searchsorted(source.starts, place, side="right") - 1
    part = slice(*links.link_offsets[segment : segment + 2])
    matrix = np.zeros((source.sizes[segment], target.sizes[segment]))
    mean = (source.chances[part] / SURE + target.chances[part] / SURE) / 2
    matrix[source.positions[part], target.positions[part]] = mean
    belongs = np.minimum(matrix[place - source.starts[segment] :][:size].sum(axis=0), 1)
    free, doubt = np.maximum(1 - matrix.sum(axis=0), 0), span_links._DOUBT
    at_edge = (belongs + span_links._FREE_EDGE * free + doubt / 4) / (1 - belongs + doubt)
    inside = (belongs + span_links._FREE_INSIDE * free + doubt) / (1 - belongs + doubt)
    words = [
        bitext.target.words[w] for w in bitext.target.ids[target.starts[segment] :][: len(free)]
    ]
    odds = Counter()
    for start in range(len(words)):
        for end in range(start + 1, min(len(words), start + size + span_links._LONGER) + 1):
            if belongs[start:end].max() > doubt:
                edges = at_edge[list({start, end - 1})].prod()
                odds[" ".join(words[start:end])] += edges * inside[start + 1 : end - 1].prod()
    return Counter({span: one / (1 + odds.total()) for span, one in odds.items()}), words


@pytest.mark.parametrize("term", ["xbbb", "xa xb"])
def test_the_span_kernels_match_a_plain_version(parallel_lines, term):
    texts = (
        index_text(n, [("text", lines)]) for n, lines in zip("xy", parallel_lines, strict=True)
    )
    bitext, size = linked(*texts), len(term.split())
    places = find_places(bitext.source, bitext.source.word_ids(term))
    plain = [plain_spans(bitext, place, size) for place in places]
    found, total = bitext.candidates([term]), sum((spans for spans, _ in plain), Counter())
    ((span, weight),) = total.most_common(1)
    assert found.keys[0, 0] == span == term.replace("x", "y")
    # The kernel drops the lightest spans.
    assert found.evidence["span_rate"][0, 0] == pytest.approx(weight / len(places), abs=0.03)
    together = np.mean([f" {span} " in f" {' '.join(words)} " for _, words in plain])
    assert found.evidence["together_rate"][0, 0] == pytest.approx(together)
    chances = [max(spans.values(), default=0) for spans, _ in plain]
    np.testing.assert_allclose(bitext.occurrences(term).chances, chances, atol=0.05)
