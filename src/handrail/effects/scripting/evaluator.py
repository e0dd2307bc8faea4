"""Follows a lowered script through a process."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from handrail.effects.process import Process
from handrail.effects.scripting import syntax
from handrail.effects.scripting.access import Access
from handrail.effects.scripting.flow import PATIENCE, Flow
from handrail.effects.scripting.library import Call, Library
from handrail.effects.scripting.listings import Test, one_of
from handrail.effects.scripting.modules import Modules, imports_own_module
from handrail.effects.scripting.objects import (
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
    merge,
    truth,
)
from handrail.effects.scripting.operators import operate
from handrail.effects.scripting.syntax import Define, Node
from handrail.effects.skim import skim
from handrail.effects.values import Lines, Unknown, Value

_SHORT = 400
"""Code up to this length is followed even if it has no effects, for what it prints."""
_DELETING_METHOD = re.compile(r"\.(delete|destroy|purge|wipe|terminate)")
_PUNCTUATION = "(,=+;\n"
"""The cost of parsing goes by these rather than by length, because text and comments cost next to nothing."""
_NODES_PER_STEP = 7
_DEEPEST = 12
_MOST_REENTRIES = 2
"""Enough for a function that walks folders to show that it goes below the first."""


class Evaluator:
    def __init__(self, process: Process, library: Library, args: Sequence[Value], stdin: Lines | None) -> None:
        self.process = process
        self.start = process.fork()
        """The process as it was when the script began."""
        self.library = library
        self.args = args
        self.stdin = stdin
        self.flow = Flow(process)
        self.access: Access = Access(self)
        self.modules = Modules(enabled=True)
        self.scope = Scope({})
        self.output: Lines = []
        self.files_read: set[Value] = set()
        self.recipes: dict[Value, list[Value]] = {}
        """The parts of each half-known text, which a shell needs in order to tell its words apart."""
        self._returned: list[Object] = []
        self._yielded = Items([])
        self._stack: list[Define] = []
        self._followed: Counter[Define] = Counter()
        self._acting: set[Define] = set()
        self._later: list[tuple[Function, Sequence[Object] | None]] = []
        self._escaped: set[Function] = set()

    def run(self, source: str) -> Lines:
        script = self.process.origin.script
        is_stored = script is not None and script.use != "composed"
        is_worth_it = len(source) <= _SHORT or (not is_stored and _DELETING_METHOD.search(source))
        if not (is_worth_it or self.library.may_act(source) or imports_own_module(self, source)):
            return [Unknown("output")]
        return self.follow(source)

    def recall(self, source: str) -> None:
        """Take the names that earlier code left in this interpreter. What that code did is on the disk by now."""
        trace = self.process.trace
        disk, effects, trace.disk = trace.disk, len(trace.effects), trace.disk.copy()
        try:
            self.flow.land(partial(self.execute, source))
        finally:
            trace.disk = disk
            del trace.effects[effects:]
        self._later.clear()

    def follow(self, source: str) -> Lines:
        self.flow.land(partial(self.execute, source))
        for function, args in self._later:
            self.flow.maybe(partial(self._enter, function, args, {}))
        return self.output or [Unknown("output")]

    def execute(self, source: str) -> Object:
        self.process.spend(sum(map(source.count, _PUNCTUATION)) // 2)
        tree = self.library.parse(source)
        if tree is None:
            skim(self.process, source)
            return ANYTHING
        return self.evaluate(tree)

    def evaluate(self, node: Node) -> Object:
        self.flow.steps += 1
        if not self.flow.steps % _NODES_PER_STEP:
            self.process.spend()
        result = _RULES[type(node)](self, node)
        return self.flow.narrowed(result) if self.flow.filters else result

    # Calls

    def call(self, callee: Object, args: Sequence[Object], keywords: Mapping[str, Object] | None = None) -> Object:
        keywords = keywords or {}
        match callee:
            case None:
                return None
            case Function():
                return self._enter(callee, args, keywords)
            case Record(kind="class"):
                return self.access.instantiate(callee, args, keywords)
            case Choice(options):
                return self.flow.branch([partial(self.call, choice, args, keywords) for choice in options])
            case Foreign(name, owner):
                entries = self.library.functions
                if name in entries:
                    return entries[name](Call(self, name, (owner, *args) if name[0] == "<" else args, keywords))
                if owner is not None and (method := entries.get(f"*.{name.rpartition('.')[2]}")):
                    return method(Call(self, name, (owner, *args), keywords))
                return self.modules.call(Call(self, name, args, keywords))
        return self.library.other(Call(self, "?", args, keywords))

    def call_later(self, function: Function) -> None:
        """Unknown code holds the function. It is followed at the end, when every name that it uses exists."""
        if function not in self._escaped and self._followed[function.definition] < _DEEPEST:
            self._escaped.add(function)
            self._later.append((function, None))

    def _enter(self, function: Function, args: Sequence[Object] | None, keywords: Mapping[str, Object]) -> Object:
        definition = function.definition
        patience = PATIENCE * (5 if definition in self._acting else 1)
        if (self._followed[definition] and self.flow.steps > patience) or (
            self._stack.count(definition) >= _MOST_REENTRIES
        ):
            return ANYTHING
        if len(self._stack) >= _DEEPEST:
            self.flow.steps += 1
            self._later.append((function, args))
            return ANYTHING
        self._followed[definition] += 1
        outer, effects = (self.scope, self._returned), len(self.process.trace.effects)
        self.scope = Scope({} if function.this is None else {syntax.THIS: function.this}, function.scope)
        returned = self._returned = []
        self._stack.append(definition)
        self.access.bind_parameters(definition, args, keywords)
        if not self.flow.land(partial(self.evaluate, definition.body)):
            returned.append(None)
        self._stack.pop()
        self.scope, self._returned = outer
        if len(self.process.trace.effects) > effects:
            self._acting.add(definition)
        return merge(returned)

    def _invoke(self, node: syntax.Invoke) -> Object:
        callee = self.evaluate(node.callee)
        args = self._items(node.args).items
        return self.call(callee, args, self._record(node.keywords).fields if node.keywords else None)

    # Values

    def _items(self, nodes: Sequence[Node]) -> Items:
        result = Items([])
        for node in nodes:
            if isinstance(node, syntax.Spread):
                spread = elements(self.evaluate(node.items))
                result.extend(spread.items, exact=spread.exact)
            else:
                result.items.append(self.evaluate(node))
        return result

    def _record(self, node: syntax.RecordOf) -> Record:
        record = Record({}, node.kind)
        for key, value_node in node.pairs:
            name = key_of(self.evaluate(key)) if key else None
            value = self.evaluate(value_node)
            if name is not None:
                record.fields[name] = value
            elif key is None and isinstance(value, Record):
                record.fields.update(value.fields)
                record.partial |= value.partial
            else:
                record.partial = True
        return record

    def _class(self, node: syntax.ClassOf) -> Object:
        bases = self._items(node.bases)
        outer = self.scope
        own = self.scope = Scope({}, Scope({syntax.BASES: bases}, outer))
        self.evaluate(node.body)
        self.scope = outer
        # Methods do not see one another as bare names, so the fields move out of the scope.
        fields, own.names = own.names, {}
        return Record(fields, "class", bases.items)

    def _assign(self, node: syntax.Assign) -> Object:
        value = self.evaluate(node.value)
        self.access.bind(node.pattern, value, node.binding)
        return value

    def _logical(self, node: syntax.Logical) -> Object:
        """An `and` goes on while its operands hold, and an `or` while they fail. `go` is that outcome."""
        go = node.operator == "and"
        before = self.flow.filters
        results: list[Object] = []
        tests: list[Test] = []
        for operand in node.operands:
            value = self._perhaps(operand) if tests else self.evaluate(operand)
            last, known = operand is node.operands[-1], truth(value)
            results += [choice for choice in alternatives(value) if last or not _passed_over(choice, go)]
            if known is None:
                test = self.flow.test(value)
                tests.append(test if go else Test(test.failed, test.passed))
                self.flow.assume(tests[-1].passed)
            elif known != go:
                break
        self.flow.filters = before
        if any(isinstance(result, Test) for result in results) and known in (None, go):
            return _combine(tests, go)
        return known if go and known is False and tests else merge(results)

    def _perhaps(self, node: Node) -> Object:
        found: list[Object] = []
        self.flow.maybe(lambda: found.append(self.evaluate(node)))
        return found[0]

    # Statements

    def _block(self, node: syntax.Block) -> Object:
        outer = self.scope
        if node.scoped:
            self.scope = Scope({}, outer, block=True)
        result = None
        for statement in node.nodes:
            if self.flow.left:
                break
            result = self.evaluate(statement)
        self.scope = outer
        return result

    def _if(self, node: syntax.If) -> Object:
        cases = ((partial(self.evaluate, test), partial(self.evaluate, body)) for test, body in node.cases)
        return self.flow.decide(cases, partial(self.evaluate, node.otherwise))

    def _loop(self, node: syntax.Loop) -> None:
        rounds, outer = elements(self.evaluate(node.items)), self.scope

        def visit(item: Object) -> None:
            if not rounds.exact or self.flow.steps > PATIENCE:
                self.access.widen(node.assigned)
            self.scope = Scope({}, outer, block=True)
            self.access.bind(node.pattern, item, node.binding)
            self.evaluate(node.body)
            self.scope = outer

        with self.process.for_each([] if rounds.exact else [Unknown("item")]):
            self.flow.each(rounds, visit)
        self.access.settle(node.assigned)

    def _try(self, node: syntax.Try) -> None:
        flow = self.flow
        left = flow.land(partial(self.evaluate, node.body))
        succeed = partial(self.evaluate, syntax.Leave() if left else syntax.NOTHING)
        left = flow.land(
            lambda: flow.branch([succeed, *(partial(self.evaluate, handler) for handler in node.handlers)])
        )
        self.evaluate(node.final)
        flow.left |= left

    def _leave(self, node: syntax.Leave) -> None:
        if node.value:
            self._returned.append(self.evaluate(node.value))
        self.flow.left = True

    def _collect(self, node: syntax.Collect) -> Object:
        outer = self._yielded, self._returned
        collected = self._yielded = Items([])
        self._returned = []
        self.flow.land(partial(self.evaluate, node.body))
        self._yielded, self._returned = outer
        return collected

    def _yield(self, node: syntax.Yield) -> Object:
        yielded = self._items([node.value])
        self._yielded.extend(yielded.items, exact=yielded.exact and self.flow.certain)
        return ANYTHING


def _passed_over(operand: Object, go: bool) -> bool:
    return truth(operand) is go or (not go and is_absent(operand))


def _combine(tests: Sequence[Test], go: bool) -> Test:
    went_on, stopped = tests[0].passed if tests else (), tests[0].failed if tests else ()
    for test in tests[1:]:
        went_on, stopped = went_on + test.passed, one_of(stopped, test.failed)
    return Test(went_on, stopped) if go else Test(stopped, went_on)


_RULES: dict[type[Node], Callable[[Evaluator, Any], Object]] = {
    syntax.Const: lambda self, node: node.value,
    syntax.Name: lambda self, node: self.access.lookup(node.name),
    syntax.Member: lambda self, node: self.access.member(self.evaluate(node.owner), node.name),
    syntax.Index: lambda self, node: self.access.index(self.evaluate(node.owner), self.evaluate(node.key)),
    syntax.Spread: lambda self, node: self.evaluate(node.items),
    syntax.Default: lambda self, node: self.evaluate(node.value),
    syntax.ListOf: lambda self, node: self._items(node.items),
    syntax.RecordOf: Evaluator._record,
    syntax.Invoke: Evaluator._invoke,
    syntax.Operation: lambda self, node: operate(
        self, node.operator, [self.evaluate(operand) for operand in node.operands]
    ),
    syntax.Logical: Evaluator._logical,
    syntax.Define: lambda self, node: Function(node, self.scope),
    syntax.ClassOf: Evaluator._class,
    syntax.Assign: Evaluator._assign,
    syntax.Block: Evaluator._block,
    syntax.If: Evaluator._if,
    syntax.Loop: Evaluator._loop,
    syntax.Try: Evaluator._try,
    syntax.Leave: Evaluator._leave,
    syntax.Collect: Evaluator._collect,
    syntax.Yield: Evaluator._yield,
}
