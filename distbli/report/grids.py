"""Tables of formatted cells, for the terminal, Markdown and LaTeX. Users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table

_PIPED_WIDTH = 400
_LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a row's end, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
}


@dataclass(frozen=True)
class Grid:
    """A table of formatted cells with a title and notes, which any output can show."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1  # the leading columns that hold text; the others hold numbers
    notes: Sequence[str] = ()


def plain_console() -> Console:
    """A console on standard output that prints text as it is, and wraps no table in a pipe."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console


def terminal_table(grid: Grid) -> Table:
    """The grid's header and rows as a rich table, with numbers aligned to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for at, name in enumerate(grid.header):
        table.add_column(name, justify="left" if at < grid.names else "right", overflow="fold")
    for row in grid.rows:
        table.add_row(*row)
    return table


def print_grids(grids: Iterable[Grid]) -> None:
    """Print each grid on standard output, with its title and notes."""
    console = plain_console()
    for grid in grids:
        console.print(grid.title, style="bold")
        console.print(terminal_table(grid))
        for note in (*grid.notes, ""):
            console.print(note, soft_wrap=True)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def markdown_text(text: str) -> str:
    """The text on one line, with whatever Markdown would act on escaped."""
    # An underscore between letters marks nothing, and most config names have one.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def markdown_rows(header: Sequence[str], rows: Iterable[Iterable[str]], names: int) -> str:
    """A table of cells that are Markdown already. All but the first `names` are numbers."""
    rule = ["---" if at < names else "---:" for at in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def markdown(grid: Grid) -> str:
    """The grid as a Markdown heading, table and notes, with its text escaped."""
    text = markdown_text
    rows = (map(text, row) for row in grid.rows)
    table = markdown_rows(list(map(text, grid.header)), rows, grid.names)
    return "\n\n".join([f"### {text(grid.title)}", table, *map(text, grid.notes)]) + "\n"


def latex_text(text: str) -> str:
    """The text on one line, with whatever LaTeX would act on escaped."""
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(str.maketrans(_LATEX))).replace(
        "–", "--"
    )


def latex(grid: Grid) -> str:
    """The grid as a LaTeX table for the booktabs package, with its text escaped."""
    text = latex_text

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    columns = "l" * grid.names + "r" * (len(grid.header) - grid.names)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{text(' '.join([grid.title + '.', *grid.notes]))}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(grid.header),
        r"\midrule",
        *map(line, grid.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
