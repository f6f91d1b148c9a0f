"""The segments of a run's text that go against a glossary, as a table to work from."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from distbli.core.errors import ConfigError
from distbli.core.messages import LOG, listed
from distbli.formats.tables.glossary_files import join_terms
from distbli.glossary.editor import Editor
from distbli.glossary.rules import Glossary
from distbli.lookup.results import StoredResult
from distbli.lookup.texts import concordances
from distbli.terminology.breaches import Rule, find_breaches
from distbli.terminology.concordance import Concordance

SCHEMA = pa.schema(
    {
        **dict.fromkeys(("pair", "problem", "term", "expected", "found"), pa.string()),
        **dict.fromkeys(("segment", "translation", "document"), pa.string()),
        "line": pa.int64(),
    }
)


def check_text(results: Sequence[StoredResult], editor: Editor) -> pa.Table:
    """A row for each segment and term whose translation breaks the `editor`'s glossaries."""
    editor.report()
    rows: list[dict[str, object]] = []
    unruled, checked = [], 0
    for result, concordance in concordances(results):
        if rules := _rules(editor.glossary, result.facts.src, result.facts.tgt):
            rows += _rows(result.facts.name, concordance, rules)
            checked += 1
        else:
            unruled.append(result.facts.name)
    nothing = f"the glossary approves and rejects nothing for {listed(unruled)}"
    if not checked:
        raise ConfigError(f"nothing to check: {nothing}")
    if unruled:
        LOG.warning(f"not checked: {nothing}")
    return pa.Table.from_pylist(rows, SCHEMA)


def _rules(glossary: Glossary, src: str, tgt: str) -> dict[str, Rule]:
    """The text is searched in any capitals, so `Apple` and `apple` share one rule."""
    rules = {}
    for decisions in glossary.decided(src, tgt).values():
        terms = list(dict.fromkeys(decision.source for decision in decisions))
        rulings = [glossary.ruling(src, tgt, term) for term in terms]
        approved = dict.fromkeys(text for ruling in rulings for text in ruling.approved)
        rejected = dict.fromkeys(text for ruling in rulings for text in ruling.rejected)
        rules[terms[0]] = Rule(list(approved), [text for text in rejected if text not in approved])
    return rules


def _rows(
    pair: str, concordance: Concordance, rules: dict[str, Rule]
) -> Iterator[dict[str, object]]:
    for breach in find_breaches(concordance, rules):
        document, line = concordance.source.line_name(breach.line)
        yield {
            "pair": pair,
            "problem": breach.problem,
            "term": breach.term,
            "expected": join_terms(rules[breach.term].approved) or None,
            "found": breach.example.target.term or None,
            "segment": str(breach.example.source),
            "translation": str(breach.example.target),
            "document": document,
            "line": line,
        }
