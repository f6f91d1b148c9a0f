"""An opened run: its results, its pairs and its exports."""

import os
from collections.abc import Sequence

import pyarrow as pa

from distbli.export.destination import Destination, Written
from distbli.export.dictionaries import export_dictionaries
from distbli.export.lexicon import Lexicon
from distbli.export.replacing import Guard
from distbli.export.text_checks import export_check
from distbli.export.vectors import export_vectors
from distbli.formats.locations import Location
from distbli.glossary.editor import Editor, Glossaries, glossary_locations
from distbli.glossary.terms import Terms
from distbli.lookup.choices import Filter
from distbli.lookup.given import MoreVectors
from distbli.lookup.pair import Pair
from distbli.lookup.runs import Selection, languages_of
from distbli.lookup.texts import terms_of_texts
from distbli.store.folder import RunFolder
from distbli.store.results import Row, open_folder, read_results
from distbli.store.schemas import SCHEMAS


class Run:
    """A run's folder, as `run` and `open_run` return it.

    Where it holds several configs or seeds, `config` and `seed` choose one: `config` is a method's
    name, a config id or its start. `pairs` are such as "fr-en" or "*-en", and by default all.
    A `glossary` is a file or several, and `base_forms` gives lemmas.

    An export returns each file's number of rows. It replaces neither an input nor a review, unless
    `force` is true. With `unreviewed`, TBX and synonyms also get what nobody has approved.
    """

    def __init__(self, folder: RunFolder, rows: list[Row]) -> None:
        self._folder, self._rows = folder, rows

    def __repr__(self) -> str:
        aligned = sum(row["status"] == "aligned" for row in self._rows)
        return f"<Run {self._folder.name}: {aligned} of {len(self._rows)} directions aligned>"

    @property
    def results(self) -> pa.Table:
        """One row for each direction, config and seed, with its status and scores."""
        return pa.Table.from_pylist(self._rows, SCHEMAS["results"])

    def pair(
        self,
        name: str,
        *,
        glossary: Glossaries = None,
        base_forms: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> Pair:
        """A direction such as "fr-en". Its reverse serves where only that was run."""
        result = self._select(config, seed).direction(name)
        editor = Editor.of([result], glossary, base_forms=base_forms, printed=result.rests_on_text)
        editor.report()
        return Pair(result, None if editor.is_idle else editor)

    def term_sheet(
        self,
        terms: Terms,
        pairs: Sequence[str],
        *,
        glossary: Glossaries = None,
        base_forms: bool = False,
        top_k: int | None = None,
        min_confidence: float | None = None,
        vectors: MoreVectors = None,
        config: str | None = None,
        seed: int | None = None,
    ) -> pa.Table:
        """A row for each of the `terms`, a list or a file, and columns for each target language.

        `pairs` have one source, as "en-*" has. `top_k` counts a cell with its alternatives.
        """
        from distbli.export.term_sheets import TermJob  # which loads openpyxl

        wanted = Filter(top_k, min_confidence=min_confidence)
        results = self._select(config, seed).from_one_source(pairs)
        return TermJob.of(terms, results, glossary, base_forms, wanted, vectors).sheet()

    def find_terms(
        self,
        pairs: Sequence[str],
        max_terms: int = 1000,
        *,
        config: str | None = None,
        seed: int | None = None,
    ) -> list[str]:
        """The words and phrases that are typical of a run's text, the most telling first.

        `pairs` have one source, whose terms these are. `term_sheet` takes them as they are.
        """
        return terms_of_texts(self._select(config, seed).from_one_source(pairs), max_terms)

    def check_text(
        self,
        pairs: Sequence[str],
        *,
        glossary: Glossaries,
        config: str | None = None,
        seed: int | None = None,
    ) -> pa.Table:
        """A row for each segment of the text that uses a rejected term or lacks an approved one."""
        from distbli.glossary.text_check import check_text  # which loads numba

        results = self._select(config, seed).from_one_source(pairs)
        return check_text(results, Editor.of(results, glossary, base_forms=False, printed=False))

    def lexicon(
        self,
        languages: Sequence[str] | None = None,
        *,
        min_support: float = 0.0,
        glossary: Glossaries = None,
        base_forms: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> pa.Table:
        """One row for each concept: its id, its support, each language's term, and alternatives."""
        lexicon = Lexicon(
            self._select(config, seed),
            languages,
            min_support=min_support,
            glossary=glossary,
            base_forms=base_forms,
            printed=False,
        )
        return lexicon.table()

    def export_term_sheet(
        self,
        to: Location | None,
        terms: Terms,
        pairs: Sequence[str],
        *,
        format: str | None = None,
        glossary: Glossaries = None,
        base_forms: bool = False,
        top_k: int | None = None,
        min_confidence: float | None = None,
        vectors: MoreVectors = None,
        unreviewed: bool = False,
        force: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> Written:
        """Write `term_sheet` as a table, or its terms as tbx, deepl or solr.

        If `to` is also one of the glossaries, that sheet is updated in place.
        """
        from distbli.export.term_sheets import TermJob

        wanted = Filter(top_k, min_confidence=min_confidence)
        guard = self._guard(force, terms, vectors, *glossary_locations(glossary))
        destination = Destination(to, format, guard)
        results = self._select(config, seed).from_one_source(pairs)
        job = TermJob.of(terms, results, glossary, base_forms, wanted, vectors)
        return job.export(destination, unreviewed)

    def export_check(
        self,
        to: Location | None,
        pairs: Sequence[str],
        *,
        glossary: Glossaries,
        format: str | None = None,
        force: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> Written:
        """Write `check_text` as xlsx, csv, tsv or jsonl."""
        destination = Destination(to, format, self._guard(force, *glossary_locations(glossary)))
        table = self.check_text(pairs, glossary=glossary, config=config, seed=seed)
        return export_check(table, destination)

    def export_dictionaries(
        self,
        to: Location | None,
        pairs: Sequence[str] | None = None,
        *,
        format: str | None = None,
        top_k: int | None = None,
        max_words: int | None = None,
        min_confidence: float | None = None,
        mutual: bool = False,
        no_copies: bool = False,
        unaligned: bool = False,
        glossary: Glossaries = None,
        base_forms: bool = False,
        unreviewed: bool = False,
        force: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> Written:
        """Write tsv, csv, jsonl, muse, xlsx, tbx or solr.

        `to` is a file, a folder for a file per direction, or None for standard output.
        """
        wanted = Filter(top_k, max_words, min_confidence, mutual, no_copies)
        destination = Destination(to, format, self._guard(force, *glossary_locations(glossary)))
        results = self._select(config, seed).directions(pairs, unaligned)
        printed = destination.format.prints(any(result.rests_on_text for result in results))
        editor = Editor.of(results, glossary, base_forms=base_forms, printed=printed)
        return export_dictionaries(results, destination, wanted, editor, unreviewed)

    def export_lexicon(
        self,
        to: Location | None,
        languages: Sequence[str] | None = None,
        *,
        format: str | None = None,
        min_support: float | None = None,
        glossary: Glossaries = None,
        base_forms: bool = False,
        unreviewed: bool = False,
        force: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> Written:
        """Write `lexicon` in any format but muse."""
        destination = Destination(to, format, self._guard(force, *glossary_locations(glossary)))
        lexicon = Lexicon(
            self._select(config, seed),
            languages,
            min_support=min_support,
            glossary=glossary,
            base_forms=base_forms,
            printed=destination.format.is_printed,
        )
        return lexicon.export(destination, unreviewed)

    def export_vectors(
        self,
        to: Location,
        pairs: Sequence[str] | None = None,
        *,
        shared: bool = False,
        unaligned: bool = False,
        force: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> Written:
        """Write `to/<src>-<tgt>/<language>.vec`, or with `shared` `to/<language>.vec`."""
        selection, guard = self._select(config, seed), self._guard(force)
        return export_vectors(selection, to, pairs, guard, shared=shared, unaligned=unaligned)

    def _select(self, config: str | None, seed: int | None) -> Selection:
        return Selection(self._folder, self._rows, config, seed)

    def _guard(self, force: bool, *arguments: object) -> Guard:
        """The guard of an export, among whose `arguments` some may be files."""
        inputs = [given for given in arguments if isinstance(given, str | os.PathLike)]
        return Guard([self._folder], force=force, inputs=inputs, languages=languages_of(self._rows))


def open_run(out: Location) -> Run:
    """The results that a folder or URI holds now. It may still be running. Ray is not used."""
    folder = open_folder(out)
    return Run(folder, read_results(folder))
