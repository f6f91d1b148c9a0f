"""What the commands that take words out of a run have in common."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distbli.core.messages import LOG, counted

# The names in export.destination.FORMATS, which --help must not wait to import.
FORMATS = ("tsv", "csv", "jsonl", "muse", "xlsx", "tbx", "deepl", "solr")


def run_folder(text: str) -> str:
    """The type of an OUT argument. `distbli run` has taught users to write out=."""
    if text.startswith("out=") and not Path(text).exists():
        raise argparse.ArgumentTypeError("give the folder alone, without out=")
    return text


def add_selector(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments that choose one config and seed of a sweep."""
    parser.add_argument("--config", help="for a sweep: a method, or a config id or its start")
    parser.add_argument("--seed", type=int, help="for a sweep")


def add_editing(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments that put a glossary first, and that ask for base forms."""
    add = parser.add_argument
    add("--glossary", action="append", metavar="FILE", help="a table or reviewed sheet; repeatable")
    add("--base-forms", action="store_true", default=None, help="lemmas; needs distbli[lemmas]")
    unreviewed = "tbx and solr: also what nobody has approved, however unsure"
    add("--unreviewed", action="store_true", default=None, help=unreviewed)


def add_force(parser: argparse.ArgumentParser) -> None:
    """Declare the argument that lifts the check before a file is replaced."""
    parser.add_argument("--force", action="store_true", help="replace even an input or a review")


def report_files(files: dict[str, int]) -> None:
    """Say on standard error what was written."""
    for file, rows in files.items():
        if file != "-":
            print(f"{file}: {counted(rows, 'row')}", file=sys.stderr)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Warnings go to standard error, one on each line."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("distbli: %(message)s"))
    LOG.addHandler(handler)
    try:
        yield
    finally:
        LOG.removeHandler(handler)
