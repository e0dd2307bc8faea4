"""The operators of the lowered language."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

from handrail.effects.scripting import containers, pathnames, strings
from handrail.effects.scripting.library import Call, Entry
from handrail.effects.scripting.listings import Listed, Test, spelled
from handrail.effects.scripting.objects import (
    ANYTHING,
    NUMBER,
    TEXT,
    Foreign,
    Handle,
    Items,
    Object,
    Record,
    alternatives,
    elements,
    for_each_choice,
    label,
    merge,
    truth,
)

if TYPE_CHECKING:
    from handrail.effects.scripting.evaluator import Evaluator

_SCALAR = (str, int, float, type(None))


def operate(script: Evaluator, name: str, operands: list[Object]) -> Object:
    entry = OPERATORS.get(name)
    if entry is None:
        return ANYTHING
    return for_each_choice(operands, lambda chosen: entry(Call(script, name, chosen)))


def _add(call: Call) -> Object:
    numbers = [argument for argument in call.args if isinstance(argument, int)]
    if len(numbers) == len(call.args):
        return sum(numbers) if sum(numbers).bit_length() < 64 else ANYTHING
    if len(numbers) + call.args.count(NUMBER) == len(call.args):
        return NUMBER
    if any(isinstance(argument, Items) for argument in call.args):
        return containers.chain(call)
    return strings.concatenate(call) if _any_text(call) else ANYTHING


def _union(call: Call) -> Object:
    """Sets are joined, and flags keep their names."""
    if all(isinstance(argument, Items) for argument in call.args):
        return containers.chain(call)
    return Foreign("?" + "|".join(map(label, call.args)))


def _divide(call: Call) -> Object:
    return pathnames.join(call) if _any_text(call) else ANYTHING


def _any_text(call: Call) -> bool:
    return any(isinstance(option, TEXT) for operand in call.args for option in alternatives(operand))


def _not(call: Call) -> Object:
    operand = call.get(0)
    if isinstance(operand, Test):
        return Test(operand.failed, operand.passed)
    return ANYTHING if truth(operand) is None else not truth(operand)


def _equal(call: Call) -> Object:
    left, right = call.args
    for entry, name in ((left, right), (right, left)):
        if isinstance(entry, Listed) and isinstance(name, str) and entry.part != "path":
            return spelled(entry, "{}", [name])
    if isinstance(left, _SCALAR) and isinstance(right, _SCALAR):
        # JavaScript's `==` converts between text and numbers.
        converts = isinstance(left, str) != isinstance(right, str) and None not in (left, right)
        return ANYTHING if converts else left == right
    present = any(isinstance(argument, Listed | Items) for argument in call.args)
    return False if present and None in call.args else ANYTHING


def _numeric(compute: Callable[[int, int], Object]) -> Entry:
    def entry(call: Call) -> Object:
        match call.args:
            case [int() as left, int() as right] if max(abs(left), abs(right)).bit_length() < 64:
                return compute(left, right)
        return ANYTHING

    return entry


def _super(call: Call) -> Object:
    this, bases = call.args
    if not isinstance(this, Record):
        return ANYTHING
    return Record(this.fields, parents=elements(bases).items, partial=True)


def _enter(call: Call) -> Object:
    """What `with` binds. A generator that serves as a context manager gives what it yields."""
    manager = call.get(0)
    if isinstance(manager, Handle) and manager.kind == "context":
        return manager.value
    if isinstance(manager, Record):
        call.script.call(call.script.access.member(manager, "__enter__"), ())
        call.script.call(call.script.access.member(manager, "__exit__"), ())
    return merge(manager.items) if isinstance(manager, Items) and len(manager.items) == 1 and manager.exact else manager


OPERATORS: dict[str, Entry] = {
    "text": strings.concatenate,
    "+": _add,
    "-": _numeric(operator.sub),
    "|": _union,
    "/": _divide,
    "%": strings.percent,
    "not": _not,
    "==": _equal,
    "<": _numeric(operator.lt),
    "<=": _numeric(operator.le),
    ">": _numeric(operator.gt),
    ">=": _numeric(operator.ge),
    "in": lambda call: containers.contains(call.given(*reversed(call.args))),
    "slice": containers.cut,
    "keys": containers.keys,
    "dict": containers.to_dict,
    "super": _super,
    "enter": _enter,
    "import *": lambda call: call.script.access.open_modules.append(label(call.get(0))),
}
