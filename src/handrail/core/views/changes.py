"""What one submitted form does to one setting.

An entry of a list is added, replaced or removed by its value, so edits from two pages do not overwrite each other.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.views.fields import NAME, Field, Json
from handrail.core.views.view import FieldError

_NUMBER = Text("Give a number.", "请输入数字。")
_REQUIRED = Text("This is required.", "此项必填。")
_TWICE = Text("That is in the list already.", "列表中已有这一项。")
_MOVED_ON = Text(
    "Not saved: it was changed elsewhere meanwhile. Copy your text, press Discard, and edit it again.",
    "未保存：该设置已在别处被修改。请先复制你的内容，点击“放弃”后重新编辑。",
)


class Change(NamedTuple):
    value: object
    """None for the default."""
    entry: str | None = None
    """The place or the name of the entry that was written, if only one was. Empty if one was removed."""


def changed(field: Field, present: object, form: Mapping[str, str]) -> Change:
    match form.get("do"):
        case "reset":
            return Change(None)
        case "put" | "remove":
            return _of_entry(field, field.rows(present), form)
    if "amount" in form:
        return Change(_amount(form))
    if "was" in form and form["was"].splitlines() != field.text(present).splitlines():
        raise UserError(_MOVED_ON)
    text = form.get(field.key, "")
    return Change(field.value(text) if text.strip() else None)


def cell_text(column: Field, value: object) -> str:
    """A map within an entry is written as `name = value` lines."""
    if column.kind == "map" and isinstance(value, dict):
        return "\n".join(f"{name} = {entry}" for name, entry in value.items())
    return column.text(value)


def identity(row: Json) -> str:
    return json.dumps(row, ensure_ascii=False)


def _amount(form: Mapping[str, str]) -> int | None:
    try:
        return round(float(form["amount"]) * int(form.get("unit", ""))) if form["amount"].strip() else None
    except (ValueError, OverflowError):
        raise FieldError("amount", _NUMBER) from None


def _of_entry(field: Field, rows: list[Json], form: Mapping[str, str]) -> Change:
    place = next((place for place, row in enumerate(rows) if identity(row) == form.get("was")), len(rows))
    del rows[place : place + 1]
    if form["do"] == "remove":
        return Change(field.of_rows(rows), "")
    row = _row(field, form)
    if row in rows or (field.kind == "map" and any(other[NAME] == row[NAME] for other in rows)):
        raise FieldError(field.columns[0].key, _TWICE)
    rows.insert(place, row)
    return Change(field.of_rows(rows), row[NAME] if field.kind == "map" else str(place))


def _row(field: Field, form: Mapping[str, str]) -> Json:
    row: Json = {}
    for column in field.columns:
        if not (text := form.get(column.key, "").strip()):
            if column.is_required:
                raise FieldError(column.key, _REQUIRED)
        elif column.kind == "map":
            pairs = (line.partition("=") for line in text.splitlines() if line.strip())
            column.store(row, {name.strip(): entry.strip() for name, _, entry in pairs})
        elif (value := column.value(text)) != column.default:
            column.store(row, value)
    return row
