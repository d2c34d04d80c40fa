"""Reads the sheets of an ods workbook. Runs of empty cells and rows are counted, and never held."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from whyword.data.tables.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS, SHEET_CELLS_HOWEVER_EMPTY
from whyword.data.tables.readers.workbooks.extent import far_cell, require_few_cells
from whyword.errors import InputError

_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_CLOCK = re.compile(r"PT([0-9]+)H([0-9]+)M([0-9.]+)S")
_CHARACTERS = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}


def sheets(archive: ZipFile) -> dict[str, list[tuple[int, list[object]]]]:
    """Returns each sheet's rows that have a value, with their numbers from 1."""
    found = {}
    rows: list[tuple[int, list[object]]] = []
    number = width = copied = 0
    with archive.open("content.xml") as stream:
        for _, element in iterparse(stream):
            if element.tag == f"{_TABLE}table-row":
                repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                if cells := _cells(element, number + 1):
                    width, copied = max(width, len(cells)), copied + (repeats - 1) * len(cells)
                    require_few_cells((len(rows) + repeats) * width)
                    if copied > SHEET_CELLS_HOWEVER_EMPTY:
                        raise far_cell(number + repeats, len(cells))
                    rows += ((number + step, cells) for step in range(1, repeats + 1))
                number += repeats
                element.clear()
            elif element.tag == f"{_TABLE}table":
                found[element.get(f"{_TABLE}name", "")] = rows
                rows, number, width = [], 0, 0
    return found


def _cells(row: Element, number: int) -> list[object]:
    cells: list[object] = []
    column = 0
    for cell in row:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if str(value := _value(cell)).strip():
            if column + repeats > MAX_COLUMNS:
                raise far_cell(number, column + repeats)
            cells += [""] * (column - len(cells)) + [value] * repeats
        column += repeats
    return cells


def _value(cell: Element) -> object:
    """Returns the stored value, which the cell's paragraphs only display, or else the text of those."""
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "percentage" | "currency":
            return float(cell.attrib[f"{_OFFICE}value"])
        case "boolean":
            return cell.attrib[f"{_OFFICE}boolean-value"].lower() in ("true", "1")
        case "date":
            return cell.attrib[f"{_OFFICE}date-value"].replace("T", " ")
        case "time" if clock := _CLOCK.fullmatch(cell.attrib[f"{_OFFICE}time-value"]):
            return ":".join(clock.groups())
    paragraphs = ("".join(_pieces(each)) for each in cell if each.tag in (f"{_TEXT}p", f"{_TEXT}h"))
    return cell.get(f"{_OFFICE}string-value", "\n".join(paragraphs))


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag in _CHARACTERS:
            if (count := int(child.get(f"{_TEXT}c", 1))) > MAX_LINE_CHARACTERS:
                raise InputError(f"A cell has over {MAX_LINE_CHARACTERS:,} characters. Split its text.")
            yield _CHARACTERS[child.tag] * count
        elif child.tag.startswith(_TEXT):  # a comment or a drawing is no part of the text
            yield from _pieces(child)
        yield child.tail or ""
