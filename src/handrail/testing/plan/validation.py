"""What code can say about a plan in any language. What its checks mean is left to the second reading."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from pydantic import JsonValue

from handrail.testing.assertions.colors import COLOR_NAMES
from handrail.testing.assertions.comparators import OF_NUMBERS
from handrail.testing.assertions.values import as_json, as_text, json_type
from handrail.testing.errors import Refused
from handrail.testing.plan.batch import PLACEHOLDER, Instance, column_for, fill
from handrail.testing.plan.checks import COLORS, STATES, PlannedCheck
from handrail.testing.plan.generated import GENERATED
from handrail.testing.plan.model import CasePlan, Plan
from handrail.testing.plan.quoting import is_part_of, mentions, numbers_in

_MOST_FAULTS = 40
_DECORATIONS = ("line-through", "underline", "overline", "none")
_NO_TEXT = "Give a number, or a date as YYYY-MM-DD with `readAs` date."
_NO_GUESS = "Copy the case's own text. If it gives none, use shown with no `expected`, or inferred."


def require_sound(
    plan: Plan, instances: Sequence[Instance], words: Callable[[Instance], str], cases: Mapping[int, str]
) -> None:
    """It must cover each instance once, use each column that `cases` name, and expect only what `words` give."""

    def faults() -> Iterator[str]:
        yield from _coverage_faults(plan, instances)
        for instance in instances:
            if its_plan := plan.of(instance):
                found = (*_faults(its_plan, instance, words(instance)), *_unused(its_plan, instance, cases))
                yield from (f"c{instance.case}: {fault}" for fault in found)

    refuse(faults())


def refuse(faults: Iterable[str]) -> None:
    found: dict[str, None] = {}
    for fault in faults:
        found[fault] = None
        if len(found) >= _MOST_FAULTS:
            break
    if found:
        raise Refused("\n".join(found))


def check_faults(check: PlannedCheck, words: str) -> Iterator[str]:
    """For a check that has its row's values."""
    if not is_part_of(words, check.quote):
        yield f"the quote {check.quote!r} is not in the case. Copy one unbroken piece of it exactly."
        return
    faults = [*_form_faults(check)] or [*_value_faults(check, words)]
    yield from (f"in the check of {check.quote!r}, {fault}" for fault in faults)


def _coverage_faults(plan: Plan, instances: Sequence[Instance]) -> Iterator[str]:
    cases = {name: instance.case for instance in instances for name in (instance.id, f"c{instance.case}")}
    counts = Counter(name for case_plan in plan.plans for name in case_plan.covers)
    yield from (f"There is no case or instance {name}." for name in counts if name not in cases)
    for case_plan in plan.plans:
        if len({cases[name] for name in case_plan.covers if name in cases}) > 1:
            yield f"{', '.join(case_plan.covers)} are different cases, and each needs a plan of its own."
    for instance in instances:
        if (count := sum(counts[name] for name in {instance.id, f"c{instance.case}"})) != 1:
            yield f"{instance.id} is covered {count} times, and must be covered once."


def _faults(plan: CasePlan, instance: Instance, words: str) -> Iterator[str]:
    if not any(step.checks for step in plan.steps):
        yield "its steps have no check. If the person gave no expectation, ask with test_ask; never invent one."
    for _, phase, step in plan.numbered():
        if step.sign_in and (phase != "setup" or step.all_checks or step.mocks):
            yield "`signIn` is for a `setup` step with no checks or mocks. Leave it out if the sign-in is under test."
        for mock in step.mocks:
            if not is_part_of(words, fill(mock.quote, instance.params)):
                yield f"the mock's quote {mock.quote!r} is not in the case. Mock only what the case asks for."
        checks = [check.for_row(instance.params) for check in step.all_checks]
        for check in checks:
            yield from check_faults(check, words)
        texts = [fill(step.action, instance.params), *(as_text(check.expected) for check in checks)]
        for found in (found for text in texts for found in PLACEHOLDER.finditer(text)):
            if found[0] not in words and not GENERATED.fullmatch(found[0]):
                yield f"{found[0]} is neither a column nor a generated value. To reuse a reading, use `comparedWith`."


def _unused(plan: CasePlan, instance: Instance, cases: Mapping[int, str]) -> Iterator[str]:
    if not (names := PLACEHOLDER.findall(cases.get(instance.case, ""))):
        return
    texts = [text for _, _, step in plan.numbered() for text in (step.action, *map(_texts_of, step.all_checks))]
    texts += [mock.quote for _, _, step in plan.numbered() for mock in step.mocks]
    planned = fill("\n".join(texts), instance.params)
    for name in names:
        if (column := column_for(name, instance.params)) and instance.params[column] not in planned:
            yield f"the plan leaves out or changes ${{{name}}} in {instance.id}. Write the placeholder itself."


def _texts_of(check: PlannedCheck) -> str:
    return f"{check.quote} {as_text(check.expected)}"


