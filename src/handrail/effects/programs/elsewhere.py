"""Commands that run on another machine or in a container, where paths are not the local ones."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from handrail.core.effects import Delete, Discard, Effect, External, Link, Move, Read, Target, Write
from handrail.core.places import Places
from handrail.core.support.paths import LINUX
from handrail.effects.disk import Disk
from handrail.effects.process import Process, Trace
from handrail.effects.programs.command import Command
from handrail.effects.programs.table import program
from handrail.effects.values import Lines, Value, joined

_HOME = "/home/remote"
_SCRATCH = re.compile(
    r"(?i)(^|/)(\.?(te?mp|caches?)([.-][^/]*)?|[^/]*_cache|node_modules|__pycache__|dist|build|target|coverage|\.next"
    r"|\.?venv|apt/lists|[^/]*\.(pyc|tmp))(/|$)"
)
ONLY_COPY = re.compile(r"(?i)/(\.env(\.\w+)?|[^/]*\.(db|sqlite3?|rdb|sql|dump|pem|key|tfstate))$")
"""Files that tend to be the only copy, and that no checkpoint holds there."""
SYSTEM_FOLDER = re.compile(r"/(?:$|(?:etc|boot|s?bin|lib\w*|usr|var/lib)(?:/|$))")
_HOST_HAZARDS = ("permission-mutation", "system-change")


def is_elsewhere(process: Process) -> bool:
    return isinstance(process.disk, _FarDisk)


class _FarDisk(Disk):
    """Holds only what is mounted and what the command itself writes."""

    def resolve(self, path: str, cwd: str = "", *, follow: bool = True) -> str:
        return posixpath.normpath(posixpath.join(cwd, path.partition("\0")[0]))


@dataclass(frozen=True, slots=True)
class Elsewhere:
    kind: Literal["host", "running container", "new container"]
    cwd: Value = _HOME
    mounts: Mapping[str, str] = field(default_factory=dict)
    """The local path behind each bind mount."""
    volumes: Sequence[str] = ()
    """Where a new container has data that outlives it."""
    env: Mapping[str, Value] = field(default_factory=dict)

    def run(self, command: Command, argv: Sequence[Value]) -> None:
        """Follow the program there, and keep those of its effects that matter here."""
        local = command.process
        places = Places(_HOME, f"{_HOME}/.dsh", ("/tmp",), {"HOME": _HOME}, LINUX)
        disk = _FarDisk(LINUX, copies=dict(self.mounts), removed={"/"})
        trace = Trace(places, disk, steps=local.trace.steps, depth=local.trace.depth)
        try:
            Process(trace, self.cwd, {**places.env, **self.env}, local.origin).run(argv, command.stdin)
        finally:
            local.trace.steps = trace.steps
            for effect in trace.effects:
                for seen in self._seen_here(local, effect):
                    local.emit(seen)

    def _seen_here(self, local: Process, effect: Effect) -> Iterator[Effect]:
        match effect:
            case External(hazard) if self.kind == "host" or hazard not in _HOST_HAZARDS:
                yield effect
            case Read() | Write() | Delete() | Link() if targets := self._mounted(local, effect.target):
                yield from _retargeted(effect, targets)
            case Move(source, target) if sources := self._mounted(local, source):
                new = self._mounted(local, target)
                yield Move(sources[0], new[0], effect.overwrite) if new else Delete(sources[0], recursive=True)
            case Delete(target, recursive) if (recursive or target.selection or target.glob) and self._lasts(target):
                yield External("infrastructure-mutation", f"delete {target.path or target.spelling} on a {self.kind}")
            case Delete(target) | Write(target, "replace") if self._is_only_copy(effect, target):
                yield External("remote-delete", f"{target.path} on a {self.kind}")
            case Delete(Target(str(path))) if self.kind == "host" and SYSTEM_FOLDER.match(path):
                yield External("system-change", f"delete {path} on a host")
            case Discard(what="remote branch"):
                yield External("history-rewrite", "git push --delete")
            case Discard(str(folder)) if mounted := self._mounted(local, Target(folder)):
                yield replace(effect, folder=mounted[0].path)
            case Discard(rule="history-rewrite") if self.kind != "new container":
                yield External("history-rewrite", f"git discard on a {self.kind}")

    def _mounted(self, local: Process, target: Target) -> list[Target]:
        inside = [mount for mount in self.mounts if target.path and LINUX.contains(mount, target.path)]
        if not (inside and target.path):
            return []
        mount = max(inside, key=len)
        path = local.paths.join(self.mounts[mount], *LINUX.names_below(mount, target.path))
        matches = local.glob(path) if target.glob else [path]
        found = [located for match in matches for located in local.targets(match, follow=False)]
        return [replace(located, selection=target.selection) for located in found]

    def _is_only_copy(self, effect: Effect, target: Target) -> bool:
        is_backup = isinstance(effect, Write) and (target.path or "").endswith((".sql", ".dump"))
        return bool(ONLY_COPY.search(target.path or "")) and not is_backup and self._lasts(target)

    def _lasts(self, target: Target) -> bool:
        path = target.path or target.spelling
        if self.kind == "new container":
            return any(LINUX.contains(volume, path) or LINUX.contains(path, volume) for volume in self.volumes)
        names = target.selection.names if target.selection else ("",)
        return not all(_SCRATCH.search(f"{path}/{name}") for name in names)


def _retargeted(effect: Read | Write | Delete | Link, targets: list[Target]) -> Iterator[Effect]:
    for target in targets:
        yield Write(target, effect.mode) if isinstance(effect, Write) else replace(effect, target=target)


_SSH = "-b= -c= -D= -E= -e= -F= -I= -i= -J= -L= -l= -m= -O= -o= -p= -Q= -R= -S= -W= -w= -B="


@program("ssh autossh plink", _SSH, "exact", ordered=True)
def ssh(command: Command) -> Lines | None:
    words = command.subcommand(_SSH, ordered=True).operands
    Elsewhere("host").run(command, ["sh", "-c", joined(words)] if words else ["sh"])
    return None
