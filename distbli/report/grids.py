"""The one renderer of tables, for the terminal, Markdown and LaTeX. Users' text stays text."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

_PIPED_WIDTH = 400
_GAP = 2  # between columns
# In LaTeX's small type on an article's page: the characters of a row, a name and a line of notes.
_PAGE_WIDTH, _NAME_WIDTH, _NOTE_WIDTH = 70, 28, 100
_PAGE_ROWS = 42
_LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"$\dagger$",
    "±": r"$\pm$",
    # After a row's end, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
}


@dataclass(frozen=True)
class Marked:
    """A number such as *61.5±0.7†, in its parts, so that the digits of a column can line up."""

    value: str
    spread: str = ""
    marks: str = ""
    is_best: bool = False

    def __str__(self) -> str:
        return self.value + self.spread + self.marks


@dataclass(frozen=True)
class Grid:
    """A table of formatted cells with a title and notes, which any output can show."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Marked]]
    names: int = 1  # the leading columns that hold text; the others hold numbers
    notes: Sequence[str] = ()
    marks: Mapping[str, str] = field(default_factory=dict)  # the meaning of each
    panels: Sequence["Grid"] = ()  # more rows with the same columns, each under its own header

    @classmethod
    def of_columns(cls, title: str, columns: Mapping[str, Sequence[str]], **more: Any) -> "Grid":
        """The grid of these columns, by their headings."""
        return cls(title, list(columns), list(zip(*columns.values(), strict=True)), **more)

    @property
    def marked(self) -> list[Marked]:
        """Its cells that are `Marked`."""
        rows = (row for panel in (self, *self.panels) for row in panel.rows)
        return [cell for row in rows for cell in row if isinstance(cell, Marked)]

    def legend(self, emphasis: str) -> list[str]:
        """The sentence that explains the `emphasis` of the best cells, if there are any."""
        has_best = any(cell.is_best for cell in self.marked)
        return [f"{emphasis}: the best of its column."] if has_best else []


def _blocks(grid: Grid, width: int) -> Iterator[Grid]:
    """The grid's panels, with its columns in as few equal parts as fit into `width` characters."""
    panels = [grid, *grid.panels]
    columns = zip(*(row for panel in panels for row in (panel.header, *panel.rows)), strict=True)
    widths = np.array([_GAP + max(len(str(cell)) for cell in column) for column in columns])
    widths[grid.names :] += 1 if grid.marked else 0  # for the star of the best
    room = width + _GAP - min(widths[: grid.names].sum(), _NAME_WIDTH + _GAP)  # longer names wrap
    numbers = np.arange(grid.names, len(widths))
    for count in range(1, len(numbers) + 1):
        parts = np.array_split(numbers, count)
        if all(widths[part].sum() <= room for part in parts):
            break
    for part in parts:
        kept = [*range(grid.names), *part]
        for panel in panels:
            rows = [[row[at] for at in kept] for row in panel.rows]
            yield Grid("", [panel.header[at] for at in kept], rows, grid.names)