def _form_faults(check: PlannedCheck) -> Iterator[str]:
    comparator, value = check.comparator, as_json(as_text(check.expected))
    if check.migrated or check.doubt:
        yield "`migrated` and `doubt` are Handrail's own."
    elif check.apart_from and not check.every:
        yield "`apartFrom` needs `every`."
    elif check.is_inferred or comparator == "unobservable":
        if check.expected is not None or check.compared_with:
            yield f"{comparator} takes no value. If the case gives one, compare with it."
    elif check.is_about_presence and check.every:
        yield "for every item of a list, use contains or not_contains."
    elif check.is_about_presence:
        if json_type(check.expected) not in ("null", "string") or check.compared_with or check.aspect != "value":
            yield f"{comparator} takes no aspect, and `expected` only as the text to look for."
    elif check.compared_with:
        if check.expected is not None or comparator in ("range", "sorted", "schema", "exists", "matches"):
            yield "`comparedWith` takes no `expected`, and a comparator such as eq, neq, gt or contains. Use `plus`."
    elif check.plus:
        yield "`plus` needs `comparedWith`."
    elif check.aspect in STATES or comparator == "exists":
        if not isinstance(value, bool) or comparator not in ("eq", "exists"):
            yield "give eq, with true or false as `expected`."
    else:
        yield from _comparator_faults(check, value)


def _comparator_faults(check: PlannedCheck, value: JsonValue) -> Iterator[str]:
    comparator = check.comparator
    if comparator == "sorted" and not (value in ("ascending", "descending") and check.read_as):
        yield "give `expected` as ascending or descending, and `readAs` as number, date or text."
    elif comparator == "range" and not (isinstance(value, list) and len(value) == 2):
        yield "give `expected` as [low, high]."
    elif comparator == "one_of" and not isinstance(value, list):
        yield "give `expected` as a list."
    elif check.expected is None and "expected" not in check.model_fields_set:
        yield f"{comparator} needs `expected` or `comparedWith`. If the case gives no value, use shown or inferred."
    elif check.aspect in COLORS and comparator not in ("eq", "neq"):
        yield "compare a colour with eq or neq."
    elif comparator == "matches":
        try:
            re.compile(as_text(check.expected))
        except re.error as error:
            yield f"that is no regular expression: {error}"


def _value_faults(check: PlannedCheck, words: str) -> Iterator[str]:
    """A pattern or a number that the case gives in words cannot be found in it, and is left to the second reading."""
    literal = as_text(check.expected)
    for name in check.apart_from:
        yield from _leaf_faults(name, check, words)
    if check.comparator in ("sorted", "matches") or (len(literal) > 1 and literal[0] in "[{" and literal in words):
        return
    if check.aspect in COLORS:
        is_a_code = mentions(words, literal) and not literal.replace(" ", "").isalpha()
        if check.expected is not None and literal.lower() not in COLOR_NAMES and not is_a_code:
            yield f"give the colour as the case's own code, or as one of: {', '.join(COLOR_NAMES)}."
    elif check.aspect == "decoration":
        if check.expected not in (*_DECORATIONS, None):
            yield f"give the decoration as one of: {', '.join(_DECORATIONS)}."
    elif check.comparator == "schema":
        if check.expected not in _json_objects(words):
            yield "the case does not hold that schema."
    else:
        for leaf in _leaves(as_json(literal)):
            yield from _leaf_faults(leaf, check, words)


def _leaf_faults(leaf: JsonValue, check: PlannedCheck, words: str) -> Iterator[str]:
    if isinstance(leaf, str):
        # "In April" and "20 May" have no spelling that the case could share.
        if check.read_as == "date" and re.fullmatch(r"\d{4}-\d\d-\d\d(?:[ T][\d:]+)?", leaf):
            return
        # What stands around a generated value may be the planner's own, as in "Order ${unique}".
        if leaf and not GENERATED.search(leaf) and not mentions(" ".join(words.split()), " ".join(leaf.split())):
            advice = _NO_TEXT if check.comparator in OF_NUMBERS or check.read_as == "date" else _NO_GUESS
            yield f"the case does not give {leaf!r} in this very spelling. {advice}"
    elif isinstance(leaf, int | float) and not isinstance(leaf, bool):
        written = numbers_in(check.quote)
        if written and abs(leaf) not in written | {0, 1}:
            yield f"the quote has other numbers than {leaf}. If it gives that in words, quote only those words."


def _leaves(value: JsonValue) -> Iterator[JsonValue]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _json_objects(text: str) -> Iterator[JsonValue]:
    """The outermost ones, since a part of a schema is a weaker schema."""
    position = 0
    while (position := text.find("{", position)) >= 0:
        try:
            value, position = json.JSONDecoder().raw_decode(text, position)
            yield value
        except (ValueError, RecursionError):
            position += 1
