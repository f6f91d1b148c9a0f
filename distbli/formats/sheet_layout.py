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
        if "suggested" in parts:
            sure = f'{cell["confidence"]}>={_DOUBTFUL},{cell["origin"]}<>"word by word"'
            rules[_AMBER] = f"NOT(AND({sure},EXACT({cell[language]},{cell['suggested']})))"
            sheet.set_column(parts["suggested"], parts["suggested"], None, faint, {"hidden": True})
            for part, width in (("origin", 13), ("alternatives", 32)):
                sheet.set_column(parts[part], parts[part], width, faint)
        for colour, rule in rules.items():
            look = {"type": "formula", "criteria": f"={rule}", "format": fills[colour]}
            sheet.conditional_format(
                1, at[language], rows, at[language], look | {"stop_if_true": 1}
            )
