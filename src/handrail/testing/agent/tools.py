"""The tools that a model has while it drives a run."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from pydantic import Field

from handrail.core.calls import ToolCall
from handrail.core.errors import UserError
from handrail.core.feature import Arguments, Output, Picture, Reply, Tool, declared, tool
from handrail.core.language import Text
from handrail.testing.agent import briefing
from handrail.testing.agent.additions import add_check
from handrail.testing.agent.capturing import binding_of, read_of
from handrail.testing.agent.conversation import Conversation
from handrail.testing.agent.opening import act, define_if_needed, first_page
from handrail.testing.engine.arguments import Action, Bind, Capturing, Define, GiveUp, Proposal
from handrail.testing.errors import Failed, Refused, Unusable
from handrail.testing.plan.model import Plan
from handrail.testing.store.ledger import LedgerFailed

GUIDANCE = Path(__file__).with_name("guidance.md").read_text(encoding="utf-8").strip()

_SKIPPED = Text.plain(
    "Skipped: it was written before the result above (a plan, or a failure). Read that, and send what is still needed."
)
_REPLAYING = Text.plain("Handrail is replaying a recording, and needs no help. End your turn.")
_STOPPING = Text.plain("The step is being stopped. Wait.")


class Question(Arguments):
    question: str = Field(min_length=1)


class Look(Arguments):
    search: str = ""
    """Only the lines that hold this."""
    part: int = Field(default=1, ge=1)
    screenshot: bool = False
    list_of: int | None = None
    """An element's number: shows the items that a count or a list capture of it would read."""


class Finish(Arguments):
    cancel: bool = False
    """The person has called the test off before approving its plan."""


