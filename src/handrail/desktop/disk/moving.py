"""Moving a file, link or folder so that a crash at any point leaves one whole copy."""

import errno
import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal

from handrail.core.language import Text
from handrail.core.support.clock import iso
from handrail.core.support.files import OWNER_ONLY
from handrail.core.support.paths import NATIVE, is_link
from handrail.desktop.refusals import Refusal

Kind = Literal["file", "directory", "symlink", "other"]
MoveKind = Literal["rename", "copy"]

_LEFT_BEHIND = Text(
    'A whole copy is at "{copy}"; keep it. Some or all of "{path}" could not be removed: {error}',
    '完整副本位于 "{copy}"，请保留。"{path}" 未能全部删除：{error}',
)


def kind_of(path: str) -> Kind:
    mode = os.lstat(path).st_mode
    if is_link(path):
        return "symlink"
    return "directory" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "other"


def size_of(path: str) -> int:
    return sum(os.lstat(entry).st_size for entry, kind in _walk(path) if kind != "directory")


def mtime_of(status: os.stat_result) -> str | None:
    """None for a time that the calendar lacks, as on Windows any before 1970."""
    with suppress(OSError, ValueError, OverflowError):
        return iso(status.st_mtime)
    return None


def move(source: str, destination: str, arrived: Callable[[MoveKind], object] = lambda _: None) -> None:
    """Never overwrites. `arrived` is called once the destination is whole, and before a copied source goes."""
    try:
        _rename(source, destination)
    except OSError as error:
        # Two mounts of one device refuse a rename too, so only trying tells.
        if error.errno != errno.EXDEV:
            raise
        copy(source, destination)
        arrived("copy")
        try:
            remove(source)
        except OSError as cause:
            raise Refusal("io-error", _LEFT_BEHIND.format(copy=destination, path=source, error=cause)) from None
    else:
        arrived("rename")


def copy(source: str, destination: str) -> None:
    """The destination appears only once it is on the disk and equal to the source."""
    folder, name = os.path.split(destination)
    # A second attempt gets the same name, and so clears away what a crash left.
    draft = os.path.join(folder, f".handrail-{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}.partial")
    discard(draft)
    try:
        entries = list(_walk(source))
        for entry, kind in entries:
            _copy_entry(entry, kind, draft + entry[len(source) :])
        for entry, kind in reversed(entries):
            _finish(entry, kind, draft + entry[len(source) :])
        if _contents(source) != _contents(draft):
            raise OSError(errno.EIO, "it changed while it was being copied", source)
        _rename(draft, destination)
    finally:
        discard(draft)
    _flush_folder(folder)


def remove(path: str) -> None:
    """A link goes itself, and never what it points to."""
    entries = list(_walk(path))
    for entry, kind in entries:
        if kind == "directory" or (kind == "file" and NATIVE.windows):
            with suppress(OSError):  # What is marked read-only could not be emptied or removed.
                os.chmod(entry, os.lstat(entry).st_mode | stat.S_IWUSR)
    for entry, kind in reversed(entries):
        (os.rmdir if kind == "directory" else os.unlink)(entry)


def discard(path: str) -> None:
    if os.path.lexists(path):
        remove(path)


def _walk(top: str) -> Iterator[tuple[str, Kind]]:
    """Each folder before its contents. Links are not followed."""
    pending = [top]
    while pending:
        yield (path := pending.pop()), (kind := kind_of(path))
        if kind == "directory":
            pending += [os.path.join(path, name) for name in os.listdir(path)]


def _rename(source: str, destination: str) -> None:
    if os.path.lexists(destination) and not _is_respelling(source, destination):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), destination)
    os.rename(source, destination)


def _is_respelling(source: str, destination: str) -> bool:
    """Whether the two are one entry, in a file system that ignores case."""
    return source != destination and NATIVE.same(source, destination) and os.path.samefile(source, destination)


def _copy_entry(source: str, kind: Kind, path: str) -> None:
    if kind == "directory":
        os.mkdir(path, OWNER_ONLY)
    elif kind == "symlink":
        os.symlink(os.readlink(source), path, target_is_directory=os.path.isdir(source))
    elif kind == "file":
        with open(source, "rb") as old, open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as new:
            shutil.copyfileobj(old, new, 1 << 20)
            new.flush()
            os.fsync(new.fileno())
    else:
        raise OSError(errno.EINVAL, "a pipe, socket or device cannot be copied to another volume", source)


def _finish(source: str, kind: Kind, path: str) -> None:
    if kind == "directory":
        _flush_folder(path)
    with suppress(OSError):  # Not every volume keeps modes and times.
        shutil.copystat(source, path, follow_symlinks=False)


def _contents(top: str) -> dict[str, object]:
    return {entry[len(top) :]: (kind, _content(entry, kind)) for entry, kind in _walk(top)}


def _content(path: str, kind: Kind) -> str | bytes:
    if kind != "file":
        return os.readlink(path) if kind == "symlink" else ""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _flush_folder(folder: str) -> None:
    with suppress(PermissionError):  # Windows opens no folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Some shared and virtual volumes flush only files.
                raise
        finally:
            os.close(descriptor)
