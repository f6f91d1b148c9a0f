"""Translate words with a finished run, with ranks and confidence. Ray is not started.

Without words, standard input is read, one word on each line. Words beyond the written dictionary go
through the stored map, and rarer ones are sought in the vectors' file: a fastText .bin composes
any word from its subwords. The exit status is 1 when a word is unknown.

With --terms, --to or several target languages it writes a term sheet: a row for each term, and for
each language a translation to approve or reject. The reviewed sheet serves as a --glossary.
"""

import argparse
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from distbli.cli.reading import (
    FORMATS,
    add_editing,
    add_force,
    add_selector,
    plain_warnings,
    run_folder,
)
from distbli.cli.sheets import USUAL_ORIGINS, printable, write_sheet
from distbli.core.errors import ConfigError

if TYPE_CHECKING:
    from distbli.api.runs import Run
    from distbli.lookup.choices import Translation
    from distbli.lookup.pair import Pair

EXAMPLES = """\
distbli translate runs/demo fr-en maison chien
distbli translate runs/demo fr-en --top-k 1 < words.txt > translations.tsv
distbli translate OUT en-de 'layer mask' --examples
distbli translate runs/demo 'en-*' --terms terms.txt --to sheet.xlsx
distbli translate runs/demo 'en-*' --terms sheet.xlsx --glossary sheet.xlsx --to terms.tbx
distbli translate OUT fr-en --vectors cc.fr.300.bin anticonstitutionnellement
"""
_Examples = Callable[["Translation"], str | None] | None
_BLOCK_WORDS = 20_000
_LOOK_UP_FORMATS = ("tsv", "csv", "jsonl", "muse")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("out", type=run_folder, metavar="OUT", help="the folder or URI of a run")
    add("pair", metavar="SRC-TGT", help="such as fr-en; for a sheet also 'en-*' or en-de,en-fr")
    add("words", nargs="*", default=[], metavar="WORD", help="default, or -: standard input")
    add(
        "--top-k",
        "-k",
        type=int,
        metavar="K",
        help="translations of each word (5; a sheet: 4; muse, tbx, solr: 1)",
    )
    add("--format", choices=FORMATS, help="default: columns on a terminal, else tsv")
    add("--vectors", metavar="FILE", help="the source's .vec or .bin, if it is not the run's own")
    add("--examples", action="store_true", help="a sentence of the run's text for each translation")
    add_editing(parser)
    add_force(parser)
    add_selector(parser)
    add = parser.add_argument_group("term sheets").add_argument
    add("--terms", metavar="FILE", help="a term on each line, or a table with a column of them")
    add("--to", "-o", metavar="FILE", help=".xlsx, .csv, .tsv or .tbx (default: standard output)")
    add("--min-confidence", type=float, metavar="P", help="from 0 to 1 (tbx and solr: 0.5, else 0)")


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from distbli.api.runs import Run
    from distbli.lookup.runs import Selection
    from distbli.store.results import open_folder, read_results

    with plain_warnings():
        rows = read_results(folder := open_folder(args.out))
        choice: dict[str, Any] = {"config": args.config, "seed": args.seed}
        is_for_sheet = args.terms or args.to or args.format not in (None, *_LOOK_UP_FORMATS)
        if is_for_sheet or not Selection(folder, rows, **choice).is_one_direction(args.pair):
            return _sheet(args, Run(folder, rows))
        if args.min_confidence is not None:
            raise ConfigError("--min-confidence applies to a term sheet: add --terms or --to")
        pair = Run(folder, rows).pair(
            args.pair, glossary=args.glossary, base_forms=bool(args.base_forms), **choice
        )
        return _look_up(args, pair)


def _look_up(args: argparse.Namespace, pair: "Pair") -> int:
    from distbli.lookup.choices import Filter

    # Refused here, before anything is read or written.
    top_k = Filter(args.top_k).ranks(1 if args.format == "muse" else 5)
    if args.examples:
        if args.format == "muse":
            raise ConfigError("MUSE's format has no place for --examples")
        pair.require_text()
    unknown = False

    def translated() -> Iterator[list["Translation"]]:
        nonlocal unknown
        for words in [args.words] if args.words not in ([], ["-"]) else _read_words():
            found = pair.translate(words, top_k, vectors=args.vectors)
            unknown |= sum(translation.rank == 1 for translation in found) < len(words)
            yield found

    def example_of(translation: "Translation") -> str | None:
        found = pair.examples(translation.source, translation.target, most=1)
        return str(found[0]) if found else None

    if args.format is None and sys.stdout.isatty():
        _show(translated(), example_of if args.examples else None)
    else:
        _write(translated(), args.format or "tsv", example_of if args.examples else None)
    return int(unknown)


def _sheet(args: argparse.Namespace, run: "Run") -> int:
    if args.terms and args.words:
        raise ConfigError("give the terms either as words or with --terms, not both")
    terms = args.terms or args.words
    if terms in ([], ["-"], "-"):
        terms = (word for block in _read_words() for word in block)
    write_sheet(args, run, terms, vectors=args.vectors)
    return 0


def _read_words() -> Iterator[list[str]]:
    """In blocks, as each may cost a search of the vectors' file. A terminal is answered at once."""
    from distbli.formats.lines import decode_lines

    stream: io.BufferedReader = sys.stdin.buffer  # type: ignore[assignment]
    if typed := sys.stdin.isatty():
        print("One word on each line; end with Ctrl-D.", file=sys.stderr)

    def words() -> Iterator[str]:
        for line in decode_lines(stream, "standard input", "utf-8", newline=None):
            if word := line.strip(" \t\n"):
                yield word

    remaining = words()
    while block := list(islice(remaining, 1 if typed else _BLOCK_WORDS)):
        yield block


def _write(blocks: Iterable[list["Translation"]], format: str, example_of: _Examples) -> None:
    import pyarrow as pa

    from distbli.export import destination
    from distbli.lookup.choices import RANKED

    schema = RANKED.append(pa.field("example", pa.string())) if example_of else RANKED

    def row(translation: "Translation") -> dict[str, Any]:
        return translation._asdict() | {"example": example_of and example_of(translation)}

    batches = (pa.RecordBatch.from_pylist(list(map(row, found)), schema) for found in blocks)
    write = destination.FORMATS[format].write_table
    assert write
    write(None, batches, ("source", "target") if format == "muse" else schema.names)


def _show(blocks: Iterable[list["Translation"]], example_of: _Examples) -> None:
    from distbli.report.grids import plain_console, terminal_table

    def cells(translation: "Translation") -> list[str]:
        example = [printable(example_of(translation) or "")] if example_of else []
        return [
            printable(translation.source) if translation.rank == 1 else "",
            str(translation.rank),
            printable(translation.target),
            f"{translation.confidence:.2f}",
            _remark(translation),
            *example,
        ]

    header = ["source", "rank", "target", "confidence", "", *(["example"] if example_of else [])]
    numbers = header.index("rank"), header.index("confidence")
    for found in filter(None, blocks):
        plain_console().print(terminal_table(header, map(cells, found), right=numbers))


def _remark(translation: "Translation") -> str:
    if translation.origin == "glossary":
        return "approved"
    if translation.rank > 1 or translation.origin in USUAL_ORIGINS:
        return ""
    return "beyond the vocabulary" if translation.origin == "unseen" else translation.origin
