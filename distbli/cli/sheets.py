"""A term sheet, as the commands that make one write or show it."""

import argparse
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from distbli.cli.reading import report_files

if TYPE_CHECKING:
    from distbli.api.runs import Run
    from distbli.glossary.terms import Terms

USUAL_ORIGINS = ("vocabulary", "text")  # which need no remark
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def write_sheet(args: argparse.Namespace, run: "Run", terms: "Terms", **options: Any) -> None:
    """Write the sheet of these terms as the arguments say, or show it on a terminal."""
    options |= {"config": args.config, "seed": args.seed}
    options |= {"glossary": args.glossary, "base_forms": bool(args.base_forms)}
    options |= {"top_k": args.top_k, "min_confidence": args.min_confidence}
    if args.to is None and args.format is None and sys.stdout.isatty():
        _show_sheet(run.term_sheet(terms, args.pair, **options).to_pydict())
    else:
        options |= {"format": args.format, "unreviewed": bool(args.unreviewed), "force": args.force}
        report_files(run.export_term_sheet(args.to, terms, args.pair, **options))


def printable(word: str) -> str:
    """A text without the control characters that a terminal would obey."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], word)


def _show_sheet(columns: dict[str, list[Any]]) -> None:
    from distbli.report.grids import plain_console, terminal_table

    def cells(language: str) -> Iterator[str]:
        parts = (columns[language + part] for part in ("", "_confidence", "_origin"))
        for word, confidence, origin in zip(*parts, strict=True):
            chance = f"{confidence:.2f}" if confidence is not None and origin != "glossary" else ""
            remark = "" if origin in USUAL_ORIGINS else f"({origin})"
            yield " ".join(filter(None, [printable(word or ""), chance, remark]))

    src, targets = next(iter(columns)), [name for name in columns if f"{name}_origin" in columns]
    rows = zip(map(printable, columns[src]), *map(cells, targets), strict=True)
    plain_console().print(terminal_table([src, *targets], rows))
