"""What is workspace, what is scratch and what is protected, with links resolved anew for each call."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

import handrail
from handrail.core.effects import Selection, Target
from handrail.core.places import OWN_FOLDER, SETTINGS_SUFFIX, STORES, Places
from handrail.core.support.paths import PathRules, is_link
from handrail.core.support.threads import Lookups, cached_property
from handrail.guard.git import git_folder
from handrail.guard.judging.walking import entries, is_link_entry, picks, selected
from handrail.guard.regenerable import TOOL_FOLDERS
from handrail.guard.settings_schema import GuardSettings
from handrail.guard.storage.registry import read_registry

_ALL_WORKSPACES = Lookups[list[str]](seconds=0.5)
"""Resolves all of them on one thread, since a thread for each would cost more than the lookups themselves."""
_EACH_WORKSPACE = Lookups[str](seconds=3)
"""The fallback. A workspace on a mount that hangs is protected under its registered name alone."""

Region = Literal["workspace", "scratch", "outside"]

IN_THE_HOME = {
    "sessions": "dsh-sessions",
    "storages": "dsh-storages",
    "profiles": "dsh-profiles",
    ".credentials.yaml": "dsh-credentials",
    **dict.fromkeys(("cordis.patch.yml", ".env", OWN_FOLDER, *STORES.values()), "guard-own-data"),
    **dict.fromkeys((store + SETTINGS_SUFFIX for store in STORES.values()), "guard-own-data"),
}
"""The protected class of each entry of the DSH home."""

META_FOLDER = ".dsh"

_USER_CACHES = ([".cache"], ["Library", "Caches"])

# The libraries of a shared Python belong to other programs too; those of a virtual environment are Handrail's.
_OWN_CODE = {
    os.path.realpath(folder)
    for folder in (os.path.dirname(handrail.__file__), *([sys.prefix] if sys.prefix != sys.base_prefix else []))
}


@dataclass(frozen=True, slots=True)
class Zone:
    """A protected file or folder."""

    id: str
    path: str

    @property
    def is_core(self) -> bool:
        return self.id != "user-protected"

    @property
    def is_sealed(self) -> bool:
        return self.id in ("dsh-sessions", "dsh-storages")


@lru_cache(maxsize=8)
def _zones_in(paths: PathRules, dsh_home: str) -> tuple[Zone, ...]:
    return tuple(Zone(kind, paths.join(dsh_home, name)) for name, kind in IN_THE_HOME.items())


def _shared_store(top: str) -> Path:
    own = git_folder(top)
    pointer = own / "commondir"
    return own / os.fsdecode(pointer.read_bytes()).strip() if pointer.is_file() else own


@dataclass(frozen=True)
class PathClasses:
    places: Places
    settings: GuardSettings
    start: str
    """The workspace as the host names it."""
    _repositories: dict[str, str | None] = field(default_factory=dict)

    @property
    def paths(self) -> PathRules:
        return self.places.paths

    @cached_property
    def workspace(self) -> str:
        return self.paths.resolve(self.start)

    @cached_property
    def user_home(self) -> str:
        return self.paths.resolve(self.places.user_home)

    @cached_property
    def dsh_home(self) -> str:
        return self.paths.resolve(self.places.dsh_home)

    @cached_property
    def anchors(self) -> list[str]:
        """Each workspace's own path, whether a folder, a link or nothing lies there now."""
        registered = [workspace.path for workspace in read_registry(self.dsh_home).workspaces]
        resolve = partial(self.paths.resolve, follow=False)
        others = [path for path in registered if path != self.start]
        together = _ALL_WORKSPACES.of(["\0".join(others)] if others else [], lambda _: [*map(resolve, others)])
        resolved = together[0] if together else _EACH_WORKSPACE.of(others, resolve)
        return list(dict.fromkeys((resolve(self.start), *resolved, *registered)))

    def zones_near(self, path: str) -> Sequence[Zone]:
        """The zones, less those that plainly neither hold the path nor lie in it."""
        near_home = self.paths.contains(self.dsh_home, path) or self.paths.contains(path, self.dsh_home)
        return (*_zones_in(self.paths, self.dsh_home), *self._zones_elsewhere) if near_home else self._zones_elsewhere

    @cached_property
    def _zones_elsewhere(self) -> list[Zone]:
        links = {self.paths.key(entry.path) for entry in entries(self.dsh_home) if is_link_entry(entry)}
        linked = (zone for zone in _zones_in(self.paths, self.dsh_home) if links and self.paths.key(zone.path) in links)
        zones = [Zone(zone.id, self.paths.resolve(zone.path)) for zone in linked]
        named = [("user-protected", path) for path in self.settings.protected_paths]
        named += [("guard-own-data", self.settings.dir)] if self.settings.dir else []
        zones += [Zone(kind, self.paths.resolve(path, follow=on)) for kind, path in named for on in (True, False)]
        if self.dsh_home != self.places.dsh_home:
            # Removing a link that leads to the home would lose all of it.
            entry = self.paths.resolve(self.places.dsh_home, follow=False)
            zones.append(Zone("dsh-sessions", self.paths.join(entry, "sessions")))
        return zones + [Zone("guard-own-data", folder) for folder in _OWN_CODE]

    @cached_property
    def ssh_folder(self) -> str:
        return self._home_entry(".ssh")

    @cached_property
    def aws_folder(self) -> str:
        return self._home_entry(".aws")

    def _home_entry(self, name: str) -> str:
        """An entry of the user's home, resolved. Dotfile managers often make these links."""
        path = self.paths.join(self.user_home, name)
        return self.paths.resolve(path) if is_link(path) else path

    def is_user_cache(self, path: str) -> bool:
        return any(self.paths.contains(self.paths.join(self.user_home, *names), path) for names in _USER_CACHES)

    def repository(self, folder: str) -> str | None:
        """The top of the git repository that holds the folder."""
        if folder not in self._repositories:
            if os.path.lexists(self.paths.join(folder, ".git")):
                return folder
            self._repositories[folder] = (
                None if self.paths.is_root(folder) else self.repository(self.paths.parent(folder))
            )
        return self._repositories[folder]

    def other_checkout(self, path: str) -> str | None:
        """The top of another work tree of the workspace's repository, if the path lies in one."""
        if self.region(path) != "outside" or not (own := self.repository(self.workspace)):
            return None
        top = self.repository(self.paths.parent(path))
        if not top or self.paths.same(top, own) or self.paths.contains(top, self.user_home):
            return None
        with suppress(OSError):
            return top if os.path.samefile(_shared_store(top), _shared_store(own)) else None
        return None

    def region(self, path: str) -> Region:
        """The innermost known folder decides, since a home can hold the temp folder and the other way round."""
        contains = self.paths.contains
        temp = max((folder for folder in self.places.temp if contains(folder, path)), key=len, default="")
        if contains(self.workspace, path) and len(self.workspace) >= len(temp):
            return "workspace"
        if not temp or self.paths.same(temp, path):
            return "outside"
        if any(
            contains(path, folder) or (contains(folder, path) and len(folder) >= len(temp))
            for folder in self._never_scratch()
        ):
            return "outside"
        return "scratch"

    def _never_scratch(self) -> Iterator[str]:
        yield from (self.user_home, self.dsh_home, *self.settings.protected_paths)
        yield self.repository(self.workspace) or self.workspace
        yield from self.anchors

    def zone_of(self, target: Target, *, whole: bool) -> Zone | None:
        """The protected zone that acting on the target touches. `whole` means that folders go with their contents."""
        if target.path is None:
            return None
        for zone in self.zones_near(target.path):
            if self.reaches(target, zone.path, whole=whole):
                return zone
        # The DSH home has the same name, and lies in the workspace if that is the user's home.
        metas = self._meta_zones(target, target.path, whole)
        return next((zone for zone in metas if not self.paths.same(zone.path, self.dsh_home)), None)

    def reaches(self, target: Target, path: str, *, whole: bool) -> bool:
        """Whether acting on the target alters `path` or something in it."""
        if target.path is None:
            return False
        if self.paths.contains(path, target.path):
            return True
        if not ((whole or target.selection) and self.paths.contains(target.path, path)):
            return False
        return target.selection is None or self._selects(target.path, target.selection, path, whole)

    def _selects(self, folder: str, selection: Selection, path: str, whole: bool) -> bool:
        names = self.paths.names_below(folder, path)
        for depth, name in enumerate(names if selection.deep else names[:1], start=1):
            if self.paths.matches(name, selection.skip):
                return False
            is_folder = depth < len(names) or not os.path.isfile(path)
            if (whole or not is_folder) and picks(self.paths, selection, name, is_folder=is_folder):
                return os.path.lexists(path)
        return selection.deep and any(selected(self.paths, path, selection, whole=whole))

    def _meta_zones(self, target: Target, path: str, whole: bool) -> Iterator[Zone]:
        """The `.dsh` folders of workspaces that the target lies in or takes along."""
        above, inside, _ = self.paths.key(path + self.paths.sep).partition(
            f"{self.paths.sep}{META_FOLDER}{self.paths.sep}"
        )
        if inside and any(self.paths.contains(anchor, above) for anchor in self.anchors):
            yield Zone("workspace-dsh-meta", self.paths.join(above, META_FOLDER))
        if (whole or target.selection) and not TOOL_FOLDERS.match(self.paths.name(path)) and os.path.isdir(path):
            if is_link(path) or not any(self.paths.contains(anchor, path) for anchor in self.anchors):
                return
            wanted = Selection((META_FOLDER,), kind="folder", skip=(".git",))
            for folder in selected(self.paths, path, wanted, whole=True, prune=TOOL_FOLDERS.match):
                if self.reaches(target, folder, whole=whole):
                    yield Zone("workspace-dsh-meta", folder)
