"""The builtins that change the shell's own state. All others are programs."""

import re
from collections.abc import Callable

from handrail.effects.bash import variables
from handrail.effects.bash.arithmetic import calculate, number
from handrail.effects.bash.fields import splitter
from handrail.effects.bash.parser import parse
from handrail.effects.bash.shell import Frame, Shell
from handrail.effects.bash.state import Array, Outcome, merge
from handrail.effects.bash.syntax import Function
from handrail.effects.values import MORE_ARGUMENTS, Entries, Unknown, Value, joined, options, spelling, text_of

Args = list[Value]

_SHORT_OPTIONS = {"e": "errexit", "f": "noglob", "a": "allexport"}


def _flags(args: Args, valued: str = "") -> tuple[dict[str, Value], Args]:
    """The leading options by letter, and the operands."""
    flags: dict[str, Value] = {}
    rest = args[::-1]
    while rest and isinstance(word := rest[-1], str) and word.startswith("-") and word != "-":
        rest.pop()
        if word == "--":
            break
        for position, letter in enumerate(word[1:], 2):
            flags[letter] = ""
            if letter in valued:
                flags[letter] = word[position:] or (rest.pop() if rest else "")
                break
    return flags, rest[::-1]


def _scalar(shell: Shell, name: str) -> Value:
    value = shell.state.get(name)
    return Unknown(f"${name}") if value is None or isinstance(value, Array) else value


# Directories


def _cd(shell: Shell, args: Args) -> Outcome:
    _, operands = _flags(args)
    folder = operands[0] if operands else _scalar(shell, "HOME")
    return _enter(shell, _scalar(shell, "OLDPWD") if folder == "-" else folder)


def _enter(shell: Shell, folder: Value, *, certain: bool = False) -> Outcome:
    """A folder that is not known to exist leaves the shell where it was, on the failing branch."""
    outcomes = []
    before = shell.state
    for cwd in options(before.cwd):
        shell.state = old = before if cwd is before.cwd else before._replace(cwd=cwd)
        for choice in options(folder):
            new = shell.here.locate(choice or ".")
            exists = isinstance(new, Entries) or (isinstance(new, str) and shell.process.disk.is_folder(new))
            entered = old.set("OLDPWD", cwd)._replace(cwd=new)
            outcomes.append(Outcome(entered, None if exists or certain or choice in shell.made else old))
    return Outcome.any(outcomes)


def _pushd(shell: Shell, args: Args) -> Outcome:
    _, operands = _flags(args)
    cwd, stack = shell.state.cwd, shell.state.folders
    if not operands and not stack:
        return shell.result(False)
    folder, stack = (operands[0], stack) if operands else (stack[-1], stack[:-1])
    outcome = _enter(shell, Unknown("$DIRSTACK") if re.fullmatch(r"\+\d+", spelling(folder)) else folder)
    # After a failed `pushd` the matching `popd` fails too, which also ends where the pair began.
    return outcome.map(lambda state: state._replace(folders=(*stack, cwd)))


def _popd(shell: Shell, _: Args) -> Outcome:
    stack = shell.state.folders
    if not stack:
        return shell.result(False)
    shell.state = shell.state._replace(folders=stack[:-1])
    return _enter(shell, stack[-1], certain=True)


# Variables and options


def _set(shell: Shell, args: Args) -> Outcome:
    rest = args[::-1]
    replaces_arguments = False
    while rest and not replaces_arguments and isinstance(word := rest[-1], str) and word.startswith(("-", "+")):
        replaces_arguments = rest.pop() in ("--", "-")
        names = [spelling(rest.pop()) if letter == "o" and rest else _SHORT_OPTIONS.get(letter, "") for letter in word]
        _switch(shell, names, on=word[0] == "-")
    if rest or replaces_arguments:
        shell.state = shell.state._replace(args=tuple(reversed(rest)))
    return shell.result()


def _shopt(shell: Shell, args: Args) -> Outcome:
    flags, names = _flags(args)
    if "s" not in flags and "u" not in flags:
        return shell.result(None)
    _switch(shell, list(map(spelling, names)), on="s" in flags)
    return shell.result()


