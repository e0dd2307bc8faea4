"""`test`, `[` and `[[`. A result is None where it depends on something that is not known."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

from handrail.effects.bash.arithmetic import number
from handrail.effects.bash.expansion import expand, expand_pattern, expand_text
from handrail.effects.bash.patterns import matches
from handrail.effects.bash.shell import Shell
from handrail.effects.bash.state import Outcome
from handrail.effects.bash.syntax import Parameter, Substitution, Word
from handrail.effects.bash.variables import lookup
from handrail.effects.values import Either, Unknown, Value

_NUMERIC: dict[Value, Callable[[int, int], bool]] = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}
_EQUALITY = ("=", "==", "!=")
_BINARY = frozenset((*_NUMERIC, *_EQUALITY, "=~", "<", ">", "-nt", "-ot", "-ef"))


def test(shell: Shell, words: list[Word], *, extended: bool) -> Outcome:
    """Each value that a variable may have goes down only the branch that it leads to."""
    state = shell.state
    for part in (part for word in words for part in word.parts):
        if isinstance(part, Parameter) and isinstance(value := state.get(part.name), Either):
            outcomes = []
            for choice in value.options:
                shell.state = state.set(part.name, choice)
                outcomes.append(_decide(shell, words, extended))
            return Outcome.any(outcomes)
    return _decide(shell, words, extended)


def _decide(shell: Shell, words: list[Word], extended: bool) -> Outcome:
    tokens: list[Value] = []
    for word in words:
        if not extended:
            tokens += expand(shell, word)
        elif tokens and tokens[-1] in _EQUALITY:
            pattern = expand_pattern(shell, word)
            tokens.append(Unknown(word.source) if pattern is None else pattern)
        else:
            tokens.append(expand_text(shell, word))
    expression = _Expression(shell, tokens[::-1], extended)
    result = expression.any_of()
    return shell.result(None if expression.tokens or is_guesswork(shell, words) else result)


def is_guesswork(shell: Shell, words: list[Word]) -> bool:
    """Whether the words use a program's output, which is only estimated, or a variable that is nowhere to be seen."""
    parts = [part for word in words for part in word.parts]
    if any(isinstance(part, Substitution) for part in parts):
        return True
    names = (part.name for part in parts if isinstance(part, Parameter))
    return any(name.isidentifier() and not shell.state.knows(name) and lookup(shell, name) is None for name in names)


@dataclass(slots=True)
class _Expression:
    shell: Shell
    tokens: list[Value]
    """What is left, last token first."""
    extended: bool

    def any_of(self) -> bool | None:
        results = [self._all_of()]
        while self._skip("||", "-o"):
            results.append(self._all_of())
        return True if True in results else None if None in results else False

    def _all_of(self) -> bool | None:
        results = [self._term()]
        while self._skip("&&", "-a"):
            results.append(self._term())
        return False if False in results else None if None in results else True

    def _skip(self, *signs: str) -> bool:
        return bool(self.tokens and self.tokens[-1] in signs and self.tokens.pop())

    def _term(self) -> bool | None:
        if len(self.tokens) > 2 and self.tokens[-2] in _BINARY:
            return self._compare(self.tokens.pop(), self.tokens.pop(), self.tokens.pop())
        if self._skip("!"):
            return _opposite(self._term())
        if self._skip("("):
            result = self.any_of()
            return result if self._skip(")") else None
        first = self.tokens.pop() if self.tokens else ""
        if self.tokens and isinstance(first, str) and len(first) == 2 and first[0] == "-":
            return self._check(first, self.tokens.pop())
        return _has_text(first)

    def _compare(self, left: Value, sign: Value, right: Value) -> bool | None:
        if sign in _NUMERIC:
            a, b = number(left), number(right)
            return None if a is None or b is None else _NUMERIC[sign](a, b)
        if sign not in _EQUALITY or not (isinstance(left, str) and isinstance(right, str)):
            return None
        equal = matches(left, right) if self.extended else left == right
        return _opposite(equal) if sign == "!=" else equal

    def _check(self, flag: str, value: Value) -> bool | None:
        if flag in ("-n", "-z"):
            return _has_text(value) if flag == "-n" else _opposite(_has_text(value))
        if flag not in ("-e", "-d", "-f"):
            return None
        if value == "":
            return False
        process = self.shell.here
        # An unfamiliar program may have made what is missing now, and a written script meets the disk of another day.
        if not process.exists(value) or process.runs_later:
            return None
        return flag == "-e" or process.is_folder(value) == (flag == "-d")


def _has_text(value: Value) -> bool | None:
    if isinstance(value, str):
        return bool(value)
    return True if isinstance(value, Unknown) and value.pattern.strip("*") else None


def _opposite(result: bool | None) -> bool | None:
    return None if result is None else not result
