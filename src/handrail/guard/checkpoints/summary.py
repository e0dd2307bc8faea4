"""A workspace's history and coverage, as people read them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from handrail.core.language import Text
from handrail.guard.checkpoints.model import Kind, Occasion
from handrail.guard.checkpoints.settings import MIB
from handrail.guard.checkpoints.undo.plan import shown

if TYPE_CHECKING:
    from handrail.guard.checkpoints.store.archive import Archive

_EXAMPLES = 5

_START = Text("start of a turn", "回合开始")
_OPEN = Text("start of a turn that has not ended", "回合开始（尚未结束）")
_INTERRUPTED = Text("start of an interrupted turn", "回合开始（曾被中断）")
_SAVE = Text("before a destructive call", "破坏性调用之前")
_UNDO = Text("before an undo", "撤销之前")

_TOTALS = Text(
    "Checkpoints cover {paths} files and folders here. Turns kept: {turns}. Space used: {size:.1f} MiB.",
    "检查点覆盖这里的 {paths} 个文件和文件夹。保留的回合：{turns}。占用空间：{size:.1f} MiB。",
)
_PENDING = Text(
    "A checkpoint has not finished; what it has not reached is not covered yet.",
    "有一个检查点尚未完成，它还没有记录到的内容暂不在覆盖范围内。",
)
_UNCOVERED = Text("Not covered, {why} ({count}): {paths}", "未覆盖，{why}（{count}）：{paths}")
_WHY = {
    Kind.UNKNOWN: Text("changed during a checkpoint", "在记录检查点期间发生改动"),
    Kind.LARGE: Text("larger than maxFileBytes", "大于 maxFileBytes"),
    Kind.UNREADABLE: Text("unreadable", "无法读取"),
    Kind.SPECIAL: Text("not ordinary local files", "不是普通的本地文件"),
    Kind.NO_ROOM: Text("no room under maxStoreBytes or on the disk", "maxStoreBytes 或磁盘空间不足"),
    Kind.CROWDED: Text("folders past maxFiles", "超出 maxFiles 的文件夹"),
    Kind.REGENERABLE: Text("dependency and output folders", "依赖和输出文件夹"),
}
_NO_SUCH = Text(
    "This workspace has no checkpoint {id}. `handrail checkpoints` lists those it has.",
    "此工作区没有检查点 {id}。可用 `handrail checkpoints` 查看现有的检查点。",
)


@dataclass(frozen=True)
class Checkpoint:
    """A point that undo can go back to."""

    id: str
    time: float
    reason: Text
    changed: int
    """How many files and folders the turn or the undo changed, or how many were saved before the call."""


def history(archive: "Archive") -> list[Checkpoint]:
    turns = {turn.id: turn for turn in archive.ledger.turns()}
    found = []
    for record in reversed(archive.ledger.records(Occasion.START, Occasion.SAVE, Occasion.UNDO)):
        if turn := turns.get(record.id):
            reason = _OPEN if turn.end is None else _INTERRUPTED if turn.interrupted else _START
            changed = archive.index.count_changes_between(turn.id, turn.end) if turn.changed is None else turn.changed
        elif record.occasion is Occasion.UNDO or record.turn in turns:
            reason = _UNDO if record.occasion is Occasion.UNDO else _SAVE
            changed = archive.index.count_changes_of(record.id)
        else:
            continue
        found.append(Checkpoint(str(record.id), record.time, reason, changed))
    return found


def status(archive: "Archive") -> Text:
    uncovered = archive.index.uncovered(_EXAMPLES)
    paths = archive.index.count() - sum(count for _, count, _ in uncovered)
    lines = [_TOTALS.format(paths=paths, turns=len(archive.ledger.turns()), size=archive.database.size() / MIB)]
    if archive.ledger.pending():
        lines.append(_PENDING)
    for kind, count, examples in uncovered:
        listed = ", ".join(map(shown, examples)) + (", ..." if count > len(examples) else "")
        lines.append(_UNCOVERED.format(why=_WHY[kind], count=count, paths=listed))
    return Text.lines(*lines)


def no_such_checkpoint(checkpoint_id: str) -> Text:
    return _NO_SUCH.format(id=ascii(checkpoint_id[:40]))
