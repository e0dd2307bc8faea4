"""Taking a run's instances one after another, with a browser and an HTTP client, for whoever drives it."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, TypeVar

from pydantic import JsonValue

from handrail.core.language import Text
from handrail.testing.engine.arguments import Action, Bind, Define, GiveUp, Read
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.engine.origins import origin_of
from handrail.testing.engine.run import Run
from handrail.testing.engine.sending import address, recorded, substitution_for
from handrail.testing.errors import Refused, Unusable
from handrail.testing.reading.reader import Ask, SecondReader
from handrail.testing.reading.runs import read_run
from handrail.testing.store.results import Call, Finding
from handrail.testing.video.recorder import VideoRecorder

if TYPE_CHECKING:
    from handrail.testing.browser.chromium import Chromium
    from handrail.testing.browser.session import BrowserSession
    from handrail.testing.engine.requests import Http

T = TypeVar("T")

_UNSETTLED = Text("an operation was still under way after the grace period", "宽限期结束后，仍有操作未完成")
_STUCK = Text("the browser would not close", "浏览器无法关闭")


class Worker:
    def __init__(self, run: Run, ask: Ask | None = None) -> None:
        """Without `ask` there is no second reading, and so only a replay can pass."""
        self.run, self.reader = run, SecondReader(run, ask)
        self.instance_run: InstanceRun | None = None
        """None before the plan is frozen, and once no instance is left."""
        self.browser_session: BrowserSession | None = None
        self._chromium: Chromium | None = None
        self._http: Http | None = None
        self._video = VideoRecorder(run)
        self._call_task: asyncio.Task[object] | None = None
        self._turn = asyncio.Lock()
        self._is_halting = False
        run.workers += 1

    def begin(self) -> None:
        instance = self.run.next_instance()
        self.instance_run = InstanceRun(self.run, instance) if instance else None

    @property
    def active(self) -> InstanceRun:
        if self.instance_run is None or self.instance_run.current is None:
            raise Refused("No step is left." if self.run.plan else "Nothing can be done until the plan is frozen.")
        return self.instance_run

    # One method for each thing that a driver can do

    async def define(self, define: Define) -> None:
        await self._use("test_define_step", lambda instance_run, _: instance_run.define(define))

    async def bind(self, bind: Bind) -> None:
        await self._use("test_bind_check", lambda instance_run, call: instance_run.bind(call, bind))

    async def finish_step(self) -> None:
        await self._use("test_finish_step", lambda instance_run, _: instance_run.finish())

    async def give_up(self, give_up: GiveUp) -> None:
        await self._use("test_fail_step", lambda instance_run, _: instance_run.give_up(give_up))

    async def act(self, action: Action) -> None:
        async def work(instance_run: InstanceRun, call: Call) -> None:
            if instance_run.step.addition:
                raise Refused("An added check can only read.")
            await (await self._browser(instance_run)).act(call, action)

        await self._use_slowly("test_act", work)

    async def capture(self, read: Read) -> JsonValue:
        async def work(instance_run: InstanceRun, call: Call) -> JsonValue:
            if read.kind == "http":
                return await self._request(instance_run, call, read)
            return await (await self._browser(instance_run)).capture(call, read)

        return await self._use_slowly("test_capture", work)

    # Ending early

    async def cut_short(self, status: Literal["CANCELLED", "ERROR"], reason: Text, *, timed_out: bool = False) -> None:
        """End the current step once its call in flight has had the grace period. Clean-up steps still follow."""
        instance_run, step = self.instance_run, self.instance_run and self.instance_run.current
        self._is_halting = True
        try:
            has_settled = await self._settle()
            async with self._turn:
                if instance_run and not has_settled:
                    self.run.quarantine(_UNSETTLED)
                    instance_run.abandon(Text.lines(reason, _UNSETTLED, separator=" "))
                elif instance_run and instance_run.current and (instance_run.current is step or status == "CANCELLED"):
                    if status == "CANCELLED" and instance_run.current.phase == "cleanup":
                        return
                    instance_run.end_step(status, reason, timed_out=timed_out)
                await self._move_on()
        finally:
            self._is_halting = False

    async def close(self) -> None:
        await self._video.close()
        self.run.workers -= 1
        if self._http and self._call_task and not self._call_task.done():
            # What is still under way may yet be recorded as late.
            http = self._http
            self._call_task.add_done_callback(lambda _: asyncio.ensure_future(http.close()))
        elif self._http:
            await self._http.close()
        if self._chromium and not await self._closes(self._chromium.close()):
            self.run.quarantine(_STUCK)

    async def _settle(self) -> bool:
        """Whether nothing that may change the application is still under way."""
        if (
            self._call_task is None
            or (await asyncio.wait([self._call_task], timeout=self.run.settings.grace_seconds))[0]
        ):
            return True
        if self.instance_run and self.instance_run.in_flight and self.instance_run.in_flight.writes:
            return False
        self._call_task.cancel()
        await asyncio.wait([self._call_task])
        return True

    # The machinery

    async def _use(self, tool: str, work: Callable[[InstanceRun, Call], None]) -> None:
        async def at_once(instance_run: InstanceRun, call: Call) -> None:
            work(instance_run, call)

        await self._use_slowly(tool, at_once)

    async def _use_slowly(self, tool: str, work: Callable[[InstanceRun, Call], Awaitable[T]]) -> T:
        async def recorded_work(instance_run: InstanceRun) -> T:
            with instance_run.calling(tool) as call:
                try:
                    return await work(instance_run, call)
                except Unusable as error:
                    instance_run.end_step("BLOCKED", Text.plain(str(error)))
                    raise

        if self._is_halting or (self._call_task and not self._call_task.done()):
            raise Refused("An earlier call is still under way.")
        async with self._turn:
            instance_run = self.active
        # A driver that gives up on the call does not take the operation back.
        self._call_task = call_task = asyncio.create_task(recorded_work(instance_run))
        call_task.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([call_task])
        if not instance_run.current:
            await self.move_on()
        if call_task.cancelled():
            raise Refused("The call was cut short.")
        return call_task.result()

    async def move_on(self) -> None:
        """To the next instance, if the current one has no step left."""

        async def in_turn() -> None:
            async with self._turn:
                await self._move_on()

        await asyncio.shield(in_turn())

    async def _move_on(self) -> None:
        if self.instance_run is None or self.instance_run.current:
            return
        browser_session, self.browser_session = self.browser_session, None
        self._video.stop()
        is_closed = browser_session is None or await self._closes(browser_session.tabs.context.close())
        if not is_closed:
            self.run.quarantine(_STUCK)
        if self._http:
            self._http.forget_cookies()
        findings = [] if is_closed else [Finding(status="ERROR", reason=_STUCK)]
        if self.instance_run.needs_reading:
            findings += await read_run(self.reader, self.instance_run)
        self.instance_run.close(findings)
        self.begin()

    async def _closes(self, closing: Awaitable[None]) -> bool:
        task = asyncio.ensure_future(closing)
        # An error means that it is gone already.
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return bool((await asyncio.wait([task], timeout=self.run.settings.grace_seconds))[0])

    def _allowed(self) -> Collection[str]:
        """Between two definitions, the page keeps the origins of the last."""
        steps = self.instance_run.instance.steps if self.instance_run else []
        return next((step.origins for step in reversed(steps) if step.origins), ())

    async def _browser(self, instance_run: InstanceRun) -> "BrowserSession":
        if instance_run.step.kind != "browser":
            raise Refused("Define the step as a browser step first.")
        if self.browser_session is None:
            await asyncio.to_thread(importlib.import_module, "handrail.testing.browser.session")
            from handrail.testing.browser.chromium import Chromium
            from handrail.testing.browser.session import BrowserSession

            if self._chromium and self._chromium.has_crashed:
                await self._closes(self._chromium.close())
                self._chromium = None
            if self._chromium is None:
                chromium = Chromium(self.run.settings, self._allowed)
                await chromium.start()
                self._chromium = chromium
                with suppress(OSError):
                    if chromium.pid:
                        self.run.claim.note_browser(chromium.pid)
            self.browser_session = BrowserSession(
                await self._chromium.fresh_tabs(
                    with_notices=not instance_run.recording or instance_run.recording.reads_notices
                ),
                instance_run,
            )
            self._video.start(self.browser_session.tabs, instance_run.instance.id)
        return self.browser_session

    def _new_client(self) -> "Http":
        from handrail.testing.engine.requests import Http

        return Http(self.run.settings.load_seconds)

    async def _request(self, instance_run: InstanceRun, call: Call, read: Read) -> JsonValue:
        request = read.request
        if instance_run.step.kind is None or request is None:
            raise Refused("An http capture needs a defined step and a `request`.")
        if request.writes and instance_run.step.addition:
            raise Refused("An added check can only read.")
        if request.cookies == "browser" and self.browser_session is None:
            raise Refused("This instance has opened no browser.")
        url, record = address(instance_run, request.url), recorded(instance_run, request)
        self._http = self._http or await asyncio.to_thread(self._new_client)
        cookies = (
            await self.browser_session.cookies(url) if self.browser_session and request.cookies == "browser" else []
        )
        built = self._http.build(request, url, substitution_for(instance_run, origin_of(url)), cookies)
        self.run.vault.learn_from(dict(built.headers))
        fields = {"action": "request", "description": read.why, "writes": request.writes, **record}
        with instance_run.capturing(call, read, record["input"]) as capture:
            with instance_run.operating(call, **fields) as operation:
                instance_run.send(operation)
                reply = await self._http.send(built, writes=request.writes)
                operation.outcome = str(reply["status"])
            await instance_run.observe(capture, reply)
        instance_run.note(read)
        return reply
