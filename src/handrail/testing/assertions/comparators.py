"""The comparators, on operands that have their types. Each says whether it holds. Exported tests get a copy."""

import operator
import re
from collections.abc import Callable
from typing import Any, Literal

from handrail.testing.assertions.values import Incomparable, equal, json_type

Comparator = Literal[
    "eq", "neq", "contains", "not_contains", "starts_with", "ends_with", "matches", "gt", "gte", "lt", "lte", "range",
    "exists", "one_of", "has_item", "lacks_item", "sorted", "schema",
]  # fmt: skip

OF_TEXT = frozenset({"contains", "not_contains", "starts_with", "ends_with", "matches"})
OF_NUMBERS = frozenset({"gt", "gte", "lt", "lte", "range"})
NEGATIVE = frozenset({"neq", "not_contains", "lacks_item"})


def _typed(actual: str, expected: str, holds: Callable[[Any, Any], object]) -> Callable[[Any, Any], bool]:
    def compare(left: Any, right: Any) -> bool:
        if actual not in ("any", json_type(left)) or expected not in ("any", json_type(right)):
            raise Incomparable
        return bool(holds(left, right))

    return compare


def _differs(actual: Any, expected: Any) -> bool:
    """Values of two types do not count as different, but any value can be "not null" or "not empty"."""
    if expected is None or expected in ("", [], {}):
        return actual is not None and (expected is None or actual not in ("", [], {}))
    return json_type(actual) == json_type(expected) and not equal(actual, expected)


def _has_item(items: list[Any], wanted: Any) -> bool:
    return any(equal(item, wanted) for item in items)


def _lacks_item(items: list[Any], unwanted: Any) -> bool:
    # A list of objects lacks every name, which proves nothing.
    if any(json_type(item) not in ("null", json_type(unwanted)) for item in items):
        raise Incomparable
    return not _has_item(items, unwanted)


def _fits(value: Any, schema: dict[str, Any]) -> bool:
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


def _matches(text: str, pattern: str) -> bool:
    try:
        return bool(re.search(pattern, text))
    except re.error:
        raise Incomparable from None


COMPARE: dict[str, Callable[[Any, Any], bool]] = {
    "eq": equal,
    "neq": _differs,
    "contains": _typed("string", "string", operator.contains),
    "not_contains": _typed("string", "string", lambda actual, expected: expected not in actual),
    "starts_with": _typed("string", "string", str.startswith),
    "ends_with": _typed("string", "string", str.endswith),
    "matches": _typed("string", "string", _matches),
    "gt": _typed("number", "number", operator.gt),
    "gte": _typed("number", "number", operator.ge),
    "lt": _typed("number", "number", operator.lt),
    "lte": _typed("number", "number", operator.le),
    "range": _typed("number", "array", lambda actual, bounds: bounds[0] <= actual <= bounds[1]),
    "exists": equal,
    "one_of": _typed("any", "array", lambda actual, choices: _has_item(choices, actual)),
    "has_item": _typed("array", "any", _has_item),
    "lacks_item": _typed("array", "any", _lacks_item),
    "schema": _typed("any", "object", _fits),
}
