"""The comparisons. Each says whether it holds, or raises `Incomparable`."""

import itertools
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from handrail.testing.assertions.numerals import Number
from handrail.testing.wording import Comparator


class Incomparable(Exception):
    """The operands are not of the types that the comparator needs."""


def json_type(value: JsonValue) -> str:
    names = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
    return names.get(type(value), "null")


def equal(left: JsonValue, right: JsonValue) -> bool:
    """Unlike in Python, `true` is not `1`, at any depth."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(item, right[key]) for key, item in left.items())
    return json_type(left) == json_type(right) and left == right


def total(left: Number, right: Number) -> Number:
    """As on paper, where 0.7 and 0.1 make 0.8."""
    exact = Decimal(str(left)) + Decimal(str(right))
    return int(exact) if exact.is_finite() and exact == int(exact) else float(exact)


def _typed(actual: str, expected: str, holds: Callable[[Any, Any], object]) -> Callable[[JsonValue, JsonValue], bool]:
    def compare(left: JsonValue, right: JsonValue) -> bool:
        if actual not in ("any", json_type(left)) or expected not in ("any", json_type(right)):
            raise Incomparable
        return bool(holds(left, right))

    return compare


def _differs(actual: JsonValue, expected: JsonValue) -> bool:
    """Values of two types do not count as different, but any value can be "not null" or "not empty"."""
    if expected is None or expected in ("", [], {}):
        return actual is not None and (expected is None or actual not in ("", [], {}))
    return json_type(actual) == json_type(expected) and not equal(actual, expected)


def _has_item(items: list[JsonValue], wanted: JsonValue) -> bool:
    return any(equal(item, wanted) for item in items)


def _lacks_item(items: list[JsonValue], unwanted: JsonValue) -> bool:
    # A list of objects lacks every name, which proves nothing.
    if any(json_type(item) not in ("null", json_type(unwanted)) for item in items):
        raise Incomparable
    return not _has_item(items, unwanted)


def _sorted(items: list[Any], direction: str) -> bool:
    if set(map(json_type, items)) not in ({"number"}, {"string"}):
        raise Incomparable
    return all(a >= b if direction == "descending" else a <= b for a, b in itertools.pairwise(items))


def _fits(value: JsonValue, schema: dict[str, Any]) -> bool:
    import jsonschema
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        # With an empty registry no `$ref` is fetched.
        jsonschema.validate(value, schema, registry=Registry())
    except jsonschema.ValidationError:
        return False
    except (jsonschema.SchemaError, Unresolvable):
        raise Incomparable from None
    return True


def _shows(text: str, number: object) -> bool:
    """Neither 15 nor -5 shows 5."""
    return bool(re.search(rf"(?<![\d.,])(?<!(?<![a-zA-Z\d])[-−]){re.escape(str(number))}(?![.,]?\d)", text))


def _is_another_number(actual: JsonValue, number: Any) -> bool:
    """Neither "0 items" nor "Total: $0.00" is other than 0."""
    shown = re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", actual) if isinstance(actual, str) else []
    return _differs(actual, number) and all(float(item.replace(",", "")) != abs(float(number)) for item in shown)


COMPARE: dict[Comparator, Callable[[JsonValue, JsonValue], bool]] = {
    "eq": equal,
    "neq": _differs,
    "contains": _typed("string", "string", operator.contains),
    "not_contains": _typed("string", "string", lambda actual, expected: expected not in actual),
    "starts_with": _typed("string", "string", str.startswith),
    "ends_with": _typed("string", "string", str.endswith),
    "matches": _typed("string", "string", lambda actual, pattern: re.search(pattern, actual)),
    "gt": _typed("number", "number", operator.gt),
    "gte": _typed("number", "number", operator.ge),
    "lt": _typed("number", "number", operator.lt),
    "lte": _typed("number", "number", operator.le),
    "range": _typed("number", "array", lambda actual, bounds: bounds[0] <= actual <= bounds[1]),
    "exists": equal,
    "one_of": _typed("any", "array", lambda actual, choices: _has_item(choices, actual)),
    "has_item": _typed("array", "any", _has_item),
    "lacks_item": _typed("array", "any", _lacks_item),
    "sorted": _typed("array", "string", _sorted),
    "schema": _typed("any", "object", _fits),
}

WITH_A_NUMBER = COMPARE | {"contains": _typed("string", "any", _shows), "neq": _is_another_number}
"""For an expected number that stands in no quotes."""

OF_TEXT: frozenset[Comparator] = frozenset({"contains", "not_contains", "starts_with", "ends_with", "matches"})
OF_NUMBERS: frozenset[Comparator] = frozenset({"gt", "gte", "lt", "lte", "range"})
