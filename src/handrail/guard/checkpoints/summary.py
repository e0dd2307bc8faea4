"""A workspace's history and coverage, as people read them."""

from dataclasses import dataclass

from handrail.core.language import Text
from handrail.core.transcript import UndoKind
from handrail.guard.checkpoints.authorship import count_changes
from handrail.guard.checkpoints.model import Kind, Occasion, Turn
from handrail.guard.checkpoints.settings import MIB
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.undo.plan import shown

_EXAMPLES = 5

_START = Text("start of a turn", "回合开始")
_OPEN = Text("start of a turn that has not ended", "回合开始（尚未结束）")
_INTERRUPTED = Text("start of an interrupted turn", "回合开始（曾被中断）")
_JOB = Text("background job that outlasted its turn", "回合结束后仍在运行的后台任务")
_LABEL = Text("Conversation {conversation}, after: {message}", "对话 {conversation}，起因：{message}")
_UNPROMPTED = Text("Conversation {conversation}", "对话 {conversation}")
_SAVE = Text("before a destructive call", "破坏性调用之前")
_UNDO = Text("before an undo", "撤销之前")
_KINDS: dict[Text, UndoKind] = {_UNDO: "undo", _SAVE: "call", _JOB: "job"}

_TOTALS = Text(
    "Checkpoints cover {paths} files and folders here. Turns kept: {turns}. Space used: {size:.1f} MiB.",
    "检查点覆盖这里的 {paths} 个文件和文件夹。保留的回合：{turns}。占用空间：{size:.1f} MiB。",
)
_LINKED = Text(
    "Deleted files that undo can bring back still take {size:.1f} MiB. `handrail checkpoints --clear` frees that.",
    "可由撤销恢复的已删除文件仍占用 {size:.1f} MiB。`handrail checkpoints --clear` 可释放这些空间。",
)
_ON_DEMAND = Text(
    "Kept only when a call names them or there is room, {why} ({count}): {paths}",
    "仅在调用指名或空间允许时保存，{why}（{count}）：{paths}",
)
_PENDING = Text(
    "A checkpoint has not finished; what it has not reached is not covered yet.",
    "有一个检查点尚未完成，它还没有记录到的内容暂不在覆盖范围内。",
)
_UNCOVERED = Text("Not covered, {why} ({count}): {paths}", "未覆盖，{why}（{count}）：{paths}")
_WHY = {
    Kind.UNKNOWN: Text("changed during a checkpoint", "在记录检查点期间发生改动"),
    Kind.LARGE: Text("larger than maxFileBytes", "大于 maxFileBytes"),
    Kind.UNHASHED: Text("larger than maxFileBytes or past maxStoreBytes", "大于 maxFileBytes 或超出 maxStoreBytes"),
    Kind.OUTPUT: Text("large output folders", "较大的输出文件夹"),
    Kind.UNREADABLE: Text("unreadable", "无法读取"),
    Kind.SPECIAL: Text("not ordinary local files", "不是普通的本地文件"),
    Kind.NO_ROOM: Text("no room under maxStoreBytes or on the disk", "maxStoreBytes 或磁盘空间不足"),
    Kind.CROWDED: Text("folders past maxFiles", "超出 maxFiles 的文件夹"),
    Kind.REGENERABLE: Text("folders that a tool makes", "由工具生成的文件夹"),
}


@dataclass(frozen=True)
class Checkpoint:
    """A point that undo can go back to."""

    id: str
    time: float
    reason: Text
    changed: int
    """How many files and folders the turn or the undo changed, or how many the call named."""
    label: Text | None
    """Its conversation, and the person's message."""
    kind: UndoKind
    turn: Turn | None

    @property
    def turn_of(self) -> str:
        """The conversation's id, if this is the start of one of its turns."""
        return self.turn.session if self.turn and self.kind in ("turn", "job") else ""


def history(archive: Archive) -> list[Checkpoint]:
    turns = {turn.id: turn for turn in archive.ledger.turns()}
    found = []
    for record in reversed(archive.ledger.records(Occasion.START, Occasion.SAVE, Occasion.UNDO)):
        turn = turns.get(record.turn or record.id)
        if record.occasion is Occasion.UNDO:
            reason, changed = _UNDO, archive.index.count_changes_of(record.id)
        elif turn is None:
            continue
        elif record.occasion is Occasion.SAVE:
            reason, changed = _SAVE, len(record.scope)
        else:
            reason = (
                _JOB if turn.origin else _OPEN if turn.end is None else _INTERRUPTED if turn.interrupted else _START
            )
            changed = count_changes(archive, turn)
        kind = _KINDS.get(reason, "turn")
        found.append(Checkpoint(str(record.id), record.time, reason, changed, turn and label_of(turn), kind, turn))
    return found


def label_of(turn: Turn) -> Text:
    conversation = f'"{shown(turn.title)}"' if turn.title else turn.session
    return (_LABEL if turn.message else _UNPROMPTED).format(
        conversation=conversation, message=f'"{shown(turn.message)}"'
    )


def status(archive: Archive) -> Text:
    uncovered = archive.index.uncovered(_EXAMPLES)
    paths = archive.index.count() - sum(count for _, count, _ in uncovered)
    size = (archive.database.size() + archive.shelf.copied_bytes()) / MIB
    lines = [_TOTALS.format(paths=paths, turns=len(archive.ledger.turns()), size=size)]
    if linked := archive.shelf.linked_bytes():
        lines.append(_LINKED.format(size=linked / MIB))
    if archive.ledger.pending():
        lines.append(_PENDING)
    for kind, count, examples in uncovered:
        listed = ", ".join(map(shown, examples)) + (", ..." if count > len(examples) else "")
        if kind in _WHY:
            line = _ON_DEMAND if kind in (Kind.UNHASHED, Kind.OUTPUT) else _UNCOVERED
            lines.append(line.format(why=_WHY[kind], count=count, paths=listed))
    return Text.lines(*lines)
