"""Deciding, path by path, what an undo may revert."""

import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

from handrail.core.language import Text
from handrail.core.support.paths import NATIVE
from handrail.guard.checkpoints.authorship import Work
from handrail.guard.checkpoints.disk.births import born
from handrail.guard.checkpoints.disk.databases import is_companion
from handrail.guard.checkpoints.disk.tree import TICK, inode_in, stamp, touched, unhashed
from handrail.guard.checkpoints.model import (
    ABSENT,
    GIT,
    ROOT,
    UNKNOWN,
    WHOLE_FOLDERS,
    Change,
    Kind,
    Occasion,
    State,
    ancestors,
    name_of,
    parent,
    within,
)
from handrail.guard.checkpoints.repositories import Repository, repositories
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.shelf import size_of
from handrail.guard.checkpoints.undo.git_undo import Blocked, plan_git
from handrail.guard.checkpoints.undo.plan import GitUndo, Left, UndoPlan, Why
from handrail.guard.checkpoints.undo.units import Units
from handrail.guard.regenerable import TOOL_FILES


@dataclass(frozen=True)
class Circumstances:
    ended: int
    """When the changes were over, in nanoseconds."""
    began: int | None = None
    """When the turn began, if that can be relied on. A new file that is older than this came from elsewhere."""
    by_others: Collection[str] = ()
    may_remove: bool = True


