"""Leaving the host's sandbox as one more reason to ask, so that one act needs one answer."""

from collections.abc import Sequence

from handrail.core.calls import ToolCall
from handrail.core.effects import Effect, changed_targets, happens_now
from handrail.core.language import Text
from handrail.core.requests.terms import whole_call
from handrail.core.support.paths import NATIVE
from handrail.core.verdicts import Subject, Verdict

RULE = "leave-sandbox"

_LEAVES = Text(
    "It would run outside DSH's sandbox. The agent's reason: {reason}",
    "它将在 DSH 的沙箱之外运行。代理给出的理由：{reason}",
)
_MAY_LEAVE = Text(
    "If DSH's sandbox blocks it, a yes also lets the same call run outside the sandbox.",
    "如果被 DSH 的沙箱拦下，同意后同一调用也可以在沙箱之外运行。",
)


def leaving(call: ToolCall, effects: Sequence[Effect], reason: str) -> Verdict:
    return Verdict("ask", RULE, _LEAVES.format(reason=reason[:500]), subjects=_subjects(call, effects))


def likely_to_leave(call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    """For a call that the sandbox will probably block, and that the agent will then make again. It reads the disk."""
    workspace = NATIVE.resolve(call.session.workspace)
    if call.kind in ("other", "unfamiliar") or all(NATIVE.contains(workspace, path) for path in _changed(effects)):
        return None
    return Verdict("ask", RULE, _MAY_LEAVE, subjects=_subjects(call, effects))


def _subjects(call: ToolCall, effects: Sequence[Effect]) -> tuple[Subject, ...]:
    """Unconfined code can do anything, so there the subject is the code itself and not the paths that it names."""
    if call.runs_code:
        return (whole_call(RULE, call),)
    return tuple(Subject(RULE, path) for path in _changed(effects))


def _changed(effects: Sequence[Effect]) -> list[str]:
    return [target.path for effect in filter(happens_now, effects) for target in changed_targets(effect) if target.path]
