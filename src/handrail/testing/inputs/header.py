"""Finding a data file's header and separator, by the names that the cases ask for."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.refusal import refusal, shortened
from handrail.testing.plan.batch import column_for

_SEARCHED_RECORDS = 100
_ALIKE = 0.6
# A spreadsheet that did not understand the line saves it again in quotes, or padded like any other row.
_DECLARATION = re.compile(r'\n*("?)sep=([^"\n])\1[,;\t ]*$', re.IGNORECASE | re.MULTILINE)

_EMPTY = Text(
    "There is no data. Write the column names on the first line, and a row for each test below them.",
    "没有数据。请在第一行写列名，其下每行写一组测试数据。",
)
OPEN_QUOTE = Text(
    'A quote that opens in this row is not closed where its cell ends. Close it, and write a quote in a cell as "".',
    '本行的引号没有在单元格结束处闭合。请补上引号；单元格内的引号写作 ""。',
)
_TWO_SEPARATORS = Text(
    "The header can be split at {one!r} or at {other!r}. Say which with a first line such as sep={one}",
    "表头既可按 {one!r} 也可按 {other!r} 分列。请在第一行注明，例如 sep={one}",
)
_TWO_HEADERS = Text(
    'This row names the placeholders, but the one above looks like the header. Make ${{{name}}} and "{nearest}" agree '
    "or, if that row is a title, put an empty line below it.",
    "本行含有占位符的名称，但上一行更像表头。请让 ${{{name}}} 与“{nearest}”一致；若上一行是标题，请在其下加一个空行。",
)
_UNNAMED = Text(
    "Column {number} has an empty name. Name it, or delete the column.", "第 {number} 列的列名为空。请命名或删除该列。"
)
_REPEATED = Text('The column name "{name}" is repeated. Rename or delete one.', "列名“{name}”重复。请改名或删除其一。")
_MISSING = Text(
    'There is no column for ${{{name}}}{used}. The nearest is "{nearest}"; the columns are: {columns}. Correct the '
    "placeholder or the header, whose names are separated by commas, semicolons or tabs.",
    "没有与 ${{{name}}}{used}对应的列。最接近的是“{nearest}”；现有的列：{columns}。"
    "请修改占位符或表头（列名之间用半角逗号、分号或制表符分隔）。",
)
_SEVERAL = Text(
    "${{{name}}}{used} fits several columns that differ only in letter case: {columns}. Spell it like one of them.",
    "${{{name}}}{used}对应多个仅大小写不同的列：{columns}。请与其中一列的写法保持一致。",
)


@dataclass(frozen=True, slots=True)
class Header:
    names: list[str]
    """Trimmed, and without the empty ones at the end."""
    line: int
    separator: str
    is_spaced: bool = False
    """A space follows every separator."""


def find_header(document: Document, placeholders: Mapping[str, Text]) -> Header:
    """The first row that names every placeholder. Each placeholder comes with where it is used."""
    wanted = {name.casefold() for name in placeholders}
    candidates: list[Header] = []
    fitting: list[Header] = []
    for records in _readings(document):
        for record in records:
            candidates.append(record)
            if _named(record, wanted) == len(wanted):
                fitting.append(record)
                break
    if not candidates:
        raise refusal(document.path, None, _EMPTY)
    if not fitting:
        raise _lacking(document, candidates, placeholders)

    header, *others = sorted(fitting, key=lambda record: (record.line, -len(record.names)))
    for other in others:
        if other.line == header.line and len(other.names) > 1:
            raise refusal(document.path, header.line, _TWO_SEPARATORS, one=header.separator, other=other.separator)
    _require_sound(document, header, placeholders)
    for record in candidates:
        if (record.line, record.separator) == (header.line - 1, header.separator):
            _require_title(document, record, header, wanted)
    return header


def separators(document: Document) -> tuple[str, int]:
    """The separators to try, the likeliest first, and how many lines a `sep=` declaration takes at the top."""
    if declared := _DECLARATION.match(document.text):
        return declared[2], declared[0].count("\n") + 1
    return "\t,;" if document.path.suffix.lower() == ".tsv" else ",;\t", 0


def _readings(document: Document) -> Iterator[Iterator[Header]]:
    """The first records under each possible separator, the file's usual one first."""
    possible, skipped = separators(document)
    for separator in possible:
        yield islice(_records(document.text, separator, skipped), _SEARCHED_RECORDS)


