"""Expands words: braces, the tilde, parameters, substitutions and arithmetic."""

import re
import shlex
from collections.abc import Callable

from handrail.effects.bash import patterns, variables
from handrail.effects.bash.arithmetic import calculate
from handrail.effects.bash.braces import expand_braces
from handrail.effects.bash.fields import Piece, arguments_from, as_pattern, joined
from handrail.effects.bash.shell import Abort, Shell
from handrail.effects.bash.state import Array
from handrail.effects.bash.syntax import Arithmetic, NamedPipe, Parameter, Part, Substitution, Text, Word
from handrail.effects.values import (
    Entries,
    Lines,
    Unknown,
    Value,
    concat,
    either,
    options,
    pattern,
    spelling,
    split_lines,
    text_of,
)

_TILDE = re.compile(r"(\w+=)?~([\w.+-]*)(?=/|$)")
_CASES: dict[str, Callable[[str], str]] = {
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda text: text[:1].upper() + text[1:],
    ",": lambda text: text[:1].lower() + text[1:],
}
_TRANSFORMS: dict[str, Callable[[str], str]] = {"Q": shlex.quote, "U": str.upper, "L": str.lower}


def expand(shell: Shell, word: Word) -> list[Value]:
    """The arguments that a word of a command becomes."""
    if word.plain:
        return [word.source]
    words = expand_braces(word.parts)
    shell.process.spend(len(words) - 1)
    values = [value for parts in words for value in arguments_from(shell, _pieces(shell, parts))]
    shell.process.spend(len(values) // 4)
    return values


def expand_text(shell: Shell, word: Word) -> Value:
    """The word without splitting and globbing, as in an assignment."""
    return word.source if word.plain else joined(_pieces(shell, word.parts))


def expand_pattern(shell: Shell, word: Word) -> str | None:
    return as_pattern(_pieces(shell, word.parts))


def expand_lines(shell: Shell, word: Word) -> Lines:
    return split_lines(piece.value for piece in _pieces(shell, word.parts))


def expand_number(shell: Shell, word: Word) -> int | None:
    pieces = _pieces(shell, word.parts)
    return calculate(shell, "".join(value if isinstance(value, str) else "#" for value, _ in pieces))


def _pieces(shell: Shell, parts: list[Part]) -> list[Piece]:
    shell.process.spend(len(parts) // 4)
    pieces: list[Piece] = []
    for part in parts:
        match part:
            case Text(text, True):
                pieces.append(Piece(text, "quoted"))
            case Text(text):
                home = None if pieces or "~" not in text else _tilde(shell, text, alone=len(parts) == 1)
                pieces += home or [Piece(text, "bare")]
            case Parameter():
                pieces += _parameter(shell, part)
            case Substitution():
                pieces += _substitution(shell, part)
            case Arithmetic(expression):
                result = expand_number(shell, expression)
                pieces.append(Piece(Unknown(f"$(({expression.source}))") if result is None else str(result), "quoted"))
            case NamedPipe():
                pieces.append(Piece(_named_pipe(shell, part), "quoted"))
    return pieces


def _tilde(shell: Shell, text: str, *, alone: bool) -> list[Piece] | None:
    found = _TILDE.match(text)
    if not found or (found.end() == len(text) and not alone):
        return None
    user, paths, own = found[2], shell.process.paths, shell.process.places.user_home
    home: Value
    if name := {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user):
        home = variables.element(variables.as_array(variables.lookup(shell, name)), "0") or Unknown(text)
        home = own if not user and shell.state.get(name) is None else home
    elif user == shell.state.env.get("USER"):
        home = own
    else:
        home = "/root" if user == "root" else paths.join(paths.parent(own), user)
    start = Piece(concat(found[1] or "", home), "quoted")
    return [start] if found[0] == text else [start, Piece(text[found.end() :], "bare")]


def _substitution(shell: Shell, part: Substitution) -> list[Piece]:
    lines, shell.substituted, has_printed = shell.capture(part.body, shell.stdin)
    while lines and lines[-1] == "":
        lines.pop()
    if len(lines) == 1 and isinstance(lines[0], Unknown):
        lines = [Unknown(part.source, lines[0].pattern)]
    elif len(lines) == 1 and not has_printed:
        lines = [either(("", lines[0]))]
    if part.quoted or all(isinstance(line, str) for line in lines):
        return [Piece(text_of(lines), "quoted" if part.quoted else "expanded")]
    return _listed(lines, "\n", quoted=False)


def _named_pipe(shell: Shell, part: NamedPipe) -> str:
    lines = shell.capture(part.body, shell.stdin).lines
    # Far above any descriptor that this process has open, so that the name resolves to no real file.
    path = f"/dev/fd/{10_000_000 + len(shell.pipes)}"
    shell.pipes[path] = lines
    shell.process.disk.written[shell.process.disk.resolve(path)] = concat(text_of(lines), "\n")
    return path


def _listed(values: list[Value], gap: str, *, quoted: bool) -> list[Piece]:
    items = (Piece(value, "quoted" if quoted else "expanded") for value in values)
    return [piece for item in items for piece in (Piece(gap, "gap"), item)][1:]


def _parameter(shell: Shell, part: Parameter) -> list[Piece]:
    spread = part.name if part.name in ("@", "*") else part.index.source if part.index else ""
    if spread not in ("@", "*"):
        spread = ""
    values = _values(shell, part, spread)
    shell.process.spend(sum(len(spelling(value)) + 100 for value in values or ()) // 200)
    if values is None and shell.process.runs_later and part.name.isidentifier() and not shell.state.knows(part.name):
        values = [Unknown(f"${part.name}")]
    if part.operator.endswith(("-", "=", "+", "?")):
        if (pieces := _conditional(shell, part, values)) is not None:
            return pieces
        values = [_without_empty(value) if part.operator[0] == ":" and not spread else value for value in values or ()]
    elif values is None:
        # Something that is out of sight, such as a start-up file, may have set it.
        is_unset = shell.state.knows(part.name) or part.name.isdecimal()
        values = [Unknown(part.source)] if not is_unset else [] if spread else [""]
    if part.operator == ":" and spread:
        values = _slice(shell, part, [shell.name, *values] if spread == part.name else values)
    elif part.operator and not part.operator.endswith(("-", "=", "+", "?")):
        values = [either(_edit(shell, part, choice) for choice in options(value)) for value in values]
    if spread == "*" and part.quoted:
        return [Piece(joined(_listed(values, variables.separators(shell)[:1], quoted=True)), "quoted")]
    return _listed(values, " ", quoted=part.quoted)


def _values(shell: Shell, part: Parameter, spread: str) -> list[Value] | None:
    """What the parameter holds before any operator applies. None if it is not set."""
    variable = variables.lookup(shell, part.name)
    if part.prefix == "!" and not spread:
        if not isinstance(variable, str):
            return [Unknown(part.source)]
        variable = variables.lookup(shell, variable)
    if not (part.prefix or part.index or isinstance(variable, Array)):
        return None if variable is None else [variable]
    array = variables.as_array(variable)
    at = variables.key(shell, array, expand_text(shell, part.index)) if part.index and not spread else "0"
    if variable is None:
        return ["0"] if part.prefix == "#" and (shell.state.knows(part.name) or part.name.isdecimal()) else None
    if spread and part.prefix == "#":
        return [variables.count(array)]
    if spread and part.prefix == "!":
        return list(array.items) if array.exact else [Unknown(part.source)]
    if spread:
        return list(array.items.values())
    value = variables.element(array, at)
    if part.prefix == "#":
        return [str(len(value)) if isinstance(value, str) else Unknown(part.source)]
    return None if value is None else [value]


def _conditional(shell: Shell, part: Parameter, values: list[Value] | None) -> list[Piece] | None:
    """`${name:-word}` and its kind. None where the result is the parameter's own value."""
    choices = options(values[0]) if values and len(values) == 1 else ()
    counts_empty = part.operator[0] == ":"
    missing = not values or (counts_empty and choices == ("",))
    doubtful = any(
        (counts_empty and choice == "") or (isinstance(choice, Unknown) and choice.pattern == "*") for choice in choices
    )
    if part.operator.endswith("?"):
        if not missing:
            return None
        if values is not None or shell.state.knows(part.name) or part.name.isdecimal():
            raise Abort
        return [Piece(Unknown(f"${part.name}"), "quoted")]
    nothing = [Piece("", "quoted" if part.quoted else "expanded")]
    if part.operator.endswith("+"):
        if missing:
            return nothing
        pieces = _operand(shell, part)
        return [Piece(either(("", joined(pieces))), nothing[0].kind)] if doubtful else pieces or nothing
    if not (missing or doubtful):
        return None
    pieces = _operand(shell, part) or nothing
    if not missing:
        pieces = [Piece(either((*(choice for choice in choices if choice != ""), joined(pieces))), nothing[0].kind)]
    if part.operator.endswith("="):
        shell.set(part.name, joined(pieces))
    return pieces


def _operand(shell: Shell, part: Parameter) -> list[Piece]:
    pieces = _pieces(shell, part.operands[0].parts)
    return [Piece(value, "expanded" if kind == "bare" else kind) for value, kind in pieces]


def _without_empty(value: Value) -> Value:
    return either([choice for choice in options(value) if choice != ""] or [value])


def _bounds(shell: Shell, part: Parameter, size: int) -> slice | None:
    start, *rest = (expand_number(shell, operand) for operand in part.operands)
    length = rest[0] if rest else size
    if start is None or length is None:
        return None
    start = start if start >= 0 else size + start if size + start >= 0 else size
    return slice(start, length if length < 0 else start + length)


def _slice(shell: Shell, part: Parameter, values: list[Value]) -> list[Value]:
    bounds = _bounds(shell, part, len(values))
    if bounds and variables.listed(values[: bounds.start + 1]).exact:
        return values[bounds]
    return [Unknown(part.source)]


def _edit(shell: Shell, part: Parameter, value: Value) -> Value:
    """The value after an operator that changes text."""
    shell.process.spend()
    operator, operands = part.operator, part.operands
    result = None
    if operator[0] in "#%/":
        result = _edit_by_pattern(shell, part, value)
    elif isinstance(value, str) and operator == ":":
        result = value[bounds] if (bounds := _bounds(shell, part, len(value))) else None
    elif isinstance(value, str) and operator == "@":
        result = _TRANSFORMS[operands[0].source](value) if operands[0].source in _TRANSFORMS else None
    elif isinstance(value, str) and not operands[0].parts:
        result = _CASES[operator](value)
    return Unknown(part.source) if result is None else result


def _edit_by_pattern(shell: Shell, part: Parameter, value: Value) -> Value | None:
    wanted = expand_pattern(shell, part.operands[0])
    new = expand_text(shell, part.operands[1]) if part.operands[1:] else ""
    if wanted is None or not isinstance(new, str):
        return None
    if isinstance(value, str):
        shell.process.spend(len(value) // 20)
        if part.operator[0] == "/":
            return patterns.replace(value, part.operator, wanted, new)
        return patterns.trim(value, part.operator, wanted)
    if part.operator == "%" and wanted == "/":
        return value
    if isinstance(value, Entries) and part.operator == "%" and "/" not in wanted:
        return Unknown(part.source, pattern(value.folder) + ("/*/*" if value.selection.deep else "/*"))
    return None
