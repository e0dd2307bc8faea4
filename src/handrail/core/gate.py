"""The one gate: analyse a call once, hear every feature, ask the person at most once."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from handrail.core.calls import ToolCall
from handrail.core.effects import Effect, Opaque
from handrail.core.events import CallSettled, Events, Outcome
from handrail.core.feature import Feature
from handrail.core.language import Text
from handrail.core.support.threads import on_a_thread
from handrail.core.verdicts import Verdict, strictest

log = logging.getLogger(__name__)

Analyse = Callable[[ToolCall], Sequence[Effect]]

DEADLINE = 60
"""Seconds for judging a call, and again for admitting it. The wait for the person lies between the two."""

_REFUSED = Text("Handrail refused this call [{rule}]. {reason}", "Handrail 拒绝了此调用 [{rule}]。{reason}")
_WAITS = Text(
    "Handrail has put this call to the person [{rule}]. {reason}", "Handrail 已将此调用交由用户决定 [{rule}]。{reason}"
)
_SAFER = Text("Safer route: {advice}", "更安全的做法：{advice}")
_ONLY_IF_LESS = Text(
    "That route is only for doing less than this call would. It is no way to get the same result without an answer.",
    "这种做法只适用于比本次调用做得更少的情况，不能用来在没有答复时得到同样的结果。",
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


@dataclass(frozen=True, slots=True)
class Consent:
    """What came of needing the person's word for a call."""

    outcome: Literal["approved", "rejected", "denied", "changed"]
    """They said yes; they said no; there is no yes so far; or their yes was to something else."""
    why: Text | None = None
    """For the model."""
    request: str = ""
    """The code of the request that stays open."""


class Asker(Protocol):
    async def own_stops(self, call: ToolCall, effects: Sequence[Effect]) -> Sequence[Verdict]:
        """What the host itself would ask about the call."""

    async def consent(self, call: ToolCall, effects: Sequence[Effect], stops: Sequence[Verdict]) -> Consent: ...


def effects_of(call: ToolCall, analyse: Analyse) -> Sequence[Effect]:
    """The call's effects. A failure of the analyser is one more thing for the features to judge."""
    try:
        return analyse(call)
    except Exception:
        log.exception("Reading a call to %s failed", call.tool)
        return [Opaque("fault")]


def refusal(verdict: Verdict, consent: Consent | None = None) -> Text:
    """What the model reads: what was refused, by which rule, and what to do next."""
    is_waiting = consent and consent.request and verdict.decision == "ask"
    lines = (
        (_WAITS if is_waiting else _REFUSED).format(rule=verdict.rule, reason=verdict.reason),
        verdict.advice and _SAFER.format(advice=verdict.advice),
        _ONLY_IF_LESS if verdict.advice and consent and verdict.decision == "ask" else None,
        consent.why if consent else None,
    )
    return Text.lines(*filter(None, lines))


class Gate:
    def __init__(self, analyse: Analyse, features: Sequence[Feature], asker: Asker, events: Events) -> None:
        self._analyse = analyse
        self._features = features
        self._asker = asker
        self._events = events
        self._running: dict[tuple[str, str], tuple[ToolCall, Verdict]] = {}

    async def authorise(self, call: ToolCall) -> Text | None:
        """None lets the call run; otherwise the refusal."""
        verdict, consent = _FAULT, None
        try:
            effects, verdicts = await self._judge(call)
            stops = [verdict for verdict in verdicts if verdict.decision != "pass"]
            final = [stop for stop in stops if stop.decision == "deny" and not stop.can_be_overruled]
            verdict = strictest(final or verdicts)
            if stops and not final:
                consent = await self._asker.consent(call, effects, stops)
            if consent and consent.outcome == "changed":
                verdict, consent = _CHANGED, None
            elif not stops or (consent and consent.outcome == "approved"):
                if (last := await self._admit(call, effects, was_stopped=bool(stops))).decision == "pass":
                    overruled = replace(verdict, decision="pass", is_waived=True)
                    self._running[call.session.id, call.id] = call, overruled if verdict.decision == "deny" else verdict
                    return None
                verdict, consent = last, None
        except asyncio.CancelledError:
            await self._events.publish(CallSettled(call, verdict, "cancelled"))
            raise
        except Exception:
            log.exception("The gate failed on a call to %s", call.tool)
            verdict, consent = _FAULT, None
        outcome: Outcome = "rejected" if consent and consent.outcome == "rejected" else "denied"
        await self._events.publish(CallSettled(call, verdict, outcome, consent.request if consent else ""))
        return refusal(verdict, consent)

    async def finish(self, session_id: str, call_id: str, *, failed: bool) -> None:
        """Take the host's word on a call that was let through."""
        if running := self._running.pop((session_id, call_id), None):
            await self._events.publish(CallSettled(*running, "failed" if failed else "ran"))

    async def _judge(self, call: ToolCall) -> tuple[Sequence[Effect], list[Verdict]]:
        async with asyncio.timeout(DEADLINE):
            effects = await on_a_thread(effects_of, call, self._analyse)
            verdicts = [await feature.judge(call, effects) for feature in self._features]
            return effects, [*verdicts, *await self._asker.own_stops(call, effects)]

    async def _admit(self, call: ToolCall, effects: Sequence[Effect], *, was_stopped: bool) -> Verdict:
        async with asyncio.timeout(DEADLINE):
            if was_stopped and await on_a_thread(effects_of, call, self._analyse) != effects:
                return _CHANGED
            return strictest([await feature.admit(call, effects) for feature in self._features])
