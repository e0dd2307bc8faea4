"""A feature's settings file as a form. Each change is saved as it is made, unless it would make the file worse."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from handrail.core.errors import UserError
from handrail.core.language import Language, Text
from handrail.core.support.settings import InvalidSettings, Problem, Settings, editing, read_raw, validated
from handrail.core.views.changes import Change, cell_text, changed, identity
from handrail.core.views.fields import Field, Json, fields_of
from handrail.core.views.paths import is_there, one_path
from handrail.core.views.units import measure
from handrail.core.views.view import FieldError, Fragment, Place, View, Visit
from handrail.core.views.wording import Wording

AT_ONCE = Text("A change is saved and takes effect at once.", "修改会立即保存并生效。")

_SAVED = Text("Saved.", "已保存。")
_NOT_IN_FORCE = Text(
    "Saved, but not in force until the problems above are put right.", "已保存，但在解决上方的问题之前不会生效。"
)
_NOT_SAVED = Text("Not saved: {why}", "未保存：{why}")


class Template(NamedTuple):
    built_in: str
    names: Sequence[str]
    preview: str


@dataclass
class SettingsForm(View):
    place: Place
    model: type[Settings]
    path: Path
    labels: Path
    """See `Wording`."""
    effect: Text
    """When a change takes effect."""
    check: Callable[[Any], None] = field(default=lambda settings: None)
    """Raises `InvalidSettings` for settings that the model alone cannot refuse."""
    objections: Mapping[str, Callable[[Any], Text | None]] = field(default_factory=dict)
    """By key or `key/column`: why a value that loads would not do what it seems to."""
    paths: Sequence[str] = ()
    """Each `key/column` that names one file or folder."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    """What holds for the keys whose model leaves that open."""
    fallbacks: Mapping[str, str] = field(default_factory=dict)
    """For a column that is left empty, the one whose text it takes."""
    template: Callable[[str, str, Language], Template | None] = field(default=lambda key, text, language: None)
    saved: Callable[[], Awaitable[None]] | None = None

    def __post_init__(self) -> None:
        self.name, self.order = f"{self.place.name}-settings", 50
        self.objections = {**dict.fromkeys(self.paths, one_path), **self.objections}

    @cached_property
    def fields(self) -> dict[str, Field]:
        fields = fields_of(self.model)
        return {field.key: replace(field, default=self.defaults.get(field.key, field.default)) for field in fields}

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.labels)

    async def draw(self, visit: Visit) -> Fragment:
        stored = await asyncio.to_thread(read_raw, self.path)
        problems = await asyncio.to_thread(self._problems, stored)
        values = {"form": self, "stored": stored, "problems": problems, "edited": _edited(visit)}
        return Fragment(values | {"measure": measure, "identity": identity, "cell": cell_text, "is_there": is_there})

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text | None:
        key = form.get("setting", "")
        if key not in self.fields and form.get("do") != "drop":
            return await super().act(visit, form)
        taken = {name: form.get(other, "") for name, other in self.fallbacks.items() if not form.get(name, "").strip()}
        problems = await asyncio.to_thread(self._save, key, {**form, **taken})
        if self.saved:
            await self.saved()
        return _NOT_IN_FORCE if problems else _SAVED

    def value(self, key: str, stored: Json) -> Any:
        return self.fields[key].default if (value := self.fields[key].stored_in(stored)) is None else value

    def doubts(self, key: str, value: object) -> Iterator[tuple[str, Text]]:
        """The objections to a value, each with the name of its control."""
        setting = self.fields[key]
        cells = [
            (f"{key}/{column.key}", column.key, column.stored_in(row))
            for row in setting.rows(value)
            for column in setting.columns
        ]
        for name, control, cell in [(key, key, value), *cells]:
            if cell is not None and name in self.objections and (objection := self.objections[name](cell)):
                yield control, objection

    def setting_of(self, problem: Problem) -> str | None:
        return next((key for key in self.fields if _lies_in(problem, key)), None)

    def _save(self, key: str, form: Mapping[str, str]) -> Sequence[Problem]:
        """Returns what was wrong with the file before and still is."""
        with editing(self.path) as stored:
            if form.get("do") == "drop":
                _drop(stored, key)
                return self._problems(stored)
            setting, before = self.fields[key], self._problems(stored)
            present = self.value(key, stored)
            change = changed(setting, present, form)
            setting.store(stored, None if setting.columns and change.value == setting.default else change.value)
            after = self._problems(stored)
            self._refuse(setting, change, [problem for problem in after if _is_caused(problem, key, change, before)])
            added = [row for row in setting.rows(change.value) if row not in setting.rows(present)]
            for control, objection in self.doubts(key, setting.of_rows(added) if setting.columns else change.value):
                raise FieldError(control, _NOT_SAVED.format(why=objection))
            return after

    def _refuse(self, setting: Field, change: Change, problems: Sequence[Problem]) -> None:
        for problem in problems:
            entry = f"{setting.key}.{change.entry}"
            columns = (column.key for column in setting.columns if _lies_in(problem, f"{entry}.{column.key}"))
            raise FieldError(next(columns, ""), _NOT_SAVED.format(why=_in_units(problem, setting)))

    def _problems(self, stored: Json) -> Sequence[Problem]:
        try:
            self.check(validated(self.model, stored, self.path))
        except InvalidSettings as error:
            return error.problems
        except UserError as error:
            return [Problem("", error.text)]
        return []


def _lies_in(problem: Problem, key: str) -> bool:
    return f"{problem.key}.".startswith(f"{key}.")


def _is_caused(problem: Problem, key: str, change: Change, before: Sequence[Problem]) -> bool:
    """Whether this change caused the problem. If older ones blocked it, a file with two could never be repaired."""
    if not _lies_in(problem, key):
        # Rules that span settings are tried only once each setting is valid, so a repair can bring one to light.
        return problem not in before and not any(_lies_in(old, key) for old in before)
    return change.entry is None or problem.key == key or _lies_in(problem, f"{key}.{change.entry}")


def _in_units(problem: Problem, setting: Field) -> Text:
    def said(limit: object) -> object:
        if not (setting.units and isinstance(limit, int | float)):
            return limit
        amount, unit = measure(limit, setting.units)
        return Text.lines(amount, unit.name, separator=" ")

    return problem._replace(limits=tuple((name, said(limit)) for name, limit in problem.limits)).text


def _drop(stored: Json, key: str) -> None:
    """An unknown key may itself hold dots."""
    for name, inner in list(stored.items()):
        if name == key:
            del stored[name]
        elif key.startswith(f"{name}.") and isinstance(inner, dict):
            _drop(inner, key.removeprefix(f"{name}."))


def _edited(visit: Visit) -> Json:
    """The entry as it was when its editor was opened, whatever has become of it since."""
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(visit.shown.get("row", "")), dict):
            return row
    return {}
