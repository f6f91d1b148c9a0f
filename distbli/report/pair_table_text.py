"""The table of configs by directions, set for the terminal, Markdown and LaTeX."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from distbli.report import grids
from distbli.report.grids import Grid, latex_text, markdown_text
from distbli.report.pair_table import SIGNIFICANT, Column, PairTable, Panel

# In LaTeX's small type on an article's page: digits across, and rows down.
_PAGE_WIDTH, _PAGE_ROWS = 70, 42
_LABEL_WIDTH = 28
_NOTE_WIDTH = 100
_GAP = 2
_SYMBOLS = str.maketrans({SIGNIFICANT: r"$\dagger$", "±": r"$\pm$"})


class _Text(NamedTuple):
    """A cell in its parts, so that the digits of a column can line up."""

    value: str
    spread: str = ""
    marks: str = ""
    is_best: bool = False


class _Block(NamedTuple):
    """Some columns of one measure."""

    header: list[str]
    rows: list[tuple[str, list[_Text]]]
    counts: list[tuple[str, list[_Text]]]  # the row of test words, if there is one


def _title(table: PairTable) -> str:
    return f"{', '.join(panel.comparison.name for panel in table.panels)} by direction"


def _heading(column: Column) -> str:
    return "-".join(column) if column else "mean"


def _text(panel: Panel, config: str, column: Column) -> _Text:
    cell, shown = panel.cells.get((config, column)), panel.comparison.format
    if cell is None:
        return _Text(shown(None))
    spread = "" if cell.seed_sd is None else f"±{shown(cell.seed_sd)}"
    marks = SIGNIFICANT * cell.is_significant + "".join(sorted(cell.marks))
    return _Text(shown(cell.value), spread, marks, cell.is_best)


def _blocks(table: PairTable, parts: Sequence[Sequence[Column]]) -> Iterator[_Block]:
    for columns in parts:
        counts = [_Text(table.test_words(column)) for column in columns]
        for panel in table.panels:
            rows = [(one, [_text(panel, one, at) for at in columns]) for one in table.configs]
            is_counted = panel is table.panels[-1] and any(one.value for one in counts)
            header = [panel.comparison.name, *map(_heading, columns)]
            yield _Block(header, rows, [("test words", counts)] * is_counted)


def _parts(table: PairTable, room: float, width: Callable[[_Text], float]) -> list[list[Column]]:
    """The columns in as few parts as fit the `room`, of about one length."""

    def needs(column: Column) -> float:
        cells = (_text(panel, one, column) for panel in table.panels for one in table.configs)
        return _GAP + max(len(_heading(column)), len(table.test_words(column)), *map(width, cells))

    columns, widths = table.columns, list(map(needs, table.columns))

    def fits(size: int) -> bool:
        return all(sum(widths[at : at + size]) <= room for at in range(0, len(columns), size))

    sizes = (-(-len(columns) // count) for count in range(1, len(columns) + 1))
    size = next(filter(fits, sizes), 1)
    return [columns[at : at + size] for at in range(0, len(columns), size)]


def _names(table: PairTable) -> list[str]:
    return [*table.configs, *(panel.comparison.name for panel in table.panels), "test words"]


def _lined_up(column: Sequence[_Text]) -> list[str]:
    values = ["*" * one.is_best + one.value for one in column]
    width = max(map(len, values))
    return [v.rjust(width) + one.spread + one.marks for v, one in zip(values, column, strict=True)]


def print_table(table: PairTable) -> None:
    """Print it on standard output, in as many parts as the terminal's width asks for."""
    console = grids.plain_console()
    room = console.width - min(max(map(len, _names(table))), console.width // 3)
    parts = _parts(table, room, lambda one: len(one.value + one.spread + one.marks) + 1)
    console.print(_title(table), style="bold")
    for block in _blocks(table, parts):
        names, cells = zip(*block.rows, *block.counts, strict=True)
        rows = list(zip(names, *map(_lined_up, zip(*cells, strict=True)), strict=True))
        console.print(grids.terminal_table(Grid("", block.header, rows, len(block.header))), "")
    marks = (f"{mark}: {meaning}." for mark, meaning in table.marks.items())
    for note in filter(None, (table.legend("*"), *marks, *table.notes())):
        console.print(note, soft_wrap=True)


def markdown(table: PairTable) -> str:
    """It as a Markdown heading, a table for each measure, and notes."""

    def cell(one: _Text) -> str:
        value = f"**{one.value}**" if one.is_best else one.value
        return f"{value} {one.spread}".rstrip() + (one.marks and f"<sup>{one.marks}</sup>")

    parts = [f"### {markdown_text(_title(table))}"]
    for block in _blocks(table, [table.columns]):
        rows = [[markdown_text(name), *map(cell, own)] for name, own in block.rows + block.counts]
        parts.append(grids.markdown_rows(list(map(markdown_text, block.header)), rows, 1))
    marks = " ".join(f"<sup>{mark}</sup> {meaning}." for mark, meaning in table.marks.items())
    notes = "\n".join(f"- {markdown_text(note)}" for note in table.notes())
    parts += filter(None, [markdown_text(table.legend("Bold")), marks, notes])
    return "\n\n".join(parts) + "\n"


def latex(table: PairTable) -> str:
    """It as a LaTeX table that needs only booktabs. A long one goes on in further tables."""
    short = _short_names(table)
    label_width = max(len(short.get(name, name)) for name in _names(table))

    def width(one: _Text) -> float:  # marks are in smaller type
        return len(one.value + one.spread) + 0.8 * len(one.marks)

    blocks = [
        block._replace(rows=[(short.get(name, name), cells) for name, cells in block.rows])
        for block in _blocks(table, _parts(table, _PAGE_WIDTH - label_width, width))
    ]
    keys = [f"{name} is {config}." for config, name in short.items()]
    marks = [rf"\textsuperscript{{{mark}}}\,{text}." for mark, text in table.marks.items()]
    notes = " ".join([*marks, *map(_latex_text, keys + table.notes())])
    caption = _latex_text(f"{_title(table)}. {table.legend('Bold')}")
    pages: list[list[_Block]] = [[]]
    used = (len(notes) + len(caption)) // _NOTE_WIDTH
    for block in blocks:
        height = 2 + len(block.counts) + len(block.rows)
        if pages[-1] and used + height > _PAGE_ROWS:
            pages.append([])
            used = 0
        pages[-1].append(block)
        used += height
    continued = _latex_text(f"{_title(table)}, continued.")
    floats = [_latex_float(caption, pages[0], notes)]
    return "\n".join(floats + [_latex_float(continued, page, "") for page in pages[1:]])


def _short_names(table: PairTable) -> dict[str, str]:
    """For each label that is too long for a page, its method with a number."""
    long = [config for config in table.configs if len(config) > _LABEL_WIDTH]
    methods = (table.runs.by_config[config][0].row["method"][:_LABEL_WIDTH] for config in long)
    return dict(zip(long, (f"{name} ({at})" for at, name in enumerate(methods, 1)), strict=True))


def _latex_text(text: str) -> str:
    return latex_text(text).translate(_SYMBOLS)


def _latex_row(name: str, cells: Sequence[_Text]) -> str:
    def cell(one: _Text) -> str:
        value = rf"\textbf{{{one.value}}}" if one.is_best else latex_text(one.value)
        spread = one.spread and rf"{{\scriptsize\,{_latex_text(one.spread)}}}"
        return f"{value}&{spread}" + (
            one.marks and rf"\textsuperscript{{{_latex_text(one.marks)}}}"
        )

    return " & ".join([latex_text(name), *map(cell, cells)]) + r" \\"


def _latex_float(caption: str, blocks: Sequence[_Block], notes: str) -> str:
    def centred(texts: Sequence[str]) -> str:
        cells = (rf"\multicolumn{{2}}{{c}}{{{latex_text(one)}}}" for one in texts[1:])
        return " & ".join([latex_text(texts[0]), *cells]) + r" \\"

    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", r"\smallskip\small"]
    # Each column is two: the number, and what follows it.
    columns = "l" + "r@{}l" * max(len(block.header) - 1 for block in blocks)
    lines += [r"\setlength{\tabcolsep}{4pt}", rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}"]
    for block in blocks:
        lines += [r"\toprule" if block is blocks[0] else r"\midrule[\heavyrulewidth]"]
        lines += [centred(block.header), r"\midrule", *(_latex_row(*row) for row in block.rows)]
        for name, counts in block.counts:
            lines += [r"\midrule", centred([name, *(one.value for one in counts)])]
    lines += [r"\bottomrule", r"\end{tabular}"]
    if notes:
        lines += [r"\par\smallskip", rf"\parbox{{\linewidth}}{{\footnotesize {notes}}}"]
    return "\n".join([*lines, r"\end{table}", ""])
