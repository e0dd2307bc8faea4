"""Carrying out an undo, so that it can be taken back, and finished after a crash."""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.paths import NATIVE
from handrail.guard.checkpoints.coverage import DRAFT
from handrail.guard.checkpoints.disk.databases import is_companion
from handrail.guard.checkpoints.model import (
    ABSENT,
    GIT,
    SHELVED,
    WHOLE_FOLDERS,
    Change,
    Kind,
    Occasion,
    State,
    ancestors,
    name_of,
    parent,
)
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.folder import lock, remove
from handrail.guard.checkpoints.store.shelf import link_or_copy
from handrail.guard.checkpoints.undo.git_undo import Blocked, apply_git
from handrail.guard.checkpoints.undo.plan import Left, UndoPlan, Why
from handrail.guard.checkpoints.undo.units import in_use, together

_LOCK = "undo.lock"
_BATCH = 2000
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_GIT_FAILED = Text(
    "No file was changed, because git's state in {top} could not be restored: {why}",
    "未改动任何文件，因为无法恢复 {top} 中 git 的状态：{why}",
)


def undo(archive: Archive, plan: UndoPlan) -> Text:
    with lock(archive.lease.folder / _LOCK):
        _clear_drafts(archive)
        restore = _Restore(archive, plan)
        checkpoint = restore.save()
        for git in plan.git:
            try:
                apply_git(git)
            except Blocked as blocked:
                _clear_drafts(archive)
                raise UserError(_GIT_FAILED.format(top=git.repository.top, why=blocked.why)) from blocked
        restore.apply(plan.steps)
        restore.take_back_broken_units()
        done = [step for step in plan.steps if step.path not in restore.left]
        with archive.database.transaction():
            restore.unshare()
            if restore.failed:
                archive.ledger.mark_broken_off(checkpoint)
            else:
                archive.ledger.finish(checkpoint)
    left = [*(Left(*item) for item in sorted(restore.left.items())), *plan.left]
    return replace(plan, steps=done, left=left).report(checkpoint)


def clear_drafts(archive: Archive) -> None:
    """Remove what a killed undo left in the project. One that is still running is left to itself."""
    if archive.ledger.unfinished(Occasion.UNDO):
        with suppress(TimeoutError), lock(archive.lease.folder / _LOCK).acquire(blocking=False):
            _clear_drafts(archive)


def _clear_drafts(archive: Archive) -> None:
    for record in archive.ledger.unfinished(Occasion.UNDO):
        paths = (change.path for change in archive.index.changes_of(record.id) if not change.path.startswith(GIT))
        for folder in set(map(parent, paths)):
            if folder and archive.tree.is_real_folder(folder):
                with suppress(OSError):
                    remove(Path(archive.tree.absolute(f"{folder}/{DRAFT}")))
        with archive.database.transaction():
            archive.shelf.unshare_all()
            archive.ledger.mark_broken_off(record.id)


class _Refused(Exception):
    def __init__(self, why: Why) -> None:
        self.why = why


