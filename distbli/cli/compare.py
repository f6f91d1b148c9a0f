"""Compare the configs of one run or several: means, spread over seeds, and paired intervals.

Configs are compared on the directions that they share. An unaligned result counts with its score,
and an error as 0 wherever another result scores its direction; a note names any other.
"""

import argparse
import sys
from pathlib import PurePath

from distbli.cli.reading import run_folder
from distbli.core.errors import ConfigError

EXAMPLES = """\
distbli compare runs/demo
distbli compare runs/monday runs/friday --measure mrr --config auto
distbli compare OUT --table differences --output differences.tex
distbli compare OUT --table sources --output sources.parquet
"""
_TABLES = ("configs", "differences", "sources", "targets")
_FORMATS = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".parquet": "parquet"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("runs", nargs="+", type=run_folder, metavar="OUT", help="the out of a run")
    measures = "p_at_1, p_at_5 ... p_at_100, mrr, p_at_1_all, p_at_1_different or signal"
    add("--measure", help=f"{measures} (default: p_at_1, or signal without gold)")
    add("--config", action="append", default=[], help="only this id, method or label; repeatable")
    add("--table", choices=_TABLES, help="default: all, or configs for CSV and Parquet")
    add("--format", choices=_FORMATS.values(), help="default: by the output's ending")
    add("-o", "--output", metavar="FILE", help=f"ending in {', '.join(_FORMATS)}")


def _format(args: argparse.Namespace) -> str | None:
    if args.output is None:
        if args.format == "parquet":
            raise ConfigError("--format parquet needs --output FILE")
        return args.format
    if found := args.format or _FORMATS.get(PurePath(args.output.partition("?")[0]).suffix.lower()):
        return found
    raise ConfigError(f"--output must end in one of {', '.join(_FORMATS)}, or have a --format")


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from distbli.api.runs import require_results
    from distbli.formats import locations
    from distbli.formats.writers import write_csv
    from distbli.report import grids
    from distbli.report.comparison import MEASURES, Comparison
    from distbli.report.run_results import Runs
    from distbli.store.results import open_folder, read_results
    from distbli.store.schemas import encode_table

    kind = _format(args)
    if args.measure not in (None, *MEASURES):
        raise ConfigError(f"--measure: {args.measure!r} is none of {', '.join(MEASURES)}")
    if args.output and locations.is_folder(args.output):
        raise ConfigError(f"--output {locations.public(args.output)} is a folder: name a file")
    folders = [open_folder(out) for out in args.runs]
    runs = Runs(folders, args.config)
    for folder in folders:
        require_results(folder, read_results(folder))
        if args.output:
            folder.outside(args.output)
    if args.measure and not runs.has(args.measure):
        raise ConfigError(f"no result has {args.measure}: it needs data.gold and a finished pair")
    comparison = Comparison(runs, args.measure or runs.default_measure)

    if kind == "csv":
        table = comparison.table(args.table or "configs")
        write_csv(args.output, table.to_batches(), table.column_names)
        return 0
    if kind == "parquet":
        data = encode_table(comparison.table(args.table or "configs"))
    else:
        shown = [comparison.grid(name) for name in _TABLES if args.table in (None, name)]
        shown = [grid for grid in shown if grid.rows or args.table]
        if kind is None:
            grids.print_grids(shown)
            return 0
        data = "\n".join(map(grids.latex if kind == "latex" else grids.markdown, shown)).encode()
    if args.output is None:
        sys.stdout.buffer.write(data)
    else:
        locations.write_bytes(args.output, data)
    return 0
