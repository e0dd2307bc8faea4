"""Cases in a workbook or a CSV file."""

import csv
import datetime
import io
import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.cases.audit import audit
from handrail.testing.inputs.cases.cells import Cells
from handrail.testing.inputs.cases.number_formats import Formats, formats_of, shown
from handrail.testing.inputs.cases.outline import Draft, Line
from handrail.testing.inputs.cases.sections import find_cases
from handrail.testing.inputs.cases.tables import read_table
from handrail.testing.inputs.cases.tree import Reading
from handrail.testing.inputs.cases.vocabulary import CORE, is_a_defect, is_code, is_named_as_a_case, role_of
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.header import separators
from handrail.testing.inputs.refusal import refusal, shortened
from handrail.testing.inputs.rows import records
from handrail.testing.plan.batch import Batch

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_SEARCHED_ROWS = 100
_STEP = re.compile(r"(\d{1,2})[.、．)）](?!\d)")

_NO_CASES = Text(
    'No table of cases was found. It needs a header with a column named "ID" or "Title", and one named "Steps" or '
    '"Expected". The fullest row near the top has: {names}. If these are data rows, give the file with --data or '
    "/test-data.",
    "没有找到用例表。表头需要有“编号”或“标题”列，以及“步骤”或“预期”列。靠前且最完整的一行是：{names}。"
    "若这是数据行，请通过 --data 或 /test-data 提供。",
)
_NO_KEY = Text(
    'It is unclear whether each row is a case or a step. Add a column named "Title", and fill it in on the '
    "first row of each case.",
    "无法确定每一行是一条用例还是一个步骤。请添加“标题”列，并在每条用例的第一行填写。",
)
_BROKEN = Text(
    "This workbook cannot be opened ({reason}). Remove its password if it has one, and save it again as .xlsx.",
    "无法打开这个工作簿（{reason}）。若设有密码请先取消，再另存为 .xlsx。",
)
_LEFT_OUT = Text(
    "{file}: these sheets are hidden or hold no cases of their own, and are left out: {names}.",
    "{file}：以下工作表已隐藏或没有自己的用例，未读取：{names}。",
)


def read_delimited(document: Document) -> Batch:
    separator, skipped = _separator(document)
    rows: list[Cells] = []
    cells = 0
    for line, values in records(document, separator, skipped + 1):
        limits.CELLS.require(cells := cells + len(values), document.path, line)
        limits.SHEET_ROWS.require(len(rows) + 1, document.path, line)
        first, *others = [value.strip() for value in values] or [""]
        if rows and len(rows[-1].values) < len(rows[0].values) and _is_next_step(rows[-1].values[-1], first):
            rows[-1].values[-1:] = [f"{rows[-1].values[-1]}\n{first}", *others]
        else:
            rows.append(Cells(line, [first, *others]))
    if not (reading := _read_sheet(document.path, rows)):
        raise _no_cases(document.path, rows)
    audit(document.path, reading)
    return reading.batch(document.path)


def _is_next_step(cell: str, line: str) -> bool:
    """Numbered steps that were written without quotes break their row at each line."""
    above, below = _STEP.match(cell.rpartition("\n")[2]), _STEP.match(line)
    return bool(above and below and int(below[1]) == int(above[1]) + 1)


def has_a_header(document: Document) -> bool:
    """Whether a text file is really a sheet, as Excel's "Unicode Text" is."""
    first = document.text.lstrip().partition("\n")[0]
    roles = [role_of(name) for name in re.split("[\t,;]", first[:2000])]
    return len(set(filter(None, roles))) > 1 and any(role in CORE for role in roles)


def read_workbook(path: Path, data: bytes) -> Batch:
    readings: dict[str, Reading] = {}
    left_out: list[str] = []
    first: list[Cells] = []
    for name, rows in _sheets(path, data):
        first = first or rows or []
        if rows and not is_a_defect(name) and (reading := _read_sheet(_sheet(path, name), rows)):
            readings[name] = reading
        elif rows != []:
            left_out.append(f'"{name}"')
    for name in _indexes(readings):
        del readings[name]
        left_out.append(f'"{name}"')
    if not readings:
        raise _no_cases(path, first)
    for name, reading in readings.items():
        audit(_sheet(path, name), reading)
    if len(readings) == 1:
        batch = next(iter(readings.values())).batch(path)
    else:
        batch = Batch(cases=[])
        for name, reading in readings.items():
            above = [Line(0, name), *reading.shared]
            contexts = {id(draft.context): [*above, *draft.context] for draft in reading.drafts}
            for draft in reading.drafts:
                draft.context = contexts[id(draft.context)]
            cases = Reading(reading.drafts, []).batch(path).cases
            batch.cases += [case.model_copy(update={"tags": [*case.tags, name]}) for case in cases]
    if left_out:
        batch.notes.append(_LEFT_OUT.format(file=path.name, names=shortened(", ".join(left_out), 200)))
    return batch


