"""Start a run, or open one: its results, its pairs and its exports."""

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from functools import cached_property
from itertools import permutations

import pyarrow as pa

from distbli.api import export, sheet_files, term_export, term_sheets
from distbli.api.directions import Filter, StoredPair
from distbli.api.edited_pairs import EditedPair
from distbli.api.editing import Editing, Editor, Glossaries
from distbli.api.lexicons import edited_lexicon
from distbli.api.pair import Pair
from distbli.api.tables import LOG, VectorsLike, listed, warn
from distbli.api.term_sheets import Terms
from distbli.core.directions import split_pair
from distbli.core.errors import ConfigError, StoreError
from distbli.formats.locations import Location
from distbli.pipeline.stored import method_of
from distbli.store.concept_table import read_lexicon
from distbli.store.folder import RunFolder
from distbli.store.results import (
    Row,
    contradiction_of,
    has_dictionary,
    is_out_of_date,
    open_folder,
    provenance_of,
    read_results,
    select_point,
)
from distbli.store.schemas import SCHEMAS, Piece

_SHEET_TOP_K = 4


class Run:
    """A run's folder, as `run` and `open_run` return it.

    Where it holds several configs or seeds, `config` and `seed` choose one: `config` is a method's
    name, a config id or its start. `pairs` are such as "fr-en" or "*-en", and by default all.
    A `glossary` is a file or several, and `base_forms` gives lemmas.
    """

    def __init__(self, folder: RunFolder, rows: list[Row]) -> None:
        self._folder, self._rows = folder, rows
        self._cautioned: set[str] = set()  # config ids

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
        chosen = self._choose([name], config, seed)
        if len(chosen) > 1:
            raise ConfigError(f"{name} stands for {len(chosen)} directions: name one")
        stored = self._stored(*chosen[0])
        if not stored.facts.aligned:
            LOG.warning(stored.facts.warning)
        editor = self._editor([stored], glossary, base_forms, printed=False)
        editor.report()
        return Pair(stored) if editor.is_idle else EditedPair(stored, editor)

    def term_sheet(
        self,
        terms: Terms,
        pairs: Sequence[str],
        *,
        glossary: Glossaries = None,
        base_forms: bool = False,
        top_k: int | None = None,
        min_confidence: float = 0.0,
        vectors: Location | VectorsLike | None = None,
        config: str | None = None,
        seed: int | None = None,
    ) -> pa.Table:
        """A row for each of the `terms`, a list or a file, and columns for each target language.

        `pairs` have one source, as "en-*" has. `top_k` counts a cell with its alternatives.
        """
        wanted = Filter(_SHEET_TOP_K if top_k is None else top_k, None, min_confidence)
        chosen = self._from_one_source(pairs, config, seed)
        editor = self._editor(chosen, glossary, base_forms, printed=True)
        asked = term_sheets.term_list(terms, chosen[0].facts.src)
        editor.report(asked.terms)
        sheet = term_sheets.translate_terms(asked, chosen, editor, wanted, vectors)
        return term_sheets.as_table(sheet, editor)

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
        """One row for each concept: its number, its mean support and a word for each language."""
        editing = Editing(glossary, base_forms)
        return self._lexicon(languages, min_support, editing, config, seed)[0]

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
        min_confidence: float = 0.0,
        vectors: Location | VectorsLike | None = None,
        config: str | None = None,
        seed: int | None = None,
    ) -> dict[str, int]:
        """Write `term_sheet` as a table, or its terms as tbx or solr; return the file's rows.

        `to` may be one of the glossaries. A file is never replaced at the cost of a review.
        """
        destination = export.Destination.of(to, format, self._folder)
        if destination.format == "muse":
            raise ConfigError("a term sheet is no MUSE text: for synonyms add --format solr")
        usual = _SHEET_TOP_K if destination.format in export.WRITERS else 1
        wanted = Filter(usual if top_k is None else top_k, None, min_confidence)
        chosen = self._from_one_source(pairs, config, seed)
        editor = self._editor(chosen, glossary, base_forms, printed=True)
        asked, earlier = sheet_files.terms_to_write(terms, chosen[0].facts.src, destination, editor)
        editor.report(asked.terms)
        sheet = term_sheets.translate_terms(asked, chosen, editor, wanted, vectors)
        return _reported(sheet_files.export_sheet(sheet, destination, editor, earlier))

    def export_dictionaries(
        self,
        to: Location | None,
        pairs: Sequence[str] | None = None,
        *,
        format: str | None = None,
        top_k: int | None = None,
        max_words: int | None = None,
        min_confidence: float = 0.0,
        mutual: bool = False,
        unaligned: bool = False,
        glossary: Glossaries = None,
        base_forms: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> dict[str, int]:
        """Write tsv, csv, jsonl, muse, xlsx, tbx or solr, and return each file's number of rows.

        `to` is a file, a folder for a file per direction, or None for standard output.
        """
        wanted = Filter(top_k, max_words, min_confidence, mutual)
        destination = export.Destination.of(to, format, self._folder)
        chosen = self._exportable(pairs, unaligned, config, seed)
        editor = self._editor(chosen, glossary, base_forms, destination.is_printed)
        editor.report()
        destination.refuse_replacing(editor.locations, *(pair.facts.name for pair in chosen))
        writer = export if destination.format in export.WRITERS else term_export
        return _reported(writer.export_dictionaries(chosen, destination, wanted, editor))

    def export_lexicon(
        self,
        to: Location | None,
        languages: Sequence[str] | None = None,
        *,
        format: str | None = None,
        min_support: float = 0.0,
        glossary: Glossaries = None,
        base_forms: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> dict[str, int]:
        """Write `lexicon` in any format but muse, and return the file's number of rows."""
        destination = export.Destination.of(to, format, self._folder)
        editing = Editing(glossary, base_forms, destination.is_printed)
        table, long, editor = self._lexicon(languages, min_support, editing, config, seed)
        destination.refuse_replacing(editor.locations, "lexicon")
        if destination.format in export.WRITERS:
            return _reported(export.export_lexicon(table, destination))
        return _reported(term_export.export_lexicon(table, long, destination, editor))

    def export_vectors(
        self,
        to: Location,
        pairs: Sequence[str] | None = None,
        *,
        shared: bool = False,
        unaligned: bool = False,
        config: str | None = None,
        seed: int | None = None,
    ) -> dict[str, int]:
        """Write `to/<src>-<tgt>/<language>.vec`, and return each file's number of words.

        With `shared` the files are `to/<language>.vec`, all in one space.
        """
        folder = export.vectors_folder(to, self._folder)
        if shared:
            if unaligned:
                raise ConfigError("a shared space takes aligned pairs only: leave out --unaligned")
            chosen = self._usable(self._choose(pairs, config, seed), unaligned=False, advice="")
            return _reported(export.export_shared_vectors(chosen, folder))
        chosen = self._exportable(pairs, unaligned, config, seed)
        return _reported(export.export_vectors(chosen, folder))

    def _lexicon(
        self,
        languages: Sequence[str] | None,
        min_support: float,
        editing: Editing,
        config: str | None,
        seed: int | None,
    ) -> tuple[pa.Table, pa.Table, Editor]:
        """The lexicon by concept, the same by word, and its editor."""
        if not 0 <= min_support <= 1:
            raise ConfigError(f"min_support must lie between 0 and 1, not {min_support}")
        require_results(self._folder, self._rows)
        rows = select_point(self._rows, config, seed)
        if not has_dictionary(rows[0]):
            raise ConfigError(
                "the lexicon is built from written dictionaries, and this run has "
                "dictionary.max_words=0: run it again without that"
            )
        if not any(row["status"] == "aligned" for row in rows):
            raise ConfigError("there is no lexicon, as no pair is aligned")
        self._warn_if_out_of_date(rows)
        long = read_lexicon(self._folder, rows[0]["config_id"], rows[0]["seed"])
        known = _languages(rows)
        chosen = _split(languages) if languages else sorted(long["language"].unique().to_pylist())
        if unknown := [name for name in chosen if name not in known]:
            raise ConfigError(f"the run has no language {unknown[0]!r}; it has {', '.join(known)}")
        editor = Editor(editing, self._folder, rows, list(permutations(chosen, 2)))
        if not editor.is_idle:
            editor.report()
            long = edited_lexicon(long, chosen, min_support, editor)
        return export.wide_lexicon(long, chosen, min_support), long, editor

    def _editor(
        self, pairs: Sequence[StoredPair], glossary: Glossaries, base_forms: bool, printed: bool
    ) -> Editor:
        point = Piece.of(pairs[0].row)[:2]
        rows = [row for row in self._rows if Piece.of(row)[:2] == point]
        directions = [(pair.facts.src, pair.facts.tgt) for pair in pairs]
        return Editor(Editing(glossary, base_forms, printed), self._folder, rows, directions)

    def _from_one_source(
        self, pairs: Sequence[str], config: str | None, seed: int | None
    ) -> list[StoredPair]:
        """The aligned directions of a term sheet. `en-*` also takes those that ran into English."""
        chosen = self._choose(pairs, config, seed, either_way=True)
        sources = {row["tgt" if turned else "src"] for row, turned in chosen}
        if len(sources) > 1:
            raise ConfigError(
                f"terms have one language, and these pairs start from {listed(sorted(sources))}: "
                f"name it, as in '{min(sources)}-*'"
            )
        return self._usable(chosen, unaligned=False, advice="")

    def _choose(
        self,
        pairs: Sequence[str] | None,
        config: str | None,
        seed: int | None,
        either_way: bool = False,
    ) -> list[tuple[Row, bool]]:
        """The rows of one config and seed, each with whether it is to be read backwards."""
        require_results(self._folder, self._rows)
        languages = _languages(self._rows)
        asked = [split_pair(pair, languages) for pair in _split(pairs or "*-*")]

        def matches(row: Row, src: str, tgt: str, turned: bool) -> bool:
            if turned:
                return (row["tgt"], row["src"]) == (src, tgt)
            return src in ("*", row["src"]) and tgt in ("*", row["tgt"])

        def serving(rows: list[Row], src: str, tgt: str) -> list[tuple[Row, bool]]:
            if either_way and src != "*" == tgt:
                others = (
                    name for row in rows if src in Piece.of(row)[2:] for name in Piece.of(row)[2:]
                )
                if targets := sorted(set(others) - {src}):
                    return [one for target in targets for one in serving(rows, src, target)]
            for turned in (False, True):
                if found := [(row, turned) for row in rows if matches(row, src, tgt, turned)]:
                    return found
            names = listed(Piece.of(row).pair for row in rows)
            raise ConfigError(f"the run has no pair {src}-{tgt}; it has {names}")

        # Without a selector, only the configs that have these pairs are a choice.
        choices = self._rows
        if config is None and seed is None:
            choices = [row for one in asked for row, _ in serving(self._rows, *one)]
        first = select_point(choices, config, seed)[0]
        point = [row for row in self._rows if Piece.of(row)[:2] == Piece.of(first)[:2]]
        found = (one for direction in asked for one in serving(point, *direction))
        return list({(Piece.of(row), turned): (row, turned) for row, turned in found}.values())

    def _stored(self, row: Row, turned: bool) -> StoredPair:
        provenance_of(row)  # raises the error of a direction that has no result
        self._warn_if_out_of_date([row])
        if row["config_id"] not in self._cautioned:
            self._cautioned.add(row["config_id"])
            warn(filter(None, [method_of(row).confidence_caveat]))
        stored = StoredPair(self._folder, row, self._by_piece)
        return stored.reversed() if turned else stored

    def _warn_if_out_of_date(self, rows: list[Row]) -> None:
        warn(f"{Piece.of(row).pair} is {row['error']}" for row in rows if is_out_of_date(row))

    @cached_property
    def _by_piece(self) -> dict[Piece, Row]:
        return {Piece.of(row): row for row in self._rows}

    def _exportable(
        self, pairs: Sequence[str] | None, unaligned: bool, config: str | None, seed: int | None
    ) -> list[StoredPair]:
        advice = " (--unaligned exports such pairs all the same)"
        return self._usable(self._choose(pairs, config, seed), unaligned, advice)

    def _usable(
        self, chosen: list[tuple[Row, bool]], unaligned: bool, advice: str
    ) -> list[StoredPair]:
        def named(status: str) -> str:
            return listed(Piece.of(row).pair for row, _ in chosen if row["status"] == status)

        left_out = [f"{names} ended in an error" for names in [named("error")] if names]
        if (names := named("unaligned")) and not unaligned:
            left_out.append(f"{names} did not align{advice}")
        elif names:
            LOG.warning(f"{names} did not align, so do not use the translations")
        statuses = ("aligned", "unaligned") if unaligned else ("aligned",)
        kept = [self._stored(row, turned) for row, turned in chosen if row["status"] in statuses]
        if not kept:
            raise ConfigError(f"nothing to export: {'; '.join(left_out)}")
        warn(f"left out: {reason}" for reason in left_out)
        return kept


def _languages(rows: Iterable[Row]) -> list[str]:
    return sorted({row[side] for row in rows for side in ("src", "tgt")})


def _split(names: Sequence[str]) -> list[str]:
    """Names in a list, between commas, or in brackets as `distbli run` takes them."""
    if wrong := [name for name in names if not isinstance(name, str)]:
        raise ConfigError(f"pairs and languages are strings, such as 'fr-en', not {wrong[0]!r}")
    text = names if isinstance(names, str) else ",".join(names)
    return list(dict.fromkeys(filter(None, (name.strip("[] ") for name in text.split(",")))))


def is_one_direction(run: Run, pair: str, config: str | None, seed: int | None) -> bool:
    """Whether `pair` stands for a single direction of the run, and so needs no term sheet."""
    with suppress(ConfigError):
        return len(run._choose([pair], config, seed)) == 1
    return "*" not in pair


def require_results(folder: RunFolder, rows: Sized) -> None:
    """Refuse a folder that has no `rows` of results, and say what it holds instead."""
    if len(rows):
        return
    from distbli.store.analyses import read_analyses

    if read_analyses(folder):
        raise StoreError(
            f"{folder.name} holds analyses of documents, which `distbli report` shows; "
            "dictionaries come from `distbli run method=lsa`"
        )
    raise StoreError(f"{folder.name} has no results yet")


def _reported(done: export.Exported) -> dict[str, int]:
    warn(done.warnings)
    return done.files


def open_run(out: Location) -> Run:
    """The results that a folder or URI holds now. It may still be running. Ray is not used."""
    folder = open_folder(out)
    return Run(folder, read_results(folder))


def run(
    *overrides: str,
    out: Location | None = None,
    vectors: Location | Mapping[str, Location] | None = None,
    gold: Location | Mapping[str, Location] | None = None,
    pairs: Sequence[str] | None = None,
    config_dir: Location | None = None,
) -> Run:
    """Do what `distbli run` does with the same `overrides`, and return what was asked for.

    The keywords stand for `out`, `data.vectors`, `data.gold` and `pairs`, and need no quoting. A
    Ray that this process has started is used and left running. A pair's error is in its result.
    """
    from distbli.api.cautions import cautions
    from distbli.config.compose import compose_sweep
    from distbli.config.sweep import as_override
    from distbli.pipeline.listener import Listener
    from distbli.pipeline.plan import make_plan
    from distbli.pipeline.run import carry_out
    from distbli.pipeline.run_config import Config

    if not all(isinstance(override, str) for override in overrides):
        raise ConfigError("overrides are separate strings, as in run('method=auto', 'seed=0,1')")

    def plain(value: Location | Mapping[str, Location] | None) -> object:
        if isinstance(value, Mapping):
            return {name: os.fspath(file) for name, file in value.items()}
        return None if value is None else os.fspath(value)

    named = {"out": plain(out), "data.vectors": plain(vectors), "data.gold": plain(gold)}
    named["pairs"] = None if pairs is None else _split(pairs)
    given = [f"{key}={as_override(value)}" for key, value in named.items() if value is not None]
    folder = None if config_dir is None else os.fspath(config_dir)
    plan = make_plan(compose_sweep(Config, [*overrides, *given], folder))
    warn(cautions(plan))
    rows = carry_out(plan, Listener())
    for row in rows:
        if row["status"] == "error":
            LOG.warning(f"{Piece.of(row).pair} ended in an error: {row['error']}")
        elif is_out_of_date(row):
            LOG.warning(f"{Piece.of(row).pair} keeps its earlier result, which is {row['error']}")
    warn(dict.fromkeys(filter(None, map(contradiction_of, rows))))
    if names := listed(Piece.of(row).pair for row in rows if row["status"] == "unaligned"):
        LOG.warning(f"{names} did not align, so do not use the translations")
    return Run(plan.folder, rows)
