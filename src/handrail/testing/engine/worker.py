"""Taking a run's instances one after another, with a browser and an HTTP client, for whoever drives it."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING, Literal, TypeVar

from pydantic import JsonValue

from handrail.core.language import Text
from handrail.testing.engine import closing
from handrail.testing.engine.arguments import Action, Bind, Define, GiveUp, Read
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.engine.origins import origin_of
from handrail.testing.engine.run import Run
from handrail.testing.engine.sending import address, recorded, substitution_for, upload
from handrail.testing.errors import Refused, Unusable
from handrail.testing.reading.reader import Ask, SecondReader
from handrail.testing.reading.runs import read_run
from handrail.testing.replay.recordings import RecordedStep
from handrail.testing.store.results import Call, Finding
from handrail.testing.store.statuses import status_of
from handrail.testing.video.recorder import VideoRecorder

if TYPE_CHECKING:
    from handrail.testing.browser.session import BrowserSession
    from handrail.testing.contexts.browsers import Browsers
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
        self._browsers: Browsers | None = None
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
    def browser_session(self) -> "BrowserSession | None":
        """The one that was used last in this instance."""
        return self._browsers.front if self._browsers else None

    @property
    def active(self) -> InstanceRun:
        if self.instance_run is None or self.instance_run.current is None:
            raise Refused("No step is left." if self.run.plan else "Nothing can be done until the plan is frozen.")
        return self.instance_run

    # One method for each thing that a driver can do

    async def define(self, define: Define) -> None:
        await self._call_sync("test_define_step", lambda instance_run, _: instance_run.define(define))
        await self.prepare()

    async def prepare(self) -> None:
        """A step that is defined gets its role's browser, and its mocks and its window size."""
        step, planned = self.active.step, self.active.planned_step
        self.turn_to_role()
        if step.kind == "browser" and planned and (planned.mocks or planned.viewport):
            await self._call("prepare", self._browser)

    def turn_to_role(self) -> bool:
        """Whether the current step is for another role than the last, whose browser is now the one in front."""
        return bool(self._browsers and self._browsers.turn_to(self.active))

    async def resume_session(self, sign_in: RecordedStep) -> bool:
        """Whether an earlier sign-in's session still holds, so that this one is done."""
        if not ((browsers := self._browsers) and browsers.has_session(self.active, sign_in)):
            return False
        return await self._call("resume", lambda instance_run, call: browsers.resume(instance_run, call, sign_in))

    async def save_session(self, sign_in: RecordedStep) -> None:
        if browsers := self._browsers:
            await self._call("save_session", lambda instance_run, _: browsers.save(instance_run, sign_in))

    async def bind(self, bind: Bind) -> None:
        await self._call_sync("test_bind_check", lambda instance_run, call: instance_run.bind(call, bind))

    async def finish_step(self) -> None:
        instance_run, recordings = self.active, self.run.recordings
        sign_in = instance_run.signs_in and recordings.sign_in_of(closing.trace_of(instance_run), instance_run.step)
        if sign_in:
            await self.save_session(sign_in)
        await self._call_sync("test_finish_step", lambda instance_run, _: instance_run.finish())
        if sign_in:
            recordings.share(instance_run.instance, sign_in)

    async def give_up(self, give_up: GiveUp) -> None:
        await self._call_sync("test_fail_step", lambda instance_run, _: instance_run.give_up(give_up))

    async def act(self, action: Action) -> None:
        async def work(instance_run: InstanceRun, call: Call) -> None:
            if instance_run.step.addition:
                raise Refused("An added check can only read.")
            await (await self._browser(instance_run, call)).act(call, action)

        await self._call("test_act", work)

    async def capture(self, read: Read) -> JsonValue:
        async def work(instance_run: InstanceRun, call: Call) -> JsonValue:
            if read.kind == "http":
                return await self._request(instance_run, call, read)
            return await (await self._browser(instance_run, call)).capture(call, read)

        return await self._call("test_capture", work)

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
                await self.diagnose()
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
        if self._browsers and not await self._closes_in_time(self._browsers.close()):
            self.run.quarantine(_STUCK)

    async def _settle(self) -> bool:
        """Whether nothing that may change the application is still under way."""
        if (
            self._call_task is None
            or (await asyncio.wait([self._call_task], timeout=self.run.settings.grace_seconds))[0]
        ):
            return True
        operation = self.instance_run and self.instance_run.in_flight
        # A click that hangs in the page has changed the application only if it has sent something.
        is_sent = operation and (operation.action == "request" or (self._browsers and self._browsers.awaits_a_write))
        if operation and operation.writes and is_sent:
            return False
        self._call_task.cancel()
        await asyncio.wait([self._call_task])
        return True

    async def diagnose(self) -> None:
        """Keep what the browser shows of a step that has just gone wrong."""
        if (instance_run := self.instance_run) and self._browsers and (step := instance_run.just_ended):
            instance_run.just_ended = None
            if step.went_wrong:
                await self._browsers.diagnose(instance_run, step)

    # The machinery

    async def _call_sync(self, tool: str, work: Callable[[InstanceRun, Call], None]) -> None:
        async def at_once(instance_run: InstanceRun, call: Call) -> None:
            work(instance_run, call)

        await self._call(tool, at_once)

    async def _call(self, tool: str, work: Callable[[InstanceRun, Call], Awaitable[T]]) -> T:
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
        await self.diagnose()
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
        if (instance_run := self.instance_run) is None or instance_run.current:
            return
        await self.diagnose()
        findings = await self._leave_browsers(instance_run, self._browsers) if self._browsers else []
        if self._http:
            self._http.forget_cookies()
        if instance_run.needs_reading:
            findings += await read_run(self.reader, instance_run)
        if again := closing.close(instance_run, findings):
            await self._video.close()  # The next attempt's takes its place.
            self.instance_run = again
        else:
            self.begin()

    async def _leave_browsers(self, instance_run: InstanceRun, browsers: "Browsers") -> list[Finding]:
        self._video.stop()
        has_passed = status_of(instance_run.instance) == "PASS"
        findings = browsers.unused_mocks(instance_run) if has_passed else []
        if browsers.are_open:
            await browsers.save_traces(instance_run)
            if has_passed:
                await browsers.recycle()
            if not await self._closes_in_time(browsers.leave()):
                self.run.quarantine(_STUCK)
                findings.append(Finding(status="ERROR", reason=_STUCK))
        return findings

    async def _closes_in_time(self, close: Awaitable[None]) -> bool:
        task = asyncio.ensure_future(close)
        # An error means that it is gone already.
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return bool((await asyncio.wait([task], timeout=self.run.settings.grace_seconds))[0])

    def _allowed(self) -> Collection[str]:
        """Between two definitions, the page keeps the origins of the last."""
        steps = self.instance_run.instance.steps if self.instance_run else []
        return next((step.origins for step in reversed(steps) if step.origins), ())

    async def _browser(self, instance_run: InstanceRun, call: Call) -> "BrowserSession":
        if instance_run.step.kind != "browser":
            raise Refused("Define the step as a browser step first.")
        if self._browsers is None:
            module = await asyncio.to_thread(importlib.import_module, "handrail.testing.contexts.browsers")
            self._browsers = module.Browsers(self.run, self._allowed, self._video)
        assert self._browsers
        return await self._browsers.session(instance_run, call)

    def _new_client(self) -> "Http":
        from handrail.testing.engine.requests import Http

        return Http(self.run.settings, self.run.workspace, self.run.vault)

    async def _request(self, instance_run: InstanceRun, call: Call, read: Read) -> JsonValue:
        request = read.request
        if instance_run.step.kind is None or request is None:
            raise Refused("An http capture needs a defined step and a `request`.")
        if request.writes and instance_run.step.addition:
            raise Refused("An added check can only read.")
        self.turn_to_role()
        browser_session = self.browser_session
        if request.cookies == "browser" and browser_session is None:
            raise Refused("This instance has opened no browser.")
        url, record = address(instance_run, request.url), recorded(instance_run, request)
        self._http = self._http or await asyncio.to_thread(self._new_client)
        cookies = await browser_session.cookies(url) if browser_session and request.cookies == "browser" else []
        files = {name: upload(instance_run, file) for name, file in request.files.items()}
        built = self._http.build(request, url, substitution_for(instance_run, origin_of(url)), cookies, files)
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
