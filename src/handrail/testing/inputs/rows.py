"""Reading the rows under a data file's header."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.header import OPEN_QUOTE, Header
from handrail.testing.inputs.refusal import refusal
from handrail.testing.plan.batch import Row

_NO_ROWS = Text(
    "There is no data below this header. Add a row for each test.", "表头之下没有数据。请每行添加一组测试数据。"
)
_LEFT_OUT = Text(
    "{file}: the rows from line {line} on hold only separators, and are left out. To test empty values, start such a "
    'row with "".',
    '{file}：从第 {line} 行起的各行只有分隔符，已略去。若要测试空值，请在该行开头写 ""。',
)
_FIELD_COUNT = Text(
    "The number of fields is {found} in this row and {expected} in the header. Give each column one field, and put "
    "double quotes around a value that holds {separator!r}.",
    "本行有 {found} 个字段，表头有 {expected} 个。请为每列填一个字段；含有 {separator!r} 的值请加半角双引号。",
)
_UNNAMED = Text(
    "Column {number} holds a value but has an empty name in the header. Name the column, or put double quotes around "
    "a value that holds {separator!r}.",
    "第 {number} 列有值，但表头中的列名为空。请为该列命名；含有 {separator!r} 的值请加半角双引号。",
)
_LONG_VALUE = Text(
    "A quote in this row is not closed, or a value exceeds the limit of {most:,} characters. Close the quote or "
    "shorten the value.",
    "本行的引号没有闭合，或某个值超过了 {most:,} 个字符的上限。请补上引号或缩短该值。",
)


def read_rows(document: Document, header: Header) -> tuple[list[Row], list[Text]]:
    """The rows, and what the person should know about them."""
    table = records(document, header.separator, header.line, is_spaced=header.is_spaced)
    padded = len(next(table)[1])
    width = len(header.names)
    found: list[tuple[int, list[str]]] = []
    first_length = 0
    for line, cells in table:
        # Under a single column, spaces are a value.
        if not cells or (width > 1 and len(cells) == 1 and not cells[0].strip()):
            continue
        first_length = first_length or len(cells)
        # A separator after every row is padding. After only some, it may be a comma that has shifted their values.
        uneven = len(cells) != first_length and max(len(cells), first_length) > padded
        if uneven and len(cells) <= padded:
            raise _miscounted(document, header, found[0][0], first_length)
        if uneven or len(cells) < width or any(cell.strip() for cell in cells[padded:]):
            raise _miscounted(document, header, line, len(cells))
        for number, cell in enumerate(cells[width:], width + 1):
            if cell.strip():
                raise refusal(document.path, line, _UNNAMED, number=number, separator=header.separator)
        found.append((line, cells[:width]))
        limits.ROWS.require(len(found), document.path, line)
        limits.VALUES.require(len(found) * width, document.path, line)
    lines, notes = document.text.split("\n"), []
    while found and _is_bare(lines[found[-1][0] - 1], header.separator):
        notes = [_LEFT_OUT.format(file=document.path.name, line=found.pop()[0])]
    if not found:
        raise refusal(document.path, header.line, _NO_ROWS)
    return [Row(values=dict(zip(header.names, cells, strict=True)), line=line) for line, cells in found], notes


def _is_bare(line: str, separator: str) -> bool:
    """As a spreadsheet saves a row that was once formatted or filled."""
    return separator in line and not line.strip(f"{separator} ")


def records(
    document: Document, separator: str, first: int, *, is_spaced: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """From the `first` line on, each with the line where it starts."""
    lines = islice(io.StringIO(document.text), first - 1, None)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=is_spaced)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        problem = _LONG_VALUE if "field limit" in str(error) else OPEN_QUOTE
        raise refusal(document.path, line, problem, most=csv.field_size_limit()) from None


def _miscounted(document: Document, header: Header, line: int, found: int) -> UserError:
    expected = len(header.names)
    return refusal(document.path, line, _FIELD_COUNT, found=found, expected=expected, separator=header.separator)
