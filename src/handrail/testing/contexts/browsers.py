"""A worker's browser, and the current instance's contexts in it: one for each role."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field

from playwright.async_api import Error

from handrail.core.language import Text
from handrail.testing.browser.chromium import Chromium, Window
from handrail.testing.browser.session import BrowserSession
from handrail.testing.browser.targets import explained
from handrail.testing.contexts import mocks, options, sessions, tracing
from handrail.testing.engine.arguments import Target
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.engine.run import Run
from handrail.testing.errors import Failed, Unusable
from handrail.testing.plan.conditions import Mock
from handrail.testing.replay.placeholders import filled
from handrail.testing.replay.recordings import RecordedStep
from handrail.testing.store import evidence
from handrail.testing.store.results import Call, Diagnosis, Finding, Step
from handrail.testing.video.recorder import VideoRecorder

_LONGEST_LINE = 1000
_SECONDS_FOR_A_PICTURE = 10

_NOT_SIGNED_IN = "The sign-in as {role} did not succeed: the page still asks for a password."
_RESUME = Text("Be signed in as {role}, with an earlier case's session", "以 {role} 的身份登录（沿用先前用例的会话）")
_MOCK = Text("Mock the reply of {url}", "模拟 {url} 的响应")
_RESIZE = Text("Resize the window to {size}", "把窗口调整为 {size}")


@dataclass(slots=True)
class _Role:
    window: Window
    session: BrowserSession


@dataclass(slots=True)
class _Instance:
    roles: dict[str, _Role] = field(default_factory=dict)
    front: _Role | None = None
    prepared: set[str] = field(default_factory=set)
    """The steps whose mocks and window size are in place."""
    used_mocks: list[Mock] = field(default_factory=list)
    resumed: list[str] = field(default_factory=list)


class Browsers:
    def __init__(self, run: Run, allowed: Callable[[], Collection[str]], video: VideoRecorder) -> None:
        self._run, self._allowed, self._video = run, allowed, video
        self._chromium: Chromium | None = None
        self._now = _Instance()
        self._sessions: dict[str, sessions.Session | None] = {}
        """By sign-in; None if it cannot be shared. Each worker has its own, as another worker's case might sign out."""

    @property
    def front(self) -> BrowserSession | None:
        return self._now.front.session if self._now.front else None

    @property
    def awaits_a_write(self) -> bool:
        return any(role.window.traffic.awaits_a_write for role in self._now.roles.values())

    @property
    def are_open(self) -> bool:
        return bool(self._now.roles)

    def turn_to(self, instance_run: InstanceRun) -> bool:
        """Put the browser of the current step's role in front, if it has one. Returns whether the front changed."""
        now = self._now
        before, now.front = now.front, now.roles.get(instance_run.role.casefold())
        if now.front and now.front is not before:
            self._video.follow(now.front.window.tabs, instance_run.instance.id)
        return now.front is not before

    async def session(self, instance_run: InstanceRun, call: Call) -> BrowserSession:
        """That of the current step's role, set up as the step asks."""
        now, step, name = self._now, instance_run.step, instance_run.role
        if not (role := now.roles.get(name.casefold())):
            window = await self._open(instance_run)
            role = now.roles[name.casefold()] = _Role(window, BrowserSession(window.tabs, instance_run))
        self.turn_to(instance_run)
        if step.id not in now.prepared:
            now.prepared.add(step.id)
            step.role = name
            await self._prepare(instance_run, call, role.window)
        return role.session

    async def _open(self, instance_run: InstanceRun, *, is_traced: bool = True) -> Window:
        run, instance, chromium = self._run, instance_run.instance, await self._started()
        environment = options.chosen(run.settings, instance_run.plan.environment)
        options.require_browser(environment, chromium.name)
        chosen = options.context_options(run.settings, environment, chromium.devices, run.vault)
        recording = instance_run.recording
        with explained():
            window = await chromium.open(
                chosen, with_notices=not recording or instance_run.is_draft or recording.reads_notices
            )
            if run.settings.trace and is_traced:
                await tracing.start(window.tabs.context, instance.place or instance.id)
        if not instance.browser:
            instance.browser = options.described(chromium.name, environment, chosen["viewport"])
            run.record("browser.opened", {"name": instance.browser}, instance=instance.id)
        return window

    async def _started(self) -> Chromium:
        run = self._run
        if self._chromium and self._chromium.has_crashed:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._chromium.close(), run.settings.grace_seconds)
            self._chromium = None
        if self._chromium is None:
            chromium = Chromium(run.settings, self._allowed, run.workspace)
            await chromium.start()
            self._chromium = chromium
            with suppress(OSError):
                if chromium.pid:
                    run.claim.note_browser(chromium.pid)
            run.record("browser.started", {"name": chromium.name})
        return self._chromium

    async def _prepare(self, instance_run: InstanceRun, call: Call, window: Window) -> None:
        if not (planned := instance_run.planned_step):
            return
        window.traffic.has_lasting_effects |= bool(planned.viewport or planned.mocks)
        if size := planned.viewport:
            resizing = window.tabs.page.set_viewport_size(options.size_of(size))
            await _operate(instance_run, call, "resize", _RESIZE.format(size=size), {"text": size}, resizing)
        for mock in (mocks.for_row(mock, instance_run.instance.params) for mock in planned.mocks):
            installing = mocks.install(window.tabs.context, mock, self._now.used_mocks)
            await _operate(instance_run, call, "mock", _MOCK.format(url=mock.url), mock.stored(), installing)

    # Signing in once

    def has_session(self, instance_run: InstanceRun, sign_in: RecordedStep) -> bool:
        role = self._now.roles.get(instance_run.role.casefold())
        return bool(self._sessions.get(_identity(instance_run, sign_in))) and not (role and role.window.tabs.origin)

    async def resume(self, instance_run: InstanceRun, call: Call, sign_in: RecordedStep) -> bool:
        """If the session has expired, the role is left with a fresh browser to sign in with."""
        await self.session(instance_run, call)
        now, identity = self._now, _identity(instance_run, sign_in)
        assert now.front
        window, session = now.front.window, self._sessions[identity]
        assert session
        holds = False
        with suppress(Error, Failed):
            holds = await sessions.resume(session, window.tabs, window.traffic)
        if holds:
            now.resumed.append(identity)
            said = _RESUME.format(role=instance_run.role)
            await _operate(instance_run, call, "resume", said, {"url": session.url}, asyncio.sleep(0))
        else:
            del self._sessions[identity], now.roles[instance_run.role.casefold()]
            now.prepared.discard(instance_run.step.id)
            await window.close()
            await self.session(instance_run, call)
        return holds

    async def save(self, instance_run: InstanceRun, sign_in: RecordedStep) -> None:
        identity, role = _identity(instance_run, sign_in), self._now.front
        if not role or self._sessions.get(identity, True) is None:
            return
        with explained():
            tabs = role.window.tabs
            signed_in = await sessions.arrival(tabs, role.window.traffic)
            if signed_in.asks_for_a_password and await _is_still_there(role.session, instance_run, sign_in):
                raise Unusable(_NOT_SIGNED_IN.format(role=instance_run.role))
            url, (state, tab_storage) = tabs.page.url, await sessions.take(tabs)
            visitor = await self._open(instance_run, is_traced=False)
            try:
                signed_out = await sessions.visit(visitor.tabs, visitor.traffic, url)
            finally:
                await visitor.close()
        session = sessions.Session(url, state, tab_storage, signed_in, signed_out)
        for token in sessions.tokens_in(session):
            if token not in instance_run.given_words:
                self._run.vault.learn(token)
        self._sessions[identity] = session if session.can_be_told else None

    # What a failure leaves

    async def diagnose(self, instance_run: InstanceRun, step: Step) -> None:
        run, role = self._run, self._now.front
        if not role:
            return
        picture = None
        with suppress(TimeoutError, Error, Failed):
            tabs = role.window.tabs
            # A page with no origin is the browser's own, such as the one for a refused connection.
            taking = role.session.picture() if tabs.origin else tabs.page.screenshot(type="jpeg", quality=60)
            picture = await asyncio.wait_for(taking, max(run.settings.check_seconds, _SECONDS_FOR_A_PICTURE))
        console, requests = (
            [run.vault.hide(line)[:_LONGEST_LINE] for line in lines]
            for lines in (role.window.traffic.console, role.window.traffic.troubled_requests)
        )
        screenshot = evidence.store(run.folder, picture, "image/jpeg") if picture else None
        step.diagnosis = Diagnosis(screenshot=screenshot, console=console, requests=requests)
        where = {"instance": instance_run.instance.id, "phase": step.phase, "step": step.id}
        run.record("diagnosis.saved", step.diagnosis.stored(run.vault), durable=False, **where)

    # Ending

    def unused_mocks(self, instance_run: InstanceRun) -> list[Finding]:
        return list(mocks.unused(instance_run, self._now.used_mocks))

    async def save_traces(self, instance_run: InstanceRun) -> None:
        run = self._run
        for role in self._now.roles.values() if run.settings.trace else ():
            with suppress(Error, TimeoutError):
                stopping = tracing.stop(role.window.tabs.context, run.vault)
                trace = await asyncio.wait_for(stopping, run.settings.step_seconds)
                kept = evidence.store(run.folder, trace, "application/zip")
                run.record("trace.saved", kept.stored(), instance=instance_run.instance.id)

    async def recycle(self) -> None:
        """After an instance that went well, its page is cleared for the next, if it can be."""
        now, settings = self._now, self._run.settings
        now.resumed.clear()
        is_watched = settings.trace or settings.recording or settings.live_view or settings.headed
        if self._chromium and now.front and self._run.may_have_more and not is_watched:
            await self._chromium.recycle(now.front.window)

    async def leave(self) -> None:
        """Close what the instance still has open."""
        now, self._now = self._now, _Instance()
        for identity in now.resumed:  # Its instance did not pass, so it may have expired unnoticed.
            self._sessions.pop(identity, None)
        for role in now.roles.values():
            if role.window.is_open:
                await role.window.close()

    async def close(self) -> None:
        if self._chromium:
            await self._chromium.close()


