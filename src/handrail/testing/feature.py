"""Testing as the host meets it: four commands, and the events of the conversations that are running a test."""

import asyncio
import importlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core.calls import Session, ToolCall
from handrail.core.effects import Effect
from handrail.core.errors import UserError
from handrail.core.events import CallSettled, Events, ModelAnswered, ModelAsked, PersonSpoke, TurnEnded, TurnStopping
from handrail.core.feature import Feature, command, on
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.support.files import write_atomically
from handrail.core.verdicts import PASS, Verdict
from handrail.testing.engine.origins import origin_or_none
from handrail.testing.secrets.vault import NO_SECRET
from handrail.testing.settings import OFF, STORE, RunSettings, read_settings

if TYPE_CHECKING:
    from handrail.core.views import View
    from handrail.testing.agent.conversation import Conversation
    from handrail.testing.engine.run import Run, Submission
    from handrail.testing.inputs.commands import Command

_ENDED_RUNS_SHOWN = 4

_task_command = partial(command, may_hold_secrets=True)

_BUSY = Text("A test needs an idle conversation. Wait, or press Stop.", "测试需要空闲的对话。请等待，或点击停止。")
_STARTED = Text("{task}\nInstances: {count}. Records: {folder}", "{task}\n实例数：{count}。记录目录：{folder}")
_FOREIGN = Text(
    "The test would contact {origins}, which its task does not name.", "测试将访问 {origins}，而任务中没有提到它。"
)
_CONFINED = Verdict(
    "deny",
    "test-in-progress",
    Text("Only the test tools work during a test run.", "测试期间只能使用测试工具。"),
    Text("call test_current.", "请调用 test_current。"),
)


