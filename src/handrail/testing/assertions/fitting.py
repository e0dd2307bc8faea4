"""Which capture can decide a claim."""

from collections.abc import Sequence
from typing import get_args

from handrail.testing.assertions.comparators import OF_NUMBERS, OF_TEXT
from handrail.testing.assertions.expectations import Expectation
from handrail.testing.assertions.values import as_json, as_text
from handrail.testing.engine.arguments import Kind, Read
from handrail.testing.errors import Refused
from handrail.testing.plan.checks import PlannedCheck, Property
from handrail.testing.plan.quoting import mentions
from handrail.testing.store.results import CheckStatus

PROPERTIES = get_args(Property)
_WITH_PATHS = ("http", "download", "texts")


def usual_kind(claim: PlannedCheck) -> Kind:
    """How an element is read for the claim."""
    if claim.aspect != "value":
        return claim.aspect
    if claim.is_about_presence or claim.comparator == "exists":
        return "text" if claim.position else "visible"
    is_of_a_list = claim.every or claim.comparator in ("sorted", "has_item", "lacks_item")
    is_a_list = claim.comparator in ("eq", "neq") and isinstance(as_json(as_text(claim.expected)), list)
    return "texts" if is_of_a_list or is_a_list else "text"


def with_its_text(read: Read, claims: Sequence[PlannedCheck]) -> Read:
    """Make a recorded read look for the text of this instance's check, instead of the text that was recorded."""
    texts = [claim.expected for claim in claims if claim.is_about_presence and claim.expected is not None]
    if not (texts and read.kind == "visible" and (target := read.target)):
        return read
    if not as_text(texts[0]).strip():
        raise Refused("An empty text cannot be looked for.")
    field = next((field for field in ("holding", "text", "name") if getattr(target, field)), "holding")
    return read.model_copy(update={"target": target.model_copy(update={field: as_text(texts[0])})})


def ends_needed(read: Read, judges: Sequence[Expectation], statuses: Sequence[CheckStatus]) -> set[str]:
    """The ends of a list that must have been read, because an unread item there could overturn a verdict."""
    if not read.target or read.notices == "only":
        return set()
    if read.target.index is not None and any(judge.claim.position for judge in judges):
        return {"first" if read.target.index >= 0 else "last"}
    is_of_a_list = read.each or read.kind in ("count", "texts", "visible")
    is_open = any(judge.needs_every_item(status) for judge, status in zip(judges, statuses, strict=True))
    return {"first", "last"} if is_of_a_list and is_open else set()


def require_fitting(expectation: Expectation, read: Read | None) -> None:
    """Refuse a capture that cannot decide the check. `read` is None until the capture is known."""
    _require_a_path(expectation, read)
    claim = expectation.claim
    if read is None or read.kind == "http":
        if read and claim.aspect in PROPERTIES and claim.aspect not in ("enabled", "checked"):
            raise Refused(f"A reply has no {claim.aspect}. Read it from the page.")
        return
    usual = usual_kind(claim)
    is_special = claim.aspect in PROPERTIES or read.kind in (*PROPERTIES, "visible", "disabled")
    is_of_the_page = read.kind in ("notice", "dialog", "download", "errors")
    is_bare_presence = usual == "visible" and claim.expected is None and not is_of_the_page
    if read.kind != usual and (is_special or is_bare_presence or claim.comparator == "exists") and not claim.migrated:
        raise Refused(f"A {read.kind} capture cannot decide this check. Leave `kind` out, and it is read as {usual}.")
    if (target := read.target) and read.kind not in ("visible", "count"):
        literal = as_text(claim.expected)
        is_text = len(literal) > 1 and claim.expected is not None and not isinstance(as_json(literal), bool)
        spelled = f"{target.name} {target.text} {target.css} {target.within or ''} {target.beside}"
        if is_text and claim.aspect == "value" and claim.comparator != "sorted" and mentions(spelled, literal):
            raise Refused("The target is found by the very value under test. Give the element's `ref` instead.")


def _require_a_path(expectation: Expectation, read: Read | None) -> None:
    claim, actual = expectation.claim, expectation.actual
    is_of_one = not claim.every and claim.aspect != "count"
    if "*" in actual.path and is_of_one and claim.comparator in OF_TEXT | OF_NUMBERS:
        raise Refused("A path with * gives a list, and this check is about one value. Give the item's index.")
    if claim.every and read and read.kind not in (*_WITH_PATHS, *PROPERTIES) and not claim.migrated:
        raise Refused("The check is about every item of a list. Leave `kind` out, and give the `ref` of one item.")
    if claim.every and actual.path[-1:] and actual.path[-1].isdecimal() and "*" not in actual.path:
        raise Refused("The check is about every item. Put * in the path.")
    if (
        read
        and read.kind == "http"
        and actual.path[:1] not in [("status",), ("headers",), ("body",), ("text",), ("ms",)]
    ):
        raise Refused("A whole response cannot be compared. Give a path in it: status, headers, body, text or ms.")
    if actual.path == ("body",) and claim.comparator in OF_TEXT and not claim.every:
        raise Refused(f"A body may be JSON. For all of it as text, use {actual.output}.text.")
    if read and read.kind not in _WITH_PATHS and actual.path not in ((), ("length",)):
        raise Refused(f"{actual.output} is one plain value, with no path in it.")
