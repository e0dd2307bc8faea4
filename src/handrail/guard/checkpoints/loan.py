"""Borrowing a workspace's clean files from git, so that the first checkpoint need not read them before a call runs.

The repository's objects are linked into the store, where they outlast even the deletion of `.git`. Each file is then
copied from there in the background, or as soon as a sweep finds that it has changed.
"""

import hashlib
import os
import shutil
import stat
import time
from collections import defaultdict
from collections.abc import Container, Iterable
from contextlib import suppress
from io import BytesIO

from handrail.core.support.files import private_folder
from handrail.core.support.paths import NATIVE
from handrail.guard.checkpoints.disk.tree import TICK, stamp, status_of, touched, unhashed
from handrail.guard.checkpoints.model import Entry, parent
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.store.folder import remove
from handrail.guard.checkpoints.store.retention import Quota, Share
from handrail.guard.checkpoints.store.shelf import size_of
from handrail.guard.git import Git, GitUnavailable

WORTHWHILE = 500
"""Fewer files than this are read sooner than git answers."""

_BATCH, _BATCH_BYTES = 500, 2**24
_SHA_256 = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"


class Loan:
    def __init__(self, archive: Archive, quota: Quota) -> None:
        self._archive, self._quota = archive, quota
        self._folder = archive.lease.folder / "loan"
        self.is_open = self._folder.exists()
        self._offers: dict[str, list[tuple[str, bytes, int]]] = {}
        """By folder, each file's name with its object and size."""
        self._asked = 0

    def arrange(self) -> None:
        """For the first sweep. If git cannot help, that sweep reads every file."""
        self._asked = time.time_ns() - TICK
        with suppress(GitUnavailable, OSError):
            if len(files := Git(self._archive.workspace).verbatim()) >= WORTHWHILE:
                self._link_objects(is_sha_256=len(next(iter(files.values()))) == 64)
                sizes = self._ask("--batch-check", files.values())
                self._offer(files, sizes.splitlines())

    def _offer(self, files: dict[str, str], sizes: list[bytes]) -> None:
        offers, total, most = defaultdict(list), 0, self._archive.tree.max_file_bytes
        for (path, digest), answer in zip(files.items(), sizes, strict=True):
            if answer.isdigit() and (size := int(answer)) <= most:
                folder, _, name = f"./{path}".rpartition("/")
                offers[folder].append((name, bytes.fromhex(digest), size))
                total += size
        if self._quota.allows(total, Share.NEWLY_COVERED):
            guarded = self._archive.coverage.folders_with_exclusions
            self._offers = {folder: files for folder, files in offers.items() if NATIVE.key(folder) not in guarded}

    def borrow(self, folder: str, names: Container[str]) -> set[str]:
        """Enter those of these files that git holds, and return them. Converted line endings show in the size."""
        tree, borrowed = self._archive.tree, []
        prefix = os.path.join(tree.absolute(folder), "")
        for name, digest, size in self._offers.pop(folder, ()):
            try:
                status = status_of(prefix + name) if name in names else None
            except OSError:
                continue
            if status and stat.S_ISREG(status.st_mode) and status.st_size == size and touched(status) < self._asked:
                borrowed.append((name, stat.S_IMODE(status.st_mode), digest, stamp(status)))
        self._archive.index.put_borrowed(folder, borrowed)
        return {name for name, *_ in borrowed}

    def withdraw_offers(self) -> None:
        self._offers = {}

    def entry(self, path: str) -> Entry:
        """What the index knows of the path, with its content in the store. Its neighbours may well be wanted next."""
        index = self._archive.index
        if not (entry := index.entry(path)).is_borrowed:
            return entry
        self._copy([path, *index.borrowed(_BATCH, parent(path))])
        return index.entry(path)

    def repay(self) -> bool:
        """Copy some files. Returns whether more are owed."""
        if paths := self._archive.index.borrowed(_BATCH):
            self._copy(paths)
        elif not self._archive.ledger.pending():
            self.is_open = False
            with suppress(OSError):
                remove(self._folder)
        return bool(paths)

    def _copy(self, paths: list[str]) -> None:
        """The first of them, and as many more as fit into memory. One that git has lost is known by its status."""
        index, database = self._archive.index, self._archive.database
        owed, room = {}, _BATCH_BYTES
        for path in paths:
            if room > 0 and (entry := index.entry(path)).stamp:
                owed[path] = entry.state, entry.stamp
                room -= size_of(unhashed(entry.stamp))
        answers = BytesIO()
        with suppress(GitUnavailable):
            answers = BytesIO(self._ask("--batch", [state.digest.hex() for state, _ in owed.values()]))
        for path, (state, stamped) in owed.items():
            if (size := answers.readline().strip()).isdigit():
                digest = hashlib.sha256(content := answers.read(int(size) + 1)[:-1]).digest()
                database.put(digest, database.pack(content))
                index.put(path, Entry(state._replace(digest=digest), stamped))
            else:
                index.put(path, Entry(unhashed(stamped), stamped))

    def _ask(self, option: str, objects: Iterable[str]) -> bytes:
        question, env = "".join(f"{name}\n" for name in objects), {"GIT_DIR": str(self._folder)}
        return Git(str(self._folder)).run("cat-file", f"{option}=%(objectsize)", "--buffer", stdin=question, env=env)

    def _link_objects(self, *, is_sha_256: bool) -> None:
        workspace, own = self._archive.workspace, self._folder / "objects"
        objects = os.path.join(workspace, Git(workspace).lines("rev-parse", "--git-path", "objects")[0])
        remove(self._folder)
        self.is_open = True
        private_folder(self._folder / "refs")
        (self._folder / "HEAD").write_bytes(b"ref: refs/heads/none\n")
        (self._folder / "config").write_text(_SHA_256 if is_sha_256 else "")
        with suppress(OSError):  # Across disks there are no links, and only the repository itself has the objects.
            shutil.copytree(objects, own, copy_function=os.link, ignore=shutil.ignore_patterns("info"))
        (private_folder(own / "info") / "alternates").write_bytes(os.fsencode(objects))
