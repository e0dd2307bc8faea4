"""Whether a binding and its capture fit each other and the check."""

import re

from handrail.testing import wording
from handrail.testing.assertions.comparators import OF_NUMBERS, OF_TEXT, json_type
from handrail.testing.assertions.numerals import Number
from handrail.testing.assertions.observations import Reference
from handrail.testing.engine.arguments import Bind, Read
from handrail.testing.errors import Refused
from handrail.testing.tracing import as_json, as_text, states_text
from handrail.testing.wording import claim_of


def require_well_formed(bind: Bind, actual: Reference, read: Read | None) -> None:
    """A binding cannot be redone, so slips are turned away first. `read` is its capture, once that is known."""
    value = as_json(as_text(bind.expected))
    if bind.comparator == "range":
        is_pair = isinstance(value, list) and [json_type(bound) for bound in value] == ["number", "number"]
        if not is_pair or bind.tolerance is None or not bind.unit:
            raise Refused("range needs `expected` as [low, high], a `unit` (or 'none') and a `tolerance` (or 0).")
    elif bind.comparator == "matches":
        try:
            re.compile(as_text(bind.expected))
        except re.error as error:
            raise Refused(f"That is no regular expression: {error}") from None
    if "*" in actual.path and not bind.every and bind.comparator in OF_TEXT | OF_NUMBERS:
        raise Refused("A path with * gives a list. Set `every`, or use has_item.")
    if (
        read
        and read.kind == "http"
        and actual.path[:1] not in [("status",), ("headers",), ("body",), ("text",), ("ms",)]
    ):
        raise Refused(
            f"A whole response cannot be compared. Use {actual.output}.status, .headers, .body, .text or .ms."
        )
    if actual.path == ("body",) and bind.comparator in OF_TEXT and not bind.every:
        raise Refused(f"A body may be JSON. For all of it as text, use {actual.output}.text.")
    if read and read.kind not in ("http", "download", "texts") and actual.path not in ((), ("length",)):
        raise Refused(f"{actual.output} is one plain value, with no path in it.")


def require_fitting(bind: Bind, check: str, read: Read) -> None:
    """The capture must be one that can show the check to be false."""
    target, literal = read.target, as_text(bind.expected)
    if target is None:
        return
    _require_the_right_kind(literal, check, read)
    spelled = f"{target.name} {target.text} {target.css} {target.within or ''} {target.beside}"
    if read.kind not in ("visible", "count"):
        is_text = len(literal) > 1 and not (bind.expected_from or isinstance(as_json(literal), bool))
        if is_text and states_text(spelled, literal):
            raise Refused("The target is found by the very value under test. Use its ref, or its role or CSS alone.")
        return
    if target.ref is not None:
        raise Refused(
            f"A ref always finds its element, so {read.kind} would prove nothing. Use role and name, or text."
        )
    if (
        (named := wording.quotations(check))
        and not wording.is_an_inventory(check)
        and not any(word.casefold() in spelled.casefold() for word in named)
    ):
        raise Refused(f"The check is about {named[-1]!r}, so the target's name or text must hold that.")
    claim = claim_of(check)
    if claim.is_negative and target.name and not wording.KIND_OF_ELEMENT.search(wording.unquoted(check)):
        raise Refused("The check does not say what kind of element must be absent, so target it by `text`.")
    if read.kind == "visible" and isinstance(claim.value, Number) and (claim.value != 1 or target.index is not None):
        raise Refused("The check states a number. Capture a count or a number.")


def _require_the_right_kind(literal: str, check: str, read: Read) -> None:
    if not isinstance(as_json(literal), bool) or literal in check:
        return
    state = wording.state_in(check)
    kinds = [state, "value"] if state else ["visible", "value", "enabled"]
    if read.kind not in kinds:
        raise Refused(f"A {read.kind} capture cannot show this. Use {state or 'visible, or value for a check box'}.")
