"""Putting cases and data rows together as a batch."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.cases import read_cases
from handrail.testing.inputs.document import DATA_FILE, read_document
from handrail.testing.inputs.header import find_header
from handrail.testing.inputs.refusal import refusal, shortened
from handrail.testing.inputs.rows import read_rows
from handrail.testing.plan.batch import PLACEHOLDER, Batch, Case, column_for
from handrail.testing.plan.generated import GENERATED

_ESCAPED = re.compile(r"\$\\\{([^{}]*)\}")
"""Markdown shows `$\\{name}` as `${name}`. A doubled `$` would be a price, and a backslash in front a Windows path."""
_NAME = re.compile(r"[\w .-]+")

_NO_TASK = Text("The task is empty. Say what to do and what should be true.", "任务为空。请写明要做什么、预期是什么。")
_NO_DATA = Text(
    "${{{name}}} needs a value. Give a data file with that column (--data or /test-data), or write the value in its "
    "place. For a password from the environment write ${{secret:{name}}}, and for these very characters $\\{{{name}}}.",
    "${{{name}}} 没有取值。请提供含有该列的数据文件（--data 或 /test-data），或直接写出它的值。"
    "若是环境变量中的密码，请写成 ${{secret:{name}}}；若指的就是这几个字符，请写成 $\\{{{name}}}。",
)
_NOT_LITERAL = Text(
    "$\\{{{name}}} cannot be kept as written, because that name stands for a value in this run. Use another name.",
    "$\\{{{name}}} 无法按原样保留，因为该名称在本次运行中代表一个值。请换一个名称。",
)
_NO_PLACEHOLDER = Text(
    "No placeholder is used, so every row of {data} would run the same test. Write ${{column name}} where a value "
    "belongs, or leave out the data file.",
    "没有使用占位符，{data} 的每一行都会运行相同的测试。请在需要取值处写 ${{列名}}，或不使用数据文件。",
)
_USED = Text(" (used in {path}, line {line})", "（见 {path} 第 {line} 行）")


def read_batch(cases: Path | str, data: Path | None = None) -> Batch:
    """`cases` is a case file or, as a string, one task. Each file is read once."""
    if isinstance(cases, str):
        if not cases.strip():
            raise UserError(_NO_TASK)
        path, text, batch = None, cases, Batch(cases=[Case(text=cases)])
    else:
        path, (batch, text) = cases, read_cases(cases)

    uses = Counter(name for template in _templates(batch) for name in PLACEHOLDER.findall(template))
    lines = _first_lines(text)
    # A generated value needs no column. With a data file and no other placeholder, such a name is a column's.
    if (
        columns := Counter({name: n for name, n in uses.items() if not GENERATED.fullmatch(f"${{{name}}}")})
    ) or not data:
        uses = columns
    if data is None:
        # What cannot be a name, such as `${7*7}`, is an input of the test.
        if name := next(filter(_NAME.fullmatch, uses), None):
            raise refusal(path, lines.get(name), _NO_DATA, name=shortened(name))
        uses.clear()
    else:
        if not uses:
            raise refusal(path, None, _NO_PLACEHOLDER, data=data)
        table = read_document(data, DATA_FILE)
        used = {
            name: _USED.format(path=path.name, line=lines[name]) if path and name in lines else Text("", " ")
            for name in uses
        }
        header = find_header(table, used)
        batch.rows, notes = read_rows(table, header)
        batch.notes += notes
        batch.sources.append(
            table.source.model_copy(update={"separator": header.separator, "header_line": header.line})
        )
    _require_within_limits(batch, uses, data or path)
    _unescape(batch, path)
    return batch


def _unescape(batch: Batch, path: Path | None) -> None:
    """A placeholder that nothing has a value for stays as it is from here on."""

    def literal(escaped: re.Match[str]) -> str:
        name, written = escaped[1], f"${{{escaped[1]}}}"
        is_a_column = batch.rows and column_for(name.partition("|")[0], batch.rows[0].values)
        if is_a_column or GENERATED.fullmatch(written) or not PLACEHOLDER.fullmatch(written):
            raise refusal(path, None, _NOT_LITERAL, name=shortened(name))
        return written

    unescaped = partial(_ESCAPED.sub, literal)
    batch.background = unescaped(batch.background)
    batch.cases = [case.reworded(unescaped) if _ESCAPED.search(case.text) else case for case in batch.cases]


def _templates(batch: Batch) -> Iterator[str]:
    yield batch.background
    yield from (case.text for case in batch.cases)


def _first_lines(text: str) -> dict[str, int]:
    """The line on which each placeholder first appears."""
    lines: dict[str, int] = {}
    line, counted = 1, 0
    for placeholder in PLACEHOLDER.finditer(text):
        line += text.count("\n", counted, placeholder.start())
        counted = placeholder.start()
        lines.setdefault(placeholder[1], line)
    return lines


def _require_within_limits(batch: Batch, uses: Counter[str], path: Path | None) -> None:
    """By arithmetic, so that a batch too large to fill in is never filled in."""
    cases, rows = len(batch.cases), len(batch.rows) or 1
    columns = list(batch.rows[0].values) if batch.rows else []
    limits.INSTANCES.require(cases * rows, path)
    limits.VALUES.require(cases * rows * len(columns), path)

    lengths = {column: sum(len(row.values[column]) for row in batch.rows) for column in columns}
    in_background = Counter(PLACEHOLDER.findall(batch.background))
    size = rows * (sum(len(case.text) for case in batch.cases) + cases * len(batch.background))
    for name, count in uses.items():
        size += (count + in_background[name] * (cases - 1)) * lengths[column_for(name, columns) or name]
    # Every instance also carries its whole row.
    size += cases * sum(rows * len(column) + length for column, length in lengths.items())
    limits.FILLED_TEXT.require(size, path)
