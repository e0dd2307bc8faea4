"""A desktop call's way: the stop, the grant, the approval and the body, with every refusal audited."""

import asyncio
import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from handrail.core.calls import ToolCall
from handrail.core.events import CallSettled
from handrail.core.feature import Arguments, Reply, Tool
from handrail.core.language import Text
from handrail.core.support.threads import start_on_a_thread
from handrail.core.verdicts import PASS, Verdict
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.grants import Mode
from handrail.desktop.arguments import parse
from handrail.desktop.input.devices import Devices
from handrail.desktop.plans import Plan
from handrail.desktop.refusals import Refusal, as_refusals

PREFIX = "desktop_hand_"
STARTER = f"{PREFIX}authorize"
"""The only tool that a conversation is offered before it has used the desktop."""

T = TypeVar("T")
Lane = Literal["screen", "changes", "reads", "requests"]
"""The screen and the requests have one thread each. Every file call has its own, since any disk can hang."""

_THREADS = {"screen": 1, "requests": 1, "changes": 10_000}
_GATE_CODES = ("halted", "invalid-settings", "grant-missing", "grant-expired", "grant-exhausted")
_DENIALS = {"screen": "input-denied", "changes": "fs-denied", "reads": "fs-denied", "requests": "gate-denied"}

_UNJUDGED = Text(
    "Handrail restarted after this call was checked, so nothing was done. Make the call again.",
    "此调用通过检查后 Handrail 重启了，因此未执行任何操作。请重新发起调用。",
)


@dataclass(frozen=True, slots=True)
class Route:
    name: str
    description: str
    arguments: type[Arguments]
    lane: Lane
    grant: Mode | None
    plan: Callable[[ToolCall, Any], Plan]


class Pipeline:
    def __init__(self, authority: Authority, devices: Devices, routes: Sequence[Route]) -> None:
        self._authority = authority
        self._devices = devices
        self._routes = {PREFIX + route.name: route for route in routes}
        self._lanes = {lane: ThreadPoolExecutor(threads, f"desktop-{lane}") for lane, threads in _THREADS.items()}
        self._plans: dict[tuple[str, str], tuple[ToolCall, Plan]] = {}

    @property
    def tools(self) -> list[Tool]:
        return [
            Tool(name, route.description, route.arguments, False, lambda call, _: self.run(call), name != STARTER)
            for name, route in self._routes.items()
        ]

    def handles(self, call: ToolCall) -> bool:
        return call.tool in self._routes

    async def judge(self, call: ToolCall) -> Verdict:
        route = self._routes[call.tool]

        def make_plan() -> Plan:
            self._devices.listen()
            return route.plan(call, parse(route.arguments, call.tool, call.args))

        try:
            self._require(call)
            # Only the screen needs its own thread to be looked at; a long copy must not keep the gate waiting.
            plan = await self._in("screen" if route.lane == "screen" else None, make_plan)
        except Refusal as refusal:
            await self.record(call, refusal)
            return refusal.verdict
        self._plans[call.session.id, call.id] = call, plan
        return Verdict("ask", f"desktop-{plan.rule}", plan.question) if plan.question else PASS

    async def admit(self, call: ToolCall) -> Verdict:
        try:
            self._require(call)
        except Refusal as refusal:
            self._plans.pop((call.session.id, call.id), None)
            await self.record(call, refusal)
            return refusal.verdict
        return PASS

    async def run(self, call: ToolCall) -> Reply:
        """The work and its charge share a thread, so that a cancelled call is still counted if it had its effect."""
        judged, plan = self._plans.pop((call.session.id, call.id), (None, None))
        cancelled = threading.Event()

        def work() -> Reply:
            try:
                if plan is None or judged != call:
                    raise Refusal("changed-while-asking", _UNJUDGED)
                self._require(call)
                with as_refusals():
                    result = plan.run(cancelled.is_set)
            except Refusal as refusal:
                self._write(call, refusal)
                raise
            return json.dumps(result, ensure_ascii=False) if isinstance(result, dict) else result

        try:
            return await self._in(self._routes[call.tool].lane, work)
        finally:
            cancelled.set()

    async def settle(self, event: CallSettled) -> None:
        """Audits a call that passed here and was then stopped by the person or by another feature."""
        call, verdict = event.call, event.verdict
        if self._plans.pop((call.session.id, call.id), None) and event.outcome in ("denied", "rejected", "cancelled"):
            unasked = "approval-unavailable" if verdict.decision == "ask" else verdict.rule
            code = unasked if event.outcome == "denied" else "approval-denied"
            action = call.tool.removeprefix(PREFIX)
            await asyncio.to_thread(self._authority.audit.write, call, "gate-denied", action, code=code)

    async def record(self, call: ToolCall, refusal: Refusal) -> None:
        await asyncio.to_thread(self._write, call, refusal)

    def in_the_background(self, work: Callable[[], None]) -> None:
        """Closing waits for it, as for any other change."""
        self._lanes["changes"].submit(work)

    async def close(self) -> None:
        for lane in self._lanes.values():
            await asyncio.to_thread(lane.shutdown, cancel_futures=True)

    def _require(self, call: ToolCall) -> None:
        self._authority.require_working()
        if mode := self._routes[call.tool].grant:
            self._authority.grants.require(call.session, mode)

    async def _in(self, lane: Lane | None, work: Callable[[], T]) -> T:
        try:
            with as_refusals():
                start = self._lanes[lane].submit if lane in self._lanes else start_on_a_thread
                return await asyncio.wrap_future(start(work))
        except Refusal as refusal:
            if refusal.code == "provider-unavailable":  # The next call then connects afresh.
                await asyncio.to_thread(self._devices.shut_down)
            raise

    def _write(self, call: ToolCall, refusal: Refusal) -> None:
        route = self._routes.get(call.tool)
        kind = "gate-denied" if refusal.code in _GATE_CODES else _DENIALS[route.lane if route else "reads"]
        why = {"error" if kind == "input-denied" else "reason": refusal.reason.en}
        action = call.tool.removeprefix(PREFIX)
        self._authority.audit.write(call, kind, action, code=refusal.code, **why, rule=refusal.rule)
