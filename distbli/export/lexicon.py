"""A run's multilingual lexicon, as a wide table or as entries."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from statistics import fmean

import pyarrow as pa
import pyarrow.compute as pc

from distbli.core.directions import split_names
from distbli.core.errors import ConfigError
from distbli.core.messages import LOG, warn
from distbli.export.destination import Destination, Written
from distbli.formats.tables.glossary_files import join_terms
from distbli.formats.tables.glossary_headers import column_name
from distbli.formats.tables.termbases import Term
from distbli.glossary.concepts import Member, edited_concepts
from distbli.glossary.delivery import Delivery
from distbli.glossary.editor import Editor, Glossaries
from distbli.glossary.rules import GLOSSARY
from distbli.lookup.choices import VOCABULARY, Choice
from distbli.lookup.runs import Selection, languages_of, warn_if_out_of_date
from distbli.store.concept_table import read_lexicon
from distbli.store.results import has_dictionary


class Lexicon:
    """The concepts of one config and seed in some `languages`, by default all, as edited."""

    def __init__(
        self,
        selection: Selection,
        languages: Sequence[str] | None,
        *,
        min_support: float | None,
        glossary: Glossaries,
        base_forms: bool,
        printed: bool,
    ) -> None:
        if not 0 <= (min_support or 0) <= 1:
            raise ConfigError(f"min_support must lie between 0 and 1, not {min_support}")
        folder, rows = selection.folder, selection.point()
        if not has_dictionary(rows[0]):
            raise ConfigError(
                "the lexicon is built from written dictionaries, and this run has "
                "dictionary.max_words=0: run it again without that"
            )
        if not any(row["status"] == "aligned" for row in rows):
            raise ConfigError("there is no lexicon, as no pair is aligned")
        warn_if_out_of_date(rows)
        stored = read_lexicon(folder, rows[0]["config_id"], rows[0]["seed"])
        known = languages_of(rows)
        self._languages = split_names(languages or sorted(stored["language"].unique().to_pylist()))
        if unknown := [name for name in self._languages if name not in known]:
            raise ConfigError(f"the run has no language {unknown[0]!r}; it has {', '.join(known)}")
        directions = list(permutations(self._languages, 2))
        self._editor = Editor(
            folder, rows, directions, glossary, base_forms=base_forms, printed=printed
        )
        self._editor.report()
        least = pa.scalar(min_support or 0.0, stored["support"].type)
        stored = stored.filter(pc.greater_equal(stored["support"], least))
        self._min_support = min_support
        self._concepts = edited_concepts(stored, self._languages, self._editor)

    def table(self) -> pa.Table:
        """A row for each concept, with each language's first term in that language's column.

        A language that has further terms anywhere gets a column `<lang>_alternatives` for them.
        """
        concepts = self._concepts
        supports = [fmean(terms[0].support for terms in c.members.values()) for c in concepts]
        columns = {
            "concept": pa.array([concept.number for concept in concepts], pa.int32()),
            "support": pa.array(supports, pa.float32()),
        }
        alternatives = {}
        for language in self._languages:
            cells = [concept.words(language) for concept in concepts]
            columns[language] = pa.array([cell[0] if cell else None for cell in cells], pa.string())
            further = [join_terms(cell[1:]) or None for cell in cells]
            if any(further):
                alternatives[column_name(language, "alternatives")] = pa.array(further, pa.string())
        return pa.table(columns | alternatives)

    def export(self, to: Destination, unreviewed: bool) -> Written:
        """Write it as one file."""
        if to.format_name in ("muse", "deepl"):
            raise ConfigError(
                f"{to.format_name} holds two words a line: export the lexicon as tsv, csv or jsonl"
            )
        to.check(["lexicon"])
        if to.format.write_entries:
            to.write_entries("lexicon", self._entries(unreviewed))
        else:
            table = self.table()
            to.write_table("lexicon", table.to_batches(), table.column_names)
        if not any(to.written.values()):
            LOG.warning("the lexicon has no such concepts")
        return to.written

    def _entries(self, unreviewed: bool) -> Iterator[list[Term]]:
        delivery = Delivery(self._editor, unreviewed=unreviewed, min_confidence=self._min_support)
        for concept in self._concepts:
            terms = []
            for language, members in concept.members.items():
                terms += delivery.passing(language, list(map(_choice, members)))
            if len({term.language for term in terms}) == 1:
                terms = terms[:1]  # the forms of one word are no translation
            yield delivery.entry(terms, self._languages)
        warn(delivery.warnings(cut_option="--min-support"))


def _choice(member: Member) -> Choice:
    return Choice(member.word, None, member.support, GLOSSARY if member.approved else VOCABULARY)
