"""The path policy of one conversation: read-only zones, then write-protected zones, then the delete mode."""

import ntpath
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final, Literal

from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.support.jsonl import Record
from handrail.core.support.paths import PathRules
from handrail.core.support.threads import cached_property
from handrail.desktop.access.session_policy import SessionPolicy
from handrail.desktop.access.zones import Area, Code, FileIdentities, Verb, Zone
from handrail.desktop.disk.trash import Item, Trash
from handrail.desktop.refusals import Refusal, by_policy
from handrail.desktop.settings import DELETE_MODES, DeleteMode, PolicySettings, system_folders

_READONLY: Final = "readonly-zone"
_PROTECTED: Final = "write-protected"

_LONGEST_PATH = 4096
_VERBATIM = re.compile(r"^\\\\\?\\(?=[A-Za-z]:|UNC\\)", re.IGNORECASE)
_PROGRAM_SETTINGS = re.compile(r"[\\/](\.|(AppData|Library|bin)([\\/]|$))", re.IGNORECASE)
_NOT_A_FILE = re.compile(
    r"^\\\\[.?]\\|(?<!^[A-Z]):|(^|[\\:])(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$) *(\.[^\\]*)?(\\|$)",
    re.IGNORECASE,
)

_BAD_PATH = Text(
    "{path} is not the path of an ordinary file or folder. Devices and alternate streams are refused.",
    "{path} 不是普通文件或文件夹的路径。设备和备用数据流会被拒绝。",
)
_VITAL = Text(
    'denied: "{path}" is a filesystem root, or is or holds the home directory.',
    '"{path}" 是文件系统根目录、用户主目录或其上级目录。',
)
_FORBIDDEN = Text(
    'denied: deleting "{path}" is forbidden by policy (mode "forbid", source: {source}). Leave it to the person.',
    '策略禁止删除 "{path}"。请交由用户处理。',
)
_OUTSIDE = Text(
    'denied: "{path}" is outside the area in which deletion is allowed (policy.delete.allowedRoots: {roots}).',
    '"{path}" 不在允许删除的范围内（policy.delete.allowedRoots：{roots}）。',
)


@dataclass(frozen=True, slots=True)
class Place:
    given: str
    """Absolute, with its links left as they are."""
    real: str
    """What is acted on."""


def locate(path: str, cwd: str, places: Places, *, follow: bool = True) -> Place:
    """With `follow` off, a link in last place stays itself."""
    paths = places.paths
    is_special = paths.windows and _NOT_A_FILE.search(_VERBATIM.sub("", path.replace("/", "\\")))
    if is_special or not path.strip() or len(path) > _LONGEST_PATH or re.search("[\0\ud800-\udc7f\udd00-\udfff]", path):
        raise Refusal("invalid-argument", _BAD_PATH.format(path=ascii(path[:200])))
    path = paths.join(cwd, places.user_home + path[1:] if path[:2] in ("~", "~/", f"~{paths.sep}") else path)
    # With a slash at its end, a link would stand for its target.
    path = path if paths.is_root(path) else path.rstrip("/" + paths.sep)
    return Place((ntpath if paths.windows else posixpath).normpath(path), paths.resolve(path, follow=follow))


@dataclass(frozen=True, slots=True)
class Deletion:
    mode: DeleteMode
    source: Literal["session", "override", "global"]
    pattern: str | None = None

    @property
    def rule(self) -> Record:
        kind = "delete-override" if self.source == "override" else self.source
        return {"kind": kind, "mode": self.mode, "pattern": self.pattern}

    def refusal(self, path: str) -> Refusal:
        return by_policy("delete-forbidden", _FORBIDDEN.format(path=path, source=self.source), self.rule)


