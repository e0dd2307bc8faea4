"""A workbook's numbers as its cells show them. The reader gives 0.15 for `15%`, and 7 for `007`."""

import decimal
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

Formats = dict[tuple[int, int], str]
"""By row and column, from 0."""

_BUILT_IN = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_PADDING = re.compile(r"[_*].|\[[^$\]]*\]")
_LITERAL = r'(?:"[^"]*"|\\.|\[\$[^\]]*\]|[$¥€£ ])*'
_NUMBER = re.compile(rf"({_LITERAL})([#,]*0+(?:\.0+#*)?%?)({_LITERAL})")
_QUOTING = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]')
_PLACE = re.compile(r"([A-Z]+)(\d+)")


def formats_of(data: bytes, sheet: str) -> Formats:
    """The formats of a sheet's plain numbers, percentages and amounts. Those of an .xls cannot be read."""
    unreadable = (zipfile.BadZipFile, KeyError, StopIteration, ElementTree.ParseError)
    with suppress(*unreadable), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if styles := _styles(archive):
            return dict(_cells(archive, _part_of(archive, sheet), styles))
    return {}


def shown(number: float, code: str) -> str:
    from babel.numbers import format_decimal

    parts = _NUMBER.fullmatch(code)
    assert parts
    with decimal.localcontext(rounding=decimal.ROUND_HALF_UP, prec=decimal.MAX_PREC):
        digits = format_decimal(decimal.Decimal(f"{abs(number):.15g}"), parts[2], locale="en")
    before, after = (_QUOTING.sub(lambda quoted: "".join(quoted.groups("")), text) for text in (parts[1], parts[3]))
    return f"{'-' if number < 0 else ''}{before}{digits}{after}".strip()


def _styles(archive: zipfile.ZipFile) -> dict[str, str]:
    """By its position, the format of each style that has one."""
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {entry.get("numFmtId", ""): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/*")}
    codes = {id: _PADDING.sub("", code).partition(";")[0] for id, code in (_BUILT_IN | own).items()}
    used = (codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {str(position): code for position, code in enumerate(used) if len(code) < 50 and _NUMBER.fullmatch(code)}


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    workbook, links = (
        ElementTree.fromstring(archive.read(name)) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    entry = next(entry for entry in workbook.iterfind("{*}sheets/*") if entry.get("name") == sheet)
    id = next(value for name, value in entry.items() if name.endswith("}id"))
    return posixpath.join("/xl", next(link.attrib["Target"] for link in links if link.get("Id") == id))[1:]


def _cells(archive: zipfile.ZipFile, part: str, styles: dict[str, str]) -> Iterator[tuple[tuple[int, int], str]]:
    with archive.open(part) as source:
        for _, element in ElementTree.iterparse(source):
            code = len(element) and element.tag.endswith("}c") and styles.get(element.get("s", "0"))
            if code and (place := _PLACE.fullmatch(element.get("r", ""))):
                column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(place[1])))
                yield (int(place[2]) - 1, column - 1), code
            element.clear()
