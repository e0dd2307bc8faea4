"""PowerShell's values. A file or folder object is simply its full path."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from handrail.effects.limits import MAX_STEPS, LimitExceeded
from handrail.effects.powershell.syntax import Block
from handrail.effects.values import Either, Entries, Unknown, Value, concat, either, spelling
from handrail.effects.values import joined as join_words


@dataclass(frozen=True, slots=True)
class Instance:
    """A .NET or COM type, or an object of it."""

    kind: str


@dataclass(frozen=True, slots=True)
class Content(Unknown):
    """The lines of a file, which are only fetched where they are used as paths or code."""

    path: Value = ""


@dataclass(frozen=True, slots=True)
class Leaf(Unknown):
    """The bare name of any one of the entries."""

    entries: Entries = field(kw_only=True)


@dataclass(frozen=True, slots=True)
class Flag:
    """`-Name` or `-Name:value`, as passed to a command."""

    name: str
    value: "Object" = None
    attached: bool = False


Object: TypeAlias = "Value | int | Instance | Block | list[Object] | dict[str, Object] | None"
Argument: TypeAlias = "Object | Flag"

UNKNOWN = Unknown("$(...)")


def items(value: Object) -> list[Object]:
    """What the value becomes in a pipeline."""
    return value if isinstance(value, list) else [] if value is None else [value]


def collected(values: Iterable[Object]) -> Object:
    """What a pipeline's output becomes as a value."""
    found = [item for value in values for item in items(value)]
    if len(found) > MAX_STEPS:
        raise LimitExceeded("expansion")
    return found if len(found) > 1 else found[0] if found else None


def text(value: Object) -> Value:
    if isinstance(value, Value):
        return value
    match value:
        case list():
            return joined(value, " ")
        case None:
            return ""
        case int():
            return str(value)
        case Block():
            return value.source
    return UNKNOWN


def texts(value: Object) -> list[Value]:
    return [text(item) for item in items(value) if item is not None]


def joined(value: Object, separator: Value) -> Value:
    return join_words(texts(value), separator)


def name_of(value: Object) -> str:
    """The value as a name, which ignores case."""
    return spelling(text(value)).lower()


def key_in(table: dict[str, Object], key: Object) -> str:
    """The key as the table spells it, since keys ignore case."""
    written, name = spelling(text(key)), name_of(key)
    return written if written in table else next((known for known in table if known.lower() == name), written)


def truth(value: Object) -> bool | None:
    """None if it is only known at run time."""
    if isinstance(value, list):
        return truth(value[0]) if len(value) == 1 else None if value and not all(map(is_known, value)) else bool(value)
    return bool(value) if is_known(value) else None


def is_known(value: Object) -> bool:
    return value is None or isinstance(value, str | int)


def any_of(values: list[Object]) -> Object:
    """The value after branches that left these values meet again."""
    if all(value is values[0] for value in values):
        return values[0] if values else None
    if any(isinstance(value, list) for value in values):
        return list({id(item): item for value in values for item in items(value)}.values())
    present = [text(value) for value in values if isinstance(value, Value)]
    if present and not any(isinstance(value, int) for value in values):
        # Code tests for null before using such a value: an `Either` of one text leaves the test open, the use known.
        merged = either(present)
        return Either((merged, merged)) if isinstance(merged, str) and len(present) < len(values) else merged
    return next((value for value in values if isinstance(value, dict | Block | Instance)), UNKNOWN)


def words(arguments: Iterable[Argument]) -> list[Value]:
    """The arguments as a program receives them."""
    found: list[Value] = []
    for argument in arguments:
        if not isinstance(argument, Flag):
            found += texts(argument)
        elif argument.attached:
            found.append(concat(f"-{argument.name}:", joined(argument.value, ",")))
        else:
            found.append(f"-{argument.name}")
    return found