class _Restore:
    def __init__(self, archive: Archive, plan: UndoPlan) -> None:
        self.left: dict[str, Text] = {}
        self.failed = False
        self._archive, self._tree, self._shelf, self._plan = archive, archive.tree, archive.shelf, plan
        self._steps = {step.path: step for step in plan.steps}
        self._renames = {path: source for path, source in plan.sources.items() if self._is_plain_move(source, path)}
        """The moves that are one rename each. The content of any other goes by way of the shelf."""
        self._targets = {source: path for path, source in plan.sources.items()}
        self._unit_of = {member: unit for unit in plan.units for member in unit}
        self._changed: set[str] = set()

    def save(self) -> int:
        """Before anything is touched, record each step with the content that it will replace."""
        database, steps = self._archive.database, self._plan.steps
        for path, why in in_use(self._archive, {*self._steps, *self._unit_of}).items():
            self._leave(path, why)
        # This record must outlast a power cut, because the files that it describes will be gone.
        database.execute("PRAGMA synchronous = FULL")
        with database.transaction():
            checkpoint = self._archive.ledger.add(Occasion.UNDO).id
            for git in self._plan.git:
                git.present.store(self._archive)
                git.target.store(self._archive)
                self._archive.index.log(checkpoint, git.step)
        for first in range(0, len(steps), _BATCH):
            time.sleep(0.003)  # Lets a sidecar take the write lock.
            with database.transaction():
                self._each(self._keep, steps[first : first + _BATCH], needs_folder=False)
                for step in steps[first : first + _BATCH]:
                    if step.path not in self.left:
                        self._archive.index.log(checkpoint, step)
        return checkpoint

    def apply(self, steps: Sequence[Change]) -> None:
        """Folders are open to their owner while they are filled, and get their own modes last."""
        sources = set(self._renames.values())
        late = {folder for source in sources for folder in ancestors(source)}
        leaving = [step for step in reversed(steps) if _must_make_way(step) and step.path not in sources]
        self._each(self._open_folder, (step for step in steps if step.before.is_folder))
        self._each(self._remove, (step for step in leaving if step.path not in late))
        self._each(self._create, (step for step in steps if step.after != ABSENT and not _only_mode(step)))
        self._each(self._remove, (step for step in leaving if step.path in late))
        self._each(self._set_mode, (step for step in reversed(steps) if step.after.is_folder or _only_mode(step)))

    def take_back_broken_units(self) -> None:
        """A step that fails leaves its unit as the undo found it."""
        broken = [path for path in sorted(self._changed) if path in self.left and path in self._unit_of]
        steps = [
            Change(path, self._tree.observe(path, self._steps[path].after)[0], self._steps[path].before)
            for path in broken
        ]
        if steps:
            _Restore(self._archive, UndoPlan(self._plan.workspace, steps=steps)).apply(steps)

    def unshare(self) -> None:
        for step in self._plan.steps:
            for state in (step.before, step.after):
                if state.kind in SHELVED:
                    self._shelf.unshare(self._tree.absolute(step.path), state)

    def _is_plain_move(self, source: str, path: str) -> bool:
        """Whether nothing stands in the way of one rename, and nothing has to take the place of its source."""
        above_source = filter(None, map(self._steps.get, ancestors(source)))
        above_target = (
            step.path for step in filter(None, map(self._steps.get, ancestors(path))) if not step.before.is_folder
        )
        return (
            self._steps[source].after == ABSENT
            and all(step.after == ABSENT or step.after.is_folder for step in above_source)
            and not any(os.path.lexists(self._tree.absolute(name)) for name in (path, *above_target))
        )

    def _leave(self, path: str, why: Text) -> None:
        """Leave the path alone, with the rest of its unit and the other end of its move."""
        for member, reason in together(self._unit_of.get(path, ()), path, why).items():
            if member in self._steps and member not in self.left:
                self.left[member] = reason
                for partner in filter(None, (self._plan.sources.get(member), self._targets.get(member))):
                    if partner not in self._changed:
                        self._leave(partner, reason)

    def _each(
        self, action: Callable[[Change, str], None], steps: Iterable[Change], *, needs_folder: bool = True
    ) -> None:
        for step in steps:
            if step.path in self.left:
                continue
            try:
                if needs_folder and not self._tree.is_real_folder(parent(step.path)):
                    raise _Refused(Why.NO_FOLDER)
                action(step, self._tree.absolute(step.path))
            except _Refused as refusal:
                self._leave(step.path, refusal.why.value)
            except OSError as error:
                self._leave(step.path, Text.plain(error.strerror or str(error)))
                self.failed = True

    def _require(self, path: str, state: State) -> bytes:
        present, content = self._tree.observe(path, state)
        if present.likeness != state.likeness:
            raise _Refused(Why.CHANGED_SINCE)
        return content

    def _content(self, state: State) -> bytes:
        content = self._archive.database.get(state.digest)
        if content is None:
            raise _Refused(Why.LOST)
        return content

    def _keep(self, step: Change, file: str) -> None:
        database, (path, present, target) = self._archive.database, step
        if path in self._unit_of and present.is_file:
            self._require(path, present)
        if path in self._unit_of and target.has_content:
            self._content(target)
        if present.has_content and not database.holds(present.digest):
            database.put(present.digest, database.pack(self._require(path, present)))
        if (heir := self._targets.get(path)) in self._renames or _only_mode(step):
            return
        states = [
            state for state in (present, *([self._steps[heir].after] if heir else [])) if state.kind is Kind.UNHASHED
        ]
        for state in dict.fromkeys(states):
            self._require(path, present)
            if not (self._shelf.link(file, state) or self._shelf.copy(file, state)):
                raise _Refused(Why.NO_ROOM)
        if heir and present.kind in (Kind.REGENERABLE, Kind.OUTPUT):
            raise _Refused(Why.NOT_COVERED)

    def _open_folder(self, step: Change, target: str) -> None:
        self._require(step.path, step.before)
        if step.before.mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(target, step.before.mode | stat.S_IRWXU)

    def _remove(self, step: Change, target: str) -> None:
        if step.after.has_content:
            self._content(step.after)
        if not step.before.is_folder:
            self._require(step.path, step.before)
            if step.before.kind is Kind.REPOSITORY:
                self._shelf.adopt(target, step.before)
            else:
                _unprotect(target, step.before)
                os.unlink(target)
        elif not self._tree.is_real_folder(step.path):
            raise _Refused(Why.CHANGED_SINCE)
        elif os.listdir(target):
            os.chmod(target, step.before.mode)
            raise _Refused(Why.NOT_EMPTY)
        else:
            os.rmdir(target)
        self._changed.add(step.path)

    def _create(self, step: Change, target: str) -> None:
        expected = ABSENT if _must_make_way(step) else step.before
        if step.after.is_folder:
            self._require(step.path, expected)
            os.mkdir(target, step.after.mode | stat.S_IRWXU)
        elif source := self._renames.get(step.path):
            self._require(step.path, ABSENT)
            self._move(self._steps[source], step, target)
        elif step.after.kind is Kind.REPOSITORY:
            self._require(step.path, ABSENT)
            self._rename(self._kept(step.after), step, target)
        else:
            self._replace(step, target, expected, None if step.after.has_content else self._kept(step.after))
        self._changed.add(step.path)

    def _move(self, source: Change, step: Change, target: str) -> None:
        if not self._tree.is_real_folder(parent(source.path)):
            raise _Refused(Why.NO_FOLDER)
        self._require(source.path, source.before)
        self._rename(self._tree.absolute(source.path), step, target)
        self._changed.add(source.path)
        if step.after.is_file and step.after.mode != source.before.mode:
            os.chmod(target, step.after.mode)

    def _rename(self, file: str, step: Change, target: str) -> None:
        try:
            os.rename(file, target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            self._replace(step, target, ABSENT, file)
            remove(Path(file))

    def _kept(self, state: State) -> str:
        if (file := self._shelf.find(state)) is None:
            raise _Refused(Why.LOST)
        return file

    def _replace(self, step: Change, target: str, expected: State, file: str | None) -> None:
        """Renaming a draft over the name never writes through a symbolic or hard link, nor leaves half a file."""
        draft, state = os.path.join(os.path.dirname(target), DRAFT), step.after
        try:
            if file:
                link_or_copy(file, draft)
            elif state.kind is Kind.LINK:
                os.symlink(os.fsdecode(self._content(state)), draft)
            else:
                with open(os.open(draft, _CREATE, 0o600), "wb") as opened:
                    opened.write(self._content(state))
            if state.is_file:
                os.chmod(draft, state.mode)
            self._require(step.path, expected)
            _unprotect(target, expected)
            os.replace(draft, target)
        finally:
            with suppress(OSError):
                remove(Path(draft))

    def _set_mode(self, step: Change, target: str) -> None:
        if not step.after.is_folder:
            self._require(step.path, step.before)
        elif not self._tree.is_real_folder(step.path):
            raise _Refused(Why.CHANGED_SINCE)
        os.chmod(target, step.after.mode)


def _must_make_way(step: Change) -> bool:
    """A database's log goes before the database is replaced and comes after it, so the two are never mismatched."""
    path, before, after = step
    if before == ABSENT or _only_mode(step):
        return False
    is_whole = before.kind in WHOLE_FOLDERS or after.kind in WHOLE_FOLDERS
    return after == ABSENT or before.is_folder != after.is_folder or is_whole or is_companion(name_of(path))


def _only_mode(step: Change) -> bool:
    _, before, after = step
    return before.kind is after.kind and before.digest == after.digest and before.kind in (Kind.FOLDER, Kind.UNHASHED)


def _unprotect(file: str, state: State) -> None:
    """Windows neither deletes nor replaces a read-only file."""
    if NATIVE.windows and state.is_file and not state.mode & stat.S_IWRITE:
        os.chmod(file, state.mode | stat.S_IWRITE)
