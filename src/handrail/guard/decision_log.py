"""What follows a ruling: the backup, the journal and the breaker's count."""

import asyncio
import dataclasses
import hashlib
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from handrail.core.calls import ToolCall
from handrail.core.effects import Delete, Kill, Link, Move, Read, Write, changed_targets
from handrail.core.events import Outcome
from handrail.core.language import Text
from handrail.core.support.clock import Clock
from handrail.core.support.masking import mask
from handrail.core.verdicts import PASS, Verdict
from handrail.guard.judging.policy import Ruling
from handrail.guard.judging.rules import Finding, found
from handrail.guard.records.backups import BackupFailed, back_up
from handrail.guard.records.journal import Entry
from handrail.guard.setup import Setup
from handrail.guard.subjects import verdict_of

log = logging.getLogger(__name__)

T = TypeVar("T")

_MOST_TARGETS = 20
_ACTIONS = {Read: "read", Write: "write", Delete: "delete", Move: "rename", Link: "link", Kill: "kill"}
_BACKED_UP = Text(
    "A backup is in {folder}. It holds only the protected files.", "备份位于 {folder}，其中只有受保护的文件。"
)


@dataclass(slots=True)
class _JudgedCall:
    """A judged call that has not settled yet."""

    setup: Setup
    call: ToolCall
    ruling: Ruling
    decision: str
    backup: Path | None
    record: tuple[Entry, int] | None = None
    """Its journal entry and that entry's number, once written."""


class DecisionLog:
    """Records are written in order on one thread. Only a call that may not run without its record waits for it."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._unsettled: dict[tuple[str, str], _JudgedCall] = {}
        self._writer = ThreadPoolExecutor(1, "journal")
        self._to_count = self._counted = 0

    async def open(self, setup: Setup, call: ToolCall, ruling: Ruling, *, allowed: bool) -> Verdict:
        """`allowed` says that the person has agreed already, so the gate is going to let the call through."""
        targets = list(dict.fromkeys(path for finding in ruling.stops for path in finding.backup))
        backup = None
        if targets and (allowed or ruling.verdict.decision == "ask"):
            try:
                backup = await asyncio.to_thread(self._back_up, setup, call, targets)
            except BackupFailed as failure:
                ruling, allowed = Ruling([found("backup-failed", failure.why), *ruling.findings]), False
        verdict = verdict_of(call, ruling)
        is_authorised = ruling.opinion is not None and verdict.decision == "pass"
        decision = "allowed-by-code" if allowed else "authorised" if is_authorised else verdict.decision
        judged = _JudgedCall(setup, call, ruling, decision, backup)
        self._unsettled[call.session.id, call.id] = judged
        if is_authorised:
            verdict = dataclasses.replace(verdict, decision="pass", is_waived=True, can_be_overruled=False)
        elif backup:
            verdict = dataclasses.replace(verdict, reason=Text.lines(verdict.reason, _BACKED_UP.format(folder=backup)))
        self._later(_write_pending, judged)
        needs_record = setup.journal.fault and ruling.verdict.decision == "ask"
        return unrecorded if needs_record and (unrecorded := await self.require_record(call)) is not PASS else verdict

    def ruling_on(self, call: ToolCall) -> Ruling | None:
        judged = self._unsettled.get((call.session.id, call.id))
        return judged.ruling if judged else None

    def was_stopped(self, call: ToolCall) -> bool:
        """Whether the call needed the person's word."""
        return bool((ruling := self.ruling_on(call)) and ruling.stops)

    async def require_record(self, call: ToolCall) -> Verdict:
        """Pass once the call's record is on the disk."""
        judged = self._unsettled[call.session.id, call.id]
        if await self.after_writing(lambda: judged.record) or not judged.setup.settings.journal_enabled:
            return PASS
        return Ruling([found("journal-unwritable", judged.setup.journal.fault or "")]).verdict

    def close(self, call: ToolCall, outcome: Outcome) -> None:
        if judged := self._unsettled.pop((call.session.id, call.id), None):
            self._later(_write_settled, judged, outcome)
            if outcome == "ran" and judged.ruling.watched:
                self._later(judged.setup.breaker.count, judged.ruling.watched)
                self._to_count += 1

    async def counted(self) -> None:
        """Wait until the breaker knows of every write that has run."""
        if (waited_for := self._to_count) > self._counted:
            await self.after_writing(lambda: None)
            self._counted = max(self._counted, waited_for)

    async def after_writing(self, read: Callable[[], T]) -> T:
        """Call `read` once everything so far has been written."""
        await asyncio.sleep(0)
        return await asyncio.wrap_future(self._writer.submit(read))

    def _later(self, write: Callable[..., None], *args: Any) -> None:
        def attempt() -> None:
            try:
                write(*args)
            except Exception:
                log.exception("The guard could not keep a record")

        # Waking the thread takes a while, so the answer goes out first.
        asyncio.get_running_loop().call_soon(self._writer.submit, attempt)

    def _back_up(self, setup: Setup, call: ToolCall, targets: Sequence[str]) -> Path | None:
        # The snapshot is an extra. It is the backup that decides whether the call may go on.
        with suppress(OSError):
            setup.snapshots.take("protected-write", call.session.id, force=True)
        return back_up(targets, setup.folder, setup.settings, self._clock)


def _write_pending(judged: _JudgedCall) -> None:
    if judged.setup.settings.journal_enabled and judged.ruling.leading:
        entry = _entry(judged, judged.ruling.leading)
        number = judged.setup.journal.open(entry, durable=bool(judged.ruling.stops) and judged.decision != "deny")
        judged.record = (entry, number) if number else None


def _write_settled(judged: _JudgedCall, outcome: Outcome) -> None:
    if judged.record:
        judged.setup.journal.settle(*judged.record, outcome)


def _entry(judged: _JudgedCall, leading: Finding) -> Entry:
    call, rule = judged.call, leading.rule
    effects = [finding.effect for finding in judged.ruling.stops or judged.ruling.findings if finding.effect]
    targets = [target for effect in effects for target in changed_targets(effect)]
    targets += [effect.target for effect in effects if isinstance(effect, Read)]
    paths = list(dict.fromkeys(target.path for target in targets if target.path))[:_MOST_TARGETS]
    command = call.args.get("command") or call.args.get("code") or call.args.get("text")
    return Entry(
        tool=call.tool,
        action=rule.id if rule.id.endswith("-script") else _ACTIONS.get(type(leading.effect), "other"),
        targets=tuple(map(mask, paths)),
        session=call.session.id,
        cwd=call.cwd,
        classification=rule.classification,
        decision=judged.decision,
        rule_id=rule.id,
        # A finding's subject can quote the command, so only the rule's own words are kept.
        reason=rule.reason.en.format(target="<target>"),
        command_digest=hashlib.sha256(str(command).encode(errors="replace")).hexdigest()[:12] if command else None,
        backup=str(judged.backup) if judged.backup else None,
    )
