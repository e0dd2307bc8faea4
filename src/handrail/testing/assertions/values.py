"""JSON values, and the text that stands for them. Exported tests get a copy."""

import json
from contextlib import suppress
from typing import Any

_ENCODER, _DECODER = json.JSONEncoder(ensure_ascii=False), json.JSONDecoder(parse_constant=str)
_JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


class Incomparable(Exception):
    """The operands are not of the types that the comparator needs."""


class Unreadable(Incomparable):
    """Its arguments are a text, and the type that could not be read from it."""


class Unproven(Exception):
    """The values neither bear the check out nor contradict it. Its argument is `empty` or `equal`."""


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else _ENCODER.encode(value)


def as_json(text: str) -> Any:
    """What a bare word is, if it is not to be taken as text."""
    with suppress(ValueError, RecursionError):
        value = _DECODER.decode(text)
        return text if isinstance(value, str) else value
    return text


def json_type(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "null")


def equal(left: Any, right: Any) -> bool:
    """Unlike in Python, `true` is not `1`, at any depth."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(item, right[key]) for key, item in left.items())
    return json_type(left) == json_type(right) and bool(left == right)
