"""Dictionaries and the lexicon as entries of terms: TBX, and synonyms for search."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import pyarrow as pa

from distbli.api.directions import Filter, StoredPair
from distbli.api.edited_pairs import headwords
from distbli.api.editing import FROM_GLOSSARY, Editor
from distbli.api.export import Destination, Exported
from distbli.formats.tables import termbases
from distbli.formats.tables.termbases import Term
from distbli.lexicon.glossary import Glossary
from distbli.lexicon.word_forms import Choice

_WRITERS = {"tbx": termbases.write_tbx, "solr": termbases.write_solr}


def export_dictionaries(
    pairs: Sequence[StoredPair], to: Destination, wanted: Filter, editor: Editor
) -> Exported:
    """An entry for each source word, with its translations into every language."""
    wanted = replace(wanted, top_k=wanted.top_k or 1)

    def entries(some: Sequence[StoredPair]) -> Iterator[list[Term]]:
        for src in dict.fromkeys(pair.facts.src for pair in some):
            found: dict[str, list[Term]] = {}
            for pair in (pair for pair in some if pair.facts.src == src):
                for term, choices in headwords(editor, pair, wanted):
                    entry = found.setdefault(term, [Term(src, term)])
                    entry += as_terms(pair.facts.tgt, choices)
            yield from found.values()

    done = Exported()
    for some in [[pair] for pair in pairs] if to.is_folder else [pairs]:
        file = to.file(some[0].facts.name)
        done.files |= export_terms(entries(some), file, to.format, editor.glossary).files
    if not any(done.files.values()):
        done.warnings.append("no translation passes the filters")
    return done


def as_terms(language: str, choices: Sequence[Choice]) -> list[Term]:
    """The approved choices, or where there are none the others. A rival must not ship with them."""
    approved = [one for one in choices if one.origin == FROM_GLOSSARY]
    return [Term(language, one.word, one.confidence, bool(approved)) for one in approved or choices]


def export_terms(
    entries: Iterable[list[Term]], file: str | None, format: str, glossary: Glossary
) -> Exported:
    """Write TBX or synonyms. Each entry is a term, followed by its translations."""

    def consistent(entry: list[Term]) -> list[Term]:
        # All words of an entry translate each other, so two of them may be a rejected pair.
        for one, other in combinations(entry[1:], 2):
            if one in entry and other in entry and glossary.rejects(one[:2], other[:2]):
                entry.remove(min(other, one, key=lambda term: term.approved))
        return entry

    kept = (entry for entry in map(consistent, entries) if len(entry) > 1)
    return Exported.of(file, _WRITERS[format](file, kept))


def export_lexicon(lexicon: pa.Table, long: pa.Table, to: Destination, editor: Editor) -> Exported:
    """Write an entry for each concept of the wide `lexicon`, with each word's support in `long`."""
    file = to.file("lexicon")
    return Exported.of(file, _WRITERS[to.format](file, _concept_terms(lexicon, long, editor)))


def _concept_terms(lexicon: pa.Table, long: pa.Table, editor: Editor) -> Iterator[list[Term]]:
    languages = [name for name in lexicon.column_names if name in editor.languages]
    support = {(row["concept"], row["language"]): row["support"] for row in long.to_pylist()}
    for row in lexicon.to_pylist():
        words = {language: row[language] for language in languages if row[language]}
        yield [
            Term(
                name,
                word,
                support[row["concept"], name],
                editor.glossary.approves(name, word, words),
            )
            for name, word in words.items()
        ]
