"""A run's dictionaries in the formats of other tools. Few directions are in memory at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa

from distbli.core.errors import ConfigError
from distbli.core.messages import LOG, counted, warn
from distbli.execution.limits import allowed_cores
from distbli.export.destination import Destination, Written
from distbli.formats.tables.termbases import NoEntries, Term
from distbli.glossary.delivery import Delivery
from distbli.glossary.editor import Editor
from distbli.lookup.choices import Filter
from distbli.lookup.pair import Pair
from distbli.lookup.results import StoredResult
from distbli.store.dictionaries import COLUMNS

Files = dict[str, Sequence[StoredResult]]  # the directions of each file, by its stem
_MOST_THREADS = 8  # each holds a direction or two, and more would only wait for the file


def export_dictionaries(
    results: Sequence[StoredResult],
    to: Destination,
    wanted: Filter,
    editor: Editor,
    unreviewed: bool,
) -> Written:
    """Write a file for each direction into a folder, or else one file of them all."""
    files: Files = {"dictionaries": results}
    if to.is_folder:
        files = {result.facts.name: [result] for result in results}
    elif to.format_name == "muse" and len(results) > 1:
        raise ConfigError(
            f"MUSE text holds one direction, and {len(results)} are chosen: name one pair, or "
            "export to a folder"
        )
    to.check(files)
    editor.report()
    if to.format_name == "muse" or to.format.write_entries:
        # They have no column to tell a tenth choice from a first.
        wanted = replace(wanted, top_k=wanted.top_k or 1)
    if to.format.write_entries:
        _write_entries(files, to, wanted, editor, unreviewed)
    else:
        _write_tables(files, to, wanted, editor)
    return to.written


def _write_tables(files: Files, to: Destination, wanted: Filter, editor: Editor) -> None:
    columns = ("source", "target") if to.format_name == "muse" else ("src", "tgt", *COLUMNS)
    offered: list[int] = []

    def batches(result: StoredResult) -> list[pa.RecordBatch]:
        table = editor.rows(Pair(result), wanted)
        offered.append(len(table))
        table = table.append_column("src", pa.repeat(result.facts.src, len(table)))
        table = table.append_column("tgt", pa.repeat(result.facts.tgt, len(table)))
        return table.to_batches()

    # Editing is Python, which threads cannot share, and ranking anew would load several pairs.
    only_reads = editor.is_idle and all(
        Pair(result).has_written(wanted) for results in files.values() for result in results
    )
    to.write_tables(
        {stem: [partial(batches, result) for result in files[stem]] for stem in files},
        columns,
        threads=min(allowed_cores(), _MOST_THREADS) if only_reads else 1,
    )
    lost = sum(offered) - sum(to.written.values())
    if lost and to.format_name == "muse" and not to.is_terminal:
        LOG.warning(f"left out {counted(lost, 'row')} with a space in a term; tsv keeps them")
    if not any(offered):
        LOG.warning("no translation passes the filters")


def _write_entries(
    files: Files, to: Destination, wanted: Filter, editor: Editor, unreviewed: bool
) -> None:
    """An entry for each source term, with its translations into every language of its file."""
    delivery = Delivery(editor, unreviewed=unreviewed, min_confidence=wanted.min_confidence)

    def entries(results: Sequence[StoredResult]) -> Iterator[list[Term]]:
        for src in dict.fromkeys(result.facts.src for result in results):
            from_src = {r.facts.tgt: r for r in results if r.facts.src == src}
            found: dict[str, list[Term]] = {}
            for tgt, result in from_src.items():
                for term, choices in editor.headwords(Pair(result), wanted):
                    terms = found.setdefault(term, [Term(src, term)])
                    terms += delivery.translations(src, tgt, term, choices)
            yield from (delivery.entry(terms, [src, *from_src]) for terms in found.values())

    empty = []
    for stem, results in files.items():
        try:
            to.write_entries(stem, entries(results))
        except NoEntries as error:  # the folder's other files are still of use
            empty.append(error)
    warn(delivery.warnings())
    if len(empty) == len(files):
        raise empty[0]
    warn(map(str, empty))
