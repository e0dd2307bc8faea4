"""A model as a conversation's driver: telling it what is next, reminding it, and cutting it short."""

import math
from contextlib import suppress
from typing import Literal

from handrail.core.errors import UserError
from handrail.core.events import ModelAnswered
from handrail.core.language import Text
from handrail.testing.agent import briefing, handover
from handrail.testing.agent.lifecycle import Lifecycle
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.replay.player import SLOW_STEP, STOPPED, UNCLEAN
from handrail.testing.store.results import Finding, Step

_MOST_REMINDERS = {"planning": 1, "running": 2}
_CASES_IN_A_BUDGET = 10

_PLAN_NOW = "Submit a plan, or use test_ask."
_NO_PLAN = Text("Not executed: the model gave no plan.", "未执行：模型没有给出计划。")
_SLOW_PLAN = Text("Not executed: planning took more than {seconds:g} s.", "未执行：规划超过了 {seconds:g} 秒。")
_GAVE_UP = Text("The model stopped before the step was done.", "模型在步骤完成之前停止了。")
_TURN_FAILED = Text("The model's turn failed: {error}", "模型的回合失败：{error}")


class ModelDriver:
    def __init__(self, lifecycle: Lifecycle) -> None:
        self._lifecycle = lifecycle
        self._run, self._worker = lifecycle.run, lifecycle.worker
        self.skips_the_reply = False
        """The rest of the model's reply was written for a state that no longer holds."""
        self._step: Step | None = None
        self._instance_run: InstanceRun | None = None
        self._has_several = len(self._run.unplanned) > 1
        self._reminders = 0
        self._stops = 0

    async def start(self) -> None:
        """Have the model plan the run, or join one whose plan is frozen."""
        if not self._run.plan:
            self.expect_a_plan()
            await self._instruct(briefing.task(self._run) + handover.known_sign_ins(self._run))
            return
        work = await self.begin()
        if self._lifecycle.phase != "over":
            await self._instruct(f"{handover.preface(self._run)}\n{work}")

    def expect_a_plan(self) -> None:
        self._reminders = 0
        self._start_budget(self._planning_seconds)

    @property
    def _planning_seconds(self) -> float:
        cases = len({instance.case for instance in self._run.unplanned})
        return self._run.settings.planning_seconds * max(math.ceil(cases / _CASES_IN_A_BUDGET), 1)

    async def begin(self) -> str:
        self._lifecycle.phase = "running"
        self._worker.begin()
        return await self.next_work()

    async def next_work(self) -> str:
        """What the model is to do, after any recordings are played. Call this whenever a step may have ended."""
        lifecycle = self._lifecycle
        if has_replayed := lifecycle.replay_driver.has_work:
            lifecycle.budget.stop()
            await lifecycle.replay_driver.play()
        if not (instance_run := self._worker.instance_run):
            return await lifecycle.end()
        is_new, self._instance_run = instance_run is not self._instance_run, instance_run
        if is_new and self._has_several:
            await lifecycle.host.forget(lifecycle.session, handover.preface(self._run))
        work = self._assign(instance_run, in_full=is_new or instance_run.step is instance_run.instance.steps[0])
        return work + await handover.progress(self._worker, has_replayed=has_replayed)

    def _assign(self, instance_run: InstanceRun, *, in_full: bool) -> str:
        """The current step as the model is told it. A new step has a new budget and new reminders."""
        if instance_run.step is not self._step:
            self._step, self._reminders = instance_run.step, 0
            self._start_budget(self._run.settings.seconds_for(instance_run.step.phase))
        return briefing.position(instance_run, in_full=in_full)

    # What the model does

    def asked(self) -> None:
        self.skips_the_reply = False
        if not self._lifecycle.has_ended:
            with suppress(UserError):  # The next record that matters meets the same failure.
                self._run.record("model.asked")

    def answered(self, event: ModelAnswered) -> None:
        if not self._lifecycle.has_ended:
            with suppress(UserError):
                self._run.count_tokens(event.input_tokens, event.output_tokens)

    async def turn_stopping(self) -> None:
        """The model has stopped calling tools, and the host waits to hear whether that is right."""
        lifecycle = self._lifecycle
        if lifecycle.phase not in _MOST_REMINDERS or not lifecycle.needs_the_model:
            return
        self._reminders += 1
        if self._reminders <= _MOST_REMINDERS[lifecycle.phase]:
            todo = briefing.position(self._worker.active, in_full=False) if self._run.plan else _PLAN_NOW
            await self._instruct(f"The test is not finished. Go on with the tools.\n{todo}")
        elif lifecycle.phase == "planning":
            await lifecycle.call_off("ERROR", _NO_PLAN)
        else:
            await self._worker.cut_short("ERROR", _GAVE_UP)
            await self._instruct(f"{_GAVE_UP.en}\n{await self.next_work()}")

    async def turn_failed(self, error: str) -> None:
        reason = _TURN_FAILED.format(error=error)
        self._run.halt(Finding(status="BLOCKED" if self._run.plan else "ERROR", reason=reason))
        self._stops += 1
        # The model gets one more turn, for the clean-up.
        await (self._cut_short("ERROR", reason) if self._stops == 1 else self._cut_all_short(reason))
        await self.go_on(reason)

    # Cutting it short

    async def stop(self) -> None:
        """The clean-up still runs, unless this is the second time."""
        self._stops += 1
        await self._cut_short("CANCELLED", STOPPED)
        if self._stops > 1:
            await self._cut_all_short(UNCLEAN)

    async def go_on(self, reason: Text) -> None:
        """Start a turn for the work that is left, if any is."""
        lifecycle = self._lifecycle
        if not lifecycle.has_ended:  # Whoever else was waiting for a replay may have ended the run.
            lifecycle.phase, self._step, self.skips_the_reply = "running", None, True
            work = await self.next_work()
            if self._worker.instance_run:
                await lifecycle.host.interrupt(lifecycle.session, f"{reason.en}\n{work}")
                return
        await lifecycle.leave()

    def _start_budget(self, seconds: float) -> None:
        self._lifecycle.budget.start(seconds, lambda: self._lifecycle.in_background(self._time_is_up()))

    async def _time_is_up(self) -> None:
        if self._step:
            reason = SLOW_STEP.format(seconds=self._run.settings.seconds_for(self._step.phase))
            await self._cut_short("ERROR", reason, timed_out=True)
        else:
            reason = _SLOW_PLAN.format(seconds=self._planning_seconds)
            self._run.halt(Finding(status="ERROR", reason=reason))
        await self.go_on(reason)

    async def _cut_short(self, status: Literal["CANCELLED", "ERROR"], reason: Text, *, timed_out: bool = False) -> None:
        self._lifecycle.phase = "stopping"
        self._lifecycle.budget.stop()
        await self._worker.cut_short(status, reason, timed_out=timed_out)

    async def _cut_all_short(self, reason: Text) -> None:
        while self._worker.instance_run:
            await self._cut_short("ERROR", reason)

    async def _instruct(self, text: str) -> None:
        await self._lifecycle.host.instruct(self._lifecycle.session, text)
