"""Comparing the tree with the index, and recording the differences under one checkpoint.

A sweep takes time, and others may write meanwhile. A checkpoint that nobody waits for has a cutoff. After a call, what
was touched later is left for the next checkpoint. Before a call that did not wait, it is recorded as unknown.
"""

import hashlib
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse

from handrail.guard.checkpoints.coverage import DRAFT
from handrail.guard.checkpoints.disk.databases import is_database_file
from handrail.guard.checkpoints.disk.quiet import QuietFolders
from handrail.guard.checkpoints.disk.tree import (
    TICK,
    folder_state,
    identity,
    inode_in,
    is_folder,
    is_settled,
    proof,
    stamp,
    touched,
    unhashed,
)
from handrail.guard.checkpoints.disk.watcher import Watcher
from handrail.guard.checkpoints.loan import Loan
from handrail.guard.checkpoints.model import (
    ABSENT,
    ROOT,
    UNKNOWN,
    Change,
    Entry,
    Kind,
    Occasion,
    Record,
    State,
    ancestors,
    name_of,
    parent,
    within_any,
)
from handrail.guard.checkpoints.repositories import Repository, repositories
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.retention import Quota, Share
from handrail.guard.git import GitUnavailable

Steps = Iterator[None]
"""Work that can be paused, and its transaction committed, after any step."""


@dataclass(frozen=True)
class Lookout:
    """What one sweep leaves for the next."""

    archive: Archive
    quota: Quota
    watcher: Watcher
    loan: Loan
    quiet: QuietFolders


class _Late(Exception):
    """The path is not this checkpoint's to record."""