def plain_console() -> Console:
    """A console on standard output that prints text as it is, and wraps no table in a pipe."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console


def print_grids(grids: Iterable[Grid]) -> None:
    """Print each grid on standard output."""
    console = plain_console()
    for grid in grids:
        if grid.title:
            console.print(grid.title, style="bold")
        for at, block in enumerate(_blocks(grid, console.width)):
            console.line(1 if at else 0)
            console.print(_drawn(block))
        marks = (f"{mark}: {meaning}." for mark, meaning in grid.marks.items())
        for note in (*grid.legend("*"), *marks, *grid.notes, ""):
            console.print(note, soft_wrap=True)


def terminal_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], right: Container[int] = ()
) -> Table:
    """Rows for `plain_console`. The columns at the places `right` stand to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for at, name in enumerate(header):
        table.add_column(name, justify="right" if at in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _drawn(grid: Grid) -> Table:
    columns = [[row[at] for row in grid.rows] for at in range(len(grid.header))]
    numbers = range(grid.names, len(columns))
    if grid.marked:
        for at in numbers:
            columns[at] = list(_lined_up(columns[at]))
    rows = (list(map(str, row)) for row in zip(*columns, strict=True))
    return terminal_table(grid.header, rows, right=() if grid.marked else numbers)


def _lined_up(column: Sequence[str | Marked]) -> Iterator[str]:
    cells = [cell if isinstance(cell, Marked) else Marked(cell) for cell in column]
    values = [f"*{cell.value}" if cell.is_best else cell.value for cell in cells]
    width = max(map(len, values))
    for value, cell in zip(values, cells, strict=True):
        yield value.rjust(width) + cell.spread + cell.marks


def markdown(grid: Grid) -> str:
    """The grid as a Markdown heading, a table for each panel, and notes."""
    parts = [f"### {_markdown(grid.title)}"]
    rule = ["---" if at < grid.names else "---:" for at in range(len(grid.header))]
    for panel in (grid, *grid.panels):
        rows = (panel.header, rule, *panel.rows)
        parts.append("\n".join(f"| {' | '.join(map(_markdown, row))} |" for row in rows))
    marks = (f"<sup>{mark}</sup> {_markdown(meaning)}." for mark, meaning in grid.marks.items())
    return "\n\n".join([*parts, *grid.legend("Bold"), *marks, *map(_markdown, grid.notes)]) + "\n"


def _markdown(cell: str | Marked) -> str:
    if isinstance(cell, Marked):
        value = f"**{cell.value}**" if cell.is_best else cell.value
        marks = f"<sup>{cell.marks}</sup>" if cell.marks else ""
        return f"{value} {cell.spread}".rstrip() + marks
    # An underscore between letters marks nothing, and most config names have one.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(cell.split()))


def latex(grid: Grid) -> str:
    """The grid as a LaTeX table that needs only booktabs. A long one goes on in further tables."""
    grid = _with_short_names(grid)
    marks = [_superscript(mark) + rf"\,{latex_text(text)}." for mark, text in grid.marks.items()]
    notes = " ".join([*marks, *map(latex_text, grid.notes)])
    pages: list[list[Grid]] = [[]]
    used_rows = len(notes) // _NOTE_WIDTH + 1
    for block in _blocks(grid, _PAGE_WIDTH) if grid.marked else [grid]:
        height = len(block.rows) + 2
        if pages[-1] and used_rows + height > _PAGE_ROWS:
            pages.append([])
            used_rows = 0
        pages[-1].append(block)
        used_rows += height
    first = _latex_table(" ".join([f"{grid.title}.", *grid.legend("Bold")]), pages[0], notes)
    further = (_latex_table(f"{grid.title}, continued.", page, notes="") for page in pages[1:])
    return "\n".join([first, *further])


def latex_text(text: str) -> str:
    """The text on one line, with whatever LaTeX would act on escaped."""
    escaped = " ".join(text.split()).translate(str.maketrans(_LATEX))
    return re.sub("-(?=-)", "-{}", escaped).replace("–", "--")


def _with_short_names(grid: Grid) -> Grid:
    """Names that are too long for a page become "auto (1)", which a note spells out."""
    short: dict[str | Marked, str] = {}
    for name in (str(cell) for row in grid.rows for cell in row[: grid.names]):
        if len(name) > _NAME_WIDTH:
            short.setdefault(name, f"{name.split()[0][: _NAME_WIDTH - 5]} ({len(short) + 1})")

    def shortened(panel: Grid) -> Grid:
        return replace(panel, rows=[[short.get(cell, cell) for cell in row] for row in panel.rows])

    notes = [*(f"{key} is {name}." for name, key in short.items()), *grid.notes]
    return replace(shortened(grid), notes=notes, panels=list(map(shortened, grid.panels)))


def _superscript(marks: str) -> str:
    return rf"\textsuperscript{{{latex_text(marks)}}}" if marks else ""


def _latex_table(caption: str, blocks: Sequence[Grid], notes: str) -> str:
    names = blocks[0].names
    is_split = any(block.marked for block in blocks)  # into the number, and what follows it

    def latex_cell(at: int, cell: str | Marked) -> str:
        if isinstance(cell, Marked):
            value = rf"\textbf{{{cell.value}}}" if cell.is_best else latex_text(cell.value)
            spread = rf"{{\scriptsize\,{latex_text(cell.spread)}}}" if cell.spread else ""
            return f"{value}&{spread}{_superscript(cell.marks)}"
        text = latex_text(cell)
        return rf"\multicolumn{{2}}{{c}}{{{text}}}" if is_split and at >= names else text

    def line(row: Sequence[str | Marked]) -> str:
        return " & ".join(latex_cell(at, cell) for at, cell in enumerate(row)) + r" \\"

    numbers = max(len(block.header) for block in blocks) - names
    columns = "l" * names + ("r@{}l" if is_split else "r") * numbers
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{latex_text(caption)}}}"]
    lines += [r"\smallskip\small", r"\setlength{\tabcolsep}{4pt}"]
    lines.append(rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}")
    for block in blocks:
        rule = r"\toprule" if block is blocks[0] else r"\midrule[\heavyrulewidth]"
        lines += [rule, line(block.header), r"\midrule", *map(line, block.rows)]
    lines += [r"\bottomrule", r"\end{tabular}"]
    if notes:
        lines += [r"\par\smallskip", rf"\parbox{{\linewidth}}{{\footnotesize {notes}}}"]
    return "\n".join([*lines, r"\end{table}", ""])
