"""Computing a bound check from the observations."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import JsonValue

from handrail.core.language import Text
from handrail.testing.assertions.audit import can_fail
from handrail.testing.assertions.comparators import NEGATIVE, OF_NUMBERS
from handrail.testing.assertions.comparison import Comparison
from handrail.testing.assertions.observations import Missing, Observation, Reference
from handrail.testing.assertions.values import Incomparable, Unproven, Unreadable, as_json, as_text, json_type
from handrail.testing.plan.checks import COLORS, PlannedCheck
from handrail.testing.store.results import CheckStatus

Observations = Mapping[tuple[str, str], Observation]

_RENDERED = ("text", "texts", "selected", "notice", "dialog")

_HOLDS = Text("The comparison holds.", "比较成立。")
DIFFERS = Text("The comparison does not hold.", "比较不成立。")
_TYPES = Text(
    "The actual value's type is {actual}, and the expected one's {expected}.",
    "实际值的类型是 {actual}，期望值是 {expected}。",
)
_UNFIT = Text(
    "{comparator} cannot compare the types {actual} and {expected}.", "{comparator} 无法比较 {actual} 与 {expected}。"
)
_UNREADABLE = {
    "number": Text("{text} is not one number in a known unit.", "{text} 不是单位明确的一个数字。"),
    "date": Text("{text} cannot be read as a date.", "{text} 无法读作日期。"),
    "color": Text("{text} cannot be read as a colour.", "{text} 无法读作颜色。"),
}
_UNPROVEN = {
    "empty": Text("The list is empty, so it shows nothing about its items.", "列表为空，无法说明其中各项的情况。"),
    "equal": Text("The list has no two different values, so it shows no order.", "列表中没有不同的值，无法说明顺序。"),
}
_MISSING = Text("{reference} was not observed.", "没有观测到 {reference}。")
_UNSURE = Text(
    "The reply is not of a shape that shows {reference} to be absent.", "响应的结构无法说明 {reference} 不存在。"
)


@dataclass(frozen=True, slots=True)
class Outcome:
    status: CheckStatus
    reason: Text
    actual: JsonValue = None
    expected: JsonValue = None


@dataclass(frozen=True, slots=True)
class Expectation:
    claim: PlannedCheck
    """The frozen check, or an inferred one's evidence, with all its values filled in."""
    actual: Reference
    other: Reference | None = None
    source: Literal["quoted", "bare", "row"] = "bare"
    """Where the expected literal comes from: quoted in the case, unquoted, or a data row."""
    inference: Literal["", "new", "unchanged", "contrary"] = ""
    """What the evidence must be, if the check is inferred."""
    any_case: bool = False
    asides: tuple[str, ...] = ()
    timezone: str = ""

    @property
    def references(self) -> list[Reference]:
        return [self.actual, *filter(None, [self.other])]

    @property
    def is_negative(self) -> bool:
        """It can hold just because something is not there, or has not happened yet."""
        return self.rests_on_absence or self.inference == "unchanged"

    @property
    def rests_on_absence(self) -> bool:
        comparator, literal = self.claim.comparator, as_text(self.claim.expected)
        is_unchanged = self.other is not None and comparator in ("eq", "gte") and not self.claim.plus
        admits_zero = comparator in ("lt", "lte") or (comparator == "range" and literal.startswith(("[0,", "[-")))
        is_denied = comparator in (*NEGATIVE, "absent", "gone") or literal in ("false", "0", "", "[]")
        return is_unchanged or admits_zero or is_denied

    def needs_every_item(self, status: CheckStatus) -> bool:
        """Whether an item that was not read could overturn this verdict."""
        claim = self.claim
        if claim.aspect == "count" or (claim.comparator == "eq" and not claim.every):
            return True
        return (claim.every or claim.comparator == "sorted" or self.rests_on_absence) == (status == "PASS")

    @property
    def depends_on_language(self) -> bool:
        claim = self.claim
        is_number = json_type(as_json(as_text(claim.expected))) == "number"
        return bool(is_number or claim.read_as or self.other or claim.comparator in (*OF_NUMBERS, "sorted"))

    def comparison(self, kinds: Mapping[tuple[str, str], str]) -> tuple[Comparison, JsonValue]:
        """How the claim is compared, given the kind of each capture, and the literal that it is compared with."""
        claim, kind = self.claim, kinds[self.actual.key]
        comparator, expected = (
            self._presence_comparator(kind) if claim.is_about_presence else (claim.comparator, claim.expected)
        )
        items: Any = "every" if claim.every else "count" if claim.aspect == "count" else ""
        if kind in ("texts", "notice") and not (items or self.actual.path):
            if kind == "notice" and json_type(expected) == "string" and expected:
                comparator = {"eq": "has_item", "neq": "lacks_item"}.get(comparator, comparator)
            # A row's text holds more than the item's name.
            comparator = comparator.replace("lacks_item", "not_contains")
            is_of_an_item = comparator == "contains" or (
                kind == "notice" and comparator not in ("has_item", "eq", "neq")
            )
            items = "all" if comparator == "not_contains" else "any" if is_of_an_item else ""
        is_other_typed = self.other and _is_json(kinds[self.other.key], self.other.path)
        comparison = Comparison(
            comparator,
            "json" if _is_json(kind, self.actual.path) else "rendered" if kind in _RENDERED else "plain",
            "json" if is_other_typed else "reading" if self.other else "bare" if kind == "visible" else self.source,
            "color" if claim.aspect in COLORS else claim.read_as or "",
            items,
            claim.plus,
            claim.tolerance,
            claim.unit,
            timezone=self.timezone,
            any_case=self.any_case,
            asides=self.asides,
        )
        return comparison, expected

    def compute(self, observations: Observations) -> Outcome:
        stated = self.claim.expected
        if missing := next((reference for reference in self.references if reference.key not in observations), None):
            return Outcome("INCONCLUSIVE", _MISSING.format(reference=missing), None, stated)
        comparison, expected = self._comparison(observations)
        if comparison.comparator == "exists":
            return self._existence(observations[self.actual.key], as_json(as_text(expected)))
        values = []
        for reference in self.references:
            try:
                values.append(observations[reference.key].at(reference.path))
            except Missing:
                return Outcome("INCONCLUSIVE", _MISSING.format(reference=reference), None, stated)
        return _outcome(comparison, values[0], values[1] if self.other else expected)

    def can_fail(self, observations: Observations) -> bool:
        """Whether some other value would have failed this check, which has passed."""
        (comparison, expected), seen = self._comparison(observations), observations[self.actual.key]
        if comparison.comparator == "exists":
            return bool(self.actual.path) or seen.capture.kind == "visible"
        expected = observations[self.other.key].at(self.other.path) if self.other else expected
        return can_fail(comparison, seen.at(self.actual.path), expected, is_size=self.is_a_size(seen.capture.kind))

    def is_a_size(self, kind: str) -> bool:
        is_counted = kind == "count" or self.claim.aspect == "count"
        return is_counted or self.actual.path[-1:] in [("length",), ("ms",), ("status",)]

    def _comparison(self, observations: Observations) -> tuple[Comparison, JsonValue]:
        kinds = {reference.key: observations[reference.key].capture.kind for reference in self.references}
        comparison, expected = self.comparison(kinds)
        language = observations[self.actual.key].language
        return replace(comparison, language=language) if language else comparison, expected

    def _presence_comparator(self, kind: str) -> tuple[str, JsonValue]:
        text, is_wanted = self.claim.expected, self.claim.comparator == "shown"
        if kind == "visible":
            return "eq", is_wanted
        if text is not None:
            return "contains" if is_wanted else "not_contains", text
        if kind == "http":
            return "exists", is_wanted
        return "neq" if is_wanted else "eq", [] if kind in ("texts", "notice", "errors") else ""

    def _existence(self, observation: Observation, wanted: JsonValue) -> Outcome:
        """A field is absent only from an object that was found, and that does not hold it further down."""
        (*above, name), same = self.actual.path or ("",), Comparison("eq")
        if observation.capture.kind == "visible":
            return _outcome(same, observation.value, wanted)
        with suppress(Missing):
            if observation.at(self.actual.path) != [] or "*" not in above:
                return _outcome(same, True, wanted)
        try:
            found = observation.at(tuple(above))
        except Missing:
            found = None
        holders = found if "*" in above and isinstance(found, list) else [found]
        if any(isinstance(holder, dict) and name in holder for holder in holders):
            return _outcome(same, not wanted, wanted)  # Some items have it and some do not.
        is_sure = all(
            isinstance(holder, dict | list) and f"{as_text([name])[1:-1]}: " not in as_text(holder)
            for holder in holders
        )
        if holders and (wanted or is_sure):
            return _outcome(same, False, wanted)
        return Outcome("INCONCLUSIVE", _UNSURE.format(reference=self.actual), None, wanted)


def _is_json(kind: str, path: tuple[str, ...]) -> bool:
    return kind == "http" and path[:1] == ("body",) and len(path) > 1


def _outcome(comparison: Comparison, actual: JsonValue, expected: JsonValue) -> Outcome:
    try:
        judgement = comparison.judge(actual, expected)
    except Unproven as why:
        return Outcome("INCONCLUSIVE", _UNPROVEN[why.args[0]], actual, expected)
    except Unreadable as error:
        text, kind = error.args
        shown = repr(text) if len(text) <= 100 else Text("The text", "该文本")  # A cut could leave half a secret.
        return Outcome("ERROR", _UNREADABLE[kind].format(text=shown), actual, expected)
    except Incomparable:
        reason = _UNFIT.format(comparator=comparison.comparator, actual=json_type(actual), expected=json_type(expected))
        return Outcome("ERROR", reason, actual, expected)
    if judgement.holds:
        return Outcome("PASS", _HOLDS, actual, judgement.expected)
    types = judgement.types
    return Outcome(
        "FAIL", _TYPES.format(actual=types[0], expected=types[1]) if types else DIFFERS, actual, judgement.expected
    )
