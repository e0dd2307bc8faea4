"""Who owns which run, and the quarantine that follows one whose work may still be going on."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psutil
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.clock import Clock, iso
from handrail.core.support.decoding import decode
from handrail.core.support.files import private_folder
from handrail.core.support.processes import start_of
from handrail.core.support.settings import explain
from handrail.testing.store.history import publish, write_json
from handrail.testing.store.storable import Reason, Storable

FORMAT = 1

_SECONDS_TO_CLOSE = 10

_DIED = Text("its process ended in the middle of it, and its clean-up never ran", "其进程中途终止，清理步骤未能执行")
_QUARANTINED = Text(
    "Testing is quarantined since {since}, because of {run}: {reason}. Make sure that its work has stopped and the "
    "application is in order, then release it in the web app's settings or with `handrail release`.",
    "测试环境自 {since} 起因 {run} 被隔离：{reason}。请确认其工作已停止、被测应用已恢复，"
    "然后在网页版的设置中解除隔离，或运行 `handrail release`。",
)
_ACTIVE = Text("{run} is still running.", "{run} 仍在运行。")
_CHANGED = Text(
    "The quarantine has changed since it was shown. Look at it again.", "隔离记录在显示之后已变化，请重新查看。"
)
_STILL_OPEN = Text("The run's browser (process {pid}) did not close.", "该次测试的浏览器（进程 {pid}）未能关闭。")
_BAD_STATEMENT = Text("{file} is not a valid release statement: {reason}", "{file} 不是有效的解除声明：{reason}")


class RunResources(Storable):
    """A run, and what it has open."""

    version: int = FORMAT
    folder: str
    browsers: list[tuple[int, str]] = []
    """Each one's process id, and its `start_of`."""


class Quarantine(RunResources):
    reason: Reason
    since: str

    @property
    def text(self) -> Text:
        return _QUARANTINED.format(since=self.since, run=Path(self.folder).name, reason=self.reason)


class Statement(BaseModel):
    """A release, in writing."""

    operator: str = Field(min_length=1)
    external_stopped: Literal[True]
    environment_reset: Literal[True]
    details: str = Field(min_length=1)
    evidence: str | list[Any] | dict[str, Any] = Field(min_length=1)

    @classmethod
    def read(cls, file: Path) -> "Statement":
        text, _ = decode(file.read_bytes()) or ("", None)
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise UserError(_BAD_STATEMENT.format(file=file, reason=explain(error))) from None


@dataclass
class Claim:
    resources: RunResources
    file: Path
    lock: FileLock

    def note_browser(self, pid: int) -> None:
        self.resources.browsers.append((pid, start_of(psutil.Process(pid))))
        write_json(self.file, self.resources.stored())

    def give_up(self) -> None:
        self.file.unlink(missing_ok=True)
        self.lock.release()
        with suppress(OSError):
            Path(self.lock.lock_file).unlink()


class RunRegistry:
    """The active runs and the quarantine.

    There is one for the whole DSH home, since its workspaces may well test the same application.
    """

    def __init__(self, folder: Path, clock: Clock = time.time) -> None:
        self._folder = folder
        self._active = folder / "active"
        self._file = folder / "quarantine.json"
        self._clock = clock

    def require_clear(self) -> None:
        if quarantine := self.quarantine():
            raise UserError(quarantine.text)

    def claim(self, run: Path) -> Claim:
        claim = Claim(RunResources(folder=str(run)), self._active / f"{run.name}.json", self._lock(run.name))
        claim.lock.acquire()
        write_json(claim.file, claim.resources.stored())
        return claim

    def require_inactive(self, run: str) -> None:
        if (self._active / f"{run}.json").exists():
            try:
                with self._lock(run):
                    return
            except Timeout:
                raise UserError(_ACTIVE.format(run=run)) from None

    def is_needed(self, run: Path) -> bool:
        """It is going on, waits to be sealed, or is the reason for the quarantine."""
        quarantine = self._recorded()
        return (self._active / f"{run.name}.json").exists() or bool(quarantine and quarantine.folder == str(run))

    def recordings_lock(self) -> FileLock:
        """Shards on one machine may finish together."""
        return FileLock(private_folder(self._folder) / "recordings.lock", timeout=60, mode=0o600)

    def quarantine(self) -> Quarantine | None:
        """The one in force, after sealing the runs whose owners have died."""
        for claim in self._abandoned():
            self._seal(claim)
        return self._recorded()

    def impose(self, resources: RunResources, reason: Text) -> None:
        earlier = self._recorded()
        browsers = (earlier.browsers if earlier else []) + resources.browsers
        record = Quarantine(
            folder=resources.folder, browsers=browsers, reason=reason, since=iso(self._clock())
        ).stored()
        write_json(self._file, record)
        if Path(resources.folder).is_dir():
            with suppress(OSError):
                write_json(Path(resources.folder, self._file.name), record)

    def release(self, shown: Quarantine, statement: Statement | None = None) -> Path:
        """Without a statement, the person has confirmed that the old work has stopped."""
        if self.quarantine() != shown:
            raise UserError(_CHANGED)
        for file in self._active.glob("*.json"):
            # One that waits for its review has touched nothing.
            if Path(RunResources.model_validate_json(file.read_bytes()).folder, "plan.json").exists():
                self.require_inactive(file.stem)
        for pid, started in shown.browsers:
            _close_browser(pid, started)
        now = iso(self._clock())
        record = self._folder / f"release-{now.replace(':', '')}.json"
        said = statement.model_dump() if statement else "confirmed"
        write_json(record, {"version": FORMAT, "time": now, "quarantine": shown.stored(), "statement": said})
        self._file.unlink()
        return record

    def _recorded(self) -> Quarantine | None:
        return Quarantine.model_validate_json(self._file.read_bytes()) if self._file.exists() else None

    def _abandoned(self) -> Iterator[Claim]:
        for file in sorted(self._active.glob("*.json")):
            lock = self._lock(file.stem)
            with suppress(Timeout, FileNotFoundError), lock:
                yield Claim(RunResources.model_validate_json(file.read_bytes()), file, lock)

    def _seal(self, claim: Claim) -> None:
        try:
            results, _ = publish(Path(claim.resources.folder))
            sent = (
                operation.sent for each in results.instances for step in each.steps for operation in step.operations
            )
            is_harmless = results.complete or not any(sent)
        except (UserError, OSError, ValueError):
            is_harmless = False
        if not is_harmless:
            self.impose(claim.resources, _DIED)
        claim.give_up()

    def _lock(self, run: str) -> FileLock:
        return FileLock(private_folder(self._active) / f"{run}.lock", timeout=0, mode=0o600, thread_local=False)


def _close_browser(pid: int, started: str) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        # The id may have gone to another process since.
        if start_of(process) == started and process.status() != psutil.STATUS_ZOMBIE:
            try:
                process.kill()
                process.wait(_SECONDS_TO_CLOSE)
            except (psutil.TimeoutExpired, psutil.AccessDenied):
                if process.status() != psutil.STATUS_ZOMBIE:
                    raise UserError(_STILL_OPEN.format(pid=pid)) from None
