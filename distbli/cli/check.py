"""List the segments of a run's text that use a rejected term, or lack the approved one.

The exit status is 1 when there is any.
"""

import argparse
import sys
from collections import Counter
from typing import Any

from distbli.cli.reading import add_force, add_selector, plain_warnings, report_files, run_folder
from distbli.cli.sheets import printable
from distbli.core.messages import counted

EXAMPLES = """\
distbli check OUT 'en-*' --glossary sheet.xlsx
distbli check OUT en-de --glossary terms.tbx --to problems.xlsx
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("out", type=run_folder, metavar="OUT", help="the folder or URI of a run from text")
    add("pair", metavar="SRC-TGT", help="such as en-de, 'en-*' or en-de,en-fr")
    glossary = "a table, a reviewed sheet or a TBX; repeatable"
    add("--glossary", action="append", required=True, metavar="FILE", help=glossary)
    add("--to", "-o", metavar="FILE", help=".xlsx, .csv, .tsv or .jsonl (default: standard output)")
    formats = ("tsv", "csv", "jsonl", "xlsx")
    add("--format", choices=formats, help="default: paragraphs on a terminal, else tsv")
    add_force(parser)
    add_selector(parser)


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from distbli.api.runs import open_run

    with plain_warnings():
        run = open_run(args.out)
        options = {"glossary": args.glossary, "config": args.config, "seed": args.seed}
        if args.to is None and args.format is None and sys.stdout.isatty():
            rows = run.check_text(args.pair, **options).to_pylist()
            _show(rows)
            return int(bool(rows))
        options |= {"format": args.format, "force": args.force}
        report_files(written := run.export_check(args.to, args.pair, **options))
        return int(any(written.values()))


def _show(rows: list[dict[str, Any]]) -> None:
    for row in rows:
        expected = f", which is {row['expected']}" if row["expected"] else ""
        place = f"{row['pair']}, {row['document']}, line {row['line']}"
        print(printable(f"{place}: {row['problem']} for {row['term']}{expected}"))
        print(f"  {printable(row['segment'])}\n  {printable(row['translation'])}\n")
    kinds = Counter(row["problem"] for row in rows)
    summary = [f"{problem}: {counted(count, 'time')}" for problem, count in kinds.items()]
    print("; ".join(summary) or "The text keeps to the glossary.")
