"""Holding a binding to the words: its expected value must be the person's, and its comparator no weaker than theirs."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from pydantic import JsonValue

from handrail.testing import wording
from handrail.testing.assertions.comparators import equal
from handrail.testing.assertions.numerals import NUMERAL, Number, numbers_in, numeral_value
from handrail.testing.assertions.observations import Reference
from handrail.testing.engine.arguments import Bind
from handrail.testing.errors import Refused
from handrail.testing.wording import Claim, Comparator, claim_at, claim_of

_IMPLIED: dict[Number, str] = {
    0: r"\b(?:no|not|none|nothing|empty|gone|disappear\w*)\b|n't|没|无|不|空|消失",
    1: r"\b(?:an?|the|once|single)\b|有|显示|出现",
    200: r"\b(?:ok|succe\w+|works)\b|成功|正常",
    201: r"\bcreated\b|创建成功",
    401: r"unauthori[sz]ed|unauthenticated|未授权|未认证",
    403: r"forbidden|禁止|无权",
    404: r"not found|not exist|不存在|未找到|找不到",
}
_ENCODER, _DECODER = json.JSONEncoder(ensure_ascii=False), json.JSONDecoder(parse_constant=str)
_FIGURES = re.compile(r"\d[\d,.-]*\d")
"""Such as 007, 1,200 and 2026-01-05, which JSON reads as text although they begin with a number."""
_ASK = "If the task does not say it, ask the person or fail the step."


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else _ENCODER.encode(value)


def as_json(text: str) -> JsonValue:
    """What a bare word is, if it is not to be taken as text."""
    with suppress(ValueError, RecursionError):
        value: JsonValue = _DECODER.decode(text)
        return text if isinstance(value, str) else value
    return text


def states_number(words: str, number: Number) -> bool:
    implied = _IMPLIED.get(number)
    return number in numbers_in(words) or bool(implied and re.search(implied, words, re.IGNORECASE))


def states_status(words: str, status: int) -> bool:
    """Whether the words expect this HTTP status. "Pay 500 dollars" does not."""
    code = rf"(?<![\d.])(?:{status}|{status // 100}xx)(?!\d)"
    before = r"status|code|http|return|answer|respon|give|get|see|show|with|状态|返回|响应|报|看到|得到"
    pattern = (
        rf"(?:{before})[^.,;。，；\n]{{0,24}}{code}|{code} ?(?:error|page|status|页|错)|{_IMPLIED.get(status, '$^')}"
    )
    return bool(re.search(pattern, wording.unquoted(words), re.IGNORECASE))


def states_text(words: str, text: str) -> bool:
    return any(True for _ in places(words, text))


def require_faithful(bind: Bind, actual: Reference, check: str, task: str) -> None:
    """`check` is the plan's sentence and `task` all that the person said. Secrets in all three are revealed."""
    literal = as_text(bind.expected)
    claim = claim_of(check, "" if bind.expected_from else literal)
    if wording.EVERY.search(wording.unquoted(check)) and any(map(str.isdigit, actual.path)):
        raise Refused("The check speaks of every item. Put * in the path and set `every`.")
    if bind.expected_from:
        _require_relation(bind, claim, check, task)
    elif _is_about_the_reply_itself(bind, actual, claim, check, task) or _is_a_blank(bind, check, task):
        return
    elif bind.comparator == "range" and bind.tolerance:
        _require_tolerance(bind, check, task)
    elif wording.EMPTY.search(claim.phrase) and claim.value is None:
        _require_emptiness(bind, actual, claim)
    elif isinstance(as_json(literal), bool) and not wording.is_an_inventory(check):
        _require_polarity(bind, actual, claim, check)
    else:
        _require_value(bind, claim, check, task)


