"""What the commands that take words out of a run have in common."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

FORMATS = ("tsv", "csv", "jsonl", "muse")


def run_folder(text: str) -> str:
    """The type of an OUT argument. `distbli run` has taught users to write out=."""
    if text.startswith("out=") and not Path(text).exists():
        raise argparse.ArgumentTypeError("give the folder alone, without out=")
    return text


def add_selector(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments that choose one config and seed of a sweep."""
    parser.add_argument("--config", help="for a sweep: a method, or a config id or its start")
    parser.add_argument("--seed", type=int, help="for a sweep")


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
        if "pyarrow" not in sys.modules:  # a caller's own pyarrow must not learn that it is missing
            sys.meta_path.insert(0, finder := _WithoutPandas())
            stack.callback(sys.meta_path.remove, finder)
        yield
