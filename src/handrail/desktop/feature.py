"""The desktop as the host meets it: its tools, its command and its say at the gate."""

import asyncio
import dataclasses
import json
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core.calls import Session, ToolCall
from handrail.core.effects import Effect
from handrail.core.events import ApprovalClosed, ApprovalOpened, CallSettled, Events, SessionOpened, TurnEnded
from handrail.core.feature import Feature, Reply, command, on, tool
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.support.clock import Clock
from handrail.core.support.settings import settings_file
from handrail.core.support.threads import on_a_thread
from handrail.core.verdicts import PASS, Verdict, strictest
from handrail.desktop import arguments as takes
from handrail.desktop import retention
from handrail.desktop.access import zone_enforcement
from handrail.desktop.access.audit import Actor
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.protected_windows import ProtectedWindows
from handrail.desktop.access.stop import Source
from handrail.desktop.controls import HINT, STOPPED, Controls
from handrail.desktop.input.devices import Devices
from handrail.desktop.input.injector import Injector
from handrail.desktop.input.observer import Observer
from handrail.desktop.pipeline import PREFIX, Pipeline
from handrail.desktop.refusals import Refusal, as_refusals
from handrail.desktop.screen import Timer, why_unavailable
from handrail.desktop.settings import STORE
from handrail.desktop.tools import routes

if TYPE_CHECKING:
    from handrail.core.views import View

log = logging.getLogger(__name__)

_NOTICE = (
    "【桌面操控手】操作已被用户中止（来源：{source}）。Desktop Hand was emergency-stopped. "
    "Do not go on by other means; only the person can resume."
)
_TOLD = "The person ran `/desktop-hand {line}`: {reply}"
_ZONES_UNKNOWN = Text(
    "The desktop's zones are unknown, so every file and shell call is asked about. {problem}",
    "桌面操控手的禁区未知，因此每个文件和命令调用都需要询问。{problem}",
)