class Testing(Feature):
    def __init__(self, home: Path, host: Host, events: Events) -> None:
        self._home = home
        self._host = host
        self._conversations: dict[str, Conversation] = {}
        self._events = events
        self._ended: dict[str, Conversation] = {}
        self._tools: set[str] = set()

    def _latest(self, session: Session) -> "Conversation | None":
        """The session's run, or the one that it has just had."""
        return self._conversations.get(session.id) or self._ended.get(session.id)

    def views(self) -> Sequence["View"]:
        from handrail.testing.views import views

        return views(self._latest, self._home)

    # The person's commands

    @_task_command("test", Text("Run a test written in plain words", "运行用自然语言描述的测试"), hint="<task>")
    async def test(self, session: Session, line: str) -> Text:
        return await self._command("test", session, line)

    @_task_command(
        "test-plan",
        Text("Plan a test, and run it once you approve", "制定测试计划，批准后运行"),
        hint="<task> | --file <cases>",
    )
    async def test_plan(self, session: Session, line: str) -> Text:
        return await self._command("test-plan", session, line)

    @_task_command("test-run", Text("Run a file of test cases", "运行用例文件"), hint="<cases>")
    async def test_run(self, session: Session, line: str) -> Text:
        return await self._command("test-run", session, line)

    @_task_command(
        "test-data",
        Text("Run cases for each row of a CSV file", "按 CSV 的每一行运行用例"),
        hint="<csv> <task> | <csv> --file <cases>",
    )
    async def test_data(self, session: Session, line: str) -> Text:
        return await self._command("test-data", session, line)

    async def _command(self, name: "Command", session: Session, line: str) -> Text:
        def read() -> "Submission":
            from handrail.testing.engine.run import Submission
            from handrail.testing.inputs import parse_command

            workspace = Path(session.workspace)
            return Submission(f"/{name} {line}", parse_command(name, line, workspace), workspace)

        submission = await asyncio.to_thread(read)
        conversation = await self.start(session, submission, review=name in ("test-plan", "test-data"))
        if conversation.lifecycle.closing and not conversation.lifecycle.has_model:
            return conversation.lifecycle.closing
        run = conversation.run
        task = run.vault.hide(submission.command.partition(" ")[2])
        started = _STARTED.format(task=task, count=len(run.results.instances), folder=run.folder)
        return Text.plain(started.of(run.results.language))

    # Starting

    async def start(
        self,
        session: Session,
        submission: "Submission",
        *,
        review: bool = False,
        is_attended: bool = True,
        settings: RunSettings | None = None,
    ) -> "Conversation":
        await asyncio.to_thread(importlib.import_module, "handrail.testing.agent.tools")
        from handrail.testing.engine.run import CONVERSATION_FILE, Run
        from handrail.testing.store.quarantine import RunRegistry

        settings, registry = settings or read_settings(self._home), RunRegistry(self._home / STORE)
        if not settings.enabled:
            raise UserError(OFF)
        await self._make_way(session)
        await asyncio.to_thread(registry.require_clear)
        secrets = {name: await self._secret(name) for name in submission.secrets_under(settings)}
        language = await self._host.language(session, submission.batch.cases[0].text)
        run = await asyncio.to_thread(Run, submission, secrets, language, settings, registry)
        write_atomically(run.folder / CONVERSATION_FILE, session.id.encode(), durable=False)
        if is_attended:
            await self._host.entitle(
                session, run.vault.hide(submission.command)[:80], will_have_turn=bool(run.unplanned)
            )
        return await self.join(session, run, review=review, is_attended=is_attended)

    async def join(
        self, session: Session, run: "Run", *, review: bool = False, is_attended: bool = True
    ) -> "Conversation":
        """Have this conversation work on the run, beside any others."""
        from handrail.testing.agent.conversation import Conversation
        from handrail.testing.agent.lifecycle import Lifecycle
        from handrail.testing.agent.tools import GUIDANCE, tools_of

        release = partial(self._release, session)
        lifecycle = Lifecycle(self._host, self._events, session, run, release, is_attended=is_attended)
        conversation = Conversation(lifecycle, review=review)
        tools = tools_of(conversation)
        self._tools = {tool.name for tool in tools}
        if not await self._host.confine(session, tools, GUIDANCE):
            await conversation.lifecycle.close()
            raise UserError(_BUSY)
        self._conversations[session.id] = conversation
        await conversation.start()
        return conversation

    async def _make_way(self, session: Session) -> None:
        """A new test replaces one whose plan was not approved."""
        if await self._host.is_busy(session):
            raise UserError(_BUSY)
        if earlier := self._conversations.get(session.id):
            if earlier.lifecycle.phase not in ("review", "over"):
                raise UserError(_BUSY)
            if earlier.lifecycle.phase == "review":
                await earlier.lifecycle.call_off("CANCELLED")
            await self._release(session)

    async def _secret(self, name: str) -> str:
        if value := await self._host.secret(name):
            return value
        raise UserError(NO_SECRET.format(name=name))

    async def _release(self, session: Session) -> None:
        if conversation := self._conversations.pop(session.id, None):
            self._ended.pop(session.id, None)
            self._ended = dict([*self._ended.items(), (session.id, conversation)][-_ENDED_RUNS_SHOWN:])
            await self._host.release(session)

    # The gate

    async def judge(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        if not (conversation := self._conversations.get(call.session.id)):
            return PASS
        if call.tool not in self._tools:
            return _CONFINED
        if foreign := _foreign_origins(conversation, call):
            return Verdict(
                "ask", "test-origin", _FOREIGN.format(origins=conversation.run.vault.hide(", ".join(foreign)))
            )
        return PASS

    async def admit(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        if conversation := self._conversations.get(call.session.id):
            conversation.run.approved_origins += _foreign_origins(conversation, call)
        return PASS

    @on
    async def call_settled(self, event: CallSettled) -> None:
        if (conversation := self._conversations.get(event.call.session.id)) and event.outcome != "ran":
            conversation.model_driver.skips_the_reply = True
            if event.verdict.rule == "test-origin" and event.outcome != "failed" and conversation.worker.instance_run:
                conversation.worker.instance_run.was_refused_approval = True

    # The conversations' events

    @on
    async def model_asked(self, event: ModelAsked) -> None:
        if conversation := self._conversations.get(event.session.id):
            conversation.model_driver.asked()

    @on
    async def model_answered(self, event: ModelAnswered) -> None:
        if conversation := self._conversations.get(event.session.id):
            conversation.model_driver.answered(event)

    @on
    async def person_spoke(self, event: PersonSpoke) -> None:
        if conversation := self._conversations.get(event.session.id):
            await conversation.person_spoke(event.text)
        elif conversation := self._ended.get(event.session.id):
            conversation.is_dismissed = True

    @on
    async def turn_stopping(self, event: TurnStopping) -> None:
        if conversation := self._conversations.get(event.session.id):
            await conversation.model_driver.turn_stopping()
            if conversation.lifecycle.phase == "over":
                await self._release(event.session)

    @on
    async def turn_ended(self, event: TurnEnded) -> None:
        if conversation := self._conversations.get(event.session.id):
            conversation.turn_ended(event)
            if conversation.lifecycle.phase == "over":
                await self._release(event.session)

    async def close(self) -> None:
        for conversation in self._conversations.values():
            if conversation.lifecycle.phase != "over":
                await conversation.lifecycle.close()


def _foreign_origins(conversation: "Conversation", call: ToolCall) -> list[str]:
    instance_run, asked = conversation.worker.instance_run, call.args.get("origins")
    is_defining = call.tool == "test_define_step" and not conversation.model_driver.skips_the_reply
    if not (is_defining and instance_run and isinstance(asked, list)):
        return []
    known = conversation.run.origins(instance_run.instance)
    return [
        origin
        for url in asked
        if (origin := origin_or_none(conversation.run.vault.reveal(str(url)))) and origin not in known
    ]