def _indexes(readings: dict[str, Reading]) -> list[str]:
    """Beside written-out cases, the sheets of bare titles, or of results for the same ids."""
    written = {draft.own.id for reading in readings.values() for draft in reading.drafts if draft.own.steps}

    def is_repeat(draft: Draft) -> bool:
        return draft.is_mention or (not draft.own.steps and is_code(draft.own.id) and draft.own.id in written)

    names = [name for name, reading in readings.items() if all(map(is_repeat, reading.drafts))]
    return names if len(names) < len(readings) else []


def _sheet(path: Path, name: str) -> Path:
    """The name by which a message refers to the sheet."""
    return Path(f"{path} [{name}]")


def _read_sheet(path: Path, rows: list[Cells]) -> Reading | None:
    outline = list(read_table(path, rows))
    reading = find_cases(path, outline)
    drafts = reading.drafts
    is_blank = not any(draft.own.id or draft.own.title or draft.own.steps or draft.own.expectations for draft in drafts)
    if is_blank or any(is_a_defect(line.label) for line in drafts[0].lines[:2]):
        return None
    if not any(line.parts for line in outline) and len(drafts) == 1:
        lines = drafts[0].lines
        if not any(line.role in ("id", "title", "summary") or is_named_as_a_case(line.words) for line in lines):
            core = [line for line in lines if line.is_core and line.value]
            if len({line.role for line in core}) < 2 or len({line.label for line in core}) == len(core):
                return None
            raise refusal(path, core[0].number, _NO_KEY)
    return reading


def _no_cases(path: Path, rows: list[Cells]) -> UserError:
    fullest = max(rows[:_SEARCHED_ROWS], key=lambda row: len(row.filled), default=Cells(0, []))
    names = ", ".join(f'"{value}"' for value in fullest.values if value)
    return refusal(path, None, _NO_CASES, names=shortened(names, 300) or "-")


def _separator(document: Document) -> tuple[str, int]:
    """The one that gives the most known names in a row, else the most cells; and the lines above the table."""
    possible, skipped = separators(document)

    def fit(separator: str) -> tuple[int, int]:
        lines = islice(io.StringIO(document.text[: csv.field_size_limit()]), skipped, None)
        rows = list(islice(csv.reader(lines, delimiter=separator), _SEARCHED_ROWS))
        named = max((sum(bool(role_of(cell.strip())) for cell in row) for row in rows), default=0)
        return named if named > 1 else 0, sum(len(row) > 1 for row in rows)

    return max(possible, key=fit), skipped


def _sheets(path: Path, data: bytes) -> Iterator[tuple[str, list[Cells] | None]]:
    """Each with its rows, or None if it is hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _require_small(path, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        cells = rows = 0
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                yield about.name, None
            elif about.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
                limits.SHEET_ROWS.require(rows := rows + sheet.height, path)
                limits.CELLS.require(cells := cells + sheet.height * sheet.width, path)
                yield about.name, _rows(sheet, formats_of(data, about.name))
    except (CalamineError, zipfile.BadZipFile) as error:
        if "limit exceeded" in str(error):
            limits.CELLS.require(limits.CELLS.most + 1, path)
        raise refusal(path, None, _BROKEN, reason=shortened(str(error))) from None


def _require_small(path: Path, data: bytes) -> None:
    """Before the reader unpacks it, since it holds a whole sheet in memory."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.UNPACKED_BYTES.require(sum(m.file_size for m in archive.infolist() if ".xml" in m.filename), path)


def _rows(sheet: "CalamineSheet", formats: Formats) -> list[Cells]:
    top, left = sheet.start or (0, 0)
    grid = [
        [_text(value, formats.get((row, column))) for column, value in enumerate(values, left)]
        for row, values in enumerate(sheet.to_python(), top)
    ]
    merged: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), (last, _) in sheet.merged_cell_ranges:
        if 0 <= row - top < len(grid) and 0 <= column - left < len(grid[0]):
            for below in range(row - top + 1, min(last - top + 1, len(grid))):
                merged[below][column - left] = grid[row - top][column - left]
    return [Cells(top + index + 1, values, merged=merged[index]) for index, values in enumerate(grid) if any(values)]


def _text(value: object, code: str | None) -> str:
    if isinstance(value, float):
        return shown(value, code) if code and math.isfinite(value) else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return str(value).replace("\r\n", "\n").replace("\r", "\n").strip()
