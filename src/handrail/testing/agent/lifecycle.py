"""The phase of a run in one conversation, the work that it has going on, and how it ends."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.events import Events
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.modes import Completion
from handrail.core.support.tasks import Background
from handrail.testing.agent import announcements
from handrail.testing.agent.budget import Budget
from handrail.testing.agent.replay_driver import ReplayDriver
from handrail.testing.engine.run import Run
from handrail.testing.engine.worker import Worker
from handrail.testing.store.results import Finding, Results, Status

log = logging.getLogger(__name__)

Phase = Literal["planning", "review", "running", "stopping", "ending", "over"]

_CANCELLED = Text("The person cancelled the plan.", "用户取消了计划。")
_NO_RESULT = Text(
    "Test result: none, as the run could not be recorded. {error}", "测试结果：无，本次测试未能记录。{error}"
)
_OVER = (
    "The run is over, and Handrail's notice has the result. Tell the person in a few lines: the totals, each check "
    "that did not pass with actual against expected, and the report's path."
)


class Lifecycle:
    """It owns all that must be let go of at the end: the worker, the replay and the model's budget."""

    def __init__(
        self,
        host: Host,
        events: Events,
        session: Session,
        run: Run,
        release: Callable[[], Awaitable[None]],
        *,
        is_attended: bool,
    ) -> None:
        self.host, self.session, self.run = host, session, run
        self.worker = Worker(run, self._ask_aside)
        self.replay_driver = ReplayDriver(self.worker, partial(host.conversations.complete, session))
        self.budget = Budget()
        self.phase: Phase = "planning"
        self.is_attended = is_attended
        """A person is watching. If not, the model is not asked for a closing summary."""
        self.has_model = bool(run.unplanned)
        """A model takes part. If not, no turn is started, and the command itself waits for the result."""
        self.is_abandoned = False
        """The command that was waiting for the result has gone."""
        self.outcome: tuple[Results, Path] | Text | None = None
        """The results and the report, or why there are none. Only the run's last conversation has one."""
        self.closing: Text | None = None
        """What the person is told at the end."""
        self.release = release
        """Gives the conversation its own tools back."""
        self._events = events
        self._tasks = Background()

    @property
    def is_planning(self) -> bool:
        return self.phase in ("planning", "review")

    @property
    def is_stoppable(self) -> bool:
        return self.phase in ("planning", "review", "running")

    @property
    def has_ended(self) -> bool:
        return self.phase in ("ending", "over")

    @property
    def needs_the_model(self) -> bool:
        return self.has_model and not self.replay_driver.is_on

    async def _ask_aside(self, guidance: str, prompt: str, most_tokens: int) -> Completion | None:
        """Ask the second reader. The wait does not count against the driving model's time limit."""
        with self.budget.paused():
            return await self.host.conversations.complete(self.session, guidance, prompt, most_tokens)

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

    # Ending

    async def call_off(self, status: Status, reason: Text = _CANCELLED) -> str:
        """End a run that has no frozen plan."""
        self.run.halt(Finding(status=status, reason=reason))
        return await self.end()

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
        self.replay_driver.close()
        self.budget.stop()
        with suppress(UserError, OSError):
            await self.worker.close()
        self.run.claim.lock.release()

    async def leave(self) -> None:
        await self.host.interrupt(self.session)
        await self.release()

    async def end(self) -> str:
        if not self.has_ended:
            self.phase = "ending"
            self.budget.stop()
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
            # Shown after the turn, so that the conversation ends on Handrail's result and not the model's summary.
            if self.has_model or self.is_abandoned:
                await self.host.show(self.session, result, after_turn=True)
