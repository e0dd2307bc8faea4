"""`handrail check`."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from handrail.cli.options import flag, with_dsh_home
from handrail.cli.terminal import say
from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Text, system_language
from handrail.core.places import Places, find_dsh_home
from handrail.core.verdicts import Verdict

if TYPE_CHECKING:
    from handrail.core.effects import Effect

Check = Callable[[str, dict[str, object], object], tuple[Sequence["Effect"], Verdict]]

_TOOL_CHOICES = ("bash", "pwsh", "run_code")
_MOST_EFFECTS = 50
_ONE_INPUT = Text("Give either a command or --jsonl.", "请给出一条命令，或使用 --jsonl，二者选一。")
_ONE_TO_DECIDE = Text("--decide explains one command, not --jsonl.", "--decide 只解释单条命令，不能与 --jsonl 同用。")
_BAD_TOOL = Text(
    "--tool is one of: {tools}. Other tools need --jsonl.", "--tool 应为：{tools}。其他工具请使用 --jsonl。"
)
_BAD_LINE = Text(
    'line {number} is not a JSON object with a string "tool" and an object "args".',
    '第 {number} 行不是含有字符串 "tool" 和对象 "args" 的 JSON 对象。',
)
_EFFECTS = Text("Effects:", "效果：")
_NO_EFFECTS = Text("Effects: none that the guard knows of", "效果：没有守卫已知的效果")
_MORE = Text("  ... and {count} more", "  ……另有 {count} 项")
_DECISION = Text("Decision: {decision} [{rule}]", "决定：{decision} [{rule}]")
_SAFER = Text("Safer route: {advice}", "更安全的做法：{advice}")


@click.command()
@click.argument("command", required=False, help="The command to explain.")
@click.option("--tool", default="bash", help="bash, pwsh or run_code.")
@click.option("--cwd", type=click.Path(exists=True, file_okay=False), default=".", help="Where it would run.")
@flag("--jsonl", help='Judge each {"id","tool","args"} line of stdin.')
@flag("--decide", help="Add what decision mode would do and send.")
@with_dsh_home
def check(*, command: str | None, tool: str, cwd: str, jsonl: bool, decide: bool, dsh_home: Path | None) -> None:
    """Explain a call's effects, rule and decision. Runs nothing and stores nothing."""
    if jsonl == (command is not None):
        raise UserError(_ONE_INPUT)
    if tool not in _TOOL_CHOICES:
        raise UserError(_BAD_TOOL.format(tools=", ".join(_TOOL_CHOICES)))
    if jsonl and decide:
        raise UserError(_ONE_TO_DECIDE)
    from handrail import app
    from handrail.dsh.call_kinds import CODE_TOOLS, host_call

    places, folder = Places.here(find_dsh_home(dsh_home)), str(Path(cwd).resolve())
    checker, session = app.checker(places), _session(places, folder)
    if jsonl:
        _answer_lines(lambda tool, args, about: checker(host_call("", tool, args, folder, session, definition=about)))
        return
    call = host_call("", tool, {CODE_TOOLS[tool][1]: command}, folder, session)
    effects, verdict = checker(call)
    _explain(effects, verdict)
    if decide:
        from handrail.decide.explanation import explanation
        from handrail.decide.settings import read_settings
        from handrail.guard.setup import Setup

        say(explanation(read_settings(Path(places.dsh_home)), call, Setup.saved(places).assess(call, effects)))


def _session(places: Places, cwd: str) -> Session:
    from handrail.guard.storage.registry import read_registry

    workspaces = read_registry(Path(places.dsh_home)).workspaces
    registered = [workspace.path for workspace in workspaces if places.paths.contains(workspace.path, cwd)]
    return Session("", max(registered, key=len, default=cwd), "")


def _explain(effects: Sequence["Effect"], verdict: Verdict) -> None:
    from handrail.core.effects import Run, describe

    lines = list(dict.fromkeys(describe(effect) for effect in effects if not isinstance(effect, Run)))
    say(Text.lines(_EFFECTS, *(f"  {line}" for line in lines[:_MOST_EFFECTS])) if lines else _NO_EFFECTS)
    if lines[_MOST_EFFECTS:]:
        say(_MORE.format(count=len(lines) - _MOST_EFFECTS))
    say(_DECISION.format(decision=verdict.decision, rule=verdict.rule or "read-passthrough"))
    if verdict.rule:
        say(verdict.reason)
    if verdict.advice:
        say(_SAFER.format(advice=verdict.advice))


def _answer_lines(judge: Check) -> None:
    """Every line gets its answer at once. A bad one is denied, and reported when the input ends."""
    language, first_fault = system_language(), None
    for number, line in enumerate(sys.stdin.buffer, start=1):
        if not line.strip():
            continue
        match request := _parse(line):
            case {"tool": str(tool), "args": dict(args)}:
                _, verdict = judge(_as_the_host_spells(tool.strip()), args, request)
            case _:
                verdict = Verdict("deny", "bad-input", _BAD_LINE.format(number=number))
                first_fault = first_fault or verdict.reason
        answer = {"id": request.get("id"), "decision": verdict.decision, "rule": verdict.rule or "read-passthrough"}
        print(json.dumps({**answer, "reason": verdict.reason.of(language)}), flush=True)
    if first_fault:
        raise UserError(first_fault)


def _as_the_host_spells(tool: str) -> str:
    """`Bash` is `bash`, but `deleteRecord` is left alone, since its capital marks a new word."""
    return tool.lower() if tool.istitle() or tool.isupper() else tool


def _parse(line: bytes) -> dict[str, object]:
    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return request if isinstance(request, dict) else {}
