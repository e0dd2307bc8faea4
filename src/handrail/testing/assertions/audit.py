"""The check audit: would the check have failed if another value had been read?"""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from handrail.testing.assertions.expectations import Expectation, Observations, Outcome
from handrail.testing.assertions.observations import Missing, Observation

_FAR = 10**12


@dataclass(frozen=True, slots=True)
class _Altered(Observation):
    path: tuple[str, ...]
    instead: JsonValue
    is_absent: bool

    def at(self, path: tuple[str, ...]) -> JsonValue:
        if path == self.path and not self.is_absent:
            return self.instead
        if path == self.path:
            raise Missing
        return {} if self.is_absent and path == self.path[:-1] else Observation.at(self, path)


def can_fail(expectation: Expectation, observations: Observations, outcome: Outcome) -> bool:
    """`outcome` is the pass that the real values gave."""
    actual, seen = expectation.actual, observations[expectation.actual.key]
    is_about_presence = expectation.bind.comparator == "exists"
    is_size = seen.capture.kind == "count" or actual.path[-1:] in [("length",), ("ms",), ("status",)]
    for other in ["there"] if is_about_presence else _others(outcome.actual, outcome.expected):
        if is_size and isinstance(other, int | float) and other < 0:
            continue
        altered = _Altered(seen.capture, seen.value, actual.path, other, is_about_presence and bool(outcome.actual))
        if expectation.compute({**observations, actual.key: altered}).status == "FAIL":
            return True
    return False


def _others(value: JsonValue, expected: JsonValue) -> Iterator[JsonValue]:
    """Values that the application might give instead."""
    if type(expected) is type(value) or value is None:
        yield expected
    match value:
        case bool():
            yield not value
        case int() | float():
            yield from (value + 1, value - 1, 0, _FAR, -_FAR)
        case str():
            yield from ("", "\u2400", f"\u2400{value}\u2400")
        case list():
            yield from ([], value[::-1], [*value, expected], value[1:])
            yield from ([other, *value[1:]] for item in value[:1] for other in _others(item, expected))
        case dict():
            yield {}
            yield from ({**value, key: other} for key, item in value.items() for other in _others(item, None))
    if value is not None and isinstance(expected, dict | None):  # A schema, or "not null".
        yield from (None, 0 if isinstance(value, str) else "")
