"""Rows of cells, from Markdown or a sheet: a row for each case, or a row for each step."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from pathlib import Path

from handrail.core.language import Text
from handrail.testing.inputs.cases.cells import Cells
from handrail.testing.inputs.cases.forms import read_form
from handrail.testing.inputs.cases.outline import FIRST_STEP, REMARK, Line, field_line, plain, read_line
from handrail.testing.inputs.cases.vocabulary import (
    CORE,
    Role,
    is_code,
    is_named_as_a_case,
    role_of,
    role_of_column,
)
from handrail.testing.inputs.refusal import refusal

_SEVERAL_STEPS = re.compile(r"\A.{0,200}?(?<!\S)1[.、．)）].{0,2000}?(?<![\d.])2[.、．)）]", re.DOTALL)
_STARTS_OVER = re.compile(rf"{FIRST_STEP.pattern}|[-*•].*\n\s*[-*•]")
_STEP_NUMBER = re.compile(r"(?:step|步骤)? ?\d{1,3}(?:\.\d*)?", re.IGNORECASE)
_OF_A_TEST = re.compile(r"test|case|scenario|tc|check|用例|测试|场景|检查项|验证项", re.IGNORECASE)
_SAMPLE = 200
_SURELY_NAMES = 3
_LONGEST_NAME = 30

_MISALIGNED = Text(
    "This row has an id and nothing else of its own, because its other cells are merged with the case above. Merge "
    "every column over the same rows.",
    "本行只有编号，其余单元格都与上一条用例合并。请让各列合并的行范围一致。",
)


def read_table(path: Path, rows: Sequence[Cells]) -> Iterator[Line]:
    rows = [row for row in rows if row.filled or row.merged]
    starts = [index for index in range(len(rows)) if _is_header(rows, index)] or _unnamed_header(rows)
    # A case may well be about a "Title" or a "Summary", so a further header must be mostly names.
    starts[1:] = [index for index in starts[1:] if _is_mostly_names(rows[index], rows[starts[0]])]
    yield from read_form(rows[: starts[0]] if starts else rows)
    for start, end in pairwise([*starts, len(rows)]):
        yield from _Table(path, rows[start], rows[start + 1 : end]).lines()


def _is_mostly_names(row: Cells, header: Cells) -> bool:
    known = sum(row.at(column) == header.at(column) or bool(role_of(plain(row.at(column)))) for column in row.filled)
    return 3 * known >= 2 * len(row.filled)


def _holds_values(row: Cells) -> bool:
    cells = [plain(row.values[column]) for column in row.filled]
    return cells[0].isdigit() or any(is_code(cell) or _SEVERAL_STEPS.search(cell) for cell in cells)


def _is_header(rows: Sequence[Cells], index: int) -> bool:
    row = rows[index]
    names = [plain(row.values[column]) for column in row.filled]
    if len(names) < 2 or len(names[0]) > 80:
        return False
    # A step such as "Go to the next step" holds a word that a column's name might.
    exact = list(map(role_of, names))
    has_core = bool(set(exact) & set(CORE))
    # No row of values, and no form, has this many names side by side.
    if has_core and sum(bool(left and right) for left, right in pairwise(exact)) >= _SURELY_NAMES:
        return True
    if index + 1 == len(rows):  # That of a table which nobody has filled in.
        are_short = all(len(name.encode()) < _LONGEST_NAME and not re.search(r"\d", name) for name in names)
        return has_core and are_short and len(set(filter(None, exact))) > _SURELY_NAMES
    if not any(exact) or (index and len(names) == 2 and not all(exact)):
        return False
    roles = list(map(role_of_column, names))
    below = rows[index + 1]
    is_form = exact[0] and not exact[1] and role_of(plain(below.at(row.filled[0])))
    known = set(filter(None, roles))
    if is_form or (len(known) < 3 and 3 * len(known) < len(roles)) or _holds_values(row):
        return False
    if known.intersection(CORE):
        return len(known) > 1 or (index == 0 and not role_of(plain(below.at(0)))) or all(roles)
    is_of_tests = any(map(_OF_A_TEST.search, names)) or _is_a_test_issue(below)
    return index == 0 and bool(known & {"title", "summary"}) and is_of_tests


def _is_a_test_issue(row: Cells) -> bool:
    """Jira says what a row is in a column of its own."""
    return any(value in ("Test", "Test Case") for value in row.values)


def _unnamed_header(rows: Sequence[Cells]) -> list[int]:
    """With no known name, the header is the row above the first case's id."""
    for index, (above, row) in enumerate(pairwise(rows[:_SAMPLE])):
        if len(row.filled) > 1 and len(above.filled) > 1 and not role_of(plain(row.values[row.filled[0]])):
            first = plain(row.values[row.filled[0]])
            has_steps = any(map(_SEVERAL_STEPS.search, row.values)) and (is_code(first) or first.isdigit())
            has_words = any(len(value.encode()) > 10 for value in row.values[row.filled[0] + 1 :])
            if (has_steps or (has_words and is_code(first) and is_named_as_a_case(first))) and not _holds_values(above):
                return [index]
    return []