def _switch(shell: Shell, names: list[str], *, on: bool) -> None:
    enabled = shell.state.options
    shell.state = shell.state._replace(options=enabled.union(names) if on else enabled.difference(names))


def _shift(shell: Shell, args: Args) -> Outcome:
    count, old = number(args[0]) if args else 1, shell.state.args
    if count is None or MORE_ARGUMENTS in old[:count]:
        shell.state = shell.state._replace(args=(MORE_ARGUMENTS,) if old else ())
        return shell.result(None)
    if count <= len(old):
        shell.state = shell.state._replace(args=old[count:])
    return shell.result(count <= len(old))


def _unset(shell: Shell, args: Args) -> Outcome:
    flags, names = _flags(args)
    for name, _, index in (spelling(name).partition("[") for name in names):
        if "f" in flags:
            shell.state = shell.state._replace(functions={**shell.state.functions, name: ()})
        elif index:
            array = variables.as_array(shell.state.get(name))
            at = variables.key(shell, array, index[:-1] if array.exact else Unknown(index))
            items = {key: value for key, value in array.items.items() if key != at}
            shell.set(name, Array(items, array.associative, exact=at is not None))
        else:
            shell.set(name, None)
    return shell.result()


def _let(shell: Shell, args: Args) -> Outcome:
    result = calculate(shell, ",".join(map(spelling, args)))
    return shell.result(None if result is None else bool(result))


def _getopts(shell: Shell, args: Args) -> Outcome:
    given = args[2:] or shell.state.args
    if len(args) < 2 or not given or (isinstance(given[0], str) and not given[0].startswith("-")):
        shell.set("OPTIND", "1")
        return shell.result(False)
    for name in (spelling(args[1]), "OPTARG", "OPTIND"):
        shell.set(name, Unknown(f"${name}"))
    return shell.result(None)


