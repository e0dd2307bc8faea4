"""Carrying out an undo, so that it can be taken back, and finished after a crash."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from handrail.core.language import Text
from handrail.core.support.paths import NATIVE
from handrail.guard.checkpoints.coverage import DRAFT
from handrail.guard.checkpoints.model import ABSENT, Change, Kind, Occasion, State, parent
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.folder import lock
from handrail.guard.checkpoints.undo.plan import Left, UndoPlan, Why

_LOCK = "undo.lock"
_BATCH = 2000
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def undo(archive: Archive, plan: UndoPlan) -> Text:
    with lock(archive.lease.folder / _LOCK):
        _clear_drafts(archive)
        restore = _Restore(archive)
        checkpoint = restore.save(plan.steps)
        restore.apply(plan.steps)
        done = [step for step in plan.steps if step.path not in restore.left]
        with archive.database.transaction():
            if restore.failed:
                archive.ledger.mark_broken_off(checkpoint)
            else:
                archive.ledger.finish(checkpoint)
    left = [*(Left(*item) for item in sorted(restore.left.items())), *plan.left]
    return replace(plan, steps=done, left=left).report(checkpoint)


def clear_drafts(archive: Archive) -> None:
    """Remove what a killed undo left in the project. One that is still running is left to itself."""
    if archive.ledger.unfinished_undos():
        with suppress(TimeoutError), lock(archive.lease.folder / _LOCK).acquire(blocking=False):
            _clear_drafts(archive)


def _clear_drafts(archive: Archive) -> None:
    for record in archive.ledger.unfinished_undos():
        for folder in {parent(change.path) for change in archive.index.changes_of(record.id)}:
            if folder and archive.tree.is_real_folder(folder):
                with suppress(OSError):
                    os.unlink(archive.tree.absolute(f"{folder}/{DRAFT}"))
        with archive.database.transaction():
            archive.ledger.mark_broken_off(record.id)


class _Refused(Exception):
    def __init__(self, why: Why) -> None:
        self.why = why


class _Restore:
    def __init__(self, archive: Archive) -> None:
        self.left: dict[str, Text] = {}
        self.failed = False
        self._archive, self._tree = archive, archive.tree

    def save(self, steps: Sequence[Change]) -> int:
        """Before anything is touched, record each step with the content that it will replace."""
        database = self._archive.database
        # This record must outlast a power cut, because the files that it describes will be gone.
        database.execute("PRAGMA synchronous = FULL")
        with database.transaction():
            checkpoint = self._archive.ledger.add(Occasion.UNDO).id
        for first in range(0, len(steps), _BATCH):
            time.sleep(0.003)  # Lets a sidecar take the write lock.
            with database.transaction():
                for step in steps[first : first + _BATCH]:
                    if self._keep(step):
                        self._archive.index.log(checkpoint, step)
                    else:
                        self.left[step.path] = Why.CHANGED_SINCE.value
        return checkpoint

    def apply(self, steps: Sequence[Change]) -> None:
        """Folders are open to their owner while they are filled, and get their own modes last."""
        self._each(self._open_folder, (step for step in steps if step.before.is_folder))
        self._each(self._remove, (step for step in reversed(steps) if _must_make_way(step)))
        self._each(self._create, (step for step in steps if step.after != ABSENT and not _only_mode(step)))
        self._each(self._close_folder, (step for step in reversed(steps) if step.after.is_folder))

    def _keep(self, step: Change) -> bool:
        database = self._archive.database
        if not step.before.has_content or database.holds(step.before.digest):
            return True
        present, content = self._tree.observe(step.path)
        if present == step.before:
            database.put(present.digest, database.pack(content))
        return present == step.before

    def _each(self, action: Callable[[Change, str], None], steps: Iterable[Change]) -> None:
        for step in steps:
            if step.path in self.left:
                continue
            try:
                if not self._tree.is_real_folder(parent(step.path)):
                    raise _Refused(Why.NO_FOLDER)
                action(step, self._tree.absolute(step.path))
            except _Refused as refusal:
                self.left[step.path] = refusal.why.value
            except OSError as error:
                self.left[step.path] = Text.plain(error.strerror or str(error))
                self.failed = True

    def _require(self, path: str, state: State) -> None:
        if self._tree.observe(path)[0] != state:
            raise _Refused(Why.CHANGED_SINCE)

    def _content(self, state: State) -> bytes:
        content = self._archive.database.get(state.digest)
        if content is None:
            raise _Refused(Why.LOST)
        return content

    def _open_folder(self, step: Change, target: str) -> None:
        self._require(step.path, step.before)
        if step.before.mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(target, step.before.mode | stat.S_IRWXU)

    def _remove(self, step: Change, target: str) -> None:
        if step.after.has_content:
            self._content(step.after)
        if not step.before.is_folder:
            self._require(step.path, step.before)
            _unprotect(target, step.before)
            os.unlink(target)
        elif not self._tree.is_real_folder(step.path):
            raise _Refused(Why.CHANGED_SINCE)
        elif os.listdir(target):
            os.chmod(target, step.before.mode)
            raise _Refused(Why.NOT_EMPTY)
        else:
            os.rmdir(target)

    def _create(self, step: Change, target: str) -> None:
        expected = ABSENT if _must_make_way(step) else step.before
        if step.after.is_folder:
            self._require(step.path, expected)
            os.mkdir(target, step.after.mode | stat.S_IRWXU)
            return
        # Renaming a draft over the name never writes through a symbolic or hard link, nor leaves half a file.
        draft = os.path.join(os.path.dirname(target), DRAFT)
        try:
            _write(draft, step.after, self._content(step.after))
            self._require(step.path, expected)
            _unprotect(target, expected)
            os.replace(draft, target)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft)
            raise

    def _close_folder(self, step: Change, target: str) -> None:
        if not self._tree.is_real_folder(step.path):
            raise _Refused(Why.CHANGED_SINCE)
        os.chmod(target, step.after.mode)


def _must_make_way(step: Change) -> bool:
    return step.before != ABSENT and (step.after == ABSENT or step.before.is_folder != step.after.is_folder)


def _only_mode(step: Change) -> bool:
    return step.before.is_folder and step.after.is_folder


def _write(file: str, state: State, content: bytes) -> None:
    if state.kind is Kind.LINK:
        os.symlink(os.fsdecode(content), file)
        return
    with open(os.open(file, _CREATE, 0o600), "wb") as opened:
        opened.write(content)
    os.chmod(file, state.mode)


def _unprotect(file: str, state: State) -> None:
    """Windows neither deletes nor replaces a read-only file."""
    if NATIVE.windows and state.kind is Kind.FILE and not state.mode & stat.S_IWRITE:
        os.chmod(file, state.mode | stat.S_IWRITE)
