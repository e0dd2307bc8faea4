"""Which changes an undo is about, and what the person should know besides."""

import time
from collections.abc import Iterator
from dataclasses import replace

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.guard.checkpoints.authorship import Work, changed_by_others, count_changes, work_of
from handrail.guard.checkpoints.model import ABSENT, ROOT, Occasion, Record, Turn, ancestors, within_any
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.summary import label_of
from handrail.guard.checkpoints.undo.plan import UndoPlan, no_such_checkpoint, shown
from handrail.guard.checkpoints.undo.planner import Circumstances, Planner

_RUNNING = Text("This turn is still running; these are its changes so far.", "这个回合仍在进行，以上是它目前的改动。")
_INTERRUPTED = Text(
    "This turn was interrupted. Files written after it was last seen running are left alone. "
    "Deletions cannot be dated, so if a call was running, files deleted since then come back too.",
    "这个回合曾被中断。在它最后一次运行之后写入的文件保持不动。删除操作无法确定时间，"
    "因此如果当时有调用在运行，之后删除的文件也会被恢复。",
)
_OVERRAN = Text(
    "A call ran before its checkpoint had finished, so some changes may be missing here, and no file is removed.",
    "有调用在检查点完成之前就已运行，因此这里可能缺少部分改动，也不会删除任何文件。",
)
_OVERLAPPED = Text(
    "Another conversation had a call running at the same time; what that changed meanwhile is included.",
    "同一时间另一个对话也有调用在运行，它在此期间的改动也包含在内。",
)
_INTERLEAVED = Text(
    "Someone else saved these between two calls, so they go back only to that version: {paths}",
    "以下文件在两次调用之间被他人保存过，因此只恢复到那个版本：{paths}",
)
_OUTWARD = Text("No undo takes this back, so it stays: {actions}", "以下操作无法撤销，因此保持原样：{actions}")
_JOB_WENT_ON = Text(
    "A background job went on after this turn. What changed meanwhile is checkpoint {id}.",
    "这个回合结束后仍有后台任务在运行。其间的改动记在检查点 {id} 中。",
)
_JOB = Text(
    "These changes came while a background job ran after its turn. Any that you made meanwhile are among them.",
    "这些改动发生在回合结束后、后台任务运行期间。你在此期间所做的改动也包含在内。",
)
_NOT_OURS = Text(
    "This conversation has changed no files here. Another one has: {label}\nTo undo that turn: /guard undo {id}",
    "本对话没有改动过这里的文件。另一个对话改动过：{label}\n如需撤销那个回合：/guard undo {id}",
)


def plan_undo(archive: Archive, checkpoint_id: str | None, session: str | None) -> UndoPlan:
    if checkpoint_id is None:
        turns = [turn for turn in reversed(archive.ledger.turns()) if not turn.origin]
        turns.sort(key=lambda turn: session not in (None, turn.session))
        if (last := next((turn for turn in turns if count_changes(archive, turn)), None)) is None:
            return UndoPlan(archive.workspace)
        if session not in (None, last.session):
            raise UserError(_NOT_OURS.format(label=label_of(last), id=last.id))
        checkpoint_id = str(last.id)
    is_number = checkpoint_id.isascii() and checkpoint_id.isdigit() and len(checkpoint_id) < 18
    record = archive.ledger.record(int(checkpoint_id)) if is_number else None
    if record and record.occasion is Occasion.UNDO:
        circumstances = Circumstances(ended=int(record.time * 1e9))
        return Planner(archive, work_of(archive, [record]), circumstances).plan(checkpoint_id)
    is_listed = record and record.occasion in (Occasion.START, Occasion.SAVE)
    if not (record and is_listed and (turn := archive.ledger.turn(record.turn or record.id))):
        raise UserError(no_such_checkpoint(checkpoint_id))
    return _plan_turn(archive, turn, record)


def _plan_turn(archive: Archive, turn: Turn, start: Record) -> UndoPlan:
    ledger, is_whole = archive.ledger, start.id == turn.id
    records = [record for record in ledger.authored_by(turn.id) if is_whole or record.id > start.id]
    work = _within(start.scope, work_of(archive, records))
    not_waited_for = (record for record in ledger.by_others_during(turn) if record.cutoff)
    overran = any(record.id == turn.id or not ledger.authors(record.id) for record in not_waited_for)
    circumstances = Circumstances(
        ended=turn.alive if turn.end else time.time_ns(),
        began=None if turn.is_timed else turn.began,
        by_others=changed_by_others(archive, turn).keys() if is_whole else (),
        may_remove=not overran,
    )
    plan = Planner(archive, work, circumstances).plan(str(start.id))
    is_shared = any(ledger.authors(record.id)[1:] and archive.index.has_changes(record.id) for record in records)
    plain = {
        _RUNNING: turn.end is None and not turn.origin,
        _JOB: turn.origin,
        _INTERRUPTED: turn.interrupted,
        _OVERRAN: overran,
        _OVERLAPPED: is_shared,
    }
    notes = [*plan.notes, *(note for note, applies in plain.items() if applies), *_notes(archive, turn, work, plan)]
    return replace(plan, notes=notes, label=label_of(turn))


def _notes(archive: Archive, turn: Turn, work: Work, plan: UndoPlan) -> Iterator[Text]:
    if interleaved := [shown(step.path) for step in plan.steps if step.path in work.interleaved]:
        yield _INTERLEAVED.format(paths=", ".join(interleaved[:20]))
    if turn.outward:
        yield _OUTWARD.format(actions="; ".join(turn.outward))
    for sequel in archive.ledger.turns():
        if sequel.origin == turn.id and count_changes(archive, sequel):
            yield _JOB_WENT_ON.format(id=sequel.id)


def _within(scope: list[str], work: Work) -> Work:
    """The changes at and below the scope's paths, and those to the folders that they need."""
    if ROOT in scope:
        return work
    named, above = set(scope), {folder for path in scope for folder in ancestors(path)}
    changes = {
        path: change
        for path, change in work.changes.items()
        if within_any(named, path) or (path in above and change.before != ABSENT)
    }
    return replace(work, changes=changes, git={}, outside_scope=work.changes.keys() - changes.keys())
