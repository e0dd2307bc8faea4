"""The desktop as the host meets it: its tools, its command and its say at the gate."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core.calls import Session, ToolCall
from handrail.core.effects import Effect
from handrail.core.events import (
    ApprovalClosed,
    ApprovalOpened,
    CallSettled,
    Events,
    RequestClosed,
    RequestDeferred,
    RequestOpened,
    SessionOpened,
    TurnEnded,
)
from handrail.core.feature import Feature, Reply, Tool, command, declared, on, tool
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.support.clock import Clock
from handrail.core.support.settings import settings_file
from handrail.core.support.tasks import Background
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
from handrail.desktop.files.planning import FilePlanner
from handrail.desktop.files.wildcards import Expansions
from handrail.desktop.input.devices import Devices
from handrail.desktop.input.injector import Injector
from handrail.desktop.input.launcher import Launcher
from handrail.desktop.input.observer import Observer
from handrail.desktop.pipeline import PREFIX, Pipeline
from handrail.desktop.refusals import Refusal, as_refusals
from handrail.desktop.screen import Timer, why_unavailable
from handrail.desktop.settings import STORE
from handrail.desktop.spelling import Speller
from handrail.desktop.tools import routes

if TYPE_CHECKING:
    from handrail.core.views import View

log = logging.getLogger(__name__)

_NOTICE = (
    "【桌面操控手】操作已被用户中止（来源：{source}）。Desktop Hand was emergency-stopped. "
    "Do not go on by other means; only the person can resume."
)
_GUIDANCE = Path(__file__).with_name("guidance.md").read_text(encoding="utf-8").strip()
_TOLD = "The person ran `/desktop-hand {line}`: {reply}"
_PRIVATE_ONLY = Text(
    "The grant is for a private desktop, which only the desktop_hand tools reach.",
    "该授权仅限独立桌面，只有 desktop_hand 工具可以操作它。",
)
_ZONES_UNKNOWN = Text(
    "The desktop's zones are unknown, so every file and shell call is asked about. {problem}",
    "桌面操控手的禁区未知，因此每个文件和命令调用都需要询问。{problem}",
)


class Desktop(Feature):
    def __init__(
        self,
        places: Places,
        host: Host,
        events: Events,
        clock: Clock = time.time,
        timer: Timer = time,
        *,
        waiting: Callable[[], Awaitable[Sequence[object]]] | None = None,
    ) -> None:
        """`waiting` gives the requests that the person has yet to answer."""
        self._host = host
        self._waiting = waiting
        self._background = Background()
        self._loop = loop = asyncio.get_running_loop()
        self._authority = authority = Authority(
            places, host.pid, clock, lambda noted: asyncio.run_coroutine_threadsafe(events.publish(noted), loop)
        )
        self._devices = devices = Devices(
            authority.settings.emergency.hotkey,
            self._hotkey_pressed,
            timer,
            lambda session: authority.grants.scope(session, "input").is_private,
        )
        self._controls = Controls(authority, devices)
        self._windows = windows = ProtectedWindows(authority.settings.input.sensitive_title_patterns, host.pid)
        self._observer = observer = Observer(authority, devices, windows)
        launcher, self._expansions = Launcher(authority, devices), Expansions(authority)
        self._injector = Injector(authority, devices, observer, launcher, windows)
        files = FilePlanner(authority, self._expansions)
        self._pipeline = Pipeline(authority, devices, routes(authority, observer, self._injector, launcher, files))
        self.spelled_out = Speller(authority, self._expansions, launcher).spelled_out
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
        from handrail.desktop.views.live import Live
        from handrail.desktop.views.trash import TrashView
        from handrail.desktop.views.watch import Watch

        home = Path(self._authority.places.dsh_home)
        run_command = partial(self.run_command, source="sidebar")
        return [
            GrantsView(self._authority, self._devices, run_command),
            TrashView(self._authority),
            Live(self._devices.private, self._authority, run_command),
            Watch(self._devices.private),
            *settings_views(home, self.follow_settings, self._devices),
        ]

    async def follow_settings(self) -> None:
        if self._authority.follow():
            settings = self._authority.settings
            self._windows.patterns = settings.input.sensitive_title_patterns
            await asyncio.to_thread(self._devices.rebind, settings.emergency.hotkey)

    async def run_command(self, session: Session, line: str, source: Source) -> Text:
        """Carry out what the person has typed after `/desktop-hand`, or has pressed."""
        if line.split()[:1] == ["stop"]:
            await self.stop(session, source, line.removeprefix("stop").strip()[:2000])
            await self._reveal(session)
            return STOPPED
        await self.follow_settings()
        await self._reveal(session)
        with as_refusals():
            reply = await asyncio.to_thread(self._controls.run_command, session, line, source)
        # The model sees no commands, so it is told of those that change something.
        if line.split()[:1] in (["authorize"], ["revoke"], ["tighten"], ["resume"], ["close"]):
            await self._host.notice(
                session, Text.plain(_TOLD.format(line=line, reply=reply.en.partition("\nhotkey")[0]))
            )
        return reply

    async def stop(self, actor: Actor, source: Source, detail: str = "") -> None:
        """The emergency stop, for every session."""
        await asyncio.shield(asyncio.to_thread(self._controls.stop, actor, source, detail))
        await self._tell_models(actor, source)

    # The gate

    async def judge(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        await self.follow_settings()
        if call.tool.startswith(PREFIX):
            await self._reveal(call.session)
        if self._pipeline.handles(call):
            can_see = await self._host.conversations.takes_pictures(call.session)
            (self._observer.blind.discard if can_see else self._observer.blind.add)(call.session.id)
            await self._note_requests()
            return await self._pipeline.judge(call)
        return await self._enforce_zones(call, effects)

    async def admit(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        if self._pipeline.handles(call):
            await self._note_requests()
            return await self._pipeline.admit(call)
        # The person may have added a zone, or pressed the stop, while a prompt was open.
        sends_input = zone_enforcement.judge_input(effects) is not PASS or zone_enforcement.drives_a_screen(call)
        await self.follow_settings()
        may_differ = self._authority.has_changed or self._authority.session_policies.of(call.session) or sends_input
        verdict = await self._enforce_zones(call, effects) if may_differ else PASS
        if verdict.decision != "deny" and zone_enforcement.is_hosts_computer_use(call):
            await on_a_thread(self._authority.charge, call, self._authority.require(call.session, "input"))
        return verdict if verdict.decision == "deny" else PASS

    async def _enforce_zones(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        try:
            verdict = await on_a_thread(zone_enforcement.judge, self._authority.policy(call.session), call, effects)
            input_verdict = zone_enforcement.judge_input(effects)
            if input_verdict is not PASS or zone_enforcement.drives_a_screen(call):
                self._authority.emergency_stop.require_clear()
            if (
                zone_enforcement.is_hosts_computer_use(call)
                and self._authority.require(call.session, "input").scope.is_private
            ):
                raise Refusal("grant-missing", _PRIVATE_ONLY)
        except Refusal as refusal:
            await self._pipeline.record(call, refusal)
            return refusal.verdict
        if (problem := self._authority.problem) and (effects or call.kind == "list"):
            return Verdict("ask", "invalid-settings", _ZONES_UNKNOWN.format(problem=problem))
        return strictest([input_verdict, verdict])

    @on
    async def session_opened(self, event: SessionOpened) -> None:
        if not event.session.is_subagent:
            self._pipeline.in_the_background(lambda: retention.prune(self._authority, event.session.workspace))
            self._background.start(self._reveal_if_used_before(event.session))

    async def _reveal_if_used_before(self, session: Session) -> None:
        """A conversation that has used the desktop before keeps its tools."""
        if await on_a_thread(self._authority.audit.knows, session):
            await self._reveal(session)

    async def _reveal(self, session: Session) -> None:
        await self._host.conversations.reveal(session, [tool.name for tool in declared([self], Tool)], _GUIDANCE)

    @on
    async def settle(self, event: CallSettled) -> None:
        self._expansions.forget(event.call)
        await self._pipeline.settle(event)

    @on
    async def prompt_opened(self, event: ApprovalOpened) -> None:
        self._injector.open_prompts[event.id] = event.session.id

    @on
    async def prompt_closed(self, event: ApprovalClosed) -> None:
        self._injector.open_prompts.pop(event.id, None)

    @on
    async def request_opened(self, event: RequestOpened) -> None:
        self._injector.open_prompts[event.request.code] = event.request.session.id

    @on
    async def request_deferred(self, event: RequestDeferred) -> None:
        self._windows.has_open_requests = True
        self._injector.open_prompts.pop(event.request.code, None)

    @on
    async def request_closed(self, event: RequestClosed) -> None:
        self._injector.open_prompts.pop(event.request.code, None)

    async def _note_requests(self) -> None:
        self._windows.has_open_requests = bool(self._waiting and await self._waiting())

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
        await asyncio.to_thread(self._devices.close)

    # The three tools that survive a stop

    @tool("desktop_hand_status", concurrent=True, deferred=True)
    async def status(self, call: ToolCall, args: takes.Nothing) -> Reply:
        """Grants, stop state and policy."""
        return await asyncio.to_thread(self._controls.status, call)

    @tool("desktop_hand_revoke", deferred=True)
    async def revoke(self, call: ToolCall, args: takes.Revoke) -> Reply:
        """Give up grants."""
        return json.dumps({"revoked": await asyncio.to_thread(self._authority.revoke, call, "tool", args.mode)})

    @tool("desktop_hand_emergency_stop", concurrent=True, deferred=True)
    async def emergency_stop(self, call: ToolCall, args: takes.Stop) -> Reply:
        """Halt until the person resumes."""
        await self.stop(call, "tool", args.reason[:2000])
        return f"{STOPPED.en}\nhalted: true"


class DesktopOff(Feature):
    """With `enabled: false` at the start there are no tools and no command. The zones still bind every other tool."""

    def __init__(self, home: Path, desktop: Desktop) -> None:
        self._home, self._desktop = home, desktop

    async def judge(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        return PASS if call.tool.startswith(PREFIX) else await self._desktop.judge(call, effects)

    async def admit(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        return PASS if call.tool.startswith(PREFIX) else await self._desktop.admit(call, effects)

    async def close(self) -> None:
        await self._desktop.close()

    def views(self) -> Sequence["View"]:
        from handrail.desktop.views import settings_views

        return settings_views(self._home, self._desktop.follow_settings)
