"""A settings model as the fields of a form, and a form's text as the values of a settings file."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from handrail.core.support.settings import Settings

Json = dict[str, Any]
Kind = Literal["switch", "choice", "number", "text", "secret", "lines", "json"]

_KINDS: dict[str, Kind] = {"boolean": "switch", "integer": "number", "number": "number", "string": "text"}


@dataclass(frozen=True, slots=True)
class Field:
    key: str
    """With dots between the levels."""
    kind: Kind
    default: Any
    choices: tuple[str, ...] = ()

    def text(self, value: object) -> str:
        """As the form shows it. A value of the wrong type is shown too, so that it can be put right."""
        if value is None or self.kind == "secret":
            return ""
        if self.kind == "lines" and isinstance(value, list):
            return "\n".join(map(str, value))
        is_plain = isinstance(value, str) and self.kind != "json"
        return str(value) if is_plain else json.dumps(value, ensure_ascii=False, indent=2)

    def value(self, text: str) -> object:
        """Raises ValueError."""
        if self.kind == "lines":
            return [line.strip() for line in text.splitlines() if line.strip()]
        return text.strip() if self.kind in ("choice", "text", "secret") else json.loads(text)

    def stored_in(self, settings: Json) -> object:
        found: object = settings
        for name in self.key.split("."):
            found = found.get(name) if isinstance(found, dict) else None
        return found

    def store(self, settings: Json, text: str) -> None:
        """Empty text takes the key out, so that its default holds."""
        *above, last = self.key.split(".")
        for name in above:
            if not isinstance(settings.get(name), dict):
                settings[name] = {}
            settings = settings[name]
        if text.strip():
            settings[last] = self.value(text)
        else:
            settings.pop(last, None)


def fields_of(model: type[Settings]) -> list[Field]:
    schema = model.model_json_schema()
    defaults = model().model_dump(mode="json", by_alias=True)
    return list(_fields(schema, schema.get("$defs", {}), defaults, ""))


def _fields(schema: Json, definitions: Mapping[str, Json], defaults: Json, prefix: str) -> Iterator[Field]:
    for name, described in schema["properties"].items():
        field, key = _resolved(described, definitions), prefix + name
        if "properties" in field:
            yield from _fields(field, definitions, defaults[name], f"{key}.")
        elif choices := field.get("enum") or ([field["const"]] if "const" in field else []):
            yield Field(key, "choice", defaults[name], tuple(choices))
        elif field.get("writeOnly"):
            yield Field(key, "secret", None)
        elif field.get("type") == "array" and field["items"].get("type") == "string":
            yield Field(key, "lines", defaults[name])
        else:
            yield Field(key, _KINDS.get(field.get("type", ""), "json"), defaults[name])


def _resolved(schema: Json, definitions: Mapping[str, Json]) -> Json:
    if len(choices := [choice for choice in schema.get("anyOf", ()) if choice.get("type") != "null"]) == 1:
        schema = choices[0]
    return definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
