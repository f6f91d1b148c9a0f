"""Find the terms of a run's text, and write them as a term sheet, the most telling first.

Each term has its count, and for each language a translation to approve or reject, an example, and
the rival translations that the text uses. Review the sheet, and `distbli translate` delivers it.
"""

import argparse

from distbli.cli.reading import (
    FORMATS,
    add_editing,
    add_force,
    add_selector,
    plain_warnings,
    run_folder,
)
from distbli.cli.sheets import write_sheet

EXAMPLES = """\
distbli terms OUT 'en-*' --to sheet.xlsx
distbli terms OUT 'en-*' --max-terms 2000 --glossary sheet.xlsx --to sheet.xlsx   # adds to it
distbli translate OUT 'en-*' --terms sheet.xlsx --glossary sheet.xlsx --to terms.tbx
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("out", type=run_folder, metavar="OUT", help="the folder or URI of a run from text")
    add("pair", metavar="SRC-TGT", help="such as en-de, 'en-*' or en-de,en-fr")
    add("--to", "-o", metavar="FILE", help=".xlsx, .csv, .tsv or .tbx (default: standard output)")
    add("--format", choices=FORMATS, help="default: columns on a terminal, else tsv")
    add("--max-terms", type=int, default=1000, metavar="N", help="default: %(default)s")
    add("--top-k", "-k", type=int, metavar="K", help="a translation and its alternatives (4)")
    add("--min-confidence", type=float, metavar="P", help="from 0 to 1 (tbx and solr: 0.5, else 0)")
    add_editing(parser)
    add_force(parser)
    add_selector(parser)


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from distbli.api.runs import open_run

    with plain_warnings():
        run = open_run(args.out)
        terms = run.find_terms(args.pair, args.max_terms, config=args.config, seed=args.seed)
        write_sheet(args, run, terms)
    return 0