class _Table:
    def __init__(self, path: Path, header: Cells, rows: Sequence[Cells]) -> None:
        self.path, self.header, self.rows = path, header, rows
        self.names = [" ".join(plain(name).split()) for name in header.values]
        if rows and self._is_second_header(rows[0]):
            lower, self.rows = rows[0], rows[1:]
            self.names = [_joined(name, plain(lower.at(column))) for column, name in enumerate(self.names)]
        self.roles = [self._role(column) for column in range(len(self.names))]
        if "expected" not in self.roles:
            self.roles = ["expected" if self._holds_outcomes(c) else role for c, role in enumerate(self.roles)]
        self.counter = next((column for column in range(len(self.names)) if self._counts_steps(column)), None)
        if self.counter is not None:
            self.roles[self.counter] = "detail"
        self.id = self._fullest("id")
        self.title = self._fullest("title")
        if self.id is None and self.counter is None:
            self.id = self._fullest("number")
        if self.title is None and (self.counter is None or self.id is not None or "steps" in self.roles):
            self.title = self._fullest("summary")
        if self.title is None and self.id is not None and self.roles[self.id + 1 : self.id + 2] == [None]:
            self.title = self.id + 1
            self.roles[self.title] = "summary"
        if self.id is None and self.title is None and (column := self._unnamed_titles()) is not None:
            self.title = column
            self.roles[self.title] = "title"

    def lines(self) -> Iterator[Line]:
        if self._is_of_cases():
            yield from self._cases()
            return
        # Any table may have a "Description". Only beside an expectation or a step's number is it a step.
        described: Role | None = "steps" if "expected" in self.roles or self.counter is not None else None
        roles = [described if role == "summary" else role if role in (*CORE, "data") else None for role in self.roles]
        if not any(role in CORE for role in roles):
            yield from read_form([self.header, *self.rows])
            return
        # In a sheet, the fields of the next case may follow the last step.
        steps = list(takewhile(lambda row: row.source is not None or not self._starts_a_form(row), self.rows))
        for row in steps:
            yield from (line for _, line in self._cells(row, roles))
        yield from read_form(self.rows[len(steps) :])

    def _is_of_cases(self) -> bool:
        if self.counter is not None:
            keys = [column for column in (self.id, self.title) if column is not None]
            return any(self.roles[column] != "summary" or self._restarts(self.counter) for column in keys)
        if self.id is not None and self.roles[self.id] == "id":
            return True
        if self.title is not None and (
            self.roles[self.title] == "title" or self.id is not None or "steps" in self.roles
        ):
            return True
        if self.title is not None and self.rows and all(map(_is_a_test_issue, self.rows)):
            return True
        if "expected" in self.roles and "steps" not in self.roles and {"data", "summary", "tags"} & set(self.roles):
            return True  # Inputs with their outcomes, which do not follow on from each other.
        if 2 * sum(map(self._lists_its_steps, self.rows)) > len(self.rows):
            return True
        return self.id is not None and self.id + 1 < len(self.roles) and self.roles[self.id + 1] in (None, "tags")

    def _cases(self) -> Iterator[Line]:
        roles = [
            "detail" if role in ("id", "number", "title") and column not in (self.id, self.title) else role
            for column, role in enumerate(self.roles)
        ]
        if self.title is not None and (self.id is not None or "steps" in roles):
            roles[self.title] = "title"
        groups: list[list[Cells]] = []
        for row in self.rows:
            if not row.filled:
                continue
            if row.at(self.id) and self.title in row.merged and max(row.filled) == self.id:
                raise refusal(self.path, row.number, _MISALIGNED)
            if groups and self._continues(groups[-1], row):
                groups[-1].append(row)
            else:
                groups.append([row])
        # Saved as CSV, a merged cell to the left of the case's own is filled only in its first row.
        grouping = range(max(column or 0 for column in (self.id, self.title)))
        above: dict[int, str] = {}
        for first, *others in groups:
            above |= {c: first.at(c) for c in grouping if first.at(c) and c not in (self.id, self.title)}
            is_stray = self.id is not None and len(first.filled) == 1 and not first.at(self.title)
            if not others and (is_stray or self._is_remark(first)):
                # A sheet that was numbered in advance ends in rows that hold only a number.
                label = self.names[self.title] if self.title is not None and first.filled == [self.title] else ""
                if not (is_code(text := " ".join(filter(None, first.values))) or text.isdigit()):
                    yield Line(first.number, text, "heading", level=REMARK, label=label, value=text)
                continue
            inherited = {**(above if first.filled[0] > min(above, default=0) else {}), **first.merged}
            whole = Cells(first.number, [first.at(c) or inherited.get(c, "") for c in range(self._width(first))])
            parts = [line for _, line in self._cells(whole, roles)]
            for row in others:
                cells = self._cells(row, roles)
                parts += [line for c, line in cells if line.role in (*CORE, "data") or row.at(c) != whole.at(c)]
            text = "\n".join(part.text for part in parts)
            if set(roles) & set(CORE):
                yield Line(first.number, text, "row", parts=parts)
            elif self.title is None or first.at(self.title):
                yield Line(first.number, text, "mention", parts=parts)
            else:
                yield Line(first.number, text, "verbatim")

    def _continues(self, group: Sequence[Cells], row: Cells) -> bool:
        """Whether the row holds a further step of the case above."""
        first = group[0]
        id, title = row.at(self.id), row.at(self.title)
        if self.id is None and self.title is None:
            return not any(self._steps(row) or self._at(row, "expected"))
        if self._is_remark(row) and not (id and id == first.at(self.id)):
            return False
        is_next_step = bool(row.at(self.counter)) and not _is_first(row.at(self.counter))
        if not is_next_step and self._lists_its_steps(row) and self._lists_its_steps(first):
            return False
        if not is_next_step and self._has_a_row_for_each_case and (id or title) and self._is_complete(row):
            return False
        if id and (id != first.at(self.id) or not group[-1].at(self.id)):
            return is_next_step and id.isdigit() and title in ("", first.at(self.title))
        if not title or self.title is None:
            # No further step repeats the precondition, unless every row repeats its case's id too.
            before = self._at(row, "precondition")
            starts_afresh = any(before) and before == self._at(first, "precondition") and self._is_complete(row)
            return bool(id) or not starts_afresh
        if title != first.at(self.title):
            # Where cases have ids, a title with none has mostly run over from the row above.
            runs_over = self.roles[self.title] == "summary" or (
                row.filled[0] == self.title and not self._is_complete(row)
            )
            return is_next_step or (runs_over and not id and self._has_ids)
        return is_next_step or (bool(first.at(self.id)) and not any(map(_STARTS_OVER.match, self._steps(row))))

    @cached_property
    def _has_a_row_for_each_case(self) -> bool:
        """If nearly every row has a new id or title, one that repeats them is a copied case, not a further step."""
        keys = [(row.at(self.id), row.at(self.title)) for row in self.rows if row.filled]
        return 5 * sum(any(key) and key != above for above, key in pairwise([(), *keys])) > 4 * len(keys)

    @cached_property
    def _has_ids(self) -> bool:
        """Whether its cases have ids. A description may fill many rows, so there the very first row tells too."""
        titled = [row for row in self.rows if row.at(self.title)]
        is_described = self.title is not None and self.roles[self.title] == "summary"
        has_id = [bool(row.at(self.id)) for row in titled]
        return (is_described and has_id[0]) or 2 * sum(has_id) > len(titled)

    def _is_complete(self, row: Cells) -> bool:
        core = set(CORE).intersection(self.roles)
        return bool(core) and core <= {role for column, role in enumerate(self.roles) if row.at(column)}

    def _steps(self, row: Cells) -> list[str]:
        return self._at(row, "steps")

    def _at(self, row: Cells, role: Role) -> list[str]:
        return [row.at(column) for column, its in enumerate(self.roles) if its == role]

    def _lists_its_steps(self, row: Cells) -> bool:
        return any(FIRST_STEP.match(cell) and _SEVERAL_STEPS.search(cell) for cell in self._steps(row))

    def _is_remark(self, row: Cells) -> bool:
        """Whether a row names a group of cases, or holds totals or a signature."""
        core = [column for column, role in enumerate(self.roles) if role in CORE]
        if any(row.at(column) or column in row.merged for column in core):
            return False
        column = row.filled[0]
        if len(row.filled) == 1:
            is_first = column <= self.header.filled[0] and (bool(core) or column != self.title)
            return is_first or column == self.id or self.roles[column : column + 1] == ["tags"]
        id = row.at(self.id)
        is_titled = row.at(self.title) if self.title is not None else is_code(id) and len(row.filled) > 2
        return bool(core and id) and not (any(map(str.isdigit, id)) and is_titled)

    def _starts_a_form(self, row: Cells) -> bool:
        first = plain(row.values[row.filled[0]]) if row.filled else ""
        return bool(read_line(0, first).role not in (None, *CORE) or is_named_as_a_case(first))

    def _cells(self, row: Cells, roles: Sequence[Role | None]) -> Iterator[tuple[int, Line]]:
        for column in row.filled:
            name, role = (self.names[column], roles[column]) if column < len(roles) else ("", None)
            yield column, field_line(row.number, name, role, row.values[column])

    def _width(self, row: Cells) -> int:
        return max(len(row.values), len(self.names))

    def _is_second_header(self, row: Cells) -> bool:
        """Under a merged "Steps" there may be "Action" and "Expected"."""
        names = sum(bool(role_of(plain(name))) for name in row.values)
        first = self.header.filled[0]
        return first in row.merged or (not row.at(first) and names > 1 and not _holds_values(row))

    def _column(self, column: int) -> list[str]:
        return [plain(value) for row in self.rows[:_SAMPLE] if (value := row.at(column))]

    def _role(self, column: int) -> Role | None:
        """By what the column holds, where its name does not tell."""
        role, values = role_of_column(self.names[column]), self._column(column)
        codes = [value for value in values if is_code(value) or (role == "number" and is_code(value.split()[0]))]
        is_leading = column in self.header.filled[:2] or not self.names[column]
        if role in (None, "number", "title", "summary") and is_leading and 2 * len(codes) > len(values):
            is_priority = all(re.fullmatch(r"P\d", code) for code in codes)
            return role if is_priority else "id"
        if role == "title" and values and all(map(str.isdigit, values)):
            return "id"
        is_named = any(role_of_column(name) == "steps" for name in self.names)
        if role is None and not is_named and 2 * sum(bool(_SEVERAL_STEPS.search(v)) for v in values) > len(values):
            return "steps"
        return role

    def _unnamed_titles(self) -> int | None:
        """Whatever it is called, a leading column that has other words wherever the steps start again."""
        if "expected" not in self.roles or (self.counter is None and "steps" not in self.roles):
            return None
        rows = self.rows[:_SAMPLE]
        starts = [row for row in rows if self.counter is None or _is_first(row.at(self.counter))]
        for column in self.header.filled[: 1 if self.counter is None else self.counter]:
            values = self._column(column)
            is_unique = 10 * len(set(values)) > 9 * len(values) and not any(map(_STEP_NUMBER.fullmatch, values))
            if self.roles[column] in (None, "tags") and is_unique and [row for row in rows if row.at(column)] == starts:
                return column if len(starts) > 1 else None
        return None

    def _holds_outcomes(self, column: int) -> bool:
        """A "Result" that is a sentence, and not "Pass"."""
        values = set(self._column(column))
        is_result = re.fullmatch(
            r"(?:test )?(?:results?|outputs?|outcomes?)|(?:测试)?(?:结果|输出)", self.names[column], re.I
        )
        return (
            bool(is_result) and len(values) > 1 and 2 * sum(len(value.encode()) > 12 for value in values) > len(values)
        )

    def _counts_steps(self, column: int) -> bool:
        values = self._column(column)
        if not values or 2 * sum(bool(_STEP_NUMBER.fullmatch(value)) for value in values) <= len(values):
            return False
        is_step = re.search("step|步", self.names[column], re.IGNORECASE)
        has_key = any(role in ("id", "title") for role in self.roles[:column])
        return bool(is_step) or (self.roles[column] == "number" and has_key and self._restarts(column))

    def _restarts(self, column: int) -> bool:
        return sum(map(_is_first, self._column(column))) > 1

    def _fullest(self, role: Role) -> int | None:
        """Of a scenario's id and a case's id, the case's has more values."""
        columns = [column for column, its in enumerate(self.roles) if its == role and self._column(column)]

        def fullness(column: int) -> tuple[int, bool]:
            is_named_so = bool(re.search("case|用例|title|标题", self.names[column], re.IGNORECASE))
            return len(set(self._column(column))), is_named_so

        return max(columns, key=fullness, default=None)


def _joined(upper: str, lower: str) -> str:
    """The name of a column whose header has two rows."""
    return lower if role_of(lower) else f"{upper} {lower}".strip()


def _is_first(step_number: str) -> bool:
    return re.findall(r"[1-9]\d*", step_number) == ["1"]
