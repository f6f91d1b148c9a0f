"""Changing cells of a worksheet, and nothing else in its workbook.

A library that loads and saves the whole workbook drops what it does not know: the results of
formulas, threaded comments, shapes. So the worksheet's own XML is edited.
"""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import takewhile
from xml.sax.saxutils import escape

from lxml import etree
from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries

from distbli.formats.tables.workbook_parts import Element, Package
from distbli.formats.tables.workbooks import MAX_ROWS, require_fitting

_NAMESPACE = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
_TEXT_FORMAT, _DECIMAL_FORMAT = "49", "2"  # Excel's own ids of @ and 0.00
# Excel refuses a file whose elements are out of this order. Any others follow.
_ORDER = [
    *("sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData", "sheetCalcPr"),
    *("sheetProtection", "protectedRanges", "scenarios", "autoFilter", "sortState"),
    *("dataConsolidate", "customSheetViews", "mergeCells", "phoneticPr", "conditionalFormatting"),
    *("dataValidations", "numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs"),
    *("cellStyles", "dxfs"),
]


def cell_name(row: int, column: int) -> str:
    """A cell's name, such as B2. Rows count from 1, as in a spreadsheet, and columns from 0."""
    return f"{get_column_letter(column + 1)}{row}"


class Worksheet:
    """The worksheet `title` of the workbook `data`, or its first."""

    def __init__(self, data: bytes, title: str | None = None) -> None:
        self._package = package = Package(data)
        worksheets = package.worksheets()
        self._title = title or next(iter(worksheets))
        self._root = package.xml(worksheets[self._title])
        self._tables = package.related(worksheets[self._title], "table").values()
        self._rows: dict[int, Element] = {}
        self._cells: dict[int, dict[int, Element]] = {}  # by row and column
        self._added: dict[int, str] = {}  # the names of new columns
        self._column_styles: dict[int, str | None] = {}
        self.last_row = self._width = number = 0
        for row in self._root.find("{*}sheetData").iterchildren("{*}row"):
            number, column = int(row.get("r", number + 1)), -1
            row.set("r", str(number))
            self._rows[number], self._cells[number] = row, {}
            for cell in row.iterchildren("{*}c"):
                letters = cell.get("r", "").rstrip("0123456789")
                column = column_index_from_string(letters) - 1 if letters else column + 1
                if not letters:
                    cell.set("r", cell_name(number, column))
                self._cells[number][column] = cell
                if len(cell):
                    self.last_row, self._width = number, max(self._width, column + 1)
        self._old_size = self.last_row, self._width

    def is_computed(self, row: int, column: int) -> bool:
        """Whether a cell holds a formula, or the error of one."""
        cell = self._cells.get(row, {}).get(column)
        return cell is not None and (cell.get("t") == "e" or cell.find("{*}f") is not None)

    def set(self, row: int, column: int, value: str | float | None) -> None:
        """Give a cell a text or a number, or empty it. It keeps its look."""
        if value is None and column not in self._cells.get(row, ()):
            return
        cell = self._cell(row, column)
        cell.attrib.pop("t", None)
        del cell[:]
        if isinstance(value, str):
            require_fitting(value)
            cell.set("t", "inlineStr")
            text = _add(_add(cell, "is"), "t", **{_XML_SPACE: "preserve"})
            text.text = _escaped(value)
        elif value is not None:
            _add(cell, "v").text = str(value)
        self.last_row, self._width = max(self.last_row, row), max(self._width, column + 1)

    def append(self, columns: Sequence[Sequence[str | float | None]]) -> None:
        """Add the rows of these columns below the last, far sooner than `set` would.

        Their cells cannot be changed afterwards.
        """
        first, written = self.last_row + 1, []
        for column, values in enumerate(columns):
            letters, style = get_column_letter(column + 1), self._column(column).get("style", "0")
            cells = []
            for row, value in enumerate(values, first):
                if value is None:
                    cells.append("")
                elif isinstance(value, str):
                    require_fitting(value)
                    text = f'<t xml:space="preserve">{escape(_escaped(value))}</t>'
                    cells.append(
                        f'<c r="{letters}{row}" s="{style}" t="inlineStr"><is>{text}</is></c>'
                    )
                else:
                    cells.append(f'<c r="{letters}{row}" s="{style}"><v>{value}</v></c>')
            written.append(cells)
        for number, row_cells in enumerate(zip(*written, strict=True), first):
            xml = f'<row xmlns="{_NAMESPACE[1:-1]}" r="{number}">{"".join(row_cells)}</row>'
            self._rows[number], self.last_row = etree.fromstring(xml), number
            self._root.find("{*}sheetData").append(self._rows[number])

    def add_column(self, header_row: int, name: str) -> int:
        """Start a column of text to the right of all others, and return its place."""
        column = self._width
        self.format_column(column, width=len(name) + 4 if len(name) > 8 else 16)
        self._style_column(column, _TEXT_FORMAT)
        first_header = next(iter(self._cells[header_row].values()))
        self._cell(header_row, column).set("s", first_header.get("s", "0"))
        self.set(header_row, column, name)
        self._added[column] = name
        return column

    def format_column(
        self, column: int, *, width: int = 0, is_decimal: bool = False, is_hidden: bool = False
    ) -> None:
        """Change the look of a column."""
        element = self._column(column)
        if width:
            element.attrib.update({"width": str(width), "customWidth": "1"})
        if is_decimal:
            self._style_column(column, _DECIMAL_FORMAT)
        element.set("hidden", str(int(is_hidden)))

    def fold(self, first: int, last: int) -> None:
        """Hide these columns under a plus sign, which stands above the column before them."""
        for column in range(first, last + 1):
            self._column(column).attrib.update({"hidden": "1", "outlineLevel": "1"})
        self._column(first - 1).set("collapsed", "1")
        _section(self._root, "sheetFormatPr").set("outlineLevelCol", "1")
        properties = _section(self._root, "sheetPr")
        if properties.find("{*}outlinePr") is None:
            _add(properties, "outlinePr", summaryRight="0")

    def offer(self, first_row: int, column: int, options: Sequence[str]) -> None:
        """Let the cells of a column, from `first_row` down, be picked from a list."""
        rules = _section(self._root, "dataValidations")
        rule = _add(rules, "dataValidation", type="list", allowBlank="1", showErrorMessage="1")
        rule.set("sqref", _down_from(first_row, column))
        _add(rule, "formula1").text = f'"{",".join(options)}"'
        rules.set("count", str(len(rules)))

    def colour(self, first_row: int, column: int, conditions: Mapping[str, str]) -> None:
        """Give each cell from `first_row` down the first colour whose formula holds for it."""
        fills = _section(self._styles(), "dxfs")
        priorities = [int(rule.get("priority", 0)) for rule in self._root.iter("{*}cfRule")]
        rules = _insert(self._root, "conditionalFormatting")
        rules.set("sqref", _down_from(first_row, column))
        for priority, colour in enumerate(conditions, max(priorities, default=0) + 1):
            rule = _add(rules, "cfRule", type="expression", stopIfTrue="1")
            rule.attrib.update({"dxfId": str(len(fills)), "priority": str(priority)})
            _add(rule, "formula").text = conditions[colour]
            _add(
                _add(_add(_add(fills, "dxf"), "fill"), "patternFill"), "bgColor", rgb=f"FF{colour}"
            )
        fills.set("count", str(len(fills)))

    def to_bytes(self) -> bytes:
        """The workbook with its changes."""
        for dimension in self._root.iterchildren("{*}dimension"):
            dimension.set("ref", f"A1:{cell_name(max(self._rows), self._width - 1)}")
        self._extend_filter()
        for part in self._tables:
            self._extend_table(self._package.xml(part))
        for calculation in self._package.xml(self._package.workbook).iterchildren("{*}calcPr"):
            calculation.set("fullCalcOnLoad", "1")  # formulas may depend on what has changed
        return self._package.to_bytes()

    def _extend_filter(self) -> None:
        """Sorting by a filter that lacked the new columns would tear the rows apart."""
        if (auto_filter := self._root.find("{*}autoFilter")) is None:
            return
        auto_filter.set("ref", area := self._extended(auto_filter.get("ref")))
        workbook = self._package.xml(self._package.workbook)
        titles = [sheet.get("name") for sheet in workbook.iter("{*}sheet")]
        for name in workbook.iter("{*}definedName"):
            is_of_sheet = name.get("localSheetId") == str(titles.index(self._title))
            if is_of_sheet and name.get("name") == "_xlnm._FilterDatabase":
                fixed_area = re.sub(r"([A-Z]+|\d+)", r"$\1", area)
                name.text = f"{name.text.rpartition('!')[0]}!{fixed_area}"

    def _extend_table(self, table: Element) -> None:
        """The same for what Excel calls a table, if it reaches the sheet's last row and column."""
        _, _, width, last_row = range_boundaries(table.get("ref"))
        if (last_row, width) != self._old_size or table.get("totalsRowCount", "0") != "0":
            return
        for element in (table, *table.iterchildren("{*}autoFilter")):
            element.set("ref", self._extended(element.get("ref")))
        columns = table.find("{*}tableColumns")
        first_id = max(int(column.get("id")) for column in columns) + 1
        for column_id, name in enumerate(self._added.values(), first_id):
            _add(columns, "tableColumn", id=str(column_id), name=name)
        columns.set("count", str(len(columns)))

    def _extended(self, area: str) -> str:
        return f"{area.partition(':')[0]}:{cell_name(self.last_row, self._width - 1)}"

    def _cell(self, row: int, column: int) -> Element:
        if row not in self._rows:
            self._rows[row] = _add(self._root.find("{*}sheetData"), "row", r=str(row))
            self._cells[row] = {}
            if row < int(self._rows[row].getprevious().get("r")):  # empty rows may have a look
                self._rows[min(n for n in self._rows if n > row)].addprevious(self._rows[row])
        cells = self._cells[row]
        if column not in cells:
            cell = etree.Element(f"{_NAMESPACE}c", r=cell_name(row, column))
            if column not in self._column_styles:
                self._column_styles[column] = self._column(column).get("style")
            if style := self._column_styles[column]:
                cell.set("s", style)
            self._rows[row].insert(sum(other < column for other in cells), cell)
            self._rows[row].attrib.pop("spans", None)
            cells[column] = cell
        return cells[column]

    def _column(self, column: int) -> Element:
        """The element for one column's look, which is split off if it stands for several."""
        columns, number = _section(self._root, "cols"), column + 1
        for element in columns:
            first, last = int(element.get("min")), int(element.get("max"))
            if first <= number <= last:
                if first < number:
                    element.addprevious(before := deepcopy(element))
                    before.set("max", str(number - 1))
                if number < last:
                    element.addnext(after := deepcopy(element))
                    after.set("min", str(number + 1))
                break
        else:
            element = etree.Element(f"{_NAMESPACE}col", width="12")
            columns.insert(sum(int(other.get("min")) < number for other in columns), element)
        element.attrib.update({"min": str(number), "max": str(number)})
        return element

    def _style_column(self, column: int, number_format: str) -> None:
        styles = _section(self._styles(), "cellXfs")
        self._column_styles[column] = style = str(len(styles))
        self._column(column).set("style", style)
        plain = dict.fromkeys(("fontId", "fillId", "borderId"), "0")
        _add(styles, "xf", numFmtId=number_format, applyNumberFormat="1", **plain)
        styles.set("count", str(len(styles)))

    def _styles(self) -> Element:
        (part,) = self._package.related(self._package.workbook, "styles").values()
        return self._package.xml(part)


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _down_from(row: int, column: int) -> str:
    return f"{cell_name(row, column)}:{cell_name(MAX_ROWS, column)}"


def _add(parent: Element, tag: str, /, **attributes: str) -> Element:
    return etree.SubElement(parent, _NAMESPACE + tag, attributes)


def _insert(root: Element, tag: str) -> Element:
    """A new child of a worksheet or of the styles, in its right place."""
    earlier = {_NAMESPACE + name for name in _ORDER[: _ORDER.index(tag) + 1]}
    place = len(list(takewhile(lambda child: child.tag in earlier, root)))
    root.insert(place, element := etree.Element(_NAMESPACE + tag))
    return element


def _section(root: Element, tag: str) -> Element:
    found = root.find(_NAMESPACE + tag)
    return _insert(root, tag) if found is None else found
