import tarfile

import numpy as np
import pytest

from distbli.core.errors import InputError
from distbli.text.document_lsa import find_term, map_documents, query_documents
from distbli.text.symmetry import document_symmetry, summarise_dimensions, term_symmetry
from distbli.text.text_settings import DocumentLsaSettings, TokenSettings


@pytest.fixture(scope="module")
def space(encode, parallel_lines):
    """Eight pairs of documents that mirror each other word for word."""
    lines = parallel_lines[0]
    source = {
        f"d{n}": ["xthe " * 300, *lines[20 * n : 21 * n + 5], "Ottawa, 1997"] for n in range(8)
    }
    source["d2"].append("xfish " * 9)
    source["d5"].append("xfish " * 2 + "xoil " * 7)
    target = {name: [line.replace("x", "y") for line in text] for name, text in source.items()}
    return map_documents(encode("x", source), encode("y", target), DocumentLsaSettings())


def test_the_maps_factor_the_papers_weighted_matrix(space):
    counts = space.counts.toarray()
    weighted = counts * 16 / (counts > 0).sum(axis=1, keepdims=True)
    values = np.linalg.svd(weighted, compute_uv=False)
    np.testing.assert_allclose(space.singular_values, values, rtol=1e-3)
    documents = space.document_coordinates.reshape(16, -1)
    rebuilt = space.term_coordinates / space.singular_values @ documents.T
    np.testing.assert_allclose(rebuilt, weighted, atol=0.02)


def test_shared_words_are_cognates_and_marks_and_numbers_are_not_terms(space):
    assert np.array(space.terms)[space.cognates].tolist() == ["ottawa"]
    assert not {",", "0"} & set(space.terms)


def test_a_query_ranks_documents_and_gives_their_counts(space):
    ranked = query_documents(space, find_term(space, "YFish", TokenSettings(), True))
    assert len(ranked) == 16
    top = [(row.rank, row.language, row.document, row.count) for row in ranked[:2]]
    assert top == [(1, "y", "d2", 9), (2, "y", "d5", 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [("xfsh", "not a term.*did you mean xfish"), ("xfish xoil", "one term"), ("", "one term")],
)
def test_a_bad_query_is_explained(space, text, message):
    with pytest.raises(InputError, match=message):
        find_term(space, text, TokenSettings(), True)


def test_mirrored_documents_are_symmetric_and_a_wrong_translation_is_not(space):
    assert document_symmetry(space) == pytest.approx([1] * 8, abs=1e-2)
    wrong, right = term_symmetry(space, [("xfish", "yfish"), ("xfish", "yoil"), ("xfish", "none")])
    assert (right.target, right.source_count, right.target_best) == ("yfish", 11, "d2")
    assert right.symmetry == pytest.approx(1, abs=1e-3)
    assert (wrong.source_best, wrong.target_best) == ("d2", "d5") and wrong.symmetry < 0.3
    assert term_symmetry(space, [("yfish", "xfish")]) == term_symmetry(space, []) == []


def test_a_mistranslated_document_is_the_least_symmetric(encode):
    source = {f"d{n}": ["xa " * (n + 1) + "xb " * (8 - n)] for n in range(8)}
    target = {name: [text[0].replace("x", "y")] for name, text in source.items()}
    target["d1"] = target["d7"]
    space = map_documents(encode("x", source), encode("y", target), DocumentLsaSettings())
    symmetry = document_symmetry(space)
    assert space.names[symmetry.argmin()] == "d1" and symmetry.min() < 0


def test_too_little_text_is_refused(encode):
    settings = DocumentLsaSettings()
    with pytest.raises(InputError, match="needs 3 pairs of documents and has 1"):
        map_documents(encode("x", ["a"]), encode("y", ["b"]), settings)
    words, marks = ({name: [line] for name in "abc"} for line in ("same", "1 ."))
    with pytest.raises(InputError, match="documents of y have no word"):
        map_documents(encode("x", words), encode("y", marks), settings)
    with pytest.raises(InputError, match="too much alike"):
        map_documents(encode("x", words), encode("y", words), settings)


def test_the_second_dimension_separates_hansards_languages(encode, test_data):
    texts = {"en": {}, "fr": {}}
    with tarfile.open(test_data / "hansard/hansard-en-fr.tar.xz") as tar:
        for member in tar:
            language, _, name = member.name.partition("/")
            if member.isfile() and name <= "hansard.36.1.house.debates.031.txt":
                texts[language][name] = tar.extractfile(member).read().decode().splitlines()
    corpora = (encode(name, dict(sorted(text.items())[:30])) for name, text in texts.items())
    space = map_documents(*corpora, DocumentLsaSettings())
    assert len(space.names) == 30
    first, second = summarise_dimensions(space)[:2]
    assert first.partner_correlation > 0.9 and first.language_separation == 0.5
    assert second.language_separation == 1 and second.partner_correlation < -0.8
