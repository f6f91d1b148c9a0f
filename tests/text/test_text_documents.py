import os
import tarfile
from pathlib import Path

import numpy as np
import pytest

from distbli.errors import InputError
from distbli.text.documents import analyse_documents, query_documents
from distbli.text.settings import DocumentLsaSettings, TokenSettings
from distbli.text.symmetry import document_symmetry, summarise_dimensions, term_symmetry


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
    return analyse_documents(encode("x", source), encode("y", target), DocumentLsaSettings())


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
    result = query_documents(space, "YFish", TokenSettings())
    assert result.term == "yfish" and len(result.documents) == 16
    top = [(row.rank, row.language, row.name, row.count) for row in result.documents[:2]]
    assert top == [(1, "y", "d2", 9), (2, "y", "d5", 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [("xfsh", "not a term.*did you mean xfish"), ("xfish xoil", "one term"), ("", "one term")],
)
def test_a_bad_query_is_explained(space, text, message):
    with pytest.raises(InputError, match=message):
        query_documents(space, text, TokenSettings())


def test_mirrored_documents_are_symmetric_and_a_wrong_translation_is_not(space):
    assert [row.symmetry for row in document_symmetry(space)] == pytest.approx([1] * 8, abs=1e-2)
    wrong, right = term_symmetry(space, [("xfish", "yfish"), ("xfish", "yoil"), ("xfish", "none")])
    assert (right.target, right.source_count, right.target_best) == ("yfish", 11, "d2")
    assert right.symmetry == pytest.approx(1, abs=1e-3)
    assert (wrong.source_best, wrong.target_best) == ("d2", "d5") and wrong.symmetry < 0.3
    assert term_symmetry(space, [("yfish", "xfish")]) == term_symmetry(space, []) == []


def test_a_mistranslated_document_is_the_least_symmetric(encode):
    source = {f"d{n}": ["xa " * (n + 1) + "xb " * (8 - n)] for n in range(8)}
    target = {name: [text[0].replace("x", "y")] for name, text in source.items()}
    target["d1"] = target["d7"]
    space = analyse_documents(encode("x", source), encode("y", target), DocumentLsaSettings())
    worst = document_symmetry(space)[0]
    assert worst.name == "d1" and worst.symmetry < 0


def test_too_little_text_is_refused(encode):
    settings = DocumentLsaSettings()
    with pytest.raises(InputError, match="needs 3 pairs of documents and has 1"):
        analyse_documents(encode("x", ["a"]), encode("y", ["b"]), settings)
    words, marks = ({name: [line] for name in "abc"} for line in ("same", "1 ."))
    with pytest.raises(InputError, match="documents of y have no word"):
        analyse_documents(encode("x", words), encode("y", marks), settings)
    with pytest.raises(InputError, match="too much alike"):
        analyse_documents(encode("x", words), encode("y", words), settings)


@pytest.mark.skipif("DISTBLI_TEST_DATA" not in os.environ, reason="needs the Hansard corpus")
def test_the_second_dimension_separates_hansards_languages(encode):
    texts = {"en": {}, "fr": {}}
    with tarfile.open(Path(os.environ["DISTBLI_TEST_DATA"], "hansard/hansard-en-fr.tar.xz")) as tar:
        for member in tar:
            language, _, name = member.name.partition("/")
            if member.isfile() and name <= "hansard.36.1.house.debates.031.txt":
                texts[language][name] = tar.extractfile(member).read().decode().splitlines()
    corpora = (encode(language, text) for language, text in texts.items())
    space = analyse_documents(*corpora, DocumentLsaSettings(max_documents=30))
    assert len(space.names) == 30
    first, second = summarise_dimensions(space)[:2]
    assert first.partner_correlation > 0.9 and first.language_separation == 0.5
    assert second.language_separation == 1 and second.partner_correlation < -0.8
