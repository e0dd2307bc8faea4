"""Which files a process has open for writing. Replacing one would lose whatever that process writes next."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

import psutil

from handrail.core.language import Text

_UNNAMED = Text("another program", "另一个程序")
_NAMED = Text("{name} (process {pid})", "{name}（进程 {pid}）")


def writers(files: Iterable[str]) -> dict[str, Text]:
    """Those of the files that are open for writing, each with the name of one such process."""
    if sys.platform == "win32":
        from handrail.guard.checkpoints.disk.windows import is_open_for_writing, users_of

        return {file: _name(next(iter(users_of(file)), None)) for file in files if is_open_for_writing(file)}
    # A process in a container knows the file by another path.
    by_inode = {}
    for file in files:
        with suppress(OSError):
            status = os.lstat(file)
            by_inode[status.st_dev, status.st_ino] = file
    names = set(map(os.path.basename, by_inode.values()))
    opened = (_on_linux(names) if sys.platform == "linux" else _elsewhere()) if names else ()
    return {by_inode[inode]: _name(pid) for inode, pid in opened if inode in by_inode}


def _on_linux(names: set[str]) -> Iterator[tuple[tuple[int, int], int]]:
    # Of other users' processes only the locks can be seen. A database that is in use holds one.
    with suppress(OSError), open("/proc/locks") as locks:
        for *_, pid, place, _, _ in map(str.split, locks):
            with suppress(ValueError):
                major, minor, inode = place.split(":")
                yield (os.makedev(int(major, 16), int(minor, 16)), int(inode)), int(pid)
    for process in psutil.pids():
        with suppress(OSError):
            for name in os.listdir(f"/proc/{process}/fd"):
                with suppress(OSError):
                    link = f"/proc/{process}/fd/{name}"
                    # Any other file may lie on a mount that hangs.
                    if os.lstat(link).st_mode & 0o200 and os.path.basename(os.readlink(link)) in names:
                        status = os.stat(link)
                        yield (status.st_dev, status.st_ino), process


def _elsewhere() -> Iterator[tuple[tuple[int, int], int]]:
    """macOS does not tell reading from writing."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            for file in process.open_files():
                with suppress(OSError):
                    status = os.stat(file.path)
                    yield (status.st_dev, status.st_ino), process.pid


def _name(pid: int | None) -> Text:
    with suppress(psutil.Error, ValueError):
        if pid:
            return _NAMED.format(name=psutil.Process(pid).name(), pid=pid)
    return _UNNAMED
