"""From JavaScript source to the shared tree."""

from collections.abc import Callable, Iterable
from typing import Literal

import tree_sitter_javascript
from tree_sitter import Language, Parser
from tree_sitter import Node as Parsed

from handrail.effects.javascript.literals import number, unescape
from handrail.effects.javascript.typescript import erase_types
from handrail.effects.scripting import syntax
from handrail.effects.scripting.objects import ABSENT, Foreign, Handle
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

_LANGUAGE = Language(tree_sitter_javascript.language())
_REQUIRE = Const(Foreign("require"))
_LOGICAL: dict[str, Literal["and", "or"]] = {"&&": "and", "||": "or", "??": "or"}
_OPERATORS = {"===": "==", "!==": "==", "!=": "==", "/": "?", "%": "?", "in": "?"}
_HOISTED = ("function_declaration", "generator_function_declaration", "import_statement")


def parse(source: str) -> Node | None:
    root = _tree(source)
    if root.has_error:
        root = _tree(erase_types(source))
    return None if root.has_error else Lowering().statements(_children(root))


def _tree(source: str) -> Parsed:
    return Parser(_LANGUAGE).parse(source.encode(errors="replace")).root_node


def _children(node: Parsed | None) -> list[Parsed]:
    return [child for child in node.named_children if not child.is_extra] if node else []


