"""Works out the value of expressions and runs commands."""

import re
from abc import abstractmethod

from handrail.effects.powershell import dotnet, members, operators, syntax
from handrail.effects.powershell.commands import invoke
from handrail.effects.powershell.objects import (
    UNKNOWN,
    Argument,
    Flag,
    Instance,
    Object,
    collected,
    items,
    joined,
    key_in,
    name_of,
    text,
    truth,
)
from handrail.effects.powershell.shell import Shell
from handrail.effects.values import concat, spelling

_DECIDED_BY = {"-and": False, "-or": True}
_OPTION_WITH_LIST = re.compile(r"-[\w.-]+=")


class Evaluator(Shell):
    @abstractmethod
    def output_of(self, body: syntax.Body) -> Object: ...

    def evaluate(self, node: syntax.Node) -> Object:
        self.process.spend()
        match node:
            case syntax.Constant(constant):
                return constant
            case syntax.Variable(name):
                return self.get(name)
            case syntax.Template(parts):
                return concat(*[text(self.evaluate(part)) for part in parts])
            case syntax.Command() | syntax.Redirected():
                return self._element(node, None)
            case syntax.Pipeline(elements):
                value = self._element(elements[0], None)
                for element in elements[1:]:
                    value = self._element(element, items(value))
                return value
            case syntax.Member():
                return self._member(node)
            case syntax.Binary():
                return self._binary(node)
            case syntax.Unary(operator, operand):
                return operators.unary(operator, self.evaluate(operand))
            case syntax.Index(subject, key):
                return members.element(self.evaluate(subject), self.evaluate(key))
        return self._compound(node)

    def _compound(self, node: syntax.Node) -> Object:
        match node:
            case syntax.Group((syntax.Assignment() | syntax.Variable() as only,), False):
                return self.evaluate(only)
            case syntax.Group(body, listed):
                return items(self.output_of(body)) if listed else self.output_of(body)
            case syntax.Array(parts):
                return self._counted(items(collected([self.evaluate(part) for part in parts])))
            case syntax.Table(entries):
                return {spelling(text(self.evaluate(key))): self.evaluate(value) for key, value in entries}
            case syntax.Assignment(target, source):
                value = self.evaluate(source)
                self._assign(target, value)
                return value
            case syntax.TypeName(name):
                return Instance(name)
            case syntax.Block():
                return node
        return self.output_of((node,))

    def _counted(self, values: list[Object]) -> list[Object]:
        self.process.spend(len(values))
        return values

    def _binary(self, node: syntax.Binary) -> Object:
        left = self.evaluate(node.left)
        if node.operator not in _DECIDED_BY:
            right = self.evaluate(node.right)
        elif truth(left) is _DECIDED_BY[node.operator]:
            return truth(left)
        else:
            right = self.perhaps(lambda: self.evaluate(node.right))
        self.process.spend((len(items(left)) + len(items(right))) // 16)
        return operators.binary(node.operator, left, right)

    def _member(self, node: syntax.Member) -> Object:
        subject, name = self.evaluate(node.subject), name_of(self.evaluate(node.name))
        if node.arguments is None:
            return members.attribute(self, subject, name)
        given = [self.evaluate(argument) for argument in node.arguments]
        if isinstance(subject, list) and name in ("add", "addrange"):
            self._assign(node.subject, self._counted(items(collected([subject, *given]))))
            return None
        if isinstance(subject, dict) and name == "add" and len(given) == 2:
            self._put(subject, given[0], given[1])
            return None
        return members.method(self, subject, name, given)

    def _assign(self, target: syntax.Node, value: Object) -> None:
        match target:
            case syntax.Variable(name):
                self.set(name, value)
            case syntax.Unary(cast, inner):
                self._assign(inner, operators.unary(cast, value))
            case syntax.Array(targets):
                for position, inner in enumerate(targets):
                    self._assign(inner, members.element(value, position))
            case syntax.Member(subject, key) | syntax.Index(subject, key):
                owner, member = self.evaluate(subject), self.evaluate(key)
                if isinstance(owner, dict):
                    self._put(owner, member, value)
                elif name_of(member) == "commandtext":
                    dotnet.call(self, "sqlcommand", "new", [value])

    def _put(self, table: dict[str, Object], key: Object, value: Object) -> None:
        self.process.spend(len(table) // 64)
        self.journal.store(table, key_in(table, key), value)

    def _element(self, node: syntax.Node, piped: list[Object] | None) -> Object:
        if isinstance(node, syntax.Redirected):
            return self._redirect(self._element(node.element, piped), node.files)
        if not isinstance(node, syntax.Command):
            return self.evaluate(node)
        command = self.evaluate(node.name)
        arguments = [argument for part in node.arguments for argument in self._arguments(part)]
        if node.dotted and isinstance(command, syntax.Block):
            return self.apply(command, None)
        if node.dotted and name_of(command).endswith(".ps1"):
            return self.include(self.path(command), arguments)
        return invoke(self, command, arguments, piped)

    def _arguments(self, node: syntax.Node) -> list[Argument]:
        match node:
            case syntax.Parameter(name, value):
                return [Flag(name, self.evaluate(value), attached=True) if value else Flag(name)]
            case syntax.Splat(variable):
                splat = self.evaluate(variable)
                if isinstance(splat, dict):
                    return [Flag(name, value, attached=True) for name, value in splat.items()]
                return [as_argument(item) for item in self._counted(items(splat))]
            case syntax.Array((syntax.Constant(str(first)), *_)) if _OPTION_WITH_LIST.match(first):
                return [joined(self.evaluate(node), ",")]
        return [self.evaluate(node)]

    def _redirect(self, output: Object, files: tuple[tuple[str, syntax.Node], ...]) -> Object:
        for operator, file in files:
            takes_output = operator[0] in "1*>"
            for path in self.paths(self.evaluate(file)):
                if operator == "<":
                    self.load(path)
                else:
                    self.save(path, output if takes_output else UNKNOWN, append=">>" in operator)
            output = None if takes_output else output
        return output


def as_argument(word: Object) -> Argument:
    """A word from a command line, where `-Name` is a parameter again."""
    if not (isinstance(word, str) and (found := re.fullmatch(r"-([A-Za-z]\w*)(?::(.*))?", word))):
        return word
    if found[2] is None:
        return Flag(found[1])
    return Flag(found[1], {"true": True, "false": False}.get(found[2].lower().lstrip("$"), found[2]), attached=True)