class Sweep:
    def __init__(self, lookout: Lookout, record: Record) -> None:
        self.record = record
        self._archive = archive = lookout.archive
        self._tree, self._index, self._coverage = archive.tree, archive.index, archive.coverage
        self._quota, self._watcher, self._loan, self._quiet = (
            lookout.quota,
            lookout.watcher,
            lookout.loan,
            lookout.quiet,
        )
        self._is_whole = record.scope == [ROOT]
        self._is_authored = bool(archive.ledger.authors(record.id))
        self._is_first = not self._index.entry(ROOT).state.is_folder
        self._claimed = {path for turn in archive.ledger.open_turns() for path in turn.claims if self._is_whole}
        self._kept = {path for keep in archive.ledger.unfinished(Occasion.KEEP) for path in keep.scope}
        self._began = time.time_ns()
        self._folders: deque[str] = deque()
        self._met_hard_link = False

    def steps(self) -> Steps:
        if not self._is_whole:
            yield from self._walk(set(filter(None, map(self._entrance, self.record.scope))))
            return
        if self._is_first:
            self._watcher.close()
            self._quiet.forget()
            if not self._is_authored:
                self._loan.arrange()
        yield from self._everything()
        self._loan.withdraw_offers()
        yield from self._visit_repositories()

    def _everything(self) -> Steps:
        """Visit all that may have changed."""
        changed = self._watcher.take()
        doubted = self._coverage.reconsider(changed)
        if changed is not None:
            linked = self._watcher.take_hard_links()
            yield from self._walk((changed | doubted) - linked)
            # The other names of a new hard link could be anywhere.
            if not self._met_hard_link:
                for path in linked:
                    if path in changed or not self._if_unchanged(path, self._index.entry(path).stamp):
                        yield from self._walk([path])
                return
        yield from self._walk([ROOT])

    def _entrance(self, path: str) -> str | None:
        """Where a visit to the path has to begin: at the outermost folder above it that has come or gone."""
        for folder in reversed([*ancestors(path)]):
            if not (self._index.entry(folder).state.is_folder and self._tree.is_real_folder(folder)):
                return folder
        return path

    def _walk(self, paths: Iterable[str]) -> Steps:
        """Breadth first, so that the top of a tree that is too large is what gets covered."""
        for path in sorted(paths):
            if path == ROOT or self._index.entry(parent(path)).state.is_folder:
                yield from self._visit(path)
        while self._folders:
            folder = self._folders.popleft()
            if (inner := None if self._watcher.is_watching else self._quiet.folders_in(folder)) is None:
                yield from self._visit(folder)
            else:
                self._folders += inner
                yield

    def _visit(self, path: str, *, gone: bool = False) -> Steps:
        yield
        if name_of(path) == DRAFT:
            return
        known = self._loan.entry(path)
        names: list[str] = []
        stamped = None
        try:
            if path in self._claimed:
                raise _Late
            status = None if gone else self._tree.status(path)
            if status is None:
                state = self._judge_absence(path, known.state)
            elif self._coverage.is_off_limits(path):
                state = State(Kind.OFF_LIMITS)
            elif is_folder(status):
                state, names = self._judge_folder(path, status, known.state)
            else:
                stamped = proof(status)
                state = self._judge_file(path, status, known)
        except _Late:
            self._watcher.note(path)
            return
        except OSError:
            status, state = None, State(Kind.UNREADABLE)
            self._watcher.note(path)

        if known.state.is_folder and not state.is_folder:
            yield from self._forget_below(path, ABSENT if state.covered else UNKNOWN)
        self._write(path, known, Entry(state, stamped if state.has_content or state.is_file else None))
        if state.is_folder and status and is_folder(status):
            yield from self._compare(path, names, status if state == folder_state(status) else None)

    def _compare(self, folder: str, names: list[str], status: os.stat_result | None) -> Steps:
        is_quiet = status is not None and is_settled(status) and not self._watcher.is_watching
        stamps = self._index.stamps(folder)
        borrowed = self._loan.borrow(folder, set(names).difference(stamps)) if self._is_first else set()
        unchanged, folders = {}, []
        for name in filterfalse(borrowed.__contains__, names):
            path = f"{folder}/{name}"
            if same := self._if_unchanged(path, stamps.pop(name, None)):
                unchanged[name] = same
                yield
            elif os.path.isdir(self._tree.absolute(path)):
                folders.append(path)
            else:
                is_quiet = False
                yield from self._visit(path)
        self._folders += folders
        if status and is_quiet and not (stamps or borrowed):
            self._quiet.remember(folder, status, unchanged, folders)
        # Asking the disk instead would find a name that only changed its case.
        for name in stamps:
            yield from self._visit(f"{folder}/{name}", gone=True)

    def _if_unchanged(self, path: str, stamped: bytes | None) -> os.stat_result | None:
        try:
            status = self._tree.status(path) if stamped else None
        except OSError:
            return None
        if status:
            self._note_hard_link(path, status)
        return status if status and stamp(status) == stamped else None

    def _note_hard_link(self, path: str, status: os.stat_result) -> None:
        if status.st_nlink > 1 and self._is_whole:
            self._met_hard_link = True
            self._watcher.note_hard_link(path)

    def _judge_absence(self, path: str, known: State) -> State:
        """Only its folder's time dates a deletion. In doubt it is put down to the turn, since undoing it is safe."""
        if not self._is_authored and self.record.cutoff and path != ROOT and known != ABSENT:
            folder = self._tree.status(parent(path))
            if folder is None or self._is_late(touched(folder)):
                raise _Late
        return ABSENT

    def _judge_folder(self, path: str, status: os.stat_result, known: State) -> tuple[State, list[str]]:
        # A folder that was covered when the turn began stays covered to its end, whatever happens to `.gitignore`.
        may_drop = self.record.occasion is Occasion.START and not (self.record.cutoff or self._is_authored)
        kind = self._coverage.skipped_as(path) if may_drop or not known.is_folder else None
        # So does output that the turn makes, however large, since it may stand in the way of what was there before.
        if kind and not (kind is Kind.OUTPUT and known == ABSENT and self._is_authored):
            return State(kind, digest=identity(self._tree.absolute(path))), []
        state = folder_state(status)
        if state != known and self._is_late(touched(status)):
            self._watcher.note(path)
            if known.is_folder:
                state = known
            elif self._is_authored:  # The files of a folder that was moved here keep their old times.
                raise _Late
            elif known.has_content:
                return UNKNOWN, []
        room = self._archive.settings.max_files - (0 if known.is_folder else self._index.count())
        if room <= 0 or not (known.is_folder or self._quota.allows(0, Share.TURNS)):
            return State(Kind.CROWDED if room <= 0 else Kind.NO_ROOM), []
        self._watcher.watch(path)
        names = self._tree.names(path, room + 1)
        return (state, names) if len(names) <= room else (State(Kind.CROWDED), [])

    def _judge_file(self, path: str, status: os.stat_result, known: Entry) -> State:
        self._note_hard_link(path, status)
        if known.state == (by_status := unhashed(stamp(status))):
            return by_status
        is_new_here = not (self._is_authored or known.state.has_content) and self._is_whole
        share = Share.NEWLY_COVERED if is_new_here else Share.TURNS
        # Checked before reading, or every file of a tree that cannot fit would be read for nothing.
        may_fit = (
            not is_new_here or status.st_size > self._tree.max_file_bytes or self._quota.allows(status.st_size, share)
        )
        state, content = self._tree.read(path, status, hashed=may_fit)
        if state == known.state:
            return state
        if self._is_late(touched(status)) and self._is_authored:
            raise _Late
        if self._is_late(touched(status)) or self._is_torn(path, content):
            self._watcher.note(path)
            return UNKNOWN
        database = self._archive.database
        if state.has_content and not database.holds(state.digest):
            packed = database.pack(content)
            if state.kind is Kind.FILE and not self._quota.allows(len(packed), share):
                return by_status
            database.put(state.digest, packed)
        return state

    def _is_torn(self, path: str, content: bytes) -> bool:
        """The files of a database fit together only if each is as it was when the sweep began."""
        status = self._tree.status(path) if is_database_file(name_of(path), content) else None
        return status is not None and self._began < status.st_mtime_ns <= time.time_ns() + TICK

    def _is_late(self, moment: int) -> bool:
        """A time in the future comes from a wrong clock, and says nothing."""
        return self.record.cutoff is not None and self.record.cutoff < moment <= time.time_ns() + TICK

    def _visit_repositories(self) -> Steps:
        present = repositories(self._archive)
        for name, state in self._index.of_kind(Kind.GIT_STATE):
            if name not in present:
                self._index.put(name, Entry())
                self._archive.release([state])
        for name, repository in present.items():
            with suppress(GitUnavailable, OSError):
                self._visit_repository(name, repository)
            yield

    def _visit_repository(self, name: str, repository: Repository) -> None:
        known, statuses = self._index.entry(name), repository.statuses()
        stamped = hashlib.sha256(b"".join(map(proof, statuses.values()))).digest()
        if stamped == known.stamp or self._is_late(repository.last_moved(statuses)):
            return
        is_proof = all(map(is_settled, statuses.values()))
        (state := repository.read()).store(self._archive)
        if known.state == ABSENT:
            known = Entry(state.state)
        self._write(name, known, Entry(state.state, stamped if is_proof else b"?"))

    def _forget_below(self, folder: str, state: State) -> Steps:
        self._quiet.forget()
        while paths := self._index.deepest_below(folder, 200):
            for path in paths:
                known = self._loan.entry(path)
                self._index.put(path, Entry())
                self._log(path, known, state)
            yield

    def _write(self, path: str, known: Entry, entry: Entry) -> None:
        if entry != known:
            self._index.put(path, entry)
        if entry.state != known.state:
            self._log(path, known, entry.state)

    def _log(self, path: str, known: Entry, after: State) -> None:
        before = known.state
        is_logged = not (Kind.OFF_LIMITS in (before.kind, after.kind) or within_any(self._kept, path))
        if is_logged and self._is_authored:
            self._index.log(self.record.id, Change(path, before, after), inode_in(known.stamp))
            return
        # What others change is only listed, so no version of it is kept.
        if is_logged and not self._is_first:
            self._index.log(self.record.id, Change(path, State(before.kind), State(after.kind)))
        if before.digest:
            self._archive.release([before])
