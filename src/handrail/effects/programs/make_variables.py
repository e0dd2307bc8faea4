"""A Makefile's variables and functions. They work on text, in which one character stands for each unknown value."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from handrail.effects.limits import MAX_SOURCE, LimitExceeded
from handrail.effects.process import Process
from handrail.effects.programs.code import splice
from handrail.effects.values import Unknown, Value, either, spelling

UNKNOWN = "\U000f0000"
STAND_IN = re.compile("[\U000f0000-\U000fffff]")
_BRACKETS = re.compile(r"[(){},]")
_FUNCTION = re.compile(r"([a-z-]+)\s+(.*)", re.S)
_SUBSTITUTION = re.compile(r"([^:]*):([^=]*)=(.*)")
_DEEPEST = 12


def _matches(patterns: str, word: str) -> bool:
    return any(_stem(pattern, word) is not None for pattern in patterns.split())


def _stem(pattern: str, word: str) -> str | None:
    start, wild, end = pattern.partition("%")
    if not wild:
        return "" if word == pattern else None
    fits = word.startswith(start) and word[len(start) :].endswith(end)
    return word[len(start) : len(word) - len(end)] if fits else UNKNOWN if UNKNOWN in word else None


def _substitute(pattern: str, replacement: str, word: str) -> str:
    stem = _stem(pattern.strip(), word)
    return word if stem is None else replacement.replace("%", stem, 1)


_FOR_EACH_WORD: dict[tuple[str, int], Callable[..., str]] = {
    ("addprefix", 2): lambda prefix, word: prefix + word,
    ("addsuffix", 2): lambda suffix, word: word + suffix,
    ("basename", 1): lambda word: posixpath.splitext(word)[0],
    ("dir", 1): lambda word: word[: word.rfind("/") + 1] or (UNKNOWN if UNKNOWN in word else "./"),
    ("filter", 2): lambda patterns, word: word if UNKNOWN in patterns or _matches(patterns, word) else "",
    ("filter-out", 2): lambda patterns, word: word if UNKNOWN in word or not _matches(patterns, word) else "",
    ("notdir", 1): posixpath.basename,
    ("patsubst", 3): _substitute,
    ("sort", 1): str,
    ("strip", 1): str,
    ("suffix", 1): lambda word: posixpath.splitext(word)[1] or UNKNOWN * (UNKNOWN in word),
}


def split_arguments(text: str) -> list[str]:
    """Split at the commas that no bracket encloses."""
    arguments, start, depth = [], 0, 0
    for mark in _BRACKETS.finditer(text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if mark[0] == "," and not depth:
            arguments.append(text[start : mark.start()])
            start = mark.end()
    return [*arguments, text[start:]]


def _closing(text: str, opening: int) -> int:
    pair, depth = "()" if text[opening] == "(" else "{}", 0
    for mark in _BRACKETS.finditer(text, opening):
        depth += (mark[0] == pair[0]) - (mark[0] == pair[1])
        if not depth:
            return mark.start()
    return len(text)


@dataclass(slots=True)
class Variables:
    process: Process
    overrides: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, list[str]] = field(default_factory=dict)
    """What each may be, unexpanded. There are several after a condition that cannot be decided."""
    complete: bool = True
    """Every definition has been seen, so any other variable expands to nothing."""
    _values: list[Value] = field(default_factory=lambda: [Unknown("$(...)")])
    _depth: int = 0

    def text(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        self._values.append(value)
        return chr(ord(UNKNOWN) + len(self._values) - 1)

    def assign(self, name: str, operator: str, value: str, *, certain: bool = True) -> None:
        old = self.definitions.get(name, [])
        if operator == "?" and (old or name in self.process.env):
            return
        if operator == "!" or ":" in operator:
            value = self.expand(f"$(shell {value})" if operator == "!" else value).replace("$", "$$")
        if operator == "+":
            self.definitions[name] = [f"{earlier} {value}".strip() for earlier in old or [""]]
        else:
            self.definitions[name] = [value] if certain else [*old, value]

    def shell_code(self, text: str) -> str:
        """Expanded text, with a shell variable in the place of each unknown value."""
        for mark in dict.fromkeys(STAND_IN.findall(text)):
            self.process.spend(len(text) // 100)
            number = min(ord(mark) - ord(UNKNOWN), len(self._values) - 1)
            text = splice(self.process, text.split(mark), self._values[number])
        return text

    def expand(self, text: str, local: Mapping[str, str] | None = None) -> str:
        self.process.spend(len(text) // 100)
        if self._depth > _DEEPEST:
            return UNKNOWN
        self._depth += 1
        result, position = "", 0
        while 0 <= (start := text.find("$", position)) < len(text) - 1:
            bracketed = text[start + 1] in "({"
            end = _closing(text, start + 1) if bracketed else start + 1
            value = self._reference(text[start + 2 : end] if bracketed else text[end], local or {})
            self.process.spend(1 + len(value) // 100)
            result, position = result + text[position:start] + value, end + 1
        self._depth -= 1
        return result + text[position:]

    def _reference(self, inside: str, local: Mapping[str, str]) -> str:
        if inside == "$":
            return inside
        if function := _FUNCTION.fullmatch(inside):
            return self._call(function[1], function[2], local)
        name = self.expand(inside, local)
        if found := _SUBSTITUTION.fullmatch(name):
            wild = "" if "%" in found[2] else "%"
            return self._compute("patsubst", [wild + found[2], wild + found[3], self._value(found[1], local)])
        return self._value(name, local)

    def _value(self, name: str, local: Mapping[str, str]) -> str:
        if name in local:
            return local[name]
        if definitions := [self.overrides[name]] if name in self.overrides else self.definitions.get(name):
            first, *others = dict.fromkeys(self.expand(definition, local) for definition in definitions)
            if others and any(" " in value or STAND_IN.search(value) for value in (first, *others)):
                return UNKNOWN
            return self.text(either([first, *others]))
        is_unset = self.complete and re.fullmatch(r"\w[\w.-]*", name)
        return self.text(self.process.env.get(name, "")) or ("" if is_unset or name in self.process.env else UNKNOWN)

    def _call(self, name: str, text: str, local: Mapping[str, str]) -> str:
        match name, split_arguments(text):
            case "shell", _:
                code = self.shell_code(self.expand(text, local))
                return " ".join(map(self.text, self.process.interpret("bash", code, ["sh"])))
            case "foreach", [variable, words, *body]:
                rounds = [{**local, variable.strip(): word} for word in self.expand(words, local).split()]
                self.process.spend(len(rounds) // 4)
                return " ".join(self.expand(",".join(body), bound) for bound in rounds)
            case "if", [condition, then, *otherwise]:
                holds = self.expand(condition, local).strip()
                return UNKNOWN if STAND_IN.search(holds) else self.expand(then if holds else ",".join(otherwise), local)
            case "or", choices:
                return next(filter(None, (self.expand(choice, local).strip() for choice in choices)), "")
            case "call", arguments:
                given = {str(number): self.expand(argument, local) for number, argument in enumerate(arguments)}
                return self._value(given["0"].strip(), {**local, **given})
            case "info" | "warning" | "error" | "eval", _:
                self.complete &= name != "eval"
                return UNKNOWN if name == "error" else ""
        return self._compute(name, [self.expand(argument, local) for argument in split_arguments(text)])

    def _compute(self, name: str, arguments: list[str]) -> str:
        *given, text = (STAND_IN.sub(UNKNOWN, argument) for argument in arguments)
        words = text.split()
        self.process.spend(len(words) * (1 + sum(map(len, given)) // 20) // 10)
        if len(text) * sum(map(len, given)) > 20 * MAX_SOURCE:
            raise LimitExceeded("size")
        if function := _FOR_EACH_WORD.get((name, len(arguments))):
            return " ".join(filter(None, (function(*given, word) for word in words)))
        match name, given:
            case "subst", [old, new] if old:
                return text.replace(old, new)
            case "findstring", [wanted] if UNKNOWN not in wanted + text:
                return wanted if wanted in text else ""
            case "firstword" | "lastword", []:
                return "".join(words[:1] if name == "firstword" else words[-1:])
            case "abspath" | "realpath", []:
                # `realpath` drops what does not exist, which can leave a bare `/*` behind.
                kept = words if name == "abspath" else [word for word in words if self._existing(word)]
                return " ".join(word if UNKNOWN in word else self.text(self.process.locate(word)) for word in kept)
            case "wildcard", []:
                return " ".join(self.text(path) for word in words for path in self._existing(word))
        return UNKNOWN

    def _existing(self, pattern: str) -> list[Value]:
        if UNKNOWN in pattern:
            return [pattern]
        process = self.process
        paths = process.glob(spelling(process.expand_home(pattern)))
        return [path for path in paths if not isinstance(at := process.locate(path), str) or process.disk.exists(at)]
