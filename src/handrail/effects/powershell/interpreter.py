"""Follows a script's control flow and its calls."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from handrail.core.effects import Processes
from handrail.effects.limits import MAX_SOURCE, LimitExceeded
from handrail.effects.powershell import syntax
from handrail.effects.powershell.binding import Signature
from handrail.effects.powershell.evaluator import Evaluator, as_argument
from handrail.effects.powershell.filters import narrow, tested_variable, tests_in
from handrail.effects.powershell.objects import (
    UNKNOWN,
    Argument,
    Flag,
    Object,
    any_of,
    collected,
    items,
    name_of,
    text,
    texts,
    truth,
)
from handrail.effects.powershell.operators import binary, unary
from handrail.effects.powershell.parser import parse
from handrail.effects.process import Process
from handrail.effects.skim import skim
from handrail.effects.values import Entries, Lines, Unknown, Value, options, spelling
from handrail.effects.windows.console import Jump


def interpret(process: Process, source: str, args: Sequence[Value], stdin: Lines | None) -> Lines:
    shell = _Interpreter(process)
    script = parse(source)
    named = args[0] if args and name_of(args[0]).endswith(".ps1") else None
    if path := process.origin.script.path if process.origin.script else named:
        shell.locate_script(process.locate(path))
    with suppress(Jump):
        shell.bind(script, [as_argument(word) for word in args[1:]], None if stdin is None else list(stdin))
        shell.run(script.body)
    return texts(shell.output)


class _Interpreter(Evaluator):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self.output: list[Object] = []
        self.returned: list[Object] = []
        """What each `return` that may be reached in the current call gives."""
        self.active: list[syntax.Block] = []

    # Statements

    def run(self, body: syntax.Body) -> None:
        for statement in body:
            self.execute(statement)
            self.end_statement()

    def output_of(self, body: syntax.Body) -> Object:
        return self._until(body)

    def execute(self, node: syntax.Node) -> None:
        match node:
            case syntax.Assignment():
                self.evaluate(node)
            case syntax.Chain():
                self._chain(node)
            case syntax.If():
                self._if(node)
            case syntax.Switch():
                self._switch(node)
            case syntax.ForEach(variable, among, body):
                for value in items(self.evaluate(among)):
                    self.set(variable, value)
                    self.output += items(self._for_item(value, partial(self._clause, body)))
            case syntax.Loop(head, body):
                self.output_of(head)
                self.output += items(self.perhaps(partial(self._clause, body)))
            case syntax.Try():
                self._try(node)
            case syntax.Function(name, block):
                self.functions[name] = block
            case syntax.Leave(keyword, result):
                value = self.evaluate(result) if result else None
                if keyword == "return":
                    self.returned += [value]
                raise Jump(keyword)
            case syntax.Unparsed(source):
                skim(self.process, source)
            case _:
                self.output += self._counted(items(self.evaluate(node)))

    def _chain(self, node: syntax.Chain) -> None:
        self.execute(node.first)
        for operator, step in node.rest:
            if operator == "||" or isinstance(step, syntax.Leave):
                self.stranded = None
                self.maybe(partial(self.execute, step))
            else:
                self.execute(step)

    def _choose(self, ways: list[Callable[[], Object]]) -> None:
        """Follow each way. The output is that of any one of them."""
        outputs: list[Object] = []

        def follow(way: Callable[[], Object]) -> None:
            outputs.append(way())

        if len(ways) == 1:
            follow(ways[0])
        else:
            self.branch(partial(follow, way) for way in ways)
        self.output += items(any_of(outputs))

    def _if(self, node: syntax.If) -> None:
        ways: list[Callable[[], Object]] = []
        for condition, body in node.clauses:
            holds = truth(self.evaluate(condition))
            if holds is not False:
                ways.append(partial(self._given, condition, body))
            if holds:
                break
        else:
            ways.append(partial(self.output_of, node.otherwise))
        self._choose(ways)

    def _given(self, condition: syntax.Node, body: syntax.Body) -> Object:
        """Run the body for those files or processes only that pass the condition."""
        variable = tested_variable(condition)
        subject = self.get(variable) if variable else None
        if not (variable and isinstance(subject, Entries | Processes)):
            return self.output_of(body)
        with self._setting(variable, narrow(subject, tests_in(self, condition, variable))):
            return self.output_of(body)

    def _switch(self, node: syntax.Switch) -> None:
        for value in items(self.evaluate(node.subject)) or [None]:
            with self._setting("_", value):
                verdicts = [(self._fits(node.operator, value, label), body) for label, body in node.clauses]
                bodies = [body for fits, body in verdicts if fits not in (False, "default")]
                if not any(fits is True for fits, _ in verdicts):
                    bodies += [body for fits, body in verdicts if fits == "default"] or [()]
                self._choose([partial(self._clause, body) for body in bodies])

    def _fits(self, operator: str, value: Object, label: syntax.Node) -> bool | str | None:
        test = self.evaluate(label)
        if isinstance(test, syntax.Block):
            return truth(self.apply(test, value))
        return "default" if name_of(test) == "default" else truth(binary(operator, value, test))

    def _clause(self, body: syntax.Body) -> Object:
        return self._until(body, "break", "continue")

    def _for_item(self, item: Object, action: Callable[[], Object]) -> Object:
        """An item that is not known stands for any number of them, including none."""
        self.process.spend()
        return self.perhaps(action) if isinstance(item, Unknown | Entries | Processes) else action()

    def _try(self, node: syntax.Try) -> None:
        leaving = None
        try:
            self.run(node.body)
        except Jump as jump:
            leaving = None if jump.to == "throw" and node.handlers else jump
        for handler in node.handlers:
            with self._setting("_", UNKNOWN):
                self.maybe(partial(self.output_of, handler))
        self.run(node.final)
        if leaving:
            raise leaving

    def _until(self, body: syntax.Body, *keywords: str) -> Object:
        """The output of the body up to its end or one of the keywords."""
        outer, self.output = self.output, []
        try:
            self.run(body)
        except Jump as jump:
            if jump.to not in keywords:
                raise
        finally:
            output, self.output = self.output, outer
        return collected(output)

    @contextmanager
    def _setting(self, variable: str, value: Object) -> Iterator[None]:
        before = self.get(variable)
        self.set(variable, value)
        try:
            yield
        finally:
            self.set(variable, before)

    # Calls

    def call(
        self, block: syntax.Block, arguments: Sequence[Argument] = (), piped: list[Object] | None = None
    ) -> Object:
        # One level of recursion shows what a function does to the values that it passes to itself.
        if self.active.count(block) > 1:
            return UNKNOWN
        self.active.append(block)
        self.scopes.append({})
        try:
            self.bind(block, arguments, piped)
            return self._enter(block)
        finally:
            self.scopes.pop()
            self.active.pop()

    def apply(self, block: syntax.Block, current: Object) -> Object:
        with self._setting("_", current):
            return self._for_item(current, partial(self._enter, block))

    def _enter(self, block: syntax.Block, *ends: str) -> Object:
        self.process.spend()
        outer, self.returned = self.returned, []
        try:
            with self.process.nested(), self.acting_as(()):
                output = self._until(block.body, "return", "continue", "break", *ends)
            return collected([output, any_of(self.returned)])
        finally:
            self.returned = outer

    def bind(self, block: syntax.Block, arguments: Sequence[Argument], piped: list[Object] | None) -> None:
        switches = tuple(parameter.name for parameter in block.parameters if "[switch]" in parameter.attributes)
        positional = tuple(parameter.name for parameter in block.parameters if parameter.name not in switches)
        given, rest = Signature(positional, (), switches).bind(arguments) if block.parameters else ({}, arguments)
        self.set("args", [f"-{argument.name}" if isinstance(argument, Flag) else argument for argument in rest])
        self.set("psboundparameters", given)
        if "whatif" in given and "whatif" not in switches:
            self.set("whatifpreference", given["whatif"])
        if piped is not None:
            self.set("input", piped)
            self.set("_", any_of(piped))
        for parameter in block.parameters:
            value = given[parameter.name] if parameter.name in given else self._default(parameter, piped)
            self.set(parameter.name, unary("[array]", value) if "[]]" in parameter.attributes else value)

    def _default(self, parameter: syntax.Declared, piped: list[Object] | None) -> Object:
        if piped is not None and "valuefrompipeline" in parameter.attributes:
            return any_of(piped)
        arguments_are_open = self.process.runs_later and not self.active
        if parameter.default:
            default = self.evaluate(parameter.default)
            return any_of([default, None]) if arguments_are_open else default
        if "[switch]" in parameter.attributes and not arguments_are_open:
            return False
        return Unknown(f"${parameter.name}")

    def run_code(self, code: Value) -> Object:
        output = []
        for source in options(code):
            if not isinstance(source, str):
                skim(self.process, spelling(source), "dynamic")
            if isinstance(source, str) or (isinstance(source, Unknown) and source.pattern.strip("*\n")):
                self.process.spend(len(spelling(source)) // 10)
                output.append(self._enter(parse(spelling(source))))
        return collected(output)

    def include(self, path: Value, arguments: Sequence[Argument] = ()) -> Object:
        path, source = self.process.locate(path), self.process.content(path)
        if source is None:
            return UNKNOWN
        if len(source) > MAX_SOURCE:
            raise LimitExceeded("size")
        self.process.spend(len(source) // 10)
        script = parse(source)
        origin, own_path = self.process.origin, self.get("pscommandpath")
        self.process.origin = self.process.within(spelling(path), source).origin
        try:
            self.locate_script(path)
            self.bind(script, arguments, None)
            return self._enter(script, "exit")
        finally:
            self.process.origin = origin
            self.locate_script(text(own_path))

    def locate_script(self, path: Value) -> None:
        self.set("pscommandpath", path)
        self.set("psscriptroot", self.parent(path))
        self.set("myinvocation", {"mycommand": {"path": path, "definition": path, "source": path}})
