"""The guard as the host meets it: its say at the gate, its tools, its command and its routines."""

import asyncio
import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from handrail.core.authoriser import Assessment, Authoriser
from handrail.core.calls import Session, ToolCall
from handrail.core.effects import Effect
from handrail.core.errors import UserError
from handrail.core.events import (
    ApprovalOpened,
    CallSettled,
    Events,
    JobEnded,
    JobStarted,
    Noted,
    PersonSpoke,
    SessionDescribed,
    SessionOpened,
    TurnEnded,
    TurnStarted,
    TurnStopping,
)
from handrail.core.feature import Arguments, Feature, command, on, tool
from handrail.core.gate import Analyse, effects_of
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.requests.service import Requests
from handrail.core.support.clock import Clock
from handrail.core.support.settings import Followed
from handrail.core.support.threads import on_a_thread
from handrail.core.verdicts import PASS, Verdict
from handrail.guard import answering, status, undoing
from handrail.guard.checkpoints import Checkpoints, Fate, UndoPlan
from handrail.guard.decision_log import DecisionLog
from handrail.guard.judging.policy import Ruling
from handrail.guard.judging.rules import found
from handrail.guard.recording import Recording, may_write
from handrail.guard.settings import STORE, GuardSettings, read_settings
from handrail.guard.setup import Setup
from handrail.guard.storage.inspection import InspectArgs, inspect_storage
from handrail.guard.storage.report import Report
from handrail.guard.storage.summary import summarise
from handrail.guard.subjects import verdict_of
from handrail.guard.undo_points import UndoPoints

if TYPE_CHECKING:
    from handrail.core.views import View

log = logging.getLogger(__name__)

_HINT = f"status | {answering.HINT} | checkpoints | undo [id] [--yes] | snapshot"
_USAGE = Text(f"Usage: /guard {_HINT}", f"用法：/guard {_HINT}")
_SNAPSHOT_TAKEN = Text("Storage snapshot: {folder}", "存储快照：{folder}")
_SNAPSHOTS_OFF = Text("Snapshots are switched off (snapshotEnabled).", "快照已关闭（snapshotEnabled）。")
_UNDONE = Text(
    "The person has undone changes to the workspace. Read files again before relying on them.",
    "用户撤销了对工作区的改动。依赖文件内容之前请重新读取。",
)
_NOTE_OF_UNDO = Text("Checkpoint {id} was undone.", "已撤销检查点 {id}。")
_NO_LONGER_HELD = Text("{path} can no longer be set aside for undo.", "{path} 已无法再保存以供撤销。")
_AGAIN = Text("make the call again.", "请重新发起调用。")
_KEPT = Text("Handrail keeps its last valid rules. {problem}", "Handrail 沿用上一次有效的规则。{problem}")
_ASKING = Text(
    "Handrail asks about every file and shell call. {problem}", "Handrail 将对每个文件和命令调用进行询问。{problem}"
)


class JournalArgs(Arguments):
    action: Literal["status", "recent", "rollback"] = "status"
    """`rollback` only prints the manual steps."""
    limit: int = Field(default=20, ge=1, le=100)
    """Records for `recent`."""
    snapshot: str = ""
    """The snapshot for `rollback`; the newest sound one by default."""


