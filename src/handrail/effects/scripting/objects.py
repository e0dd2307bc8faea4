"""What a script's variables hold. Paths are plain text here, whatever class the script keeps them in."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from handrail.core.effects import Processes
from handrail.effects.limits import MAX_ALTERNATIVES
from handrail.effects.scripting.listings import Listed, Test
from handrail.effects.scripting.syntax import Define
from handrail.effects.values import Either, Entries, Unknown, Value, either, spelling

MOST_ITEMS = 1000


@dataclass(frozen=True, slots=True)
class Foreign:
    """Something from outside the script, known only by how it was reached, as in `boto3.client().delete_bucket`."""

    name: str
    owner: Object = field(default=None, compare=False)
    absent: bool = False
    """It seems not to be set, so a default takes its place."""


@dataclass(eq=False, slots=True)
class Items:
    items: list[Object]
    exact: bool = True
    """Otherwise the list holds any number of things like these."""

    def extend(self, items: Iterable[Object], *, exact: bool) -> None:
        self.items.extend(items)
        self.exact = self.exact and exact
        if len(self.items) > MOST_ITEMS:
            self.items[MOST_ITEMS:], self.exact = [ANYTHING], False


@dataclass(eq=False, slots=True)
class Record:
    fields: dict[str, Object]
    kind: Literal["dict", "object", "class"] = "object"
    """The fields of a `dict` are reached by index only."""
    parents: Sequence[Object] = ()
    partial: bool = False
    """It may have other fields."""


@dataclass(eq=False, slots=True)
class Scope:
    names: dict[str, Object]
    parent: Scope | None = None
    block: bool = False


@dataclass(frozen=True, slots=True)
class Function:
    definition: Define
    scope: Scope
    this: Object = None


@dataclass(frozen=True, slots=True)
class Handle:
    """A library's object around one value, such as an open file around its path."""

    kind: str
    value: Object


@dataclass(frozen=True, slots=True)
class Choice:
    """One of several objects, depending on a branch. Build it with `merge`."""

    options: tuple[Object, ...]


Object = Value | Listed | Test | Foreign | Items | Record | Function | Handle | Choice | bool | int | float | None

ANYTHING = Foreign("?")
ABSENT = Foreign("?", absent=True)
NUMBER = Foreign("?number")
TEXT = (str, Unknown, Entries, Listed, Processes)


def alternatives(thing: Object) -> Sequence[Object]:
    return thing.options if isinstance(thing, Choice | Either) else (thing,)


def merge(things: Iterable[Object]) -> Object:
    distinct = tuple(dict.fromkeys(option for thing in things for option in alternatives(thing)))
    if not 0 < len(distinct) <= MAX_ALTERNATIVES:
        return ANYTHING
    return distinct[0] if len(distinct) == 1 else Choice(distinct)


def for_each_choice(things: Sequence[Object], compute: Callable[[Sequence[Object]], Object]) -> Object:
    """The merged results for each combination of alternatives, unless there are too many to tell apart."""
    choices = [alternatives(thing) for thing in things]
    if 1 < math.prod(map(len, choices)) <= MAX_ALTERNATIVES:
        return merge(map(compute, itertools.product(*choices)))
    return compute(things)


def is_absent(thing: Object) -> bool:
    return isinstance(thing, Foreign) and thing.absent


def text(thing: Object) -> Value:
    """The object as a word for the rest of the analyser."""
    match thing:
        case str() | Unknown() | Entries() | Either() | Processes():
            return thing
        case Listed(_, folder, selection, part, here) if part == "path" or (part == "name" and here):
            return Entries(folder, selection)
        case Listed():
            return name_of(thing)
        case Choice(options):
            # `None` is what a variable holds until it is given a path. Using it raises an error.
            return either(text(option) for option in options if option is not None)
        case Handle("file" | "url", path):
            return text(path)
        case Foreign(NUMBER.name):
            return Unknown("n", "[0-9]*")
        case Foreign(name):
            return Unknown(name.lstrip("?") or "?")
        case int() | float() if not isinstance(thing, bool):
            return str(thing)
    return Unknown("?")


def name_of(entry: Listed) -> Unknown:
    names = entry.selection.names
    pattern = names[0] if len(names) == 1 and entry.part != "suffix" else "*"
    return Unknown(pattern, pattern)


def truth(thing: Object) -> bool | None:
    """None if it cannot be decided. An empty container is undecided, because unseen code may have filled it."""
    match thing:
        case None | str() | int() | float():
            return bool(thing)
        case Choice(options) | Either(options):
            outcomes = set(map(truth, options))
            return outcomes.pop() if len(outcomes) == 1 else None
        case Items(items, exact):
            return True if items and exact else None
        case Function():
            return True
        case Listed(part=part):
            return None if part == "suffix" else True
    return None


def elements(thing: Object) -> Items:
    """What a loop over the object goes through."""
    match thing:
        case Items():
            return thing
        case Record(fields, "dict", partial=partial):
            return Items([*fields, ANYTHING] if partial else [*fields], exact=not partial)
        case Choice(options):
            return Items([item for option in options for item in elements(option).items], exact=False)
        case None:
            return Items([])
        case Handle("file" | "content", _):
            return Items([Unknown("line")], exact=False)
    return Items([Foreign(f"{thing.name}[]") if isinstance(thing, Foreign) else ANYTHING], exact=False)


def literals(thing: Object) -> list[str] | None:
    """The text, or each text of a collection, if all are known."""
    found = [thing] if isinstance(thing, str) else elements(thing).items
    return (
        [choice for choice in found if isinstance(choice, str)]
        if all(isinstance(choice, str) for choice in found)
        else None
    )


def label(thing: Object) -> str:
    """What a library table calls the object, in front of a method's name."""
    match thing:
        case Foreign(name):
            return name if len(name) < 120 else f"{name[:50]}…{name[-50:]}"
        case Handle(kind) | Record(kind=kind):
            return f"<{kind}>"
        case Items():
            return "<list>"
    return "<text>" if isinstance(thing, TEXT) else "?"


def key_of(thing: Object) -> str | None:
    return spelling(text(thing)) if isinstance(thing, str | int) and not isinstance(thing, bool) else None
