"""Simple commands: assignments, then a function, a builtin or a program."""

import os

from handrail.effects.bash.assignments import assign, declare
from handrail.effects.bash.builtins import BUILTINS, print_to_variable
from handrail.effects.bash.conditions import test
from handrail.effects.bash.expansion import expand
from handrail.effects.bash.shell import Frame, Shell
from handrail.effects.bash.state import Outcome, State
from handrail.effects.bash.syntax import DECLARATIONS, Command, Function, Word
from handrail.effects.values import Either, Value

# Taking these to succeed keeps `mkdir -p out && cd out; rm -rf *` inside `out`.
_RELIABLE = frozenset(("echo", "printf", "pwd", "mktemp", "dirname", "basename"))
_MOST_RECURSION = 2


def run_command(shell: Shell, command: Command) -> Outcome:
    shell.substituted = True
    words = [word for word in command.words if isinstance(word, Word)]
    name = words[0].source if words else ""
    if name in DECLARATIONS:
        return declare(shell, name, command.words[1:])
    if name in ("test", "["):
        return test(shell, words[1:-1] if name == "[" else words[1:], extended=False)
    argv = [value for word in words for value in expand(shell, word)]
    before = shell.state
    for assignment in command.assignments:
        assign(shell, assignment, export=bool(argv))
    if not argv:
        return shell.result(shell.substituted)
    outcome = _start(shell, argv)
    if not command.assignments:
        return outcome
    return _restore(outcome, {assignment.name: before for assignment in command.assignments})


def _start(shell: Shell, argv: list[Value]) -> Outcome:
    name, state = argv[0], shell.state
    outcomes = []
    if isinstance(name, Either):
        for choice in name.options:
            shell.state = state
            outcomes.append(_start(shell, [choice, *argv[1:]]))
    elif isinstance(name, str):
        outcomes = [_call(shell, state, function, argv[1:]) for function in state.functions.get(name, ())]
    return Outcome.any(outcomes) if outcomes else _builtin_or_program(shell, argv)


def _builtin_or_program(shell: Shell, argv: list[Value]) -> Outcome:
    name, args = argv[0], argv[1:]
    if isinstance(name, str) and name in BUILTINS:
        return BUILTINS[name](shell, args)
    if name in ("builtin", "command") and args and isinstance(args[0], str) and not args[0].startswith("-"):
        with shell.process.nested():
            return _builtin_or_program(shell, args)
    if name == "printf" and len(args) > 2 and args[0] == "-v":
        return print_to_variable(shell, args[1], args[2:])
    if lines := shell.here.fork().run(argv, shell.stdin.rest()):
        shell.process.spend(len(lines) // 100)
        shell.state = shell.state.print(lines)
    if name == "mkdir":
        shell.made.update(args)
        if "-p" in args or all(isinstance(arg, str) and not _on_real_disk(shell, arg) for arg in args):
            return shell.result()
    return shell.result(name in _RELIABLE or None)


def _on_real_disk(shell: Shell, path: str) -> bool:
    located = shell.here.locate(path)
    return not isinstance(located, str) or os.path.lexists(located)


def _call(shell: Shell, state: State, function: Function, args: list[Value]) -> Outcome:
    # Recursion usually ends on something unknown. One that forks and passes nothing down is a bomb, and hits the limit.
    rounds = sum(frame.name == function.name and frame.body == function.body for frame in shell.frames)
    if rounds >= _MOST_RECURSION and (args or not shell.is_subshell):
        return Outcome(state, state)
    frame, loops, shell.loops = Frame(function.name, function.body), shell.loops, []
    shell.frames.append(frame)
    with shell.process.nested():
        outcome = shell.run(function.body, state._replace(args=tuple(args)))
    shell.frames.pop()
    shell.loops = loops
    outcome = Outcome.any((outcome, frame.returned)).map(lambda end: end._replace(args=state.args))
    return _restore(outcome, frame.shadowed)


def _restore(outcome: Outcome, earlier: dict[str, State]) -> Outcome:
    def restored(state: State) -> State:
        for name, before in earlier.items():
            state = state.restore(name, before)
        return state

    return outcome.map(restored)
