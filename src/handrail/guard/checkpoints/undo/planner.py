"""Deciding, path by path, what an undo may revert."""

import os
from functools import cache
from itertools import takewhile

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.paths import NATIVE
from handrail.guard.checkpoints.model import ABSENT, ROOT, UNKNOWN, Change, Occasion, State, Turn, ancestors, parent
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.summary import no_such_checkpoint
from handrail.guard.checkpoints.undo.plan import Left, UndoPlan, Why

_RUNNING = Text("This turn is still running; these are its changes so far.", "这个回合仍在进行，以上是它目前的改动。")
_INTERRUPTED = Text(
    "This turn was interrupted. Files written after it was last seen running are left alone. "
    "Deletions cannot be dated, so files deleted since then come back too.",
    "这个回合曾被中断。在它最后一次运行之后写入的文件保持不动。删除操作无法确定时间，因此之后删除的文件也会被恢复。",
)
_OVERRAN = Text(
    "The turn went on before its first checkpoint had finished, so some changes may be missing here, "
    "and no file is removed.",
    "回合在第一个检查点完成之前就已继续，因此这里可能缺少部分改动，也不会删除任何文件。",
)
_OVERLAPPED = Text(
    "Another conversation was working here at the same time; what it changed meanwhile is included.",
    "同一时间还有另一个对话在这里工作，它在此期间的改动也包含在内。",
)


def plan_undo(archive: Archive, checkpoint_id: str | None) -> UndoPlan:
    index = archive.index
    turns = {turn.id: turn for turn in archive.ledger.turns()}
    if checkpoint_id is None:
        changing = (turn for turn in reversed(turns.values()) if _has_changes(archive, turn))
        if (last := next(changing, None)) is None:
            return UndoPlan(archive.workspace)
        checkpoint_id = str(last.id)
    is_number = checkpoint_id.isascii() and checkpoint_id.isdigit() and len(checkpoint_id) < 18
    record = archive.ledger.record(int(checkpoint_id)) if is_number else None
    if record and record.occasion is Occasion.UNDO:
        return _Planner(archive, index.changes_of(record.id), may_remove=True).plan(checkpoint_id, [])
    turn = turns.get(record.turn or record.id) if record and record.occasion is not Occasion.END else None
    if record is None or turn is None:
        raise UserError(no_such_checkpoint(checkpoint_id))

    start = archive.ledger.record(turn.id)
    overran = bool(record.cutoff or (start and start.cutoff))
    overlapped = any(_overlap(turn, other) for other in turns.values() if other.session != turn.session)
    notes = {_RUNNING: turn.end is None, _INTERRUPTED: turn.interrupted, _OVERRAN: overran, _OVERLAPPED: overlapped}
    changes = _within(record.scope, [*index.changes_between(record.id, turn.end)])
    planner = _Planner(archive, changes, may_remove=not overran)
    return planner.plan(checkpoint_id, [note for note, applies in notes.items() if applies])


def _has_changes(archive: Archive, turn: Turn) -> bool:
    return bool(archive.index.count_changes_between(turn.id, turn.end) if turn.changed is None else turn.changed)


def _overlap(turn: Turn, other: Turn) -> bool:
    first, second = sorted((turn, other))
    return first.end is None or first.end > second.id


def _within(scope: list[str], changes: list[Change]) -> list[Change]:
    """The changes at and below the scope's paths, and those to the folders that they need."""
    if ROOT in scope:
        return changes
    named, above = set(scope), {folder for path in scope for folder in ancestors(path)}
    return [
        change
        for change in changes
        if not named.isdisjoint((change.path, *ancestors(change.path)))
        or (change.path in above and change.before != ABSENT)
    ]


def _half_done(archive: Archive) -> set[str]:
    """Making or replacing a folder takes several steps. These may have been caught between two by a broken-off undo."""
    broken_off = takewhile(lambda undo: undo.cutoff, reversed(archive.ledger.records(Occasion.UNDO)))
    steps = (step for undo in broken_off for step in archive.index.changes_of(undo.id))
    return {step.path for step in steps if step.before.is_folder or step.after.is_folder}


class _Planner:
    def __init__(self, archive: Archive, changes: list[Change], *, may_remove: bool) -> None:
        self._archive, self._tree = archive, archive.tree
        self._changes = sorted(changes)
        self._may_remove = may_remove
        self._uncovered = {change.path for change in changes if not (change.before.covered and change.after.covered)}
        self._half_done = _half_done(archive)
        self._is_real_folder = cache(self._tree.is_real_folder)
        self._names = cache(self._list)
        self._steps: dict[str, Change] = {}
        self._left: dict[str, Why] = {}

    def plan(self, checkpoint_id: str, notes: list[Text]) -> UndoPlan:
        for change in self._changes:
            # An uncovered folder is listed once, for all that is in it.
            if self._uncovered.isdisjoint(ancestors(change.path)):
                self._consider(change)
        for step in reversed([*self._steps.values()]):
            if step.before.is_folder and not step.after.is_folder and not self._will_be_empty(step.path):
                del self._steps[step.path]
                self._left[step.path] = Why.NOT_EMPTY
        left = [Left(path, why.value) for path, why in sorted(self._left.items())]
        return UndoPlan(self._archive.workspace, checkpoint_id, [*self._steps.values()], left, notes)

    def _consider(self, change: Change) -> None:
        present = self._present(change.path)
        if present == change.before:
            return
        if why := self._objection(change, present):
            self._left[change.path] = why
        else:
            self._steps[change.path] = Change(change.path, present, change.before)

    def _objection(self, change: Change, present: State) -> Why | None:
        path, before, after = change
        if before.covered and after == UNKNOWN:
            return Why.CHANGED_SINCE
        if path in self._uncovered or any(map(self._archive.coverage.is_off_limits, (path, *ancestors(path)))):
            return Why.NOT_COVERED
        if present != after and not (path in self._half_done and (present == ABSENT or present.is_folder)):
            return Why.CHANGED_SINCE
        if before == ABSENT:
            return None if self._may_remove else Why.MAYBE_MOVED
        above = self._steps.get(parent(path))
        return None if (above.after.is_folder if above else self._is_real_folder(parent(path))) else Why.NO_FOLDER

    def _present(self, path: str) -> State:
        """What lies behind a link, or under a name that differs in case, is not at this path."""
        folder, _, name = path.rpartition("/")
        if not self._is_real_folder(folder) or (NATIVE.ignore_case and folder and name not in self._names(folder)):
            return ABSENT
        return self._tree.observe(path)[0]

    def _will_be_empty(self, folder: str) -> bool:
        return all(f"{folder}/{name}" in self._steps for name in self._names(folder))

    def _list(self, folder: str) -> set[str]:
        try:
            return set(os.listdir(self._tree.absolute(folder)))
        except OSError:
            return set()