def _is_about_the_reply_itself(bind: Bind, actual: Reference, claim: Claim, check: str, task: str) -> bool:
    """As in "it succeeds", "a 4xx" or "it is JSON", whose values nobody spells out."""
    value = as_json(as_text(bind.expected))
    if claim.value is not None or claim.is_negative:
        return False
    if actual.path == ("status",) and bind.comparator == "range" and not bind.tolerance:
        classes = [low for low in (200, 300, 400, 500) if value == [low, low + 99]]
        cues = [f"{low // 100}xx" + f"|{_IMPLIED[200]}" * (low == 200) for low in classes]
        return any(re.search(cue, check, re.IGNORECASE) and re.search(cue, task, re.IGNORECASE) for cue in cues)
    is_type = [part.lower() for part in actual.path] == ["headers", "content-type"] and bind.comparator == "contains"
    return (
        is_type
        and value in ("json", "html", "xml", "csv", "pdf")
        and all(str(value) in one.lower() for one in (check, task))
    )


def _is_a_blank(bind: Bind, check: str, task: str) -> bool:
    return (bind.comparator, bind.expected) == ("eq", "") and all(map(wording.BLANK.search, (check, task)))


def _require_tolerance(bind: Bind, check: str, task: str) -> None:
    if any(bind.tolerance not in wording.tolerances_in(words) for words in (check, task)):
        raise Refused(
            f"The task and this check do not give that tolerance, as in ± {bind.tolerance}. Otherwise give 0."
        )
    check = wording.TOLERANCE.sub(" ", check)
    claim, literal = claim_of(check), as_text(bind.expected)
    _require_leaves(as_json(literal), literal, claim, check, task)
    if claim.is_negative:
        raise Refused("range is not what the person asked for. The check denies it.")


def _require_relation(bind: Bind, claim: Claim, check: str, task: str) -> None:
    difference = wording.difference_in(check)
    if claim.value is not None and difference is None:
        raise Refused(f"The check states its value, {claim.value!r}. Give that as `expected`.")
    if not wording.RELATES.search(task):
        raise Refused(f"The task compares no two readings, so give `expected`. {_ASK}")
    if bind.plus != (difference or 0):
        raise Refused(f"The check's wording makes `plus` {difference or 0}.")
    if difference and not states_number(task, abs(difference)):
        raise Refused(f"The task does not state {abs(difference)}. {_ASK}")
    _require_comparator(bind.comparator, {"eq"} if difference else wording.relation_in(check), task)


def _require_emptiness(bind: Bind, actual: Reference, claim: Claim) -> None:
    literal, (of_text, of_size) = as_text(bind.expected), ("neq", "gt") if claim.is_negative else ("eq", "eq")
    if actual.path[-1:] == ("length",) and literal == "0" and bind.comparator in (of_text, of_size):
        return
    if (bind.comparator, literal) not in [(of_text, ""), (of_text, "[]"), (of_text, "{}"), (of_size, "0")]:
        raise Refused(f'Bind this as {of_text} "" for a text, or as {of_size} 0 for a count or a list\'s .length.')


def _require_polarity(bind: Bind, actual: Reference, claim: Claim, check: str) -> None:
    if bind.comparator not in ("eq", "exists") or (bind.comparator == "exists" and "exists" not in claim.comparators):
        raise Refused("Compare true or false with eq. `exists` is only for a check that says a field is there.")
    # "There is a "Buy" button" and "there is one button" can be shown by seeing it.
    is_seen = not actual.path and bind.comparator == "eq" and (isinstance(claim.value, str) or claim.value == 1)
    if claim.value is not None and not is_seen and claim.value not in actual.path:
        raise Refused(f"The check states its value, {claim.value!r}. Compare with that.")
    stated = re.findall(r"\b(?:true|false)\b", check.lower())
    wanted = (stated[-1] == "true") != claim.is_negative if stated else not claim.is_negative
    # "It is public" may well be `private: false`.
    is_open = not stated and bind.comparator == "eq" and actual.path and actual.path[-1].lower() not in check.lower()
    if as_json(as_text(bind.expected)) != wanted and not is_open:
        of = f" of a `{state}` capture" if (state := wording.state_in(check)) else ""
        raise Refused(f"The check's wording expects {json.dumps(wanted)}{of}.")


