"""Compare the configs of one run or several: means, spread over seeds, and paired intervals.

Configs are compared on the directions that they share. An unaligned result counts with its score,
and an error as 0 wherever another result scores its direction; a note names any other.
"""

import argparse
from pathlib import PurePath
from typing import TYPE_CHECKING

from distbli.cli.reading import add_force, run_folder
from distbli.core.directions import split_names
from distbli.core.errors import ConfigError

if TYPE_CHECKING:
    import pyarrow as pa

    from distbli.report.comparison import Comparison
    from distbli.report.grids import Grid
    from distbli.report.run_results import Runs
    from distbli.store.folder import RunFolder

EXAMPLES = """\
distbli compare runs/demo
distbli compare runs/monday runs/friday --measure mrr --config auto
distbli compare OUT --table pairs --measure p_at_1,mrr --baseline auto --output table.tex
distbli compare OUT --table sources --output sources.parquet
"""
_TABLES = ("configs", "differences", "sources", "targets")
_FORMATS = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".parquet": "parquet"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("runs", nargs="+", type=run_folder, metavar="OUT", help="the out of a run")
    measures = "p_at_1, p_at_5 ... p_at_100, mrr, p_at_1_all, p_at_1_different or signal"
    add(
        "--measure",
        help=f"{measures}; several with commas (default: p_at_1, or signal without gold)",
    )
    add("--config", action="append", default=[], help="only this id, method or label; repeatable")
    add("--pairs", action="append", default=[], metavar="fr-en,*-de", help="default: all")
    tables = "pairs is the one for a paper (default: the others, or configs for CSV and Parquet)"
    add("--table", choices=(*_TABLES, "pairs"), help=tables)
    add("--baseline", metavar="CONFIG", help="what --table pairs tests against (default: the best)")
    add("--format", choices=_FORMATS.values(), help="default: by the output's ending")
    add("-o", "--output", metavar="FILE", help=f"ending in {', '.join(_FORMATS)}")
    add_force(parser)


def _format(args: argparse.Namespace) -> str | None:
    if args.output is None:
        if args.format == "parquet":
            raise ConfigError("--format parquet needs --output FILE")
        return args.format
    if found := args.format or _FORMATS.get(PurePath(args.output.partition("?")[0]).suffix.lower()):
        return found
    raise ConfigError(f"--output must end in one of {', '.join(_FORMATS)}, or have a --format")


def _comparisons(args: argparse.Namespace, folders: list["RunFolder"]) -> list["Comparison"]:
    """One for each measure."""
    from distbli.lookup.runs import require_results
    from distbli.report.comparison import MEASURES, Comparison
    from distbli.report.run_results import Runs
    from distbli.store.results import read_results

    measures = [] if args.measure is None else split_names([args.measure])
    for measure in measures:
        if measure not in MEASURES:
            raise ConfigError(f"--measure: {measure!r} is none of {', '.join(MEASURES)}")
    runs = Runs(folders, args.config, split_names(args.pairs))
    for folder in folders:
        require_results(folder, read_results(folder))
    for measure in measures:
        if not runs.has(measure):
            raise ConfigError(f"no result has {measure}: it needs data.gold and a finished pair")
    return [Comparison(runs, measure) for measure in measures or [runs.default_measure]]


def _typed_table(args: argparse.Namespace, comparisons: list["Comparison"]) -> "pa.Table":
    import pyarrow as pa

    from distbli.report.pair_table import PairTable

    if args.table == "pairs":
        return PairTable(comparisons, args.baseline, args.config).table()
    return pa.concat_tables(measure.table(args.table or "configs") for measure in comparisons)


def _grids(args: argparse.Namespace, comparisons: list["Comparison"]) -> list["Grid"]:
    from distbli.report.pair_table import PairTable

    if args.table == "pairs":
        return [PairTable(comparisons, args.baseline, args.config).grid()]
    if args.table:
        return [measure.grid(args.table, with_cautions=True) for measure in comparisons]
    every = (measure.grid(name) for measure in comparisons for name in _TABLES)
    return [grid for grid in every if grid.rows]


def _check_output(args: argparse.Namespace, folders: list["RunFolder"], runs: "Runs") -> None:
    from distbli.export.replacing import Guard
    from distbli.formats import locations

    if locations.is_folder(args.output):
        raise ConfigError(f"--output {locations.public(args.output)} is a folder: name a file")
    languages = sorted({language for result in runs.results for language in result.direction})
    Guard(folders, force=args.force, languages=languages).check(args.output)


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from distbli.formats.tables import text_tables, writers
    from distbli.report import grids
    from distbli.store.results import open_folder
    from distbli.store.schemas import encode_table

    kind = _format(args)
    if args.baseline is not None and args.table != "pairs":
        raise ConfigError("--baseline goes with --table pairs")
    folders = [open_folder(out) for out in args.runs]
    comparisons = _comparisons(args, folders)
    if args.output not in (None, "-"):
        _check_output(args, folders, comparisons[0].runs)
    if kind is None:
        grids.print_grids(_grids(args, comparisons))
    elif kind == "parquet":
        writers.write_bytes(args.output, encode_table(_typed_table(args, comparisons)))
    elif kind == "csv":
        table = _typed_table(args, comparisons)
        text_tables.CSV.write(args.output, table.to_batches(), table.column_names)
    else:
        render = grids.latex if kind == "latex" else grids.markdown
        writers.write_text(args.output, ["\n".join(map(render, _grids(args, comparisons)))])
    return 0
