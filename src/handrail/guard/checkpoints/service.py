"""Checkpoints for all workspaces: the turn's side is asynchronous, the person's side is plain calls."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from time import time
from typing import TYPE_CHECKING

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.clock import Clock
from handrail.core.support.tasks import Background
from handrail.guard.checkpoints.calls import Call, Kept
from handrail.guard.checkpoints.coverage import Coverage
from handrail.guard.checkpoints.disk.tree import Tree
from handrail.guard.checkpoints.model import Change, Fate
from handrail.guard.checkpoints.settings import CheckpointSettings
from handrail.guard.checkpoints.store.folder import Store
from handrail.guard.checkpoints.undo.plan import UndoPlan, no_such_checkpoint
from handrail.guard.checkpoints.worker import Worker

if TYPE_CHECKING:
    from handrail.guard.checkpoints.store.archive import Archive
    from handrail.guard.checkpoints.summary import Checkpoint
    from handrail.guard.checkpoints.turns import Turns
    from handrail.guard.checkpoints.undo.differences import Contents

_HEARTBEAT = 1.0
_IDLE_SECONDS = 600
_IDLE_WORKSPACES = 2

_OFF = Text("Checkpoints are switched off.", "检查点已关闭。")
_NONE_YET = Text("This workspace has no checkpoints yet.", "此工作区还没有检查点。")
_FAILED = Text(
    "A checkpoint failed, so undo may not take back all of the latest turn: {error}",
    "有检查点失败，因此最近一个回合可能无法完整撤销：{error}",
)
_UNUSABLE = Text(
    "Cannot use the checkpoints in {folder}: {error}. If the disk is full, free some space; "
    "if they are damaged, delete that folder to start afresh.",
    "无法使用 {folder} 中的检查点：{error}。如果磁盘已满，请释放空间；如果数据已损坏，请删除该文件夹后重新开始。",
)


class Checkpoints:
    """Workspaces and paths are resolved and absolute. The coroutines never raise; `status` tells of their faults.

    SQLite, compression and the watcher are imported when a workspace first needs them.
    """

    def __init__(
        self, folder: Path, settings: CheckpointSettings, *, exclude: Sequence[str] = (), clock: Clock = time
    ) -> None:
        self.folder = folder
        self._store = Store(folder)
        self._settings = settings
        self._exclude = exclude
        self._clock = clock
        self._workers: dict[str, Worker] = {}
        self._closing = Background()
        self._heartbeat: asyncio.Task[None] | None = None

    def begin_turn(self, workspace: str, session: str) -> None:
        """Start the turn's first checkpoint, while the model thinks."""
        if self._settings.enabled:
            self._worker(workspace).begin(session)

    def label_turn(self, workspace: str, session: str, *, title: str = "", message: str = "") -> None:
        if worker := self._workers.get(workspace):
            worker.label(session, title, message)

    async def end_turn(self, workspace: str, session: str) -> None:
        """Take the turn's last checkpoint. One that outlasts `waitMs` goes on in the background."""
        if self._settings.enabled and (workspace in self._workers or self._store.has(workspace)):
            await self._worker(workspace).end(session)

    async def open_call(self, workspace: str, call: Call, *, regardless: bool = False) -> Kept:
        """Keep what the call could change. Until it is closed, changes are put down to its turn."""
        return await self._worker(workspace).open(call, regardless=regardless) if self._settings.enabled else Kept()

    def close_call(self, workspace: str, call: str, outward: Sequence[str] = (), *, is_cut_short: bool = False) -> None:
        """`outward` is what it did that no undo takes back. `is_cut_short` is for a background job that was killed."""
        if worker := self._workers.get(workspace):
            worker.close_call(call, outward, is_cut_short=is_cut_short)

    def linger(self, workspace: str, call: str) -> None:
        """The call has returned, and stays open for its background job."""
        if worker := self._workers.get(workspace):
            worker.linger(call)

    async def settled(self, workspace: str) -> None:
        """Wait for the checkpoints that have been asked for."""
        if worker := self._workers.get(workspace):
            await worker.settled()

    async def close(self) -> None:
        """Stop all work. A running turn stays open, for the next sidecar to take over."""
        if heartbeat := self._heartbeat:
            heartbeat.cancel()
            await asyncio.wait([heartbeat])
        for workspace in [*self._workers]:
            self._retire(workspace)
        await self._closing.finish()

    def would_hold(self, workspace: str, path: str, fate: Fate) -> bool:
        """Whether the path would be kept before such a call, given room on the disk. Stores and creates nothing."""
        tree = Tree(workspace, self._settings.max_file_bytes)
        inside = tree.path_of(path)
        if not self._settings.enabled or Coverage(tree, self._off_limits()).lies_off_limits(inside):
            return False
        try:
            status = tree.status(inside)
        except (OSError, ValueError):
            return False
        if status is None or os.path.isdir(path) or os.path.islink(path):
            return True
        fits = fate is Fate.UNLINKED or status.st_size <= self._settings.max_store_bytes
        return fits and not tree.obstacle(status) and os.access(path, os.R_OK)

    def clear(self) -> list[str]:
        """Empty the store. Returns the workspaces that had to be left, because a turn is running there."""
        from handrail.guard.checkpoints.recorder import Recorder

        self._store.require_known_format()
        self._store.evict_idle()
        busy = []
        for workspace in self._store.workspaces():
            with self._opened(workspace) as archive:
                if archive and not Recorder(archive, watch=False).wipe():
                    busy.append(workspace)
        return busy

    def workspace_of(self, folder: str) -> str:
        """The nearest folder at or above this one that has checkpoints, else this one."""
        return next(filter(self._store.has, (folder, *map(str, Path(folder).parents))), folder)

    def status(self, workspace: str) -> Text:
        """What is covered, what is not, and any fault."""
        from handrail.guard.checkpoints import summary

        if not self._settings.enabled:
            return _OFF
        try:
            with self._opened(workspace) as archive:
                text = summary.status(archive) if archive else _NONE_YET
        except UserError as error:
            return error.text
        return Text.lines(text, fault) if (fault := self.fault(workspace)) else text

    def fault(self, workspace: str) -> Text | None:
        """What has gone wrong since the latest turn began."""
        worker = self._workers.get(workspace)
        return _FAILED.format(error=worker.fault) if worker and worker.fault else None

    def history(self, workspace: str) -> list["Checkpoint"]:
        """Newest first."""
        from handrail.guard.checkpoints import summary

        with self._opened(workspace) as archive:
            return summary.history(archive) if archive else []

    def plan_undo(self, workspace: str, checkpoint_id: str | None, session: str | None = None) -> UndoPlan:
        """What going back to the checkpoint would do. The default is the session's last turn that changed files."""
        from handrail.guard.checkpoints.recorder import Recorder
        from handrail.guard.checkpoints.undo.choosing import plan_undo

        with self._opened(workspace) as archive:
            if archive:
                Recorder(archive, watch=False).catch_up()
                return plan_undo(archive, checkpoint_id, session)
        if checkpoint_id is not None:
            raise UserError(no_such_checkpoint(checkpoint_id))
        return UndoPlan(workspace)

    def contents(self, workspace: str, step: Change) -> "Contents":
        """Before and after one step of an undo."""
        from handrail.guard.checkpoints.undo.differences import contents

        with self._opened(workspace) as archive:
            return contents(archive, step) if archive else (None, None)

    def undo(self, plan: UndoPlan) -> Text:
        """Carry out the plan, except for paths that have changed since it was made."""
        from handrail.guard.checkpoints.undo.restore import undo

        if plan.is_empty:
            return plan.preview()
        with self._opened(plan.workspace) as archive:
            if archive is None:
                raise UserError(no_such_checkpoint(plan.checkpoint_id or ""))
            return undo(archive, plan)

    def _off_limits(self) -> list[str]:
        return [*self._exclude, os.path.realpath(self._store.folder)]

    def _archive(self, workspace: str) -> "Archive":
        from handrail.guard.checkpoints.store.archive import Archive

        return Archive(self._store, workspace, self._settings, self._off_limits(), self._clock)

    def _turns(self, workspace: str) -> "Turns":
        from handrail.guard.checkpoints.recorder import Recorder
        from handrail.guard.checkpoints.turns import Turns

        return Turns(Recorder(self._archive(workspace), watch=True))

    @contextmanager
    def _opened(self, workspace: str) -> Iterator["Archive | None"]:
        import sqlite3

        try:
            self._store.require_known_format()
            if self._store.has(workspace):
                with closing(self._archive(workspace)) as archive:
                    yield archive
            else:
                yield None
        except (OSError, sqlite3.Error) as error:
            raise UserError(_UNUSABLE.format(folder=self._store.folder_for(workspace), error=error)) from error

    def _worker(self, workspace: str) -> Worker:
        if workspace not in self._workers:
            self._retire_idle()
            self._workers[workspace] = Worker(lambda: self._turns(workspace), self._settings.wait_ms / 1000)
        if self._heartbeat is None or self._heartbeat.done():
            self._heartbeat = asyncio.create_task(self._look_after_workers())
        self._workers[workspace].last_used = self._clock()
        return self._workers[workspace]

    async def _look_after_workers(self) -> None:
        while self._workers:
            await asyncio.sleep(_HEARTBEAT)
            for worker in self._workers.values():
                worker.beat()
            self._retire_idle()

    def _retire_idle(self) -> None:
        idle = sorted(((w.last_used, name) for name, w in self._workers.items() if w.is_idle), reverse=True)
        for rank, (last_used, workspace) in enumerate(idle):
            if rank >= _IDLE_WORKSPACES or self._clock() - last_used > _IDLE_SECONDS:
                self._retire(workspace)

    def _retire(self, workspace: str) -> None:
        self._closing.start(self._workers.pop(workspace).close())