def _require_value(bind: Bind, claim: Claim, check: str, task: str) -> None:
    literal = as_text(bind.expected)
    value = as_json(literal)
    if bind.comparator == "sorted":
        directions = {"descending": wording.DESCENDING, "ascending": wording.ASCENDING}
        if literal not in (
            wanted := [name for name, cue in directions.items() if cue.search(check)] or list(directions)
        ):
            raise Refused(f"The check's wording expects {' or '.join(wanted)}.")
    elif bind.comparator == "schema":
        if not any(equal(value, fragment) for fragment in _json_objects(task)):
            raise Refused(f"The task does not hold that schema. {_ASK}")
    elif literal in _FIGURES.findall(check) and claim.value in numbers_in(literal):
        _require_stated(value, check, task)
        value = claim.value
    else:
        is_verbatim = isinstance(value, list | dict) and states_text(task, literal)
        _require_leaves(literal if is_verbatim else value, literal, claim, check, task)
    if value == 0 and claim.is_negative and claim.value != 0:
        allowed: set[Comparator] = {"eq"}  # "There are no errors."
    else:
        allowed = claim.comparators
        if said := [one.comparators for one in _claims(task, literal, value)]:
            allowed &= set.union(*said)
    _require_comparator(bind.comparator, allowed - {"exists"}, task)


def _require_leaves(value: JsonValue, literal: str, claim: Claim, check: str, task: str) -> None:
    for leaf in (leaves := list(_leaves(value))):
        _require_stated(leaf, check, task)
    if claim.value not in (None, literal, *leaves):
        raise Refused(f"The check states its value, {claim.value!r}. Compare with exactly that.")


def _require_stated(leaf: JsonValue, check: str, task: str) -> None:
    if isinstance(leaf, int | float) and not isinstance(leaf, bool):
        is_stated = states_number(task, leaf) and states_number(check, leaf)
        is_stated &= leaf in numbers_in(check) or not numbers_in(wording.unquoted(check)) - {1} or leaf == 0
        if wording.is_an_inventory(check):
            is_stated = leaf == len(wording.quotations(check))
    else:
        text, quoted = as_text(leaf), wording.quotations(check)
        is_stated = states_text(task, text) if text else any(form in task for form in wording.quoted_forms(""))
        if text not in quoted and any(text in one for one in quoted) and not states_text(wording.unquoted(check), text):
            is_stated &= any(form in check for form in wording.quoted_forms(text))
    if not is_stated:
        raise Refused(f"The task and this check do not state {as_text(leaf)!r}, in this very spelling. {_ASK}")


def _require_comparator(chosen: Comparator, allowed: set[Comparator], task: str) -> None:
    allowed = {one for one in allowed if wording.loosely_allows(task, one)}
    if chosen not in allowed:
        raise Refused(
            f"{chosen} is not what the person asked for. The wording allows: {', '.join(sorted(allowed)) or 'none'}."
        )


def places(text: str, literal: str) -> Iterator[re.Match[str]]:
    """Where it stands as whole words. Chinese has no spaces to go by."""
    start, end = (bool(re.match(r"\w", edge, re.ASCII)) for edge in (literal[:1], literal[-1:]))
    return re.finditer(r"(?<![a-zA-Z\d])" * start + re.escape(literal) + r"(?![a-zA-Z\d])" * end, text)


def _claims(task: str, literal: str, value: JsonValue) -> Iterator[Claim]:
    """What the person themselves said about the value."""
    if isinstance(value, int | float):
        found = [one for one in NUMERAL.finditer(task) if numeral_value(one[0]) == value]
        claims = (claim_at(task, *one.span(), value) for one in found)
    else:
        claims = (claim_at(task, *one.span(), literal) for one in (places(task, literal) if literal else ()))
    return filter(None, claims)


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