def _records(text: str, separator: str, skipped: int) -> Iterator[Header]:
    # Not strict: a title may hold any quotes, and the separator may be the wrong one.
    reader = csv.reader(islice(io.StringIO(text), skipped, None), delimiter=separator)
    line = skipped + 1
    with suppress(csv.Error):
        for cells in reader:
            names = [cell.strip() for cell in cells]
            while names and not names[-1]:
                names.pop()
            if names:
                is_spaced = len(names) > 1 and all(cell.startswith(" ") for cell in cells[1 : len(names)])
                yield Header([_unquoted(name) for name in names] if is_spaced else names, line, separator, is_spaced)
            line = skipped + reader.line_num + 1


def _unquoted(name: str) -> str:
    return name[1:-1].strip() if len(name) > 1 and name[0] == name[-1] == '"' else name


def _named(record: Header, wanted: set[str]) -> int:
    return len(wanted.intersection(name.casefold() for name in record.names))


def _require_sound(document: Document, header: Header, placeholders: Mapping[str, Text]) -> None:
    limits.COLUMNS.require(len(header.names), document.path, header.line)
    if "" in header.names:
        raise refusal(document.path, header.line, _UNNAMED, number=header.names.index("") + 1)
    counts = Counter(header.names)
    for name, count in counts.items():
        if count > 1:
            raise refusal(document.path, header.line, _REPEATED, name=shortened(name))
    for name, used in placeholders.items():
        if name not in counts and column_for(name, header.names) is None:
            alike = [column for column in header.names if column.casefold() == name.casefold()]
            raise refusal(document.path, header.line, _SEVERAL, name=name, used=used, columns=_listed(alike))


def _require_title(document: Document, above: Header, header: Header, wanted: set[str]) -> None:
    """Under `username,password`, the values `user,pass` would pass for the header of `${user}`."""
    if len(above.names) == len(header.names) > 1 and all(above.names):
        for upper, name in zip(above.names, header.names, strict=True):
            if name.casefold() in wanted and _likeness(name, upper) >= _ALIKE:
                raise refusal(document.path, header.line, _TWO_HEADERS, name=name, nearest=shortened(upper))


def _lacking(document: Document, candidates: list[Header], placeholders: Mapping[str, Text]) -> UserError:
    """What is wrong with the row that was most likely meant as the header."""
    wanted = {name.casefold() for name in placeholders}
    header = max(candidates, key=lambda record: (_named(record, wanted), _fullness(record), -record.line))
    present = {name.casefold() for name in header.names}
    name = next(name for name in placeholders if name.casefold() not in present)
    if any("\n" in column and name.casefold() in column.casefold() for column in header.names[-1:]):
        return refusal(document.path, header.line, OPEN_QUOTE)
    columns = [column for column in header.names if column][: limits.COLUMNS.most]
    nearest = max(columns, key=lambda column: _likeness(name, column))
    said = {"name": shortened(name), "nearest": shortened(nearest), "columns": _listed(columns)}
    return refusal(document.path, header.line, _MISSING, used=placeholders[name], **said)


def _fullness(record: Header) -> int:
    """A title fills fewer cells than a header does, and a data row often has numbers."""
    return sum(any(map(str.isalpha, name)) for name in record.names)


def _likeness(first: str, other: str) -> float:
    return SequenceMatcher(None, shortened(first).casefold(), shortened(other).casefold()).ratio()


def _listed(columns: list[str]) -> str:
    return shortened(", ".join(f'"{column}"' for column in columns), 300)
