"""The one gate: analyse a call once, hear every feature, ask the person at most once."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from handrail.core.calls import ToolCall
from handrail.core.effects import Effect, Opaque
from handrail.core.events import CallSettled, Events, Outcome
from handrail.core.feature import Feature
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.support.threads import on_a_thread
from handrail.core.verdicts import Verdict, strictest

log = logging.getLogger(__name__)

Analyse = Callable[[ToolCall], Sequence[Effect]]

DEADLINE = 60
"""Seconds for judging a call, and again for admitting it. The wait for the person lies between the two."""

_QUESTION = Text("Handrail [{rule}] {reason}", "Handrail [{rule}] {reason}")
_REFUSED = Text("Handrail refused this call [{rule}]. {reason}", "Handrail 拒绝了此调用 [{rule}]。{reason}")
_SAFER = Text("Safer route: {advice}", "更安全的做法：{advice}")
_REJECTED = Text(
    "The person was asked and said no. Do not reach the same end another way.",
    "已询问用户，用户拒绝了。请勿换一种方式达到同样的目的。",
)
_NOBODY = Text(
    "This needs the person's approval, and the host cannot ask here (full-access mode, a subagent or an unattended "
    "run). Do not reach the same end another way.",
    "此操作需要用户批准，但宿主在这里无法询问（完全访问模式、子代理或无人值守运行）。请勿换一种方式达到同样的目的。",
)
_FAULT = Verdict(
    "deny",
    "gate-fault",
    Text("Handrail failed while checking it.", "Handrail 在检查时出错。"),
    Text(
        "ask the person to run `handrail doctor`, or `handrail uninstall` to remove Handrail.",
        "请用户运行 `handrail doctor`，或运行 `handrail uninstall` 移除 Handrail。",
    ),
)
_CHANGED = Verdict(
    "deny",
    "changed-while-asking",
    Text("What it would do changed while the person was deciding.", "在用户决定期间，它将产生的效果发生了变化。"),
    Text("make the call again.", "请重新发起调用。"),
)


def effects_of(call: ToolCall, analyse: Analyse) -> Sequence[Effect]:
    """The call's effects. A failure of the analyser is one more thing for the features to judge."""
    try:
        return analyse(call)
    except Exception:
        log.exception("Reading a call to %s failed", call.tool)
        return [Opaque("fault")]


def refusal(verdict: Verdict, why: Text | None = None, *, final: bool = False) -> Text:
    """What the model reads: what was refused, by which rule, and what to do next."""
    lines = (
        _REFUSED.format(rule=verdict.rule, reason=verdict.reason),
        why,
        verdict.advice and _SAFER.format(advice=verdict.advice),
        None if final else verdict.way_through,
    )
    return Text.lines(*filter(None, lines))


class Gate:
    def __init__(self, analyse: Analyse, features: Sequence[Feature], host: Host, events: Events) -> None:
        self._analyse = analyse
        self._features = features
        self._host = host
        self._events = events
        self._running: dict[tuple[str, str], tuple[ToolCall, Verdict]] = {}

    async def authorise(self, call: ToolCall) -> Text | None:
        """None lets the call run; otherwise the refusal."""
        verdict = _FAULT
        outcome: Outcome = "denied"
        try:
            async with asyncio.timeout(DEADLINE):
                effects = await on_a_thread(effects_of, call, self._analyse)
                verdicts = [await feature.judge(call, effects) for feature in self._features]
            verdict = strictest(verdicts)
            if verdict.decision == "deny":
                message = refusal(verdict)
            elif verdict.decision == "ask" and (answer := await self._ask(call, verdicts)) != "approved":
                outcome = "rejected" if answer == "rejected" else "denied"
                message = refusal(verdict, _REJECTED, final=True) if answer == "rejected" else refusal(verdict, _NOBODY)
            elif (last := await self._admit(call, effects, verdict)).decision != "pass":
                verdict, message = last, refusal(last)
            else:
                self._running[call.session.id, call.id] = call, verdict
                return None
        except asyncio.CancelledError:
            await self._events.publish(CallSettled(call, verdict, "cancelled"))
            raise
        except Exception:
            log.exception("The gate failed on a call to %s", call.tool)
            verdict, message = _FAULT, refusal(_FAULT)
        await self._events.publish(CallSettled(call, verdict, outcome))
        return message

    async def finish(self, session_id: str, call_id: str, *, failed: bool) -> None:
        """Take the host's word on a call that was let through."""
        if running := self._running.pop((session_id, call_id), None):
            await self._events.publish(CallSettled(*running, "failed" if failed else "ran"))

    async def _ask(self, call: ToolCall, verdicts: Sequence[Verdict]) -> str:
        asks = [verdict for verdict in verdicts if verdict.decision == "ask"]
        questions = (_QUESTION.format(rule=ask.rule, reason=ask.reason) for ask in asks)
        return await self._host.approve(call, Text.lines(*questions))

    async def _admit(self, call: ToolCall, effects: Sequence[Effect], verdict: Verdict) -> Verdict:
        async with asyncio.timeout(DEADLINE):
            if verdict.decision == "ask" and await on_a_thread(effects_of, call, self._analyse) != effects:
                return _CHANGED
            return strictest([await feature.admit(call, effects) for feature in self._features])
