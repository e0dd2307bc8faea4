"""Removing the screenshots, audit files and trash items whose time is up."""

import logging
from pathlib import Path

from handrail.core.places import SHOTS_FOLDER
from handrail.core.support.clock import DAY, unhurried
from handrail.core.support.files import remove_older
from handrail.core.support.paths import is_link
from handrail.desktop.access.authority import Authority

log = logging.getLogger(__name__)

KEPT_SHOTS = 200
SHOT_DAYS = 7


def shots_folder(workspace: str) -> Path:
    return Path(workspace, SHOTS_FOLDER, "screenshots")


def prune_shots(folder: Path, now: float, room: int = 0) -> None:
    shots, kept = sorted(folder.glob("shot-*Z*.png"), reverse=True), KEPT_SHOTS - room
    remove_older(shots[kept:], float("inf"))
    remove_older(shots[:kept], now - SHOT_DAYS * DAY)


def prune(authority: Authority, workspace: str) -> None:
    """Blocks."""
    now, settings, shots = authority.clock(), authority.settings, shots_folder(workspace)
    if not (is_link(shots) or is_link(shots.parent)):
        prune_shots(shots, now)
    if authority.problem:  # The person may have asked for more days than the default.
        return
    remove_older(authority.audit.folder.glob("audit-*.jsonl*"), now - settings.audit.keep_days * DAY)
    for item in authority.trash.older_than(unhurried(now) - days * DAY) if (days := settings.trash.keep_days) else ():
        try:
            with authority.claims.on([item.payload]):
                authority.trash.purge(item)
        except OSError as error:
            log.warning("[desktop-hand] %s could not be purged: %s", item.id, error)
        else:
            authority.audit.write(None, "fs", "purge_trash", trashId=item.id, path=item.original_path)
