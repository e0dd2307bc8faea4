"""Computing a bound check from the observations."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic import JsonValue

from handrail.core.language import Text
from handrail.testing.assertions.comparators import (
    COMPARE,
    OF_NUMBERS,
    OF_TEXT,
    WITH_A_NUMBER,
    Incomparable,
    json_type,
    total,
)
from handrail.testing.assertions.numerals import plain_number
from handrail.testing.assertions.observations import Missing, Observation, Reference
from handrail.testing.engine.arguments import Bind
from handrail.testing.errors import Failed
from handrail.testing.store.results import CheckStatus
from handrail.testing.tracing import as_json, as_text
from handrail.testing.wording import NEGATIVE

Observations = Mapping[tuple[str, str], Observation]

_HOLDS = Text("The comparison holds.", "比较成立。")
_DIFFERS = Text("The comparison does not hold.", "比较不成立。")
_TYPES = Text(
    "The actual value's type is {actual}, and the expected one's {expected}.",
    "实际值的类型是 {actual}，期望值是 {expected}。",
)
_UNFIT = Text(
    "{comparator} cannot compare the types {actual} and {expected}.", "{comparator} 无法比较 {actual} 与 {expected}。"
)
_MISSING = Text("{reference} was not observed.", "没有观测到 {reference}。")
_UNSURE = Text(
    "The reply is not of a shape that shows {reference} to be absent.", "响应的结构无法说明 {reference} 不存在。"
)
_NO_ITEMS = Text("The list is empty, so it shows nothing about its items.", "列表为空，无法说明其中各项的情况。")


@dataclass(frozen=True, slots=True)
class Outcome:
    status: CheckStatus
    reason: Text
    actual: JsonValue = None
    expected: JsonValue = None


@dataclass(frozen=True, slots=True)
class Expectation:
    bind: Bind
    """With its secrets revealed."""
    actual: Reference
    other: Reference | None
    is_quoted: bool
    """The person put the literal in quotes, so it is text."""
    is_from_row: bool
    """A data value has no type of its own, and takes the observation's."""

    @property
    def references(self) -> list[Reference]:
        return [self.actual, *filter(None, [self.other])]

    @property
    def is_negative(self) -> bool:
        """It can hold just because something is not there, or has not happened yet."""
        comparator, literal = self.bind.comparator, as_text(self.bind.expected)
        is_unchanged = self.other is not None and comparator == "eq" and not self.bind.plus
        admits_zero = comparator in ("lt", "lte") or (comparator == "range" and literal.startswith(("[0,", "[-")))
        return is_unchanged or admits_zero or comparator in NEGATIVE or literal in ("false", "0", "", "[]")

    def compute(self, observations: Observations) -> Outcome:
        stated = None if self.other else self.bind.expected
        if self.bind.comparator == "exists" and self.actual.key in observations:
            return self._presence(observations[self.actual.key])
        values = []
        for reference in self.references:
            try:
                values.append(observations[reference.key].at(reference.path))
            except (KeyError, Missing):
                return Outcome("INCONCLUSIVE", _MISSING.format(reference=reference), None, stated)
        actual, is_typed = values[0], observations[self.actual.key].is_typed(self.actual.path)
        if self.bind.comparator == "lacks_item" and observations[self.actual.key].capture.kind == "texts":
            # A row's text holds more than the item's name.
            return replace(
                self, bind=self.bind.model_copy(update={"comparator": "not_contains", "every": True})
            ).compute(observations)
        if not self.bind.every:
            return self._compare(*self._operands(actual, is_typed, values[1:], observations))
        if not isinstance(actual, list) or not actual:
            return Outcome("INCONCLUSIVE", _NO_ITEMS, actual, stated) if actual == [] else self._unfit(actual, stated)
        each = [self._compare(*self._operands(item, is_typed, values[1:], observations)) for item in actual]
        worst = next((outcome for outcome in each if outcome.status != "PASS"), each[0])
        return Outcome(worst.status, worst.reason, actual, worst.expected)

    def _presence(self, observation: Observation) -> Outcome:
        """A field is absent only from an object that was found, and that does not hold it further down."""
        wanted, (*above, name) = as_json(as_text(self.bind.expected)), self.actual.path or ("",)
        with suppress(Missing):
            if observation.at(self.actual.path) != [] or "*" not in above:
                return self._compare(True, wanted)
        try:
            found = observation.at(tuple(above))
        except Missing:
            found = None
        holders = found if "*" in above and isinstance(found, list) else [found]
        if any(isinstance(holder, dict) and name in holder for holder in holders):
            return self._compare(not wanted, wanted)  # Some items have it and some do not.
        is_sure = all(
            isinstance(holder, dict | list) and f"{as_text([name])[1:-1]}: " not in as_text(holder)
            for holder in holders
        )
        if holders and (wanted or is_sure):
            return self._compare(False, wanted)
        return Outcome("INCONCLUSIVE", _UNSURE.format(reference=self.actual), None, wanted)

    def _operands(
        self, actual: JsonValue, is_typed: bool, other: list[JsonValue], observations: Observations
    ) -> tuple[JsonValue, JsonValue]:
        comparator = self.bind.comparator
        if self.other:
            expected, other_is_typed = other[0], observations[self.other.key].is_typed(self.other.path)
            # A page's "3" against an API's 3.
            if comparator in OF_NUMBERS or self.bind.plus or "number" in map(json_type, (actual, expected)):
                actual, expected = _number(actual, is_typed), _number(expected, other_is_typed)
            if self.bind.plus and isinstance(expected, int | float):
                expected = total(expected, self.bind.plus)
            return actual, expected
        literal = as_text(self.bind.expected)
        if comparator in OF_NUMBERS:
            return _number(actual, is_typed), _number(as_json(literal), False)
        if comparator == "sorted" and isinstance(actual, list):
            numbers = [_number(item, is_typed) for item in actual]
            return numbers if {*map(json_type, numbers)} == {"number"} else actual, literal
        if comparator == "neq" and not self.is_quoted and json_type(as_json(literal)) == "number":
            actual = _number(actual, is_typed)  # As text, "$0.00" would not be 0.
        sample = actual[0] if comparator.endswith("_item") and isinstance(actual, list) and actual else actual
        is_text = self.is_quoted or (isinstance(sample, str) and (self.is_from_row or not is_typed))
        if comparator == "one_of" and isinstance(choices := as_json(literal), list):
            return actual, [as_text(choice) for choice in choices] if is_text else choices
        if comparator in OF_TEXT or is_text:
            return actual, literal
        return actual, _number(as_json(literal), json_type(sample) != "number")

    def _compare(self, actual: JsonValue, expected: Any) -> Outcome:
        comparator, slack = self.bind.comparator, self.bind.tolerance or 0
        kinds = {"actual": json_type(actual), "expected": json_type(expected)}
        is_whole = kinds["actual"] in ("array", "object") and kinds["expected"] == "number"
        if comparator in ("eq", "neq") and is_whole:
            return self._unfit(actual, expected)
        operand = [total(expected[0], -slack), total(expected[1], slack)] if comparator == "range" else expected
        is_number = not self.is_quoted and json_type(as_json(str(expected))) == "number"
        try:
            holds = (WITH_A_NUMBER if is_number else COMPARE)[comparator](actual, operand)
        except Incomparable:
            return self._unfit(actual, expected)
        if holds:
            return Outcome("PASS", _HOLDS, actual, expected)
        differ_in_type = comparator in ("eq", "neq") and kinds["actual"] != kinds["expected"]
        return Outcome("FAIL", _TYPES.format(**kinds) if differ_in_type else _DIFFERS, actual, expected)

    def _unfit(self, actual: JsonValue, expected: JsonValue) -> Outcome:
        kinds = {"actual": json_type(actual), "expected": json_type(expected)}
        return Outcome("ERROR", _UNFIT.format(comparator=self.bind.comparator, **kinds), actual, expected)


def _number(value: JsonValue, is_typed: bool) -> JsonValue:
    if isinstance(value, str) and not is_typed:
        with suppress(Failed):
            return plain_number(value)
    return value
