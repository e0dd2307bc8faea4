"""Parses strings, bare words and expressions."""

import re
from abc import ABC, abstractmethod

from handrail.effects.cursor import ParseError
from handrail.effects.powershell import syntax
from handrail.effects.powershell.scanner import Scanner
from handrail.effects.powershell.syntax import Body, Constant, Node

VARIABLE = re.compile(r"\$(?:\{([^}\n]{1,300})\}|((?:\w+:(?=\w))?\w+|[?$^]))")
TYPE = re.compile(r"\[([A-Za-z_][\w.+`]*+)(\[[\w.,\[\] ]{0,200}\])?\]")
_NUMBER = re.compile(
    r"(\d{1,18}(?![\w]|\.\d))|(?:0x[\da-f]+|(?:\d++(?:\.\d++)?|\.\d++)(?:e[+-]?\d+)?)[dlu]?(?:[kmgtp]b)?(?!\w)", re.I
)
_SINGLE_QUOTED = re.compile(r"'((?:[^']++|'')*+)(')?")
_HERE = re.compile(r"@(['\"])[ \t]*\n")
_ESCAPE = re.compile(r"`([\s\S]?)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "v": "\v"}
_IN_QUOTES = re.compile(r'[^"`$]+|"(")')
_IN_HERE = re.compile(r'(?:[^`$\n]|\n(?!"@))++')
_IN_WORD = re.compile(r"[^\s\"'`$;|&(){},]+")
_MEMBER = re.compile(r"(?:\??\.|::)(?:([A-Za-z_]\w*)|(?=[$'\"(]))|\.\n\s*([A-Za-z_]\w*)")
_KEY = re.compile(r"[\w.-]+")
_UNARY = re.compile(r"!|,|\+\+|--|-(?:not|bnot|join|split)\b|[-+]", re.I)
_STEP = re.compile(r"\+\+|--")
_OPERAND = re.compile(r"[ \t]*(?=[$('\"\[\d]|@[({'\"]|\{)")
_OPERATOR = re.compile(r"-[a-z]+\b|\?\?(?!=)|\.\.|[-+*/%](?!=)", re.I)
_CASE_PREFIX = re.compile(r"^-[ci](?=eq|ne|[gl][te]|like|not|match|replace|contains|in$|split)")
_PRECEDENCE = {
    **dict.fromkeys(["-and", "-or", "-xor"], 1),
    **dict.fromkeys(["-band", "-bor", "-bxor", "??"], 2),
    **dict.fromkeys("+-", 4),
    **dict.fromkeys("*/%", 5),
    "-f": 6,
    "..": 7,
}
_COMPARISON = 3


class ExpressionParser(Scanner, ABC):
    @abstractmethod
    def statements(self, closer: str) -> Body: ...

    @abstractmethod
    def statement(self) -> Node: ...

    @abstractmethod
    def block(self, closer: str) -> syntax.Block: ...

    def expression(self, *, commas: bool = True) -> Node:
        test = self._binary(1, commas)
        if not self.skip("?"):
            return test
        with self.nested():
            then = self.expression(commas=False)
            self.expect(":")
            return syntax.If(((test, (then,)),), (self.expression(commas=False),))

    def _binary(self, lowest: int, commas: bool) -> Node:
        left = self._list() if commas else self._unary()
        while True:
            self.skip_blanks()
            found = self.sees(_OPERATOR)
            operator = _CASE_PREFIX.sub("-", found[0].lower()) if found else ""
            precedence = _PRECEDENCE.get(operator, _COMPARISON)
            if not found or precedence < lowest:
                return left
            self.position = found.end()
            left = syntax.Binary(operator, left, self._binary(precedence + 1, commas))

    def _list(self) -> Node:
        items = [self._unary()]
        self.skip_blanks()
        while self.skip(","):
            items.append(self._unary())
            self.skip_blanks()
        return syntax.Array(tuple(items)) if len(items) > 1 else items[0]

    def _unary(self) -> Node:
        self.skip_lines()
        if found := self.take(_UNARY):
            with self.nested():
                operand = self._unary()
            return _stepped(operand) if found[0] in ("++", "--") else syntax.Unary(found[0].lower(), operand)
        operand = self.primary()
        if isinstance(operand, syntax.TypeName) and self.take(_OPERAND):
            with self.nested():
                return syntax.Unary(f"[{operand.name}]", self._unary())
        operand = self.postfix(operand)
        return _stepped(operand) if self.take(_STEP) else operand

    def primary(self) -> Node:
        self.count()
        if variable := self.take(VARIABLE):
            return syntax.Variable((variable[1] or variable[2]).lower())
        if string := self._string():
            return string
        if self.skip("(") or self.skip("$("):
            return syntax.Group(self.statements(")"))
        if self.skip("@("):
            return syntax.Group(self.statements(")"), listed=True)
        if self.skip("@{"):
            return self._table()
        if self.skip("{"):
            return self.block("}")
        if kind := self.take(TYPE):
            return syntax.TypeName(kind[1].rpartition(".")[2].lower() + ("[]" if kind[2] else ""))
        number = self.require(_NUMBER)
        return Constant(int(number[1]) if number[1] else number[0])

    def postfix(self, subject: Node) -> Node:
        while True:
            if member := self.take(_MEMBER):
                plain = member[1] or member[2]
                subject = syntax.Member(subject, Constant(plain) if plain else self.primary(), self._call())
            elif self.skip("["):
                with self.nested():
                    subject = syntax.Index(subject, self.expression())
                self.expect("]")
            else:
                return subject
            self.count()

    def _call(self) -> Body | None:
        if self.at("{"):
            return (self.primary(),)
        if not self.skip("("):
            return None
        arguments = []
        with self.nested():
            self.skip_lines()
            while not self.skip(")"):
                arguments.append(self.expression(commas=False))
                self.skip_lines()
                self.skip(",")
        return tuple(arguments)

    def _table(self) -> Node:
        entries = []
        with self.nested():
            self.skip_lines()
            while not self.skip("}"):
                if not self.skip(";"):
                    key = Constant(plain[0]) if (plain := self.take(_KEY)) else self.postfix(self.primary())
                    self.expect("=")
                    self.skip_lines()
                    entries.append((key, self.statement()))
                self.skip_lines()
        return syntax.Table(tuple(entries))

    def word(self) -> Node:
        """A command's name or argument that does not start with a quote or a bracket."""
        parts: list[Node] = []
        while not self.at("`\n") and (part := self._piece(_IN_WORD) or self._string()):
            parts.append(part)
        if not parts:
            raise ParseError
        return _joined(parts)

    def _string(self) -> Node | None:
        if quoted := self.take(_SINGLE_QUOTED):
            if not quoted[2]:
                raise ParseError
            return Constant(quoted[1].replace("''", "'"))
        if self.skip('"'):
            return self._template(_IN_QUOTES, '"')
        if not (here := self.take(_HERE)):
            return None
        if self.skip(f"{here[1]}@"):
            return Constant("")
        if here[1] == '"':
            return self._template(_IN_HERE, '\n"@')
        start, end = self.position, self.source.find("\n'@", self.position)
        self.position = len(self.source) if end < 0 else end
        self.expect("'@")
        return Constant(self.source[start:end])

    def _template(self, plain: re.Pattern[str], closer: str) -> Node:
        parts = []
        while part := self._piece(plain):
            parts.append(part)
        self.close(closer)
        return _joined(parts)

    def _piece(self, plain: re.Pattern[str]) -> Node | None:
        """The next part of expandable text."""
        self.count()
        if text := self.take(plain):
            return Constant(text[text.lastindex or 0])
        if escape := self.take(_ESCAPE):
            return Constant(_ESCAPES.get(escape[1], escape[1]))
        if self.at("$(") or self.sees(VARIABLE):
            return self.primary()
        return Constant("$") if self.skip("$") else None


def _joined(parts: list[Node]) -> Node:
    texts = [str(part.value) for part in parts if isinstance(part, Constant)]
    return Constant("".join(texts)) if len(texts) == len(parts) else syntax.Template(tuple(parts))


def _stepped(counter: Node) -> Node:
    return syntax.Assignment(counter, syntax.Unary("++", counter))
