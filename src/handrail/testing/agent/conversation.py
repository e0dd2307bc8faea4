"""What the person does to a run in a conversation: starting it, reviewing its plan, answering and stopping."""

import asyncio
import re
from contextlib import suppress
from typing import Literal

from handrail.core.errors import UserError
from handrail.core.events import TurnEnded
from handrail.core.feature import Output
from handrail.core.language import Text
from handrail.testing.agent import announcements, briefing
from handrail.testing.agent.lifecycle import Lifecycle
from handrail.testing.agent.model_driver import ModelDriver
from handrail.testing.errors import Refused
from handrail.testing.plan.model import Plan
from handrail.testing.reading.plans import PlanReading
from handrail.testing.replay.player import STOPPED
from handrail.testing.secrets.vault import REFERENCE
from handrail.testing.store.results import Finding

_CANCEL = re.compile(r"\W*(?:cancel|stop|abort|取消|停止|放弃|算了)(?: it| the test|测试)?\W*", re.IGNORECASE)

_NO_REVIEW = Text(
    "Not executed: this command needs your review, and nobody can be asked here. Use the web app, or `handrail test`.",
    "未执行：此命令需要您审核，但这里无法询问。请使用网页版，或 `handrail test`。",
)
_UNANSWERED = "Nobody answered. Go on if you can without inventing anything; otherwise fail the step, or end your turn."
_AGAIN = "Submit plans again for these cases only. The others are kept."
_WAIT = "The person has not approved. Wait for their message, then submit a new plan."


class Conversation:
    def __init__(self, lifecycle: Lifecycle, *, review: bool) -> None:
        self.lifecycle, self.run, self.worker = lifecycle, lifecycle.run, lifecycle.worker
        self.model_driver = ModelDriver(lifecycle)
        self.plan_reading = PlanReading(self.worker.reader)
        self.has_heard = False
        """The person has said something since the command."""
        self.is_dismissed = False
        """The person has seen how it ended."""
        self._host, self._session, self._replay = lifecycle.host, lifecycle.session, lifecycle.replay_driver
        self._review = review

    async def start(self) -> None:
        """If all is recorded and the person is there, their command waits for the result."""
        if self.lifecycle.has_model:
            await self.model_driver.start()
            return
        task = self.lifecycle.in_background(self._replay_alone())
        if self.lifecycle.is_attended:
            try:
                await asyncio.shield(task)
            except asyncio.CancelledError:
                # The page was reloaded or closed. The run is the workspace's, and goes on.
                self.lifecycle.is_abandoned = True
                raise

    async def _replay_alone(self) -> None:
        lifecycle = self.lifecycle
        with suppress(Refused):  # It was stopped during its review.
            await (self.model_driver.begin() if self.run.plan else self.submit(None))
        if lifecycle.phase == "review":  # The card was closed, so the person's next message says what to change.
            lifecycle.has_model = True
        elif lifecycle.phase == "over":
            await lifecycle.release()
        elif lifecycle.phase == "planning":  # The person wants the recorded plan changed.
            lifecycle.has_model = True
            await self.model_driver.start()

    # The plan, and the person's words

    async def submit(self, proposed: Plan | None) -> Output:
        read = await self._read(proposed) if proposed else None
        self._require_planning()
        plan = await asyncio.to_thread(self.run.draft, read)
        text = await asyncio.to_thread(announcements.plan_text, self.run, plan, for_review=self._review)
        self._require_planning()
        self.model_driver.skips_the_reply = True
        self.lifecycle.budget.stop()
        if not self._review:
            await self._host.show(self._session, Text.plain(text))
            return await self._freeze(plan, "announced")
        self.lifecycle.phase = "review"
        match await self._host.review(self._session, text):
            case Text(words) if _CANCEL.fullmatch(words):
                return Output(await self.lifecycle.call_off("CANCELLED"))
            case Text(words):
                return Output(f"The person asks for changes. Submit a new plan: {await self._hear(words)}")
            case "rejected":
                return Output(_WAIT, ends_turn=True)
            case "unavailable":
                return Output(await self.lifecycle.call_off("BLOCKED", _NO_REVIEW))
        return await self._freeze(plan, "approved")

    async def _read(self, proposed: Plan) -> Plan:
        try:
            accepted = await asyncio.to_thread(self.run.accept, proposed)
            self._require_planning()
            return await self.plan_reading.read(accepted)
        except Refused as faults:
            raise Refused(f"{faults}\n{_AGAIN}" if self.lifecycle.is_planning else str(faults)) from None

    async def ask(self, question: str) -> str:
        with self.lifecycle.budget.paused():
            answer = await self._host.ask(self._session, question)
        return f"The person says: {await self._hear(answer)}" if answer else _UNANSWERED

    async def person_spoke(self, words: str) -> None:
        if self.lifecycle.is_planning and _CANCEL.fullmatch(words):
            await self.lifecycle.call_off("CANCELLED")
        elif self.lifecycle.is_stoppable and self.lifecycle.has_model:
            await self._hear(words)

    async def _hear(self, words: str) -> str:
        """Take more of the person's words, and return them as the model may see them."""
        self.has_heard = True
        if self.lifecycle.phase == "review":
            if self.run.drafting.forget_recordings() and self.lifecycle.has_model:
                await self._host.notice(self._session, Text.plain(briefing.task(self.run)))
            self.lifecycle.phase = "planning"
            self.model_driver.expect_a_plan()
        shown = self.run.amend(words)
        for name in REFERENCE.findall(words):
            if name not in self.run.vault and (value := await self._host.secret(name)):
                self.run.vault.add({name: value})
        return shown

    async def _freeze(self, plan: Plan, how: Literal["approved", "announced"]) -> Output:
        try:
            await asyncio.to_thread(self.run.require_clear)  # A review can take days.
        except UserError as quarantine:
            return Output(await self.lifecycle.call_off("BLOCKED", quarantine.text))
        self._require_planning()
        self.run.freeze(plan, how)
        return Output(f"The plan is {how} and frozen.\n{await self.model_driver.begin()}")

    def _require_planning(self) -> None:
        if not self.lifecycle.is_planning:
            raise Refused("The run has ended.")

    # Stopping

    def turn_ended(self, event: TurnEnded) -> None:
        if event.how == "stopped" and self.lifecycle.phase == "stopping":
            self._halt()
        elif event.how == "stopped" and self.lifecycle.is_stoppable:
            self.lifecycle.in_background(self._stop())
        elif event.how == "failed" and self.lifecycle.is_stoppable and self.lifecycle.needs_the_model:
            self.lifecycle.in_background(self.model_driver.turn_failed(event.error))

    def stop(self) -> None:
        """As the Stop button does, whether or not a turn is running."""

        async def stop() -> None:
            await self._host.interrupt(self._session)
            await self._stop()

        if self.lifecycle.phase == "stopping":
            self._halt()
        elif self.lifecycle.is_stoppable:
            self.lifecycle.in_background(stop())

    def _halt(self) -> None:
        self.run.halt(Finding(status="CANCELLED", reason=STOPPED))
        self._replay.stop()

    async def _stop(self) -> None:
        if not self.lifecycle.has_ended:  # The last step may have finished while the turn was being ended.
            self._halt()
            self.lifecycle.phase = "stopping"
            await (self._replay.play() if self._replay.is_on else self.model_driver.stop())
        await self.model_driver.go_on(STOPPED)
