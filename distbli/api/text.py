"""From raw text: train vectors, and analyse parallel documents."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, TypeVar

import pyarrow as pa

from distbli.config.compose import compose_sweep
from distbli.config.sweep import as_override
from distbli.core.errors import ConfigError, InputError
from distbli.core.messages import warn
from distbli.execution.running import inline
from distbli.formats.locations import Location
from distbli.pipeline.document_analysis import plan_studies
from distbli.pipeline.document_tables import analysis_tables, query_table
from distbli.pipeline.embedding import embed_all
from distbli.pipeline.listener import Listener
from distbli.pipeline.text_configs import DocumentsConfig, EmbedConfig
from distbli.text.analysis import Analysis
from distbli.text.document_lsa import find_term
from distbli.text.symmetry import term_symmetry

T = TypeVar("T")


class DocumentAnalysis:
    """What `analyse_documents` returns. The tables have the columns of `distbli lsa`'s."""

    def __init__(self, analysis: Analysis, config: DocumentsConfig) -> None:
        self._space, self._config = analysis.space, config
        tables = analysis_tables(analysis)
        self.dimensions: pa.Table = tables["lsa_dimensions"]
        self.documents: pa.Table = tables["lsa_documents"]
        self.terms: pa.Table = tables["lsa_terms"]
        self.symmetry: pa.Table = tables["lsa_symmetry"]

    def __repr__(self) -> str:
        pair = "-".join(self._space.languages)
        sizes = f"{len(self.documents)} documents, {len(self.terms)} terms"
        return f"<DocumentAnalysis {pair}: {sizes}>"

    def query(self, term: str) -> pa.Table:
        """The documents of both languages, most relevant first, with their counts of the term."""
        return query_table(self._space, [self._term(term)])

    def compare(self, source: str, target: str) -> dict[str, Any]:
        """A row of `symmetry` for any source term and its translation."""
        rows = term_symmetry(self._space, [(self._term(source), self._term(target))], min_count=1)
        if not rows:
            src, tgt = self._space.languages
            raise InputError(f"{source!r} must occur in {src}, and {target!r} in {tgt}")
        return asdict(rows[0])

    def _term(self, text: str) -> str:
        return find_term(self._space, text, self._config.tokens, self._config.data.lowercase)


def embed(text: Location, out: Location, *overrides: str) -> dict[str, str]:
    """Do what `distbli embed` does with the same `overrides`; returns each language's `.vec` file.

    A language's error is raised once the others are trained.
    """
    given = {"data.text": os.fspath(text), "out": os.fspath(out)}
    results = embed_all(_compose(EmbedConfig, "embed", overrides, given), Listener())
    if errors := [result.error for result in results if result.error]:
        raise InputError("; ".join(errors))
    return {result.language: result.file for result in results}


def analyse_documents(text: Location, pair: str, *overrides: str) -> DocumentAnalysis:
    """The analysis of `distbli lsa` for one pair such as "fr-en", without Ray or an `out`."""
    given = {"data.text": os.fspath(text), "pairs": [pair]}
    config = _compose(DocumentsConfig, "lsa", overrides, given)
    study, *others = plan_studies(config)
    if others:
        raise ConfigError(f"{pair} stands for {len(others) + 1} directions: name one")
    study.check()
    analysis = inline(study.analyse)
    warn(filter(None, [*study.warnings, analysis.warning]))
    return DocumentAnalysis(analysis, config)


def _compose(kind: type[T], name: str, overrides: Sequence[str], given: dict[str, Any]) -> T:
    named = [f"{key}={as_override(value)}" for key, value in given.items()]
    config, *others = compose_sweep(kind, [*overrides, *named], name=name)
    if others:
        raise ConfigError("this function takes one value for each setting, not a sweep")
    return config
