"""LSA of parallel documents, each language's as separate columns (ACL Anthology W03-0319)."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from distbli.core.arrays import unit_rows
from distbli.core.errors import InputError
from distbli.core.words import known_spelling, normalise_word
from distbli.text.corpus import EncodedCorpus, paired_documents
from distbli.text.svd import truncated_svd
from distbli.text.text_settings import DocumentLsaSettings, TokenSettings
from distbli.text.tokens import tokenise

MIN_DOCUMENT_PAIRS = 3
_POWER_ITERATIONS = 8  # single dimensions are read off the maps, so they must have converged


@dataclass(frozen=True)
class DocumentSpace:
    """The maps of documents and of terms. Axis 0 of the 2 × ... arrays is (source, target).

    A spelling that both languages use is one term, and is called a cognate whatever it means.
    """

    languages: tuple[str, str]
    names: list[str]  # of the document pairs
    terms: list[str]  # most frequent first
    singular_values: np.ndarray  # (k,)
    document_coordinates: np.ndarray  # (2, pairs, k): V·S
    term_coordinates: np.ndarray  # (terms, k): U·S
    document_lengths: np.ndarray  # (2, pairs), in words
    term_counts: np.ndarray  # (2, terms)
    packed_counts: tuple[np.ndarray, np.ndarray, np.ndarray]  # the arrays of `counts`

    @cached_property
    def counts(self) -> sp.csr_array:
        """Sparse terms × (2 · pairs) counts, the source's documents first."""
        return sp.csr_array(self.packed_counts, (len(self.terms), 2 * len(self.names)))

    @property
    def cognates(self) -> np.ndarray:
        """For each term, whether both languages have it."""
        return self.term_counts.min(axis=0) > 0

    @cached_property
    def term_index(self) -> dict[str, int]:
        """Each term's position in `terms`."""
        return {term: at for at, term in enumerate(self.terms)}

    def similarities(self, terms: np.ndarray) -> np.ndarray:
        """The cosine of each of these terms, as a query, with every document: (terms, 2, pairs)."""
        queries = unit_rows(self.term_coordinates[terms] / self.singular_values)
        return np.tensordot(queries, unit_rows(self.document_coordinates), axes=(1, 2))


@dataclass(frozen=True)
class RankedDocument:
    """A document, with how relevant it is to a queried term."""

    rank: int  # from 1
    language: str
    document: str
    similarity: float
    count: int  # of the query's term in this document


def map_documents(
    source: EncodedCorpus, target: EncodedCorpus, settings: DocumentLsaSettings, *, seed: int = 0
) -> DocumentSpace:
    """Place both languages' documents and terms in one space, by a truncated SVD.

    The matrix holds count × (documents / documents with the term). Tokens without a letter are
    left out. Partners need not have the same number of lines.
    """
    pairs = np.array(paired_documents(source, target))
    if len(pairs) < MIN_DOCUMENT_PAIRS:
        raise InputError(
            f"the analysis needs {MIN_DOCUMENT_PAIRS} pairs of documents and has {len(pairs)}: "
            f"put one file for each document in {source.language}/ and {target.language}/"
        )
    terms, counts = _joint_counts(source, target, pairs, settings.min_count)
    names = [source.document_names[at] for at in pairs[:, 0]]
    languages = (source.language, target.language)
    lengths = counts.sum(axis=0).reshape(2, -1)
    for language, words in zip(languages, lengths.sum(axis=1), strict=True):
        if words == 0:
            raise InputError(
                f"the documents of {language} have no word that occurs "
                f"{settings.min_count} times or more"
            )

    weighted = sp.diags_array(counts.shape[1] / np.diff(counts.indptr)) @ counts
    svd = truncated_svd(
        weighted, settings.dimensions, power_iterations=_POWER_ITERATIONS, seed=seed
    )
    if len(svd.values) < 2:
        raise InputError("the documents are too much alike to draw a map of them")
    sides = counts[:, : len(pairs)], counts[:, len(pairs) :]
    return DocumentSpace(
        languages=languages,
        names=names,
        terms=terms,
        singular_values=svd.values,
        document_coordinates=(svd.vectors * svd.values).reshape(2, len(pairs), -1),
        term_coordinates=(weighted @ svd.vectors).astype(np.float32),
        document_lengths=lengths,
        term_counts=np.stack([side.sum(axis=1) for side in sides]),
        packed_counts=(counts.data, counts.indices, counts.indptr),
    )


def find_term(space: DocumentSpace, text: str, tokens: TokenSettings, lowercase: bool) -> str:
    """Tokenise a query as the corpus was, and return its one term. An unknown one is refused."""
    readings = [tokenise(text, tokens, lowercase, language) for language in (*space.languages, "")]
    readings = [[known_spelling(term, space.term_index) for term in read] for read in readings]
    # The text may have kept an apostrophe inside the word, or cut a script without spaces.
    whole = known_spelling(normalise_word(text.strip(), lowercase), space.term_index)
    readings += [[whole]] if whole in space.term_index else []
    known = space.term_index.keys()
    found = min(readings, key=lambda terms: (len(terms) != 1, not known >= set(terms)))
    if len(found) != 1:
        raise InputError(f"a query is one term, but {text!r} is read as {found}")
    term = found[0]
    if term not in space.term_index:
        near = get_close_matches(term, space.terms, n=3)
        hint = f"; did you mean {', '.join(near)}?" if near else ""
        raise InputError(f"{text!r} is not a term of the analysed documents{hint}")
    return term


def query_documents(space: DocumentSpace, term: str) -> list[RankedDocument]:
    """The documents of both languages, the most relevant to the term first."""
    at = np.array([space.term_index[term]])
    similarities, counts = space.similarities(at).ravel(), space.counts[at].toarray().ravel()
    documents = []
    for rank, column in enumerate(np.argsort(-similarities, kind="stable").tolist(), start=1):
        side, pair = divmod(column, len(space.names))
        figures = float(similarities[column]), int(counts[column])
        documents.append(RankedDocument(rank, space.languages[side], space.names[pair], *figures))
    return documents


def _joint_counts(
    source: EncodedCorpus, target: EncodedCorpus, pairs: np.ndarray, min_count: int
) -> tuple[list[str], sp.csr_array]:
    spellings = sorted({*source.words, *target.words})
    index = {word: at for at, word in enumerate(spellings)}
    sides = []
    for corpus, documents in zip((source, target), pairs.T, strict=True):
        side = corpus.document_counts()[documents]
        columns = np.array([index[word] for word in corpus.words])[side.indices]
        sides.append(sp.csr_array((side.data, columns, side.indptr), (len(pairs), len(spellings))))
    counts = sp.vstack(sides).T.tocsr()
    totals = counts.sum(axis=1)
    order = np.argsort(-totals, kind="stable").tolist()
    kept = [at for at in order if totals[at] >= min_count and any(map(str.isalpha, spellings[at]))]
    return [spellings[at] for at in kept], counts[np.array(kept, np.int64)]