class Guard(Feature):
    guidance = Path(__file__).with_name("guidance.md").read_text(encoding="utf-8").strip()

    def __init__(
        self,
        places: Places,
        analyse: Analyse,
        host: Host,
        events: Events,
        requests: Requests,
        clock: Clock = time.time,
        *,
        authoriser: Authoriser | None = None,
    ) -> None:
        self._places = places
        self._analyse = analyse
        self._authoriser = authoriser
        self._host = host
        self._events = events
        self._requests = requests
        self._clock = clock
        self._settings = Followed(Path(places.dsh_home), STORE, read_settings)
        self._has_rules = False
        """Whether valid settings stand."""
        self.setup = self._build(self._standing())
        self._decisions = DecisionLog(clock)
        self._recording = Recording(self._checkpoints, places.paths)
        self.workspace = self._recording.workspace
        self.undo_points = UndoPoints(self._checkpoints, self.workspace).of
        self._offers: dict[str, str] = {}
        """The checkpoint whose undo each conversation has previewed, and not yet carried out."""
        self.undoer = undoing.Undoing(self._checkpoints, self.workspace, self.undo, clock)

    # The gate

    async def judge(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        setup = await self.current()
        if not setup.settings.enabled:
            return PASS
        await self._decisions.counted()
        ruling = await self._rule(setup, call, effects)
        if not self._has_rules and (effects or call.runs_code or call.only_looks):
            ruling = Ruling([*ruling.findings, found("invalid-settings", self._settings.problem or "")])
        if not ruling.findings:
            return PASS
        ruling = await self._refer(call, effects, ruling)
        allowed = await self._is_allowed(call, effects, ruling)
        return await self._decisions.open(setup, call, ruling, allowed=allowed)

    async def assess(self, call: ToolCall) -> Assessment:
        setup = await self.current()
        return await on_a_thread(lambda: setup.assess(call, effects_of(call, self._analyse)))

    async def admit(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        if may_write(call) and not self._recording.is_open(call) and (broken := await self._keep(call, effects)):
            return broken
        self._recording.admit(call)
        return await self._decisions.require_record(call) if self._decisions.was_stopped(call) else PASS

    @on
    async def settle(self, event: CallSettled) -> None:
        self._recording.close(event.call, event.outcome)
        self._decisions.close(event.call, event.outcome)

    @on
    async def approval_opened(self, event: ApprovalOpened) -> None:
        # The host's own questions come after `admit`, when the call can no longer be opened again.
        if not self._recording.is_admitted(event.call):
            self._recording.close(event.call)

    @on
    async def job_started(self, event: JobStarted) -> None:
        self._recording.start_job(event)

    @on
    async def job_ended(self, event: JobEnded) -> None:
        self._recording.end_job(event)

    # Tools

    @tool("guard_inspect", concurrent=True)
    async def inspect(self, call: ToolCall, args: InspectArgs) -> Text:
        """Read-only evidence about DSH's own storage: workspaces, and which session folders are conversations and
        which are hidden subagent records. Use it before judging that anything is lost or broken."""
        return summarise(await self.storage(args))

    @tool("guard_journal", concurrent=True)
    async def journal(self, call: ToolCall, args: JournalArgs) -> Text:
        """Read the guard's status, its recent decisions, or the manual steps for restoring DSH's storage."""
        setup = await self.current()
        if args.action == "recent":
            return await self._decisions.after_writing(lambda: status.recent(setup, args.limit))
        if args.action == "rollback":
            return await asyncio.to_thread(status.rollback_steps, setup, self._places.dsh_home, args.snapshot)
        return await self._status(call.session)

    # The person's command

    @command("guard", Text("Guard status, requests and undo", "守卫状态、请求与撤销"), hint=_HINT)
    async def guard(self, session: Session, line: str) -> Text:
        setup, workspace = await self.current(), await self.workspace(session)
        match line.split():
            case [] | ["status"]:
                return await self._status(session)
            case ["requests" | "allow" | "deny" | "withdraw", *_] as words:
                return await answering.run(self._requests.answers, session, words)
            case ["checkpoints"]:
                return await asyncio.to_thread(undoing.listing, setup.checkpoints, workspace)
            case ["undo", *words]:
                plan = await asyncio.to_thread(undoing.planned, setup.checkpoints, workspace, session, words)
                if plan.checkpoint_id and not plan.is_empty:
                    self._offers[session.id] = plan.checkpoint_id
                return await self.undo(session, plan) if "--yes" in words else undoing.offer(plan)
            case ["snapshot"]:
                folder = await asyncio.to_thread(setup.snapshots.take, "request", session.id, force=True)
                return _SNAPSHOT_TAKEN.format(folder=folder) if folder else _SNAPSHOTS_OFF
        raise UserError(_USAGE)

    # For the command and the views alike

    async def undo(self, session: Session, plan: UndoPlan) -> Text:
        self._offers.pop(session.id, None)
        report = await asyncio.to_thread(self.setup.checkpoints.undo, plan)
        if not plan.is_empty:
            await self._host.notice(session, _UNDONE)
            await self._events.publish(Noted(session, _NOTE_OF_UNDO.format(id=plan.checkpoint_id)))
        return report

    async def storage(self, args: InspectArgs) -> Report:
        ports, version = (await self.current()).settings.ports, self._host.version
        home = self._places.dsh_home
        return await asyncio.to_thread(inspect_storage, home, args, ports=ports, version=version, live=True)

    async def _checkpoints(self) -> Checkpoints:
        return (await self.current()).checkpoints

    def views(self) -> Sequence["View"]:
        from handrail.guard.views import Banner, CheckpointsView, Protection, StorageView, settings_views

        return [
            Protection(self._in_force, self.workspace),
            Banner(self._host, self._in_force, self._offers),
            CheckpointsView(self._checkpoints, self.workspace, self.undoer),
            StorageView(self.storage),
            *settings_views(Path(self._places.dsh_home)),
        ]

    # Routines

    @on
    async def session_opened(self, event: SessionOpened) -> None:
        await self._snapshot("agent-created", event.session)

    @on
    async def turn_started(self, event: TurnStarted) -> None:
        session = event.session
        self.undoer.turn_started(session)
        self._recording.start_turn(session)
        self._offers.pop(session.id, None)
        _, warning = await self._in_force()
        if warning and not session.is_subagent:
            await self._host.show(session, warning, after_turn=True)

    @on
    async def turn_stopping(self, event: TurnStopping) -> None:
        session = event.session
        await self._recording.stop_turn(session, for_good=False)
        await self._snapshot("turn-end", session)
        if not session.is_subagent and (fault := self.setup.checkpoints.fault(await self.workspace(session))):
            await self._host.show(session, fault, after_turn=True)

    @on
    async def turn_ended(self, event: TurnEnded) -> None:
        self._recording.stop_turn(event.session, for_good=True)

    @on
    async def person_spoke(self, event: PersonSpoke) -> None:
        self.undoer.person_spoke(event.session)
        self._recording.label(event.session, message=event.text)

    @on
    async def session_described(self, event: SessionDescribed) -> None:
        self._recording.label(event.session, title=event.title)

    async def close(self) -> None:
        await self._recording.finish()
        await self._decisions.after_writing(lambda: None)
        await self.setup.checkpoints.close()

    async def _rule(self, setup: Setup, call: ToolCall, effects: Sequence[Effect]) -> Ruling:
        """Judge by what checkpoints would hold. Then set that aside, and judge again if the ruling may not stand."""

        def foresee() -> tuple[Ruling, dict[str, Fate] | None]:
            ruling = setup.policy.rule(call, effects)
            is_needed = may_write(call) and (not ruling.stops or (ruling.doomed and ruling.verdict.decision == "ask"))
            return ruling, setup.policy.stakes(call, effects, ruling) if is_needed else None

        ruling, stakes = await on_a_thread(foresee)
        if stakes is not None:
            kept = await self._recording.open(call, effects, stakes, is_grave=bool(ruling.stops))
            if ruling.stops or not ruling.stands_with(kept):
                ruling = await on_a_thread(setup.policy.rule, call, effects, kept)
            if ruling.stops:
                self._recording.close(call)
        return ruling

    async def _keep(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
        """Set aside for a call that had to wait or was not judged. Refuse it if less is held than was promised."""
        ruling = self._decisions.ruling_on(call) or Ruling()
        stakes = await on_a_thread(self.setup.policy.stakes, call, effects, ruling)
        is_warned = any(finding.rule.id == "no-checkpoint" for finding in ruling.stops)
        kept = await self._recording.open(call, effects, stakes, is_grave=bool(ruling.stops), regardless=is_warned)
        if kept.is_unfinished and not is_warned:
            return Ruling([found("no-checkpoint", call.session.workspace)]).verdict
        if not is_warned and (lost := [path for path in ruling.promised if not kept.holds(path)]):
            return Verdict("deny", "changed-while-asking", _NO_LONGER_HELD.format(path=lost[0]), _AGAIN)
        return None

    async def _refer(self, call: ToolCall, effects: Sequence[Effect], ruling: Ruling) -> Ruling:
        if self._authoriser and ruling.is_hard:
            await self._authoriser.witness(call)
        if not (self._authoriser and (risk := ruling.risk)):
            return ruling
        if await self._is_allowed(call, effects, ruling.referred()):  # The person's own word outranks any opinion.
            return ruling.referred()
        if (opinion := await self._authoriser.authorise(call, risk)) is None:
            return ruling
        is_stale = opinion.decision == "pass" and await on_a_thread(effects_of, call, self._analyse) != effects
        return ruling.referred(None if is_stale else opinion)

    async def _is_allowed(self, call: ToolCall, effects: Sequence[Effect], ruling: Ruling) -> bool:
        if not (ruling.stops and ruling.waivable) or ruling.verdict.decision == "pass":
            return False
        return await self._requests.covers(call, effects, verdict_of(call, ruling))

    async def current(self) -> Setup:
        settings = self._standing()
        if settings is not self.setup.settings and settings != self.setup.settings:
            old, self.setup = self.setup, self._build(settings)
            await old.checkpoints.close()
        return self.setup

    async def _in_force(self) -> tuple[Setup, Text | None]:
        """The setup, with a warning if the settings file is faulty that says which rules apply meanwhile."""
        setup, problem = await self.current(), self._settings.problem
        return setup, problem and (_KEPT if self._has_rules else _ASKING).format(problem=problem)

    def _standing(self) -> GuardSettings:
        valid = self._settings.current()
        # A faulty edit may be the one that switches the guard back on.
        self._has_rules = valid is not None and (valid.enabled or not self._settings.problem)
        return valid if valid and self._has_rules else GuardSettings()

    def _build(self, settings: GuardSettings) -> Setup:
        return Setup.of(self._places, settings, self._clock, self._host.pid, self._host.version)

    async def _status(self, session: Session) -> Text:
        await self._decisions.after_writing(lambda: None)
        workspace = await self.workspace(session)
        return await asyncio.to_thread(status.describe, self.setup, workspace, self._settings.problem)

    async def _snapshot(self, reason: str, session: Session) -> None:
        if (setup := await self.current()).settings.enabled:
            try:
                await asyncio.to_thread(setup.snapshots.take, reason, session.id)
            except OSError as error:
                log.warning("No storage snapshot was taken: %s", error)
