"""Reading and binding names, members and items."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from handrail.effects.scripting import syntax
from handrail.effects.scripting.library import Call
from handrail.effects.scripting.listings import Listed
from handrail.effects.scripting.objects import (
    ABSENT,
    ANYTHING,
    Choice,
    Foreign,
    Function,
    Items,
    Object,
    Record,
    Scope,
    alternatives,
    elements,
    is_absent,
    key_of,
    label,
    merge,
)
from handrail.effects.scripting.syntax import Binding, Define, Node
from handrail.effects.values import Either

if TYPE_CHECKING:
    from handrail.effects.scripting.evaluator import Evaluator

_MOST_ANCESTORS = 32
_EARLIER = Foreign("?earlier")


class Access:
    def __init__(self, script: Evaluator) -> None:
        self.script = script
        self.open_modules: list[str] = []
        """Modules of which every name was imported."""

    # Reading

    def lookup(self, name: str) -> Object:
        if scope := self._holder(name):
            return scope.names[name]
        library = self.script.library
        for module in self.open_modules:
            if any(f"{module}.{name}" in table for table in (library.functions, library.properties)):
                return self.member(Foreign(module), name)
        return self._property(name, None)

    def member(self, owner: Object, name: str) -> Object:
        if isinstance(owner, Choice | Either):
            return merge(self.member(choice, name) for choice in owner.options if choice is not None)
        if isinstance(owner, Record) and owner.kind != "dict":
            return self._field(owner, name)
        return self._property(f"{label(owner)}.{name}", owner)

    def index(self, owner: Object, key: Object) -> Object:
        if isinstance(owner, Choice) or isinstance(key, Choice | Either):
            return merge(self.index(container, each) for container in alternatives(owner) for each in alternatives(key))
        name = key_of(key)
        match owner:
            case Items(items, exact) if isinstance(key, int) and exact:
                return items[key] if -len(items) <= key < len(items) else ABSENT
            case Items(items) if not isinstance(key, str):
                return merge(items)
            case Record(fields, partial=partial) if name is None:
                return merge([*fields.values(), ANYTHING] if partial else [*fields.values()])
            case Record() if name is not None:
                return self._field(owner, name)
        return self.member(owner, key) if isinstance(key, str) else Foreign(f"{label(owner)}[]")

    def _property(self, name: str, owner: Object) -> Object:
        getter = self.script.library.properties.get(name)
        return getter(Call(self.script, name, (owner,))) if getter else Foreign(name, owner)

    def _field(self, record: Record, name: str) -> Object:
        family = self._family(record)
        for holder in family:
            if isinstance(holder, Record) and name in holder.fields:
                found = holder.fields[name]
                if not isinstance(found, Function) or found.definition.kind == "function":
                    return found
                method = replace(found, this=record)
                return self.script.call(method, ()) if found.definition.kind == "getter" else method
        closed = all(isinstance(holder, Record) and not holder.partial for holder in family)
        return Foreign(f"?{name}" if record.fields is self.script.flow.environment else f"?.{name}", record, closed)

    def _family(self, record: Record) -> list[Object]:
        family: list[Object] = [record]
        for member in family:
            if isinstance(member, Record) and len(family) < _MOST_ANCESTORS:
                family += member.parents
        return family

    def _holder(self, name: str) -> Scope | None:
        scope: Scope | None = self.script.scope
        while scope and name not in scope.names:
            scope = scope.parent
        return scope

    # Binding

    def bind(self, pattern: Node, value: Object, binding: Binding) -> None:
        evaluate = self.script.evaluate
        match pattern:
            case syntax.Name(name):
                self.script.flow.store(self._scope_for(name, binding).names, name, value)
            case syntax.Member(owner, name):
                self.put(evaluate(owner), name, value)
            case syntax.Index(owner, key):
                self.put(evaluate(owner), evaluate(key), value)
            case syntax.Default(inner, default):
                self.bind(inner, evaluate(default) if is_absent(value) else value, binding)
            case syntax.ListOf(patterns):
                for position, inner in enumerate(patterns):
                    self._bind_position(inner, value, position, len(patterns), binding)
            case syntax.RecordOf(pairs):
                for field, inner in pairs:
                    self.bind(inner, self.index(value, evaluate(field)) if field else value, binding)

    def _bind_position(self, pattern: Node, value: Object, position: int, count: int, binding: Binding) -> None:
        if not isinstance(pattern, syntax.Spread):
            self.bind(pattern, self.index(value, position), binding)
            return
        rest = elements(value)
        items = rest.items[position:] if rest.exact else list(rest.items)
        self.bind(pattern.items, Items(items, rest.exact and position == count - 1), binding)

    def put(self, owner: Object, key: Object, value: Object) -> None:
        name = key_of(key)
        for choice in alternatives(owner):
            if isinstance(choice, Record) and name is not None:
                self.script.flow.store(choice.fields, name, value)
            elif isinstance(choice, Record) and choice.fields is not self.script.flow.environment:
                choice.partial = True
            elif isinstance(choice, Items):
                choice.extend([value], exact=False)

    def bind_parameters(
        self, definition: Define, args: Sequence[Object] | None, keywords: Mapping[str, Object]
    ) -> None:
        """Without `args`, the caller is unknown code."""
        waiting, named = list(args or ()), dict(keywords)
        for parameter in definition.parameters:
            if isinstance(parameter, syntax.Spread):
                self.bind(parameter.items, ANYTHING if args is None else Items(waiting), "block")
                waiting = []
                continue
            bare = parameter.pattern if isinstance(parameter, syntax.Default) else parameter
            name = bare.name if isinstance(bare, syntax.Name) else ""
            value = waiting.pop(0) if waiting else named.pop(name, Foreign(f"?{name}", absent=args is not None))
            if args is None and isinstance(parameter, syntax.Default):
                # A command-line library may switch any flag, but a default path is the likeliest one.
                default = self.script.evaluate(parameter.value)
                value = default if isinstance(default, str) else value
            self.bind(parameter, value, "block")
        if definition.keywords:
            self.script.scope.names[definition.keywords] = Record(named, "dict", partial=args is None)

    def instantiate(self, kind: Record, args: Sequence[Object], keywords: Mapping[str, Object]) -> Object:
        instance = Record({}, parents=[kind])
        constructor = self._field(instance, syntax.CONSTRUCTOR)
        if isinstance(constructor, Function):
            self.script.call(constructor, args, keywords)
        else:
            declared = (name for name, value in kind.fields.items() if not isinstance(value, Function))
            instance.fields.update(zip(declared, args, strict=False), **keywords)
        return instance

    def widen(self, names: Iterable[str]) -> None:
        """Allow for what an earlier round of a loop may have left in these variables."""
        self._change(names, lambda options: [*options, _EARLIER])

    def settle(self, names: Iterable[str]) -> None:
        """After the loop, the variables hold only what they held before it or were given in it."""
        self._change(names, lambda options: [choice for choice in options if choice is not _EARLIER])

    def _change(self, names: Iterable[str], change: Callable[[Sequence[Object]], list[Object]]) -> None:
        for name in names:
            if (scope := self._holder(name)) and not isinstance(scope.names[name], Items | Record | Listed):
                self.script.flow.store(scope.names, name, merge(change(alternatives(scope.names[name]))))

    def _scope_for(self, name: str, binding: Binding) -> Scope:
        scope = self.script.scope
        if binding == "outer" and (holder := self._holder(name)):
            return holder
        while scope.parent and (binding == "outer" or (binding == "function" and scope.block)):
            scope = scope.parent
        return scope
