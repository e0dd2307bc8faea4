"""Operators, as far as their operands are known."""

import operator
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from handrail.effects.limits import MAX_SOURCE, LimitExceeded
from handrail.effects.powershell.objects import (
    UNKNOWN,
    Object,
    collected,
    is_known,
    items,
    joined,
    name_of,
    text,
    texts,
    truth,
)
from handrail.effects.values import Either, Unknown, Value, concat, either, spelling

_LONGEST_RANGE = 32
_PLACEHOLDER = re.compile(r"\{(\d{1,3})([,:][^{}]*)?\}")
# Matching has no time limit, so only patterns that cannot backtrack far are applied, and only to short text.
_REPEATS = re.compile(r"(?<!\\)[*+?{]|\|")
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_LONGEST_SUBJECT = 260


def unary(name: str, value: Object) -> Object:
    match name:
        case "!" | "-not":
            return _negated(truth(value))
        case "," | "[array]" | "[string[]]":
            return items(value)
        case "-join":
            return joined(value, "")
        case "-" if isinstance(value, int):
            return -value
        case "[void]":
            return None
        case "[string]":
            return text(value)
        case "[bool]" | "[char]" | "[int]" | "[xml]" | "[datetime]" | "[version]" if isinstance(value, str):
            return Unknown(value)
    return value if name.startswith("[") else UNKNOWN


def binary(name: str, left: Object, right: Object) -> Object:
    if name in _TESTS:
        return _test(_TESTS[name], left, right)
    if name in _NEGATIONS:
        return _negated(truth(binary(_NEGATIONS[name], left, right))) if not isinstance(left, list) else left
    return _OPERATORS[name](left, right) if name in _OPERATORS else UNKNOWN


def replace_text(subject: str, old: str, new: str) -> str:
    if subject.count(old) * len(new) > MAX_SOURCE:
        raise LimitExceeded("size")
    return subject.replace(old, new)


def _negated(value: bool | None) -> Object:
    return UNKNOWN if value is None else not value


def _test(test: Callable[[str, str], bool | None], left: Object, right: Object) -> Object:
    if isinstance(left, list):
        return [item for item in left if _test(test, item, right) is not False]
    comparable = is_known(left) and is_known(right) and isinstance(left, bool) == isinstance(right, bool)
    result = test(name_of(left), name_of(right)) if comparable else None
    return UNKNOWN if result is None else result


def _regex(pattern: str, subject: str) -> re.Pattern[str] | None:
    if len(subject) > _LONGEST_SUBJECT or len(_REPEATS.findall(pattern)) > 2 or _REPEATED_GROUP.search(pattern):
        return None
    if re.search(r"\[[^\]]*(?:\[|--|&&|~~)", pattern[:_LONGEST_SUBJECT]):
        return None
    try:
        return re.compile(pattern, re.I)
    except (re.error, OverflowError):
        return None


def _match(left: Object, right: Object) -> Object:
    if isinstance(left, list):
        return [item for item in left if _match(item, right) is not False]
    if isinstance(left, str) and isinstance(right, str) and (regex := _regex(right, left)):
        return bool(regex.search(left))
    return UNKNOWN


def _contains(left: Object, right: Object) -> Object:
    found = [_test(operator.eq, item, right) for item in items(left)]
    return True if True in found else UNKNOWN if UNKNOWN in found else False


def _logical(deciding: bool) -> Callable[[Object, Object], Object]:
    def apply(left: Object, right: Object) -> Object:
        sides = truth(left), truth(right)
        return deciding if deciding in sides else UNKNOWN if None in sides else not deciding

    return apply


def _add(left: Object, right: Object) -> Object:
    if isinstance(left, list):
        return items(collected([left, right]))
    if isinstance(left, dict) and isinstance(right, dict):
        return left | right
    if isinstance(left, int):
        return left + right if isinstance(right, int) and abs(left) < 2**63 else UNKNOWN
    return right if left is None else concat(text(left), text(right))


def _range(left: Object, right: Object) -> Object:
    if isinstance(left, int) and isinstance(right, int) and 0 <= right - left < _LONGEST_RANGE:
        return list(range(left, right + 1))
    return UNKNOWN


def _format(left: Object, right: Object) -> Object:
    if not isinstance(left, str):
        return UNKNOWN
    values = dict(enumerate(map(text, items(right))))
    parts: list[Value] = []
    at = 0
    for found in _PLACEHOLDER.finditer(left):
        parts += [left[at : found.start()], Unknown(found[0]) if found[2] else values.get(int(found[1]), "")]
        at = found.end()
    return concat(*parts, left[at:])


def _replace(left: Object, right: Object) -> Object:
    if isinstance(left, list):
        return [_replace(item, right) for item in left]
    if isinstance(left, Either):
        return either(text(_replace(choice, right)) for choice in left.options)
    old, new, *_ = *map(text, items(right)), "", ""
    if not (isinstance(left, str) and isinstance(old, str) and isinstance(new, str) and (regex := _regex(old, left))):
        return Unknown(spelling(text(left)))
    pieces = re.split(r"\$(\d)", new[:_LONGEST_SUBJECT])

    def substitute(found: re.Match[str]) -> str:
        groups = dict(enumerate((found[0], *found.groups(""))))
        return "".join(groups.get(int(piece), "") if n % 2 else piece for n, piece in enumerate(pieces))

    return regex.sub(substitute, left)


def _split(left: Object, right: Object) -> Object:
    separator, *limit = texts(right) or [""]
    if isinstance(left, str) and isinstance(separator, str) and not limit and (regex := _regex(separator, left)):
        return list(regex.split(left))
    return left if isinstance(left, Unknown) and left.pattern == "*" else UNKNOWN


def _fall_back(left: Object, right: Object) -> Object:
    return right if left is None else left if is_known(left) else either([text(left), text(right)])


_TESTS: dict[str, Callable[[str, str], bool | None]] = {"-eq": operator.eq, "-like": fnmatchcase}
_NEGATIONS = {"-ne": "-eq", "-notlike": "-like", "-notmatch": "-match", "-notin": "-in"}
_OPERATORS: dict[str, Callable[[Object, Object], Object]] = {
    "+": _add,
    "..": _range,
    "??": _fall_back,
    "-and": _logical(False),
    "-or": _logical(True),
    "-as": lambda left, right: left,
    "-contains": _contains,
    "-notcontains": lambda left, right: _negated(truth(_contains(left, right))),
    "-in": lambda left, right: _contains(right, left),
    "-f": _format,
    "-join": lambda left, right: joined(left, text(right)),
    "-match": _match,
    "-replace": _replace,
    "-split": _split,
}
