"""Taking a run's instances one after another, with a browser and an HTTP client, for whoever drives it."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, TypeVar

from pydantic import JsonValue

from handrail.core.language import Text
from handrail.testing.engine.arguments import Action, Bind, Define, GiveUp, Read
from handrail.testing.engine.instance_run import Progress
from handrail.testing.engine.origins import origin_of
from handrail.testing.engine.run import Run
from handrail.testing.engine.sending import address, filling, recorded
from handrail.testing.errors import Refused, Unusable
from handrail.testing.store.results import Call, Finding
from handrail.testing.video.recorder import Studio

if TYPE_CHECKING:
    from handrail.testing.browser.chromium import Chromium
    from handrail.testing.browser.session import Visit
    from handrail.testing.engine.requests import Http

T = TypeVar("T")

_UNSETTLED = Text("an operation was still under way after the grace period", "宽限期结束后，仍有操作未完成")
_STUCK = Text("the browser would not close", "浏览器无法关闭")


class Worker:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.progress: Progress | None = None
        """None before the plan is frozen, and once no instance is left."""
        self.visit: Visit | None = None
        self._chromium: Chromium | None = None
        self._http: Http | None = None
        self._studio = Studio(run)
        self._flight: asyncio.Task[object] | None = None
        self._turn = asyncio.Lock()
        self._is_halting = False
        run.workers += 1

    def begin(self) -> None:
        instance = self.run.next_instance()
        self.progress = Progress(self.run, instance) if instance else None

    @property
    def here(self) -> Progress:
        if self.progress is None or self.progress.current is None:
            raise Refused("No step is left." if self.run.plan else "Nothing can be done until the plan is frozen.")
        return self.progress

    # One method for each thing that a driver can do

    async def define(self, define: Define) -> None:
        await self._use("test_define_step", lambda progress, _: progress.define(define))

    async def bind(self, bind: Bind) -> None:
        await self._use("test_bind_check", lambda progress, call: progress.bind(call, bind))

    async def finish_step(self) -> None:
        await self._use("test_finish_step", lambda progress, _: progress.finish())

    async def give_up(self, give_up: GiveUp) -> None:
        await self._use("test_fail_step", lambda progress, _: progress.give_up(give_up))

    async def act(self, action: Action) -> None:
        async def work(progress: Progress, call: Call) -> None:
            if progress.step.addition:
                raise Refused("An added check can only read.")
            await (await self._browser(progress)).act(call, action)

        await self._use_slowly("test_act", work)

    async def capture(self, read: Read) -> JsonValue:
        async def work(progress: Progress, call: Call) -> JsonValue:
            if read.kind == "http":
                return await self._request(progress, call, read)
            return await (await self._browser(progress)).capture(call, read)

        return await self._use_slowly("test_capture", work)

    # Ending early

    async def cut_short(self, status: Literal["CANCELLED", "ERROR"], reason: Text, *, timed_out: bool = False) -> None:
        """End the current step once its call in flight has had the grace period. Clean-up steps still follow."""
        progress, step = self.progress, self.progress and self.progress.current
        self._is_halting = True
        try:
            has_settled = await self._land()
            async with self._turn:
                if progress and not has_settled:
                    self.run.quarantine(_UNSETTLED)
                    progress.abandon(Text.lines(reason, _UNSETTLED, separator=" "))
                elif progress and progress.current and (progress.current is step or status == "CANCELLED"):
                    if status == "CANCELLED" and progress.current.phase == "cleanup":
                        return
                    progress.end_step(status, reason, timed_out=timed_out)
                await self._move_on()
        finally:
            self._is_halting = False

    async def close(self) -> None:
        await self._studio.close()
        self.run.workers -= 1
        if self._http and self._flight and not self._flight.done():
            # What is still under way may yet be recorded as late.
            http = self._http
            self._flight.add_done_callback(lambda _: asyncio.ensure_future(http.close()))
        elif self._http:
            await self._http.close()
        if self._chromium and not await self._closes(self._chromium.close()):
            self.run.quarantine(_STUCK)

    async def _land(self) -> bool:
        """Whether nothing that may change the application is still under way."""
        if self._flight is None or (await asyncio.wait([self._flight], timeout=self.run.settings.grace_seconds))[0]:
            return True
        if self.progress and self.progress.in_flight and self.progress.in_flight.writes:
            return False
        self._flight.cancel()
        await asyncio.wait([self._flight])
        return True

    # The machinery

    async def _use(self, tool: str, work: Callable[[Progress, Call], None]) -> None:
        async def at_once(progress: Progress, call: Call) -> None:
            work(progress, call)

        await self._use_slowly(tool, at_once)

    async def _use_slowly(self, tool: str, work: Callable[[Progress, Call], Awaitable[T]]) -> T:
        async def recorded_work(progress: Progress) -> T:
            with progress.calling(tool) as call:
                try:
                    return await work(progress, call)
                except Unusable as error:
                    progress.end_step("BLOCKED", Text.plain(str(error)))
                    raise

        if self._is_halting or (self._flight and not self._flight.done()):
            raise Refused("An earlier call is still under way.")
        async with self._turn:
            progress = self.here
        # A driver that gives up on the call does not take the operation back.
        self._flight = flight = asyncio.create_task(recorded_work(progress))
        flight.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([flight])
        if not progress.current:
            await self.move_on()
        if flight.cancelled():
            raise Refused("The call was cut short.")
        return flight.result()

    async def move_on(self) -> None:
        """To the next instance, if the current one has no step left."""

        async def in_turn() -> None:
            async with self._turn:
                await self._move_on()

        await asyncio.shield(in_turn())

    async def _move_on(self) -> None:
        if self.progress is None or self.progress.current:
            return
        visit, self.visit = self.visit, None
        self._studio.cut()
        is_closed = visit is None or await self._closes(visit.tabs.context.close())
        if not is_closed:
            self.run.quarantine(_STUCK)
        if self._http:
            self._http.forget_cookies()
        self.progress.close([] if is_closed else [Finding(status="ERROR", reason=_STUCK)])
        self.begin()

    async def _closes(self, closing: Awaitable[None]) -> bool:
        task = asyncio.ensure_future(closing)
        # An error means that it is gone already.
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return bool((await asyncio.wait([task], timeout=self.run.settings.grace_seconds))[0])

    def _allowed(self) -> Collection[str]:
        """Between two definitions, the page keeps the origins of the last."""
        steps = self.progress.instance.steps if self.progress else []
        return next((step.origins for step in reversed(steps) if step.origins), ())

    async def _browser(self, progress: Progress) -> "Visit":
        if progress.step.kind != "browser":
            raise Refused("Define the step as a browser step first.")
        if self.visit is None:
            await asyncio.to_thread(importlib.import_module, "handrail.testing.browser.session")
            from handrail.testing.browser.chromium import Chromium
            from handrail.testing.browser.session import Visit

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
            self.visit = Visit(await self._chromium.fresh_tabs(), progress)
            self._studio.point_at(self.visit.tabs, progress.instance.id)
        return self.visit

    def _new_client(self) -> "Http":
        from handrail.testing.engine.requests import Http

        return Http(self.run.settings.load_seconds)

    async def _request(self, progress: Progress, call: Call, read: Read) -> JsonValue:
        request = read.request
        if progress.step.kind is None or request is None:
            raise Refused("An http capture needs a defined step and a `request`.")
        if request.writes and progress.step.addition:
            raise Refused("An added check can only read.")
        if request.cookies == "browser" and self.visit is None:
            raise Refused("This instance has opened no browser.")
        url, record = address(progress, request.url), recorded(progress, request)
        self._http = self._http or await asyncio.to_thread(self._new_client)
        cookies = await self.visit.cookies(url) if self.visit and request.cookies == "browser" else []
        built = self._http.build(request, url, filling(progress, origin_of(url)), cookies)
        self.run.vault.learn_from(dict(built.headers))
        fields = {"action": "request", "description": read.why, "writes": request.writes, **record}
        with progress.capturing(call, read, record["input"]) as capture:
            with progress.operating(call, **fields) as operation:
                progress.send(operation)
                reply = await self._http.send(built, writes=request.writes)
                operation.outcome = str(reply["status"])
            await progress.observe(capture, reply)
        progress.note(read)
        return reply
