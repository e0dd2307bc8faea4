"""Looking up variables, positional parameters and the values that the shell itself provides."""

from collections.abc import Callable

from handrail.core.effects import Processes
from handrail.effects.bash.arithmetic import calculate
from handrail.effects.bash.shell import Shell
from handrail.effects.bash.state import Array, Variable
from handrail.effects.values import MORE_ARGUMENTS, Entries, Unknown, Value, either

DEFAULT_IFS = " \t\n"

# No system hands out process ids this high, so they name nothing that runs now, and paths made from them stay known.
_OWN_PID = "4194305"
_JOB_PID = "4194307"


def arguments(shell: Shell) -> Array:
    shell.process.spend(len(shell.state.args) // 20)
    return Array.of(shell.state.args, exact=MORE_ARGUMENTS not in shell.state.args)


_PROVIDED: dict[str, Callable[[Shell], Variable]] = {
    "0": lambda shell: shell.name,
    "#": lambda shell: count(arguments(shell)),
    "@": arguments,
    "*": arguments,
    "?": lambda _: Unknown("$?"),
    "-": lambda _: Unknown("$-"),
    "_": lambda _: Unknown("$_"),
    "$": lambda _: _OWN_PID,
    "!": lambda _: _JOB_PID,
    "BASHPID": lambda _: _OWN_PID,
    "BASH_SOURCE": lambda shell: shell.name,
    "BASH_VERSION": lambda _: Unknown("$BASH_VERSION"),
    "RANDOM": lambda _: Unknown("$RANDOM"),
    "IFS": lambda _: DEFAULT_IFS,
    "PPID": lambda _: Processes(name="^dsh$"),
    "PWD": lambda shell: shell.state.cwd,
}


def lookup(shell: Shell, name: str) -> Variable:
    """None for a variable that is not set, as far as can be seen."""
    state = shell.state
    if name in state.variables:
        return state.variables[name]
    if name in _PROVIDED:
        return _PROVIDED[name](shell)
    if name.isdecimal() and len(name) < 9:
        if MORE_ARGUMENTS in state.args[: int(name)]:
            return Unknown(f"${name}")
        return state.args[int(name) - 1] if 0 < int(name) <= len(state.args) else None
    return state.env.get(name)


def as_array(variable: Variable) -> Array:
    return variable if isinstance(variable, Array) else Array.of(() if variable is None else (variable,))


def listed(values: list[Value]) -> Array:
    """An array of words, of which one that is not known may stand for any number."""
    return Array.of(values, exact=not any(isinstance(value, Unknown | Entries) for value in values))


def count(array: Array) -> Value:
    return str(len(array.items)) if array.exact else Unknown("$#")


def key(shell: Shell, array: Array, index: Value) -> str | None:
    shell.process.spend(len(array.items) // 100)
    if not isinstance(index, str):
        return None
    if array.associative:
        return index
    position = calculate(shell, index)
    return None if position is None else str(position + len(array.items) if position < 0 else position)


def element(array: Array, at: str | None) -> Value | None:
    if array.items and (at is None or not array.exact):
        return either(array.items.values())
    return array.items.get(at or "0")


def separators(shell: Shell) -> str:
    ifs = lookup(shell, "IFS")
    return ifs if isinstance(ifs, str) else DEFAULT_IFS
