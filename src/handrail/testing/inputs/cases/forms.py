"""Rows that have their labels down the side, and no header above them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from handrail.testing.inputs.cases.cells import Cells
from handrail.testing.inputs.cases.outline import Line, field_line, plain, read_line
from handrail.testing.inputs.cases.vocabulary import CORE, is_code, is_named_as_a_case, role_of


def read_form(rows: Sequence[Cells]) -> Iterator[Line]:
    """Rows with no header: titles, labels with their values beside them, or a table of something else."""
    is_form = any(row.filled and role_of(plain(row.values[row.filled[0]])) for row in rows[1:]) and (
        rows[0].source is None or len(rows[0].values) % 2 == 0 or any(role_of(plain(row.at(0))) in CORE for row in rows)
    )
    if columns := _columns_of_cases(rows):
        yield from (_column_as_a_case(rows, set(columns) - {column}) for column in columns)
        return
    for row in rows:
        values = [row.values[column] for column in row.filled]
        if row.source is not None and not is_form:
            yield Line(row.number, row.source, "verbatim")
        elif len(values) == 1:
            yield from (read_line(row.number, text) for text in values[0].split("\n"))
        elif values:
            starts = [0]
            for index, value in enumerate(values):
                if index > starts[-1] + 1 and index + 1 < len(values) and _is_label(plain(value)):
                    starts.append(index)
            for start, end in pairwise([*starts, len(values)]):
                label, value = plain(values[start]), " | ".join(values[start + 1 : end])
                # The header of a table of fields is often "Field | Description".
                role = None if row is rows[0] and role_of(plain(value)) else role_of(label)
                role = role or ("title" if is_named_as_a_case(label) and is_code(label) else None)
                line = field_line(row.number, label, role, value)
                line.role = line.role if role or row.at(0) else None
                yield line


def _is_label(cell: str) -> bool:
    return bool(role_of(cell)) or (len(cell) < 40 and cell.endswith((":", "：")))


def _columns_of_cases(rows: Sequence[Cells]) -> list[int]:
    """With labels down the side, several steps and expectations side by side are a case in each column."""
    core = [row for row in rows if row.filled and role_of(plain(row.values[row.filled[0]])) in CORE]
    if len(core) != 2 or core[0].filled != core[1].filled or len(core[0].filled) < 3:
        return []
    columns = core[0].filled[1:]
    return [] if any(role_of(plain(core[0].at(column))) for column in columns) else columns


def _column_as_a_case(rows: Sequence[Cells], others: set[int]) -> Line:
    parts = []
    for row in (row for row in rows if row.filled):
        first, *filled = row.filled
        label = plain(row.values[first])
        if not filled:
            parts.append(field_line(row.number, "", None, label))
        elif own := [row.values[index] for index in filled if len(filled) == 1 or index not in others]:
            parts.append(field_line(row.number, label, role_of(label), " | ".join(own)))
    return Line(parts[0].number, "\n".join(part.text for part in parts), "row", parts=parts)
