"""Bytes for any text. A page or a response can hand over half of a surrogate pair, which UTF-8 cannot hold."""

import json
from typing import Any

import pydantic_core


def to_utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def to_json(value: object, indent: int | None = None) -> bytes:
    try:
        return pydantic_core.to_json(value, indent=indent, inf_nan_mode="strings")
    except pydantic_core.PydanticSerializationError:
        # Many times slower, but the `\ud83d` that it ends in is valid JSON.
        return to_utf8(json.dumps(value, indent=indent, ensure_ascii=False))


def from_json(data: bytes) -> Any:
    try:
        return pydantic_core.from_json(data)
    except ValueError:  # It also refuses what is deeply nested.
        return json.loads(data)
