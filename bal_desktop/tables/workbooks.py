"""Reading the sheets of an xlsx, xls or ods file."""

import io
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import iterparse

import python_calamine

Span = tuple[int, int, int]
"""A cell that is merged downwards: its column, and its first and last row, all from 0."""

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Workbook:
    """A workbook in memory. Opening and reading it raise `python_calamine.CalamineError` if it is not sound."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == python_calamine.SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == python_calamine.SheetVisibleEnum.Visible]

    def rows(self, name: str) -> Iterator[list[str]]:
        """Yield a sheet's cells as text. A cell that is merged over several rows stands in each of them."""
        try:
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
            spans = [(left, top, bottom) for (top, left), (bottom, _) in sheet.merged_cell_ranges]
        except python_calamine.MergedCellsNotSupported:
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
            spans = list(self._ods_spans(name))
        if sheet.start is None:
            return

        last_rows = {(top, column): bottom for column, top, bottom in spans}
        carried: dict[int, tuple[str, int]] = {}
        indent = [""] * sheet.start[1]
        for number, values in enumerate(sheet.iter_rows()):
            cells = indent + [_as_text(value) for value in values]
            for column in range(len(cells)) if last_rows else ():
                text, last_row = carried.get(column, ("", -1))
                if number <= last_row:
                    cells[column] = text
                elif (number, column) in last_rows:
                    carried[column] = (cells[column], last_rows[number, column])
            yield cells

    def _ods_spans(self, name: str) -> Iterator[Span]:
        """Find the merged cells of an ods sheet, which calamine does not report."""
        markup = zipfile.ZipFile(io.BytesIO(self._content)).read("content.xml")
        if b"number-rows-spanned" not in markup:
            return
        sheet = ""
        row = 0
        for event, element in iterparse(io.BytesIO(markup), events=("start", "end")):
            if event == "start" and element.tag == f"{_ODS}table":
                sheet = element.get(f"{_ODS}name", "")
                row = 0
            elif event == "end" and element.tag == f"{_ODS}table-row":
                column = 0
                for cell in element if sheet == name else ():
                    height = int(cell.get(f"{_ODS}number-rows-spanned", 1))
                    if height > 1:
                        yield column, row, row + height - 1
                    column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                row += int(element.get(f"{_ODS}number-rows-repeated", 1))
                element.clear()


def _as_text(value: object) -> str:
    # A workbook keeps every number as a float.
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < 1e15 else f"{value:.14E}"
    return str(value)
