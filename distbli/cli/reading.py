"""What the commands that take words out of a run have in common."""

import argparse
import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

FORMATS = ("tsv", "csv", "jsonl", "muse", "xlsx", "tbx", "solr")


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


def report_files(files: dict[str, int]) -> None:
    """Say on standard error what was written."""
    for file, rows in files.items():
        if file != "-":
            print(f"{file}: {rows:,} rows", file=sys.stderr)


class _WithoutPandas:
    """pyarrow imports pandas wherever it is installed, which takes longer than a translation."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


@contextmanager
def quick_and_plain() -> Iterator[None]:
    """Warnings go to standard error, and pandas is not loaded."""
    logger, handler = logging.getLogger("distbli"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("distbli: %(message)s"))
    with ExitStack() as stack:
        logger.addHandler(handler)
        stack.callback(logger.removeHandler, handler)
        # The collector would search a large sheet's million tuples for cycles again and again.
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(200_000)
        if "pyarrow" not in sys.modules:  # a caller's own pyarrow must not learn that it is missing
            sys.meta_path.insert(0, finder := _WithoutPandas())
            stack.callback(sys.meta_path.remove, finder)
        yield