@dataclass(frozen=True)
class Policy:
    """Made afresh for each call, so that links are as the call finds them."""

    places: Places
    settings: PolicySettings
    session_policy: SessionPolicy
    own: Sequence[Zone]
    """The desktop's settings and records."""
    trash: Trash

    @property
    def paths(self) -> PathRules:
        return self.places.paths

    @property
    def delete_mode(self) -> DeleteMode:
        """Where no override applies."""
        return max(self.settings.delete.mode, self.session_policy.delete_mode or "direct", key=DELETE_MODES.index)

    @cached_property
    def chosen(self) -> list[Zone]:
        """The zones that the person or the conversation set, the read-only ones first."""
        zones: list[Zone] = []
        zone = partial(Zone, paths=self.paths, identities=FileIdentities())
        code: Code
        for code, configured, added in (
            (_READONLY, self.settings.readonly, self.session_policy.readonly),
            (_PROTECTED, self.settings.write_protected or (), self.session_policy.write_protected),
        ):
            zones += [zone(setting.path, code=code, source="config", reason=setting.reason) for setting in configured]
            zones += [zone(path, code=code, source="session") for path in added]
        return zones

    @cached_property
    def readonly(self) -> list[Zone]:
        return [zone for zone in self.chosen if zone.code == _READONLY]

    def hiding(self, path: str, *, below: bool = False) -> Iterator[Zone]:
        """The read-only zones, then the trash items that came from one and hold the path or lie `below` it."""
        yield from self.readonly
        if self.readonly and (self._trash.holds(path) or (below and self._trash.lies_in(path))):
            for item in self.trash.items():
                folder = self.paths.join(self._trash.real, "items", item.id)
                is_touched = self.paths.contains(folder, path) or (below and self.paths.contains(path, folder))
                if is_touched and (zone := self.zone_of(item)):
                    yield Zone(folder, self.paths, code=_READONLY, source=zone.source, reason=zone.path)

    def zone_of(self, item: Item) -> Zone | None:
        """The read-only zone that the item, or a part of it, came from."""
        origins = {item.original_path, str(item.meta.get("displayPath") or item.original_path)}
        return next(
            (zone for zone in self.readonly for origin in origins if zone.holds(origin) or zone.lies_in(origin)), None
        )

    def require_readable(self, verb: Verb, place: Place, *, whole: bool = False) -> None:
        # The sidecar's own entry there holds the host's keys.
        kernel = Zone("/proc", self.paths, code=_READONLY, source="builtin")
        _require_outside([*self.hiding(place.real, below=whole), kernel], verb, place, whole=whole)

    def require_writable(self, verb: Verb, place: Place, *, whole: bool = False) -> None:
        """`whole` is for what takes or brings a folder's contents along."""
        _require_outside(self.readonly, verb, place, whole=whole)
        _require_outside([*self.chosen[len(self.readonly) :], *self.own, *self._system], verb, place, whole=whole)
        if whole and (self.paths.is_root(place.real) or self._home.lies_in(place.real)):
            raise by_policy(_PROTECTED, _VITAL.format(path=place.given))

    def reaches_settings(self, written: Iterable[str], workspace: str) -> bool:
        """Whether a path lies where programs keep settings. They run what they find, and no undo takes that back."""
        workspace = self.paths.resolve(workspace)
        in_project = workspace != self._home.real
        outside = (path for path in written if not (in_project and self.paths.contains(workspace, path)))
        return any(_PROGRAM_SETTINGS.search(path.removeprefix(self._home.real)) for path in outside)

    def deletion(self, place: Place) -> Deletion:
        """How the path may be deleted, if it may. Zones are the caller's to check first."""
        session = [Deletion(self.session_policy.delete_mode, "session")] if self.session_policy.delete_mode else []
        rules = [*session, *self._configured(place.real), *self._configured(place.given)]
        deletion = max(rules, key=lambda rule: DELETE_MODES.index(rule.mode))
        if deletion.mode == "forbid":
            raise deletion.refusal(place.given)
        roots = self.settings.delete.allowed_roots
        if roots and not any(Area(root, self.paths).holds(place.real) for root in roots):
            raise by_policy("outside-delete-area", _OUTSIDE.format(path=place.given, roots=", ".join(roots)))
        return deletion

    def forbidding(self, path: str | None) -> Deletion | None:
        """The rule by which no tool may delete the path. One that is unknown goes by the general rules."""
        session = Deletion(self.session_policy.delete_mode or "direct", "session")
        rules = self._configured(path) if path else [Deletion(self.settings.delete.mode, "global")]
        return next((rule for rule in (session, *rules) if rule.mode == "forbid"), None)

    def _configured(self, path: str) -> Iterator[Deletion]:
        """The mode of the path itself, then those of the overrides that it would take along."""
        overrides = [
            (Area(override.path, self.paths), Deletion(override.mode, "override", override.path))
            for override in self.settings.delete.path_overrides
        ]
        matches = [
            (len(root), DELETE_MODES.index(rule.mode), rule)
            for area, rule in overrides
            for root in area.roots
            if self.paths.contains(root, path)
        ]
        yield max(matches, key=lambda match: match[:2])[2] if matches else Deletion(self.settings.delete.mode, "global")
        yield from (rule for area, rule in overrides if area.lies_in(path))

    @cached_property
    def _system(self) -> list[Zone]:
        folders = system_folders() if self.settings.write_protected is None else ()
        return [Zone(path, self.paths, code=_PROTECTED, source="builtin") for path in folders]

    @cached_property
    def _home(self) -> Area:
        return Area(self.places.user_home, self.paths)

    @cached_property
    def _trash(self) -> Area:
        return Area(str(self.trash.folder), self.paths)


def _require_outside(zones: Sequence[Zone], verb: Verb, place: Place, *, whole: bool = False) -> None:
    for zone in zones:
        if zone.holds(place.given) or zone.holds(place.real):
            raise zone.refusal(verb, place.given)
    for zone in zones if whole else ():
        if zone.lies_in(place.given) or zone.lies_in(place.real):
            raise zone.refusal(verb, place.given, inside=False)
