"""What an undo would do or has done, and how that reads."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from handrail.core.language import Text
from handrail.guard.checkpoints.model import ABSENT, Change

_LISTED = 200

_NOTHING = Text(
    "Nothing to undo: no recorded turn has changed files here.", "没有可撤销的内容：这里没有改动过文件的回合记录。"
)
_NO_STEPS = Text(
    "Nothing to restore for checkpoint {id}. `handrail checkpoints` lists the earlier ones.",
    "检查点 {id} 没有需要恢复的内容。更早的检查点可用 `handrail checkpoints` 查看。",
)
_WOULD = Text("Undoing checkpoint {id} in {workspace} would:", "在 {workspace} 中撤销检查点 {id} 将会：")
_DID = Text("Undid checkpoint {id}:", "已撤销检查点 {id}：")
_REDO = Text(
    "To take this back, undo checkpoint {id}: handrail undo {id}", "如需反悔，请撤销检查点 {id}：handrail undo {id}"
)
_LEFT = Text("Left alone:", "保持不动：")
_MORE = Text("  ... and {count} more", "  ……另有 {count} 项")
_REMOVE = Text("  remove   {path}", "  删除  {path}")
_RECREATE = Text("  recreate {path}", "  重建  {path}")
_RESTORE = Text("  restore  {path}", "  恢复  {path}")
_WHY = Text("  {path}: {why}", "  {path}：{why}")


class Why(Enum):
    """Why undo leaves a path alone."""

    CHANGED_SINCE = Text("changed since", "此后又有改动")
    NOT_COVERED = Text("not covered by the checkpoint", "不在检查点的覆盖范围内")
    MAYBE_MOVED = Text(
        "may have been moved here before the checkpoint reached it", "可能是在检查点记录它之前移到这里的"
    )
    NOT_EMPTY = Text("holds files that stay", "其中有需要保留的文件")
    NO_FOLDER = Text("its folder is gone or is now a link", "所在文件夹已不存在或已变成链接")
    LOST = Text("its saved content has expired or is damaged", "保存的内容已过期或已损坏")


class Left(NamedTuple):
    path: str
    why: Text


@dataclass(frozen=True)
class UndoPlan:
    workspace: str
    checkpoint_id: str | None = None
    """None if there is no turn to undo."""
    steps: Sequence[Change] = ()
    """Each from what is there now to what will be, in the order of their paths."""
    left: Sequence[Left] = ()
    notes: Sequence[Text] = ()

    @property
    def is_empty(self) -> bool:
        """Whether undoing would change nothing. The preview may still list paths that are left alone."""
        return not self.steps

    def preview(self) -> Text:
        return self._describe(_WOULD)

    def report(self, undo: int | None) -> Text:
        """For a plan that was carried out, under the checkpoint `undo`."""
        done = self._describe(_DID)
        return Text.lines(done, _REDO.format(id=undo)) if self.steps else done

    def _describe(self, heading: Text) -> Text:
        if self.checkpoint_id is None:
            return _NOTHING
        lines = [(heading if self.steps else _NO_STEPS).format(id=self.checkpoint_id, workspace=shown(self.workspace))]
        lines += [*map(describe_step, self.steps[:_LISTED]), *_rest(len(self.steps))]
        if self.left:
            listed = [_WHY.format(path=shown(path), why=why) for path, why in self.left[:_LISTED]]
            lines += [_LEFT, *listed, *_rest(len(self.left))]
        return Text.lines(*lines, *self.notes)


def shown(path: str) -> str:
    """A path that is safe to print, whatever bytes its name has."""
    text = os.fsencode(path.removeprefix("./")).decode(errors="backslashreplace")
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def describe_step(step: Change) -> Text:
    verb = _REMOVE if step.after == ABSENT else _RECREATE if step.before == ABSENT else _RESTORE
    subject = step.before if step.after == ABSENT else step.after
    return verb.format(path=shown(step.path) + ("/" if subject.is_folder else ""))


def _rest(total: int) -> list[Text]:
    return [_MORE.format(count=total - _LISTED)] if total > _LISTED else []
