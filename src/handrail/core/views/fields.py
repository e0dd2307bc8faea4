"""A settings model as the fields of a form, and a form's text as the values of a settings file."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from handrail.core.support.settings import Settings
from handrail.core.views.units import Unit, units_of

Json = dict[str, Any]
Kind = Literal["switch", "choice", "number", "text", "secret", "list", "map"]

NAME, VALUE = "name", "value"
"""The columns for a map's key, and for an entry that is no object."""

_KINDS: dict[str, Kind] = {"boolean": "switch", "integer": "number", "number": "number"}


@dataclass(frozen=True, slots=True)
class Field:
    key: str
    """With dots between the levels."""
    kind: Kind
    default: Any = None
    choices: tuple[str, ...] = ()
    columns: tuple["Field", ...] = ()
    """What each entry of a list or a map has."""
    is_required: bool = False

    @property
    def units(self) -> tuple[Unit, ...]:
        return units_of(self.key) if self.kind == "number" else ()

    @property
    def is_plain_list(self) -> bool:
        return self.kind == "list" and self.columns[0].key == VALUE

    def text(self, value: object) -> str:
        """As a box shows it. A value of the wrong type is shown too, so that it can be put right."""
        if value is None or self.kind == "secret":
            return ""
        if self.is_plain_list and isinstance(value, list):
            return "\n".join(map(_line, value))
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)

    def value(self, text: str) -> object:
        """What cannot be read stays text, for the model to refuse."""
        if self.is_plain_list:
            return [self.columns[0].value(line) for line in text.splitlines() if line.strip()]
        is_text = self.kind in ("choice", "text", "secret") and not (self.key == VALUE and text.startswith('{"'))
        with suppress(ValueError, RecursionError):
            return text.strip() if is_text else json.loads(text)
        return text.strip()

    def stored_in(self, settings: object) -> Any:
        for name in self.key.split("."):
            settings = settings.get(name) if isinstance(settings, dict) else None
        return settings

    def store(self, settings: Json, value: object) -> None:
        """None takes the key out, so that its default holds."""
        name, _, below = self.key.partition(".")
        if below:
            inner = settings[name] if isinstance(settings.get(name), dict) else {}
            replace(self, key=below).store(inner, value)
            value = inner or None
        if value is None:
            settings.pop(name, None)
        else:
            settings[name] = value

    def rows(self, value: object) -> list[Json]:
        """The entries of a list or a map, each as an object that its columns can be read from."""
        if self.kind == "map":
            named = value.items() if isinstance(value, dict) else ()
            return [{NAME: name, **self._row(entry)} for name, entry in named]
        return [*map(self._row, value)] if isinstance(value, list) else []

    def of_rows(self, rows: list[Json]) -> object:
        if self.kind == "list":
            return [row.get(VALUE, row) for row in rows]
        return {row.get(NAME, ""): row.get(VALUE, {key: row[key] for key in row if key != NAME}) for row in rows}

    def _row(self, entry: object) -> Json:
        return entry if isinstance(entry, dict) and self.columns[-1].key != VALUE else {VALUE: entry}


def _line(entry: object) -> str:
    return entry if isinstance(entry, str) else json.dumps(entry, ensure_ascii=False)


def fields_of(model: type[Settings]) -> list[Field]:
    schema = model.model_json_schema()
    return list(_fields(schema, schema.get("$defs", {}), model().model_dump(mode="json", by_alias=True)))


def _fields(schema: Json, definitions: Mapping[str, Json], defaults: Json, prefix: str = "") -> Iterator[Field]:
    for name, described in schema["properties"].items():
        field, key = _resolved(described, definitions), prefix + name
        if "properties" in field:
            yield from _fields(field, definitions, defaults.get(name, {}), f"{key}.")
        else:
            default = defaults.get(name, described.get("default"))
            yield replace(_field(key, field, definitions, default), is_required=name in schema.get("required", ()))


def _field(key: str, schema: Json, definitions: Mapping[str, Json], default: object = None) -> Field:
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
        return Field(key, "choice", default, tuple(choices))
    if schema.get("writeOnly"):
        return Field(key, "secret")
    if not isinstance(entry := schema.get("items") or schema.get("additionalProperties"), dict):
        return Field(key, _KINDS.get(schema.get("type", ""), "text"), default)
    if "properties" in (entry := _resolved(entry, definitions)):
        columns = tuple(_fields(entry, definitions, {}))
    else:
        columns = (replace(_field(VALUE, entry, definitions), is_required=True),)
    if "items" in schema:
        return Field(key, "list", default, columns=columns)
    return Field(key, "map", default, columns=(Field(NAME, "text", is_required=True), *columns))


def _resolved(schema: Json, definitions: Mapping[str, Json]) -> Json:
    if len(choices := [choice for choice in schema.get("anyOf", ()) if choice.get("type") != "null"]) == 1:
        schema = choices[0]
    return definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
