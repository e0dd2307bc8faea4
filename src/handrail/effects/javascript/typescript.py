"""Erasing TypeScript's types, so that the JavaScript grammar can read what runs."""

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""(?P<gap>(?:\s+|(?://|\A\#!)[^\n]*|/\*.*?(?:\*/|\Z))*)
    (?P<text>"(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'? | `(?:\\.|[^`\\])*`?
    | (?:(?<=[(,=:!])|(?<=[,=:&|>n]\ ))/(?:\\.|\[[^]\n]{0,80}\]|[^/\\\n[]){1,200}/
    | [\w$\#]+ | => | \?\?=? | \?\. | [=!]==? | && | \|\| | \.\.\. | . | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_SUBSTITUTION = re.compile(r"(?<=\$\{)[^{}`]+(?=\})")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_MODIFIERS = {"public", "private", "protected", "readonly", "override", "abstract", "declare"}
_TYPE_PREFIXES = {"keyof", "typeof", "readonly", "unique", "asserts", "infer", "new", "|", "&", "-"}
_TYPE_INFIXES = {"|", "&", ".", "is", "extends"}
_NOT_IN_TYPE_ARGUMENTS = {"&&", "||", "+", "*", "/", "==", "===", "!=", "!==", "!", ""}
_NOT_OPERANDS = {"return", "await", "typeof", "case", "else", "in", "of", "yield", "void", "throw", "default"}
_LONGEST_TYPE_ARGUMENTS = 200


@dataclass(slots=True)
class _Level:
    """One pair of brackets."""

    opener: str
    members: bool = False
    """It is the body of a class."""
    owed: int = 0
    """Colons that belong to a `?` or a `case`."""
    declaring: bool = False
    """Between `const` and its `=`."""
    heading: bool = False
    """Between `class` and its body."""


def erase_types(source: str) -> str:
    return _Eraser(source).erase()


def _erase_inside(token: str) -> str:
    return _SUBSTITUTION.sub(lambda found: erase_types(found[0]), token) if token.startswith("`") else token


class _Eraser:
    def __init__(self, source: str) -> None:
        found = _TOKEN.findall(source)
        self.gaps = [gap for gap, _ in found]
        self.tokens = [token for _, token in found]
        self.levels = [_Level("")]
        self.last = ""
        """The latest token that was kept."""

    def erase(self) -> str:
        pieces, at = [], 0
        while at < len(self.tokens):
            pieces.append(self.gaps[at])
            end = self._end_of_erased(at)
            if end == at:
                pieces.append(_erase_inside(self.tokens[at]))
                self._track(at)
            at = max(end, at + 1)
        return "".join(pieces)

    def _token(self, at: int) -> str:
        return self.tokens[at] if 0 <= at < len(self.tokens) else ""

    def _is_word(self, at: int) -> bool:
        return self._token(at).replace("$", "_").isidentifier()

    def _on_same_line(self, at: int) -> bool:
        return at < len(self.gaps) and "\n" not in self.gaps[at]

    def _track(self, at: int) -> None:
        token, level = self.tokens[at], self.levels[-1]
        keyword = self.last != "." and self._token(at + 1) != ":"
        if token in ("(", "[", "{"):
            self.levels.append(_Level(token, members=level.heading and token == "{"))
            level.heading &= token != "{"
        elif token in (")", "]", "}") and len(self.levels) > 1:
            self.levels.pop()
        elif token == "?" or (token == "case" and keyword):
            level.owed += 1
        elif token == ":":
            level.owed = max(level.owed - 1, 0)
        elif token in ("const", "let", "var", "=", ";", "of", "in"):
            level.declaring = keyword and token in ("const", "let", "var")
        level.heading |= token == "class" and keyword
        self.last = token

    def _end_of_erased(self, at: int) -> int:
        """Where the TypeScript that starts here ends. `at` itself if there is none."""
        token, following, level, last = self.tokens[at], self._token(at + 1), self.levels[-1], self.last
        after_operand = bool(re.match(r"[\w$#\"'`)\]}]", last)) and last not in _NOT_OPERANDS
        match token:
            case ":" if not level.owed and (level.opener == "(" or level.members or level.declaring or last == ")"):
                return self._end_of_type(at + 1)
            case "?" if following in (":", ",", ")"):
                return at + 1
            case "!" if after_operand and not self.gaps[at]:
                return at + 1
            case "as" | "satisfies" if after_operand and self._on_same_line(at) and not self._renames(at):
                return self._end_of_type(at + 1)
            case "<" if not (self.gaps[at] and after_operand and last != "async"):
                end = self._end_of_arguments(at)
                return end if self._token(end) == "(" or level.heading else at
            case "implements" if level.heading:
                return self._find("{", at)
        return at if last == "." else self._end_of_declaration(at)

    def _end_of_declaration(self, at: int) -> int:
        start = at + (self._token(at) == "export")
        token, named = self._token(start), self._is_word(start + 1) and self._on_same_line(start + 1)
        if token == "interface" and named:
            return self._end_of_group(self._find("{", start))
        if token == "enum" and named and self._token(start + 2) == "{":
            return self._end_of_group(start + 2)
        if token == "type" and named and self._token(start + 2) in ("=", "<"):
            return self._end_of_type(self._end_of_arguments(start + 2) + 1)
        if token == "type" and (named or self._token(start + 1) == "{") and self._token(at - 1) in ("import", "{", ","):
            return at + 1
        return at + 1 if token in _MODIFIERS and named and start == at else at

    def _renames(self, at: int) -> bool:
        """Whether an `as` lies in the braces of an import or an export."""
        start = at
        while at - start < _LONGEST_TYPE_ARGUMENTS and (self._is_word(start) or self._token(start) == ","):
            start -= 1
        before = self._token(start - 1)
        return self._token(start) == "{" and (
            before in ("import", "export", "type") or self._token(start - 3) == "import"
        )

    def _end_of_type(self, at: int) -> int:
        conditions = 0
        while True:
            while self._token(at) in _TYPE_PREFIXES:
                at += 1
            at = self._end_of_arguments(at)
            parameters = self._token(at) == "("
            at = self._end_of_group(at) if self._token(at) in ("(", "[", "{") else at + 1
            while self._token(at) in ("[", "<") and not self.gaps[at]:
                at = self._end_of_group(at)
            token = self._token(at)
            conditions += 2 * (token == "extends")
            if conditions and token in ("?", ":"):
                conditions -= 1
            elif token not in _TYPE_INFIXES and not (parameters and token == "=>"):
                return at
            at += 1

    def _end_of_arguments(self, at: int) -> int:
        """The end of `<A, B>`, unless the `<` is a comparison."""
        if self._token(at) != "<":
            return at
        end = self._end_of_group(at, at + _LONGEST_TYPE_ARGUMENTS)
        return end if self._token(end - 1) == ">" and _NOT_IN_TYPE_ARGUMENTS.isdisjoint(self.tokens[at:end]) else at

    def _end_of_group(self, at: int, limit: int | None = None) -> int:
        opener, depth = self._token(at), 0
        for position in range(at, min(limit or len(self.tokens), len(self.tokens))):
            depth += (self.tokens[position] == opener) - (self.tokens[position] == _CLOSERS.get(opener))
            if not depth:
                return position + 1
        return limit or len(self.tokens)

    def _find(self, token: str, at: int) -> int:
        while self._token(at) not in (token, ""):
            at += 1
        return at
