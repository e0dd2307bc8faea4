"""What an undo would do or has done, and how that reads."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from handrail.core.language import Text
from handrail.guard.checkpoints.model import ABSENT, OUTSIDE, WHOLE_FOLDERS, Change

if TYPE_CHECKING:
    from handrail.guard.checkpoints.repositories import GitState, Repository

_LISTED = 200

_NOTHING = Text(
    "Nothing to undo: no recorded turn has changed files here.", "没有可撤销的内容：这里没有改动过文件的回合记录。"
)
_NO_STEPS = Text(
    "Nothing to restore for checkpoint {id}. `handrail checkpoints` lists the earlier ones.",
    "检查点 {id} 没有需要恢复的内容。更早的检查点可用 `handrail checkpoints` 查看。",
)
_NO_SUCH = Text(
    "This workspace has no checkpoint {id}. `handrail checkpoints` lists those it has.",
    "此工作区没有检查点 {id}。可用 `handrail checkpoints` 查看现有的检查点。",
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
_MOVE = Text("  move     {source} -> {path}", "  移回  {source} -> {path}")
_WHY = Text("  {path}: {why}", "  {path}：{why}")


class Why(Enum):
    """Why undo leaves a path alone."""

    CHANGED_SINCE = Text("changed since", "此后又有改动")
    NOT_COVERED = Text("not covered by the checkpoint", "不在检查点的覆盖范围内")
    MAYBE_MOVED = Text(
        "may have been moved here before the checkpoint reached it", "可能是在检查点记录它之前移到这里的"
    )
    FROM_ELSEWHERE = Text(
        "was moved here from somewhere else, and may be the only copy", "是从别处移来的，可能是唯一的副本"
    )
    ONLY_COPY = Text(
        "may be the only copy of something that cannot be brought back", "可能是某些无法恢复的内容的唯一副本"
    )
    BY_OTHERS = Text("changed while none of this turn's calls ran", "改动时本回合没有任何调用在运行")
    WITH_GIT = Text("belongs with git's state, which stays", "与 git 的状态相关联，而后者保持不动")
    NO_ROOM = Text("there is no room to keep what is there now", "没有空间保存现有的内容")
    NOT_EMPTY = Text("holds files that stay", "其中有需要保留的文件")
    NO_FOLDER = Text("its folder is gone or is now a link", "所在文件夹已不存在或已变成链接")
    LOST = Text("its saved content has expired or is damaged", "保存的内容已过期或已损坏")


class Left(NamedTuple):
    path: str
    why: Text


@dataclass(frozen=True)
class GitUndo:
    name: str
    repository: "Repository"
    present: "GitState" = field(repr=False)
    target: "GitState" = field(repr=False)
    lines: Sequence[Text]
    notes: Sequence[Text]
    stranded: Sequence[str]
    """The commits that no ref would lead to any more."""

    @property
    def step(self) -> Change:
        return Change(self.name, self.present.state, self.target.state)


@dataclass(frozen=True)
class UndoPlan:
    workspace: str
    checkpoint_id: str | None = None
    """None if there is no turn to undo."""
    steps: Sequence[Change] = ()
    """Each from what is there now to what will be, in the order of their paths."""
    left: Sequence[Left] = ()
    notes: Sequence[Text] = ()
    label: Text | None = None
    """Whose turn it is."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """For a path whose old content was moved, where that is now."""
    units: Sequence[Sequence[str]] = ()
    """Paths that are restored together or not at all."""
    git: Sequence[GitUndo] = ()

    @property
    def is_empty(self) -> bool:
        """Whether undoing would change nothing. The preview may still list paths that are left alone."""
        return not (self.steps or self.git)

    def shown_steps(self) -> list[tuple[Change, Text]]:
        """A move is two steps, and is told as one. Folders are removed last, once they are empty."""
        vacated = set(self.sources.values())
        steps = (step for step in self.steps if not (step.after == ABSENT and step.path in vacated))
        ordered = sorted(steps, key=lambda step: step.after == ABSENT and step.before.is_folder)
        return [(step, self._describe_step(step)) for step in ordered]

    def preview(self) -> Text:
        return self._describe(_WOULD)

    def report(self, undo: int | None) -> Text:
        """For a plan that was carried out, under the checkpoint `undo`."""
        done = self._describe(_DID)
        return Text.lines(done, _REDO.format(id=undo)) if not self.is_empty else done

    def _describe(self, heading: Text) -> Text:
        if self.checkpoint_id is None:
            return _NOTHING
        heading = (_NO_STEPS if self.is_empty else heading).format(
            id=self.checkpoint_id, workspace=shown(self.workspace)
        )
        steps = self.shown_steps()
        lines = [*filter(None, [self.label]), heading, *(line for undo in self.git for line in undo.lines)]
        lines += [*(line for _, line in steps[:_LISTED]), *_rest(len(steps))]
        if self.left:
            listed = [_WHY.format(path=shown(path), why=why) for path, why in self.left[:_LISTED]]
            lines += [_LEFT, *listed, *_rest(len(self.left))]
        return Text.lines(*lines, *self.notes)

    def _describe_step(self, step: Change) -> Text:
        subject = step.before if step.after == ABSENT else step.after
        end = "/" if subject.is_folder or subject.kind in WHOLE_FOLDERS else ""
        if (source := self.sources.get(step.path, step.path)) != step.path:
            return _MOVE.format(source=shown(source) + end, path=shown(step.path) + end)
        verb = _REMOVE if step.after == ABSENT else _RECREATE if step.before == ABSENT else _RESTORE
        return verb.format(path=shown(step.path) + end)


def shown(path: str) -> str:
    """A path that is safe to print, whatever bytes its name has."""
    text = os.fsencode(path[2:] if path.startswith("./") else path.removeprefix(OUTSIDE)).decode(
        errors="backslashreplace"
    )
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def no_such_checkpoint(checkpoint_id: str) -> Text:
    return _NO_SUCH.format(id=ascii(checkpoint_id[:40]))


def _rest(total: int) -> list[Text]:
    return [_MORE.format(count=total - _LISTED)] if total > _LISTED else []