def _text(node: Parsed | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def _word(node: Parsed, field: str) -> str:
    return _text(node.child_by_field_name(field))


class Lowering:
    """Lowers one module or function body."""

    def __init__(self) -> None:
        self.assigned: list[str] = []
        self.yields = False

    def lower(self, node: Parsed | None) -> Node:
        if node is None:
            return NOTHING
        rule = _RULES.get(node.type)
        return rule(self, node) if rule else unknown(*self.inside(node))

    def part(self, node: Parsed, field: str) -> Node:
        return self.lower(node.child_by_field_name(field))

    def inside(self, node: Parsed | None) -> list[Node]:
        return [self.lower(child) for child in _children(node)]

    def statements(self, nodes: Iterable[Parsed], *, scoped: bool = False) -> Node:
        hoisted = sorted(nodes, key=lambda node: (node.child_by_field_name("declaration") or node).type not in _HOISTED)
        return Block([self.lower(node) for node in hoisted], scoped)

    # Expressions

    def template(self, node: Parsed) -> Node:
        parts = [
            Block(self.inside(child)) if child.type == "template_substitution" else Const(unescape(_text(child)))
            for child in node.named_children
        ]
        return Operation("text", parts)

    def call(self, node: Parsed) -> Node:
        callee = self.lower(node.child_by_field_name("function") or node.child_by_field_name("constructor"))
        given = node.child_by_field_name("arguments")
        if given and given.type == "template_string":
            return Invoke(Member(callee, "`"), [self.template(given)])
        if isinstance(callee, Operation) and callee.operator == "super":
            callee = Member(callee, syntax.CONSTRUCTOR)
        return Invoke(callee, self.inside(given))

    def array(self, node: Parsed) -> Node:
        items: list[Node] = []
        for before, child in zip(node.children, node.children[1:], strict=False):
            if child.type == "," and before.type in ("[", ","):
                items.append(NOTHING)
            elif child.is_named and not child.is_extra:
                items.append(self.lower(child))
        return syntax.ListOf(items)

    def key(self, node: Parsed | None) -> Node:
        return Const(_text(node)) if node and "identifier" in node.type else self.lower(node)

    def pair(self, node: Parsed) -> tuple[Node | None, Node]:
        match node.type:
            case "pair" | "pair_pattern":
                return self.key(node.child_by_field_name("key")), self.part(node, "value")
            case "method_definition":
                return self.key(node.child_by_field_name("name")), self.function(node)
            case "object_assignment_pattern":
                return Const(_word(node, "left")), self.default(node)
            case "spread_element" | "rest_pattern":
                return None, self.inside(node)[0]
        return Const(_text(node)), Name(_text(node))

    def default(self, node: Parsed) -> Node:
        return syntax.Default(self.part(node, "left"), self.part(node, "right"))

    def binary(self, node: Parsed) -> Node:
        operator, rights = _word(node, "operator"), [node.child_by_field_name("right")]
        left = node.child_by_field_name("left")
        chains = operator in ("+", "-", "*", "|", *_LOGICAL)
        while chains and left and left.type == "binary_expression" and _word(left, "operator") == operator:
            rights.append(left.child_by_field_name("right"))
            left = left.child_by_field_name("left")
        return _operation(operator, [self.lower(operand) for operand in (left, *reversed(rights))])

    def unary(self, node: Parsed) -> Node:
        operator, operand = _word(node, "operator"), self.part(node, "argument")
        if operator == "-":
            return Operation("-", [Const(0), operand])
        return Operation("not" if operator == "!" else "?", [operand])

    def yield_(self, node: Parsed) -> Node:
        self.yields = True
        value = Block(self.inside(node))
        return syntax.Yield(syntax.Spread(value) if any(child.type == "*" for child in node.children) else value)

    # Bindings

    def assign(self, pattern: Node, value: Node) -> Node:
        if isinstance(pattern, Name):
            self.assigned.append(pattern.name)
        return Assign(pattern, value, "outer")

    def augmented(self, node: Parsed) -> Node:
        target = self.part(node, "left")
        return self.assign(target, _operation(_word(node, "operator")[:-1], [target, self.part(node, "right")]))

    def declaration(self, node: Parsed) -> Node:
        binding: syntax.Binding = "block" if node.type == "lexical_declaration" else "function"
        return Block(
            [
                Assign(self.part(declarator, "name"), self.part(declarator, "value"), binding)
                for declarator in _children(node)
            ]
        )

    def import_(self, node: Parsed) -> Node:
        module = Invoke(_REQUIRE, [self.part(node, "source")])
        bindings = []
        for clause in (
            clause for child in _children(node) if child.type == "import_clause" for clause in _children(child)
        ):
            if clause.type == "named_imports":
                bindings += [
                    Assign(
                        Name(_word(specifier, "alias") or _word(specifier, "name")),
                        Member(module, _word(specifier, "name")),
                    )
                    for specifier in _children(clause)
                ]
            else:
                bindings.append(Assign(Name(_text((_children(clause) or [clause])[0])), module))
        return Block(bindings)

    def function(self, node: Parsed) -> Node:
        def body() -> Node:
            inner, code = Lowering(), node.child_by_field_name("body")
            lowered = inner.lower(code)
            if inner.yields:
                return syntax.Leave(syntax.Collect(lowered))
            return lowered if code and code.type == "statement_block" else syntax.Leave(lowered)

        single = node.child_by_field_name("parameter")
        parameters = [self.lower(single)] if single else self.inside(node.child_by_field_name("parameters"))
        if node.type == "arrow_function":
            return syntax.Define(parameters, body)
        getter = any(child.type == "get" for child in node.children)
        return syntax.Define(parameters, body, kind="getter" if getter else "method")

    def class_(self, node: Parsed) -> Node:
        bases = [base for child in _children(node) if child.type == "class_heritage" for base in self.inside(child)]
        members = []
        for member in _children(node.child_by_field_name("body")):
            name = _word(member, "name") or _word(member, "property")
            value = self.function(member) if member.type == "method_definition" else self.part(member, "value")
            if isinstance(value, syntax.Define) and value.kind == "function":
                value.kind = "method"
            if not any(child.type == "set" for child in member.children):
                members.append(Assign(Name(syntax.CONSTRUCTOR if name == "constructor" else name), value))
        return syntax.ClassOf(bases, Block(members))

    # Control

    def if_(self, node: Parsed) -> Node:
        cases = []
        rest: Parsed | None = node
        while rest and rest.type in ("if_statement", "ternary_expression"):
            cases.append((self.part(rest, "condition"), self.part(rest, "consequence")))
            rest = rest.child_by_field_name("alternative")
            rest = _children(rest)[0] if rest and rest.type == "else_clause" else rest
        return syntax.If(cases, self.lower(rest))

    def switch(self, node: Parsed) -> Node:
        """A case with no statements shares those of the next. Falling through any other is not followed."""
        subject, cases = Name("<subject>"), []
        tests: list[Node] = []
        otherwise: Node = NOTHING
        for case in _children(node.child_by_field_name("body")):
            statements = case.children_by_field_name("body")
            body = Block([self.lower(statement) for statement in statements if statement.type != "break_statement"])
            if case.type == "switch_default":
                otherwise = body
            else:
                tests.append(Operation("==", [subject, self.part(case, "value")]))
            if statements and tests:
                cases.append((syntax.Logical("or", tests), body))
                tests = []
        chosen = syntax.Try(syntax.If(cases, otherwise), [NOTHING], NOTHING)
        return Block([Assign(subject, self.part(node, "value"), "block"), chosen], scoped=True)

    def loop(self, node: Parsed) -> Node:
        start = len(self.assigned)
        body = Block([self.part(node, "body"), self.part(node, "increment")])
        test = node.child_by_field_name("condition")
        condition = self.lower(test) if test and node.type != "do_statement" else unknown(self.lower(test))
        assigned = tuple(dict.fromkeys(self.assigned[start:]))
        if node.type != "for_in_statement":
            return Block([self.part(node, "initializer"), syntax.repeat(condition, body, assigned)], scoped=True)
        items = self.part(node, "right")
        items = Operation("keys", [items]) if _word(node, "operator") == "in" else items
        return syntax.Loop(self.part(node, "left"), items, body, assigned)

    def try_(self, node: Parsed) -> Node:
        handler, final = node.child_by_field_name("handler"), node.child_by_field_name("finalizer")
        handlers = [self.part(handler, "body")] if handler else []
        return syntax.Try(self.part(node, "body"), handlers, self.part(final, "body") if final else NOTHING)


def _operation(operator: str, operands: list[Node]) -> Node:
    if operator in _LOGICAL:
        return syntax.Logical(_LOGICAL[operator], operands)
    result = Operation(_OPERATORS.get(operator, operator), operands)
    return Operation("not", [result]) if operator in ("!=", "!==") else result


_Rule = Callable[[Lowering, Parsed], Node]


def _declared(rule: _Rule) -> _Rule:
    return lambda self, node: Assign(Name(_word(node, "name")), rule(self, node), "block")


_GROUPED: dict[str, _Rule] = {
    "identifier shorthand_property_identifier_pattern": lambda self, node: Name(_text(node)),
    "this": lambda self, node: Name(syntax.THIS),
    "super": lambda self, node: Operation("super", [Name(syntax.THIS), Name(syntax.BASES)]),
    "import": lambda self, node: _REQUIRE,
    "meta_property": lambda self, node: Const(Foreign(_text(node))),
    "true false": lambda self, node: Const(node.type == "true"),
    "null": lambda self, node: NOTHING,
    "undefined": lambda self, node: Const(ABSENT),
    "number": lambda self, node: Const(number(_text(node))),
    "string": lambda self, node: Const(unescape(_text(node)[1:-1])),
    "regex": lambda self, node: Const(Handle("regex", _word(node, "pattern"))),
    "template_string": Lowering.template,
    "array array_pattern": Lowering.array,
    "object object_pattern": lambda self, node: syntax.RecordOf([self.pair(child) for child in _children(node)]),
    "spread_element rest_pattern": lambda self, node: syntax.Spread(self.inside(node)[0]),
    "assignment_pattern": Lowering.default,
    "member_expression": lambda self, node: Member(self.part(node, "object"), _word(node, "property")),
    "subscript_expression": lambda self, node: syntax.Index(self.part(node, "object"), self.part(node, "index")),
    "call_expression new_expression": Lowering.call,
    "binary_expression": Lowering.binary,
    "unary_expression": Lowering.unary,
    "yield_expression": Lowering.yield_,
    "assignment_expression": lambda self, node: self.assign(self.part(node, "left"), self.part(node, "right")),
    "augmented_assignment_expression": Lowering.augmented,
    "update_expression": lambda self, node: self.assign(self.part(node, "argument"), unknown()),
    "lexical_declaration variable_declaration": Lowering.declaration,
    "import_statement": Lowering.import_,
    "arrow_function function_expression generator_function": Lowering.function,
    "function_declaration generator_function_declaration": _declared(Lowering.function),
    "class": Lowering.class_,
    "class_declaration": _declared(Lowering.class_),
    "expression_statement parenthesized_expression sequence_expression await_expression computed_property_name": (
        lambda self, node: Block(self.inside(node))
    ),
    "statement_block": lambda self, node: self.statements(_children(node), scoped=True),
    "if_statement ternary_expression": Lowering.if_,
    "switch_statement": Lowering.switch,
    "for_statement for_in_statement while_statement do_statement": Lowering.loop,
    "try_statement": Lowering.try_,
    "labeled_statement": lambda self, node: syntax.Try(self.part(node, "body"), [NOTHING], NOTHING),
    "return_statement": lambda self, node: syntax.Leave(Block(self.inside(node))),
    "break_statement continue_statement throw_statement": lambda self, node: syntax.Leave(),
}
_RULES = {kind: rule for kinds, rule in _GROUPED.items() for kind in kinds.split()}
