"""From Python source to the shared tree."""

import ast
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from handrail.effects.scripting import syntax
from handrail.effects.scripting.objects import ANYTHING, Foreign
from handrail.effects.scripting.syntax import (
    NOTHING,
    Assign,
    Block,
    Const,
    Invoke,
    Member,
    Name,
    Node,
    Operation,
    unknown,
)

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Div: "/",
    ast.Mod: "%",
    ast.BitOr: "|",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    **dict.fromkeys((ast.Eq, ast.NotEq, ast.Is, ast.IsNot), "=="),
    **dict.fromkeys((ast.In, ast.NotIn), "in"),
}
_PASSIVE_DECORATORS = {"staticmethod", "classmethod", "property", "cached_property", "setter", "deleter", "overload"}
_PASSIVE_DECORATORS |= {"wraps", "cache", "lru_cache", "contextmanager", "asynccontextmanager", "abstractmethod"}


def parse(source: str) -> Node | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.removeprefix("\ufeff"))
    # The parser reports deep nesting as a `MemoryError` and a NUL as a `ValueError`.
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None
    return Lowering().block(tree.body)


class Lowering:
    """Lowers one module, class body or function body."""

    def __init__(self, *, in_class: bool = False) -> None:
        self.in_class = in_class
        self.outer_names: set[str] = set()
        self.assigned: list[str] = []
        self.yields = False

    def lower(self, node: ast.AST | None) -> Node:
        if node is None:
            return NOTHING
        rule = _RULES.get(type(node))
        if rule:
            return rule(self, node)
        return unknown(*(self.lower(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)))

    def all(self, nodes: Iterable[ast.AST | None]) -> list[Node]:
        return [self.lower(node) for node in nodes]

    def block(self, statements: Iterable[ast.AST]) -> Node:
        return Block(self.all(statements))

    # Expressions

    def constant(self, node: ast.Constant) -> Node:
        value = node.value.decode(errors="replace") if isinstance(node.value, bytes) else node.value
        if isinstance(value, str | None) or (isinstance(value, int) and value.bit_length() < 64):
            return Const(value)
        return Const(ANYTHING)

    def call(self, node: ast.Call) -> Node:
        if isinstance(node.func, ast.Name) and node.func.id == "super":
            return Operation("super", [Name(syntax.THIS), Name(syntax.BASES)])
        pairs = [(Const(keyword.arg) if keyword.arg else None, self.lower(keyword.value)) for keyword in node.keywords]
        return Invoke(self.lower(node.func), self.all(node.args), syntax.RecordOf(pairs) if pairs else None)

    def subscript(self, node: ast.Subscript) -> Node:
        if isinstance(node.slice, ast.Slice):
            bounds = [unknown()] if node.slice.step else self.all([node.slice.lower, node.slice.upper])
            return Operation("slice", [self.lower(node.value), *bounds])
        return syntax.Index(self.lower(node.value), self.lower(node.slice))

    def binary(self, node: ast.BinOp) -> Node:
        left, rights = node.left, [node.right]
        while isinstance(left, ast.BinOp) and type(left.op) is type(node.op):
            rights.append(left.right)
            left = left.left
        return Operation(_OPERATORS.get(type(node.op), "?"), self.all([left, *reversed(rights)]))

    def unary(self, node: ast.UnaryOp) -> Node:
        if isinstance(node.op, ast.USub):
            return Operation("-", [Const(0), self.lower(node.operand)])
        return Operation("not" if isinstance(node.op, ast.Not) else "?", [self.lower(node.operand)])

    def compare(self, node: ast.Compare) -> Node:
        operator = _OPERATORS[type(node.ops[0])] if len(node.ops) == 1 else "?"
        result = Operation(operator, self.all([node.left, *node.comparators]))
        return Operation("not", [result]) if isinstance(node.ops[0], ast.NotEq | ast.IsNot | ast.NotIn) else result

    def comprehension(self, generators: Sequence[ast.comprehension], element: Node) -> Node:
        body: Node = syntax.Yield(element)
        for generator in reversed(generators):
            for condition in reversed(generator.ifs):
                body = syntax.If([(self.lower(condition), body)], NOTHING)
            body = syntax.Loop(self.lower(generator.target), self.lower(generator.iter), body)
        return syntax.Collect(body)

    def yield_(self, node: ast.Yield | ast.YieldFrom) -> Node:
        self.yields = True
        value = self.lower(node.value)
        return syntax.Yield(syntax.Spread(value) if isinstance(node, ast.YieldFrom) else value)

    # Bindings

    def assign(self, pattern: Node, value: Node) -> Node:
        names = pattern.items if isinstance(pattern, syntax.ListOf) else [pattern]
        self.assigned += [name.name for name in names if isinstance(name, Name)]
        outer = isinstance(pattern, Name) and pattern.name in self.outer_names
        return Assign(pattern, value, "outer" if outer else "function")

    def assign_all(self, node: ast.Assign) -> Node:
        value = self.lower(node.value)
        for target in node.targets:
            value = self.assign(self.lower(target), value)
        return value

    def annotated(self, node: ast.AnnAssign) -> Node:
        if node.value is None and not self.in_class:
            return NOTHING
        return self.assign(self.lower(node.target), self.lower(node.value) if node.value else unknown())

    def augmented(self, node: ast.AugAssign) -> Node:
        target = self.lower(node.target)
        return self.assign(target, Operation(_OPERATORS.get(type(node.op), "?"), [target, self.lower(node.value)]))

    def declare(self, node: ast.Global | ast.Nonlocal) -> Node:
        self.outer_names.update(node.names)
        return NOTHING

    def import_(self, node: ast.Import) -> Node:
        modules = [(alias.asname, alias.name if alias.asname else alias.name.partition(".")[0]) for alias in node.names]
        return Block([Assign(Name(alias or name), Const(Foreign(name))) for alias, name in modules])

    def import_from(self, node: ast.ImportFrom) -> Node:
        module = Const(Foreign("." * node.level + (node.module or "")))
        if node.names[0].name == "*":
            return Operation("import *", [module])
        return Block([Assign(Name(alias.asname or alias.name), Member(module, alias.name)) for alias in node.names])

    def function(self, node: _Function, kind: Literal["function", "method", "getter"] = "function") -> Node:
        signature = node.args
        positional: list[Node] = [Name(parameter.arg) for parameter in (*signature.posonlyargs, *signature.args)]
        for position, default in enumerate(signature.defaults, len(positional) - len(signature.defaults)):
            positional[position] = syntax.Default(positional[position], self.lower(default))
        named = [
            syntax.Default(Name(parameter.arg), self.lower(default)) if default else Name(parameter.arg)
            for parameter, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
        ]
        own = [Assign(positional.pop(0), Name(syntax.THIS))] if kind != "function" and positional else []

        def body() -> Node:
            inner = Lowering()
            lowered = inner.block(node.body) if isinstance(node.body, list) else syntax.Leave(inner.lower(node.body))
            return Block([*own, syntax.Leave(syntax.Collect(lowered)) if inner.yields else lowered])

        rest = [syntax.Spread(Name(signature.vararg.arg))] if signature.vararg else []
        return syntax.Define([*positional, *rest, *named], body, signature.kwarg.arg if signature.kwarg else None, kind)

    def definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Node:
        marks = set(map(_last_name, node.decorator_list))
        if marks & {"setter", "deleter"}:
            return NOTHING
        if not self.in_class or "staticmethod" in marks:
            function = self.function(node)
        else:
            function = self.function(node, "getter" if marks & {"property", "cached_property"} else "method")
        name = Name(_member_name(node.name))
        # A decorator may call the function, but the name goes on to mean the function that it wraps.
        active = [
            self.lower(decorator)
            for decorator in node.decorator_list
            if _last_name(decorator) not in _PASSIVE_DECORATORS
        ]
        return Block([Assign(name, function), *(Invoke(decorator, [name]) for decorator in active)])

    def class_(self, node: ast.ClassDef) -> Node:
        return Assign(Name(node.name), syntax.ClassOf(self.all(node.bases), Lowering(in_class=True).block(node.body)))

    # Control

    def if_(self, node: ast.If) -> Node:
        cases = [(self.lower(node.test), self.block(node.body))]
        while len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            node = node.orelse[0]
            cases.append((self.lower(node.test), self.block(node.body)))
        return syntax.If(cases, self.block(node.orelse))

    def match(self, node: ast.Match) -> Node:
        subject = Name("<subject>")

        def test(pattern: ast.pattern) -> Node:
            return (
                Operation("==", [subject, self.lower(pattern.value)])
                if isinstance(pattern, ast.MatchValue)
                else unknown()
            )

        cases = [
            (unknown(self.lower(case.guard)) if case.guard else test(case.pattern), self.block(case.body))
            for case in node.cases
        ]
        return Block([Assign(subject, self.lower(node.subject)), syntax.If(cases, NOTHING)])

    def loop(self, node: ast.For | ast.AsyncFor | ast.While) -> Node:
        start = len(self.assigned)
        body = self.block(node.body)
        assigned = tuple(dict.fromkeys(self.assigned[start:]))
        if isinstance(node, ast.While):
            loop = syntax.repeat(self.lower(node.test), body, assigned)
        else:
            loop = syntax.Loop(self.lower(node.target), self.lower(node.iter), body, assigned, "function")
        return Block([loop, syntax.If([(unknown(), self.block(node.orelse))], NOTHING)]) if node.orelse else loop

    def try_(self, node: ast.Try | ast.TryStar) -> Node:
        handlers = [self.block(handler.body) for handler in node.handlers]
        return syntax.Try(self.block([*node.body, *node.orelse]), handlers, self.block(node.finalbody))

    def with_(self, node: ast.With | ast.AsyncWith) -> Node:
        entered = [
            self.assign(self.lower(item.optional_vars), Operation("enter", [self.lower(item.context_expr)]))
            for item in node.items
        ]
        body = Block([*entered, self.block(node.body)])
        if not any(_last_name(item.context_expr) == "chdir" for item in node.items):
            return body
        before = Name(f"<folder {node.lineno}>")
        remember = Assign(before, Invoke(Const(Foreign("os.getcwd"))))
        return Block([remember, syntax.Try(body, [], Invoke(Const(Foreign("os.chdir")), [before]))])