def _alias(shell: Shell, args: Args) -> Outcome:
    for name, _, code in (arg.partition("=") for arg in args if isinstance(arg, str)):
        if code.strip():
            shell.process.spend(len(code) // 20)
            escape = "command " if code.split()[0] == name else ""
            define(shell, Function(name, parse(f'{escape}{code} "$@"')))
    return shell.result()


def define(shell: Shell, function: Function) -> Outcome:
    shell.process.spend(len(shell.state.functions) // 100)
    shell.state = shell.state._replace(functions={**shell.state.functions, function.name: (function,)})
    return shell.result()


def print_to_variable(shell: Shell, name: Value, args: Args) -> Outcome:
    """`printf -v`."""
    shell.set(spelling(name), text_of(shell.here.fork().run(["printf", *args])))
    return shell.result()


# Input


def _read(shell: Shell, args: Args) -> Outcome:
    flags, operands = _flags(args, valued="adinNptu")
    names = [spelling(name) for name in ([flags["a"]] if "a" in flags else operands or ["REPLY"])]
    stdin = shell.stdin
    if stdin.lines is None or flags.keys() & {"u", "n", "N"} or flags.get("d", "") not in ("", "\n", "\0"):
        for name in names:
            shell.set(name, variables.listed([Unknown(f"${name}")]) if "a" in flags else Unknown(f"${name}"))
        return shell.result(None)
    if stdin.position >= len(stdin.lines):
        for name in names:
            shell.set(name, "")
        return shell.result(False)
    line = stdin.lines[stdin.position]
    stdin.position += 1
    ifs = variables.separators(shell) if operands or "a" in flags else ""
    if "a" in flags:
        shell.set(names[0], variables.listed(_columns(line, ifs, 0)))
    else:
        columns = _columns(line, ifs, len(names))
        for position, name in enumerate(names):
            shell.set(name, columns[position] if position < len(columns) else "")
    return shell.result()


def _columns(line: Value, ifs: str, most: int) -> Args:
    if not isinstance(line, str):
        return [line] if most <= 1 else [Unknown(spelling(line))] * most
    line = line.strip("".join(set(ifs) & set(variables.DEFAULT_IFS)))
    return [line] if most == 1 else list(splitter(ifs).split(line, maxsplit=max(most - 1, 0))[::2])


def _mapfile(shell: Shell, args: Args) -> Outcome:
    flags, operands = _flags(args, valued="dnOsuCc")
    name = spelling(operands[0]) if operands else "MAPFILE"
    lines = None if flags.keys() & set("nOsu") else shell.stdin.rest()
    shell.set(name, variables.listed([Unknown(f"${name}")] if lines is None else lines))
    return shell.result()


# Control


def _success(args: Args) -> bool | None:
    status = number(args[0]) if args else None
    return None if status is None else status == 0


def _return(shell: Shell, args: Args) -> Outcome:
    if not shell.frames:
        return shell.result(False)
    frame = shell.frames[-1]
    frame.returned = Outcome.any((frame.returned, shell.result(_success(args))))
    return Outcome()


def _jump(shell: Shell, args: Args, *, leaves: bool) -> Outcome:
    if not shell.loops:
        return shell.result()
    levels = (number(args[0]) if args else None) or 1
    loop = shell.loops[-min(abs(levels), len(shell.loops))]
    if leaves:
        loop.left = merge(loop.left, shell.state)
    else:
        loop.continued = merge(loop.continued, shell.state)
    return Outcome()


def _trap(shell: Shell, args: Args) -> Outcome:
    _, operands = _flags(args)
    if len(operands) > 1 and operands[0] != "-":
        if not shell.traps:
            shell.exited_untrapped, shell.exited = shell.exited, Outcome()
        shell.traps.append(operands[0])
    return shell.result()


def _eval(shell: Shell, args: Args) -> Outcome:
    return shell.evaluate(joined(args))


def _exec(shell: Shell, args: Args) -> Outcome:
    _, argv = _flags(args, valued="a")
    if not argv:
        return shell.result()
    shell.state = shell.state.print(shell.here.fork().run(argv, shell.stdin.rest()))
    return shell.leave(None)


def _source(shell: Shell, args: Args) -> Outcome:
    state, outcomes = shell.state, []
    for file in options(args[0]) if args else ():
        shell.state = state
        path = shell.here.locate(file)
        code: Value | None = shell.here.content(file)
        if file == "/dev/stdin" or file in shell.pipes:
            code = text_of(shell.pipes.get(file) or shell.stdin.rest() or [])
        if isinstance(path, str) and isinstance(code, str):
            outcomes.append(_include(shell, file, path, code, args[1:]))
        else:
            outcomes.append(shell.evaluate(code) if code else shell.result(None))
    return Outcome.any(outcomes) if outcomes else shell.result(False)


def _include(shell: Shell, file: Value, path: str, code: str, args: Args) -> Outcome:
    before, process, frame = shell.state, shell.process, Frame(path)
    if any(running.name == path for running in shell.frames):
        return shell.result(None)
    shell.process = shell.here.within(path, code)
    shell.state = before.set("BASH_SOURCE", file)._replace(args=tuple(args) or before.args)
    shell.frames.append(frame)
    outcome = Outcome.any((shell.evaluate(code), frame.returned))
    shell.frames.pop()
    shell.process = process
    return outcome.map(lambda end: end.restore("BASH_SOURCE", before)._replace(args=before.args if args else end.args))


BUILTINS: dict[str, Callable[[Shell, Args], Outcome]] = {
    ".": _source,
    ":": lambda shell, _: shell.result(),
    "alias": _alias,
    "break": lambda shell, args: _jump(shell, args, leaves=True),
    "cd": _cd,
    "continue": lambda shell, args: _jump(shell, args, leaves=False),
    "eval": _eval,
    "exec": _exec,
    "exit": lambda shell, args: shell.leave(_success(args)),
    "false": lambda shell, _: shell.result(False),
    "getopts": _getopts,
    "let": _let,
    "mapfile": _mapfile,
    "popd": _popd,
    "pushd": _pushd,
    "read": _read,
    "readarray": _mapfile,
    "return": _return,
    "set": _set,
    "shift": _shift,
    "shopt": _shopt,
    "source": _source,
    "trap": _trap,
    "true": lambda shell, _: shell.result(),
    "umask": lambda shell, _: shell.result(True),
    "unset": _unset,
}
