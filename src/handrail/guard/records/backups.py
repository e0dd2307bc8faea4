"""Copies of protected files, made before the person is asked."""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from handrail.core.language import Text
from handrail.core.support.clock import Clock, iso
from handrail.core.support.files import write_atomically
from handrail.core.support.paths import is_link
from handrail.guard.records.stamps import new_stamped_folder, stamped_folders
from handrail.guard.settings import GuardSettings

VERSION = 1

_DISABLED = Text("backups are switched off (backupEnabled)", "备份已关闭（backupEnabled）")
_TOO_LARGE = Text("it is larger than maxBackupBytes ({limit})", "其大小超过 maxBackupBytes（{limit}）")
_SMALLEST_ENTRY = 256


class BackupFailed(Exception):
    def __init__(self, why: Text) -> None:
        super().__init__(why.en)
        self.why = why


def back_up(targets: Sequence[str], folder: Path, settings: GuardSettings, clock: Clock) -> Path | None:
    """Copy the targets into a new folder and return it. None if none of them exists."""
    existing = list(filter(os.path.lexists, targets))
    if not existing:
        return None
    if not settings.backup_enabled:
        raise BackupFailed(_DISABLED)
    try:
        entries = _measured(existing, settings.max_backup_bytes)
        with new_stamped_folder(folder / "backups", clock()) as backup:
            meta = {"version": VERSION, "time": iso(clock()), "files": [_copy(path, backup) for path in entries]}
            write_atomically(backup / "meta.json", json.dumps(meta, indent=2).encode())
    except OSError as error:
        raise BackupFailed(Text.plain(str(error))) from error
    # By count, so that a clock which jumps takes none away.
    for old in [older for older in stamped_folders(backup.parent) if older != backup][settings.keep_backups - 1 :]:
        shutil.rmtree(old, ignore_errors=True)
    return backup


def _measured(targets: Sequence[str], limit: int) -> list[str]:
    entries, total = [], 0
    for path in (path for target in targets for path in _entries(target)):
        # Empty files count too, so that a huge tree of them is refused as quickly.
        total += max(os.lstat(path).st_size, _SMALLEST_ENTRY)
        if total > limit:
            raise BackupFailed(_TOO_LARGE.format(limit=limit))
        entries.append(path)
    return entries


def _entries(path: str) -> Iterator[str]:
    if is_link(path) or os.path.isfile(path):
        yield path
    elif os.path.isdir(path):
        for name in sorted(os.listdir(path)):
            yield from _entries(os.path.join(path, name))


def _copy(path: str, backup: Path) -> dict[str, object]:
    if is_link(path):
        return {"path": path, "link": os.readlink(path)}
    data = Path(path).read_bytes()
    digest = hashlib.sha256(data).hexdigest()
    write_atomically(backup / digest, data)
    return {"path": path, "sha256": digest, "bytes": len(data), "mode": stat.S_IMODE(os.stat(path).st_mode)}