def _member_name(name: str) -> str:
    return syntax.CONSTRUCTOR if name == "__init__" else name


def _last_name(node: ast.expr) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


_RULES: dict[type[ast.AST], Callable[[Lowering, Any], Node]] = {
    ast.Constant: Lowering.constant,
    ast.Name: lambda self, node: Name(node.id),
    ast.Attribute: lambda self, node: Member(self.lower(node.value), _member_name(node.attr)),
    ast.Subscript: Lowering.subscript,
    ast.Call: Lowering.call,
    ast.Starred: lambda self, node: syntax.Spread(self.lower(node.value)),
    ast.JoinedStr: lambda self, node: Operation("text", self.all(node.values)),
    ast.FormattedValue: lambda self, node: (
        unknown(self.lower(node.value)) if node.format_spec else self.lower(node.value)
    ),
    ast.BinOp: Lowering.binary,
    ast.UnaryOp: Lowering.unary,
    ast.Compare: Lowering.compare,
    ast.BoolOp: lambda self, node: syntax.Logical(
        "or" if isinstance(node.op, ast.Or) else "and", self.all(node.values)
    ),
    ast.IfExp: lambda self, node: syntax.If([(self.lower(node.test), self.lower(node.body))], self.lower(node.orelse)),
    ast.Dict: lambda self, node: syntax.RecordOf(
        [(key and self.lower(key), self.lower(value)) for key, value in zip(node.keys, node.values, strict=True)],
        "dict",
    ),
    ast.DictComp: lambda self, node: Operation(
        "dict", [self.comprehension(node.generators, syntax.ListOf(self.all([node.key, node.value])))]
    ),
    ast.Lambda: Lowering.function,
    ast.NamedExpr: lambda self, node: self.assign(self.lower(node.target), self.lower(node.value)),
    ast.Assign: Lowering.assign_all,
    ast.AnnAssign: Lowering.annotated,
    ast.AugAssign: Lowering.augmented,
    ast.Import: Lowering.import_,
    ast.ImportFrom: Lowering.import_from,
    ast.ClassDef: Lowering.class_,
    ast.If: Lowering.if_,
    ast.Match: Lowering.match,
    ast.Return: lambda self, node: syntax.Leave(self.lower(node.value)),
    **dict.fromkeys((ast.Expr, ast.Await), lambda self, node: self.lower(node.value)),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), lambda self, node: syntax.ListOf(self.all(node.elts))),
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.GeneratorExp),
        lambda self, node: self.comprehension(node.generators, self.lower(node.elt)),
    ),
    **dict.fromkeys((ast.Break, ast.Continue, ast.Raise), lambda self, node: syntax.Leave()),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Lowering.yield_),
    **dict.fromkeys((ast.Global, ast.Nonlocal), Lowering.declare),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), Lowering.definition),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), Lowering.loop),
    **dict.fromkeys((ast.Try, ast.TryStar), Lowering.try_),
    **dict.fromkeys((ast.With, ast.AsyncWith), Lowering.with_),
}
