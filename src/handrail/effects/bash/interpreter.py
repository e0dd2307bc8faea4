"""Follows a syntax tree."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from handrail.effects.bash import flow, syntax
from handrail.effects.bash.builtins import define
from handrail.effects.bash.commands import run_command
from handrail.effects.bash.conditions import test
from handrail.effects.bash.expansion import expand_number
from handrail.effects.bash.parser import parse
from handrail.effects.bash.redirects import run_redirected
from handrail.effects.bash.shell import Abort, Frame, Input, Result, Shell
from handrail.effects.bash.state import Outcome, State
from handrail.effects.limits import MAX_SOURCE, LimitExceeded
from handrail.effects.process import Process
from handrail.effects.skim import skim
from handrail.effects.values import Lines, Value, options, spelling

_ERREXIT_SHEBANG = re.compile(r"#!\S+ +-[a-z]*e")
_STOPPED_BY_ERREXIT = (syntax.Command, syntax.Pipeline, syntax.Subshell, syntax.Test)


def interpret(process: Process, source: str, args: Sequence[Value], stdin: Lines | None) -> Lines:
    """Follow a script and return what it would print. `args` starts with `$0`."""
    enabled = spelling(process.env.get("SHELLOPTS", "")).split(":")
    if _ERREXIT_SHEBANG.match(source):
        enabled.append("errexit")
    env = process.env if "HOME" in process.env else {**process.env, "HOME": process.places.user_home}
    state = State(process.cwd, env, {}, {}, tuple(args[1:]), frozenset(enabled), tuple(process.pushed))
    process.spend(len(source) // 100)
    return Interpreter(process, state, Input(stdin), args[0] if args else "bash").finish(parse(source)).lines


class Interpreter(Shell):
    def run(self, node: syntax.Node, state: State | None) -> Outcome:
        if state is None:
            return Outcome()
        self.state = state
        self.process.spend(1 + len(state.variables) // 200)
        try:
            outcome = _HANDLERS[type(node)](self, node)
        except Abort:
            return self.leave(False)
        if "errexit" in state.options and outcome.ok and not self.tested and isinstance(node, _STOPPED_BY_ERREXIT):
            return Outcome(outcome.ok) if "errexit" in outcome.ok.options else outcome
        return outcome

    def capture(self, node: syntax.Node, stdin: Input) -> Result:
        frames = [Frame(frame.name, frame.body) for frame in self.frames]
        state = self.state._replace(output=(), has_printed=False)
        child = Interpreter(self.process, state, stdin, self.name, frames, self.pipes, self.made, is_subshell=True)
        child.tested = self.tested
        result = child.finish(node)
        # `set -e` drops the failing branches inside, but out here the subshell can still fail.
        return result._replace(success=None) if result.success and "errexit" in child.state.options else result

    def evaluate(self, code: Value) -> Outcome:
        state, outcomes = self.state, []
        for source in options(code):
            if not isinstance(source, str):
                self.state = state
                skim(self.here, spelling(source), "dynamic")
                outcomes.append(self.result(None))
                continue
            if len(source) > MAX_SOURCE:
                raise LimitExceeded("size")
            self.process.spend(len(source) // 100)
            with self.process.nested():
                outcomes.append(self.run(parse(source), state))
        return Outcome.any(outcomes)

    def finish(self, node: syntax.Node) -> Result:
        """Follow the shell's whole life, traps included."""
        outcome = self.run(node, self.state)
        outcome = Outcome.any((outcome, self.exited, *(frame.returned for frame in self.frames)))
        end = outcome.state or self.state
        followed = set()
        for code in self.traps:  # A trap can set another.
            if code not in followed:
                followed.add(code)
                self.state = end
                self.evaluate(code)
        outcome = Outcome.any((outcome, self.exited_untrapped))
        end = outcome.state or end
        self.process.cwd, self.process.env, self.process.pushed = end.cwd, end.env, list(end.folders)
        return Result(list(end.output), outcome.success, end.has_printed)


def _pipeline(shell: Shell, node: syntax.Pipeline) -> Outcome:
    stdin, success = shell.stdin, None
    for stage in node.stages:
        lines, success, _ = shell.capture(stage, stdin)
        stdin = Input(lines)
    shell.state = shell.state.print(stdin.lines or [])
    return shell.result(None if "pipefail" in shell.state.options else success)


def _subshell(shell: Shell, node: syntax.Subshell) -> Outcome:
    lines, success, _ = shell.capture(node.body, shell.stdin)
    shell.state = shell.state.print(lines)
    return shell.result(success)


def _arithmetic(shell: Shell, node: syntax.Arithmetic) -> Outcome:
    result = expand_number(shell, node.expression)
    return shell.result(None if result is None else bool(result))


def _broken(shell: Shell, node: syntax.Broken) -> Outcome:
    skim(shell.here, node.source)
    return shell.result(None)


_HANDLERS: dict[type, Callable[[Shell, Any], Outcome]] = {
    syntax.Arithmetic: _arithmetic,
    syntax.Block: flow.run_block,
    syntax.Broken: _broken,
    syntax.Case: flow.run_case,
    syntax.Chain: flow.run_chain,
    syntax.Command: run_command,
    syntax.For: flow.run_for,
    syntax.Function: define,
    syntax.If: flow.run_if,
    syntax.Not: flow.run_not,
    syntax.Pipeline: _pipeline,
    syntax.Redirected: run_redirected,
    syntax.Subshell: _subshell,
    syntax.Test: lambda shell, node: test(shell, node.words, extended=True),
    syntax.While: flow.run_while,
}
