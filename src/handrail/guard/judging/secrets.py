"""Which files hold credentials, and whether a read would reveal one."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from handrail.core.effects import Read, Target
from handrail.core.places import SETTINGS_SUFFIX, STORES
from handrail.core.support.masking import SECRET_FILE, mask
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.rules import Finding, found

_SSH_FILE = re.compile(r"id_(?!.*\.pub$).*|authorized_keys2?", re.IGNORECASE)
_KEY_TEXT = re.compile(r"(?m)PRIVATE KEY[ A-Z]*-{4,}(\r?$|(\\n| )[\w+/]{16})|^PuTTY-User-Key")
"""A key itself, and not code or a manual that speaks of one."""


def credential_files(classes: PathClasses, target: Target) -> Iterator[str]:
    """The credential files that the target might be or hold."""
    paths, path = classes.paths, target.path or ""
    folder, name = paths.split(path)
    ssh = classes.ssh_folder
    if _SSH_FILE.fullmatch(name) and (
        paths.same(folder, ssh) or (paths.name(folder).lower() == ".ssh" and classes.region(path) == "outside")
    ):
        yield path
    elif paths.contains(path, ssh):
        yield from (paths.join(ssh, key) for key in glob.glob("*", root_dir=ssh) if _SSH_FILE.fullmatch(key))
    fixed = [paths.join(classes.aws_folder, "credentials")]
    fixed += [zone.path for zone in classes.zones_near(path) if zone.id == "dsh-credentials"]
    yield from (
        file for file in fixed if paths.same(file, path) or (paths.contains(path, file) and os.path.exists(file))
    )


def secret_reads(classes: PathClasses, read: Read) -> Iterator[Finding]:
    paths, target = classes.paths, read.target
    if target.path is None:
        return
    credentials = [file for file in credential_files(classes, target) if "authorized_keys" not in paths.name(file)]
    for file in (*credentials, *_settings_files(classes, target.path)):
        # A search from far above, such as the home folder, is too common to ask about.
        near = target.selection or paths.contains(paths.parent(file), target.path)
        if near and classes.reaches(target, file, whole=not target.selection):
            yield found("secret-read", file, read)
            return
    names = paths.name(target.path), paths.name(paths.parent(target.path))
    if any(map(SECRET_FILE.fullmatch, names)) and _KEY_TEXT.search(_beginning(target.path)):
        yield found("secret-read", target, read)


def _settings_files(classes: PathClasses, path: str) -> Iterator[str]:
    """Those of the home's settings files at or below `path` that hold a secret."""
    paths = classes.paths
    if paths.contains(path, classes.dsh_home) or paths.same(paths.parent(path), classes.dsh_home):
        for name in (".env", *(store + SETTINGS_SUFFIX for store in STORES.values())):
            file = paths.join(classes.dsh_home, name)
            if paths.contains(path, file) and mask(text := _beginning(file)) != text:
                yield file


def _beginning(file: str) -> str:
    with suppress(OSError):
        if os.path.isfile(file):
            with open(file, encoding="utf-8", errors="replace") as opened:
                return opened.read(65536).replace("\0", "")  # Windows PowerShell saves as UTF-16.
    return ""