async def _is_still_there(session: BrowserSession, instance_run: InstanceRun, sign_in: RecordedStep) -> bool:
    """Whether the page still shows the sign-in's own form, and not merely some other password box."""
    moves = [move | instance_run.repaired.get((sign_in.id, at), {}) for at, move in enumerate(sign_in.moves)]
    targets = [filled(move, instance_run.instance.params)["target"] for move in moves if "target" in move]
    return all([await session.finder.is_there(Target(**target)) for target in targets[-2:]])


def _identity(instance_run: InstanceRun, sign_in: RecordedStep) -> str:
    """Where it goes and what it enters, which a repair does not change. Cases of several files may share that."""
    moves = (filled(move, instance_run.instance.params) for move in sign_in.moves)
    entered = [[move.get(key) for key in ("url", "text", "options")] for move in moves]
    environment = instance_run.plan.environment
    where = instance_run.step.origins[0], environment and environment.stored()
    return instance_run.run.vault.reveal(json.dumps([instance_run.role.casefold(), where, entered]))


async def _operate(
    instance_run: InstanceRun, call: Call, action: str, description: Text, given: object, work: Awaitable[None]
) -> None:
    said = description.of(instance_run.run.results.language)
    with instance_run.operating(call, action=action, description=said, input=given, writes=False) as operation:
        instance_run.send(operation)
        with explained():
            await work