class Desktop(Feature):
    guidance = Path(__file__).with_name("guidance.md").read_text(encoding="utf-8").strip()

    def __init__(
        self, places: Places, host: Host, events: Events, clock: Clock = time.time, timer: Timer = time
    ) -> None:
        self._host = host
        self._loop = loop = asyncio.get_running_loop()
        self._authority = authority = Authority(
            places, host.pid, clock, lambda noted: asyncio.run_coroutine_threadsafe(events.publish(noted), loop)
        )
        self._devices = devices = Devices(authority.settings.emergency.hotkey, self._hotkey_pressed, timer)
        self._controls = Controls(authority, devices)
        windows = ProtectedWindows(authority.settings.input.sensitive_title_patterns, host.pid)
        observer = Observer(authority, devices, windows)
        self._injector = Injector(authority, devices, observer, windows)
        self._pipeline = Pipeline(authority, devices, routes(authority, observer, self._injector))
        self.tabled = self._pipeline.tools

    def wake(self) -> None:
        if not why_unavailable():
            log.warning("[desktop-hand] emergency-stop hotkey: %s", self._devices.hotkey)
            # In a home that has never used the desktop, the first call or command starts the listener.
            if self._authority.folder.exists() or settings_file(self._authority.places.dsh_home, STORE).exists():
                self._loop.run_in_executor(None, self._devices.listen)

    # For the application and the views

    @property
    def is_enabled(self) -> bool:
        return self._authority.settings.enabled

    def views(self) -> Sequence["View"]:
        from handrail.desktop.views import settings_views
        from handrail.desktop.views.grants import GrantsView

        home = Path(self._authority.places.dsh_home)
        grants = GrantsView(self._authority, self._devices, partial(self.run_command, source="sidebar"))
        return [grants, *settings_views(home, self._devices)]

    async def run_command(self, session: Session, line: str, source: Source) -> Text:
        """Carry out what the person has typed after `/desktop-hand`, or has pressed."""
        if line.split()[:1] == ["stop"]:
            await self.stop(session, source, line.removeprefix("stop").strip()[:2000])
            return STOPPED
        with as_refusals():
            reply = await asyncio.to_thread(self._controls.run_command, session, line, source)
        if line.split()[:1] in (["authorize"], ["revoke"], ["tighten"], ["resume"]):  # The model sees no commands.
            await self._host.notice(
                session, Text.plain(_TOLD.format(line=line, reply=reply.en.partition("\nhotkey")[0]))
            )
        return reply

    async def stop(self, actor: Actor, source: Source, detail: str = "") -> None:
        """The emergency stop, for every session."""
        await asyncio.shield(asyncio.to_thread(self._controls.stop, actor, source, detail))
        await self._tell_models(actor, source)

    def spelled_out(self, call: ToolCall) -> ToolCall:
        """A restore with its destination named, so that its effect can be read like any other."""
        if call.tool == f"{PREFIX}restore_path" and not call.args.get("destination"):
            with suppress(Refusal):
                item = self._authority.trash.find(str(call.args.get("trash_id")))
                return dataclasses.replace(call, args={**call.args, "destination": item.original_path})
        return call

    # The gate

    async def judge(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        if self._pipeline.handles(call):
            return await self._pipeline.judge(call)
        return await self._enforce_zones(call, effects)

    async def admit(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        if self._pipeline.handles(call):
            return await self._pipeline.admit(call)
        # The person may have added a zone, or pressed the stop, while a prompt was open.
        sends_input = zone_enforcement.judge_input(effects) is not PASS or zone_enforcement.drives_a_screen(call)
        may_differ = self._authority.session_policies.of(call.session) or sends_input
        verdict = await self._enforce_zones(call, effects) if may_differ else PASS
        return verdict if verdict.decision == "deny" else PASS

    async def _enforce_zones(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        try:
            verdict = await on_a_thread(zone_enforcement.judge, self._authority.policy(call.session), call, effects)
            if (sends_input := zone_enforcement.judge_input(effects)) is not PASS or zone_enforcement.drives_a_screen(
                call
            ):
                self._authority.emergency_stop.require_clear()
        except Refusal as refusal:
            await self._pipeline.record(call, refusal)
            return refusal.verdict
        if (problem := self._authority.problem) and (effects or call.kind == "list"):
            return Verdict("ask", "invalid-settings", _ZONES_UNKNOWN.format(problem=problem))
        return strictest([sends_input, verdict])

    @on
    async def session_opened(self, event: SessionOpened) -> None:
        if not event.session.is_subagent:
            self._pipeline.between_changes(lambda: retention.prune(self._authority, event.session.workspace))

    @on
    async def settle(self, event: CallSettled) -> None:
        await self._pipeline.settle(event)

    @on
    async def prompt_opened(self, event: ApprovalOpened) -> None:
        self._injector.open_prompts[event.id] = event.session.id

    @on
    async def prompt_closed(self, event: ApprovalClosed) -> None:
        self._injector.open_prompts.pop(event.id, None)

    @on
    async def turn_ended(self, event: TurnEnded) -> None:
        prompts = self._injector.open_prompts
        self._injector.open_prompts = {id: session for id, session in prompts.items() if session != event.session.id}

    # The person's controls

    @command("desktop-hand", Text("Grant, limit or stop the use of the desktop", "授权、限制或中止桌面操控"), hint=HINT)
    async def desktop_hand(self, session: Session, line: str) -> Text:
        return await self.run_command(session, line, "slash-command")

    def _hotkey_pressed(self) -> None:
        """On the listener's thread, so that the stop does not wait for the event loop."""
        if not self._authority.emergency_stop:
            self._controls.stop(None, "hotkey", self._controls.hotkey_detail())
            asyncio.run_coroutine_threadsafe(self._tell_models(None, "hotkey"), self._loop)

    async def _tell_models(self, actor: Actor, source: Source) -> None:
        for session in self._controls.concerned(actor):
            await self._host.notice(session, Text.plain(_NOTICE.format(source=source)))

    async def close(self) -> None:
        await asyncio.to_thread(self._devices.shut_down)
        await self._pipeline.close()
        await asyncio.to_thread(self._devices.stop_listening)

    # The three tools that survive a stop

    @tool("desktop_hand_status", concurrent=True)
    async def status(self, call: ToolCall, args: takes.Nothing) -> Reply:
        """Grants, stop state and policy."""
        return await asyncio.to_thread(self._controls.status, call)

    @tool("desktop_hand_revoke")
    async def revoke(self, call: ToolCall, args: takes.Revoke) -> Reply:
        """Give up grants."""
        return json.dumps({"revoked": await asyncio.to_thread(self._authority.revoke, call, "tool", args.mode)})

    @tool("desktop_hand_emergency_stop", concurrent=True)
    async def emergency_stop(self, call: ToolCall, args: takes.Stop) -> Reply:
        """Halt until the person resumes."""
        await self.stop(call, "tool", args.reason[:2000])
        return f"{STOPPED.en}\nhalted: true"


class DesktopOff(Feature):
    """With `enabled: false`, only the settings page is left, so that it can be switched on again there."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def views(self) -> Sequence["View"]:
        from handrail.desktop.views import settings_views

        return settings_views(self._home)
