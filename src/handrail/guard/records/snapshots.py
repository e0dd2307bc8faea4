"""Small pictures of DSH's storage: the registry and the layout of the sessions. Never restored automatically."""

import hashlib
import json
import shutil
import threading
from contextlib import suppress
from pathlib import Path

from handrail import __version__
from handrail.core.language import Text
from handrail.core.support.clock import DAY, Clock, iso, unhurried
from handrail.core.support.files import write_atomically
from handrail.guard.records.stamps import new_stamped_folder, stamped_folders
from handrail.guard.settings import GuardSettings
from handrail.guard.storage.inspection import layout_of
from handrail.guard.storage.registry import registry_file
from handrail.guard.storage.sessions import scan_store

VERSION = 1
MAX_REGISTRY_BYTES = 32 * 2**20

_HOUR = 3600

ROLLBACK = Text(
    """The guard never restores DSH's storage itself. These steps are for the person, by hand.

If a workspace was moved: stop writing, run `handrail inspect`, back up {home}, remove any link or junction at the \
old path, move the folder back, and inspect again. On Windows, repair permissions only with a backup \
(`icacls /save`) and its rollback command (`icacls /restore`) at hand.

If the registry is damaged:
1. Stop DSH, and confirm it: `handrail inspect --scope processes` must say "running: no".
2. Save the present state: copy {registry} and the sessions folder somewhere else.
3. Copy {snapshot}/workspace.json over {registry}.
4. Compare {snapshot}/layout.json with `handrail inspect --scope layout`.
5. Start DSH and check the workspaces and their conversations.""",
    """守卫从不自行恢复 DSH 的存储。以下步骤由用户手动完成。

若工作区被移动：停止写入，运行 `handrail inspect`，备份 {home}，移除旧路径上的链接或联接点，\
把文件夹移回原处，再检查一次。\
在 Windows 上，只有备好权限备份（`icacls /save`）和回滚命令（`icacls /restore`）后才修复权限。

若登记表损坏：
1. 停止 DSH 并确认：`handrail inspect --scope processes` 必须显示“运行中：否”。
2. 保存现状：把 {registry} 和 sessions 文件夹复制到别处。
3. 用 {snapshot}/workspace.json 覆盖 {registry}。
4. 对比 {snapshot}/layout.json 与 `handrail inspect --scope layout` 的结果。
5. 启动 DSH，检查各工作区及其对话。""",
)


class Snapshots:
    def __init__(self, home: str, folder: Path, settings: GuardSettings, clock: Clock, host: str | None) -> None:
        self._home = home
        self._folder = folder / "snapshots"
        self._settings = settings
        self._clock = clock
        self._versions = {"format": VERSION, "handrail": __version__, "dsh": host}
        self._lock = threading.Lock()

    def finished(self) -> list[Path]:
        """Newest first. The list of hashes is written last."""
        return [folder for folder in stamped_folders(self._folder) if (folder / "hashes.sha256").exists()]

    def take(self, reason: str, session: str, *, force: bool = False) -> Path | None:
        """None if snapshots are off, or if the last one is too recent and `force` is not set."""
        with self._lock:
            now, interval = self._clock(), self._settings.snapshot_min_interval_ms / 1000
            too_soon = any(0 <= now - taken < interval for taken in stamped_folders(self._folder).values())
            if not self._settings.snapshot_enabled or (too_soon and not force):
                return None
            files = self._contents({"reason": reason, "time": iso(now), "session": session})
            hashes = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files.items())
            with new_stamped_folder(self._folder, now) as snapshot:
                for name, data in {**files, "hashes.sha256": hashes.encode()}.items():
                    write_atomically(snapshot / name, data)
            self._prune(unhurried(now))
            return snapshot

    def _contents(self, meta: dict[str, str]) -> dict[str, bytes]:
        files, registry = {}, registry_file(self._home)
        with suppress(FileNotFoundError):
            if registry.stat().st_size <= MAX_REGISTRY_BYTES:
                files["workspace.json"] = registry.read_bytes()
        layout = [row.model_dump() for row in layout_of(scan_store(self._home).spaces)]
        described = {**meta, "versions": self._versions, "registryCopied": bool(files)}
        for name, content in (("layout.json", layout), ("meta.json", described)):
            files[name] = json.dumps(content, indent=2).encode()
        return files

    def _prune(self, now: float) -> None:
        folders = stamped_folders(self._folder)
        keep = set(list(folders)[: self._settings.keep_recent])
        for period, count in ((_HOUR, self._settings.keep_hourly), (DAY, self._settings.keep_daily)):
            newest = {time // period: folder for folder, time in reversed(folders.items())}
            keep |= {folder for slot, folder in newest.items() if now // period - slot < count}
        for folder in folders.keys() - keep:
            shutil.rmtree(folder, ignore_errors=True)
