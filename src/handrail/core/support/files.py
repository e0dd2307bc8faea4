"""Owner-only folders and atomic writes."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from handrail.core.support.clock import unhurried

OWNER_ONLY = 0o777 if os.name == "nt" else 0o700
"""The mode of a private folder. On Windows it inherits its rights, since 0o700 drops those of DSH's sandbox too."""


def private_folder(path: Path) -> Path:
    """Create the folder and its missing parents, each for its owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=OWNER_ONLY, exist_ok=True)
    return path


@contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    """A temporary folder in which DSH's sandbox can work on Windows too, where `tempfile` gives its own 0o700."""
    folder = Path(tempfile.gettempdir()).resolve() / f"{prefix}{secrets.token_hex(6)}"
    folder.mkdir(OWNER_ONLY)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_atomically(path: Path, data: bytes | Iterable[bytes], mode: int = 0o600, *, durable: bool = True) -> None:
    """Replace the file, so that a crash leaves either the old content or the new; a power cut too, if `durable`."""
    descriptor, draft = tempfile.mkstemp(dir=private_folder(path.parent), prefix=".handrail-")
    try:
        with open(descriptor, "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(descriptor)
        os.chmod(draft, mode)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def fingerprint(status: os.stat_result) -> tuple[int, ...]:
    """It changes when the file does."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def remove_older(files: Iterable[Path], moment: float) -> None:
    """Delete those that were last changed before the moment. One that is gone or in use is left to the next time."""
    for file in files:
        with suppress(OSError):
            if file.lstat().st_mtime < unhurried(moment):
                file.unlink()
