"""From the expanded pieces of a word to arguments: word splitting, then globbing."""

import glob
import itertools
import math
import re
from typing import Literal, NamedTuple

from handrail.core.effects import Selection
from handrail.effects.bash.patterns import EXTENDED, WILDCARD, portable
from handrail.effects.bash.shell import Shell
from handrail.effects.bash.variables import separators
from handrail.effects.limits import MAX_ALTERNATIVES, MAX_SOURCE, LimitExceeded
from handrail.effects.values import Unknown, Value, concat, either, options, spelling

_ALL_BUT = re.compile(r"((?:[^*?[(]*/)?)!\(([^()/]*)\)/?")


class Piece(NamedTuple):
    value: Value
    kind: Literal["quoted", "bare", "expanded", "gap"]
    """Bare text is globbed, and expanded text is split first. A gap parts the items of a list such as `"$@"`."""


def joined(pieces: list[Piece]) -> Value:
    return concat(*[piece.value for piece in pieces])


def as_pattern(pieces: list[Piece]) -> str | None:
    if not all(isinstance(piece.value, str) for piece in pieces):
        return None
    return portable(
        "".join(_escaped(spelling(value)) if kind == "quoted" else spelling(value) for value, kind in pieces)
    )


def arguments_from(shell: Shell, pieces: list[Piece]) -> list[Value]:
    if len(pieces) == 1 and pieces[0].kind == "quoted":
        return [pieces[0].value]
    if sum(len(piece.value) for piece in pieces if isinstance(piece.value, str)) > MAX_SOURCE:
        raise LimitExceeded("size")
    if not 1 < math.prod(len(options(piece.value)) for piece in pieces) <= MAX_ALTERNATIVES:
        return [value for field in _split(shell, pieces) for value in _globbed(shell, field)]
    choices = itertools.product(*([Piece(choice, kind) for choice in options(value)] for value, kind in pieces))
    results = [arguments_from(shell, list(choice)) for choice in choices]
    if all(len(result) == 1 for result in results):
        return [either(result[0] for result in results)]
    return [value for result in results for value in result]


def splitter(ifs: str) -> re.Pattern[str]:
    """Matches one separator, and captures it unless it is all white space."""
    blank, other = (re.escape("".join(c for c in ifs if (c in " \t\n") == wanted)) for wanted in (True, False))
    blank, other = (f"[{characters}]" if characters else "(?!)" for characters in (blank, other))
    return re.compile(f"(?:{blank})*+({other})(?:{blank})*|(?:{blank})+")


def _split(shell: Shell, pieces: list[Piece]) -> list[list[Piece]]:
    fields: list[list[Piece]] = [[]]
    for piece in pieces:
        if piece.kind == "gap":
            fields.append([])
        elif piece.kind == "expanded" and isinstance(piece.value, str):
            chunks = splitter(separators(shell)).split(piece.value)
            shell.process.spend(len(chunks) // 8)
            for text, separator in zip(chunks[:-1:2], chunks[1::2], strict=True):
                fields[-1] += [Piece(text, "bare")] if text or separator else []
                fields.append([])
            fields[-1] += [Piece(chunks[-1], "bare")] if chunks[-1] else []
        else:
            fields[-1].append(piece)
    return [field for field in fields if field]


def _globbed(shell: Shell, field: list[Piece]) -> list[Value]:
    bare = "".join(value if kind == "bare" and isinstance(value, str) else "_" for value, kind in field)
    enabled = shell.state.options
    if "noglob" in enabled or not WILDCARD.search(bare):
        return [joined(field)]
    pattern = as_pattern(field)
    if pattern is None:
        return [
            concat(*(_loose(value) if kind == "bare" and isinstance(value, str) else value for value, kind in field))
        ]
    if excluding := _ALL_BUT.fullmatch(pattern):
        skipped = (*excluding[2].split("|"), *(() if "dotglob" in enabled else (".*",)))
        return [shell.here.entries(excluding[1] or ".", Selection(deep=False, skip=skipped))]
    if EXTENDED.search(bare):
        return [Unknown(pattern, shell.process.paths.join(".", EXTENDED.sub("*", pattern)).removeprefix("././"))]
    if "globstar" not in enabled:
        pattern = re.sub(r"\*\*+", "*", pattern)
    found = []
    for cwd in options(shell.state.cwd):
        process = shell.here
        process.cwd = cwd
        matches = process.glob(pattern, hidden="dotglob" in enabled)
        matches = [joined(field)] if matches == [pattern] else matches
        # A match belongs to the one directory that it was found in.
        found += matches if cwd is shell.state.cwd else [process.locate(match, follow=False) for match in matches]
    return found


def _loose(text: str) -> Value:
    return Unknown(text, text) if WILDCARD.search(text) else text


def _escaped(text: str) -> str:
    return glob.escape(text).replace("(", "[(]")
