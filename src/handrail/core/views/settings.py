"""A feature's settings file as a form. It writes only the keys that the person changed, and never a bad file."""

import asyncio
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.settings import Settings, editing, invalid, read_raw, validated
from handrail.core.views.fields import Field, fields_of
from handrail.core.views.view import Fragment, Place, View, Visit

AT_ONCE = Text("A change takes effect at once.", "修改立即生效。")

_NOT_SAVED = Text("Nothing was saved. {why}", "未保存任何内容。{why}")
_NOT_READ = Text("{key} cannot be read: {error}", "无法读取 {key}：{error}")
_SAVED = Text("Saved. {effect}", "已保存。{effect}")


@dataclass
class SettingsForm(View):
    place: Place
    model: type[Settings]
    path: Path
    labels: Path
    """A TOML file with `"key" = [English, Chinese]` for every key, in the order in which they are shown. Those under
    `[more]` are folded away."""
    effect: Text
    """When a change takes effect."""
    check: Callable[[Any], None] = field(default=lambda settings: None)
    """Raises `UserError` for settings that the model alone cannot refuse."""

    def __post_init__(self) -> None:
        self.name, self.order = f"{self.place.name}-settings", 50

    async def draw(self, visit: Visit) -> Fragment:
        return Fragment(await asyncio.to_thread(self._values))

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text:
        try:
            await asyncio.to_thread(self._save, form)
        except UserError as error:
            raise UserError(_NOT_SAVED.format(why=error.text)) from None
        return _SAVED.format(effect=self.effect)

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {field.key: field for field in fields_of(self.model)}

    def _values(self) -> dict[str, object]:
        stored, labels = read_raw(self.path), tomllib.loads(self.labels.read_text(encoding="utf-8"))
        try:
            self.check(validated(self.model, stored, self.path))
            problem = None
        except UserError as error:
            problem = error.text

        def rows(group: dict[str, list[str]]) -> list[tuple[Field, Text, object]]:
            return [(self.fields[key], Text(*both), self.fields[key].stored_in(stored)) for key, both in group.items()]

        more = rows(labels.pop("more", {}))
        return {"main": rows(labels), "more": more, "file": self.path, "effect": self.effect, "problem": problem}

    def _save(self, form: Mapping[str, str]) -> None:
        with editing(self.path) as stored:
            for key in form.keys() & self.fields.keys():
                try:
                    self.fields[key].store(stored, form[key])
                except (ValueError, RecursionError) as error:
                    raise invalid(self.path, _NOT_READ.format(key=key, error=error)) from None
            self.check(validated(self.model, stored, self.path))
