"""How a term sheet looks in a spreadsheet: doubtful cells stand out, and statuses are picked."""

from collections.abc import Sequence
from typing import Any

from distbli.core.review import APPROVED, REJECTED

_DOUBTFUL = 0.5
_GREEN, _RED, _AMBER, _GREY = "#C6EFCE", "#FFC7CE", "#FFEB9C", "#666666"


def dress_for_review(columns: Sequence[str], book: Any, sheet: Any, rows: int) -> None:
    """Give XlsxWriter's worksheet of these columns its lists, colours and widths."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    sheet.freeze_panes(1, 1)
    at = {name: place for place, name in enumerate(columns)}
    fills = {colour: book.add_format({"bg_color": colour}) for colour in (_GREEN, _RED, _AMBER)}
    faint = book.add_format({"font_color": _GREY, "num_format": "@"})
    for language in (name for name in columns if f"{name}_status" in at):
        parts = {name.removeprefix(f"{language}_"): place for name, place in at.items()}
        cell = {part: xl_rowcol_to_cell(1, place) for part, place in parts.items()}
        choice = {"validate": "list", "source": [APPROVED, REJECTED]}
        sheet.data_validation(1, parts["status"], rows, parts["status"], choice)
        rules = {_GREEN: f'{cell["status"]}="{APPROVED}"', _RED: f'{cell["status"]}="{REJECTED}"'}
        # A language that is only carried along lacks the columns that a reviewer has deleted.
        if {"suggested", "confidence", "origin"} <= parts.keys():
            sure = f'{cell["confidence"]}>={_DOUBTFUL},{cell["origin"]}<>"word by word"'
            rules[_AMBER] = f"NOT(AND({sure},EXACT({cell[language]},{cell['suggested']})))"
        for part, width in (("origin", 13), ("alternatives", 32), ("suggested", None)):
            if (place := at.get(f"{language}_{part}")) is not None:
                sheet.set_column(place, place, width, faint, {"hidden": width is None})
        for colour, rule in rules.items():
            look = {"type": "formula", "criteria": f"={rule}", "format": fills[colour]}
            sheet.conditional_format(
                1, at[language], rows, at[language], look | {"stop_if_true": 1}
            )
