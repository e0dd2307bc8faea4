"""A run as one conversation lives it: from the review of its plan to its result. A model or a replay drives it."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.events import Events, TurnEnded
from handrail.core.feature import Output
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.support.tasks import Background
from handrail.testing.agent import announcements, briefing
from handrail.testing.agent.model_driver import ModelDriver
from handrail.testing.agent.replay_driver import ReplayDriver
from handrail.testing.engine.run import Run
from handrail.testing.engine.worker import Worker
from handrail.testing.errors import Refused
from handrail.testing.plan.model import Plan
from handrail.testing.replay.player import STOPPED
from handrail.testing.secrets.vault import REFERENCE
from handrail.testing.store.results import Finding, Results, Status

log = logging.getLogger(__name__)

Phase = Literal["planning", "review", "running", "stopping", "ending", "over"]

_STOPPABLE = ("planning", "review", "running")
_CANCEL = re.compile(r"\W*(?:cancel|stop|abort|取消|停止|放弃|算了)(?: it| the test|测试)?\W*", re.IGNORECASE)

_CANCELLED = Text("The person cancelled the plan.", "用户取消了计划。")
_NO_REVIEW = Text(
    "Not executed: this command needs your review, and nobody can be asked here. Use the web app, or `handrail test`.",
    "未执行：此命令需要您审核，但这里无法询问。请使用网页版，或 `handrail test`。",
)
_NO_RESULT = Text(
    "Test result: none, as the run could not be recorded. {error}", "测试结果：无，本次测试未能记录。{error}"
)
_UNANSWERED = "Nobody answered. Go on if you can without inventing anything; otherwise fail the step, or end your turn."
_WAIT = "The person has not approved. Wait for their message, then submit a new plan."
_OVER = (
    "The run is over, and Handrail's notice has the result. Tell the person in a few lines: the totals, each check "
    "that did not pass with actual against expected, and the report's path."
)


class Conversation:
    def __init__(
        self,
        host: Host,
        events: Events,
        session: Session,
        run: Run,
        release: Callable[[], Awaitable[None]],
        *,
        review: bool,
        is_attended: bool,
    ) -> None:
        self.host, self.session, self.run = host, session, run
        self.worker = Worker(run)
        self.phase: Phase = "planning"
        self.is_attended = is_attended
        """Otherwise nobody reads the model's summary, so none is asked for."""
        self.outcome: tuple[Results, Path] | Text | None = None
        """The results and the report, or why there are none. Only the run's last conversation has one."""
        self.closing: Text | None = None
        """What the person is told at the end."""
        self.has_heard = False
        """The person has said something since the command."""
        self.is_dismissed = False
        """The person has seen how it ended."""
        self.has_model = bool(run.unplanned)
        """Otherwise there is no turn, and the command itself waits for the result."""
        self.release = release
        """Gives the conversation its own tools back."""
        self._events = events
        self._review = review
        self._tasks = Background()
        self.model_driver = ModelDriver(self)
        self._replay_driver = ReplayDriver(self)

    @property
    def is_planning(self) -> bool:
        return self.phase in ("planning", "review")

    @property
    def has_ended(self) -> bool:
        return self.phase in ("ending", "over")

    @property
    def needs_the_model(self) -> bool:
        return self.has_model and not self._replay_driver.is_on

    async def start(self) -> None:
        await (self.model_driver.start() if self.has_model else self._replay_driver.start())

    # The plan, and the person's words

    async def submit(self, proposed: Plan | None) -> Output:
        plan = await asyncio.to_thread(self.run.draft, proposed)
        text = await asyncio.to_thread(announcements.plan_text, self.run, plan, for_review=self._review)
        self._require_planning()
        self.model_driver.skips_the_reply = True
        self.model_driver.budget.stop()
        if not self._review:
            await self.host.show(self.session, Text.plain(text))
            return await self._freeze(plan, "announced")
        self.phase = "review"
        match await self.host.review(self.session, text):
            case Text(words) if _CANCEL.fullmatch(words):
                return Output(await self.call_off("CANCELLED"))
            case Text(words):
                return Output(f"The person asks for changes. Submit a new plan: {await self._hear(words)}")
            case "rejected":
                return Output(_WAIT, ends_turn=True)
            case "unavailable":
                return Output(await self.call_off("BLOCKED", _NO_REVIEW))
        return await self._freeze(plan, "approved")

    async def ask(self, question: str) -> str:
        with self.model_driver.budget.paused():
            answer = await self.host.ask(self.session, question)
        return f"The person says: {await self._hear(answer)}" if answer else _UNANSWERED

    async def person_spoke(self, words: str) -> None:
        if self.is_planning and _CANCEL.fullmatch(words):
            await self.call_off("CANCELLED")
        elif self.phase in _STOPPABLE and self.has_model:
            await self._hear(words)

    async def _hear(self, words: str) -> str:
        """Take more of the person's words, and return them as the model may see them."""
        self.has_heard = True
        if self.phase == "review":
            if self.run.drafting.forget_recordings() and self.has_model:
                await self.host.notice(self.session, Text.plain(briefing.task(self.run)))
            self.phase, self.run.has_changes = "planning", True
            self.model_driver.expect_a_plan()
        shown = self.run.amend(words)
        for name in REFERENCE.findall(words):
            if name not in self.run.vault and (value := await self.host.secret(name)):
                self.run.vault.add({name: value})
        return shown

    async def _freeze(self, plan: Plan, how: Literal["approved", "announced"]) -> Output:
        try:
            await asyncio.to_thread(self.run.require_clear)  # A review can take days.
        except UserError as quarantine:
            return Output(await self.call_off("BLOCKED", quarantine.text))
        self._require_planning()
        self.run.freeze(plan, how)
        return Output(f"The plan is {how} and frozen.\n{await self.begin()}")

    def _require_planning(self) -> None:
        if not self.is_planning:
            raise Refused("The run has ended.")

    # Running

    async def begin(self) -> str:
        self.phase = "running"
        self.worker.begin()
        return await self.next_work()

    async def next_work(self) -> str:
        """What the model is to do, after any recordings are played. Call this whenever a step may have ended."""
        if self._replay_driver.has_work:
            self.model_driver.budget.stop()
            await self._replay_driver.play()
        instance_run = self.worker.instance_run
        return self.model_driver.assign(instance_run) if instance_run else await self._end()

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def guarded() -> None:
            try:
                await work
            except Exception as error:
                if not isinstance(error, UserError | OSError):
                    log.exception("A test run failed")
                self.break_down(error)

        self._tasks.keep(task := asyncio.create_task(guarded()))
        return task

    # Stopping

    def turn_ended(self, event: TurnEnded) -> None:
        if event.how == "stopped" and self.phase == "stopping":
            self._halt()
        elif event.how == "stopped" and self.phase in _STOPPABLE:
            self.in_background(self._stop())
        elif event.how == "failed" and self.phase in _STOPPABLE and self.needs_the_model:
            self.in_background(self.model_driver.turn_failed(event.error))

    def stop(self) -> None:
        """As the Stop button does, whether or not a turn is running."""

        async def stop() -> None:
            await self.host.interrupt(self.session)
            await self._stop()

        if self.phase == "stopping":
            self._halt()
        elif self.phase in _STOPPABLE:
            self.in_background(stop())

    def _halt(self) -> None:
        self.run.halt(Finding(status="CANCELLED", reason=STOPPED))
        self._replay_driver.stop()

    async def _stop(self) -> None:
        if not self.has_ended:  # The last step may have finished while the turn was being ended.
            self._halt()
            self.phase = "stopping"
            await (self._replay_driver.play() if self._replay_driver.is_on else self.model_driver.stop())
        await self.model_driver.go_on(STOPPED)

    # Ending

    async def call_off(self, status: Status, reason: Text = _CANCELLED) -> str:
        """End a run that has no frozen plan."""
        self.run.halt(Finding(status=status, reason=reason))
        return await self._end()

    def break_down(self, error: Exception) -> None:
        """The records cannot be kept. The run is left unfinished, for the next one to find and seal."""

        async def end(outcome: Text) -> None:
            await self.close()
            self.phase = "over"
            await self._announce(outcome)
            await self.leave()

        if self.outcome is None:
            self.phase = "ending"
            self.outcome = _NO_RESULT.format(error=error.text if isinstance(error, UserError) else repr(error))
            self.in_background(end(self.outcome))

    async def close(self) -> None:
        """Let go of everything, and record nothing."""
        self._replay_driver.close()
        self.model_driver.budget.stop()
        with suppress(UserError, OSError):
            await self.worker.close()
        self.run.claim.lock.release()

    async def leave(self) -> None:
        await self.host.interrupt(self.session)
        await self.release()

    async def _end(self) -> str:
        if not self.has_ended:
            self.phase = "ending"
            self.model_driver.budget.stop()
            # A Stop that comes now must not leave the run half sealed.
            await asyncio.shield(self.in_background(self._seal()))
        return _OVER

    async def _seal(self) -> None:
        await self.worker.close()
        if not self.run.workers and not self.run.is_sealed:
            self.run.is_sealed = True
            self.outcome = await asyncio.to_thread(self.run.seal)
        self.phase = "over"
        if isinstance(self.outcome, tuple):
            results, report = self.outcome
            origin = await self.host.web_address()
            link = origin and f"{origin}/{announcements.report_address(self.session, results.id)}"
            await self._announce(Text.plain(announcements.closing_text(results, report, link)))
            await self._events.publish(announcements.finished(self.session, results, report))

    async def _announce(self, result: Text) -> None:
        self.closing = result
        if self.is_attended:
            await self.host.notice(self.session, result)
            # The last word is not the model's.
            if self.has_model:
                await self.host.show(self.session, result, after_turn=True)
