"""Giving both operands their types, and comparing them. Exported tests get a copy."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from handrail.testing.assertions.colors import is_color
from handrail.testing.assertions.comparators import COMPARE, NEGATIVE, OF_NUMBERS, OF_TEXT
from handrail.testing.assertions.dates import moments_of
from handrail.testing.assertions.numerals import amount_of, amounts_in, total
from handrail.testing.assertions.ordering import is_sorted
from handrail.testing.assertions.values import Incomparable, Unproven, Unreadable, as_json, as_text, json_type


@dataclass(frozen=True, slots=True)
class Judgement:
    holds: bool
    expected: Any
    """The expected value, after it was converted for the comparison."""
    types: tuple[str, str] | None = None
    """The operands' JSON types, if they differ and so rule out equality."""


@dataclass(frozen=True, slots=True)
class Comparison:
    comparator: str
    medium: Literal["json", "rendered", "plain"] = "plain"
    """Of the actual value. In JSON `"3"` is not `3`. Other text may well be a number, and on a page its spacing is
    only layout."""
    source: Literal["quoted", "bare", "row", "json", "reading"] = "bare"
    """Of the expected value. One in quotes is text, and a data row's takes the actual value's type. The last two are
    observations."""
    read_as: str = ""
    items: Literal["", "every", "any", "all", "count"] = ""
    """How a list is taken. Unlike `every`, `all` holds for an empty one."""
    plus: float = 0
    tolerance: float = 0
    unit: str = ""
    language: str = ""
    timezone: str = ""
    any_case: bool = False
    asides: tuple[str, ...] = ()
    """Texts that stand in the element besides its value."""

    def judge(self, actual: Any, expected: Any) -> Judgement:
        """Raises `Incomparable` or `Unproven` if there is no verdict."""
        if self.items == "count":
            sizes = [len(side) if isinstance(side, list) else side for side in (actual, expected)]
            return self._judge_one(sizes[0], sizes[1] if self._is_observed else expected)
        if not self.items:
            return self._judge_one(actual, expected)
        if not isinstance(actual, list):
            raise Incomparable
        if not actual and self.items == "every":
            raise Unproven("empty")
        each = [self._judge_one(item, expected) for item in actual]
        decides = self.items == "any"
        return next((judgement for judgement in each if judgement.holds == decides), Judgement(not decides, expected))

    @property
    def _is_observed(self) -> bool:
        return self.source in ("json", "reading")

    def _judge_one(self, actual: Any, expected: Any) -> Judgement:
        if self.comparator == "sorted":
            return Judgement(is_sorted(actual, expected, self.read_as, self.language, self.timezone), expected)
        if isinstance(actual, str) and self.comparator not in ("contains", "not_contains"):
            for aside in self.asides:
                actual = actual.replace(aside, "", 1).strip()
        if self.read_as == "color":
            return Judgement(is_color(as_text(actual), as_text(expected)) != (self.comparator in NEGATIVE), expected)
        if self.read_as == "date":
            return Judgement(self._holds_for_dates(actual, expected), expected)
        left, right = (
            self._with_an_observation(actual, expected) if self._is_observed else self._with_a_literal(actual, expected)
        )
        types = json_type(left), json_type(right)
        if types[0] == "number" and self._is_in_another_currency(actual, expected):
            return Judgement(self.comparator in NEGATIVE, f"{self.unit} {as_text(expected)}".strip())
        is_equality = self.comparator in ("eq", "neq")
        is_whole = types[0] in ("array", "object") and right not in ("", None) and types[1] != types[0]
        if is_equality and is_whole and (types[1] == "number" or self.medium == "rendered"):
            raise Incomparable
        return Judgement(self._holds(left, right), right, types if is_equality and types[0] != types[1] else None)

    def _is_in_another_currency(self, actual: Any, expected: Any) -> bool:
        if not isinstance(actual, str):
            return False
        sign = amount_of(expected, self.language).sign if self._is_observed and isinstance(expected, str) else self.unit
        return amount_of(actual, self.language).is_foreign_to(sign)

    def _holds(self, left: Any, right: Any) -> bool:
        comparator = self.comparator
        if comparator == "range":
            if json_type(right) != "array" or list(map(json_type, right)) != ["number", "number"]:
                raise Incomparable
            right = [total(right[0], -self.tolerance), total(right[1], self.tolerance)]
        if self.medium == "rendered" and comparator != "matches":
            if comparator == "has_item" and isinstance(left, list):  # A row's text holds more than the item's name.
                left = [part for item in left for part in (item, *re.split(r"[\t\n]", as_text(item)))]
            left, right = _evenly_spaced(left), _evenly_spaced(right)
            if comparator == "not_contains" or self.any_case:
                left, right = _folded(left), _folded(right)
        if comparator == "contains" and isinstance(left, str) and self._is_a_number(right):
            return self._shows(left, right)
        return COMPARE[comparator](left, right)

    def _shows(self, text: str, number: str) -> bool:
        """Neither 15 nor -5 shows 5, and $1,200.00 shows 1200."""
        with suppress(Unreadable):
            amounts, wanted = amounts_in(text, self.language), as_json(number)
            equal = [amount for amount in amounts if amount.in_unit(self.unit, self.language) == wanted]
            if equal or any(amount.number == wanted for amount in amounts):
                return not all(amount.is_foreign_to(self.unit) for amount in equal)
        return bool(re.search(rf"(?<![\d.,])(?<!(?<![a-zA-Z\d])[-−]){re.escape(number)}(?![.,]?\d)", text))

    def _holds_for_dates(self, actual: Any, expected: Any) -> bool:
        """A date with no time of day stands for all of that day."""
        bounds = list(map(as_text, expected if isinstance(expected, list) else [expected]))
        moments = moments_of([as_text(actual), *bounds], self.language, self.timezone)
        is_timed = self._is_observed or any(":" in bound for bound in bounds)
        left, *right = (round(moment.timestamp()) if is_timed else moment.toordinal() for moment in moments)
        comparator = {"contains": "eq", "not_contains": "neq"}.get(self.comparator, self.comparator)
        return COMPARE[comparator](left, right if isinstance(expected, list) else right[0])

    def _with_an_observation(self, actual: Any, other: Any) -> tuple[Any, Any]:
        """Two observed values, made numbers if either is one or the check needs them, as for "3" against 3."""
        is_numeric = self.comparator in OF_NUMBERS or self.plus or self.read_as == "number"
        if self.comparator in OF_TEXT:
            return actual, as_text(other) if json_type(other) == "number" else other
        if not (is_numeric or "number" in (json_type(actual), json_type(other))):
            return actual, other
        unit = self.unit or (amount_of(actual, self.language).unit if self._is_prose(actual, self.medium) else "")
        in_one_unit = replace(self, unit=unit)
        actual, other = in_one_unit._number(actual, self.medium), in_one_unit._number(other, self.source)
        return actual, total(other, self.plus) if self.plus and json_type(other) == "number" else other

    def _with_a_literal(self, actual: Any, expected: Any) -> tuple[Any, Any]:
        comparator, literal = self.comparator, as_text(expected)
        value = as_json(literal)
        if comparator in OF_NUMBERS or (self.read_as == "number" and comparator in ("eq", "neq")):
            bounds = [self._number(bound, "") for bound in (value if isinstance(value, list) else [value])]
            return self._number(actual, self.medium), bounds if isinstance(value, list) else bounds[0]
        if comparator in ("eq", "neq") and self._is_a_number(literal) and self._is_prose(actual, self.medium):
            return self._text_and_number(actual, literal)
        is_listed = isinstance(actual, list) and actual and (comparator.endswith("_item") or self.medium == "rendered")
        sample = actual[0] if is_listed else actual
        is_text = self.source == "quoted" or (
            isinstance(sample, str) and (self.source == "row" or self.medium != "json")
        )
        if isinstance(value, list) and (comparator == "one_of" or (is_listed and comparator in ("eq", "neq"))):
            return actual, list(map(as_text, value)) if is_text else value
        if comparator in OF_TEXT or (is_text and comparator != "schema"):
            return actual, literal
        with suppress(Unreadable):  # A row's 007 is the number 7.
            if json_type(sample) == "number" and not re.search(r"[^\W\d]", literal):
                return actual, self._number(value, "")
        return actual, value

    def _text_and_number(self, text: str, literal: str) -> tuple[Any, Any]:
        """The text "Total: $0.00" is 0. A data row's value may also be meant as text, as a code is."""
        if self.source != "row":
            return self._number(text, self.medium), as_json(literal)
        with suppress(Unreadable):
            return self._number(text, self.medium), as_json(literal)
        return text, literal

    def _is_a_number(self, literal: Any) -> bool:
        return self.source != "quoted" and isinstance(literal, str) and json_type(as_json(literal)) == "number"

    def _is_prose(self, value: Any, medium: str) -> bool:
        return isinstance(value, str) and (medium != "json" or self.read_as == "number")

    def _number(self, value: Any, medium: str) -> Any:
        if not self._is_prose(value, medium):
            return value
        if (number := amount_of(value, self.language).in_unit(self.unit, self.language)) is None:
            raise Unreadable(value, "number")
        return number


def _folded(value: Any) -> Any:
    if isinstance(value, str):
        return value.casefold()
    return list(map(_folded, value)) if isinstance(value, list) else value


def _evenly_spaced(value: Any) -> Any:
    """With one space for any run of them, and none beside a Chinese character, where pages add it for looks."""
    if isinstance(value, str):
        return re.sub(" ?([\u3000-\u9fff\uff00-\uffef]) ?", r"\1", " ".join(value.split()))
    return list(map(_evenly_spaced, value)) if isinstance(value, list) else value