class Planner:
    def __init__(self, archive: Archive, work: Work, circumstances: Circumstances) -> None:
        self._archive, self._tree = archive, archive.tree
        self._work, self._circumstances = work, circumstances
        self._is_real_folder = cache(self._tree.is_real_folder)
        self._names = cache(self._list)
        self._is_off_limits = cache(archive.coverage.lies_off_limits)
        self._half_done = _half_done(archive)
        self._steps: dict[str, Change] = {}
        self._sources: dict[str, str] = {}
        self._left: dict[str, Text] = {}
        self._has_lost = False

    def plan(self, checkpoint_id: str) -> UndoPlan:
        changes = self._work.changes
        opaque = {path for path, change in changes.items() if not (change.before.covered and change.after.covered)}
        for path in sorted(changes):
            # An uncovered folder is listed once, for all that is in it.
            if not opaque or path in self._work.named or opaque.isdisjoint(ancestors(path)):
                self._consider(changes[path])
        self._find_sources()
        self._require_contents()
        git = self._plan_git()
        self._spare_only_copies()
        units = Units(self._archive, changes, self._names)
        # Holding one step back can hold back another, which needs its folder or its content.
        while held := self._stranded() or units.held_back(self._steps, self._obstacle):
            for path, why in held.items():
                self._leave(path, why)
        for path in self._circumstances.by_others:
            if path not in changes:
                self._left.setdefault(path, Why.BY_OTHERS.value)
        return UndoPlan(
            self._archive.workspace,
            checkpoint_id,
            [*self._steps.values()],
            [Left(*item) for item in sorted(self._left.items())],
            [note for undo in git for note in undo.notes],
            sources={path: source for path, source in self._sources.items() if path in self._steps},
            units=[unit for unit in units.all if not self._steps.keys().isdisjoint(unit)],
            git=git,
        )

    def _leave(self, path: str, why: Why | Text) -> None:
        self._steps.pop(path, None)
        self._left[path] = why.value if isinstance(why, Why) else why

    # Each path on its own

    def _consider(self, change: Change) -> None:
        path, before, after = change
        present = self._present(path, after)
        if present != after:
            as_before = present if before.kind is after.kind else self._present(path, before)
            if as_before.likeness == before.likeness:
                return
        if before.covered and after == UNKNOWN:
            self._leave(path, Why.CHANGED_SINCE)
        elif not all(state.covered or state.kind in WHOLE_FOLDERS for state in (before, after)):
            self._leave(path, Why.NOT_COVERED)
            self._has_lost |= _is_loss(change)
        elif self._is_off_limits(parent(path)) or self._archive.coverage.is_off_limits(path):
            self._leave(path, Why.NOT_COVERED)
        elif present.likeness == after.likeness and not self._has_moved_on(path, after):
            self._steps[path] = Change(path, after, before)
        elif path in self._half_done and (present == ABSENT or present.is_folder):
            self._steps[path] = Change(path, present, before)
        else:
            self._leave(path, Why.CHANGED_SINCE)

    def _present(self, path: str, like: State) -> State:
        """What lies behind a link, or under a name that differs in case, is not at this path."""
        folder, _, name = path.rpartition("/")
        if not self._is_real_folder(folder) or (NATIVE.ignore_case and folder and name not in self._names(folder)):
            return ABSENT
        return self._tree.observe(path, like)[0]

    def _has_moved_on(self, path: str, after: State) -> bool:
        """Whether a repository that the turn made has been committed to since."""
        if after.kind is not Kind.REPOSITORY or any(change.before == after for change in self._work.changes.values()):
            return False
        repository = Repository(self._tree.absolute(parent(path)), Path(self._tree.absolute(path)))
        return repository.last_moved() > self._circumstances.ended + TICK

    # Where the old content is

    def _find_sources(self) -> None:
        """A file that was moved is known again by its status. One from another disk has a new inode."""
        wanted = [step for step in self._steps.values() if step.after.kind is Kind.UNHASHED or _is_whole(step.after)]
        exact, alike = dict[bytes, str](), defaultdict[bytes, list[str]](list)
        for path, present, _ in self._steps.values() if wanted else ():
            if present.kind is Kind.UNHASHED or _is_whole(present):
                exact[present.digest] = path
            if present.is_file and (status := self._tree.status(path)):
                exact.setdefault((live := unhashed(stamp(status))).digest, path)
                alike[live.likeness.digest].append(path)
        taken = set()
        for path, _, target in wanted:
            if (source := exact.get(target.digest)) and source not in taken:
                self._sources[path] = source
                taken.add(source)
        for path, _, target in wanted:
            if path not in self._sources and target.is_file and not self._archive.holds(target):
                candidates = [source for source in alike[target.likeness.digest] if source not in taken]
                candidates = [source for source in candidates if name_of(source) == name_of(path)] or candidates
                if len(candidates) == 1:
                    self._sources[path] = candidates[0]
                    taken.add(candidates[0])

    def _require_contents(self) -> None:
        moved = set(self._sources.values())
        for path, present, target in [*self._steps.values()]:
            is_unkeepable = present.kind in (Kind.REGENERABLE, Kind.OUTPUT) and path not in moved
            if is_unkeepable or not (path in self._sources or self._archive.holds(target)):
                self._leave(path, Why.LOST if target.has_content and not is_unkeepable else Why.NOT_COVERED)
                self._has_lost |= _is_loss(Change(path, target, present))

    def _spare_only_copies(self) -> None:
        moved, circumstances = set(self._sources.values()), self._circumstances
        for path, present, target in [*self._steps.values()]:
            if target != ABSENT or path in moved or present.is_folder:
                continue
            if not circumstances.may_remove:
                self._leave(path, Why.MAYBE_MOVED)
            elif self._has_lost:
                self._leave(path, Why.ONLY_COPY)
            elif self._is_from_elsewhere(path, present):
                self._leave(path, Why.FROM_ELSEWHERE)

    def _is_from_elsewhere(self, path: str, present: State) -> bool:
        """Whether the file is older than the turn, and was nowhere that the turn is known to have taken it from."""
        began = self._circumstances.began
        if began is None or present.kind is Kind.LINK or not (status := self._tree.status(path)):
            return False
        if (present.is_file and status.st_nlink > 1) or inode_in(stamp(status)) in self._work.inodes:
            return False
        # By the file's own clock, which may not be this machine's.
        began = min(began, touched(status))
        return (born(self._tree.absolute(path)) or status.st_mtime_ns) < began - TICK

    # Paths that depend on others

    def _plan_git(self) -> list[GitUndo]:
        found, undos = repositories(self._archive) if self._work.git else {}, []
        for name, changes in self._work.git.items():
            if not (repository := found.get(name)):
                continue
            top = self._tree.relative(repository.top) or ROOT
            if (step := self._steps.get(f"{top}/.git")) and step.path not in self._sources.values():
                continue
            try:
                if undo := plan_git(self._archive, name, repository, changes, is_resuming=name in self._half_done):
                    undos.append(undo)
            except Blocked as blocked:
                for path in [path for path in self._steps if blocked.holds_files and within(top, path)]:
                    self._leave(path, Why.WITH_GIT)
                self._left[f"{top}/.git"] = blocked.why
        return undos

    def _obstacle(self, member: str) -> Text | None:
        """Why a unit with this member cannot go back as a whole."""
        if member in self._left:
            return self._left[member]
        if member in self._work.interleaved or member in self._circumstances.by_others:
            return Why.BY_OTHERS.value
        if member in self._work.outside_scope:
            return Why.NOT_COVERED.value
        status = None if member in self._work.changes else self._tree.status(member)
        return Why.CHANGED_SINCE.value if status and status.st_mtime_ns > self._circumstances.ended + TICK else None

    def _stranded(self) -> dict[str, Text]:
        held = {}
        for path, present, target in self._steps.values():
            above = self._steps.get(parent(path))
            source = self._sources.get(path, path)
            if target != ABSENT and not (above.after.is_folder if above else self._is_real_folder(parent(path))):
                held[path] = Why.NO_FOLDER.value
            elif present.is_folder and not target.is_folder and not self._will_be_empty(path):
                held[path] = Why.NOT_EMPTY.value
            elif present.kind is Kind.REPOSITORY and parent(path) in self._left and path not in self._sources.values():
                held[path] = self._left[parent(path)]
            elif source not in self._steps:
                held[path] = self._left[source]
        for path, source in self._sources.items():
            if source in self._steps and path not in self._steps:
                held[source] = Why.ONLY_COPY.value
        return held

    def _will_be_empty(self, folder: str) -> bool:
        return all(f"{folder}/{name}" in self._steps for name in self._names(folder))

    def _list(self, folder: str) -> set[str]:
        try:
            return set(os.listdir(self._tree.absolute(folder))) if folder and self._is_real_folder(folder) else set()
        except OSError:
            return set()


def _is_whole(state: State) -> bool:
    return state.kind in WHOLE_FOLDERS


def _is_loss(change: Change) -> bool:
    """Whether content that is not held went somewhere. It may then live on only in a file that the turn made."""
    path, before, after = change
    if before.kind in (Kind.ABSENT, Kind.REGENERABLE, Kind.SPECIAL) or TOOL_FILES.match(name_of(path)):
        return False
    if before.kind is Kind.UNHASHED and after.is_file:
        return after.kind is Kind.FILE or size_of(after) < size_of(before)
    return after == ABSENT


def _half_done(archive: Archive) -> set[str]:
    """The paths that take several steps to restore, and that an interrupted undo may have left between two."""
    broken_off = takewhile(lambda undo: undo.cutoff, reversed(archive.ledger.records(Occasion.UNDO)))
    steps = (step for undo in broken_off for step in archive.index.changes_of(undo.id))
    return {
        path
        for path, before, after in steps
        if path.startswith(GIT)
        or is_companion(name_of(path))
        or any(state.is_folder or _is_whole(state) for state in (before, after))
    }
