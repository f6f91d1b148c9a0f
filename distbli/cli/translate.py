"""Translate words with a finished run, with ranks and confidence. Ray is not started.

Without words, standard input is read, one word on each line. Words beyond the written dictionary go
through the stored map, and rarer ones are sought in the vectors' file: a fastText .bin composes
any word from its subwords. The exit status is 1 when a word is unknown.
"""

import argparse
import io
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from distbli.cli.reading import FORMATS, add_selector, quick_and_plain, run_folder
from distbli.core.errors import InputError

if TYPE_CHECKING:
    from distbli.api.pair import Translation

EXAMPLES = """\
distbli translate runs/demo fr-en maison chien
distbli translate runs/demo fr-en --top-k 1 < words.txt > translations.tsv
distbli translate OUT fr-en --vectors cc.fr.300.bin anticonstitutionnellement
"""
_BLOCK_WORDS = 20_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("out", type=run_folder, metavar="OUT", help="the folder or URI of a run")
    add("pair", metavar="SRC-TGT")
    add("words", nargs="*", default=[], metavar="WORD", help="default, or -: standard input")
    add("--top-k", "-k", type=int, metavar="K", help="translations of each word (5; muse: 1)")
    add("--format", choices=FORMATS, help="default: columns on a terminal, else tsv")
    add("--vectors", metavar="FILE", help="the source's .vec or .bin, to search whatever its size")
    add_selector(parser)


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    with quick_and_plain():
        from distbli.api.directions import Filter
        from distbli.api.runs import open_run

        top_k = (1 if args.format == "muse" else 5) if args.top_k is None else args.top_k
        Filter(top_k)  # refused before anything is read or written
        pair = open_run(args.out).pair(args.pair, config=args.config, seed=args.seed)
        unknown = False

        def translated() -> Iterator[list["Translation"]]:
            nonlocal unknown
            for words in [args.words] if args.words not in ([], ["-"]) else _read_words():
                found = pair.translate(words, top_k, vectors=args.vectors)
                unknown |= sum(one.rank == 1 for one in found) < len(words)
                yield found

        if args.format is None and sys.stdout.isatty():
            _show(translated())
        else:
            _write(translated(), args.format or "tsv")
    return int(unknown)


def _read_words() -> Iterator[list[str]]:
    """In blocks, as each may cost a search of the vectors' file. A terminal is answered at once."""
    from distbli.formats.streams import numbered_lines

    stream: io.BufferedReader = sys.stdin.buffer  # type: ignore[assignment]
    if typed := sys.stdin.isatty():
        print("One word on each line; end with Ctrl-D.", file=sys.stderr)

    def words() -> Iterator[str]:
        for number, line in numbered_lines(stream, "standard input", "utf-8", newline=None):
            if "\0" in line:
                raise InputError(f"standard input, line {number}: is not UTF-8 text")
            if word := line.strip(" \t\n"):
                yield word

    remaining = words()
    while block := list(islice(remaining, 1 if typed else _BLOCK_WORDS)):
        yield block


def _write(blocks: Iterable[list["Translation"]], format: str) -> None:
    import pyarrow as pa

    from distbli.api.export import WRITERS
    from distbli.store.dictionaries import SCHEMA

    schema = SCHEMA.append(pa.field("origin", pa.string()))
    batches = (
        pa.RecordBatch.from_pylist([one._asdict() for one in found], schema) for found in blocks
    )
    WRITERS[format](None, batches, schema.names[: 2 if format == "muse" else None])


def _show(blocks: Iterable[list["Translation"]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    def printable(word: str) -> str:
        return word if word.isprintable() else repr(word)[1:-1]

    console = Console(markup=False, highlight=False, emoji=False)
    for found in filter(None, blocks):
        numbers = [Column(name, justify="right") for name in ("rank", "confidence")]
        words = [Column(name, overflow="fold") for name in ("source", "target")]
        table = Table(words[0], numbers[0], words[1], numbers[1], "", box=None, pad_edge=False)
        for one in found:
            is_first = one.rank == 1
            table.add_row(
                printable(one.source) * is_first,
                str(one.rank),
                printable(one.target),
                f"{one.confidence:.2f}",
                "beyond the vocabulary" * (is_first and one.origin == "unseen"),
            )
        console.print(table)
