"""The check audit: would the check have failed if another value had been read? Exported tests get a copy."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from handrail.testing.assertions.comparison import Comparison
from handrail.testing.assertions.values import Incomparable, Unproven, as_text, json_type

_FAR = 10**12
_TYPED_TEXTS = ("0", str(_FAR), str(-_FAR), "1971-01-01", "2999-01-01", "#000000", "#ffffff", "#ff0000")


def can_fail(comparison: Comparison, actual: Any, expected: Any, *, is_size: bool) -> bool:
    """`actual` is the value that passed. A size is never negative."""
    for other in _others(actual, expected):
        if is_size and as_text(other).startswith("-"):
            continue
        with suppress(Incomparable, Unproven):
            if not comparison.judge(other, expected).holds:
                return True
    return False


def _others(value: Any, expected: Any) -> Iterator[Any]:
    """Values that the application might give instead."""
    match value:
        case bool():
            yield not value
        case int() | float():
            yield from (value + 1, value - 1, 0, _FAR, -_FAR)
        case str():
            yield from ("", "\u2400", f"\u2400{value}\u2400", as_text(expected), *_TYPED_TEXTS)
        case list():
            yield from ([], value[::-1], [*value, expected], [*value, as_text(expected)], value[1:])
            yield from ([other, *value[1:]] for item in value[:1] for other in _others(item, expected))
            if json_type(expected) == "number" and 0 <= expected < 10_000:
                yield [""] * (int(expected) + 1)
        case dict():
            yield {}
            yield from ({**value, key: other} for key, item in value.items() for other in _others(item, None))
    if json_type(expected) == json_type(value) or value is None:
        yield expected
    elif json_type(value) == "number" and isinstance(expected, str):
        with suppress(ValueError):
            yield float(expected)
    if value is not None and isinstance(expected, dict | None):  # A schema, or "not null".
        yield from (None, 0 if isinstance(value, str) else "")
