"""Folders named after the moment at which they were made."""

import itertools
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from handrail.core.support.files import private_folder

_FORMAT = "%Y%m%d-%H%M%S"
_NAME = re.compile(r"(\d{8}-\d{6})(?:-(\d+))?")


@contextmanager
def new_stamped_folder(parent: Path, now: float) -> Iterator[Path]:
    """`<YYYYMMDD-HHMMSS>` in UTC, with a counter if that second is taken.

    It is removed if the block fails, so that an unfinished folder never pushes a finished one out of those kept.
    """
    stamp = datetime.fromtimestamp(now, UTC).strftime(_FORMAT)
    private_folder(parent)
    for count in itertools.count(1):
        folder = parent / (stamp if count == 1 else f"{stamp}-{count}")
        try:
            folder.mkdir(mode=0o700)
        except FileExistsError:
            continue
        break
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def stamped_folders(parent: Path) -> dict[Path, float]:
    """The folders that were named that way, newest first, with their times."""
    found = []
    for folder in parent.glob("*"):
        if (name := _NAME.fullmatch(folder.name)) and folder.is_dir() and not folder.is_symlink():
            try:
                found.append((datetime.strptime(name[1], _FORMAT).replace(tzinfo=UTC), int(name[2] or 1), folder))
            except ValueError:
                continue
    return {folder: moment.timestamp() for moment, _, folder in sorted(found, reverse=True)}