class Tools:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._run, self._worker = conversation.run, conversation.worker

    @tool("test_submit_plan")
    async def submit_plan(self, call: ToolCall, args: Plan) -> Output:
        """Submit the plans that together cover every case once. After a refusal, send only those of the cases named."""
        return await self._conversation.submit(args)

    @tool("test_ask")
    async def ask(self, call: ToolCall, args: Question) -> str:
        """Ask the person for an expectation or an address that the task lacks."""
        return await self._conversation.ask(args.question)

    @tool("test_current")
    async def current(self, call: ToolCall, args: Arguments) -> str:
        """The phase, the current step with its checks, the observations so far, and what to do next."""
        if self._worker.instance_run:
            return briefing.state(self._worker.instance_run)
        return await self._conversation.model_driver.next_work() if self._run.plan else briefing.task(self._run)

    @tool("test_define_step")
    async def define_step(self, call: ToolCall, args: Define) -> str:
        """Only for a step that must contact a site which the task does not name."""
        await self._worker.define(args)
        return "Defined."

    @tool("test_act")
    async def act(self, call: ToolCall, args: Action) -> str:
        """One browser action. Waits until the page has settled, and shows what changed."""
        await define_if_needed(self._worker, "browser")
        try:
            await act(self._worker, args)
        except Failed as error:
            raise Failed(f"{error}\n{await self._news()}") from None
        return await self._news()

    @tool("test_page")
    async def page(self, call: ToolCall, args: Look) -> Output:
        """Show the whole page again, search it, or take a screenshot. It is no operation."""
        if not (browser_session := self._worker.browser_session):
            raise Refused("No page is open.")
        if args.list_of is not None:
            return Output(await browser_session.list_of(args.list_of))
        text, jpeg = (
            await browser_session.look(args.search, args.part),
            await browser_session.picture() if args.screenshot else None,
        )
        return Output(text, Picture(jpeg) if jpeg else None)

    @tool("test_bind_check")
    async def bind_check(self, call: ToolCall, args: Bind) -> str:
        """Say which part of an HTTP reply a check is about. For a page, test_capture with `check` does this too."""
        await define_if_needed(self._worker, "browser" if self._worker.browser_session else "api")
        await self._worker.bind(args)
        return "Bound."

    @tool("test_capture")
    async def capture(self, call: ToolCall, args: Capturing) -> str:
        """Have Handrail read the value for a check, or send an HTTP request. What is read for a check is final. If you
        do not know a reply's fields, capture it first: you are shown its shape, and can then bind the checks."""
        await define_if_needed(self._worker, "api" if args.request else "browser")
        instance_run = self._worker.active
        if bind := await binding_of(args, self._worker):
            await self._worker.bind(bind)
        read = read_of(args, instance_run)
        name = f"{instance_run.step.id}.{read.output}"
        value = await self._worker.capture(read)
        is_early = read.kind == "http" and bool(instance_run.current) and instance_run.hides_replies
        shown = await asyncio.to_thread(briefing.observed, self._run, value, only_shape=is_early)
        if read.kind == "visible" and isinstance(value, bool):
            return f"{name}: it is {'shown' if value else 'not shown'}."
        return (
            f"{name} has this shape (values are hidden until all checks are bound): {shown}"
            if is_early
            else f"{name} = {shown}"
        )

    @tool("test_finish_step")
    async def finish_step(self, call: ToolCall, args: Arguments) -> Output:
        """Have the step's checks computed, and get the next step."""
        return await self._end_step(self._worker.finish_step)

    @tool("test_fail_step")
    async def fail_step(self, call: ToolCall, args: GiveUp) -> Output:
        """Record that the step cannot be done, and get what is left to do."""
        return await self._end_step(lambda: self._worker.give_up(args))

    @tool("test_propose_checkpoint")
    async def propose_checkpoint(self, call: ToolCall, args: Proposal) -> str:
        """Add a check that the person's words call for and the plan lacks. It becomes a step that can only read."""
        await add_check(self._run, args, self._conversation.plan_reading)
        return "Added."

    @tool("test_finish")
    async def finish(self, call: ToolCall, args: Finish) -> str:
        """The totals. The run finishes by itself with its last step."""
        conversation = self._conversation
        if args.cancel and conversation.has_heard and not self._run.plan:
            return await conversation.lifecycle.call_off("CANCELLED")
        if conversation.lifecycle.phase != "over":
            raise Refused("Work remains. test_current says what.")
        return (
            str(conversation.lifecycle.outcome[0].totals)
            if isinstance(conversation.lifecycle.outcome, tuple)
            else "Your part is done."
        )

    async def _news(self) -> str:
        return await self._worker.browser_session.news() if self._worker.browser_session else ""

    async def _end_step(self, end: Callable[[], Awaitable[None]]) -> Output:
        conversation, instance_run = self._conversation, self._worker.active
        step, steps = instance_run.step, instance_run.instance.steps
        await end()
        # Calls that follow were meant for the next step, so they stand only if that is where the run is.
        passed_over = any(other.status != "PENDING" and not other.started for other in steps)
        conversation.model_driver.skips_the_reply |= passed_over or step.status == "ERROR"
        outcome = briefing.outcome(self._run, instance_run.instance, step)
        return Output(f"{outcome}\n{await conversation.model_driver.next_work()}")


def tools_of(conversation: Conversation) -> Sequence[Tool]:
    """Each behind the rules that hold for all of them."""

    def supervised(declared_tool: Tool) -> Callable[[ToolCall, Arguments], Awaitable[Reply]]:
        async def run(call: ToolCall, args: Arguments) -> Reply:
            if conversation.model_driver.skips_the_reply:
                raise UserError(_SKIPPED)
            if conversation.lifecycle.phase in ("stopping", "ending"):
                raise UserError(_STOPPING)
            if not conversation.lifecycle.needs_the_model:
                raise UserError(_REPLAYING)
            try:
                if conversation.lifecycle.phase == "over" and declared_tool.name != "test_finish":
                    raise Refused("The run is over.")
                reply = await declared_tool.body(call, args)
                if not isinstance(reply, Output):
                    return reply
                is_done = conversation.lifecycle.phase == "over" and not conversation.lifecycle.is_attended
                text = reply.text + await first_page(conversation.worker)
                return dataclasses.replace(reply, text=text, ends_turn=reply.ends_turn or is_done)
            except (LedgerFailed, OSError) as error:
                conversation.lifecycle.break_down(error)
                raise
            except (Refused, Failed, Unusable) as error:
                conversation.model_driver.skips_the_reply = True
                then = f"\n{await conversation.model_driver.next_work()}" if isinstance(error, Unusable) else ""
                raise UserError(Text.plain(conversation.run.vault.hide(str(error))[:8000] + then)) from None

        return run

    return [
        dataclasses.replace(declared_tool, body=supervised(declared_tool))
        for declared_tool in declared([Tools(conversation)], Tool)
    ]
