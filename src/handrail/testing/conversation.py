"""A run as one conversation lives it: from the task, through review, reminders, budgets and stops, to the result."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.events import Events, ModelAnswered, TurnEnded
from handrail.core.feature import Output
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.tasks import Background
from handrail.testing import announcements, briefing
from handrail.testing.budget import Budget
from handrail.testing.errors import Refused
from handrail.testing.plan import Plan
from handrail.testing.replay.player import SLOW_STEP, STOPPED, UNCLEAN, Player
from handrail.testing.results import Finding, Results, Status, Step
from handrail.testing.run import Run
from handrail.testing.vault import REFERENCE
from handrail.testing.worker import Worker

log = logging.getLogger(__name__)

Phase = Literal["planning", "review", "running", "stopping", "ending", "over"]

_CANCEL = re.compile(r"\W*(?:cancel|stop|abort|取消|停止|放弃|算了)(?: it| the test|测试)?\W*", re.IGNORECASE)
_MOST_REMINDERS = {"planning": 1, "running": 2}

_CANCELLED = Text("The person cancelled the plan.", "用户取消了计划。")
_NO_PLAN = Text("Not executed: the model gave no plan.", "未执行：模型没有给出计划。")
_SLOW_PLAN = Text("Not executed: planning took more than {seconds:g} s.", "未执行：规划超过了 {seconds:g} 秒。")
_NO_REVIEW = Text(
    "Not executed: this command needs your review, and nobody can be asked here. Use the web app, or `handrail test`.",
    "未执行：此命令需要您审核，但这里无法询问。请使用网页版，或 `handrail test`。",
)
_GAVE_UP = Text("The model stopped before the step was done.", "模型在步骤完成之前停止了。")
_TURN_FAILED = Text("The model's turn failed: {error}", "模型的回合失败：{error}")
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
        self.skips_the_reply = False
        """The rest of the model's reply was written for a state that no longer holds."""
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
        self._player = Player(self.worker, partial(host.conversations.complete, session))
        self._replaying: asyncio.Task[None] | None = None
        self._release = release
        self._events = events
        self._review = review
        self._budget = Budget(lambda: self._in_background(self._time_is_up()))
        self._step: Step | None = None
        self._reminders = 0
        self._stops = 0
        self._tasks = Background()

    async def start(self) -> None:
        """Plan the run, or join one whose plan is frozen."""
        if not self.has_model:
            await self._without_a_model()
        elif self.run.plan:
            work = await self._begin()
            if self.phase != "over":
                await self.host.instruct(
                    self.session, f"The test's plan is frozen. {briefing.setting(self.run)}\n{work}"
                )
        else:
            self._budget.start(self.run.settings.planning_seconds)
            await self.host.instruct(self.session, briefing.task(self.run))

    async def _without_a_model(self) -> None:
        async def replay() -> None:
            with suppress(Refused):  # It was stopped during its review.
                await (self._begin() if self.run.plan else self.submit(None))
            if self.phase == "review":  # The card was closed, and no turn is there to wait for more.
                await self.call_off("CANCELLED")
            if self.phase == "over":
                await self._release()
            elif self.phase == "planning":
                self.has_model = True
                await self.host.instruct(self.session, briefing.task(self.run))

        task = self._in_background(replay())
        if self.is_attended:
            try:
                await asyncio.shield(task)
            except asyncio.CancelledError:
                self.stop()
                raise

    @property
    def is_replaying(self) -> bool:
        return bool(self._replaying and not self._replaying.done())

    # What the model's tools lead to

    async def submit(self, proposed: Plan | None) -> Output:
        run = self.run
        plan = await asyncio.to_thread(run.draft, proposed)
        text = await asyncio.to_thread(announcements.plan_text, run, plan, for_review=self._review)
        if self.phase not in ("planning", "review"):
            raise Refused("The run has ended.")
        self.skips_the_reply = True
        self._budget.stop()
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
        with self._budget.paused():
            answer = await self.host.ask(self.session, question)
        return f"The person says: {await self._hear(answer)}" if answer else _UNANSWERED

    async def next_work(self) -> str:
        """What the model is to do now. Call this whenever a step may have ended."""
        if self.is_replaying or self._player.has_work:
            await self._replay()
        progress = self.worker.progress
        if progress is None:
            return await self._end()
        if progress.step is not self._step:
            self._step, self._reminders = progress.step, 0
            self._budget.start(self._seconds)
        return briefing.position(progress, in_full=progress.step is progress.instance.steps[0])

    async def _replay(self) -> None:
        """It goes on if the tool call that waits for it is cancelled."""
        self._budget.stop()
        if not (self._replaying and self.is_replaying):
            self._replaying = asyncio.create_task(self._player.play())
        await asyncio.shield(self._replaying)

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
            await self._leave()

        if self.outcome is None:
            self.phase = "ending"
            self.outcome = _NO_RESULT.format(error=error.text if isinstance(error, UserError) else repr(error))
            self._in_background(end(self.outcome))

    async def close(self) -> None:
        """Let go of everything, and record nothing."""
        if self._replaying:
            self._replaying.cancel()
        self._budget.stop()
        with suppress(UserError, OSError):
            await self.worker.close()
        self.run.claim.lock.release()

    # What happens in the conversation

    def model_asked(self) -> None:
        self.skips_the_reply = False
        if self.phase not in ("ending", "over"):
            with suppress(UserError):  # The next record that matters meets the same failure.
                self.run.record("model.asked")

    def model_answered(self, event: ModelAnswered) -> None:
        if self.phase not in ("ending", "over"):
            with suppress(UserError):
                self.run.count_tokens(event.input_tokens, event.output_tokens)

    async def person_spoke(self, words: str) -> None:
        if self.phase in ("planning", "review") and _CANCEL.fullmatch(words):
            await self.call_off("CANCELLED")
        elif self.phase in ("planning", "review", "running") and self.has_model:
            await self._hear(words)

    async def turn_stopping(self) -> None:
        """The model has stopped calling tools, and the host waits to hear whether that is right."""
        if self.phase not in _MOST_REMINDERS or self.is_replaying or not self.has_model:
            return
        self._reminders += 1
        if self._reminders <= _MOST_REMINDERS[self.phase]:
            todo = (
                briefing.position(self.worker.here, in_full=False)
                if self.run.plan
                else "Submit a plan, or use test_ask."
            )
            await self.host.instruct(self.session, f"The test is not finished. Go on with the tools.\n{todo}")
        elif self.phase == "planning":
            await self.call_off("ERROR", _NO_PLAN)
        else:
            await self.worker.cut_short("ERROR", _GAVE_UP)
            await self.host.instruct(self.session, f"{_GAVE_UP.en}\n{await self.next_work()}")

    def turn_ended(self, event: TurnEnded) -> None:
        if self.phase == "stopping" and event.how == "stopped":
            self._stop_again()
        elif event.how == "failed" and (self.is_replaying or not self.has_model):
            return
        elif self.phase in ("planning", "review", "running") and event.how in ("stopped", "failed"):
            self._in_background(self._stop() if event.how == "stopped" else self._fail(event.error))

    def stop(self) -> None:
        """As the Stop button does, whether or not a turn is running."""

        async def stop() -> None:
            await self.host.interrupt(self.session)
            await self._stop()

        if self.phase == "stopping":
            self._stop_again()
        elif self.phase in ("planning", "review", "running"):
            self._in_background(stop())

    # The ways of ending

    def _halt(self) -> None:
        self.run.halt(Finding(status="CANCELLED", reason=STOPPED))

    def _stop_again(self) -> None:
        self._halt()
        if self.is_replaying:
            self._player.stop()

    async def _stop(self) -> None:
        self._stops += 1
        self._halt()
        if self.is_replaying:
            self.phase = "stopping"
            self._player.stop()
            await self._replay()
        else:
            await self._cut_short("CANCELLED", STOPPED)
            if self._stops > 1:
                await self._cut_all_short(UNCLEAN)
        # Whoever else was waiting for a replay may have ended the run.
        await (self._leave() if self.phase in ("ending", "over") else self._go_on(STOPPED))

    async def _fail(self, error: str) -> None:
        reason = _TURN_FAILED.format(error=error)
        self.run.halt(Finding(status="BLOCKED" if self.run.plan else "ERROR", reason=reason))
        self._stops += 1
        # The model gets one more turn, for the clean-up.
        await (self._cut_short("ERROR", reason) if self._stops == 1 else self._cut_all_short(reason))
        await self._go_on(reason)

    async def _time_is_up(self) -> None:
        if self.run.plan:
            reason = SLOW_STEP.format(seconds=self._seconds)
            await self._cut_short("ERROR", reason, timed_out=True)
        else:
            reason = _SLOW_PLAN.format(seconds=self.run.settings.planning_seconds)
            self.run.halt(Finding(status="ERROR", reason=reason))
        await self._go_on(reason)

    async def _cut_short(self, status: Literal["CANCELLED", "ERROR"], reason: Text, *, timed_out: bool = False) -> None:
        self.phase = "stopping"
        self._budget.stop()
        await self.worker.cut_short(status, reason, timed_out=timed_out)

    async def _cut_all_short(self, reason: Text) -> None:
        while self.worker.progress:
            await self._cut_short("ERROR", reason)

    async def _go_on(self, reason: Text) -> None:
        """Start a turn for the work that is left, if any is."""
        self.phase, self._step, self.skips_the_reply = "running", None, True
        work = await self.next_work()
        await (self.host.interrupt(self.session, f"{reason.en}\n{work}") if self.worker.progress else self._leave())

    async def _freeze(self, plan: Plan, how: Literal["approved", "announced"]) -> Output:
        try:
            await asyncio.to_thread(self.run.require_clear)  # A review can take days.
        except UserError as quarantine:
            return Output(await self.call_off("BLOCKED", quarantine.text))
        if self.phase not in ("planning", "review"):
            raise Refused("The run has ended.")
        self.run.freeze(plan, how)
        return Output(f"The plan is {how} and frozen.\n{await self._begin()}")

    async def _begin(self) -> str:
        self.phase = "running"
        self.worker.begin()
        return await self.next_work()

    async def _end(self) -> str:
        if self.phase in ("ending", "over"):
            return _OVER
        self.phase = "ending"
        self._budget.stop()
        # A Stop that comes now must not leave the run half sealed.
        await asyncio.shield(self._in_background(self._seal()))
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

    async def _leave(self) -> None:
        await self.host.interrupt(self.session)
        await self._release()

    async def _hear(self, words: str) -> str:
        """Take more of the person's words, and return them as the model may see them."""
        self.has_heard = True
        if self.phase == "review":
            if self.run.forget_recordings() and self.has_model:
                await self.host.notice(self.session, Text.plain(briefing.task(self.run)))
            self.phase, self._reminders, self.run.has_changes = "planning", 0, True
            self._budget.start(self.run.settings.planning_seconds)
        shown = self.run.amend(words)
        for name in REFERENCE.findall(words):
            if name not in self.run.vault and (value := await self.host.secret(name)):
                self.run.vault.add({name: value})
        return shown

    @property
    def _seconds(self) -> float:
        settings = self.run.settings
        return settings.cleanup_seconds if self._step and self._step.phase == "cleanup" else settings.step_seconds

    def _in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def guarded() -> None:
            try:
                await work
            except Exception as error:
                if not isinstance(error, UserError | OSError):
                    log.exception("A test run failed")
                self.break_down(error)

        self._tasks.keep(task := asyncio.create_task(guarded()))
        return task
